"""Finds apps and jobs that each start a build agent for the same piece of work."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.unknown import is_open
from .requirements import FROM_ENV, known_value


class _Agents(NamedTuple):
    """A rule that starts agents, and which of its pool's work it counts."""

    position: int
    definition: Definition
    rule: Rule
    organization: str | None
    # The work that it is limited to. Empty if it counts all the work of the pool.
    filters: tuple[str, ...]


def shared_pools(definitions: Sequence[Definition]) -> list[list[Finding]]:
    """Return the findings for each of the definitions, in their order."""
    pools: dict[tuple[str, ...], list[_Agents]] = defaultdict(list)
    for index, definition in enumerate(definitions):
        for rule in definition.rules:
            if pool := _pool(definition, rule):
                organization = known_value(definition, rule, "organizationURL")
                pools[pool].append(_Agents(index, definition, rule, organization, _filters(rule)))
    findings: list[list[Finding]] = [[] for _ in definitions]
    for members in pools.values():
        for agents in members:
            if other := next((other for other in members if _repeats(agents, other)), None):
                findings[agents.position].append(_finding(agents, other))
    return findings


def _pool(definition: Definition, rule: Rule) -> tuple[str, ...] | None:
    """Return what identifies the rule's queue of builds, if all of that is known."""
    if rule.type == "azure-pipelines":
        keys = ["poolName" if "poolName" in rule.metadata else "poolID"]
    elif rule.type == "github-runner":
        stated = [key.removesuffix(FROM_ENV) for key in rule.metadata]
        keys = ["owner", *(key for key in ("repos", "labels") if key in stated)]
    else:
        return None
    values = [known_value(definition, rule, key) for key in keys]
    if None in values or is_open(rule.metadata) or is_open(list(_filters(rule))):
        return None
    lists = (",".join(sorted(str(value).lower().split(","))) for value in values)
    return rule.type, *keys, *lists


def _filters(rule: Rule) -> tuple[str, ...]:
    return tuple(rule.metadata[key] for key in ("parent", "demands") if key in rule.metadata)


def _repeats(agents: _Agents, other: _Agents) -> bool:
    """Return whether the first counts work for which the other starts an agent too."""
    mine, theirs = agents.definition.resource, other.definition.resource
    # One resource may be read from two files, or once for each environment's parameters.
    if mine.identifier == theirs.identifier or mine.parameter_file != theirs.parameter_file:
        return False
    organizations = {item.organization.lower() for item in (agents, other) if item.organization}
    return len(organizations) < 2 and agents.filters in ((), other.filters)


def _finding(agents: _Agents, other: _Agents) -> Finding:
    rule = agents.rule
    is_github = rule.type == "github-runner"
    own = "labels" if is_github else "demands or parent"
    return Finding(
        "agent-pool-shared",
        f"{rule.subject} counts builds that {other.definition.resource.mention} counts too, with "
        f"no {own} of its own. Both start an agent for each build, and the spare one sits idle.",
        f"Give each rule its own {own}, or its own {'repos' if is_github else 'pool'}.",
        rule.name,
        key="owner" if is_github else "poolName",
    )
