"""Measures the approximation for large loads against the message-by-message simulation.

python -m benchmarks.approximation [SEED]
"""

import math
import random
import statistics
import sys
import tempfile
from pathlib import Path

from azext_scaleplan.simulation.messages import draw_messages
from azext_scaleplan.simulation.outcome import Outcome
from azext_scaleplan.simulation.run import simulate
from dev.experiments import experiment
from dev.samples import app, bus, http

CASES, MESSAGES = 60, 1_000_000


def random_load(draw, folder):
    """Steady, with bursts, or recorded with a daily cycle and surges."""
    rate, shape = draw.choice([1, 4, 20, 100, 500]), draw.choice(["steady", "bursts", "recorded"])
    span = round(MESSAGES / rate)
    if shape == "recorded":
        path, surge = folder / "load.csv", 1
        rows = ["seconds,count"]
        for second in range(0, span, 60):
            surge = 4 if draw.random() < 0.003 else 1 + (surge - 1) * 0.9
            cycle = 1 + 0.7 * math.sin(2 * math.pi * second / min(span, 86400))
            rows.append(f"{second},{round(60 * rate * cycle * surge)}")
        path.write_text("\n".join(rows))
        return rate, f"--load {path}"
    burst = f" --burst {rate * 600}@00:20" * (shape == "bursts")
    return rate, f"--arrival-rate {rate} --duration {span}{burst}"


def random_case(draw, folder):
    rate, load = random_load(draw, folder)
    is_http = "--burst" not in load and draw.random() < 0.4
    seconds = draw.choice([0.05, 0.5, 3] if is_http else [0.2, 2, 10, 30])
    concurrency = max(draw.choice([1, 4, 16]), math.ceil(rate * seconds / 200))
    target = concurrency * draw.choice([1, 1, 2, 5])
    if is_http:
        target = max(1, round(concurrency / min(1, seconds) * draw.choice([0.5, 0.8])))
    maximum = math.ceil(rate * seconds / concurrency * draw.choice([2.5, 4])) + 1
    document = app((http if is_http else bus)(target), maxReplicas=maximum)
    return experiment(document, f"{load} --processing-time {seconds} --concurrency {concurrency}")


def figures(prepared, seed, weight):
    run = simulate(prepared.config(), draw_messages(prepared.demand, seed, weight))
    waits = Outcome(run, prepared.scenario.goals).everything
    return run.billed.area(0, run.end_seconds), waits.at(95)


def main(seed):
    draw, rows = random.Random(seed), {"approximation": [], "another seed": []}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(CASES):
            prepared = random_case(draw, Path(folder))
            cost, wait = figures(prepared, 0, 1)
            # The sample is as thin as it would be if the load went on for a week or a month.
            scaled_up = draw.choice([7, 30]) * 86400 / prepared.demand.span_seconds
            weight = min(max(4, round(scaled_up)), 350)
            for name, run in zip(rows, [(0, weight), (1, 1)], strict=True):
                other_cost, other_wait = figures(prepared, *run)
                # In units of the stated error: 15%, or 5 s where that is more.
                gap = 0 if wait == other_wait else abs(other_wait - wait) / max(5, 0.15 * wait)
                rows[name].append((abs(other_cost / cost - 1), gap))
    print(
        "| Against the exact run | Cost: median error | Within 5% | Worst | p95 within 15% or 5 s |"
    )
    print("|---|---|---|---|---|")
    for name, errors in rows.items():
        costs, gaps = zip(*errors, strict=True)
        print(
            f"| {name} | {statistics.median(costs):.1%} | {sum(cost <= 0.05 for cost in costs)} of "
            f"{CASES} | {max(costs):.1%} | {sum(gap <= 1 for gap in gaps)} of {CASES} |"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
