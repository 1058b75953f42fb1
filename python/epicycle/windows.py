"""The windows of scipy.signal.windows, in either precision and on either device.

`M` is the length. `sym=False` gives the periodic form, for spectra. On a GPU the result is CuPy's
array, or without CuPy, PyTorch's.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from epicycle import _arrays, _core
from epicycle._convert import integer
from epicycle._kernels.libraries import model_for

if TYPE_CHECKING:
    from typing_extensions import Unpack

# In the order of the C++ enum, each with the other names that `get_window` knows it by.
_NAMES = {
    "barthann": "brthan bth",
    "bartlett": "bart brt",
    "blackman": "black blk",
    "blackmanharris": "blackharr bkh",
    "bohman": "bman bmn",
    "boxcar": "box ones rect rectangular",
    "chebwin": "cheb",
    "cosine": "halfcosine",
    "exponential": "poisson",
    "flattop": "flat flt",
    "gaussian": "gauss gss",
    "general_cosine": "",
    "general_gaussian": "general_gauss ggs",
    "general_hamming": "",
    "hamming": "hamm ham",
    "hann": "han",
    "kaiser": "ksr",
    "kaiser_bessel_derived": "kbd",
    "lanczos": "sinc",
    "nuttall": "nutl nut",
    "parzen": "parz par",
    "taylor": "taylorwin",
    "triang": "triangle tri",
    "tukey": "tuk",
}
_KINDS = list(_NAMES)
_BY_ANY_NAME = {name: kind for kind, others in _NAMES.items() for name in (kind, *others.split())}


class Keywords(TypedDict, total=False):
    dtype: DTypeLike
    """float64, the default, or float32."""
    device: str
    """By default, the CPU."""
    threads: int | None


def barthann(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """A blend of the Bartlett and Hann windows."""
    return _window("barthann", M, [], sym, **keywords)


def bartlett(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """A triangle with its ends at 0."""
    return _window("bartlett", M, [], sym, **keywords)


def blackman(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Blackman's three cosines."""
    return _window("blackman", M, [], sym, **keywords)


def blackmanharris(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Four cosines, with side lobes at -92 dB."""
    return _window("blackmanharris", M, [], sym, **keywords)


def bohman(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Half a cosine convolved with itself."""
    return _window("bohman", M, [], sym, **keywords)


def boxcar(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """All ones."""
    return _window("boxcar", M, [], sym, **keywords)


def chebwin(M: int, at: float, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """The narrowest main lobe for side lobes `at` dB down."""
    return _window("chebwin", M, [at], sym, **keywords)


def cosine(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Half a cosine."""
    return _window("cosine", M, [], sym, **keywords)


def exponential(
    M: int,
    center: float | None = None,
    tau: float = 1.0,
    sym: bool = True,
    **keywords: Unpack[Keywords],
) -> Any:
    """`exp(-|n - center| / tau)`. Only one that is not symmetric takes a centre."""
    return _window("exponential", M, [np.nan if center is None else center, tau], sym, **keywords)


def flattop(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Five cosines, for measuring amplitudes."""
    return _window("flattop", M, [], sym, **keywords)


def gaussian(M: int, std: float, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """`exp(-n^2 / (2 std^2))`."""
    return _window("gaussian", M, [std], sym, **keywords)


def general_cosine(
    M: int, a: Sequence[float], sym: bool = True, **keywords: Unpack[Keywords]
) -> Any:
    """`sum_k a[k] cos(k x)`, for x from -pi to pi."""
    return _window("general_cosine", M, [*a], sym, **keywords)


def general_gaussian(
    M: int, p: float, sig: float, sym: bool = True, **keywords: Unpack[Keywords]
) -> Any:
    """`exp(-|n / sig|^(2 p) / 2)`."""
    return _window("general_gaussian", M, [p, sig], sym, **keywords)


def general_hamming(M: int, alpha: float, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """`alpha + (1 - alpha) cos(x)`, for x from -pi to pi."""
    return _window("general_hamming", M, [alpha], sym, **keywords)


def hamming(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """A raised cosine that cancels its first side lobe."""
    return _window("hamming", M, [], sym, **keywords)


def hann(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """A raised cosine with its ends at 0."""
    return _window("hann", M, [], sym, **keywords)


def kaiser(M: int, beta: float, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """The Bessel function I0, from `beta` in the middle to 0 at the ends."""
    return _window("kaiser", M, [beta], sym, **keywords)


def kaiser_bessel_derived(
    M: int, beta: float, sym: bool = True, **keywords: Unpack[Keywords]
) -> Any:
    """For the MDCT. It is symmetric, and of even length."""
    return _window("kaiser_bessel_derived", M, [beta], sym, **keywords)


def lanczos(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """The main lobe of a sinc."""
    return _window("lanczos", M, [], sym, **keywords)


def nuttall(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Nuttall's four cosines."""
    return _window("nuttall", M, [], sym, **keywords)


def parzen(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """A cubic B-spline."""
    return _window("parzen", M, [], sym, **keywords)


def taylor(
    M: int,
    nbar: int = 4,
    sll: float = 30,
    norm: bool = True,
    sym: bool = True,
    **keywords: Unpack[Keywords],
) -> Any:
    """`nbar` nearly level side lobes, `sll` dB down."""
    return _window("taylor", M, [nbar, sll, norm], sym, **keywords)


def triang(M: int, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """A triangle whose ends stop short of 0."""
    return _window("triang", M, [], sym, **keywords)


def tukey(M: int, alpha: float = 0.5, sym: bool = True, **keywords: Unpack[Keywords]) -> Any:
    """Flat, with cosines over the share `alpha` of its length."""
    return _window("tukey", M, [alpha], sym, **keywords)


def get_window(
    window: str | float | tuple[Any, ...],
    Nx: int,
    fftbins: bool = True,
    **keywords: Unpack[Keywords],
) -> Any:
    """By its name, a tuple of that and its parameters, or a Kaiser window's beta.

    It is periodic, unless `fftbins` is false or its name ends in _symmetric.
    """
    name, *parameters = (
        window
        if isinstance(window, tuple)
        else (window,)
        if isinstance(window, str)
        else ("kaiser", window)
    )
    name = str(name).replace(" ", "_")
    sym = name.endswith("_symmetric") or not (fftbins or name.endswith("_periodic"))
    name = name.removesuffix("_symmetric").removesuffix("_periodic")
    if name not in _BY_ANY_NAME:
        raise ValueError(f"unknown window {name!r}; the windows are {', '.join(_NAMES)}")
    try:
        return globals()[_BY_ANY_NAME[name]](Nx, *parameters, sym=sym, **keywords)
    except TypeError as error:
        raise ValueError(f"get_window: the arguments do not suit {name}: {error}") from None


def _window(
    name: str,
    length: int,
    parameters: Sequence[float],
    sym: bool,
    *,
    dtype: DTypeLike = np.float64,
    device: str = "cpu",
    threads: int | None = None,
) -> Any:
    count = integer(length, f"{name}: M", 64)
    if count < 0 or np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"{name}: M must not be negative, and dtype is float32 or float64")
    model = None if device == "cpu" else model_for(device)
    on = _arrays.execution(
        "cpu" if model is None else "auto", threads, model, cufft=name == "chebwin"
    )
    fill = partial(
        _core.fill_window, _KINDS.index(name), list(map(float, parameters)), bool(sym), on
    )
    return _arrays.produced((count,), dtype, [model], None, fill)
