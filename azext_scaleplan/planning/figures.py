"""The figures of a simulated run, as results give them."""

import math

from ..definition import prose
from ..definition.arm import Json
from ..definition.units import tidy
from ..simulation.inputs import DAY_SECONDS
from ..simulation.outcome import WINDOW_SECONDS, Outcome
from ..simulation.series import Series, series_of
from ..simulation.waits import Waits
from .bills import bill_json
from .experiment import Experiment
from .problems import Problem, cold_starts
from .result import finite
from .verdict import Verdict, share_waiting


def figures_of(verdict: Verdict, problems: list[Problem]) -> Json:
    experiment, outcome = verdict.experiment, verdict.outcome
    run, tariff, monthly = outcome.run, experiment.tariff, verdict.monthly_usage
    worst = outcome.worst_window()
    percentiles = {"p50": 50, "p95": 95, "p99": 99, "max": 100}
    return {
        "load": load_json(experiment),
        "messages": run.messages.total,
        "completedMessages": run.done,
        "waitSeconds": {key: finite(outcome.everything.at(at)) for key, at in percentiles.items()},
        "lateMessages": outcome.late(outcome.judged),
        "worstFiveMinutes": None
        if worst is None
        else _period(outcome, worst, outcome.judged_between(worst, worst + WINDOW_SECONDS)),
        "days": [_period(outcome, day * DAY_SECONDS, waits) for day, waits in outcome.days.items()],
        "series": _series(series_of(run)),
        "drainSeconds": finite(verdict.drain_seconds),
        "strandedMessages": run.stranded,
        "interruptedMessages": run.interrupted,
        "deadLetteredMessages": run.dead_lettered,
        "timedOutRequests": run.timed_out,
        "throttledCalls": verdict.throttled_calls,
        "coldStarts": cold_starts(run),
        "replicaSeconds": tidy(round(run.billed.area(0, run.end_seconds), 3)),
        "endSeconds": tidy(round(run.end_seconds, 3)),
        "cost": {
            "currency": tariff.prices.currency,
            "run": bill_json(tariff, experiment.usage(run), monthly=False),
            "monthly": monthly and bill_json(tariff, monthly, monthly=True),
        },
        "targets": [target.to_json() for target in verdict.targets],
        "problems": [problem._asdict() for problem in problems],
        "passed": verdict.passed,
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


def load_json(experiment: Experiment) -> Json:
    demand, recorded, noun = experiment.demand, experiment.demand.recorded, experiment.noun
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
        "name": experiment.question.name,
        "description": prose.sentence(f"{prose.listing(parts or ['nothing'])}, at {each} each"),
        "rule": experiment.rule and experiment.rule.key,
        "spanSeconds": tidy(demand.span_seconds),
        "processingSeconds": tidy(demand.processing_seconds),
        "file": file,
    }


def overview(verdict: Verdict) -> str:
    """Such as "worker peaks at 30 replicas and clears the backlog in 3 min; ..."."""
    experiment, outcome = verdict.experiment, verdict.outcome
    definition, run = experiment.definition, outcome.run
    reaches = "reaches at least" if len(experiment.read) < len(definition.rules) else "peaks at"
    peak = prose.counted(max(step.replicas for step in run.steps), definition.unit)
    text = f"{definition.resource.label} {reaches} {peak}"
    # A summary opens with the first miss, which has its figure in it.
    said = next((miss.name for miss in verdict.misses), None)
    if run.messages.piles and said != "drainWithin":
        drain, pile = verdict.drain_seconds, experiment.pile_noun
        clears = f"clears the {pile} in {prose.duration(drain)}" if drain < math.inf else ""
        text += f" and {clears or f'never clears the {pile}'}"
    goals, clauses = outcome.goals, []
    waits = outcome.everything if goals.max_wait is None else outcome.judged
    wait = waits.at(goals.percentile)
    if waits.count and wait < math.inf and all(miss.name != "maxWait" for miss in verdict.misses):
        noun = "the other " * (waits.count < outcome.everything.count) + experiment.noun
        clauses.append(share_waiting(goals.percentile, noun, wait))
    currency = experiment.tariff.prices.currency
    if (monthly := verdict.monthly_cost) is not None:
        clauses += [f"it costs about {prose.money(monthly, currency)} a month"] * (
            said != "maxMonthlyCost"
        )
    elif (cost := experiment.tariff.total(experiment.usage(run))) is not None:
        clauses.append(f"the run costs {prose.money(cost, currency)}")
    return f"{text}{'; ' * bool(clauses)}{', and '.join(clauses)}."
