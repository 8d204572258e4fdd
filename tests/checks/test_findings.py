import json
import re

import pytest

from azext_scaleplan.definition.findings import SEVERITIES
from dev.samples import (
    AUTH,
    GROUP_ID,
    app,
    bus,
    cpu,
    cron,
    custom,
    edited,
    http,
    job,
    template,
    written,
)
from dev.sandbox import ROOT

USER = f"{GROUP_ID}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shop-worker"
ASSIGNED = {"type": "UserAssigned", "userAssignedIdentities": {USER.upper(): {}}}
DAPR = {"enabled": True, "appId": "cart"}
ADVICE = "info prefer-managed-identity"
HUBS = "shop.servicebus.windows.net:9093"
CACHE = "shop.redis.cache.windows.net:6380"


def queue(target=20, **metadata):
    return bus(target, **{"identity": "system", **metadata})


def hub(**metadata):
    keys = {"eventHubNamespace": "n", "eventHubName": "h", "storageAccountName": "s"}
    keys |= {"checkpointStrategy": "blobMetadata", "blobContainer": "c", **metadata}
    keys = {key: value for key, value in keys.items() if value is not None}
    return custom("azure-eventhub", identity="system", **keys)


def auth(parameter, secret="bus-connection"):
    return [{"secretRef": secret, "triggerParameter": parameter}]


def redis(**more):
    return custom("redis", **{"address": "cache:6379", "listName": "work", **more})


def rabbit(**more):
    return custom("rabbitmq", auth=auth("host"), queueName="q", **more)


def kafka(**more):
    keys = {"bootstrapServers": "k:9092", "consumerGroup": "g", "topic": "t"}
    return custom("kafka", **{**keys, **more})


def agents(**more):
    keys = {"organizationURL": "https://dev.azure.com/shop", "poolName": "p"}
    return custom("azure-pipelines", identity="system", **{**keys, **more})


def runners(**more):
    keys = {"owner": "shop", "runnerScope": "repo"}
    return custom("github-runner", auth=auth("personalAccessToken"), **{**keys, **more})


def storage(**more):
    return custom(
        "azure-queue", identity="system", **{"queueName": "q", "accountName": "a", **more}
    )


def with_env(document, **variables):
    env = [{"name": name, "value": value} for name, value in variables.items()]
    return edited(document, template__containers__0__env=env)


def from_env(name, *containers):
    rule = custom("azure-servicebus", queueName="q", connectionFromEnv=name)
    return edited(app(rule), template__containers=[{"env": env} for env in containers])


def without(document, *path):
    holder = document
    for key in path[:-1]:
        holder = holder[key]
    del holder[path[-1]]
    return document


