"""Splits a file into rows of cells: CSV, what `az -o table` prints, JSON records, or xlsx."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from ..definition import prose
from ..definition.errors import InputError, PlanError, UsageError
from .tables import MOST_ROWS, SAMPLE_ROWS, Kind, is_value, kind_of

# A line number, and the cells on that line.
Row = tuple[int, list[str]]

_LARGEST_UNZIPPED_BYTES = 64 * 2**20
_DELIMITERS = ",;\t|"
# A comment or a Markdown fence, but not a cell such as #1042 or a spreadsheet's #REF!.
_COMMENT = re.compile(r"#(?![\w/]+[!?]?$)|```")
# The spaces between cells, but not those inside a timestamp.
_SPACES = re.compile(r" +(?! |[0-9]{1,2}:[0-9]{2}|[AP]M\b|UTC\b|[-+][0-9]{2}:?[0-9]{2})")
# A last line for the CSV reader. A quote that is never closed would swallow it.
_END = "#\x03"
# What may stand around JSON: a comment, a Markdown fence, or a warning of az.
_AROUND_JSON = re.compile(r"\s*(?:(?://|```|WARNING:)[^\r\n]*\s*)*")
_JSON_START = re.compile(r'\{|\[\s*([\[{"\]]|[0-9.]+\s*[,\]])')
_SAMPLE_RECORDS = 5000


class Rows(NamedTuple):
    rows: Iterator[Row]
    delimiter: str = ","
    comments: Sequence[str] = ()


def too_many_rows(name: str) -> InputError:
    advice = "Give a shorter span, or a count for each minute."
    return InputError(f"{name} is over the limit of {MOST_ROWS:,} rows. {advice}")


def require_content(data: bytes, name: str) -> None:
    if not any(map(str.strip, _lines(data))):
        raise InputError(f"{name} is empty. Check whether the export failed.")


def _lines(data: bytes) -> io.TextIOWrapper:
    # Times and numbers are ASCII, so a title in another encoding does no harm.
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace")


def file_rows(data: bytes, name: str, sheet: str | None) -> Rows:
    """Return the rows of a text file or a workbook that are neither empty nor comments."""
    if data.startswith(b"PK\x03\x04"):
        # Numbers kept as text may be in any locale, as in a file with semicolons.
        return Rows(_workbook_rows(data, name, sheet), ";")
    if data.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        advice = "Save the sheet as CSV, or unpack the file."
        raise InputError(f"{name} is an xls file, a protected workbook or compressed. {advice}")
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_ROWS + SAMPLE_ROWS:
        raise too_many_rows(name)
    require_content(data, name)
    return _text_rows(_lines(data.rstrip(b"\x1a")), name)


def _text_rows(text: Iterable[str], name: str) -> Rows:
    rest = map(partial(unicodedata.normalize, "NFKC"), text)
    sample = list(islice(rest, SAMPLE_ROWS))
    lines: Iterable[str] = chain(sample, rest)
    for line in sample[1:]:
        if re.fullmatch(r"-{2,}( +-{2,})+\s*", line):
            return Rows(_aligned(lines, line))
    # Of two that fit equally, the later is rarer inside values.
    delimiter = max(reversed(_DELIMITERS), key=partial(_fit, sample))
    if not _fit(sample, delimiter) and _is_spaced(sample):
        delimiter, lines = "\t", (_SPACES.sub("\t", line.strip()) for line in lines)
    comments = [line for line in sample if line.startswith("#")]
    return Rows(_delimited(lines, delimiter, name), delimiter, comments)


def _is_spaced(sample: list[str]) -> bool:
    """Return whether the lines are a time and numbers with spaces between, as `uniq -c` prints."""
    rows = [_SPACES.split(line.strip()) for line in sample[1:] if line.strip()]
    return 2 * sum(len(cells) > 1 and all(map(is_value, cells)) for cells in rows) > len(rows)


def _fit(sample: list[str], delimiter: str) -> int:
    """Return how many rows the delimiter splits into one number of cells."""
    rows = csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
    try:
        widths = Counter(len(row) for row in rows if len(row) > 1 and not _COMMENT.match(row[0]))
    except csv.Error:
        return 0
    return max(widths.values(), default=0)


def _delimited(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Row]:
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                if _END in cells[-1] and cells != [_END]:
                    raise InputError(f"{name}, line {line}: a quote is never closed.")
                if not (cells[0].startswith(("#", "`")) and _is_comment(cells)):
                    yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{name}, line {line}: this is not CSV text.") from None


def _is_comment(cells: Sequence[str]) -> bool:
    return bool(_COMMENT.match(cells[0])) and Kind.DATE not in map(kind_of, cells[1:])


def _aligned(lines: Iterable[str], underlines: str) -> Iterator[Row]:
    starts = [found.start() for found in re.finditer("-+", underlines)]
    spans = [slice(start, end) for start, end in pairwise([*starts, None])]
    for number, line in enumerate(lines, 1):
        if line.strip() and line != underlines and not _COMMENT.match(line):
            yield number, [line[span].strip() for span in spans]


def is_json(data: bytes) -> bool:
    return bool(_JSON_START.match(_AROUND_JSON.sub("", _lines(data).read(2000), count=1)))


def json_documents(data: bytes, name: str) -> Iterator[Any]:
    """Return the documents of the file, which may have one, or one on each line."""
    text, decode, position = _lines(data).read(), json.JSONDecoder().raw_decode, 0
    try:
        while (around := _AROUND_JSON.match(text, position)) and around.end() < len(text):
            document, position = decode(text, around.end())
            yield document
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name}, {where}: not valid JSON.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} is nested too deeply, or has a number over 10^15.") from None


def record_rows(documents: Iterable[Any]) -> Iterator[Row]:
    """Return a header made of the records' keys, then a row for each record, numbered from 1."""
    records = chain.from_iterable(map(_records, documents))
    sample = list(islice(records, _SAMPLE_RECORDS))
    keys = list(dict.fromkeys(key for one in sample if isinstance(one, dict) for key in one))
    if keys:
        yield 0, keys
    no_text = {dict, list, type(None)}
    for number, record in enumerate(chain(sample, records), 1):
        if isinstance(record, dict):
            values: Iterable[Any] = map(record.get, keys)
        else:
            values = record if isinstance(record, list) else [record]
        yield number, ["" if type(value) in no_text else str(value).strip() for value in values]


