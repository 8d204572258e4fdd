"""Fills in a scenario's worker from the telemetry of its load. A flag always wins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..analysis.routing import rule_for
from ..analysis.scenario import Provenance, Scenario
from ..analysis.workload import message_tokens
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.attachments import values_of
from ..definition.errors import UsageError
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.telemetry import Signal, Telemetry
from ..simulation.inputs import Estimate, Worker, WorkerEstimates
from .connections import holds_connections
from .jobs import job_worker
from .measured import Measured, contradiction
from .minutes import UnmeasurableError
from .model_calls import model_use, throttled_times, throttling, with_model_use
from .usage import gets_idle_rate
from .workers import http_worker, queue_worker

# A flag is questioned once it is this far outside the measured range.
_TOLERANCE = 0.15
_CONCURRENCY_VARIABLE = re.compile(r"CONCURREN|PARALLEL|WORKERS|THREADS", re.IGNORECASE)


@dataclass(frozen=True)
class Purpose:
    """What the measurement is for."""

    # A proposal needs the concurrency too, where a what-if has a default for it.
    is_proposal: bool = False
    # The history was read without being asked for, so the formulas can stand in.
    is_unasked: bool = False
    # Whether --calls-per-message was given, which its default would hide.
    has_calls_flag: bool = False


def measure(ran: Definition, scenario: Scenario, purpose: Purpose) -> Scenario:
    """Return the scenario with what its telemetry shows. `ran` is the app before any change.

    Raise one error that names all the flags which are still needed.
    """
    recorded, given = scenario.load.recorded, scenario.worker
    if not recorded or not (telemetry := recorded.telemetry):
        return scenario
    rule = _rule_that_ran(ran, scenario)
    is_http = recorded.column == "Requests"
    found = _found(ran, rule, telemetry, scenario, is_http)
    worker = replace(
        _with_estimates(given, found),
        gets_idle_rate=gets_idle_rate(telemetry),
        holds_connections=holds_connections(ran, rule, telemetry) if rule and is_http else None,
    )
    if found.keeps_response_times:
        worker = replace(worker, processing_seconds=given.processing_seconds)
    elif worker.processing_seconds:
        kept = [item for item in recorded.assumptions if item.code != "response-times"]
        recorded = replace(recorded, work_seconds=None, assumptions=kept)
    provenance = Provenance(
        findings=[*_contradictions(given, found), *throttling(telemetry)],
        assumptions=[*found.assumptions, *_assumed(ran, given, worker, found, is_http)],
    )
    measured = replace(
        scenario,
        load=replace(scenario.load, recorded=recorded),
        worker=worker,
        provenance=scenario.provenance + provenance,
    )
    problems = [f"The worker could not be measured: {found.problem}."] if found.problem else []
    try:
        use = model_use(telemetry, worker.processing_seconds or 0)
        measured = with_model_use(measured, use, purpose.has_calls_flag)
    except UnmeasurableError as error:
        if scenario.quotas.deployment and not message_tokens(scenario.load, scenario.quotas):
            problems.append(f"The tokens of a message could not be measured: {error}.")
    if purpose.is_proposal and (problem := _unbounded(measured)):
        problems.append(problem)
        measured = replace(measured, worker=replace(measured.worker, concurrency=None))
    try:
        measured.require_worker(concurrency=purpose.is_proposal)
    except UsageError as missing:
        hint = _hint(ran) if measured.worker.concurrency is None else ""
        if not purpose.is_unasked or not found.problem or _needs_worker(scenario):
            raise UsageError(" ".join([*problems, f"{missing}{hint}"])) from None
        flags = {"--processing-time": given.processing_seconds, "--concurrency": given.concurrency}
        needed = prose.listing([flag for flag in flags if flags[flag] is None] or flags)
        return without_history(ran, scenario, f"{problems[0]} Give {needed} to use its load.{hint}")
    return measured


def without_history(ran: Definition, scenario: Scenario, why: str) -> Scenario:
    """Return the scenario for the formulas alone, or raise if its targets need more flags."""
    scenario = replace(scenario, load=replace(scenario.load, recorded=None))
    if _needs_worker(scenario):
        try:
            scenario.require_worker(concurrency=True)
        except UsageError as missing:
            hint = _hint(ran) if scenario.worker.concurrency is None else ""
            raise UsageError(f"{why} {missing}{hint}") from None
    caveat = f"The last 7 days were not used. {why}"
    assumption = Assumption("history-not-used", caveat, "--history")
    provenance = Provenance(caveats=[caveat], assumptions=[assumption])
    return replace(scenario, provenance=scenario.provenance + provenance)


def _needs_worker(scenario: Scenario) -> bool:
    """Tell whether even the formulas need the worker's numbers for one of the targets."""
    flags = set(scenario.target_flags)
    if "--max-in-flight" in flags and scenario.worker.concurrency is None:
        return True
    return bool(flags - {"--max-in-flight", "--max-monthly-cost"})


