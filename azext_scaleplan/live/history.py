"""Reads an app's past from Azure Monitor: its arrivals, response times and replicas."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import partial

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import InputError, PlanError, UsageError
from ..definition.model import Definition, Rule
from ..definition.observed import Entity, Gap
from ..definition.places import STORAGE, Namespaces, place_of
from ..definition.resource import Resource
from ..definition.telemetry import Signal, Telemetry
from ..definition.time_series import TimeSeries
from ..diagnosis.arrivals import arrival_notes, require_summed
from ..loads.monitor.gaps import without_gaps
from ..loads.monitor.history import History
from ..loads.monitor.reply import moment_of
from . import revisions
from .app_metrics import of_selected, replicas_query, requests_query, response_time_query
from .client import Arm, cause_of, gap_of
from .entities import UnreadError, fetch_entities, fetch_holder, find_holder, with_tier
from .metrics import HOUR, MINUTE, Past, Query, Span, fetch_past, known_values
from .resources import Fetched
from .revisions import Rollouts, fetch_rollouts, is_revision
from .source_metrics import SourceMetrics
from .telemetry import fetch_telemetry
from .threads import started

_OWN_DATA = "Give the load with --arrival-rate or --load."


class NoArrivalsError(InputError):
    """The history was read, and nothing arrived in it."""


@dataclass(frozen=True)
class HistoryRequest:
    # As it is deployed. The definition may have changes.
    resource: Resource
    definition: Definition
    rule: Rule
    span: Span
    namespaces: Namespaces
    # The values of --load-gaps and --openai-deployment.
    gaps: str | None = None
    deployment: str | None = None


@dataclass(frozen=True)
class _Arrivals:
    """Where the arrivals of a rule are counted."""

    query: Query
    # When what it counts was created, if that is known.
    created: str | None = None
    source: SourceMetrics | None = None
    assumptions: Sequence[Assumption] = ()
    # Whether the namespace or account was searched for, and may not be the rule's.
    is_guess: bool = False


def fetch_history(arm: Arm, request: HistoryRequest) -> History:
    """Read all that --history needs. Only the arrivals have to be readable."""
    resource, span = request.resource, request.span
    counted = _arrivals_of(arm, request)
    is_http = counted.source is None
    arrived = started(partial(fetch_past, arm, counted.query, span))
    times = replicas = None
    if is_http:
        times = started(partial(fetch_past, arm, response_time_query(resource), span))
    if not resource.is_job:
        query = of_selected(replicas_query(resource), resource)
        replicas = started(partial(fetch_past, arm, query, span))
    rolled_out = started(partial(_rollouts, arm, resource))
    telemetry = fetch_telemetry(arm, resource, counted.source, span, request.deployment)

    counts = _required_counts(arrived(), counted, request.rule)
    counts = _with_quiet_minutes(counts, telemetry)
    failure = arrived().failure
    whole = without_gaps(
        counts,
        source="Azure Monitor",
        treatment=request.gaps,
        asked_seconds=span.seconds,
        why=cause_of(failure) if failure else None,
    )
    assumptions = [*counted.assumptions, *whole.assumptions, *_limits(resource, counts)]
    series = {**telemetry.series, Signal.ARRIVED: counts}
    response_times = ran = None
    if times:
        assumptions += _unread(times(), "the response times", "--processing-time")
        if response_times := times().series:
            series[Signal.RESPONSE_MILLISECONDS] = response_times
    rollouts, rollouts_gap = rolled_out()
    if replicas:
        assumptions += _unread(replicas(), "the model's accuracy", "--history")
        if ran := replicas().series:
            series.setdefault(Signal.REPLICAS, ran)
            ran = _comparable(ran, whole.filled, rollouts.settings)
            assumptions += _about_settings(rollouts, rollouts_gap, span)
    return History(
        metric=counted.query.metric,
        dimensions={name.lower(): value for name, value in counted.query.filters.items()},
        arrivals=whole.counts,
        response_milliseconds=response_times,
        replicas=ran,
        assumptions=assumptions,
        incomplete=whole.incomplete,
        telemetry=replace(
            telemetry,
            series=series,
            containers_since=rollouts.containers,
            settings_since=rollouts.settings,
        ),
    )


def had_no_requests(arm: Arm, resource: Resource, span: Span) -> bool:
    """Return whether an app with ingress is known to have had no request, whatever its rules."""
    past = fetch_past(arm, replace(requests_query(resource), interval_seconds=HOUR), span)
    return past.series is not None and not past.problems and not any(known_values(past.series))


def _arrivals_of(arm: Arm, request: HistoryRequest) -> _Arrivals:
    definition, rule = request.definition, request.rule
    if rule.scaler.kind == "http" and not definition.is_job:
        resource = definition.resource
        created = resource.created if isinstance(resource, Fetched) else None
        return _Arrivals(of_selected(requests_query(resource), resource), created)
    place = place_of(definition, rule, request.namespaces)
    if place is None:
        raise UsageError(
            f"Azure Monitor has no metric of what arrives for {rule.label} ({rule.type}). "
            f"{_OWN_DATA}"
        )
    guessed = []
    if not place.holder and (found := find_holder(arm, place, request.resource.address.group)):
        place = replace(place, holder=found, certain=True)
        message = (
            f"The connection string of {rule.label} is for {place.holder_label}, which has "
            f"{place.label}."
        )
        guessed.append(Assumption("namespace-found", message, "--namespace", important=True))
    try:
        holder = fetch_holder(arm, place.service, place.holder)
        source = SourceMetrics(with_tier(place, holder), holder["id"])
        source = replace(source, entities=_entities(arm, source))
        if place.service is STORAGE:
            source.require_only_queue(arm)
    except UnreadError as error:
        kind = InputError if error.permission else UsageError
        gap = error.gap(f"The arrivals of {rule.label} were not read")
        raise kind(f"{gap.text} {_OWN_DATA}" if place.holder else gap.text) from None
    require_summed(rule, place, len(source.entities))
    return _Arrivals(
        source.arrivals,
        created=source.entities[0].created if len(source.entities) == 1 else None,
        source=source,
        assumptions=[*guessed, *arrival_notes(rule, source.place)],
        is_guess=bool(guessed),
    )


def _entities(arm: Arm, source: SourceMetrics) -> list[Entity]:
    """Return the rule's entities. If it gives a plain name, the metric can be read without."""
    try:
        return fetch_entities(arm, source.place, source.holder_id)
    except UnreadError:
        if source.place.is_pattern or not source.place.name:
            raise
        return []


