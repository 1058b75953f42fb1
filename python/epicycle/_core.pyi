import enum
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

__version__: str
STATUSES: list[str]

class DeviceError(RuntimeError): ...

class Normalization(enum.Enum):
    standard = 0
    model = 1
    log = 2
    psd = 3

class Engine(enum.Enum):
    auto = 0
    direct = 1
    nufft = 2

class LombScargle:
    def __init__(
        self, nterms: int, fit_mean: bool, normalization: Normalization, center_data: bool, /
    ) -> None: ...

class Curves:
    def __init__(
        self,
        offsets: NDArray[np.int64],
        time: NDArray[np.float64],
        value: NDArray[np.float64],
        error: NDArray[np.float64] | None,
        band: NDArray[np.int32] | None,
    ) -> None: ...

class Grid:
    def __init__(self, start: float, step: float, size: int, /) -> None: ...

class AutoGrid:
    def __init__(
        self, min_period: float | None, max_period: float | None, oversampling: float
    ) -> None: ...

class Options:
    def __init__(
        self,
        peaks: int,
        masks: Sequence[Sequence[float]],
        period_derivatives: Sequence[float],
        thin: float,
        engine: Engine,
        device: str,
        threads: int,
        /,
    ) -> None: ...

Method: TypeAlias = LombScargle
Frequencies: TypeAlias = AutoGrid | Grid | NDArray[np.float64]
_Progress: TypeAlias = Callable[[float], object] | None

def lengths(arrays: list[Any], out: NDArray[np.int64], /) -> None: ...
def concatenate(arrays: list[Any], out: NDArray[np.float64]) -> None: ...
def resolve_device(name: str, /) -> str: ...
def system_info() -> tuple[str, int, list[tuple[int, str, tuple[int, int], int]], str]: ...
def check_method(method: Method, /) -> None: ...
def check_grid(grid: Frequencies, /) -> None: ...
def automatic_grid(curves: Curves, rule: AutoGrid, /) -> tuple[float, float, int]: ...
def search(
    curves: Curves,
    methods: Sequence[Method],
    grid: Frequencies,
    options: Options,
    progress: _Progress,
) -> list[dict[str, NDArray[Any]]]: ...
def periodogram_shape(
    curves: Curves, grid: Frequencies, options: Options, value_bytes: int, /
) -> tuple[int, int, int]: ...
def periodogram(
    curves: Curves,
    method: Method,
    grid: Frequencies,
    options: Options,
    progress: _Progress,
    out: NDArray[Any],
) -> None: ...
