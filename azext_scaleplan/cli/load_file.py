"""Reads --load as the flags say."""

from ..definition.recorded import Recorded
from ..loads.hints import Hints
from ..loads.loads import read_arrivals
from ..loads.monitor.replicas import with_measured_file
from .flags import Options


def hints_of(options: Options, default_zone: str | None = None) -> Hints:
    return Hints(
        sheet=options.sheet,
        decimal_mark=options.decimal_mark,
        time_column=options.time_column,
        time_unit=options.time_unit,
        date_order=options.date_order,
        time_zone=options.time_zone,
        default_zone=default_zone,
        load_column=options.load_column,
        load_kind=options.load_kind,
        load_series=options.load_series,
        load_interval=options.load_interval,
        load_gaps=options.load_gaps,
        token_columns=options.token_columns,
        processing_time=options.processing_time,
        processing_column=options.processing_column,
        processing_unit=options.processing_unit,
    )


def read_load(options: Options, default_zone: str | None = None) -> Recorded:
    assert options.load
    recorded = read_arrivals(options.load, hints_of(options, default_zone))
    return with_measured_file(recorded, options.measured) if options.measured else recorded
