"""Rules with all that KEDA needs to run them."""

from dev.samples import custom

_NEEDED = {
    "azure-eventhub": {
        "eventHubNamespace": "shop",
        "eventHubName": "orders",
        "storageAccountName": "shop",
        "blobContainer": "checkpoints",
        "checkpointStrategy": "blobMetadata",
        "identity": "system",
    },
    "kafka": {"bootstrapServers": "kafka:9092", "consumerGroup": "worker", "topic": "orders"},
    "redis": {"address": "redis:6379", "listName": "orders"},
    "prometheus": {"serverAddress": "http://prometheus", "query": "sum(work)"},
    "github-runner": {
        "owner": "shop",
        "runnerScope": "org",
        "auth": [{"secretRef": "bus-connection", "triggerParameter": "personalAccessToken"}],
    },
    "gcp-storage": {
        "bucketName": "inbox",
        "auth": [
            {"secretRef": "bus-connection", "triggerParameter": "GoogleApplicationCredentials"}
        ],
    },
}


def working(rule_type, **metadata):
    return custom(rule_type, **_NEEDED[rule_type], **metadata)
