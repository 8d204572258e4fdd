"""The maximum against the cores or GPUs that there are."""

from collections.abc import Iterator

from ..definition import prose
from ..definition.environment import Allowance
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.units import round_down


def above_quota(definition: Definition, allowance: Allowance) -> Iterator[Finding]:
    """Compare with the whole quota, so that the answer does not depend on what runs just now."""
    resource = definition.resource
    size = 1 if allowance.unit == "GPUs" else resource.cores
    if not size:
        return
    each = size * (resource.parallelism or 1)
    fits = round_down(allowance.limit / each)
    label = f"the quota of {prose.counted(allowance.limit, allowance.unit)}"
    yield from max_above_quota(definition, fits, label)


def max_above_quota(definition: Definition, allowed: int, quota: str) -> Iterator[Finding]:
    """Report a maximum above the count that a quota allows. `quota` names it in a sentence."""
    maximum = definition.settings["maxReplicas"]
    if maximum is not None and maximum > allowed:
        yield Finding(
            "max-above-quota",
            f"The maximum is {prose.counted(maximum, definition.unit)}, but {quota} allows "
            f"{allowed:,}.",
            f"Lower it to {allowed:,}, or raise the quota." if allowed else "Raise the quota.",
            key=definition.resource.scale_key("maxReplicas"),
        )
