"""Times every command through the real az, beside `az containerapp show` on the same server.

python -m benchmarks.commands [ROUNDS [WORD...]]     only the cases whose name has one of the words
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.running import METRICS, holder_id, metrics, working
from dev.samples import paged

from .check import LISTS, PAGE_SIZE
from .inputs import APPS, CALLS, DAYS, LOADS, by_the_minute, write_all

PEER = "containerapp show -n worker -g shop"
PLAN = "containerapp scale-plan"
LIVE = "-n worker -g shop"
WORK = "--concurrency 4 --processing-time 10s"
WHAT_IF = f"what-if -f worker.json {WORK}"
PROPOSE = f"propose -f worker.json {WORK}"
COUNTS = "--load counts.csv --max-wait 2m"
TOKENS = "--tokens-per-minute 900k --tokens-per-second 50"
SCALES = (1, 10)
# A run that takes this long is not repeated, since noise matters less to it.
LONG_SECONDS = 2.5
OF_APPS, OF_DAYS = f"{APPS} apps", f"{DAYS} days by the minute"

# The name, the usual size (or None if it has no other), and the command. {0} is a 0 at ten times.
CASES = [
    ("explain", None, f"explain {LIVE}"),
    ("explain --live", None, f"explain {LIVE} --live"),
    ("what-if, one reading", None, f"what-if {LIVE} --queue-depth 600"),
    (
        "propose, by formula",
        None,
        f"propose {LIVE} {WORK} --requests-per-minute 600 --history none",
    ),
    ("check", None, f"check {LIVE}"),
    ("explain, 4 rules", "100 replicas", "explain -f large.json"),
    ("explain, one of a JSON list", OF_APPS, "explain -f list.json -n app50"),
    ("check, JSON", OF_APPS, "check -f list.json"),
    ("check, YAML", OF_APPS, "check -f list.yaml"),
    ("check, a YAML file each", OF_APPS, "check -f yaml"),
    ("check, ARM template", OF_APPS, "check -f template.json"),
    ("check, Terraform plan", OF_APPS, "check -f terraform.json"),
    ("check, KEDA manifests", OF_APPS, "check -f keda.yaml"),
    ("check, Bicep", "1 file", "check -f bicep"),
    ("check --all", OF_APPS, "check --all"),
    ("check, page and SARIF", OF_APPS, "check -f list.json --pretty --report check.sarif"),
    ("what-if, backlog", "12,000 messages", f"{WHAT_IF} --queue-depth 12000{{0}}"),
    ("what-if, stream", "100,000 messages", f"{WHAT_IF} --arrival-rate 10 --duration 10000{{0}}"),
    (
        "what-if, job",
        "10,000 messages",
        f"what-if -f job.json {WORK} --arrival-rate 1 --duration 10000{{0}}",
    ),
    (
        "what-if, HTTP, approximated",
        "35 million requests",
        "what-if -f api.json --processing-time 100ms --request-rate 405 --duration 1{0}d",
    ),
    ("what-if, scenario", f"{LOADS} loads", f"{WHAT_IF} --scenario scenario.json"),
    ("what-if, readings", OF_DAYS, "what-if -f worker.json --readings readings.csv"),
    ("what-if, CSV counts", OF_DAYS, f"{WHAT_IF} {COUNTS}"),
    ("what-if, xlsx", OF_DAYS, f"{WHAT_IF} --load counts.xlsx --max-wait 2m"),
    ("what-if, Azure Monitor JSON", OF_DAYS, f"{WHAT_IF} --load monitor.json --max-wait 2m"),
    ("what-if --history", f"{DAYS} days", f"what-if {LIVE} {WORK} --history {DAYS}{{0}}d"),
    ("what-if, CSV of calls", f"{CALLS:,} rows", f"{WHAT_IF} --load calls.csv {TOKENS}"),
    ("what-if, JSON lines", f"{CALLS:,} rows", f"{WHAT_IF} --load calls.jsonl {TOKENS}"),
    *(
        (f"what-if, CSV counts, {flags}", OF_DAYS, f"{WHAT_IF} {COUNTS} {flags}")
        for flags in ("-o yaml", "-o table", "-o tsv", "--pretty", "--pretty --report a.html a.md")
    ),
    ("propose, burst", "1,200 messages", f"{PROPOSE} --burst 1200{{0}}@07:00 --drain-within 30m"),
    ("propose, stream", "6 a minute", f"{PROPOSE} --arrival-rate 6{{0}}/min --max-wait 2m"),
    ("propose, CSV counts", OF_DAYS, f"{PROPOSE} {COUNTS} --pretty --report b.html b.md"),
    ("propose --emit", None, f"{PROPOSE} --requests-per-minute 600 --emit bicep"),
]

# A process starts with the peak memory of its parent, so a small one starts az and measures it.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
with open("stdout", "wb") as output:
    code = subprocess.call(sys.argv[1:], stdout=output)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print([code, time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024) / 1e6])
"""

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


