"""Translates Bicep source to an ARM template, for what the compiler refuses as a whole.

That is a .bicepparam file that needs its pipeline, a pasted fragment, and a template with one
part that is missing. What is not understood becomes an unknown value.
"""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...definition.arm import Json
from ...definition.errors import InputError
from ...definition.unknown import MORE, hole
from ...files.documents import parse
from ..templates.limits import Budget
from ..templates.scope import DEPLOYMENT, Scope
from ..templates.syntax import Call, Constant, ExpressionError
from .source import BicepDeclaration, BicepFile, BicepFiles, HoldsApp
from .syntax import Body, Parser

_NAMESPACE = "bicep"
_SIGNATURE = re.compile(r"\s*\(([^()]*)\)")
_TYPE = re.compile(r"\s*(\w*)")


def translated(file: BicepFile, done: dict[BicepFile, Json | None] | None = None) -> Json | None:
    """Return the file as a template. It is None for a module that deploys itself."""
    done = {} if done is None else done
    if file not in done:
        done[file] = None
        done[file] = _document(file) if file.is_json else _template(file, done)
    return done[file]


def parameter_values(file: BicepFile) -> Json:
    """Return the values of a .bicepparam file, by their names in lower case."""
    values: Json = {}
    for item in file.declared("extends"):
        if not (base := file.linked(item.target)):
            raise InputError(f"{file.path} extends a file that cannot be read.")
        values |= parameter_values(base)
    symbols = _Symbols(file, _Definitions())
    names = {item.symbol.lower(): symbols.value(item.symbol) for item in file.declared("param")}
    scope = symbols.definitions.scope()
    return values | {name: scope.value(item, strict=False) for name, item in names.items()}


def fragment_value(text: str, name: str) -> Any:
    """Return the value of one expression, in which every name is unknown."""
    symbols = _Symbols(BicepFile(name, "", BicepFiles()), _Definitions())
    expression = Parser(text, 0, symbols).whole()
    return symbols.definitions.scope().value(expression)


class _Definitions:
    """The variables and functions that a template uses, from its own file or an imported one."""

    def __init__(self) -> None:
        self.variables: Json = {}
        self.functions: Json = {}
        self._keys: dict[tuple[BicepFile, str], str] = {}

    def key_of(self, file: BicepFile, symbol: str, table: Json, define: Callable[[], Any]) -> str:
        """Return a name that differs from all others in more than its case, as ARM needs."""
        if (file, symbol) not in self._keys:
            key = self._keys[file, symbol] = f"{symbol.lower()}#{len(self._keys)}"
            table[key] = _or_unknown(define, symbol)
        return self._keys[file, symbol]

    def sections(self) -> Json:
        functions = [{"namespace": _NAMESPACE, "members": self.functions}]
        return {"variables": self.variables, "functions": functions}

    def scope(self) -> Scope:
        return Scope(self.sections(), {}, Budget())


