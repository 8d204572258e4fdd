"""Facts about the environment that an app runs in."""

from dataclasses import dataclass

from .profiles import Profile


@dataclass(frozen=True)
class Allowance:
    """One of the environment's quotas."""

    unit: str  # "cores" or "GPUs"
    limit: float
    # By every app in the environment, this one included.
    used: float
    # The part of that which this app's replicas have, or the nodes that its profile always keeps.
    own: float = 0


@dataclass(frozen=True)
class Environment:
    """What was read beside the definition. Each read is optional, so each may have a problem."""

    allowance: Allowance | None = None
    allowance_problem: str | None = None
    revisions_problem: str | None = None
    profile: Profile | None = None
    profile_problem: str | None = None
    # The action that the failed read of the profile or the quota takes, if Azure refused it.
    permission: str | None = None
