"""The result of `review`."""

from typing import TypedDict

from .check import SourceResult
from .common import AssumptionResult, FindingResult
from .propose import ProposeResult


class Baseline(TypedDict):
    """What the main branch's settings do under the same loads."""

    maxReplicas: int | None
    monthlyCost: float | None
    waitSeconds: float | None
    passed: bool | None


class AppRow(TypedDict):
    name: str | None
    resourceId: str | None
    file: str | None
    maxReplicas: int | None
    monthlyCost: float | None
    proposedMonthlyCost: float | None
    saving: float | None
    waitSeconds: float | None
    # Whether the present settings are sound and meet their targets. None if nothing was tested.
    passed: bool | None
    broken: bool
    # Whether it keeps replicas warm and had no traffic.
    idle: bool
    fit: str | None
    proposal: ProposeResult | None
    # Why it fails, or has no figures or no proposal.
    reason: str | None
    baseline: Baseline | None


class Totals(TypedDict):
    currency: str
    monthlyCost: float | None
    proposedMonthlyCost: float | None
    saving: float | None
    baselineMonthlyCost: float | None


class QuotaRow(TypedDict):
    name: str
    unit: str
    apps: list[str]
    limit: float
    peak: float
    met: bool
    baselinePeak: float | None
    proposedPeak: float | None
    # How the proposals keep within it: "maximums", "peaks apart" or "infeasible".
    basis: str | None
    # Where it is infeasible: the limit that would do, and the apps to slow in its place.
    enough: float | None
    slow: list[str]
    message: str


class ReviewResult(TypedDict):
    summary: str
    passed: bool | None
    totals: Totals
    apps: list[AppRow]
    quotas: list[QuotaRow]
    findings: list[FindingResult]
    assumptions: list[AssumptionResult]
    skipped: list[SourceResult]
    unread: list[SourceResult]
    snippet: str | None
