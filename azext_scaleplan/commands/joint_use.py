"""Adds up what several apps take of one quota, minute by minute.

While the sum is within the limit nothing is throttled, so each app behaves as it does alone, and
the sum of their runs is what they would do on one rate limiter.
"""

from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from ..analysis.evaluation import Evaluation
from ..analysis.prepared import PreparedScenario
from ..analysis.routing import load_flags
from ..analysis.scenario import Provenance, Scenario
from ..analysis.shared_quota import METERED, Claim, SharedQuota, peak_at
from ..analysis.together import evaluate_together, on_one_clock, use_by_minute
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError
from ..definition.model import Definition
from ..simulation.outcome import Outcome
from .processes import Processes
from .what_if import WhatIfRequest

_WEEK_MINUTES = 7 * 1440


class AppLoads(NamedTuple):
    definition: Definition
    scenarios: Sequence[Scenario]


class Sharing(NamedTuple):
    """What several apps do to one quota when they run together."""

    # The most that they ask for in one minute.
    peak: float
    passed: bool


def simulate_sharing(
    quota: SharedQuota,
    runs: Mapping[int, AppLoads],
    claims: Mapping[int, Claim],
    maximums: Mapping[int, int],
    processes: Processes,
    load_factor: float = 1,
) -> Sharing:
    """Run the quota's members together. One whose work is not known counts at its maximum."""
    runs = _aligned(runs, load_factor)
    uses = _uses_by_minute(quota.kind, runs, processes)
    # At a count of zero, a ceiling still holds what the app's older revisions take.
    standing = {app: 0 if app in uses else maximums[app] for app in quota.members}
    peak = peak_at(quota, claims, standing) + _joint_peak(uses.values())
    if peak <= quota.limit:
        return Sharing(peak, passed=True)
    is_metered = quota.kind in METERED
    is_whole = len(uses) == len(quota.members)
    return Sharing(peak, passed=is_metered and is_whole and _pass_throttled(runs.values()))


def _pass_throttled(apps: Collection[AppLoads]) -> bool:
    """Return whether apps that all accept some 429s meet their targets on one rate limiter."""
    if not all(
        len(app.scenarios) == 1 and app.scenarios[0].goals.max_throttled_percent for app in apps
    ):
        return False
    prepared = [PreparedScenario.of(app.definition, app.scenarios[0]) for app in apps]
    return all(evaluation.passed for evaluation in evaluate_together(prepared).evaluations)


def _aligned(apps: Mapping[int, AppLoads], load_factor: float = 1) -> dict[int, AppLoads]:
    """Return those apps whose work can be simulated, with their loads on one clock."""
    apps = {
        app: it for app, it in apps.items() if all(load_flags(one.load) for one in it.scenarios)
    }
    loads = [
        (app.definition, replace(it, load=replace(it.load, factor=it.load.factor * load_factor)))
        for app in apps.values()
        for it in app.scenarios
    ]
    aligned = iter(on_one_clock(loads) if loads else ())
    return {
        app: it._replace(scenarios=[next(aligned) for _ in it.scenarios])
        for app, it in apps.items()
    }


def _uses_by_minute(
    kind: str, apps: Mapping[int, AppLoads], processes: Processes
) -> dict[int, Sequence[float]]:
    outcomes = processes.each("Simulating together", partial(_use_of, kind), apps)
    return {app: use for app, use in outcomes.items() if not isinstance(use, PlanError)}


def _use_of(kind: str, app: AppLoads) -> Sequence[float]:
    """Return the app's use in each minute, under whichever of its loads is then the worst."""
    definition, scenarios = app
    size = (definition.resource.cores or 0) if kind == "cores" else 1
    uses = []
    for scenario in scenarios:
        prepared = PreparedScenario.of(definition, scenario)
        use = use_by_minute(Evaluation(prepared, Outcome(prepared.run(), scenario.goals)))
        metered = {"tokensPerMinute": use.tokens, "requestsPerMinute": use.requests}
        amounts = list(metered.get(kind) or (count * size for count in use.replicas))
        recorded = scenario.load.recorded
        if scenario.load.queue_depths or (recorded and recorded.epoch is None):
            # A backlog, or a recording with no dates, may come at any time.
            amounts = [max(amounts)] * max(len(amounts), _WEEK_MINUTES)
        uses.append(amounts)
    return array("d", map(max, zip_longest(*uses, fillvalue=0.0)))


def _joint_peak(uses: Iterable[Sequence[float]]) -> float:
    return max(map(sum, zip_longest(*uses, fillvalue=0.0)), default=0)


def with_shares(requests: Sequence[WhatIfRequest]) -> list[WhatIfRequest]:
    """Where the apps together would overrun a quota, give each a share in proportion to its use."""
    columns = [
        _shared(
            [
                AppLoads(request.definition, [load])
                for request, load in zip(requests, loads, strict=True)
            ]
        )
        for loads in zip(*(request.scenarios for request in requests), strict=True)
    ]
    rows = zip(requests, zip(*columns, strict=True), strict=True)
    return [replace(request, scenarios=scenarios) for request, scenarios in rows]


def _shared(apps: Sequence[AppLoads]) -> list[Scenario]:
    """Return each app's scenario for one load. They all have the same quotas."""
    scenarios = [app.scenarios[0] for app in apps]
    quotas = scenarios[0].quotas
    limits = {
        "tokensPerMinute": quotas.tokens_per_minute,
        "requestsPerMinute": quotas.requests_per_minute,
        "cores": quotas.cores,
    }
    for kind, limit in limits.items():
        if not limit:
            continue
        uses = _uses_by_minute(kind, _aligned(dict(enumerate(apps))), Processes(None))
        if len(uses) == len(apps) and _joint_peak(uses.values()) <= limit:
            continue
        # Readings that are held say nothing of the use, so the maximums stand in.
        peaks = [
            max(uses[index]) if len(uses) == len(apps) else app.definition.require("maxReplicas")
            for index, app in enumerate(apps)
        ]
        scenarios = [
            _with_share(app.definition, scenario, kind, peak / sum(peaks), len(apps))
            for app, scenario, peak in zip(apps, scenarios, peaks, strict=True)
        ]
    return scenarios


def _with_share(
    definition: Definition, scenario: Scenario, kind: str, share: float, apps: int
) -> Scenario:
    quotas = scenario.quotas
    if kind == "cores":
        one_replica = (definition.resource.cores or 0) * definition.parallelism
        quotas = replace(quotas, cores=max(one_replica, (quotas.cores or 0) * share))
    elif share:
        quotas = replace(quotas, share_percent=min(quotas.share_percent, 100 * share))
    message = (
        f"The {apps} apps share one quota and could overrun it together, so this one has "
        f"{share:.0%} of it, in proportion to its use."
    )
    note = Provenance(assumptions=[Assumption("shared-quota", message, important=True)])
    return replace(scenario, quotas=quotas, provenance=scenario.provenance + note)
