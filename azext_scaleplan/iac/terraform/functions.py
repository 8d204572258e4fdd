"""Terraform's functions and operators. The result of one that is not here is unknown.

Source: developer.hashicorp.com/terraform/language/functions.
"""

import base64
import itertools
import json
import math
import operator
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...definition.errors import InputError
from ...definition.unknown import MORE, Secure, Unknown, holds_unknown, is_filled
from ...files.documents import parse
from ..templates.limits import Budget, check_copies, check_length
from .values import (
    NULL,
    OTHERS,
    EvaluationError,
    Reference,
    Value,
    as_bool,
    as_number,
    as_set,
    as_text,
    concealed,
    from_plain,
    joined,
    member,
    members,
    plain,
    unknown,
    without_repeats,
)

_VERB = re.compile(r"(%[-+ 0-9.#\[\]]*[a-zA-Z%])")
_PADDED_NUMBER = re.compile(r"%0?[0-9]{0,2}(d|(\.[0-9])?f)")
_HOLE = re.compile(r"\{[^{}]*\}")
# Go matches in linear time and Python does not, so only simple patterns meet short texts.
_LONGEST_MATCHED = 200
_MOST_REPEATS = 3


class _UnsupportedError(Exception):
    """Terraform has a result for these arguments, but it is not worked out here."""