LOGIN = auth("username") + auth("password")
HEALTHY = [
    app(kafka(bootstrapServers=HUBS, tls="enable", sasl="plaintext", auth=LOGIN)),
    app(kafka(bootstrapServers=HUBS, auth=LOGIN + auth("tls") + auth("sasl"))),
    app(kafka(bootstrapServers="a:1, b:2", allowIdleConsumers="false", limitToPartitionsWithLag=1)),
    app(redis(address=CACHE, enableTLS="true")),
    app(queue(queueName=r"orders-\p{L}.*", useRegex="true")),
    app(storage(cloud="AzureChinaCloud")),
    app(http(12)),
    app(http(2), minReplicas=0, maxReplicas=1),
    with_env(app(queue()), QUEUE_NAME="orders", ServiceBus__Namespace="shop-bus.example.net"),
    with_env(app(queue()), RESULTS_QUEUE="results", STORAGE_QUEUE_NAME="x", NAMESPACE="prod"),
    with_env(app(queue()), QUEUE_NAME="results", READS_FROM="orders"),
    with_env(written(app(queue())), QUEUE_NAME="${QUEUE}"),
    with_env(app(queue(), queue(name="returns")), QUEUE_NAME="orders"),
    with_env(app(hub(), maxReplicas=4), EVENTHUB_CONSUMER_GROUP="$default"),
    with_env(job(runners(labels="self-hosted,big")), RUNNER_LABELS="big,fast"),
    app(
        custom(
            "azure-durabletask-scheduler",
            identity="system",
            endpoint="https://flows.example",
            taskhubName="hub",
            workItemType="Activity",
            maxConcurrentWorkItemsCount=3,
        )
    ),
    app(queue()),
    app(http(), cpu(), cron()),
    app(http(100), minReplicas=1),
    app(http(600), minReplicas=1, maxReplicas=1),
    app(minReplicas=1, maxReplicas=1, cooldownPeriod=300),
    app(*(queue(name=f"q{n}") for n in range(12))),
    app(cpu(90), minReplicas=1),
    app(custom("memory", type="AverageValue", value="512Mi"), minReplicas=1),
    app(cron(replicas=2), minReplicas=2, maxReplicas=2),
    app({"name": "t", "tcp": {"metadata": {"concurrentRequests": "30"}}}),
    app(queue(activationMessageCount=1), cron()),
    app(queue(queueName="", topicName="t", subscriptionName="s")),
    app(queue(connectionFromEnv="UNUSED")),
    app(hub(), maxReplicas=32),
    app(hub(checkpointStrategy="azureFunction", blobContainer=None), maxReplicas=8),
    {**app(hub(checkpointStrategy=None, blobContainer=None), maxReplicas=8), "kind": "functionapp"},
    app(redis(auth=auth("password"), passwordFromEnv="UNUSED")),
    app(rabbit(mode="QueueLength", value=5)),
    app(custom("kafka", bootstrapServers="k:9092", consumerGroup="g", topic="t")),
    edited(app(queue(identity=USER)), identity=ASSIGNED),
    edited(app(queue(identity="System")), identity={"type": "SystemAssigned, UserAssigned"}),
    edited(app(queue()), configuration__dapr={**DAPR, "appId": "text-extractor"}),
    edited(app(queue(1)), template__terminationGracePeriodSeconds=300),
    job(queue(1)),
    job(redis(), maxExecutions=1),
    job(custom("azure-pipelines", identity="system", organizationURL="https://x", poolName="p")),
    job(
        custom(
            "github-runner",
            auth=auth("personalAccessToken"),
            githubAPIURL="https://api.github.com",
            owner="shop",
            runnerScope="repo",
        )
    ),
    edited(job(), configuration={"triggerType": "Schedule"}),
    {"properties": {"template": {"scale": {"rules": [queue(identity=USER), http()]}}}},
    {"properties": {"configuration": {"triggerType": "Event"}}},
    # az deploys a YAML file with its own API version.
    {**written(app(queue(), cooldownPeriod=60)), "apiVersion": "2023-05-01"},
    written(
        edited(job(), configuration={"triggerType": "${TYPE}", "manualTriggerConfig": {"a": 1}})
    ),
    written(
        edited(app(), configuration__service={"type": "redis"}, template__scale__minReplicas=1)
    ),
    written(
        app(
            {"name": "t", "tcp": {"metadata": {"concurrentConnections": "50"}}},
            ingress="${TRANSPORT}",
            minReplicas=1,
        )
    ),
    written(app(queue(identity="$identityId"), queue(name="b", identity="REPLACE_IDENTITY_ID"))),
    {**written(app(queue(), allowScalingRuleOverride=True)), "kind": "functionapp"},
    edited(written(app(queue())), template__terminationGracePeriodSeconds=600),
    edited(
        app(
            hub(
                checkpointStrategy=None,
                blobContainer=None,
                auth=auth("storageConnection", "azurewebjobsstorage"),
            ),
            maxReplicas=8,
        ),
        configuration__secrets=[{"name": "azurewebjobsstorage"}],
    ),
    edited(
        job(
            custom(
                "github-runner",
                auth=auth("appKey"),
                owner="shop",
                runnerScope="org",
                applicationID=1,
                installationIDFromEnv="ID",
            )
        ),
        template__containers__0__env=[{"name": "ID", "value": "2"}],
    ),
]


@pytest.mark.parametrize("document", HEALTHY)
def test_no_false_alarm(plan, document):
    assert plan.found(document) == []


