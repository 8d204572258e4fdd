"""Every live finding and every failed read."""

import json
import shlex

import pytest

from azext_scaleplan.views import page_of
from azext_scaleplan.views.live import live_rows
from dev.fake_arm import SUBSCRIPTION
from dev.running import PRINCIPAL, holder_id, listing
from dev.samples import APPS
from tests.diagnosis.scenes import EXPECTED, GAPS, IDS, LIVE, ROUTES


class Explained(dict):
    """The result of `explain --live` for each app, worked out when it is first asked for."""

    def __missing__(self, name):
        self.cloud.reset(ROUTES)
        self[name] = self.cloud.result("explain", "--ids", IDS[name], *LIVE)
        assert "hunter2" not in json.dumps(self[name])
        return self[name]


_EXPLAINED = Explained()


@pytest.fixture
def explained(cloud):
    _EXPLAINED.cloud = cloud
    return _EXPLAINED


def live_findings(result):
    return [item for item in result["findings"] if item["code"] in result["live"]["codes"]]


@pytest.mark.parametrize("name", EXPECTED)
def test_diagnosis(explained, name):
    result = explained[name]
    live, found = result["live"], [f"{f['severity']} {f['code']}" for f in live_findings(result)]
    assert (found, live["replicas"], live["expectedReplicas"], live["limitedBy"]) == EXPECTED[name]
    page = page_of("explain", result)
    assert live["nextCommand"] in page.splitlines()
    assert all(len(line) <= 80 or line.startswith("az ") for line in page.splitlines())
    assert len(page.splitlines()) <= 40
    if live["cause"] is None:
        assert "No cause" in result["summary"]
        assert " logs show " in live["nextCommand"]


@pytest.mark.parametrize("name", GAPS)
def test_a_failed_read_is_reported_with_its_permission(explained, name):
    subject, permission = GAPS[name]
    live = explained[name]["live"]
    assert permission in [
        gap["permission"] for gap in live["notChecked"] if subject in gap["subject"]
    ]
    assert live["cause"] is None
    assert "not checked" in page_of("explain", explained[name])


def rule_of(result, revision=0, rule=0):
    return result["live"]["revisions"][revision]["rules"][rule]


def test_what_is_not_read_is_not_zero(explained):
    for name in ("queue-403", "no-counts", "silent-web", "throttled", "hub-room"):
        rule = rule_of(explained[name])
        assert (rule["state"], rule["reading"], rule["desiredReplicas"]) == (
            "notChecked",
            None,
            None,
        )
    assert rule_of(explained["no-points"])["arrivalRate"] is None
    assert rule_of(explained["patchy"])["reading"] == 200
    assert explained["half-known"]["live"]["revisions"][0]["expectedAtLeast"] == 30
    assert explained["well"]["live"]["notChecked"] == []


def test_readings(explained):
    storage = rule_of(explained["storage"])
    assert (storage["reading"], storage["arrivalRate"]) == (40, 0.5)
    assert rule_of(explained["idle"])["reading"] == 0
    source = rule_of(explained["topic"])["source"]
    assert [source[f"{key}Messages"] for key in ("active", "deadLettered", "scheduled")] == [
        90,
        2,
        3,
    ]
    regexes = [rule_of(explained[f"regex-{operation}"]) for operation in ("sum", "max", "avg")]
    assert [rule["reading"] for rule in regexes] == [401, 301, 200]
    assert (regexes[0]["source"]["entities"], regexes[0]["arrivalRate"]) == (
        ["orders-1", "orders-2"],
        3,
    )
    assert [rule_of(explained[name])["reading"] for name in ("web", "slow-web", "hot")] == [
        200,
        400,
        90,
    ]
    assert rule_of(explained["memory"])["reading"] == 2**29


def test_each_revision_has_its_own_rules_and_readings(explained):
    new, old = explained["split"]["live"]["revisions"]
    assert [rule["reading"] for rule in new["rules"]] == [40, 30]
    assert (old["name"], old["rules"][0]["reading"], old["expectedReplicas"]) == (
        "split--old",
        60,
        6,
    )


def test_one_revision_can_be_asked_about(cloud):
    old = ROUTES[f"{APPS}/split/revisions"]["value"][0]
    cloud.reset({**ROUTES, old["id"]: old})
    (only,) = cloud.result("explain", "--ids", old["id"], "--live")["live"]["revisions"]
    assert (only["name"], only["replicas"], only["rules"][0]["reading"]) == ("split--old", 6, 60)


def test_the_table_has_a_row_for_each_rule_of_each_revision(explained):
    rows = [
        (row["Revision"], row["Rule"], row["Expected"]) for row in live_rows(explained["split"])
    ]
    assert rows == [
        ("split--new", "web", "~1"),
        ("split--new", "cpu", "~1"),
        ("split--old", "web", "~6"),
    ]


def test_the_role_command_is_for_the_rules_identity_and_the_narrowest_scope(explained):
    words = shlex.split(explained["no-role"]["live"]["nextCommand"])
    assert words[:4] == ["az", "role", "assignment", "create"]
    assert dict(zip(words[4::2], words[5::2], strict=True)) == {
        "--assignee-object-id": PRINCIPAL,
        "--assignee-principal-type": "ServicePrincipal",
        "--role": "Azure Service Bus Data Receiver",
        "--scope": f"{holder_id('no-role')}/queues/orders",
    }
    assert "--assignee-object-id u-1 " in explained["user-identity"]["live"]["nextCommand"]
    assert (
        "locked/blobServices/default/containers/clicks "
        in explained["no-blob-role"]["live"]["nextCommand"]
    )
    assert "Storage Queue Data Reader" in explained["storage"]["live"]["nextCommand"]


def test_a_revision_that_is_still_needed_is_not_to_be_deactivated(explained):
    assert "revision deactivate --revision two--old " in explained["two"]["live"]["nextCommand"]
    for name in ("canary", "rollout"):
        assert "revision deactivate" not in json.dumps(explained[name])


def test_names_stay_text_and_nothing_is_asked_twice(cloud):
    cloud.reset(ROUTES)
    cloud.result("explain", "--ids", IDS["slashed"], IDS["queue-moved"], *LIVE)
    requests = cloud.requests
    filters = {request.query.get("$filter") for request in requests if "/slashed/" in request.path}
    assert "EntityName eq 'eu/o''r?d#'" in filters
    assert sum(request.path == listing() for request in requests) == 1
    assert "/elsewhere" not in {request.path for request in requests}


def test_check_reports_the_same(explained, cloud):
    cloud.reset(ROUTES)
    result = cloud.result("check", "--ids", *IDS.values(), *LIVE)
    assert result["passed"] is False
    for name, resource in zip(EXPECTED, result["resources"], strict=True):
        codes = resource["live"]["codes"]
        found = [f for f in result["findings"] if f["resource"] == name and f["code"] in codes]
        assert found == live_findings(explained[name])


@pytest.mark.parametrize(("name", "replicas"), [("at-threshold", 1), ("capped", 30)])
def test_the_suggested_what_if_lifts_the_limit(explained, cloud, name, replicas):
    cloud.reset(ROUTES)
    command = explained[name]["live"]["nextCommand"].replace(f"--subscription {SUBSCRIPTION}", "")
    result = cloud.result(*shlex.split(command)[3:])
    assert result["desiredReplicas"] == replicas
    assert result["apply"]["command"]
