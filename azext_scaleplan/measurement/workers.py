"""Estimates the numbers of a queue worker and of an HTTP app."""

import math
from collections.abc import Sequence, Set
from datetime import datetime, timezone
from itertools import pairwise

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.model import Definition, Rule
from ..definition.telemetry import Signal, Telemetry
from ..simulation.inputs import Estimate, Worker
from . import startup
from .lag import lag_of, least_concurrency
from .measured import LEAST_DOUBT, Measured
from .minutes import (
    MINUTE,
    Minutes,
    UnmeasurableError,
    aligned,
    queue_minutes,
    request_minutes,
    total,
)
from .occupancy import Candidate, Occupancy

# A processing time whose longest is over this many times its shortest is no measurement.
_WIDEST_RANGE = 4
# A concurrency that may be over this many times its least was seen full only while replicas
# started. That is too weak an upper bound to keep a quota with.
_WIDEST_COUNTS = 3.5
# The share within which two processing times count as the same.
_SAME_TIME = 0.04
# A rollout's first minutes mix the old replicas with the new.
_ROLLOUT_SECONDS = 600


def queue_worker(
    definition: Definition,
    rule: Rule | None,
    telemetry: Telemetry,
    given: Worker,
    throttled: Set[float],
) -> Measured:
    whole = queue_minutes(telemetry)
    aligned(telemetry, Signal.REPLICAS)
    _require_untimed(whole)
    minutes, assumptions = _of_present_containers(whole, telemetry)
    # A message that waits for the model takes longer, but fills its slot all the same.
    least, minutes = least_concurrency(minutes), minutes.without(throttled)
    minutes.require_enough("messages")
    woken = startup.from_wakes(
        minutes.since(telemetry.settings_since),
        activation=(rule.activation if rule else None) or 0,
        definition=definition,
    )
    occupancy = Occupancy(
        minutes,
        lag=lag_of(minutes),
        startup=woken if minutes.counts_taken else None,
        least_concurrency=least,
    )
    candidates = _narrowed(occupancy.fit(), given)
    seconds, concurrency, throughput = _estimates(occupancy, candidates, minutes.completed_share)
    if woken and not minutes.counts_taken:
        # A Storage queue has no count of what is taken, so there a wake ends with a completion.
        value, low, high = (max(1, (end or 0) - seconds.value) for end in woken[:3])
        woken = Estimate(
            value, max(0, low - seconds.value / 4), high + seconds.value / 2, "measured"
        )
    begin = woken or startup.from_fit(candidates, minutes)
    return Measured(
        processing_seconds=seconds,
        concurrency=concurrency,
        startup_seconds=startup.above_floor(begin, telemetry.container_start_seconds),
        throughput=throughput,
        assumptions=assumptions,
    )


