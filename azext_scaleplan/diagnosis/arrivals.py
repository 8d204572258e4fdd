"""Says what it takes for a source's IncomingMessages to be the arrivals that a rule sees."""

from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.model import Rule
from ..definition.places import SERVICE_BUS, STORAGE, Place


def require_summed(rule: Rule, place: Place, matches: int) -> None:
    """Refuse a rule that reads several queues as anything but one, which is what is simulated."""
    if matches > 1 and (place.topic or rule.metadata.get("operation", "sum") != "sum"):
        raise UsageError(
            f"{rule.subject} reads {matches:,} {place.kind}s in a way that cannot be simulated "
            "from Azure's metrics. Describe the load with --queue-depth and --arrival-rate, or "
            "--load."
        )


def arrival_notes(rule: Rule, place: Place) -> list[Assumption]:
    notes = place_notes(rule, place)
    if place.topic:
        sentence = f"Every message of topic '{place.topic}' passes the subscription's filters."
        notes.append(
            Assumption("topic-filters", sentence, "--arrival-rate, --load", important=True)
        )
    if place.service is SERVICE_BUS and place.tier not in ("basic", "standard"):
        sentence = "No message is auto-forwarded to the source: Premium does not count those."
        notes.append(Assumption("auto-forwarding", sentence, "--arrival-rate, --load"))
    if place.service is SERVICE_BUS:
        sentence = "No message is scheduled for later: Azure counts one when it is sent."
        notes.append(Assumption("scheduled-messages", sentence, "--arrival-rate, --load"))
    if place.service is STORAGE:
        sentence = f"Each PutMessage call to {place.holder_label} is one arrival."
        notes.append(Assumption("storage-transactions", sentence, "--arrival-rate, --load"))
    return notes


def place_notes(rule: Rule, place: Place) -> list[Assumption]:
    if place.certain or not place.holder:
        return []
    sentence = f"The connection string of {rule.label} is for {place.holder_label}."
    return [Assumption("connection-string", sentence, "--namespace")]
