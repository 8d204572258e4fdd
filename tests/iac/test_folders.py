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


def test_a_linked_folder_is_followed_once(plan):
    plan.write("repo/good.json", HEALTHY)
    plan.write("shared/app.json", app(name="linked"))
    for name, target in (("a", "../shared"), ("b", "../shared"), ("self", "."), ("up", "..")):
        (plan.folder / "repo" / name).symlink_to(target)
    (plan.folder / "repo/gone.yaml").symlink_to("nowhere.yaml")
    result = plan(f"check --file {plan.folder}/repo")
    assert [item["name"] for item in result["resources"]] == ["worker", "linked"]
    assert [item["source"].rpartition("/")[2] for item in result["skipped"]] == ["up", "gone.yaml"]


def test_a_skipped_source_can_be_accepted_by_its_path(plan, monkeypatch):
    monkeypatch.chdir(plan.folder)
    plan.write("good.json", HEALTHY)
    plan.write("old/app.yaml", "minReplicas: 1\n\tmaxReplicas: 2\n")
    gate = "check --file . --fail-on warning"
    assert not plan(gate)["passed"]
    assert not plan(f"{gate} --ignore source-skipped:new/*")["passed"]
    assert plan(f"{gate} --ignore source-skipped:old/*")["passed"]
    assert plan(f"{gate} --exclude old")["skipped"] == []


def test_files_about_other_things_are_silent(plan):
    plan.write("good.json", HEALTHY)
    linked = {"type": "Microsoft.Resources/deployments", "properties": {"templateLink": {}}}
    storage = {"type": "Microsoft.Storage/x", "name": "container", "condition": "[bad("}
    plan.write("storage.json", template(storage, linked, parameters={"sku": {"type": "string"}}))
    plan.write("storage.parameters.json", {"parameters": {"sku": {"value": "a"}}})
    plan.write("other.parameters.json", {"parameters": {"sku": {"value": "a"}}})
    plan.write("hpa.yaml", "kind: HorizontalPodAutoscaler\nspec:\n\tminReplicas: 1\n")
    plan.write("good.json.bak", app(name="old"))
    plan.write("README.md", "az containerapp create -n example")
    plan.write("help.json", {"text": "az containerapp create -n example"})
    plan.write("client.ts", "const ContainerApp = 1")
    plan.write("binary", b"\x7fELF\0\0 containerapp create")
    result = plan(f"check --file {plan.folder} --fail-on warning")
    assert (result["passed"], result["skipped"], len(result["resources"])) == (True, [], 1)


def test_an_app_counts_once_and_so_does_its_finding(plan, monkeypatch):
    monkeypatch.chdir(plan.folder)
    resource = written(app(maxReplicas="[parameters('max')]"))
    plan.write("main.json", template(resource, parameters={"max": {"type": "int"}}))
    for name, most in (("dev", 2), ("prod", 9), ("test", 2)):
        plan.write(f"{name}.parameters.json", {"parameters": {"max": {"value": most}}})
    result = plan("check --file .")
    assert result["summary"] == "Failed: 1 error in 1 app."
    assert [len(item["parameterFiles"]) for item in result["resources"]] == [2, 1]
    assert (
        "with dev.parameters.json, prod.parameters.json and test"
        in result["findings"][0]["message"]
    )
    assert "Pick one with --parameters: dev.param" in plan.error("explain --file .")[1]


def test_the_file_that_a_script_deploys_is_read_with_it(plan):
    plan.write("app.yaml", written(app()))
    script = plan.write("deploy.sh", "az containerapp create -n worker -g g --yaml app.yaml\n")
    for path in (script, plan.folder):
        assert plan.found(flags=f"--file {path}") == ["error never-wakes"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("__main__.py", 'import pulumi\napp.ContainerApp("a", template=t)', "Pulumi"),
        ("Pulumi.yaml", "resources:\n  a:\n    type: azure-native:app:ContainerApp\n", "Pulumi"),
        ("main.go", 'import "pulumi"\nx, err := app.NewJob(ctx, "a")', "Pulumi"),
        ("main.ts", 'import "cdktf"\nnew ContainerApp(this, "a")', "cdktf synth"),
        ("terragrunt.hcl", "inputs = {\n  max_replicas = 3\n}", "terragrunt plan"),
        ("Program.cs", 'builder.AddAzureContainerAppEnvironment("e");', "Aspire"),
    ],
)
def test_a_program_that_deploys_apps_is_named(plan, name, text, words):
    plan.write("good.json", HEALTHY)
    file = plan.write(name, text)
    (skipped,) = plan(f"check --file {plan.folder}")["skipped"]
    assert (skipped["source"], words in skipped["message"]) == (file, True)
    assert plan.error(f"explain --file {file}") == (1, skipped["message"])
