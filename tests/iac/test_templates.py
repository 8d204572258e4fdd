import json

import pytest

from azext_scaleplan.iac.batch import read_resources
from dev.samples import app, bus, edited, http, template, written

QUEUE = bus(identity="system")


def worker(*rules, name="worker", **scale):
    return written(app(*(rules or [QUEUE]), name=name, **scale))


def nested(inner, parameters=None, scope="inner", **more):
    properties = {"template": inner, "parameters": parameters or {}}
    properties["expressionEvaluationOptions"] = {"scope": scope}
    return {
        "type": "Microsoft.Resources/deployments",
        "name": "part",
        "properties": properties,
        **more,
    }


SIZED = template(
    worker(maxReplicas="[parameters('max')]", minReplicas="[if(parameters('warm'), 1, 0)]"),
    parameters={"max": {"type": "int", "defaultValue": 7}, "warm": {"type": "bool"}},
)


def test_defaults_and_what_has_none(plan):
    assert plan.limits(SIZED) == [("worker", None, 7)]
    assert plan.found(SIZED) == ["warning value-unknown"]
    assert plan.error("what-if --queue-depth 600", SIZED)[1].startswith("minReplicas is not known")


def test_every_way_to_give_parameters(plan):
    values = {"parameters": {"MAX": {"value": 9}, "warm": {"value": True}}}
    file = plan.write("prod.json", json.dumps(values).encode("utf-16"))
    for given in ("max=9 warm=True", file, f"'{json.dumps(values)}'", f"max=1 {file}"):
        assert plan.limits(SIZED, f"--parameters {given}") == [("worker", 1, 9)]
    assert plan(f"what-if --queue-depth 600 -p {file} max=12", SIZED)["desiredReplicas"] == 12
    azd = plan.write("azd.json", {"parameters": {"max": {"value": "${MAX=3}"}}})
    assert plan.limits(SIZED, f"--parameters {azd} warm=false") == [("worker", 0, None)]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("mxa=hunter2", "no template has a parameter 'mxa'. The parameters are: max, warm."),
        ("max=hunter2", "max must be a whole number."),
        ("hunter2", "takes NAME=VALUE"),
    ],
)
def test_a_wrong_parameter_is_refused(plan, given, words):
    for command in ("check", "explain"):
        code, message = plan.error(f"{command} --parameters {given}", SIZED)
        assert (code, words in message, "hunter2" in message) == (2, True, False)


def test_comments_line_breaks_and_trailing_commas(plan):
    text = json.dumps(template(worker(maxReplicas="[add(1, 2)]")), indent="\t")
    text = text.replace("add(1, ", "add(1,\n\t")
    text = "// it's {\n" + text.replace('"resources": [', '/* "x": { */ "resources": [ // }')
    assert plan.limits(text.replace('"1Gi"', '"1Gi",')) == [("worker", 0, 3)]


def test_symbolic_names_existing_resources_and_functions(plan):
    double = {"parameters": [{"name": "n"}], "output": {"value": "[mul(parameters('n'), 2)]"}}
    document = template(
        languageVersion="2.0",
        definitions={"count": {"type": "int", "nullable": True}},
        parameters={"min": {"$ref": "#/definitions/count"}},
        functions=[{"namespace": "my", "members": {"double": double}}],
    )
    document["resources"] = {
        "old": {"type": "Microsoft.App/containerApps", "name": "old", "existing": True},
        "new": worker(minReplicas="[parameters('min')]", maxReplicas="[my.double(4)]"),
    }
    assert plan.limits(document) == [("worker", 0, 8)]


def test_conditions(plan):
    document = template(
        {**worker(name="never"), "condition": False},
        {**worker(name="maybe"), "condition": "[parameters('on')]"},
        parameters={"on": {"type": "bool"}},
    )
    assert [item["switchedOff"] for item in plan("check", document)["resources"]] == [True, False]
    assert plan("explain", document)["definition"]["name"] == "maybe"
    (finding,) = plan("check -n maybe -p on=false", document)["findings"]
    assert (finding["code"], "--parameters on=true" in finding["fix"]) == ("switched-off", True)


def test_loops_over_resources_properties_and_variables(plan):
    resource = worker(
        name="[concat('w', copyIndex(1))]", maxReplicas="[variables('sizes')[copyIndex()]]"
    )
    rule = bus("[string(add(copyIndex('rules', 1), copyIndex('apps')))]", identity="system")
    rule["name"] = "[format('q{0}', copyIndex('rules'))]"
    scale = resource["properties"]["template"]["scale"]
    del scale["rules"]
    scale["copy"] = [{"name": "rules", "count": 2, "input": rule}]
    sizes = {"name": "sizes", "count": 2, "input": "[mul(5, copyIndex('sizes', 1))]"}
    document = template(
        {**resource, "copy": {"name": "apps", "count": 2}}, variables={"copy": [sizes]}
    )
    assert [
        (item["name"], item["maxReplicas"], [rule["target"] for rule in item["rules"]])
        for item in plan("check", document)["resources"]
    ] == [("w1", 5, [1, 2]), ("w2", 10, [2, 3])]


