import argparse
import io
import json
import shlex
from types import SimpleNamespace

import pytest
from hypothesis import settings

from azext_scaleplan.cli import check, handlers, review
from azext_scaleplan.cli.flags import flags_of
from azext_scaleplan.views import page_of
from dev.in_process import cloud  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Plan:
    """Calls the command handlers without starting az. tests/integration uses the real one."""

    def __init__(self, folder, caplog):
        self.folder = folder
        self._caplog = caplog

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return shlex.quote(str(path))

    def __call__(self, line, definition=None):
        """The result, as it would be read back from JSON."""
        if definition is not None:
            line += f" --file {self.write('definition', definition)}"
        command, *words = shlex.split(line)
        parser = argparse.ArgumentParser()
        parser.add_argument("-g", dest="resource_group_name")
        for flag in flags_of(command):
            parser.add_argument(*flag.options, dest=flag.name, **flag.argument)
        endings = []
        context = SimpleNamespace(
            data={"safe_params": ["-o"]},
            config=SimpleNamespace(get=lambda *_: None, config_dir=str(self.folder)),
            register_event=lambda _event, callback: endings.append(callback),
            out_file=io.StringIO(),
        )
        handler = getattr(
            {"check": check, "review": review}.get(command, handlers),
            f"{command.replace('-', '_')}_scale",
        )
        result = handler(SimpleNamespace(cli_ctx=context), **vars(parser.parse_args(words)))
        self.exit_code = 0
        try:
            for ending in endings:
                ending()
        except SystemExit as stop:
            self.exit_code = stop.code
        return json.loads(json.dumps(result, allow_nan=False))

    def found(self, definition=None, flags=""):
        """What `check` finds, each as "severity code"."""
        findings = self(f"check {flags}", definition)["findings"]
        return [f"{finding['severity']} {finding['code']}" for finding in findings]

    def limits(self, definition=None, flags=""):
        """The name, minimum and maximum of all that `check` reads."""
        resources = self(f"check {flags}", definition)["resources"]
        return [(item["label"], item["minReplicas"], item["maxReplicas"]) for item in resources]

    def page(self, line, definition=None, details=True):
        return page_of(line.split()[0].replace("-", "_"), self(line, definition), details=details)

    def error(self, line, definition=None):
        """The exit code and the one line."""
        self._caplog.clear()
        with pytest.raises(SystemExit) as stop:
            self(line, definition)
        (message,) = self._caplog.messages
        assert "\n" not in message
        return stop.value.code, message


@pytest.fixture
def plan(tmp_path, caplog):
    return Plan(tmp_path, caplog)
