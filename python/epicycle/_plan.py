"""A search or periodogram that is set up once and run on many batches."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from epicycle import _core, _gpu, _grids, _options
from epicycle._convert import integer
from epicycle._curves import Curves, curves_of
from epicycle._grids import AutoGrid, GridLike
from epicycle._methods import Method, methods_of
from epicycle._peaks import peaks_from
from epicycle._progress import Report, reporter

if TYPE_CHECKING:
    from typing_extensions import Unpack

PEAKS = 5


class Plan:
    """Methods, a grid and options that are checked, analysed and uploaded once.

    The arguments are those of `search`. A plan pickles, and several threads may use it at once.
    """

    def __init__(
        self,
        method: str | Method | Sequence[str | Method] = "auto",
        grid: GridLike = None,
        peaks: int = PEAKS,
        **options: Unpack[_options.Options],
    ) -> None:
        self._several = isinstance(method, (list, tuple))
        self.methods = methods_of(method)
        self.grid = (
            grid if grid is None or isinstance(grid, (_grids.Grid, AutoGrid)) else copy.copy(grid)
        )
        self.peaks = integer(peaks, "peaks")
        self.options = options
        self._by_device: dict[str, tuple[_core.Plan, _core.Options]] = {}
        self._on(_options.device_for(options))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_by_device": {}}

    def __repr__(self) -> str:
        return f"<Plan: {', '.join(map(str, self.methods))}>"

    def search(self, curves: Curves, *, progress: bool | Report = False) -> Any:
        """As `search`: a Peaks, or a list of them if the plan was given a list of methods."""
        curves = curves_of(curves)
        plan, _ = self._on(_options.device_for(self.options, curves.value))
        with reporter(progress) as report:
            found = plan.search(curves._to_core(), report)
        results = [
            peaks_from(columns, method, self.grid, curves, self.peaks)
            for method, columns in zip(self.methods, found, strict=True)
        ]
        return results if self._several else results[0]

    def periodogram(
        self,
        curves: Curves,
        *,
        dtype: DTypeLike = np.float64,
        out: Any = None,
        progress: bool | Report = False,
    ) -> Any:
        """As `periodogram`."""
        curves = curves_of(curves)
        if self.grid is None or isinstance(self.grid, AutoGrid):
            fixed = Plan(
                self.methods, _grids.shared_grid(curves, self.methods[0], self.grid), **self.options
            )
            return fixed.periodogram(curves, dtype=dtype, out=out, progress=progress)
        kind = np.dtype(dtype)
        if kind not in (np.float32, np.float64):
            raise ValueError(f"periodogram: dtype must be float32 or float64, not {kind}")

        plan, options = self._on(_options.device_for(self.options, curves.value, out))
        held = curves._to_core()
        gpu = _gpu.gpu_of(curves.value if out is None else out)
        value_bytes = kind.itemsize if out is None else 0  # The caller's array evidently fits.
        count, derivatives, trials = _core.periodogram_shape(
            held, _grids.to_core(self.grid), options, value_bytes, gpu
        )
        steady = self.options.get("period_derivatives") is None
        shape = (count, trials) if steady else (count, derivatives, trials)
        with reporter(progress) as report:
            fill = partial(plan.periodogram, held, report)
            if out is None and gpu != _gpu.HOST:
                return _core.filled_on_gpu(
                    gpu, shape, kind.itemsize, kind.kind, _gpu.library_of(curves.value), fill
                )
            out = np.empty(shape, kind) if out is None else _writable(out, shape)
            fill(out if gpu == _gpu.HOST else _gpu.borrowed(out))
        return out

    def _on(self, device: str) -> tuple[_core.Plan, _core.Options]:
        if device not in self._by_device:
            options = _options.to_core(self.options, device)
            options.peaks = self.peaks
            methods = [method._to_core() for method in self.methods]
            self._by_device[device] = (
                _core.Plan(methods, _grids.to_core(self.grid), options),
                options,
            )
        return self._by_device[device]


def _writable(out: Any, shape: tuple[int, ...]) -> Any:
    if tuple(getattr(out, "shape", ())) != shape:
        raise ValueError(f"periodogram: out must be an array of shape {shape}")
    if not _gpu.is_writable(out):
        raise ValueError("periodogram: out must be a writable NumPy, CuPy or PyTorch array")
    return out
