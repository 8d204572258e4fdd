import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from azext_scaleplan.definition.unknown import Unknown
from azext_scaleplan.iac.scripts.reading import read_script

CREATE = "az containerapp create -n packer -g g"
UPDATE = "az containerapp update -n packer -g g"
PACKER = """#!/bin/sh
# A sample to read, not to run.
az containerapp create -n packer -g g --environment e --image example.invalid/packer:1 \\
  --system-assigned --min-replicas 0 --max-replicas 7 \\
  --scale-rule-name parcels --scale-rule-type azure-servicebus --scale-rule-identity system \\
  --scale-rule-metadata namespace=depot.servicebus.windows.net queueName=parcels messageCount=4
"""


def rule(name, extra=""):
    return (
        f"--scale-rule-name {name} --scale-rule-type azure-servicebus "
        f"--scale-rule-metadata queueName={name} messageCount=4 {extra}"
    )


def limits(text, name="deploy.sh"):
    """The name and the maximum of each app, with None for what is unknown."""
    found = [(item.name, item.scale.get("maxReplicas", 10)) for item in resources(text, name)]
    return [(app, None if isinstance(most, Unknown) else most) for app, most in found]


def resources(text, name="deploy.sh"):
    return read_script(text, name).resources


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n"])
def test_a_script_is_checked_and_explained(plan, line_end):
    path = plan.write("deploy.sh", PACKER.replace("\n", line_end))
    assert plan.limits(flags=f"--file {plan.folder}") == [("packer", 0, 7)]
    error = plan(f"check --file {plan.folder}")["findings"][0]
    assert (error["code"], error["line"]) == ("namespace-is-hostname", 6)
    assert plan(f"explain --file {path}")["definition"]["rules"][0]["target"] == 4


@pytest.mark.parametrize(
    "text",
    [
        f"{CREATE} --max-replicas=7",
        f"{CREATE} --max-rep 7 > /dev/null 2>&1 || exit 1",
        'MAX=7\nexport N="pack"\naz containerapp create -n "${N}er" --max-replicas $MAX',
        f'MAX="${{MAX:-7}}"\n{CREATE} --max-replicas "$MAX" # --max-replicas 9',
        f': "${{MAX:=7}}"\n{CREATE} --max-replicas $MAX',
        f'FQDN=$({CREATE} --max-replicas 7 --query "a(b)" -o tsv)',
        f'ARGS=(\n --max-replicas 7\n)\nARGS+=(--cpu 1)\n{CREATE} "${{ARGS[@]}}"',
        f'A=("--max-replicas 7" "--cpu 1")\n{CREATE} ${{A[@]}}',
        "N=PACKER\naz containerapp create -n ${N,,} --max-replicas 7",
        f'SCALE="--max-replicas 7"\n{CREATE} $SCALE',
        f"deploy() {{\n  {CREATE} --max-replicas $MAX\n}}\nMAX=7\ndeploy",
        f"if ! exists; then\n  MAX=7\n  {CREATE} --max-replicas $MAX\nfi",
        f"if exists; then {UPDATE} --max-replicas 7; else {CREATE} --max-replicas 7; fi",
        f"{CREATE} --max-replicas 3\n{UPDATE} --max-replicas 7\n{UPDATE} --image b",
        f"if ! exists; then {CREATE}; fi\n{UPDATE} --max-replicas 7",
        f'cat <<EOF\nit\'s {CREATE}\nEOF\necho "{CREATE}"\n# {CREATE}\n{CREATE} --max-replicas 7',
        f"{CREATE} \\\n  `# it's the limit` \\\n  --max-replicas 7",
        f"echo $'it\\'s'\n{CREATE.replace('az', 'az --verbose')} --max-replicas 7",
        f'A=(--max-replicas 7)\nif x; then A+=(--cpu 1); fi\n{CREATE} "${{A[@]}}"',
        f"retry 3 {CREATE} --env-vars A=$(date) 'B=x y' --max-replicas 7",
    ],
)
def test_shell(text):
    assert limits(text) == [("packer", 7)]
    assert read_script(text, "deploy.sh").skipped == []


