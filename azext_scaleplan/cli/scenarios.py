"""Reads the files and the Azure resources that the flags name, to make up a scenario."""

from dataclasses import replace

from ..analysis.pricing import Pricing
from ..analysis.scenario import Scenario
from ..definition.environment import Environment
from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.profiles import Profile
from ..definition.recorded import Recorded
from ..simulation import progress
from . import inputs
from .flags import Options
from .measuring import measured_scenario
from .selection import Selected


def profile_of(selected: Selected) -> Environment:
    """Return the environment with the workload profile that a live app runs on."""
    if not selected.arm:
        return Environment()
    from ..live.environment import fetch_profile

    return fetch_profile(selected.arm.optional, selected.resource)


def pricing_of(options: Options, definition: Definition, environment: Environment) -> Pricing:
    prices, profile = None, environment.profile
    if options.prices:
        from ..loads.prices import read_prices

        prices = read_prices(options.prices, definition.resource.location)
    if named := Profile.of_type(options.workload_profile_type):
        profile = profile if profile and profile.type == named.type else named
    if options.max_nodes:
        profile = profile or Profile.of_type(definition.resource.workload_profile)
        if not profile or not profile.node:
            raise UsageError("--max-nodes needs a Dedicated --workload-profile-type, such as D4.")
        profile = replace(profile, most_nodes=options.max_nodes)
    return Pricing(prices, profile, environment.profile_problem)


def scenario_of(
    options: Options,
    definition: Definition,
    environment: Environment,
    selected: Selected | None = None,
    proposing: bool = False,
) -> Scenario:
    """Return the scenario with what Azure knows of the app. That needs `selected`."""
    scenario = stated_scenario(options, definition, environment, selected)
    if not options.live:
        return measured_scenario(options, definition, selected, scenario, proposing)
    from ..diagnosis.present import from_present
    from .live import diagnosis_of

    definition.require_sound()
    return from_present(definition, scenario, diagnosis_of(options, definition, selected))


def stated_scenario(
    options: Options, definition: Definition, environment: Environment, selected: Selected | None
) -> Scenario:
    """Return what the flags say, with the load that they name."""
    load, series = inputs.load_of(options), None
    if options.load or options.history:
        definition.require_sound()
        load = replace(load, recorded=_recorded(options, definition, selected))
    if options.readings:
        from ..analysis.calendar import zone_of
        from ..loads.readings import read_readings
        from .load_file import hints_of

        definition.require_sound()
        hints = hints_of(options, str(zone_of(definition, load)))
        series = read_readings(options.readings, definition, hints)
    return Scenario(
        load=load,
        worker=inputs.worker_of(options),
        goals=inputs.goals_of(options),
        quotas=inputs.quotas_of(options),
        start=inputs.start_of(options),
        pricing=pricing_of(options, definition, environment),
        rule_name=options.scale_rule_name,
        readings=series,
        name=options.load_name,
    )


def _recorded(options: Options, definition: Definition, selected: Selected | None) -> Recorded:
    if options.history:
        from .live import history_of

        return history_of(options, definition, selected)
    from ..analysis.calendar import zone_of
    from .load_file import read_load

    progress.announce("Reading the load")
    return read_load(options, str(zone_of(definition, inputs.load_of(options))))
