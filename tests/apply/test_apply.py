import json
import re
import shlex
import stat

import pytest

from azext_scaleplan.apply.application import Delivery, application
from azext_scaleplan.apply.differences import differences
from azext_scaleplan.apply.shell import command_line
from azext_scaleplan.apply.update_flags import flags_can_carry
from azext_scaleplan.definition.changes import Changes, changed
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from dev.samples import app, bus, custom, edited, http, job, written

SECRET = "hunter2"


def apply(plan, document, flags="--target 7"):
    return plan(f"propose {flags}", document)["apply"]


def test_flags_restate_the_whole_rule(plan):
    way = apply(plan, app(bus()))
    assert " ".join(way["flags"]) == (
        "--scale-rule-name orders --scale-rule-type azure-servicebus --scale-rule-metadata "
        "queueName=orders messageCount=7 --scale-rule-auth connection=bus-connection"
    )
    assert shlex.split(way["command"]) == ["az", *way["argv"]]
    assert "new revision" in way["notes"][0]
    assert "maintenance" in way["notes"][0]


def test_identity_gets_flags_but_a_command_for_plain_az(plan):
    way = apply(plan, app(bus(identity="system")))
    assert way["flags"][-2:] == ["--scale-rule-identity", "system"]
    assert way["argv"][:3] == ["rest", "--method", "patch"]
    assert "containerapp extension" in way["notes"][0]


@pytest.mark.parametrize(
    ("document", "flags"),
    [
        (app(bus(), http()), "--scale-rule-name orders --target 7"),
        (app(bus(), cooldownPeriod=600), "--max-replicas 7"),
        (app(bus()), "--polling-interval 5"),
        (app(bus(), allowScalingRuleOverride=True), "--max-replicas 7"),
        (app({"name": "q", "azureQueue": {"queueName": "q"}}), "--target 7"),
        (app(bus(queueName="@notes.txt")), "--target 7"),
        (app(bus(queueName="two\nlines")), "--target 7"),
        (app({**bus(), "future": 1}), "--target 7"),
        (app(custom("http")), "--target 7"),
    ],
)
def test_flags_that_would_lose_something_are_withheld(plan, document, flags):
    result = plan(f"propose {flags}", document)
    way = result["apply"]
    assert way["flags"] is None
    template = {"revisionSuffix": None, "scale": result["scale"]}
    assert json.loads(way["argv"][-1]) == {"properties": {"template": template}}
    assert "\n" not in way["command"]


def test_two_changed_rules_of_a_job_take_a_patch(plan):
    way = apply(plan, job(bus()), "--scale-rule-type kafka --concurrency 4")
    assert way["flags"][:2] == ["--scale-rule-name", "kafka"]
    way = apply(
        plan, job(custom("redis")), "--scale-rule-type http --concurrency 4 --queue-depth 5"
    )
    assert (way["flags"], way["argv"][0]) == (None, "rest")


def test_limits_alone_need_no_patch_however_many_rules(plan):
    assert apply(plan, app(bus(), http()), "--max-replicas 7")["flags"] == ["--max-replicas", "7"]
    assert apply(plan, job(bus()), "--max-replicas 7")["flags"] == ["--max-executions", "7"]


def test_a_file_that_does_not_say_where_it_is_deployed(plan):
    scale = app(bus())["properties"]["template"]["scale"]
    way = apply(plan, scale, "--max-replicas 7")
    assert (way["flags"], way["command"]) == (["--max-replicas", "7"], None)
    assert "-n and -g" in way["reason"]
    assert apply(plan, scale, "--max-replicas 7 -n a -g b")["command"] == (
        "az containerapp update --name a --resource-group b --max-replicas 7"
    )


def test_a_size_that_the_file_lacks_is_supplied_and_not_changed(plan):
    document = app(bus())
    del document["properties"]["template"]["containers"][0]["resources"]
    assert "--cpu" in plan.error("propose --core-quota 4", document)[1]
    assert apply(plan, document, "--core-quota 4 --cpu 1")["flags"] == ["--max-replicas", "4"]


