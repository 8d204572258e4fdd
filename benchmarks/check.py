"""Times `check` through the real az on 1, 1,000 and 10,000 apps, and on Bicep files.

python -m benchmarks.check [ROUNDS]
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml

from dev import sandbox
from dev.fake_arm import SUBSCRIPTION, FakeArm
from dev.samples import ENVIRONMENT, app, bus, cpu, cron, http, paged, template, usages, written

COUNTS = (1, 1000, 10_000)
PAGE_SIZE = 100
BICEP_FILES = 8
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


def main(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with FakeArm({}, extension_dir=sandbox.install(root / "az")) as env:
            scaling(env, root, rounds)
            if shutil.which("bicep"):
                compiling(env, root / "bicep", rounds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
