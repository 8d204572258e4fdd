"""Builds the tree of an app in Terraform source, through its modules and .tfvars files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from ...definition.errors import InputError
from ...files.documents import read_text
from ..terraform import mapping, syntax
from ..terraform.modules import is_downloaded
from ..terraform.origin import TerraformOrigin
from ..terraform.parser import parse_file
from ..terraform.resources import may_lead_to_app
from ..terraform.scope import Instance, ModuleScope, type_of
from ..terraform.values import EvaluationError
from .data_trees import file_tree
from .tree import (
    OPAQUE,
    AppTree,
    Collection,
    Document,
    DocumentSpan,
    Entry,
    Layout,
    Lookup,
    Loop,
    Node,
    OneOf,
    Parameter,
    Scalar,
    Selection,
    key_of,
    list_of,
    object_of,
)

Bound = Mapping[str, Node]

_HOLDS_TEXT = {"string": True, "number": False}
_TAKES_TEXT = {"tostring": False, "tonumber": True}
_APP_TYPES = (mapping.APP, mapping.JOB)


def terraform_app(origin: TerraformOrigin, variable_files: Sequence[str]) -> AppTree:
    """Return the tree. The variable files are those of its environment; later ones win."""
    trees = _Trees(variable_files)
    instances = [part.instance for part in reversed(origin.parts)]
    scopes = [step.scope for step in instances[-1].lineage]
    is_azurerm = instances[0].block.labels[0] in _APP_TYPES
    bodies = [trees.instance(item, "body") for item in instances]
    # An azapi update has the last word on an app that azurerm declares.
    roots = [
        body if is_azurerm else Selection(body, "body")
        for body, item in zip(bodies, instances, strict=True)
        if is_azurerm == (item.block.labels[0] in _APP_TYPES)
    ]
    bystanders = [node for scope in scopes for node in trees.bystanders(scope, instances)]
    return AppTree(OneOf(roots), bystanders, is_azurerm)


class _Trees:
    def __init__(self, variable_files: Sequence[str]) -> None:
        self._variable_files = variable_files
        self._document = cache(lambda path: Document(path, read_text(path), "hcl"))
        self._variable = cache(self._build_variable)
        self._local = cache(self._build_local)
        self._values_in = cache(self._read_values)

    def instance(self, instance: Instance, layout: Layout) -> Node:
        """Return the block of a resource or a module call, as one copy of it sees it."""
        scope, block = instance.scope, instance.block
        key = instance.key if type(instance.key) in (str, int) else None
        bound: Bound = {"count": object_of(index=OPAQUE if key is None else Scalar(key))}
        if for_each := block.attributes.get("for_each"):
            value = Selection(self._node(for_each.expression, scope, {}), key)
            bound = {"each": object_of(value=value, key=OPAQUE if key is None else Scalar(key))}
        return self._block(block, scope, bound, layout)

    def bystanders(self, scope: ModuleScope, own: Sequence[Instance]) -> Iterator[Node]:
        """Yield the resources and the module calls of a module in which no app can be read."""
        blocks = [
            block
            for block in scope.module.blocks("resource")
            if block.labels[0] not in _APP_TYPES and all(block != item.block for item in own)
        ]
        for call in scope.module.calls:
            module = scope.called_module(call)
            if not (module and may_lead_to_app(module)):
                blocks.append(call)
        for block in blocks:
            if not mapping.is_app_or_job(block.literal("type")):
                yield self.instance(Instance(scope, block, None, scope.evaluator), "body")

    def _span(self, span: syntax.SourceRange) -> DocumentSpan | None:
        if is_downloaded(span.file) or not Path(span.file).is_file():
            return None
        return DocumentSpan(self._document(span.file), span.start, span.end)

    def _block(
        self, block: syntax.Block, scope: ModuleScope | None, bound: Bound, layout: Layout
    ) -> Node:
        entries = [
            Entry(name, self._node(item.expression, scope, bound), self._span(item.span))
            for name, item in block.attributes.items()
        ]
        entries += (
            Entry(item.generated_type, self._blocks(item, scope, bound), self._span(item.span))
            for item in block.blocks
        )
        entries.sort(key=lambda entry: entry.span.start if entry.span else 0)
        return Collection(entries, span=self._span(block.span), layout=layout)

    def _blocks(self, block: syntax.Block, scope: ModuleScope | None, bound: Bound) -> Node:
        """Return the list that a nested block, or a dynamic one, adds to its type."""
        if block.type != "dynamic":
            return list_of(self._block(block, scope, bound, "body"))
        content = next((item for item in block.blocks if item.type == "content"), None)
        if content is None or "for_each" not in block.attributes:
            return OPAQUE
        named = block.attributes.get("iterator")
        iterator = "".join(named.expression.path) if named else block.generated_type
        return Loop(
            self._node(block.attributes["for_each"].expression, scope, bound),
            lambda it: self._block(
                content, scope, {**bound, iterator: object_of(value=it)}, "body"
            ),
        )

    def _node(self, expression: syntax.Expression, scope: ModuleScope | None, bound: Bound) -> Node:
        node = partial(self._node, scope=scope, bound=bound)
        match expression:
            case syntax.Literal(span, value):
                return Scalar(value, self._span(span))
            case syntax.Name(_, name):
                return bound.get(name, OPAQUE)
            case syntax.Index() if scope and len(path := expression.path) == 2:
                if lookup := {"var": self._variable, "local": self._local}.get(path[0]):
                    return Lookup(partial(lookup, scope, path[1]))
                return Selection(node(expression.target), self._key(expression.key, scope, bound))
            case syntax.Index(_, target, key):
                return Selection(node(target), self._key(key, scope, bound))
            case syntax.Tuple(span, items):
                entries = [Entry(None, node(item), self._span(item.span)) for item in items]
                return Collection(entries, is_list=True, span=self._span(span))
            case syntax.Object(span, pairs):
                entries = [
                    Entry(str(key_of(node(key))), node(item), self._span(_across(key, item)))
                    for key, item in pairs
                ]
                return Collection(entries, span=self._span(span))
            case syntax.Conditional(_, _, if_true, if_false):
                return OneOf([node(if_true), node(if_false)])
            case syntax.For(_, names, collection, value):
                body = partial(self._node, value, scope)
                return Loop(node(collection), lambda item: body({**bound, names[-1]: item}))
            case syntax.FunctionCall():
                return self._call(expression, scope, bound)
        return OPAQUE

    def _key(
        self, key: syntax.Expression, scope: ModuleScope | None, bound: Bound
    ) -> str | int | None:
        if key.path in (["each", "key"], ["count", "index"]):
            names = bound.get(key.path[0])
            entries = names.entries if isinstance(names, Collection) else ()
            return next((key_of(it.value) for it in entries if it.key == key.path[1]), None)
        return key_of(self._node(key, scope, bound))

    def _call(self, call: syntax.FunctionCall, scope: ModuleScope | None, bound: Bound) -> Node:
        arguments = [self._node(item, scope, bound) for item in call.arguments]
        if call.spreads:
            arguments[-1] = Selection(arguments[-1], None)
        match call.function, arguments:
            case "lookup", [holder, key, *default]:
                return OneOf([Selection(holder, key_of(key)), *default])
            case "flatten" | "one" | "element", [items, *_]:
                return OneOf([Selection(items, None), items])
            case ("file", [_]) if scope:
                return Lookup(partial(_loaded, call.arguments[0], scope))
            case "length" | "keys" | "can" | "contains", _:
                return OPAQUE
        return OneOf(arguments, _TAKES_TEXT.get(call.function))

    def _build_local(self, scope: ModuleScope, name: str) -> Node:
        block = scope.module.locals_with(name)
        return self._node(block.attributes[name].expression, scope, {}) if block else OPAQUE

    def _build_variable(self, scope: ModuleScope, name: str) -> Node:
        declaration = next(iter(scope.module.blocks("variable", name)), None)
        if declaration is None:
            return OPAQUE
        if scope.call:
            options = [Selection(self.instance(scope.call, "arguments"), name)]
        else:
            # A value is added to the environment's own file, and to no file that others share.
            given = scope.deployment.variables.get(name)
            paths = [given.entry.file] if given and given.entry else []
            paths += reversed(self._variable_files)
            paths += map(str, Path(scope.module.folder).glob("*.tfvars.json")) if given else ()
            options = [Selection(self._values_in(path), name) for path in paths]
        default, constraint = declaration.attributes.get("default"), type_of(declaration)
        written = self._node(default.expression, None, {}) if default else OPAQUE
        holds_text = _HOLDS_TEXT.get("".join(constraint.path)) if constraint else None
        return OneOf([Parameter(OneOf(options), written, holds_text), self._optional(constraint)])

    def _optional(self, constraint: syntax.Expression | None) -> Node:
        """Return the defaults of a type's optional attributes, in the shape of its values."""
        match constraint:
            case syntax.FunctionCall(_, "optional", [inner, *default]):
                return OneOf([*(self._node(it, None, {}) for it in default), self._optional(inner)])
            case syntax.FunctionCall(_, "list" | "set" | "map", [inner]):
                return Loop(OPAQUE, lambda _: self._optional(inner))
            case syntax.FunctionCall(_, "object", [syntax.Object(_, fields)]):
                keys = (str(key_of(self._node(key, None, {}))) for key, _ in fields)
                types = (self._optional(inner) for _, inner in fields)
                return Collection(list(map(Entry, keys, types)))
        return OPAQUE

    def _read_values(self, path: str) -> Node:
        if path.endswith(".json"):
            return file_tree(path)
        with suppress(InputError):
            return self._block(parse_file(read_text(path), path), None, {}, "file")
        return OPAQUE


def _across(first: syntax.Expression, last: syntax.Expression) -> syntax.SourceRange:
    return first.span._replace(end=last.span.end)


def _loaded(name: syntax.Expression, scope: ModuleScope) -> Node:
    with suppress(EvaluationError):
        if type(path := scope.evaluator.value(name).data) is str and not is_downloaded(path):
            if scope.evaluator.read_file(path) is not None:
                return file_tree(os.path.normpath(Path(scope.deployment.root.folder, path)))
    return OPAQUE
