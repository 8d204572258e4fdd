import json
import time
from pathlib import Path

import pytest

from azext_scaleplan.iac.contents import FileOptions
from azext_scaleplan.iac.terraform.source import read_terraform


def app(template="min_replicas = 1", outer="", label="worker", name='"worker"'):
    return f"""resource "azurerm_container_app" "{label}" {{
  name = {name}
  {outer}
  template {{
    {template}
  }}
}}
"""


def call(label, source="./modules/app", arguments=""):
    return f'module "{label}" {{\n  source = "{source}"\n  {arguments}\n}}\n'


@pytest.fixture
def repository(plan, monkeypatch):
    """Writes files into the working folder, and returns the flags that check it."""
    monkeypatch.chdir(plan.folder)

    def write(files):
        for name, text in ({"main.tf": files} if isinstance(files, str) else files).items():
            plan.write(name, text)
        return "--file ."

    return write


def read():
    paths = sorted(str(path) for path in Path().rglob("*.tf*") if ".terraform" not in path.parts)
    return read_terraform(paths, FileOptions())


def maximums():
    return {
        (item.parameter_file, item.alias): item.scale.get("maxReplicas")
        for item in read().resources
    }


PACKER = (Path(__file__).parent / "repositories/terraform-source/main.tf").read_text("utf-8")
CEILING = 'variable "ceiling" {\n  type    = number\n  default = 7\n}\n'
LIMITED = CEILING + app("min_replicas = 1\n    max_replicas = var.ceiling")
WORKER = "azurerm_container_app.worker"


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("ceiling", "größe").replace(" ", "\u00a0").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.rstrip().replace("  ", "\t").encode("utf-16"),
    ],
)
def test_an_app_is_read_and_its_findings_point_at_their_lines(plan, repository, save):
    flags = repository({"main.tf": save(PACKER)})
    assert plan.limits(flags=flags) == [("packer", 0, 7)]
    findings = plan(f"check {flags}")["findings"]
    assert [(item["code"], item["file"], item["line"]) for item in findings] == [
        ("scaler-no-auth", "main.tf", 18),
        ("activation-strands-messages", "main.tf", 27),
    ]
    assert plan("explain --file main.tf")["definition"]["rules"][0]["target"] == 4


@pytest.mark.parametrize(
    ("files", "parameters", "expected"),
    [
        ({}, "", 7),
        ({"terraform.tfvars": "ceiling = 8"}, "", 8),
        ({"terraform.tfvars.json": '{"ceiling": "8"}'}, "", 8),
        ({"terraform.tfvars": "ceiling = 8", "a.auto.tfvars": "ceiling = 9"}, "", 9),
        ({"b.auto.tfvars": "ceiling = 8", "a.auto.tfvars": "ceiling = 9"}, "", 8),
        ({"a.tfvars": "ceiling = 8", "b.tfvars": "ceiling = 9"}, "--parameters b.tfvars", 9),
        ({"a.tfvars": "ceiling = 8"}, "--parameters a.tfvars ceiling=11", 11),
        ({"terraform.tfvars": 'ceiling = "#{ceiling}#"'}, "", None),
        ({"terraform.tfvars": "ceiling = = 8"}, "", None),
        ({"override.tf": 'variable "ceiling" { default = 12 }'}, "", 12),
        ({"a_override.tf": app("min_replicas = 1\n max_replicas = 13")}, "", 13),
    ],
)
def test_the_order_of_precedence(plan, repository, files, parameters, expected):
    flags = repository({"main.tf": LIMITED, **files})
    assert plan.limits(flags=f"{flags} {parameters}") == [("worker", 1, expected)]


@pytest.mark.parametrize("parameter", ["ceiling=many", "celing=3"])
def test_a_parameter_that_does_not_fit_is_refused(plan, repository, parameter):
    code, message = plan.error(f"check {repository(LIMITED)} --parameters {parameter}")
    assert (code, parameter.partition("=")[0] in message) == (2, True)


