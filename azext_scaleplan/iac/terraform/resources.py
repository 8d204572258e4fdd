"""Finds the apps and jobs that one deployment declares, through all the modules that it calls."""

import os
import re
from collections.abc import Iterator

from ...definition.arm import dig, reach
from ...definition.errors import InputError
from ...definition.findings import Finding
from ...definition.resource import Declaration, Resource, read_resource
from ...definition.unknown import Unknown
from ..contents import with_actor_stores
from ..templates.limits import LimitError
from . import functions, mapping
from .absent import may_deploy_app, skipped_call
from .modules import GIVE_A_PLAN, Module
from .origin import Evaluated, TerraformOrigin
from .scope import Instance, ModuleScope, RootDeployment
from .syntax import Block
from .updates import Declared, with_updates
from .values import EvaluationError, Value, plain, unknown

DEEPEST_CALLS = 30

# These do not bear on scaling, and often refer to much else.
IGNORED = frozenset(
    {
        *("count", "for_each", "depends_on", "lifecycle", "provider", "provisioner", "timeouts"),
        *("args", "command", "init_container", "registry", "volume", "volume_mounts"),
        *("liveness_probe", "readiness_probe", "startup_probe", "key_vault_secret_id"),
    }
)
_TEMPLATE_DEPLOYMENT = "azurerm_resource_group_template_deployment"
_SCALE_WORD = re.compile(r"scal(e|ing)|replicas|executions|cooldown|polling|^configuration$")
_SCALE_SETTINGS = {*mapping.APP_SCALE_NAMES.values(), *mapping.RULE_BLOCKS.values()}
_WHERE_SCALE_GOES = {
    mapping.APP: "Write min_replicas, max_replicas and blocks such as custom_scale_rule directly "
    "in the template block.",
    mapping.JOB: "Write the scale block in an event_trigger_config block at the top.",
}


def resources_of(deployment: RootDeployment, parameter_file: str | None) -> list[Resource]:
    """Return the apps and jobs of a deployment, those that are switched off included."""
    declared, components = [], []
    for instance in _instances(ModuleScope(deployment, deployment.root, None)):
        resource_type = instance.block.labels[0]
        value = _evaluated(instance)
        shape = mapping.arm_shape(resource_type, plain(value, deployment.budget))
        if mapping.is_dapr_component(shape.get("type")):
            components.append(dig(shape, "properties"))
        elif mapping.is_app_or_job(shape.get("type")):
            is_update = mapping.is_update(resource_type)
            parts = [Evaluated(instance, value)]
            declared.append(Declared(instance.address, shape, parts, is_update))
    resources = []
    for item in filter(_is_worth_checking, with_updates(declared, _referred_to)):
        try:
            resources.append(_resource(item, parameter_file))
        except InputError as error:
            file, line = TerraformOrigin(item.parts).start
            deployment.root.files.skip(file, f"{file}: {error}", f"Correct {item.address}.", line)
    return with_actor_stores(resources, components)


def may_lead_to_app(module: Module) -> bool:
    """Return whether a module, or one that it calls, may declare an app or a job."""
    return any(
        _types_in(item)
        or item.mentions_arm_app
        or any(may_deploy_app(call) for call in item.calls if not item.local_module(call))
        for item in (module, *module.reached())
    )


def _types_in(module: Module) -> list[str]:
    wanted = [*mapping.AZURERM_TYPES, *(mapping.AZAPI_TYPES if module.mentions_arm_app else ())]
    return [name for name in wanted if name in module.labels("resource")]


def _instances(scope: ModuleScope) -> Iterator[Instance]:
    module = scope.module
    if module.mentions_arm_app:
        for block in module.blocks("resource", _TEMPLATE_DEPLOYMENT):
            reason = f"The ARM template that {block.span.file} deploys is not read."
            fix = "Check that template as a file."
            module.files.skip(block.span.file, reason, fix, block.span.line, fails_run=False)
    for resource_type in _types_in(module):
        for block in module.blocks("resource", resource_type):
            if len(block.labels) == 2 and _may_be_ours(scope, block):
                yield from scope.instances(block)
    for call in module.calls:
        called = scope.called_module(call)
        if called is None:
            if may_deploy_app(call):
                module.files.skipped[skipped_call(call)] = None
                address = Instance(scope, call, None, scope.evaluator).address
                scope.deployment.absent_calls.add(address)
        elif may_lead_to_app(called) or (called.calls and scope.deployment.root.has_downloads):
            for instance in scope.instances(call):
                if len(instance.lineage) > DEEPEST_CALLS:
                    raise LimitError(f"calls modules past the limit of {DEEPEST_CALLS} levels")
                yield from _instances(scope.child(instance, called))


