"""Measures a worker's calls and tokens for each message from its Azure OpenAI deployment."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ..analysis.scenario import Provenance, Scenario
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.findings import Finding
from ..definition.telemetry import Signal, Telemetry
from .minutes import UnmeasurableError, aligned, total

_FEWEST_CALLS = 100
_FEWEST_IDLE_MINUTES = 60
_FEWEST_THROTTLED_MINUTES = 10
# Other callers matter from this share of the limit, and a flag is questioned from this far off.
_NOTABLE_SHARE, _TOLERANCE = 0.02, 0.25
# A larger charge than this many times the tokens used is more likely a burst within the minute.
_MOST_CHARGE = 4


def with_model_calls(scenario: Scenario, telemetry: Telemetry, has_calls_flag: bool) -> Scenario:
    """Return the scenario with the deployment's use filled in, as far as that was recorded."""
    try:
        throttled = aligned(telemetry, Signal.THROTTLED_CALLS)
    except UnmeasurableError:
        throttled = []
    if refused := total(throttled):
        minutes = prose.counted(sum(count > 0 for count in throttled), "minutes")
        finding = Finding(
            "calls-throttled",
            f"The deployment answered {prose.counted(refused, 'calls')} with 429, in {minutes}.",
            "Keep the maximum within the quota, or ask for more quota.",
        )
        scenario = replace(
            scenario, provenance=scenario.provenance + Provenance(findings=[finding])
        )
    try:
        return _with_use(scenario, telemetry, throttled, has_calls_flag)
    except UnmeasurableError:
        return scenario


def _with_use(
    scenario: Scenario, telemetry: Telemetry, throttled: Sequence[float], has_calls_flag: bool
) -> Scenario:
    signals = (Signal.CALLS, Signal.PROMPT_TOKENS, Signal.GENERATED_TOKENS)
    calls, prompts, outputs = (aligned(telemetry, signal) for signal in signals)
    work = aligned(telemetry, Signal.ARRIVED)
    if (completed := telemetry.series.get(Signal.COMPLETED)) and total(completed.values):
        work = aligned(telemetry, Signal.COMPLETED)
    known = [n for n, count in enumerate(work) if count >= 0]
    # What is used while this app has no work is the other callers'.
    idle = [n for n in known if not any(work[max(0, n - 2) : n + 3])]
    messages = sum(work[n] for n in known)

    def others(counts: Sequence[float]) -> float:
        return (
            total(counts[n] for n in idle) / len(idle) if len(idle) >= _FEWEST_IDLE_MINUTES else 0
        )

    def own(counts: Sequence[float]) -> float:
        return max(0, total(counts[n] for n in known) - others(counts) * len(known))

    if own(calls) < _FEWEST_CALLS or not messages or not own(prompts):
        raise UnmeasurableError("the deployment had too few calls while the app worked")
    quotas, findings, assumptions = scenario.quotas, [], []
    calls_each = round(own(calls) / messages, 2) or 0.01
    prompt, output = own(prompts) / messages, own(outputs) / messages
    tokens = [sum(pair) for pair in zip(prompts, outputs, strict=True)]
    if not has_calls_flag:
        quotas = replace(quotas, calls_per_message=calls_each)
    elif abs(quotas.calls_per_message / calls_each - 1) > _TOLERANCE:
        findings.append(_contradiction("--calls-per-message", quotas.calls_per_message, calls_each))
    used = (
        f"A message made {prose.counted(calls_each, 'calls')}, with {prompt:,.0f} prompt and "
        f"{output:,.0f} generated tokens."
    )
    if quotas.tokens_per_message is not None:
        if quotas.tokens_per_message < (prompt + output) * (1 - _TOLERANCE):
            least = round(prompt + output)
            findings.append(
                _contradiction("--tokens-per-message", quotas.tokens_per_message, least)
            )
    elif quotas.max_tokens is not None:
        charged = round(prompt + quotas.max_tokens * quotas.calls_per_message)
        quotas = replace(quotas, tokens_per_message=charged, max_tokens=None)
        assumptions.append(Assumption("measured-tokens", used, "--tokens-per-message"))
    else:
        charged = round((prompt + output) * _charge(tokens, throttled, quotas.tokens_per_minute))
        quotas = replace(quotas, tokens_per_message=charged)
        message = (
            f"{used} It is taken to be charged {charged:,}; Azure charges the prompt plus "
            "max_tokens, which no metric has."
        )
        assumptions.append(Assumption("measured-tokens", message, "--max-tokens", important=True))
    shares = ((tokens, quotas.tokens_per_minute), (calls, quotas.requests_per_minute))
    taken = max((others(counts) / limit for counts, limit in shares if limit), default=0)
    if taken > _NOTABLE_SHARE and quotas.share_percent == 100:
        quotas = replace(quotas, share_percent=max(1, math.floor(100 * (1 - taken))))
        message = (
            f"Other callers keep using {taken:.0%} of the deployment, as while this app idled."
        )
        assumptions.append(Assumption("other-callers", message, "--quota-share", important=True))
    provenance = Provenance(findings=findings, assumptions=assumptions)
    return replace(scenario, quotas=quotas, provenance=scenario.provenance + provenance)


def _charge(tokens: Sequence[float], throttled: Sequence[float], limit: float | None) -> float:
    """Return the tokens charged for each one used, from the minutes that reached the limit."""
    full = [used for used, count in zip(tokens, throttled, strict=False) if count > 0 and used > 0]
    if not limit or len(full) < _FEWEST_THROTTLED_MINUTES:
        return 1
    fullest = sorted(full)[len(full) // 2 :]
    return min(_MOST_CHARGE, max(1, limit / fmean(fullest)))


def _contradiction(flag: str, given: float, measured: float) -> Finding:
    return Finding(
        "flag-contradicts-metrics",
        f"{flag} is {prose.number(given)}, but Azure's metrics show {prose.number(measured)}. The "
        "flag is used.",
        f"Leave out {flag} to use the measurement.",
    )
