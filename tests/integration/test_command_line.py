import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from unittest.mock import MagicMock

import pytest
import yaml
from knack.help_files import helps

import azext_scaleplan.cli.check_help
import azext_scaleplan.cli.help  # noqa: F401
from azext_scaleplan.cli.arguments import load_arguments
from azext_scaleplan.cli.commands import COMMANDS, GROUP
from azext_scaleplan.cli.flags import flags_of
from dev import sandbox
from dev.estates import group_of
from dev.fake_arm import SUBSCRIPTION
from dev.recordings import readings_csv, recordings, starting_state
from dev.running import working
from dev.samples import APPS, app, bus, job
from dev.workers import Hidden, simulated

EXAMPLES = sandbox.ROOT / "examples"
WORKER = ("--file", str(EXAMPLES / "worker.yaml"))
EVERY_APP, EVERY_JOB = (
    f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.App/{kind}"
    for kind in ("containerApps", "jobs")
)
HELP_EXAMPLES = [
    example["text"]
    for command in COMMANDS
    if command not in ("check", "review")
    for example in yaml.safe_load(helps[f"{GROUP} {command}"])["examples"]
]
DOCUMENTED = [
    pytest.param(command.replace("\\\n", ""), output, id=f"{page.name}: {command.split()[3]}")
    for page in (sandbox.ROOT / "README.md", *sorted((sandbox.ROOT / "docs").glob("*.md")))
    for command, output in re.findall(
        r"```console\n\$ ((?:.*\\\n)*.*)\n((?:.*\n)*?)```", page.read_text(encoding="utf-8")
    )
]


def serve_a_week(azure):
    routes = group_of({"worker": simulated(Hidden(seed=1, messages=3000, target=1))})
    azure.serve(**routes, **{EVERY_APP: routes[APPS], EVERY_JOB: {"value": []}})


@pytest.mark.parametrize("line", HELP_EXAMPLES)
def test_help_example(azure, tmp_path, line):
    worker = app(bus(identity="system"))
    lists = {EVERY_APP: {"value": [worker]}, EVERY_JOB: {"value": []}}
    azure.serve(job(bus()), **working(worker), **lists)
    if "--history" in line or line.endswith("propose -n worker"):
        serve_a_week(azure)
    done = azure.run(*shlex.split(line)[3:], cwd=shutil.copytree(EXAMPLES, tmp_path / "examples"))
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"[Rr]eplicas|executions", done.stdout)


CHECK_EXAMPLES = [
    example["text"] for example in yaml.safe_load(helps[f"{GROUP} check"])["examples"]
]


@pytest.mark.parametrize(
    ("line", "exit_code"), list(zip(CHECK_EXAMPLES, (4, 4, 0, 0, 0, 0), strict=True))
)
def test_check_example(azure, tmp_path, line, exit_code):
    lists = {path: {"value": [app(bus())]} for path in (APPS, EVERY_APP)}
    azure.serve(**working(app(bus())), **lists)
    done = azure.run(*shlex.split(line)[3:], cwd=shutil.copytree(EXAMPLES, tmp_path / "examples"))
    assert (done.returncode, done.stderr) == (exit_code, "")
    assert re.search(r"(Passed|Failed): .* in 1 app", done.stdout)


REVIEW_EXAMPLES = [
    example["text"] for example in yaml.safe_load(helps[f"{GROUP} review"])["examples"]
]


@pytest.mark.parametrize("line", REVIEW_EXAMPLES)
def test_review_example(azure, tmp_path, line):
    serve_a_week(azure)
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    shutil.copytree(folder / "estate", folder / "main/estate")
    app_file = folder / "estate/summarize.yaml"
    app_file.write_text(app_file.read_text().replace("maxReplicas: 40", "maxReplicas: 5"))
    assert azure.result(*shlex.split(line)[3:], cwd=folder)["totals"]["monthlyCost"] > 0


@pytest.mark.parametrize(("line", "output"), DOCUMENTED)
def test_documented_command(azure, line, output):
    # The pages show what a terminal shows.
    words = shlex.split(line)[3:] + ["--pretty"] * (not re.search(" -o |--query|--emit", line))
    assert azure.run(*words, cwd=sandbox.ROOT).stdout == output


@pytest.mark.parametrize("command", COMMANDS)
def test_help(azure, command):
    done = azure.run(command, "-h")
    assert done.returncode == 0
    assert "Examples" in done.stdout
    flags = re.findall(r"^    (--[a-z-]+)", done.stdout, re.MULTILINE)
    assert {flag.option for flag in flags_of(command) if not flag.rare} <= set(done.stdout.split())
    assert 10 < len(flags) <= 55