def _may_be_ours(scope: ModuleScope, block: Block) -> bool:
    """Return False for an azapi resource of another type, so that its body is not evaluated."""
    if block.labels[0] not in mapping.AZAPI_TYPES:
        return True
    for instance in scope.instances(block):
        arm_type = instance.attribute("type").data
        if mapping.is_app_or_job(arm_type) or mapping.is_dapr_component(arm_type):
            return True
        if isinstance(arm_type, Unknown) and "/" not in arm_type and _has_app_body(instance):
            reason = f"The type of {'.'.join(block.labels)} in {block.span.file} is not known."
            fix = f"Give its inputs with --parameters, or {GIVE_A_PLAN}."
            scope.module.files.skip(block.span.file, reason, fix, block.span.line)
    return False


def _has_app_body(instance: Instance) -> bool:
    values = plain(_evaluated(instance), instance.evaluator.budget)
    return dig(values, "body", "properties", "template") is not None


def _evaluated(instance: Instance) -> Value:
    value = instance.evaluator.body(instance.block, IGNORED)
    body = value.data.get("body")
    if body and isinstance(body.data, str):  # azapi 1.x takes JSON text.
        try:
            value.data["body"] = functions.call("jsondecode", [body], instance.evaluator.budget)
        except EvaluationError:
            value.data["body"] = unknown("body")
    return value


def _referred_to(
    update: Declared[Evaluated], targets: list[Declared[Evaluated]]
) -> list[Declared[Evaluated]]:
    """Return the targets that an update is for. One that is off changes no app that is on."""
    instance, wanted = update.parts[0].instance, update.shape.get("id")
    targets = [item for item in targets if item.parts[0].instance.is_off or not instance.is_off]
    if wanted is None:  # It gives the name and the parent instead.
        return [item for item in targets if item.shape.get("name") == update.shape.get("name")]
    if found := [item for item in targets if item.parts[0].instance.resource_id == wanted]:
        return found
    # A resource that is off, or whose count is unknown, has no ID. It is still named.
    attribute = instance.block.attributes.get("resource_id")
    named = attribute.expression.path[:2] if attribute else []
    return [
        item
        for item in targets
        if (other := item.parts[0].instance).scope is instance.scope and other.block.labels == named
    ]


def _is_worth_checking(item: Declared[Evaluated]) -> bool:
    """Return False for an update without a target that is off or leaves the scale alone."""
    if not item.is_update:
        return True
    places = (("template", "scale"), ("configuration", "eventTriggerConfig"))
    has_scale = any(reach(item.shape, "properties", *place) for place in places)
    return has_scale and not item.parts[0].instance.is_off


def _resource(item: Declared[Evaluated], parameter_file: str | None) -> Resource:
    origin = TerraformOrigin(item.parts)
    instance = item.parts[0].instance
    return read_resource(
        item.shape,
        origin.start[0],
        "partial" if item.is_update else "whole",
        form="template",
        alias=item.address,
        short_names=_short_names(instance),
        declaration=Declaration(
            os.path.realpath(instance.scope.deployment.root.folder), item.address
        ),
        origin=origin,
        parameter_file=parameter_file,
        switched_off=any(step.is_off for step in instance.lineage),
        workload_profile_type=_profile_type(item, instance.scope.deployment),
        source_findings=list(_stray_settings(instance.block)),
    )


def _short_names(instance: Instance) -> list[str]:
    """Return the `for_each` keys, the module calls from the innermost, and the resource's label."""
    *calls, own = instance.lineage
    keys = [step.key for step in reversed(instance.lineage) if type(step.key) is str]
    labels = [step.block.labels[-1] for step in (*reversed(calls), own)]
    return [*keys, *labels]


def _profile_type(item: Declared[Evaluated], deployment: RootDeployment) -> str | None:
    """Return the type of the workload profile, if the source declares the environment."""
    properties = dig(item.shape, "properties")
    name = dig(properties, "workloadProfileName")
    environment = deployment.identified.get(str(dig(properties, "environmentId")))
    if environment is None or type(name) is not str:
        return None
    profiles = environment.evaluator.blocks(environment.block, "workload_profile")
    for profile in plain(profiles, deployment.budget):
        profile_type = dig(profile, "workload_profile_type")
        if dig(profile, "name") == name and type(profile_type) is str:
            return profile_type
    return None


def _stray_settings(block: Block) -> Iterator[Finding]:
    """Yield a finding for each scale setting that stands where the azurerm provider has none."""
    resource_type = block.labels[0]
    if resource_type not in _WHERE_SCALE_GOES:
        return
    for holder in (block, *(nested for nested in block.blocks if nested.type == "template")):
        is_home = resource_type == mapping.APP and holder is not block
        names = [*holder.attributes, *(nested.generated_type for nested in holder.blocks)]
        for name in dict.fromkeys(filter(_SCALE_WORD.search, names)):
            if not (is_home and name in _SCALE_SETTINGS):
                where = "at the top" if holder is block else "in its template"
                message = f"{resource_type} takes no '{name}' {where}, so Terraform refuses it."
                fix = _WHERE_SCALE_GOES[resource_type]
                yield Finding("scale-block-misplaced", message, fix, fatal=True, key=name)
