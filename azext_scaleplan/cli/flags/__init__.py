"""Every flag, as a typed attribute of Options."""

from collections.abc import Mapping
from typing import Any

from .app import AppFlags, ChangeFlags, OutputFlags
from .flag import Flag
from .gate import GateFlags, SubjectFlags
from .live import LiveFlags
from .load_file import LoadFileFlags
from .proposal import ProposalFlags
from .review import ReviewFlags
from .work import (
    CostFlags,
    LoadFlags,
    QuotaFlags,
    StartFlags,
    TargetFlags,
    WorkerFlags,
)


class Options(
    AppFlags,
    SubjectFlags,
    ChangeFlags,
    GateFlags,
    OutputFlags,
    LoadFlags,
    StartFlags,
    WorkerFlags,
    TargetFlags,
    ProposalFlags,
    ReviewFlags,
    QuotaFlags,
    CostFlags,
    LiveFlags,
    LoadFileFlags,
):
    """The flags of one command line, or of one load of a scenario file."""

    def __init__(self, given: Mapping[str, object], load_name: str | None = None) -> None:
        super().__init__(given)
        self.load_name = load_name

    @classmethod
    def parsed(cls, texts: Mapping[str, object]) -> "Options":
        """Parse what argparse collected, by the flags' names."""
        given = (flag for flag in FLAGS if texts.get(flag.name) not in (None, False))
        return cls({flag.name: flag.value_of(texts[flag.name]) for flag in given})

    def over(self, defaults: "Options") -> "Options":
        """Return these options, with the other ones where these do not have a flag."""
        return Options({**defaults.given, **self.given}, self.load_name or defaults.load_name)


FLAGS: list[Flag[Any]] = [
    flag for group in Options.__bases__ for flag in vars(group).values() if isinstance(flag, Flag)
]


def flags_of(command: str) -> list[Flag[Any]]:
    return [flag for flag in FLAGS if command in flag.commands]