class _Symbols:
    def __init__(self, file: BicepFile, definitions: _Definitions) -> None:
        self.definitions = definitions
        self._file = file
        kinds = ("param", "var", "resource", "existing", "module", "func")
        self._declared = {item.symbol: item for item in reversed(file.declared(*kinds))}

    def parser(self, item: BicepDeclaration) -> Parser:
        return Parser(self._file.text, item.offset, self)

    def assigned(self, item: BicepDeclaration) -> Any:
        parser = self.parser(item)
        parser.skip_type()
        return parser.assigned()

    def body(self, item: BicepDeclaration) -> Body:
        try:
            start = self._file.text.index("=", item.offset) + 1
            body = Parser(self._file.text, start, self).body(item.symbol)
        except (ExpressionError, ValueError):
            body = Body(None, None, None)
        unknown = dict.fromkeys(("name", "properties", "params"), hole(item.symbol))
        return body if isinstance(body.properties, dict) else body._replace(properties=unknown)

    def is_namespace(self, name: str) -> bool:
        if name in self._file.imports:
            return self._file.imports[name][1] is None
        return name in ("az", "sys") and name not in self._declared

    def value(self, name: str) -> Any:
        if imported := self._imported(name):
            return imported[0].value(imported[1])
        item = self._declared.get(name)
        if item is None:
            return hole(name)
        if item.keyword == "module":
            return Call("reference", (name,))
        if item.keyword == "param" and not self._file.is_parameter_file:
            return Call("parameters", (name,))
        define = self._resource if item.target else self.assigned
        table = self.definitions.variables
        key = self.definitions.key_of(self._file, name, table, lambda: define(item))
        return Call("variables", (key,))

    def call(self, name: str, arguments: tuple[Any, ...]) -> Any:
        if imported := self._imported(name):
            return imported[0].call(imported[1], arguments)
        if (item := self._declared.get(name)) and item.keyword == "func":
            table = self.definitions.functions
            key = self.definitions.key_of(self._file, name, table, lambda: self._function(item))
            return Call(f"{_NAMESPACE}.{key}", arguments)
        if name.partition(".")[0] in self._file.imports:
            return hole(name)
        name = name.rpartition(".")[2].lower()
        if name == "any" and arguments:
            return arguments[0]
        if name == "getsecret":
            return Call("list", (name,))
        if name == "readenvironmentvariable" and arguments and type(arguments[0]) is str:
            return _environment_variable(*arguments[:2])
        if name.startswith("load") and len(arguments) == 1 and type(arguments[0]) is str:
            return self._loaded(name, arguments[0])
        return Call(name, arguments)

    def _imported(self, name: str) -> "tuple[_Symbols, str] | None":
        first, _, rest = name.partition(".")
        target, original = self._file.imports.get(first, ("", None))
        file = self._file.linked(target)
        return (_Symbols(file, self.definitions), original or rest) if file else None

    def _resource(self, item: BicepDeclaration) -> Any:
        """Return what other declarations can read of a resource."""
        body = self.body(item)
        if body.count is not None:
            return hole(item.symbol)
        name = body.properties.get("name")
        resource_id = Call("resourceid", (item.target.partition("@")[0], name))
        state = Call("reference", (item.symbol,))
        return {"name": name, "id": resource_id, "properties": state, MORE: MORE}

    def _function(self, item: BicepDeclaration) -> Json:
        signature = _SIGNATURE.match(self._file.text, item.offset)
        names = re.findall(r"(?:^|,)\s*(\w+)\s", signature[1] if signature else "")
        bound = {name: Call("parameters", (name,)) for name in names}
        parser = Parser(self._file.text, item.offset, self, bound)
        parser.skip_type()
        output = _or_unknown(parser.assigned, item.symbol)
        return {"parameters": [{"name": name} for name in names], "output": {"value": output}}

    def _loaded(self, function: str, path: str) -> Any:
        file = self._file.linked(path)
        if file and function == "loadtextcontent":
            return Constant(file.text)
        is_data = function in ("loadjsoncontent", "loadyamlcontent")
        document = _document(file) if file and is_data else None
        return hole(function) if document is None else Constant(document)


def _environment_variable(name: str, default: Any = "") -> Any:
    """Return its value here. An empty default only keeps the compiler quiet, so it is no value."""
    if name in os.environ:
        return Constant(os.environ[name])
    return hole(name) if default == "" else default


def _or_unknown(read: Callable[[], Any], name: str) -> Any:
    try:
        return read()
    except ExpressionError:
        return hole(name)


def _document(file: BicepFile) -> Any:
    try:
        return next(iter(parse(file.text, file.path).documents), None)
    except InputError:
        return None


def _template(file: BicepFile, done: dict[BicepFile, Json | None]) -> Json:
    symbols = _Symbols(file, _Definitions())
    resources = {}
    for item in (*file.declared("resource"), *file.declared("module")):
        properties, condition, count = symbols.body(item)
        if item.keyword == "resource":
            kind, _, version = item.target.partition("@")
            resource = {**properties, "type": kind, "apiVersion": version}
        else:
            resource = _deployment(properties, _module_template(file, item, done))
        loop = None if count is None else {"name": item.symbol, "count": count}
        resources[item.symbol] = {**resource, "condition": condition, "copy": loop}
    return {
        "languageVersion": "2.0",
        "parameters": {
            item.symbol: _parameter(file, item, symbols) for item in file.declared("param")
        },
        "resources": resources,
        "outputs": {
            item.symbol: {"value": _or_unknown(partial(symbols.assigned, item), item.symbol)}
            for item in file.declared("output")
        },
        **symbols.definitions.sections(),
    }


def _module_template(
    file: BicepFile, item: BicepDeclaration, done: dict[BicepFile, Json | None]
) -> Json | None:
    if module := file.linked(item.target):
        return translated(module, done)
    # For a module that only may hold an app, the compiler's error is warning enough.
    return None if file.verdict_on(item) is HoldsApp.PLAINLY else {}


def _deployment(module: Json, template: Json | None) -> Json:
    given = module.get("params", {})
    if isinstance(given, dict):
        parameters: Any = {name: {"value": value} for name, value in given.items()}
    else:
        entry = {"value": Call("lambdavariables", ("value",))}
        parameters = Call("mapvalues", (given, Call("lambda", ("value", entry))))
    return {"type": DEPLOYMENT, "properties": {"template": template, "parameters": parameters}}


def _parameter(file: BicepFile, item: BicepDeclaration, symbols: _Symbols) -> Json:
    word = _TYPE.match(file.text, item.offset)
    kind = word[1] if word and not file.text.startswith("[", word.end()) else "array"
    parser = symbols.parser(item)
    declaration: Json = {"type": f"secure{kind}" if item.is_secure else kind}
    declaration["nullable"] = _or_unknown(parser.skip_type, item.symbol) == "?"
    if parser.is_assigned():
        declaration["defaultValue"] = _or_unknown(parser.assigned, item.symbol)
    return declaration
