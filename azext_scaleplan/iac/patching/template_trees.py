"""Builds the tree of an app in Bicep or an ARM template, through its modules and parameters."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from ...definition.arm import Json, dig
from ..bicep.source import BicepFile, HoldsApp
from ..shapes import APP_OR_JOB
from ..templates import syntax
from ..templates.reading import JsonLocator, TemplateOrigin
from ..templates.scope import DEPLOYMENT, declared_resources
from ..templates.syntax import Call, ExpressionError
from ..templates.walk import WrittenResource
from .bicep_syntax import SpanParser, assignment, body_of
from .data_trees import DataFile, file_tree
from .tree import (
    OPAQUE,
    AppTree,
    Collection,
    DocumentSpan,
    Entry,
    Lookup,
    Loop,
    Node,
    OneOf,
    Parameter,
    Scalar,
    Selection,
    key_of,
    list_of,
    member,
)

# It returns what a caller or a parameter file gives for a parameter.
Given = Callable[[str], Node]

_HOLDS_TEXT = {"string": True, "int": False}
_TAKES_TEXT = {"string": False, "int": True, "json": True, "float": True}
_TYPE = re.compile(r"\s*(\w*)")


def template_app(origin: TemplateOrigin) -> AppTree:
    locator, trail = origin.template.locator, origin.trail
    written = list(locator.written(trail)) if isinstance(locator, BicepFile) else []
    data = DataFile(locator.source) if isinstance(locator, JsonLocator) else None
    given, root, bystanders = _outermost_parameters(origin), OPAQUE, list[Node]()
    scope: _Scope = _JsonScope({}, given, data)
    for index, step in enumerate(trail):
        if index < len(written):
            file, declaration = written[index]
            scope = _BicepScope(file, given, step)
            body = scope.node(body_of(file, declaration))
            given = partial(member, body, "params")
        else:
            # A nested template with the outer scope has no parameters of its own.
            is_outer = index > 0 and step.scope is trail[index - 1].scope
            outer = scope.given if is_outer else given
            scope = _JsonScope(step.scope.template, outer, data, step)
            body = scope.written(_without_template(step.resource))
            given = partial(_entry_value, member(body, "properties", "parameters"))
        bystanders += scope.bystanders()
    return AppTree(body if trail else root, bystanders)


def _without_template(resource: Json) -> Json:
    if str(dig(resource, "type")).lower() != DEPLOYMENT:
        return resource
    return {"properties": {"parameters": dig(resource, "properties", "parameters")}}


def _entry_value(parameters: Node, name: str) -> Node:
    return member(parameters, name, "value")


def _outermost_parameters(origin: TemplateOrigin) -> Given:
    holders: list[Given] = []
    for source in reversed(origin.given.sources):
        document = source.documents[0]
        tree = DataFile(source).tree(document.get("parameters", document))
        holders.append(partial(_entry_value, tree))
    file = origin.template.locator
    if isinstance(file, BicepFile) and file.is_parameter_file:
        holders.append(partial(member, _parameter_file(file)))
    return lambda name: OneOf([holder(name) for holder in holders])


def _parameter_file(file: BicepFile) -> Node:
    scope = _BicepScope(file, lambda _: OPAQUE)
    entries = [assignment(file, item) for item in file.declared("param")]
    span = DocumentSpan(SpanParser(file, 0).document, 0, len(file.text))
    bases = filter(None, (file.linked(item.target) for item in file.declared("extends")))
    own = scope.node(Collection(entries, span=span, layout="file"))
    return OneOf([own, *(Lookup(partial(_parameter_file, base)) for base in bases)])


class _Scope:
    """Turns the expressions of one template into trees."""

    def __init__(self, given: Given, step: WrittenResource | None) -> None:
        self.given = given
        self._indexes = {name: index for (_, name), index in step.bound.items()} if step else {}
        self._lookup = cache(self.lookup)

    def lookup(self, kind: str, name: str) -> Node:
        """Return what a name among the "parameters" or the "variables" stands for."""
        raise NotImplementedError

    def bystanders(self) -> Iterator[Node]:
        """Yield the resources that are no app and hold none."""
        raise NotImplementedError

    def loaded(self, path: str) -> Node:
        return OPAQUE

    def node(self, expression: Any, bound: Mapping[str, Node] | None = None) -> Node:
        bound = bound or {}
        match expression:
            case Collection():
                entries = [
                    it._replace(value=self.node(it.value, bound)) for it in expression.entries
                ]
                return replace(expression, entries=entries)
            case Scalar() | OneOf():
                return expression
            case syntax.Member(holder, key):
                return Selection(self.node(holder, bound), key_of(self.node(key, bound)))
            case Call("map", (items, Call("lambda", (name, *_, body)))):
                return Loop(
                    self.node(items, bound), lambda it: self.node(body, {**bound, str(name): it})
                )
            case Call(name, arguments):
                return self._call(name, [self.node(item, bound) for item in arguments], bound)
        return Scalar(expression)

    def _call(self, function: str, arguments: list[Node], bound: Mapping[str, Node]) -> Node:
        first = key_of(arguments[0]) if arguments else None
        match function, arguments:
            case ("parameters" | "variables", _) if isinstance(first, str):
                return Lookup(partial(self._lookup, function, first))
            case "lambdavariables", _:
                return bound.get(str(first), OPAQUE)
            case "copyindex", [] | [Scalar(str())]:
                index = self._indexes.get(str(first or "").lower(), self._indexes.get(""))
                return Scalar(index) if isinstance(index, int) else OPAQUE
            case "loadjsoncontent" | "loadyamlcontent", [Scalar(str() as path)]:
                return Lookup(partial(self.loaded, path))
            case "if", [_, *branches]:
                return OneOf(branches)
            case "tryget", [holder, *keys]:
                for key in keys:
                    holder = Selection(holder, key_of(key))
                return holder
            case "shallowmerge" | "flatten" | "first" | "last", [items]:
                return Selection(items, None)
            case "createarray", _:
                return list_of(*arguments)
            case "createobject", _:
                pairs = zip(arguments[::2], arguments[1::2], strict=False)
                return Collection([Entry(str(key_of(key)), value) for key, value in pairs])
            case "format", [_, *values]:
                return OneOf(values, holds_text=False)
            case "readenvironmentvariable" | "reference" | "length" | "empty" | "contains", _:
                return OPAQUE
        return OneOf(arguments, _TAKES_TEXT.get(function))


class _BicepScope(_Scope):
    def __init__(self, file: BicepFile, given: Given, step: WrittenResource | None = None) -> None:
        super().__init__(given, step)
        self._file = file

    def lookup(self, kind: str, name: str) -> Node:
        file = self._file
        first, _, rest = name.partition(".")
        target, original = file.imports.get(first, ("", None))
        if imported := target and file.linked(target):
            return _BicepScope(imported, self.given).lookup(kind, original or rest)
        item = next((it for it in file.declared("var", "param") if it.symbol == name), None)
        if item is None:
            return OPAQUE
        value = self.node(assignment(file, item).value)
        if item.keyword == "var" or file.is_parameter_file:
            return value
        declared = _TYPE.match(file.text, item.offset)
        return Parameter(self.given(name), value, _HOLDS_TEXT.get(declared[1] if declared else ""))

    def loaded(self, path: str) -> Node:
        file = self._file.linked(path)
        return file_tree(file.path) if file else OPAQUE

    def bystanders(self) -> Iterator[Node]:
        for item in self._file.declared("resource", "module"):
            module = self._file.linked(item.target)
            if (module.holds_app if module else self._file.verdict_on(item)) < HoldsApp.PLAINLY:
                yield self.node(body_of(self._file, item))


class _JsonScope(_Scope):
    def __init__(
        self,
        template: Json,
        given: Given,
        data: DataFile | None,
        step: WrittenResource | None = None,
    ) -> None:
        super().__init__(given, step)
        self._template = template
        # There is none for a template that the compiler made of a registry's module.
        self._data = data or DataFile(None)

    def written(self, value: Any) -> Node:
        return self._with_expressions(self._data.tree(value))

    def _with_expressions(self, node: Node) -> Node:
        if isinstance(node, Scalar) and isinstance(text := node.value, str):
            try:
                return self.node(syntax.parse(text)) if syntax.is_expression(text) else node
            except ExpressionError:
                return OPAQUE
        if not isinstance(node, Collection):
            return node
        entries = [it._replace(value=self._with_expressions(it.value)) for it in node.entries]
        return replace(node, entries=[*entries, *_copied(entries)])

    def lookup(self, kind: str, name: str) -> Node:
        if kind == "variables":
            return Selection(self.written(dig(self._template, kind)), name)
        declaration = dig(self._template, kind, name)
        entries = self.written(declaration)
        written = entries.entries if isinstance(entries, Collection) else ()
        default = next(
            (it.value for it in written if str(it.key).lower() == "defaultvalue"), OPAQUE
        )
        holds_text = _HOLDS_TEXT.get(str(dig(declaration, "type")).lower())
        return Parameter(self.given(name), default, holds_text)

    def bystanders(self) -> Iterator[Node]:
        for _, resource in declared_resources(self._template):
            if not re.search(APP_OR_JOB, repr(resource), re.IGNORECASE):
                yield self.written(_without_template(resource))


def _copied(entries: list[Entry]) -> Iterator[Entry]:
    """Yield the list that each `copy` loop among an object's entries makes."""
    for key, loops, span in entries:
        for loop in loops.entries if key == "copy" and isinstance(loops, Collection) else ():
            parts = loop.value.entries if isinstance(loop.value, Collection) else ()
            for name in (key_of(part.value) for part in parts if part.key == "name"):
                yield Entry(str(name), list_of(Selection(loop.value, "input")), span)
