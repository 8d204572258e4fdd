"""In a folder, whatever may define an app is checked or named, and other files are silent."""

import json

import pytest

from dev.samples import app, http

YAML = """name: bad
type: Microsoft.App/containerApps
properties:
  template:
    scale: {minReplicas: 9, maxReplicas: 1}
"""
CREATE = "az containerapp create -n bad -g g --min-replicas 9 --max-replicas 1"
TERRAFORM = """variable "most" { default = 20 }
resource "azurerm_container_app" "bad" {
  name = "bad"
  template {
    min_replicas = 9
    max_replicas = var.most
  }
}
"""
AZAPI = """locals { kind = "containerApps" }
resource "azapi_resource" "bad" {
  type = "Microsoft.App/${local.kind}@2025-07-01"
  body = { properties = { template = { scale = { minReplicas = 9, maxReplicas = 1 } } } }
}
"""


@pytest.fixture
def check(plan, monkeypatch):
    """Checks some files beside a sound app."""
    monkeypatch.chdir(plan.folder)

    def run(files):
        for name, content in {"good.json": app(http(50)), **files}.items():
            plan.write(name, content)
        return plan("check --file . --fail-on warning")

    return run


@pytest.mark.parametrize(
    "files",
    [
        *({name: YAML} for name in ("APP.YAML", "app", "app.yaml.in", "app.liquid", ".a/.b.yml")),
        {"deploy.ps1": CREATE.encode("utf-16")},
        {"deploy.fish": CREATE},
        {"deploy.sh.j2": CREATE},
        {"Makefile": f"SHELL=/bin/bash\nrun:\n\t./run\ndeploy:\n\t{CREATE}"},
        {"Taskfile.yml": f"tasks:\n  deploy:\n    cmds:\n      - {CREATE}"},
        {"playbook.yml": f"- tasks:\n  - shell: {CREATE}"},
        {".gitlab-ci.yml": f"deploy:\n  script:\n    - {CREATE}"},
        {"main.tf": AZAPI},
        {"MAIN.TF": AZAPI},
        {"main.tf": TERRAFORM, "prod.tfvars.tpl": "most = 1"},
        {"main.tf": TERRAFORM, "backend-prod.tfvars": "most = 1"},
        {"stack/main.tf": TERRAFORM, "envs/prod.tfvars.json": {"most": 1}},
    ],
    ids=lambda files: list(files)[-1],
)
def test_it_is_checked(check, files):
    result = check(files)
    assert "min-above-max" in [finding["code"] for finding in result["findings"]]
    assert result["skipped"] == []


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("app.yaml", f"# caf\xe9\n{YAML}".encode("latin-1"), "not UTF-8"),
        ("main.tf", f"<<<<<<< HEAD\n{TERRAFORM}", "not valid Terraform"),
        ("main.tofu.json", {"resource": {"azurerm_container_app": {}}}, "JSON syntax"),
        ("app.jsonnet", "{ type: 'Microsoft.App/containerApps' }", "Jsonnet"),
        ("scale.tpl", "set maxReplicas to 3: now: please", "no format that can be read"),
        ("package.json", {"scripts": {"deploy": CREATE}}, "cannot be followed"),
        ("deploy.py", f"run({json.dumps(CREATE.split())})", "cannot be followed"),
        ("deploy.yml", f"steps:\n- exec: {CREATE}", "cannot be followed"),
        (
            "deploy.py",
            "import azure.mgmt.appcontainers\nclient.container_apps.begin_create_or_update()",
            "is a program",
        ),
        ("deploy.ps1", "New-AzContainerApp -Name bad", "Azure PowerShell"),
        ("deploy.ps1", "Update-AzContainerApp -Name a `\n -ScaleMaxReplica 1", "Azure PowerShell"),
        (
            "deploy.sh",
            "az resource update --ids $ID \\\n --set properties.template.scale.maxReplicas=1",
            "REST API",
        ),
    ],
)
def test_it_is_named(check, name, text, words):
    result = check({name: text})
    (skipped,) = result["skipped"]
    assert (skipped["source"], result["passed"]) == (name, False)
    assert words in skipped["message"]


def test_a_template_of_variables_that_does_not_parse_leaves_them_unknown(check):
    result = check({"main.tf": TERRAFORM, "prod.tfvars.tpl": "most = ${MOST}"})
    assert [item["maxReplicas"] for item in result["resources"]] == [50, None]
    assert [item["source"] for item in result["skipped"]] == ["prod.tfvars.tpl"]
    assert result["unread"] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terraform.tfvars.example", "min_replicas = 9\nmax_replicas = 1\n"),
        ("main.bicepparam.example", "using 'main.bicep'\nparam maxExecutions = 3 // a: b: c"),
        ("job.nomad.tpl", 'job "container" {\n  template {\n  }\n}\n'),
        ("README", f"Run {CREATE}"),
        ("notes.ts", f"// {CREATE}"),
        ("report.py", f'print("{CREATE}")'),
        ("show.sh", "az rest --url $ID --query properties.template.scale"),
        ("image.ps1", "Update-AzContainerApp -Name a -TemplateContainer $c"),
        ("main.tf", 'module "fn" {\n  source = "github.com/a/b//function_app"\n}\n'),
    ],
)
def test_it_is_silent(check, name, text):
    result = check({name: text})
    assert (len(result["resources"]), result["skipped"], result["passed"]) == (1, [], True)
