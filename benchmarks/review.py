"""Times `review` through the real az, with 100 ms added to each reply of the loopback server.

python -m benchmarks.review [APPS...]     the sizes of the live estates; default: 20 200
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from dev import sandbox
from dev.estates import group_of
from dev.fake_arm import FakeArm
from dev.running import working
from dev.samples import app, bus, written
from dev.workers import Hidden, simulated

from .commands import PEER, PLAN, measured
from .search import counts_csv

DELAY_SECONDS = 0.1
GATED_APPS = 20
# A larger estate repeats these workers under other names.
SEEDS = range(700, 720)


def watched(env, line, folder):
    """Return the result, the seconds, and the most megabytes of az and its processes together."""
    start, peak = time.perf_counter(), 0
    with (folder / "result.json").open("w") as output:
        run = psutil.Popen([*sandbox.AZ, *line.split()], env=env, cwd=folder, stdout=output)
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [run, *run.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.2)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, line)
    seconds = time.perf_counter() - start
    return json.loads((folder / "result.json").read_text()), seconds, peak / 1e6


def time_live(env, folder, sizes):
    weeks = [simulated(Hidden.drawn(seed)) for seed in SEEDS]
    print("| Live apps | With a proposal | Requests | s | MB |\n|--:|--:|--:|--:|--:|")
    for size in sizes:
        env.reset(group_of({f"app{n}": weeks[n % len(weeks)] for n in range(size)}))
        env.delay(DELAY_SECONDS)
        result, seconds, megabytes = watched(env, f"{PLAN} review -g shop", folder)
        proposed = sum(row["saving"] is not None for row in result["apps"])
        cells = f"{proposed} | {len(env.requests):,} | {seconds:.1f} | {megabytes:.0f}"
        print(f"| {size} | {cells} |", flush=True)


def time_gate(env, folder):
    (folder / "infra").mkdir()
    for number in range(GATED_APPS):
        document = written(app(bus(4), name=f"app{number}", minReplicas=1, maxReplicas=20))
        (folder / f"infra/app{number}.json").write_text(json.dumps(document))
        (folder / f"week{number}.csv").write_text(counts_csv(7, 100_000 - number))
    loads = {
        "An hour at 2 a second": lambda _: {"arrival-rate": "2/s"},
        "A daily burst of 2,000": lambda _: {"burst": "2k@09:00", "drain-within": "30m"},
        "A week of 100,000 from a CSV file": lambda number: {"load": f"week{number}.csv"},
    }
    env.reset(working())
    env.delay(DELAY_SECONDS)
    print(f"\n| The gate on {GATED_APPS} apps, each with | s | Times `show` |\n|---|--:|--:|")
    for name, load in loads.items():
        scenario = {
            "version": 2,
            "concurrency": 4,
            "processing-time": "10s",
            "tokens-per-message": 1000,
            "max-wait": "5m",
            "quota": "gpt",
            "quotas": {"gpt": {"tokens-per-minute": "20M"}},
            "apps": {f"app{number}": load(number) for number in range(GATED_APPS)},
        }
        (folder / "estate.json").write_text(json.dumps(scenario))
        peer = statistics.median(measured(env, PEER, folder)[0] for _ in range(5))
        line = f"{PLAN} review --file infra --scenario estate.json"
        seconds = statistics.median(measured(env, line, folder)[0] for _ in range(3))
        if not json.loads((folder / "stdout").read_text())["passed"]:
            raise SystemExit(f"The gate failed on: {name}")
        print(f"| {name} | {seconds:.1f} | {seconds / peer:.1f} |", flush=True)


def main(sizes):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with FakeArm({}, extension_dir=sandbox.install(folder / "az")) as env:
            time_live(env, folder, sizes)
            time_gate(env, folder)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20, 200])
