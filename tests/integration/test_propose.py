import pytest
import yaml

from dev import sandbox
from dev.samples import ENVIRONMENT, GROUP_ID, app, bus, edited, usages

WORKER = ("--file", str(sandbox.ROOT / "examples" / "worker.yaml"))
WORK = ("--concurrency", "4", "--processing-time", "10s")
BURST = (*WORK, "--burst", "3k@07:00", "--drain-within", "15m")
DEPLOYMENT = f"{GROUP_ID}/providers/Microsoft.CognitiveServices/accounts/ai/deployments/chat"
QUOTA = ("--openai-deployment", DEPLOYMENT, "--tokens-per-message", "1500")


def deployment(*limits):
    keys = ("key", "renewalPeriod", "count")
    listed = [dict(zip(keys, limit, strict=True)) for limit in limits]
    return {"id": DEPLOYMENT, "sku": {"capacity": 1}, "properties": {"rateLimits": listed}}


def ceilings(result):
    return {ceiling["name"]: ceiling["replicas"] for ceiling in result["ceilings"]}


def test_limits_are_read_from_a_deployment(azure):
    azure.serve(deployment(("request", 10, 60), ("token", 60, 900_000)))
    result = azure.result("propose", *WORKER, *BURST, *QUOTA)
    assert ceilings(result) == {"requestsPerMinute": 10, "tokensPerMinute": 22, "platform": 1000}
    assert result["proposed"]["maxReplicas"] <= 10
    assert "chat allows 900,000 tokens and 360 requests a minute" in str(result["assumptions"])
    assert azure.env.requests[-1].query["api-version"] == "2025-09-01"
    assert azure.run("what-if", *WORKER, *BURST, *QUOTA).returncode == 4
    own = azure.result("propose", *WORKER, *WORK, *QUOTA, "--requests-per-minute", "240")
    assert ceilings(own)["requestsPerMinute"] == 6


@pytest.mark.parametrize(
    ("served", "words", "exit_code", "text"),
    [
        ([deployment()], QUOTA, 1, "lists no rate limits"),
        ([], QUOTA, 3, "404"),
        ([deployment(("token", 60, 1000))], QUOTA[:2], 2, "give --tokens-per-message"),
        ([], ("--openai-deployment", f"{DEPLOYMENT}/../../x?y"), 2, "not the ID of a deployment"),
    ],
)
def test_a_deployment_that_gives_no_ceiling_is_an_error(azure, served, words, exit_code, text):
    azure.serve(*served)
    code, line = azure.error("propose", *WORKER, *WORK, *words)
    assert (code, text in line) == (exit_code, True)


def test_a_dedicated_profile_is_bounded_by_its_nodes(azure):
    profile = {"name": "big", "workloadProfileType": "D4", "minimumCount": 0, "maximumCount": 2}
    worker = edited(app(bus()), workloadProfileName="big")
    azure.serve(
        worker,
        {"id": ENVIRONMENT, "properties": {"workloadProfiles": [profile]}},
        **{
            f"{ENVIRONMENT}/usages": usages(100, 0, "ManagedEnvironmentGeneralPurposeCores"),
            f"{worker['id']}/revisions": {"value": []},
        },
    )
    result = azure.result("propose", "-n", "worker", "-g", "shop", *BURST)
    assert ceilings(result) == {"nodes": 14, "cores": 200, "platform": 1000}
    assert result["proposed"]["maxReplicas"] <= 14


def test_emit_prints_only_the_block(azure):
    done = azure.run("propose", *WORKER, *BURST, "--emit", "yaml")
    result = azure.result("propose", *WORKER, *BURST, "--emit", "yaml", "-o", "json")
    assert (done.returncode, done.stderr, done.stdout) == (0, "", result["snippet"])
    assert yaml.safe_load(done.stdout) == {"scale": result["scale"]}


def test_emit_prints_nothing_that_is_infeasible(azure):
    done = azure.run("propose", *WORKER, *BURST, "--max-in-flight", "8", "--emit", "bicep")
    assert (done.returncode, done.stdout) == (4, "")
    assert "It would be enough to have --max-in-flight" in done.stderr
