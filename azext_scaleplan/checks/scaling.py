"""Findings about the limits, the timers and the rules taken together."""

import re
from collections.abc import Iterator

from ..definition import prose
from ..definition.arm import dig, whole_if_possible
from ..definition.attachments import variables_of
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.resource import LONGEST_GRACE_SECONDS

_ACTOR = re.compile(r"(?<![A-Za-z])(actor|ACTOR)|Actor")


def never_wakes(definition: Definition) -> Iterator[Finding]:
    resource, rules = definition.resource, definition.rules
    if resource.is_function_app or resource.ingress != "none" or not definition.has_all_rules:
        return
    if definition.settings["minReplicas"] != 0 or resource.misplaced_scale:
        return  # Its rules may be the ones that are misplaced.
    fix, mild = "Add a rule for its source of work, or set the minimum to 1.", False
    if definition.is_job:
        if rules or (resource.extent == "partial" and "rules" not in resource.scale):
            return
        message = "With no rule and a minimum of 0, the job never starts."
    elif not rules:
        message = "With no ingress, no rule and a minimum of 0, nothing can start the app."
        if resource.dapr:
            message += " Dapr's subscriptions and bindings stop with it."
    elif definition.never_idle or any(can_start(definition, rule) for rule in rules):
        return
    elif blind := next((rule for rule in rules if _sees_only_taken_work(rule)), None):
        message = (
            f"With a minimum of 0, nothing can start the app: {blind.label} counts only entries "
            "that a running replica has already taken."
        )
        fix = "Use lagCount in place of pendingEntriesCount, or set the minimum to 1."
    else:
        idle = next(rule for rule in rules if rule.scaler.takes_traffic)
        message = (
            f"With no ingress, {idle.label} sees no {idle.scaler.unit}, and with a minimum of 0 "
            "nothing can start the app."
        )
        fix = "Enable ingress, add a rule for its source of work, or set the minimum to 1."
        mild = bool(resource.dapr)  # Dapr's service invocation may count as requests.
    yield Finding("never-wakes", message, fix, key=resource.scale_key("minReplicas"), mild=mild)


