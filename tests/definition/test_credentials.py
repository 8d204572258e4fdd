"""Plants a credential in every position of a rule, and searches every output for it."""

import json
import logging
import shlex
import string
from contextlib import suppress
from functools import partial

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from azext_scaleplan.cli.shown_command import shown_command
from azext_scaleplan.definition.credentials import looks_like_name, masked
from dev.samples import AUTH, app, bus, cron, custom, edited, job, written

RANDOM = "Zx9Qm4Tt7bLw2Kd8Rv5Np3Hs6Jc1Yf0G"


def with_body(**fields):
    rule = bus()
    return {**rule, "custom": {**rule["custom"], **fields}}


def in_metadata(key, form="{}"):
    return lambda token: bus(**{key: form.format(token)})


# Where any text, however much it looks like a word, may be a password.
ANY_TEXT = {
    **{
        key: in_metadata(key)
        for key in [
            "password",
            "storageKey",
            "sasKey",
            "pass",
            "connection",
            "notCatalogued",
            "messageCount",
        ]
    },
    "FromEnv": in_metadata("connectionFromEnv"),
    "FromEnv alone": lambda t: custom("azure-servicebus", queueName="q", connectionFromEnv=t),
    "URL": in_metadata("host", "amqp://me:my {} too@mq/"),
    "URL with a slash": in_metadata("host", "amqp://me:a/{}@mq/"),
    "URL's user": in_metadata("url", "https://{}@example.test/"),
    "URL's query": in_metadata("url", "https://example.test/q?t={}"),
    "address": in_metadata("address", "cache:6380,p={}"),
    "secretRef": lambda t: with_body(auth=[{"secretRef": t, "triggerParameter": "connection"}]),
    "triggerParameter": lambda t: with_body(auth=[{**AUTH[0], "triggerParameter": t}]),
    "auth value": lambda t: with_body(auth=[{**AUTH[0], "value": t}]),
    "auth name": lambda t: with_body(auth=[{**AUTH[0], "name": t}]),
    "auth as text": lambda t: with_body(auth=t),
    "auth as texts": lambda t: with_body(auth=[t]),
    "metadata as text": lambda t: with_body(metadata=t),
    "identity": lambda t: with_body(identity=t),
    "inner field": lambda t: with_body(extra={"deep": [t]}),
    "outer field": lambda t: {**bus(), "extra": t},
    "azureQueue": lambda t: {"name": "q", "azureQueue": {"queueName": "q", "connection": t}},
}
# Where words belong, so that only the look of a token gives it away.
TOKENS_ONLY = {
    "queueName": in_metadata("queueName"),
    "namespace": lambda t: bus(identity="system", namespace=f"{t}.example"),
    "operation": lambda t: bus(useRegex="true", operation=t),
    "pattern": lambda t: bus(useRegex="true", queueName=t),
    "containerName": lambda t: custom("cpu", type="Utilization", value=70, containerName=t),
    "cpu type": lambda t: custom("cpu", type=t, value=70),
    "key": lambda t: bus(**{t: "1"}),
    "field name": lambda t: with_body(**{t: "1"}),
    "name": lambda t: bus(name=t),
    "type": lambda t: with_body(type=t),
    "cron start": lambda t: cron(start=t),
    "cron zone": lambda t: cron(timezone=t),
}
LINES = (
    "explain",
    "check --report {folder}/out.sarif {folder}/out.md",
    "what-if --queue-depth 5 --target 7 --report {folder}/out.html {folder}/out.md",
    "propose --target 7 --max-replicas 9 --cpu 1 -g shop",
    "propose --target 7 --polling-interval 9 --emit yaml",
    "propose --target 7 --emit terraform",
)


def everything_printed(plan, caplog, document, lines=LINES):
    texts = []
    for line in lines:
        line = line.format(folder=plan.folder)
        try:
            texts += [json.dumps(plan(line, document)), plan.page(line, document)]
        except SystemExit:
            texts += caplog.messages
        for report in plan.folder.glob("out.*"):
            texts.append(report.read_text("utf-8"))
            report.unlink()
    return "\n".join(texts).lower()


@pytest.mark.parametrize(
    ("position", "token"),
    [(position, "hunter2") for position in ANY_TEXT]
    + [(position, RANDOM) for position in TOKENS_ONLY],
)
def test_a_planted_credential_is_in_no_output(plan, caplog, position, token):
    caplog.set_level(logging.WARNING)
    rule = {**ANY_TEXT, **TOKENS_ONLY}[position](token)
    assert token.lower() not in everything_printed(plan, caplog, written(app(rule)))


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps, partial(json.dumps, indent=2)])
@pytest.mark.parametrize(
    ("position", "token"),
    [(position, "hunter2") for position in ANY_TEXT]
    + [(position, RANDOM) for position in TOKENS_ONLY],
)
def test_a_planted_credential_is_in_no_patch(plan, caplog, monkeypatch, dump, position, token):
    monkeypatch.chdir(plan.folder)
    caplog.set_level(logging.WARNING)
    text = dump(written(app({**ANY_TEXT, **TOKENS_ONLY}[position](token))))
    with suppress(SystemExit):
        flags = "--target 7 --activation 1 --max-replicas 9 --grace-period 99"
        text = plan(f"propose {flags} --emit patch", text)["snippet"] or ""
        assert token not in text
    assert token not in caplog.text


