"""Reads JSON exports: one document, or a record on each line. Records become rows."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ..definition.errors import InputError
from ..files.documents import too_deep
from .rows import Row, lines_of

_SAMPLE_RECORDS = 5000
_NO_TEXT = {dict, list, type(None)}
# A comment, a Markdown fence, or a warning of az that was saved with its output.
_REMARK = re.compile(r"^(//|```|WARNING:).*", re.MULTILINE)
_JSON = re.compile(r'\s*(\{|\[\s*([\[{"\]]|[0-9.]+\s*[,\]]))')


def is_json(data: bytes) -> bool:
    start = data[:2000].decode(json.detect_encoding(data), "replace")
    return bool(_JSON.match(_REMARK.sub("", start)))


def json_documents(data: bytes, name: str) -> Iterator[Any]:
    lines = ("\n" if _REMARK.match(line) else line for line in lines_of(data, name))
    before, first = next((number, line) for number, line in enumerate(lines) if line.strip())
    if first.lstrip().startswith("{") and first.rstrip().endswith("}"):
        for number, line in enumerate(chain([first], lines), before):
            if line.strip():
                yield _parsed(line, name, number)
    else:
        text = io.StringIO()
        text.writelines(chain([first], lines))
        yield _parsed(text.getvalue(), name, before)


def _parsed(text: str, name: str, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise too_deep(name) from None
    except json.JSONDecodeError as error:
        where = f"line {lines_before + error.lineno}, column {error.colno}"
        cause = " More follows its end. Give one export." * (error.msg == "Extra data")
        raise InputError(f"{name}, {where}: not valid JSON.{cause}") from None
    except ValueError:
        raise InputError(f"{name} has a number over the limit of 10^15.") from None


def record_rows(documents: Iterable[Any]) -> Iterator[Row]:
    """A header from the records' keys, then a row for each record, numbered from 1."""
    records = chain.from_iterable(map(_records, documents))
    sample = list(islice(records, _SAMPLE_RECORDS))
    keys = list(dict.fromkeys(key for one in sample if isinstance(one, dict) for key in one))
    if keys:
        yield 0, keys
    for number, record in enumerate(chain(sample, records), 1):
        if isinstance(record, dict):
            values: Iterable[Any] = map(record.get, keys)
        else:
            values = record if isinstance(record, list) else [record]
        yield number, ["" if type(value) in _NO_TEXT else str(value).strip() for value in values]


def _records(document: Any) -> list[Any]:
    if isinstance(document, dict) and "tables" not in document:  # Matching it would be slower.
        return [document]
    match document:
        case {"tables": [{"columns": [*columns], "rows": [*rows]}, *_]}:  # A Kusto query's reply.
            return [[c.get("name") if isinstance(c, dict) else c for c in columns], *rows]
        case [*records]:
            return records
    return [document]
