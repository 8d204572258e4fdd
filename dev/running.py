"""Builds the routes of apps that are running: revisions, queues, roles and metrics."""

from datetime import datetime, timezone
from functools import cache

from .fake_arm import SUBSCRIPTION
from .samples import ENVIRONMENT, GROUP_ID, app, bus, edited, revision, usages

PRINCIPAL = "11111111-2222-3333-4444-555555555555"
RECEIVER = "4f6d3b9b-027b-4f4c-9142-0e5a2a2247e0"
BUS_TYPE = "Microsoft.ServiceBus/namespaces"
HUB_TYPE = "Microsoft.EventHub/namespaces"
STORAGE_TYPE = "Microsoft.Storage/storageAccounts"
METRICS = "/providers/Microsoft.Insights/metrics"
ROLES = "/providers/Microsoft.Authorization/roleAssignments"
USAGES = f"{ENVIRONMENT}/usages"


def holder_id(name="shop-bus", kind=BUS_TYPE):
    return f"{GROUP_ID}/providers/{kind}/{name}"


def listing(kind=BUS_TYPE):
    return f"/subscriptions/{SUBSCRIPTION}/providers/{kind}"


def holder(name="shop-bus", kind=BUS_TYPE, tier="Standard", **properties):
    sku = {"name": tier, "tier": tier}
    return {"id": holder_id(name, kind), "name": name, "sku": sku, "properties": properties}


def storage_queue(count=0, name="jobs"):
    return {"name": name, "properties": {"approximateMessageCount": count, "metadata": {}}}


def queue(active=0, dead=0, scheduled=0, name="orders", **properties):
    counts = {
        "activeMessageCount": active,
        "deadLetterMessageCount": dead,
        "scheduledMessageCount": scheduled,
    }
    usual = {"countDetails": counts, "lockDuration": "PT1M", "status": "Active"}
    return {"name": name, "properties": {**usual, **properties}}


def assignments(*scopes, role=RECEIVER, principal=PRINCIPAL):
    definition = f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions"
    held = {"roleDefinitionId": f"{definition}/{role}", "principalId": principal}
    return {"value": [{"properties": {**held, "scope": scope}} for scope in scopes]}


def failing(status, code="Refused", **headers):
    document = {"error": {"code": code, "message": "Not\ntoday."}}
    return lambda _request: (status, document, headers)


def metrics(step=60, **values):
    """Return a route that answers as Azure Monitor does.

    A metric is a number, None for a point with no value, or a function of the minutes since
    1970. A dictionary of those holds a series for each value of the last dimension in the filter.
    `Replicas_average` is for one aggregation alone. A count that is filtered has no
    series for a span in which nothing happened.
    """

    def answer(request):
        query = request.query
        since, until = (
            int(datetime.fromisoformat(end.replace("Z", "+00:00")).timestamp())
            for end in query["timespan"].split("/")
        )
        dimension, _, wanted = query.get("$filter", "").split("' and ")[-1].partition(" eq ")
        wanted = wanted[1:-1].replace("''", "'")
        name, key = query["metricnames"], query["aggregation"].lower()
        grain = 3600 if query["interval"] == "PT1H" else step
        seconds = range(since - since % grain, until, grain)
        given = values.get(f"{name}_{key}", values.get(name, {}))
        series = []
        for label, value in given.items() if isinstance(given, dict) else [(None, given)]:
            amounts = [value(second // 60) if callable(value) else value for second in seconds]
            is_idle = dimension and key == "total" and set(amounts) == {0}
            if is_idle or (label is not None and wanted not in ("*", "", label)):
                continue
            points = [
                {"timeStamp": stamp(second)}
                if amount is None
                else {"timeStamp": stamp(second), key: amount}
                for second, amount in zip(seconds, amounts, strict=True)
            ]
            pairs = [{"name": {"value": dimension.lower()}, "value": label}]
            series.append({"metadatavalues": pairs if label and dimension else [], "data": points})
        metric = {"name": {"value": name}, "errorCode": "Success", "timeseries": series}
        return 200, {"interval": f"PT{grain // 60}M", "value": [metric]}

    return answer


@cache
def stamp(second):
    return f"{datetime.fromtimestamp(second, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def deployed(document, replicas=0, older=(), **state):
    """Return the routes of an app and its revisions. `state` goes into the latest one."""
    document = edited(document, identity={"type": "SystemAssigned", "principalId": PRINCIPAL})
    state = {"healthState": "Healthy", "runningState": "Running", **state}
    latest = edited(revision(document, "new", replicas=replicas, day=9), **state)
    return {document["id"]: document, f"{document['id']}/revisions": {"value": [*older, latest]}}


def working(document=None, replicas=30, active=600):
    """Return the routes of a healthy worker on queue `orders` of namespace `shop-bus`."""
    bus_id = holder_id()
    return {
        **deployed(document or app(bus(identity="system")), replicas),
        USAGES: usages(100, 20),
        listing(): {"value": [holder()]},
        f"{bus_id}/queues/orders": queue(active),
        bus_id + ROLES: assignments(bus_id),
        bus_id + METRICS: metrics(IncomingMessages=120, CompleteMessage=120),
    }
