"""Hands results and errors to az, with the right exit code."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from knack.events import EVENT_CLI_SUCCESSFUL_EXECUTE
from knack.log import get_logger

from ..definition.errors import PlanError
from ..definition.prose import printable
from ..results.common import Answer
from . import inputs
from .flags import Options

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


def require_outputs(options: Options, loads: Sequence[Options]) -> None:
    """Refuse a file that may not be written before any time is spent, and any other is written."""
    if not (options.report or options.body_file):
        return
    from ..files.output import BODY, require_writable
    from .reports import require_reports

    used = _paths_used(loads)
    require_reports(options.report, used)
    if options.body_file:
        require_writable(BODY, options.body_file, [*used, *options.report])


def _paths_used(loads: Sequence[Options]) -> list[str]:
    return [path for load in loads for path in (*inputs.files_of(load).values(), *load.parameters)]


def write_outputs(
    command: str, options: Options, loads: Sequence[Options], answers: Sequence[Answer[Any]]
) -> None:
    if bodies := {path: text for answer in answers for path, text in answer.files.items()}:
        from ..files.output import BODY, require_writable, write_output

        for path in bodies:
            require_writable(BODY, path, [*_paths_used(loads), *options.report])
        for path, text in bodies.items():
            write_output(BODY, path, text)
    if options.report:
        from .reports import write_reports

        write_reports(options.report, command, [answer.result for answer in answers])


def deliver(cli_ctx: Any, command: str, options: Options, answers: Sequence[Answer[Any]]) -> Any:
    """Return the data for az to print, or print the page and return nothing."""
    results = [answer.result for answer in answers]
    exit_code = max(answer.exit_code for answer in answers)
    # A handler cannot return an exit code, and raising would withhold the result.
    cli_ctx.register_event(EVENT_CLI_SUCCESSFUL_EXECUTE, lambda *_, **__: _end(cli_ctx, exit_code))
    for omission in (item for answer in answers for item in answer.omissions if options.emit):
        get_logger(__name__).error("%s", "\n".join(map(printable, omission.splitlines())))
    if options.emit and not options.pretty and not _asks_for_data(cli_ctx):
        _write_exactly(cli_ctx, "\n".join(map(_snippet, answers)))
        return None
    if options.pretty or (
        not _asks_for_data(cli_ctx) and (options.details or cli_ctx.out_file.isatty())
    ):
        from ..views import page_of
        from ..views.style import Style

        # az allows colour on a terminal, unless its core.no_color is set.
        style = Style(_encoding(cli_ctx), cli_ctx.enable_color and not os.environ.get("NO_COLOR"))
        text = "\n".join(page_of(command, result, style, options.details) for result in results)
    else:
        return results[0] if len(results) == 1 else results
    encoding = _encoding(cli_ctx)
    with suppress(BrokenPipeError):
        cli_ctx.out_file.write(text.encode(encoding, "backslashreplace").decode(encoding))
    return None


def _end(cli_ctx: Any, exit_code: int) -> None:
    try:
        cli_ctx.out_file.flush()
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would flush again, and exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), cli_ctx.out_file.fileno())
    if exit_code:
        sys.exit(exit_code)


def _encoding(cli_ctx: Any) -> str:
    return getattr(cli_ctx.out_file, "encoding", None) or "utf-8"


def _snippet(answer: Answer[Any]) -> str:
    text: str | None = answer.result["snippet"]
    if text is None:
        get_logger(__name__).error("%s", printable(answer.result["summary"]))
    elif not text and not answer.omissions:
        get_logger(__name__).warning("The files already hold the proposal, so the patch is empty.")
    return text or ""


def _write_exactly(cli_ctx: Any, text: str) -> None:
    """Write UTF-8 with the line ends as they are, since a patch has to match its files."""
    with suppress(BrokenPipeError):
        cli_ctx.out_file.flush()
        cli_ctx.out_file.buffer.write(text.encode(errors="surrogateescape"))


def _asks_for_data(cli_ctx: Any) -> bool:
    given = cli_ctx.data.get("safe_params") or ()
    # az takes any prefix of an option, such as --out.
    return any(
        name == "-o" or "--output".startswith(name) or "--query".startswith(name) for name in given
    )
