"""Finds the quotas that several apps draw on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..analysis.shared_quota import SharedQuota
from .flags import Options
from .scenario_file import AppScenario

if TYPE_CHECKING:
    from ..commands.propose import ProposeRequest


def with_limits(cli_ctx: Any, scenarios: Sequence[AppScenario]) -> list[AppScenario]:
    """Fill in the limits of each --openai-deployment. One that several name is read once."""
    loads = [load for scenario in scenarios for load in scenario.loads]
    if not any(load.openai_deployment for load in loads):
        return list(scenarios)
    from .deployment import with_deployments

    filled = iter(with_deployments(cli_ctx, loads))
    return [replace(it, loads=[next(filled) for _ in it.loads]) for it in scenarios]


def shared_quotas(
    requests: "Sequence[ProposeRequest | None]", scenarios: Sequence[AppScenario]
) -> list[SharedQuota]:
    quotas: dict[tuple[str, str], SharedQuota] = {}
    for app, (request, scenario) in enumerate(zip(requests, scenarios, strict=True)):
        for identity, quota in _drawn_on(request, scenario) if request else ():
            known = quotas.get((identity, quota.kind), quota)
            quotas[identity, quota.kind] = replace(
                known,
                limit=min(known.limit, quota.limit),
                members=[*known.members, app],
            )
    return [_with_own_use(quota, requests) for quota in quotas.values()]


def _drawn_on(
    request: "ProposeRequest", scenario: AppScenario
) -> Iterator[tuple[str, SharedQuota]]:
    """Yield each of an app's quotas, with what tells it from those of other apps."""
    resource = request.pinned.resource
    for stated in request.scenarios:
        quotas = stated.quotas
        for kind, flag, limit in (
            ("tokensPerMinute", Options.tokens_per_minute, quotas.tokens_per_minute),
            ("requestsPerMinute", Options.requests_per_minute, quotas.requests_per_minute),
            ("cores", Options.core_quota, quotas.cores),
        ):
            deployment = None if kind == "cores" else quotas.deployment
            name = scenario.shared.get(flag) or (
                deployment and scenario.shared.get(Options.openai_deployment)
            )
            if limit and deployment:
                label = deployment.strip().rstrip("/").rpartition("/")[2]
                named = name if name and not name.startswith("--") else label
                yield deployment.strip().rstrip("/").lower(), SharedQuota(named, kind, limit, [])
            elif limit:
                identity = name or f"{resource.address.path} {resource.identifier}"
                yield identity, SharedQuota(name or resource.mention, kind, limit, [])
    allowance = request.environment.allowance
    if allowance and resource.environment_id and not request.scenarios[0].quotas.cores:
        profile = request.environment.profile
        family = profile.type if profile else "Consumption"
        if not (profile and profile.node):
            name = f"environment {resource.environment_id.rpartition('/')[2]}"
            free = max(0, allowance.limit - allowance.used)
            quota = SharedQuota(name, allowance.unit.lower(), free, [], is_stated=False)
            yield f"{resource.environment_id.lower()} {family}", quota


def _with_own_use(quota: SharedQuota, requests: "Sequence[ProposeRequest | None]") -> SharedQuota:
    """An environment has room for what is free, and for what these apps use of it now."""
    members = list(dict.fromkeys(quota.members))
    if quota.is_stated:
        return replace(quota, members=members)
    allowances = [
        it.environment.allowance
        for it in map(requests.__getitem__, members)
        if it and it.environment.allowance
    ]
    own = min(sum(allowance.own for allowance in allowances), allowances[0].used)
    return replace(quota, members=members, limit=quota.limit + own)
