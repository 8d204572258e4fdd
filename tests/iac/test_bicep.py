import json
import shutil
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from azext_scaleplan.definition.errors import InputError
from azext_scaleplan.definition.unknown import Secure, Unknown
from azext_scaleplan.iac.bicep.source import BicepFile, BicepFiles
from azext_scaleplan.iac.bicep.translation import parameter_values, translated
from azext_scaleplan.iac.templates.parameters import Parameters
from azext_scaleplan.iac.templates.reading import Template, template_contents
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


@needs_bicep
def test_a_template_that_does_not_compile_is_read_with_the_arguments_of_its_modules(project):
    compiled = project("check --file .")
    project.write("main.bicep", MAIN + "module logs 'br/public:avm/res/insights/logs:1' = {}\n")
    result = project("check --file . --no-restore")
    assert result["resources"] == compiled["resources"]
    assert [it for it in result["findings"] if it["code"] != "source-skipped"] == compiled[
        "findings"
    ]
    assert (result["passed"], "BCP190" in result["unread"][0]["message"]) == (False, True)


def test_files_that_cannot_hold_an_app_are_not_compiled(plan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    plan.write("app.json", app(http()))
    plan.write("logs.bicep", "module logs 'br/public:avm/res/insights/component:1' = {}\n")
    plan.write("role.bicep", "resource app 'Microsoft.App/containerApps@2024-03-01' existing = {}")
    plan.write("main.bicep", "module role 'role.bicep' = {}\n")
    plan.write("main.bicepparam", "using 'main.bicep'\n")
    plan.write("core/host/container-app.bicep", MODULE)
    result = plan(f"check --file {plan.folder}")
    assert (result["passed"], result["skipped"], len(result["resources"])) == (True, [], 1)
    plan.write("private.bicep", "module service 'br:registry.example/service:1' = {}\n")
    result = plan(f"check --file {plan.folder}")
    assert (result["passed"], len(result["skipped"])) == (True, 1)


@needs_bicep
def test_build_output_that_differs_from_its_source_is_checked_too(plan):
    plan.write("main.bicep", MODULE.replace("name string", "name string = 'worker'"))
    built = template(
        written(app(http(), maxReplicas=0)), metadata={"_generator": {"name": "bicep"}}
    )
    plan.write("main.json", built)
    result = plan(f"check --file {plan.folder}")
    assert [item["maxReplicas"] for item in result["resources"]] == [10, 0]
    assert "in 1 app." in result["summary"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - -4 % 3", 8),
        ("stage == 'prod' && !false\n  ? 10\n  : 2", 10),
        ("stage =~ 'PROD' ? sizes[stage] : sizes.?dev ?? 3", 7),
        ("sizes.?dev.most ?? [1, 2, 3][^1]", 3),
        ("'a-${stage}-${1 + 1} // \\'b\\' \\u{41}'", "a-prod-2 // 'b' A"),
        ("'${concat('a', '/*')}'", "a/*"),
        ("'[not(true)]'", "[not(true)]"),
        ("'''\na'b'''", "a'b"),
        ("[for (n, i) in range(5, 2): n * i]", [0, 6]),
        ("[0, ...filter([1, 2], n => n > 1)]", [0, 2]),
        ("{ ...sizes, '${stage}x': 1 /* one */ }", {"prod": 7, "prodx": 1}),
        ("sys.max(twice(base), all.base)", 8),
        ("loadJsonContent('sizes.json').most", 12),
        ("int(readEnvironmentVariable('SCALE_PLAN_SET'))", 5),
        ("int(readEnvironmentVariable('SCALE_PLAN_UNSET', '6'))", 6),
        ("int(readEnvironmentVariable('SCALE_PLAN_UNSET'))", Unknown),
        ("readEnvironmentVariable('SCALE_PLAN_UNSET', '')", Unknown),
        ("loadJsonContent('missing.json').most", Unknown),
        ("1 + ) 2", Unknown),
        ("az.getSecret('a', 'b', 'c', 'd')", Secure),
    ],
)
def test_the_expressions_of_a_bicepparam_file(plan, monkeypatch, expression, value):
    monkeypatch.setenv("SCALE_PLAN_SET", "5")
    plan.write("sizes.json", {"most": 12})
    plan.write(
        "shared.bicep", "@export()\nvar base = 4\n@export()\nfunc double(n int) int => n * 2"
    )
    plan.write("base.bicepparam", "using none\nparam inherited = 1\nparam last = 1\n")
    file = plan.write(
        "prod.bicepparam",
        "using 'main.bicep'\nextends 'base.bicepparam'\n"
        "import { base, double as twice } from 'shared.bicep'\n"
        "import * as all from 'shared.bicep'\n"
        f"var sizes = {{\n  prod: 7\n}}\nparam stage = 'prod'\n"
        f"param x = {expression}\nparam last = 2",
    )
    values = parameter_values(BicepFiles().at(file))
    found = type(values["x"]) if isinstance(value, type) else values["x"]
    assert (found, values["inherited"], values["last"]) == (value, 1, 2)


@given(
    st.lists(st.sampled_from([*"{}[]()'?:,.!-\n1x ", "${", "for x in ", "=>", "...", "map", "if"]))
)
def test_no_text_crashes_the_translation(tokens):
    text = "".join(tokens)
    source = (
        f"param x int = {text}\nresource a 'Microsoft.App/containerApps@1' = {{ properties: {text}"
    )
    file = BicepFile("main.bicep", source, BicepFiles())
    with suppress(InputError):
        contents = template_contents(
            Template(file.path, translated(file), file, file.path), Parameters()
        )
        assert (contents.parameters, len(contents.resources) <= 1) == ({"x"}, True)
