"""Runs `propose -n worker` on workers whose numbers it is not told, and scores it on the next week.

python -m benchmarks.workers [--first SEED] [--count N] [--kinds KIND...] [--no-proposals]
python -m benchmarks.workers --speed

The metrics and the next week come from the SimPy model, through dev/workers.py. Even seeds give no
target, and odd ones give --max-wait.
"""

import argparse
import math
import resource
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.in_process import connected
from dev.workers import Hidden, played, simulated
from tests.conftest import Plan

from .commands import LIVE, PEER, PLAN

# The measurement was developed on lower seeds.
FIRST_SEED = 2000
KINDS = ("queue", "storage", "http", "job")
WAIT_SECONDS, ALLOWANCE_SECONDS = 180, 3
NEAR, MOST_TIMES_SHOW = 0.2, 20
TARGETS = {"near": 5 / 6, "in range": 0.9, "held": 0.95, "dearer": 0.1}


class Score(NamedTuple):
    is_near: bool = False
    is_in_range: bool = False
    # Whether the history gave an upper bound, without which the value is only a floor.
    is_bounded: bool = False
    # For each day of the next week that had work. Empty if nothing was proposed.
    held: tuple = ()
    # Over the cost of the proposal that is made with the true numbers.
    dearer: float | None = None


def true_throughput(hidden):
    starting = hidden.startup if hidden.kind == "job" else 0
    return hidden.concurrency / (hidden.seconds + starting)


def settings_of(result):
    """Return a proposal as the SimPy model takes it."""
    proposed = result["proposed"]
    rule, *sweeps = proposed["rules"]
    settings = {
        "minimum": proposed["minReplicas"],
        "maximum": proposed["maxReplicas"],
        "polling": proposed["pollingInterval"],
        "cooldown": proposed["cooldownPeriod"],
        "target": rule["target"],
        "activation": rule["activation"],
    }
    if sweeps:
        _, sweep = result["scale"]["rules"]
        # It ends at a minute of the hour, such as 1 or 1-59/5.
        end = sweep.get("custom", sweep)["metadata"]["end"].split()[0]
        settings["sweep"] = 60 * int(end.partition("/")[2] or 60), 60 * int(end.partition("-")[0])
    for change in result["changes"]:
        if change["setting"] in ("terminationGracePeriodSeconds", "replicaTimeout"):
            settings["grace"] = change["to"]
    return {key: value for key, value in settings.items() if value is not None}


