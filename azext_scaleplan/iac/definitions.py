"""Recognises the format of a file from its content, and finds the apps and jobs in it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ..definition import prose
from ..definition.arm import dig
from ..definition.errors import InputError, UsageError
from ..definition.resource import Resource
from ..files.documents import Source, parse, text_of
from ..files.text import display_name, read_bytes
from .contents import Contents, Options
from .kubernetes import SCALED, Cluster, kind_of
from .shapes import foreign_apps, listed, shaped_resources
from .templates.parameters import Parameters
from .templates.reading import json_excerpts, template_contents
from .templates.walk import is_template
from .terraform.plans import for_terraform, is_terraform, terraform_contents

BICEP_SUFFIXES = (".bicep", ".bicepparam")
TERRAFORM_SUFFIXES = (".tf", ".tf.json", ".tofu")

_BICEP = re.compile(r"^(resource|module) +\w+ +'[^'\n]+' *(existing *)?=", re.MULTILINE)
_TERRAFORM = re.compile(r'^(resource +"\w+" +|module +)"[\w-]+" *\{|\A\{"@level":', re.MULTILINE)


def read_resources(
    path: str, as_job: bool = False, options: Options | None = None
) -> list[Resource]:
    """At least one. `as_job` settles what a bare scale block belongs to."""
    options = options or Options()
    loaded = load(path, options)
    if isinstance(loaded, Source):
        cluster = Cluster()
        cluster.add(loaded.name, items_of(loaded))
        loaded = contents_of(loaded, options.parameters, cluster, as_job)
    if not loaded.resources:
        raise nothing_in(path, loaded)
    check_parameters(options.parameters, [loaded])
    return loaded.resources


def load(path: str, options: Options) -> Source | Contents:
    """The parsed text; or for Bicep, which stands by itself, all that is in it."""
    name = display_name(path)
    if path.lower().endswith(BICEP_SUFFIXES):
        from .bicep import bicep_contents

        return _with_own_names(bicep_contents(path, options))
    data = read_bytes(path)
    if path.lower().endswith(TERRAFORM_SUFFIXES) or (data[:2] == b"PK" and b"tfplan" in data):
        raise for_terraform(name)
    return loaded_text(text_of(data, name), name, options)


def loaded_text(text: str, name: str, options: Options) -> Source | Contents:
    try:
        source = parse(text, name)
        if any(isinstance(document, dict | list) for document in source.documents):
            if dig(source.documents[0], "@level") is None:  # The log of `terraform plan -json`.
                return source
        refusal = None
    except InputError as error:
        refusal = error
    if _TERRAFORM.search(text):
        raise for_terraform(name)
    if _BICEP.search(text):
        from .bicep import piped_bicep_contents

        return _with_own_names(piped_bicep_contents(text, name, options))
    if refusal:
        raise refusal
    return source


def items_of(source: Source) -> list[Any]:
    return [item for document in source.documents for item in listed(document)]


def contents_of(
    source: Source, given: Parameters, cluster: Cluster, as_job: bool = False, named: bool = True
) -> Contents:
    """A file that is not `named` was come across in a folder, and may be about anything."""
    contents, others = Contents(), []
    try:
        for item in items_of(source):
            if is_template(item):
                if given.bicepparam:
                    raise UsageError(f"Give {given.bicepparam} as --file; it names its template.")
                locate = partial(json_excerpts, source)
                contents.add(template_contents(source.name, item, given, locate))
            elif is_terraform(item):
                contents.add(terraform_contents(source, item))
            elif kind_of(item) in SCALED:
                from .keda import keda_resource

                contents.resources.append(keda_resource(source, item, cluster))
            else:
                others.append(item)
        shaped, others = shaped_resources(source, others, as_job, bare=named)
        contents.resources += shaped
    except InputError as error:
        if str(error).startswith(source.name):
            raise
        raise InputError(f"{source.name}: {error}") from None
    if not any(others) and not contents.instead:
        contents.instead = "is empty. Give the output of `az containerapp show`, or a scale block."
    elif any("deploymentparameters" in str(dig(item, "$schema")).lower() for item in others):
        contents.instead = "is a parameter file. Give it with --parameters, beside its template."
    elif foreign := foreign_apps(source, others):
        contents.gaps += foreign
        contents.instead = (
            "has an app that is not laid out as az or ARM takes it. Put its template and "
            "configuration under `properties`, or give the output of `az containerapp show`."
        )
    return _with_own_names(contents)


def nothing_in(path: str, contents: Contents) -> InputError:
    instead = contents.instead or "holds no container app, job, scale block or KEDA manifest."
    return InputError(f"{display_name(path)} {instead}")


def check_parameters(given: Parameters, read: Iterable[Contents]) -> None:
    """A parameter that nothing takes is a slip, which would leave a default in force."""
    declared = [contents.parameters for contents in read if contents.parameters is not None]
    if given and not declared:
        raise UsageError("--parameters is for ARM templates and Bicep, and none was given.")
    names = set().union(*declared)
    if stray := [name for name in given.named if name.lower() not in names]:
        known = f" The parameters are: {prose.candidates(sorted(names))}." if names else ""
        raise UsageError(f"--parameters: no template has a parameter '{stray[0]}'.{known}")


def _with_own_names(contents: Contents) -> Contents:
    """Number the resources whose names are not known well enough to tell them apart."""
    unnamed = Counter(item.identifier for item in contents.resources if not item.name)
    seen: Counter[str | None] = Counter()
    for index, item in enumerate(contents.resources):
        if not item.name and unnamed[item.identifier] > 1:
            seen[item.identifier] += 1
            alias = f"{item.identifier or item.kind}#{seen[item.identifier]}"
            contents.resources[index] = replace(item, alias=alias)
    return contents
