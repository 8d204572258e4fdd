"""Times `propose` on recorded loads through the real az, beside `az containerapp show`.

python -m benchmarks.search [ROUNDS [WORD...]]     only the cases whose name has one of the words
"""

import json
import math
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.running import working
from dev.samples import app, bus, http, job
from dev.weeks import rush_csv

from .commands import LIVE, PEER, PLAN, WORK, measured

WEEK = f"{LIVE} {WORK} --load week.csv"
CASES = {
    **{f"A week of 100,000, wait {it}": f"{WEEK} --max-wait {it}" for it in ("30s", "2m", "10m")},
    "The same with no target": WEEK,
    "A week of 1 million, slow start": (
        f"{LIVE} {WORK} --load million.csv --max-wait 30s --startup-time 3m"
    ),
    "A week of rushes, with a schedule": (
        "-f api.json --load rush.csv --concurrency 10 --processing-time 200ms --max-wait 1s "
        "--startup-time 45s --allow-lower-min --allow-new-rules"
    ),
    "A job at 10 a second for a day": (
        "-f job.json --arrival-rate 10 --duration 1d --concurrency 1 --processing-time 30s "
        "--max-wait 5m"
    ),
    "A month of 10 million": f"{LIVE} {WORK} --load month.csv --max-wait 2m",
}


def counts_csv(days, total):
    """By the minute: a daily cycle, quiet weekends, noise, and now and then a surge."""
    draw, weights = random.Random(days), []
    for minute in range(days * 1440):
        cycle = 0.1 + math.sin(math.pi * minute / 1440) ** 2
        weekend = 0.5 if minute // 1440 % 7 > 4 else 1
        surge = 5 if draw.random() < 0.001 else 1
        weights.append(cycle * weekend * surge * draw.lognormvariate(0, 0.3))
    scale = total / sum(weights)
    rows = (f"{minute * 60},{round(weight * scale)}\n" for minute, weight in enumerate(weights))
    return "seconds,messages\n" + "".join(rows)


def write_inputs(folder):
    files = {
        "week.csv": counts_csv(7, 100_000),
        "million.csv": counts_csv(7, 1_000_000),
        "month.csv": counts_csv(30, 10_000_000),
        "rush.csv": rush_csv(peak=12_000, quiet=200),
        "api.json": json.dumps(app(http(30), minReplicas=8)),
        "job.json": json.dumps(job(bus(1), parallelism=10, maxExecutions=100)),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


def cpu_seconds(env, line, folder):
    """Unlike the time that passes, this depends little on what else the machine does."""
    before = os.times()
    measured(env, line, folder)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main(rounds="1", *words):
    print("| Load | CPU s | Times `show` |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch))
        with FakeArm(working(), extension_dir=sandbox.install(folder / "az")) as env:
            for name, flags in CASES.items():
                if words and not any(word in name for word in words):
                    continue
                peer, spent = (
                    statistics.median(cpu_seconds(env, line, folder) for _ in range(count))
                    for line, count in ((PEER, 3), (f"{PLAN} propose {flags}", int(rounds)))
                )
                print(f"| {name} | {spent:.1f} | {spent / peer:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
