"""Which lines a diff may quote."""

import pytest

from azext_scaleplan.definition.resource import Resource
from azext_scaleplan.iac.patching.disclosure import Disclosure


def judge(suffix):
    return Disclosure(f"file.{suffix}", [Resource()], secure=["phrase"])


@pytest.mark.parametrize(
    ("suffix", "line"),
    [
        ("yaml", "  maxReplicas: 10  # The token quota of gpt-4o: 900,000/min (see #12)."),
        ("yaml", "  image: registry.example/shop/worker:1.2"),
        ("json", '"$schema": "https://schema.example/2019-04-01/deploymentTemplate.json#",'),
        ("json", '"location": { "value": "eastus2" },'),
        ("tf", 'variable "ceiling" { default = 7 }'),
        ("tf", '    dynamic "custom_scale_rule" {'),
        ("tf", 'resource "azurerm_container_app" "worker" {'),
        ("tfvars", "tokens_per_minute = 900000"),
        ("bicep", "    keyVaultName: 'kv-shop'"),
        ("bicep", "    password: adminPassword"),
        ("bicep", "auth: [{ secretRef: 'bus-connection', triggerParameter: 'connection' }]"),
        ("bicepparam", "param location = 'westeurope'"),
    ],
)
def test_an_ordinary_line_may_follow_a_change(suffix, line):
    assert not judge(suffix).may_hold_credential(line)


@pytest.mark.parametrize(
    ("suffix", "line"),
    [
        ("yaml", "  value: horses"),
        ("yaml", "  password: horses:staple"),
        ("yaml", "  password: horses=staple"),
        ("yaml", "  - horses"),
        ("yaml", "  maxReplicas: 10  # hunter2"),
        ("yaml", "  # The key is horses."),
        ("json", '"adminPassword": { "value": "horses" },'),
        ("json", '"phrase": { "type": "securestring", "defaultValue": "horses" },'),
        ("json", '{"name": "bus", "value": "horses"}'),
        ("tf", 'variable "phrase" { default = "horses" }'),
        ("tfvars", 'secrets = { first = "horses", second = "staple" }'),
        ("tfvars", 'database = "postgres://me:horses@db/shop"'),
        ("tfvars", 'other = "aXbYcZdW"'),
        ("tfvars", "password = 123456"),
        ("bicep", "param apiKey string = 'horses'"),
        ("bicepparam", "param phrase = 'horses'"),
        ("bicepparam", "param dbPass = readEnvironmentVariable('DB', 'horses')"),
    ],
)
def test_a_line_that_may_hold_a_credential(suffix, line):
    assert judge(suffix).may_hold_credential(line)
    assert not judge(suffix).is_harmless(line)


@pytest.mark.parametrize("line", ["EOT", "text = <<EOT", "'''", "horses */", 'note = "horses"'])
def test_context_ends_at_free_text(line):
    assert not judge("tf").is_harmless(line)