def test_flags_from_scratch_are_not_called_lossless(plan):
    way = plan("propose --scale-rule-type azure-servicebus --concurrency 4")["apply"]
    assert (way["flags"][-1], way["command"]) == ("messageCount=4", None)
    assert "would replace its rules" in way["reason"]


def test_body_file_is_written_from_scratch_too(plan):
    path = plan.folder / "body.json"
    result = plan(f"propose --scale-rule-type azure-servicebus --concurrency 4 --body-file {path}")
    assert json.loads(path.read_text())["properties"]["template"]["scale"] == result["scale"]


def test_placeholders_are_never_written_back(plan):
    scale = {"cooldownPeriod": 60, "rules": [bus(queueName="${QUEUE}")]}
    assert apply(plan, scale, "--target 7 -n a -g b")["argv"] is None
    body = json.loads(apply(plan, scale, "--max-replicas 7 -n a -g b")["argv"][-1])
    assert body["properties"]["template"]["scale"] == {"cooldownPeriod": 60, "maxReplicas": 7}


@pytest.mark.parametrize(
    "metadata",
    [
        {"connection": f"Endpoint=sb://x/;SharedAccessKey={SECRET}"},
        {"other": f"AccountName=a;AccountKey={SECRET}"},
        {"host": f"amqp://user:{SECRET}@broker/"},
        {"url": f"https://example.test/q?sv=1&sig={SECRET}"},
        {"dsn": f"user:{SECRET}@tcp(db)/x"},
        {"password": SECRET},
        {"personalAccessToken": SECRET},
        {"customHeaders": f"X-Auth={SECRET}"},
        {"queueName": f"Password={SECRET}"},
    ],
)
def test_no_credential_is_printed(plan, metadata):
    document = app(bus(**metadata))
    document["properties"]["configuration"]["secrets"][0]["value"] = SECRET
    document["properties"]["template"]["containers"][0]["env"] = [{"name": "A", "value": SECRET}]
    for line in ("explain", "what-if --queue-depth 5 --target 7", "propose --target 7 --cpu 1"):
        assert SECRET not in json.dumps(plan(line, document)) + plan.page(line, document)
    way = apply(plan, document)
    assert way["flags"] is way["argv"] is way["command"] is None
    assert "--body-file" in way["reason"]


def test_a_credential_given_by_flag_is_not_printed(plan):
    result = plan(f"propose --scale-rule-metadata password={SECRET}", app(bus(password="old")))
    assert SECRET not in json.dumps(result)
    assert [change["setting"] for change in result["changes"]] == ["metadata.password"]


def test_body_file_holds_the_credential_privately(plan):
    path = plan.folder / "body.json"
    way = apply(plan, app(bus(password=SECRET)), f"--target 7 --body-file {path}")
    assert SECRET not in json.dumps(way)
    assert way["argv"][-1] == f"@{path}"
    for name, target in (("body.json", 7), ("body.rollback.json", 20)):
        file = plan.folder / name
        scale = json.loads(file.read_text())["properties"]["template"]["scale"]
        assert scale["rules"] == [bus(target, password=SECRET)]
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_body_file_never_replaces_the_input(plan):
    document = app(bus())
    code, _ = plan.error(f"propose --target 7 --body-file {plan.folder / 'definition'}", document)
    assert (code, json.loads((plan.folder / "definition").read_text())) == (2, document)
    assert plan.error(f"propose --target 7 --body-file {plan.folder}/no/such", document)[0] == 2


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("consumerGroup=$Default", "'consumerGroup=$Default'"),
        ("start=0 8 * * *", "'start=0 8 * * *'"),
        ("q=it's", "'q=it''s'"),
        ("q=it\u2019s", "'q=it\u2019\u2019s'"),
        ("a=1,2", "'a=1,2'"),
        ("@body.json", "'@body.json'"),
        ("1e3", "'1e3'"),
        ("q=select count(*) from t", "'q=select count(*) from t'"),
        ('q=up{job="a"}', None),
        ("url=x?a=1&b=2", None),
        ("q=%PATH% x", None),
    ],
)
def test_powershell_quoting(word, quoted):
    assert command_line([word], "powershell") == (quoted and f"az {quoted}")


