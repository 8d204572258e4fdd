"""The template functions for arrays and objects."""

import json
from functools import cmp_to_key, partial
from typing import Any

from ...definition.arm import dig, reach
from ...definition.unknown import MORE, Unknown, is_open
from .limits import check_copies
from .texts import as_text, joined
from .values import (
    LONGEST_HOLE,
    Function,
    any_of,
    equals,
    has_more,
    items_of,
    known,
    length_of,
    opaque,
)


def member(holder: Any, key: Any, optional: bool = False) -> Any:
    if isinstance(holder, Unknown):
        return opaque("", type(holder)(f"{holder}.{key}" if isinstance(key, str) else holder))
    if isinstance(key, Unknown) or has_more(holder):
        return opaque("member", key)
    if isinstance(holder, dict) and isinstance(key, str):
        value = dig(holder, key)
        if value is not None or _contains(holder, key) is True:
            return value
    elif isinstance(holder, list) and type(key) is int and 0 <= key < len(holder):
        return holder[key]
    certain = optional and not (isinstance(holder, dict) and is_open(holder))
    return None if certain else opaque(str(key)[:LONGEST_HOLE])


def _concat(*values: Any) -> Any:
    if any(isinstance(value, list) for value in values):
        return [item for value in values for item in items_of(value)]
    return joined(list(values))


def _contains(holder: Any, wanted: Any) -> Any:
    if isinstance(holder, dict):
        found = as_text(known(wanted)).lower() in map(str.lower, holder)
        return found or (opaque("contains") if is_open(holder) else False)
    if isinstance(holder, list) and not has_more(holder):
        return any_of(*(equals(item, wanted) for item in holder))
    return as_text(known(wanted)) in known(holder)


def _merged(old: Any, new: Any, deep: bool) -> Any:
    """Merge two objects. An unknown one may set any key, so it hides all that came before."""
    if isinstance(new, Unknown) or MORE in (new or {}):
        return {MORE: MORE} if isinstance(new, Unknown) else dict(new)
    merged = {MORE: MORE} if isinstance(old, Unknown) else dict(old)
    spellings = {key.lower(): key for key in merged}
    for key, value in (new or {}).items():
        key = spellings.get(key.lower(), key)
        before = merged.get(key, merged.get(MORE))
        nested = deep and isinstance(value, dict) and isinstance(before, dict | Unknown)
        merged[key] = _merged(before, value, deep) if nested else value
    return merged


def _merge_all(values: Any, deep: bool) -> Any:
    merged: Any = {}
    for value in known(values):
        merged = _merged(merged, value, deep)
    return merged


def _union(*values: Any) -> Any:
    if any(isinstance(value, dict) for value in values):
        return _merge_all(values, deep=True)
    if not any(isinstance(value, list) for value in values):
        raise ValueError
    return list({_identity(item): item for item in _concat(*values)}.values())


def _identity(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _intersection(first: Any, *others: Any) -> Any:
    if isinstance(first, dict):
        return {k: v for k, v in first.items() if all(other.get(k, MORE) == v for other in others)}
    shared = set.intersection(*({_identity(item) for item in other} for other in others))
    return [item for item in _union(first) if _identity(item) in shared]


def _create_object(*values: Any) -> Any:
    keys = map(as_text, values[::2])
    return dict(zip(keys, values[1::2], strict=True))


def _entries(holder: Any) -> list[Any]:
    keys = sorted((key for key in known(holder) if key is not MORE), key=str.lower)
    entries: list[Any] = [{"key": key, "value": holder[key]} for key in keys]
    return [*entries, MORE] if MORE in holder else entries


def _keys(holder: Any) -> list[Any]:
    return [reach(entry, "key") for entry in _entries(holder)]


def _try_get(holder: Any, *keys: Any) -> Any:
    for key in keys:
        holder = None if holder is None else member(holder, key, optional=True)
    return holder


def _end(values: Any, index: int) -> Any:
    return values[index] if known(values) else "" if isinstance(values, str) else None


def _map_values(holder: Any, change: Function) -> Any:
    return {key: change(value) for key, value in holder.items()}


def _map(items: Any, function: Function) -> list[Any]:
    unsure = has_more(items_of(items))
    return [
        item if item is MORE else function(item, opaque("index") if unsure else index)
        for index, item in enumerate(items_of(items))
    ]


def _filter(items: Any, keeps: Function) -> list[Any]:
    verdicts = _map(items, keeps)
    kept = [item for item, fate in zip(items_of(items), verdicts, strict=True) if fate is not False]
    unsure = any(fate is not MORE and not isinstance(fate, bool) for fate in verdicts)
    return [*kept, MORE] if unsure else kept


def _reduce(items: Any, value: Any, function: Function) -> Any:
    for index, item in enumerate(known(items)):
        value = function(value, item, index)
    return value


def _sort(items: Any, precedes: Function) -> list[Any]:
    return sorted(known(items), key=cmp_to_key(lambda a, b: -1 if known(precedes(a, b)) else 1))


def _group_by(items: Any, key: Function) -> Any:
    groups: dict[str, list[Any]] = {}
    for item in known(items):
        groups.setdefault(as_text(known(key(item))), []).append(item)
    return groups


def _to_object(items: Any, key: Function, value: Function = lambda item: item) -> Any:
    return {as_text(key(item)): value(item) for item in known(items)}


def _range(start: int, count: int) -> list[int]:
    check_copies(count)
    return list(range(start, start + count))


def _index_of(holder: Any, wanted: Any, last: bool = False) -> int:
    if isinstance(holder, str):
        return int((holder.lower().rfind if last else holder.lower().find)(wanted.lower()))
    places = [index for index, item in enumerate(holder) if equals(item, wanted) is True]
    return places[-last] if places else -1


# The functions that take lambdas, and the place of the first among their arguments.
FIRST_LAMBDA = {"reduce": 2} | dict.fromkeys(
    ("filter", "groupby", "map", "mapvalues", "sort", "toobject"), 1
)
TOLERANT: dict[str, Any] = {
    "array": lambda value: value if isinstance(known(value), list) else [value],
    "concat": _concat,
    "contains": _contains,
    "createarray": lambda *values: list(values),
    "createobject": _create_object,
    "filter": _filter,
    "first": lambda values: _end(values, 0),
    "flatten": lambda lists: [item for items in items_of(lists) for item in items_of(items)],
    "groupby": _group_by,
    "indexfromend": lambda items, place: member(items, length_of(items) - place),
    "items": _entries,
    "last": lambda values: _end(values, -1),
    "map": _map,
    "mapvalues": _map_values,
    "objectkeys": _keys,
    "reduce": _reduce,
    "shallowmerge": lambda values: _merge_all(values, deep=False),
    "skip": lambda values, count: known(values)[max(count, 0) :],
    "sort": _sort,
    "take": lambda values, count: known(values)[: max(count, 0)],
    "toobject": _to_object,
    "tryget": _try_get,
    "tryindexfromend": lambda items, place: _try_get(items, length_of(items) - place),
    "union": _union,
}
EXACT: dict[str, Function] = {
    "distinct": _union,
    "indexof": _index_of,
    "intersection": _intersection,
    "lastindexof": partial(_index_of, last=True),
    "range": _range,
}
