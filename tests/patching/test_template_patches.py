"""Patches to ARM templates and Bicep, and to what feeds them."""

import json
import shutil

import pytest

from dev import samples

needs_bicep = pytest.mark.skipif(not shutil.which("bicep"), reason="needs bicep; run `make bicep`")

CRON = {"rule": "warm", "rule_type": "cron", "metadata": {"desiredReplicas": "3"}}


def arm_app(name, **scale):
    properties = {"template": {"scale": scale}}
    kind = {"type": "Microsoft.App/containerApps", "apiVersion": "2025-07-01"}
    return {**kind, "name": name, "properties": properties}


def template(*resources, **sections):
    return json.dumps({**sections, "resources": resources}, indent=2)


def values(**given):
    return json.dumps({"parameters": {key: {"value": it} for key, it in given.items()}}, indent=2)


MOST = {"most": {"type": "int", "defaultValue": 10, "maxValue": 30}}
WORKER = arm_app("worker", maxReplicas="[parameters('most')]")


def test_the_default_of_a_parameter(repository):
    repository.write("main.json", template(WORKER, parameters=MOST))
    assert repository.applied("main.json", high=20) == (
        'main.json\n-      "defaultValue": 10,\n+      "defaultValue": 20,\n'
    )
    assert "the limits of most forbid" in repository.refusal("main.json", high=31)


def test_the_parameter_file_of_one_environment(repository):
    repository.write("main.json", template(WORKER, parameters=MOST))
    repository.write("main.dev.parameters.json", values(most=2))
    repository.write("main.prod.parameters.json", values())
    dev, prod = (["main.dev.parameters.json"], ["main.prod.parameters.json"])
    assert repository.applied("main.json", parameters=dev, high=3) == (
        'main.dev.parameters.json\n-      "value": 2\n+      "value": 3\n'
    )
    repository.applied("main.json", parameters=prod, high=20)
    assert (repository.folder / prod[0]).read_text() == values(most=20)
    assert "would change worker with main.prod.parameters.json too" in repository.refusal(
        "main.json", parameters=dev, low=1
    )


def test_a_value_from_the_command_line_has_no_place(repository):
    repository.write("main.json", template(WORKER, parameters=MOST))
    assert "no literal" in repository.refusal("main.json", parameters=["most=10"], high=3)


def test_a_variable_that_something_else_uses_stays(repository):
    most = "[variables('most')]"
    account = {"type": "Microsoft.X/y", "apiVersion": "1", "sku": {"capacity": most}}
    worker = arm_app("worker", maxReplicas=most)
    for other, cause in (
        (arm_app("api", maxReplicas=most), "that would change api too"),
        (account, "another resource uses that value too"),
    ):
        repository.write("main.json", template(worker, other, variables={"most": 4}))
        message = repository.refusal("main.json", "worker", high=3)
        assert message.startswith("main.json, line 3: worker is not patched")
        assert cause in message
    both = arm_app("worker", maxReplicas=most, minReplicas=most)
    repository.write("main.json", template(both, variables={"most": 4}))
    assert "for something else too" in repository.refusal("main.json", high=5)


def test_one_copy_of_a_loop(repository):
    app = "parameters('apps')[copyIndex()]"
    loop = {"copy": {"name": "apps", "count": "[length(parameters('apps'))]"}}
    apps = {"type": "array", "defaultValue": [{"name": it, "most": 4} for it in ("a", "b")]}
    resource = {**arm_app(f"[{app}.name]", maxReplicas=f"[{app}.most]"), **loop}
    repository.write("main.json", template(resource, parameters={"apps": apps}))
    repository.applied("main.json", "b", high=9)
    patched = json.loads((repository.folder / "main.json").read_text())
    assert [item["most"] for item in patched["parameters"]["apps"]["defaultValue"]] == [4, 9]


def test_an_api_version_that_would_ignore_the_value(repository):
    repository.write("main.json", template({**arm_app("api"), "apiVersion": "2023-05-01"}))
    assert "API version 2023-05-01 lacks it" in repository.refusal("main.json", cooldown=60)


MODULE = """
    param name string
    @maxValue(50)
    param most int = 10
    param least int = 0
    param batch int = 5
    param extraRules array = []

    resource app 'Microsoft.App/containerApps@2025-07-01' = {
      name: name
      location: 'westeurope'
      properties: {
        template: {
          scale: {
            minReplicas: least
            maxReplicas: most
            rules: concat([
              {
                name: '${name}-queue'
                custom: { type: 'azure-servicebus', metadata: { messageCount: '${batch}' } }
              }
            ], extraRules)
          }
        }
      }
    }
    """
