"""Declares a flag: its spelling, the commands that take it, its help and how its text is read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar, overload

from ...definition.errors import UsageError

Key = TypeVar("Key")
Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=str)

ONE_APP = ("explain", "what-if", "propose")
LOADED = ("what-if", "propose")
WORK = (*LOADED, "review")
EVERY = (*ONE_APP, "check")
WITH_REVIEW = (*EVERY, "review")
DAY = 86400


class FlagGroup:
    """The flags under one heading of the help. An instance holds the values that were given."""

    title: ClassVar[str]

    def __init__(self, given: Mapping[str, object]) -> None:
        self.given = given

    def has(self, flag: "Flag[Any]") -> bool:
        return flag.name in self.given


@dataclass(eq=False)
class Flag(Generic[Value]):
    """An attribute of a FlagGroup, which reads as the flag's parsed value."""

    help: str
    parse: Callable[[Any], Value]
    # What it reads as when it was not given.
    absent: Value
    form: Literal["one", "path", "many", "switch"] = "one"
    choices: Sequence[str] = ()
    commands: Sequence[str] = LOADED
    # Its spellings, separated by spaces. The default follows from the attribute's name.
    spelling: str = ""
    # A rare flag is in docs/commands.md and in the messages that need it, but not in the help.
    rare: bool = False

    def __set_name__(self, group: type[FlagGroup], name: str) -> None:
        # With all commands loaded, a bare name such as `cpu` would take containerapp's settings.
        self.name, self.group = f"plan_{name}", group.title
        self.options = self.spelling.split() or [f"--{name.replace('_', '-')}"]
        self.option = self.options[0]

    @overload
    def __get__(self, group: None, _: type) -> "Flag[Value]": ...
    @overload
    def __get__(self, group: FlagGroup, _: type) -> Value: ...
    def __get__(self, group: FlagGroup | None, _: type) -> object:
        return self if group is None else group.given.get(self.name, self.absent)

    @property
    def argument(self) -> dict[str, Any]:
        """Return how argparse collects the flag's text."""
        forms: dict[str, dict[str, Any]] = {
            "one": {},
            "path": {"action": "append"},
            "many": {"nargs": "+", "action": "extend"},
            "switch": {"action": "store_true"},
        }
        return forms[self.form]

    def value_of(self, text: object) -> Value:
        try:
            if text in ("", [""]):
                raise UsageError("the value is empty.")
            return self.parse(text)
        except UsageError as error:
            raise UsageError(f"{self.option}: {error}") from None


def one(
    help_text: str,
    parse: Callable[[str], Value],
    commands: Sequence[str] = LOADED,
    spelling: str = "",
    rare: bool = False,
) -> Flag[Value | None]:
    return Flag(help_text, parse, None, "one", (), commands, spelling, rare)


def defaulted(
    help_text: str,
    parse: Callable[[str], float],
    default: float,
    commands: Sequence[str] = LOADED,
    rare: bool = False,
) -> Flag[float]:
    return Flag(help_text, parse, default, commands=commands, rare=rare)


def many(
    help_text: str,
    parse: Callable[[list[str]], Sequence[Value]],
    commands: Sequence[str] = LOADED,
    spelling: str = "",
    rare: bool = False,
) -> Flag[Sequence[Value]]:
    return Flag(help_text, parse, (), "many", (), commands, spelling, rare)


def entries(
    help_text: str,
    parse: Callable[[list[str]], Mapping[Key, Value]],
    commands: Sequence[str] = LOADED,
    spelling: str = "",
    rare: bool = False,
) -> Flag[Mapping[Key, Value]]:
    return Flag(help_text, parse, {}, "many", (), commands, spelling, rare)


def words(
    help_text: str, commands: Sequence[str] = LOADED, spelling: str = "", rare: bool = False
) -> Flag[Sequence[str]]:
    return many(help_text, tuple, commands, spelling, rare)


def path(
    help_text: str, commands: Sequence[str] = LOADED, spelling: str = "", rare: bool = False
) -> Flag[str | None]:
    """Declare an input file. A second one is refused, where argparse would drop the first."""
    return Flag(help_text, _only_path, None, "path", (), commands, spelling, rare)


def _only_path(paths: list[str]) -> str:
    if len(paths) > 1:
        raise UsageError("it is given twice, and takes one file. List several loads in --scenario.")
    return paths[0]


def choice(
    help_text: str, choices: Sequence[Choice], commands: Sequence[str] = LOADED, rare: bool = False
) -> Flag[Choice | None]:
    def chosen(text: str) -> Choice:
        for candidate in choices:
            if candidate.lower() == text.lower():
                return candidate
        raise UsageError(f"it is one of {', '.join(choices)}.")

    return Flag(help_text, chosen, None, "one", choices, commands, rare=rare)


def switch(help_text: str, commands: Sequence[str] = LOADED, rare: bool = False) -> Flag[bool]:
    return Flag(help_text, bool, False, "switch", commands=commands, rare=rare)
