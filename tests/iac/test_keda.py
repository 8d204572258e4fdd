import pytest
import yaml

from dev.sandbox import ROOT

SCALED, AUTHENTICATION = yaml.safe_load_all((ROOT / "examples/scaledobject.yaml").read_text())
(TRIGGER,) = SCALED["spec"]["triggers"]
BY_IDENTITY = {**TRIGGER, "metadata": {**TRIGGER["metadata"], "namespace": "shop"}}
CPU = {"type": "cpu", "metricType": "Utilization", "metadata": {"value": "60"}}


def manifest(*others, kind="ScaledObject", access=None, **spec):
    scaled = {**SCALED, "kind": kind, "spec": {**SCALED["spec"], **spec}}
    authentication = {**AUTHENTICATION, "spec": access or AUTHENTICATION["spec"]}
    return yaml.safe_dump_all([scaled, authentication, *others], sort_keys=False)


def deployment(**container):
    spec = {"template": {"spec": {"containers": [{"name": "main", **container}]}}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "worker"},
        "spec": spec,
    }


def test_propose_prints_the_equivalent_flags(plan):
    apply = plan("propose", manifest())["apply"]
    assert " ".join(apply["flags"]) == (
        "--min-replicas 0 --max-replicas 30 --scale-rule-name orders --scale-rule-type "
        "azure-servicebus --scale-rule-metadata queueName=orders messageCount=20 "
        "--scale-rule-auth connection=bus-connection"
    )
    assert apply["notes"][0] == "First give the app these secrets: bus-connection."
    assert apply["rollback"] is None


def test_what_flags_cannot_say_becomes_a_patch(plan):
    text = manifest(cooldownPeriod=60, triggers=[TRIGGER, CPU, CPU], maxReplicaCount=None)
    result = plan("propose -g shop", text)
    assert (result["apply"]["flags"], result["apply"]["argv"][0]) == (None, "rest")
    assert (result["scale"]["maxReplicas"], result["scale"]["cooldownPeriod"]) == (100, 60)
    assert [rule["name"] for rule in result["scale"]["rules"]] == ["orders", "cpu", "cpu-2"]
    assert result["scale"]["rules"][1]["custom"]["metadata"] == {
        "value": "60",
        "type": "Utilization",
    }


def test_a_scaled_job(plan):
    text = manifest(kind="ScaledJob", jobTargetRef={"parallelism": 2}, pollingInterval=10)
    assert " ".join(plan("propose -g shop", text)["apply"]["argv"]).startswith(
        "containerapp job update --name worker-scaler --resource-group shop --min-executions 0 "
        "--max-executions 30 --polling-interval 10 --parallelism 2 --scale-rule-name orders"
    )


def test_a_pod_identity(plan):
    identity = {"provider": "azure-workload"}
    text = manifest(triggers=[BY_IDENTITY], access={"podIdentity": identity})
    assert plan("propose", text)["apply"]["flags"][-2:] == ["--scale-rule-identity", "system"]
    assert plan.found(text) == []
    text = manifest(triggers=[BY_IDENTITY], access={"podIdentity": {**identity, "identityId": "1"}})
    assert plan("propose", text)["apply"]["flags"] is None
    assert plan.found(text) == ["warning keda-field-unsupported"]


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"fallback": {"replicas": 3}}, "fallback"),
        ({"idleReplicaCount": 0, "minReplicaCount": 2}, "idleReplicaCount"),
        ({"initialCooldownPeriod": 60}, "initialCooldownPeriod"),
        ({"advanced": {"horizontalPodAutoscalerConfig": {"behavior": {"a": 1}}}}, "behavior"),
        ({"advanced": {"scalingModifiers": {"formula": "a"}}}, "scalingModifiers"),
        ({"triggers": [{**TRIGGER, "metricType": "Value"}]}, "metricType"),
        ({"kind": "ScaledJob", "scalingStrategy": {"strategy": "accurate"}}, "scalingStrategy"),
        ({"somethingNew": 1}, "somethingNew"),
    ],
)
def test_a_field_with_no_counterpart(plan, changes, field):
    text = manifest(**changes)
    finding, _advice = plan("check", text)["findings"]
    assert (finding["code"], finding["severity"]) == ("keda-field-unsupported", "warning")
    assert field in finding["message"]
    assert f"{field}:" in text.splitlines()[finding["line"] - 1]


def test_variables_are_looked_up_in_the_workload(plan):
    trigger = {"type": "redis", "metadata": {"addressFromEnv": "CACHE", "listName": "l"}}
    for workload, expected in (
        (None, []),
        (deployment(env=[{"name": "CACHE"}]), []),
        (deployment(envFrom=[{"secretRef": {"name": "all"}}]), []),
        (deployment(), ["error env-reference-missing"]),
    ):
        assert plan.found(manifest(workload, triggers=[trigger])) == expected


def test_the_authentication_may_be_in_another_file(plan):
    scaled = plan.write("a/scaled.yaml", yaml.safe_dump(SCALED))
    other = plan.write("b/auth.yaml", yaml.safe_dump(AUTHENTICATION))
    assert plan.found(flags=f"--file {scaled}") == ["warning value-unknown"]
    for files in (f"{scaled} {other}", plan.folder):
        result = plan(f"check --file {files}")
        assert ([item["severity"] for item in result["findings"]], result["unread"]) == (
            ["info"],
            [],
        )
    assert "holds no container app" in plan.error(f"check --file {other}")[1]
