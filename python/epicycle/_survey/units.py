"""The inputs of a run as units that open on their own, and a shard's share of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epicycle._reading import joining, stars
from epicycle._reading.errors import ReadError
from epicycle._reading.options import ReadOptions
from epicycle._reading.points import Indices
from epicycle._reading.sources import Source, open_source, read_file
from epicycle._reading.stars import Roster

Span = tuple[int, int]
"""Curves from the first number up to the second."""


@dataclass(frozen=True)
class Unit:
    """A file, or with `stars` the files that have to be read together to be joined."""

    index: int
    """Of its first file among the run's."""
    paths: tuple[Path, ...]
    size: int
    stars: Indices | None = None

    def open(self, options: ReadOptions, directory: Path) -> Source:
        if self.stars is None:
            return open_source(self.paths[0], options, directory)
        return joining.joined(
            [read_file(path, options, directory) for path in self.paths], self.stars
        )

    def __str__(self) -> str:
        more = len(self.paths) - 1
        return f"{self.paths[0]}{f' and {more} more' * (more > 0)}"


def roster_in(path: Path, options: ReadOptions, directory: Path) -> Roster | ReadError:
    try:
        return stars.roster_of(read_file(path, options, directory))
    except ReadError as problem:
        return problem


def joined_units(files: Sequence[Unit], rosters: Sequence[Roster]) -> list[Unit]:
    if not files:
        return []
    star = stars.stars_in(rosters)
    counts = [len(roster.ids) for roster in rosters]
    file_of = np.repeat(np.arange(len(files)), counts)
    own_stars = np.split(star, np.cumsum(counts)[:-1])
    groups: dict[int, list[int]] = {}
    for member, first in enumerate(stars.components(len(files), file_of, file_of[star]).tolist()):
        groups.setdefault(first, []).append(member)
    return [
        Unit(
            files[first].index,
            tuple(files[k].paths[0] for k in members),
            sum(files[k].size for k in members),
            np.concatenate([own_stars[k] for k in members]),
        )
        for first, members in groups.items()
    ]


class Shard(NamedTuple):
    """The inputs lie end to end by size, with each one's curves spread evenly along it, and a shard
    is one stretch of that. So only the files at its ends are opened by its neighbours too, and the
    shards of any count are intervals that can be locked."""

    number: int = 0
    of: int = 1

    @classmethod
    def checked(cls, number: int, of: int) -> Shard:
        """N is 0 again, so that arrays may count from 0 or from 1."""
        if not 0 <= number <= of or of < 1:
            raise ValueError(f"a shard is I/N with I from 0 to N - 1, or 1 to N, not {number}/{of}")
        return cls(number % of, of)

    def shares(self, units: Sequence[Unit]) -> list[Share]:
        total, start, shares = sum(unit.size for unit in units), 0, []
        low, high = (Fraction(total * k, self.of) for k in (self.number, self.number + 1))
        for unit in units:
            if start < high and low < start + unit.size:
                ends = (
                    min(max((x - start) / unit.size, Fraction(0)), Fraction(1)) for x in (low, high)
                )
                shares.append(Share(unit, *ends))
            start += unit.size
        return shares


class Share(NamedTuple):
    unit: Unit
    low: Fraction
    high: Fraction

    def left(self, curves: int, done: Sequence[Span]) -> list[Span]:
        """Which of the unit's curves are this shard's and are not yet done."""
        begin, end = ceil(self.low * curves), ceil(self.high * curves)
        spans = []
        for first, last in [*sorted(done), (end, end)]:
            if begin < min(first, end):
                spans.append((begin, min(first, end)))
            begin = max(begin, last)
        return spans
