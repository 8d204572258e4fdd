"""Tests a run against each target and quota, and says by how much it is met or missed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from ..definition import prose
from ..definition.errors import InputError, UsageError
from .problems import growth_cause, some, stranded_sentence
from .steady_state import IF_CONNECTIONS_COUNT

if TYPE_CHECKING:
    from .evaluation import Evaluation

TargetName = Literal[
    "maxWait",
    "drainWithin",
    "tokensPerMinute",
    "requestsPerMinute",
    "maxThrottled",
    "maxInFlight",
    "maxMonthlyCost",
    "maxLost",
    # Every run with a target must meet these too. They are listed only when they are missed.
    "rulesRun",
    "keepsUp",
    "messagesTried",
]


@dataclass(frozen=True)
class Target:
    name: TargetName
    limit: float
    # It is infinite for what never happens or never ends.
    value: float
    message: str
    # Whether only the high case of an HTTP or TCP rule misses it.
    is_of_high_case: bool = False

    @property
    def met(self) -> bool:
        return round(self.value, 6) <= round(self.limit, 6)

    @property
    def ratio(self) -> float:
        """Return the share of the limit that is used. More than 1 is a miss."""
        if self.limit:
            return self.value / self.limit
        return 0 if self.met else math.inf


def targets_of(evaluation: "Evaluation") -> list[Target]:
    """Return the targets, with those first whose miss explains the others."""
    if not evaluation.prepared.scenario.target_flags:
        return []
    tests = (_rules_run, _wait, _drain, _keeps_up, _lost, _throttling, _in_flight, _cost, _tried)
    targets = [target for test in tests for target in test(evaluation)]
    if not (high := evaluation.possible_high_case):
        return targets
    # More replicas shorten waits, but they cost more and make more calls at once.
    worse = {it.name: it for test in (_throttling, _in_flight, _cost) for it in test(high)}
    return [_either_case(target, worse.get(target.name)) for target in targets]


def _either_case(low: Target, high: Target | None) -> Target:
    if high is None or high.met or not low.met:
        return low
    message = f"{IF_CONNECTIONS_COUNT}, {high.message[0].lower()}{high.message[1:]}"
    return replace(high, message=message, is_of_high_case=True)


def share_waiting(percentile: float, noun: str, seconds: float) -> str:
    waits = f"wait up to {prose.duration(seconds)}" if seconds else "do not wait"
    return f"{prose.number(percentile)}% of {noun} {waits}"


def _rules_run(evaluation: "Evaluation") -> Iterator[Target]:
    if errors := evaluation.prepared.errors:
        yield Target("rulesRun", 0, len(errors), errors[0].message)


def _wait(evaluation: "Evaluation") -> Iterator[Target]:
    outcome, noun = evaluation.outcome, evaluation.prepared.noun
    goals = outcome.goals
    if goals.max_wait is None:
        return
    day, value = outcome.worst_day
    waits, limit = outcome.days.get(day, outcome.judged), prose.duration(goals.max_wait)
    when = f"on day {day + 1:,}, " if len(outcome.days) > 1 else ""
    if not waits.count:
        text = f"no {noun[:-1]} is tested against the target of {limit}"
        if outcome.everything.count:
            text += ", since --drain-within covers them all"
    elif evaluation.shortfall and value < math.inf:
        text, value = (
            f"waits grow for as long as the load lasts, past the target of {limit}",
            math.inf,
        )
    elif value == math.inf:
        text = (
            f"{when}{outcome.real(waits.never_done):,} of {outcome.real(waits.count):,} {noun} are "
            f"never done, so {prose.number(goals.percentile)}% cannot be within the target "
            f"of {limit}"
        )
    else:
        text = (
            f"{when}{share_waiting(goals.percentile, noun, value)}, "
            f"{_margin(value, goals.max_wait, prose.duration)} the target of {limit}"
        )
        if late := outcome.late(waits):
            text += f"; {late:,} {'is' if late == 1 else 'are'} late"
    yield Target("maxWait", goals.max_wait, value, prose.sentence(f"{text} (--max-wait)"))


def _drain(evaluation: "Evaluation") -> Iterator[Target]:
    limit = evaluation.outcome.goals.drain_within
    if limit is None:
        return
    value, text = evaluation.drain_seconds, "never clears, against"
    if value < math.inf:
        text = f"clears in {prose.duration(value)}, {_margin(value, limit, prose.duration)}"
    noun, target = evaluation.prepared.burst_noun, prose.duration(limit)
    message = f"The {noun} {text} the target of {target} (--drain-within)."
    yield Target("drainWithin", limit, value, message)


def _keeps_up(evaluation: "Evaluation") -> Iterator[Target]:
    run = evaluation.outcome.run
    if short := evaluation.shortfall:
        yield Target("keepsUp", short.capacity, math.inf, growth_cause(evaluation, short))
        return
    # Those under the activation threshold are taken up when more messages come.
    threshold = run.config.trigger.activation if run.config.trigger else 0
    if run.stranded > threshold:
        yield Target("keepsUp", threshold, run.stranded, stranded_sentence(evaluation))


def _lost(evaluation: "Evaluation") -> Iterator[Target]:
    run, limit = evaluation.outcome.run, evaluation.outcome.goals.max_lost_percent
    if limit is None and not run.lost:
        return
    noun, text = evaluation.prepared.noun, "Nothing is lost"
    if run.lost:
        counted = f"{run.lost:,} of {prose.counted(run.messages.total, noun)}"
        text = f"{counted} {'is' if run.lost == 1 else 'are'} lost"
    yield _share_target("maxLost", "--max-lost", text, run.lost, run.messages.total, limit or 0)


def _share_target(
    name: TargetName, flag: str, text: str, count: int, total: int, limit: float
) -> Target:
    # The least share that survives rounding stands for any smaller one.
    percent = max(100 * count / total, 1e-6) if count else 0
    if limit:
        text += f": {prose.number(percent)}%, against a limit of {prose.number(limit)}%"
    elif count:
        text += ", and none is allowed"
    return Target(name, limit, percent, f"{text} ({flag}).")


def _throttling(evaluation: "Evaluation") -> Iterator[Target]:
    run = evaluation.outcome.run
    limits, throttled = run.config.limits, some(evaluation.throttled_calls, "calls") + " throttled"
    if allowed := evaluation.outcome.goals.max_throttled_percent:
        count, total = run.throttled_messages, run.messages.total
        yield _share_target("maxThrottled", "--max-throttled", throttled, count, total, allowed)
        return
    rows: tuple[tuple[TargetName, str, float, float, float], ...] = (
        (
            "tokensPerMinute",
            "tokens",
            limits.tokens_per_minute,
            run.asked.peak_tokens_per_minute,
            60,
        ),
        (
            "requestsPerMinute",
            "requests",
            limits.requests_per_minute,
            run.asked.peak_requests_per_minute,
            limits.request_window_seconds,
        ),
    )
    for name, unit, limit, peak, seconds in rows:
        if limit == math.inf:
            continue
        asked, quota = round(peak * seconds / 60), round(limit * seconds / 60, 3)
        window = "minute asks" if seconds == 60 else f"{prose.duration(seconds)} ask"
        text = (
            f"The busiest {window} for {prose.counted(asked, unit)}, "
            f"{_margin(asked, quota, prose.number)} the quota of {prose.number(quota)}"
        )
        if seconds != 60:
            text += " for that time"
        if asked > quota:
            text += f"; {throttled}"
        yield Target(name, limit, peak, f"{text} (--{unit}-per-minute).")


def _in_flight(evaluation: "Evaluation") -> Iterator[Target]:
    limit = evaluation.prepared.scenario.quotas.max_in_flight
    if limit is not None:
        peak = evaluation.outcome.run.peak_in_flight
        text = f"Calls in flight peak at {peak:,}, {_margin(peak, limit, prose.number)} the limit"
        yield Target("maxInFlight", limit, peak, f"{text} of {limit:,} (--max-in-flight).")


def _cost(evaluation: "Evaluation") -> Iterator[Target]:
    limit = evaluation.outcome.goals.max_monthly_cost
    if limit is None:
        return
    if evaluation.monthly_usage is None:
        raise UsageError(
            "--max-monthly-cost needs a load that recurs: --arrival-rate, --burst or --load."
        )
    if (value := evaluation.monthly_cost) is None:
        raise InputError(
            "--max-monthly-cost cannot be tested, because the cost is not known. Give --cpu, "
            "--memory, --workload-profile-type or --prices."
        )

    def money(amount: float) -> str:
        return prose.money(amount, evaluation.prepared.tariff.prices.currency)

    text = (
        f"It costs {money(value)} a month, {_margin(value, limit, money)} the limit of "
        f"{money(limit)} (--max-monthly-cost)."
    )
    yield Target("maxMonthlyCost", limit, value, text)


def _tried(evaluation: "Evaluation") -> Iterator[Target]:
    run, noun = evaluation.outcome.run, evaluation.prepared.noun[:-1]
    if not run.messages.total:
        message = (
            f"No {noun} came during the run, so nothing was tested. Give a longer or larger load."
        )
        yield Target("messagesTried", 0, math.inf, message)
    elif run.stranded == run.messages.total:
        yield Target("messagesTried", 0, math.inf, f"No {noun} was ever started.")


def _margin(value: float, limit: float, spelled: Callable[[float], str]) -> str:
    if value == limit:
        return "just at"
    if value >= 2 * limit:
        return "over"
    return f"{spelled(abs(value - limit))} {'over' if value > limit else 'under'}"
