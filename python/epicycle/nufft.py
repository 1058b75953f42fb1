"""Non-uniform FFTs in one to three dimensions.

    type 1   f[k] = sum_j c[j] exp(sign i k.x[j])      for k from -(N // 2) to (N - 1) // 2
    type 2   c[j] = sum_k f[k] exp(sign i k.x[j])
    type 3   f[k] = sum_j c[j] exp(sign i s[k].x[j])

`x` is (points, dim), or (points,) in one dimension, in radians and of either precision. Column d
goes with axis d of `f`. The data, real or complex, set the precision of the result, whose relative
error is at most 2 eps. Their leading axes are a batch on the same points. With `offsets` the batch
is ragged: transform t has the points offsets[t] to offsets[t + 1], and its modes are f[t].

Results are where the inputs are. `device="cuda"` takes NumPy arrays to a GPU and back.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from epicycle import _arrays, _core, _gpu
from epicycle._arrays import Shape
from epicycle._convert import Floats, choice, integer

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Plan", "interpolate", "spread", "type1", "type2", "type3", "window"]

Order = Literal["centred", "fft"]
Sizes = int | Sequence[int]


class Keywords(TypedDict, total=False):
    offsets: ArrayLike | None
    out: Any
    device: str
    threads: int | None


class _Points(NamedTuple):
    array: Any
    offsets: NDArray[np.int64] | None

    @classmethod
    def of(cls, x: Any, offsets: ArrayLike | None, name: str) -> _Points:
        array = _arrays.array_of(x, f"nufft: {name}")
        if array.ndim not in (1, 2):
            raise ValueError(f"nufft: {name} must be (points,) or (points, dim)")
        if offsets is None:
            return cls(array, None)
        bounds = np.asarray(_gpu.to_host(offsets))
        if bounds.ndim != 1 or bounds.size == 0 or bounds.dtype.kind not in "iu":
            raise ValueError("nufft: offsets must be a 1-D array of integers")
        return cls(array, np.ascontiguousarray(bounds, np.int64))

    @property
    def dimensions(self) -> int:
        return 1 if self.array.ndim == 1 else int(self.array.shape[1])

    @property
    def shape(self) -> Shape:
        return (len(self.array),)

    def grids(self, sizes: Shape) -> Shape:
        """The shape of the other side, for these sizes of modes or cells."""
        if len(sizes) != self.dimensions:
            raise ValueError(
                f"nufft: the points have {self.dimensions} dimension(s), not {len(sizes)}"
            )
        return sizes if self.offsets is None else (len(self.offsets) - 1, *sizes)

    def to_core(self) -> tuple[Any, Any]:
        return _arrays.coordinates(self.array, "nufft: the points"), self.offsets


class Plan:
    """A transform whose points are sorted once, for any number of calls.

    Args:
        kind: 1, 2 or 3.
        modes: How many along each axis; for type 3, the number of dimensions.
        eps: Down to 1e-13, or 1e-6 in complex64.
        sign: By default -1 for type 2, and +1 for the others.
        dtype: Of the results. Data of the other precision are converted.
        order: "fft" puts mode 0 first and the negative ones last.
        device: "auto" is where the points are.
    """

    def __init__(
        self,
        kind: Literal[1, 2, 3],
        modes: Sizes,
        eps: float = 1e-6,
        sign: int | None = None,
        *,
        dtype: DTypeLike = np.complex128,
        order: Order = "centred",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        if kind not in (1, 2, 3) or sign not in (None, 1, -1):
            raise ValueError(
                f"nufft: the type is 1, 2 or 3 and the sign +1 or -1, not {kind!r} and {sign!r}"
            )
        self.kind, self.dtype = kind, np.dtype(dtype)
        if self.dtype not in (np.complex64, np.complex128):
            raise ValueError(f"nufft: dtype must be complex64 or complex128, not {self.dtype}")
        if kind == 3 and modes not in (1, 2, 3):
            raise ValueError(f"nufft: there must be 1 to 3 dimensions, not {modes}")
        self.modes = (1,) * integer(modes, "dim") if kind == 3 else _sizes(modes)
        self._settings = (
            kind,
            self.modes,
            float(eps),
            int(sign or 0),
            choice(_core.Order, order, "order"),
        )
        self._device, self._threads = device, threads
        self._shapes: tuple[Shape, Shape] = ((), ())
        self._ragged = False
        self._core = self._built(device, None, None, None, None)

    def set_points(
        self,
        x: Any,
        s: Any = None,
        *,
        offsets: ArrayLike | None = None,
        target_offsets: ArrayLike | None = None,
    ) -> Plan:
        """Returns the plan. Type 3 takes its targets `s` too, and if ragged, `target_offsets`."""
        if (s is None) == (self.kind == 3):
            raise ValueError("nufft: type 3, and only type 3, needs the targets s")
        points = _Points.of(x, offsets, "x")
        other, targets = points.grids(self.modes), (None, None)
        if s is not None:
            given = _Points.of(s, target_offsets, "s")
            given.grids(self.modes)
            other, targets = given.shape, given.to_core()
        device = _arrays.device_among(self._device, x, s)
        self._core = self._built(device, *points.to_core(), *targets)
        self._shapes = (other, points.shape) if self.kind == 2 else (points.shape, other)
        self._ragged = offsets is not None
        return self

    def execute(self, data: Any, out: Any = None) -> Any:
        return self._apply(data, out, adjoint=False)

    def adjoint(self, data: Any, out: Any = None) -> Any:
        """The conjugate transpose: from what `execute` gives to what it takes."""
        return self._apply(data, out, adjoint=True)

    def _built(
        self, device: str, x: Any, offsets: Any, s: Any, target_offsets: Any
    ) -> _core.Nufft32:
        kind = _core.Nufft32 if self.dtype == np.complex64 else _core.Nufft64
        return kind(
            *self._settings,
            _arrays.execution(device, self._threads, cufft=x is not None),
            x,
            offsets,
            s,
            target_offsets,
        )

    def _apply(self, data: Any, out: Any, *, adjoint: bool) -> Any:
        if not self._shapes[0]:
            raise ValueError("nufft: the plan has no points yet; call set_points")
        data = _arrays.array_of(data, "nufft: the data")
        takes, gives = self._shapes[::-1] if adjoint else self._shapes
        shape = (*_batch_of(data, takes, ragged=self._ragged), *gives)
        source = _values(data, self.dtype)
        return _arrays.produced(
            shape, self.dtype, [data], out, lambda to: self._core.apply(source, to, adjoint)
        )


def type1(
    x: Any,
    c: Any,
    modes: Sizes,
    eps: float = 1e-6,
    sign: int = +1,
    *,
    order: Order = "centred",
    **keywords: Unpack[Keywords],
) -> Any:
    """From strengths at the points to `modes` of them along each axis."""
    return _once(1, modes, x, c, eps, sign, order, **keywords)


def type2(
    x: Any,
    f: Any,
    eps: float = 1e-6,
    sign: int = -1,
    *,
    order: Order = "centred",
    **keywords: Unpack[Keywords],
) -> Any:
    """From modes, on the last axes of `f`, to their sum at the points."""
    return _once(2, _last_axes(f, x), x, f, eps, sign, order, **keywords)


def type3(
    x: Any,
    c: Any,
    s: Any,
    eps: float = 1e-6,
    sign: int = +1,
    *,
    target_offsets: ArrayLike | None = None,
    **keywords: Unpack[Keywords],
) -> Any:
    """From strengths at the points to any frequencies `s`, shaped like `x`.

    The work grows with the product of the two sets' widths, wherever their centres lie.
    """
    dimensions = _Points.of(x, None, "x").dimensions
    return _once(3, dimensions, x, c, eps, sign, "centred", s, target_offsets, **keywords)


def spread(x: Any, c: Any, cells: Sizes, eps: float = 1e-6, **keywords: Unpack[Keywords]) -> Any:
    """`grid[l] = sum_j c[j] window(l - x[j] * cells / 2 pi)`, periodic, in a product
    over the axes."""
    return _gridded(x, c, _sizes(cells), eps, spreading=True, **keywords)


def interpolate(x: Any, grid: Any, eps: float = 1e-6, **keywords: Unpack[Keywords]) -> Any:
    """The transpose of `spread`."""
    return _gridded(x, grid, _last_axes(grid, x), eps, spreading=False, **keywords)


def window(distance: ArrayLike, eps: float = 1e-6, dim: int = 1) -> Floats:
    """What `spread` and `interpolate` use in `dim` dimensions, at distances in cells.

    It is the Kaiser-Bessel window with which a grid of twice the modes meets eps.
    """
    cells = np.asarray(distance, np.float64)
    return _core.window_values(cells.ravel(), eps, integer(dim, "dim")).reshape(cells.shape)


def _once(
    kind: Literal[1, 2, 3],
    modes: Sizes,
    x: Any,
    data: Any,
    eps: float,
    sign: int,
    order: Order,
    s: Any = None,
    target_offsets: ArrayLike | None = None,
    *,
    offsets: ArrayLike | None = None,
    out: Any = None,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    data = _arrays.array_of(data, "nufft: the data")
    dtype = _arrays.complex_type(_arrays.real_type(data))
    device = _arrays.device_among(device, x, data, s, out)
    plan = Plan(kind, modes, eps, sign, dtype=dtype, order=order, device=device, threads=threads)
    return plan.set_points(x, s, offsets=offsets, target_offsets=target_offsets).execute(data, out)


def _gridded(
    x: Any,
    data: Any,
    cells: Shape,
    eps: float,
    *,
    spreading: bool,
    offsets: ArrayLike | None = None,
    out: Any = None,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    points, data = _Points.of(x, offsets, "x"), _arrays.array_of(data, "nufft: the data")
    takes, gives = (points.shape, points.grids(cells))[:: 1 if spreading else -1]
    dtype = _arrays.complex_type(_arrays.real_type(data))
    run = _core.spread32 if dtype == np.complex64 else _core.spread64
    arguments = (
        cells,
        eps,
        _arrays.execution(device, threads, x, data, out),
        *points.to_core(),
        _values(data, dtype),
    )
    shape = (*_batch_of(data, takes, ragged=offsets is not None), *gives)
    return _arrays.produced(shape, dtype, [data], out, lambda to: run(*arguments, to, spreading))


def _sizes(sizes: Sizes) -> Shape:
    return tuple(
        integer(size, "nufft: a size", 64) for size in np.atleast_1d(np.array(sizes, object))
    )


def _last_axes(grids: Any, x: Any) -> Shape:
    dimensions, shape = _Points.of(x, None, "x").dimensions, tuple(np.shape(grids))
    return shape[len(shape) - dimensions :] if 0 < dimensions <= len(shape) else shape


def _batch_of(data: Any, each: Shape, *, ragged: bool) -> Shape:
    leading = 0 if ragged else max(0, data.ndim - len(each))
    if tuple(data.shape[leading:]) != each:
        axes = "have the shape" if ragged else "end in the axes"
        raise ValueError(f"nufft: the data must {axes} {each}, and are {tuple(data.shape)}")
    return tuple(data.shape[:leading])


def _values(data: Any, dtype: np.dtype[Any]) -> Any:
    return _arrays.packed(data, dtype if _arrays.is_complex(data) else np.finfo(dtype).dtype)
