"""What is wrong with a definition, or worth knowing about it."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]

WORST_FIRST: tuple[Severity, ...] = ("error", "warning", "info")

_CODES: dict[Severity, dict[str, str]] = {
    "error": {
        "never-wakes": "Nothing can start the app or job",
        "min-above-max": "The minimum is above the maximum",
        "limit-out-of-range": "A limit or timer is out of range",
        "rule-shape-invalid": "A rule is not laid out as Azure reads it",
        "scale-block-misplaced": "The scale block is not where Azure reads it",
        "metadata-invalid": "A rule lacks a key, or has one that Azure or KEDA rejects",
        "servicebus-entity-invalid": "A Service Bus rule names no single queue or subscription",
        "scaler-no-auth": "A rule has no credential",
        "scaler-cannot-connect": "A rule's connection settings cannot work",
        "secret-missing": "A rule names a secret that the app lacks",
        "identity-not-assigned": "A rule names an identity that the app lacks",
        "env-reference-missing": "A rule names a variable that the first container lacks",
        "identity-unsupported": "A rule has an identity that its scaler cannot use",
        "namespace-is-hostname": "A host name stands where the bare name belongs",
        "resource-target-unreachable": "A cpu or memory target is out of a replica's reach",
        "cron-invalid": "KEDA rejects a cron window",
        "cron-cannot-scale-down": "A cron rule is used as an off switch",
        "job-rule-unsupported": "A job has a rule that only apps can have",
        "app-stopped": "The app is stopped, or has no active revision",
        "revision-unhealthy": "An active revision has failed or is unhealthy",
        "source-not-found": "The queue, subscription or event hub does not exist",
        "source-disabled": "The queue, subscription or event hub refuses receivers",
        "local-auth-disabled": "A rule's connection string is refused",
        "quota-exhausted": "The environment has no quota for another replica",
    },
    "warning": {
        "ignored-metadata-key": "The scaler does not read a metadata key",
        "ignored-scale-key": "Azure does not read a scale setting",
        "unknown-scaler-type": "KEDA has no scaler of this type",
        "wrong-scaler-type": "A rule seems aimed at another service",
        "metadata-redacted": "The metadata was blanked by create or update",
        "value-unknown": "A value is not known, so it was not checked",
        "template-not-read": "A linked template was not checked",
        "keda-field-unsupported": "A KEDA field has no counterpart in Container Apps",
        "activation-strands-messages": "Messages up to the activation threshold can wait forever",
        "eventhub-checkpoint-mismatch": "The checkpoint strategy does not fit the consumer",
        "agent-pool-shared": "Several jobs start an agent for the same build",
        "rule-differs-from-container": "A rule watches another source than the container reads",
        "http-target-low": "Idle connections can keep adding replicas at this target",
        "flag-contradicts-metrics": "A flag does not fit what Azure measured",
        "calls-throttled": "The model deployment refused calls with 429",
        "idle-minimum": "Replicas are kept warm for no traffic",
        "resource-rule-no-zero": "cpu and memory rules cannot reach zero",
        "dapr-actors-no-zero": "Dapr actors cannot scale to zero",
        "rule-needs-ingress": "An HTTP or TCP rule has no ingress to measure",
        "multiple-revisions-event-rule": "Several revisions would drain one source",
        "job-undercounts-work": "A job's reading leaves out running work",
        "job-parallelism-multiplies": "Parallelism repeats each message",
        "max-above-quota": "The maximum exceeds a known ceiling",
        "secret-in-metadata": "A credential sits in a rule's metadata",
        "drift-loses-setting": "Deploying the file would drop or change a live setting",
        "role-not-found": "No role was found for a rule's identity on its source",
        "nothing-completed": "Replicas run, but complete no messages",
        "dead-letters-only": "The queue holds dead letters and no active messages",
        "backlog-below-activation": "The backlog is too small to wake the app",
        "source-forwards": "The queue forwards its messages, so it reads as empty",
        "old-revision-draining": "An older revision takes messages from the same source",
        "at-maximum": "The rules ask for more than the maximum",
        "partition-cap": "The partitions cap the replicas",
        "session-queue": "Sessions limit how many replicas can work",
        "lock-too-short": "A message's lock ends before its work does",
        "model-fit-poor": "The model does not match the replicas that were measured",
        "history-incomplete": "Azure Monitor has no arrivals for part of the time",
        "source-skipped": "A file that may define an app was not checked",
        "update-drops-rule": "A second update in a script drops the rule of the first",
    },
    "info": {
        "cooldown-no-effect": "The cooldown has no effect above zero",
        "activation-no-effect": "The activation threshold has no effect",
        "prefer-managed-identity": "A managed identity could replace a connection string",
        "identity-unconfirmed": "Microsoft does not document an identity on this scaler",
        "http-target-high": "The HTTP target is high for the replica's size",
        "ingress-without-http-rule": "Requests do not scale the app",
        "scale-in-kills-work": "Scale-in can stop a busy replica",
        "max-above-partitions": "Partitions cap the replicas below the maximum",
        "blob-count-never-drains": "A blob rule counts blobs that are done with",
        "max-out-of-reach": "No rule can reach the maximum",
        "switched-off": "A parameter leaves the app out of the deployment",
        "rules-generated": "A function app's rules are generated and not shown",
        "not-deployed": "There is no live resource to compare with",
        "scheduled-only": "The queue's messages are scheduled for later",
        "count-unexplained": "The replica count is not the expected one",
    },
}
# What can go wrong in a simulated run. Results list these as `problems`.
_PROBLEMS = (
    "arrivals-outrun-capacity",
    "requests-time-out",
    "work-interrupted",
    "messages-stranded",
    "running-executions-block",
    "cold-start",
    "stops-and-restarts",
    "count-swings",
    "days-miss-wait",
    "late-in-a-rush",
    "call-over-limit",
    "job-overhead",
    "target-above-concurrency",
)
# The errors that leave the other rules running, because only one rule's read fails.
_FAILS_ONE_READ = (
    "namespace-is-hostname",
    "identity-not-assigned",
    "source-not-found",
    "local-auth-disabled",
)
# The errors whose effect the simulation shows by itself.
_SIMULATED = ("resource-target-unreachable", "cron-cannot-scale-down", "quota-exhausted")
SEVERITIES: dict[str, Severity] = {code: level for level in _CODES for code in _CODES[level]}
TITLES = {code: title for codes in _CODES.values() for code, title in codes.items()}


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    fix: str = ""
    rule: str | None = None
    # Azure or KEDA refuses the definition as a whole, so no replica count can be predicted.
    fatal: bool = False
    # The key to point at in the source.
    key: str | None = None
    # The evidence or the harm is less than the code implies, so the severity is one step lower.
    mild: bool = False
    # The line to run next, quoted for the user's shell.
    command: str | None = None

    @property
    def text(self) -> str:
        return f"{self.message} {self.fix}".rstrip()

    @property
    def stops(self) -> Literal["all rules", "its rule"] | None:
        """Tell which rules this keeps from running or from reading their source."""
        if self.severity != "error" or (self.code in _SIMULATED and not self.fatal):
            return None
        return "its rule" if self.code in _FAILS_ONE_READ and self.rule else "all rules"

    @property
    def severity(self) -> Severity:
        usual = "warning" if self.code in _PROBLEMS else SEVERITIES[self.code]
        if not self.mild:
            return usual
        return "warning" if usual == "error" else "info"