def test_a_variable_without_a_value_is_unknown(plan, repository):
    flags = repository(LIMITED.replace("default = 7", ""))
    assert plan.limits(flags=flags) == [("worker", 1, None)]
    assert "warning value-unknown" in plan.found(flags=flags)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"infra/dev.tfvars": "", "infra/prod.tfvars": "ceiling = 9"}, [7, 9]),
        ({"infra/env/a/terraform.tfvars": "ceiling = 2", "infra/env/a/backend.tfvars": ""}, [2]),
        ({"environments/a/x.tfvars": "ceiling = 2", "environments/b.tfvars": "other = 1"}, [2]),
        ({"infra/common.tfvars": "ceiling = 3", "infra/env/a.tfvars": "spare = 1"}, [3]),
        ({"infra/terraform.tfvars": "ceiling = 3", "infra/prod.tfvars": "ceiling = 9"}, [3, 9]),
        ({"infra/terraform.tfvars": "spare = 3", "infra/prod.tfvars": "ceiling = 9"}, [9]),
        ({"net/main.tf": CEILING, "net/prod.tfvars": "ceiling = 9"}, [7]),
    ],
)
def test_each_environment_is_read(repository, files, expected):
    repository({"infra/main.tf": LIMITED + 'variable "spare" { default = 0 }', **files})
    assert list(maximums().values()) == expected


def test_an_error_in_one_environment_fails_the_check_of_the_one_app(plan, repository):
    files = {"main.tf": LIMITED, "dev.tfvars": "ceiling = 3", "prod.tfvars": "ceiling = 0"}
    result = plan(f"check {repository(files)}")
    assert result["passed"] is False
    assert "in 1 app" in result["summary"]
    assert "prod.tfvars" in json.dumps(result["findings"])


MODULE = """variable "name" {}
variable "scale" {
  type    = object({ min = optional(number, 1), max = optional(number) })
  default = {}
}
variable "ceiling" {
  default  = 4
  nullable = false
}
output "ceiling" { value = var.ceiling }
""" + app(
    "min_replicas = var.scale.min\n    max_replicas = coalesce(var.scale.max, var.ceiling)",
    label="this",
    name="var.name",
)
CALLS = (
    call("api", arguments='name = "api"\n  ceiling = null')
    + call("bad", arguments='name = "bad"\n  scale = { min = 9, max = 3 }')
    + call(
        "workers",
        arguments='for_each = { a = 1, b = 2 }\n  name = "w-${each.key}"\n'
        "  ceiling = module.api.ceiling * each.value",
    )
)


def test_a_module_is_read_through_its_calls(plan, repository):
    flags = repository({"main.tf": CALLS, "modules/app/main.tf": MODULE})
    assert plan.limits(flags=flags) == [("api", 1, 4), ("bad", 9, 3), ("w-a", 1, 4), ("w-b", 1, 8)]
    error = plan(f"check {flags}")["findings"][0]
    assert (error["code"], error["file"], error["line"]) == ("min-above-max", "main.tf", 9)
    assert plan.limits(flags=f"{flags} -n b") == [("w-b", 1, 8)]
    assert read().resources[-1].alias == 'module.workers["b"].azurerm_container_app.this'


def test_the_origin_has_the_literal_that_sets_each_value(repository):
    files = {"main.tf": CALLS, "modules/app/main.tf": MODULE, "other/main.tf": PACKER}
    repository({**files, "other/terraform.tfvars": "ceiling = 21"})
    api, bad, worker, _, packer = (item.origin for item in read().resources)

    def written(value):
        return value.span.file, Path(value.span.file).read_text()[value.span.start : value.span.end]

    assert written(bad.setting(None, "maxReplicas")) == ("main.tf", "3")
    assert written(api.setting(None, "minReplicas")) == ("modules/app/main.tf", "1")
    assert api.setting(None, "maxReplicas").default.variable == "ceiling"
    assert worker.setting(None, "maxReplicas").span is None
    assert worker.setting(None, "cooldownPeriod") is None
    assert written(packer.setting(None, "maxReplicas")) == ("other/terraform.tfvars", "21")
    assert written(packer.setting("parcels", "queueLength")) == ("other/main.tf", "4")
    assert written(packer.scale_block())[1].startswith("template {")


def test_a_module_that_nothing_calls_raises_no_error_from_empty_defaults(plan, repository):
    module = PACKER.replace("local.rules", "var.rules") + 'variable "rules" { default = {} }'
    flags = repository({"modules/app/main.tf": module, "main.tf": '# module "a" {}'})
    assert plan.found(flags=flags) == ["warning value-unknown"]