TOKENS = st.builds(
    lambda form, generator: form.format(
        "".join(generator.choices(string.ascii_letters + string.digits, k=36))
    ),
    st.sampled_from(["{}", "ghp_{}", "{}+/ab==", "sk-{}", "Endpoint=sb://x/;SharedAccessKey={}"]),
    st.randoms(use_true_random=True),
)
FORMS = (
    app,
    lambda rule: job(rule) if "custom" in rule else app(rule),
    lambda rule: {"name": "worker", "properties": {"template": {"scale": {"rules": [rule]}}}},
)


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(
    token=TOKENS,
    position=st.sampled_from([*ANY_TEXT.values(), *TOKENS_ONLY.values()]),
    form=st.sampled_from(FORMS),
    line=st.sampled_from(LINES),
)
def test_any_token_in_any_position_is_in_no_output(plan, caplog, token, position, form, line):
    caplog.clear()
    core = token.removesuffix("+/ab==")[-20:].lower()
    assert core not in everything_printed(plan, caplog, form(position(token)), [line])


@pytest.mark.parametrize(
    "fields",
    [
        {"metadata": {"queueName": "q", "connectionFromEnv": RANDOM, "sasKey": RANDOM}},
        {"authenticationRef": {"name": RANDOM}},
        {"name": RANDOM, "metricType": RANDOM, "extra": RANDOM},
        {"type": RANDOM},
    ],
)
def test_a_credential_in_a_keda_manifest_is_in_no_output(plan, caplog, fields):
    trigger = {"type": "azure-servicebus", "metadata": {"queueName": "q"}, **fields}
    manifest = {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": "worker"},
        "spec": {"scaleTargetRef": {"name": "worker"}, "triggers": [trigger]},
    }
    assert RANDOM.lower() not in everything_printed(plan, caplog, manifest)


@pytest.mark.parametrize(
    "flag",
    [
        "--srm connectionFromEnv={}",
        "--srm storageKey={}",
        "--srm notCatalogued={}",
        "--sra connection={}",
        "--sra {}=bus-connection",
        "--scale-rule-identity {}",
    ],
)
def test_a_credential_given_by_flag_is_in_no_output(plan, caplog, flag):
    line = f"propose {flag.format('hunter2')}"
    assert "hunter2" not in everything_printed(plan, caplog, app(bus()), [line])
    assert "hunter2" not in shown_command(shlex.split(f"containerapp scale-plan {line}"))


def patch(rule):
    return {"name": "worker", "properties": {"template": {"scale": {"rules": [rule]}}}}


@pytest.mark.parametrize(
    "document",
    [
        patch(bus()),
        patch(custom("azure-queue", queueName="q", connectionFromEnv="AzureWebJobsStorage")),
        app(bus(connectionFromEnv="SERVICEBUS_CONNECTION", isSessionsEnabled="true")),
        app(bus(queueName="orders-0f8fad5b-d9cb-469f-a165-70867728950e")),
        app(custom("prometheus", query='sum(up{job="a"})', threshold=1, serverAddress="http://p")),
        app(custom("postgresql", userName="me@db", query="SELECT 1 WHERE a=1", targetQueryValue=1)),
        app(custom("external", scalerAddress="scaler.internal:9090", queueName="orders")),
        edited(
            app(custom("azure-queue", queueName="q", connectionFromEnv="x9f3k2")),
            template__containers__0__env=[{"name": "x9f3k2", "secretRef": "bus-connection"}],
        ),
    ],
)
def test_an_ordinary_definition_gets_a_command(plan, document):
    result = plan("propose --target 7 --polling-interval 9 -g shop", document)
    assert result["apply"]["command"]
    assert "***" not in json.dumps(result)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sb-conn-001", True),
        ("sbconnectionstring", True),
        ("ConnectionStrings__Queue", True),
        ("AZP_TOKEN", True),
        ("swordfish", False),
        ("ghp_xKqWvZtRbNmLpQdFgHsJ", False),
        ("a1b2c3-d4e5f6", False),
    ],
)
def test_the_look_of_a_name(text, expected):
    assert looks_like_name(text) == expected


def test_a_number_under_a_secret_key_is_masked():
    assert masked({"password": "1234", "pageSize": "1234"}) == {
        "password": "***",
        "pageSize": "1234",
    }
