"""Times `propose` on recorded loads through the real az, beside `az containerapp show`.

python -m benchmarks.search [ROUNDS]
"""

import math
import random
import statistics
import sys
import tempfile
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.running import working

from .commands import LIVE, PEER, PLAN, WORK, measured

LOADS = {"A week of 100,000": (7, 100_000), "A month of 10 million": (30, 10_000_000)}
WAITS = ("30s", "2m", "10m")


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


def main(rounds):
    print("| Load | `--max-wait` | s | Times `show` | MB |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with FakeArm(working(), extension_dir=sandbox.install(folder / "az")) as env:
            for name, size in LOADS.items():
                (folder / "load.csv").write_text(counts_csv(*size))
                for wait in WAITS:
                    line = f"{PLAN} propose {LIVE} {WORK} --load load.csv --max-wait {wait}"
                    peer = statistics.median(measured(env, PEER, folder)[0] for _ in range(5))
                    runs = [measured(env, line, folder) for _ in range(rounds)]
                    spent, megabytes = map(statistics.median, zip(*runs, strict=True))
                    cells = f"{spent:.1f} | {spent / peer:.1f} | {megabytes:.0f}"
                    print(f"| {name} | {wait} | {cells} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