def _unbounded(scenario: Scenario) -> str | None:
    """Say so if a quota needs the most that a replica can do, and the history leaves that open."""
    slots = scenario.worker.estimates.concurrency if scenario.worker.estimates else None
    if not scenario.quota_flags or not slots or slots.high:
        return None
    return (
        "A quota needs the most that a replica can do, and the history shows only that one works "
        f"on {slots.low:g} or more at once."
    )


def _rule_that_ran(ran: Definition, scenario: Scenario) -> Rule | None:
    try:
        return rule_for(ran, "--load", scenario.rule_name)
    except UsageError:
        return None  # The flags add the rule.


def _found(
    ran: Definition, rule: Rule | None, telemetry: Telemetry, scenario: Scenario, is_http: bool
) -> Measured:
    given, throttled = scenario.worker, set[float]()
    try:
        if Signal.ARRIVED not in telemetry.series:
            raise UnmeasurableError("its arrivals are not on record")
        throttled = throttled_times(telemetry, scenario.quotas)
        if ran.is_job:
            return job_worker(ran, rule, telemetry, given, throttled)
        if is_http:
            return http_worker(telemetry, given, throttled)
        return queue_worker(ran, rule, telemetry, given, throttled)
    except UnmeasurableError as error:
        apart = "apart from the times when the model's quota slowed it, " if throttled else ""
        return Measured(problem=f"{apart}{error}")


def _rounded(estimate: Estimate) -> Estimate:
    def short(value: float | None) -> float | None:
        return value and float(f"{value:.3g}")

    value, low, high, source = estimate
    return Estimate(short(value) or 0, short(low), short(high), source)


def _with_estimates(given: Worker, found: Measured) -> Worker:
    def chosen(flag: float | None, measured: Estimate | None) -> Estimate | None:
        return measured if flag is None else Estimate(flag, flag, flag, "flag")

    seconds = chosen(
        given.processing_seconds, found.processing_seconds and _rounded(found.processing_seconds)
    )
    slots = chosen(given.concurrency, found.concurrency)
    begin = chosen(given.startup_seconds, found.startup_seconds and _rounded(found.startup_seconds))
    throughput = found.throughput
    if seconds and slots and (not throughput or "flag" in (seconds.source, slots.source)):
        throughput = Estimate(
            slots.value / seconds.value,
            low=(slots.low or 1) / (seconds.high or seconds.value),
            high=slots.high and slots.high / (seconds.low or seconds.value),
            source=slots.source if seconds.source == "flag" else seconds.source,
        )
    if throughput and throughput.source != "flag":
        throughput = _rounded(throughput)
    return replace(
        given,
        processing_seconds=seconds.value if seconds else None,
        concurrency=round(slots.value) if slots else None,
        startup_seconds=begin.value if begin and not found.has_default_startup(given) else None,
        spread=found.spread if given.spread is None else given.spread,
        estimates=WorkerEstimates(seconds, slots, begin, throughput),
    )


def _contradictions(given: Worker, found: Measured) -> Iterator[Finding]:
    numbers = (
        ("--processing-time", given.processing_seconds, found.processing_seconds, prose.duration),
        ("--concurrency", given.concurrency, found.concurrency, prose.number),
        ("--startup-time", given.startup_seconds, found.startup_seconds, prose.duration),
    )
    for flag, value, estimate, shown in numbers:
        if value is None or estimate is None or estimate.source == "default":
            continue
        _, low, high, _ = _rounded(estimate)
        if value < (low or 0) * (1 - _TOLERANCE) or (high and value > high * (1 + _TOLERANCE)):
            span = f"{shown(low or 0)} to {shown(high)}" if high else f"at least {shown(low or 0)}"
            yield contradiction(flag, shown(value), shown(high) if high and high == low else span)


def _assumed(
    ran: Definition, given: Worker, worker: Worker, found: Measured, is_http: bool
) -> Iterator[Assumption]:
    slots = found.concurrency
    if found.problem and (given.concurrency is None or given.processing_seconds is None):
        message = f"The worker could not be measured: {found.problem}.{_hint(ran)}"
        yield Assumption("worker-not-measured", message, "--concurrency", important=True)
    if slots and slots.high is None and given.concurrency is None:
        message = (
            f"A replica is taken to work on {worker.concurrency} at once. None was full for long, "
            f"so it may take more, and fewer replicas may do.{_hint(ran)}"
        )
        yield Assumption("concurrency-at-least", message, "--concurrency", important=True)
    if found.processing_seconds and not is_http and given.processing_seconds is None:
        message = "Only this app takes messages from its queue, and it stays as fast as it was."
        yield Assumption("worker-measured", message, "--processing-time")


def _hint(ran: Definition) -> str:
    """Return a sentence on the variables that may set the concurrency. Only the code knows."""
    found = [
        f"{name}={value}"
        for name, value in values_of(ran.resource.containers).items()
        if _CONCURRENCY_VARIABLE.search(name) and re.fullmatch(r"[1-9][0-9]{0,3}", value)
    ]
    return (
        f" The container has {prose.listing(found[:3])}, which may be its concurrency."
        if found
        else ""
    )
