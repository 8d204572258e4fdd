"""Builds the simulator's experiments from flags, without az."""

import argparse
import shlex

from azext_scaleplan.analysis.prepared import PreparedScenario
from azext_scaleplan.cli import inputs
from azext_scaleplan.cli.flags import Options, flags_of
from azext_scaleplan.cli.scenarios import scenario_of
from azext_scaleplan.definition.changes import changed
from azext_scaleplan.definition.environment import Environment
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource


def options_of(line):
    """Parse the flags of a `what-if` or `propose` line."""
    parser = argparse.ArgumentParser()
    for flag in dict.fromkeys([*flags_of("what-if"), *flags_of("propose")]):
        parser.add_argument(*flag.options, dest=flag.name, **flag.argument)
    return Options.parsed(vars(parser.parse_args(shlex.split(line))))


def experiment(document, line):
    options = options_of(line)
    definition = changed(read_definition(read_resource(document)), inputs.changes_of(options))
    return PreparedScenario.of(
        definition,
        scenario_of(options, definition, Environment()),
    )
