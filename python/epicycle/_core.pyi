import enum
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Columns: TypeAlias = dict[str, NDArray[Any]]
_Grid: TypeAlias = tuple[float, float, int]
_Progress: TypeAlias = Callable[[float], object] | None

__version__: str
MOST_TERMS: int
STATUSES: list[str]
RELATIONS: list[str]

class DeviceError(RuntimeError): ...

def resolve_device(name: str, /) -> str: ...
def system_info() -> tuple[str, int, list[tuple[int, str, tuple[int, int], int]], str]: ...

class Curves:
    @staticmethod
    def on_host(
        offsets: NDArray[np.int64],
        time: _Floats,
        value: _Floats,
        error: _Floats | None,
        band: NDArray[np.int32] | None,
    ) -> Curves: ...
    @staticmethod
    def on_gpu(
        offsets: NDArray[np.int64], time: object, value: object, error: object, band: object
    ) -> Curves: ...
    def set_scale(self, magnitudes: bool, /) -> None: ...

def concatenate(
    arrays: list[Any], lengths: NDArray[np.int64], allocate: Callable[[int], _Floats], /
) -> Any: ...
def filled_on_gpu(
    gpu: int,
    shape: Sequence[int],
    value_bytes: int,
    kind: str,
    library: str,
    fill: Callable[[Any], None],
    /,
) -> Any: ...

# The choices of these are those of the C++ enums.
class Normalization(enum.Enum):
    standard = 0

class BandModel(enum.Enum):
    shared = 0

class Objective(enum.Enum):
    snr = 0

class Engine(enum.Enum):
    auto = 0

class Significance(enum.Enum):
    mean = 0

class FalseAlarmKind(enum.Enum):
    baluev = 0

# There is a class for each method, which takes the fields of its C++ struct in order.
class Method:
    def __init__(self, *fields: object) -> None: ...

class LombScargle(Method): ...
class FlexibleMultiband(Method): ...
class BLS(Method): ...

class Grid:
    def __init__(self, start: float, step: float, size: int, /) -> None: ...

class AutoGrid:
    def __init__(
        self, min_period: float | None, max_period: float | None, oversampling: float | None
    ) -> None: ...

class Mask:
    def __init__(self, low: float, high: float, /) -> None: ...

Frequencies: TypeAlias = AutoGrid | Grid | _Floats

class Options:
    peaks: int
    masks: list[Mask]
    period_derivatives: list[float]
    thin: float
    use_errors: bool
    min_points: int
    refine: bool
    significance: Significance
    engine: Engine
    def run_on(self, device: str, threads: int, /) -> None: ...

class FalseAlarm:
    def __init__(self, kind: FalseAlarmKind, bootstraps: int, seed: int, /) -> None: ...

class Scope:
    def __init__(self, max_frequency: float, thin: float, baseline: float | None) -> None: ...

class Plan:
    def __init__(
        self, methods: Sequence[Method], grid: Frequencies, options: Options, /
    ) -> None: ...
    def search(self, curves: Curves, progress: _Progress) -> list[_Columns]: ...
    def periodogram(self, curves: Curves, progress: _Progress, out: object) -> None: ...

def check_method(method: Method, /) -> None: ...
def check_grid(grid: Frequencies, /) -> None: ...
def automatic_grid(curves: Curves, rule: AutoGrid, /) -> _Grid: ...
def periodogram_shape(
    curves: Curves, grid: Frequencies, options: Options, value_bytes: int, gpu: int, /
) -> tuple[int, int, int]: ...
def false_alarm_probability(
    curves: Curves,
    scores: _Floats,
    method: Method,
    grid: Frequencies,
    options: Options,
    how: FalseAlarm,
    /,
) -> _Floats: ...
def false_alarm_level(
    curves: Curves,
    probabilities: _Floats,
    method: Method,
    grid: Frequencies,
    options: Options,
    how: FalseAlarm,
    /,
) -> _Floats: ...
def fourier_fit(
    curves: Curves, frequencies: _Floats, derivatives: _Floats, model: Method, options: Options, /
) -> _Columns: ...
def search_like_scope(
    curves: Curves, scope: Scope, options: Options, progress: _Progress
) -> tuple[_Grid, list[_Columns]]: ...
def scope_baseline(curves: Curves, scope: Scope, options: Options, /) -> float: ...
def gross_outliers(curves: Curves, /) -> NDArray[np.int64]: ...
def transit_frequencies(curves: Curves, method: BLS, rule: AutoGrid, /) -> NDArray[np.float64]: ...
def supply_missing_errors(curves: Curves, errors: _Floats) -> None: ...
def add_light_travel_time(
    curves: Curves,
    ra: _Floats,
    dec: _Floats,
    first: float,
    step: float,
    states: _Floats,
    times: _Floats,
) -> None: ...

