"""What is wrong with a definition, or worth knowing about it."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]

SEVERITIES: dict[str, Severity] = {
    "never-wakes": "error",
    "min-above-max": "error",
    "limit-out-of-range": "error",
    "rule-shape-invalid": "error",
    "scale-block-misplaced": "error",
    "metadata-invalid": "error",
    "resource-target-unreachable": "error",
    "cron-invalid": "error",
    "cron-cannot-scale-down": "error",
    "job-rule-unsupported": "error",
    "ignored-metadata-key": "warning",
    "ignored-scale-key": "warning",
    "unknown-scaler-type": "warning",
    "metadata-redacted": "warning",
    "value-unknown": "warning",
    "activation-strands-messages": "warning",
    "resource-rule-no-zero": "warning",
    "multiple-revisions-event-rule": "warning",
    "job-parallelism-multiplies": "warning",
    "max-above-quota": "warning",
    "secret-in-metadata": "warning",
    "cooldown-no-effect": "info",
    "activation-no-effect": "info",
}


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    fix: str
    rule: str | None = None
    # Azure or KEDA refuses the definition as a whole, so no replica count can be predicted.
    fatal: bool = False

    @property
    def severity(self) -> Severity:
        return SEVERITIES[self.code]