def measured(env, line, folder):
    """Seconds and megabytes. Exit 4 is a missed target, with a whole result."""
    command = [sys.executable, "-S", "-c", MEASURE, *sandbox.AZ, *line.split()]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, check=True)
    code, *figures = json.loads(done.stdout)
    if code not in (0, 4) or not (folder / "stdout").stat().st_size:
        raise SystemExit(f"az {line} failed:\n{done.stderr}")
    return figures


def routes_of(apps, url):
    path = f"{LISTS}/containerApps"
    return {
        **working(),
        holder_id() + METRICS: metrics(IncomingMessages=by_the_minute, CompleteMessage=120),
        f"{LISTS}/jobs": {"value": []},
        path: paged(path, apps, PAGE_SIZE, url),
    }


def run_all(env, root, cases, rounds):
    """The runs of each case and scale, and those of `show`, which come between them."""
    runs, peer = {}, []
    routes = {scale: routes_of(write_all(root / str(scale), scale), env.url) for scale in SCALES}
    # Taking turns spreads the machine's noise evenly.
    for turn in range(rounds):
        print(f"Round {turn + 1} of {rounds}", file=sys.stderr)
        for scale in SCALES:
            env.reset(routes[scale])
            folder = root / str(scale)
            for number, (name, size, line) in enumerate(cases):
                if number % 6 == 0:
                    peer.append(measured(env, PEER, folder))
                if size or scale == 1:
                    earlier = runs.setdefault((name, scale), [])
                    if not earlier or earlier[0][0] < LONG_SECONDS:
                        flags = line.format("0" * (scale > 1))
                        earlier.append(measured(env, f"{PLAN} {flags}", folder))
    return runs, peer


def print_table(cases, runs, peer):
    unit = statistics.median(spent for spent, _ in peer)

    def cells(figures):
        if not figures:
            return " | | "
        spent, megabytes = map(statistics.median, zip(*figures, strict=True))
        return f"{spent:.2f} | {spent / unit:.2f} | {megabytes:.0f}"

    print("| Command | Usual size | s | Times `show` | MB | At 10x: s | Times `show` | MB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    print(f"| az containerapp show | | {cells(peer)} | {cells(None)} |")
    for name, size, _ in cases:
        figures = " | ".join(cells(runs.get((name, scale))) for scale in SCALES)
        print(f"| {name} | {size or ''} | {figures} |")


def main(rounds, words):
    cases = [case for case in CASES if not words or any(word in case[0] for word in words)]
    if not shutil.which("bicep"):
        print("Bicep is left out: its compiler is not on the PATH.", file=sys.stderr)
        cases = [case for case in cases if "Bicep" not in case[0]]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with FakeArm(working(), extension_dir=sandbox.install(root / "az")) as env:
            # This also warms az's caches.
            loader = statistics.median(loader_milliseconds(env) for _ in range(5))
            print_table(cases, *run_all(env, root, cases, rounds))
    print(f"\nThe loader adds {loader:.1f} ms to `az containerapp show`.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3, sys.argv[2:])
