"""From what users pass to plain numbers. Units are converted or refused, never stripped.

Astropy's types are recognised by their attributes, so that it need not be imported.
"""

import enum
import operator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from epicycle._gpu import to_host

Floats = NDArray[np.float64]
_Choice = TypeVar("_Choice", bound=enum.Enum)

_MJD_ZERO = np.datetime64("1858-11-17")
_DAY = np.timedelta64(1, "D")


def unit_of(data: Any) -> Any:
    """The Astropy unit of a Quantity or a table's column, or None."""
    unit = getattr(data, "unit", None)
    return unit if hasattr(unit, "is_equivalent") else None


def _is_plain(data: Any) -> bool:
    return type(data) is float or (type(data) is np.ndarray and data.dtype == np.float64)


def numbers(data: Any, name: str, unit: Any = None) -> Floats:
    """Float64, with NaN for masked entries. Data with a unit is converted to `unit`, if given."""
    if _is_plain(data):
        return np.asarray(data)
    data = to_host(data)
    mask = data.mask if isinstance(data, np.ndarray) and hasattr(data, "mask") else None
    try:
        if np.iscomplexobj(data) or getattr(getattr(data, "dtype", None), "kind", "") in ("m", "M"):
            raise TypeError(f"they are {np.asarray(data).dtype}")
        values = np.asarray(getattr(data, "unmasked", data), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be real numbers: {error}") from None
    if unit is not None and (given := unit_of(data)) is not None:
        if not given.is_equivalent(unit):
            raise ValueError(f"{name}: cannot convert the unit '{given}' to '{unit}'")
        values = np.asarray(given.to(unit, values))
    return values if mask is None else np.where(mask, np.nan, values)


def days(data: Any, name: str) -> Floats:
    """Times or durations. Whatever knows its own unit becomes days, and a date an MJD."""
    if _is_plain(data):
        return np.asarray(data)
    if hasattr(data, "jd1"):  # An Astropy Time or TimeDelta.
        return numbers(data.mjd if hasattr(type(data), "now") else data.jd, name)
    kind = getattr(getattr(data, "dtype", None), "kind", "")
    if kind in ("m", "M"):
        stamps = np.asarray(getattr(data, "values", data))
        elapsed = stamps - _MJD_ZERO if kind == "M" else stamps
        return np.where(np.ma.getmask(data), np.nan, elapsed / _DAY)
    return numbers(data, name, "day")


def per_day(data: Any, name: str) -> Floats:
    return numbers(data, name, "1/day")


def scalar(values: Floats, name: str) -> float:
    if values.ndim != 0:
        raise ValueError(f"{name} must be one number, not an array of shape {values.shape}")
    return float(values)


def integer(value: Any, name: str, bits: int = 32) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        if not (isinstance(value, float) and value.is_integer()):
            raise ValueError(f"{name} must be a whole number, not {value!r}") from None
        whole = int(value)
    if abs(whole) >= 2 ** (bits - 1):
        raise ValueError(f"{name} is out of range: {whole}")
    return whole


def count(value: Any, name: str) -> int:
    if (whole := integer(value, name)) < 1:
        raise ValueError(f"{name} must be at least 1, not {whole}")
    return whole


def thread_count(threads: int | None) -> int:
    """For the core, where 0 stands for every core."""
    return 0 if threads is None else count(threads, "threads")


def choice(options: type[_Choice], value: Any, name: str) -> _Choice:
    if not isinstance(value, str) or value not in options.__members__:
        known = ", ".join(map(repr, options.__members__))
        raise ValueError(f"{name} must be one of {known}, not {value!r}")
    return options[value]
