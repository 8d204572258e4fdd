"""What --save-load writes: a reply of Azure Monitor, with our own remarks under one more key.

Every later release must read version 1. tests/stored/saved-load-1*.json hold it to that.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...definition.arm import Json
from ...definition.assumptions import Assumption
from ...definition.errors import InputError, UsageError
from ...definition.recorded import Recorded
from ...definition.units import tidy
from ...files.output import write_private
from ...files.text import read_bytes
from ..intervals import Samples

SOURCE = "Azure Monitor"
_KEY = "scalePlanLoad"
_VERSION = 1


@dataclass(frozen=True)
class Track:
    """One series of one metric."""

    name: str
    aggregation: str
    interval_seconds: float
    samples: Samples
    unit: str = "Count"
    dimensions: Mapping[str, str] = field(default_factory=dict)


def load_document(
    tracks: Sequence[Track], notes: Sequence[Assumption], incomplete: str | None
) -> Json:
    """The first track holds the arrivals."""
    remarks = [{"message": note.message, "flag": note.flag} for note in notes]
    return {
        _KEY: {"version": _VERSION, "assumptions": remarks, "incomplete": incomplete},
        "interval": _interval(tracks[0]),
        "value": [_metric(track) for track in tracks],
    }


def _interval(track: Track) -> str:
    return f"PT{tidy(track.interval_seconds)}S"


def _metric(track: Track) -> Json:
    from datetime import datetime, timezone

    points = [
        {
            "timeStamp": datetime.fromtimestamp(second, timezone.utc).isoformat(),
            **({} if math.isnan(value) else {track.aggregation: tidy(value)}),
        }
        for second, value in zip(track.samples.seconds, track.samples.values, strict=True)
    ]
    pairs = [{"name": {"value": key}, "value": value} for key, value in track.dimensions.items()]
    return {
        "name": {"value": track.name},
        "unit": track.unit,
        "interval": _interval(track),
        "timeseries": [{"metadatavalues": pairs, "data": points}],
    }


def require_replaceable(path: str) -> None:
    """Only an earlier saved load is overwritten, so that a slip cannot cost another file."""
    target = Path(path).expanduser()
    start = read_bytes(path)[:200] if path != "-" and target.is_file() else b""
    if path == "-" or (start.strip() and _KEY.encode() not in start):
        raise UsageError(f"--save-load cannot write {path}. Name a new file.")


def save_load(path: str, document: Json) -> None:
    write_private(path, json.dumps(document, separators=(",", ":")) + "\n")


def with_saved_remarks(recorded: Recorded, reply: Any) -> Recorded:
    """As it is, for a reply that --save-load did not write."""
    if not isinstance(reply, dict) or _KEY not in reply:
        return recorded
    match reply[_KEY]:
        case {"version": 1, "assumptions": [*remarks], "incomplete": None | str() as incomplete}:
            notes = [*(_note(remark, recorded) for remark in remarks), *recorded.assumptions]
            return replace(recorded, source=SOURCE, assumptions=notes, incomplete=incomplete)
        case {"version": int(version)} if version > _VERSION:
            raise InputError(f"{recorded.source} needs a newer release of this extension.")
    raise _damaged(recorded)


def _note(remark: Any, recorded: Recorded) -> Assumption:
    match remark:
        case {"message": str(message), "flag": None | str() as flag}:
            return Assumption("saved-load", message, flag)
    raise _damaged(recorded)


def _damaged(recorded: Recorded) -> InputError:
    return InputError(f"{recorded.source}: {_KEY} is not as --save-load wrote it. Save it again.")
