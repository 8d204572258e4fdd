"""Measures the share of changes that `--emit patch` places in whole repositories.

    python -m benchmarks.patches REPOSITORY...

Each kind of change is tried on every app whose value is known, in its first environment, and
`git apply --check` has to take the patch. No file is changed, and no module is restored.
Bicep that does not compile is left out, since `propose` refuses it.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from azext_scaleplan.definition.changes import Changes, Proposed, changed
from azext_scaleplan.definition.errors import PlanError
from azext_scaleplan.definition.model import Definition
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.iac.batch import read_batch
from azext_scaleplan.iac.contents import FileOptions
from azext_scaleplan.iac.patching.origins import bicep_template
from azext_scaleplan.iac.patching.patch import Sources, patch_of

CRON = {"timezone": "UTC", "start": "0 8 * * *", "end": "0 9 * * *", "desiredReplicas": "1"}


def changes_for(app: Definition) -> Iterator[tuple[str, Changes]]:
    for setting in ("maxReplicas", "minReplicas", "pollingInterval"):
        if (value := app.settings[setting]) is not None:
            yield setting, Changes(settings={setting: value + 1})
    for rule in [it for it in app.rules if it.name and it.target and it.scaler.target_keys][:1]:
        target = {"target": str(int(rule.target or 0) + 1)}
        yield "target", Changes(rule_name=rule.name, thresholds=target)
    if app.has_all_rules:
        yield "new rule", Changes(rule_name="warm", rule_type="cron", metadata=CRON)


def outcomes() -> Iterator[tuple[str, str | None]]:
    """Yield the kind of each change in the working folder, and why it was not placed."""
    options = FileOptions(restore=False)
    found = read_batch(["."], options, False, ())
    broken = {item.source for item in found.skipped if item.fails_run}
    resources = [item for item in found.resources if bicep_template(item) not in broken]
    firsts = {item.app_key: item for item in reversed(resources) if not item.other_trigger}
    proposals: dict[str, list[Proposed]] = {}
    for app in map(read_definition, firsts.values()):
        for kind, changes in changes_for(app):
            try:
                proposals.setdefault(kind, []).append(Proposed(app, changed(app, changes)))
            except PlanError:
                continue
    for kind, wanted in proposals.items():
        patch = patch_of(wanted, Sources(["."], options=options))
        if patch.diff:
            check = ["git", "apply", "--check", "--whitespace=nowarn"]
            subprocess.run(check, input=patch.diff.encode(), check=True)
        yield from ((kind, item.message) for item in patch.unplaced)
        yield from [(kind, None)] * (len(wanted) - len(patch.unplaced))


def main() -> None:
    tried, placed = Counter[str](), Counter[str]()
    for folder in [Path(word).resolve() for word in sys.argv[1:]]:
        os.chdir(folder)
        start, found = time.process_time(), list(outcomes())
        tried.update(kind for kind, _ in found)
        placed.update(kind for kind, refusal in found if not refusal)
        count, seconds = sum(not refusal for _, refusal in found), time.process_time() - start
        print(f"{folder.name}: {count} of {len(found)}, in {seconds:.1f} s of CPU without Bicep's")
        print("".join(f"  {kind}: {refusal}\n" for kind, refusal in found if refusal), end="")
    for kind, count in tried.items():
        print(f"{kind}: {placed[kind]} of {count}")


if __name__ == "__main__":
    main()
