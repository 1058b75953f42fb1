"""A batch of light curves."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from epicycle import _core
from epicycle._convert import Floats, days, numbers, unit_of


class Curves:
    """Light curves, each with its own times and length, held as flat arrays and offsets.

    Give a list of arrays for each argument, or one curve's arrays. One array of times may serve
    several series of values, and an error may be a single number. Points may come in any order.
    A search drops those that are masked, not finite, or have an error that is not positive.

    Times that carry a unit, and dates, are converted to days; errors to the unit of their values.
    """

    offsets: NDArray[np.int64]
    """Curve i is the points offsets[i] to offsets[i + 1]."""
    time: Floats
    value: Floats
    error: Floats | None
    band: NDArray[np.int32] | None
    """Each point's index into `band_names`, or -1 where its band is masked."""
    band_names: tuple[Any, ...]
    ids: NDArray[Any]

    def __init__(
        self,
        times: Any,
        values: Any,
        errors: Any = None,
        bands: Any = None,
        ids: ArrayLike | None = None,
    ) -> None:
        if not _is_batch(values):
            if _is_batch(times) and len(times) > 0:
                raise ValueError("Curves: the times are several curves', but the values only one's")
            value = numbers(values, "Curves: values")
            time = days(times, "Curves: times")
            error = None if errors is None else _errors(errors, values, value.size)
            band = None if bands is None else _labels([bands], np.array([value.size]))
            ids = None if ids is None else np.atleast_1d(ids)
            self._adopt(np.array([0, value.size]), time, value, error, band, ids)
            return

        count = len(values)
        values = list(values)
        value, lengths = _flattened(values, "values", lambda _, y: numbers(y, "Curves: values"))

        def to_errors(index: int, error: Any) -> Floats:
            return _errors(1.0 if error is None else error, values[index], lengths[index])

        times = _per_curve(times, count, "times")
        time, _ = _flattened(times, "times", lambda _, t: days(t, "Curves: times"), lengths)
        error = band = None
        if errors is not None:
            error, _ = _flattened(_per_curve(errors, count, "errors"), "errors", to_errors, lengths)
        if bands is not None:
            band = _labels(_per_curve(bands, count, "bands"), lengths)
        self._adopt(np.concatenate([[0], np.cumsum(lengths)]), time, value, error, band, ids)

    @classmethod
    def from_offsets(
        cls,
        offsets: ArrayLike,
        time: Any,
        value: Any,
        error: Any = None,
        band: Any = None,
        ids: ArrayLike | None = None,
    ) -> Curves:
        """Curves from flat arrays. Contiguous float64 arrays are used as they are, not copied."""
        flat_value = numbers(value, "Curves: values")
        flat_error = None if error is None else _errors(error, value, flat_value.size)
        curves = cls.__new__(cls)
        curves._adopt(offsets, days(time, "Curves: times"), flat_value, flat_error, band, ids)
        return curves

    def _adopt(
        self,
        offsets: ArrayLike,
        time: Floats,
        value: Floats,
        error: Floats | None,
        labels: Any,
        ids: ArrayLike | None,
    ) -> None:
        self.band, self.band_names = (None, ()) if labels is None else _band_codes(labels)
        columns = {"times": time, "values": value, "errors": error, "bands": self.band}
        for name, flat in columns.items():
            if flat is not None and flat.shape != (value.size,):
                given = flat.size if flat.ndim == 1 else f"an array of shape {flat.shape} for the"
                raise ValueError(f"Curves: {value.size} values but {given} {name}")
        self.offsets = _checked_offsets(np.asarray(offsets), time.size)
        self.time = _packed(time)
        self.value = _packed(value)
        self.error = None if error is None else _packed(error)
        self.ids = np.arange(len(self)) if ids is None else _id_array(ids)
        if self.ids.shape != (len(self),):
            raise ValueError(f"Curves: {len(self)} curves but {self.ids.size} ids")

    @property
    def lengths(self) -> NDArray[np.int64]:
        """How many points each curve has, usable or not."""
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, which: int | slice | ArrayLike) -> Curves:
        """The curves at an index, a slice, an array of indices or a boolean mask."""
        chosen = np.atleast_1d(np.arange(len(self))[which])  # type: ignore[index]
        lengths = self.lengths[chosen]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        points = np.repeat(self.offsets[chosen] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return self._subset(offsets, points, self.ids[chosen])

    def __repr__(self) -> str:
        bands = f", bands {', '.join(map(str, self.band_names))}" if self.band_names else ""
        return f"<Curves: {len(self)} curves, {self.offsets[-1] - self.offsets[0]} points{bands}>"

    def in_bands(self, *names: Any) -> Curves:
        """The same curves with only the points in these bands."""
        for name in names:
            if name not in self.band_names:
                known = ", ".join(map(str, self.band_names)) or "none"
                raise ValueError(f"there is no band {name!r}; the bands are: {known}")
        if self.band is None:
            raise ValueError("these curves have no bands")
        points = np.flatnonzero(np.isin(self.band, [self.band_names.index(n) for n in names]))
        return self._subset(np.searchsorted(points, self.offsets), points, self.ids)

    def _subset(self, offsets: ArrayLike, points: NDArray[Any], ids: NDArray[Any]) -> Curves:
        error = None if self.error is None else self.error[points]
        subset = Curves.from_offsets(offsets, self.time[points], self.value[points], error, ids=ids)
        if self.band is not None:
            subset.band, subset.band_names = self.band[points], self.band_names
        return subset

    def _to_core(self) -> _core.Curves:
        return _core.Curves(self.offsets, self.time, self.value, self.error, self.band)


def _is_batch(data: Any) -> bool:
    """Whether `data` holds an array for each curve, as opposed to one array or one number."""
    if isinstance(data, (list, tuple)):
        return len(data) == 0 or _is_array(data[0])
    if getattr(data, "dtype", None) == np.dtype(object) and np.ndim(data) == 1:
        return _is_batch(list(data[:1]))
    return getattr(data, "ndim", 0) > 1


def _is_array(data: Any) -> bool:
    return (
        isinstance(data, (list, tuple)) or getattr(data, "ndim", 0) > 0 or hasattr(data, "to_numpy")
    )


def _per_curve(data: Any, count: int, name: str) -> list[Any]:
    """One entry per curve: a list gives its own, and anything else is shared by all."""
    if _is_batch(data):
        if len(data) != count:
            raise ValueError(f"Curves: {count} curves have values, but {len(data)} have {name}")
    elif not (isinstance(data, (list, tuple)) and len(data) == count and name != "times"):
        return [data] * count
    return list(data)


def _flattened(
    parts: list[Any],
    name: str,
    convert: Callable[[int, Any], Floats],
    expected: NDArray[np.int64] | None = None,
) -> tuple[Floats, NDArray[np.int64]]:
    """The parts end to end, and their lengths. Plain float64 arrays cost no Python call each."""
    lengths = np.full(len(parts), -1, dtype=np.int64)
    if set(map(type, parts)) == {np.ndarray}:
        _core.lengths(parts, lengths)
    parts = parts.copy()
    for index in np.flatnonzero(lengths < 0).tolist():
        part = convert(index, parts[index])
        if part.ndim != 1:
            raise ValueError(f"Curves: curve {index} has {name} of shape {part.shape}, not 1-D")
        parts[index], lengths[index] = _packed(part), len(part)
    if expected is not None:
        _check_lengths(lengths, expected, name)
    flat = np.empty(lengths.sum())
    _core.concatenate(parts, flat)
    return flat, lengths


def _errors(errors: Any, values: Any, length: int) -> Floats:
    plain = numbers(errors, "Curves: errors", unit_of(values))
    return np.full(length, plain) if plain.ndim == 0 else plain


def _check_lengths(lengths: NDArray[np.int64], expected: NDArray[np.int64], name: str) -> None:
    if (lengths != expected).any():
        i = int((lengths != expected).argmax())
        raise ValueError(f"Curves: curve {i} has {expected[i]} values but {lengths[i]} {name}")


def _labels(bands: list[Any], lengths: NDArray[np.int64]) -> Any:
    """Each point's band, from an array or a single name for each curve."""
    if any(band is None for band in bands):
        raise ValueError("Curves: give bands for every curve or for none")
    parts = [
        np.asanyarray(band) if np.ndim(band) else np.full(length, band)
        for band, length in zip(bands, lengths, strict=True)
    ]
    _check_lengths(np.array([part.size for part in parts], dtype=np.int64), lengths, "bands")
    filled = [part for part in parts if part.size]  # An empty list's dtype is float.
    if not filled:
        return None
    masked = any(isinstance(part, np.ma.MaskedArray) for part in filled)
    return np.ma.concatenate(filled) if masked else np.concatenate(filled)


def _band_codes(labels: Any) -> tuple[NDArray[np.int32], tuple[Any, ...]]:
    plain = np.asarray(labels)
    known = ~np.ma.getmaskarray(labels) if np.ma.isMaskedArray(labels) else slice(None)
    try:
        names, inverse = np.unique(plain[known], return_inverse=True)
    except TypeError as error:
        raise ValueError(f"Curves: bands must be all names or all numbers ({error})") from None
    codes = np.full(plain.shape, -1, dtype=np.int32)
    codes[known] = inverse
    return codes, tuple(names.tolist())


def _packed(array: Floats) -> Floats:
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def _id_array(ids: Any) -> NDArray[Any]:
    array = np.asarray(ids)
    # NumPy makes floats of a list with integers on both sides of 2^63, and so changes them.
    if array.dtype.kind == "f" and isinstance(ids, (list, tuple)):
        return np.array(ids, dtype=object)
    return array


def _checked_offsets(offsets: NDArray[Any], points: int) -> NDArray[np.int64]:
    if offsets.ndim != 1 or offsets.size == 0 or offsets.dtype.kind not in "iu":
        raise ValueError(
            "Curves: offsets must be a 1-D array of integers, one more than the curves"
        )
    if offsets[0] < 0 or offsets[-1] > points or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"Curves: offsets must rise within 0 to {points}, the number of points")
    return np.ascontiguousarray(offsets, dtype=np.int64)
