"""Small workers, each of whose week is simulated once for all the tests."""

from dataclasses import replace

from dev.workers import Hidden, simulated

NAMED = ("-n", "worker", "-g", "shop")
QUEUE = Hidden(seconds=40, concurrency=2, messages=8000, in_bursts=0.3, target=10)
STORAGE = replace(QUEUE, kind="storage")
API = Hidden(kind="http", seconds=2, concurrency=16, messages=12_000, in_bursts=0, target=5)
JOB = Hidden(kind="job", seconds=120, startup=60, concurrency=1, target=1, messages=3000)


def measured(cloud, served, *flags, history="2d"):
    """Return the result of `what-if --history` for a worker, or for its routes."""
    cloud.reset(simulated(served).routes() if isinstance(served, Hidden) else served)
    return cloud.result("what-if", *NAMED, "--history", history, *flags)


def assumed(result):
    return {item["code"]: item["message"] for item in result["assumptions"]}


def codes(result):
    return [finding["code"] for finding in result["findings"]]
