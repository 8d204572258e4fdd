"""Every live finding and every failed read. One run of az diagnoses all the apps here."""

import json
import shlex
import subprocess
import sys

import pytest

from azext_scaleplan.views import page_of
from azext_scaleplan.views.live import live_rows
from dev.running import (
    BUS_TYPE,
    HUB_TYPE,
    METRICS,
    PRINCIPAL,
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
    (["warning role-not-found"], 0, None, None),
    custom("azure-queue", "jobs", None, "system", accountName="storage", queueName="jobs"),
    kind=STORAGE_TYPE,
    routes={"/queueServices/default/queues/jobs": {"properties": {}}},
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
    ("no-series", WELL, "get completed", READ_METRICS, {"flow": metrics()}),
    ("no-points", WELL, "the arrivals", READ_METRICS, {"flow": metrics(IncomingMessages=None)}),
    ("odd-metrics", WELL, "the arrivals", READ_METRICS, {"flow": {"value": [7]}}),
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
        "Microsoft.App/containerApps/revisions/read",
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
    ("silent-web", http(), "the request rate", READ_METRICS, {"metrics": metrics(Requests=None)}),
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
GAPS["patchy"] = "part of the request rate", READ_METRICS
IDS = [f"{JOBS if name == 'importer' else APPS}/{name}" for name in EXPECTED]


def run_on_all(env, command):
    env.reset(ROUTES)
    words = ("--ids", *IDS, "--live", "--processing-time", "45s")
    done = env.az("containerapp", "scale-plan", command, *words)
    assert done.stderr == ""
    assert {request.method for request in env.requests} == {"GET"}
    assert env.blocked == []
    assert "hunter2" not in done.stdout
    return done.returncode, json.loads(done.stdout), list(env.requests)


@pytest.fixture(scope="module")
def explained(_logged_in):
    code, results, requests = run_on_all(_logged_in, "explain")
    assert code == 0
    return {**dict(zip(EXPECTED, results, strict=True)), "requests": requests}


def live_findings(result):
    return [item for item in result["findings"] if item["code"] in result["live"]["codes"]]


@pytest.mark.parametrize("name", EXPECTED)
def test_diagnosis(explained, name):
    result = explained[name]
    live, found = result["live"], [f"{f['severity']} {f['code']}" for f in live_findings(result)]
    assert (found, live["replicas"], live["expectedReplicas"], live["limitedBy"]) == EXPECTED[name]
    page = page_of("explain", result)
    assert live["nextCommand"] in page.splitlines()
    assert all(len(line) <= 80 or line.startswith("az ") for line in page.splitlines())
    assert len(page.splitlines()) <= 40
    if live["cause"] is None:
        assert "No cause" in result["summary"]
        assert " logs show " in live["nextCommand"]


@pytest.mark.parametrize("name", GAPS)
def test_a_failed_read_is_reported_with_its_permission(explained, name):
    subject, permission = GAPS[name]
    live = explained[name]["live"]
    assert permission in [
        gap["permission"] for gap in live["notChecked"] if subject in gap["subject"]
    ]
    assert live["cause"] is None
    assert "not checked" in page_of("explain", explained[name])


def rule_of(result, revision=0, rule=0):
    return result["live"]["revisions"][revision]["rules"][rule]


def test_what_is_not_read_is_not_zero(explained):
    for name in ("queue-403", "no-counts", "silent-web", "storage", "hub-room"):
        rule = rule_of(explained[name])
        assert (rule["state"], rule["reading"], rule["desiredReplicas"]) == (
            "notChecked",
            None,
            None,
        )
    assert rule_of(explained["no-points"])["arrivalRate"] is None
    assert rule_of(explained["patchy"])["reading"] == 200
    assert explained["half-known"]["live"]["revisions"][0]["expectedAtLeast"] == 30
    assert explained["well"]["live"]["notChecked"] == []


def test_readings(explained):
    source = rule_of(explained["topic"])["source"]
    assert [source[f"{key}Messages"] for key in ("active", "deadLettered", "scheduled")] == [
        90,
        2,
        3,
    ]
    regexes = [rule_of(explained[f"regex-{operation}"]) for operation in ("sum", "max", "avg")]
    assert [rule["reading"] for rule in regexes] == [401, 301, 200]
    assert (regexes[0]["source"]["entities"], regexes[0]["arrivalRate"]) == (
        ["orders-1", "orders-2"],
        3,
    )
    assert [rule_of(explained[name])["reading"] for name in ("web", "slow-web", "hot")] == [
        200,
        400,
        90,
    ]
    assert rule_of(explained["memory"])["reading"] == 2**29


def test_each_revision_has_its_own_rules_and_readings(explained):
    new, old = explained["split"]["live"]["revisions"]
    assert [rule["reading"] for rule in new["rules"]] == [40, 30]
    assert (old["name"], old["rules"][0]["reading"], old["expectedReplicas"]) == (
        "split--old",
        60,
        6,
    )


def test_one_revision_can_be_asked_about(azure):
    old = ROUTES[f"{APPS}/split/revisions"]["value"][0]
    azure.env.reset({**ROUTES, old["id"]: old})
    (only,) = azure.result("explain", "--ids", old["id"], "--live")["live"]["revisions"]
    assert (only["name"], only["replicas"], only["rules"][0]["reading"]) == ("split--old", 6, 60)


def test_the_table_has_a_row_for_each_rule_of_each_revision(explained):
    rows = [
        (row["Revision"], row["Rule"], row["Expected"]) for row in live_rows(explained["split"])
    ]
    assert rows == [
        ("split--new", "web", "~1"),
        ("split--new", "cpu", "~1"),
        ("split--old", "web", "~6"),
    ]


def test_the_role_command_is_for_the_rules_identity_and_the_narrowest_scope(explained):
    words = shlex.split(explained["no-role"]["live"]["nextCommand"])
    assert words[:4] == ["az", "role", "assignment", "create"]
    assert dict(zip(words[4::2], words[5::2], strict=True)) == {
        "--assignee-object-id": PRINCIPAL,
        "--assignee-principal-type": "ServicePrincipal",
        "--role": "Azure Service Bus Data Receiver",
        "--scope": f"{holder_id('no-role')}/queues/orders",
    }
    assert "--assignee-object-id u-1 " in explained["user-identity"]["live"]["nextCommand"]
    assert (
        "locked/blobServices/default/containers/clicks "
        in explained["no-blob-role"]["live"]["nextCommand"]
    )
    assert "Storage Queue Data Reader" in explained["storage"]["live"]["nextCommand"]


def test_a_revision_that_is_still_needed_is_not_to_be_deactivated(explained):
    assert "revision deactivate --revision two--old " in explained["two"]["live"]["nextCommand"]
    for name in ("canary", "rollout"):
        assert "revision deactivate" not in json.dumps(explained[name])


def test_names_stay_text_and_nothing_is_asked_twice(explained):
    requests = explained["requests"]
    filters = {request.query.get("$filter") for request in requests if "/slashed/" in request.path}
    assert "EntityName eq 'eu/o''r?d#'" in filters
    assert sum(request.path == listing() for request in requests) == 1
    assert "/elsewhere" not in {request.path for request in requests}


def test_check_reports_the_same(explained, _logged_in):
    code, result, _ = run_on_all(_logged_in, "check")
    assert (code, result["passed"]) == (4, False)
    for name, resource in zip(EXPECTED, result["resources"], strict=True):
        codes = resource["live"]["codes"]
        found = [f for f in result["findings"] if f["resource"] == name and f["code"] in codes]
        assert found == live_findings(explained[name])


# Runs each line of standard input as an az command, and prints its exit code.
MANY_COMMANDS = """
import shlex, sys
from azure.cli.core import get_default_cli
for line in sys.stdin.readlines():
    try:
        code = get_default_cli().invoke(shlex.split(line)[1:], out_file=sys.stderr)
    except SystemExit as stop:
        code = stop.code
    print(code)
"""


def test_az_takes_the_commands_that_are_printed(explained, azure):
    names = [
        "well",
        "importer",
        "stuck",
        "no-cores",
        "two",
        "stopped",
        "no-queue",
        "no-role",
        "short-lock",
        "inactive",
    ]
    lines = [explained[name]["live"]["nextCommand"] for name in names]
    command = [sys.executable, "-c", MANY_COMMANDS]
    done = subprocess.run(
        command, input="\n".join(lines), env=azure.env, capture_output=True, text=True, check=True
    )
    # Nothing is served, so most end as not found. A command that az cannot parse ends with 2.
    codes = dict(zip(names, done.stdout.split(), strict=True))
    assert "2" not in codes.values(), done.stderr
    assert len(azure.env.requests) >= len(names)


@pytest.mark.parametrize(("name", "replicas"), [("at-threshold", 1), ("capped", 30)])
def test_the_suggested_what_if_lifts_the_limit(explained, azure, name, replicas):
    azure.env.reset(ROUTES)
    result = azure.result(*shlex.split(explained[name]["live"]["nextCommand"])[3:])
    assert result["desiredReplicas"] == replicas
    assert result["apply"]["command"]
