"""The values of a root module's variables, for each environment that its .tfvars files describe."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...definition.errors import InputError, UsageError
from ...definition.unknown import MORE, marked
from ...files.documents import parse, read_text
from ..templates.limits import Budget, LimitError
from .constraints import converted, is_primitive
from .expressions import ExpressionEvaluator
from .modules import Files, Module
from .parser import parse_expression, parse_file
from .scope import type_of
from .values import OTHERS, EvaluationError, Value, from_plain

# After .tfvars there may be .json, or the suffix of a template that a pipeline fills in.
VARIABLE_FILE = re.compile(r"\.tfvars(\.\w+)?$")

# A file for `terraform init -backend-config` sets one of these.
_BACKEND_KEYS = {"key", "container_name", "storage_account_name", "bucket"}
_AUTOMATIC = re.compile(r"(terraform|.*\.auto)\.tfvars(\.json)?")
# Files with such names are given beside an environment's own, and are not one themselves.
_SHARED = re.compile(r"(common|shared|globals?|base|defaults?|secrets?)\.tfvars(\.json)?")

Variables = dict[str, Value]


class VariableSet(NamedTuple):
    # The file that names it. There is none for the values that Terraform loads by itself.
    file: str | None
    variables: Variables


class VariableFiles:
    """The .tfvars files of a repository, and the root modules that each may be for."""

    def __init__(self, files: Files, paths: Iterable[str], roots: Sequence[Module]) -> None:
        self._files = files
        self._roots = roots
        self._errors: dict[str, InputError] = {}
        self._values = cache(self._read_or_unknown)
        self._owners = cache(self._find_owners)
        self._paths = [path for path in paths if not self._is_for_backend(path)]

    def environments(
        self, root: Module, given: Sequence[str], assignments: Mapping[str, str]
    ) -> list[VariableSet]:
        """Return each environment of a root. Given files replace those that are found."""
        automatic = sorted(
            (path for path in self._paths if _is_automatic(path, root)),
            key=lambda path: (".auto." in Path(path).name, path),
        )
        base = self._merged(automatic)
        assigned = self._assigned(root, assignments)
        if given:
            for path in given:
                base |= self._read(path.removeprefix("@"))
            return [VariableSet(None, base | assigned)]
        own = [path for path in self._paths if path not in automatic and root in self._owners(path)]
        shared = [path for path in own if _SHARED.fullmatch(Path(path).name)]
        found = []
        for path in own:
            if path not in shared:
                above = [item for item in shared if Path(item).parent in Path(path).parents]
                found.append(VariableSet(path, base | self._merged([*above, path]) | assigned))
        base |= self._merged(shared if not found else ()) | assigned
        # terraform.tfvars is an environment of its own unless it leaves variables to the others.
        set_by_others = {name for item in found for name in item.variables}
        is_whole = set_by_others & root.labels("variable") <= base.keys()
        if not found or (automatic and is_whole):
            found.insert(0, VariableSet(None, base))
        return found

    def _is_for_backend(self, path: str) -> bool:
        names = {MORE, *_BACKEND_KEYS}
        return "backend" in Path(path).name and not names.isdisjoint(self._values(path) or names)

    def _find_owners(self, path: str) -> list[Module]:
        """Return the root around a file, or else the nearest roots that declare what it sets."""
        folders = Path(os.path.realpath(path)).parents
        located = {root: Path(os.path.realpath(root.folder)) for root in self._roots}
        around = next((folder for folder in folders if self._files.is_listed(folder)), None)
        if around is not None:
            owners = [root for root in self._roots if located[root] == around]
            # An empty file is an environment that takes the defaults.
            return [r for r in owners if self._declared_share(path, r) or not self._values(path)]
        for folder in folders:
            near = [root for root in self._roots if located[root].is_relative_to(folder)]
            if owners := [root for root in near if self._declared_share(path, root) > 0.5]:
                return owners
            if self._files.has_listed_below(folder):
                return [root for root in near if self._declared_share(path, root)]
        return []

    def _declared_share(self, path: str, root: Module) -> float:
        """Return how much of what a file sets is a variable of the root, from 0 to 1."""
        names = self._values(path).keys()
        if MORE in names:
            return 1
        return len(names & root.labels("variable")) / max(len(names), 1)

    def _merged(self, paths: Iterable[str]) -> Variables:
        merged: Variables = {}
        for path in paths:
            merged |= self._values(path)
            if path in self._errors:
                is_template = not path.endswith((".tfvars", ".json"))
                self._files.skip_unreadable(path, self._errors[path], fails_run=not is_template)
        return merged

    def _read_or_unknown(self, path: str) -> Variables:
        try:
            return self._read(path)
        except InputError as error:
            self._errors[path] = error
            return {MORE: OTHERS}  # It may set any variable.

    def _read(self, path: str) -> Variables:
        text = read_text(path)
        try:
            if path.endswith(".json"):
                document = next(iter(parse(text, path).documents), None)
                if not isinstance(document, dict):
                    raise InputError(f"{path} does not hold an object of variables.")
                values: Variables = from_plain(document).data
            else:
                body = parse_file(text, path)
                values = ExpressionEvaluator(Budget()).body(body).data
            return {name: _with_placeholders(value) for name, value in values.items()}
        except (LimitError, RecursionError):
            raise InputError(f"{path} is past the limits on size and nesting.") from None

    def _assigned(self, root: Module, assignments: Mapping[str, str]) -> Variables:
        """Return the values of NAME=VALUE, read as `terraform -var` reads them."""
        names = {name.lower(): name for name in root.labels("variable")}
        evaluator, values = ExpressionEvaluator(Budget()), {}
        for typed, text in assignments.items():
            name = typed if typed in names.values() else names.get(typed.lower(), typed)
            for declaration in root.blocks("variable", name):
                constraint = type_of(declaration)
                try:
                    if is_primitive(constraint):
                        value = Value(marked(text))
                    else:
                        value = evaluator.value(parse_expression(text, "--parameters"))
                    converted(value, constraint, evaluator)
                except (InputError, EvaluationError):
                    raise UsageError(
                        f"--parameters: {name} does not fit the type that its variable has in "
                        f"{declaration.span.file}, line {declaration.span.line}."
                    ) from None
                values[name] = value
        return values


def _is_automatic(path: str, root: Module) -> bool:
    is_beside = os.path.realpath(Path(path).parent) == os.path.realpath(root.folder)
    return is_beside and _AUTOMATIC.fullmatch(Path(path).name) is not None


def _with_placeholders(value: Value) -> Value:
    """Return a value in which the tokens that a pipeline replaces, such as #{max}#, are unknown."""
    data = value.data
    if isinstance(data, list):
        return value._replace(data=[_with_placeholders(item) for item in data])
    if isinstance(data, dict):
        return value._replace(data={key: _with_placeholders(item) for key, item in data.items()})
    return value._replace(data=marked(data))
