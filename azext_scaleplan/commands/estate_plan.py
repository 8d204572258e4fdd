"""Proposes settings for several apps, so that no quota is handed out twice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ..analysis.scenario import Provenance
from ..analysis.shared_quota import (
    Claim,
    SharedQuota,
    peak_at,
    reserved_at,
    slowed,
    split_by_need,
)
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError
from ..definition.units import round_up
from ..results.common import Answer
from ..results.propose import ProposeResult
from .joint_use import AppLoads, simulate_sharing
from .processes import Processes, processes_for
from .propose import (
    LOAD_MARGIN,
    ProposalFacts,
    ProposeRequest,
    ceilings_for,
    least_maximum,
    propose_with_facts,
)

Proposal = tuple[Answer[ProposeResult], ProposalFacts]


class QuotaPlan(NamedTuple):
    """How the proposals stand to one quota."""

    # The maximums fit together; or they do not, but the peaks come apart; or neither holds.
    basis: Literal["maximums", "peaks apart", "infeasible"]
    peak: float
    # Where it is infeasible: the limit that would do, and the maximums that make the rest fit.
    enough: float | None = None
    slowed: Mapping[int, int] = {}


def peaks_apart(quota: SharedQuota) -> Assumption:
    return Assumption(
        "peaks-apart",
        f"The apps' maximums together exceed {quota.name}, so this rests on their peaks staying "
        "apart. If the peaks come together, calls are throttled or replicas do not start.",
        important=True,
    )


def describe_plan(quota: SharedQuota, plan: QuotaPlan, names: Mapping[int, str]) -> str:
    if plan.basis == "maximums":
        return f"As proposed, they can use {quota.number(plan.peak)}."
    if plan.basis == "peaks apart" and plan.peak > quota.limit:
        return (
            f"As proposed, they ask for {quota.number(plan.peak)} together with "
            f"{LOAD_MARGIN - 1:.0%} more load, and meet their targets within --max-throttled."
        )
    if plan.basis == "peaks apart":
        return (
            "No split is enough for all their peaks at once. As proposed, they use "
            f"{quota.number(plan.peak)} together with {LOAD_MARGIN - 1:.0%} more load, as long as "
            "their peaks stay apart."
        )
    slow = prose.listing(
        [f"{names[app]} to a maximum of {count:,}" for app, count in plan.slowed.items()]
    )
    enough = quota.amount(plan.enough or 0)
    return f"Their targets take {enough}: raise the quota to that, or slow {slow}."


@dataclass(frozen=True)
class EstatePlan:
    proposals: Mapping[int, Proposal | PlanError] = field(default_factory=dict)
    quotas: Mapping[SharedQuota, QuotaPlan] = field(default_factory=dict)
    # Of every app whose use of the quotas is known, whether or not it has a proposal.
    maximums: Mapping[int, int] = field(default_factory=dict)


def claim_of(request: ProposeRequest) -> Claim:
    definition = request.pinned
    return Claim(
        ceilings={ceiling.name: ceiling for ceiling in ceilings_for(request).each},
        minimum=0 if request.allow_lower_min else definition.require("minReplicas"),
        maximum=definition.require("maxReplicas"),
    )


def _most_used(request: ProposeRequest) -> int | None:
    """Return the most replicas that an app with no target really ran, with the margin."""
    scenario, *others = request.scenarios
    recorded = scenario.load.recorded
    if others or scenario.target_flags or not (recorded and recorded.measured):
        return None
    most = max((count for count in recorded.measured.values if count >= 0), default=0)
    return min(round_up(most * LOAD_MARGIN), request.pinned.require("maxReplicas"))


def among(quotas: Iterable[SharedQuota], claims: Mapping[int, Claim]) -> list[SharedQuota]:
    """Return the quotas with only those members whose use of them is known."""
    narrowed = (
        replace(
            quota,
            members=[
                app for app in quota.members if app in claims and quota.kind in claims[app].ceilings
            ],
        )
        for quota in quotas
    )
    return [quota for quota in narrowed if quota.members]


def plan_estate(
    requests: Mapping[int, ProposeRequest],
    quotas: Sequence[SharedQuota],
    claims: Mapping[int, Claim],
    processes: Processes,
) -> EstatePlan:
    """Propose for each request. A quota's members that have none keep their maximums."""
    planner = _Planner(requests, claims, processes)
    shared = [quota for quota in quotas if len(quota.members) > 1]
    planner.split([quota for quota in shared if planner.exceeds(quota)])
    # A proposal may raise a maximum, so a quota can come to bind only after a search.
    while binding := [it for it in shared if it not in planner.binding and planner.exceeds(it)]:
        planner.split(binding)
    plans = {quota: planner.settle(quota) for quota in quotas}
    return EstatePlan(planner.proposals, plans, planner.maximums)