@pytest.mark.parametrize(
    "text",
    [
        f"{CREATE} --max-replicas $MAX",
        f"MAX=$(nproc)\n{CREATE} --max-replicas ${{MAX:-7}}",
        f"MAX=3\nif prod; then MAX=7; fi\n{CREATE} --max-replicas $MAX",
        f"MAX=3\n[ prod ] && MAX=7\n{CREATE} --max-replicas $MAX",
        f"MAX=3\nprod && {{ MAX=7; }}\n{CREATE} --max-replicas $MAX",
        f"case $1 in\n a) MAX=3;;\n *) MAX=7;;\nesac\n{CREATE} --max-replicas $MAX",
        f"MAX=3\nread -r MAX\n{CREATE} --max-replicas $MAX",
        f"MAX=3\n((MAX++))\n{CREATE} --max-replicas $MAX",
        f"export $(cat .env)\n{CREATE} --max-replicas ${{MAX:-7}}",
        f"bump() {{ MAX=9; }}\nMAX=3\nbump\n{CREATE} --max-replicas $MAX",
        f"MAX=3\n(MAX=9)\n{CREATE} --max-replicas $MAX",
        f"source .env\n{CREATE} --max-replicas ${{MAX:-7}}",
        f"MAX=3\ndeploy() {{ {CREATE} --max-replicas $MAX; }}\nMAX=7\ndeploy",
        f"deploy() {{ {CREATE} --max-replicas ${{1:-3}}; }}\ndeploy 7",
        f"{CREATE} --max-replicas 3\nif prod; then {UPDATE} --max-replicas 7; fi",
        f"{CREATE} --image a $EXTRA",
        f'A=(--cpu 1)\nif prod; then A+=(--max-replicas 7); fi\n{CREATE} "${{A[@]}}"',
        f'A=("--cpu 1")\nif prod; then A+=("--max-replicas 7"); fi\n{CREATE} ${{A[@]}}',
        f"{CREATE} --max-replicas <MAX>",
        f"{UPDATE} --min-replicas 20",
    ],
)
def test_what_a_script_does_not_settle_is_unknown(text):
    assert limits(text) == [("packer", None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"$Max = 7\n{CREATE} `\n  --max-replicas $max 2>$null | Out-Null", 7),
        (f'param(\n  [string]$A = "a",\n  [int]$Max = 7\n)\n{CREATE} --max-replicas "$($Max)"', 7),
        (f"$env:MAX = '7'\n$url = (& {CREATE} --max-replicas $env:MAX)", 7),
        (f"$more = @('--max-replicas', '7')\ntry {{ {CREATE} @more }} catch {{ exit }}", 7),
        (f"<# {CREATE} #>\nWrite-Host 'it''s'\nfunction Go($a) {{ {CREATE} --max-replicas 7 }}", 7),
        (
            "$all = @(\n 'containerapp','create','-n','packer'\n '--max-replicas', 7\n)\naz @all",
            7,
        ),
        (f"$max = 3\nif ($prod) {{ $max = 7 }}\n{CREATE} --max-replicas $max", None),
        (f"$max = 3 * 2\n{CREATE} --max-replicas $max", None),
        (f"$max = 3\nforeach ($max in 1, 2) {{ {CREATE} --max-replicas $max }}", None),
        (f"$max = Get-Max\n{CREATE} --max-replicas $max", None),
        (f"$c = @{{ Max = 7 }}\n{CREATE} --max-replicas $c.Max", None),
        (f"if ($a) {{ {CREATE} --max-replicas 3 }} else {{ {CREATE} --max-replicas 7 }}", None),
    ],
)
def test_powershell(text, expected):
    assert limits(text, "deploy.ps1") == [("packer", expected)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "deploy.cmd",
            f"@echo off\nset MAX=7\nrem {CREATE}\ncall {CREATE} ^\n --max-replicas %max%",
        ),
        ("Makefile", f"MAX ?= 7\ndeploy:\n\t@{CREATE} \\\n\t  --max-replicas $(MAX)"),
        ("standard input", f"$ {CREATE} `\n  --max-replicas 7"),
        (
            "standard input",
            f"```bash\n{CREATE}\n  --cpu 1\n  \u2013max-replicas \u201c7\u201d\n```",
        ),
    ],
)
def test_other_shells_and_pasted_commands(name, text):
    assert limits(text, name) == [("packer", 7)]


WORKFLOW = """on: push
env:
  APP: packer
  MAX: 3
jobs:
  deploy:
    env:
      MAX: 7
    steps:
      - uses: actions/checkout@v4
      - name: Deploy
        run: |
          az containerapp create -n ${{ env.APP }} -g ${{ vars.GROUP }} \\
            --min-replicas 9 --max-replicas $MAX --secrets a='${{ secrets.A }}'
"""
PIPELINE = """variables:
  - group: shared
  - name: app.name
    value: packer
  - name: max
    value: 7
steps:
  - task: AzureCLI@2
    displayName: Deploy
    inputs:
      scriptType: pscore
      scriptLocation: inlineScript
      inlineScript: |
        az containerapp create -n '$(app.name)' -g $(group) --min-replicas 9 --max-replicas $(max)
"""


