"""Evaluates values in one template: its parameters, variables, functions and loops."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from ...definition.arm import Json, dig, reach, states
from ...definition.unknown import MORE, Secure, Unknown, concealed, either, hole, is_filled, marked
from . import functions
from .collections import FIRST_LAMBDA, member
from .limits import Budget, check_copies
from .parameters import as_type
from .syntax import Call, Constant, Expression, ExpressionError, Member, is_expression, parse
from .values import opaque

DEPLOYMENT = "microsoft.resources/deployments"

# The loop indexes, lambda variables and function parameters in force, by kind and name.
Bindings = Mapping[tuple[str, str], Any]
Supplied = Mapping[str, Callable[[], Any]]

_UNBOUND: Bindings = {}


def _by_name(section: Any) -> Json:
    return {key.lower(): value for key, value in section.items()} if type(section) is dict else {}


class Scope:
    """Everything is evaluated when first needed, so what does not bear on an app costs nothing."""

    def __init__(
        self, template: Json, supplied: Supplied, budget: Budget, outer: "Scope | None" = None
    ) -> None:
        self.template = template
        self.budget = budget
        self._supplied = supplied
        self._parameters = _by_name(dig(template, "parameters"))
        self._variables = _by_name(dig(template, "variables"))
        self._is_outermost = outer is None
        # For each evaluation under way, the outermost template's parameters that it has read.
        self._reads: list[set[str]] = outer._reads if outer else [set()]
        self._memory: dict[tuple[str, str], tuple[Any, set[str]]] = {}
        self._pending: set[tuple[str, str]] = set()

    def value(self, value: Any, bound: Bindings = _UNBOUND, strict: bool = True) -> Any:
        """Evaluate it. Unless `strict`, a faulty expression outside a scale block is unknown."""
        if isinstance(value, str):
            return self._text(value, bound, strict)
        if isinstance(value, tuple):
            return self._expression(value, bound, strict)
        if isinstance(value, list):
            return [self.value(item, bound, strict) for item in value]
        if not isinstance(value, dict):
            return value
        self.budget.spend(1)
        found: Json = {}
        for key, item in value.items():
            if key == "copy" and _is_loops(item):
                found |= {loop["name"]: self._loop(loop, bound, strict) for loop in item}
            else:
                name = self._text(key, bound, strict) if key[:1] == "[" else key
                name = name if isinstance(name, str) else hole("key")
                found[name] = self.value(item, bound, strict or key == "scale")
        return found

    def traced(self, compute: Callable[[], Any]) -> tuple[Any, set[str]]:
        """Return the result, and the parameters of the outermost template that it depends on."""
        self._reads.append(set())
        try:
            return compute(), self._reads[-1]
        finally:
            self._reads.pop()

    def copies(self, loop: Any, bound: Bindings, is_resource: bool = False) -> Iterator[Bindings]:
        """Yield the bindings of each copy. If the count is unknown, one copy stands for all."""
        count = functions.apply("int", [self.value(dig(loop, "count"), bound)])
        check_copies(count if type(count) is int else 0)
        name = str(dig(loop, "name")).lower()
        # In the loop of a resource, copyIndex needs no name.
        names = (name, "") if is_resource else (name,)
        for index in range(count) if type(count) is int else [hole("index")]:
            self.budget.spend(1)
            yield {**bound, **{("index", name): index for name in names}}

    def nested(self, deployment: Json, template: Json, bound: Bindings) -> "Scope | None":
        """Return the scope of a nested template, or None if it is evaluated in this one."""
        stated = dig(deployment, "properties", "expressionEvaluationOptions", "scope")
        default = "inner" if dig(self.template, "languageVersion") else "outer"
        if str(stated or default).lower() != "inner":
            return None
        entries = dig(deployment, "properties", "parameters")
        if isinstance(entries, str | Call):
            entries = self.value(entries, bound)
            names = _by_name(dig(template, "parameters"))
            supplied = {name: partial(_passed, reach(entries, name)) for name in names}
        else:
            supplied = {
                name: partial(lambda entry: _passed(self.value(entry, bound)), entry)
                for name, entry in _by_name(entries).items()
            }
        return Scope(template, supplied, self.budget, self)

    def _text(self, text: str, bound: Bindings, strict: bool) -> Any:
        if text[:1] != "[" or isinstance(text, Unknown):
            return marked(text)
        if not is_expression(text):
            return marked(text[1:] if text[:2] == "[[" and text[-1] == "]" else text)
        return self._expression(text, bound, strict)

    def _expression(self, written: Any, bound: Bindings, strict: bool) -> Any:
        """Evaluate the text of an expression, or one that was parsed from Bicep."""
        try:
            return self._evaluate(parse(written) if isinstance(written, str) else written, bound)
        except ExpressionError:
            if strict:
                raise
            return hole("expression")

    def _loop(self, loop: Json, bound: Bindings, strict: bool) -> list[Any]:
        copies = list(self.copies(loop, bound))
        items = [self.value(dig(loop, "input"), copy, strict) for copy in copies]
        key = "index", str(dig(loop, "name")).lower()
        return [*items, MORE] if copies and isinstance(copies[0][key], Unknown) else items

    def _evaluate(self, node: Expression, bound: Bindings) -> Any:
        if isinstance(node, Member):
            holder, key = self._evaluate(node.holder, bound), self._evaluate(node.key, bound)
            return member(holder, key)
        if isinstance(node, Constant):
            return node.value
        if not isinstance(node, Call):
            return node if isinstance(node, str) else self.value(node, bound)
        self.budget.spend(1)
        name, arguments = node
        if name == "if" and len(arguments) == 3:
            return self._choose(*arguments, bound=bound)
        if name == "lambda":
            raise ExpressionError("a lambda stands where a value belongs")
        split = FIRST_LAMBDA.get(name, len(arguments))
        values = [self._evaluate(argument, bound) for argument in arguments[:split]]
        values += [self._function(argument, bound) for argument in arguments[split:]]
        if name in ("parameters", "variables", "lambdavariables") and len(values) == 1:
            return self._lookup(name, values[0], bound)
        if name == "copyindex":
            return self._copy_index(values, bound)
        if name == "reference" and values:
            return self._reference(values[0])
        if name in self._functions:
            return self._call_own(self._functions[name], values)
        if name.startswith("list"):
            return opaque("", Secure(f"{name} {values[0] if values else ''}"))
        if name not in functions.SHALLOW:
            self.budget.weigh(values)
        return functions.apply(name, values)

    def _choose(self, test: Expression, *branches: Expression, bound: Bindings) -> Any:
        verdict = self._evaluate(test, bound)
        if isinstance(verdict, bool):
            return self._evaluate(branches[not verdict], bound)
        values = [self._evaluate(branch, bound) for branch in branches]
        self.budget.weigh(values)
        return either(*values)

    def _function(self, node: Expression, bound: Bindings) -> Any:
        if isinstance(node, Call) and node.name == "lambda" and node.arguments:
            return partial(self._call_lambda, node.arguments, bound)
        return self._evaluate(node, bound)

    def _call_lambda(self, parts: tuple[Expression, ...], bound: Bindings, *values: Any) -> Any:
        names = (("lambdavariables", str(name).lower()) for name in parts[:-1])
        self.budget.spend(1)
        return self._evaluate(parts[-1], {**bound, **dict(zip(names, values, strict=False))})

    @cached_property
    def _functions(self) -> Json:
        spaces = dig(self.template, "functions")
        return {
            f"{dig(space, 'namespace')}.{name}".lower(): function
            for space in (spaces if isinstance(spaces, list) else ())
            for name, function in _by_name(dig(space, "members")).items()
        }

    def _call_own(self, function: Any, values: list[Any]) -> Any:
        declared = dig(function, "parameters")
        declared = declared if isinstance(declared, list) else []
        names = (("parameters", str(dig(item, "name")).lower()) for item in declared)
        return self.value(dig(function, "output", "value"), dict(zip(names, values, strict=False)))

    def _copy_index(self, values: list[Any], bound: Bindings) -> Any:
        name = values.pop(0).lower() if values and type(values[0]) is str else ""
        if ("index", name) not in bound:
            raise ExpressionError("copyIndex is used outside its loop")
        return functions.apply("add", [bound["index", name], values[0] if values else 0])

    def _lookup(self, kind: str, name: Any, bound: Bindings) -> Any:
        if type(name) is not str:
            return opaque(kind, name)
        key = kind, name.lower()
        if key in bound:
            return bound[key]
        return self._once(key, self._parameter if kind == "parameters" else self._variable, name)

    def _once(self, key: tuple[str, str], compute: Callable[[Any], Any], subject: Any) -> Any:
        if key not in self._memory:
            if key in self._pending:
                raise ExpressionError(f"its {key[0]} refer to each other in a circle")
            self._pending.add(key)
            try:
                self._memory[key] = self.traced(partial(compute, subject))
            finally:
                self._pending.remove(key)
        value, reads = self._memory[key]
        self._reads[-1] |= reads
        return value

    def _parameter(self, name: str) -> Any:
        declaration = self._parameters.get(name.lower())
        if not isinstance(declaration, dict):
            raise ExpressionError("an expression uses a parameter that is not declared")
        if self._is_outermost:
            self._reads[-1].add(name)
        declared = str(self._facet(declaration, "type")).lower()
        supplier = self._supplied.get(name.lower())
        value = as_type(name, supplier(), declared) if supplier else None
        if value is None and states(declaration, "defaultValue"):
            value = self.value(dig(declaration, "defaultValue"))
        elif value is None and not supplier and self._facet(declaration, "nullable") is not True:
            value = hole(name)
        elif type(value) is Unknown and value[:1] != "{" and not is_filled(value):
            value = hole(name)  # A placeholder's own text may have a credential for a default.
        if declared.startswith("secure"):
            self.budget.weigh(value)
            return concealed(value)
        return value

    def _facet(self, declaration: Any, key: str) -> Any:
        """Return a part of a parameter's type, which may be one of the template's definitions."""
        for _ in range(10):
            target = dig(declaration, "$ref")
            if dig(declaration, key) is not None or not isinstance(target, str):
                break
            declaration = dig(self.template, *target.split("/")[1:])
        return dig(declaration, key)

    def _variable(self, name: str) -> Any:
        loops = self._variables.get("copy", [])
        for loop in loops if _is_loops(loops) else ():
            if loop["name"].lower() == name.lower():
                return self._loop(loop, _UNBOUND, strict=True)
        if name.lower() not in self._variables:
            raise ExpressionError("an expression uses a variable that is not declared")
        return self.value(self._variables[name.lower()])

    def _reference(self, target: Any) -> Any:
        """Return the outputs of a nested deployment. The state of other resources is unknown."""
        name = str(target).rpartition("/deployments/")[2].lower()
        found = self._once(("deployments", ""), self._deployments, None).get(name, [])
        if len(found) != 1:
            return opaque("", Unknown(f"reference {target}"))
        return self._once(("deployments", name), self._outputs, found[0])

    def _deployments(self, _: None) -> dict[str, list[Json]]:
        found: dict[str, list[Json]] = {}
        for symbol, resource in declared_resources(self.template):
            if str(dig(resource, "type")).lower() == DEPLOYMENT and not dig(resource, "copy"):
                name = symbol or self.value(dig(resource, "name"), strict=False)
                found.setdefault(str(name).lower(), []).append(resource)
        return found

    def _outputs(self, deployment: Json) -> Any:
        template = dig(deployment, "properties", "template")
        if not isinstance(template, dict):
            return hole("reference")
        scope = self.nested(deployment, template, _UNBOUND) or self
        outputs = {
            name: {"value": scope.value(dig(output, "value"), strict=False)}
            for name, output in _by_name(dig(template, "outputs")).items()
            if states(output, "value")
        }
        return {"outputs": {**outputs, MORE: MORE}}


def declared_resources(holder: Json) -> list[tuple[str | None, Json]]:
    """Return the resources with their symbolic names, in the layout that has them."""
    resources = dig(holder, "resources")
    if isinstance(resources, list):
        return [(None, item) for item in resources if isinstance(item, dict)]
    pairs = resources.items() if isinstance(resources, dict) else ()
    return [(symbol, item) for symbol, item in pairs if isinstance(item, dict)]


def _is_loops(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(loop, dict) and isinstance(loop.get("name"), str) and "count" in loop
        for loop in value
    )


def _passed(entry: Any) -> Any:
    return Secure("{keyVault}") if dig(entry, "reference") else reach(entry, "value")
