"""Evaluates expressions and the bodies of blocks."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from ...definition.unknown import MORE
from ..templates.limits import Budget
from . import functions
from .syntax import (
    Attribute,
    Block,
    Conditional,
    Expression,
    For,
    FunctionCall,
    Index,
    Literal,
    Name,
    Object,
    StringTemplate,
    Tuple,
)
from .values import (
    OTHERS,
    EvaluationError,
    Value,
    as_text,
    either,
    joined,
    member,
    members,
    truth,
    unknown,
)

# An expression costs about as much time as this many steps of an ARM template.
_STEPS_PER_EXPRESSION = 5


@dataclass(frozen=True)
class ExpressionEvaluator:
    budget: Budget
    # It returns what a name such as `var` or `local` stands for.
    resolve: Callable[[str], Value] = unknown
    # It returns the text of a file that `file` names, and the template that `templatefile` does.
    read_file: Callable[[str], str | None] = lambda _: None
    read_template: Callable[[str], Expression | None] = lambda _: None
    # The names that loops, `count` and `for_each` bind.
    bound: Mapping[str, Value] = field(default_factory=dict)
    # Within `try` and `can`, an error in a part fails the whole.
    is_trying: bool = False

    def binding(self, names: Mapping[str, Value]) -> "ExpressionEvaluator":
        return ExpressionEvaluator(
            budget=self.budget,
            resolve=self.resolve,
            read_file=self.read_file,
            read_template=self.read_template,
            bound={**self.bound, **names},
            is_trying=self.is_trying,
        )

    def attribute(self, attribute: Attribute) -> Value:
        return self._part(attribute.expression)._replace(entry=attribute.span)

    def body(self, block: Block, ignored: Collection[str] = ()) -> Value:
        """Return a block as a plan has it: an object with a list for each type of nested block."""
        values = {
            name: self.attribute(attribute)
            for name, attribute in block.attributes.items()
            if name not in ignored
        }
        for name in dict.fromkeys(nested.generated_type for nested in block.blocks):
            if name not in ignored:
                values[name] = self.blocks(block, name, ignored)
        return Value(values, span=block.span, entry=block.span)

    def blocks(self, holder: Block, name: str, ignored: Collection[str] = ()) -> Value:
        """Return the list of the nested blocks of one type, with dynamic blocks expanded."""
        bodies = []
        for block in holder.blocks:
            self.budget.spend(1)
            if block.type == name:
                bodies.append(self.body(block, ignored))
            elif block.generated_type == name:
                bodies += self._generated(block, ignored)
        return Value(bodies)

    def _generated(self, dynamic: Block, ignored: Collection[str]) -> list[Value]:
        content = next((block for block in dynamic.blocks if block.type == "content"), None)
        if content is None or "for_each" not in dynamic.attributes:
            return [OTHERS]
        collection = self.attribute(dynamic.attributes["for_each"])
        if not isinstance(collection.data, list | dict):
            return [OTHERS]
        iterator = dynamic.generated_type
        if "iterator" in dynamic.attributes:
            named = dynamic.attributes["iterator"].expression
            iterator = named.name if isinstance(named, Name) else str(dynamic.literal("iterator"))
        bodies = []
        for key, item in members(collection):
            self.budget.spend(_STEPS_PER_EXPRESSION)
            inner = self.binding({iterator: Value({"key": key, "value": item})})
            bodies.append(inner.body(content, ignored)._replace(entry=dynamic.span))
        return [*bodies, OTHERS] if collection.is_open else bodies

    def _part(self, expression: Expression) -> Value:
        """Return the value of an expression, or an unknown one in place of an error."""
        try:
            return self.value(expression)
        except EvaluationError:
            if self.is_trying:
                raise
            return unknown("value")

    def value(self, expression: Expression) -> Value:
        self.budget.spend(_STEPS_PER_EXPRESSION)
        match expression:
            case Literal(span, data):
                return Value(data, span)
            case Name(_, name):
                return self.bound.get(name) or self.resolve(name)
            case Index(_, target, key):
                return member(self.value(target), self.value(key))
            case StringTemplate(_, parts):
                text = joined(map(self._part, parts))
                self.budget.spend(len(text.data) // 64)
                return text
            case Tuple(span, items):
                return Value([self._part(item) for item in items], span)
            case Object():
                return self._object(expression)
            case Conditional():
                return self._conditional(expression)
            case For():
                return self._loop(expression)
        assert isinstance(expression, FunctionCall)
        return self._call(expression)

    def _object(self, expression: Object) -> Value:
        entries = {}
        for key, item in expression.entries:
            entry = key.span._replace(end=item.span.end)
            entries[as_text(self._part(key).data)] = self._part(item)._replace(entry=entry)
        return Value(entries, expression.span)

    def _conditional(self, expression: Conditional) -> Value:
        holds = truth(self.value(expression.condition))
        if holds is not None:
            return self.value(expression.if_true if holds else expression.if_false)
        lenient = replace(self, is_trying=False)
        branches = lenient._part(expression.if_true), lenient._part(expression.if_false)
        return either(*branches, self.budget)

    def _loop(self, loop: For) -> Value:
        collection = self.value(loop.collection)
        is_open = collection.is_open
        items: list[Value] = []
        entries: dict[str, Value] = {}
        for pair in members(collection):
            inner = self.binding(dict(zip(reversed(loop.names), reversed(pair), strict=False)))
            is_kept = truth(inner._part(loop.condition)) if loop.condition else True
            if is_kept is False:
                continue
            item = inner._part(loop.value)
            if loop.key is None:
                items.append(item)
            elif loop.groups:
                entries.setdefault(as_text(inner._part(loop.key).data), Value([])).data.append(item)
            else:
                if is_kept is None and not isinstance(item.data, list | dict):
                    # An unknown value covers a missing key too, so the other keys stay certain.
                    item, is_kept = item if item.is_unknown else unknown("conditional"), True
                entries[as_text(inner._part(loop.key).data)] = item
            is_open = is_open or is_kept is None
        if loop.key is None:
            return Value([*items, OTHERS] if is_open else items)
        if is_open and loop.groups:
            return unknown("value")
        return Value({**entries, MORE: OTHERS} if is_open else entries)

    def _call(self, call: FunctionCall) -> Value:
        if call.function in ("&&", "||"):
            return self._logic(call)
        if call.function in ("try", "can"):
            return self._attempt(call)
        arguments = [self._part(argument) for argument in call.arguments]
        if call.spreads:
            spread = arguments.pop()
            if not isinstance(spread.data, list | str):
                raise EvaluationError
            if spread.is_open and call.function not in ("merge", "concat"):
                return unknown(call.function)
            arguments += spread.data if isinstance(spread.data, list) else [spread]
        if call.function in ("file", "templatefile") and arguments:
            return self._file(*arguments[:2])
        return functions.call(call.function, arguments, self.budget)

    def _logic(self, call: FunctionCall) -> Value:
        deciding = call.function == "||"
        left = truth(self._part(call.arguments[0]))
        if left is deciding:
            return Value(deciding)
        evaluator = replace(self, is_trying=False) if left is None else self
        right = truth(evaluator._part(call.arguments[1]))
        if right is deciding:
            return Value(deciding)
        return unknown("condition") if None in (left, right) else Value(not deciding)

    def _attempt(self, call: FunctionCall) -> Value:
        trying = replace(self, is_trying=True)
        for argument in call.arguments:
            try:
                result = trying.value(argument)
            except EvaluationError:
                continue
            if call.function == "try":
                return result
            return unknown("can") if result.is_unknown else Value(True)
        if call.function == "try":
            raise EvaluationError
        return Value(False)

    def _file(self, path: Value, variables: Value | None = None) -> Value:
        if path.is_unknown:
            return unknown("file")
        if variables is None:
            text = self.read_file(as_text(path.data))
            return unknown("file") if text is None else Value(text)
        template = self.read_template(as_text(path.data))
        if template is None or not isinstance(variables.data, dict):
            return unknown("file")
        return ExpressionEvaluator(self.budget, bound=variables.data).value(template)