@pytest.mark.parametrize("text", [WORKFLOW, PIPELINE])
def test_the_steps_of_a_pipeline(plan, text):
    plan.write(".github/workflows/deploy.yml", text)
    assert plan.limits(flags=f"--file {plan.folder}") == [("packer", 9, 7)]
    error = plan(f"check --file {plan.folder}")["findings"][0]
    assert (error["code"], error["line"]) == ("min-above-max", 14)


def test_a_variable_that_a_step_sets_is_unknown():
    text = WORKFLOW.replace("uses: actions/checkout@v4", 'run: echo "MAX=9" >> $GITHUB_ENV')
    assert limits(text, "deploy.yml") == [("packer", None)]


@pytest.mark.parametrize(
    ("text", "rules", "drops"),
    [
        (f"{UPDATE} {rule('a')}\n{UPDATE} {rule('b')}", ["b"], 1),
        (f"{CREATE} {rule('a')}\n{UPDATE} {rule('b')}", ["b"], 1),
        (f"{CREATE} {rule('a')} {rule('b')}", ["b"], 1),
        (f"{CREATE} {rule('a')}\n{UPDATE} {rule('a')}", ["a"], 0),
        (f"{CREATE} {rule('a')}\n{UPDATE} --max-replicas 3", ["a"], 0),
        (f"{CREATE} {rule('a')}\n{UPDATE.replace('packer', 'x')} {rule('b')}", ["a", "b"], 0),
        (f"if x; then {UPDATE} {rule('a')}; else {UPDATE} {rule('b')}; fi", ["a", "b"], 0),
        (f"{CREATE} {rule('a')}\n{UPDATE} {rule('b')}".replace("app ", "app job "), ["a", "b"], 0),
        (
            f"N=$(one)\n{UPDATE} {rule('a')}\nN=$(two)\n{UPDATE} {rule('b')}".replace(
                "packer", "$N"
            ),
            ["a", "b"],
            0,
        ),
    ],
)
def test_an_update_replaces_all_the_rules_of_an_app(text, rules, drops):
    found = resources(text)
    listed = [item for app in found for item in app.scale["rules"] if isinstance(item, dict)]
    assert [item["name"] for item in listed] == rules
    codes = [finding.code for app in found for finding in app.source_findings]
    assert codes == ["update-drops-rule"] * drops


def test_the_warning_points_at_the_second_update(plan):
    path = plan.write("a.sh", f"{UPDATE} {rule('a')}\n\n{UPDATE} {rule('b')}")
    findings = plan(f"check --file {path}")["findings"]
    (warning,) = (item for item in findings if item["code"] == "update-drops-rule")
    assert (warning["severity"], warning["line"]) == ("warning", 3)


AUTH = rule("a", "--scale-rule-auth connection=bus")
IDENTITY = rule("a", "namespace=depot --scale-rule-identity system")


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        (CREATE, ["never-wakes"]),
        (f"{CREATE} --ingress external", []),
        (f"{CREATE}\naz containerapp ingress enable -n packer -g g --type internal", []),
        ("az containerapp up -n packer --source .", []),
        (f"{CREATE} {AUTH}", ["secret-missing"]),
        (f"{CREATE} {AUTH} --secrets bus=x", []),
        (f"{CREATE} {AUTH} --secrets $SECRETS", []),
        (f"{CREATE}\naz containerapp secret set -n packer -s bus=x\n{UPDATE} {AUTH}", []),
        (f"{UPDATE} {AUTH}", []),
        (f"{CREATE} {IDENTITY}", ["identity-not-assigned"]),
        (f"{CREATE} {IDENTITY}\naz containerapp identity assign -n packer --system-assigned", []),
    ],
)
def test_the_commands_of_one_app_add_up(plan, text, errors):
    found = plan.found(flags=f"--file {plan.write('a.sh', text)}")
    assert [item for item in found if item.startswith("error")] == [f"error {e}" for e in errors]


def test_a_job(plan):
    text = "az containerapp job create -n j --trigger-type Event --parallelism 2 "
    text += f"--min-executions 1 --max-executions 9 --polling-interval 60 --secrets bus=x {AUTH}"
    definition = plan("explain", text)["definition"]
    assert (definition["maxReplicas"], definition["pollingInterval"]) == (9, 60)
    assert "warning job-parallelism-multiplies" in plan.found(text)