@pytest.mark.parametrize("form", [["--pretty"], ["-o", "json"], ["-o", "table"]])
def test_a_closed_pipe_keeps_the_exit_code(azure, form):
    work = ["--queue-depth", "9k", "--processing-time", "10s", "--drain-within", "1m"]
    reader, writer = os.pipe()
    os.close(reader)
    line = [*sandbox.AZ, *GROUP.split(), "what-if", *WORKER, *work, *form]
    done = subprocess.run(line, env=azure.env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (4, b"")


def test_the_group_is_listed_with_its_summary(azure):
    assert re.search(r"scale-plan +: Explain what", azure.env.az("containerapp", "-h").stdout)
    assert "what-if : Show the replicas" in azure.run("-h").stdout


def test_other_commands_load_almost_nothing_of_ours(azure):
    azure.serve(app(bus()))
    azure.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = azure.env.az("containerapp", "show", "-n", "worker", "-g", "shop")
    assert done.returncode == 0
    assert set(re.findall(r"azext_scaleplan\.(\S+)", done.stderr)) == {"cli", "cli.commands"}


def on_a_terminal(azure, *words):
    primary, secondary = os.openpty()
    with subprocess.Popen([*sandbox.AZ, *GROUP.split(), *words], env=azure.env, stdout=secondary):
        os.close(secondary)
        text = os.read(primary, 40).decode()
    os.close(primary)
    return text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_the_page_unless_a_format_is_asked_for(azure):
    line = ("what-if", *WORKER, "--queue-depth", "600")
    assert on_a_terminal(azure, *line).startswith("With 600 messages")
    assert on_a_terminal(azure, *line, "--query", "desiredReplicas").strip() == "30"
    assert on_a_terminal(azure, *line, "--out", "table").startswith("Seconds")


def test_a_name_survives_a_narrow_encoding(azure):
    azure.env["PYTHONIOENCODING"] = "ascii"
    done = azure.run("explain", "-f", "-", "--pretty", input=json.dumps(app(bus(name="é\x1b[2J"))))
    assert "\\xe9\\x1b[2J" in done.stdout


@pytest.mark.parametrize("form", [["-o", "json"], ["--pretty"], ["-o", "table"]])
def test_an_infeasible_proposal_is_printed_and_exits_4(azure, form):
    flags = ["--concurrency", "4", "--max-in-flight", "3"]
    done = azure.run("propose", *WORKER, *flags, *form)
    assert done.returncode == 4
    assert "concurrency of 3" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("words", "exit_code", "text"),
    [
        (["explain", "--file", "missing.yaml"], 1, "Cannot read missing.yaml"),
        (["explain", "--file", __file__], 1, "holds no container app in a format"),
        (["explain", "--file", f"@{WORKER[1]}"], 1, "without an @"),
        (["what-if", *WORKER, "--queue-depth", "-5"], 2, "--queue-depth: '-5' is negative"),
        (["what-if", *WORKER, "--queue-depth", "5", "--startup-time", "3kg"], 2, "such as 90s"),
        (["explain", "--ids", "worker"], 2, "not the ID"),
    ],
)
def test_bad_input_gets_one_line(azure, words, exit_code, text):
    code, line = azure.error(*words)
    assert code == exit_code
    assert text in line


def test_a_recording_with_a_cron_rule(azure, tmp_path):
    (recording,) = (item for item in recordings("apps") if item["name"] == "cron-beside-queue")
    (tmp_path / "readings.csv").write_text(readings_csv(recording, ["schedule"]))
    flags = [*starting_state(recording).split(), "--at", recording["startTime"]]
    result = azure.result(
        "what-if",
        "-f",
        "-",
        "--readings",
        "readings.csv",
        *flags,
        input=json.dumps(recording["scale"]),
        cwd=tmp_path,
    )
    assert [step["replicas"] for step in result["timeline"]] == [
        n for _, n in recording["replicas"]
    ]


def test_each_flag_that_the_help_leaves_out_is_in_the_manual():
    manual = (sandbox.ROOT / "docs/commands.md").read_text(encoding="utf-8")
    rare = {flag.option for command in COMMANDS for flag in flags_of(command) if flag.rare}
    assert rare - set(re.findall(r"`(--[a-z-]+)", manual)) == set()


def test_every_flag_is_registered_when_az_loads_all_commands():
    loader = MagicMock()
    load_arguments(loader, "")
    registered = loader.argument_context.return_value.__enter__.return_value.extra.call_args_list
    assert len(registered) == sum(len(flags_of(command)) for command in COMMANDS)
    assert all(min(map(len, call.kwargs["options_list"])) <= 24 for call in registered)
