"""Where Terraform source sets each scale value of an app or a job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...definition.arm import WRAPPERS, dig
from . import mapping
from .modules import SOURCE_SUFFIXES, is_downloaded
from .scope import Instance
from .syntax import SourceRange
from .values import Value

_PROVIDER_NAMES = {
    **mapping.APP_SCALE_NAMES,
    **mapping.JOB_SCALE_NAMES,
    **mapping.TRIGGER_NAMES,
    **mapping.RULE_NAMES,
    **mapping.CONCURRENCY_NAMES,
    "auth": "authentication",
    "replicaTimeout": "replica_timeout_in_seconds",
    "terminationGracePeriodSeconds": mapping.GRACE_PERIOD,
}


class Evaluated(NamedTuple):
    instance: Instance
    # Its attributes and blocks, with an azapi body decoded.
    value: Value


@dataclass(frozen=True)
class TerraformOrigin:
    """Finds values by ARM's keys. `Value.span` is then the literal that sets one, if any does."""

    # The resource, and then each azapi update that is applied to it.
    parts: Sequence[Evaluated]

    @property
    def start(self) -> tuple[str, int]:
        """Return the place of the resource, or of the call that leads into a downloaded module."""
        spans = [item.block.span for item in self.parts[0].instance.lineage]
        span = next((span for span in reversed(spans) if not is_downloaded(span.file)), spans[-1])
        return span.file, span.line

    def place(self, rule: str | None, key: str | None) -> tuple[str, int]:
        candidates = (
            self.setting(rule, key) if key else None,
            self.rule(rule) if rule else None,
            _at(self.rule(rule), "name") if rule else None,
            self.scale_block(),
        )
        spans = (span for value in candidates if value and (span := _pointed_at(value)))
        return next(((span.file, span.line) for span in spans), self.start)

    def scale_block(self) -> Value | None:
        """Return the block or object that holds the limits and the rules."""
        return next(filter(None, map(_scale_block, reversed(self.parts))), None)

    def rule(self, name: str) -> Value | None:
        """Return the block or object of a rule."""
        for scale in map(_scale_block, reversed(self.parts)):
            for key in ("rules", *mapping.RULE_BLOCKS.values()):
                rules = _at(scale, key)
                listed: list[Value] = rules.data if rules and isinstance(rules.data, list) else []
                for rule in listed:
                    if (own_name := _at(rule, "name")) and own_name.data == name:
                        return rule
        return None

    def setting(self, rule: str | None, key: str) -> Value | None:
        """Return a value of the resource or of one of its rules, or None if it is not written."""
        holders = self._holders() if rule is None else _rule_holders(self.rule(rule))
        for holder in holders:
            if value := _at(holder, key) or _at(holder, _PROVIDER_NAMES.get(key, key)):
                return value
        return None

    def _holders(self) -> Iterator[Value | None]:
        for part in reversed(self.parts):
            yield _scale_block(part)
            yield from _around_scale(part)
            yield _at(part.value, "body", "properties", "configuration")
            yield part.value


def _at(value: Value | None, *path: str) -> Value | None:
    """Return what is set at a path of keys, through blocks that are held as lists of one."""
    for key in path:
        if value and isinstance(value.data, list):
            value = next(iter(value.data), None)
        value = dig(value.data, key) if value else None
    return value if value and value.data is not None else None


def _single(blocks: Value | None) -> Value | None:
    return next(iter(blocks.data), None) if blocks and isinstance(blocks.data, list) else blocks


def _around_scale(part: Evaluated) -> list[Value | None]:
    properties = _at(part.value, "body", "properties")
    return [
        _at(properties, "configuration", "eventTriggerConfig"),
        _at(properties, "template"),
        _at(part.value, "event_trigger_config"),
        _at(part.value, "template"),
    ]


def _scale_block(part: Evaluated) -> Value | None:
    if part.instance.block.labels[0] == mapping.APP:
        return _single(_at(part.value, "template"))
    return _single(next(filter(None, (_at(item, "scale") for item in _around_scale(part))), None))


def _rule_holders(rule: Value | None) -> Iterator[Value | None]:
    for body in (rule, *(_at(rule, wrapper) for wrapper in WRAPPERS)):
        yield _at(body, "metadata")
        yield body


def _pointed_at(value: Value) -> SourceRange | None:
    """Return the caller's argument that sets a value, or else the line that uses the value."""
    written, used = value.span, value.entry or value.span
    is_passed = written and used and Path(written.file).parent != Path(used.file).parent
    if written and is_passed and written.file.endswith(SOURCE_SUFFIXES):
        used = used if is_downloaded(written.file) else written
    return used if used and not is_downloaded(used.file) else None
