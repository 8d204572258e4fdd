import json

import pytest
import yaml

from dev.samples import app, bus, job, revision

WORKER = app(bus(), cooldownPeriod=600)
SCALE = WORKER["properties"]["template"]["scale"]


def essentials(result):
    definition = result["definition"]
    return definition["maxReplicas"], definition["cooldownPeriod"], definition["rules"][0]["target"]


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
@pytest.mark.parametrize(
    "document",
    [
        WORKER,
        [WORKER],
        {**WORKER, "type": "Microsoft.Web/containerApps"},
        {"value": [WORKER]},
        WORKER["properties"],
        WORKER["properties"]["template"],
        {"properties": {"template": {"scale": SCALE}}},
        {"Properties": {"Template": {"Scale": {key.upper(): SCALE[key] for key in SCALE}}}},
        {"scale": SCALE},
        SCALE,
        {**SCALE, "maxReplicas": "50", "cooldownPeriod": 600.0, "pollingInterval": None},
    ],
)
def test_shapes(plan, document, dump):
    assert essentials(plan("explain", dump(document))) == (50, 600, 20)


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings(plan, dump, encoding):
    data = dump(WORKER, indent=2).replace("\n", "\r\n").encode(encoding)
    assert essentials(plan("explain", data)) == (50, 600, 20)


def test_a_revision_does_not_show_its_timers(plan):
    latest = revision(WORKER, "new", day=2)
    for document in (latest, [revision(app(bus(1)), "old", active=False), latest]):
        result = plan("explain", document)
        assert essentials(result) == (50, 300, 20)
        assert any("so the defaults are assumed" in item["message"] for item in result["findings"])


def test_job_shapes(plan):
    document = job(bus(), maxExecutions=7)
    trigger = document["properties"]["configuration"]["eventTriggerConfig"]
    for shape in (document, trigger, trigger["scale"]):
        definition = plan("explain", shape)["definition"]
        assert (definition["kind"], definition["maxReplicas"], definition["cooldownPeriod"]) == (
            "job",
            7,
            None,
        )


def test_yaml_values_stay_as_written(plan):
    text = """
        shared: &shared {queueName: 0123, a: 7:00}
        scale:
          rules:
            - name: q
              custom:
                type: azure-servicebus
                metadata: {<<: *shared, b: on, c: 0.50, d: true, e: 1e3, messageCount: 20}
    """
    (rule,) = plan("propose", text)["scale"]["rules"]
    assert list(rule["custom"]["metadata"].values()) == [
        "0123",
        "7:00",
        "on",
        "0.50",
        "true",
        "1e3",
        "20",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "{maxReplicas: 7, 'x': 'a //b',}",
        "```yaml\nmaxReplicas: 7\nx: a //b\n```\n",
        '// top\n{"x": "a //b", /* it\'s */ "maxReplicas": 7 // end\n}',
        "scale:\n\xa0\xa0x:\xa0a //b\n  maxReplicas:\xa07\n",
    ],
)
def test_typed_or_pasted_by_hand(plan, text):
    assert plan("propose", text)["scale"] == {"maxReplicas": 7, "x": "a //b"}


@pytest.mark.parametrize(
    "text",
    [
        *("{{ .Env.MAX }}", "${MAX}", "$(max)", "$MAX", "$maxReplicas", "%MAX%", "'#{max}#'"),
        *("{max}", "'{max}'", "{max}0", "<%= max %>", "@@MAX@@", "<MAX>", "<count, e.g. 5>"),
        *("REPLACE_MAX", "MAX_PLACEHOLDER"),
    ],
)
def test_placeholder_is_unknown(plan, text):
    document = f"maxReplicas: {text}\nrules:\n- {json.dumps(bus())}\n"
    assert plan("explain", document)["definition"]["maxReplicas"] is None
    assert plan.error("what-if --queue-depth 600", document) == (
        1,
        "maxReplicas is not known. Give it with --max-replicas.",
    )
    assert plan("what-if --queue-depth 600 --max-replicas 9", document)["desiredReplicas"] == 9


