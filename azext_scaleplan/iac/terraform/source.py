"""Reads Terraform source, with no `terraform` binary, plan or login."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...definition.arm import dig
from ...definition.errors import InputError
from ...definition.resource import Resource, read_resource
from ...files.text import DEEPEST_NESTING
from ..contents import Contents, FileOptions
from ..templates.limits import LimitError
from . import mapping
from .environments import VARIABLE_FILE, VariableFiles
from .modules import GIVE_A_PLAN, Files, Module
from .origin import Evaluated, TerraformOrigin
from .parser import parse_file
from .planned import RootReading, without_planned
from .resources import IGNORED, may_lead_to_app, resources_of
from .scope import Instance, ModuleScope, RootDeployment
from .syntax import Attribute, Block, Literal, Object
from .values import plain

_NO_APP = "is Terraform source that declares no container app or job."
_TOO_DEEP = f"is nested deeper than the limit of about {DEEPEST_NESTING} levels"


def read_terraform(
    paths: Sequence[str], options: FileOptions, planned: Sequence[Resource] = ()
) -> Contents:
    """Return the apps and jobs of these .tf and .tfvars files, but for those that plans have."""
    listed: dict[str, list[str]] = {}
    for path in paths:
        if not VARIABLE_FILE.search(path):
            listed.setdefault(str(Path(path).parent), []).append(path)
    files = Files(listed)
    modules = list(dict.fromkeys(filter(None, map(files.module, listed))))
    variable_paths = [path for path in paths if VARIABLE_FILE.search(path)]
    return _contents(files, modules, variable_paths, options, planned)


def read_terraform_text(text: str, name: str, options: FileOptions) -> Contents:
    """Return the apps and jobs of one text: a whole file, or the scale settings of one of them."""
    files = Files({})
    module = Module(files, ".", {name: text})
    try:
        fragment = _completed(parse_file(text, name))
        if fragment is None:
            return _contents(files, [module], [], options)
        return Contents(
            [_fragment_resource(fragment, module, options)], parameters=_names([module])
        )
    except LimitError as error:
        raise InputError(f"{name} {error}.") from None
    except RecursionError:
        raise InputError(f"{name} {_TOO_DEEP}.") from None


def _contents(
    files: Files,
    modules: list[Module],
    variable_paths: list[str],
    options: FileOptions,
    planned: Sequence[Resource] = (),
) -> Contents:
    roots = _roots(modules)
    wanted = [root for root in roots if may_lead_to_app(root) or root.has_downloads]
    variable_files = VariableFiles(files, variable_paths, roots)
    unparsed = files.take_skipped()
    readings = {root: _reading(root, modules, variable_files, options) for root in wanted}
    without_planned(readings, planned)
    plan_folders = {Path(str(item.file)).parent.resolve() for item in planned}
    skipped = [item for item in unparsed if Path(item.source).parent.resolve() not in plan_folders]
    skipped += (item for reading in readings.values() for item in reading.skipped)
    return Contents(
        resources=[item for reading in readings.values() for item in reading.resources],
        skipped=list(dict.fromkeys(skipped)),
        parameters=_names(roots),
        instead=_NO_APP,
    )


def _reading(
    root: Module, modules: list[Module], variable_files: VariableFiles, options: FileOptions
) -> RootReading:
    reading, given = RootReading(), options.parameters
    try:
        for file, variables in variable_files.environments(root, given.tfvars, given.assignments):
            deployment = RootDeployment(
                root=root,
                variables=variables,
                boundary=_boundary(root, modules),
                lacks_caller=not variables and _is_for_calling(root),
                absent_calls=reading.absent_calls,
            )
            reading.resources += resources_of(deployment, file)
    except (LimitError, RecursionError) as error:
        problem = error if isinstance(error, LimitError) else _TOO_DEEP
        reason = f"The Terraform source in {root.folder} {problem}."
        root.files.skip(min(root.texts), reason, f"To check its apps, {GIVE_A_PLAN}.")
    reading.skipped = root.files.take_skipped()
    return reading


def _names(roots: list[Module]) -> set[str]:
    return {name.lower() for root in roots for name in root.labels("variable")}


def _roots(modules: list[Module]) -> list[Module]:
    """Return the modules that have a backend or no caller. Others are read through their calls."""
    below = {module: module.reached() for module in modules}
    # Modules that call each other in a circle stay, to be refused at the limit on depth.
    called = {item for module in modules if module not in below[module] for item in below[module]}
    return [module for module in modules if module not in called or module.labels("backend")]


def _is_for_calling(root: Module) -> bool:
    """Return whether a module that nothing calls is meant to be called, and not deployed."""
    is_configured = root.labels("provider") or root.labels("backend")
    return not is_configured and "modules" in Path(root.folder).resolve().parts[-3:]


def _boundary(root: Module, modules: list[Module]) -> Path:
    """Return the repository around a root, or else the folder that holds all the modules."""
    folder = Path(root.folder).resolve()
    for parent in (folder, *folder.parents):
        if (parent / ".git").exists():
            return parent
    return Path(os.path.commonpath([Path(module.folder).resolve() for module in modules]))


def _completed(text: Block) -> Block | None:
    """Return the resource block around a pasted part of one, or None if the text is not a part."""
    names = {*text.attributes, *(block.generated_type for block in text.blocks)}

    def within(*types: str) -> Block:
        block = text
        for block_type in reversed(types):
            block = Block(text.span, blocks=[replace(block, type=block_type)])
        return block

    if "scale" in text.attributes:
        return _azapi_around(text.attributes["scale"])
    if "event_trigger_config" in names:
        resource_type, body = mapping.JOB, text
    elif "template" in names:
        resource_type, body = mapping.APP, text
    elif "scale" in names:
        resource_type, body = mapping.JOB, within("event_trigger_config")
    elif names & {"min_executions", "max_executions", "rules"}:
        resource_type, body = mapping.JOB, within("event_trigger_config", "scale")
    elif names & {*mapping.APP_SCALE_NAMES.values(), *mapping.RULE_BLOCKS.values()}:
        resource_type, body = mapping.APP, within("template")
    else:
        return None
    return replace(body, type="resource", labels=[resource_type, "pasted"])


def _azapi_around(scale: Attribute) -> Block:
    """Return an azapi resource whose body holds only a pasted `scale = {...}`."""
    span, body = scale.span, scale.expression
    keys = [key for key, _ in body.entries] if isinstance(body, Object) else []
    is_job = any(isinstance(key, Literal) and "Executions" in str(key.value) for key in keys)
    home = ("configuration", "eventTriggerConfig") if is_job else ("template",)
    for name in reversed(("properties", *home, "scale")):
        body = Object(span, [(Literal(span, name), body)])
    arm_type = Literal(span, f"Microsoft.App/{'jobs' if is_job else 'containerApps'}")
    attributes = {"type": Attribute(span, lambda: arm_type), "body": Attribute(span, lambda: body)}
    return Block(span, "resource", ["azapi_resource", "pasted"], attributes)


def _fragment_resource(block: Block, module: Module, options: FileOptions) -> Resource:
    given = options.parameters
    variable_files = VariableFiles(module.files, [], [module])
    (environment,) = variable_files.environments(module, given.tfvars, given.assignments)
    deployment = RootDeployment(module, environment.variables, _boundary(module, [module]))
    scope = ModuleScope(deployment, module, None)
    value = scope.evaluator.body(block, IGNORED)
    shape = mapping.arm_shape(block.labels[0], plain(value, deployment.budget))
    # A part does not show that the rest is missing.
    properties = dig(shape, "properties")
    for holder in (shape, properties.get("configuration", {})):
        for key in ("identity", "secrets", "ingress"):
            if not holder.get(key):
                holder.pop(key, None)
    instance = Instance(scope, block, None, scope.evaluator)
    origin = TerraformOrigin([Evaluated(instance, value)])
    return read_resource(shape, block.span.file, "partial", form="template", origin=origin)
