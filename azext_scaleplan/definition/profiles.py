"""Workload profiles: what replicas run on (workload-profiles-overview.md)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from .units import round_down

# Part of each node is kept for the platform. Microsoft does not say how much.
RESERVED_PERCENT = 10
# What the containers of one Consumption replica may add up to (containers.md).
CONSUMPTION_CORE_STEP, MOST_CONSUMPTION_CORES, CONSUMPTION_GIBIBYTES_PER_CORE = 0.25, 4, 2


class Node(NamedTuple):
    cores: int
    gibibytes: int
    gpus: int = 0


_NODES = {
    **{f"D{cores}": Node(cores, 4 * cores) for cores in (4, 8, 16, 32)},
    **{f"E{cores}": Node(cores, 8 * cores) for cores in (4, 8, 16, 32)},
    **{f"NC{24 * gpus}-A100": Node(24 * gpus, 220 * gpus, gpus) for gpus in (1, 2, 4)},
}
TYPES = ("Consumption", "Consumption-GPU-NC8as-T4", "Consumption-GPU-NC24-A100", "Flex", *_NODES)


@dataclass(frozen=True)
class Profile:
    type: str
    # The node counts of a Dedicated profile, where they are known.
    fewest_nodes: int = 0
    most_nodes: int | None = None

    @classmethod
    def of_type(cls, name: str | None) -> "Profile | None":
        return next((cls(known) for known in TYPES if known.lower() == str(name).lower()), None)

    @property
    def node(self) -> Node | None:
        return _NODES.get(self.type)

    @property
    def serverless_gpu(self) -> str | None:
        return self.type.rpartition("-")[2] if "-GPU-" in self.type else None


def is_consumption_size(cores: float, gibibytes: float) -> bool:
    """Return whether the Consumption profile accepts a replica of this size."""
    return (
        round(cores / CONSUMPTION_CORE_STEP, 6).is_integer()
        and cores <= MOST_CONSUMPTION_CORES
        and math.isclose(gibibytes, cores * CONSUMPTION_GIBIBYTES_PER_CORE)
    )


def replicas_on(node: Node, cores: float, gibibytes: float) -> int:
    """Return how many replicas of this size fit on the node, which may be none."""
    fit = min(node.cores / cores, node.gibibytes / gibibytes)
    usable = max(round_down(fit * (1 - RESERVED_PERCENT / 100)), min(1, round_down(fit)))
    return min(usable, node.gpus or usable)
