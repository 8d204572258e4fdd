"""Fits settings on one part of each recorded workload, and scores them on the rest.

python -m benchmarks.proposals WORKLOADS [--grid] [NAME...]
python -m benchmarks.proposals --schedules
"""

import itertools
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from azext_scaleplan.analysis.evaluation import Evaluation
from azext_scaleplan.analysis.prepared import PreparedScenario
from azext_scaleplan.apply.application import Delivery
from azext_scaleplan.commands.propose_request import ProposeRequest, problem_of
from azext_scaleplan.definition.changes import Changes, changed
from azext_scaleplan.definition.environment import Environment
from azext_scaleplan.optimizer.evaluator import Evaluator
from azext_scaleplan.optimizer.samples import Margin
from azext_scaleplan.optimizer.selection import descent_of, select
from azext_scaleplan.optimizer.space import Space
from azext_scaleplan.simulation.cost import Usage
from azext_scaleplan.simulation.meter import Meter
from dev.experiments import experiment
from dev.samples import app, bus, http
from dev.weeks import rush_csv

WAITS = (30, 120, 600)
CONCURRENCY = 4
# An environment's default quota of 100 cores, at half a core each.
QUOTA = 200
# The search has its own seeds, and scoring uses none of them.
SEED = 7000
TOKENS = "--processing-time 0.5 --prompt-tokens-per-second 5000 --tokens-per-second 50"
# The flags of each trace, and its rows in a week. A trace with none lasts an hour.
WORKLOADS = {
    "nasa-http-fortnight-1min": ("--processing-time 10", 10080),
    "nab-tweets-aapl-5min": ("--processing-time 10", 2016),
    "nab-elb-requests-5min": ("--processing-time 30", 2016),
    "azure-llm-2023-conv": (TOKENS, None),
    "azure-llm-2023-code": (TOKENS, None),
    "mooncake-conversation": (TOKENS, None),
}
WAYS = ("propose", "rule of thumb", "Little's law")


class Result(NamedTuple):
    days: int
    held: int
    held_if_slower: int
    # Cost above that of the pure busy time, as a share of the latter.
    waste: float


def folds(path, week_rows):
    """Each week and the next, as text; or the two halves of what is shorter, both ways round."""
    heading, *rows = path.read_text().splitlines()
    size = week_rows if week_rows and len(rows) >= 3 * week_rows else (len(rows) + 1) // 2
    parts = ["\n".join([heading, *rows[at : at + size]]) for at in range(0, len(rows), size)]
    return [parts, parts[::-1]] if len(parts) == 2 else list(itertools.pairwise(parts))


def prepared(document, load, line):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "load.csv")
        path.write_text(load)
        return experiment(document, f"--load {path} {line}")


def searched(seen, **permissions):
    """Return the space, and what the search of `propose` finds in it."""
    definition = seen.definition
    request = ProposeRequest(
        definition, definition, Changes(), [seen.scenario], Environment(), Delivery(), **permissions
    )
    problem = problem_of(request)
    space = Space(problem.tuning, problem.loads())
    return space, select(space, Evaluator(space), Margin.usual(space.loads, bare_threshold=False))


def tried(unseen, definition, slower=1):
    scenario = replace(unseen.scenario, worker=replace(unseen.scenario.worker, seed=SEED))
    trial = PreparedScenario.of(definition, scenario)
    rows = trial.demand.row_seconds
    demand = replace(
        trial.demand,
        processing_seconds=trial.demand.processing_seconds * slower,
        row_seconds=rows and [seconds * slower for seconds in rows],
    )
    return Evaluation.of(replace(trial, demand=demand))


def days_held(evaluation):
    """A run that loses a message holds on no day."""
    outcome, goals = evaluation.outcome, evaluation.outcome.goals
    held = sum(day.at(goals.percentile) <= goals.max_wait for day in outcome.days.values())
    return 0 if outcome.run.lost else held


def score(unseen, definition):
    evaluation = tried(unseen, definition)
    run, tariff = evaluation.outcome.run, evaluation.prepared.tariff
    busy = sum(run.messages.services) / CONCURRENCY
    pure = tariff.total(Usage(Meter(1), Meter(0), 0, busy))
    until = max(run.messages.span_seconds, run.last_finish)
    return Result(
        days=len(evaluation.outcome.days),
        held=days_held(evaluation),
        held_if_slower=days_held(tried(unseen, definition, slower=1.25)),
        waste=tariff.total(Usage(run.billed, run.idle, 0, until)) / pure - 1,
    )


def littles_law(seen):
    target = CONCURRENCY * seen.scenario.goals.max_wait / seen.demand.processing_seconds
    return changed(seen.definition, Changes(thresholds={"target": str(max(1, int(target)))}))