def http_worker(telemetry: Telemetry, given: Worker, throttled: Set[float]) -> Measured:
    minutes, assumptions = _of_present_containers(request_minutes(telemetry), telemetry)
    minutes = minutes.without(throttled)
    minutes.require_enough("requests")
    rows = list(zip(minutes.completed, minutes.depth, minutes.replicas, strict=True))
    warm = [row for before, row in pairwise(rows) if before[2] >= 1 and row[2] >= 1 and row[1] > 0]
    if not warm:
        raise UnmeasurableError("every response time on record includes a cold start")
    try:
        occupancy = Occupancy(minutes, lag=None, startup=None, is_exact=True)
        candidates = _narrowed(occupancy.fit(), given)
        seconds, concurrency, throughput = _estimates(occupancy, candidates, completed_share=1)
        is_filled = not any(candidate.is_unfilled for candidate in _likely(candidates))
    except UnmeasurableError:
        concurrency, is_filled = None, False
    if concurrency is None or not is_filled:
        # Response times that do not rise with the load hold no waiting.
        mean = MINUTE * sum(depth for _, depth, _ in warm) / sum(done for done, _, _ in warm)
        seconds = Estimate(mean, mean * (1 - LEAST_DOUBT), mean * (1 + LEAST_DOUBT), "measured")
        loads = sorted(depth / replicas for _, depth, replicas in warm)
        peak = loads[-1 - len(loads) // 100]
        # Requests come at random, so a replica with no more slots than that would make them wait.
        least, slots = math.ceil(peak), math.ceil(peak + math.sqrt(peak))
        if concurrency:
            least = round(concurrency.low or 1)
            slots = max(slots, round(concurrency.value))
        concurrency = Estimate(slots, least, None, "measured")
        throughput = Estimate(slots / mean, least / mean / (1 + LEAST_DOUBT), None, "measured")
    cold = startup.from_cold_requests(minutes, seconds.value)
    return Measured(
        processing_seconds=seconds,
        concurrency=concurrency,
        startup_seconds=startup.above_floor(cold, telemetry.container_start_seconds),
        throughput=throughput,
        assumptions=assumptions,
        keeps_response_times=not (is_filled or assumptions or throttled),
    )


def _of_present_containers(
    minutes: Minutes, telemetry: Telemetry
) -> tuple[Minutes, list[Assumption]]:
    """Return the time since the last rollout, or all of it if too little has been done since."""
    if telemetry.containers_since <= minutes.first_second:
        return minutes, []
    when = f"{datetime.fromtimestamp(telemetry.containers_since, timezone.utc):%Y-%m-%d %H:%M} UTC"
    recent = minutes.since(telemetry.containers_since + _ROLLOUT_SECONDS)
    try:
        recent.require_enough("messages")
    except UnmeasurableError:
        message = f"The containers rolled out on {when} are as fast as those before them."
        return minutes, [Assumption("rollout", message, "--processing-time", important=True)]
    return recent, [Assumption("rollout", f"The worker is measured since its rollout on {when}.")]


def _require_untimed(minutes: Minutes) -> None:
    """Refuse batches on a timer that are done within their minute, which a sample may never see."""
    by_place = [total(minutes.arrived[place::5]) for place in range(5)]
    rows = zip(minutes.arrived, minutes.completed, strict=True)
    at_once = sum(min(came, went) for came, went in rows if came > 0 and went > 0)
    if max(by_place) > 0.8 * sum(by_place) > 0 and at_once > 0.6 * sum(by_place):
        raise UnmeasurableError(
            "the messages come on a timer and are done within the minute, between two readings "
            "of the queue"
        )


def _narrowed(candidates: list[Candidate], given: Worker) -> list[Candidate]:
    """Keep the candidates that agree with the flags, unless none does."""
    if count := given.concurrency:
        near = [c for c in candidates if abs(c.concurrency - count) <= 0.04 * count]
        above = [c for c in candidates if c.is_unfilled and count > c.concurrency]
        candidates = [
            c._replace(concurrency=count, is_unfilled=False) for c in near or above
        ] or candidates
    if seconds := given.processing_seconds:
        near = [c for c in candidates if c.shortest_seconds <= seconds <= c.longest_seconds]
        candidates = near or candidates
    return candidates


def _likely(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return those that fit about as well as the first, which is the best."""
    return [candidate for candidate in candidates if candidate.error <= candidates[0].error + 1]


def _cautious(candidates: Sequence[Candidate]) -> Candidate:
    """Return the least concurrency that is likely."""
    likely = _likely(candidates)
    if unlimited := next((c for c in likely if c.is_unfilled), None):
        # Any that gives the same time as no limit at all is as good an account.
        likely = [c for c in candidates if c.seconds >= unlimited.seconds * (1 - _SAME_TIME)]
    return min(likely, key=lambda candidate: (candidate.concurrency, candidate.error))


def _estimates(
    occupancy: Occupancy, candidates: Sequence[Candidate], completed_share: float
) -> tuple[Estimate, Estimate, Estimate]:
    """Return the processing time, the concurrency and the throughput of a replica."""
    best, counts = _cautious(candidates), [candidate.concurrency for candidate in candidates]
    is_open = any(c.is_unfilled for c in candidates) or max(counts) > min(counts) * _WIDEST_COUNTS
    days = occupancy.daily_factors(best)
    # A message that is delivered again takes its time twice, which is not the time of one.
    faster = min([min(1, completed_share) * (1 - LEAST_DOUBT), *days])
    slower = max([1 + LEAST_DOUBT, *days])
    shortest = min(min(c.shortest_seconds for c in candidates), best.seconds * faster)
    longest = max(max(c.longest_seconds for c in candidates), best.seconds * slower)
    if longest > shortest * _WIDEST_RANGE:
        raise UnmeasurableError(
            f"the processing time could be anything from {prose.duration(round(shortest, 1))} to "
            f"{prose.duration(round(longest, 1))}"
        )
    rate = best.concurrency / best.seconds
    slowest = min(min(c.concurrency / c.longest_seconds for c in candidates), rate / slower)
    fastest = max(max(c.concurrency / c.shortest_seconds for c in candidates), rate / faster)
    return (
        Estimate(best.seconds, shortest, longest, "measured"),
        Estimate(best.concurrency, min(counts), None if is_open else max(counts), "fitted"),
        Estimate(rate, slowest, None if is_open else fastest, "fitted"),
    )
