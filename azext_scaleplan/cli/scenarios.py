"""Reads the files and the Azure resources that the flags name, to make up a question."""

from dataclasses import replace

from ..analysis.bills import Pricing
from ..analysis.scenario import Scenario
from ..definition.environment import Environment
from ..definition.errors import UsageError
from ..definition.model import Definition
from ..definition.profiles import Profile
from ..definition.recorded import Recorded
from ..simulation import progress
from . import inputs
from .inputs import Flags
from .selection import Selected


def pricing_of(flags: Flags, definition: Definition, environment: Environment) -> Pricing:
    prices, profile = None, environment.profile
    if "prices" in flags:
        from ..loads.prices import read_prices

        prices = read_prices(flags["prices"], definition.resource.location)
    if named := Profile.of_type(flags.get("workload_profile_type")):
        profile = profile if profile and profile.type == named.type else named
    if "max_nodes" in flags:
        profile = profile or Profile.of_type(definition.resource.workload_profile)
        if not profile or not profile.node:
            raise UsageError("--max-nodes needs a Dedicated --workload-profile-type, such as D4.")
        profile = replace(profile, most_nodes=flags["max_nodes"])
    return Pricing(prices, profile, environment.profile_problem)


def scenario_of(
    flags: Flags,
    definition: Definition,
    environment: Environment,
    selected: Selected | None = None,
) -> Scenario:
    """--live and --history need `selected`."""
    load, series = inputs.load_of(flags), None
    if "load" in flags or "history" in flags:
        definition.require_sound()
        load = replace(load, recorded=_recorded(flags, definition, selected))
    if "readings" in flags:
        from ..analysis.clock import zone_of
        from ..loads.readings import read_readings
        from .load_file import hints_of

        definition.require_sound()
        hints = hints_of(flags, str(zone_of(definition, load)))
        series = read_readings(flags["readings"], definition, hints)
    scenario = Scenario(
        load,
        inputs.worker_of(flags),
        inputs.goals_of(flags),
        inputs.quotas_of(flags),
        inputs.start_of(flags),
        pricing_of(flags, definition, environment),
        flags.get("scale_rule_name"),
        series,
        flags.get("load_name"),
    )
    if "live" not in flags:
        return scenario
    from ..diagnosis.present import from_present
    from .live import diagnosis_of

    definition.require_sound()
    return from_present(definition, scenario, diagnosis_of(flags, definition, selected))


def _recorded(flags: Flags, definition: Definition, selected: Selected | None) -> Recorded:
    if "history" in flags:
        from .live import history_of

        return history_of(flags, definition, selected)
    from ..analysis.clock import zone_of
    from .load_file import read_load

    progress.announce("Reading the load")
    return read_load(flags, str(zone_of(definition, inputs.load_of(flags))))
