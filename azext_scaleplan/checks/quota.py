"""The maximum against the cores or GPUs that there are."""

from collections.abc import Iterator

from ..definition import prose
from ..definition.environment import Allowance
from ..definition.findings import Finding
from ..definition.model import Definition


def above_quota(definition: Definition, allowance: Allowance) -> Iterator[Finding]:
    """Against the whole quota, so that the answer does not depend on what runs just now."""
    resource, most = definition.resource, definition.settings["maxReplicas"]
    size = 1 if allowance.unit == "GPUs" else resource.cores
    if not size or not most:
        return
    each = size * (resource.parallelism or 1)
    fits = int(allowance.limit / each + 1e-9)
    if most > fits:
        yield Finding(
            "max-above-quota",
            f"The maximum of {most:,} {definition.unit} needs "
            f"{prose.counted(most * each, allowance.unit)}, but the quota is "
            f"{prose.number(allowance.limit)}. Scale-out stops at {fits:,} or sooner.",
            f"Lower the maximum to {fits:,}, or raise the quota." if fits else "Raise the quota.",
            key=resource.scale_key("maxReplicas"),
        )
