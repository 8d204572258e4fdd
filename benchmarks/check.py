"""Times `check` through the real az on 1, 1,000 and 10,000 apps, and on Bicep and Terraform.

python -m benchmarks.check [ROUNDS]
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml

from dev import sandbox
from dev.fake_arm import SUBSCRIPTION, FakeArm
from dev.samples import (
    APPS,
    ENVIRONMENT,
    app,
    bus,
    cpu,
    cron,
    http,
    paged,
    template,
    usages,
    written,
)

from .terraform_files import APP_COUNT, terraform_files

COUNTS = (1, 1000, 10_000)
PAGE_SIZE = 100
BICEP_FILES = 8
TERRAFORM_ROUNDS = 7
MOST_TIMES_SHOW = 3
LISTS = f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.App"
SOURCES = {
    "One JSON file": "--file list.json",
    "One YAML file": "--file list.yaml",
    "A JSON file each": "--file json",
    "A YAML file each": "--file yaml",
    "One ARM template": "--file template.json",
    "The loopback server": "--all",
}
BICEP = """resource app 'Microsoft.App/containerApps@2024-03-01' = {
  name: 'app%d'
  location: resourceGroup().location
  properties: { template: { scale: { minReplicas: 1 } } }
}
"""


def estate(count):
    """A mix of apps. Half have a finding, whose line must be looked up."""
    kinds = ([bus()], [http(), cpu()], [bus(identity="system"), cron()], [bus(1), http()])
    apps = [app(*kinds[number % 4], name=f"app{number}") for number in range(count)]
    return json.loads(json.dumps(apps))  # Without shared parts, which YAML would alias.


def write_inputs(folder, apps):
    def as_yaml(document):
        return yaml.dump(document, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))

    for kind, dump in (("json", lambda item: json.dumps(item, indent=2)), ("yaml", as_yaml)):
        (folder / kind).mkdir(parents=True)
        (folder / f"list.{kind}").write_text(dump(apps))
        for document in apps:
            (folder / kind / f"{document['name']}.{kind}").write_text(dump(written(document)))
    (folder / "template.json").write_text(json.dumps(template(*map(written, apps)), indent=2))


def seconds(env, flags, folder, count):
    start = time.perf_counter()
    done = env.az("containerapp", "scale-plan", "check", *flags.split(), cwd=folder)
    spent = time.perf_counter() - start
    if done.returncode or len(json.loads(done.stdout)["resources"]) != count:
        raise SystemExit(f"check {flags} did not pass {count} apps:\n{done.stderr}")
    return spent


def scaling(env, root, rounds):
    estates = {count: estate(count) for count in COUNTS}
    for count, apps in estates.items():
        write_inputs(root / str(count), apps)
    times = {(name, count): [] for name in SOURCES for count in COUNTS}
    # The added time of 1,000 is a small difference, so its two ends take turns, and more of them.
    path = f"{LISTS}/containerApps"
    routes = {f"{LISTS}/jobs": {"value": []}, f"{ENVIRONMENT}/usages": usages(100, 3)}
    for _ in range(rounds):
        for name, flags in SOURCES.items():
            for count in (*COUNTS[:2] * 2, COUNTS[2], *COUNTS[:2] * 2):
                env.reset({**routes, path: paged(path, estates[count], PAGE_SIZE, env.url)})
                times[name, count].append(seconds(env, flags, root / str(count), count))
    print("| Apps from | 1 | 1,000 | 10,000 | 1,000 over 1 | Added time, 10,000 over 1,000 |")
    print("|---|---|---|---|---|---|")
    for name in SOURCES:
        one, many, most = (statistics.median(times[name, count]) for count in COUNTS)
        ratios = f"{many / one:.2f} | {(most - one) / (many - one):.1f}"
        print(f"| {name} | {one:.2f} | {many:.2f} | {most:.2f} | {ratios} |")


def compiling(env, folder, rounds):
    folder.mkdir()
    for number in range(BICEP_FILES):
        (folder / f"app{number}.bicep").write_text(BICEP % number)
    one, many = (
        statistics.median(seconds(env, f"--file {path}", folder, count) for _ in range(rounds))
        for path, count in (("app0.bicep", 1), (".", BICEP_FILES))
    )
    print(f"\nOne Bicep file takes {one:.2f} s, and {BICEP_FILES} take {many:.2f} s.")


def cpu_seconds():
    """Return what the finished child processes have used, Bicep's compiler included."""
    times = os.times()
    return times.children_user + times.children_system


def timed(env, *words, **options):
    start = cpu_seconds()
    done = env.az("containerapp", *words, **options)
    spent = cpu_seconds() - start
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return spent, json.loads(done.stdout)


def time_terraform(env, folder):
    env.reset({f"{APPS}/worker": app(bus())})
    for name, text in terraform_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shows, checks = [], []
    for _ in range(TERRAFORM_ROUNDS):
        shows.append(timed(env, "show", "--ids", f"{APPS}/worker")[0])
        spent, result = timed(env, "scale-plan", "check", "--file", ".", cwd=folder)
        checks.append(spent)
        read = {item["name"] for item in result["resources"] if item["maxReplicas"] == 30}
        if len(read) != APP_COUNT:
            raise SystemExit(f"check read {len(read)} of {APP_COUNT} apps.")
    show, check = statistics.median(shows), statistics.median(checks)
    print(
        f"100 Terraform files take {check:.2f} s of CPU, which is {check / show:.2f} times the "
        f"{show:.2f} s of `az containerapp show`. The goal is at most {MOST_TIMES_SHOW} times.\n"
    )


def main(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with FakeArm({}, extension_dir=sandbox.install(root / "az")) as env:
            time_terraform(env, root / "terraform")
            scaling(env, root, rounds)
            if shutil.which("bicep"):
                compiling(env, root / "bicep", rounds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
