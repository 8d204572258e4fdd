"""Draws the conclusions of a review from what was learnt of each app and quota."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..analysis.pricing import standing_usage, tariff_of
from ..analysis.shared_quota import METERED, SharedQuota
from ..checks import findings_of
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.changes import Proposed
from ..definition.errors import PlanError
from ..definition.findings import WORST_FIRST, Finding
from ..definition.inventory import Skipped, Unread
from ..definition.json_numbers import cents, finite
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..results.common import Answer, assumption_results, finding_result
from ..results.review import AppRow, Baseline, QuotaRow, ReviewResult, Totals
from .assessment import Assessment, Performance, ReviewedApp
from .estate_plan import Proposal, QuotaPlan, describe_plan, peaks_apart
from .propose import ProposalFacts


@dataclass(frozen=True)
class AppReview:
    app: ReviewedApp
    assessment: Assessment | PlanError | None
    proposal: Proposal | PlanError | None

    @property
    def name(self) -> str:
        return self.app.resource.mention

    @cached_property
    def definition(self) -> Definition | None:
        if self.app.request:
            return self.app.request.pinned
        resource = self.app.resource
        return None if resource.other_trigger or self.app.is_unread else read_definition(resource)

    @property
    def present(self) -> Performance | None:
        return self.assessment.present if isinstance(self.assessment, Assessment) else None

    @property
    def baseline(self) -> Performance | None:
        return self.assessment.baseline if isinstance(self.assessment, Assessment) else None

    @property
    def facts(self) -> ProposalFacts | None:
        return self.proposal[1] if isinstance(self.proposal, tuple) else None

    @cached_property
    def findings(self) -> list[Finding]:
        learnt = self.present or self.facts
        found = [*findings_of(self.definition)] if self.definition else []
        if self.definition and (cost := self.idle_cost) is not None:
            found.append(_idle_minimum(self.definition, cost, self.currency))
        return list(dict.fromkeys([*found, *(learnt.findings if learnt else ())]))

    @property
    def is_simulated(self) -> bool:
        return bool(self.present or self.facts)

    @property
    def is_broken(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def is_idle(self) -> bool:
        return bool(self.app.unused and self.definition and self.definition.settings["minReplicas"])

    @property
    def idle_cost(self) -> float | None:
        """Return what a month at the minimum costs an app that had no traffic."""
        if not (self.is_idle and self.app.unused and self.definition):
            return None
        count = self.definition.require("minReplicas") * self.definition.parallelism
        usage = standing_usage(count, 0 if self.definition.is_job else count)
        return tariff_of(self.definition, self.app.unused).total(usage)

    @property
    def currency(self) -> str:
        pricing = self.app.request.scenarios[0].pricing if self.app.request else self.app.unused
        return pricing.prices.currency if pricing and pricing.prices else "USD"

    @property
    def passed(self) -> bool | None:
        if self.is_broken:
            return False
        if not self.app.is_gated:
            return None
        if self.present:
            return self.present.passed
        return bool(self.facts and self.facts.present_passes)

    @property
    def monthly_cost(self) -> float | None:
        learnt = self.present or self.facts
        return learnt.monthly_cost if learnt else self.idle_cost

    @property
    def proposed_cost(self) -> float | None:
        return self.facts.proposed_monthly_cost if self.facts and self.facts.feasible else None

    @property
    def saving(self) -> float | None:
        now, then = self.monthly_cost, self.proposed_cost
        return None if now is None or then is None else now - then

    @property
    def reason(self) -> str | None:
        errors = [finding.message for finding in self.findings if finding.severity == "error"]
        failures = [str(it) for it in (self.assessment, self.proposal) if isinstance(it, PlanError)]
        miss = self.present.miss if self.present else None
        obstacle = self.facts.obstacle if self.facts else None
        return next(filter(None, [*errors, self.app.reason, obstacle, miss, *failures]), None)


class QuotaReview(NamedTuple):
    quota: SharedQuota
    # With the present settings.
    peak: float
    met: bool
    baseline_peak: float | None
    plan: QuotaPlan | None = None


def review_answer(
    apps: Sequence[AppReview],
    quotas: Sequence[QuotaReview],
    skipped: Sequence[Skipped],
    unread: Sequence[Unread],
) -> Answer[ReviewResult]:
    verdicts = [app.passed for app in apps] + [it.met for it in quotas if it.quota.is_stated]
    errors = [item.error.exit_code for item in unread] + [1 for item in skipped if item.fails_run]
    if not any(app.is_simulated or app.is_idle or app.is_broken for app in apps):
        errors.append(1)  # Nothing was reviewed.
    passed = None
    if errors or False in verdicts or True in verdicts:
        passed = not errors and False not in verdicts
    findings = [finding_result(it, app.app.resource) for app in apps for it in app.findings]
    findings += [finding_result(item.finding, item.resource) for item in skipped]
    totals = _totals(apps)
    ordered = sorted(
        apps,
        key=lambda app: (
            app.saving is None,
            -(app.saving or 0),
            not app.is_broken,
            not app.is_idle,
        ),
    )
    result: ReviewResult = {
        "summary": " ".join(_sentences(apps, quotas, totals, passed, len(skipped), unread)),
        "passed": passed,
        "totals": totals,
        "apps": [_app_row(app) for app in ordered],
        "quotas": [_quota_row(quota, apps) for quota in quotas],
        "findings": sorted(findings, key=lambda finding: WORST_FIRST.index(finding["severity"])),
        "assumptions": assumption_results(_assumptions(apps, quotas)),
        "skipped": [{"source": item.source, "message": item.message} for item in skipped],
        "unread": [{"source": item.source, "message": str(item.error)} for item in unread],
        "snippet": None,
    }
    return Answer(
        result,
        failed=passed is False,
        error_code=min(errors, default=None),
        proposals=[
            Proposed(it.app.request.current, it.facts.proposed)
            for it in apps
            if it.app.request and it.facts and it.facts.feasible
        ],
        omissions=[
            f"{it.name} has no proposal. {it.reason}"
            for it in apps
            if it.app.is_gated and not (it.facts and it.facts.feasible)
        ],
    )


def _idle_minimum(definition: Definition, cost: float, currency: str) -> Finding:
    warm = prose.counted(definition.require("minReplicas"), definition.unit)
    return Finding(
        "idle-minimum",
        f"It keeps {warm} running and had no traffic, for at least "
        f"{prose.money(cost, currency)} a month.",
        "If it does no other work, set the minimum to 0 or delete it.",
        key=definition.resource.scale_key("minReplicas"),
    )


def _sum(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def _totals(apps: Sequence[AppReview]) -> Totals:
    """An app with no proposal counts at its present cost in both totals."""
    now, saving = _sum(app.monthly_cost for app in apps), _sum(app.saving for app in apps)
    return {
        "currency": next((app.currency for app in apps if app.monthly_cost is not None), "USD"),
        "monthlyCost": cents(now),
        "proposedMonthlyCost": None if now is None or saving is None else cents(now - saving),
        "saving": cents(saving),
        "baselineMonthlyCost": cents(
            _sum(app.baseline.monthly_cost for app in apps if app.baseline)
        ),
    }


def _app_row(review: AppReview) -> AppRow:
    resource, facts, definition = review.app.resource, review.facts, review.definition
    learnt = review.present or facts
    baseline: Baseline | None = None
    if (before := review.baseline) and review.app.baseline:
        baseline = {
            "maxReplicas": review.app.baseline.settings["maxReplicas"],
            "monthlyCost": cents(before.monthly_cost),
            "waitSeconds": finite(before.wait_seconds),
            "passed": before.passed,
        }
    return {
        "name": resource.identifier,
        "resourceId": resource.resource_id,
        "file": resource.file,
        "maxReplicas": definition.settings["maxReplicas"] if definition else None,
        "monthlyCost": cents(review.monthly_cost),
        "proposedMonthlyCost": cents(review.proposed_cost),
        "saving": cents(review.saving),
        "waitSeconds": finite(learnt.wait_seconds) if learnt else None,
        "passed": review.passed,
        "broken": review.is_broken,
        "idle": review.is_idle,
        "fit": facts.fit if facts else None,
        "proposal": review.proposal[0].result if isinstance(review.proposal, tuple) else None,
        "reason": review.reason,
        "baseline": baseline,
    }


def _quota_row(review: QuotaReview, apps: Sequence[AppReview]) -> QuotaRow:
    quota, plan = review.quota, review.plan
    names = {index: apps[index].name for index in quota.members}
    before = ""
    if review.baseline_peak is not None and round(review.baseline_peak) != round(review.peak):
        before = f" (on the main branch, {quota.number(review.baseline_peak)})"
    message = (
        f"{quota.name}: {prose.counted(len(names), 'apps')} can use "
        f"{quota.number(review.peak)}{before} of {quota.amount(quota.limit)}."
    )
    return {
        "name": quota.name,
        "unit": quota.kind,
        "apps": list(names.values()),
        "limit": quota.limit,
        "peak": round(review.peak, 2),
        "met": review.met,
        "baselinePeak": cents(review.baseline_peak),
        "proposedPeak": cents(plan.peak) if plan else None,
        "basis": plan.basis if plan else None,
        "enough": plan.enough if plan else None,
        "slow": [names[index] for index in plan.slowed] if plan else [],
        "message": f"{message} {describe_plan(quota, plan, names)}" if plan else message,
    }


def _assumptions(apps: Sequence[AppReview], quotas: Sequence[QuotaReview]) -> Iterator[Assumption]:
    for review in quotas:
        if review.plan and review.plan.basis == "peaks apart":
            yield peaks_apart(review.quota)
        if review.quota.kind in METERED:
            message = f"No caller outside this review uses the quota of {review.quota.name}."
            yield Assumption("whole-quota", message, "--tokens-per-minute", important=True)
    simulated = [(app.name, app.present.assumptions) for app in apps if app.present]
    holders: dict[Assumption, list[str]] = {}
    for name, assumptions in simulated:
        for assumption in set(assumptions):
            holders.setdefault(assumption, []).append(name)
    for assumption in dict.fromkeys(it for _, assumptions in simulated for it in assumptions):
        if len(names := holders[assumption]) < len(simulated):
            message = f"{prose.candidates(names, most=3)}: {assumption.message}"
            assumption = assumption._replace(message=message)
        yield assumption
    if any(app.monthly_cost is not None for app in apps):
        message = (
            "Costs are simulated at list prices, before the free grant, unless you give your own."
        )
        yield Assumption("simulated-cost", message, "--prices")


def _sentences(
    apps: Sequence[AppReview],
    quotas: Sequence[QuotaReview],
    totals: Totals,
    passed: bool | None,
    skipped: int,
    unread: Sequence[Unread],
) -> Iterator[str]:
    if passed is not None:
        yield "Passed." if passed else "Failed."
    priced = sum(app.monthly_cost is not None for app in apps)
    if (now := totals["monthlyCost"]) is not None:
        yield _money_sentence(priced, now, totals)
    for count, singular, plural in (
        (sum(app.is_broken for app in apps), "is broken", "are broken"),
        (
            sum(app.passed is False and not app.is_broken and app.is_simulated for app in apps),
            "misses a target",
            "miss a target",
        ),
        (
            sum(app.is_idle for app in apps),
            "is kept warm with no traffic",
            "are kept warm with no traffic",
        ),
        (
            sum(not (app.is_simulated or app.is_idle or app.is_broken) for app in apps),
            "was not simulated",
            "were not simulated",
        ),
    ):
        if count:
            yield f"{prose.counted(count, 'apps')} {singular if count == 1 else plural}."
    if passed is None and any(app.present for app in apps):
        yield "The scenario has no target or quota, so none was tested."
    if overrun := list(dict.fromkeys(review.quota.name for review in quotas if not review.met)):
        quota = "quota" if len(overrun) == 1 else "quotas"
        yield f"The maximums can overrun the {quota} of {prose.listing(overrun)}."
    if skipped:
        yield f"Skipped: {prose.counted(skipped, 'sources')} that may define an app."
    yield from (str(item.error) for item in unread[:1])


def _money_sentence(priced: int, now: float, totals: Totals) -> str:
    def money(amount: float) -> str:
        return prose.money(amount, totals["currency"])

    text = (
        f"{prose.counted(priced, 'apps')} {'costs' if priced == 1 else 'cost'} {money(now)} a month"
    )
    if (before := totals["baselineMonthlyCost"]) is not None:
        text += (
            ", as on the main branch"
            if before == now
            else f", against {money(before)} on the main branch"
        )
    if (saving := totals["saving"]) == 0:
        text += "; the proposals would not change that"
    elif saving:
        effect = f"save {money(saving)}" if saving >= 0 else f"cost {money(-saving)} more"
        text += f"; the proposals would {effect}"
    return f"{text}."
