import math

import pytest

from azext_scaleplan.autoscaler.policy import policy_of
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from azext_scaleplan.simulation import queueing
from azext_scaleplan.simulation.backlog import Backlog
from dev.samples import app, bus, job


def textbook_late_share(load, servers, wait):
    top = load**servers / math.factorial(servers) * servers / (servers - load)
    waits = top / (top + sum(load**n / math.factorial(n) for n in range(servers)))
    return waits * math.exp(-(servers - load) * wait)


@pytest.mark.parametrize(
    ("load", "each", "wait"), [(0.5, 1, 1), (8, 1, 0.1), (20, 4, 0.01), (120, 1, 0)]
)
def test_erlang_c(load, each, wait):
    counts = range(math.floor(load / each) + 1, 145)
    expected = next(n for n in counts if textbook_late_share(load, n * each, wait) <= 0.05)
    assert queueing.replicas_for_wait(load, each, wait, 0.05, 1000) == expected


def test_poisson_is_continuous_where_it_turns_normal():
    below, above = (queueing.arrivals_to_count_on(1e7 + step, 0.95) for step in (0, 1))
    assert abs(above - below) <= 2
    assert queueing.chance_of_more_than(0, 1) == pytest.approx(1 - math.exp(-1))


@pytest.mark.parametrize(
    ("document", "messages", "rate", "seconds"),
    [
        # Two warm replicas start 8 at once, and 8 more every 10 s.
        (app(bus(4), minReplicas=2, maxReplicas=2), 80, 0, 90),
        (app(bus(4), minReplicas=2, maxReplicas=2), 80, 1, None),
        (app(bus(4), minReplicas=2, maxReplicas=2), 2800, 0, 3490),
        # One is ready at 60 s and a second at 75 s: 4, 8, then 4 more every 5 s.
        (app(bus(4), maxReplicas=2), 20, 0, 85),
        (app(bus(4, activationMessageCount=20)), 20, 0, None),
        # 5 executions take 20 at each second poll, and begin 30 s after it.
        (job(bus(4), maxExecutions=5), 50, 0, 180),
        (job(bus(4, activationMessageCount=15), maxExecutions=5), 50, 0, None),
    ],
)
def test_backlog(document, messages, rate, seconds):
    definition = read_definition(read_resource(document))
    policy = policy_of(definition, definition.rules)
    assert (
        Backlog(0, messages, rate, 4, 10, 30).seconds_until_started(policy, None, 3600) == seconds
    )
