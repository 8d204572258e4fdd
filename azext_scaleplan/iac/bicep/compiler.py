"""Compiles Bicep with the user's own compiler, which is never downloaded here."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ...definition.arm import Json
from ...definition.inventory import Skipped
from ...files.documents import parse
from ...files.text import expanded
from ..contents import FileOptions
from .source import BicepFile, shown

LONGEST_COMPILE_SECONDS = 300

_DIAGNOSTIC = re.compile(r"^(.+)\((\d+),(\d+)\) : Error ([\w-]+):", re.MULTILINE)
# The compiler's own messages quote the source, which may be secret.
_CAUSES = {
    "BCP190": "a registry module has not been restored; leave out --no-restore, or run "
    "`az bicep restore`",
    "BCP192": "a registry module cannot be fetched; run `az bicep restore` to see why",
    "BCP091": "a file that it names cannot be read",
}
# These say only that another declaration or a module has an error, which is listed too.
_CONSEQUENCES = ("BCP062", "BCP104")


class Compiler:
    """Compiles each file once, side by side with the others."""

    def __init__(self, options: FileOptions) -> None:
        self._program = shutil.which("bicep", path=options.compiler_path)
        self._may_restore = options.restore
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._results: dict[BicepFile, Future[Json | Skipped]] = {}
        self._processes: list[subprocess.Popen[str]] = []

    def start(self, file: BicepFile) -> "Future[Json | Skipped]":
        """Begin to compile. The result is the template, or why there is none."""
        if file not in self._results:
            self._results[file] = self._pool.submit(self._compile, file)
        return self._results[file]

    def stop(self) -> None:
        """End what still runs, so that Ctrl-C need not wait for it."""
        self._may_restore = False
        self._pool.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.kill()

    def _compile(self, file: BicepFile) -> Json | Skipped:
        if file.path.lower().endswith((".bicep", ".bicepparam")):
            # An absolute path cannot be taken for an option.
            return self._compile_at(os.path.abspath(expanded(file.path)), file)  # noqa: PTH100
        # The compiler takes only a file whose name ends in .bicep.
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input.bicep")
            path.write_text(file.text, encoding="utf-8")
            return self._compile_at(str(path), file)

    def _compile_at(self, path: str, file: BicepFile) -> Json | Skipped:
        name = file.path
        if not self._program:
            return Skipped(name, f"Reading {name} takes the Bicep CLI.", "Run `az bicep install`.")
        verb = "build-params" if file.is_parameter_file else "build"
        command = [self._program, verb, path, "--stdout"]
        details = f"For details, run `bicep {verb} {name}`."
        try:
            # A compiler that may restore goes online even with nothing to fetch.
            exit_code, output, log = self._run([*command, "--no-restore"])
            if exit_code and "Error BCP190" in log and self._may_restore:
                exit_code, output, log = self._run(command)
        except subprocess.TimeoutExpired:
            limit = f"the limit of {LONGEST_COMPILE_SECONDS} s"
            return Skipped(name, f"Bicep did not compile {name} within {limit}.", details)
        except OSError as error:
            return Skipped(name, f"Cannot run {self._program}: {error.strerror}.", details)
        if exit_code == 0 and output.lstrip().startswith("{"):
            text = json.loads(output).get("templateJson") if file.is_parameter_file else output
            if text:
                template: Json = parse(text, name).documents[0]
                return template
        if not (errors := _DIAGNOSTIC.findall(log)):
            reason = f"{self._program} gave no template for {name}, with exit code {exit_code}."
            return Skipped(name, reason, details)
        where, line, column, code = min(errors, key=lambda error: _rank(error[3]))
        place = f"{name if where == path else shown(where)}, line {line}, column {column}"
        cause = f": {_CAUSES[code]}" if code in _CAUSES else ""
        own_line = int(line) if where == path else None
        return Skipped(name, f"{place}: Bicep error {code}{cause}.", details, own_line)

    def _run(self, command: list[str]) -> tuple[int, str, str]:
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8-sig",
            errors="replace",
            # In a run this short, .NET's profile-guided optimisation costs more than it saves.
            env={"DOTNET_TieredPGO": "0", **os.environ},
        ) as process:
            self._processes.append(process)
            try:
                output, log = process.communicate(timeout=LONGEST_COMPILE_SECONDS)
            finally:
                process.kill()
        return process.returncode, output, log


def _rank(code: str) -> int:
    """Return 0 for the error that is most likely the cause of the others."""
    known = [*_CAUSES]
    return known.index(code) if code in known else len(known) + (code in _CONSEQUENCES)
