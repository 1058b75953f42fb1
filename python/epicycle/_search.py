"""Searches and periodograms."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from epicycle import _core, _grids
from epicycle._convert import choice, days, integer, numbers, per_day, scalar
from epicycle._curves import Curves
from epicycle._grids import AutoGrid, GridLike
from epicycle._methods import Method, method_of
from epicycle._peaks import Peaks
from epicycle._progress import Report, progress_bar

_STATUSES = np.array(_core.STATUSES)


@overload
def search(
    curves: Curves,
    method: str | Method = ...,
    grid: GridLike = ...,
    peaks: int = ...,
    **options: Any,
) -> Peaks: ...
@overload
def search(
    curves: Curves,
    method: list[Any] | tuple[str | Method, ...],
    grid: GridLike = ...,
    peaks: int = ...,
    **options: Any,
) -> list[Peaks]: ...
def search(  # type: ignore[misc]
    curves: Curves,
    method: str | Method | Sequence[str | Method] = "ls",
    grid: GridLike = None,
    peaks: int = 5,
    *,
    masks: ArrayLike | None = None,
    period_derivatives: ArrayLike | None = None,
    thin: float = 0.0,
    min_points: int = 0,
    refine: bool = True,
    significance: str = "mean",
    engine: str = "auto",
    device: str = "auto",
    threads: int | None = None,
    progress: bool | Report = False,
) -> Peaks | list[Peaks]:
    """Find each curve's best periods. Memory does not grow with the grid.

    A bad curve gets a status and NaN peaks, and the batch goes on. A wrong argument raises
    ValueError, and a missing GPU raises DeviceError.

    Args:
        curves: The batch.
        method: A method or its name, or a list of them for a list of results.
        grid: A `Grid`, an array of frequencies, or an `AutoGrid` (the default).
        peaks: How many distinct peaks to report, up to 100.
        masks: (low, high) bands of frequency to leave out, ends included.
        period_derivatives: Values of dP/dt to try at every frequency.
        thin: Keep, in each band, only points at least this long after the last one kept.
        engine: "direct" or "nufft", to override the cost model.
        device: "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
        threads: By default, every core that the process may use.
        progress: True for a progress bar, or a function to call with the share done.
    """
    several = isinstance(method, (list, tuple))
    methods = [method_of(each) for each in (method if several else [method])]  # type: ignore[union-attr]
    options = _options(masks, period_derivatives, thin, engine, device, threads)
    options.peaks = integer(peaks, "peaks")
    options.min_points = integer(min_points, "min_points")
    options.refine = bool(refine)
    options.significance = choice(_core.Significance, significance, "significance")
    with _reporter(progress) as report:
        found = _core.search(
            _checked(curves), [m._to_core() for m in methods], _grids.to_core(grid), options, report
        )
    results = [
        Peaks(
            method=each,
            grid=grid,
            ids=curves.ids,
            status=_STATUSES[columns.pop("status")],
            dropped=curves.lengths - columns["points"],
            points=columns.pop("points"),
            **{name: column.reshape(-1, int(peaks)) for name, column in columns.items()},
        )
        for each, columns in zip(methods, found, strict=True)
    ]
    return results if several else results[0]


def periodogram(
    curves: Curves,
    method: str | Method = "ls",
    grid: GridLike = None,
    *,
    dtype: DTypeLike = np.float64,
    masks: ArrayLike | None = None,
    period_derivatives: ArrayLike | None = None,
    thin: float = 0.0,
    engine: str = "auto",
    device: str = "auto",
    threads: int | None = None,
    progress: bool | Report = False,
) -> NDArray[np.floating[Any]]:
    """The statistic at every trial: float64 to 1e-9, or float32 to about 1e-4.

    The shape is (curves, trials), or (curves, derivatives, trials) with `period_derivatives`.
    Masked trials and the rows of bad curves are NaN. Without a grid, the trials are those of
    `automatic_grid(curves)`. The other arguments are those of `search`.
    """
    kind = np.dtype(dtype)
    if kind not in (np.float32, np.float64):
        raise ValueError(f"periodogram: dtype must be float32 or float64, not {kind}")
    held, statistic = _checked(curves), method_of(method)._to_core()
    options = _options(masks, period_derivatives, thin, engine, device, threads)
    if grid is None or isinstance(grid, AutoGrid):
        grid = _grids.automatic_grid(curves, grid)
    frequencies = _grids.to_core(grid)
    shape = _core.periodogram_shape(held, frequencies, options, kind.itemsize)
    out = np.empty(shape, kind)
    with _reporter(progress) as report:
        _core.periodogram(held, statistic, frequencies, options, report, out)
    return out[:, 0] if period_derivatives is None else out


def _checked(curves: object) -> _core.Curves:
    if not isinstance(curves, Curves):
        raise TypeError(f"expected Curves(times, values, errors), not a {type(curves).__name__}")
    return curves._to_core()


def _options(
    masks: Any,
    derivatives: Any,
    thin: Any,
    engine: str,
    device: str,
    threads: int | None,
) -> _core.Options:
    if threads is not None and integer(threads, "threads") < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    options = _core.Options(str(device), int(threads or 0))
    if masks is not None:
        options.masks = [_core.Mask(*pair) for pair in _mask_pairs(masks)]
    if derivatives is not None:
        options.period_derivatives = numbers(derivatives, "period_derivatives", "").ravel().tolist()
    options.thin = scalar(days(thin, "thin"), "thin")
    options.engine = choice(_core.Engine, engine, "engine")
    return options


def _mask_pairs(masks: Any) -> list[list[float]]:
    try:
        return [
            [scalar(per_day(end, "masks"), "masks") for end in (low, high)] for low, high in masks
        ]
    except (TypeError, ValueError) as error:
        raise ValueError(f"masks must be a list of (low, high) frequencies ({error})") from None


def _reporter(progress: bool | Report) -> AbstractContextManager[Report | None]:
    if callable(progress):
        return nullcontext(progress)
    return progress_bar("Searching") if progress else nullcontext()