FAULTS = {
    "error never-wakes": [
        app(),
        job(),
        edited(app(http()), configuration__ingress=None),
        edited(app(), configuration__dapr=DAPR),
        app(custom("redis-streams", address="c:1", stream="s", consumerGroup="g")),
    ],
    "error min-above-max": [
        app(queue(), minReplicas=5, maxReplicas=2),
        written(app(queue(), minReplicas=20, maxReplicas=None)),
    ],
    "warning min-above-max": [{"properties": {"template": {"scale": {"minReplicas": 20}}}}],
    "error limit-out-of-range": [app(queue(), maxReplicas=0), job(queue(), minExecutions=-1)],
    "warning limit-out-of-range": [
        app(queue(), pollingInterval=0),
        edited(written(app(queue())), template__terminationGracePeriodSeconds=900),
    ],
    "error rule-shape-invalid": [
        app({"name": "web", "http": {"concurrentRequests": "50"}}),
        app({**http(), "auth": AUTH}),
        written(app(http(name="Web Rule"))),
        app(redis(auth=[{"secretRef": "bus-connection"}])),
        edited(job(), configuration__eventTriggerConfig__scale__rules=[queue()]),
    ],
    "error scale-block-misplaced": [
        {"properties": {"scale": {"maxReplicas": 2}, "template": {}}},
        {"properties": {"template": {"containers": [{"scale": {"minReplicas": 1}}]}}},
        edited(app(minReplicas=1), template__rules=[http()]),
        edited(job(), configuration__eventTriggerConfig={"rules": [{"name": "q"}]}),
    ],
    "error metadata-invalid": [
        app(queue("ten")),
        app(queue("${TARGET}")),  # Deployed as it stands.
        app(queue(namespace="")),
        app(queue(operation="Sum")),
        app(hub(storageAccountName=None), maxReplicas=4),
        app(redis(listName="")),
        app(redis(address="", host="cache")),
        app(rabbit(value=5)),
        app(rabbit(mode="QueueLength", value=5, queueLength=5)),
        app(rabbit(mode="MessageRate", value=5, protocol="amqp")),
        app(custom("kafka", bootstrapServers="k:9092")),
        app(storage(cooldownPeriod=45)),
        app(storage(queueName="Orders")),
        app(storage(cloud="Private")),
        app(queue(cloud="AzureGov")),
        app(queue(useRegex="yes")),
        app(kafka(tls="true")),
        app(kafka(sasl="plaintext")),
        app(kafka(sasl="plaintext", auth=LOGIN + auth("sasl"))),
        app(kafka(allowIdleConsumers="true", limitToPartitionsWithLag="True")),
        app(kafka(topic="", ensureEvenDistributionOfPartitions="true")),
        app(kafka(tls="enable", auth=auth("cert"))),
        app(kafka(bootstrapServers="SASL_SSL://k:9092")),
        app(kafka(version="2.8")),
        app(rabbit(protocol="amqps")),
        app(rabbit(protocol="amqp", timeout=500)),
        app(custom("rabbitmq", queueName="q", host="broker:5672")),
        app(custom("rabbitmq", queueName="q", auth=auth("host") + auth("username"))),
        with_env(
            app(custom("rabbitmq", queueName="q", hostFromEnv="MQ", useRegex="true")), MQ="amqp://m"
        ),
        app(redis(address="redis://cache:6379")),
        app(redis(databaseIndex="one")),
        app(redis(enableTLS="true", auth=auth("tls"))),
        app(custom("cpu", type="Utilization", value=70, containerName="web"), minReplicas=1),
        job(agents(organizationURL="https://dev.azure.com/shop/")),
        job(agents(parent="template", jobsToFetch=50)),
        job(runners(repos="shop/site")),
        job(runners(applicationID=1)),
        with_env(
            app(
                custom(
                    "azure-eventhub",
                    connectionFromEnv="HUB",
                    auth=auth("storageConnection"),
                    checkpointStrategy="azureFunction",
                ),
                maxReplicas=4,
            ),
            HUB="Endpoint=sb://shop/;SharedAccessKey=x",
        ),
    ],
    "warning metadata-invalid": [app(custom("cpu", value=70), minReplicas=1)],
    "error scaler-cannot-connect": [
        app(kafka(bootstrapServers=HUBS, auth=LOGIN + auth("sasl"))),
        app(kafka(bootstrapServers=HUBS, tls="enable")),
        written(app(kafka(bootstrapServers="${HUB}.servicebus.windows.net:9093"))),
        with_env(app(kafka(bootstrapServers="", bootstrapServersFromEnv="K")), K=HUBS),
        app(redis(address=CACHE)),
    ],
    "warning scaler-cannot-connect": [app(kafka(auth=LOGIN))],
    "warning rule-differs-from-container": [
        with_env(app(queue()), QUEUE_NAME="orders-v2"),
        with_env(app(queue()), ServiceBus__FullyQualifiedNamespace="other.servicebus.windows.net"),
        with_env(app(hub(), maxReplicas=4), EVENTHUB_CONSUMER_GROUP="billing"),
        with_env(app(kafka()), KAFKA_GROUP_ID="billing"),
        with_env(app(redis()), REDIS_DB="2", WORKERS="0"),
        with_env(job(agents()), AZP_POOL="other"),
        with_env(job(runners(labels="gpu")), RUNNER_LABELS="big"),
    ],
    "warning http-target-low": [
        app(http(6)),
        app({"name": "t", "tcp": {"metadata": {"concurrentConnections": "2"}}}),
    ],
    "info http-target-low": [app(http(7)), app(http(11)), app(ingress="Auto")],
    "info max-out-of-reach": [app(minReplicas=1, maxReplicas=7), app(cron(replicas=5))],
    "error servicebus-entity-invalid": [
        app(queue(queueName="")),
        app(queue(topicName="t")),
        app(queue(queueName="", topicName="t")),
        app(queue(queueName="", subscriptionName="s")),
        app(queue(queueName="orders-*")),
        app(queue(queueName="*-orders", useRegex="true")),
    ],
    "error scaler-no-auth": [
        app(custom("azure-servicebus", queueName="q", namespace="n")),
        app(custom("azure-servicebus", queueName="q", auth=auth("connectionString"))),
        app({"name": "q", "azureQueue": {"queueName": "q", "accountName": "a"}}),
        app(custom("azure-queue", queueName="q", connection="bus-connection")),
        app(custom("azure-queue", queueName="q", connection="STORAGE_CONNECTION")),
        app(custom("rabbitmq", queueName="q")),
        job(custom("github-runner", owner="o", runnerScope="org")),
        {**written(app(queue())), "api-version": "2024-03-01"},
        template({**written(job(queue())), "apiVersion": "2023-05-01"}),
    ],
    "error secret-missing": [
        app(redis(auth=auth("password", "cache-key"))),
        edited(app(bus()), configuration__secrets=None),
        from_env("BUS", [{"name": "BUS", "secretRef": "gone"}]),
    ],
    "warning secret-missing": [
        without(written(app(bus())), "properties", "configuration", "secrets")
    ],
    "error identity-not-assigned": [
        app(queue(identity=USER)),
        app(queue(identity="9c4b1f0e-0000-4000-8000-000000000000")),
        edited(app(queue()), identity=ASSIGNED),
        without(job(queue()), "identity"),
    ],
    "warning identity-not-assigned": [without(written(app(queue())), "identity")],
    "error env-reference-missing": [
        from_env("BUS", []),
        from_env("bus-connection", []),
        from_env("BUS", [], [{"name": "BUS", "value": "x"}]),
        app(redis(passwordFromEnv="CACHE_KEY")),
    ],
    "error identity-unsupported": [app(redis(identity="system"))],
    "warning identity-unsupported": [app(rabbit(identity="system"))],
    "error namespace-is-hostname": [
        app(queue(namespace="shop.servicebus.windows.net")),
        written(app(queue(namespace="${BUS}.servicebus.windows.net"))),
        with_env(
            app(hub(eventHubNamespace=None, eventHubNamespaceFromEnv="N"), maxReplicas=4), N=HUBS
        ),
        app(hub(eventHubNamespace="sb://n.servicebus.windows.net/"), maxReplicas=4),
    ],
    "error resource-target-unreachable": [
        app(cpu(100), minReplicas=1),
        app(custom("cpu", type="AverageValue", value=65), minReplicas=1),
        app(custom("memory", type="AverageValue", value=80), minReplicas=1),
    ],
    "warning resource-target-unreachable": [app(cpu(95), minReplicas=1)],
    "error cron-invalid": [app(cron(timezone="GMT Standard Time"))],
    "error cron-cannot-scale-down": [
        app(cron(replicas=0)),
        app(cron(replicas=1), http(), minReplicas=3),
    ],
    "error job-rule-unsupported": [job(cpu()), job(custom("http", concurrentRequests=5))],
    "warning ignored-metadata-key": [
        app(queue("", queueLength=40)),
        app(queue("", messagecount=40)),
        app(queue("", message_count=40)),
        app(queue(activationThreshold=5)),
        app(queue(cooldownPeriod=60)),
        app(queue(maxReplica=15)),
        app({"name": "web", "http": {"metadata": {"concurrency": "50"}}}),
        app({"name": "web", "http": {"metadata": {"requestsPerSecond": "50"}}}),
        app(redis(auth=auth("redis-password"))),
    ],
    "info ignored-metadata-key": [app(queue(isSessionsEnabled="true"))],
    "warning ignored-scale-key": [
        app(queue(), maxReplica=5),
        template({**written(app(http(), cooldownPeriod=60)), "apiVersion": "2024-03-01"}),
        {**written(app(queue())), "kind": "functionapp"},
        edited(job(queue()), configuration__triggerType="Manual"),
    ],
    "warning unknown-scaler-type": [
        app(custom("azure-service-bus")),
        app(custom("azure-cosmosdb")),
    ],
    "warning wrong-scaler-type": [
        edited(
            app({"name": "q", "azureQueue": {"queueName": "q", "auth": AUTH}}),
            configuration__secrets=[
                {"name": "bus-connection", "value": "Endpoint=sb://shop/;Key=hunter2"}
            ],
        ),
        app({"name": "t", "tcp": {}}, ingress="Auto"),
    ],
    "warning value-unknown": [
        written(app(queue("${TARGET}"))),
        written(app(maxReplicas="$(max)", ingress="Auto")),
        # The output of `show`, made into a template.
        edited(app(queue("${TARGET}")), template__containers__0__image="${IMAGE}"),
        app(queue(), maxReplicas="${MAX}"),
    ],
    "info value-unknown": [
        written(edited(app(), configuration__ingress="${INGRESS}")),
        written(edited(app(), configuration__service={"type": "redis"})),
    ],
    "warning metadata-redacted": [app(http(""))],
    "warning activation-strands-messages": [app(queue(activationMessageCount=1))],
    "info activation-strands-messages": [app(queue(activationMessageCount=1), http())],
    "warning eventhub-checkpoint-mismatch": [
        app(hub(**keys), maxReplicas=4)
        for keys in (
            {"checkpointStrategy": None},
            {"checkpointStrategy": None, "blobContainer": None},
            {"checkpointStrategy": "BlobMetadata"},
            {"checkpointStrategy": "dapr"},
            {"checkpointStrategy": "azureFunction"},
            {"blobContainer": None},
        )
    ],
    "warning resource-rule-no-zero": [app(cpu())],
    "warning dapr-actors-no-zero": [
        edited(app(http(), name="cart-actors"), configuration__dapr=DAPR),
        edited(app(http()), configuration__dapr={**DAPR, "appId": "CartActor"}),
    ],
    "warning rule-needs-ingress": [edited(app(http(), minReplicas=1), configuration__ingress=None)],
    "warning multiple-revisions-event-rule": [app(queue(), mode="Multiple")],
    "warning job-undercounts-work": [job(redis()), job(rabbit(protocol="amqp"))],
    "warning job-parallelism-multiplies": [job(queue(), parallelism=3)],
    "warning secret-in-metadata": [app(redis(password="hunter2"))],
    "info cooldown-no-effect": [app(queue(), minReplicas=1, cooldownPeriod=45)],
    "info activation-no-effect": [app(queue(activationMessageCount=1), minReplicas=1)],
    "info identity-unconfirmed": [
        app(custom("azure-log-analytics", identity="system", query="q", threshold=5, workspaceId=1))
    ],
    "info http-target-high": [app(http(500))],
    "info ingress-without-http-rule": [app(queue(), ingress="Auto")],
    "info scale-in-kills-work": [
        app(queue(1)),
        edited(app(queue()), template__terminationGracePeriodSeconds=0),
    ],
    "info max-above-partitions": [app(hub(), maxReplicas=33)],
    "info blob-count-never-drains": [app(custom("azure-blob", auth=AUTH, blobContainerName="c"))],
    "info rules-generated": [{**app(), "kind": "functionapp"}],
}


