"""Reads what tells how a worker really runs. Any of it may be unreadable."""

import math
from array import array
from contextlib import suppress
from dataclasses import replace
from datetime import timezone
from functools import partial
from urllib.parse import quote

from ..definition.arm import Json, dig
from ..definition.errors import PlanError
from ..definition.places import SERVICE_BUS, STORAGE
from ..definition.resource import Resource
from ..definition.telemetry import Execution, Signal, Telemetry
from ..definition.time_series import TimeSeries
from ..loads.monitor.reply import moment_of
from .app_metrics import of_selected, replicas_query
from .client import Arm
from .deployments import Deployment
from .entities import UnreadError, listed_names
from .metrics import DAY, HOUR, Query, Span, fetch_past, fetch_shared
from .source_metrics import SourceMetrics
from .threads import side_by_side, started

# Older metrics add little to the measurement, and are the more likely to be of other code.
_LONGEST_SECONDS = 14 * DAY


def fetch_telemetry(
    arm: Arm, resource: Resource, source: SourceMetrics | None, span: Span, deployment: str | None
) -> Telemetry:
    """Read the metrics of the app, of its queue and of its model, with one request a week each."""
    span = span._replace(since=max(span.since, span.until - _LONGEST_SECONDS))
    executions = started(partial(_executions, arm, resource))
    starts = started(partial(_container_starts, arm, resource))
    shared = _model_queries(deployment) if deployment else {}
    queries = _app_queries(resource) | shared
    unread: dict[Signal, str] = {}
    try:
        queries |= _queue_queries(arm, source) if source else {}
    except UnreadError as error:
        unread[Signal.COMPLETED] = str(error)
    throttled = None
    if source and Signal.DEPTH in queries:
        throttled = started(partial(fetch_shared, arm, source.throttled_requests, span))
    series: dict[Signal, TimeSeries] = {}
    outcomes = side_by_side(
        partial(fetch_shared if signal in shared else fetch_past, arm, query, span)
        for signal, query in queries.items()
    )
    for signal, past in zip(queries, outcomes, strict=True):
        if past.series:
            series[signal] = past.series
        else:
            unread[signal] = past.gap(queries[signal].metric).text.rstrip(".")
    if throttled and Signal.DEPTH in series:
        series[Signal.DEPTH] = _unless_throttled(series[Signal.DEPTH], throttled().series)
    return Telemetry(series, unread, executions(), starts())


def _app_queries(resource: Resource) -> dict[Signal, Query]:
    path = resource.address.path
    memory = "UsageBytes" if resource.is_job else "WorkingSetBytes"
    queries = {
        Signal.PEAK_NANOCORES: Query(path, "UsageNanoCores", "maximum", interval_seconds=HOUR),
        Signal.PEAK_MEMORY_BYTES: Query(path, memory, "maximum", interval_seconds=HOUR),
    }
    if resource.is_job:
        return queries
    queries |= {
        Signal.REPLICAS: replace(replicas_query(resource), aggregation="average"),
        Signal.NANOCORES: Query(path, "UsageNanoCores", "average"),
        Signal.RECEIVED_BYTES: Query(path, "RxBytes", "total"),
    }
    return {signal: of_selected(query, resource) for signal, query in queries.items()}


def _queue_queries(arm: Arm, source: SourceMetrics) -> dict[Signal, Query]:
    place = source.place
    if place.service is STORAGE:
        return {Signal.COMPLETED: source.transactions("DeleteMessage")}
    if place.service is not SERVICE_BUS:
        raise UnreadError("Azure Monitor does not count the events that a consumer has finished")
    if place.topic and len(listed_names(arm, place, source.holder_id)) > 1:
        raise UnreadError(
            f"Azure Monitor does not tell the subscriptions of topic '{place.topic}' apart"
        )
    return {
        Signal.TAKEN: source.of_entity("OutgoingMessages"),
        Signal.COMPLETED: source.of_entity("CompleteMessage"),
        Signal.DEPTH: source.of_entity("ActiveMessages", "average"),
    }


def _model_queries(deployment_id: str) -> dict[Signal, Query]:
    deployment = Deployment.of(deployment_id)

    def total(metric: str, **filters: str) -> Query:
        named = {"ModelDeploymentName": deployment.name, **filters}
        return Query(deployment.account_id, metric, "total", named)

    return {
        Signal.CALLS: total("AzureOpenAIRequests", StatusCode="200"),
        Signal.THROTTLED_CALLS: total("AzureOpenAIRequests", StatusCode="429"),
        Signal.PROMPT_TOKENS: total("ProcessedPromptTokens"),
        Signal.GENERATED_TOKENS: total("GeneratedTokens"),
    }


def _unless_throttled(depth: TimeSeries, throttled: TimeSeries | None) -> TimeSeries:
    """Blank each 0 that a namespace reported while it was throttled."""
    if throttled is None:
        return depth
    times = {at for at, count in zip(throttled.seconds, throttled.values, strict=True) if count > 0}
    points = zip(depth.seconds, depth.values, strict=True)
    values = (math.nan if at in times and not n else n for at, n in points)
    return replace(depth, values=array("d", values))


def _executions(arm: Arm, resource: Resource) -> list[Execution]:
    found = []
    with suppress(PlanError):
        for item in arm.get_all(f"{resource.address.path}/executions") if resource.is_job else ():
            properties = dig(item, "properties")
            start, end = (moment_of(str(dig(properties, key))) for key in ("startTime", "endTime"))
            if str(dig(properties, "status")).lower() == "succeeded" and start and end:
                found.append(Execution(start, max(start, end)))
    return sorted(found)


def _container_starts(arm: Arm, resource: Resource) -> list[float]:
    if resource.is_job or not resource.latest_revision:
        return []
    path = f"{resource.address.path}/revisions/{quote(resource.latest_revision, safe='')}/replicas"
    try:
        return sorted(filter(None, map(_start_seconds, arm.get_all(path))))
    except PlanError:
        return []


def _start_seconds(replica: Json) -> float | None:
    """Return the time until the last container of a replica started, unless one has restarted."""
    from dateutil.parser import parse

    created = moment_of(str(dig(replica, "properties", "createdTime")))
    containers = dig(replica, "properties", "containers")
    if not created or not isinstance(containers, list):
        return None
    if any(dig(container, "restartCount") for container in containers):
        return None
    try:
        # Azure gives the time only within this text, as M/D/YYYY h:mm:ss AM.
        moments = [parse(str(dig(c, "runningStateDetails")), fuzzy=True) for c in containers]
        last = max(at.replace(tzinfo=at.tzinfo or timezone.utc).timestamp() for at in moments)
    except (ValueError, OverflowError):
        return None
    return last - created if 0 < last - created < HOUR else None
