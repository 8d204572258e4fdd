"""The result of `what-if`."""

from typing import TypedDict, TypeGuard, cast

from .accuracy import AccuracyResult
from .apply import ApplyResult
from .common import AppResult
from .replicas import ReplicaFigures
from .work import WorkFigures
from .worker import WorkerResult


class _Verdict(TypedDict):
    summary: str
    # None if there was nothing to test.
    passed: bool | None
    accuracy: AccuracyResult | None
    # None unless work was simulated.
    worker: WorkerResult | None


class LoadResult(_Verdict, ReplicaFigures):
    """One load. It has the keys of WorkFigures too, which are null unless work was simulated."""


class SimulatedLoad(LoadResult, WorkFigures):
    pass


class NamedLoad(LoadResult):
    name: str


class LoadsResult(LoadResult):
    """The first load to miss, or else the first. `loads` has them all if they have names."""

    loads: list[NamedLoad] | None


class WhatIfResult(AppResult, LoadsResult):
    apply: ApplyResult | None


def with_work(load: LoadResult, work: WorkFigures | None) -> LoadResult:
    return cast(LoadResult, {**load, **(work or dict.fromkeys(WorkFigures.__annotations__))})


def is_simulated(load: LoadResult) -> TypeGuard[SimulatedLoad]:
    return load.get("load") is not None


def loads_of(result: LoadsResult) -> list[LoadResult]:
    """Return the figures of each load. A result of one load holds them itself."""
    return [*result["loads"]] if result["loads"] else [result]


def simulated_loads(result: LoadsResult) -> list[SimulatedLoad]:
    return list(filter(is_simulated, loads_of(result)))
