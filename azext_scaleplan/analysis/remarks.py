"""What a result should say beside its figures, because of where its load came from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..checks import finding_json
from ..definition.arm import Json
from ..definition.findings import WORST_FIRST, Finding
from ..definition.recorded import Note
from ..definition.resource import Resource
from .result import notes_json


@dataclass(frozen=True)
class Remarks:
    # For the end of the summary.
    sentences: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    assumptions: Sequence[Note] = ()
    # How an assumption of the result begins that no longer has to be made.
    retracted: tuple[str, ...] = ()

    def added_to(self, result: Json, resource: Resource) -> Json:
        """What the result says already is not said again."""
        findings = [*result["findings"]]
        for finding in self.findings:
            if (item := remark_json(finding, resource)) not in findings:
                findings.append(item)
        if self.findings:
            findings.sort(key=lambda finding: WORST_FIRST.index(finding["severity"]))
        notes = notes_json(self.assumptions)
        sentences = [text for text in self.sentences if text not in result["summary"]]
        kept = (
            item for item in result["assumptions"] if not item["message"].startswith(self.retracted)
        )
        return {
            **result,
            "summary": " ".join([result["summary"], *sentences]),
            "findings": findings,
            "assumptions": notes + [item for item in kept if item not in notes],
        }


def remark_json(finding: Finding, resource: Resource) -> Json:
    """A finding, with the command that it has if it is about a running app."""
    document = finding_json(finding, resource)
    if finding.command:
        document |= {"fix": f"{finding.fix} {finding.command}", "command": finding.command}
    return document
