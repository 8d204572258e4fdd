import json
import shutil
import subprocess

import hcl2
import pytest
import yaml

from dev.samples import AUTH, app, bus, cpu, custom, http, job, written

AWKWARD = 'it\'s "${a}" %{b} \\n\né😀: # on'
QUEUE = {"name": "files", "azureQueue": {"queueName": "files", "queueLength": 5, "auth": AUTH}}
RULES = (
    bus(identity="system"),
    http(),
    cpu(),
    QUEUE,
    custom("redis", "off", **{"query.b": AWKWARD}),
)
LINE = "propose --concurrency 4 --scale-rule-name orders --emit"


def emitted(plan, language, document):
    result = plan(f"{LINE} {language}", document)
    return result["snippet"], result["scale"]


@pytest.mark.parametrize("document", [app(*RULES, cooldownPeriod=60), job(bus())])
def test_yaml_is_the_proposed_block(plan, document):
    text, scale = emitted(plan, "yaml", document)
    assert yaml.safe_load(text) == {"scale": scale}
    assert 'messageCount: "4"' in text


@pytest.mark.skipif(not shutil.which("bicep"), reason="needs bicep; run `make bicep`")
def test_bicep_compiles_to_the_proposed_block(plan):
    text, scale = emitted(plan, "bicep", app(*RULES, cooldownPeriod=60))
    plan.write("main.bicep", f"output template object = {{\n{text}}}\n")
    command = ["bicep", "build", "--stdout", plan.folder / "main.bicep"]
    compiled = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert compiled["outputs"]["template"]["value"] == {"scale": scale}


def test_terraform_for_an_app(plan):
    text, _ = emitted(plan, "terraform", app(*RULES, cooldownPeriod=60))
    assert text.splitlines()[1:] == [
        "min_replicas               = 0",
        "max_replicas               = 50",
        "cooldown_period_in_seconds = 60",
        "",
        "custom_scale_rule {",
        '  name             = "orders"',
        '  custom_rule_type = "azure-servicebus"',
        '  identity_id      = "System"',
        "  metadata = {",
        '    queueName    = "orders"',
        '    messageCount = "4"',
        '    namespace    = "shop-bus"',
        "  }",
        "}",
        "",
        "http_scale_rule {",
        '  name                = "web"',
        '  concurrent_requests = "50"',
        "}",
        "",
        "custom_scale_rule {",
        '  name             = "cpu"',
        '  custom_rule_type = "cpu"',
        "  metadata = {",
        '    type  = "Utilization"',
        '    value = "70"',
        "  }",
        "}",
        "",
        "azure_queue_scale_rule {",
        '  name         = "files"',
        '  queue_name   = "files"',
        "  queue_length = 5",
        "  authentication {",
        '    secret_name       = "bus-connection"',
        '    trigger_parameter = "connection"',
        "  }",
        "}",
        "",
        "custom_scale_rule {",
        '  name             = "off"',
        '  custom_rule_type = "redis"',
        "  metadata = {",
        r"""    "query.b" = "it's \"$${a}\" %%{b} \\n\n\U000000E9\U0001F600: # on""" + '"',
        "  }",
        "}",
    ]


def test_terraform_for_a_job(plan):
    text, _ = emitted(plan, "terraform", job(bus()))
    assert "azurerm_container_app_job" in text
    assert "scale {\n  min_executions              = 0\n" in text
    assert '  rules {\n    name             = "orders"\n' in text


def test_terraform_says_what_its_provider_refuses(plan):
    assert "more than 300" in emitted(plan, "terraform", app(bus(), maxReplicas=301))[0]
    assert "more than 300" not in emitted(plan, "terraform", app(bus(), maxReplicas=300))[0]
    assert (
        "cooldown_period_in_seconds = 1\n"
        in (emitted(plan, "terraform", app(bus(), cooldownPeriod=0))[0])
    )


def test_terraform_for_a_rule_type_that_only_azapi_takes(plan):
    text, _ = emitted(plan, "terraform", app(bus(), custom("loki", query="a", threshold=5)))
    assert text.startswith(
        '# The azurerm provider refuses the rule type "loki", so this is for azapi'
    )
    (rule,) = hcl2.loads(text)["scale"]["rules"][1:]
    assert rule["custom"]["type"].strip('"') == "loki"


@pytest.mark.parametrize("language", ["yaml", "bicep", "terraform"])
def test_credentials_and_placeholders_are_left_to_the_user(plan, language):
    document = written(app(bus(queueName="${QUEUE}"), custom("redis", password="hunter2")))
    text, _ = emitted(plan, language, document)
    assert ("hunter2" in text, text.count("<YOURS>")) == (False, 3)


def test_a_change_outside_the_block_is_named(plan):
    assert "also set cpu to 1" in plan(f"{LINE} yaml --cpu 1", app(bus()))["snippet"]


@pytest.mark.parametrize("language", ["yaml", "bicep", "terraform"])
@pytest.mark.parametrize("more", [(), (custom("loki", query="a", threshold=5),)])
def test_every_rule_reads_back(plan, language, more):
    result = plan(f"{LINE} {language}", app(*RULES[:4], *more, cooldownPeriod=60))
    read = plan("explain", result["snippet"])["definition"]

    def rules(definition):
        return sorted((rule["name"], rule["type"], rule["target"]) for rule in definition["rules"])

    assert (read["cooldownPeriod"], rules(read)) == (60, rules(result["proposed"]))


def test_terraform_for_an_app_that_azapi_deploys(plan):
    source = """resource "azapi_resource" "api" {
      type = "Microsoft.App/containerApps@2025-07-01"
      body = { properties = { template = { scale = { maxReplicas = 4 } } } }
    }"""
    line = f"propose --max-replicas 5 --emit terraform --file {plan.write('main.tf', source)}"
    text = plan(line)["snippet"]
    assert text.endswith("scale = {\n  maxReplicas = 5\n}\n")
    assert plan.limits(flags=f"--file {plan.write('pasted/scale.tf', text)}") == [(None, 0, 5)]
