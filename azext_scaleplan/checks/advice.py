"""Notes on settings that work as written, but perhaps not as hoped."""

from collections.abc import Iterator

from ..definition import prose
from ..definition.arm import whole_if_possible
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.resource import DEFAULT_GRACE_SECONDS, LONGEST_GRACE_SECONDS

MOST_STANDARD_PARTITIONS = 32  # Event Hubs quotas: Basic and Standard tiers.
# A rule of thumb. Microsoft's samples use up to 100, on replicas of any size.
_USUAL_HTTP_TARGET, _HIGH_TARGET_PER_CORE = 100, 500
# Fitted to published runs: the ingress holds about 12 connections to each replica, so from that
# target on a new replica cannot raise the count. Targets of 2 and 6 ran 7 to 19 times the replicas
# that the requests needed. The default of 10 did so once, which makes it a note.
_CONNECTIONS_PER_REPLICA, _HIGHEST_RUNAWAY_TARGET = 12, 6


def high_http_target(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.scaler.kind != "http" or (rule.target or 0) <= _USUAL_HTTP_TARGET:
        return
    cores, target = definition.resource.cores, rule.target or 0
    if definition.can_scale_out and target / (cores or 1) >= _HIGH_TARGET_PER_CORE:
        size = f" with {prose.counted(cores, 'cores')}" if cores else ""
        yield Finding(
            "http-target-high",
            f"{rule.subject} adds a replica only past {rule.amount(target)} a second each. "
            f"A replica{size} will probably be overloaded before that.",
            "Measure what one replica can serve, and set the target to about 70% of it.",
            rule.name,
            key="concurrentRequests",
        )


def low_traffic_target(definition: Definition) -> Iterator[Finding]:
    if definition.is_job or definition.resource.ingress == "none" or not definition.can_scale_out:
        return
    for rule in definition.rules:
        if rule.scaler.takes_traffic and rule.target and rule.target < _CONNECTIONS_PER_REPLICA:
            yield Finding(
                "http-target-low",
                f"The target of {prose.number(rule.target)} in {rule.label} is low. Idle "
                "connections to each replica can count too, so the app may run many times the "
                "replicas that its requests need.",
                f"If a replica can take it, raise the target to {_CONNECTIONS_PER_REPLICA} or "
                "more. Otherwise keep the maximum low.",
                rule.name,
                key=rule.scaler.target_keys[0] if rule.name else None,
                mild=rule.target > _HIGHEST_RUNAWAY_TARGET,
            )


def unreachable_maximum(definition: Definition) -> Iterator[Finding]:
    resource, key = definition.resource, definition.resource.scale_key("maxReplicas")
    low, high = definition.settings["minReplicas"], definition.settings["maxReplicas"]
    # Azure prints the default maximum for every app, so only another one shows a wish to scale.
    wanted = key in resource.scale and not (
        resource.deployed and definition.is_default("maxReplicas")
    )
    if not wanted or low is None or high is None or not definition.has_all_rules:
        return
    if resource.is_function_app or resource.misplaced_scale or definition.is_job:
        return
    if any(finding.fatal for finding in definition.findings):
        return
    rules = definition.rules
    if not rules and low > 0 and resource.ingress == "none":
        reach, cause = low, "With no ingress and no rule the app stays at"
    elif rules and all(rule.scaler.kind == "schedule" and rule.target for rule in rules):
        reach = max(low, *(int(rule.target or 0) for rule in rules))
        cause = "With only cron rules the app runs at most"
    else:
        return
    if reach < high:
        yield Finding(
            "max-out-of-reach",
            f"{cause} {prose.counted(reach, 'replicas')}, and never reaches its maximum of "
            f"{high:,}.",
            f"Add a rule for its source of work, or set {key} to {reach}.",
            key=key,
        )


def short_grace(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if definition.is_job or rule.scaler.kind != "backlog" or not definition.can_scale_out:
        return
    grace = whole_if_possible(definition.resource.grace_seconds)
    if grace is None and definition.resource.containers:
        grace = DEFAULT_GRACE_SECONDS
    if type(grace) is int and (grace == 0 or (rule.target == 1 and grace <= DEFAULT_GRACE_SECONDS)):
        hint = f"A target of 1 in {rule.label} suggests long work. " if rule.target == 1 else ""
        yield Finding(
            "scale-in-kills-work",
            f"{hint}Scale-in does not look at which replica is busy, and kills it after "
            f"{prose.duration(grace)}.",
            f"Raise terminationGracePeriodSeconds (up to {LONGEST_GRACE_SECONDS}), or run the work "
            "as a job.",
            rule.name,
        )


def above_partitions(definition: Definition, rule: Rule) -> Iterator[Finding]:
    most = definition.settings["maxReplicas"]
    if rule.type == "azure-eventhub" and most and most > MOST_STANDARD_PARTITIONS:
        if len(definition.rules) == 1:
            yield Finding(
                "max-above-partitions",
                f"{rule.subject} asks for about one replica for each partition at most, and a "
                f"Standard hub has up to {MOST_STANDARD_PARTITIONS}, so the maximum of {most:,} "
                "is probably out of reach.",
                "Set the maximum to the partitionCount in `az eventhubs eventhub show`.",
                rule.name,
            )


def blobs_that_stay(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.type == "azure-blob":
        effect = "executions keep starting" if definition.is_job else "the app never scales in"
        yield Finding(
            "blob-count-never-drains",
            f"{rule.subject} counts every blob that is there, handled or not, so {effect} while "
            "they stay.",
            "Move or delete each blob when it is done, or scale on a queue of blob events.",
            rule.name,
        )


CHECKS = (low_traffic_target, unreachable_maximum)
RULE_CHECKS = (high_http_target, short_grace, above_partitions, blobs_that_stay)
