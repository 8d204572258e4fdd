import json
import shutil
from pathlib import Path

import pytest

from dev import sandbox
from dev.fake_arm import SUBSCRIPTION
from dev.samples import (
    APPS,
    ENVIRONMENT,
    JOBS,
    app,
    bus,
    http,
    job,
    paged,
    template,
    usages,
    written,
)

ALL_APPS, ALL_JOBS = (
    f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.App/{kind}"
    for kind in ("containerApps", "jobs")
)
WORKER, BROKEN = app(bus(identity="system"), cooldownPeriod=600), app(name="broken")
IMPORTER = job(bus(identity="system"))
TEMPLATE = str(sandbox.ROOT / "examples/infra/main.json")


def check(azure, *words, **options):
    done = azure.run("check", *words, **options)
    return done.returncode, json.loads(done.stdout)


def names(result):
    return [item["name"] for item in result["resources"]]


def refused(_request):
    return 403, {"error": {"code": "AuthorizationFailed", "message": "No."}}


def test_a_failed_check_prints_its_result_and_exits_4_with_no_request(azure, tmp_path):
    values, report = tmp_path / "values.json", tmp_path / "out.sarif"
    values.write_text(json.dumps({"parameters": {"maxReplicas": {"value": 3}}}), "utf-8-sig")
    code, result = check(azure, "--file", TEMPLATE, "-p", f"@{values}", "--report", str(report))
    assert (code, result["passed"], result["resources"][0]["maxReplicas"]) == (4, False, 3)
    assert len(json.loads(report.read_text())["runs"][0]["results"]) == 2
    assert check(azure, "--file", TEMPLATE, "--fail-on", "never")[0] == 0
    assert azure.env.requests == []


def test_one_unreadable_file_among_several_exits_1(azure):
    done = azure.run("check", "--file", TEMPLATE, "missing.json", "--fail-on", "never")
    assert (done.returncode, names(json.loads(done.stdout))) == (1, ["mailer"])
    assert "Cannot read missing.json" in done.stderr


@pytest.mark.skipif(not shutil.which("bicep"), reason="needs bicep; run `make bicep`")
def test_the_compiler_that_az_keeps_is_used(azure):
    text = (
        "resource a 'Microsoft.App/containerApps@2025-07-01' = {\n  name: 'a'\n  location: 'b'\n}"
    )
    own = Path(azure.env["AZURE_CONFIG_DIR"], "bin", "bicep")
    azure.env["PATH"] = ""
    assert "az bicep install" in azure.run("check", "--file", "-", input=text).stderr
    own.parent.mkdir(exist_ok=True)
    own.symlink_to(shutil.which("bicep"))
    code, result = check(azure, "--file", "-", input=text)
    own.unlink()
    assert (code, result["findings"][0]["code"]) == (4, "never-wakes")


def test_one_app_and_its_quota(azure):
    azure.serve(WORKER, **{f"{ENVIRONMENT}/usages": usages(20, 3)})
    azure.env["AZURE_DEFAULTS_CONTAINERAPP"] = "other"
    code, result = check(azure, "-n", "worker", "-g", "shop")
    assert (code, [item["code"] for item in result["findings"]]) == (0, ["max-above-quota"])
    assert result["resources"][0]["resourceId"] == WORKER["id"]
    assert azure.error("check")[0] == 2


@pytest.mark.parametrize(
    ("words", "apps", "jobs"), [(["-g", "shop"], APPS, JOBS), (["--all"], ALL_APPS, ALL_JOBS)]
)
def test_a_group_or_the_subscription_in_pages(azure, words, apps, jobs):
    documents = [*(app(http(), name=f"app{n}") for n in range(6)), BROKEN]
    azure.serve(**{apps: paged(apps, documents, 3, azure.env.url), jobs: {"value": [IMPORTER]}})
    code, result = check(azure, *words)
    assert (code, names(result)) == (4, [*(item["name"] for item in documents), "importer"])
    assert sum(request.path.endswith("/usages") for request in azure.env.requests) == 1
    azure.serve(**{apps: {"value": [WORKER]}, jobs: refused})
    code, result = check(azure, *words, "--fail-on", "never")
    assert (code, names(result), result["unread"][0]["source"]) == (1, ["worker"], jobs)
    azure.serve(**{apps: {"value": []}, jobs: {"value": []}})
    assert azure.error("check", *words)[0] == 3


def test_one_missing_id_among_many(azure):
    documents = [app(http(), name=f"app{n}") for n in range(30)]
    azure.serve(IMPORTER, **{ALL_APPS: {"value": documents}})
    ids = [item["id"] for item in (*documents, BROKEN, IMPORTER)]
    code, result = check(azure, "--ids", *ids)
    assert (code, len(result["resources"]), result["passed"]) == (3, 31, False)
    assert [item["source"] for item in result["unread"]] == [BROKEN["id"]]
    assert len(azure.env.requests) == 4


def test_against_live(azure, tmp_path):
    file = tmp_path / "main.json"
    new = written(app(http(), name="new"))
    file.write_text(json.dumps(template(written(app(bus(identity="system"))), new)))
    azure.serve(WORKER, **{ALL_APPS: {"value": [WORKER]}})
    for where in ([], ["-g", "shop"]):
        code, result = check(
            azure, "-f", str(file), "--against-live", "--fail-on", "warning", *where
        )
        assert code == 4
        assert [(item["code"], item["resource"]) for item in result["findings"]] == [
            ("drift-loses-setting", "worker"),
            ("not-deployed", "new"),
        ]
    azure.serve(**{WORKER["id"]: refused})
    assert check(azure, "-f", str(file), "--against-live", "-g", "shop")[0] == 1


def test_a_patch_is_checked_against_the_live_app_that_it_is_for(azure):
    azure.serve(app(http()))
    patch = json.dumps({"properties": {"template": {"scale": {"rules": [bus(identity="x/y")]}}}})
    words = ("-f", "-", "--against-live", "-g", "shop")
    assert check(azure, *words, input=patch)[0] == 1
    _, result = check(azure, *words, "-n", "worker", input=patch)
    assert [item["code"] for item in result["findings"]][:2] == [
        "identity-not-assigned",
        "drift-loses-setting",
    ]
