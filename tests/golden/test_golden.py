"""The whole result and page of varied commands. `make golden` writes them again, for review."""

import json
import os
import re
from pathlib import Path

import pytest

from azext_scaleplan.views import page_of
from azext_scaleplan.views.terminal import screen_rows
from dev.sandbox import ROOT

HERE = Path(__file__).parent
COMMANDS = dict(
    line.split(": ", 1)
    for line in (HERE / "commands.txt").read_text(encoding="utf-8").splitlines()
    if not line.startswith("#")
)


def reviewable(result):
    """Return indented JSON in which each innermost list or object is on one line."""
    text = json.dumps(result, indent=1, sort_keys=True)
    return (
        re.sub(r"[\[{]\n(?:.*[^\[{\n]\n)+? *[\]}]", lambda m: " ".join(m[0].split()), text) + "\n"
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_output(plan, monkeypatch, name):
    monkeypatch.chdir(ROOT)
    result = plan(COMMANDS[name])
    command = COMMANDS[name].split()[0].replace("-", "_")
    short, whole = (page_of(command, result, details=details) for details in (False, True))
    outputs = {".json": reviewable(result), ".txt": whole}
    if command in ("what_if", "propose"):
        outputs[".screen.txt"] = short
        assert screen_rows(short) <= 45
    for suffix, text in outputs.items():
        expected = HERE / "expected" / f"{name}{suffix}"
        if os.environ.get("WRITE_GOLDEN"):
            expected.write_text(text, encoding="utf-8")
        assert text == expected.read_text(encoding="utf-8")
