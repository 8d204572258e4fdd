"""Builds apps, revisions and jobs as Azure Resource Manager returns them."""

import copy

from .fake_arm import SUBSCRIPTION

GROUP_ID = f"/subscriptions/{SUBSCRIPTION}/resourceGroups/shop"
APPS = f"{GROUP_ID}/providers/Microsoft.App/containerApps"
JOBS = f"{GROUP_ID}/providers/Microsoft.App/jobs"
ENVIRONMENT = f"{GROUP_ID}/providers/Microsoft.App/managedEnvironments/prod"
INGRESSES = ("http", "tcp")
AUTH = [{"secretRef": "bus-connection", "triggerParameter": "connection"}]


def custom(rule_type, name="rule", auth=None, identity=None, **metadata):
    body = {"type": rule_type, "metadata": {key: str(value) for key, value in metadata.items()}}
    body.update({key: value for key, value in (("auth", auth), ("identity", identity)) if value})
    return {"name": name, "custom": body}


def bus(target=20, name="orders", identity=None, **metadata):
    namespace = {"namespace": "shop-bus"} if identity else {}
    metadata = {"queueName": name, "messageCount": target, **namespace, **metadata}
    return custom("azure-servicebus", name, None if identity else AUTH, identity, **metadata)


def http(target=50, name="web"):
    return {"name": name, "http": {"metadata": {"concurrentRequests": str(target)}}}


def cpu(target=70):
    return custom("cpu", "cpu", type="Utilization", value=target)


def cron(start="0 8 * * 1-5", end="0 18 * * 1-5", timezone="Europe/London", replicas=5):
    return custom(
        "cron", "office", start=start, end=end, timezone=timezone, desiredReplicas=replicas
    )


def _containers():
    resources = {"cpu": 0.5, "memory": "1Gi"}
    return [{"name": "main", "image": "registry.example/main:1", "resources": resources}]


def _resource(collection, name, configuration, template):
    return {
        "id": f"{collection}/{name}",
        "name": name,
        "type": f"Microsoft.App/{collection.rpartition('/')[2]}",
        "location": "North Europe",
        "identity": {"type": "SystemAssigned"},
        "properties": {
            "provisioningState": "Succeeded",
            "environmentId": ENVIRONMENT,
            "configuration": {"secrets": [{"name": "bus-connection"}], **configuration},
            "template": {"containers": _containers(), **template},
        },
    }


def app(*rules, name="worker", ingress=None, mode="Single", **scale):
    configuration = {"activeRevisionsMode": mode}
    if ingress := ingress or next(
        (key for rule in rules for key in INGRESSES if key in rule), None
    ):
        configuration["ingress"] = {"external": True, "targetPort": 80, "transport": ingress}
    scale = {"minReplicas": 0, "maxReplicas": 50, **scale, "rules": list(rules)}
    document = _resource(APPS, name, configuration, {"scale": scale})
    document["properties"]["latestRevisionName"] = f"{name}--new"
    return document


def job(*rules, name="importer", parallelism=1, **scale):
    flat = [{"name": rule["name"], **rule["custom"]} for rule in rules]
    scale = {"minExecutions": 0, "maxExecutions": 50, "pollingInterval": 30, **scale, "rules": flat}
    trigger = {"parallelism": parallelism, "replicaCompletionCount": 1, "scale": scale}
    configuration = {"triggerType": "Event", "replicaTimeout": 600, "eventTriggerConfig": trigger}
    return _resource(JOBS, name, configuration, {})


def revision(of_app, suffix, active=True, replicas=0, day=1):
    name = f"{of_app['name']}--{suffix}"
    of_revision = copy.deepcopy(of_app["properties"]["template"])
    # Azure returns a revision's timers as null, whatever it was deployed with.
    of_revision.get("scale", {}).update(cooldownPeriod=None, pollingInterval=None)
    return {
        "id": f"{of_app['id']}/revisions/{name}",
        "name": name,
        "type": "Microsoft.App/containerapps/revisions",
        "properties": {
            "active": active,
            "replicas": replicas,
            "createdTime": f"2026-12-{day:02}T00:00:00+00:00",
            "template": of_revision,
        },
    }


def usages(limit, used, name="ManagedEnvironmentConsumptionCores"):
    return {"value": [{"currentValue": used, "limit": limit, "name": {"value": name}}]}


def edited(document, **changes):
    """Return a copy with some values replaced. `a__b=1` sets document["properties"]["a"]["b"]."""
    document = copy.deepcopy(document)
    for path, value in changes.items():
        *parents, key = path.split("__")
        holder = document if key in ("identity", "kind") and not parents else document["properties"]
        for parent in parents:
            holder = holder[int(parent) if parent.isdecimal() else parent]
        holder[key] = value
    return document


def written(document):
    """Return it as a person writes it, without what Azure adds."""
    document = edited(document)
    del document["id"], document["properties"]["provisioningState"]
    document["properties"].pop("latestRevisionName", None)
    return document


def template(*documents, **sections):
    resources = [{"apiVersion": "2025-07-01", **document} for document in documents]
    schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#"
    return {"$schema": schema, "contentVersion": "1.0.0.0", "resources": resources, **sections}


def paged(path, documents, size, url):
    """Return a route that lists the documents, `size` to a page."""

    def answer(request):
        start = int(request.query.get("start", 0))
        link = f"{url}{path}?start={start + size}" if start + size < len(documents) else None
        return 200, {"value": documents[start : start + size], "nextLink": link}

    return answer