def gap_to_grid(space, found):
    """How much dearer the proposal is than the cheapest of a grid that passes the same tests."""
    ours, training = found
    cost = descent_of(space, training, ours.max_replicas).cost
    targets = sorted({*space.target.values[::-2], ours.target})
    most = max(4, 2 * ours.min_replicas)
    grid = []
    for minimum, target in itertools.product(range(0, most + 1, 1 + most // 12), targets):
        usual = replace(
            space.usual(min(minimum, ours.max_replicas), ours.max_replicas), target=target
        )
        timers = itertools.product(space.cooldown.values[::2], space.polling.values)
        grid += (
            [usual]
            if minimum
            else [
                replace(usual, cooldown_seconds=cooldown, polling_seconds=polling)
                for cooldown, polling in timers
            ]
        )
    cheaper = sorted((it for it in grid if space.allows(it) and cost(it) < cost(ours)), key=cost)
    best = next(filter(training.confirms, cheaper), ours)
    return cost(ours) / cost(best) - 1, len(grid)


def on_traces(folder, *words):
    names = [name for name in WORKLOADS if any(word in name for word in words)] or WORKLOADS
    results, gaps = {way: {} for way in WAYS}, []
    document = app(bus(CONCURRENCY), maxReplicas=QUOTA)
    for name, wait in itertools.product(names, WAITS):
        flags, week_rows = WORKLOADS[name]
        line = f"{flags} --concurrency {CONCURRENCY} --max-wait {wait} --core-quota {QUOTA / 2}"
        for index, parts in enumerate(folds(Path(folder, f"{name}.csv"), week_rows)):
            seen, unseen = (prepared(document, part, line) for part in parts)
            began = time.process_time()
            space, found = searched(seen)
            seconds = time.process_time() - began
            # Where nothing passes, the user is left with the closest settings.
            settings = found.settings or space.with_highest_minimum(QUOTA)
            others = seen.definition, littles_law(seen)
            row = [score(unseen, it) for it in (space.definition_of(settings), *others)]
            for way, result in zip(WAYS, row, strict=True):
                results[way][name, wait, index] = result
            cells = "  ".join(
                f"{it.held},{it.held_if_slower}/{it.days} {it.waste:5.0%}" for it in row
            )
            values = [*vars(settings).values()][:-1]
            text = f"{name[:16]:16} {wait:3} {index}  {cells}  {seconds:4.1f} s  {values}"
            if "--grid" in words and not index and found.settings:
                gap, size = gap_to_grid(space, found)
                gaps.append(gap)
                text += f"  {gap:.1%} over a grid of {size}"
            print(text, flush=True)
    report(results, gaps)


def report(results, gaps):
    print("\nDays held, and if 25% slower; halves held, and if slower; median waste, and by wait")
    for way, cases in results.items():
        held = [
            f"{sum(getattr(it, key) for it in group)}/{sum(it.days for it in group)}"
            for long in (True, False)
            for group in [[it for it in cases.values() if (it.days > 1) == long]]
            for key in ("held", "held_if_slower")
        ]
        # Each workload counts once at each wait, however many folds it has.
        pairs = itertools.groupby(cases.items(), key=lambda item: item[0][:2])
        wastes = {key: median(it.waste for _, it in group) for key, group in pairs}
        by_wait = (
            median(waste for key, waste in wastes.items() if key[1] == wait) for wait in WAITS
        )
        figures = " ".join(f"{waste:5.0%}" for waste in (median(wastes.values()), *by_wait))
        print(f"{way:14} {' '.join(f'{it:>8}' for it in held)}  {figures}")
    if gaps:
        print(f"Over the grid: median {median(gaps):.1%}, worst {max(gaps):.1%}")


def on_rushes(count=8):
    """Compare a schedule with the best plain settings, on made-up rushes and slow starts.

    In a rush that lasts over 20 times the start-up, 95% are in time with nothing kept warm.
    """
    savings = []
    for seed in range(SEED, SEED + count):
        draw = random.Random(seed)
        seconds, busy = draw.choice([2, 5, 10]), draw.choice([4, 6, 10])
        peak = busy * CONCURRENCY * 60 / seconds
        shape = {
            "quiet": peak * draw.choice([0, 0.01, 0.03]),
            "hour": draw.choice([7, 8.5, 9, 13.25]),
            "minutes": draw.choice([20, 30, 45]),
            "seed": seed,
        }
        rule, startup = draw.choice([bus(5), http(12)]), draw.choice([120, 180, 240])
        line = (
            f"--processing-time {seconds} --concurrency {CONCURRENCY} --startup-time {startup} "
            "--max-wait 20"
        )
        seen, *unseen = (
            prepared(app(rule, minReplicas=busy), rush_csv(peak, **shape, **more), line)
            for more in ({}, {"week": 1}, {"week": 1, "early": 10})
        )
        plain, scheduled = (
            space.definition_of(found.settings)
            for rules in (False, True)
            for space, found in [searched(seen, allow_lower_min=True, allow_new_rules=rules)]
        )
        before, after = (tried(unseen[0], it) for it in (plain, scheduled))
        savings.append(1 - after.monthly_cost / before.monthly_cost)
        print(
            f"{seed} {rule['name']:6} {before.monthly_cost:7.2f} -> {after.monthly_cost:7.2f} "
            f"{savings[-1]:4.0%}  held {days_held(after)}/{len(after.outcome.days)}, "
            f"{days_held(tried(unseen[1], scheduled))} if early",
            flush=True,
        )
    print(f"Saving: median {median(savings):.0%}, least {min(savings):.0%}")


if __name__ == "__main__":
    if sys.argv[1:] == ["--schedules"]:
        on_rushes()
    else:
        on_traces(*sys.argv[1:])