def test_a_downloaded_module_is_read(plan, repository):
    modules = [{"Key": "bad", "Dir": ".terraform/modules/bad/modules/app"}]
    flags = repository(
        {
            "main.tf": call("bad", "acme/app/azurerm", 'name = "bad"\n  scale = { min = 9 }'),
            ".terraform/modules/modules.json": {"Modules": modules},
            ".terraform/modules/bad/modules/app/main.tf": MODULE,
        }
    )
    assert plan.limits(flags=flags) == [("bad", 9, 4)]
    assert {item["file"] for item in plan(f"check {flags}")["findings"]} == {"main.tf"}


@pytest.mark.parametrize(
    ("source", "arguments", "is_named"),
    [
        ("git::https://token@example.invalid/platform.git//modules/container-app?ref=v1", "", True),
        ("Azure/avm-res-app-containerapp/azurerm", "", True),
        ("Azure/avm-res-app-job/azurerm", "", True),
        ("git::https://example.invalid/platform.git//service", "", True),
        ("git::https://example.invalid/storage.git", "max_replicas = 3", True),
        ("Azure/avm-res-app-managedenvironment/azurerm", "", False),
        ("Azure/naming/azurerm", "", False),
        ("terraform-aws-modules/lambda/aws", "", False),
        ("../elsewhere/key-vault", "", False),
    ],
)
def test_a_module_that_is_not_here_is_named(plan, repository, source, arguments, is_named):
    flags = repository(call("packer", source, arguments) + app())
    skipped = plan(f"check {flags}")["skipped"]
    assert len(skipped) == is_named
    for item in skipped:
        assert "`terraform init`" in item["message"]
        assert "token" not in item["message"]


def test_an_absent_module_that_plainly_deploys_an_app_fails_the_check(plan, repository):
    flags = repository(call("packer", "acme/platform/azurerm", "min_replicas = 9") + app())
    assert plan(f"check {flags}")["passed"] is False


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ("count = 2", [("[0]", False), ("[1]", False)]),
        ("count = false ? 1 : 0", [("[0]", True)]),
        ("count = var.unset ? 1 : 0", [("[*]", False)]),
        ("for_each = {}", [("[*]", True)]),
        ("for_each = var.unset", [("[*]", False)]),
        ('for_each = toset(concat(["a"], var.unset))', [('["a"]', False), ("[*]", False)]),
    ],
)
def test_count_and_for_each_leave_no_app_out(repository, meta, expected):
    repository(app(outer=meta))
    found = [(item.alias.removeprefix(WORKER), item.switched_off) for item in read().resources]
    assert found == expected


def bus_rule(extra, queue="azurerm_servicebus_queue.q.name"):
    return f"""custom_scale_rule {{
      name             = "bus"
      custom_rule_type = "azure-servicebus"
      metadata         = {{ queueName = {queue}, namespace = "depot", messageCount = 20 }}
      {extra}
    }}"""


OTHERS = """resource "azurerm_servicebus_queue" "q" { name = "parcels" }
resource "azurerm_user_assigned_identity" "a" { name = "a" }
resource "azurerm_user_assigned_identity" "b" { name = "b" }
"""
IDENTITY = """identity {
    type         = "UserAssigned"
    identity_ids = [azurerm_user_assigned_identity.a.id]
  }"""


@pytest.mark.parametrize(("label", "errors"), [("a", []), ("b", ["error identity-not-assigned"])])
def test_references_to_other_resources(plan, repository, label, errors):
    rule = bus_rule(f"identity_id = azurerm_user_assigned_identity.{label}.id")
    flags = repository(OTHERS + app(rule, IDENTITY))
    assert plan.found(flags=flags) == errors
    assert read().resources[0].scale["rules"][0]["custom"]["metadata"]["queueName"] == "parcels"


def test_ingress_that_may_not_be_there_is_unknown(repository):
    repository(app(outer='dynamic "ingress" {\n for_each = var.x ? [1] : []\n content {}\n }'))
    assert read().resources[0].ingress is None


def test_a_sensitive_value_is_never_printed(plan, repository):
    variable = 'variable "q" {\n  default = "hunter2"\n  sensitive = true\n}\n'
    secret = 'secret {\n name = "s"\n value = "hunter2"\n }'
    repository(variable + app(bus_rule('identity_id = "System"', 'lower("a-${var.q}")'), secret))
    for command in ("check", "explain"):
        assert "hunter2" not in json.dumps(plan(f"{command} --file main.tf"))


