"""Follows a script's variables and branches, and finds its `az containerapp` commands.

A variable that one branch sets is known within that branch, and unknown after it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...definition.unknown import MORE, Unknown, hole, marked
from ..templates.limits import Budget
from .words import Shell, ShellCommand, Variable, Word, WordPart

# Longer values are unknown, so that a script cannot double one without end.
_LONGEST_VALUE = 10_000
_MOST_ITEMS = 1000
_STEPS_PER_SOURCED_COMMAND = 20

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?=)")
_ARITHMETIC = re.compile(r"^([A-Za-z_]\w*) ?(?:\+\+|--$|[-+*/]?= |[-+*/]?=$|[-*/]=)")
_DECLARING = ("export", "local", "readonly", "declare", "set", "@set")
_SOURCING = ("source", ".")
PRINTING = re.compile(r"@?(echo|print\w*|write-\w+|log\w*|info|warn\w*|error|die|throw)")
_OPENING = ("if", "case", "for", "while", "until", "select")
_CLOSING = ("fi", "esac", "done", "}")
_NEXT_ARM = ("else", "elif", ";;")
_TRANSPARENT = ("then", "do", "!", "time")


class BranchArm(NamedTuple):
    """One arm of a branching statement. The arms of one statement exclude each other."""

    # The line at which the statement starts, and a number that tells those of one line apart.
    statement: tuple[int, int]
    number: int = 0


class Argument(NamedTuple):
    text: str
    line: int


class Invocation(NamedTuple):
    """An `az containerapp` command, with its variables filled in as far as they are known."""

    line: int
    # What follows `containerapp`.
    arguments: list[Argument]
    # The branches that it lies in, the outermost first.
    arms: tuple[BranchArm, ...]


Value = str | list[Argument]


@dataclass
class _Frame:
    # A plain block or the body of a function has no arm.
    arm: BranchArm | None
    before: dict[str, Value]
    is_function: bool = False


@dataclass
class Flow:
    shell: Shell
    budget: Budget
    environment: Mapping[str, str] = field(default_factory=dict)
    arms: tuple[BranchArm, ...] = ()
    # It returns the commands of a script that this one sources, or None if that is not here.
    sourced: Callable[[str], Sequence[ShellCommand] | None] = lambda _: None
    invocations: list[Invocation] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A function may be called at any time, so it knows only what is set once in the script.
        self._constants: dict[str, Value] = {}
        self._start()

    def follow(self, commands: Sequence[ShellCommand]) -> None:
        """Go through the commands twice: first for the constants, and then for the invocations."""
        self._run(commands)
        constants = {
            name: value if self._counts[name] <= 1 else hole(name)
            for name, value in self._variables.items()
        }
        self._start()
        self._constants = constants
        self._run(commands)

    def _start(self) -> None:
        self._variables: dict[str, Value] = {
            self._key(name): value for name, value in self.environment.items()
        }
        self._counts: Counter[str] = Counter()
        self._frames: list[_Frame] = []
        self._last_closed: BranchArm | None = None
        self._statements = 0
        self._has_sourced = False
        self._set_by_functions: set[str] = set()
        self.invocations = []

    def _run(self, commands: Sequence[ShellCommand]) -> None:
        previous = ""
        for command in commands:
            words = [word for word in command.words if word.parts or word.items is not None]
            rest = self._after_keywords(words, previous)
            is_guarded = bool(words) and command.after in ("&&", "||") and rest is words
            if is_guarded:
                self._open(self._new_arm(words[0]))
            if command.assigns:
                self._assign_powershell(*command.assigns, rest)
            is_az = bool(rest) and self._simple(rest, continues=previous == "az")
            if is_guarded:
                self._close()
            previous = "az" if is_az else _heading(rest)

    def _after_keywords(self, words: list[Word], previous: str) -> list[Word]:
        """Open and close the blocks that a command starts with, and return the rest of it."""
        while words:
            first = words[0].bare.lower()
            braces = [index for index, word in enumerate(words[:4]) if word.bare == "{"]
            if first == "{":
                self._open_brace(words[0], previous)
            elif braces and _heading(words) == "function":
                self._open_brace(words[0], "function")
                words = words[braces[0] :]
            elif first == "}" or (self.shell == "posix" and first in _CLOSING):
                self._close()
            elif self.shell != "posix":
                break
            elif first in _OPENING:
                self._open(self._new_arm(words[0]))
                if first in ("for", "select") and len(words) > 1:
                    self._forget(words[1].bare)
            elif first in _NEXT_ARM:
                self._close()
                self._open(self._next_arm(words[0]))
            elif first not in _TRANSPARENT:
                break
            words = words[1:]
        return words

    def _open_brace(self, brace: Word, heading: str) -> None:
        if heading == "function":
            self._open(None, is_function=True)
            self._variables = dict(self._constants)
        elif heading.startswith(("else", "catch")):
            self._open(self._next_arm(brace))
        else:
            self._open(None if heading in ("try", "finally") else self._new_arm(brace))

    def _new_arm(self, word: Word) -> BranchArm:
        self._statements += 1
        return BranchArm((word.line, self._statements))

    def _next_arm(self, word: Word) -> BranchArm:
        last = self._last_closed
        return BranchArm(last.statement, last.number + 1) if last else self._new_arm(word)

    def _open(self, arm: BranchArm | None, is_function: bool = False) -> None:
        self.budget.spend(len(self._variables) + len(self._frames))
        self._frames.append(_Frame(arm, dict(self._variables), is_function))

    def _close(self) -> None:
        if not self._frames:
            return
        frame = self._frames.pop()
        self._last_closed = frame.arm
        if frame.arm is None and not frame.is_function:
            return
        self.budget.spend(len(self._variables))
        inside, self._variables = self._variables, frame.before
        at_start = self._constants if frame.is_function else dict(frame.before)
        for name, value in inside.items():
            if value != at_start.get(name):
                if frame.is_function and self.shell == "posix":
                    self._set_by_functions.add(name)
                old = frame.before.get(name)
                is_appended = isinstance(old, list) and value[: len(old)] == old
                if isinstance(old, list) and isinstance(value, list) and is_appended:
                    self._variables[name] = [*old, *map(_doubtful, value[len(old) :])]
                else:
                    self._variables[name] = hole(name)

    def _simple(self, words: list[Word], continues: bool) -> bool:
        """Follow a command without keywords, and return whether it is `az containerapp`."""
        first = words[0].bare.lower()
        if PRINTING.fullmatch(first):
            return False
        if first in _SOURCING and len(words) == 2 and self._source(self._text(words[1])):
            return False
        if _may_set_any(words):
            self.budget.spend(len(self._variables))
            self._variables = {name: hole(name) for name in self._variables}
            self._has_sourced = True
        elif self.shell != "powershell" and (first in _DECLARING or all(map(_assigned, words))):
            for word in words:
                self._assign(word)
        elif first == ":":  # `: "${NAME:=default}"` sets a variable that is not set.
            for part in (part for word in words for part in word.parts):
                if isinstance(part, Variable) and part.default is not None:
                    self._set(part.name, self._value(part))
        else:
            for name in _computed(words):
                self._forget(name)
            arguments = [item for word in words for item in self._arguments(word)]
            return self._invoke(arguments, continues)
        return False

    def _source(self, path: str) -> bool:
        """Take the variables of another script, and return whether it could be read."""
        if (commands := self.sourced(path)) is None:
            return False
        self.budget.spend(_STEPS_PER_SOURCED_COMMAND * (len(commands) + 1))
        # Its own az commands are checked where they are written.
        own, self.invocations = self.invocations, []
        self._run(commands)
        self.invocations = own
        return True

    def _invoke(self, arguments: list[Argument], continues: bool) -> bool:
        if continues and arguments and arguments[0].text.startswith("--"):
            # The mark that continues the line was lost, as it often is in pasting.
            self.invocations[-1].arguments.extend(arguments)
            return True
        # What stands before it is `az`, or a function that wraps az.
        for index, group in enumerate(arguments):
            if index and group.text == "containerapp":
                arms = (*self.arms, *(frame.arm for frame in self._frames if frame.arm))
                self.invocations.append(Invocation(group.line, arguments[index + 1 :], arms))
                return True
        return False

    def _assign(self, word: Word) -> None:
        if found := _assigned(word):
            rest = Word(
                word.line, [WordPart(found.string[found.end() :]), *word.parts[1:]], word.items
            )
            self._store(found[1], found[2], rest)

    def _assign_powershell(self, name: str, operator: str, words: list[Word]) -> None:
        is_value = len(words) == 1 and (not words[0].bare or words[0].bare[0].isdigit())
        if is_value and operator in ("=", "+="):
            self._store(name, operator, words[0])
        else:
            self._forget(name)

    def _store(self, name: str, operator: str, word: Word) -> None:
        old = self._value(Variable(name))
        if word.items is not None:
            items = [item for inner in word.items for item in self._arguments(inner)]
            if operator == "+=":
                items = [*(old if isinstance(old, list) else [Argument(MORE, word.line)]), *items]
            self._set(name, items if len(items) <= _MOST_ITEMS else hole(name))
        elif operator == "=":
            text = self._text(word)
            if text == hole("value"):
                self._forget(name)
            else:
                self._set(name, text)
        elif isinstance(old, list):
            self._set(name, [*old, Argument(MORE, word.line)][:_MOST_ITEMS])
        else:
            self._forget(name)

    def _key(self, name: str) -> str:
        return name if self.shell == "posix" else name.lower()

    def _set(self, name: str, value: Value) -> None:
        self._variables[self._key(name)] = value
        self._counts[self._key(name)] += 1

    def _forget(self, name: str) -> None:
        """Make a variable unknown, under a name that tells this value from its earlier ones."""
        count = self._counts[self._key(name)]
        self._set(name, hole(f"{name}#{count + 1}" if count else name))

    def _value(self, variable: Variable) -> Value:
        value = self._variables.get(self._key(variable.name))
        self.budget.spend(len(value or "") + len(self._frames))
        is_in_function = any(frame.is_function for frame in self._frames)
        if variable.name in self._set_by_functions and not is_in_function:
            return hole(variable.name)
        is_argument = variable.name.isdigit() and is_in_function
        may_be_set = value is None and (self._has_sourced or is_argument)
        if not value and variable.default is not None and not may_be_set:
            return marked(variable.default.strip("\"'"))
        if variable.case and type(value) is str:
            return value.lower() if variable.case == ",," else value.upper()
        return hole(variable.name.rstrip("_") or "value") if value is None else value

    def _text(self, word: Word) -> str:
        pieces = []
        for part in word.parts:
            value = marked(part.text) if isinstance(part, WordPart) else self._value(part)
            pieces.append(hole("value") if isinstance(value, list) else value)
        if sum(map(len, pieces)) > _LONGEST_VALUE:
            return hole("value")
        is_unknown = any(isinstance(piece, Unknown) for piece in pieces)
        return Unknown("".join(pieces)) if is_unknown else "".join(pieces)

    def _arguments(self, word: Word) -> Iterator[Argument]:
        """Yield the arguments that a word becomes. An array or an unquoted variable gives many."""
        if word.items is not None:
            yield from (item for inner in word.items for item in self._arguments(inner))
            return
        parts = [part for part in word.parts if part != WordPart("", is_quoted=True)]
        variable = parts[0] if len(parts) == 1 and isinstance(parts[0], Variable) else None
        value = self._value(variable) if variable else None
        is_split = variable and not variable.is_quoted and self.shell == "posix"
        if isinstance(value, list):
            yield from (piece for item in value for piece in _split(item)) if is_split else value
        elif value is not None and is_split:
            yield from _split(Argument(value, word.line))
        else:
            yield Argument(self._text(word), word.line)


def _split(argument: Argument) -> Iterator[Argument]:
    """Yield the words that a POSIX shell makes of an unquoted value."""
    text, line = argument
    if text is MORE:
        yield argument
        return
    for piece in text.split():
        has_hole = isinstance(text, Unknown) and re.search("[{}$<]", piece)
        yield Argument(Unknown(piece) if has_hole else marked(piece), line)


def _assigned(word: Word) -> re.Match[str] | None:
    first = word.parts[0] if word.parts else None
    return _ASSIGNMENT.match(first.text) if isinstance(first, WordPart) else None


def _may_set_any(words: list[Word]) -> bool:
    """Return whether a command loads variables from elsewhere, as `source .env` does."""
    texts = [part.text for word in words[1:] for part in word.parts if isinstance(part, WordPart)]
    if words[0].bare in _SOURCING:
        return "activate" not in "".join(texts)  # That of a Python environment sets none of ours.
    return words[0].bare in ("eval", "export") and len(words) > 1 and not "".join(texts)


def _heading(words: list[Word]) -> str:
    """Return what a command makes of a block after it: "function", or its own first word."""
    if any(word.bare.endswith("()") for word in words[:2]):
        return "function"
    return words[0].bare.lower() if words else ""


def _computed(words: list[Word]) -> list[str]:
    """Return the variables that a command reads in or changes by arithmetic."""
    first = words[0]
    if first.bare in ("read", "let", "unset", "mapfile"):
        return [name for word in words[1:] for name in re.findall(r"^\w+", word.bare)]
    if first.parts and isinstance(first.parts[0], Variable):  # PowerShell's `$n++` and `$n in`.
        is_loop = [word.bare for word in words[1:2]] == ["in"]
        is_step = first.parts[1:] in ([WordPart("++")], [WordPart("--")])
        return [first.parts[0].name] if is_loop or is_step else []
    return _ARITHMETIC.findall(" ".join(word.bare for word in words[:2]))


def _doubtful(argument: Argument) -> Argument:
    """Return an argument that a branch appends. Flags and keys stay, and values become unknown."""
    if argument.text.startswith("-") and " " in argument.text:  # It is several words.
        return argument._replace(text=MORE)
    key, equals, _ = argument.text.partition("=")
    if equals and "{" not in key:
        return argument._replace(text=Unknown(f"{key}={hole('value')}"))
    is_kept = argument.text is MORE or key.startswith("-")
    return argument if is_kept else argument._replace(text=hole("value"))
