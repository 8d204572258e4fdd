"""Measures a worker's calls and tokens for each message from its Azure OpenAI deployment.

The deployment's metrics are those of all its callers. This app's part is what goes up and down
with its own work.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from statistics import fmean
from typing import NamedTuple

from ..analysis.scenario import Provenance, Scenario
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.findings import Finding
from ..definition.telemetry import Signal, Telemetry
from ..simulation.inputs import Quotas
from .measured import contradiction
from .minutes import MINUTE, UnmeasurableError, aligned, total

_FEWEST_CALLS = 100
_FEWEST_IDLE_MINUTES = 60
_FEWEST_THROTTLED_MINUTES = 10
# Other callers matter from this share of the limit, and a flag is questioned from this far off.
_NOTABLE_SHARE, _TOLERANCE = 0.02, 0.25
# A larger charge than this many times the tokens used is more likely a burst within the minute.
_MOST_CHARGE = 4
# A call is counted before its message is done. Over a stretch this many messages long, and of at
# least this many minutes, that hides less of the use than the allowance.
_STRETCH, _TIMING_ALLOWANCE = 10, 1.15
_FEWEST_STRETCHES = 30
# Completions stray from calls. These shares of a limit reach it in a minute, and pass it in five.
_AT_LIMIT, _OVER_LIMIT = 0.8, 1.2
# The minutes, from one that was throttled, in which its messages are in progress.
_THROTTLING_REACH = range(-1, 3)


class _Split(NamedTuple):
    """One metric of the deployment, divided between this app and the other callers."""

    per_message: float
    others_per_minute: float


@dataclass(frozen=True)
class ModelUse:
    calls: _Split
    prompt_tokens: _Split
    generated_tokens: _Split
    # The tokens that were used in each minute in which calls were throttled.
    throttled_minutes: Sequence[float]

    @property
    def tokens_per_message(self) -> float:
        return self.prompt_tokens.per_message + self.generated_tokens.per_message


def model_use(telemetry: Telemetry, processing_seconds: float) -> ModelUse:
    signals = (Signal.CALLS, Signal.PROMPT_TOKENS, Signal.GENERATED_TOKENS)
    calls, prompts, outputs = (aligned(telemetry, signal) for signal in signals)
    work = _work(telemetry)
    stretch = _STRETCH * max(1, math.ceil(processing_seconds / MINUTE))
    rows = zip(prompts, outputs, _throttled(telemetry), strict=False)
    use = ModelUse(
        calls=_split(work, calls, stretch),
        prompt_tokens=_split(work, prompts, stretch),
        generated_tokens=_split(work, outputs, stretch),
        throttled_minutes=[a + b for a, b, refused in rows if refused > 0 and a + b > 0],
    )
    if use.calls.per_message * total(work) < _FEWEST_CALLS or not use.prompt_tokens.per_message:
        raise UnmeasurableError(
            f"the deployment had fewer than {_FEWEST_CALLS} calls that go with this app's work"
        )
    return use


def throttling(telemetry: Telemetry) -> Iterator[Finding]:
    counts = _throttled(telemetry)
    if refused := total(counts):
        minutes = prose.counted(sum(count > 0 for count in counts), "minutes")
        yield Finding(
            "calls-throttled",
            f"The deployment answered {prose.counted(refused, 'calls')} with 429, in {minutes}.",
            "Keep the maximum within the quota, or ask for more quota.",
        )


def throttled_times(telemetry: Telemetry, quotas: Quotas) -> set[float]:
    """Return the start of each minute in which work may have waited for the model's quota.

    Such work looks slow, and a slow worker would be allowed too many replicas.
    """
    if not (arrivals := telemetry.series.get(Signal.ARRIVED)):
        return set()
    limited = [count > 0 for count in _throttled(telemetry)]
    if not limited:
        # With no record of 429s, they show as work that reaches the limit and never passes it.
        limits = quotas.rate_limits
        work = _work(telemetry) if limits.are_set else []
        most = min(
            limits.requests_per_minute / quotas.calls_per_message,
            limits.tokens_per_minute / (quotas.tokens_per_message or 1),
        )
        if not any(fmean(work[n : n + 5]) > most * _OVER_LIMIT for n in range(len(work) - 4)):
            limited = [count >= most * _AT_LIMIT for count in work]
    times = compress(arrivals.seconds, limited)
    return {second + MINUTE * step for second in times for step in _THROTTLING_REACH}


def with_model_use(scenario: Scenario, use: ModelUse, has_calls_flag: bool) -> Scenario:
    """Return the scenario with the numbers of its quotas that no flag gave."""
    quotas, findings, assumptions = scenario.quotas, [], []
    calls, tokens = round(use.calls.per_message, 2) or 0.01, round(use.tokens_per_message)
    if not has_calls_flag:
        quotas = replace(quotas, calls_per_message=calls)
    elif abs(quotas.calls_per_message / calls - 1) > _TOLERANCE:
        given = prose.number(quotas.calls_per_message)
        findings.append(contradiction("--calls-per-message", given, prose.number(calls)))
    if quotas.tokens_per_message is None and quotas.tokens_per_minute is not None:
        charged, assumption = _charged(use, quotas)
        quotas = replace(quotas, tokens_per_message=charged, max_tokens=None)
        assumptions.append(assumption)
    elif quotas.tokens_per_message and quotas.tokens_per_message < tokens * (1 - _TOLERANCE):
        given = prose.number(quotas.tokens_per_message)
        findings.append(contradiction("--tokens-per-message", given, f"at least {tokens:,}"))
    if (taken := _share_of_others(use, quotas)) > _NOTABLE_SHARE and quotas.share_percent == 100:
        quotas = replace(quotas, share_percent=max(1, math.floor(100 * (1 - taken))))
        message = f"Other callers use up to {min(taken, 1):.0%} of the deployment's quota."
        assumptions.append(Assumption("other-callers", message, "--quota-share", important=True))
    provenance = Provenance(findings=findings, assumptions=assumptions)
    return replace(scenario, quotas=quotas, provenance=scenario.provenance + provenance)


def _work(telemetry: Telemetry) -> list[float]:
    completed = telemetry.series.get(Signal.COMPLETED)
    is_counted = completed is not None and total(completed.values) > 0
    return aligned(telemetry, Signal.COMPLETED if is_counted else Signal.ARRIVED)


def _throttled(telemetry: Telemetry) -> list[float]:
    try:
        return aligned(telemetry, Signal.THROTTLED_CALLS)
    except UnmeasurableError:
        return []


def _split(work: Sequence[float], counts: Sequence[float], stretch: int) -> _Split:
    """Divide the counts. What is in doubt goes to this app, which is the safe side for a quota."""
    rows = [(n, 0 if math.isnan(count) else count) for n, count in zip(work, counts, strict=True)]
    known = [row for row in rows if row[0] >= 0]
    if not (messages := total(work)):
        return _Split(0, 0)
    idle = [
        row[1] for n, row in enumerate(rows) if not any(work[max(0, n - stretch) : n + stretch])
    ]
    steady = fmean(idle) if len(idle) >= _FEWEST_IDLE_MINUTES else 0
    each = max(0, sum(count for _, count in known) - steady * len(known)) / messages
    stretches = [
        (sum(done for done, _ in part), sum(count for _, count in part))
        for first in range(0, len(known) - stretch + 1, stretch)
        for part in [known[first : first + stretch]]
    ]
    if (most := _most_per_message(stretches)) >= each:
        return _Split(each, steady)
    # The others' busy times count, but not their few busiest.
    rest = sorted(count - most * done for done, count in stretches)
    return _Split(most, max(steady, rest[-1 - len(rest) // 50] / stretch))


def _most_per_message(stretches: Sequence[tuple[float, float]]) -> float:
    """Return an upper bound on how much the count changes for each message more or fewer."""
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(stretches) if a[0] != b[0]]
    if len(steps) < _FEWEST_STRETCHES:
        return math.inf
    weight = sum(done * done for done, _ in steps)
    slope = sum(done * count for done, count in steps) / weight
    error = math.sqrt(sum((done * (count - slope * done)) ** 2 for done, count in steps)) / weight
    return max(0, slope + 3 * error) * _TIMING_ALLOWANCE


def _charged(use: ModelUse, quotas: Quotas) -> tuple[int, Assumption]:
    """Return the tokens that a message takes from the quota."""
    prompt, generated = use.prompt_tokens.per_message, use.generated_tokens.per_message
    used = f"A message used {prompt:,.0f} prompt and {generated:,.0f} generated tokens"
    if quotas.max_tokens is not None:
        charged = round(prompt + quotas.max_tokens * quotas.calls_per_message)
        message = f"{used}, and counts as {charged:,} with max_tokens."
        return charged, Assumption("measured-tokens", message, "--tokens-per-message")
    charged = round(use.tokens_per_message * _charge_factor(use, quotas.tokens_per_minute))
    message = f"{used}, and counts as {charged:,}. Azure counts max_tokens, which may be more."
    return charged, Assumption("measured-tokens", message, "--max-tokens", important=True)


def _charge_factor(use: ModelUse, limit: float | None) -> float:
    """Return the tokens charged for each one used, from the minutes that reached the limit."""
    full = sorted(use.throttled_minutes)
    if not limit or len(full) < _FEWEST_THROTTLED_MINUTES:
        return 1
    return min(_MOST_CHARGE, max(1, limit / fmean(full[len(full) // 2 :])))


def _share_of_others(use: ModelUse, quotas: Quotas) -> float:
    tokens = use.prompt_tokens.others_per_minute + use.generated_tokens.others_per_minute
    pairs = (
        (tokens, quotas.tokens_per_minute),
        (use.calls.others_per_minute, quotas.requests_per_minute),
    )
    return max((used / limit for used, limit in pairs if limit), default=0)
