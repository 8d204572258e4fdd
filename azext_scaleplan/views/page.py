"""What a page says, in labelled blocks, and the sections that all pages share.

terminal.py, markdown.py and html.py lay it out. Each of them keeps its text from being markup.
"""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..definition import prose
from ..definition.prose import printable
from ..results.apply import ApplyResult
from ..results.common import AppResult, AssumptionResult, FindingResult
from ..results.what_if import LoadResult
from .charts import Charts, Curve

WIDTH = 80
MARGIN = 10
# Near the start of every report, so that no other file is taken for one and overwritten.
REPORT_MARK = "<!-- az containerapp scale-plan report -->"
TONES = {
    **dict.fromkeys(("Met", "Passed", "Feasible"), "good"),
    **dict.fromkeys(("Problem", "Trade-off", "Warning"), "warn"),
    **dict.fromkeys(("Missed", "Error", "Failed", "Infeasible", "Also", "Unread"), "bad"),
}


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
    blocks: list[Block] = field(default_factory=list)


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
    """Without its command, which a page sets apart."""
    return str(finding["fix"]).removesuffix(finding.get("command") or "").rstrip()


def rule_name(name: str | None) -> str:
    """The rule that Azure adds has no name."""
    return name or "default"


def unit_of(result: AppResult) -> str:
    return "executions" if result["definition"]["kind"] == "job" else "replicas"


def title_of(command: str, result: AppResult) -> str:
    name = result["definition"]["name"]
    return f"{command} for {name}" if name else command


def verdict_of(result: LoadResult) -> str | None:
    return {True: "Passed", False: "Missed", None: None}[result["passed"]]


class Page:
    def __init__(self, summary: str, title: str = "", verdict: str | None = None) -> None:
        self.summary, self.title, self.verdict = summary, title, verdict
        self.parts = [Part("")]

    @property
    def reasons(self) -> str:
        """The summary, for a layout that shows the verdict apart."""
        return self.summary.removeprefix(f"{self.verdict}. ")

    def part(self, title: str, folded: bool = False, verdict: str | None = None) -> None:
        self.parts.append(Part(title, folded, verdict))

    def add(self, block: Block) -> None:
        self.parts[-1].blocks.append(block)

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
            self.finding(label_of(finding), finding, f" [{finding['code']}]")

    def finding(self, label: str, finding: FindingResult, ending: str = "") -> None:
        self.say(label, f"{finding['message']} {fix_of(finding)}{ending}")
        if command := finding.get("command"):
            self.verbatim(command)

    def assumptions(self, items: Sequence[AssumptionResult]) -> None:
        self.part("Assumptions", folded=True)
        self.items(
            "Assumed",
            (f"{it['message']} ({it['flag']})" if it["flag"] else it["message"] for it in items),
        )

    def apply(self, apply: ApplyResult) -> None:
        self.part("How to apply it")
        self.say("Apply", apply["reason"])
        if apply["command"] or apply["flags"]:
            self.verbatim(apply["command"] or shlex.join(apply["flags"] or ()))
        if apply["rollback"]:
            self.say("Undo", "This restores the present settings.")
            self.verbatim(apply["rollback"])
        notes = [f"Wrote {prose.listing(apply['files'])}."] if apply["files"] else []
        self.items("Notes", [*notes, *apply["notes"]])
