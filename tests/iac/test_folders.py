import pytest

from dev.samples import app, http, template, written

HEALTHY = app(http())
BYSTANDERS = {
    "package.json": '{"scripts": {"scale": "x"}, "rules": []}',
    ".gitlab-ci.yml": "rules:\n  - if: $CI\n",
    "role.yaml": "apiVersion: v1\nkind: Role\nrules:\n  - name: a\n    metadata: {}\n",
    "pod.yaml": "apiVersion: v1\nkind: PodTemplate\ntemplate:\n  containers: []\n",
    "schema.json": '{"properties": {"template": {"type": "string"}, "scale": {"type": "number"}}}',
    "settings.json": '{"configuration": {"containers": 1}}',
}


@pytest.mark.parametrize("name", BYSTANDERS)
def test_a_named_file_with_no_app_is_an_error(plan, name):
    code, message = plan.error(f"check --fail-on never --file {plan.write(name, BYSTANDERS[name])}")
    assert (code, "holds no container app" in message) == (1, True)


def test_a_folder_gives_its_apps_and_passes_over_the_rest(plan):
    for name, content in BYSTANDERS.items():
        plan.write(name, content)
    plan.write("chart/values.yaml", "image: x\nminReplicas: 5\nmaxReplicas: 1\n")
    plan.write("chart/broken.yaml", "containers: [")
    plan.write("photo.json", b"\xff\xfe\xfd")
    plan.write("node_modules/x/app.json", app())
    assert "No container app or job was found" in plan.error(f"check --file {plan.folder}")[1]
    file = plan.write(".azure/b/app.json", HEALTHY)
    plan.write("tests/app.json", app(name="fixture"))
    assert plan.limits(flags=f"--file {plan.folder} {file} --exclude tests") == [("worker", 0, 50)]


def test_what_is_plainly_an_app_but_cannot_be_read_fails_the_run(plan):
    plan.write("good.json", HEALTHY)
    plan.write("app.yaml", "template:\n  scale:\n    minReplicas: [")
    result = plan(f"check --fail-on never --file {plan.folder}")
    assert (result["passed"], len(result["resources"])) == (False, 1)
    (unread,) = result["unread"]
    assert "not valid YAML" in unread["message"]
    assert result["skipped"] == [unread]


@pytest.mark.parametrize(
    ("plan_file", "maximums"), [("plan.json", [9]), ("other/plan.json", [9, 3])]
)
def test_a_plan_wins_over_the_source_beside_it(plan, plan_file, maximums):
    source = 'resource "azurerm_container_app" "a" {\n template {\n max_replicas = 3\n}\n}'
    planned = {
        "address": "azurerm_container_app.a",
        "type": "azurerm_container_app",
        "values": {"name": "a", "template": [{"max_replicas": 9}]},
    }
    plan.write("main.tf", source)
    plan.write(plan_file, {"planned_values": {"root_module": {"resources": [planned]}}})
    assert [most for _, _, most in plan.limits(flags=f"--file {plan.folder}")] == maximums


def test_a_template_is_checked_with_each_of_its_parameter_files(plan):
    resource = written(app(http(), maxReplicas="[parameters('max')]"))
    plan.write("main.json", template(resource, parameters={"max": {"type": "int"}}))
    for name, most in (("main.parameters.dev.json", 2), ("main.prod.parameters.json", 40)):
        plan.write(name, {"parameters": {"max": {"value": most}}})
    assert [most for _, _, most in plan.limits(flags=f"--file {plan.folder}")] == [2, 40]
    first = plan(f"check --file {plan.folder}")["resources"][0]
    assert first["parameterFile"] == str(plan.folder / "main.parameters.dev.json")
    assert plan.limits(flags=f"--file {plan.folder} -p max=7") == [("worker", 0, 7)]


@pytest.mark.parametrize(
    ("name", "values", "maximum"),
    [
        ("template.json", "parameters.json", 5),
        ("main.json", "prod.parameters.json", 5),
        ("main.json", "parameters/main.parameters.prod.json", 5),
        ("web-app.json", "web-app-prod-params.json", 5),
        ("main.json", "parameters/prod.json", 5),
        ("web.json", "environments/prod/parameters.json", 5),
        ("web.json", "network.parameters.json", 20),
    ],
)
def test_a_finding_names_the_parameter_file_that_it_comes_from(plan, name, values, maximum):
    resource = written(app(http(), minReplicas=30, maxReplicas="[parameters('max')]"))
    plan.write(name, template(resource, parameters={"max": {"type": "int", "defaultValue": 20}}))
    plan.write(values, {"parameters": {"max": {"value": 5}}})
    result = plan(f"check --file {plan.folder}")
    finding = result["findings"][0]
    source = f" That is with {plan.folder / values}." if maximum == 5 else ""
    assert [item["source"] for item in result["skipped"]] == (
        [] if source else [str(plan.folder / values)]
    )
    assert finding["message"] == f"The minimum of 30 is above the maximum of {maximum}.{source}"


def test_an_app_in_the_format_of_another_tool_is_reported(plan):
    text = "apiVersion: v1\nkind: ContainerApp\nspec:\n  template:\n    scale: {minReplicas: 1}\n"
    file = plan.write("operator.yaml", text)
    assert "not laid out as az or ARM takes it" in plan.error(f"check --file {file}")[1]
    plan.write("good.json", HEALTHY)
    (finding,) = plan(f"check --file {plan.folder}")["findings"]
    assert (finding["code"], finding["line"]) == ("template-not-read", 5)