def daily_waits(model):
    """Return the 95th percentile of each day. A message that is never done waits for ever."""
    days = defaultdict(list)
    for arrival, wait in zip(model.case.arrivals, model.waits, strict=True):
        # The week's last hour has no time to be finished in.
        if arrival < model.env.now - 3600:
            days[arrival // 86400].append(wait)
    return [sorted(waits)[math.ceil(0.95 * len(waits)) - 1] for waits in days.values()]


def days_held(hidden, result, waits):
    """Return whether each day of the next week meets the target that the proposal states.

    Where that is today's service, a day is also held if the present settings do no better on it.
    """
    (target,) = (it for it in result["outcome"]["proposed"]["targets"] if it["name"] == "maxWait")
    limits = [target["limit"]] * len(waits)
    if not hidden.seed % 2 and max(waits) > target["limit"]:
        present = daily_waits(played(hidden, week=1))
        limits = [max(target["limit"], wait + ALLOWANCE_SECONDS) for wait in present]
    return tuple(wait <= limit for wait, limit in zip(waits, limits, strict=True))


def score(plan, cloud, hidden, with_proposals):
    cloud.reset(simulated.__wrapped__(hidden).routes())
    line = f"propose {LIVE}" + (f" --max-wait {WAIT_SECONDS}" if hidden.seed % 2 else "")
    try:
        result = plan(line if with_proposals else f"what-if {LIVE} --history 7d")
    except SystemExit:
        return Score()
    if not (rate := result["worker"]["throughputPerReplica"]) or rate["source"] == "default":
        return Score()
    truth = true_throughput(hidden)
    measured = Score(
        is_near=abs(rate["value"] / truth - 1) <= NEAR,
        is_in_range=rate["low"] <= truth <= (rate["high"] or math.inf),
        is_bounded=rate["high"] is not None,
    )
    if not with_proposals or not result["feasible"]:
        return measured
    week = played(hidden, week=1, **settings_of(result))
    measured = measured._replace(held=days_held(hidden, result, daily_waits(week)))
    told = plan(
        f"{line} --processing-time {hidden.seconds} --concurrency {hidden.concurrency} "
        f"--startup-time {hidden.startup} --processing-cv {hidden.spread}"
    )
    if not told["feasible"]:
        return measured
    is_same = settings_of(told) == settings_of(result)
    best = week if is_same else played(hidden, week=1, **settings_of(told))
    return measured._replace(dearer=week.billed_seconds() / best.billed_seconds() - 1)


def report(name, scores):
    """Print one row, and return the targets that it misses."""
    days = [held for it in scores for held in it.held]
    dearer = [it.dearer for it in scores if it.dearer is not None]
    bounded = [it for it in scores if it.is_bounded]
    near, in_range = sum(it.is_near for it in scores), sum(it.is_in_range for it in scores)
    cells = [
        name,
        len(scores),
        near,
        f"{sum(it.is_near for it in bounded)} of {len(bounded)}",
        in_range,
        sum(bool(it.held) for it in scores),
        f"{sum(days)} of {len(days)}",
        f"{median(dearer):+.1%}, {max(dearer):+.1%}" if dearer else "",
    ]
    print(f"| {' | '.join(map(str, cells))} |")
    met = {
        "near": near >= TARGETS["near"] * len(scores),
        "in range": in_range >= TARGETS["in range"] * len(scores),
        "held": sum(days) >= TARGETS["held"] * len(days),
        "dearer": median(dearer or [0]) <= TARGETS["dearer"],
    }
    return [f"{name}: {target}" for target, is_met in met.items() if not is_met]


def accuracy(seeds, kinds, with_proposals):
    scores = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        plan = Plan(Path(scratch), caplog=None)
        with connected(plan) as cloud:
            for kind in kinds:
                for seed in seeds:
                    found = score(plan, cloud, Hidden.drawn(seed, kind), with_proposals)
                    print(kind, seed, found, flush=True)
                    scores[kind].append(found)
    print(
        "\n| Kind | Workers | Within 20% | Of those with an upper bound | In range | Proposed "
        "| Days held | Extra cost: median, worst |\n|---|---|---|---|---|---|---|---|"
    )
    return [missed for kind, found in scores.items() for missed in report(kind, found)]


def cpu_seconds(env, command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = env.az(*command.split())
    if done.returncode:
        raise SystemExit(done.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def speed(seeds):
    """Time the real az on the first three workers that have 100,000 messages."""
    workers = [it for it in map(Hidden.drawn, seeds) if it.messages == 100_000][:3]
    print("| Seed | show, CPU seconds | propose | Times show |\n|---|---|---|---|")
    worst = 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeArm({}, extension_dir=sandbox.install(Path(scratch))) as env,
    ):
        for hidden in workers:
            env.reset(simulated(hidden).routes())
            show = median(cpu_seconds(env, PEER) for _ in range(5))
            own = min(cpu_seconds(env, f"{PLAN} propose {LIVE}") for _ in range(2))
            print(f"| {hidden.seed} | {show:.2f} | {own:.1f} | {own / show:.1f} |", flush=True)
            worst = max(worst, own / show)
    return [f"over {MOST_TIMES_SHOW} times show"] if worst > MOST_TIMES_SHOW else []


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--first", type=int, default=FIRST_SEED)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS[:1])
    parser.add_argument("--no-proposals", action="store_true")
    parser.add_argument("--speed", action="store_true")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.count)
    missed = speed(seeds) if given.speed else accuracy(seeds, given.kinds, not given.no_proposals)
    if missed:
        raise SystemExit(f"Missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
