import json
import shutil
import sys

import pytest

from dev.samples import app, http, template, written

needs_bicep = pytest.mark.skipif(not shutil.which("bicep"), reason="needs bicep; run `make bicep`")

MODULE = """\
param name string
param rules array = []
param most int = 10
@secure()
param secrets object = {}

// resource old 'Microsoft.App/containerApps@2023-05-01' = {}
resource app 'Microsoft.App/containerApps@2025-07-01' = {
  name: name
  location: resourceGroup().location
  properties: {
    configuration: {
      secrets: [for item in items(secrets): { name: item.key, value: item.value }]
    }
    template: {
      scale: {
        minReplicas: 0
        maxReplicas: most
        rules: empty(rules) ? null : rules
      }
    }
  }
}
"""
MAIN = """\
param most int = 5
@secure()
param key string

module workers 'modules/app.bicep' = [for (list, index) in ['a', 'b']: {
  name: list
  params: {
    name: 'worker-${list}'
    most: most + index
    secrets: { 'cache-key': key }
    rules: [
      {
        name: 'work'
        custom: {
          type: 'redis'
          metadata: { address: 'cache:6379', listName: list }
          auth: [{ secretRef: index == 0 ? 'cache-key' : 'pass', triggerParameter: 'password' }]
        }
      }
    ]
  }
}]

module idle 'modules/app.bicep' = if (most < 10) {
  name: 'idle'
  params: { name: 'idle-${uniqueString(resourceGroup().id)}' }
}
"""
PARAMETERS = "using 'main.bicep'\nparam most = 20\nparam key = 'hunter2'\n"


@pytest.fixture
def project(plan, monkeypatch):
    monkeypatch.chdir(plan.folder)
    plan.write("modules/app.bicep", MODULE)
    plan.write("main.bicep", MAIN)
    return plan


@needs_bicep
@pytest.mark.parametrize("symbolic_names", ["", "param unused int?\n"])
def test_a_folder_is_checked_from_its_entry_point_with_bicep_lines(project, symbolic_names):
    project.write("main.bicep", MAIN + symbolic_names)
    project.write("network.bicep", "not even Bicep, and never compiled")
    result = project("check --file .")
    assert [(item["label"], item["maxReplicas"]) for item in result["resources"]] == [
        ("worker-a", 5),
        ("worker-b", 6),
        ("idle", 10),
    ]
    assert [(item["code"], item["file"], item["line"]) for item in result["findings"]] == [
        ("secret-missing", "main.bicep", 17),
        ("never-wakes", "modules/app.bicep", 17),
    ]


@needs_bicep
@pytest.mark.parametrize("flags", ["--file .", "--file main.bicep --parameters prod.bicepparam"])
def test_a_bicepparam_file(project, flags):
    project.write("prod.bicepparam", PARAMETERS)
    result = project(f"check {flags}")
    assert [(item["maxReplicas"], item["switchedOff"]) for item in result["resources"]] == [
        (20, False),
        (21, False),
        (10, True),
    ]
    assert "hunter2" not in json.dumps(result)


@needs_bicep
def test_bicep_is_recognised_from_its_content(plan):
    assert plan("explain -p name=api most=3", MODULE)["definition"]["maxReplicas"] == 3


@needs_bicep
def test_a_registry_module_comes_from_the_cache(plan):
    cache = plan.folder / "cache"
    plan.write("bicepconfig.json", {"cacheRootDirectory": str(cache)})
    file = plan.write(
        "main.bicep", "\nmodule api 'br:registry.example/app:1' = {\n  name: 'a'\n}\n"
    )
    assert "leave out --no-restore" in plan.error(f"check --no-restore --file {file}")[1]
    layer = {"mediaType": "application/vnd.ms.bicep.module.layer.v1+json", "digest": "", "size": 0}
    config = {**layer, "mediaType": "application/vnd.ms.bicep.module.config.v1+json"}
    for name, content in (
        ("main.json", template(written(app(http(), maxReplicas=0)))),
        ("manifest", {"schemaVersion": 2, "config": config, "layers": [layer]}),
        ("metadata", {"manifestDigest": ""}),
    ):
        plan.write(f"cache/br/registry.example/app/1$/{name}", content)
    (finding,) = plan(f"check --no-restore --file {file}")["findings"]
    assert (finding["code"], finding["line"]) == ("limit-out-of-range", 2)


@needs_bicep
def test_a_compile_error_gives_its_place_and_not_the_source(project):
    project.write("modules/app.bicep", MODULE.replace("int = 10", "int = 'hunter2'"))
    code, message = project.error("explain --file main.bicep")
    assert (code, "hunter2" in message) == (1, False)
    assert message.startswith("modules/app.bicep, line 3, column 18: Bicep error BCP0")


def test_without_a_compiler_it_says_what_to_run(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert project.error("explain --file main.bicep") == (
        1,
        "Reading main.bicep takes the Bicep CLI. Run `az bicep install`.",
    )


def test_parameters_for_another_template_are_refused(project):
    project.write("prod.bicepparam", PARAMETERS)
    assert project.error("explain --file modules/app.bicep -p prod.bicepparam") == (
        2,
        "prod.bicepparam is for main.bicep, not for modules/app.bicep.",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_the_compiler_may_restore_only_when_a_module_is_missing(project):
    project.write("built.json", template(written(app(http()))))
    project.write(
        "bin/bicep",
        """#!/bin/sh
        echo "$1 $4" >> calls
        [ -z "$4" ] && exec cat built.json
        echo "main.bicep(1,1) : Error BCP190: not restored" >&2
        exit 1
        """,
    )
    (project.folder / "bin/bicep").chmod(0o700)
    assert project.limits(flags="--file main.bicep") == [("worker", 0, 50)]
    assert "BCP190" in project("check --file main.bicep --no-restore")["unread"][0]["message"]
    calls = (project.folder / "calls").read_text().splitlines()
    assert calls == ["build --no-restore", "build ", "build --no-restore"]
