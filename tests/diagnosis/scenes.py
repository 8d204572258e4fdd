"""An app for every live finding and for every read that can fail, with the routes of all."""

from dev.running import (
    BUS_TYPE,
    HUB_TYPE,
    METRICS,
    ROLES,
    STORAGE_TYPE,
    assignments,
    deployed,
    failing,
    holder,
    holder_id,
    listing,
    metrics,
    queue,
    storage_queue,
)
from dev.samples import (
    APPS,
    AUTH,
    ENVIRONMENT,
    GROUP_ID,
    JOBS,
    app,
    bus,
    cpu,
    cron,
    custom,
    edited,
    http,
    job,
    revision,
    usages,
)

ROUTES = {listing(kind): {"value": []} for kind in (BUS_TYPE, HUB_TYPE, STORAGE_TYPE)}
# For each app: the severity and code of its live findings, what it runs, what is expected, and
# what limits it.
EXPECTED = {}
USER = f"{GROUP_ID}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/Scaler"
HUB_RECEIVER = "a638d3c7-ab3a-418d-83e6-5f17a39d4fde"
FLOWING = {"IncomingMessages": 120, "CompleteMessage": 120}
STUCK = {"CompleteMessage": 0, "OutgoingMessages": 0, "AbandonMessage": 0, "ActiveMessages": 500}


def scene(name, expected, *rules, entity=None, routes=(), kind=BUS_TYPE, **options):
    """An app with an environment and a namespace of its own, both named after it."""
    EXPECTED[name] = expected
    rules = rules or [bus(identity="system", namespace=name, **options.pop("metadata", {}))]
    environment, source = f"{ENVIRONMENT}-{name}", holder_id(name, kind)
    make = job if options.pop("is_job", False) else app
    document = make(*rules, name=name, **options.pop("scale", {}))
    document = edited(document, environmentId=environment, **options.pop("edits", {}))
    ROUTES[listing(kind)]["value"].append(holder(name, kind, **options.pop("namespace", {})))
    own = {
        "usages": (f"{environment}/usages", usages(100, 20)),
        "entity": (f"{source}/queues/orders", entity or queue(600)),
        "roles": (source + ROLES, assignments(source)),
        "flow": (source + METRICS, metrics(**FLOWING)),
        "metrics": (document["id"] + METRICS, metrics(Replicas=30)),
        "executions": (f"{document['id']}/executions", None),
    }
    served = {path: options.pop(key, usual) for key, (path, usual) in own.items()}
    listed = (
        {f"{document['id']}/revisions": options.pop("revisions")} if "revisions" in options else {}
    )
    older = [
        edited(revision(app(*own_rules, name=name), "old", replicas=count), **state)
        for own_rules, count, state in options.pop("older", ())
    ]
    ROUTES.update(deployed(document, expected[1], older, **options), **listed)
    ROUTES.update({path: value for path, value in served.items() if value})
    ROUTES.update({source + path: value for path, value in dict(routes).items()})


def by_secret(name):
    return custom(
        "azure-servicebus", "orders", AUTH, queueName="orders", messageCount=20, namespace=name
    )


def topic(name, **metadata):
    metadata = {"topicName": "sales", "subscriptionName": "audit", "messageCount": 20, **metadata}
    return custom("azure-servicebus", "audit", None, "system", namespace=name, **metadata)


def hub(name, store="checkpoints"):
    metadata = {"eventHubName": "clicks", "checkpointStrategy": "blobMetadata"}
    stores = {"storageAccountName": store, "blobContainer": "clicks"}
    return custom(
        "azure-eventhub", "clicks", None, "system", eventHubNamespace=name, **metadata, **stores
    )


def with_old(name, count=5, **state):
    return [([bus(identity="system", namespace=name)], count, state)]


GONE = failing(404, "MessagingEntityNotFound")
SHARDS = {
    "/queues": {
        "value": [
            queue(100, name="orders-1"),
            queue(301, 7, name="orders-2"),
            queue(9000, name="orders-2-poison"),
        ]
    }
}
REGEX = {"queueName": r"orders-\d+", "useRegex": "true"}
SUBSCRIPTIONS = "/topics/sales/subscriptions"
MULTIPLE = {"mode": "Multiple"}

