import shutil
from pathlib import Path

import pytest

FOLDERS = Path(__file__).with_name("repositories")
SITE, WORKER = ("site", 1, 2), ("worker", 0, 50)
# For each folder: its apps, its findings that are not notes, the files that are skipped, and
# what the result must say.
EXPECTED = {
    "aspire-apphost": ([], ["source-skipped"], ["AppHost.cs"], "azd infra gen"),
    "aspire-template-no-name": ([("basket", 1, 10), ("till", 1, 10)], [], [], ""),
    "bicepparam-environment-variable": ([SITE], [], [], ""),
    "bicepparam-value-from-pipeline": ([SITE], [], [], ""),
    "cli-script-false-green": ([("packer", 0, 7), SITE], ["namespace-is-hostname"], [], ""),
    "cli-script-only": ([("packer", 0, 7)], ["namespace-is-hostname"], [], "'target': 4"),
    "compile-error-hides-module": (
        [("packer", 0, 7)],
        ["never-wakes", "source-skipped"],
        ["main.bicep"],
        "1 input could not be read",
    ),
    "computed-name-unreadable": ([SITE], [], [], ""),
    "durable-task-scaler": ([("flows", 0, 6)], [], [], "'target': 3"),
    "function-app-on-environment": ([SITE], ["source-skipped"], ["main.bicep"], "'resize'"),
    "helm-chart-fails-run": ([SITE], [], [], ""),
    "kubernetes-style-containerapp": ([], ["template-not-read"], ["app.yaml"], "check -g"),
    "maximum-out-of-reach": ([("packer", 1, 7)], [], [], "max-out-of-reach"),
    "module-default-false-error": ([("packer", 0, 7)], [], [], ""),
    "one-app-counted-twice": ([SITE], [], [], "in 1 app."),
    "parameters-folder": ([("mailer", 2, 1)], ["min-above-max"], [], "parameters/prod.json"),
    "patch-with-a-tab": ([WORKER], ["source-skipped"], ["patch.yaml"], "not tabs"),
    "pulumi-program": ([], ["source-skipped"], ["index.ts"], "check -g"),
    "repeated-key": ([WORKER], ["source-skipped"], ["app.yaml"], "given twice"),
    "restore-hint-hidden": (
        [],
        ["source-skipped", "template-not-read"],
        ["main.bicep", "main.bicep"],
        "BCP190: a registry module has not been restored",
    ),
    "script-called-bad-yaml": ([("packer", 0, 7)], ["never-wakes"], [], ""),
    "second-parameter-file": (
        [("mailer", 2, 20), ("mailer", 2, 1)],
        ["min-above-max"],
        [],
        "1 app.",
    ),
    "state-of-another-stack": ([WORKER, ("prod", 9, 1)], ["min-above-max"], [], ""),
    "switched-off-app-false-green": ([SITE, ("packer", 0, 7)], ["never-wakes"], [], "withPacker"),
    "switched-off-app-none-found": ([SITE], [], [], "--parameters withSite=true"),
    "template-suffixes": ([WORKER] * 5, ["secret-missing"] * 4, [], ""),
    "terraform-outside-module": ([SITE], ["source-skipped"], ["main.tf"], "Failed"),
    "terraform-source": (
        [("packer", 0, 7)],
        ["scaler-no-auth", "activation-strands-messages"],
        [],
        "'target': 4",
    ),
}


def enter(name, monkeypatch):
    if any((FOLDERS / name).glob("*.bicep")) and not shutil.which("bicep"):
        pytest.skip("needs bicep; run `make bicep`")
    monkeypatch.chdir(FOLDERS / name)


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDERS.iterdir() if path.is_dir()))
def test_a_repository(plan, monkeypatch, name):
    enter(name, monkeypatch)
    apps, codes, skipped, words = EXPECTED[name]
    result = plan("check --file . --no-restore --fail-on warning")
    assert [
        (it["label"], it["minReplicas"], it["maxReplicas"]) for it in result["resources"]
    ] == apps
    assert [it["code"] for it in result["findings"] if it["severity"] != "info"] == codes
    assert [it["source"] for it in result["skipped"]] == skipped
    assert result["passed"] == (not codes)
    assert words in str(result)


def test_a_label_picks_an_app_and_another_name_is_an_error(plan, monkeypatch):
    enter("aspire-template-no-name", monkeypatch)
    assert plan.limits(flags="--file . -n basket") == [("basket", 1, 10)]
    assert plan.error("check --file . -n nope") == (
        3,
        "The input does not hold nope. It holds: basket, till.",
    )
    assert plan.error("check --file till.tmpl.yaml -n basket")[0] == 3
    assert plan("explain --file . -n till")["definition"]["name"] == "till"


def test_a_module_alone_has_no_error_from_its_empty_defaults(plan, monkeypatch):
    enter("module-default-false-error", monkeypatch)
    findings = plan("explain --file job.bicep")["findings"]
    assert [item for item in findings if item["severity"] == "error"] == []


def test_a_script_is_read_and_not_called_yaml(plan, monkeypatch):
    enter("script-called-bad-yaml", monkeypatch)
    assert plan("explain --file deploy.sh")["definition"]["maxReplicas"] == 7


def test_a_helm_chart_is_read_when_it_is_asked_for(plan, monkeypatch):
    enter("helm-chart-fails-run", monkeypatch)
    assert plan.limits(flags="--file chart") == [("packer", 0, None)]
