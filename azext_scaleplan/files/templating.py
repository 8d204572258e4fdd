"""Turns a text template, as azd, Helm and Jinja take them, into texts that YAML can parse.

Every text keeps the lines of the original. Each takes other branches of its conditions, so what
all of them agree on is known.
"""

import re
from collections.abc import Iterator

from ..definition.errors import InputError

MOST_RENDERED_LINES = 1_000_000

# None reaches past the next opening, or a line of unclosed ones would take quadratic time.
_ACTION = r"\{\{(?:(?!\{\{).)*?\}\}+|\{%(?:(?!\{%).)*?%\}|%\{[^{}\n]*\}"
_PLACEHOLDER = re.compile(
    rf"\$?(?:{_ACTION})|\$\{{[^{{}}\n]*\}}|#\{{[^{{}}\n]*\}}#?"
    r"|(?<=[:-] )(?:\{[A-Za-z][\w.-]*\}|@@?\w+@@?|%\w+%)"  # YAML cannot begin a value with these.
)
_COMMENT = re.compile(r"\{\{-? */\*.*?(?:\*/ *-?\}\}|\Z)|^ *\{#.*?(?:#\}|\Z)", re.DOTALL | re.M)
_LONG_ACTION = re.compile(r"\{\{[^{}\n]*\n[^{}]*\}\}|\{%[^{}\n]*\n[^{}]*\}")
_ACTIONS_ALONE = re.compile(rf"^ *(?:{_ACTION}) *$", re.MULTILINE)
_KEYWORD = re.compile(r"[{%]+[-~]? *(\$\w+(?= *:?=)|\w*)")
_OPENS = ("if", "range", "with", "define", "block", "for")
_TURNS = ("else", "elif")
_CLOSES = ("end", "endif", "endfor", "endblock")
_SILENT = ("set", "fail")
_FARTHEST_SIBLING = 200
# Which branch of which condition a line lies in, from the outermost.
Branches = tuple[tuple[int, int], ...]


def blanked(text: str) -> str:
    """Return a text with the same offsets and all the branches, in which actions are mere words."""
    for pattern in (_COMMENT, _LONG_ACTION, _ACTIONS_ALONE):
        text = pattern.sub(lambda found: re.sub(".", " ", found[0]), text)
    return _PLACEHOLDER.sub(lambda found: "x" * len(found[0]), text)


def renderings(text: str, name: str) -> Iterator[str]:
    """Yield a text for each branch of the template, or nothing if it is no template."""
    if not _PLACEHOLDER.search(text) and not _LONG_ACTION.search(text):
        return
    text = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = _LONG_ACTION.sub(_on_one_line, text)
    lines, choices = _branched(text.split("\n"))
    if len(choices) * len(lines) > MOST_RENDERED_LINES:
        raise InputError(
            f"{name} is past the limit of {MOST_RENDERED_LINES:,} for a template's lines times its "
            "branches. Give the filled-in file."
        )
    for choice in choices:
        taken = dict(choice)
        shown = [
            line if line.startswith("---") or all(taken.get(c, 0) == b for c, b in within) else ""
            for line, within in lines
        ]
        yield "\n".join(_filled(shown, index) for index in range(len(shown)))


def _on_one_line(action: re.Match[str]) -> str:
    return action[0].replace("\n", " ") + "\n" * action[0].count("\n")


def _branched(lines: list[str]) -> tuple[list[tuple[str, Branches]], list[Branches]]:
    found: list[tuple[str, Branches]] = []
    choices: list[Branches] = [()]
    within: Branches = ()
    has_else = set()
    for number, line in enumerate(lines):
        actions = re.findall(_ACTION, line) if _is_all_actions(line) else []
        words = [(match[1] if (match := _KEYWORD.match(item)) else "") for item in actions]
        steers = any(
            word in (*_OPENS, *_TURNS, *_CLOSES, *_SILENT) or "$" in word for word in words
        )
        for position, (word, action) in enumerate(zip(words, actions, strict=True)):
            if word in _OPENS:
                within += ((number * 100 + position, 0),)
            elif within and word in (*_TURNS, *_CLOSES):
                condition, branch = within[-1]
                turned = (*within[:-1], (condition, branch + 1))
                # Without a plain else, it may be that no branch is taken.
                if condition not in has_else:
                    choices.append(turned)
                if word == "else" and not re.search(r"else +\w", action):
                    has_else.add(condition)
                within = turned if word in _TURNS else within[:-1]
        found.append(("" if steers else line, within))
    return found, choices


def _is_all_actions(line: str) -> bool:
    return "{" in line and not re.sub(_ACTION, "", line).strip()


def _filled(lines: list[str], index: int) -> str:
    line = lines[index]
    if not _is_all_actions(line):
        # Between angle brackets it is plain text wherever it stands, and still a placeholder.
        return _PLACEHOLDER.sub(_bracketed, line)
    # An action on a line of its own writes any number of keys or items.
    stated = re.search(r"indent (\d{1,3})\b", line)
    depth = int(stated[1]) if stated else _depth(line)
    for direction in (range(index - 1, -1, -1), range(index + 1, len(lines))):
        near = (lines[place] for place in direction[:_FARTHEST_SIBLING])
        others = (other for other in near if other.strip() and not _is_all_actions(other))
        sibling = next((other for other in others if _depth(other) <= depth), "")
        if sibling and _depth(sibling) == depth and not sibling.startswith("---"):
            is_item = sibling.lstrip().startswith("- ")
            return " " * depth + ("- <more>" if is_item else f"<more {index}>: <more>")
    return " " * depth + "<more>"


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _bracketed(found: re.Match[str]) -> str:
    # Only a variable's name is kept: a default or an argument may be a credential.
    name = re.search(r"[A-Za-z]\w*(?:\.\w+)*", found[0])
    return f"<{name[0] if name else 'value'}>"