class Execution:
    def __init__(self, device: str, threads: int, /) -> None: ...

class ConvolutionMode(enum.Enum):
    full = 0

class Convolution:
    def __init__(self, length: int, taps: int, mode: ConvolutionMode, /) -> None: ...
    def output_length(self) -> int: ...

def fft(
    x: object, out: object, size: int, forward: bool, scale: float, on: Execution, /
) -> None: ...
def convolve(
    signals: object, filters: object, out: object, shape: Convolution, on: Execution, /
) -> None: ...

class Order(enum.Enum):
    centred = 0

class Nufft32:
    def __init__(
        self,
        kind: int,
        modes: Sequence[int],
        eps: float,
        sign: int,
        order: Order,
        execution: Execution,
        x: object,
        offsets: object,
        s: object,
        target_offsets: object,
        /,
    ) -> None: ...
    def apply(self, values: object, out: object, adjoint: bool, /) -> None: ...

class Nufft64(Nufft32): ...

def spread32(
    grid: Sequence[int],
    eps: float,
    execution: Execution,
    x: object,
    offsets: object,
    values: object,
    out: object,
    spread: bool,
    /,
) -> None: ...

spread64 = spread32

def window_values(distances: _Floats, eps: float, dimensions: int, /) -> _Floats: ...

class Scan:
    def __init__(
        self,
        positions: object,
        images: int,
        height: int,
        width: int,
        window: int,
        padded: int,
        repeats: int,
        on: Execution,
        /,
    ) -> None: ...
    def extract(self, images: object, kept: bool, patches: object, /) -> None: ...
    def deposit(self, patches: object, kept: bool, images: object, /) -> None: ...
    def illuminate(self, far: bool, images: object, probe: object, waves: object, /) -> None: ...
    def adjoint(
        self, far: bool, waves: object, probe: object, kept: bool, images: object, /
    ) -> None: ...
    def probe_adjoint(
        self, far: bool, waves: object, images: object, probes: object, /
    ) -> None: ...

class Lamino32:
    def __init__(
        self, n: int, tilt: float, theta: _Floats, eps: float, on: Execution, /
    ) -> None: ...
    def forward(self, u: object, data: object, /) -> None: ...
    def adjoint(self, data: object, u: object, /) -> None: ...
    def cost(self, data: object, u: object, /) -> float: ...
    def gradient(self, data: object, u: object, out: object, /) -> None: ...

class Lamino64(Lamino32): ...

def usfft32(n: int, x: object, eps: float, on: Execution, /) -> Nufft32: ...
def usfft64(n: int, x: object, eps: float, on: Execution, /) -> Nufft64: ...
def usfft_once(
    values: object, x: object, n: int, eps: float, on: Execution, to_cube: bool, out: object, /
) -> None: ...
def gaussian_gridding(
    values: object,
    x: object,
    cells: int,
    m: int,
    mu: float,
    on: Execution,
    to_cube: bool,
    out: object,
    /,
) -> None: ...

class CompileError(ValueError): ...

class Kernel:
    def __init__(
        self,
        libraries: object,
        declared: Sequence[str],
        options: Sequence[str],
        reduce_dims: bool,
        body: Sequence[str],
        always_tuple: bool,
        no_return: bool,
        /,
    ) -> None: ...
    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...
    def _source(
        self, architecture: int, compiles: bool, /, *arguments: Any, **keywords: Any
    ) -> str: ...

def fill_window(
    kind: int, parameters: Sequence[float], symmetric: bool, on: Execution, out: object, /
) -> None: ...
