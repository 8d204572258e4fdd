"""Reads the rows of one sheet of an xlsx workbook, as text."""

import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

from ..definition import prose
from ..definition.errors import InputError, PlanError, UsageError
from .cells import VALUES, kind_of
from .rows import MOST_ROWS, Row, too_many_rows

LARGEST_UNZIPPED_BYTES = 64 * 2**20
_SAMPLE_ROWS = 100


def workbook_rows(data: bytes, name: str, wanted: str | None) -> Iterator[Row]:
    import openpyxl

    with _readable(name):
        unzipped = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unzipped > LARGEST_UNZIPPED_BYTES:
            raise InputError(f"{name} is over the limit of 64 MiB unzipped. Save the sheet as CSV.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        yield from _rows(_sheet(book.worksheets, name, wanted), name)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    with warnings.catch_warnings():
        # About styles and extensions, which do not affect values.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            yield
        except PlanError:
            raise
        except Exception:  # openpyxl passes on whatever its zip and XML parsers raise.
            raise InputError(f"{name} is not a sound xlsx file. Save the sheet as CSV.") from None


def _sheet(sheets: list[Any], name: str, wanted: str | None) -> Any:
    def titles(some: list[Any]) -> str:
        return prose.candidates([prose.printable(sheet.title) for sheet in some])

    if wanted:
        for sheet in sheets:
            if sheet.title.strip().lower() == wanted.strip().lower():
                return sheet
        raise UsageError(f"--sheet: {name} has no sheet '{wanted}'. It has {titles(sheets)}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _has_table(sheet, name)]
    if len(tables) > 1:
        raise InputError(f"{name} has several tables. Pick one with --sheet: {titles(tables)}.")
    return (tables or visible)[0]


def _has_table(sheet: Any, name: str) -> bool:
    """Whether two rows have values and no label before them, as notes and summaries have."""
    rows = [
        [kind for kind in map(kind_of, cells) if kind]
        for _, cells in islice(_rows(sheet, name), _SAMPLE_ROWS)
    ]
    plain = sum(kinds[0] in VALUES for kinds in rows if kinds)
    return plain > 1 or sum(any(kind in VALUES for kind in kinds) for kinds in rows) > 10


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > MOST_ROWS:
            raise too_many_rows(name)
        cells = ["" if cell.value is None else _text(cell) for cell in row]
        if any(cells):
            yield line, cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if type(value) in (int, float):
        if "%" in cell.number_format:
            return f"{value * 100:.6f}%"
        # A fourth decimal keeps 1.234 from looking like thousands.
        return f"{value}0" if str(value)[-4:-3] == "." and "e" not in str(value) else str(value)
    return unicodedata.normalize("NFKC", str(value)).strip()
