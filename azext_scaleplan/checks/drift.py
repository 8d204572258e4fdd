"""What deploying a file would drop or reset in the live app or job."""

from collections.abc import Iterator
from dataclasses import replace

from ..definition import prose
from ..definition.arm import whole_if_possible
from ..definition.attachments import could_be_same, lowered
from ..definition.credentials import masked, masked_label
from ..definition.findings import Finding
from ..definition.model import Definition, Rule
from ..definition.resource import DEFAULT_GRACE_SECONDS, Resource
from ..definition.unknown import Unknown, is_open
from .layout import api_lacks
from .requirements import IDENTITY, may_have, parameters_of

_CODE = "drift-loses-setting"
_TIMERS = ("pollingInterval", "cooldownPeriod")


def completed(resource: Resource, live: Resource) -> Resource:
    """Return a partial file with what it leaves unchanged filled in from the live resource."""
    if resource.extent == "whole":
        return resource
    kept = {
        name: getattr(live, name)
        for name in ("secrets", "identities")
        if getattr(resource, name).extent != "whole"
    }
    return replace(resource, ingress=resource.ingress or live.ingress, **kept)


def drift(planned: Definition, live: Definition) -> Iterator[Finding]:
    yield from _settings(planned, live)
    yield from _surroundings(planned.resource, live.resource)
    # A patch that has no rules leaves the live ones alone. Any list replaces them all.
    if "rules" not in planned.resource.scale and planned.resource.extent == "partial":
        return
    for old in live.rules:
        fits = [r for r in planned.rules if r.name and could_be_same(r.written.name, old.key)]
        new = next((rule for rule in fits if rule.name == old.name), fits[0] if fits else None)
        if old.implicit or (new is None and not planned.has_all_rules):
            continue
        if new is None:
            message = f"Deploying would delete the live {old.label} ({old.type})."
            yield Finding(_CODE, message, "Add the rule to the file.", old.name)
        else:
            yield from _rule(planned, new, old)


def _settings(planned: Definition, live: Definition) -> Iterator[Finding]:
    resource = planned.resource
    for setting, value in planned.settings.items():
        key, old = resource.scale_key(setting), live.settings.get(setting)
        written = key in resource.scale
        if written and not planned.is_job and key in _TIMERS and api_lacks(resource, key):
            value, written = resource.defaults[key], False
        # Users report that an update which leaves out an app's timers resets them.
        kept = not written and resource.extent == "partial"
        if (
            None in (value, old)
            or value == old
            or (kept and (planned.is_job or key not in _TIMERS))
        ):
            continue
        # A written timer or a higher minimum loses nothing. A higher maximum undoes a quota cap.
        raises_minimum = setting == "minReplicas" and (value or 0) > (old or 0)
        verb = "may reset" if kept else "would change" if written else "would reset"
        yield Finding(
            _CODE,
            f"Deploying {verb} {key} from the live {old:,} to "
            f"{'' if written else 'the default of '}{value:,}.",
            f"To keep it, set {key} to {old} in the file.",
            key=key,
            mild=written and (key in _TIMERS or raises_minimum),
        )


def _surroundings(planned: Resource, live: Resource) -> Iterator[Finding]:
    if planned.ingress == "none" and live.ingress in ("http", "tcp"):
        message = f"Deploying would turn off the live {str(live.ingress).upper()} ingress."
        yield Finding(_CODE, message, "Add the ingress to the file.", key="configuration")
    grace = whole_if_possible(live.grace_seconds)
    if planned.grace_seconds is None and planned.extent != "partial" and type(grace) is int:
        if grace != DEFAULT_GRACE_SECONDS:
            yield Finding(
                _CODE,
                f"Deploying would reset the grace period from the live {prose.duration(grace)} "
                f"to the default of {prose.duration(DEFAULT_GRACE_SECONDS)}.",
                f"To keep it, set terminationGracePeriodSeconds to {grace} in the file.",
                key="template",
            )


def _rule(planned: Definition, new: Rule, old: Rule) -> Iterator[Finding]:
    lost = [
        f"the key {masked_label(key)}"
        for key in old.metadata
        if key not in new.metadata and not is_open(new.metadata)
    ]
    lost += [
        f"the auth entry for {masked(name, 'triggerParameter')}"
        for name in parameters_of(old)
        if not may_have(planned, new, f"auth:{name}")
    ]
    if old.written.identity and not may_have(planned, new, IDENTITY):
        lost.append("the identity")
    if lost:
        message = f"Deploying would drop {prose.listing(lost)} of the live {old.label}."
        if "target" in new.defaults and old.target and new.target not in (None, old.target):
            message += f" Its target would go from {old.amount(old.target)} to the default."
        yield Finding(_CODE, message, "Add what is missing to the file.", new.name)
    if changes := list(_changes(new, old)):
        message = f"Deploying would change {prose.listing(changes)} in the live {old.label}."
        fix = "If the live rule is the right one, copy it to the file."
        yield Finding(_CODE, message, fix, new.name, mild=True)


def _changes(new: Rule, old: Rule) -> Iterator[str]:
    """Yield what differs in words. Only numbers are printed: other values may be credentials."""
    if new.type != old.type:
        yield f"the type from {old.type} to {new.type}"
    thresholds = (*old.scaler.target_keys, *old.scaler.activation_keys)
    for key, before in old.metadata.items():
        after = new.metadata.get(key, before)
        if not isinstance(after, Unknown) and after != before:
            numbers = key in thresholds and before.isdecimal() and after.isdecimal()
            yield f"{key} from {before} to {after}" if numbers else masked_label(key)
    if old.written.identity and new.written.identity:
        if not could_be_same(lowered(new.written.identity), old.written.identity.lower()):
            yield "the identity"
