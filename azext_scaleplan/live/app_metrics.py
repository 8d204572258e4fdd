"""The metrics of an app itself: its requests, their response time, its cpu, memory and replicas."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from statistics import fmean

from ..definition.model import Rule
from ..definition.observed import Gap, Revision, SourceObservation
from ..definition.resource import Resource
from .client import Arm, side_by_side
from .metrics import Query, Recent

_BY_REVISION = "revisionName"


def requests_query(resource: Resource) -> Query:
    return Query(resource.address.path, "Requests", "total")


def response_time_query(resource: Resource) -> Query:
    return Query(resource.address.path, "ResponseTime", "average")


def replicas_query(resource: Resource) -> Query:
    """Split, since the maximum over all revisions is that of the largest and not their sum."""
    return Query(resource.address.path, "Replicas", "maximum", _BY_REVISION)


def of_revision(query: Query, name: str | None, alone: bool) -> Query:
    """`alone` says whether a series that names no revision is this one's."""

    def keep(value: str | None) -> bool:
        return alone if value is None else not name or value.lower() == name.lower()

    return replace(query, dimension=_BY_REVISION, keep=keep)


def read_traffic(
    arm: Arm, now: datetime, revision: Revision, rule: Rule, alone: bool
) -> SourceObservation:
    recent, resource = Recent(arm, now), revision.definition.resource
    requests = requests_query(resource)
    if resource.multiple_revisions or not alone:
        requests = of_revision(requests, revision.name, alone)
    times = response_time_query(resource)
    side_by_side(partial(recent.points, query, None) for query in (requests, times))
    rate = recent.mean(requests, f"the request rate of {rule.label}")
    # With no requests there is no response time to miss.
    milliseconds = recent.mean(times, "the response time") if rate else None
    seconds = milliseconds / 1000 if milliseconds else None
    return SourceObservation(arrival_rate=rate, response_seconds=seconds, gaps=recent.gaps)


def read_use(
    arm: Arm, now: datetime, revision: Revision, rule: Rule, alone: bool
) -> SourceObservation:
    recent, resource = Recent(arm, now), revision.definition.resource
    subject = f"the reading of {rule.label}"
    if revision.replicas == 0:
        return SourceObservation(percent=0)
    if rule.metadata.get("containerName") and len(resource.containers) > 1:
        return SourceObservation(
            gaps=[Gap(subject, "Azure Monitor does not tell containers apart")]
        )
    query = Query(resource.address.path, f"{rule.type.capitalize()}Percentage", "average")
    if not alone:
        # A replica is named after its revision, with two more words.
        def keep(replica: str | None) -> bool:
            return str(replica).lower().rsplit("-", 2)[0] == str(revision.name).lower()

        query = replace(query, dimension="podName", keep=keep, combine=fmean)
    return SourceObservation(percent=recent.mean(query, subject), gaps=recent.gaps)
