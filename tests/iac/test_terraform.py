import json

import pytest

from dev.samples import APPS, app, bus, written

QUEUE = {
    "name": "orders",
    "custom_rule_type": "azure-servicebus",
    "metadata": {"queueName": "orders", "messageCount": "20"},
    "identity_id": "",
    "authentication": [{"secret_name": "bus", "trigger_parameter": "connection"}],
}
SECRETS = [{"name": "bus", "value": "hunter2"}]
ADVICE = "info prefer-managed-identity"


def azurerm(rule=QUEUE, ingress=(), **template):
    template = {
        "min_replicas": 0,
        "max_replicas": 30,
        "termination_grace_period_seconds": 0,
        "container": [{"name": "main", "cpu": 0.5, "memory": "1Gi", "env": []}],
        "custom_scale_rule": [rule] if rule else [],
        **template,
    }
    common = {"name": "worker", "resource_group_name": "shop", "identity": [], "secret": SECRETS}
    return {**common, "revision_mode": "Single", "ingress": list(ingress), "template": [template]}


def planned(values, kind="azurerm_container_app", unknown=None, sensitive=None):
    address = f"module.a.module.b.{kind}.this"
    resource = {"address": address, "mode": "managed", "type": kind, "values": values}
    resource["sensitive_values"] = sensitive or {"secret": True}
    looked_up = {**resource, "address": "data.x", "mode": "data"}
    root = {
        "resources": [looked_up],
        "child_modules": [{"child_modules": [{"resources": [resource]}]}],
    }
    change = {"address": address, "change": {"after_unknown": unknown or {"id": True}}}
    return {
        "format_version": "1.2",
        "planned_values": {"root_module": root},
        "resource_changes": [change],
    }


def tfstate(values, **instance):
    instances = [{"index_key": "eu", "attributes": values, **instance}]
    resource = {
        "mode": "managed",
        "type": "azurerm_container_app",
        "name": "w",
        "instances": instances,
    }
    return {"version": 4, "terraform_version": "1.11.4", "resources": [resource]}


def shown_state(values):
    return {"format_version": "1.0", "values": planned(values)["planned_values"]}


@pytest.mark.parametrize("wrap", [planned, shown_state, tfstate])
def test_an_app_in_a_plan_or_a_state(plan, wrap):
    document = wrap(azurerm(cooldown_period_in_seconds=600, polling_interval_in_seconds=0))
    result = plan("propose --max-replicas 40", document)
    definition = result["definition"]
    assert (definition["maxReplicas"], definition["cooldownPeriod"]) == (30, 600)
    assert (definition["pollingInterval"], definition["rules"][0]["target"]) == (30, 20)
    assert (
        "/resourceGroups/shop/providers/Microsoft.App/containerApps/worker"
        in result["apply"]["command"]
    )
    assert plan.found(document) == [ADVICE]
    assert "hunter2" not in json.dumps(result)


def test_every_kind_of_rule(plan):
    storage = {
        "name": "s",
        "queue_name": "q",
        "queue_length": 4,
        "authentication": QUEUE["authentication"],
    }
    values = azurerm(
        ingress=[{"transport": "tcp"}],
        azure_queue_scale_rule=[storage],
        http_scale_rule=[{"name": "h", "concurrent_requests": "50", "authentication": []}],
        tcp_scale_rule=[{"name": "t", "concurrent_requests": "60"}],
    )
    rules = plan("explain", planned(values))["definition"]["rules"]
    assert [(rule["type"], rule["target"]) for rule in rules] == [
        ("azure-queue", 4),
        ("azure-servicebus", 20),
        ("http", 50),
        ("tcp", 60),
    ]


def test_a_job(plan):
    scale = {"min_executions": 0, "max_executions": 9, "rules": [QUEUE]}
    values = {**azurerm(None), "event_trigger_config": [{"parallelism": 2, "scale": [scale]}]}
    document = planned(values, "azurerm_container_app_job")
    assert plan.limits(document) == [("worker", 0, 9)]
    assert plan.found(document) == ["warning job-parallelism-multiplies", ADVICE]
    values |= {"event_trigger_config": [], "schedule_trigger_config": [{}]}
    assert plan("check", document)["resources"][0]["trigger"] == "Schedule"


def in_rule(marks):
    return {"template": [{"custom_scale_rule": [marks]}]}


@pytest.mark.parametrize(
    ("values", "unknown", "expected"),
    [
        (azurerm({**QUEUE, "metadata": {}}), None, ["error servicebus-entity-invalid", ADVICE]),
        (azurerm({**QUEUE, "metadata": {}}), in_rule({"metadata": {"queueName": True}}), [ADVICE]),
        (
            azurerm({**QUEUE, "metadata": None}),
            in_rule({"metadata": True}),
            ["warning value-unknown", ADVICE],
        ),
        (azurerm({**QUEUE, "authentication": []}), None, ["error scaler-no-auth"]),
        (azurerm({**QUEUE, "authentication": []}), in_rule({"authentication": True}), []),
        ({**azurerm(), "secret": []}, None, ["error secret-missing", ADVICE]),
        ({**azurerm(), "secret": None}, {"secret": True}, [ADVICE]),
        (azurerm(None), None, ["error never-wakes"]),
        (azurerm(None), {"ingress": True}, ["info value-unknown"]),
        (azurerm(None), {"template": [{"custom_scale_rule": True}]}, ["warning value-unknown"]),
    ],
)
def test_values_known_only_after_apply(plan, values, unknown, expected):
    assert plan.found(planned(values, unknown=unknown)) == expected


