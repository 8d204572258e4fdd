"""Decides whether a module that is not on disk may deploy an app, from the call alone."""

import re

from ...definition.inventory import Skipped
from .modules import GIVE_A_PLAN, is_local, source_of
from .syntax import Block

_APP_ARGUMENT = re.compile(
    r"(^|_)((min|max)_(replicas|executions)|scale_rules?|revision_mode|container_apps)$"
)
_APP_NAME = re.compile(
    r"container[-_]?apps?(?![-_s]*(managed[-_]?)?(env|alert|dns|cert))|app[-_]job"
)
# A module with one of these words in its name is for another service.
_OTHER_SERVICE = re.compile(
    r"^avm-(res|utl)-|\b(acr|aks|alerts?|apim|assignments?|aws|budget|cdn|certificates?|cosmos\w*"
    r"|dashboards?|databases?|diagnostics?|dns|endpoints?|environment|eventhubs?|firewall"
    r"|front ?door|gateway|google|identity|insights|keyvault|kubernetes|labels?|logs?|monitor\w*"
    r"|functions?|mysql|naming|config|ip|private link|relay|rg|kv|law|uai|domain|management"
    r"|network\w*|nsg|peering|policy|postgres\w*|rbac|redis|regions?|registry"
    r"|repository|resource group|roles?|secrets?|service ?bus|sql|storage|subnets?|tags|vault"
    r"|virtual machine|vm|vnet|vpc)\b"
)


def may_deploy_app(call: Block) -> bool:
    """Return True unless the name of the module shows that it is for something else."""
    name = _module_name(call)
    is_other = _OTHER_SERVICE.search(name) or _OTHER_SERVICE.search(re.sub("[-_]", " ", name))
    return _deploys_app(call) or not is_other


def skipped_call(call: Block) -> Skipped:
    """Return the note for such a call. It leaves the source out, as a URL may hold a token."""
    if is_local(call):
        fix = f"Put the module in {source_of(call)}, or {GIVE_A_PLAN}."
    else:
        fix = f"Run `terraform init`, or {GIVE_A_PLAN}."
    is_certain = _deploys_app(call)
    reason = (
        f"Module '{call.labels[0]}' of {call.span.file} {'deploys' if is_certain else 'may deploy'}"
        " a container app or job, but its source is not here."
    )
    return Skipped(call.span.file, reason, fix, call.span.line, fails_run=is_certain)


def _deploys_app(call: Block) -> bool:
    takes_scale = any(map(_APP_ARGUMENT.search, call.attributes))
    return takes_scale or _APP_NAME.search(_module_name(call)) is not None


def _module_name(call: Block) -> str:
    source = source_of(call).lower()
    steps = source.partition("?")[0].rstrip("/").split("/")
    is_in_registry = len(steps) in (3, 4) and all(steps) and re.fullmatch(r"[a-z]+", steps[-1])
    if is_in_registry and not source.startswith((".", "git")):  # NAMESPACE/NAME/PROVIDER
        return "-".join(steps[-2:])
    return steps[-1]
