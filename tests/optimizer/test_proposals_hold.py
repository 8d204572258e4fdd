"""Tries each proposal on a model that shares only the autoscaler with the search."""

import heapq
import itertools
import random
from collections import deque

import pytest

from azext_scaleplan.autoscaler.app import AppScaler
from azext_scaleplan.autoscaler.policy import policy_of
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from dev.samples import app, bus

SETTLING_SECONDS = 1200


def late_share(scale, rate, seconds, concurrency, wait):
    """Gamma processing times with a cv of 0.5. A removed replica finishes what it has."""
    definition = read_definition(read_resource({"properties": {"template": {"scale": scale}}}))
    policy = policy_of(definition, definition.rules)
    scaler = AppScaler(policy, policy.minimum, "documented", None)
    draw, order, events = random.Random(1), itertools.count(), []

    def at(time, event, replica=None):
        heapq.heappush(events, (time, next(order), event, replica))

    def swept(time):
        """A sweep, which starts at "*/N" minutes and ends at "M-59/N", asks for one replica."""
        for rule in definition.rules[1:]:
            minutes, period = map(int, rule.metadata["end"].split()[0].split("-59/"))
            yield 1 if time // 60 % period < minutes else 0

    at(draw.expovariate(rate), "arrive")
    at(30, "poll")
    at(7, "sync")
    replicas, free, queue, busy, waits = [], [], deque(), 0, []
    while events[0][0] < max(4000 / rate, 3600):
        now, _, event, replica = heapq.heappop(events)
        if event == "arrive":
            queue.append(now)
            at(now + draw.expovariate(rate), "arrive")
        elif event == "finish":
            busy -= 1
            free.append(replica)
        elif event == "ready":
            free += [replica] * concurrency
        else:
            getattr(scaler, event)(int(now * 1000), (len(queue) + busy, *swept(now)))
            at(now + (policy.polling_ms / 1000 if event == "poll" else 15), event)
            while len(replicas) < scaler.replicas:
                replicas.append({"running": True})
                at(now + 30, "ready", replicas[-1])
            while len(replicas) > scaler.replicas:
                replicas.pop()["running"] = False
        while queue and free:
            if (replica := free.pop())["running"]:
                arrived, busy = queue.popleft(), busy + 1
                waits += [now - arrived] * (arrived > SETTLING_SECONDS)
                at(now + draw.gammavariate(4, seconds / 4), "finish", replica)
    return sum(waited > wait for waited in waits) / len(waits)


STREAMS = list(
    itertools.product([0.005, 0.03, 0.2, 1, 6], [2, 20, 120], [1, 4], [5, 20, 50, 70, 120, 600])
)
# `make test` tries a few streams, and `make bench` the others.
CASES = [
    pytest.param(*stream, marks=() if index in (44, 103) else pytest.mark.sweep)
    for index, stream in enumerate(STREAMS)
]


@pytest.mark.parametrize(("rate", "seconds", "concurrency", "wait"), CASES)
def test_a_steady_stream_meets_its_wait_target(plan, rate, seconds, concurrency, wait):
    flags = f"--arrival-rate {rate} --processing-time {seconds} --concurrency {concurrency}"
    result = plan(f"propose {flags} --max-wait {wait}", app(bus()))
    assert result["feasible"]
    assert late_share(result["scale"], rate, seconds, concurrency, wait) <= 0.05