BODY = "{ properties = { template = { scale = { minReplicas = 1, maxReplicas = var.ceiling } } } }"
HEREDOC = """<<-JSON
    {"properties": {"environmentId": "${var.unset}", "template": {
      "scale": {"minReplicas": 1, "maxReplicas": ${var.ceiling}}}}}
  JSON"""


def azapi(resource_type, body, rest='name = "worker"'):
    return f"""resource "{resource_type}" "it" {{
  type = "Microsoft.App/containerApps@2025-07-01"
  body = {body}
  {rest}
}}
"""


@pytest.mark.parametrize("body", [BODY, f"jsonencode({BODY})", HEREDOC])
def test_azapi(plan, repository, body):
    flags = repository(CEILING + azapi("azapi_resource", body))
    assert plan.limits(flags=flags) == [("worker", 1, 7)]


@pytest.mark.parametrize(
    ("resource_type", "rest", "expected"),
    [
        ("azapi_update_resource", f"resource_id = {WORKER}.id", [2, 7]),
        ("azapi_update_resource", 'name = "worker"', [2, 7]),
        ("azapi_resource_action", f'resource_id = {WORKER}.id\n method = "PATCH"', [2, 7]),
        ("azapi_resource_action", f'resource_id = {WORKER}.id\n action = "stop"', [2, 3]),
        ("azapi_update_resource", f"resource_id = {WORKER}.id\n count = 0", [2, 3]),
        ("azapi_update_resource", "resource_id = var.unset", [2, 3, 7]),
    ],
)
def test_an_azapi_update_is_applied_to_its_app(repository, resource_type, rest, expected):
    apps = app("max_replicas = 2", label="api", name='"api"') + app("max_replicas = 3")
    repository(CEILING + apps + azapi(resource_type, BODY, rest))
    assert list(maximums().values()) == expected


@pytest.mark.parametrize("count", ["count = 0", "count = var.unset"])
def test_an_update_follows_its_app_when_both_are_or_may_be_off(repository, count):
    update = azapi("azapi_update_resource", BODY, f"resource_id = {WORKER}[0].id\n {count}")
    repository(CEILING + app("max_replicas = 3", count) + update)
    assert list(maximums().values()) == [7]


@pytest.mark.parametrize(
    "other",
    [
        'resource "terraform_data" "a" {\n provisioner "local-exec" {\n'
        ' command = "az containerapp update -n a --max-replicas 3"\n }\n}',
        'resource "azurerm_resource_group_template_deployment" "a" {\n'
        ' template_content = jsonencode({ type = "Microsoft.App/jobs" })\n}',
    ],
)
def test_an_app_that_terraform_deploys_by_other_means_is_named(repository, other):
    repository({"main.tf": app(), "other.tf": other})
    assert [item.source for item in read().skipped] == ["other.tf"]


@pytest.mark.parametrize(("path", "expected"), [("apps.yaml", 6), ("../outside.yaml", "{")])
def test_settings_in_a_file_of_the_repository(repository, monkeypatch, path, expected):
    template = f'max_replicas = yamldecode(file("${{path.module}}/{path}")).max'
    files = {"main.tf": app(template), "apps.yaml": "max: 6", ".git/HEAD": ""}
    repository({"outside.yaml": "max: 9"} | {f"r/{name}": text for name, text in files.items()})
    monkeypatch.chdir("r")
    assert str(maximums()[None, WORKER]).startswith(str(expected))


def test_the_profile_type_comes_from_the_environment(repository):
    environment = """resource "azurerm_container_app_environment" "e" {
      workload_profile {
        name                  = "big"
        workload_profile_type = "D4"
      }
    }
    """
    outer = """container_app_environment_id = azurerm_container_app_environment.e.id
      workload_profile_name = "big"
    """
    repository(environment + app(outer=outer))
    assert read().resources[0].workload_profile_type == "D4"


def test_a_scale_block_that_the_provider_lacks_is_an_error(plan, repository):
    flags = repository(app("scale {\n min_replicas = 1\n }"))
    assert "error scale-block-misplaced" in plan.found(flags=flags)


