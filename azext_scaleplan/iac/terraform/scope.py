"""What the names in a module stand for: variables, locals, resources and the modules it calls."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ...definition.errors import InputError
from ...definition.unknown import MORE, Secure, Unknown, hole
from ...files.documents import read_text
from ..templates.limits import Budget, check_copies
from .constraints import converted
from .expressions import ExpressionEvaluator
from .modules import Module, is_local
from .parser import parse_template
from .syntax import Block, Expression, SourceRange
from .values import (
    OTHERS,
    Default,
    EvaluationError,
    Reference,
    Value,
    as_number,
    as_text,
    concealed,
    joined,
    members,
    unknown,
)

# `file` and `templatefile` read settings, never keys or certificates.
_READABLE_SUFFIXES = (".json", ".yaml", ".yml", ".tpl", ".tftpl", ".tmpl")
_CREDENTIAL = re.compile(r"(connection_string|(primary|secondary)_\w*key|password)$")
# What stands before the name in the IDs whose last step is compared with others.
_BEFORE_NAME = {
    "azurerm_resource_group": "/resourceGroups/",
    "azurerm_user_assigned_identity": "/userAssignedIdentities/",
}
# Declaring an instance costs about as much time as this many steps.
_STEPS_PER_INSTANCE = 100


@dataclass
class RootDeployment:
    """One root module with the values of one environment."""

    root: Module
    variables: Mapping[str, Value]
    # The folder outside which `file` reads nothing.
    boundary: Path
    # A module that nothing calls leaves its empty defaults for a caller to fill in.
    lacks_caller: bool = False
    budget: Budget = field(default_factory=Budget)
    # The resources whose IDs have been asked for, by those IDs.
    identified: dict[str, "Instance"] = field(default_factory=dict)
    # The addresses of the calls that may deploy an app through a module that is not on disk.
    absent_calls: set[str] = field(default_factory=set)


class Instance(NamedTuple):
    """One copy of a resource or of a module call."""

    scope: "ModuleScope"
    block: Block
    # The index of `count` or the key of `for_each`. It is None without either.
    key: int | str | None
    evaluator: ExpressionEvaluator
    # The count is 0 or the `for_each` is empty, so this copy only stands in for what is declared.
    is_off: bool = False

    @property
    def address(self) -> str:
        """Return the address that a plan gives it, with `[*]` for a key that is unknown."""
        prefix = "" if self.block.type == "resource" else f"{self.block.type}."
        index = "*" if self.key is MORE else json.dumps(self.key, ensure_ascii=False)
        own = prefix + ".".join(self.block.labels) + ("" if self.key is None else f"[{index}]")
        return f"{self.scope.call.address}.{own}" if self.scope.call else own

    @property
    def lineage(self) -> list["Instance"]:
        """Return the module calls that lead to it, the outermost first, and then itself."""
        return [*self.scope.call.lineage, self] if self.scope.call else [self]

    @property
    def resource_id(self) -> str:
        """Return a stand-in for the ID, which is certain not to be empty and tells it apart."""
        start = Unknown("/subscriptions/" + hole(re.sub("[{}*]", "_", self.address)))
        if before_name := _BEFORE_NAME.get(self.block.labels[0]):
            name = self.attribute("name")
            if isinstance(name.data, str):
                return Unknown(joined([Value(start), Value(before_name), name]).data)
        return start

    def attribute(self, name: str) -> Value:
        """Return an attribute of a resource: what the source sets, or else an unknown value."""
        return self.scope.once(f"{self.address}.{name}", partial(self._attribute, name))

    def _attribute(self, name: str) -> Value:
        if name in self.block.attributes:
            value = self.evaluator.attribute(self.block.attributes[name])
            if name == "value" or _CREDENTIAL.search(name):  # The provider marks these sensitive.
                return concealed(value, self.evaluator.budget)
            # The provider computes what is set to null.
            return unknown(name) if value.data is None else value
        if name == "id" and self.block.labels[0].startswith(("azurerm_", "azapi_")):
            self.scope.deployment.identified[self.resource_id] = self
            return Value(self.resource_id)
        return Value(Secure("***")) if _CREDENTIAL.search(name) else unknown(name)


class ModuleScope:
    """One instance of a module. Each of its values is evaluated when first needed, and once."""

    def __init__(self, deployment: RootDeployment, module: Module, call: Instance | None) -> None:
        self.deployment = deployment
        self.module = module
        self.call = call
        self._values: dict[str, Value] = {}
        self._instances: dict[SourceRange, list[Instance]] = {}
        self._children: dict[tuple[SourceRange, str], ModuleScope] = {}

    @cached_property
    def evaluator(self) -> ExpressionEvaluator:
        return ExpressionEvaluator(
            budget=self.deployment.budget,
            resolve=self._resolve,
            read_file=self._read_file,
            read_template=self._read_template,
        )

    def once(self, key: str, evaluate: Callable[[], Value]) -> Value:
        if key not in self._values:
            self._values[key] = unknown("cycle")
            self._values[key] = evaluate()
        return self._values[key]

    def instances(self, block: Block) -> list[Instance]:
        """Return the copies of a resource or a module call. There is always at least one."""
        if block.span not in self._instances:
            self._instances[block.span] = [self._stand_in(block, is_off=False)]  # For a cycle.
            self._instances[block.span] = self._expanded(block)
            self.deployment.budget.spend(_STEPS_PER_INSTANCE * len(self._instances[block.span]))
        return self._instances[block.span]

    def called_module(self, call: Block) -> Module | None:
        """Return the module that a call names, or None if it is not on disk."""
        if is_local(call):
            return self.module.local_module(call)
        outer = [item.block for item in self.call.lineage] if self.call else []
        key = ".".join(block.labels[0] for block in (*outer, call))
        return self.deployment.root.downloaded_module(key)

    def child(self, call: Instance, module: Module) -> "ModuleScope":
        key = call.block.span, call.address
        if key not in self._children:
            self._children[key] = ModuleScope(self.deployment, module, call)
        return self._children[key]

    def _expanded(self, block: Block) -> list[Instance]:
        if "count" in block.attributes:
            try:
                count = int(as_number(self.evaluator.attribute(block.attributes["count"]).data))
            except EvaluationError:
                return [self._stand_in(block, is_off=False)]
            check_copies(count)
            return [
                self._instance(block, index, {"index": Value(index)}, is_off=count < 1)
                for index in range(max(count, 1))
            ]
        if "for_each" not in block.attributes:
            return [Instance(self, block, None, self.evaluator)]
        collection = self.evaluator.attribute(block.attributes["for_each"])
        if not isinstance(collection.data, list | dict):
            return [self._stand_in(block, is_off=False)]
        instances: list[Instance] = []
        for key, item in members(collection):
            key = item if isinstance(collection.data, list) else key
            # An unknown key keeps its text, so that two of them have two addresses.
            name = as_text(key.data) if isinstance(key.data, str | int) else str(len(instances))
            instances.append(self._instance(block, name, {"key": key, "value": item}))
        has_others = any(part is MORE or part is OTHERS for part in collection.data)
        if has_others or not instances:
            instances.append(self._stand_in(block, is_off=not has_others))
        return instances

    def _instance(
        self, block: Block, key: int | str, names: dict[str, Value], is_off: bool = False
    ) -> Instance:
        holder = "count" if "count" in block.attributes else "each"
        return Instance(self, block, key, self.evaluator.binding({holder: Value(names)}), is_off)

    def _stand_in(self, block: Block, is_off: bool) -> Instance:
        """Return one instance for any number of them whose keys are unknown."""
        return self._instance(block, MORE, {MORE: OTHERS}, is_off)

    def _resolve(self, name: str) -> Value:
        lookups: dict[str, Callable[[str], Value]] = {
            "var": self._variable,
            "local": self._local,
            "module": partial(self._declared, "module"),
            "data": lambda kind: Value(Reference(partial(self._declared, "data", kind))),
            "path": self._path,
        }
        lookup = lookups.get(name, partial(self._declared, "resource", name))
        return Value(Reference(lambda key: self.once(f"{name} {key}", partial(lookup, key))))

    def _variable(self, name: str) -> Value:
        declaration = next(iter(self.module.blocks("variable", name)), None)
        value = self._given(name)
        if declaration is None:
            return value or unknown(name)
        settings = declaration.attributes
        if value and value.data is None and declaration.literal("nullable") is False:
            value = None
        is_default = value is None
        if is_default and "default" in settings:
            default = Default(name, self.call.block.span if self.call else None)
            value = self.evaluator.attribute(settings["default"])._replace(default=default)
        try:
            value = converted(value or unknown(name), type_of(declaration), self.evaluator)
        except EvaluationError:
            return unknown(name)
        is_empty = value.data in (None, "", [], {})
        if is_default and is_empty and self.deployment.lacks_caller and not self.call:
            return unknown(name)
        if declaration.literal("sensitive") is True or declaration.literal("ephemeral") is True:
            return concealed(value, self.deployment.budget)
        return value

    def _given(self, name: str) -> Value | None:
        if self.call is None:
            given = self.deployment.variables
            return given.get(name, unknown(name) if MORE in given else None)
        argument = self.call.block.attributes.get(name)
        return self.call.evaluator.attribute(argument) if argument else None

    def _local(self, name: str) -> Value:
        block = self.module.locals_with(name)
        return self.evaluator.attribute(block.attributes[name]) if block else unknown(name)

    def _path(self, name: str) -> Value:
        if name != "module":
            return Value(".")
        return Value(
            Path(os.path.relpath(self.module.folder, self.deployment.root.folder)).as_posix()
        )

    def _declared(self, block_type: str, *labels: str) -> Value:
        """Return what a reference to a resource, a data source or a module call stands for."""
        block = next(iter(self.module.blocks(block_type, *labels)), None)
        if block is None:
            return unknown(labels[-1])

        def reference(instance: Instance) -> Value:
            is_module = block_type == "module"
            return Value(
                Reference(partial(self._output, instance) if is_module else instance.attribute)
            )

        instances = self.instances(block)
        if instances[0].key is None:
            return reference(instances[0])
        deployed = [instance for instance in instances if not instance.is_off]
        if "for_each" in block.attributes:
            return Value({item.key: reference(item) for item in deployed})
        return Value([OTHERS if item.key is MORE else reference(item) for item in deployed])

    def _output(self, call: Instance, name: str) -> Value:
        module = self.called_module(call.block)
        block = next(iter(module.blocks("output", name)), None) if module else None
        if module is None or block is None or "value" not in block.attributes:
            return unknown(name)
        child = self.child(call, module)
        attribute = block.attributes["value"]
        value = child.once(f"output {name}", lambda: child.evaluator.attribute(attribute))
        is_sensitive = block.literal("sensitive") is True
        return concealed(value, self.deployment.budget) if is_sensitive else value

    def _read_file(self, name: str) -> str | None:
        try:
            path = Path(self.deployment.root.folder, name).resolve()
            is_inside = path.is_relative_to(self.deployment.boundary)
            if not (is_inside and path.suffix in _READABLE_SUFFIXES and path.is_file()):
                return None
            text = read_text(str(path))
        except (InputError, OSError, ValueError, RuntimeError):
            return None
        self.deployment.budget.spend(_STEPS_PER_INSTANCE + len(text))
        return text

    def _read_template(self, name: str) -> Expression | None:
        text = self._read_file(name)
        if text is None:
            return None
        file = os.path.normpath(Path(self.deployment.root.folder, name))
        try:
            return parse_template(text, SourceRange(file, 1, 0, len(text)))
        except InputError:
            return None


def type_of(variable: Block) -> Expression | None:
    constraint = variable.attributes.get("type")
    return constraint.expression if constraint else None
