"""Which settings meet the targets at the least cost, within the quotas?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..analysis.blockers import blockers_of
from ..analysis.ceilings import Ceilings, above_quota
from ..analysis.routing import load_flags
from ..analysis.scenario import Provenance, Scenario
from ..analysis.workload import knows_processing_time
from ..apply.application import Delivery, application, not_applicable
from ..checks import findings_of
from ..definition import prose
from ..definition.changes import Proposed
from ..definition.credentials import masked
from ..definition.findings import Finding
from ..definition.json_numbers import optional
from ..definition.model import Definition
from ..optimizer.account import Account, account_of
from ..optimizer.formulas import work_out
from ..optimizer.proposal import Infeasibility, Proposal, Reason
from ..optimizer.settings import USUAL_FACTOR
from ..results.apply import apply_result
from ..results.common import Answer, app_result, definition_result, summary_of
from ..results.propose import ProposeResult, ceiling_results, search_result
from ..results.worker import worker_result
from .backtest import track_record
from .outcomes import Comparison
from .propose_request import Problem, ProposeRequest, ceilings_for, problem_of

__all__ = [
    "LOAD_MARGIN",
    "ProposalFacts",
    "ProposeRequest",
    "ceilings_for",
    "least_maximum",
    "propose",
    "propose_with_facts",
]

LOAD_MARGIN = USUAL_FACTOR


@dataclass(frozen=True)
class ProposalFacts:
    """What a caller decides by."""

    # If it is infeasible, the settings that come closest.
    proposed: Definition
    feasible: bool
    monthly_cost: float | None
    proposed_monthly_cost: float | None
    present_passes: bool | None
    # Each has the target that it was judged by.
    scenarios: Sequence[Scenario]
    fit: Literal["good", "poor"] | None
    # With the present settings. It is infinite if that is not known.
    wait_seconds: float
    findings: Sequence[Finding]
    obstacle: str | None


def propose(request: ProposeRequest) -> Answer[ProposeResult]:
    return propose_with_facts(request)[0]


def least_maximum(request: ProposeRequest) -> int | None:
    """Return the least maximum that passes with the margin, quotas aside, if a load shows one."""
    problem = problem_of(replace(request, replica_cap=None))
    if not problem.is_searched or _blockers(problem):
        return None
    from ..optimizer import search

    return search.least_maximum(problem.tuning, problem.loads(), problem.allowance_seconds)


def propose_with_facts(request: ProposeRequest) -> tuple[Answer[ProposeResult], ProposalFacts]:
    problem, current = problem_of(request), None if request.from_scratch else request.current
    before = current or request.pinned
    ceilings, scenarios = problem.tuning.ceilings, problem.scenarios
    blockers = _blockers(problem)
    found = _solved(problem, blockers)
    proposed, comparison = found.definition, None
    if _can_simulate(problem, proposed):
        comparison = Comparison.of(current, proposed, scenarios)
        found = _checked(found, comparison)
    obstacles = found.obstacles if isinstance(found, Infeasibility) else []
    # The changes that flags ask for save an unknown part of the whole.
    saving = comparison.saving if comparison and before == problem.tuning.definition else None
    account = account_of(before, proposed, problem.tuning, found.reasons, saving)
    is_changed = request.measured is not None
    records = [track_record(request.measured or request.pinned, it, is_changed) for it in scenarios]
    noted = [*(it.provenance for it in scenarios), *(it.provenance for it in records)]
    provenance = sum(noted, Provenance())
    accuracies = [record.accuracy for record in records if record.accuracy]
    accuracy = min(accuracies, key=lambda it: it["fit"] != "poor", default=None)
    findings = [*blockers, *above_quota(before, ceilings), *findings_of(before)]
    findings = list(dict.fromkeys([*findings, *provenance.findings]))
    assumptions = [
        *found.assumptions,
        *provenance.assumptions,
        *ceilings.assumptions,
        *(comparison.proposed.assumptions if comparison else ()),
    ]
    change = not_applicable("Infeasible: there is nothing safe to apply.")
    if not obstacles:
        change = application(request.current, proposed, _delivery(request, problem, comparison))
    sentences = [*_verdict(problem, found, account, comparison), *provenance.caveats]
    work = comparison.proposed.answers[0].work if comparison else None
    result: ProposeResult = {
        **app_result(before, findings, assumptions),
        **search_result(found, account),
        "summary": summary_of(() if blockers else findings, sentences),
        "feasible": not obstacles,
        "obstacles": list(obstacles),
        "mendedFindings": [] if obstacles else _mended(before, proposed, ceilings),
        "proposed": definition_result(proposed),
        "scale": masked(proposed.resource.scale, "scale", proposed.resource),
        "ceilings": ceiling_results(ceilings),
        "minProcessingSeconds": optional(
            ceilings.fastest_safe_seconds(proposed.require("maxReplicas"))
        ),
        "concurrencyThatFits": (
            ceilings.concurrency_that_fits() if ceilings.tightest.replicas < 1 else None
        ),
        "outcome": comparison.result if comparison else None,
        "accuracy": accuracy,
        "worker": worker_result(scenarios[0].worker),
        "heldConnections": work["heldConnections"] if work else None,
        "apply": apply_result(change),
        "snippet": None,
    }
    wait_seconds = comparison.present_wait_seconds if comparison else None
    facts = ProposalFacts(
        proposed=proposed,
        feasible=not obstacles,
        monthly_cost=comparison.monthly_cost if comparison else None,
        proposed_monthly_cost=comparison.proposed_monthly_cost if comparison else None,
        present_passes=comparison.present.passed if comparison and comparison.present else None,
        scenarios=scenarios,
        fit=accuracy["fit"] if accuracy else None,
        wait_seconds=float("inf") if wait_seconds is None else wait_seconds,
        findings=findings,
        obstacle=obstacles[0] if obstacles else None,
    )
    proposals = [] if obstacles else [Proposed(request.current, proposed)]
    return Answer(result, failed=bool(obstacles), files=change.files, proposals=proposals), facts


def _blockers(problem: Problem) -> list[Finding]:
    """Return what keeps any scale settings from meeting the targets, if there are targets."""
    tuning = problem.tuning
    definition = tuning.definition
    if tuning.may_change("minReplicas") and not definition.is_job:
        # A minimum mends an app that nothing wakes.
        minimum = max(1, definition.require("minReplicas"))
        definition = tuning.with_setting(definition, "minReplicas", minimum)
    gated = (scenario for scenario in problem.scenarios if scenario.target_flags)
    return list(dict.fromkeys(it for scenario in gated for it in blockers_of(definition, scenario)))


def _solved(problem: Problem, blockers: Sequence[Finding]) -> Proposal | Infeasibility:
    tuning = problem.tuning
    if blockers:
        return Infeasibility(tuning.definition, [blocker.message for blocker in blockers])
    if not problem.is_searched:
        found = work_out(tuning, problem.scenarios[0])
        if isinstance(found, Infeasibility) or not _can_simulate(problem, found.definition):
            return found
        from ..optimizer.search import safeguarded

        return safeguarded(found, tuning, problem.loads())
    if clause := tuning.broken_limit():
        return _over_a_ceiling(problem, clause)
    from ..optimizer.search import search

    return search(tuning, problem.loads(), problem.allowance_seconds)


def _over_a_ceiling(problem: Problem, clause: str) -> Infeasibility:
    tuning, ceiling = problem.tuning, problem.tuning.ceilings.tightest
    maximum = min(tuning.definition.require("maxReplicas"), max(1, ceiling.replicas))
    return Infeasibility(
        definition=tuning.with_setting(tuning.definition, "maxReplicas", maximum),
        obstacles=[prose.sentence(clause)],
        reasons=[Reason("maxReplicas", prose.sentence(tuning.allowance))],
    )


def _can_simulate(problem: Problem, proposed: Definition) -> bool:
    is_sound = proposed.require("minReplicas") <= proposed.require("maxReplicas")
    has_work = all(
        load_flags(it.load) and knows_processing_time(it.load, it.worker)
        for it in problem.scenarios
    )
    return is_sound and has_work and problem.tuning.ceilings.tightest.replicas > 0


def _checked(found: Proposal | Infeasibility, comparison: Comparison) -> Proposal | Infeasibility:
    """Return the proposal only if what-if passes it."""
    if isinstance(found, Infeasibility):
        return found
    if miss := comparison.miss:
        return Infeasibility(found.definition, [miss], found.reasons, found.assumptions)
    return replace(found, opportunities=[*found.opportunities, *comparison.smaller_replicas()])


def _verdict(
    problem: Problem,
    found: Proposal | Infeasibility,
    account: Account,
    comparison: Comparison | None,
) -> list[str]:
    if isinstance(found, Infeasibility):
        is_late = bool(comparison and comparison.is_late)
        parts = (found.reachable if is_late else None, found.enough)
        ways_out = [part.message for part in parts if part]
        return ["Infeasible.", found.obstacles[0], *ways_out]
    label = found.definition.resource.mention
    if account.changes:
        verdict = f"For {label}, set {prose.listing(account.phrases)}."
    elif problem.is_searched:
        verdict = f"No change to {label} is needed."
    else:
        verdict = f"The formulas give no change to {label}."
    rule = problem.tuning.rule
    noun = rule.scaler.unit if rule and rule.scaler.takes_traffic else "messages"
    outcome = comparison.sentences(noun) if comparison else []
    return list(filter(None, [found.warning, verdict, *outcome, found.remark]))


def _mended(before: Definition, proposed: Definition, ceilings: Ceilings) -> list[str]:
    now, then = (
        {finding.code for finding in [*above_quota(it, ceilings), *findings_of(it)]}
        for it in (before, proposed)
    )
    return sorted(now - then)


def _delivery(request: ProposeRequest, problem: Problem, comparison: Comparison | None) -> Delivery:
    """Add what tells whether the rollout fits: the cores there are, and the replicas that run."""
    delivery, ceilings = request.delivery, problem.tuning.ceilings.each
    if delivery.running_replicas is None and comparison:
        delivery = replace(delivery, running_replicas=comparison.usual_replicas)
    cores = next((ceiling.given for ceiling in ceilings if ceiling.name == "cores"), None)
    return replace(delivery, core_quota=cores)