scene("well", ([], 30, 30, "rule"))
scene("idle", ([], 0, 0, "rule"), entity=queue())
scene("near", ([], 29, 29, "tolerance"))
scene("cooling", ([], 3, 0, "rule"), entity=queue())
scene("behind", (["info count-unexplained"], 2, 30, None))
scene("dead", (["warning dead-letters-only"], 0, 0, "rule"), entity=queue(0, 4200))
scene("some-dead", ([], 30, 30, "rule"), entity=queue(600, 4200))
scene("later", (["info scheduled-only"], 0, 0, "rule"), entity=queue(scheduled=9))
for label, depth, outcome in (
    ("at-threshold", 20, (["warning backlog-below-activation"], 0, 0, "activation")),
    ("over-threshold", 21, ([], 2, 2, "rule")),
):
    scene(label, outcome, entity=queue(depth), metadata={"activationMessageCount": 20})
scene(
    "warm-floor",
    ([], 1, 1, "rule"),
    entity=queue(20),
    metadata={"activationMessageCount": 20},
    scale={"minReplicas": 1},
)
scene("no-queue", (["error source-not-found"], 4, 4, "failedRead"), entity=GONE)
scene(
    "maybe-no-queue",
    (["warning source-not-found"], 4, None, None),
    by_secret("maybe-no-queue"),
    entity=GONE,
)
scene(
    "disabled",
    (["error source-disabled"], 30, 30, "rule"),
    entity=queue(600, status="ReceiveDisabled"),
)
scene("forwards", (["warning source-forwards"], 0, 0, "rule"), entity=queue(forwardTo="all"))
scene("no-role", (["warning role-not-found"], 0, 30, "failedRead"), roles=assignments())
scene(
    "role-next-door",
    (["warning role-not-found"], 0, 30, "failedRead"),
    roles=assignments(*(f"{holder_id('role-next-door')}/queues/{q}" for q in ("order", "orders2"))),
)
scene("role-by-group", (["info role-not-found"], 30, 30, "rule"), roles=assignments())
for label, scope in (
    ("role-on-queue", f"{holder_id('role-on-queue')}/queues/orders".upper()),
    ("role-on-group", GROUP_ID),
    ("role-on-tenant", "/providers/Microsoft.Management/managementGroups/all"),
):
    scene(label, ([], 30, 30, "rule"), roles=assignments(scope))
