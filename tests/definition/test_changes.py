import pytest

from dev.samples import AUTH, app, bus, cpu, custom, http, job


def scale_after(plan, flags, document):
    return plan(f"propose {flags}", document)["scale"]


def test_metadata_and_auth_merge(plan):
    flags = "--scale-rule-metadata messageCount=7 cloud=x --scale-rule-auth ca=cert"
    (rule,) = scale_after(plan, flags, app(bus()))["rules"]
    assert rule["custom"]["metadata"] == {"queueName": "orders", "messageCount": "7", "cloud": "x"}
    assert rule["custom"]["auth"] == [*AUTH, {"secretRef": "cert", "triggerParameter": "ca"}]


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ("--scale-rule-name orders --target 7", [http(), bus(7)]),
        ("--scale-rule-type azure-servicebus --target 7", [http(), bus(7)]),
        ("--scale-rule-http-concurrency 7", [http(7), bus()]),
        ("--scale-rule-type cpu --target 70%", [http(), bus(), cpu()]),
    ],
)
def test_the_other_rules_stay(plan, flags, rules):
    assert scale_after(plan, flags, app(http(), bus()))["rules"] == rules


def test_adding_a_rule_writes_out_the_default_one_that_it_would_displace(plan):
    rules = scale_after(plan, "--scale-rule-type cpu --target 70", app(ingress="Auto"))["rules"]
    assert rules == [http(10, "http-scaler"), cpu()]


def test_azure_queue_keeps_its_form_unless_it_needs_a_threshold(plan):
    document = app({"name": "q", "azureQueue": {"queueName": "q", "queueLength": 5, "auth": AUTH}})
    (rule,) = scale_after(plan, "--target 7", document)["rules"]
    assert rule["azureQueue"] == {"queueName": "q", "queueLength": 7, "auth": AUTH}
    (rule,) = scale_after(plan, "--activation 3", document)["rules"]
    assert rule == custom(
        "azure-queue", "q", AUTH, queueName="q", queueLength=5, activationQueueLength=3
    )


def test_rabbitmq_gets_its_mode_with_its_value(plan):
    (rule,) = scale_after(plan, "--target 7", app(custom("rabbitmq", queueName="q")))["rules"]
    assert rule["custom"]["metadata"] == {"queueName": "q", "value": "7", "mode": "QueueLength"}


def test_restating_a_default_changes_nothing(plan):
    flags = "--target 5 --activation 0 --cooldown-period 5m --min-replicas 0 --cpu 0.5 --memory 1Gi"
    result = plan(f"propose {flags}", app(custom("azure-servicebus", queueName="q")))
    assert (result["changes"], result["apply"]["argv"]) == ([], None)


@pytest.mark.parametrize(
    ("flags", "document", "words"),
    [
        ("--target 7", app(http(), bus()), "--scale-rule-name"),
        ("--scale-rule-name nope --target 7", app(bus()), "The rules are: orders"),
        ("--target 2.5", app(bus()), "whole numbers"),
        ("--target 0", app(bus()), "above zero"),
        ("--target 0.7", app(cpu()), "ambiguous"),
        ("--scale-rule-name orders --scale-rule-http-concurrency 7", app(bus()), "--target"),
        ("--cooldown-period 60", job(bus()), "no cooldown"),
        ("--scale-rule-metadata secret-with-no-key", app(bus()), "KEY=VALUE"),
    ],
)
def test_refusals(plan, flags, document, words):
    code, message = plan.error(f"explain {flags}", document)
    assert code == 2
    assert words in message
    assert "secret-with" not in message
