"""Compares the model with a real load test, through the real az.

python -m benchmarks.accuracy FOLDER

FOLDER holds requests.json, replicas.json and response-time.json, as `az monitor metrics list` saved
them for labs/metrics-load-test of github.com/yeongseon/azure-container-apps-practical-guide (MIT).
Its app had the settings of APP.
"""

import json
import sys
import tempfile
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.running import METRICS, deployed
from dev.samples import app, http

APP = app(http(20), minReplicas=2, maxReplicas=10)
FILES = {"Requests": "requests", "Replicas": "replicas", "ResponseTime": "response-time"}
SEEDS = range(5)


def accuracy(env, *words):
    done = env.az("containerapp", "scale-plan", "what-if", "--ids", APP["id"], *words)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)["accuracy"]


def row(name, report):
    seconds = report["replicaSeconds"]
    cells = (
        name,
        f"{report['withinOnePercent']}% of {report['minutes']}",
        f"{report['busyWithinOnePercent']}% of {report['busyMinutes']}",
        f"{seconds['predicted']:,} for {seconds['measured']:,} ({seconds['errorPercent']:+}%)",
        report["betterRamp"] or "neither",
    )
    print(f"| {' | '.join(cells)} |")


def main(folder):
    paths = {metric: str(folder / f"{name}.json") for metric, name in FILES.items()}
    replies = {metric: json.loads(Path(path).read_bytes()) for metric, path in paths.items()}
    routes = deployed(APP, 2)
    routes[APP["id"] + METRICS] = lambda request: (
        200,
        replies.get(request.query["metricnames"], {"value": []}),
    )
    print("| Input | Minutes within one | Busy minutes | Replica-seconds | Better ramp |")
    print("|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeArm(routes, extension_dir=sandbox.install(Path(scratch))) as env,
    ):
        files = ("--load", paths["Requests"], "--measured", paths["Replicas"])
        row("`--load`, `--measured`, 100 ms", accuracy(env, *files, "--processing-time", "100ms"))
        reports = [accuracy(env, "--history", "2h", "--seed", str(seed)) for seed in SEEDS]
    for seed, report in zip(SEEDS, reports, strict=True):
        row(f"`--history 2h`, seed {seed}", report)
    print(json.dumps({key: reports[0][key] for key in ("partings", "notes")}, indent=2))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]).resolve())
