"""What `review` learns of one app before any search. It runs in another process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..analysis.pricing import Pricing
from ..analysis.routing import load_flags
from ..analysis.scenario import Scenario
from ..analysis.shared_quota import Claim
from ..apply.differences import differences
from ..definition.assumptions import Assumption
from ..definition.errors import PlanError, UsageError
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.resource import Resource
from ..definition.telemetry import Signal
from ..measurement.scenario import Purpose, measure
from .estate_plan import claim_of
from .propose import ProposeRequest
from .what_if import try_loads

_PEAKS = (Signal.PEAK_NANOCORES, Signal.PEAK_MEMORY_BYTES)


@dataclass(frozen=True)
class ReviewedApp:
    resource: Resource
    # What `propose` would be asked. Without it, `reason` says why the app is not simulated.
    request: ProposeRequest | None = None
    reason: str | None = None
    # Whether even its definition could not be read.
    is_unread: bool = False
    # Whether it has a target or a quota, so that a gate cannot pass without simulating it.
    is_gated: bool = False
    # Set if its history has no traffic, to price the replicas that it keeps warm.
    unused: Pricing | None = None
    # Its definition on the main branch.
    baseline: Definition | None = None
    has_calls_flag: bool = False


class Performance(NamedTuple):
    """What one definition does under an app's loads."""

    passed: bool | None
    # The first target that it misses.
    miss: str | None
    monthly_cost: float | None = None
    wait_seconds: float | None = None
    findings: Sequence[Finding] = ()
    assumptions: Sequence[Assumption] = ()


class Assessment(NamedTuple):
    # With the worker that its history shows.
    request: ProposeRequest
    claim: Claim
    present: Performance | None = None
    baseline: Performance | None = None
    baseline_claim: Claim | None = None


def with_workers(app: ReviewedApp, is_proposal: bool = True) -> ReviewedApp:
    """Return the app with the worker that its history shows, and without the metrics that took."""
    request = app.request
    assert request
    purpose = Purpose(is_proposal=is_proposal, has_calls_flag=app.has_calls_flag)
    scenarios = [_lightened(measure(request.current, it, purpose)) for it in request.scenarios]
    return replace(app, request=replace(request, scenarios=scenarios))


def _lightened(scenario: Scenario) -> Scenario:
    """Keep only the peaks of the metrics. The rest would fill the memory in a large estate."""
    recorded = scenario.load.recorded
    if not (recorded and (telemetry := recorded.telemetry)):
        return scenario
    peaks = {signal: it for signal, it in telemetry.series.items() if signal in _PEAKS}
    recorded = replace(recorded, telemetry=replace(telemetry, series=peaks))
    return replace(scenario, load=replace(scenario.load, recorded=recorded))


def unsimulated(app: ReviewedApp) -> Assessment:
    """Assess a live app, whose search will try the present settings."""
    assert app.request
    return Assessment(app.request, claim_of(app.request))


def simulate_app(app: ReviewedApp) -> Assessment:
    """Try the settings in the files, and those of the main branch where they differ."""
    request = with_workers(app, is_proposal=False).request
    assert request
    claim = claim_of(request)
    assessment = Assessment(request, claim, _performance(request.pinned, request.scenarios, claim))
    if not (baseline := app.baseline):
        return assessment
    if not differences(baseline, request.pinned) and not differences(request.pinned, baseline):
        return assessment._replace(baseline=assessment.present, baseline_claim=claim)
    try:
        claim = claim_of(replace(request, current=baseline, pinned=baseline))
        before = _performance(baseline, request.scenarios, claim)
        return assessment._replace(baseline=before, baseline_claim=claim)
    except PlanError:
        return assessment  # The change may be what mends it.


def _has_only_quotas(scenario: Scenario) -> bool:
    has_quota = bool(scenario.quota_flags or scenario.quotas.cores)
    has_target = scenario.target_flags != scenario.quota_flags
    return has_quota and not has_target and not load_flags(scenario.load)


def _performance(
    definition: Definition, scenarios: Sequence[Scenario], claim: Claim
) -> Performance:
    if all(map(_has_only_quotas, scenarios)):
        # With no load, all that can be tested is what the maximum asks for when it is busy.
        stated = (it for it in claim.ceilings.values() if it.is_stated)
        over = next((it for it in stated if it.peak_at(claim.maximum) > it.given), None)
        miss = f"Its maximum can overrun {over.label}." if over else None
        return Performance(passed=not over, miss=miss)
    trial = try_loads(definition, scenarios)
    loads = [answer.facts for answer in trial.answers if answer.facts]
    if len(loads) < len(scenarios):
        raise UsageError("It has no work to simulate: give it a load and --processing-time.")
    costs = [facts.cost for facts in loads if facts.is_monthly]
    misses = (target.message for facts in loads for target in facts.targets if not target.met)
    return Performance(
        passed=trial.passed,
        miss=next(misses, None),
        monthly_cost=None if None in costs or not costs else sum(filter(None, costs)),
        wait_seconds=max(facts.wait_seconds for facts in loads),
        findings=trial.findings,
        assumptions=trial.assumptions,
    )
