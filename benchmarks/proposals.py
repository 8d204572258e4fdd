"""Fits settings on one part of each recorded workload, and scores them on the rest.

python -m benchmarks.proposals WORKLOADS [--grid] [NAME...]
"""

import itertools
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from azext_scaleplan.optimizer.cache import SimulationCache
from azext_scaleplan.optimizer.choice import choose
from azext_scaleplan.optimizer.draft import Draft

from azext_scaleplan.analysis.evaluation import Evaluation
from azext_scaleplan.definition.changes import Changes, changed
from azext_scaleplan.optimizer.bisection import last_that_holds
from azext_scaleplan.optimizer.space import Space
from azext_scaleplan.simulation.cost import Usage
from azext_scaleplan.simulation.meter import Meter
from dev.experiments import experiment
from dev.samples import app, bus

DAY = 86400
WEEK = 7 * DAY
WAITS = (30, 120, 600)
CONCURRENCY = 4
# An environment's default quota of 100 cores, at half a core each.
QUOTA = 200
TOKENS = "--processing-time 0.5 --prompt-tokens-per-second 5000 --tokens-per-second 50"
WORKLOADS = {
    "nasa-http-fortnight-1min": "--processing-time 10",
    "nab-tweets-aapl-5min": "--processing-time 10",
    "nab-elb-requests-5min": "--processing-time 30",
    "azure-llm-2023-conv": TOKENS,
    "azure-llm-2023-code": TOKENS,
    "mooncake-conversation": TOKENS,
}
WAYS = ("propose", "rule of thumb", "Little's law", "fixed count")


class Result(NamedTuple):
    held: int
    days: int
    # Cost above that of the pure busy time, as a share of the latter.
    waste: float


def part(whole, since, until):
    return replace(whole, demand=whole.demand.between(since, min(until, whole.demand.span_seconds)))


def folds(whole):
    """Each week and the next; or the two halves of what is shorter, both ways round."""
    span = whole.demand.span_seconds
    if span < 3 * WEEK:
        halves = part(whole, 0, span / 2), part(whole, span / 2, span)
        return [halves, halves[::-1]]
    weeks = [part(whole, since, since + WEEK) for since in range(0, int(span), WEEK)]
    return list(itertools.pairwise(weeks))


def score(unseen, definition):
    """On a seed that the search has not used."""
    scenario = replace(unseen.scenario, worker=replace(unseen.scenario.worker, seed=1000))
    trial = replace(unseen, scenario=scenario).on(definition)
    outcome, goals = Evaluation.of(trial).outcome, scenario.goals
    run, days = outcome.run, outcome.days.values()
    busy = sum(run.messages.services) / CONCURRENCY
    pure = trial.tariff.total(Usage(Meter(1), Meter(0), 0, busy))
    until = max(run.messages.span_seconds, run.last_finish)
    cost = trial.tariff.total(Usage(run.billed, run.idle, 0, until))
    held = sum(day.at(goals.percentile) <= goals.max_wait for day in days)
    return Result(held, len(days), cost / pure - 1)


def fixed_count(seen):
    """The fewest that meet the target on every day that was seen."""

    def fixed(count):
        return changed(seen.definition, Changes({"minReplicas": count, "maxReplicas": count}))

    def misses(count):
        result = score(seen, fixed(count))
        return result.held < result.days

    return fixed(min(QUOTA, last_that_holds(range(1, QUOTA + 1), 4, misses) + 2))


def littles_law(seen):
    target = CONCURRENCY * seen.scenario.goals.max_wait / seen.demand.processing_seconds
    return changed(seen.definition, Changes(thresholds={"target": str(max(1, int(target)))}))


