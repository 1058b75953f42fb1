"""The unequally spaced FFT and laminography. Index i of n on a grid stands for i - n // 2."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from epicycle import _arrays, _core, _gpu
from epicycle._arrays import Shape
from epicycle._convert import count, integer, numbers, scalar
from epicycle.imaging._linear import linear_operator


def eq2us(
    f: Any,
    x: Any,
    n: int | None = None,
    eps: float = 1e-3,
    *,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """`F[j] = sum_k f[k] exp(-2 pi i k.x[j])`, for f (n, n, n) and x (points, 3) in cycles."""
    side = count(np.shape(f)[0] if n is None and np.ndim(f) else n, "n")
    return _once(_core.usfft_once, f, x, side, (eps,), False, device, threads)


def us2eq(
    f: Any, x: Any, n: int, eps: float = 1e-3, *, device: str = "auto", threads: int | None = None
) -> Any:
    """`g[k] = sum_j f[j] exp(-2 pi i k.x[j])`. The adjoint of `eq2us` at x is this at -x."""
    return _once(_core.usfft_once, f, x, count(n, "n"), (eps,), True, device, threads)


def gather(
    data: Any,
    x: Any,
    n: int,
    m: int,
    mu: float,
    *,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Samples a periodic cube of n a side at x, in cycles, through a Gaussian.

    Along each axis a point has the 2m nearest cells l, for m up to 8, with the weights
    `sqrt(pi / mu) exp(-pi^2 (l / n - x)^2 / mu)`.
    """
    return _once(
        _core.gaussian_gridding,
        data,
        x,
        count(n, "n"),
        (integer(m, "m"), mu),
        False,
        device,
        threads,
    )


def scatter(
    data: Any,
    x: Any,
    n: int,
    m: int,
    mu: float,
    *,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """The transpose of `gather`."""
    return _once(
        _core.gaussian_gridding,
        data,
        x,
        count(n, "n"),
        (integer(m, "m"), mu),
        True,
        device,
        threads,
    )


def _frequencies(x: Any) -> Any:
    array = _arrays.array_of(x, "x")
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"x must have the shape (points, 3), not {tuple(array.shape)}")
    return array


def _once(
    run: Callable[..., None],
    data: Any,
    x: Any,
    n: int,
    settings: tuple[float, ...],
    to_cube: bool,
    device: str,
    threads: int | None,
) -> Any:
    x = _frequencies(x)
    takes, gives = ((len(x),), (n, n, n))[:: 1 if to_cube else -1]
    data = _arrays.shaped(data, "the data", takes)
    kind = _arrays.complex_type(_arrays.real_type(data))
    on = _arrays.execution(device, threads, data, x, cufft=True)
    fill = partial(
        run, _arrays.packed(data, kind), _arrays.coordinates(x, "x"), n, *settings, on, to_cube
    )
    return _arrays.produced(gives, kind, [data], None, fill)


