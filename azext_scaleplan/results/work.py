"""The part of a `what-if` result that is about the simulated work."""

from typing import TYPE_CHECKING, TypedDict

from ..definition.json_numbers import finite
from ..definition.units import tidy
from ..simulation.inputs import DAY_SECONDS
from .bills import Bill, MonthlyBill, bill_of, monthly_bill_of

if TYPE_CHECKING:
    from ..analysis.evaluation import Evaluation, RunFacts
    from ..analysis.prepared import PreparedScenario
    from ..analysis.targets import Target
    from ..simulation.outcome import Outcome
    from ..simulation.run import Run
    from ..simulation.waits import Waits


class LoadFile(TypedDict):
    name: str
    column: str | None
    total: float
    intervalSeconds: float | None
    timeZone: str | None


class LoadDescription(TypedDict):
    name: str | None
    description: str
    rule: str | None
    spanSeconds: float
    processingSeconds: float
    file: LoadFile | None
    # Whether the app's own history follows the high case of an HTTP rule. None if it is not known.
    holdsConnections: bool | None


class Period(TypedDict):
    fromSeconds: float
    messages: int
    lateMessages: int | None
    percentile: float
    waitSeconds: float | None


class WaitPercentiles(TypedDict):
    p50: float | None
    p95: float | None
    p99: float | None
    max: float | None


class RunSeries(TypedDict):
    fromSeconds: int
    stepSeconds: int
    arrivals: list[int]
    backlog: list[int]
    replicas: list[int]
    meanReplicas: list[float]
    waitSeconds: list[float]
    neverDone: list[int] | None


class RunCost(TypedDict):
    currency: str
    run: Bill
    monthly: MonthlyBill | None


class HeldConnections(TypedDict):
    """The high case of an HTTP or TCP rule, which counts the connections that are held open."""

    peakReplicas: int
    replicaSeconds: float
    cost: RunCost


class TargetResult(TypedDict):
    name: str
    limit: float | None
    value: float | None
    margin: float | None
    met: bool
    message: str


class ProblemResult(TypedDict):
    code: str
    # It ends with the fix, if there is one.
    message: str
    fix: str | None


class WorkFigures(TypedDict):
    load: LoadDescription
    messages: int
    completedMessages: int
    waitSeconds: WaitPercentiles
    lateMessages: int | None
    worstFiveMinutes: Period | None
    days: list[Period]
    series: RunSeries
    drainSeconds: float | None
    strandedMessages: int
    interruptedMessages: int
    deadLetteredMessages: int
    timedOutRequests: int
    throttledCalls: int
    coldStarts: int
    replicaSeconds: float
    endSeconds: float
    cost: RunCost
    heldConnections: HeldConnections | None
    targets: list[TargetResult]
    problems: list[ProblemResult]


def work_figures(evaluation: "Evaluation", facts: "RunFacts") -> WorkFigures:
    prepared, outcome, high = evaluation.prepared, evaluation.outcome, evaluation.high_case
    run, worst, waits = outcome.run, outcome.worst_window, outcome.everything
    return {
        "load": _load(prepared),
        "messages": run.messages.total,
        "completedMessages": run.done,
        "waitSeconds": {
            "p50": finite(waits.at(50)),
            "p95": finite(waits.at(95)),
            "p99": finite(waits.at(99)),
            "max": finite(waits.at(100)),
        },
        "lateMessages": outcome.late(outcome.judged),
        "worstFiveMinutes": None
        if worst is None
        else _period(outcome, worst, outcome.judged_window(worst)),
        "days": [_period(outcome, day * DAY_SECONDS, waits) for day, waits in outcome.days.items()],
        "series": _series(run),
        "drainSeconds": finite(evaluation.drain_seconds),
        "strandedMessages": run.stranded,
        "interruptedMessages": run.interrupted,
        "deadLetteredMessages": run.dead_lettered,
        "timedOutRequests": run.timed_out,
        "throttledCalls": evaluation.throttled_calls,
        "coldStarts": run.cold_starts,
        "replicaSeconds": _replica_seconds(run),
        "endSeconds": tidy(round(run.end_seconds, 3)),
        "cost": _cost(evaluation),
        "heldConnections": _held_connections(high or evaluation)
        if prepared.takes_traffic
        else None,
        "targets": [_target(target) for target in facts.targets],
        "problems": [
            {"code": problem.code, "message": problem.text, "fix": problem.fix or None}
            for problem in facts.problems
        ],
    }


def _replica_seconds(run: "Run") -> float:
    return tidy(round(run.billed.area(0, run.end_seconds), 3))


def _cost(evaluation: "Evaluation") -> RunCost:
    prepared, month = evaluation.prepared, evaluation.monthly_usage
    tariff = prepared.tariff
    return {
        "currency": tariff.prices.currency,
        "run": bill_of(tariff, prepared.usage(evaluation.outcome.run)),
        "monthly": monthly_bill_of(tariff, month) if month else None,
    }


def _held_connections(high: "Evaluation") -> HeldConnections:
    run = high.outcome.run
    return {
        "peakReplicas": run.peak_replicas,
        "replicaSeconds": _replica_seconds(run),
        "cost": _cost(high),
    }


def _target(target: "Target") -> TargetResult:
    return {
        "name": target.name,
        "limit": finite(target.limit),
        "value": finite(target.value),
        "margin": finite(target.limit - target.value),
        "met": target.met,
        "message": target.message,
    }


def _series(run: "Run") -> RunSeries:
    from ..simulation.profile import profile_of

    series = profile_of(run)
    return {
        "fromSeconds": series.from_seconds,
        "stepSeconds": series.step_seconds,
        "arrivals": series.arrivals,
        "backlog": series.backlog,
        "replicas": series.replicas,
        "meanReplicas": [tidy(round(mean, 2)) for mean in series.mean_replicas],
        "waitSeconds": [tidy(round(seconds, 3)) for seconds in series.wait_seconds],
        "neverDone": series.never_done if any(series.never_done) else None,
    }


def _period(outcome: "Outcome", since: float, waits: "Waits") -> Period:
    return {
        "fromSeconds": tidy(since),
        "messages": outcome.real(waits.count),
        "lateMessages": outcome.late(waits),
        "percentile": tidy(outcome.goals.percentile),
        "waitSeconds": finite(waits.at(outcome.goals.percentile)),
    }


def _load(prepared: "PreparedScenario") -> LoadDescription:
    demand = prepared.demand
    file: LoadFile | None = None
    if recorded := demand.recorded:
        file = {
            "name": recorded.source,
            "column": recorded.column,
            "total": tidy(round(demand.recorded_messages, 3)),
            "intervalSeconds": finite(recorded.interval_seconds),
            "timeZone": recorded.zone,
        }
    return {
        "name": prepared.scenario.name,
        "description": prepared.description,
        "rule": prepared.rule.key if prepared.rule else None,
        "spanSeconds": tidy(demand.span_seconds),
        "processingSeconds": tidy(demand.processing_seconds),
        "file": file,
        "holdsConnections": prepared.scenario.worker.holds_connections,
    }
