import pytest

from azext_scaleplan.checks.drift import completed, drift
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from azext_scaleplan.iac.shapes import with_placeholders
from dev.samples import app, bus, edited, http, job, written

LIVE = app(bus(identity="system"), http(), minReplicas=2, cooldownPeriod=600)
FILE = written(LIVE)
SCALE = FILE["properties"]["template"]["scale"]


def losses(file, live=LIVE):
    deployed = read_resource(live)
    planned = completed(read_resource(with_placeholders(file)), deployed)
    found = drift(read_definition(planned), read_definition(deployed))
    return [f"{finding.severity}: {finding.message}" for finding in found]


def scaled(**scale):
    return edited(FILE, template__scale={**SCALE, **scale})


@pytest.mark.parametrize(
    "file",
    [
        FILE,
        scaled(minReplicas="${MIN}", rules="${RULES}"),
        scaled(rules=[bus("${TARGET}", identity="${ID}"), http(), bus(name="new")]),
        {"properties": {"template": {"scale": {"cooldownPeriod": 600}}}},
    ],
)
def test_nothing_is_lost(file):
    assert losses(file) == []


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (
            scaled(cooldownPeriod=None),
            "warning: Deploying would reset cooldownPeriod from the live 600 to the default "
            "of 300.",
        ),
        (
            {"properties": {"template": {"scale": {"maxReplicas": 50}}}},
            "warning: Deploying may reset cooldownPeriod from the live 600 to the default of 300.",
        ),
        (
            scaled(maxReplicas=5),
            "warning: Deploying would change maxReplicas from the live 50 to 5.",
        ),
        (
            scaled(maxReplicas=90),
            "warning: Deploying would change maxReplicas from the live 50 to 90.",
        ),
        (scaled(minReplicas=3), "info: Deploying would change minReplicas from the live 2 to 3."),
        (
            scaled(rules=[http()]),
            "warning: Deploying would delete the live rule 'orders' (azure-servicebus).",
        ),
        (
            scaled(rules=[bus(), http()]),
            "warning: Deploying would drop the key namespace and the identity of the live rule "
            "'orders'.",
        ),
        (
            scaled(rules=[bus(5, identity="system", namespace="hunter2"), http()]),
            "info: Deploying would change messageCount from 20 to 5 and namespace in the live rule "
            "'orders'.",
        ),
        (
            edited(FILE, configuration__ingress=None),
            "warning: Deploying would turn off the live HTTP ingress.",
        ),
    ],
)
def test_what_is_lost(file, expected):
    assert losses(file) == [expected]


def test_an_old_api_version_drops_what_it_has_no_field_for():
    timer, identity = losses({**FILE, "api-version": "2024-03-01"})
    assert "reset cooldownPeriod" in timer
    assert "drop the identity" in identity


def test_a_job():
    (loss,) = losses(written(job(bus(), pollingInterval=None)), job(bus(), pollingInterval=10))
    assert "reset pollingInterval from the live 10 to the default of 30" in loss
