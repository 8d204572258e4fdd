"""Converts the value of a variable to its type, which fills in the optional attributes."""

from ...definition.unknown import MORE
from .expressions import ExpressionEvaluator
from .syntax import Expression, FunctionCall, Literal, Name, Object
from .values import NULL, EvaluationError, Value, as_bool, as_number, as_set, as_text, unknown

_PRIMITIVES = {"string": as_text, "number": as_number, "bool": as_bool}


def is_primitive(constraint: Expression | None) -> bool:
    """Return whether `-var` takes the text as it is for this type, and not as an expression."""
    return constraint is None or (isinstance(constraint, Name) and constraint.name in _PRIMITIVES)


def converted(value: Value, constraint: Expression | None, evaluator: ExpressionEvaluator) -> Value:
    """Return a value in the type. Raise EvaluationError if it does not fit."""
    evaluator.budget.spend(2)
    data = value.data
    if data is None or value.is_unknown:
        return value
    match constraint:
        case Name(name=name) if name in _PRIMITIVES:
            return value._replace(data=_PRIMITIVES[name](data))
        case FunctionCall(function="list" | "set" as kind, arguments=[inner]):
            if not isinstance(data, list):
                raise EvaluationError
            items = [converted(item, inner, evaluator) for item in data]
            return value._replace(data=as_set(items, evaluator.budget) if kind == "set" else items)
        case FunctionCall(function="map", arguments=[inner]) if isinstance(data, dict):
            entries = {key: converted(item, inner, evaluator) for key, item in data.items()}
            return value._replace(data=entries)
        case FunctionCall(function="object", arguments=[Object() as fields]) if isinstance(
            data, dict
        ):
            return value._replace(data=_attributes(value, fields, evaluator))
        case FunctionCall(function="map" | "object") if not value.is_open:
            raise EvaluationError
    return value


def _attributes(value: Value, fields: Object, evaluator: ExpressionEvaluator) -> dict[str, Value]:
    attributes = {}
    for key, constraint in fields.entries:
        name = str(key.value) if isinstance(key, Literal) else MORE
        item = value.data.get(name, unknown(name) if value.is_open else NULL)
        if isinstance(constraint, FunctionCall) and constraint.function == "optional":
            if item.data is None and len(constraint.arguments) > 1:
                item = evaluator.value(constraint.arguments[1])
            constraint = constraint.arguments[0] if constraint.arguments else constraint
        elif name not in value.data:
            item = unknown(name)
        attributes[name] = converted(item, constraint, evaluator)
    return attributes
