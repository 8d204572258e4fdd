"""Splits a script into commands and words, as a POSIX shell, PowerShell or cmd would."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Shell = Literal["posix", "powershell", "cmd"]

_ESCAPES = {"posix": "\\", "powershell": "`", "cmd": "^"}
_COMMENTS = {
    "posix": re.compile(r"#.*"),
    "powershell": re.compile(r"<#(?s:.*?)(?:#>|\Z)|#.*"),
    "cmd": re.compile(r"(?i:@?rem\s|::).*"),
}
_VARIABLES = {
    "posix": re.compile(
        r"\$(?P<bare>[A-Za-z_]\w*|[0-9@*?#])"
        r"|\$\{(?P<braced>\w+)"
        r"(?:\[[@*]\]|:?\?[^}\n]*|:?[-=](?P<default>[^}$`\n]*)|(?P<case>,,|\^\^))?\}"
    ),
    "powershell": re.compile(
        r"(?i)\$(?:env:|script:|global:)?(?P<bare>\w+)|\$\{(?:env:)?(?P<braced>\w+)\}"
    ),
    "cmd": re.compile(r"%(?P<bare>[A-Za-z_]\w*)%|!(?P<braced>\w+)!"),
}
# An expression of a pipeline, a shell expansion that is not plain, or a blank for a person to fill.
_OPAQUE = re.compile(r"\$\{\{.{0,500}?\}\}|\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}|<[A-Za-z][\w -]{0,80}>")
_MEMBER = re.compile(r"(?:\.\w+|\[[^\]\n]{0,200}\])+")
_SEPARATOR = re.compile(r"&&|\|\||;;|[;|&\n]")
_REDIRECTION = re.compile(r"[0-9*&]?(?:>>?|<<<|<)(?:&[0-9-])?[ \t]*")
_HEREDOC = re.compile(r"""<<-?[ \t]*['"\\]?([A-Za-z_]\w*)['"]?""")
_HERE_STRING = re.compile(r"""@(['"])\n(?s:.*?)(?:\n\1@|\Z)""")
_ESCAPED_STRING = re.compile(r"\$'(?:[^'\\]|\\.)*'?")
_POWERSHELL_TARGET = re.compile(
    r"(?i)(?:\[[^\]\n]{0,200}\]+\s*)*\$(?:env:|script:|global:)?(\w+)[ \t]*([-+*]?=)"
)
_PLAIN = re.compile(r"[\w./:=+-]+")
_QUOTED_PLAIN = re.compile(r"""[^'"$`\\^%!<]+""")


class WordPart(NamedTuple):
    text: str
    is_quoted: bool = False


class Variable(NamedTuple):
    # It is empty for what cannot be known, such as the output of a command.
    name: str
    default: str | None = None
    is_quoted: bool = False
    # Bash's ",," for lower case, or its "^^" for upper case.
    case: str | None = None


@dataclass
class Word:
    line: int
    parts: list[WordPart | Variable] = field(default_factory=list)
    # The items, if the word ends in an array.
    items: "list[Word] | None" = None

    @property
    def bare(self) -> str:
        """Return the text up to the first quote or variable."""
        first = self.parts[0] if self.parts else None
        return first.text if isinstance(first, WordPart) and not first.is_quoted else ""

    def add(self, part: WordPart | Variable) -> None:
        last = self.parts[-1] if self.parts else None
        if (
            isinstance(part, WordPart)
            and isinstance(last, WordPart)
            and last.is_quoted == part.is_quoted
        ):
            self.parts[-1] = WordPart(last.text + part.text, part.is_quoted)
        else:
            self.parts.append(part)


@dataclass
class ShellCommand:
    words: list[Word] = field(default_factory=list)
    # The separator before it, such as `&&`.
    after: str = ""
    # In PowerShell, the variable that takes its value, and the operator.
    assigns: tuple[str, str] | None = None


def commands_in(text: str, shell: Shell, first_line: int = 1) -> list[ShellCommand]:
    """Return the commands in order. One within a substitution comes before the one around it."""
    splitter = _Splitter(text, shell, first_line)
    splitter.read_until("")
    return splitter.commands