def _required_counts(past: Past, counted: _Arrivals, rule: Rule) -> TimeSeries:
    metric, counts = counted.query.metric, past.series
    if counts is None or (past.failure and not any(known_values(counts))):
        raise InputError(f"{past.gap(f'{metric} of {rule.label} was not read').text} {_OWN_DATA}")
    if not any(known_values(counts)):
        if counted.source and counted.is_guess:
            place = counted.source.place
            raise UsageError(
                f"Nothing arrived at {place.label} in {place.holder_label}, which may not be "
                f"where the connection string of {rule.label} leads. Give --namespace NAME."
            )
        raise NoArrivalsError(
            f"Azure Monitor counted no {metric} for {rule.label} in that time. Give a longer "
            "--history, or --arrival-rate."
        )
    # Azure Monitor answers 0 for the time before a resource existed, which is no quiet time.
    born = (moment_of(str(counted.created)) or 0) - (counts.interval_seconds or MINUTE)
    points = enumerate(zip(counts.seconds, counts.values, strict=True))
    first = next(index for index, (second, count) in points if second >= born or count > 0)
    return TimeSeries(counts.seconds[first:], counts.values[first:], counts.interval_seconds)


def _with_quiet_minutes(counts: TimeSeries, telemetry: Telemetry) -> TimeSeries:
    """Take a missing count for 0 where the queue was seen empty, and nothing was completed."""
    depth, completed = (telemetry.series.get(key) for key in (Signal.DEPTH, Signal.COMPLETED))
    if not depth or not completed or not any(map(math.isnan, counts.values)):
        return counts
    quiet = {second for second, n in zip(depth.seconds, depth.values, strict=True) if n == 0}
    quiet -= {
        second for second, n in zip(completed.seconds, completed.values, strict=True) if n > 0
    }
    points = zip(counts.seconds, counts.values, strict=True)
    values = (0 if math.isnan(n) and at in quiet else n for at, n in points)
    return replace(counts, values=array("d", values))


def _limits(resource: Resource, counts: TimeSeries) -> list[Assumption]:
    """Return what these metrics cannot show."""
    found = []
    if (interval := counts.interval_seconds or MINUTE) != MINUTE:
        message = f"Azure gave a count for each {prose.duration(interval)}, which hides peaks."
        found.append(Assumption("coarse-counts", message, "--load", important=True))
    if resource.is_job:
        message = "Not checked: the model's accuracy. A job has no Replicas metric."
        found.append(Assumption("accuracy-not-checked", message))
    elif resource.multiple_revisions and not is_revision(resource):
        message = "All revisions count as one, with their load and replicas added up."
        found.append(Assumption("revisions-as-one", message, "--revision"))
    return found


def _unread(past: Past, subject: str, flag: str) -> list[Assumption]:
    if past.series and not past.failure:
        return []
    gap = past.gap(f"part of {subject}" if past.series else subject)
    return [Assumption("not-checked", gap.remark, flag)]


def _comparable(replicas: TimeSeries, filled: set[float], since: float) -> TimeSeries:
    """Blank the time in which the arrivals are not on record, or the settings were others."""
    points = zip(replicas.seconds, replicas.values, strict=True)
    values = [math.nan if second in filled or second < since else count for second, count in points]
    return replace(replicas, values=array("d", values))


def _rollouts(arm: Arm, resource: Resource) -> tuple[Rollouts, Gap | None]:
    try:
        return Rollouts() if resource.is_job else fetch_rollouts(arm, resource), None
    except PlanError as error:
        subject = "whether the settings changed in that time"
        return Rollouts(), gap_of(subject, error, revisions.PERMISSION)


def _about_settings(rollouts: Rollouts, gap: Gap | None, span: Span) -> list[Assumption]:
    if gap:
        return [Assumption("not-checked", gap.remark, "--history")]
    if rollouts.settings <= span.since:
        return []
    when = f"{datetime.fromtimestamp(rollouts.settings, timezone.utc):%Y-%m-%d %H:%M} UTC"
    message = f"The scale settings changed on {when}, so the model is checked only from then."
    return [Assumption("settings-changed", message, "--history")]
