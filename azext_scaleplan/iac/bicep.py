"""Compiles Bicep with the user's own compiler, which is never downloaded here."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..definition.errors import InputError, UsageError
from ..files.documents import parse
from .bicep_text import BicepText, shown
from .contents import Contents, Options
from .templates.parameters import values_in
from .templates.reading import template_contents

LONGEST_COMPILE_SECONDS = 300

_DIAGNOSTIC = re.compile(r"^(.+)\((\d+),(\d+)\) : Error ([\w-]+):", re.MULTILINE)
# The compiler's own messages quote the source, which may be secret.
_CAUSES = {
    "BCP091": "a file that it names cannot be read",
    "BCP190": "a registry module has not been restored; leave out --no-restore, or run "
    "`az bicep restore`",
    "BCP192": "a registry module cannot be fetched",
    "BCP258": "a required parameter has no value",
    "BCP338": "a parameter cannot be evaluated",
    "BCP427": "an environment variable that it reads is not set",
}


def bicep_contents(path: str, options: Options) -> Contents:
    """Of a .bicep or .bicepparam file."""
    given = options.parameters
    file = path if path.lower().endswith(".bicepparam") else given.bicepparam or path
    text = BicepText(file)
    has_values = file.lower().endswith(".bicepparam")
    if not has_values:
        template = _compile("build", file, options)
    else:
        if text.used and file != path and Path(text.used).resolve() != Path(path).resolve():
            raise UsageError(f"{file} is for {text.used}, not for {path}.")
        built = json.loads(_compile("build-params", file, options))
        template = built.get("templateJson")
        if not template:
            raise InputError(f"{file} names no template that can be read. Give the template.")
        given = given.over(values_in(parse(built["parametersJson"], file)))
    (document,) = parse(template, file).documents
    contents = template_contents(file, document, given, partial(BicepText.excerpts, text))
    if has_values:
        contents.resources = [replace(item, parameter_file=file) for item in contents.resources]
    return contents


def piped_bicep_contents(text: str, name: str, options: Options) -> Contents:
    """The compiler takes only a file whose name ends in .bicep."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.bicep")
        path.write_text(text, encoding="utf-8")
        try:
            (document,) = parse(_compile("build", str(path), options), name).documents
        except InputError as error:
            raise InputError(
                str(error).replace(shown(path), name).replace(str(path), name)
            ) from None
    locate = partial(BicepText.excerpts, BicepText(name, text))
    return template_contents(name, document, options.parameters, locate)


def _compile(verb: str, path: str, options: Options) -> str:
    compiler = shutil.which("bicep", path=options.compiler_path)
    if not compiler:
        raise InputError(f"Reading {path} takes the Bicep CLI. Run `az bicep install`.")
    # An absolute path cannot be taken for an option.
    file = os.path.abspath(Path(path).expanduser())  # noqa: PTH100
    command = [compiler, verb, file, "--stdout"]
    # A compiler that may restore goes online even with nothing to fetch, so that comes second.
    done = _run([*command, "--no-restore"], path)
    if done.returncode and "Error BCP190" in done.stderr and options.restore:
        done = _run(command, path)
    if done.returncode == 0 and done.stdout.lstrip().startswith("{"):
        return done.stdout
    details = f"For details, run `bicep {verb} {path}`."
    errors = _DIAGNOSTIC.findall(done.stderr)
    if not errors:
        raise InputError(
            f"{compiler} gave no template, with exit code {done.returncode}. {details}"
        )
    # BCP104 says only that a module has an error, which is listed too.
    where, line, column, code = min(errors, key=lambda error: error[3] == "BCP104")
    cause = f": {_CAUSES[code]}" if code in _CAUSES else ""
    raise InputError(
        f"{shown(where)}, line {line}, column {column}: Bicep error {code}{cause}. {details}"
    )


def _run(command: list[str], path: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LONGEST_COMPILE_SECONDS,
            check=False,
            encoding="utf-8-sig",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        limit = f"the limit of {LONGEST_COMPILE_SECONDS} s"
        raise InputError(f"Bicep did not compile {path} within {limit}.") from None
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror}.") from None
