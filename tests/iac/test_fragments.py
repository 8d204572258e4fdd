import json

import pytest
import yaml

from dev.samples import app, bus, job

RULE = bus()
SCALE = {"minReplicas": 1, "maxReplicas": 20, "rules": [RULE]}
TRIGGER = {"type": "azure-servicebus", "metadata": {"queueName": "q", "messageCount": "20"}}
BICEP = """\
minReplicas: 1 // warm
maxReplicas: 20
rules: [
  {
    name: 'orders'
    custom: {
      type: 'azure-servicebus'
      metadata: { queueName: queue.name, namespace: '${prefix}-bus', messageCount: '20' }
      identity: identity.id
    }
  }
]
"""


def settings(result):
    found = result["definition"]
    return found["minReplicas"], found["maxReplicas"], [rule["target"] for rule in found["rules"]]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(SCALE)[1:-1],
        json.dumps(SCALE, indent=2)[1:-1],
        json.dumps(SCALE, indent=2)[1:-1].replace("\n", "\r\n"),
        f'```json\n"scale": {json.dumps(SCALE, indent=2)},\n```\n',
        f'// mine\n"template": {{"scale": {json.dumps(SCALE)}}}',
        yaml.safe_dump(SCALE, default_style='"').replace("!!int ", ""),
        f"scale: {{\n{BICEP}}}\n",
        f"    scale: {{\n{BICEP}}}\n  }}\n}}",
        f"var scale = {{\n{BICEP}}}\n",
        f"template: {{\ncontainers: containers\nscale: {{\n{BICEP}}}\n}}",
        BICEP,
        json.dumps({"name": "worker", "scaling": SCALE}),
        json.dumps([{"n": "worker", "settings": {"ScaleBlock": SCALE}}]),
        json.dumps({"app": app(RULE, minReplicas=1, maxReplicas=20)}),
        yaml.safe_dump({"minReplicaCount": 1, "maxReplicaCount": 20, "triggers": [TRIGGER]}),
        yaml.safe_dump(
            {"spec": {"minReplicaCount": 1, "maxReplicaCount": 20, "triggers": [TRIGGER]}}
        ),
        "az containerapp update -n w -g g --min-replicas 1 --max-replicas 20 \\\n"
        "  --scale-rule-name q \\\n"
        "  --scale-rule-type azure-servicebus --scale-rule-metadata queueName=q messageCount=20",
    ],
    ids=lambda _: "case",
)
@pytest.mark.parametrize("name", ["pasted", "pasted.bicep"])
def test_what_people_paste(plan, text, name):
    assert settings(plan(f"explain --file {plan.write(name, text)}")) == (1, 20, [20])


@pytest.mark.parametrize("document", [{"triggers": [TRIGGER]}, [TRIGGER], [RULE], RULE])
def test_rules_or_triggers_alone(plan, document):
    assert settings(plan("explain", yaml.safe_dump(document)))[2] == [20]


def test_a_name_in_a_bicep_fragment_is_unknown(plan):
    for name, text in (
        ("pasted", "scale: {\n  minReplicas: 1\n  maxReplicas: most\n}"),
        ("scale.bicep", "scale: { minReplicas: 1, maxReplicas: most }"),
    ):
        assert plan.limits(flags=f"--file {plan.write(name, text)}") == [(None, 1, None)]
        assert plan.found(flags=f"--file {plan.write(name, text)}") == ["warning value-unknown"]


@pytest.mark.parametrize("language", ["yaml", "bicep", "terraform"])
@pytest.mark.parametrize("document", [app(RULE), job(bus(identity="system"))])
@pytest.mark.parametrize("suffix", ["", "own"])
def test_what_emit_prints_reads_back(plan, language, document, suffix):
    result = plan(f"propose --target 7 --emit {language}", document)
    name = f"scale.{language.replace('terraform', 'tf')}" if suffix else "pasted"
    read = plan(f"explain --file {plan.write(name, result['snippet'])}")
    assert (settings(read), read["definition"]["kind"]) == (
        (0, 50, [7]),
        result["proposed"]["kind"],
    )


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("notes.txt", "Scale it up, please: today: now\nThanks", "in a format that can be read"),
        ("app.py", "import os\nif x:\n    print('a: b: c')\n", "in a format that can be read"),
        ("build.sh", '#!/bin/sh\necho "a: b"\nx: y: z\n', "is a script that runs no"),
        ("app.yaml", "what is this: a: b", "not valid YAML"),
        ("values.yaml", "autoscaling:\n  enabled: true\n  minReplicas: 1\n", "holds no container"),
    ],
)
def test_a_file_in_no_known_format(plan, name, text, words):
    code, message = plan.error(f"explain --file {plan.write(name, text)}")
    assert (code, words in message) == (1, True), message
