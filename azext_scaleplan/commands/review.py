"""What do all these apps cost, what could they save, and do they fit the quotas that they share?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..analysis.shared_quota import Claim, SharedQuota, peak_at, reserved_at
from ..definition.errors import PlanError
from ..definition.inventory import Skipped, Unread
from ..results.common import Answer
from ..results.review import ReviewResult
from .assessment import Assessment, ReviewedApp, simulate_app, unsimulated
from .estate_plan import EstatePlan, among, plan_estate
from .joint_use import AppLoads, Sharing, simulate_sharing
from .processes import Processes, processes_for
from .propose import LOAD_MARGIN
from .review_result import AppReview, QuotaReview, review_answer


@dataclass(frozen=True)
class ReviewRequest:
    apps: Sequence[ReviewedApp]
    quotas: Sequence[SharedQuota]
    # Live apps come measured, and always get proposals. Files are tested, and get them on request.
    is_live: bool
    always_propose: bool = False
    skipped: Sequence[Skipped] = ()
    unread: Sequence[Unread] = ()


def review(request: ReviewRequest) -> Answer[ReviewResult]:
    ready = {index: app for index, app in enumerate(request.apps) if app.request}
    with processes_for(len(ready)) as processes:
        if request.is_live:
            outcomes = Processes(None).each("Assessing", unsimulated, ready)
        else:
            outcomes = processes.each("Simulating", simulate_app, ready)
        assessed = {app: it for app, it in outcomes.items() if not isinstance(it, PlanError)}
        claims = {app: it.claim for app, it in assessed.items()}
        quotas = [
            _at_present(quota, assessed, processes) for quota in among(request.quotas, claims)
        ]
        searched = {app: assessed[app].request for app in _to_search(request, assessed, quotas)}
        if searched:
            plan = plan_estate(searched, [it.quota for it in quotas], claims, processes)
        else:
            plan = EstatePlan()
        quotas = [_with_plan(it, plan, assessed, processes) for it in quotas]
    apps = [
        AppReview(app, outcomes.get(index), plan.proposals.get(index))
        for index, app in enumerate(request.apps)
    ]
    return review_answer(apps, quotas, request.skipped, request.unread)


def _at_present(
    quota: SharedQuota, assessed: Mapping[int, Assessment], processes: Processes
) -> QuotaReview:
    claims = {app: assessed[app].claim for app in quota.members}
    counts = _maximums(claims)
    peak = peak_at(quota, claims, counts)
    if peak <= quota.limit < reserved_at(quota, claims, counts):
        # Processing times vary, so maximums that fit only on average can overrun a minute.
        peak = max(peak, _sharing(quota, assessed, processes, load_factor=1).peak)
    before = {app: claim for app in quota.members if (claim := assessed[app].baseline_claim)}
    return QuotaReview(
        quota,
        peak=peak,
        met=round(peak, 6) <= quota.limit,
        baseline_peak=_at_maximums(quota, before) if before else None,
    )


def _sharing(
    quota: SharedQuota, assessed: Mapping[int, Assessment], processes: Processes, load_factor: float
) -> Sharing:
    members = {app: assessed[app] for app in quota.members}
    runs = {app: AppLoads(it.request.pinned, it.request.scenarios) for app, it in members.items()}
    claims = {app: it.claim for app, it in members.items()}
    return simulate_sharing(quota, runs, claims, _maximums(claims), processes, load_factor)


def _at_maximums(quota: SharedQuota, claims: Mapping[int, Claim]) -> float:
    return peak_at(replace(quota, members=list(claims)), claims, _maximums(claims))


def _maximums(claims: Mapping[int, Claim]) -> dict[int, int]:
    return {app: claim.maximum for app, claim in claims.items()}


def _to_search(
    request: ReviewRequest, assessed: Mapping[int, Assessment], quotas: Sequence[QuotaReview]
) -> list[int]:
    if request.is_live or request.always_propose:
        return list(assessed)
    failing = {app for app, it in assessed.items() if it.present and it.present.passed is False}
    # An app that fails may need a part of the quota that the others hold.
    contested = (it.quota for it in quotas if not it.met or failing.intersection(it.quota.members))
    return sorted(failing.union(*(quota.members for quota in contested)))


def _with_plan(
    quota: QuotaReview, plan: EstatePlan, assessed: Mapping[int, Assessment], processes: Processes
) -> QuotaReview:
    """Where no maximums fit together, accept present ones that are as low as those proposed."""
    quota = quota._replace(plan=plan.quotas.get(quota.quota))
    if quota.met or not quota.plan or quota.plan.basis != "peaks apart":
        return quota
    if any(assessed[app].claim.maximum > plan.maximums[app] for app in quota.quota.members):
        return quota
    together = _sharing(quota.quota, assessed, processes, LOAD_MARGIN)
    return quota._replace(peak=together.peak, met=True) if together.passed else quota