class _Planner:
    """Keeps each app's share of the quotas, and the proposal that was made within it."""

    def __init__(
        self,
        requests: Mapping[int, ProposeRequest],
        claims: Mapping[int, Claim],
        processes: Processes,
    ) -> None:
        self._requests, self._processes = requests, processes
        self._claims = {
            app: claim if app in requests else claim._replace(minimum=claim.maximum)
            for app, claim in claims.items()
        }
        self._shares: dict[int, int] = {}
        self.binding: list[SharedQuota] = []
        self.proposals: dict[int, Proposal | PlanError] = {}

    @property
    def _feasible(self) -> dict[int, ProposalFacts]:
        made = {app: it[1] for app, it in self.proposals.items() if not isinstance(it, PlanError)}
        return {app: facts for app, facts in made.items() if facts.feasible}

    @property
    def maximums(self) -> dict[int, int]:
        """Return each app's proposed maximum, or else its present one within its share."""
        present = {
            app: min(claim.maximum, self._shares.get(app, claim.maximum))
            for app, claim in self._claims.items()
        }
        proposed = {app: it.proposed.require("maxReplicas") for app, it in self._feasible.items()}
        return present | proposed

    def exceeds(self, quota: SharedQuota) -> bool:
        return reserved_at(quota, self._claims, self.maximums) > quota.limit

    def split(self, quotas: Sequence[SharedQuota]) -> None:
        """Share out these quotas too, and search wherever no proposal fits the app's share."""
        self.binding += quotas
        members = {app for quota in quotas for app in quota.members} - self._shares.keys()
        unsized = {app: request for app, request in self._requests.items() if app in members}
        needs: dict[int, int | PlanError | None] = {}
        if not any(quota.is_stated for quota in self.binding):
            # Maximums often add up to more than an environment has. That is no reason to ask an
            # app to do with fewer replicas than it has used, or to search for how few would do.
            needs = {app: most for app, it in unsized.items() if (most := _most_used(it))}
        unused = {app: request for app, request in unsized.items() if app not in needs}
        needs |= self._processes.each("Sizing", least_maximum, unused)
        for app, need in needs.items():
            if not isinstance(need, PlanError):
                self._claims[app] = self._claims[app]._replace(need=need)
        before, earlier = self.maximums, self._shares
        self._shares = split_by_need(self.binding, self._claims)
        changed = {app for app, share in self._shares.items() if share != earlier.get(app)}
        self._search(
            app
            for app in self._requests
            if app not in self.proposals
            or (app in changed and (before[app] > self._shares[app] or app not in self._feasible))
        )

    def _search(self, apps: Iterable[int]) -> None:
        # The shares exceed a quota where the needs alone do, and each result must then say so.
        tight = [
            it for it in self.binding if reserved_at(it, self._claims, self._shares) > it.limit
        ]
        requests = {}
        for app in apps:
            warned = Provenance(assumptions=[peaks_apart(it) for it in tight if app in it.members])
            request = self._requests[app]
            scenarios = [replace(it, provenance=it.provenance + warned) for it in request.scenarios]
            requests[app] = replace(request, replica_cap=self._shares.get(app), scenarios=scenarios)
        self.proposals |= self._processes.each("Searching", propose_with_facts, requests)

    def settle(self, quota: SharedQuota) -> QuotaPlan:
        """Say how the proposals keep within the quota. If they cannot, slow the heaviest apps."""
        claims, maximums = self._claims, self.maximums
        if len(quota.members) == 1 or not self.exceeds(quota):
            return QuotaPlan("maximums", peak_at(quota, claims, maximums))
        runs = {
            app: AppLoads(facts.proposed, facts.scenarios)
            for app, facts in self._feasible.items()
            if app in quota.members
        }
        together = simulate_sharing(quota, runs, claims, maximums, self._processes, LOAD_MARGIN)
        if together.passed:
            return QuotaPlan("peaks apart", together.peak)
        needs = {app: max(claims[app].least, maximums[app]) for app in quota.members}
        lowered = slowed(quota, claims, maximums)
        if quota.is_stated:
            self._shares |= lowered
            self._search(app for app in lowered if app in self._requests)
        return QuotaPlan(
            "infeasible",
            peak=peak_at(quota, claims, maximums),
            enough=round_up(reserved_at(quota, claims, needs)),
            slowed=lowered,
        )


def propose_each(
    requests: Sequence[ProposeRequest], quotas: Sequence[SharedQuota]
) -> list[Answer[ProposeResult]]:
    """Answer `propose` for several apps. One error fails them all."""
    claims = dict(enumerate(map(claim_of, requests)))
    with processes_for(len(requests)) as processes:
        plan = plan_estate(dict(enumerate(requests)), among(quotas, claims), claims, processes)
    answers = []
    for app in range(len(requests)):
        if isinstance(proposal := plan.proposals[app], PlanError):
            raise proposal
        answers.append(proposal[0])
    return answers
