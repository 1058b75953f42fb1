"""Searches and periodograms in one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import DTypeLike

from epicycle._curves import Curves, curves_of
from epicycle._grids import GridLike
from epicycle._methods import Auto, Method, methods_of
from epicycle._options import Options
from epicycle._peaks import Peaks
from epicycle._plan import PEAKS, Plan
from epicycle._progress import Report
from epicycle._scope import Scope, search_like_scope

if TYPE_CHECKING:
    from typing_extensions import Unpack


@overload
def search(
    curves: Curves,
    method: str | Method = ...,
    grid: GridLike = ...,
    peaks: int = ...,
    *,
    progress: bool | Report = ...,
    **options: Unpack[Options],
) -> Peaks: ...
@overload
def search(
    curves: Curves,
    method: list[Any] | tuple[str | Method, ...],
    grid: GridLike = ...,
    peaks: int = ...,
    *,
    progress: bool | Report = ...,
    **options: Unpack[Options],
) -> list[Peaks]: ...
@overload
def search(
    curves: Curves,
    *,
    preset: str | Scope,
    progress: bool | Report = ...,
    **options: Unpack[Options],
) -> list[Peaks]: ...
def search(
    curves: Curves,
    method: str | Method | Sequence[str | Method] = "auto",
    grid: GridLike = None,
    peaks: int = PEAKS,
    *,
    preset: str | Scope | None = None,
    progress: bool | Report = False,
    **options: Unpack[Options],
) -> Any:
    """Find each curve's best periods. Memory does not grow with the grid.

    A bad curve gets a status and NaN peaks, and the batch goes on. A wrong argument raises
    ValueError, and a missing GPU raises DeviceError.

    Args:
        curves: The batch.
        method: A method or its name, or a list of them for a list of results. The default tries
            several, and chooses among aliases and multiples.
        grid: A `Grid`, an array of frequencies, or an `AutoGrid` (the default).
        peaks: How many distinct peaks to report, up to 100.
        preset: "scope", "scope-short" or a `Scope`, in place of all the above.
        progress: True for a progress bar, or a function to call with the share done.
        options: `device`, `threads`, `masks`, `period_derivatives`, `thin`, `significance` and the
            rest of `Options`.
    """
    curves = curves_of(curves)  # First, so that search(times, values) is told what is wrong.
    if preset is None:
        return Plan(method, grid, peaks, **options).search(curves, progress=progress)
    changed = methods_of(method) != [Auto()] or grid is not None or peaks != PEAKS
    if changed or options.keys() - {"device", "threads"}:
        raise ValueError(
            "a preset fixes the methods, grid, peaks and every option but device and threads"
        )
    return search_like_scope(curves, preset, options, progress)


def periodogram(
    curves: Curves,
    method: str | Method = "ls",
    grid: GridLike = None,
    *,
    dtype: DTypeLike = np.float64,
    out: Any = None,
    progress: bool | Report = False,
    **options: Unpack[Options],
) -> Any:
    """The statistic at every trial: float64 to 1e-9, or float32 to about 1e-4.

    The shape is (curves, trials), or (curves, derivatives, trials) with `period_derivatives`.
    Masked trials and the rows of bad curves are NaN. For curves on a GPU the result is there too,
    as an array of the same library.

    Args:
        grid: As for `search`, where none means `automatic_grid(curves)`; or a row of frequencies
            for each curve.
        out: An array to write into, on the host or the GPU. Its type stands in for `dtype`.
    """
    curves = curves_of(curves)
    return Plan(method, grid, **options).periodogram(
        curves, dtype=dtype, out=out, progress=progress
    )