def unknown_ingress(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    if resource.ingress is not None or resource.extent == "partial" or resource.is_function_app:
        return
    by_traffic = definition.has_all_rules and all(r.scaler.takes_traffic for r in definition.rules)
    if by_traffic and definition.settings["minReplicas"] == 0:
        yield Finding(
            "value-unknown",
            "The ingress is not known, and nothing else can start the app from 0.",
            "Make sure that it is deployed with ingress.",
            key="ingress",
            mild=True,
        )


def function_rules(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    override = resource.scale.get("allowScalingRuleOverride", False)
    if resource.is_function_app and not resource.deployed and str(override).lower() == "false":
        if definition.rules and resource.file:
            yield Finding(
                "ignored-scale-key",
                "A function app's rules are generated from its triggers, and Azure refuses others.",
                "Remove the rules, or set allowScalingRuleOverride to true, with API version "
                "2026-03-02-preview or later.",
                key="rules",
            )


def long_grace(definition: Definition) -> Iterator[Finding]:
    grace = whole_if_possible(definition.resource.grace_seconds)
    if type(grace) is int and grace > LONGEST_GRACE_SECONDS and not definition.is_job:
        if not definition.resource.deployed:
            yield Finding(
                "limit-out-of-range",
                f"terminationGracePeriodSeconds is {grace:,}, and Microsoft states a maximum of "
                f"{LONGEST_GRACE_SECONDS}.",
                "Lower it, and run work that takes longer as a job.",
                key="terminationGracePeriodSeconds",
                mild=True,
            )


def can_start(definition: Definition, rule: Rule) -> bool:
    if rule.scaler.takes_traffic:
        return definition.resource.ingress != "none"
    return rule.scaler.wakes != "never" and not _sees_only_taken_work(rule)


def _sees_only_taken_work(rule: Rule) -> bool:
    return "pendingEntriesCount" in rule.scaler.target_keys and not rule.unknown


def resource_rules_alone(definition: Definition) -> Iterator[Finding]:
    alone = definition.never_idle and not definition.can_wake and definition.has_all_rules
    if alone and definition.settings["minReplicas"] == 0:
        yield Finding(
            "resource-rule-no-zero",
            "With only cpu or memory rules the app keeps 1 replica, whatever the minimum says.",
            "Set minReplicas to 1, or add an HTTP or queue rule that can wake it.",
            key="minReplicas",
        )


def actors_at_zero(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    if not resource.dapr or definition.settings["minReplicas"] != 0 or definition.never_idle:
        return
    names = [
        resource.mention,
        dig(resource.dapr, "appId"),
        *variables_of(resource.containers).known,
    ]
    names += [dig(item, key) for item in resource.containers for key in ("name", "image")]
    if resource.has_actor_store or any(_ACTOR.search(str(name)) for name in names):
        evidence = "its actor state store" if resource.has_actor_store else "its names"
        yield Finding(
            "dapr-actors-no-zero",
            f"Going by {evidence}, the app hosts Dapr actors. At its minimum of 0 their calls, "
            "timers and reminders stop, and they cannot wake it.",
            "Set minReplicas to 1.",
            key="minReplicas",
        )


def idle_cooldown(definition: Definition) -> Iterator[Finding]:
    floor, cooldown = definition.settings["minReplicas"], definition.settings.get("cooldownPeriod")
    if floor and cooldown is not None and not definition.is_default("cooldownPeriod"):
        yield Finding(
            "cooldown-no-effect",
            f"The cooldown of {prose.duration(cooldown)} governs only the stop at zero. With a "
            f"minimum of {floor}, scale-in waits 5 minutes whatever it is.",
            "Remove cooldownPeriod, or set minReplicas to 0.",
            key="cooldownPeriod",
        )


def unmeasured_ingress(definition: Definition) -> Iterator[Finding]:
    resource = definition.resource
    if resource.ingress not in ("http", "tcp") or resource.is_function_app:
        return
    if definition.settings["minReplicas"] != 0 or definition.never_idle:
        return
    if definition.has_all_rules and not any(r.scaler.takes_traffic for r in definition.rules):
        yield Finding(
            "ingress-without-http-rule",
            f"The app has ingress, but its rules displace the default {resource.ingress.upper()} "
            "rule. Traffic does not scale it, and may not wake it from 0.",
            f"If it serves traffic, add a rule of type {resource.ingress}.",
            key="rules",
        )


def several_revisions(definition: Definition) -> Iterator[Finding]:
    if not definition.resource.multiple_revisions:
        return
    most = definition.settings["maxReplicas"]
    if rule := next((rule for rule in definition.rules if rule.scaler.kind == "backlog"), None):
        extent = f": two can run {prose.number(2 * most)}" if most else ""
        yield Finding(
            "multiple-revisions-event-rule",
            f"Each active revision sees all the {rule.scaler.unit} of {rule.label} and scales "
            f"for them, so replicas multiply{extent}.",
            "Use single-revision mode, or deactivate old revisions.",
            key="activeRevisionsMode",
        )


def parallel_executions(definition: Definition) -> Iterator[Finding]:
    each, most = definition.resource.parallelism, definition.settings["maxReplicas"]
    if definition.is_job and each and each > 1:
        total = f": up to {prose.number(each * most)} in all" if most else ""
        yield Finding(
            "job-parallelism-multiplies",
            f"Every execution starts {each} replicas, even for one message{total}.",
            "Use a parallelism of 1 if each run handles its own messages.",
            key="parallelism",
        )


CHECKS = (
    never_wakes,
    unknown_ingress,
    function_rules,
    long_grace,
    resource_rules_alone,
    actors_at_zero,
    idle_cooldown,
    unmeasured_ingress,
    several_revisions,
    parallel_executions,
)