def test_what_only_looks_like_a_placeholder_stays_text(plan):
    metadata = {"consumerGroup": "$Default", "listName": "bull:{jobs}:wait", "filter": '{"$gt": 1}'}
    document = {"$schema": "x", "rules": [bus(**metadata)]}
    (rule,) = plan("propose", yaml.safe_dump(document))["scale"]["rules"]
    assert metadata.items() <= rule["custom"]["metadata"].items()


@pytest.mark.parametrize("indent", [None, 2])
def test_saved_output_with_a_warning_and_several_documents(plan, indent):
    text = "WARNING: The behavior of this command has been altered by the extension: x\n"
    text += "\n".join(json.dumps(app(bus(), name=name), indent=indent) for name in "ab")
    lines = [item["line"] for item in plan("check", text)["resources"]]
    assert lines == [2, 2 + len(json.dumps(app(bus()), indent=indent).splitlines())]


def test_a_patch_without_ingress_has_no_default_rule_and_no_false_alarm(plan):
    result = plan("explain", {"properties": {"template": {"scale": {"maxReplicas": 3}}}})
    assert (result["definition"]["rules"], result["findings"]) == ([], [])
    assert "does not say whether it has ingress" in result["summary"]


def test_picking_among_several(plan):
    several = [WORKER, app(bus(7), name="mailer")]
    assert plan("explain -n MAILER", several)["definition"]["rules"][0]["target"] == 7
    code, message = plan.error("explain", several)
    assert (code, message.endswith("Pick one with -n: worker, mailer.")) == (2, True)
    assert plan.error("explain -n nope", several)[0] == 3
    assert plan.error("explain -n nope", WORKER)[0] == 3


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("[]", "is empty"),
        ("just hunter2", "holds no container app"),
        (
            '{"type": "Microsoft.Web/sites", "properties": {"configuration": {}}}',
            "holds no container app",
        ),
        ('{"$schema": "deploymentTemplate.json#", "resources": []}', "deploys no container app"),
        ('{"maxReplicas": 5,\n "secret": "hunter2', "line 2, column 12: not valid JSON"),
        ('{"maxReplicas": 5}\n"hunter2', "line 2, column 1: not valid JSON"),
        ("scale:\n\tmaxReplicas: 5\n", "not tabs"),
        ("scale:\n  secret: hunter2: x\n", "line 2, column 18: not valid YAML"),
        ("maxReplicas: 5\nmaxReplicas: 6\n", "line 2, column 1: this key is given twice"),
        ('{"maxReplicas": 5,\n"maxReplicas": 6}', "line 2, column 1: this key is given twice"),
        (
            "properties:\n  template:\n    scale: hunter2\n",
            "'scale' of the definition is not an object",
        ),
        (b"maxReplicas: 5\n# caf\xe9 hunter2", "line 2: not UTF-8"),
        (b"\x01\x02\x03hunter2", "not JSON or YAML"),
        ("[" * 100_000, "nested deeper"),
        ("a: " + "[" * 500, "nested deeper"),
        ('{"maxReplicas": 5, "x": ' + "[" * 200 + "]" * 200 + "}", "nested deeper"),
        (BOMB, "aliases expand"),
        ({"rules": [bus()] * 1001}, "past the limit of 1,000 rules"),
        ({"kind": "ScaledObject", "spec": {"triggers": [{}] * 100_000}}, "limit of 1,000 rules"),
        *(
            ("a: b: " + opening * 200_000, "not valid YAML")
            for opening in ("x{{ ", "${", "x{% ", "#{")
        ),
        (
            {
                "format_version": "1",
                "values": {"root_module": {"resources": [{"type": "azapi_resource", "name": "a"}]}},
            },
            "has no values for azapi_resource.a",
        ),
    ],
    ids=lambda _: "case",
)
def test_bad_files(plan, content, words):
    code, message = plan.error("explain", content)
    assert code == 1
    assert words in message
    assert "hunter2" not in message
