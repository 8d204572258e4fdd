"""Splits text into rows of cells: CSV with any common delimiter, or what `az -o table` prints."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, pairwise

from ..definition.errors import InputError
from .cells import VALUES, kind_of

MOST_ROWS = 2_000_000

# A line number, and the cells on that line.
Row = tuple[int, list[str]]

_DELIMITERS = (",", ";", "\t", "|")
_SAMPLE_LINES = 200
# A comment or a Markdown fence, but not a spreadsheet's #N/A or #REF!.
_REMARK = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)|```")
_UNDERLINES = re.compile(r"-{2,}( +-{2,})*\s*")
# But not those inside a timestamp.
_SPACES = re.compile(r" +(?! |[0-9]{1,2}:[0-9]{2}|[AP]M\b|UTC\b|[-+][0-9]{2}:?[0-9]{2})")
_END = "#\x03"


def too_many_rows(name: str) -> InputError:
    return InputError(
        f"{name} is over the limit of {MOST_ROWS:,} rows. Give a shorter span, or a count for "
        "each minute."
    )


def lines_of(data: bytes, name: str) -> Iterator[str]:
    """Decoded a little at a time, since the whole text would double the memory in use."""
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_ROWS + _SAMPLE_LINES:
        raise too_many_rows(name)
    # Times and numbers are ASCII, so a title in another encoding does no harm.
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace")


def require_content(data: bytes, name: str) -> None:
    if not any(map(str.strip, lines_of(data, name))):
        raise InputError(f"{name} is empty. If a command wrote it, see whether that failed.")


def text_rows(data: bytes, name: str) -> tuple[str, Iterator[Row]]:
    """The delimiter, and the rows that are neither empty nor comments."""
    require_content(data, name)
    lines = map(partial(unicodedata.normalize, "NFKC"), lines_of(data.rstrip(b"\x1a"), name))
    sample = list(islice(lines, _SAMPLE_LINES))
    rule = next((line for line in sample[1:] if _UNDERLINES.fullmatch(line)), "")
    if " " in rule.strip():
        return ",", _aligned(chain(sample, lines), rule)
    delimiter = max(_DELIMITERS, key=lambda mark: _fit(sample, mark))
    if not _fit(sample, delimiter)[0] and _is_spaced(sample):
        tabbed = (_SPACES.sub("\t", line.strip()) for line in chain(sample, lines))
        return "\t", _delimited(tabbed, "\t", name)
    return delimiter, _delimited(chain(sample, lines), delimiter, name)


def _is_spaced(sample: list[str]) -> bool:
    """Whether the lines are a time and numbers with spaces between, as `uniq -c` prints."""
    rows = [_SPACES.split(line.strip()) for line in sample[1:] if line.strip()]
    return 2 * sum(len(r) > 1 and all(kind_of(c) in VALUES for c in r) for r in rows) > len(rows)


def _fit(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows share one width above 1, then how rare the delimiter is inside values."""
    try:
        rows = csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1 and not _REMARK.match(row[0]))
    except csv.Error:
        widths = Counter()
    return max(widths.values(), default=0), _DELIMITERS.index(delimiter)


def _delimited(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Row]:
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                if cells[-1].endswith(_END) and cells != [_END]:
                    raise InputError(f"{name}, line {line + 1}: a quote is never closed.")
                if not _REMARK.match(cells[0]):
                    yield line + 1, cells
            line = reader.line_num
    except csv.Error:
        raise InputError(f"{name}, line {line + 1}: this is not CSV text.") from None


def _aligned(lines: Iterable[str], rule: str) -> Iterator[Row]:
    starts = [found.start() for found in re.finditer("-+", rule)]
    spans = [slice(start, end) for start, end in pairwise([*starts, None])]
    for number, line in enumerate(lines, 1):
        if line.strip() and line != rule and not _REMARK.match(line):
            yield number, [line[span].strip() for span in spans]