@pytest.mark.parametrize("flags", ["--scale-rule-http-concurrency 5", "--cooldown-period 60"])
def test_a_flag_that_az_ignores_or_refuses(plan, flags):
    assert "warning ignored-scale-key" in plan.found(f"{CREATE} --ingress external {flags}")


def test_no_secret_is_printed(plan):
    text = f"""KEY=hunter2
    {CREATE} --registry-password $KEY --secrets bus=$KEY --env-vars A=$KEY B=secretref:bus \\
      {rule("a", "password=$KEY x=$(get --password hunter2) --scale-rule-auth connection=bus")}
    eval "{CREATE} --secrets a=hunter2"
    """
    for command in ("check", "explain", "propose --emit yaml"):
        assert "hunter2" not in json.dumps(plan(f"{command} --file {plan.write('a.sh', text)}"))


def test_a_secret_in_the_place_of_its_name_is_an_error_and_is_not_printed(plan):
    text = f"{CREATE} {rule('a', '--scale-rule-auth connection=Hunter2+=')}"
    assert "error secret-missing" in plan.found(text)
    assert "Hunter2" not in json.dumps([plan("check", text), plan("explain", text)])


def test_the_file_of_yaml_is_read(plan):
    plan.write("apps/a.yaml", "name: a\nproperties: {template: {scale: {maxReplicas: 7}}}")
    path = plan.write("bin/a.sh", 'az containerapp create -n a --yaml "$ROOT/apps/a.yaml"')
    assert plan.limits(flags=f"--file {path}") == [("a", 0, 7)]
    assert plan.limits(flags=f"--file {plan.folder}") == [("a", 0, 7)]


@pytest.mark.parametrize(
    "text",
    [
        f"{CREATE} --yaml /tmp/made.yaml",
        f"ssh host <<EOF\n{CREATE}\nEOF",
        f'bash -c "{CREATE}"',
        f'COMMAND="{CREATE}"\neval "$COMMAND"',
        f'{UPDATE} "$@"',
        "az containerapp compose create -g g",
        "$(" * 5000 + CREATE,
        CREATE + " " * 600_000,
    ],
    ids=range(8),
)
def test_what_cannot_be_followed_is_named(text):
    contents = read_script(text, "deploy.sh")
    assert (contents.resources, len(contents.skipped)) == ([], 1)


def test_a_new_image_alone_defines_nothing():
    contents = read_script(f"{UPDATE} --image $IMAGE --set-env-vars A=$B", "deploy.sh")
    assert (contents.resources, contents.skipped) == ([], [])


def test_apps_whose_names_are_computed_are_not_taken_for_one():
    create = "az containerapp create -n ${%s:0:9} --max-replicas %d"
    text = f"if a; then {create % ('A', 3)}; else {create % ('B', 7)}; fi"
    assert limits(text) == [(None, 3), (None, 7)]


@pytest.mark.parametrize(
    ("name", "line", "library", "expected"),
    [
        ("deploy.sh", "source ./values.sh", "MAX=7", 7),
        ("deploy.sh", '. "$(dirname "$0")/values.sh"', "MAX=7", 7),
        ("deploy.ps1", ". $PSScriptRoot/values.ps1", "$MAX = 7", 7),
        ("deploy.sh", "source values.sh", "OTHER=1", 3),
        ("deploy.sh", "source values.sh", "MAX=7\nsource .env", None),
        ("deploy.sh", "test -f values.sh && source values.sh", "MAX=7", None),
        ("deploy.sh", "source missing.sh", "MAX=7", None),
    ],
)
def test_a_sourced_script_sets_variables(plan, name, line, library, expected):
    plan.write(name.replace("deploy", "values"), library)
    start = "$MAX = 3" if name.endswith("ps1") else "MAX=3"
    path = plan.write(name, f"{start}\n{line}\n{CREATE} --max-replicas $MAX")
    assert plan.limits(flags=f"--file {path}") == [("packer", 0, expected)]


def test_a_script_that_sources_itself_is_named(plan):
    path = plan.write("deploy.sh", f"source deploy.sh\n{CREATE}")
    assert "nested too deeply" in plan.error(f"check --file {path}")[1]


PIECES = [*"\"'`\\^$(){}@<>|&;,#=\n ", CREATE, UPDATE, " if ", " else ", " fi ", "A=", "$A", "<<E"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, f" {AUTH} ", " --yaml ", " --max-replicas "]), max_size=25),
    st.sampled_from(["a.sh", "a.ps1", "a.cmd", "Makefile"]),
)
def test_no_text_crashes_or_hides_the_command_before_it(pieces, name):
    assert (
        limits("az containerapp create -n first\ntrue\n" + "".join(pieces), name)[0][0] == "first"
    )