class _Splitter:
    def __init__(self, text: str, shell: Shell, first_line: int) -> None:
        self.commands: list[ShellCommand] = []
        self._text = text
        self._shell = shell
        self._escape = _ESCAPES[shell]
        self._continuation = re.compile(re.escape(self._escape) + r"[ \t]*(?:[ \t]#.*)?\n")
        self._first_line = first_line
        self._line_ends = [found.end() for found in re.finditer("\n", text)]
        self._position = 0
        self._heredoc_ends: list[str] = []

    def read_until(self, closing: str) -> list[ShellCommand]:
        """Read commands up to a closing mark or the end, and return those of this level."""
        level, command = [], ShellCommand()

        def finish(separator: str) -> None:
            nonlocal command
            if command.words or command.assigns:
                if closing and self._shell == "posix" and "=" in command.words[0].bare:
                    command.after = "&&"  # What a subshell sets does not last, as in a branch.
                level.append(command)
                self.commands.append(command)
            elif separator == "\n":  # An operator at the end of a line continues on the next.
                return
            if separator in ("{", "}", ";;"):
                self.commands.append(ShellCommand([Word(self._line, [WordPart(separator)])]))
            command = ShellCommand(after=separator)

        while (character := self._peek()) and character != closing:
            is_powershell = self._shell == "powershell"
            if self._take(self._continuation) or self._take(_COMMENTS[self._shell]):
                continue
            if character.isspace() and character != "\n":
                self._position += 1
            elif self._redirection(closing):
                continue
            elif separator := self._take(_SEPARATOR):
                if separator[0] != "&" or command.words:  # PowerShell calls with `& az`.
                    finish(separator[0])
                if separator[0] == "\n":
                    self._skip_heredocs()
            elif character in self._ends(closing):
                self._position += 1
                finish(character)
            elif is_powershell and not command.words and (target := self._take(_POWERSHELL_TARGET)):
                command.assigns = target[1], target[2]
            else:
                command.words.append(self._word(closing))
        finish("")
        self._position += len(closing)
        return level

    @property
    def _line(self) -> int:
        return self._first_line + bisect_right(self._line_ends, self._position)

    def _peek(self, length: int = 1) -> str:
        return self._text[self._position : self._position + length]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._position)
        if found:
            self._position = found.end()
        return found

    def _ends(self, closing: str) -> str:
        """Return the brackets and commas that end a command."""
        if self._shell != "powershell":
            return ")"
        return "){}," if closing else "){}"

    def _redirection(self, closing: str) -> bool:
        if heredoc := self._take(_HEREDOC):
            self._heredoc_ends.append(heredoc[1])
            return True
        if _OPAQUE.match(self._text, self._position):
            return False
        redirection = self._take(_REDIRECTION)
        if redirection and "&" not in redirection[0][1:]:
            self._word(closing)
        return redirection is not None

    def _skip_heredocs(self) -> None:
        for end in self._heredoc_ends:
            found = re.compile(rf"^[ \t]*{end}[ \t]*$", re.M).search(self._text, self._position)
            self._position = found.end() if found else len(self._text)
        self._heredoc_ends = []

    def _word(self, closing: str) -> Word:
        word = Word(self._line)
        is_powershell = self._shell == "powershell"
        ends = ";|&>" + closing + self._ends(closing)
        while (character := self._peek()) and not character.isspace() and character not in ends:
            if self._take(self._continuation):
                if is_powershell:
                    break
            elif plain := self._take(_PLAIN):
                word.add(WordPart(plain[0]))
            elif self._take(_HERE_STRING if is_powershell else _ESCAPED_STRING):
                word.add(Variable(""))
            elif character == '"' or (character == "'" and self._shell != "cmd"):
                self._quoted(word)
            elif character == "(" or (is_powershell and self._peek(2) in ("@(", "@{")):
                self._group(word)
            elif is_powershell and character == "@" and not word.parts:  # It spreads an array.
                self._position += 1
                name = self._take(_PLAIN)
                word.add(Variable(name[0] if name else ""))
            elif not self._expansion(word, is_quoted=False):
                self._character(word, is_quoted=False)
        return word

    def _group(self, word: Word) -> None:
        """Read an array, a subshell or an expression in parentheses."""
        opening = self._peek(2) if self._peek() == "@" else "("
        self._position += len(opening)
        inner = self.read_until("}" if opening == "@{" else ")")
        if opening == "@(" or (self._shell == "posix" and word.bare.endswith("=")):
            word.items = [item for command in inner for item in command.words]
        else:
            word.add(Variable("") if inner else WordPart("()"))

    def _quoted(self, word: Word) -> None:
        quote = self._peek()
        self._position += 1
        word.add(WordPart("", is_quoted=True))
        while character := self._peek():
            if plain := self._take(_QUOTED_PLAIN):
                word.add(WordPart(plain[0], is_quoted=True))
                continue
            if character == quote:
                self._position += 1
                if self._shell != "powershell" or self._peek() != quote:
                    return
            elif quote == '"' and (self._take(self._continuation) or self._expansion(word, True)):
                continue
            elif quote == '"' and self._shell != "cmd":
                self._character(word, is_quoted=True)
                continue
            word.add(WordPart(self._peek(), is_quoted=True))
            self._position += 1

    def _character(self, word: Word, is_quoted: bool) -> None:
        """Read one character, or an escaped one."""
        pair = self._peek(2)
        # Within quotes, a POSIX backslash escapes only these.
        is_kept = is_quoted and self._shell == "posix" and pair[1:] not in '$`"\\'
        length = 2 if pair[0] == self._escape and not is_kept else 1
        word.add(WordPart(pair[length - 1 : length], is_quoted))
        self._position += length

    def _expansion(self, word: Word, is_quoted: bool) -> bool:
        """Read a variable or a substitution, and return whether there was one."""
        if found := self._take(_VARIABLES[self._shell]):
            name = found["bare"] or found["braced"]
            if self._shell == "powershell" and not is_quoted and self._take(_MEMBER):
                name = ""
            parts = found.groupdict()
            word.add(Variable(name, parts.get("default"), is_quoted, parts.get("case")))
        elif opaque := self._take(_OPAQUE):
            is_blank = opaque[0].startswith("<")
            word.add(
                WordPart(opaque[0], is_quoted=True) if is_blank else Variable("", is_quoted=True)
            )
        elif self._peek(2) == "$(":
            self._position += 2
            words = [item for command in self.read_until(")") for item in command.words]
            inner = words[0].parts if len(words) == 1 and self._shell == "powershell" else []
            is_variable = len(inner) == 1 and isinstance(inner[0], Variable)
            word.add(inner[0] if is_variable else Variable("", is_quoted=is_quoted))
        elif self._peek() == "`" and self._shell == "posix":
            self._position += 1
            if self._peek() == "#":  # People comment on a continued line in this way.
                self._position = self._text.find("`", self._position) + 1 or len(self._text)
            else:
                self.read_until("`")
                word.add(Variable("", is_quoted=is_quoted))
        else:
            return False
        return True