@pytest.mark.parametrize(
    ("expected", "document"),
    [(expected, document) for expected, documents in FAULTS.items() for document in documents],
)
def test_each_fault_gives_its_finding_and_no_other(plan, expected, document):
    common = {ADVICE, "info http-target-low"} - {expected}  # The default target of 10 gets one.
    assert set(plan.found(document)) - common == {expected}


def test_a_connection_string_gets_advice_where_an_identity_would_do(plan):
    assert plan.found(app(bus())) == [ADVICE]


def test_the_maximum_against_a_core_quota(plan):
    assert plan.found(app(queue()), "--core-quota 25") == []
    (finding,) = plan("check --core-quota 25", job(queue(), maxExecutions=51))["findings"]
    assert finding["code"] == "max-above-quota"
    assert "is 51 executions, but the quota of 25 cores allows 50" in finding["message"]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (app(queue("", queueLength=40)), "the default of 5, not 40. Rename it to messageCount."),
        (app(queue(namespace="shop.servicebus.windows.net")), "Set it to 'shop'."),
        (app(redis(auth=auth("password", "cache-key"))), "or name one of: bus-connection."),
        (from_env("BUS_URL", [{"name": "BUS_URLS"}]), "Change it to BUS_URLS"),
        (app(queue(), mode="Multiple"), "two can run 100."),
        (job(redis()), "With 5 running, a backlog of up to 25 items starts nothing."),
    ],
)
def test_a_finding_has_the_numbers_and_the_fix(plan, document, words):
    finding = plan("check", document)["findings"][0]
    assert words in f"{finding['message']} {finding['fix']}"