def test_a_plan_wins(plan, repository):
    values = {"name": "worker", "template": [{"min_replicas": 2, "max_replicas": 30}]}
    resource = {"address": WORKER, "type": "azurerm_container_app", "values": values}
    document = {"planned_values": {"root_module": {"resources": [resource]}}}
    flags = repository({"main.tf": LIMITED, "plan.json": document})
    assert plan.limits(flags=flags) == [("worker", 2, 30)]


def test_only_the_files_that_an_app_needs_are_parsed(repository):
    repository({"main.tf": LIMITED, "network.tf": 'resource "azurerm_subnet" "a" { = }'})
    assert (maximums(), read().skipped) == ({(None, WORKER): 7}, [])


def test_a_file_that_does_not_parse_is_named_without_its_text(repository):
    repository({"main.tf": app('min_replicas = = "hunter2"'), "b.tf": app(label="api")})
    contents = read()
    assert [item.alias for item in contents.resources] == ["azurerm_container_app.api"]
    assert [(item.source, item.line) for item in contents.skipped] == [("main.tf", 5)]
    assert "hunter2" not in str(contents.skipped)


def doubling(first, double):
    steps = "".join(f"  a{n + 1} = {double.replace('@', f'local.a{n}')}\n" for n in range(45))
    return f"locals {{\n  a0 = {first}\n{steps}}}\n" + app("max_replicas = local.a45")


@pytest.mark.parametrize(
    "source",
    [
        doubling('"ab"', '"${@}${@}"'),
        doubling("[1]", "[@, @]"),
        doubling("[1]", "concat(@, @)"),
        app(outer="count = 1000000"),
        app("max_replicas = [for a in range(999) : [for b in range(999) : a]]"),
        call("again", "./") + app(),
        "# " + "x" * 3_000_000 + "\n" + app(),
        "# x\n" * 250_000 + app(),
    ],
    ids=["text", "shared", "list", "count", "loops", "circle", "size", "tokens"],
)
def test_input_past_a_limit_is_refused_quickly(repository, source):
    repository(source)
    start = time.process_time()
    contents = read()
    assert time.process_time() - start < 5
    assert (contents.resources, "limit" in contents.skipped[0].reason) == ([], True)


def test_locals_in_a_circle_are_unknown(plan, repository):
    circle = "locals {\n  a = local.b\n  b = local.a\n}\n"
    flags = repository(circle + app("min_replicas = 1\n max_replicas = local.a"))
    assert plan.limits(flags=flags) == [("worker", 1, None)]


@pytest.mark.parametrize(
    "text",
    [
        f"max_replicas = 7\n{bus_rule('')}",
        f"template {{\n max_replicas = 7\n {bus_rule('')}\n}}",
        f"scale {{\n max_executions = 7\n {bus_rule('').replace('custom_scale_rule', 'rules')}\n}}",
        app(f"max_replicas = 7\n {bus_rule('')}"),
    ],
)
def test_a_pasted_part_is_read(plan, text):
    definition = plan("explain", text)["definition"]
    assert (definition["maxReplicas"], definition["rules"][0]["target"]) == (7, 20)


def test_what_emit_prints_reads_back(plan):
    rule = bus_rule('identity_id = "System"', '"parcels"')
    source = app(rule, 'identity { type = "SystemAssigned" }')
    snippet = plan("propose --max-replicas 9 --emit terraform", source)["snippet"]
    definition = plan("explain", snippet)["definition"]
    assert (definition["maxReplicas"], definition["rules"][0]["target"]) == (9, 20)


def test_an_unnamed_app_is_called_after_its_module_call_and_its_root(plan, repository):
    files = {
        "modules/container_app/main.tf": app(label="this", name="var.name"),
        **{
            f"envs/{stage}/main.tf": call("container_app", "../../modules/container_app")
            for stage in ("dev", "prod")
        },
    }
    flags = repository(files)
    labels = [label for label, _, _ in plan.limits(flags=flags)]
    assert labels == ["dev/container_app", "prod/container_app"]
    assert len(plan.limits(flags=f"{flags} -n prod/container_app")) == 1


def test_a_backend_configuration_is_no_environment(repository):
    source = app("max_replicas = var.most") + 'variable "most" { default = 3 }\nvariable "key" {}'
    repository({"main.tf": source, "backend.tfvars": 'key = "state"'})
    assert maximums() == {(None, "azurerm_container_app.worker"): 3}
