"""What does this load produce, and does it meet the targets?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..analysis.routing import check_partitions
from ..analysis.scenario import Scenario, gated_together
from ..checks import findings_of
from ..definition.assumptions import Assumption
from ..definition.findings import Finding
from ..definition.model import Definition
from ..results.apply import apply_result
from ..results.common import Answer, app_result, summary_of
from ..results.what_if import LoadResult, LoadsResult, WhatIfResult, with_work
from ..results.worker import worker_result
from .backtest import track_record
from .load_answer import LoadAnswer
from .open_loop import open_loop

if TYPE_CHECKING:
    from ..apply.application import Delivery

_VERDICTS = {True: "Passed.", False: "Missed.", None: ""}


@dataclass(frozen=True)
class WhatIfRequest:
    definition: Definition
    # One for each load.
    scenarios: Sequence[Scenario]
    # Where flags changed the definition: what it was before, and how to deliver the change.
    before: Definition | None = None
    delivery: "Delivery | None" = None
    # The settings that any measured replicas ran with, if they are not those of `definition`.
    measured: Definition | None = None


@dataclass(frozen=True)
class Trial:
    """A definition under each load of a scenario."""

    answers: Sequence[LoadAnswer]
    result: LoadsResult
    findings: Sequence[Finding]
    assumptions: Sequence[Assumption]

    @property
    def passed(self) -> bool | None:
        return _passed(self.answers)


def what_if(request: WhatIfRequest) -> Answer[WhatIfResult]:
    trial, change = try_loads(request.definition, request.scenarios, request.measured), None
    if request.before and request.delivery:
        from ..apply.application import application

        change = application(request.before, request.definition, request.delivery)
    result: WhatIfResult = {
        **app_result(request.definition, trial.findings, trial.assumptions),
        **trial.result,
        "apply": apply_result(change) if change else None,
    }
    return Answer(result, failed=trial.passed is False, files=change.files if change else {})


def try_loads(
    definition: Definition, scenarios: Sequence[Scenario], measured: Definition | None = None
) -> Trial:
    definition.require_sound()
    own_findings = findings_of(definition)
    answers: list[LoadAnswer] = []
    results: list[LoadResult] = []
    findings: list[Finding] = []
    assumptions: list[Assumption] = []
    # An error that stops the rules explains all else, so it leads the summary.
    seen = [finding for scenario in scenarios for finding in scenario.provenance.findings]
    errors = [finding for finding in [*own_findings, *seen] if finding.stops] or own_findings
    for scenario in gated_together(scenarios):
        answer = _answer(definition, scenario)
        record = track_record(measured or definition, scenario, changed=measured is not None)
        provenance = record.provenance + scenario.provenance
        answer = replace(answer, sentences=[*answer.sentences, *provenance.caveats])
        figures: LoadResult = {
            "summary": _summary(errors, _VERDICTS[answer.passed], answer.sentences),
            "passed": answer.passed,
            "accuracy": record.accuracy,
            "worker": worker_result(scenario.worker) if answer.work else None,
            **answer.replicas,
        }
        answers.append(answer)
        results.append(with_work(figures, answer.work))
        findings += [*answer.findings, *own_findings, *provenance.findings]
        assumptions += [*provenance.assumptions, *answer.assumptions]
    return Trial(answers, _loads_result(scenarios, answers, results, errors), findings, assumptions)


def _summary(errors: Sequence[Finding], verdict: str, sentences: Sequence[str]) -> str:
    is_stopped = any(error.stops for error in errors)
    return summary_of(errors, sentences if is_stopped else [verdict, *sentences])


def _passed(answers: Sequence[LoadAnswer]) -> bool | None:
    tested = [answer.passed for answer in answers if answer.passed is not None]
    return all(tested) if tested else None


def _loads_result(
    scenarios: Sequence[Scenario],
    answers: Sequence[LoadAnswer],
    results: Sequence[LoadResult],
    errors: Sequence[Finding],
) -> LoadsResult:
    if scenarios[0].name is None:
        return {**results[0], "loads": None}
    names = [str(scenario.name) for scenario in scenarios]
    missed = [index for index, answer in enumerate(answers) if answer.passed is False]
    lead = missed[0] if missed else 0
    verdict = "Every load passes." if _passed(answers) else ""
    first, *rest = answers[lead].sentences
    sentences = [f"Load '{names[lead]}': {first}", *rest]
    if missed:
        verdict = f"{len(missed)} of {len(names)} loads {'misses' if len(missed) == 1 else 'miss'}."
    else:
        others = zip(names[1:], answers[1:], strict=True)
        sentences += [f"Load '{name}': {it.risks[0]}" for name, it in others if it.risks][:1]
    is_stopped = any(error.stops for error in errors)
    summary = results[lead]["summary"] if is_stopped else _summary(errors, verdict, sentences)
    return {
        **results[lead],
        "summary": summary,
        "passed": _passed(answers),
        "loads": [{"name": name, **result} for name, result in zip(names, results, strict=True)],
    }


def _answer(definition: Definition, scenario: Scenario) -> LoadAnswer:
    check_partitions(definition, scenario.quotas.partitions)
    if not scenario.simulates_work:
        return open_loop(definition, scenario)
    from .closed_loop import closed_loop

    return closed_loop(definition, scenario)