scene(
    "user-identity",
    (["warning role-not-found"], 0, 30, "failedRead"),
    bus(identity=USER.lower(), namespace="user-identity"),
)
ROUTES[f"{APPS}/user-identity"]["identity"]["userAssignedIdentities"] = {
    USER: {"principalId": "u-1"}
}
NO_KEYS = {"disableLocalAuth": True}
scene(
    "keys-off",
    (["warning local-auth-disabled"], 0, 30, "failedRead"),
    by_secret("keys-off"),
    namespace=NO_KEYS,
)
scene("keys-unused", ([], 30, 30, "rule"), namespace=NO_KEYS)
INLINE = "Endpoint=sb://inline.servicebus.windows.net/;SharedAccessKey=hunter2"
scene(
    "inline",
    (["error local-auth-disabled"], 3, 3, "failedRead"),
    custom("azure-servicebus", "orders", queueName="orders", connectionFromEnv="BUS"),
    namespace=NO_KEYS,
    edits={"template__containers__0__env": [{"name": "BUS", "value": INLINE}]},
)
scene("no-cores", (["error quota-exhausted"], 12, 30, "cores"), usages=usages(100, 99.75))
scene("one-more-fits", (["info count-unexplained"], 12, 30, None), usages=usages(100, 99.5))
scene("just-enough", (["warning quota-exhausted"], 30, 30, "rule"), usages=usages(100, 100))
scene("capped", (["warning at-maximum"], 10, 10, "maxReplicas"), scale={"maxReplicas": 10})
scene(
    "sessions", (["warning session-queue"], 30, 30, "rule"), entity=queue(600, requiresSession=True)
)
scene(
    "short-lock",
    (["warning lock-too-short"], 30, 30, "rule"),
    entity=queue(600, lockDuration="PT30S"),
)
scene("stopped", (["error app-stopped"], 0, 30, "stopped"), edits={"runningStatus": "Stopped"})
scene(
    "inactive",
    (["error app-stopped"], 0, 30, "stopped"),
    revisions={"value": [revision(app(name="inactive"), "new", active=False)]},
)
scene(
    "crashing",
    (["error revision-unhealthy"], 1, 30, "health"),
    healthState="Unhealthy",
    runningState="ActivationFailed",
    runningStateDetails="0/1 replicas ready.",
)
scene("no-series", (["info nothing-completed"], 30, 30, "rule"), flow=metrics())
scene(
    "stuck",
    (["warning nothing-completed"], 30, 30, "rule"),
    flow=metrics(IncomingMessages=9, **STUCK),
)
for label, changes, codes in (
    ("abandons", {"OutgoingMessages": 50, "AbandonMessage": 50}, ["warning nothing-completed"]),
    ("deletes", {"OutgoingMessages": 50}, ["info nothing-completed"]),
    ("just-woke", {"ActiveMessages": lambda minute: minute % 5 and 500}, []),
    ("missing-point", {"CompleteMessage": lambda minute: 0 if minute % 5 else None}, []),
):
    scene(label, (codes, 30, 30, "rule"), flow=metrics(IncomingMessages=9, **{**STUCK, **changes}))
OLD = (["warning old-revision-draining"], 30, 30, "rule")
scene("two", OLD, older=with_old("two", 30), scale=MULTIPLE)
scene(
    "canary",
    OLD,
    older=with_old("canary", 30, trafficWeight=90),
    scale={**MULTIPLE, "ingress": "http"},
)
scene("leaving", ([], 30, 30, "rule"), older=with_old("leaving", 30, runningState="Deprovisioning"))
scene("rollout", OLD, older=with_old("rollout", 30))
scene(
    "one-active",
    ([], 30, 30, "rule"),
    older=with_old("one-active", 0, active=False),
    scale=MULTIPLE,
)
scene(
    "topic", ([], 5, 5, "rule"), topic("topic"), routes={f"{SUBSCRIPTIONS}/audit": queue(90, 2, 3)}
)
scene(
    "topic-regex",
    ([], 6, 6, "rule"),
    topic("topic-regex", subscriptionName="a.*", useRegex="true"),
    routes={SUBSCRIPTIONS: {"value": [queue(60, name=name) for name in ("a1", "a2", "ba")]}},
)
for operation, count in (("sum", 21), ("max", 16), ("avg", 10)):
    scene(
        f"regex-{operation}",
        ([], count, count, "rule"),
        metadata={**REGEX, "operation": operation},
        routes=SHARDS,
        flow=metrics(
            IncomingMessages={"orders-1": 60, "orders-2": 120, "other": 999},
            CompleteMessage={"orders-1": 5},
        ),
    )
scene(
    "regex-none",
    (["warning source-not-found"], 0, 0, "rule"),
    metadata={**REGEX, "queueName": "orders"},
    routes=SHARDS,
)
scene("regex-slow", ([], 1, None, None), metadata={**REGEX, "queueName": "(o+)+x"}, routes=SHARDS)
scene(
    "slashed",
    ([], 2, 2, "rule"),
    metadata={"queueName": "eu/o'r?d#"},
    routes={"/queues/eu~o'r?d#": queue(40)},
)
STORE = holder_id("checkpoints", STORAGE_TYPE)
ROUTES[listing(STORAGE_TYPE)]["value"].append(holder("checkpoints", STORAGE_TYPE))
ROUTES[STORE + ROLES] = assignments(STORE, role="2a2b9908-6ea1-4ae2-8e65-a410df84e7d1")
for label, outcome in (
    ("hub-full", (["warning partition-cap"], 4, None, "partitions")),
    ("hub-room", (["info partition-cap"], 2, None, None)),
):
    scene(
        label,
        outcome,
        hub(label),
        kind=HUB_TYPE,
        roles=assignments(GROUP_ID, role=HUB_RECEIVER),
        routes={"/eventhubs/clicks": {"properties": {"partitionCount": 4}}},
    )