def call(name: str, arguments: Sequence[Value], budget: Budget) -> Value:
    """Return the result of a function or an operator."""
    budget.spend(sum(len(item.data) for item in arguments if isinstance(item.data, list | dict)))
    try:
        if name in _ON_VALUES:
            result = _ON_VALUES[name](budget, *arguments)
            if isinstance(result.data, str):
                budget.spend(len(result.data) // 64)
            return result
        if name in _ON_KNOWN_DATA:
            data = [plain(item, budget) for item in arguments]
            if not holds_unknown(data):
                if name in ("regex", "regexall") or (name == "replace" and _is_pattern(data[1])):
                    budget.spend(2000)
                computed = from_plain(_ON_KNOWN_DATA[name](*data))
                plain(computed, budget)
                return computed
    except _UnsupportedError:
        pass
    except (TypeError, ValueError, LookupError, ArithmeticError, InputError):
        raise EvaluationError from None  # The arguments are of the wrong number, type or range.
    return unknown(name if name.isidentifier() else "value", *arguments)


def _items(value: Value) -> list[Value]:
    if value.is_unknown:
        return [OTHERS]
    if not isinstance(value.data, list):
        raise EvaluationError
    return value.data


def _closed(value: Value) -> list[Value]:
    """Return the items of a list for a function that needs to know how many there are."""
    if value.is_open:
        raise _UnsupportedError
    return _items(value)


def _whole(value: Value) -> int:
    if value.is_unknown:
        raise _UnsupportedError
    return operator.index(as_number(value.data))  # type: ignore[arg-type]


def _is_blank(value: Value) -> bool:
    """Return whether a value is null or the empty string."""
    if value.is_unknown and not is_filled(value.data):
        raise _UnsupportedError
    return value.data is None or value.data == ""


def _equals(budget: Budget, one: Value, other: Value) -> bool:
    for blank, rest in ((one, other), (other, one)):
        if blank.data is None or (type(blank.data) is str and not blank.data):
            return _is_blank(rest) and rest.data == blank.data
    first, second = plain(one, budget), plain(other, budget)
    if holds_unknown([first, second]):
        raise _UnsupportedError
    # Equal collections differ if their types do: a list(string) never equals the tuple [].
    if first == second and isinstance(first, list | dict):
        raise _UnsupportedError
    return bool(first == second and isinstance(first, bool) == isinstance(second, bool))


def _merge(_: Budget, *maps: Value) -> Value:
    merged: dict[str, Value] = {}
    for item in maps:
        if item.is_open:  # It may replace any value so far.
            merged = {key: unknown(key) for key in merged} | {MORE: OTHERS}
        if isinstance(item.data, dict):
            merged |= item.data
        elif item.data is not None and not item.is_open:
            raise EvaluationError
    return Value(merged)


def _flattened(budget: Budget, items: list[Value]) -> Iterator[Value]:
    budget.spend(len(items))
    for item in items:
        if isinstance(item.data, list):
            yield from _flattened(budget, item.data)
        else:
            yield OTHERS if item.is_unknown else item  # It may be a list of any length.


def _lookup(_: Budget, holder: Value, key: Value, default: Value | None = None) -> Value:
    try:
        return member(holder, key)
    except EvaluationError:
        if default is None or not isinstance(holder.data, dict):
            raise
        return default


def _length(_: Budget, value: Value) -> Value:
    return unknown("length") if value.is_open else Value(len(value.data))


def _side(side: int) -> Callable[[Budget, Value], Value]:
    """Return the function `keys` for side 0, and `values` for side 1."""

    def listed(_: Budget, holder: Value) -> Value:
        items = [pair[side] for pair in members(holder)]
        return Value([*items, OTHERS] if holder.is_open else items)

    return listed


def _coalesce(_: Budget, *values: Value) -> Value:
    for item in values:
        if not _is_blank(item):
            return item
    raise EvaluationError


def _coalescelist(_: Budget, *lists: Value) -> Value:
    for item in lists:
        if _closed(item):
            return item
    raise EvaluationError


def _compact(_: Budget, value: Value) -> Value:
    kept = [item for item in _items(value) if item.data is not None and item.data != ""]
    may_be_shorter = any(item.is_unknown and not is_filled(item.data) for item in kept)
    return Value([*kept, OTHERS] if may_be_shorter else kept)


def _one(_: Budget, value: Value) -> Value:
    (item,) = _closed(value) or [NULL]
    return item


def _element(_: Budget, value: Value, index: Value) -> Value:
    items = _closed(value)
    return items[_whole(index) % len(items)]


def _zipmap(_: Budget, keys: Value, values: Value) -> Value:
    pairs = zip(_closed(keys), _closed(values), strict=True)
    return Value({as_text(key.data): item for key, item in pairs})


def _setproduct(_: Budget, *lists: Value) -> Value:
    factors = list(map(_closed, lists))
    check_copies(math.prod(map(len, factors)) * len(factors))
    return Value([Value(list(row)) for row in itertools.product(*factors)])


def _concat(_: Budget, *lists: Value) -> Value:
    return Value([item for value in lists for item in _items(value)])


def _toset(budget: Budget, value: Value) -> Value:
    return value if value.data is None else value._replace(data=as_set(_items(value), budget))


def _tolist(_: Budget, value: Value) -> Value:
    return value if value.data is None else value._replace(data=list(_items(value)))


def _splat(_: Budget, value: Value) -> Value:
    if isinstance(value.data, list | Unknown):
        return value
    return Value([] if value.data is None else [value])


def _conversion(convert: Callable[[Any], Any]) -> Callable[[Budget, Value], Value]:
    """Return a function such as `tostring`, whose result is still set where its argument is."""

    def converted(_: Budget, value: Value) -> Value:
        if value.data is None or value.is_unknown:
            return value
        return value._replace(data=convert(value.data))

    return converted


def _lower(_: Budget, value: Value) -> Value:
    text = as_text(value.data)
    return Value(type(text)(text.lower()))


def _join(_: Budget, separator: Value, *lists: Value) -> Value:
    parts = [part for value in lists for item in _closed(value) for part in (separator, item)]
    return joined(parts[1:])


def _format(_: Budget, pattern: Value, *arguments: Value) -> Value:
    if pattern.is_unknown:
        raise _UnsupportedError
    waiting, parts = list(arguments), []
    for position, piece in enumerate(_VERB.split(as_text(pattern.data))):
        if position % 2 == 0 or piece == "%%":
            parts.append(Value(piece.replace("%%", "%")))
        elif (
            (item := waiting.pop(0)).is_unknown
            or piece == "%s"
            or (piece == "%v" and isinstance(item.data, str | int))
        ):
            parts.append(item)
        elif _PADDED_NUMBER.fullmatch(piece):
            parts.append(Value(piece % as_number(item.data)))
        else:
            raise _UnsupportedError
    return joined(parts)


def _jsonencode(budget: Budget, value: Value) -> Value:
    data = plain(value, budget)
    if holds_unknown(data):
        return Value(Unknown("{json}"), encodes=value)
    text = json.dumps(data, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
    return Value(text, encodes=value)


def decoded(budget: Budget, value: Value) -> Value:
    """Return what a JSON text holds. Its holes must lie within its strings."""
    if value.encodes:
        return value.encodes
    if not value.is_unknown:
        budget.spend(len(as_text(value.data)))
        return from_plain(json.loads(as_text(value.data), parse_constant=str))
    mark = type(value.data)

    def marked(data: Any) -> Any:
        if isinstance(data, dict):
            return {marked(key): marked(item) for key, item in data.items()}
        if isinstance(data, list):
            return [marked(item) for item in data]
        has_hole = isinstance(data, str) and (_HOLE.search(data) or "***" in data)
        return (Secure if mark is Secure else Unknown)(data) if has_hole else data

    try:
        budget.spend(len(value.data))
        return from_plain(marked(json.loads(value.data, parse_constant=str)))
    except ValueError:
        return unknown("json", value)


def _contains(budget: Budget, collection: Value, wanted: Value) -> Value:
    found = any(_equals(budget, item, wanted) for item in _items(collection))
    return Value(found)


def _all_or_any(deciding: bool) -> Callable[[Budget, Value], Value]:
    """Return `anytrue` for True and `alltrue` for False: one such item decides the result."""

    def decide(_: Budget, value: Value) -> Value:
        items = _items(value)
        if any(not item.is_unknown and as_bool(item.data or False) is deciding for item in items):
            return Value(deciding)
        return unknown("value") if any(item.is_unknown for item in items) else Value(not deciding)

    return decide


# These keep the provenance of what they pass on, and take values that are partly unknown.
_ON_VALUES: dict[str, Callable[..., Value]] = {
    "==": lambda budget, one, other: Value(_equals(budget, one, other)),
    "!=": lambda budget, one, other: Value(not _equals(budget, one, other)),
    "[*]": _splat,
    "alltrue": _all_or_any(False),
    "anytrue": _all_or_any(True),
    "coalesce": _coalesce,
    "coalescelist": _coalescelist,
    "compact": _compact,
    "concat": _concat,
    "contains": _contains,
    "distinct": lambda budget, value: Value(without_repeats(_items(value), budget)),
    "element": _element,
    "flatten": lambda budget, value: Value(list(_flattened(budget, _items(value)))),
    "format": _format,
    "join": _join,
    "jsondecode": decoded,
    "jsonencode": _jsonencode,
    "keys": _side(0),
    "length": _length,
    "lookup": _lookup,
    "lower": _lower,
    "merge": _merge,
    "nonsensitive": lambda _, value: value,
    "one": _one,
    "reverse": lambda _, value: Value(_items(value)[::-1]),
    "sensitive": lambda budget, value: concealed(value, budget),
    "setproduct": _setproduct,
    "setunion": lambda budget, *sets: _toset(budget, _concat(budget, *sets)),
    "slice": lambda _, value, start, end: Value(_closed(value)[_whole(start) : _whole(end)]),
    "tobool": _conversion(as_bool),
    "tolist": _tolist,
    "tomap": lambda _, value: unknown("map") if isinstance(value.data, Reference) else value,
    "tonumber": _conversion(as_number),
    "toset": _toset,
    "tostring": _conversion(as_text),
    "values": _side(1),
    "zipmap": _zipmap,
}


def _on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*data: Any) -> Any:
        result = function(*map(as_number, data))
        return result if isinstance(result, bool) else as_number(_without_noise(result))

    return apply


def _without_noise(number: float) -> float:
    """Return 110 for 100 * 1.1, as Terraform's 512-bit numbers do. `ceil` would make it 111."""
    short = float(f"{number:.12g}")
    return short if type(number) is float and math.isclose(short, number, rel_tol=1e-14) else number


def _remainder(number: float, divisor: float) -> float:
    if not isinstance(divisor, int):  # The result depends on the precision.
        raise _UnsupportedError
    return math.fmod(number, divisor)


def _on_texts(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *data: function(*map(as_text, data))


def _is_pattern(text: Any) -> bool:
    return isinstance(text, str) and len(text) > 1 and text[0] == text[-1] == "/"


def _compiled(pattern: str, text: str) -> re.Pattern[str]:
    repeats = sum(map(pattern.count, "*+?{|"))
    is_special = re.search(r"\)[*+{]|\[\[|\[:|--|&&|~~|\|\|", pattern)
    if is_special or repeats > _MOST_REPEATS or max(len(text), len(pattern)) > _LONGEST_MATCHED:
        raise _UnsupportedError
    try:
        return re.compile(pattern, re.ASCII)
    except re.error:
        raise _UnsupportedError from None


def _regexall(pattern: str, text: str) -> list[Any]:
    matches = _compiled(pattern, text).finditer(text)
    return [match.groupdict() or list(match.groups()) or match[0] for match in matches]


def _replace(text: str, old: str, new: str) -> str:
    if not _is_pattern(old):
        check_length(len(text) + text.count(old) * len(new))
        return text.replace(old, new)
    if "$" in new:
        raise _UnsupportedError
    check_length(len(text) * len(new))
    return _compiled(old[1:-1], text).sub(lambda _: new, text)


def _split(separator: str, text: str) -> list[str]:
    check_copies(text.count(separator))
    return text.split(separator) if separator else list(text)


def _substr(text: Any, offset: Any, length: Any) -> str:
    rest = as_text(text)[int(as_number(offset)) :]
    return rest if as_number(length) < 0 else rest[: int(as_number(length))]


def _range(*data: Any) -> list[int]:
    bounds = [as_number(item) for item in data]
    if not all(isinstance(bound, int) for bound in bounds):
        raise _UnsupportedError
    start, end, *step = map(int, [0, *bounds] if len(bounds) == 1 else bounds)
    numbers = range(start, end, step[0] if step else -1 if end < start else 1)
    check_copies(len(numbers))
    return list(numbers)


def _yamldecode(text: str) -> Any:
    try:
        (document,) = parse(text, "yamldecode").documents
    except (InputError, ValueError):
        raise _UnsupportedError from None
    return document


# These run only when all of their arguments are known.
_ON_KNOWN_DATA: dict[str, Callable[..., Any]] = {
    "!": lambda data: not as_bool(data),
    "+": _on_numbers(operator.add),
    "-": _on_numbers(operator.sub),
    "*": _on_numbers(operator.mul),
    "/": _on_numbers(operator.truediv),
    "%": _on_numbers(_remainder),
    "<": _on_numbers(operator.lt),
    "<=": _on_numbers(operator.le),
    ">": _on_numbers(operator.gt),
    ">=": _on_numbers(operator.ge),
    "abs": _on_numbers(abs),
    "base64encode": _on_texts(lambda text: base64.b64encode(text.encode()).decode()),
    "basename": _on_texts(lambda path: posixpath.basename(posixpath.normpath(path))),
    "ceil": _on_numbers(math.ceil),
    "chomp": _on_texts(lambda text: text.rstrip("\r\n")),
    "endswith": _on_texts(str.endswith),
    "floor": _on_numbers(math.floor),
    "index": list.index,
    "max": _on_numbers(lambda *numbers: max(numbers)),
    "min": _on_numbers(lambda *numbers: min(numbers)),
    "parseint": lambda text, base: as_number(int(text, base)),
    "pow": _on_numbers(math.pow),
    "range": _range,
    "regex": _on_texts(lambda pattern, text: _regexall(pattern, text)[0]),
    "regexall": _on_texts(_regexall),
    "replace": _on_texts(_replace),
    "sort": lambda items: sorted(map(as_text, items)),
    "split": _on_texts(_split),
    "startswith": _on_texts(str.startswith),
    "strcontains": _on_texts(operator.contains),
    "substr": _substr,
    "sum": lambda items: as_number(sum(map(as_number, items))),
    "title": _on_texts(lambda text: re.sub(r"\b\w", lambda letter: letter[0].upper(), text)),
    "trim": _on_texts(str.strip),
    "trimprefix": _on_texts(str.removeprefix),
    "trimspace": _on_texts(str.strip),
    "trimsuffix": _on_texts(str.removesuffix),
    "upper": _on_texts(str.upper),
    "yamldecode": _on_texts(_yamldecode),
}
