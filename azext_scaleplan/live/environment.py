"""Reads what else bounds an app: its other revisions, its profile and its environment's quota."""

import re
from dataclasses import replace
from functools import partial

from ..definition.arm import dig
from ..definition.environment import Allowance, Environment
from ..definition.errors import InputError, PlanError
from ..definition.profiles import Profile
from ..definition.resource import Resource, with_siblings
from .client import Arm, cause_of, permission_for
from .revisions import is_leaving, read_revision, revision_documents
from .threads import started

# Workload profile types, and the entry of the environment's usages that each draws on.
_USAGES = (
    (r"Consumption-GPU-.*T4", "ManagedEnvironmentConsumptionT4Gpus"),
    (r"Consumption-GPU-.*A100", "ManagedEnvironmentConsumptionNCA100Gpus"),
    (r"Consumption", "ManagedEnvironmentConsumptionCores"),
    (r"D\d+", "ManagedEnvironmentGeneralPurposeCores"),
    (r"E\d+", "ManagedEnvironmentMemoryOptimizedCores"),
)


def fetch_profile(arm: Arm, resource: Resource) -> Environment:
    """Read the app's workload profile. Consumption takes no request."""
    if (resource.workload_profile or "consumption").lower() == "consumption":
        return Environment()
    try:
        profiles = dig(arm.get(_environment(resource)), "properties", "workloadProfiles")
    except PlanError as error:
        return Environment(
            profile_problem=cause_of(error),
            permission=permission_for(error, "Microsoft.App/managedEnvironments/read"),
        )
    for entry in profiles if isinstance(profiles, list) else ():
        if str(dig(entry, "name")).lower() == str(resource.workload_profile).lower():
            if profile := Profile.of_type(dig(entry, "workloadProfileType")):
                fewest, most = (dig(entry, key) for key in ("minimumCount", "maximumCount"))
                fewest, most = (count if type(count) is int else None for count in (fewest, most))
                return Environment(profile=Profile(profile.type, fewest or 0, most))
    return Environment(profile_problem="the environment does not list it with a known type")


def fetch_quota(arm: Arm, resource: Resource) -> Environment:
    """Read the profile, and the quota that it draws on."""
    found = fetch_profile(arm, resource)
    try:
        return replace(found, allowance=_allowance(arm, resource, found))
    except PlanError as error:
        permission = permission_for(error, "Microsoft.App/managedEnvironments/usages/read")
        return replace(
            found, allowance_problem=cause_of(error), permission=found.permission or permission
        )


def fetch_environment(
    arm: Arm, resource: Resource, with_quota: bool
) -> tuple[Resource, Environment]:
    """Read the app's other revisions and its environment. A failed read costs only its own fact."""
    arm, revisions_problem = arm.optional, None
    with_revisions = not resource.is_job and (with_quota or resource.multiple_revisions)
    revisions = started(partial(revision_documents, arm, resource)) if with_revisions else None
    found = (fetch_quota if with_quota else fetch_profile)(arm, resource)
    try:
        documents = revisions() if revisions else []
        listed = list(map(read_revision, documents))
        staying = [read_revision(document) for document in documents if not is_leaving(document)]
        resource = with_siblings(resource, staying) if revisions else resource
    except PlanError as error:
        listed, revisions_problem = [], cause_of(error)
    if allowance := found.allowance:
        sizes = ((item, 1 if allowance.unit == "GPUs" else item.cores or 0) for item in listed)
        running = sum(item.running_replicas * size for item, size in sizes if item.active)
        allowance = replace(allowance, own=max(allowance.own, running))
    return resource, replace(found, allowance=allowance, revisions_problem=revisions_problem)


def _environment(resource: Resource) -> str:
    environment = resource.environment_id or ""
    if not re.fullmatch(r"/subscriptions/[^?#]+", environment, re.IGNORECASE):
        raise InputError("the app names no environment")
    return environment


def _allowance(arm: Arm, resource: Resource, found: Environment) -> Allowance:
    if found.profile_problem:
        raise InputError(found.profile_problem)
    profile = found.profile or Profile("Consumption")
    for pattern, name in _USAGES:
        if re.fullmatch(pattern, profile.type):
            reserved = profile.node.cores * profile.fewest_nodes if profile.node else 0
            return _usage(arm, _environment(resource), name, reserved)
    raise InputError(f"no quota is known for workload profile '{resource.workload_profile}'")


def _usage(arm: Arm, environment: str, name: str, reserved: float) -> Allowance:
    for usage in arm.get_all(f"{environment}/usages"):
        limit, used = usage.get("limit"), usage.get("currentValue")
        if dig(usage, "name", "value") == name:
            if isinstance(limit, int | float) and isinstance(used, int | float) and limit >= 0:
                return Allowance(
                    "GPUs" if name.endswith("Gpus") else "cores", limit, used, reserved
                )
    raise InputError(f"its usages do not list {name}")