def test_a_loop_of_unknown_length_is_checked_once(plan):
    resource = worker(bus(), name="[concat('w-', parameters('names')[copyIndex()])]", maxReplicas=0)
    resource["copy"] = {"name": "apps", "count": "[length(parameters('names'))]"}
    document = template(resource, parameters={"names": {"type": "array"}})
    assert plan.found(document)[0] == "error limit-out-of-range"


def test_nested_deployments_in_both_scopes_and_their_outputs(plan):
    inner = template(
        worker(maxReplicas="[parameters('max')]"),
        parameters={"max": {"type": "int", "defaultValue": 3}},
        outputs={"Max": {"type": "int", "value": "[parameters('max')]"}},
    )
    passed = {"max": "[createObject('value', add(parameters('max'), 1))]"}
    output = "[reference(resourceId('Microsoft.Resources/deployments', 'first')).outputs.max.value]"
    document = template(
        nested(inner, passed, name="first", resourceGroup="other"),
        nested(inner),
        nested(inner, scope="outer"),
        worker(maxReplicas=output),
        parameters={"max": {"type": "int", "defaultValue": 20}},
    )
    assert [most for _, _, most in plan.limits(document)] == [21, 3, 20, 21]
    assert plan.limits(document, "-g shop") == [("worker", 0, most) for most in (3, 20, 21)]


def test_a_linked_template_is_reported(plan):
    linked = {"type": "Microsoft.Resources/deployments", "properties": {"templateLink": {}}}
    assert plan.found(template(worker(), linked)) == ["warning template-not-read"]
    assert "links to other templates" in plan.error("check", template(linked))[1]


def test_names_that_the_deployment_decides(plan):
    names = ("[concat('api-', uniqueString('a'))]", "[guid('a')]", "[guid('b')]")
    document = template(*(worker(name=name, maxReplicas=n + 1) for n, name in enumerate(names)))
    assert [item[0] for item in plan.limits(document)] == [
        "api-{uniquestring}",
        "{guid}#1",
        "{guid}#2",
    ]
    assert plan("explain -n {guid}#2", document)["definition"]["maxReplicas"] == 3
    assert plan("explain -n api-x7k2", document)["definition"]["name"] == "api-x7k2"


IDENTITY = "[resourceId('Microsoft.ManagedIdentity/userAssignedIdentities', {})]"
OPEN = "[parameters('open')]"


def assigned(name):
    return {"type": "UserAssigned", "userAssignedIdentities": {IDENTITY.format(name): {}}}


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        (edited(written(app()), configuration__ingress=OPEN), ["info value-unknown"]),
        (edited(written(app()), configuration={}), ["error never-wakes"]),
        (edited(worker(), identity=OPEN), []),
        (edited(worker(bus(identity=OPEN, namespace=OPEN, topicName=OPEN))), []),
        (edited(worker(bus()), configuration__secrets=OPEN), ["info prefer-managed-identity"]),
        (edited(worker(), template__scale__rules=OPEN), ["warning value-unknown"]),
        (
            edited(worker(), template__scale__rules__0__custom__metadata=OPEN),
            ["warning value-unknown"],
        ),
        (edited(worker(), template__scale__rules__0__custom__type=OPEN), ["warning value-unknown"]),
        (edited(worker(), template__containers__0__image="[not valid]"), []),
        ({**worker(), "properties": OPEN}, ["warning value-unknown"] * 2),
        (edited(worker(bus(identity=IDENTITY.format("'a'"))), identity=assigned("'a'")), []),
        (
            edited(worker(bus(identity=IDENTITY.format("'a'"))), identity=assigned("'b'")),
            ["error identity-not-assigned"],
        ),
        (worker(bus(identity="[reference('id').clientId]")), ["error identity-not-assigned"]),
        (
            worker(bus(identity="system", namespace="[reference('bus').serviceBusEndpoint]")),
            ["error namespace-is-hostname"],
        ),
        (
            worker(
                bus(
                    identity="system",
                    namespace="[split(reference('bus').serviceBusEndpoint, '.')[0]]",
                )
            ),
            [],
        ),
    ],
)
def test_what_is_unknown_raises_no_alarm_and_hides_none(plan, resource, expected):
    assert plan.found(template(resource, parameters={"open": {"type": "string"}})) == expected


def test_a_rule_that_may_be_deployed_is_checked(plan):
    document = template(
        edited(worker(), template__scale__rules="[if(parameters('on'), variables('r'), null())]"),
        parameters={"on": {"type": "bool"}},
        variables={"r": [bus(0, identity="system")]},
    )
    assert plan.found(document) == ["error metadata-invalid", "warning value-unknown"]


