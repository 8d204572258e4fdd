"""The values of --parameters, in every form that `az deployment group create` takes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...definition.arm import Json, dig, states, whole_if_possible
from ...definition.errors import InputError, UsageError
from ...definition.unknown import Secure, Unknown, marked
from ...files.documents import parse, read_text
from ...files.source import Source
from ..shapes import with_placeholders

_ASSIGNMENT = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)


class Typed(str):
    """A value from the command line, which the parameter's type says how to read."""

    __slots__ = ()


@dataclass(frozen=True)
class Parameters:
    # By name in lower case.
    values: Json = field(default_factory=dict)
    # The names given as NAME=VALUE, each of which a template must declare.
    named: Sequence[str] = ()
    bicepparam: str | None = None
    # The paths of .tfvars and .tfvars.json files, in the order given.
    tfvars: Sequence[str] = ()
    # The parameter file that gave the values which --parameters did not.
    file: str | None = None
    # The JSON parameter files that the values are from, of which later ones win.
    sources: Sequence[Source] = ()

    @property
    def assignments(self) -> dict[str, str]:
        """Return the text of each NAME=VALUE, by the name as it was typed."""
        return {name: str(self.values[name.lower()]) for name in self.named}

    def __bool__(self) -> bool:
        return bool(self.values or self.bicepparam or self.tfvars)

    def over(self, values: Json, file: str, *sources: Source) -> "Parameters":
        """Return the values of a parameter file, with these taking precedence."""
        return Parameters(
            {**values, **self.values}, self.named, file=file, sources=[*sources, *self.sources]
        )


def read_parameters(words: Sequence[str]) -> Parameters:
    """Return the values, of which later ones win. No error repeats a value."""
    values: Json = {}
    sources: list[Source] = []
    named, tfvars, bicepparam = [], [], None
    for word in words:
        if word.lstrip("\ufeff \t\r\n").startswith(("{", "//", "/*", "```")):  # az expands @FILE
            values |= values_in(parse(word.lstrip("\ufeff"), "--parameters"))
        elif assignment := _ASSIGNMENT.fullmatch(word):
            values[assignment[1].lower()] = Typed(assignment[2])
            named.append(assignment[1])
        elif word.lower().endswith(".bicepparam"):
            bicepparam = word
        elif word.lower().endswith((".tfvars", ".tfvars.json")):
            tfvars.append(word)
        elif re.search(r"\.(jsonc?|ya?ml)$|^/dev/", word, re.IGNORECASE) and "\n" not in word:
            path = word.removeprefix("@")
            sources.append(parse(read_text(path), path))
            values |= values_in(sources[-1])
        else:
            raise UsageError(
                "--parameters takes NAME=VALUE, a JSON parameter file, or a .bicepparam or "
                ".tfvars file without an @."
            )
    return Parameters(values, named, bicepparam, tfvars, sources=sources)


def values_in(source: Source) -> Json:
    document = source.documents[0] if len(source.documents) == 1 else None
    entries = document.get("parameters", document) if isinstance(document, dict) else None
    if not isinstance(entries, dict) or states(document, "resources"):
        raise InputError(f"{source.name} is not a parameter file.")
    return dict(_values(with_placeholders(entries), source.name))


def _values(entries: Json, file: str) -> Iterator[tuple[str, Any]]:
    for name, entry in entries.items():
        if dig(entry, "reference") is not None:
            yield name.lower(), Secure("{keyVault}")
        elif states(entry, "value"):
            yield name.lower(), dig(entry, "value")
        elif dig(entry, "expression") is not None:  # An external input of a .bicepparam file.
            yield name.lower(), Unknown(f"{{{name}}}")
        elif name not in ("$schema", "contentVersion"):
            raise InputError(f"{file}: the parameter '{name}' has no \"value\".")


def as_type(name: str, value: Any, declared: str) -> Any:
    """Convert text to the declared type, as az and azd do."""
    if not isinstance(value, str) or isinstance(value, Unknown):
        return value
    text = marked(str(value)) if isinstance(value, Typed) else value
    converted: Any = text
    if declared == "int":
        converted = whole_if_possible(text)
    elif declared == "bool":
        converted = {"true": True, "false": False}.get(text.lower(), text)
    elif declared in ("array", "object", "secureobject"):
        try:
            converted = with_placeholders({"value": json.loads(text, parse_constant=str)})["value"]
        except (ValueError, RecursionError):
            converted = text
    else:
        return text
    if isinstance(value, Typed) and type(converted) is str:
        kind = {"int": "a whole number", "bool": "true or false"}.get(declared, "JSON")
        raise UsageError(f"--parameters: {name} must be {kind}.")
    return converted
