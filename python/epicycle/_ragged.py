"""From the forms in which people give a batch's arrays to flat ones, checked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epicycle import _core
from epicycle._convert import Floats, numbers, unit_of


def is_batch(data: Any) -> bool:
    """Whether `data` holds an array for each curve, as opposed to one array or one number."""
    if isinstance(data, (list, tuple)):
        return len(data) == 0 or _is_array(data[0])
    if getattr(data, "dtype", None) == np.dtype(object) and np.ndim(data) == 1:
        return is_batch(list(data[:1]))
    return getattr(data, "ndim", 0) > 1


def _is_array(data: Any) -> bool:
    return (
        isinstance(data, (list, tuple)) or getattr(data, "ndim", 0) > 0 or hasattr(data, "to_numpy")
    )


def per_curve(data: Any, count: int, name: str) -> list[Any]:
    """One entry per curve: a list gives its own, and anything else is shared by all."""
    if is_batch(data):
        if len(data) != count:
            raise ValueError(f"Curves: {count} curves have values, but {len(data)} have {name}")
    elif not (isinstance(data, (list, tuple)) and len(data) == count and name != "times"):
        return [data] * count
    return list(data)


def flattened(
    parts: list[Any],
    name: str,
    convert: Callable[[int, Any], Floats],
    expected: NDArray[np.int64] | None = None,
) -> tuple[Floats, NDArray[np.int64]]:
    """The parts end to end, and their lengths. Plain float64 arrays cost no Python call each."""
    lengths = np.full(len(parts), -1, dtype=np.int64)
    plain = set(map(type, parts)) == {np.ndarray}  # A subclass may carry a unit or a mask.
    flat = _core.concatenate(parts, lengths, np.empty) if plain else None
    if flat is None:
        parts = parts.copy()
        for index in np.flatnonzero(lengths < 0).tolist():
            part = convert(index, parts[index])
            if part.ndim != 1:
                raise ValueError(f"Curves: curve {index} has {name} of shape {part.shape}, not 1-D")
            parts[index] = packed(part)
        flat = _core.concatenate(parts, lengths, np.empty)
    if expected is not None:
        _check_lengths(lengths, expected, name)
    return flat, lengths


def errors_like(errors: Any, values: Any, length: int) -> Floats:
    plain = numbers(errors, "Curves: errors", unit_of(values))
    return np.full(length, plain) if plain.ndim == 0 else plain


def _check_lengths(lengths: NDArray[np.int64], expected: NDArray[np.int64], name: str) -> None:
    if (lengths != expected).any():
        i = int((lengths != expected).argmax())
        raise ValueError(f"Curves: curve {i} has {expected[i]} values but {lengths[i]} {name}")


def band_labels(bands: list[Any], lengths: NDArray[np.int64]) -> Any:
    """Each point's band, from an array or a single name for each curve."""
    if any(band is None for band in bands):
        raise ValueError("Curves: give bands for every curve or for none")
    parts = [
        band if band.ndim else np.full(length, band)
        for band, length in zip(map(np.asanyarray, bands), lengths.tolist(), strict=True)
    ]
    _check_lengths(np.array([part.size for part in parts], dtype=np.int64), lengths, "bands")
    filled = [part for part in parts if part.size]  # An empty list's dtype is float.
    if not filled:
        return None
    masked = any(isinstance(part, np.ma.MaskedArray) for part in filled)
    join: Callable[..., Any] = np.ma.concatenate if masked else np.concatenate
    return join(filled)


def band_codes(labels: Any) -> tuple[NDArray[np.int32], tuple[Any, ...]]:
    plain = np.asarray(labels)
    known = ~np.ma.getmaskarray(labels) if np.ma.isMaskedArray(labels) else slice(None)
    try:
        names, inverse = _distinct(plain[known])
    except TypeError as error:
        raise ValueError(f"Curves: bands must be all names or all numbers ({error})") from None
    codes = np.full(plain.shape, -1, dtype=np.int32)
    codes[known] = inverse
    return codes, tuple(names.tolist())


def _distinct(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """np.unique with its inverse, without the sort of every point that would rival a GPU search."""
    if labels.dtype.kind == "i" and labels.size and 0 <= labels.min() <= labels.max() < labels.size:
        present = np.bincount(labels.ravel()) > 0
        return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[labels]
    names = np.unique(labels)
    return names, np.searchsorted(names, labels)


def packed(array: Floats) -> Floats:
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def id_array(ids: Any) -> NDArray[Any]:
    array = np.asarray(ids)
    # NumPy makes floats of a list with integers on both sides of 2^63, and so changes them.
    if array.dtype.kind == "f" and isinstance(ids, (list, tuple)):
        return np.array(ids, dtype=object)
    return array


def checked_offsets(offsets: NDArray[Any], points: int) -> NDArray[np.int64]:
    if offsets.ndim != 1 or offsets.size == 0 or offsets.dtype.kind not in "iu":
        raise ValueError(
            "Curves: offsets must be a 1-D array of integers, one more than the curves"
        )
    if offsets[0] < 0 or offsets[-1] > points or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"Curves: offsets must rise within 0 to {points}, the number of points")
    return np.ascontiguousarray(offsets, dtype=np.int64)
