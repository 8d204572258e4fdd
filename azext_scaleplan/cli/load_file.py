"""Reads --load as the flags say."""

from dataclasses import replace

from ..definition.errors import InputError
from ..definition.recorded import Recorded
from ..files.text import display_name
from ..loads.hints import Hints
from ..loads.loads import read_arrivals
from ..loads.monitor.replicas import read_measured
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
    if not options.measured:
        return recorded
    measured, name = read_measured(options.measured), display_name(options.measured)
    if recorded.epoch is None:
        raise InputError(
            f"{recorded.source} has no dates, so --measured cannot be lined up with it."
        )
    measured_end = measured.epoch + len(measured.replicas) * measured.interval_seconds
    if measured.epoch >= recorded.epoch + recorded.span_seconds or measured_end <= recorded.epoch:
        raise InputError(
            f"{name} and {recorded.source} cover different times. Export both with the same "
            "--start-time and --end-time."
        )
    return replace(recorded, measured=measured)