def test_an_actor_state_store_marks_the_apps_in_its_scope(plan):
    store = {"metadata": [{"name": "actorStateStore", "value": "true"}], "scopes": ["cart"]}
    apps = (
        edited(worker(http(), name=n), configuration__dapr={"enabled": True, "appId": n})
        for n in ("cart", "web")
    )
    document = template(
        {"type": "Microsoft.App/managedEnvironments/daprComponents", "properties": store}, *apps
    )
    findings = plan("check", document)["findings"]
    assert [(item["code"], item["resource"]) for item in findings] == [
        ("dapr-actors-no-zero", "cart")
    ]


@pytest.mark.parametrize("command", ["check", "explain", "propose -g shop --target 5"])
def test_a_secure_parameter_is_never_printed(plan, command):
    rule = bus(
        identity="system", queueName="[concat('q', parameters('a'))]", cloud="[parameters('b').x]"
    )
    document = template(
        worker(rule, name="[toLower(parameters('a'))]"),
        parameters={
            "a": {"type": "secureString"},
            "b": {"type": "secureObject", "defaultValue": {"x": "hunter2"}},
        },
    )
    result = plan(f"{command} --parameters a=hunter2", document)
    assert "hunter2" not in json.dumps(result)
    assert result["findings"][0]["code"] == "secret-in-metadata"


def doubling(first, step):
    variables = {f"v{n + 1}": step.replace("V", f"variables('v{n}')") for n in range(60)}
    return template(worker(x="[variables('v60')]"), variables={"v0": first, **variables})


LOOP = {"name": "loop", "count": 800}


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (template(worker(maxReplicas="[add(1, 'hunter2]")), "line 1: an expression is not valid"),
        (template(worker(maxReplicas="[parameters('x')]")), "a parameter that is not declared"),
        (
            template(worker(x="[variables('a')]"), variables={"a": "[variables('a')]"}),
            "in a circle",
        ),
        (template(worker(x="[" + "not(" * 500 + ")" * 500 + "]")), "limit of 100 levels"),
        (template({**worker(), "copy": {**LOOP, "count": 10**9}}), "limit of 20,000 copies"),
        (
            template(nested(template({**worker(), "copy": LOOP}), copy=LOOP)),
            "limit of 20,000 copies",
        ),
        (template(worker(x="[range(0, 999999999)]")), "limit of 20,000 copies"),
        (doubling("ab", "[concat(V, V)]"), "limit of 4 MiB"),
        (doubling([1], "[concat(V, V)]"), "steps to evaluate"),
        (doubling([1], "[createArray(V, V)]"), "steps to evaluate"),
    ],
    ids=lambda _: "case",
)
def test_refusals(plan, document, words):
    code, message = plan.error("check", document)
    assert (code, words in message, "hunter2" in message) == (1, True, False), message


def test_strings_are_ordered_without_regard_to_case(plan):
    document = template(worker(maxReplicas="[if(less('a', 'B'), 5, 6)]"))
    assert plan.limits(document) == [("worker", 0, 5)]


def test_an_empty_loop_is_checked_as_switched_off(plan):
    resource = {**worker(maxReplicas=0), "copy": {"name": "a", "count": "[parameters('count')]"}}
    document = template(resource, parameters={"count": {"type": "int", "defaultValue": 0}})
    result = plan("check", document)
    assert [item["code"] for item in result["findings"]] == ["limit-out-of-range", "switched-off"]
    assert "The value of count" in result["findings"][1]["message"]
    assert "(off)" in plan.page("check", document)


def test_an_app_that_is_off_has_no_error_from_what_is_left_empty(plan):
    resource = worker(bus(identity="system", queueName="[parameters('queue')]"))
    parameters = {"on": {"type": "bool"}, "queue": {"type": "string", "defaultValue": ""}}
    document = template({**resource, "condition": "[parameters('on')]"}, parameters=parameters)
    assert plan("check -p on=false --fail-on warning", document)["passed"]
    assert not plan("check -p on=true", document)["passed"]


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ("[resourceId('Microsoft.App/managedEnvironments', concat(parameters('a'), '-e'))]", "D8"),
        ("[resourceId('Microsoft.App/managedEnvironments', 'other')]", None),
        ("[parameters('a')]", None),
    ],
)
def test_a_profile_has_its_type_from_the_environment_in_the_template(plan, environment, expected):
    profiles = [
        {"name": name, "workloadProfileType": kind}
        for name, kind in (("small", "D4"), ("big", "D8"))
    ]
    declared = {
        "type": "Microsoft.App/managedEnvironments",
        "name": "[concat(parameters('a'), '-e')]",
        "properties": {"workloadProfiles": profiles},
    }
    resource = worker()
    resource["properties"] |= {"environmentId": environment, "workloadProfileName": "big"}
    file = plan.write(
        "main.json", template(resource, declared, parameters={"a": {"type": "string"}})
    )
    assert [item.workload_profile_type for item in read_resources(file)] == [expected]


def test_a_secure_parameter_that_names_a_queue_is_no_credential(plan):
    rule = bus(identity="system", queueName="[parameters('a')]")
    document = template(worker(rule), parameters={"a": {"type": "secureString"}})
    assert "warning secret-in-metadata" not in plan.found(document)