scene(
    "storage",
    (["warning role-not-found"], 0, 8, "failedRead"),
    custom("azure-queue", "jobs", None, "system", accountName="storage", queueName="jobs"),
    kind=STORAGE_TYPE,
    routes={
        "/queueServices/default/queues/jobs": storage_queue(40),
        "/queueServices/default/queues": {"value": [{"name": "jobs"}, {"name": "jobs-poison"}]},
        f"/queueServices/default{METRICS}": metrics(
            Transactions={"PutMessage": 30, "GetMessages": 999}
        ),
    },
)
scene(
    "no-blob-role",
    (["warning role-not-found", "info partition-cap"], 0, None, None),
    hub("no-blob-role", store="locked"),
    kind=HUB_TYPE,
    roles=assignments(GROUP_ID, role=HUB_RECEIVER),
    routes={"/eventhubs/clicks": {"properties": {"partitionCount": 4}}},
)
ROUTES[listing(STORAGE_TYPE)]["value"].append(holder("locked", STORAGE_TYPE))
ROUTES[holder_id("locked", STORAGE_TYPE) + ROLES] = assignments(GROUP_ID, role=HUB_RECEIVER)
scene(
    "no-shared-key",
    (["warning local-auth-disabled"], 0, None, None),
    custom("azure-queue", "jobs", AUTH, accountName="no-shared-key", queueName="jobs"),
    kind=STORAGE_TYPE,
    namespace={"allowSharedKeyAccess": False},
    routes={"/queueServices/default/queues/jobs": {"properties": {}}},
)
scene(
    "no-nodes",
    (["warning quota-exhausted"], 12, 30, "cores"),
    edits={"workloadProfileName": "big"},
    usages=usages(20, 18, "ManagedEnvironmentGeneralPurposeCores"),
)
ROUTES[f"{ENVIRONMENT}-no-nodes"] = {
    "properties": {"workloadProfiles": [{"name": "big", "workloadProfileType": "D4"}]}
}
scene(
    "no-credential",
    ([], 0, 30, "definition"),
    custom("azure-servicebus", queueName="orders", messageCount=20, namespace="no-credential"),
)
scene("web", ([], 4, 4, "rule"), http(), metrics=metrics(Requests=12000, ResponseTime=90))
scene("slow-web", ([], 8, 8, "rule"), http(), metrics=metrics(Requests=12000, ResponseTime=2000))
scene("hot", ([], 4, 6, None), cpu(60), scale={"minReplicas": 1}, metrics=metrics(CpuPercentage=90))
scene(
    "memory",
    ([], 2, 2, "rule"),
    custom("memory", "memory", type="AverageValue", value="512Mi"),
    scale={"minReplicas": 1},
    metrics=metrics(MemoryPercentage=50),
)
scene(
    "office",
    ([], 5, 5, "rule"),
    cron("0 0 1 1 *", "59 23 31 12 *", "UTC"),
    cron("0 0 1 7 *", "59 23 30 6 *", "UTC") | {"name": "rest"},
)
scene(
    "split",
    ([], 1, 1, "rule"),
    http(),
    cpu(),
    older=[([http(10)], 6, {})],
    scale=MULTIPLE,
    metrics=metrics(
        Requests={"split--new": 2400, "split--old": 3600},
        ResponseTime=50,
        CpuPercentage={"split--new-5d4f-abcde": 30, "split--old-5d4f-abcde": 99},
    ),
)
RUNS = [{"properties": {"status": status}} for status in ("Running", "Running", "Succeeded")]
scene("importer", ([], 2, 2, "rule"), entity=queue(40), is_job=True, executions={"value": RUNS})

