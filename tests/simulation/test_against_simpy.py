"""Message by message, the simulator gives what an independent model gives."""

import math
import random
from array import array
from dataclasses import replace

import pytest

from azext_scaleplan.autoscaler.policy import policy_of
from azext_scaleplan.autoscaler.replay import Start
from azext_scaleplan.autoscaler.steps import Cause
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from azext_scaleplan.simulation.config import SimulationConfig
from azext_scaleplan.simulation.inputs import RateLimits
from azext_scaleplan.simulation.messages import Messages
from azext_scaleplan.simulation.run import simulate
from dev.samples import app, custom, job
from tests.simulation.reference import App, Case, Job


def random_case(seed):
    draw = random.Random(seed)
    arrivals, moment = [], 0
    for _ in range(draw.randint(1, 4)):
        rate = draw.choice([0.01, 0.05, 0.5, 3, 100])
        for _ in range(draw.randint(1, 25 if rate < 0.1 else 250)):
            arrivals.append(moment := moment + draw.expovariate(rate))
        moment += draw.choice([0, 100, 900])
    mean, shape = draw.choice([0.2, 3, 20, 150]), draw.choice([1, 4])
    minimum = draw.choice([0, 0, 0, 1, 3])
    return Case(
        arrivals,
        [draw.gammavariate(shape, mean / shape) for _ in arrivals],
        minimum=minimum,
        maximum=minimum + draw.choice([1, 4, 30]),
        target=draw.choice([1, 2, 5, 20]),
        activation=draw.choice([0, 0, 3, 10]),
        polling=draw.choice([5, 30, 45]),
        cooldown=draw.choice([10, 60, 300, 600]),
        concurrency=draw.choice([1, 1, 4]),
        startup=draw.choice([0.125, 12.125, 40.125]),
        grace=draw.choice([0.0625, 30.0625, 600.0625]),
        counts_in_flight=draw.random() < 0.7,
        partitions=draw.choice([None, None, None, 3]),
        seed=seed,
    )


def simulated(case, is_job=False):
    rule = custom(
        "azure-eventhub",
        unprocessedEventThreshold=case.target,
        activationUnprocessedEventThreshold=case.activation,
    )
    document = (job if is_job else app)(rule, pollingInterval=case.polling)
    definition = read_definition(read_resource(document)).assuming(
        minReplicas=case.minimum, maxReplicas=case.maximum, cooldownPeriod=case.cooldown
    )
    config = SimulationConfig(
        policy_of(definition, definition.rules, case.partitions),
        Start(None, int(case.first_poll * 1000), int(case.first_pass * 1000)),
        0,
        (0,),
        case.concurrency,
        case.startup,
        case.grace,
        parallelism=case.parallelism,
        partitions=case.partitions,
        counts_in_flight=case.counts_in_flight,
        limits=RateLimits(requests_per_minute=case.per_minute),
        seed=case.seed,
    )
    arrivals = array("d", case.arrivals)
    return simulate(
        config, Messages(arrivals[-1], arrivals, case.services, 1, 1, None, 0, [], 1, len(arrivals))
    )


def assert_same_work(run, model):
    assert list(run.waits) == pytest.approx(model.waits, abs=1e-6)
    assert (run.interrupted, run.dead_lettered) == (len(model.interrupted), model.dead)
    assert run.stranded == len(model.queue.items)
    assert run.done == sum(wait < math.inf for wait in model.waits)


@pytest.mark.parametrize("seed", range(150))
def test_app(seed):
    case = random_case(seed)
    run, model = simulated(case), App(case)
    model.env.run(run.end_seconds + 1000)
    assert [(step.ms / 1000, step.replicas) for step in run.steps] == model.changes
    assert_same_work(run, model)


@pytest.mark.parametrize("seed", range(200, 230))
def test_calls_over_a_limit(seed):
    count, limit = 1 + seed % 5, (3, 20, 100)[seed % 3]
    case = replace(random_case(seed), minimum=count, maximum=count, per_minute=limit)
    run, model = simulated(case), App(case)
    model.env.run(run.end_seconds + 1000)
    assert_same_work(run, model)
    assert run.throttled_messages == len(model.throttled)


@pytest.mark.parametrize("seed", range(300, 380))
def test_job(seed):
    case = random_case(seed)
    timeout = case.startup + (50.0625, 400.0625)[seed % 2]
    case = replace(case, grace=timeout, parallelism=1 + (seed % 3 == 0), partitions=None)
    run, model = simulated(case, is_job=True), Job(case)
    model.env.run(run.end_seconds + 0.01 + 1000 * (not case.minimum))
    starts = [(s.ms / 1000, s.desired) for s in run.steps if s.cause is Cause.EXECUTIONS_STARTED]
    # The model goes on refilling a standing pool after the work is done.
    assert starts == model.changes[: len(starts) if case.minimum else None]
    assert_same_work(run, model)
    if not case.minimum:
        assert run.billed.area(0, run.end_seconds) == pytest.approx(model.replica_seconds)