def _records(document: Any) -> list[Any]:
    match document:
        case list():
            return document
        case {"tables": [{"columns": [*columns], "rows": [*rows]}, *_]}:  # A Kusto query's reply.
            return [[c.get("name") if isinstance(c, dict) else c for c in columns], *rows]
        case {"type": "Metric", "metric": _, "data": _}:  # k6 declares a metric before its points.
            return []
        case {"type": "Point", "metric": metric, "data": {**point}}:
            return [{"metric": metric, **point}]
    return [document]


def _workbook_rows(data: bytes, name: str, wanted: str | None) -> Iterator[Row]:
    import openpyxl

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > _LARGEST_UNZIPPED_BYTES:
            raise InputError(f"{name} is over the limit of 64 MiB unzipped. Save the sheet as CSV.")
        with warnings.catch_warnings():
            # They are about styles and extensions, which do not affect values.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            yield from _sheet_rows(_sheet(book.worksheets, name, wanted), name)
    except PlanError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(f"{name} is a damaged xlsx file. Save the sheet as CSV.") from None


def _sheet(sheets: list[Any], name: str, wanted: str | None) -> Any:
    def titles(some: list[Any]) -> str:
        return prose.candidates([prose.printable(sheet.title) for sheet in some])

    if wanted:
        for sheet in sheets:
            if sheet.title.strip().lower() == wanted.strip().lower():
                return sheet
        raise UsageError(f"--sheet: {name} has no sheet '{wanted}'. It has {titles(sheets)}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _has_table(_sheet_rows(sheet, name))]
    if len(tables) > 1:
        raise InputError(f"{name} has several tables. Pick one with --sheet: {titles(tables)}.")
    return (tables or visible)[0]


def _has_table(rows: Iterator[Row]) -> bool:
    """Return whether the rows hold more than notes, in which a label comes before each value."""
    filled = [[c for c in cells if kind_of(c) is not Kind.EMPTY] for _, cells in islice(rows, 100)]
    valued = [cells for cells in filled if any(map(is_value, cells))]
    return len(valued) > 10 or sum(is_value(cells[0]) for cells in valued) > 1


def _sheet_rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > MOST_ROWS:
            raise too_many_rows(name)
        if any(cells := ["" if cell.value is None else _cell_text(cell) for cell in row]):
            yield line, cells


def _cell_text(cell: Any) -> str:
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
