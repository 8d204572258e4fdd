"""Hands results and errors to az, with the right exit code."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from knack.events import EVENT_CLI_SUCCESSFUL_EXECUTE
from knack.log import get_logger

from ..definition.arm import Json
from ..definition.errors import PlanError, UsageError
from ..definition.prose import printable
from ..results.common import Answer
from . import inputs
from .flags import Options

EXIT_MISSED = 4
EXIT_INTERRUPTED = 130


@contextmanager
def errors_as_exits() -> Iterator[None]:
    """az has no error class that exits with 2, so all of ours exit here."""
    try:
        yield
    except PlanError as error:
        get_logger(__name__).error("%s", printable(str(error)))
        raise SystemExit(error.exit_code) from None
    except KeyboardInterrupt:
        get_logger(__name__).warning("Stopped.")
        raise SystemExit(EXIT_INTERRUPTED) from None


def write_bodies(answers: Sequence[Answer[Any]], loads: Sequence[Options]) -> None:
    files = {path: text for answer in answers for path, text in answer.files.items()}
    if not files:
        return
    from ..files.output import write_private

    sources = {
        Path(path).expanduser().resolve()
        for load in loads
        for path in inputs.files_of(load).values()
    }
    for path in files:
        if path == "-" or Path(path).expanduser().resolve() in sources:
            raise UsageError(f"--body-file cannot write {path}. Name a new file.")
    for path, text in files.items():
        write_private(path, text)


def deliver(cli_ctx: Any, command: str, options: Options, answers: Sequence[Answer[Any]]) -> Any:
    """What the handler returns: the data, or nothing after printing the page."""
    results = [answer.result for answer in answers]
    if command != "check" and options.report:
        from .reports import write_reports

        with errors_as_exits():
            write_reports(options.report, command, results)
    if any(answer.failed for answer in answers):
        # A handler cannot return an exit code, and raising would withhold the result.
        cli_ctx.register_event(EVENT_CLI_SUCCESSFUL_EXECUTE, lambda *_, **__: sys.exit(EXIT_MISSED))
    if options.emit and not options.pretty and not _asks_for_data(cli_ctx):
        text = "\n".join(_snippet(result) for result in results)
    elif options.pretty or (not _asks_for_data(cli_ctx) and cli_ctx.out_file.isatty()):
        from ..views import page_of
        from ..views.style import Style

        # az allows colour on a terminal, unless its core.no_color is set.
        style = Style(_encoding(cli_ctx), cli_ctx.enable_color and not os.environ.get("NO_COLOR"))
        text = "\n".join(page_of(command, result, style) for result in results)
    else:
        return results[0] if len(results) == 1 else results
    encoding = _encoding(cli_ctx)
    cli_ctx.out_file.write(text.encode(encoding, "backslashreplace").decode(encoding))
    return None


def _encoding(cli_ctx: Any) -> str:
    return getattr(cli_ctx.out_file, "encoding", None) or "utf-8"


def _snippet(result: Json) -> str:
    if result["snippet"] is None:
        get_logger(__name__).error("%s", printable(result["summary"]))
    return result["snippet"] or ""


def _asks_for_data(cli_ctx: Any) -> bool:
    given = cli_ctx.data.get("safe_params") or ()
    # az takes any prefix of an option, such as --out.
    return any(
        name == "-o" or "--output".startswith(name) or "--query".startswith(name) for name in given
    )