class _Planned:
    """An operator on a volume that plans once for each device and precision that it meets."""

    volume_shape: Shape
    data_shape: Shape

    def __init__(self, device: str, threads: int | None) -> None:
        self._device, self._threads = device, threads
        self._plans: dict[tuple[str, np.dtype[Any]], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_plans": {}}

    def fwd(self, u: Any, out: Any = None) -> Any:
        u = _arrays.shaped(u, "the volume", self.volume_shape)
        plan, kind = self._plan_for(u)
        return _arrays.produced(
            self.data_shape, kind, [u], out, self._step(plan, _arrays.packed(u, kind), False)
        )

    def adj(self, data: Any, out: Any = None) -> Any:
        data = _arrays.shaped(data, "the data", self.data_shape)
        plan, kind = self._plan_for(data)
        return _arrays.produced(
            self.volume_shape, kind, [data], out, self._step(plan, _arrays.packed(data, kind), True)
        )

    def linear_operator(self, dtype: DTypeLike = np.complex64, *, like: Any = None) -> Any:
        """SciPy's LinearOperator on flattened arrays, or CuPy's if `like` is an array on a GPU."""
        return linear_operator(
            self.fwd, self.adj, (self.volume_shape, self.data_shape), dtype, like
        )

    def _plan_for(self, *arrays: Any) -> tuple[Any, np.dtype[Any]]:
        device = _arrays.device_among(self._device, *arrays)
        kind = _arrays.complex_type(_arrays.real_type(*arrays))
        if (device, kind) not in self._plans:
            on = _arrays.execution(device, self._threads, cufft=True)
            self._plans[device, kind] = self._plan(kind == np.complex64, on)
        return self._plans[device, kind], kind

    def _plan(self, single: bool, on: _core.Execution) -> Any:
        raise NotImplementedError

    def _step(self, plan: Any, source: Any, adjoint: bool) -> Callable[[Any], None]:
        raise NotImplementedError


class USFFT(_Planned):
    """`eq2us` at fixed frequencies, and its adjoint."""

    def __init__(
        self, n: int, x: Any, eps: float = 1e-3, *, device: str = "auto", threads: int | None = None
    ) -> None:
        self.n, self.x, self.eps = count(n, "n"), _frequencies(x), float(eps)
        self.volume_shape, self.data_shape = (self.n,) * 3, (len(self.x),)
        on_gpu = _gpu.gpu_of(self.x) != _gpu.HOST
        super().__init__(_arrays.device_among(device, self.x) if on_gpu else device, threads)

    def _plan(self, single: bool, on: _core.Execution) -> Any:
        return (_core.usfft32 if single else _core.usfft64)(
            self.n, _arrays.coordinates(self.x, "x"), self.eps, on
        )

    def _step(self, plan: Any, source: Any, adjoint: bool) -> Callable[[Any], None]:
        return lambda target: plan.apply(source, target, adjoint)


class Lamino(_Planned):
    """Laminography: `fwd` takes a volume (n, n, n) to projections (angles, n, n), within eps.

    Args:
        tilt: Between the axis of rotation, which is axis 0, and the beam. Tomography has pi / 2.
        theta: The angles of rotation. Like the tilt, they are in radians.
    """

    def __init__(
        self,
        n: int,
        tilt: float,
        theta: ArrayLike,
        eps: float = 1e-3,
        *,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(device, threads)
        self.n, self.eps = count(n, "Lamino: n"), float(eps)
        self.tilt = scalar(numbers(tilt, "Lamino: tilt", "rad"), "Lamino: tilt")
        self.theta = np.array(numbers(theta, "Lamino: theta", "rad"), ndmin=1)
        if self.theta.ndim != 1 or not np.isfinite([self.tilt, *self.theta]).all():
            raise ValueError("Lamino: theta must be a list of angles, with none NaN or infinite")
        self.volume_shape, self.data_shape = (self.n,) * 3, (len(self.theta), self.n, self.n)

    def cost(self, data: Any, u: Any) -> float:
        """The squared norm of `fwd(u) - data`."""
        plan, _, arrays = self._fitting(data, u)
        return float(plan.cost(*arrays))

    def grad(self, data: Any, u: Any, out: Any = None) -> Any:
        """`adj(fwd(u) - data) / (angles * n^3)`."""
        plan, kind, arrays = self._fitting(data, u)
        return _arrays.produced(
            self.volume_shape, kind, [u, data], out, partial(plan.gradient, *arrays)
        )

    def _fitting(self, data: Any, u: Any) -> tuple[Any, np.dtype[Any], list[Any]]:
        arrays = (
            _arrays.shaped(data, "the data", self.data_shape),
            _arrays.shaped(u, "the volume", self.volume_shape),
        )
        plan, kind = self._plan_for(*arrays)
        return plan, kind, [_arrays.packed(array, kind) for array in arrays]

    def _plan(self, single: bool, on: _core.Execution) -> Any:
        return (_core.Lamino32 if single else _core.Lamino64)(
            self.n, self.tilt, self.theta, self.eps, on
        )

    def _step(self, plan: Any, source: Any, adjoint: bool) -> Callable[[Any], None]:
        return partial(plan.adjoint if adjoint else plan.forward, source)
