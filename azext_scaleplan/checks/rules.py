"""Findings about what one rule can and cannot do."""

from collections.abc import Iterator

from ..definition import catalogue, prose
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.profiles import MOST_CONSUMPTION_CORES
from .layout import job_rule_unsupported
from .scaling import can_start

_SMALLEST_PROCESS_BYTES = 2**20


def unknown_type(_definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.scaler.since:
        message = (
            f"The {rule.type} scaler came with KEDA {rule.scaler.since}, and Container Apps is "
            f"known to run {catalogue.KEDA_VERSION}."
        )
        fix = "Check kedaConfiguration.version in `az containerapp env show`."
    elif not rule.scaler.known:
        message = (
            f"KEDA has no scaler of type '{rule.type}'. A rule that it cannot build stops the "
            "other rules too."
        )
        intended = catalogue.intended_type(rule.type)
        fix = (
            f"Change the type to '{intended}'."
            if intended
            else "Use a built-in scaler or an external one. To simulate this one, give --target."
        )
    else:
        return
    yield Finding("unknown-scaler-type", message, fix, rule.name, key="type")


def unsupported_on_job(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if definition.is_job and (rule.scaler.takes_traffic or rule.scaler.kind == "utilization"):
        yield job_rule_unsupported(rule.type, rule.name)


def traffic_rule_against_ingress(definition: Definition, rule: Rule) -> Iterator[Finding]:
    resource, floor = definition.resource, definition.settings["minReplicas"]
    if not rule.scaler.takes_traffic or definition.is_job or resource.ingress in (None, rule.type):
        return
    if resource.ingress != "none":
        if not (rule.type == "tcp" and resource.extra_ports):
            message = (
                f"The app has {str(resource.ingress).upper()} ingress, so the {rule.type} "
                f"{rule.label} has nothing to measure."
            )
            fix = f"Make it a rule of type {resource.ingress}."
            yield Finding("wrong-scaler-type", message, fix, rule.name)
    elif floor != definition.settings["maxReplicas"]:
        others = any(can_start(definition, other) for other in definition.rules)
        if floor or others:  # Otherwise it never wakes.
            only = len(definition.rules) == 1 and definition.has_all_rules
            effect = (
                f", so the app stays at {prose.counted(floor or 0, 'replicas')}" if only else ""
            )
            yield Finding(
                "rule-needs-ingress",
                f"With no ingress, {rule.label} sees no {rule.scaler.unit}{effect}.",
                "Enable ingress, or scale on the app's source of work.",
                rule.name,
                mild=not only or bool(resource.dapr),
            )


def unreachable_resource_target(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if rule.scaler.kind != "utilization" or rule.target is None or definition.is_job:
        return
    limit, target, mild = definition.full_use(rule), rule.amount(rule.target), False
    if limit is not None and rule.target >= limit:
        message = (
            f"A replica can use at most {rule.amount(limit)}, so the target of {target} in "
            f"{rule.label} never adds one."
        )
    elif rule.scaler.unit == "bytes" and rule.target < _SMALLEST_PROCESS_BYTES:
        message = (
            f"No replica uses as little as {target}, the target of {rule.label}, so the app "
            "climbs to its maximum and stays there."
        )
    elif limit is not None and rule.target * 1.1 >= limit:
        mild = True  # The tolerance is the Kubernetes default; Microsoft does not state it.
        message = (
            f"The autoscaler acts only 10% above the target of {target} in {rule.label}, and a "
            f"replica can use at most {rule.amount(limit)}, so it probably never adds one."
        )
    elif limit is None and rule.scaler.unit == "cores" and rule.target > MOST_CONSUMPTION_CORES:
        mild = True
        message = f"The target of {rule.label} is {target}, more than a Consumption replica has."
    else:
        return
    fix = "Use type=Utilization with a percentage such as 70."
    yield Finding("resource-target-unreachable", message, fix, rule.name, key="value", mild=mild)


def cron_below_floor(definition: Definition, rule: Rule) -> Iterator[Finding]:
    floor = definition.settings["minReplicas"]
    if rule.scaler.kind == "schedule" and not definition.is_job:
        if rule.target and floor and rule.target < floor:
            count = prose.number(rule.target)
            yield Finding(
                "cron-cannot-scale-down",
                f"Cron {rule.label} asks for {count}, but it can only raise the count, so the "
                f"app stays at its minimum of {floor}.",
                f"Set minReplicas to {count} and let a window cover the hours that need {floor}.",
                rule.name,
                key="desiredReplicas",
            )


def idle_activation(definition: Definition, rule: Rule) -> Iterator[Finding]:
    floor = definition.settings["minReplicas"]
    asked = definition.resource.supplied.get((rule.key, "activation"))
    if asked and asked != rule.activation:
        message = f"A {rule.type} rule has no activation threshold, so --activation does nothing."
        yield Finding("activation-no-effect", message, "Leave it out.", rule.name)
    elif floor and rule.activation and not definition.is_job and not _is_built_in(rule):
        yield Finding(
            "activation-no-effect",
            f"The activation threshold of {rule.label} only decides between zero and one, and "
            f"the minimum is {floor}.",
            "Remove it, or set minReplicas to 0.",
            rule.name,
            key=_activation_key(rule),
        )


def stranding_activation(definition: Definition, rule: Rule) -> Iterator[Finding]:
    if not rule.activation or rule.activation < 1 or rule.scaler.kind != "backlog":
        return
    swept = any(other.scaler.kind == "schedule" for other in definition.rules)
    sleeps = definition.settings["minReplicas"] == 0 and not definition.never_idle
    if sleeps and not swept:
        others = [r for r in definition.rules if r is not rule and can_start(definition, r)]
        wait = f"until {others[0].label} wakes the app" if others else "indefinitely"
        if definition.is_job:  # Another rule starts executions for its own work alone.
            others, wait = [], "indefinitely"
        yield Finding(
            "activation-strands-messages",
            f"Up to {rule.amount(rule.activation)} can wait {wait}: {rule.label} starts "
            "nothing until there are more.",
            "Set its activation threshold to 0, or add a cron rule that wakes it now and then."
            if rule.scaler.activation_keys
            else "Set its target to 1.",
            rule.name,
            key=_activation_key(rule),
            mild=bool(others) or not definition.has_all_rules,
        )


def undercounted_work(definition: Definition, rule: Rule) -> Iterator[Finding]:
    most = definition.settings["maxReplicas"]
    if not definition.is_job or rule.scaler.counts_in_flight is not False or most == 1:
        return
    running = min(5, (most or 6) - 1)
    fix = {
        "azure-queue": "Set queueLengthStrategy to all, and delete each message only when done.",
        "rabbitmq": "Use protocol http, which counts unacknowledged messages, and acknowledge "
        "each only when done.",
    }.get(rule.type, "Use a source that counts work until it is done, or run it as an app.")
    yield Finding(
        "job-undercounts-work",
        f"{rule.subject} does not count the {rule.scaler.unit} being worked "
        f"on, yet running executions are subtracted from what it asks for. With {running} "
        f"running, a backlog of up to {rule.amount(running * (rule.target or 1))} starts nothing.",
        fix,
        rule.name,
        key="queueLengthStrategy",
    )


def _is_built_in(rule: Rule) -> bool:
    return "activation" in rule.defaults or rule.scaler.wakes == "at-target"


def _activation_key(rule: Rule) -> str | None:
    return next(iter((*rule.scaler.activation_keys, *rule.scaler.target_keys)), None)


CHECKS = (
    unknown_type,
    unsupported_on_job,
    traffic_rule_against_ingress,
    unreachable_resource_target,
    cron_below_floor,
    idle_activation,
    stranding_activation,
    undercounted_work,
)
