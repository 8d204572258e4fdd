"""Lets a plan take the place of the source that it was made from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...definition.inventory import Skipped
from ...definition.resource import Resource
from .modules import Module

INSTANCE_KEY = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]')


@dataclass
class RootReading:
    """What the source of one root module gives, over all its environments."""

    resources: list[Resource] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # The addresses of the calls whose modules are not on disk.
    absent_calls: set[str] = field(default_factory=set)


def without_planned(readings: Mapping[Module, RootReading], planned: Sequence[Resource]) -> None:
    """Take out of each reading what a plan has. An app that the plan lacks stays."""
    for file in dict.fromkeys(str(item.file) for item in planned):
        own = [item for item in planned if item.file == file]
        folder = Path(file).parent.resolve()
        roots = [root for root in readings if Path(root.folder).resolve() == folder]
        roots = roots or [root for root, reading in readings.items() if _fits(reading, own)]
        if len(roots) == 1:
            reading, blocks = readings[roots[0]], {_block(item.alias) for item in own}
            reading.resources = [it for it in reading.resources if _block(it.alias) not in blocks]
            reading.skipped = []


def _block(address: str | None) -> str:
    """Return an address without the keys of its instances, which the source may not settle."""
    return INSTANCE_KEY.sub("", address or "")


def _fits(reading: RootReading, planned: Sequence[Resource]) -> bool:
    """Return whether a plan in another folder is of this root. Stacks often share addresses."""
    calls = tuple(f"{_block(address)}." for address in reading.absent_calls)
    declared = {(_block(item.alias), item.name) for item in reading.resources}
    return any(
        _block(item.alias).startswith(calls)
        or (item.name and (_block(item.alias), item.name) in declared)
        for item in planned
    )
