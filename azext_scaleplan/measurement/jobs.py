"""Measures a job from the start and end times of its executions.

Those give the sum of start-up and work to the second. How the sum divides is far less certain, and
matters less: the cost and the throughput depend on the sum alone.
"""

import math
from collections.abc import Sequence, Set
from statistics import fmean, stdev

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.model import Definition, Rule
from ..definition.telemetry import Signal, Telemetry
from ..simulation.inputs import DEFAULT_STARTUP_SECONDS, Estimate, Worker
from .lag import lag_of
from .measured import LEAST_DOUBT, Measured
from .minutes import MINUTE, UnmeasurableError, queue_minutes, total
from .occupancy import Lag
from .startup import poll_doubt

_FEWEST_EXECUTIONS = 10
# Fewer messages than this for each execution mean that some found none, and are not miscounts.
_ALL_FOUND_WORK = 0.85
# The least share of an execution that counts as work.
_LEAST_WORK = 0.05


def job_worker(
    definition: Definition,
    rule: Rule | None,
    telemetry: Telemetry,
    given: Worker,
    throttled: Set[float],
) -> Measured:
    lengths = [
        end - start
        for start, end in telemetry.executions
        if not any(start - MINUTE < second <= end for second in throttled)
    ]
    if len(lengths) < _FEWEST_EXECUTIONS or not (mean := fmean(lengths)):
        raise UnmeasurableError(
            f"only {prose.counted(len(lengths), 'successful executions')} are on record, and it "
            f"takes {_FEWEST_EXECUTIONS}"
        )
    taken = _messages_per_replica(definition, telemetry)
    concurrency = max(1, round(taken or 1))
    # An execution that finds no message only starts.
    working = max(0.5, taken) if taken and taken < _ALL_FOUND_WORK else 1
    chance = max(2.5 * stdev(lengths) / math.sqrt(len(lengths)), mean * LEAST_DOUBT)
    lag = _lag(telemetry, throttled) if concurrency == 1 and taken else None
    # The delivery and the completion both follow a poll.
    begin = _startup(lengths, lag, working, chance + 2 * poll_doubt(definition))
    starting, least, most = begin.value, begin.low or 0, begin.high or 0
    if given.startup_seconds is not None:
        starting = least = most = given.startup_seconds

    def work(seconds: float) -> float:
        return max(seconds, mean * _LEAST_WORK) / working

    seconds = work(mean - starting)
    # A replica may be able to take more than it found, unless the rule starts one for each message.
    is_all = taken is not None and concurrency == 1 and rule is not None and rule.target == 1
    whole, doubt = starting + seconds, 1 + chance / mean
    message = (
        f"An execution takes {prose.duration(mean)}, the mean of {len(lengths):,} recent ones. Of "
        f"that, {prose.duration(starting)} count as start-up."
    )
    return Measured(
        processing_seconds=Estimate(
            seconds, work(mean - chance - most), work(mean + chance - least), "measured"
        ),
        concurrency=Estimate(
            value=concurrency,
            low=concurrency,
            high=concurrency if is_all else None,
            source="measured" if taken else "default",
        ),
        startup_seconds=begin,
        throughput=Estimate(
            value=concurrency / whole,
            low=concurrency / whole / doubt,
            high=concurrency / whole * doubt if is_all else None,
            source="measured",
        ),
        assumptions=[Assumption("execution-time", message, "--startup-time")],
        spread=min(2, stdev(lengths) / seconds),
    )


def _startup(lengths: Sequence[float], lag: Lag | None, working: float, doubt: float) -> Estimate:
    """Return the part of an execution that comes before its work. None is shorter than that."""
    mean, shortest = fmean(lengths), min(lengths)
    most_likely = min(shortest, mean * (1 - _LEAST_WORK))
    if lag and lag.seconds > (doubt := doubt + 2 * lag.deviation):
        rest = mean - lag.seconds * working
        if rest + doubt > 0 and rest - doubt < shortest:
            low, high = max(0, rest - doubt), min(shortest, rest + doubt)
            return Estimate(min(max(low, rest), most_likely), low, high, "measured")
    return Estimate(min(DEFAULT_STARTUP_SECONDS, most_likely), 0, shortest, "default")


def _messages_per_replica(definition: Definition, telemetry: Telemetry) -> float | None:
    """Return the messages of the time that the listed executions cover, for each replica."""
    counts = telemetry.series.get(Signal.COMPLETED)
    if not counts or not total(counts.values):
        counts = telemetry.series[Signal.ARRIVED]
    # Earlier executions, which Azure has forgotten, may run on after the first that it lists began.
    longest = max(execution.end - execution.start for execution in telemetry.executions)
    since = max(counts.seconds[0], telemetry.executions[0].start + longest) // MINUTE * MINUTE
    points = zip(counts.seconds, counts.values, strict=True)
    known = {second: count for second, count in points if second >= since and count >= 0}
    ended = sum(execution.end // MINUTE * MINUTE in known for execution in telemetry.executions)
    if ended < _FEWEST_EXECUTIONS:
        return None
    return sum(known.values()) / ended / definition.parallelism


def _lag(telemetry: Telemetry, throttled: Set[float]) -> Lag | None:
    try:
        return lag_of(queue_minutes(telemetry).without(throttled))
    except UnmeasurableError:
        return None
