"""What a page says, in labelled blocks, and the sections that all pages share.

terminal.py, markdown.py and html.py lay it out. Each of them keeps its text from being markup.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from ..definition import prose
from ..definition.prose import printable
from ..results.apply import ApplyResult
from ..results.common import AppResult, AssumptionResult, FindingResult
from .charts import Charts, Curve

if TYPE_CHECKING:
    from ..results.what_if import LoadResult

WIDTH = 80
MARGIN = 10
TONES = {
    **dict.fromkeys(("Met", "Passed", "Feasible"), "good"),
    **dict.fromkeys(("Problem", "Trade-off", "Warning", "Caveat", "Idle"), "warn"),
    **dict.fromkeys(("Missed", "Error", "Failed", "Infeasible", "Also", "Unread", "Broken"), "bad"),
}


class Rank(IntEnum):
    """How much a block deserves its lines on a page of one screen. The lowest are placed first."""

    ESSENTIAL = 0
    RISK = 1
    CHART = 2
    CAVEAT = 3
    HELPFUL = 4
    # It is only on the whole page, and in reports.
    DETAIL = 5


class Text(NamedTuple):
    label: str
    text: str
    # Above zero for an item of a list, whose text begins with "- ".
    hang: int


class Grid(NamedTuple):
    label: str
    rows: Sequence[Sequence[str]]
    aligns: str
    # Whether the first row holds headings.
    headed: bool
    # The most rows that a page of one screen shows.
    short_rows: int | None = None


class Command(NamedTuple):
    text: str


class Figures(NamedTuple):
    """The main figures, for each of the results that are compared. The last is the main one."""

    # A lone result may have no name. A terminal leaves that out, having said it in words.
    results: dict[str, dict[str, str]]

    @property
    def grid(self) -> Grid:
        *_, main = columns = self.results.values()
        rows = [[name, *(column[name] for column in columns)] for name in main]
        return Grid("Outcome", [["", *self.results], *rows], "<" + ">" * len(columns), True)


# None is a gap.
Block = Text | Grid | Command | Figures | Charts | Curve | None


@dataclass
class Part:
    """A report gives it a heading, and a terminal a blank line."""

    title: str
    # A report shows it when asked.
    folded: bool = False
    # A key of TONES.
    verdict: str | None = None
    ranked: list[tuple[Block, Rank]] = field(default_factory=list)

    @property
    def blocks(self) -> list[Block]:
        return [block for block, _ in self.ranked]


def cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return ", ".join(
            f"{entry.get('triggerParameter')}={entry.get('secretRef')}" for entry in value
        )
    return prose.number(value) if isinstance(value, int | float) else printable(str(value))


def label_of(finding: FindingResult) -> str:
    return "Note" if finding["severity"] == "info" else str(finding["severity"]).capitalize()


def fix_of(finding: FindingResult) -> str:
    """Return the fix without its command, which a page sets apart."""
    return str(finding["fix"]).removesuffix(finding.get("command") or "").rstrip()


def rule_name(name: str | None) -> str:
    """The rule that Azure adds has no name."""
    return name or "default"


def unit_of(result: AppResult) -> str:
    return "executions" if result["definition"]["kind"] == "job" else "replicas"


def title_of(command: str, result: AppResult) -> str:
    name = result["definition"]["name"]
    return f"{command} for {name}" if name else command


def verdict_of(result: "LoadResult") -> str | None:
    return {True: "Passed", False: "Missed", None: None}[result["passed"]]


class Page:
    def __init__(self, summary: str, title: str = "", verdict: str | None = None) -> None:
        self.summary, self.title, self.verdict = summary, title, verdict
        self.parts = [Part("")]
        self._rank = Rank.ESSENTIAL

    @contextmanager
    def at(self, rank: Rank) -> Iterator[None]:
        """Give this rank to the blocks that are added, unless they are within a lesser one."""
        outer, self._rank = self._rank, max(rank, self._rank)
        yield
        self._rank = outer

    @property
    def reasons(self) -> str:
        """Return the summary for a layout that shows the verdict apart."""
        return self.summary.removeprefix(f"{self.verdict}. ")

    def part(self, title: str, folded: bool = False, verdict: str | None = None) -> None:
        self.parts.append(Part(title, folded, verdict))

    def add(self, block: Block) -> None:
        self.parts[-1].ranked.append((block, self._rank))

    def say(self, label: str, text: str, hang: int = 0) -> None:
        self.add(Text(label, text, hang))

    def items(self, label: str, texts: Iterable[str]) -> None:
        for index, text in enumerate(texts):
            self.say("" if index else label, f"- {text}", hang=2)

    def grid(
        self, label: str, rows: Sequence[Sequence[str]], aligns: str, headed: bool = False
    ) -> None:
        """One of < or > for each column. A further, last column wraps."""
        self.add(Grid(label, rows, aligns, headed))

    def verbatim(self, text: str) -> None:
        """A command stays on one line, to be copied."""
        self.add(Command(text))

    def gap(self) -> None:
        self.add(None)

    def findings(self, result: AppResult) -> None:
        self.part("Findings")
        for finding in result["findings"]:
            self.gap()
            with self.at(Rank.DETAIL if finding["severity"] == "info" else Rank.RISK):
                if finding["message"] in self.summary and finding["fix"]:
                    self.finding("Fix", {**finding, "message": ""}, f" [{finding['code']}]")
                else:
                    self.finding(label_of(finding), finding, f" [{finding['code']}]")

    def finding(
        self, label: str, finding: FindingResult, ending: str = "", subject: str | None = None
    ) -> None:
        opening = f"{subject}: " if subject else ""
        self.say(label, f"{opening}{finding['message']} {fix_of(finding)}{ending}".lstrip())
        if command := finding.get("command"):
            self.verbatim(command)

    def assumptions(self, items: Sequence[AssumptionResult]) -> None:
        """Those that could change the verdict or the cost stand apart from the others."""
        for title, label, important in (
            ("Caveats", "Caveat", True),
            ("Assumptions", "Assumed", False),
        ):
            self.part(title, folded=not important)
            chosen = (item for item in items if item["important"] == important)
            with self.at(Rank.CAVEAT if important else Rank.DETAIL):
                self.items(
                    label,
                    (
                        f"{it['message']} ({it['flag']})" if it["flag"] else it["message"]
                        for it in chosen
                    ),
                )

    def apply(self, apply: ApplyResult, own_part: bool = True) -> None:
        if own_part:
            self.part("How to apply it")
        command = apply["command"] or shlex.join(apply["flags"] or ())
        self.say("Apply", apply["reason"])
        with self.at(Rank.RISK):
            for warning in apply["warnings"]:
                self.say("Warning", warning)
        if command:
            self.verbatim(command)
        if apply["files"]:
            self.say("", f"Wrote {prose.listing(apply['files'])}.")
        with self.at(Rank.DETAIL):
            if apply["verify"]:
                self.say("Verify", "This waits for the change, and fails if it does.")
                self.verbatim(apply["verify"])
            if apply["rollback"]:
                self.say("Undo", "This restores the present settings.")
                self.verbatim(apply["rollback"])
            self.items("Notes", (it for it in apply["notes"] if it not in apply["warnings"]))
