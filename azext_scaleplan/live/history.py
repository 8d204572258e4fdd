"""Reads an app's past from Azure Monitor: its arrivals, response times and replicas."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from functools import partial

from ..definition import prose
from ..definition.arm import Json, dig
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, PlanError, UsageError
from ..definition.model import Definition, Rule
from ..definition.observed import Entity, Gap
from ..definition.places import STORAGE, Namespaces, Place, place_of
from ..definition.reader import read_definition
from ..definition.resource import Resource, read_resource
from ..diagnosis.arrivals import arrival_notes, require_summed
from ..loads.intervals import Samples
from ..loads.monitor.gaps import without_gaps
from ..loads.monitor.replicas import REPLICAS
from ..loads.monitor.response_times import RESPONSE_TIME
from ..loads.monitor.saved_load import Track, load_document
from .app_metrics import of_revision, replicas_query, requests_query, response_time_query
from .client import Arm, cause_of, side_by_side
from .entities import UnreadError, entity_query, fetch_entities, fetch_holder
from .metrics import PERMISSION, NoValuesError, Points, Query, fetch_points, settled_until
from .resources import Fetched, as_revision, is_revision, revision_documents

# The most that one request asks for. Azure states no limit, and coarsens a long span unasked.
_CHUNK = timedelta(days=1)
_OWN_DATA = "Give --arrival-rate, or your own counts with --load."


@dataclass
class _Past:
    points: Points | None = None
    # Why some or all of it is missing.
    problems: list[PlanError] = field(default_factory=list)

    def gap(self, subject: str) -> Gap:
        return Gap(subject, cause_of(self.problems[0]), PERMISSION)


def fetch_history(
    arm: Arm,
    resource: Resource,
    definition: Definition,
    rule: Rule,
    namespaces: Namespaces,
    span: tuple[datetime, float],
    gaps: str | None,
) -> Json:
    """As --save-load writes it. `span` is now, and the seconds to look back.

    `resource` is as it is deployed, and `definition` may have changes.
    """
    until = settled_until(span[0])
    since = until - timedelta(minutes=round(span[1] / 60))
    notes: list[Assumption] = []
    query, created = _arrivals_query(arm, definition, rule, namespaces, notes)
    queries = {"arrivals": query}
    if rule.scaler.kind == "http":
        queries["times"] = response_time_query(resource)
    if not resource.is_job:
        queries["replicas"] = _of_this(replicas_query(resource), resource)
    reads = side_by_side(partial(_past, arm, query, since, until) for query in queries.values())
    past = dict(zip(queries, reads, strict=True))
    arrivals = past["arrivals"]
    if arrivals.points is None:
        gap = arrivals.gap(f"{query.metric} of {rule.label} was not read")
        raise InputError(f"--history: {gap.text} {_OWN_DATA}")
    if not any(arrivals.points.known):
        raise InputError(
            f"--history: Azure Monitor counted no {query.metric} for {rule.label} in that time. "
            "Look further back, or give --arrival-rate."
        )
    why = next((cause_of(p) for p in arrivals.problems if not isinstance(p, NoValuesError)), None)
    interval = arrivals.points.interval
    asked = (until - since).total_seconds()
    whole = without_gaps(
        _samples(_since_created(arrivals.points, created)), interval, asked, gaps, why
    )
    notes += whole.notes
    if interval != 60:
        length = prose.duration(interval)
        notes.append(
            Assumption(
                "coarse-counts",
                f"Azure gave a count for each {length}, which hides shorter peaks.",
                "--load",
            )
        )
    entity = {"entityname": query.value or "*"} if query.dimension == "EntityName" else {}
    tracks = [Track(query.metric, "total", interval, whole.samples, dimensions=entity)]
    if times := _optional(past.get("times"), "the response times", notes, "--processing-time"):
        tracks.append(
            Track(RESPONSE_TIME, "average", times.interval, _samples(times), "MilliSeconds")
        )
    if replicas := _optional(past.get("replicas"), "the model's accuracy", notes, "--history"):
        replicas = _comparable(replicas, whole.filled, _settled_since(arm, resource, since, notes))
        tracks.append(Track(REPLICAS, "maximum", replicas.interval, _samples(replicas)))
    if resource.is_job:
        notes.append(
            Assumption(
                "accuracy-not-checked",
                "Not checked: the model's accuracy. A job has no Replicas metric.",
                None,
            )
        )
    elif resource.multiple_revisions and not is_revision(resource):
        notes.append(
            Assumption(
                "revisions-as-one",
                "The load and the replicas of all revisions count as one's.",
                "--revision",
            )
        )
    return load_document(tracks, notes, whole.incomplete)


def _of_this(query: Query, resource: Resource) -> Query:
    return of_revision(query, resource.name, False) if is_revision(resource) else query


def _arrivals_query(
    arm: Arm, definition: Definition, rule: Rule, namespaces: Namespaces, notes: list[Assumption]
) -> tuple[Query, str | None]:
    """With the time at which what it counts was created, if that is known."""
    if rule.scaler.kind == "http" and not definition.is_job:
        resource = definition.resource
        created = resource.created if isinstance(resource, Fetched) else None
        return _of_this(requests_query(resource), resource), created
    place = place_of(definition, rule, namespaces)
    if place is None:
        raise UsageError(
            f"--history: Azure Monitor has no metric of what arrives for {rule.label} "
            f"({rule.type}). {_OWN_DATA}"
        )
    if place.service is STORAGE:
        raise UsageError(
            "--history: Azure Monitor does not count the messages of one Storage queue. If the "
            "account has no other, give --load the output of `az monitor metrics list --resource "
            "ACCOUNT_ID/queueServices/default --metric Transactions --aggregation Total --filter "
            "\"ApiName eq 'PutMessage'\" --interval 1m --offset 7d`. Else give --arrival-rate."
        )
    try:
        holder_id = fetch_holder(arm, place.service, place.holder)["id"]
        entities = _entities(arm, place, holder_id)
    except UnreadError as error:
        kind = InputError if error.permission else UsageError
        gap = error.gap(f"the {place.kind} of {rule.label} was not found")
        raise kind(f"--history: {gap.text} {_OWN_DATA}") from None
    require_summed(rule, place, len(entities))
    notes += arrival_notes(rule, place)
    query = entity_query(place, holder_id, entities, "IncomingMessages", "total")
    return query, entities[0].created if len(entities) == 1 else None


def _entities(arm: Arm, place: Place, holder_id: str) -> list[Entity]:
    """The metric can be read without them, if the rule gives a plain name."""
    try:
        return fetch_entities(arm, place, holder_id)
    except UnreadError:
        if place.is_pattern or not place.name:
            raise
        return []


def _moment(text: object) -> float | None:
    """In seconds since 1970. Azure leaves the Z off some of its times."""
    from dateutil.parser import isoparse

    try:
        moment: datetime = isoparse(str(text))
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return None


def _since_created(points: Points, created: str | None) -> Points:
    """Azure Monitor answers 0 for the time before a resource existed, which is no quiet time."""
    first = next(at for at, count in points.values.items() if count > 0)
    begun = min(first, (_moment(created) or 0) - points.interval)
    return replace(points, values={at: n for at, n in points.values.items() if at >= begun})


def _past(arm: Arm, query: Query, since: datetime, until: datetime) -> _Past:
    def chunk(start: datetime) -> Points | PlanError:
        try:
            return fetch_points(arm, query, start, min(start + _CHUNK, until))
        except PlanError as error:
            return error

    starts = (since + number * _CHUNK for number in range(math.ceil((until - since) / _CHUNK)))
    outcomes = side_by_side(partial(chunk, start) for start in starts)
    chunks = [outcome for outcome in outcomes if isinstance(outcome, Points)]
    problems = [outcome for outcome in outcomes if isinstance(outcome, PlanError)]
    problems.sort(key=lambda problem: isinstance(problem, NoValuesError))
    if not chunks:
        return _Past(None, problems)
    ((interval, alike),) = Counter(one.interval for one in chunks).most_common(1)
    if alike < len(chunks):
        problems.append(InputError("Azure gave some days at another interval"))
    values: dict[float, float] = {}
    for one in (one for one in chunks if one.interval == interval):
        # Where two chunks meet, both may have the point.
        values |= {at: v for at, v in one.values.items() if not (math.isnan(v) and at in values)}
    return _Past(Points(interval, dict(sorted(values.items()))), problems)


def _optional(
    past: _Past | None, subject: str, notes: list[Assumption], flag: str
) -> Points | None:
    if past is None:
        return None
    if past.points is None or (past.problems and not isinstance(past.problems[0], NoValuesError)):
        gap = past.gap(f"part of {subject}" if past.points else subject)
        notes.append(Assumption("not-checked", gap.remark, flag))
    return past.points


def _samples(points: Points) -> Samples:
    return Samples(list(points.values), list(points.values.values()))


def _comparable(replicas: Points, filled: set[float], since: float) -> Points:
    """Without the time in which the arrivals are not on record, or the settings were others."""
    values = {
        at: math.nan if at in filled or at < since else count
        for at, count in replicas.values.items()
    }
    return replace(replicas, values=values)


def _settled_since(arm: Arm, resource: Resource, since: datetime, notes: list[Assumption]) -> float:
    """From when the app has had its present scale settings, in seconds since 1970."""
    try:
        listed = revision_documents(arm, resource)
        revisions = [
            (_moment(dig(item, "properties", "createdTime")) or 0, read_resource(item))
            for item in listed
        ]
    except PlanError as error:
        subject = "whether the settings changed in that time"
        gap = Gap(subject, cause_of(error), "Microsoft.App/containerApps/revisions/read")
        notes.append(Assumption("not-checked", gap.remark, "--history"))
        return 0
    revisions.sort(key=lambda pair: -pair[0])
    if is_revision(resource):
        revisions = [pair for pair in revisions if pair[1].name == resource.name]
    present, begun = _settings(resource), 0.0
    for created, revision in revisions:
        if _settings(as_revision(resource, revision)) != present:
            break
        begun = created
    else:
        begun *= is_revision(resource)
    if begun > since.timestamp():
        when = f"{datetime.fromtimestamp(begun, since.tzinfo):%Y-%m-%d %H:%M} UTC"
        notes.append(
            Assumption(
                "settings-changed",
                f"The present settings date from {when}; accuracy is from then.",
                "--history",
            )
        )
    return begun


def _settings(resource: Resource) -> object:
    definition = read_definition(resource)
    return definition.settings, list(definition.rules)
