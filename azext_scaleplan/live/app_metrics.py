"""Reads the metrics of an app itself: requests, response times, cpu, memory and replicas."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from statistics import fmean

from ..definition.model import Rule
from ..definition.observed import Gap, Revision, SourceObservation
from ..definition.resource import Resource
from .client import Arm
from .metrics import Query, Recent
from .revisions import is_revision
from .threads import side_by_side

_BY_REVISION = {"revisionName": "*"}


def requests_query(resource: Resource) -> Query:
    return Query(resource.address.path, "Requests", "total")


def response_time_query(resource: Resource) -> Query:
    return Query(resource.address.path, "ResponseTime", "average")


def replicas_query(resource: Resource) -> Query:
    """Ask for each revision's, since the maximum over all of them is not their sum."""
    return Query(resource.address.path, "Replicas", "maximum", _BY_REVISION)


def of_selected(query: Query, resource: Resource) -> Query:
    """Narrow a query of the app to the revision that was named, if one was."""
    return _of_revision(query, resource.name, alone=False) if is_revision(resource) else query


def _of_revision(query: Query, name: str | None, alone: bool) -> Query:
    """Narrow a query to one revision. A series that names none is that of a revision `alone`."""

    def keep(value: str | None) -> bool:
        return alone if value is None else not name or value.lower() == name.lower()

    return replace(query, filters=_BY_REVISION, keep=keep)


def read_traffic(
    arm: Arm, now: datetime, revision: Revision, rule: Rule, alone: bool
) -> SourceObservation:
    recent, resource = Recent(arm, now), revision.definition.resource
    requests, times = requests_query(resource), response_time_query(resource)
    if resource.multiple_revisions or not alone:
        requests = _of_revision(requests, revision.name, alone)
    side_by_side(partial(recent.series, query) for query in (requests, times))
    rate = recent.mean(requests, f"the request rate of {rule.label}")
    # With no requests there is no response time to miss.
    milliseconds = recent.mean(times, "the response time") if rate else None
    seconds = milliseconds / 1000 if milliseconds else None
    return SourceObservation(arrival_rate=rate, response_seconds=seconds, gaps=recent.gaps)


def read_use(
    arm: Arm, now: datetime, revision: Revision, rule: Rule, alone: bool
) -> SourceObservation:
    """Read what a cpu or memory rule sees."""
    recent, resource = Recent(arm, now), revision.definition.resource
    subject = f"the reading of {rule.label}"
    if revision.replicas == 0:
        return SourceObservation(percent=0)
    if rule.metadata.get("containerName") and len(resource.containers) > 1:
        gap = Gap(subject, "Azure Monitor does not tell containers apart")
        return SourceObservation(gaps=[gap])
    query = Query(resource.address.path, f"{rule.type.capitalize()}Percentage", "average")
    if not alone:
        # A replica is named after its revision, with two more words.
        def keep(replica: str | None) -> bool:
            return str(replica).lower().rsplit("-", 2)[0] == str(revision.name).lower()

        query = replace(query, filters={"podName": "*"}, keep=keep, combine=fmean)
    return SourceObservation(percent=recent.mean(query, subject), gaps=recent.gaps)
