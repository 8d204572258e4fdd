"""Builds the simulator's experiments from flags, without az."""

import shlex

from azext_scaleplan.analysis.prepared import PreparedScenario
from azext_scaleplan.analysis.result import Assumptions
from azext_scaleplan.cli import inputs
from azext_scaleplan.cli.flags import FLAGS, parsed
from azext_scaleplan.cli.scenarios import scenario_of
from azext_scaleplan.definition.changes import changed
from azext_scaleplan.definition.environment import Environment
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource


def flags_of(line):
    """Each flag takes one value."""
    forms = {flag.option: flag for group in FLAGS.values() for flag in group}
    words = shlex.split(line)
    pairs = ((forms[option], value) for option, value in zip(words[::2], words[1::2], strict=True))
    return parsed({flag.name: [value] if flag.form == "many" else value for flag, value in pairs})


def experiment(document, line):
    flags = flags_of(line)
    definition = changed(read_definition(read_resource(document)), inputs.changes_of(flags))
    return PreparedScenario.of(
        definition, scenario_of(flags, definition, Environment()), Assumptions()
    )
