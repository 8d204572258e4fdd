"""Recognises the format of a file from its content, and finds the apps and jobs in it."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..definition.arm import dig
from ..definition.errors import InputError, UsageError
from ..files.documents import parse, text_of
from ..files.source import Source
from ..files.text import display_name, read_bytes
from . import fragments
from .contents import Contents, FileOptions
from .folders import kind_of_file
from .kubernetes import SCALED, Cluster, kind_of
from .pairing import is_parameter_file
from .programs import program_in
from .scripts import MENTIONS_APP
from .shapes import foreign_apps, listed, shaped_resources
from .templates.parameters import Parameters
from .templates.reading import JsonLocator, Template, template_contents
from .templates.walk import is_template
from .terraform.plans import for_terraform, is_terraform, terraform_contents

if TYPE_CHECKING:
    from .bicep.reading import BicepReader

_BICEP = re.compile(r"^(resource|module) +\w+ +'[^'\n]+' *(existing *)?=", re.MULTILINE)
_TERRAFORM = re.compile(r'^(resource +"\w+" +|module +)"[\w-]+" *\{', re.MULTILINE)
_TERRAFORM_PART = re.compile(
    r"^\s*(m(in|ax)_(replicas|executions) *="
    r"|(\w+_scale_rule|scale|template|event_trigger_config) *\{|scale *= *\{\s*\w+ *=)",
    re.MULTILINE,
)
# The first line that is no comment, in JSON, YAML or a template of either.
_DATA_START = re.compile(r"""(?:\s*#(?!!).*\n)*\s*(---|- |[{\[]|//|/\*|[\w"'$.-]+:(\s|$))""")
_UNKNOWN_FORMAT = (
    "holds no container app in a format that can be read. Give an app's YAML or JSON, an ARM "
    "template, Bicep, Terraform, a KEDA manifest or a script with `az containerapp create`."
)


class DefinitionReader:
    """Reads files in two steps, since a KEDA manifest may refer to objects in a later file."""

    def __init__(self, options: FileOptions, as_job: bool) -> None:
        self.options = options
        self.cluster = Cluster()
        # It settles what a bare scale block belongs to.
        self._as_job = as_job

    @cached_property
    def bicep(self) -> "BicepReader":
        from .bicep.reading import BicepReader

        return BicepReader(self.options)

    def close(self) -> None:
        if "bicep" in vars(self):
            self.bicep.compiler.stop()

    def load(self, path: str) -> Source | Contents:
        """Return the parsed text of a named file, or what is in it if it is not JSON or YAML."""
        name, data = display_name(path), read_bytes(path)
        if (data[:2] == b"PK" and b"tfplan" in data) or data.startswith(b'{"@level":'):
            raise for_terraform(name)  # A binary plan, or the log of `terraform plan -json`.
        text = text_of(data, name)
        if source := fragments.json_members(text, name):
            return source
        # On one line Bicep is YAML too, in which its names would pass for text.
        if name.endswith(".bicep") and (source := fragments.bicep_members(text, name)):
            return source
        return self.load_text(text, name, is_named=True)

    def load_text(self, text: str, name: str, is_named: bool) -> Source | Contents:
        source = refusal = None
        try:
            source = parse(text, name)
        except InputError as error:
            refusal = error
        if source and any(isinstance(document, dict | list) for document in source.documents):
            self.cluster.add(name, items_of(source))
            return source
        if kind_of_file(Path(name).name) == "program" and (found := code_contents(text, name)):
            return found
        if _TERRAFORM.search(text) or (is_named and _TERRAFORM_PART.search(text)):
            from .terraform.source import read_terraform_text

            return read_terraform_text(text, name, self.options)
        if _BICEP.search(text):
            return self.bicep.text_contents(text, name, self.options.parameters)
        if is_named and (fragment := fragments.bicep_members(text, name)):
            return fragment
        if found := code_contents(text, name):
            return found
        is_data = _DATA_START.match(text) or name.lower().endswith((".yaml", ".yml", ".json"))
        if refusal and (is_data or re.search("[\0-\x08]", text)):
            raise refusal
        if not is_named and text.strip() and not is_data:
            raise InputError(f"{name} is in no format that can be read.")
        if text.startswith("#!") or ("." in name and kind_of_file(name) == "script"):
            return Contents(
                instead="is a script that runs no `az containerapp create` or `update`."
            )
        return source if source and not any(source.documents) else Contents(instead=_UNKNOWN_FORMAT)

    def contents(self, source: Source, given: Parameters, is_named: bool) -> Contents:
        """Return what is in it. A file that was come across in a folder may be about anything."""
        contents, others = self._of_items(source, items_of(source), given, is_named)
        if not contents.resources and is_named and (wholes := fragments.completed(others)):
            return self._of_items(source, wholes, given, is_named)[0]
        if not any(others):
            empty = "is empty. Give the output of `az containerapp show`, or a scale block."
            contents.instead = contents.instead or empty
        elif is_parameter_file(source):
            contents.instead = (
                "is a parameter file. Give it with --parameters, beside its template."
            )
        elif not contents.resources and (found := code_contents(source.text, source.name)):
            return found
        else:
            contents.skipped += foreign_apps(source, others)
        return contents

    def _of_items(
        self, source: Source, items: list[Any], given: Parameters, is_named: bool
    ) -> tuple[Contents, list[Any]]:
        """Return what is in the items that are understood, and the other items."""
        contents, others = Contents(), []
        for item in items:
            if is_template(item):
                if given.bicepparam:
                    raise UsageError(f"Give {given.bicepparam} as --file; it names its template.")
                template = Template(source.name, item, JsonLocator(source), source.name)
                contents.add(template_contents(template, given))
            elif is_terraform(item):
                contents.add(terraform_contents(source, item))
            elif kind_of(item) in SCALED:
                from .keda import keda_resource

                contents.resources.append(keda_resource(source, item, self.cluster))
            else:
                others.append(item)
        shaped, others = shaped_resources(source, others, self._as_job, bare=is_named)
        contents.resources += shaped
        return contents, others


def code_contents(text: str, name: str) -> Contents | None:
    """Return what a script, a workflow or a program deploys, or None if it is none of those."""
    program = program_in(name, text)
    named = Contents(skipped=[program]) if program else None
    # In JSON, a command is a saved log or help text.
    is_program = kind_of_file(Path(name).name) == "program"
    if not MENTIONS_APP.search(text) or (name.lower().endswith(".json") and not is_program):
        return named
    from .scripts.reading import read_script, unfollowed_commands

    if is_program:
        return named or Contents(skipped=unfollowed_commands(text, name))
    contents = read_script(text, name)
    contents.skipped += [program] if program else []
    return contents


def items_of(source: Source) -> list[Any]:
    return [item for document in source.documents for item in listed(document)]


def is_build_output(source: Source) -> bool:
    return any(dig(item, "metadata", "_generator", "name") == "bicep" for item in source.documents)
