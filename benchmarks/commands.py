"""Times each command through the real az, beside `az containerapp show` on the same server.

python -m benchmarks.commands [ROUNDS]
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.samples import ENVIRONMENT, app, bus, cpu, cron, http, revision, usages

PEER = "containerapp show -n worker -g shop"
PLAN = "containerapp scale-plan"
WORK = "--concurrency 4 --processing-time 10s"
TOKENS = "--tokens-per-minute 900k --tokens-per-message 1500"
LARGE = "-n large -g shop"
MONDAY = "2027-01-04T09:00Z"
CASES = {
    "explain": "explain -n worker -g shop",
    "explain, page": "explain -n worker -g shop --pretty",
    "explain, 4 rules to 1,000 replicas": f"explain {LARGE}",
    "explain, file": "explain --file worker.yaml",
    "what-if": "what-if -n worker -g shop --queue-depth 600",
    "what-if, 4 rules to 1,000 replicas": f"what-if {LARGE} --queue-depth 1M --at {MONDAY}",
    "propose": f"propose -n worker -g shop {WORK} {TOKENS}",
    "propose, burst over a day": f"propose {LARGE} {WORK} --burst 1M@07:00 --drain-within 20h",
    "one of 1,000 apps, JSON": "explain --file list.json -n app500",
    "one of 1,000 apps, YAML": "explain --file list.yaml -n app500",
    "a day of readings, by the minute": "what-if --file worker.yaml --readings day.csv",
    "30 days of readings, by the minute": "what-if --file worker.yaml --readings month.csv",
}

# Runs az with a clock around all that it spends on finding and loading this extension.
LOADER_PROBE = """
import runpy, sys, time
import azure.cli.core.commands as commands
spent, load = [], commands._load_extension_command_loader
def timed(*args):
    start = time.perf_counter()
    try:
        return load(*args)
    finally:
        spent.append(time.perf_counter() - start)
commands._load_extension_command_loader = timed
try:
    runpy.run_module("azure.cli", run_name="__main__")
finally:
    print(len(spent), sum(spent), file=sys.stderr)
"""


def write_inputs(folder):
    (folder / "worker.yaml").write_text(yaml.safe_dump(app(bus())))
    apps = [app(bus(), http(), name=f"app{number}") for number in range(1000)]
    (folder / "list.json").write_text(json.dumps(apps, indent=2))
    (folder / "list.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(apps))))
    draw = random.Random(1).expovariate
    for name, days in (("day", 1), ("month", 30)):
        rows = (f"{minute * 60},{int(draw(1 / 200))}\n" for minute in range(days * 1440))
        (folder / f"{name}.csv").write_text("seconds,orders\n" + "".join(rows))


def seconds(env, line, folder):
    start = time.perf_counter()
    done = env.az(*line.split(), cwd=folder)
    if done.returncode:
        raise SystemExit(f"az {line} failed:\n{done.stderr}")
    return time.perf_counter() - start


def loader_milliseconds(env):
    command = [sys.executable, "-c", LOADER_PROBE, *PEER.split()]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    loads, spent = done.stderr.split()[-2:]
    if loads != "1":
        raise SystemExit("The probe did not see az load the extension.")
    return float(spent) * 1000


def main(rounds):
    worker = app(bus())
    large = app(bus(), http(), cpu(), cron(), name="large", maxReplicas=1000)
    routes = {f"{ENVIRONMENT}/usages": usages(1000, 3)}
    for document in (worker, large):
        routes[document["id"]] = document
        routes[f"{document['id']}/revisions"] = {"value": [revision(document, "new")]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        with FakeArm(routes, extension_dir=sandbox.install(folder / "az")) as env:
            lines = {"az containerapp show": PEER}
            lines |= {name: f"{PLAN} {line}" for name, line in CASES.items()}
            # Taking turns spreads the machine's noise evenly. The first round warms caches.
            times = [
                [seconds(env, line, folder) for line in lines.values()] for _ in range(rounds + 1)
            ]
            loader = statistics.median(loader_milliseconds(env) for _ in range(rounds))
    medians = [statistics.median(column) for column in zip(*times[1:], strict=True)]
    print("| Command | Seconds | Times `show` |\n|---|---|---|")
    for name, median in zip(lines, medians, strict=True):
        print(f"| {name} | {median:.3f} | {median / medians[0]:.2f} |")
    print(f"\nThe loader adds {loader:.1f} ms to `az containerapp show`.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 15)