MAIN = """
    param isLive bool = true
    param workerMost int
    @secure()
    param phrase string = ''
    var sizes = { api: 2, worker: 2 }

    module api 'app.bicep' = {
      name: 'api'
      params: { name: 'api', least: sizes.api }
    }
    module worker 'app.bicep' = {
      name: 'worker'
      params: {
        name: 'worker' // The busy one.
        least: isLive ? sizes.worker : 2
        most: workerMost
      }
    }
    """


@needs_bicep
def test_bicep_through_a_module_and_a_parameter_file(repository):
    repository.write("app.bicep", MODULE)
    repository.write("main.bicep", MAIN)
    given = "using 'main.bicep'\r\nparam phrase = 'horse'\r\nparam workerMost = 8\r\n"
    repository.write("main.bicepparam", given.encode())
    patch = repository.patch("main.bicepparam", "worker", low=1, high=20, target=9)
    assert "horse" not in patch.diff
    repository.git("apply", text=patch.diff.encode())
    assert (repository.folder / "main.bicepparam").read_bytes() == given.replace("8", "20").encode()
    assert [it for it in patch.diff.splitlines() if it.startswith("+")][:3] == [
        "+++ b/main.bicep",
        "+var sizes = { api: 2, worker: 1 }",
        "+    batch: 9",
    ]


@needs_bicep
def test_a_rule_goes_into_the_list_that_a_module_takes(repository):
    repository.write("app.bicep", MODULE)
    repository.write("main.bicep", MAIN)
    assert repository.applied("main.bicep", "worker", **CRON) == (
        "main.bicep\n+    extraRules: [\n+      {\n+        name: 'warm'\n+        custom: {\n"
        "+          type: 'cron'\n+          metadata: {\n+            desiredReplicas: '3'\n"
        "+          }\n+        }\n+      }\n+    ]\n"
    )


@needs_bicep
def test_a_module_that_an_app_in_another_file_deploys_stays(repository):
    repository.write("app.bicep", MODULE)
    call = "module app 'app.bicep' = {\n  name: 'a'\n  params: {\n    name: '%s'\n  }\n}\n"
    repository.write("api.bicep", call % "api")
    repository.write("worker.bicep", call % "worker")
    (unplaced,) = repository.patch("worker.bicep", cooldown=60).unplaced
    assert unplaced.message.startswith("app.bicep, line 13: worker is not patched")
    assert "that would change api too" in unplaced.message
    assert "  cooldownPeriod: 60\n" in unplaced.snippet


@needs_bicep
def test_what_the_compiler_would_refuse(repository):
    repository.write("app.bicep", MODULE)
    repository.write("main.bicep", MAIN)
    assert "would not compile" in repository.refusal("main.bicep", "api", high=60)


@needs_bicep
def test_the_arguments_of_a_module_from_a_registry(repository):
    layer = {"mediaType": "application/vnd.ms.bicep.module.layer.v1+json", "digest": "", "size": 0}
    config = {**layer, "mediaType": "application/vnd.ms.bicep.module.config.v1+json"}
    module = {**arm_app("api"), "properties": {"template": {"scale": "[parameters('scale')]"}}}
    scale = {"type": "object", "defaultValue": {"minReplicas": 3, "maxReplicas": 10}}
    for name, content in (
        ("main.json", json.dumps(samples.template(module, parameters={"scale": scale}))),
        ("manifest", json.dumps({"schemaVersion": 2, "config": config, "layers": [layer]})),
        ("metadata", '{"manifestDigest": ""}'),
    ):
        repository.write(f".venv/br/registry.example/app/1$/{name}", content)
    settings = {"cacheRootDirectory": str(repository.folder / ".venv")}
    repository.write("bicepconfig.json", json.dumps(settings))
    repository.write("main.bicep", "module api 'br:registry.example/app:1' = {\n  name: 'a'\n}\n")
    assert repository.applied("main.bicep", high=9) == (
        "main.bicep\n+  params: {\n+    scale: {\n+      minReplicas: 3\n+      maxReplicas: 9\n"
        "+    }\n+  }\n"
    )