@pytest.mark.parametrize("secret", ["hunter2", "Endpoint=sb://x/;SharedAccessKey=hunter2="])
def test_a_credential_in_the_place_of_a_name_is_not_printed(plan, secret):
    rules = [
        redis(name="a", auth=auth("password", secret)),
        redis(name="b", passwordFromEnv=secret),
        queue(name="c", namespace=secret, operation=secret, queueLength=secret),
        queue(name="d", identity=secret),
        custom("azure-queue", "e", queueName="q", auth=auth(secret)),
    ]
    result = plan("check", app(*rules))
    assert {finding["rule"] for finding in result["findings"]} == set("abcde")
    assert "hunter2" not in json.dumps(result)


def test_what_if_and_propose_show_the_same_findings(plan):
    document = app(custom("azure-servicebus", queueName="q", queueLength=40))
    findings = plan("check", document)["findings"]
    assert len(findings) == 2
    assert plan("what-if --queue-depth 60", document)["findings"] == findings
    assert plan("propose", document)["findings"] == findings


def test_a_rule_from_flags_alone_need_not_say_what_it_connects_to(plan):
    assert plan("explain --scale-rule-type azure-servicebus --target 20")["findings"] == []


def test_every_code_is_documented_under_its_severity():
    pages = [(ROOT / "docs" / name).read_text("utf-8") for name in ("findings.md", "live.md")]
    documented = {
        code: severity
        for page in pages
        for severity, title in (("error", "Errors"), ("warning", "Warnings"), ("info", "Notes"))
        for code in re.findall(
            r"^\| `([\w-]+)`", page.split(f"## {title}")[1].split("## ")[0], re.M
        )
    }
    assert documented == SEVERITIES
