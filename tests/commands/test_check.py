import json

import pytest
import yaml

from dev.running import USAGES, failing, working
from dev.samples import APPS, app, bus, cpu, edited, http, job, revision, written

BROKEN, DOUBTFUL, NOTED = app(name="broken"), app(cpu(), name="doubtful"), app(bus(), name="noted")


@pytest.mark.parametrize(
    ("flags", "passing"),
    [
        ("", [False, True, True]),
        ("--fail-on warning", [False, False, True]),
        ("--fail-on info", [False, False, False]),
        ("--fail-on never", [True, True, True]),
    ],
)
def test_fail_on(plan, flags, passing):
    results = [plan(f"check {flags}", item) for item in (BROKEN, DOUBTFUL, NOTED)]
    assert [result["passed"] for result in results] == passing


@pytest.mark.parametrize(
    ("ignore", "left"),
    [
        ("never-wakes", []),
        ("never-wakes:BROKEN", ["other"]),
        ("never-wakes:o*", ["broken"]),
        (f"never-wakes:{BROKEN['id']}", ["other"]),
        ("never-wakes:broken,never-wakes:other", []),
        ("cron-invalid never-wakes:nobody", ["broken", "other"]),
    ],
)
def test_ignore(plan, ignore, left):
    result = plan(f"check --ignore {ignore}", [BROKEN, app(name="other")])
    assert [finding["resource"] for finding in result["findings"]] == left
    assert (result["passed"], len(result["ignored"])) == (not left, 2 - len(left))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--ignore never-wake", "Did you mean never-wakes?"),
        ("--ignore never-wakes:", "no resource after the colon"),
        ("--all", "either --all or --file"),
        ("--parameters a=1", "for ARM templates and Bicep"),
        ("--report -", "cannot write -"),
    ],
)
def test_usage_errors(plan, flags, words):
    code, message = plan.error(f"check {flags}", BROKEN)
    assert (code, words in message) == (2, True)


def test_it_lists_all_that_it_read(plan):
    nightly = edited(job(name="nightly"), configuration={"triggerType": "Schedule"})
    result = plan("check", [app(http()), job(bus(identity="system")), nightly])
    assert result["summary"] == "Passed: no findings in 1 app and 2 jobs."
    assert [(item["name"], item["maxReplicas"]) for item in result["resources"]] == [
        ("worker", 50),
        ("importer", 50),
        ("nightly", None),
    ]
    assert "nightly   schedule job" in plan.page("check", [app(http(), name="frontend"), nightly])


def test_old_revisions_are_left_out_and_a_name_picks(plan):
    history = [revision(app(bus("0")), "old", active=False), revision(app(http()), "new", day=2)]
    assert plan.limits(history) == [("worker--new", 0, 50)]
    assert plan.found([BROKEN, NOTED], "-n broken") == ["error never-wakes"]


@pytest.mark.parametrize("dump", [lambda item: json.dumps(item, indent=2), yaml.safe_dump])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_finding_points_at_its_line(plan, dump, newline):
    rules = [
        bus(name=name, identity="system", queueLength=7 + i, messageCount="")
        for i, name in enumerate(("main", "second"))
    ]
    documents = [written(app(*rules, name="a")), written(app(name="b", minReplicas=-1))]
    lines = dump(json.loads(json.dumps(documents))).split("\n")
    findings = plan("check", newline.join(lines))["findings"]
    shown = [
        lines[finding["line"] - 1].strip(" ,").replace('"', "").replace("'", "")
        for finding in findings
    ]
    assert shown == ["minReplicas: -1", "queueLength: 7", "queueLength: 8"]


def test_the_sarif_report(plan, monkeypatch):
    monkeypatch.chdir(plan.folder)
    plan.write("my infra/app.json", json.dumps([BROKEN, app(bus(name="[a](b)"))], indent=1))
    result = plan("check --file 'my infra' --report out.sarif")
    report = json.loads((plan.folder / "out.sarif").read_text())
    (run,) = report["runs"]
    assert (report["version"], run["invocations"][0]["executionSuccessful"]) == ("2.1.0", True)
    assert [item["level"] for item in run["results"]] == ["error", "note"]
    assert r"\[a\](b)" in run["results"][1]["message"]["text"]
    for item, finding in zip(run["results"], result["findings"], strict=True):
        assert run["tool"]["driver"]["rules"][item["ruleIndex"]]["id"] == finding["code"]
        assert item["locations"][0]["physicalLocation"] == {
            "artifactLocation": {"uri": "my%20infra/app.json"},
            "region": {"startLine": finding["line"]},
        }


def test_a_report_replaces_only_an_earlier_report(plan):
    path, report = plan.write("app.json", BROKEN), plan.folder / "report.json"
    assert plan.error(f"check --file {path} --report {path}")[0] == 2
    assert json.loads((plan.folder / "app.json").read_text()) == BROKEN
    plan(f"check --file {path} --report {report}")
    assert plan.error(f"check --file missing.json --report {report}")[0] == 1
    (run,) = json.loads(report.read_text())["runs"]
    assert (run["results"], run["invocations"][0]["executionSuccessful"]) == ([], False)


def test_maximums_that_together_exceed_the_core_quota(plan):
    apps = [app(http(), name="a", maxReplicas=40), app(http(), name="b", maxReplicas=60)]

    def over(quota):
        findings = plan(f"check --core-quota {quota}", apps)["findings"]
        return [
            (it["resource"], it["message"]) for it in findings if it["code"] == "max-above-quota"
        ]

    ((name, message),) = over(49)
    assert (name, "together need 50 cores, but the quota is 49" in message) == ("b", True)
    assert over(50) == []
    apps[0]["properties"]["environmentId"] = apps[1]["properties"]["environmentId"] + "-other"
    assert over(49) == []


@pytest.mark.parametrize(("readable", "passed"), [([], False), ([USAGES], True)])
def test_live_does_not_pass_when_every_further_read_fails(plan, cloud, readable, passed):
    readable = [f"{APPS}/worker", *readable]
    cloud.reset({path: it if path in readable else failing(403) for path, it in working().items()})
    result = plan("check -n worker -g shop --live")
    assert (result["passed"], bool(result["unread"])) == (passed, not passed)
    assert passed or "--live could read nothing about worker" in result["unread"][0]["message"]
