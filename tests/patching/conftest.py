import subprocess
import textwrap

import pytest

from azext_scaleplan.definition.changes import Changes, Proposed, changed
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.iac.batch import read_resources
from azext_scaleplan.iac.contents import FileOptions
from azext_scaleplan.iac.patching.patch import Sources, patch_of
from azext_scaleplan.iac.templates.parameters import read_parameters

SETTINGS = {
    "low": "minReplicas",
    "high": "maxReplicas",
    "cooldown": "cooldownPeriod",
    "polling": "pollingInterval",
}


class Repository:
    """A git repository that is the working folder."""

    def __init__(self, folder):
        self.folder = folder
        self.git("init", "-q")

    def git(self, *words, text=b""):
        done = subprocess.run(["git", *words], input=text, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)

    def contents(self):
        files = (path for path in self.folder.rglob("*") if ".git" not in path.parts)
        return {path: path.read_bytes() for path in files if path.is_file()}

    def patch(self, path, name=None, parameters=(), rule=None, **wanted):
        """The patch for the settings, the `target` and `activation`, and other Changes."""
        options = FileOptions(read_parameters(parameters), restore=False)
        resources = read_resources(path, options=options)
        (resource,) = [item for item in resources if not name or item.is_called(name)]
        changes = Changes(
            settings={key: wanted.pop(word) for word, key in SETTINGS.items() if word in wanted},
            thresholds={k: str(wanted.pop(k)) for k in ("target", "activation") if k in wanted},
            rule_name=rule,
            **wanted,
        )
        current, before = read_definition(resource), self.contents()
        proposal = Proposed(current, changed(current, changes))
        patch = patch_of([proposal], Sources([path], parameters, options))
        assert self.contents() == before
        return patch

    def applied(self, *arguments, **wanted):
        """Apply the patch with git, and return its file names and its changed lines."""
        patch = self.patch(*arguments, **wanted)
        assert not patch.unplaced, patch.unplaced[0].message
        self.git("apply", text=patch.diff.encode())
        lines = (line for line in patch.diff.splitlines() if not line.startswith("---"))
        return "".join(f"{it.removeprefix('+++ b/')}\n" for it in lines if it[:1] in "+-")

    def refusal(self, *arguments, **wanted):
        patch = self.patch(*arguments, **wanted)
        assert patch.diff == ""
        return patch.unplaced[0].message


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Repository(tmp_path)
