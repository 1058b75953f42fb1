"""Which frequencies to try, in cycles per day or per whatever unit plain times are in."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from epicycle import _core
from epicycle._convert import Floats, days, integer, numbers, per_day, scalar
from epicycle._curves import Curves, curves_of
from epicycle._methods import BLS, Method, method_of


@dataclass(frozen=True)
class Grid:
    """The frequencies `start + step * k`, for `k < size`."""

    start: float
    step: float
    size: int

    def __post_init__(self) -> None:
        for name in ("start", "step"):
            label = f"Grid: {name}"
            object.__setattr__(self, name, scalar(per_day(getattr(self, name), label), label))
        object.__setattr__(self, "size", integer(self.size, "Grid: size", bits=64))
        _core.check_grid(_core.Grid(self.start, self.step, self.size))

    def __len__(self) -> int:
        return self.size

    @property
    def frequency(self) -> Floats:
        return self.start + self.step * np.arange(self.size)


@dataclass(frozen=True)
class AutoGrid:
    """A grid for each curve, from its own baseline T. `grid=None` means `AutoGrid()`."""

    min_period: float | None = None
    """By default half an hour, or twice the mean spacing if that is shorter. Evenly spaced times
    default to twice their spacing, since anything shorter is an exact alias."""
    max_period: float | None = None
    """By default T."""
    oversampling: float | None = None
    """Trials per peak width, 1/T. By default 5, or in a search half the most bins, up to 12."""

    def __post_init__(self) -> None:
        for name in ("min_period", "max_period"):
            if (period := getattr(self, name)) is not None:
                object.__setattr__(self, name, scalar(days(period, name), name))
        if self.oversampling is not None:
            oversampling = scalar(numbers(self.oversampling, "oversampling"), "oversampling")
            object.__setattr__(self, "oversampling", oversampling)
        _core.check_grid(self._to_core())

    def _to_core(self) -> _core.AutoGrid:
        return _core.AutoGrid(self.min_period, self.max_period, self.oversampling)


GridLike: TypeAlias = Grid | AutoGrid | ArrayLike | None


def automatic_grid(curves: Curves, rule: AutoGrid | None = None) -> Grid:
    """One grid that covers every curve's automatic grid: the one that `periodogram` uses."""
    return Grid(
        *_core.automatic_grid(curves_of(curves)._to_core(), (rule or AutoGrid())._to_core())
    )


def transit_frequencies(
    curves: Curves, method: BLS | str = "bls", rule: AutoGrid | None = None
) -> Floats:
    """Those at which BLS steps over no transit in any curve: the ones that `periodogram` uses."""
    boxes = method_of(method)
    if not isinstance(boxes, BLS):
        raise ValueError(f"transit_frequencies: the method must be BLS, not {boxes}")
    return _core.transit_frequencies(
        curves_of(curves)._to_core(), boxes._to_core(), (rule or AutoGrid())._to_core()
    )


def shared_grid(curves: Curves, method: Method, grid: Any) -> Any:
    """In place of an automatic grid, one that serves all the curves."""
    if grid is not None and not isinstance(grid, AutoGrid):
        return grid
    if isinstance(method, BLS) and not method.bins:
        return transit_frequencies(curves, method, grid)
    return automatic_grid(curves, grid)


def to_core(grid: Any) -> "_core.Frequencies":
    if grid is None:
        return _core.AutoGrid(None, None, None)
    if isinstance(grid, AutoGrid):
        return grid._to_core()
    # Any record with these fields is a grid. A named tuple must not pass for three frequencies.
    if not isinstance(grid, Grid) and all(hasattr(grid, f) for f in ("start", "step", "size")):
        grid = Grid(grid.start, grid.step, grid.size)
    if isinstance(grid, Grid):
        return _core.Grid(grid.start, grid.step, grid.size)
    frequencies = per_day(grid, "grid")
    if frequencies.ndim > 2:
        raise ValueError(f"grid: expected a list of frequencies, not shape {frequencies.shape}")
    return np.ascontiguousarray(frequencies)
