"""What depends on the language of an app's source: its tree, its secrets and its constraints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...definition.arm import Json, dig
from ...definition.resource import Resource
from ..bicep.source import BicepFile
from ..definitions import is_build_output
from ..shapes import WrittenOrigin
from ..templates.reading import JsonLocator, TemplateOrigin
from ..templates.syntax import Call, ExpressionError
from ..terraform.mapping import AZURERM_TYPES
from ..terraform.origin import TerraformOrigin
from .data_trees import written_app
from .diffs import UnpatchableError
from .template_trees import template_app
from .terraform_trees import terraform_app
from .tree import AppTree


def require_patchable(resource: Resource) -> None:
    origin = resource.origin
    if resource.file is None:
        raise UnpatchableError("no file defines it")
    if not Path(resource.file).expanduser().is_file():
        raise UnpatchableError("a patch needs the path of a file")
    if not isinstance(origin, WrittenOrigin | TemplateOrigin | TerraformOrigin):
        raise UnpatchableError("scripts, Terraform plans and KEDA manifests are not patched")
    if isinstance(origin, TemplateOrigin) and isinstance(origin.template.locator, JsonLocator):
        source = Path(resource.file).with_suffix(".bicep")
        if is_build_output(origin.template.locator.source) and source.is_file():
            raise UnpatchableError(f"that file is built from {source}, which is the one to give")


def tree_of(resource: Resource, tfvars: Sequence[str]) -> AppTree:
    origin = resource.origin
    if isinstance(origin, TemplateOrigin):
        return template_app(origin)
    if isinstance(origin, TerraformOrigin):
        return terraform_app(origin, [*filter(None, [resource.parameter_file]), *tfvars])
    assert isinstance(origin, WrittenOrigin)
    return written_app(origin, resource.is_job)


def uses_azurerm(resource: Resource) -> bool:
    origin = resource.origin
    return isinstance(origin, TerraformOrigin) and all(
        part.instance.block.labels[0] in AZURERM_TYPES for part in origin.parts
    )


def bicep_template(resource: Resource) -> str | None:
    """Return the path of the Bicep template that deploys it, if one does."""
    origin = resource.origin
    if isinstance(origin, TemplateOrigin) and isinstance(origin.template.locator, BicepFile):
        return origin.template.path if origin.template.path.lower().endswith(".bicep") else None
    return None


def secure_names(resource: Resource) -> Iterator[str]:
    """Yield the parameters and variables on the way to it that are declared as secret."""
    origin = resource.origin
    if isinstance(origin, TemplateOrigin):
        for step in origin.trail:
            for name, declaration in _parameters(step.scope.template).items():
                if str(dig(declaration, "type")).lower().startswith("secure"):
                    yield name
    elif isinstance(origin, TerraformOrigin):
        for instance in origin.parts[0].instance.lineage:
            for variable in instance.scope.module.blocks("variable"):
                if variable.literal("sensitive") or variable.literal("ephemeral"):
                    yield variable.labels[0]


def refused_inputs(resource: Resource) -> set[str]:
    """Return the parameters and variables on the way to it whose values break their own rules."""
    origin, refused = resource.origin, set()
    if isinstance(origin, TemplateOrigin):
        for step in origin.trail:
            for name, declaration in _parameters(step.scope.template).items():
                try:
                    if _is_constrained(declaration):
                        if not _allows(declaration, step.scope.value(Call("parameters", (name,)))):
                            refused.add(name)
                except ExpressionError:
                    continue
    elif isinstance(origin, TerraformOrigin):
        for instance in origin.parts[0].instance.lineage:
            for variable in instance.scope.module.blocks("variable"):
                conditions = (block.attributes.get("condition") for block in variable.blocks)
                evaluate = instance.scope.evaluator.attribute
                if any(evaluate(item).data is False for item in conditions if item):
                    refused.add(variable.labels[0])
    return refused


def _parameters(template: Json) -> Json:
    declared = dig(template, "parameters")
    return declared if isinstance(declared, dict) else {}


def _is_constrained(declaration: Json) -> bool:
    return any(
        dig(declaration, key) is not None for key in ("minValue", "maxValue", "allowedValues")
    )


def _allows(declaration: Json, value: object) -> bool:
    low, high, allowed = (
        dig(declaration, key) for key in ("minValue", "maxValue", "allowedValues")
    )
    if type(value) in (int, str) and isinstance(allowed, list) and value not in allowed:
        return False
    return not isinstance(value, int) or not (
        (isinstance(low, int) and value < low) or (isinstance(high, int) and value > high)
    )
