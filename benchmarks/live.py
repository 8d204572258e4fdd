"""Counts the round trips of `explain --live`, by adding a delay to every reply of the server.

python -m benchmarks.live [ROUNDS]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.running import METRICS, USAGES, holder_id, metrics, queue, working
from dev.samples import ENVIRONMENT, app, bus, cpu, edited, http, usages

from .commands import PLAN, seconds

DELAY_SECONDS = 0.2
MOST_ROUND_TRIPS = 5
COMMAND = f"{PLAN} explain -n worker -g shop --live"


def cases():
    bus_id, names = holder_id(), ("orders", "refunds", "returns")
    mixed = app(bus(identity="system"), http(), cpu())
    own = metrics(Requests=6000, ResponseTime=80, CpuPercentage=40, Replicas=30)
    queues = {
        **working(app(*(bus(name=name, identity="system") for name in names))),
        **{f"{bus_id}/queues/{name}": queue(600, name=name) for name in names},
        mixed["id"] + METRICS: own,
    }
    stuck = metrics(
        IncomingMessages=9,
        CompleteMessage=0,
        OutgoingMessages=0,
        AbandonMessage=0,
        ActiveMessages=600,
    )
    profile = {"name": "big", "workloadProfileType": "D4"}
    return {
        "Service Bus, HTTP and cpu": {**working(mixed), mixed["id"] + METRICS: own},
        "The same on a Dedicated profile": {
            **working(edited(mixed, workloadProfileName="big")),
            mixed["id"] + METRICS: own,
            ENVIRONMENT: {"properties": {"workloadProfiles": [profile]}},
            USAGES: usages(100, 20, "ManagedEnvironmentGeneralPurposeCores"),
        },
        "Three queues": queues,
        "Three queues that complete nothing": {**queues, bus_id + METRICS: stuck},
    }


def timed(env, routes, delay, folder):
    env.reset(routes)
    env.delay(delay)
    return seconds(env, COMMAND, folder)


def main(rounds):
    print("| Rules | Requests | Seconds | With the delay | Round trips |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, worst = Path(scratch), 0
        with FakeArm({}, extension_dir=sandbox.install(folder / "az")) as env:
            for name, routes in cases().items():
                # Taking turns spreads the machine's noise evenly. The first round warms caches.
                pairs = [
                    [timed(env, routes, delay, folder) for delay in (0, DELAY_SECONDS)]
                    for _ in range(rounds + 1)
                ]
                quick, slow = (statistics.median(column) for column in zip(*pairs[1:], strict=True))
                worst = max(worst, trips := (slow - quick) / DELAY_SECONDS)
                print(f"| {name} | {len(env.requests)} | {quick:.2f} | {slow:.2f} | {trips:.1f} |")
    if worst > MOST_ROUND_TRIPS:
        raise SystemExit(f"The target is at most {MOST_ROUND_TRIPS} round trips.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 9)
