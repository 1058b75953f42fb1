"""Batched FFTs along the last axis, and convolution with a bank of filters.

Lengths are the powers of two from 32 to 16384. Results are in the precision of the input, and are
where it is: a NumPy array's on the host, and a CuPy, PyTorch or JAX array's on its GPU.
`device="cuda"` takes NumPy arrays to a GPU and back.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict

from epicycle import _arrays, _core
from epicycle._convert import choice, integer

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["convolve", "fft", "ifft", "irfft", "rfft"]

Norm = Literal["backward", "ortho", "forward"]

_FORWARD_POWER = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}


class Keywords(TypedDict, total=False):
    norm: Norm
    """Which direction divides by the length, as in NumPy. By default the inverse does."""
    out: Any
    device: str
    threads: int | None


def fft(x: Any, **keywords: Unpack[Keywords]) -> Any:
    """As `numpy.fft.fft`. `out` may be `x`."""
    return _transform(x, "fft", **keywords)


def ifft(x: Any, **keywords: Unpack[Keywords]) -> Any:
    """As `numpy.fft.ifft`."""
    return _transform(x, "ifft", **keywords)


def rfft(x: Any, **keywords: Unpack[Keywords]) -> Any:
    """From n real samples to n/2 + 1 bins."""
    return _transform(x, "rfft", **keywords)


def irfft(x: Any, **keywords: Unpack[Keywords]) -> Any:
    """From n/2 + 1 bins to n real samples."""
    return _transform(x, "irfft", **keywords)


def _transform(
    x: Any,
    name: str,
    *,
    norm: Norm = "backward",
    out: Any = None,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    x = _arrays.array_of(x, f"{name}: x")
    if x.ndim == 0:
        raise ValueError(f"{name}: x must have at least one axis")
    if name == "rfft" and _arrays.is_complex(x):
        raise ValueError("rfft: x must be real")
    if norm not in _FORWARD_POWER:
        raise ValueError(f"{name}: norm must be one of {', '.join(_FORWARD_POWER)}, not {norm!r}")
    real = _arrays.real_type(x)
    forward = not name.startswith("i")
    size = integer(2 * (x.shape[-1] - 1) if name == "irfft" else x.shape[-1], f"{name}: the length")
    scale = max(size, 1) ** -(_FORWARD_POWER[norm] if forward else 1 - _FORWARD_POWER[norm])
    source = _arrays.packed(x, real if name == "rfft" else _arrays.complex_type(real))
    on = _arrays.execution(device, threads, x, out)
    return _arrays.produced(
        (*x.shape[:-1], size // 2 + 1 if name == "rfft" else max(size, 0)),
        real if name == "irfft" else _arrays.complex_type(real),
        [x],
        out,
        lambda target: _core.fft(source, target, size, forward, scale, on),
    )


def convolve(
    signals: Any,
    filters: Any,
    mode: Literal["full", "same", "valid"] = "full",
    *,
    out: Any = None,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Every signal with every filter, along their last axes, by overlap-save in one pass.

    Signals may have any length, and filters up to 4097 taps. The result's shape is the signals'
    leading axes, then the filters', then the length that `mode` gives in `scipy.signal.convolve`.
    Its precision is the signals', and it is real if both are.
    """
    signals = _arrays.array_of(signals, "convolve: signals")
    filters = _arrays.array_of(filters, "convolve: filters")
    if signals.ndim == 0 or filters.ndim == 0:
        raise ValueError("convolve: the signals and the filters must have at least one axis")
    taps = integer(filters.shape[-1], "convolve: the number of taps")
    shape = _core.Convolution(signals.shape[-1], taps, choice(_core.ConvolutionMode, mode, "mode"))
    kind: Any = _arrays.real_type(signals)
    if _arrays.is_complex(signals) or _arrays.is_complex(filters):
        kind = _arrays.complex_type(kind)
    sources = _arrays.packed(signals, kind), _arrays.packed(filters, kind)
    on = _arrays.execution(device, threads, signals, filters, out)
    return _arrays.produced(
        (*signals.shape[:-1], *filters.shape[:-1], shape.output_length()),
        kind,
        [signals, filters],
        out,
        lambda target: _core.convolve(*sources, target, shape, on),
    )