# Reads that fail. For each: what is not checked, and the permission that it names.
QUEUES, READ_METRICS = f"{BUS_TYPE}/queues/read", "Microsoft.Insights/metrics/read"
UNKNOWN, WELL = ([], 0, None, None), ([], 30, 30, "rule")
GAPS = {}
for label, outcome, subject, permission, options in (
    ("queue-403", UNKNOWN, "the queue", QUEUES, {"entity": failing(403)}),
    (
        "queue-odd-404",
        UNKNOWN,
        "the queue",
        QUEUES,
        {"entity": failing(404, "InvalidResourceType")},
    ),
    (
        "queue-busy",
        UNKNOWN,
        "the queue",
        QUEUES,
        {"entity": failing(429, **{"Retry-After": "900"})},
    ),
    ("queue-moved", UNKNOWN, "the queue", QUEUES, {"entity": failing(307, Location="/elsewhere")}),
    ("no-counts", UNKNOWN, "the backlog", None, {"entity": queue(countDetails=None)}),
    ("bad-counts", UNKNOWN, "the backlog", None, {"entity": queue("many")}),
    (
        "roles-403",
        WELL,
        "the role",
        "Microsoft.Authorization/roleAssignments/read",
        {"roles": failing(403)},
    ),
    (
        "roles-404",
        WELL,
        "the role",
        "Microsoft.Authorization/roleAssignments/read",
        {"roles": failing(404)},
    ),
    (
        "usages-403",
        WELL,
        "quota",
        "Microsoft.App/managedEnvironments/usages/read",
        {"usages": failing(403)},
    ),
    ("metrics-403", WELL, "the arrivals", READ_METRICS, {"flow": failing(403)}),
    ("no-completions", WELL, "get completed", None, {"flow": metrics(CompleteMessage=None)}),
    (
        "throttled",
        UNKNOWN,
        "the backlog",
        None,
        {"entity": queue(), "flow": metrics(ThrottledRequests=7)},
    ),
    (
        "no-points",
        WELL,
        "the arrivals",
        None,
        {"flow": metrics(IncomingMessages=None, CompleteMessage=120)},
    ),
    ("odd-metrics", WELL, "the arrivals", None, {"flow": {"value": [7]}}),
    (
        "unregistered",
        WELL,
        "the arrivals",
        READ_METRICS,
        {
            "flow": lambda _: (
                409,
                {
                    "error": {
                        "code": "MissingSubscriptionRegistration",
                        "message": "Not for 'microsoft.insights'",
                    }
                },
            )
        },
    ),
    (
        "revisions-403",
        ([], None, 30, "rule"),
        "running replicas",
        "Microsoft.App/containerApps/revisions/read",
        {"revisions": failing(403)},
    ),
    (
        "no-revisions",
        ([], None, 30, "rule"),
        "running replicas",
        None,
        {"revisions": {"value": []}},
    ),
    ("elsewhere", UNKNOWN, "the queue", f"{BUS_TYPE}/read", {"metadata": {}}),
):
    scene(label, outcome, **options)
    GAPS[label] = subject, permission
ROUTES[listing()]["value"].pop()
for label, rule, subject, permission, options in (
    ("secret", bus(), "the queue", None, {}),
    ("redis", custom("redis", address="cache:6379", listName="jobs"), "the reading", None, {}),
    ("silent-web", http(), "the request rate", None, {"metrics": metrics(Requests=None)}),
):
    scene(label, UNKNOWN, rule, **options)
    GAPS[label] = subject, permission
scene("half-known", ([], 40, None, None), bus(identity="system", namespace="half-known"), http())
scene(
    "patchy",
    ([], 4, 4, "rule"),
    http(),
    metrics=metrics(Requests=lambda minute: 12000 if minute % 5 else None, ResponseTime=90),
)
GAPS["patchy"] = "part of the request rate", None
IDS = {name: f"{JOBS if name == 'importer' else APPS}/{name}" for name in EXPECTED}
LIVE = ("--live", "--processing-time", "45s")
