"""The two tasks of a run, opening a unit and searching a batch, and how batches are sized."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from epicycle._reading.errors import ReadError
from epicycle._reading.sources import Load, Source
from epicycle._scope import baseline_of
from epicycle._survey.recipe import Recipe, table_of
from epicycle._survey.units import Unit
from epicycle._survey.workers import Devices

MOST_POINTS = 1 << 20


class Cover(NamedTuple):
    """Which curves some results are of."""

    unit: int
    begin: int
    end: int
    of: int
    """How many curves the unit has."""


@dataclass
class Tally:
    curves: int = 0
    points: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    """Points, by reason."""
    without_peaks: Counter[str] = field(default_factory=Counter)
    """Curves, by status."""

    def add(self, other: Tally) -> None:
        self.curves += other.curves
        self.points += other.points
        self.dropped += other.dropped
        self.without_peaks += other.without_peaks

    def __str__(self) -> str:
        parts = [f"{self.curves:,} curve{'s' * (self.curves != 1)}", f"{self.points:,} points"]
        parts += [f"{count:,} without peaks ({why})" for why, count in self.without_peaks.items()]
        reasons = ", ".join(f"{count:,} {why}" for why, count in self.dropped.items())
        return ", ".join(parts) + f"; dropped {reasons}" * bool(reasons)


class Outcome(NamedTuple):
    table: pa.Table
    tally: Tally
    times: str
    points: int
    seconds: float
    """That the search of those points took."""


def open_unit(unit: Unit, recipe: Recipe, directory: Path) -> tuple[Source, Recipe] | ReadError:
    """The unit's curves, and the recipe for them."""
    try:
        source = unit.open(recipe.reading, directory)
        if recipe.preset is None or recipe.preset.baseline is not None:
            return source, recipe
        # SCoPe's grid follows the longest baseline of a field, not of a batch.
        longest, begin = 0.0, 0
        while begin < len(source.ids):
            end = source.end_of_batch(begin, MOST_POINTS)
            longest = max(longest, baseline_of(source.loader(begin, end)().curves, recipe.preset))
            begin = end
        return source, recipe.with_baseline(longest)
    except ReadError as problem:
        return problem


def search_batch(name: str, load: Load, recipe: Recipe, devices: Devices) -> Outcome | ValueError:
    """What is wrong with the input is returned. A failing device raises, and so ends the run."""
    try:
        curves, dropped, times = load()
        with devices.lease() as (execution, report):
            started = time.monotonic()
            found, fits = recipe.results(curves, execution, report)
            seconds = time.monotonic() - started
    except ValueError as problem:
        return problem if isinstance(problem, ReadError) else ValueError(f"{name}: {problem}")
    first = found[0]
    statuses, counts = np.unique(first.status[first.status != "ok"], return_counts=True)
    tally = Tally(
        len(curves),
        int(first.points.sum()),
        dropped + Counter({"thinned out": int(first.dropped.sum())}),
        Counter(dict(zip(statuses.tolist(), counts.tolist(), strict=True))),
    )
    return Outcome(table_of(found, fits)[0], tally, times, len(curves.time), seconds)


class Pace:
    """Batches grow until they take about two seconds: little to lose, and little overhead."""

    _SECONDS = 2.0
    _GROWTH = 16

    def __init__(self) -> None:
        self.points = 1 << 14

    def note(self, outcome: Outcome) -> None:
        affordable = outcome.points * self._SECONDS / max(outcome.seconds, 1e-6)
        if outcome.seconds < self._SECONDS:  # A short batch, such as a file's last, is no evidence.
            affordable = max(self.points, min(affordable, self._GROWTH * outcome.points))
        self.points = int(min(max(affordable, 1), MOST_POINTS))
