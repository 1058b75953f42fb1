"""The workloads that speeds are stated on, and how they are timed."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import epicycle as ep
from epicycle import simulate

ZTF_GRID = ep.Grid(2 / 2000, 1 / 6000, 1_727_994)
"""Periods from 1,000 days down to five minutes, at three trials per peak width."""


def ztf(count: int) -> simulate.Survey:
    return simulate.survey(count, 50, 1500, seed=1)


def sparse(count: int) -> simulate.Survey:
    return simulate.survey(count, 20, 100, seed=1)


def seconds(*calls: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each call's median time after a warm-up. They take turns, so that all meet the same load."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, taken in zip(calls, times, strict=True):
            started = time.perf_counter()
            call()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def gpu_seconds(*calls: Callable[[], object], repeats: int = 31) -> list[float]:
    """As `seconds`, until the GPU has finished."""
    import cupy

    def finished(call: Callable[[], object]) -> None:
        call()
        cupy.cuda.runtime.deviceSynchronize()

    return seconds(*(partial(finished, call) for call in calls), repeats=repeats)


def describe_machine() -> None:
    system = ep.system_info()
    gpus = ", ".join(gpu.name for gpu in system.gpus) or "no GPU"
    print(f"{system.threads} threads, {system.instruction_set}; {gpus}")
