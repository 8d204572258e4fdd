"""Notes on a rule that works as written, but perhaps not as hoped."""

from collections.abc import Iterator

from ..definition import prose
from ..definition.arm import whole_if_possible
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.resource import DEFAULT_GRACE_SECONDS, LONGEST_GRACE_SECONDS

MOST_STANDARD_PARTITIONS = 32  # Event Hubs quotas: Basic and Standard tiers.
# A rule of thumb. Microsoft's samples use up to 100, on replicas of any size.
_USUAL_HTTP_TARGET, _HIGH_TARGET_PER_CORE = 100, 500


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


CHECKS = (high_http_target, short_grace, above_partitions, blobs_that_stay)
