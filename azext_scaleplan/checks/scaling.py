"""Findings about the scale block as a whole."""

from collections.abc import Iterator

from ..definition import prose
from ..definition.findings import Finding
from ..definition.model import Definition


def misplaced_block(definition: Definition) -> Iterator[Finding]:
    if place := definition.resource.misplaced_scale:
        home = "configuration.eventTriggerConfig" if definition.is_job else "template"
        yield Finding(
            "scale-block-misplaced",
            f"Azure does not read {place}, so the default scale settings apply.",
            f"Move the settings to properties.{home}.scale.",
        )


def ignored_keys(definition: Definition) -> Iterator[Finding]:
    known = [*definition.resource.defaults, "rules"]
    for key in definition.resource.scale:
        if key not in (*known, "allowScalingRuleOverride") and definition.resource.file:
            yield Finding(
                "ignored-scale-key",
                f"'{key}' is not a scale setting of {'a job' if definition.is_job else 'an app'}, "
                "so it has no effect.",
                f"The settings are {prose.listing(known)}.",
            )


def never_wakes(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    if resource.scale.get("rules") or resource.is_function_app or resource.ingress != "none":
        return
    if definition.settings["minReplicas"] == 0:
        yield Finding(
            "never-wakes",
            "With no rule and a minimum of 0, the job never starts."
            if definition.is_job
            else "With no ingress, no rule and a minimum of 0, nothing can start the app.",
            "Add a rule for its source of work, or set the minimum to 1.",
        )


def resource_rules_alone(definition: Definition) -> Iterator[Finding]:
    if (
        definition.never_idle
        and not definition.can_wake
        and definition.settings["minReplicas"] == 0
    ):
        yield Finding(
            "resource-rule-no-zero",
            "With only cpu or memory rules the app keeps 1 replica, whatever the minimum says.",
            "Set minReplicas to 1, or add an HTTP or queue rule that can wake it.",
        )


def idle_cooldown(definition: Definition) -> Iterator[Finding]:
    floor, cooldown = definition.settings["minReplicas"], definition.settings.get("cooldownPeriod")
    if floor and cooldown is not None and not definition.is_default("cooldownPeriod"):
        yield Finding(
            "cooldown-no-effect",
            f"The cooldown of {prose.duration(cooldown)} governs only the stop at zero. With a "
            f"minimum of {floor}, scale-in waits 5 minutes whatever it is.",
            "Remove cooldownPeriod, or set minReplicas to 0.",
        )


def several_revisions(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    if resource.multiple_revisions and any(r.scaler.kind == "backlog" for r in definition.rules):
        yield Finding(
            "multiple-revisions-event-rule",
            "Each active revision sees the whole queue and scales for it, so replicas multiply.",
            "Use single-revision mode, or deactivate old revisions.",
        )


def parallel_executions(definition: Definition) -> Iterator[Finding]:
    each, most = definition.resource.parallelism, definition.settings["maxReplicas"]
    if definition.is_job and each and each > 1 and most:
        yield Finding(
            "job-parallelism-multiplies",
            f"Every execution starts {each} replicas, even for one message: up to "
            f"{prose.number(each * most)} in all.",
            "Use a parallelism of 1 if each run handles its own messages.",
        )


CHECKS = (
    misplaced_block,
    ignored_keys,
    never_wakes,
    resource_rules_alone,
    idle_cooldown,
    several_revisions,
    parallel_executions,
)
