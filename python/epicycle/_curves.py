"""A batch of light curves."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from epicycle import _core, _gpu, _ragged
from epicycle._convert import Floats, days, numbers
from epicycle._reading import ReadOptions, curves_in
from epicycle._tables import stacked

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Curves:
    """Light curves, each with its own times and length, held as flat arrays and offsets.

    Give a list of arrays for each argument, or one curve's arrays. One array of times may serve
    several series of values, and an error may be a single number. Points may come in any order.
    A search drops those that are masked, not finite, or have an error that is not positive.

    Times that carry a unit, and dates, are converted to days; errors to the unit of their values.
    Arrays on a GPU stay there; their bands are integers. A table may stand alone: see
    `from_table`.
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
    info: Any = None
    """From a reader, an Arrow table with a row for each curve, which results then carry."""
    magnitudes: bool | None = None
    """True for magnitudes and False for fluxes, if known. It says which way an eclipse goes."""

    def __init__(
        self,
        times: Any,
        values: Any = None,
        errors: Any = None,
        bands: Any = None,
        ids: ArrayLike | None = None,
        *,
        magnitudes: bool | None = None,
    ) -> None:
        if values is None:
            vars(self).update(vars(Curves.from_table(times)))
        if magnitudes is not None:
            self.magnitudes = bool(magnitudes)
        if values is None:
            return
        first = values[0] if isinstance(values, (list, tuple)) and values else values
        if _gpu.gpu_of(first) != _gpu.HOST:
            self._adopt_from_gpu(times, values, errors, bands, ids)
            return
        if not _ragged.is_batch(values):
            if _ragged.is_batch(times) and len(times) > 0:
                raise ValueError("Curves: the times are several curves', but the values only one's")
            value = numbers(values, "Curves: values")
            time = days(times, "Curves: times")
            error = None if errors is None else _ragged.errors_like(errors, values, value.size)
            band = None if bands is None else _ragged.band_labels([bands], np.array([value.size]))
            ids = None if ids is None else np.atleast_1d(ids)
            self._adopt(np.array([0, value.size]), time, value, error, band, ids)
            return

        count = len(values)
        values = list(values)
        value, lengths = _ragged.flattened(
            values, "values", lambda _, y: numbers(y, "Curves: values")
        )

        def to_errors(index: int, error: Any) -> Floats:
            return _ragged.errors_like(
                1.0 if error is None else error, values[index], lengths[index]
            )

        times = _ragged.per_curve(times, count, "times")
        time, _ = _ragged.flattened(times, "times", lambda _, t: days(t, "Curves: times"), lengths)
        error = band = None
        if errors is not None:
            error, _ = _ragged.flattened(
                _ragged.per_curve(errors, count, "errors"), "errors", to_errors, lengths
            )
        if bands is not None:
            band = _ragged.band_labels(_ragged.per_curve(bands, count, "bands"), lengths)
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
        magnitudes: bool | None = None,
    ) -> Curves:
        """Curves from flat arrays. Contiguous float64 arrays are used as they are, not copied."""
        curves = cls.__new__(cls)
        curves.magnitudes = None if magnitudes is None else bool(magnitudes)
        if _gpu.gpu_of(value) != _gpu.HOST:
            curves._adopt_on_gpu(offsets, time, value, error, band, ids)
            return curves
        flat_value = numbers(value, "Curves: values")
        flat_error = None if error is None else _ragged.errors_like(error, value, flat_value.size)
        curves._adopt(offsets, days(time, "Curves: times"), flat_value, flat_error, band, ids)
        return curves

    @classmethod
    def from_table(cls, table: Any, **options: Unpack[ReadOptions]) -> Curves:
        """Curves from a pandas, nested-pandas, Arrow or Astropy table, as `read` takes a file.

        A row may hold one point, or lists of them.
        """
        return curves_in(table, options)

    def _adopt_from_gpu(
        self, times: Any, values: Any, errors: Any, bands: Any, ids: ArrayLike | None
    ) -> None:
        if isinstance(values, (list, tuple)):
            lengths = [len(part) for part in values]
        else:
            lengths = [values.shape[-1]] * (len(values) if values.ndim > 1 else 1)
        for name, parts in (("times", times), ("errors", errors), ("bands", bands)):
            if isinstance(parts, (list, tuple)) and [getattr(p, "shape", ()) for p in parts] != [
                (n,) for n in lengths
            ]:
                raise ValueError(f"Curves: the {name} do not have the lengths of the values")
        time, value, error, band = (
            _gpu.flattened(parts, len(lengths)) for parts in (times, values, errors, bands)
        )
        self._adopt_on_gpu(
            np.cumsum([0, *lengths]),
            time,
            value,
            error,
            band,
            None if ids is None else np.atleast_1d(ids),
        )

    def _adopt_on_gpu(
        self,
        offsets: ArrayLike,
        time: Any,
        value: Any,
        error: Any,
        band: Any,
        ids: ArrayLike | None,
    ) -> None:
        self.time, self.value = _gpu.like(value, time, "times"), value
        self.error, self.band = _gpu.like(value, error, "errors"), _gpu.like(value, band, "bands")
        self.band_names = ()
        self._index(_gpu.to_host(offsets), _gpu.to_host(ids))

    def _adopt(
        self,
        offsets: ArrayLike,
        time: Floats,
        value: Floats,
        error: Floats | None,
        labels: Any,
        ids: ArrayLike | None,
    ) -> None:
        self.band, self.band_names = (None, ()) if labels is None else _ragged.band_codes(labels)
        self.time = _ragged.packed(time)
        self.value = _ragged.packed(value)
        self.error = None if error is None else _ragged.packed(error)
        self._index(offsets, ids)

    def _index(self, offsets: ArrayLike, ids: ArrayLike | None) -> None:
        points = math.prod(self.value.shape)
        columns = {
            "values": self.value,
            "times": self.time,
            "errors": self.error,
            "bands": self.band,
        }
        for name, flat in columns.items():
            if flat is not None and flat.shape != (points,):
                given = len(flat) if flat.ndim == 1 else f"an array of shape {flat.shape} for the"
                raise ValueError(f"Curves: {points} values but {given} {name}")
        self.offsets = _ragged.checked_offsets(np.asarray(offsets), points)
        self.ids = np.arange(len(self)) if ids is None else _ragged.id_array(ids)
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
        if isinstance(which, slice) and which.step is None:
            begin, end, _ = which.indices(len(self))
            offsets = self.offsets[begin : max(begin, end) + 1]
            return self._subset(
                offsets - offsets[0], slice(offsets[0], offsets[-1]), np.arange(begin, end)
            )
        chosen = np.atleast_1d(np.arange(len(self))[which])  # type: ignore[index]
        return self._subset(*self._points_of(chosen), chosen)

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
        return self._subset(np.searchsorted(points, self.offsets), points)

    def _without(self, unwanted: NDArray[np.bool_]) -> Curves:
        if not unwanted.any():
            return self
        return self._subset(
            self.offsets - np.searchsorted(np.flatnonzero(unwanted), self.offsets), ~unwanted
        )

    def _points_of(self, chosen: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The offsets that these curves have end to end, and where each of their points is now."""
        lengths = self.lengths[chosen]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return offsets, np.repeat(self.offsets[chosen] - offsets[:-1], lengths) + np.arange(
            offsets[-1]
        )

    def _subset(
        self, offsets: ArrayLike, points: Any, chosen: NDArray[Any] | None = None
    ) -> Curves:
        subset = copy.copy(self)
        for name in ("time", "value", "error", "band"):
            column = getattr(self, name)
            setattr(subset, name, None if column is None else column[points])
        subset.offsets = np.asarray(offsets, np.int64)
        if chosen is not None:
            subset.ids = self.ids[chosen]
            subset.info = None if self.info is None else self.info.take(chosen)
        return subset

    def _merged(self, star: NDArray[Any], ids: NDArray[Any]) -> tuple[Curves, NDArray[Any]]:
        """One curve from all those with each index into `ids`, and where its points came from."""
        offsets, points = self._points_of(np.argsort(star, kind="stable"))
        ends = np.cumsum(np.bincount(star, minlength=len(ids)))
        merged = self._subset(offsets[np.concatenate([[0], ends])], points)
        merged.ids, merged.info = ids, None
        return merged._with_errors_supplied(), points

    def _with_errors_supplied(self) -> Curves:
        """So that a curve or a band is not lost only because others have errors and it has none."""
        supplied = copy.copy(self)
        if self.error is not None:
            supplied.error = self.error.copy()
            _core.supply_missing_errors(self._to_core(), supplied.error)
        return supplied

    @staticmethod
    def _concatenated(parts: Sequence[Curves]) -> Curves:
        """End to end, with the bands of them all."""
        parts = [part[:] for part in parts]
        alike = len({part.ids.dtype for part in parts}) == 1
        whole = Curves.from_offsets(
            np.concatenate([[0], np.cumsum(np.concatenate([part.lengths for part in parts]))]),
            np.concatenate([part.time for part in parts]),
            np.concatenate([part.value for part in parts]),
            ids=np.concatenate([part.ids if alike else part.ids.astype(str) for part in parts]),
        )
        if any(part.error is not None for part in parts):
            whole.error = np.concatenate(
                [np.full(len(p.time), np.nan) if p.error is None else p.error for p in parts]
            )
        if any(part.band is not None for part in parts):
            named = [part.band_names if part.band is not None else ("",) for part in parts]
            whole.band_names = tuple(dict.fromkeys(name for names in named for name in names))
            codes = [np.array([whole.band_names.index(n) for n in own], np.int32) for own in named]
            whole.band = np.concatenate(
                [
                    code[np.zeros(len(p.time), int) if p.band is None else p.band]
                    for p, code in zip(parts, codes, strict=True)
                ]
            )
        if all(part.info is not None for part in parts):
            whole.info = stacked([part.info for part in parts])
        scales = {part.magnitudes for part in parts}
        whole.magnitudes = scales.pop() if len(scales) == 1 else None
        return whole

    def _to_core(self) -> _core.Curves:
        columns = (self.time, self.value, self.error, self.band)
        if isinstance(self.value, np.ndarray):
            held = _core.Curves.on_host(self.offsets, *columns)
        else:
            held = _core.Curves.on_gpu(self.offsets, *map(_gpu.borrowed, columns))
        if self.magnitudes is not None:
            held.set_scale(self.magnitudes)
        return held


def curves_of(curves: Any) -> Curves:
    return curves if isinstance(curves, Curves) else Curves.from_table(curves)
