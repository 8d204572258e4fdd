"""The figures of a simulated run, as results give them."""

import math

from ..analysis.bills import bill_json
from ..analysis.evaluation import Evaluation, share_waiting
from ..analysis.prepared import PreparedScenario
from ..analysis.problems import Problem, cold_starts
from ..analysis.result import finite
from ..definition import prose
from ..definition.arm import Json
from ..definition.units import tidy
from ..simulation.inputs import DAY_SECONDS
from ..simulation.outcome import WINDOW_SECONDS, Outcome
from ..simulation.series import Series, series_of
from ..simulation.waits import Waits


def figures_of(evaluation: Evaluation, problems: list[Problem]) -> Json:
    prepared, outcome = evaluation.prepared, evaluation.outcome
    run, tariff, monthly = outcome.run, prepared.tariff, evaluation.monthly_usage
    worst = outcome.worst_window()
    percentiles = {"p50": 50, "p95": 95, "p99": 99, "max": 100}
    return {
        "load": load_json(prepared),
        "messages": run.messages.total,
        "completedMessages": run.done,
        "waitSeconds": {key: finite(outcome.everything.at(at)) for key, at in percentiles.items()},
        "lateMessages": outcome.late(outcome.judged),
        "worstFiveMinutes": None
        if worst is None
        else _period(outcome, worst, outcome.judged_between(worst, worst + WINDOW_SECONDS)),
        "days": [_period(outcome, day * DAY_SECONDS, waits) for day, waits in outcome.days.items()],
        "series": _series(series_of(run)),
        "drainSeconds": finite(evaluation.drain_seconds),
        "strandedMessages": run.stranded,
        "interruptedMessages": run.interrupted,
        "deadLetteredMessages": run.dead_lettered,
        "timedOutRequests": run.timed_out,
        "throttledCalls": evaluation.throttled_calls,
        "coldStarts": cold_starts(run),
        "replicaSeconds": tidy(round(run.billed.area(0, run.end_seconds), 3)),
        "endSeconds": tidy(round(run.end_seconds, 3)),
        "cost": {
            "currency": tariff.prices.currency,
            "run": bill_json(tariff, prepared.usage(run), monthly=False),
            "monthly": monthly and bill_json(tariff, monthly, monthly=True),
        },
        "targets": [target.to_json() for target in evaluation.targets],
        "problems": [problem._asdict() for problem in problems],
        "passed": evaluation.passed,
    }


def _series(series: Series) -> Json:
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


def _period(outcome: Outcome, since: float, waits: Waits) -> Json:
    return {
        "fromSeconds": tidy(since),
        "messages": outcome.real(waits.count),
        "lateMessages": outcome.late(waits),
        "percentile": tidy(outcome.goals.percentile),
        "waitSeconds": finite(waits.at(outcome.goals.percentile)),
    }


def load_json(prepared: PreparedScenario) -> Json:
    demand, recorded, noun = prepared.demand, prepared.demand.recorded, prepared.noun
    parts = []
    if demand.backlog:
        parts.append(f"a backlog of {prose.counted(demand.backlog, noun)}")
    if demand.rate:
        parts.append(f"{prose.rate(demand.rate, noun)} for {prose.duration(demand.span_seconds)}")
    if demand.bursts:
        count = sum(pile.messages for pile in demand.bursts)
        parts.append(
            f"{prose.counted(count, noun)} in {prose.counted(len(demand.bursts), 'bursts')}"
        )
    file = None
    if recorded:
        total = tidy(round(demand.recorded_messages, 3))
        column = f"column '{recorded.column}'" if recorded.column else "one for each row"
        zone = f"times in {recorded.zone}" if recorded.zone else "no dates"
        parts.append(
            f"{prose.counted(total, noun)} over {prose.duration(recorded.span_seconds)} from "
            f"{recorded.source} ({column}, {zone})"
        )
        file = {
            "name": recorded.source,
            "column": recorded.column,
            "total": total,
            "intervalSeconds": finite(recorded.interval_seconds),
            "timeZone": recorded.zone,
        }
    each = prose.duration(demand.processing_seconds)
    return {
        "name": prepared.scenario.name,
        "description": prose.sentence(f"{prose.listing(parts or ['nothing'])}, at {each} each"),
        "rule": prepared.rule and prepared.rule.key,
        "spanSeconds": tidy(demand.span_seconds),
        "processingSeconds": tidy(demand.processing_seconds),
        "file": file,
    }


def overview(evaluation: Evaluation) -> str:
    """Such as "worker peaks at 30 replicas and clears the backlog in 3 min; ..."."""
    prepared, outcome = evaluation.prepared, evaluation.outcome
    definition, run = prepared.definition, outcome.run
    reaches = "reaches at least" if len(prepared.read) < len(definition.rules) else "peaks at"
    peak = prose.counted(max(step.replicas for step in run.steps), definition.unit)
    text = f"{definition.resource.label} {reaches} {peak}"
    # A summary opens with the first miss, which has its figure in it.
    said = next((miss.name for miss in evaluation.misses), None)
    if run.messages.piles and said != "drainWithin":
        drain, pile = evaluation.drain_seconds, prepared.burst_noun
        clears = f"clears the {pile} in {prose.duration(drain)}" if drain < math.inf else ""
        text += f" and {clears or f'never clears the {pile}'}"
    goals, clauses = outcome.goals, []
    waits = outcome.everything if goals.max_wait is None else outcome.judged
    wait = waits.at(goals.percentile)
    if (
        waits.count
        and wait < math.inf
        and all(miss.name != "maxWait" for miss in evaluation.misses)
    ):
        noun = "the other " * (waits.count < outcome.everything.count) + prepared.noun
        clauses.append(share_waiting(goals.percentile, noun, wait))
    currency = prepared.tariff.prices.currency
    if (monthly := evaluation.monthly_cost) is not None:
        clauses += [f"it costs about {prose.money(monthly, currency)} a month"] * (
            said != "maxMonthlyCost"
        )
    elif (cost := prepared.tariff.total(prepared.usage(run))) is not None:
        clauses.append(f"the run costs {prose.money(cost, currency)}")
    return f"{text}{'; ' * bool(clauses)}{', and '.join(clauses)}."
