"""Scores `check --file .` on public repositories, through the real az.

python -m benchmarks.repositories LIST CHECKOUTS

LIST is a JSON array of {repo, format, expect}. Each item of `expect` has an app's name or
null, its minReplicas and maxReplicas, and the type and target of each rule that is written.
CHECKOUTS holds each repository in a folder called OWNER+NAME.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm

from .check import cpu_seconds


def is_match(expected, found):
    def written_rules(item):
        rules = (rule for rule in item["rules"] if not rule.get("implicit"))
        return Counter((rule["type"], rule["target"]) for rule in rules)

    return (
        expected["name"] in (None, found["name"], found["label"])
        and all(expected[key] == found[key] for key in ("minReplicas", "maxReplicas"))
        and written_rules(expected) == written_rules(found)
    )


def count_matched(expected, found):
    """Return how many expected apps each have a resource of their own that matches."""
    left = list(found)
    for item in sorted(expected, key=lambda item: item["name"] is None):
        match = next((resource for resource in left if is_match(item, resource)), None)
        if match:
            left.remove(match)
    return len(found) - len(left)


def score(env, entries, checkouts):
    print("| Repository | Format | Expected | Matched | Read | Skipped | Exit | CPU seconds |")
    print("|---|---|---|---|---|---|---|---|")
    settled, right, silent = Counter(), Counter(), []
    for entry in entries:
        folder = checkouts / entry["repo"].replace("/", "+")
        if not folder.is_dir():
            raise SystemExit(f"{folder} is missing.")
        start = cpu_seconds()
        words = ["containerapp", "scale-plan", "check", "--no-restore", "--file", "."]
        done = env.az(*words, cwd=folder, timeout=600)
        spent = cpu_seconds() - start
        result = json.loads(done.stdout or '{"resources": [], "skipped": []}')
        expected, found, skipped = entry["expect"], result["resources"], result["skipped"]
        matched = count_matched(expected, found)
        kind = entry["format"].partition("-")[0]
        settled[kind] += bool(expected)
        right[kind] += bool(expected) and matched == len(expected)
        if done.returncode == 0 and len(found) < max(len(expected), 1) and not skipped:
            silent.append(entry["repo"])
        cells = [entry["repo"], entry["format"], len(expected), matched, len(found), len(skipped)]
        print("|", " | ".join(map(str, [*cells, done.returncode, f"{spent:.1f}"])), "|", flush=True)
    kinds = ", ".join(f"{kind} {right[kind]} of {settled[kind]}" for kind in +settled)
    print(f"\nRead right: {right.total()} of {settled.total()} that settle their apps ({kinds}).")
    print(f"Passed with an app unmentioned: {', '.join(silent) or 'none'}.\n")


def main(arguments):
    if len(arguments) != 2:
        raise SystemExit(__doc__)
    entries, checkouts = json.loads(Path(arguments[0]).read_text()), Path(arguments[1])
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeArm({}, extension_dir=sandbox.install(Path(scratch))) as env,
    ):
        score(env, entries, checkouts)


if __name__ == "__main__":
    main(sys.argv[1:])
