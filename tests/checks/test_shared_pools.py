import pytest

from azext_scaleplan.checks.shared_pools import shared_pools
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from azext_scaleplan.definition.unknown import hole
from dev.samples import custom, job


def agents(**keys):
    rule = custom("azure-pipelines")
    rule["custom"]["metadata"] = {"poolName": "builders", **keys}
    return rule


def runners(**keys):
    return custom("github-runner", owner="shop", runnerScope="org", **keys)


def flagged(*jobs):
    found = shared_pools([read_definition(read_resource(document)) for document in jobs])
    return [bool(findings) for findings in found]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (agents(), agents(poolName="Builders"), [True, True]),
        (agents(), agents(demands="java"), [True, False]),
        (agents(demands="java"), agents(demands="java"), [True, True]),
        (agents(demands="node"), agents(demands="java"), [False, False]),
        (agents(parent="a"), agents(parent="b"), [False, False]),
        (agents(), agents(poolName="other"), [False, False]),
        (agents(poolName=hole("pool")), agents(poolName=hole("pool")), [False, False]),
        (agents(organizationURL="https://a"), agents(organizationURL="https://b"), [False, False]),
        (runners(labels="a,b"), runners(labels="b,a"), [True, True]),
        (runners(labels="a"), runners(labels="b"), [False, False]),
        (runners(repos="a"), runners(repos="b"), [False, False]),
    ],
)
def test_two_jobs(first, second, expected):
    assert flagged(job(first, name="jvm"), job(second, name="js")) == expected


def test_one_job_read_twice_shares_nothing():
    assert flagged(job(agents()), job(agents())) == [False, False]
