"""Reads the apps and jobs of a Bicep template, or of a .bicepparam file."""

import re
from dataclasses import replace
from pathlib import PurePath

from ...definition.arm import Json
from ...definition.errors import InputError, UsageError
from ...definition.inventory import Skipped
from ...files.text import too_deep
from ..contents import Contents, FileOptions
from ..templates.limits import LimitError
from ..templates.parameters import Parameters
from ..templates.reading import Template, template_contents
from .compiler import Compiler
from .source import BicepFile, BicepFiles, HoldsApp
from .translation import parameter_values, translated

# What people call a template that is deployed by itself. Any other may be a module.
_ENTRY_POINT = re.compile(r"main|deploy|template", re.IGNORECASE)


class BicepReader:
    def __init__(self, options: FileOptions) -> None:
        self.files = BicepFiles()
        self.compiler = Compiler(options)
        self._template_of = options.template_of

    def start(self, file: BicepFile) -> None:
        """Begin to compile what `contents` will need."""
        if not (template := file.template or file).is_json and not self._template_of:
            self.compiler.start(template)

    def text_contents(self, text: str, name: str, given: Parameters) -> Contents:
        return self.contents(BicepFile(name, text, self.files), given)

    def contents(self, file: BicepFile, given: Parameters) -> Contents:
        """Return what is in it. If it does not compile, that is what its source tells."""
        if given.bicepparam and not file.is_parameter_file:
            wanted, file = file, self.files.at(given.bicepparam)
            if file.template not in (None, wanted) and file.template:
                raise UsageError(f"{file.path} is for {file.template.path}, not for {wanted.path}.")
        source = file.template or file
        try:
            if file.is_parameter_file:
                given = given.over(parameter_values(file), file.path)
            document, failure = self._document(source)
        except LimitError as error:
            raise InputError(f"{file.path} {error}.") from None
        except RecursionError:
            raise too_deep(file.path) from None
        is_module = not (given.file or given.sources) and not _ENTRY_POINT.search(
            PurePath(source.path).name
        )
        template = Template(file.path, document or {}, file, source.path, may_be_module=is_module)
        if not failure:
            return template_contents(template, given)
        try:
            contents = template_contents(template, given)
        except InputError:  # The compiler's error is the one to mend.
            contents = Contents()
        message = failure.message
        if contents.resources:
            note = "What its source says of its apps and jobs was checked all the same."
            failure = failure._replace(fix=f"{failure.fix} {note}")
        failure = failure._replace(fails_run=file.holds_app is HoldsApp.PLAINLY)
        return replace(contents, skipped=[failure, *contents.skipped], failure=message)

    def _document(self, source: BicepFile) -> tuple[Json | None, Skipped | None]:
        if source.is_json:
            return translated(source), None
        if self._template_of:
            return self._template_of(source), None
        compiled = self.compiler.start(source).result()
        if not isinstance(compiled, Skipped):
            return compiled, None
        return None if source.is_parameter_file else translated(source), compiled