def test_an_unknown_name_and_limit(plan):
    document = planned(azurerm(), unknown={"name": True, "template": [{"max_replicas": True}]})
    assert plan.limits(document) == [("module.a.module.b.azurerm_container_app.this", 0, None)]


def test_a_sensitive_value_is_never_printed(plan):
    values = azurerm({**QUEUE, "metadata": {"queueName": "hunter2", "messageCount": "20"}})
    steps = [
        "template",
        {"value": 0},
        "custom_scale_rule",
        {"value": 0},
        "metadata",
        {"value": "queueName"},
    ]
    for document in (
        planned(values, sensitive=in_rule({"metadata": {"queueName": True}})),
        tfstate(values, sensitive_attributes=[[{"value": step} for step in steps]]),
    ):
        result = plan("propose", document)
        assert result["definition"]["rules"][0]["target"] == 20
        assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize("encode", [dict, json.dumps])
def test_azapi(plan, encode):
    body = {"properties": written(app(bus(identity="system")))["properties"]}
    values = {"name": "worker", "body": encode(body), "identity": [{"type": "SystemAssigned"}]}
    for version, expected in (("2025-07-01", []), ("2024-03-01", ["error scaler-no-auth"])):
        document = planned(
            {**values, "type": f"Microsoft.App/containerApps@{version}"}, "azapi_resource"
        )
        assert (plan.limits(document), plan.found(document)) == ([("worker", 0, 50)], expected)


def updated(apps, update_address, resource_id, references=()):
    """A plan with apps that have no rule, by their addresses and IDs, and an update with one."""
    scale = {"maxReplicas": 7, "rules": [bus()]}
    body = {"properties": {"configuration": {"secrets": [{"name": "bus-connection"}]}}}
    body["properties"]["template"] = {"scale": scale}
    update = {"type": "Microsoft.App/containerApps@2025-07-01", "body": body}
    rows = [
        (address, "azurerm_container_app", azurerm(None), "id", id_)
        for address, id_ in apps.items()
    ]
    rows.append((update_address, "azapi_update_resource", update, "resource_id", resource_id))
    changes = [
        {
            "address": address,
            "type": kind,
            "change": {"after": {**values, key: id_}, "after_unknown": {key: id_ is None}},
        }
        for address, kind, values, key, id_ in rows
    ]
    expressions = {"resource_id": {"references": list(references)}}
    module = {"resources": [{"address": "azapi_update_resource.u", "expressions": expressions}]}
    root = {**module, "module_calls": {"m": {"module": module}}}
    return {"resource_changes": changes, "configuration": {"root_module": root}}


A, B, UPDATE = "azurerm_container_app.a", "azurerm_container_app.b", "azapi_update_resource.u"


@pytest.mark.parametrize(
    ("document", "maximums"),
    [
        (updated({A: None}, UPDATE, None), [7]),
        (updated({A: None}, UPDATE, f"{APPS}/worker"), [7]),
        (updated({A: f"{APPS}/a", B: f"{APPS}/b"}, UPDATE, f"{APPS}/B"), [30, 7]),
        (updated({A: None, B: None}, UPDATE, None, [f"{B}.id", B]), [30, 7]),
        (updated({f'{A}["x"]': None, f'{A}["y"]': None}, f'{UPDATE}["x"]', None, [A]), [7, 30]),
        (updated({A: None, f"module.m[0].{A}": None}, f"module.m[0].{UPDATE}", None, [A]), [30, 7]),
        (
            updated({A: None, f"module.n.{A}": None}, UPDATE, None, ["module.n.id", "module.n"]),
            [30, 7],
        ),
        (updated({A: f"{APPS}/a"}, UPDATE, f"{APPS}/elsewhere"), [30, 7]),
        (updated({A: None, B: None}, UPDATE, None, ["var.id"]), [30, 30, 7]),
    ],
)
def test_an_azapi_update_is_applied_to_the_app_that_it_is_for(plan, document, maximums):
    assert [most for _, _, most in plan.limits(document)] == maximums
    assert plan.found(document) == ["error never-wakes"] * maximums.count(30) + [ADVICE]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tfplan", b"PK\x03\x04\xfftfplan"),
        ("log.json", '{"@level":"info"}\n{"@level":"info"}\n'),
    ],
)
def test_what_only_terraform_reads_gets_the_command_to_run(plan, name, content):
    for command in ("check", "explain"):
        code, message = plan.error(f"{command} --file {plan.write(name, content)}")
        assert (code, "`terraform show -json tfplan > plan.json`" in message) == (1, True)