def gap_to_grid(choice):
    """How much dearer the proposal is than the cheapest of a grid that passes the same judge."""
    judge, found = choice.judge, choice.settings
    trials, space = judge.trials, judge.trials.space
    targets = sorted({*space.options["target"][::-3], found.target})
    thresholds = [
        it
        for it in space.options["activation"]
        if space.has_a_safe_threshold(found.but(activation=it))
    ]
    most = max(4, 2 * found.minReplicas)
    sleeping = itertools.product(
        [0], targets, {*thresholds[::-6], 0}, (30, 120, 300, 1800), (10, 30, 60)
    )
    floors = range(1, min(QUOTA, most) + 1, 1 + most // 24)
    warm = itertools.product(floors, targets, [0], [300], [30])
    grid = {
        space.settled(space.present._make((minimum, found.maxReplicas, *rest, 0)))
        for minimum, *rest in itertools.chain(sleeping, warm)
    }
    ours = trials.bill(found)
    # The search's own estimate only rules out what is far dearer.
    near = (it for it in grid if judge.passes(it) and trials.cost(it) < 1.1 * trials.cost(found))
    cheapest_first = sorted((trials.bill(it), it) for it in near)
    best = next((cost for cost, it in cheapest_first if cost >= ours or judge.confirms(it)), ours)
    return max(0, ours / best - 1), len(grid)


def main(folder, *words):
    names = [name for name in WORKLOADS if any(word in name for word in words)] or WORKLOADS
    results, gaps = {way: {} for way in WAYS}, []
    document = app(bus(CONCURRENCY), maxReplicas=QUOTA)
    for name, wait in itertools.product(names, WAITS):
        line = (
            f"--load {Path(folder, name)}.csv {WORKLOADS[name]} --concurrency {CONCURRENCY} "
            f"--max-wait {wait} --core-quota {QUOTA / 2}"
        )
        for index, (seen, unseen) in enumerate(folds(experiment(document, line))):
            began = time.process_time()
            space = Space.of(Draft(seen.definition, Changes(), 0), [seen], QUOTA, False, False)
            choice = choose(SimulationCache(space), has_stated_ceiling=True)
            seconds = time.process_time() - began
            # Where nothing passes, the user is left with the closest settings.
            settings = choice.settings or space.keenest(QUOTA, QUOTA)
            definitions = (
                space.definition_of(settings),
                seen.definition,
                littles_law(seen),
                fixed_count(seen),
            )
            row = [score(unseen, definition) for definition in definitions]
            for way, result in zip(WAYS, row, strict=True):
                results[way][name, wait, index] = result
            cells = "  ".join(f"{it.held}/{it.days} {it.waste:5.0%}" for it in row)
            text = f"{name[:16]:16} {wait:3} {index}  {cells}  {seconds:4.1f} s  {tuple(settings)}"
            text += f" x{choice.judge.margin.growth}"
            if "--grid" in words and not index and choice.settings and choice.forgone is None:
                gap, size = gap_to_grid(choice)
                gaps.append(gap)
                text += f"  {gap:.1%} over a grid of {size}"
            print(text, flush=True)
    report(results, gaps)


def report(results, gaps):
    print(f"\n{'':14} days held  halves held  median waste: all, and at each wait")
    for way, cases in results.items():
        held = [
            f"{sum(it.held for it in group)}/{sum(it.days for it in group)}"
            for long in (True, False)
            for group in [[it for it in cases.values() if (it.days > 1) == long]]
        ]
        # Each workload counts once at each wait, however many folds it has.
        pairs = itertools.groupby(cases.items(), key=lambda item: item[0][:2])
        wastes = {key: median(it.waste for _, it in group) for key, group in pairs}
        by_wait = (
            median(waste for key, waste in wastes.items() if key[1] == wait) for wait in WAITS
        )
        figures = " ".join(f"{waste:5.0%}" for waste in (median(wastes.values()), *by_wait))
        print(f"{way:14} {held[0]:>9}  {held[1]:>11}  {figures}")
    if gaps:
        print(f"Over the grid: median {median(gaps):.1%}, worst {max(gaps):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