def test_powershell_needs_a_body_file_for_a_patch(plan):
    document = app(bus(), cooldownPeriod=60)
    way = apply(plan, document, "--target 7 --shell powershell")
    assert way["command"] is None
    assert "--body-file" in way["reason"]
    path = plan.folder / "body.json"
    way = apply(plan, document, f"--target 7 --shell powershell --body-file {path}")
    assert way["command"].endswith(f"--body '@{path}'")


ROLLOUT = "what-if --target 6 --concurrent-requests 76 --core-quota {} --current-replicas {}"


@pytest.mark.parametrize(
    ("quota", "running", "stalls"), [(25, 38, True), (38, 38, False), (25, 0, False)]
)
def test_a_rollout_needs_quota_for_both_revisions(plan, quota, running, stalls):
    way = plan(ROLLOUT.format(quota, running), app(http(2)))["apply"]
    assert bool(way["warnings"]) == stalls
    if stalls:
        assert "19 of 25 cores are in use by 38 replicas" in way["notes"][0]
        assert "room for 12 of its 38" in way["warnings"][0]


@pytest.mark.parametrize(
    ("cpu", "memory", "profile", "refused"),
    [
        (0.75, "1.5Gi", None, False),
        (4, "8Gi", "Consumption", False),
        (0.3, "0.6Gi", None, True),
        (8, "16Gi", "Consumption", True),
        (1, "1Gi", None, True),
        (8, "8Gi", "dedicated", False),
    ],
)
def test_the_sizes_that_consumption_takes(plan, cpu, memory, profile, refused):
    document = edited(app(bus()), workloadProfileName=profile)
    way = apply(plan, document, f"--cpu {cpu} --memory {memory}")
    assert ["steps of 0.25" in warning for warning in way["warnings"]] == (
        [True] if refused else []
    )


@pytest.mark.parametrize(
    ("document", "changes", "expected"),
    [
        (app(bus()), Changes(thresholds={"target": "7"}), True),
        (app(bus(), http()), Changes({"maxReplicas": 7}), True),
        (app(bus()), Changes({"cooldownPeriod": 60}), False),
        (app(bus()), Changes(rule_type="cpu", thresholds={"target": "70"}), False),
        (app(bus(identity="system")), Changes(thresholds={"target": "7"}), False),
        (job(bus(identity="system")), Changes({"pollingInterval": 5}), True),
    ],
)
def test_whether_flags_can_carry_a_change(document, changes, expected):
    before = read_definition(read_resource(document))
    assert flags_can_carry(before, changed(before, changes)) == expected


@pytest.mark.parametrize("rule", [bus(), bus(queueName="@x")])
def test_a_pinned_replica_timeout_is_a_change_to_apply(rule):
    before = read_definition(read_resource(job(rule)))
    after = changed(before, Changes(thresholds={"target": "7"}, timeout_seconds=900))
    way = application(before, after, Delivery())
    assert ("replicaTimeout", None, 600, 900) in differences(before, after)
    assert re.search('--replica-timeout 900|"replicaTimeout":900', way.command)
    assert re.search('--replica-timeout 600|"replicaTimeout":600', way.rollback)


def test_verify_names_the_resource_with_or_without_its_subscription(plan):
    assert (
        f"--ids {job()['id']} "
        in apply(plan, job(bus()), "--target 7 --shell powershell")["verify"]
    )
    way = apply(plan, written(app(bus())), "--target 7 -g shop")
    assert (
        "--name worker --resource-group shop --resource-type Microsoft.App/containerApps"
        in way["verify"]
    )
    assert apply(plan, written(app(bus())))["verify"] is None
