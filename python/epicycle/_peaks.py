"""The result of a search."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from epicycle import _core
from epicycle._convert import Floats
from epicycle._curves import Curves
from epicycle._methods import BLS, Auto, Method
from epicycle._tables import beside

if TYPE_CHECKING:
    import pyarrow as pa

STATUSES = np.array(_core.STATUSES)
_RELATIONS = np.array(_core.RELATIONS)
_CHOICE = {"relation": "string", "confidence": "double", "significant": "bool"}
_BOX = dict.fromkeys(("depth", "depth_error", "duration", "transit_time", "snr"), "double")
EXTRAS = _CHOICE | _BOX
"""The fields that only some methods have, with their types in a table."""
_PER_PEAK = (
    "frequency",
    "score",
    "significance",
    "false_alarm",
    "period_error",
    "period_derivative",
    "amplitude",
    "phase",
)


@dataclass(frozen=True, eq=False, repr=False)
class Peaks:
    """One method's best peaks for each curve.

    Peak arrays are (curves, peaks), best first, with NaN where a curve has no more. A score is the
    float64 statistic at the reported frequency, no trial of the grid beats the first peak, and
    peaks lie at least one peak width, 1/T, apart.
    """

    method: Method
    grid: Any
    """As it was given."""
    ids: NDArray[Any]
    frequency: Floats
    score: Floats
    significance: Floats
    """Standard deviations from the spectrum's mean, or MADs from its median."""
    false_alarm: Floats
    """Baluev's bound for the grid searched. NaN unless the model is one shared sinusoid."""
    period_error: Floats
    """One standard deviation, from the scatter about the fit. NaN for binned methods."""
    period_derivative: Floats
    amplitude: Floats
    """Of the first harmonic, `amplitude * sin(2 pi (t - epoch) / period + phase)`."""
    phase: Floats
    epoch: Floats
    """Per curve: the time of its first point."""
    status: NDArray[np.str_]
    """Per curve: 'ok', or why it has no peaks."""
    points: NDArray[np.int64]
    """Per curve: how many points were used."""
    dropped: NDArray[np.int64]
    """Per curve: how many were unusable, or were thinned out."""
    info: Any = None
    """The curves' own: an Arrow table with their files, coordinates and time systems, or None."""

    # From "auto", and otherwise None.
    confidence: Floats | None = None
    """The chance that this is the period."""
    relation: NDArray[np.str_] | None = None
    """To the first: 'best', 'half', 'double', 'daily alias' and so on."""
    significant: NDArray[np.bool_] | None = None
    """False if noise could well have made it."""

    # From BLS, and otherwise None.
    depth: Floats | None = None
    depth_error: Floats | None = None
    duration: Floats | None = None
    transit_time: Floats | None = None
    """The first middle of a transit from `epoch` on."""
    snr: Floats | None = None

    @property
    def period(self) -> Floats:
        return 1 / self.frequency

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        good = np.count_nonzero(self.status == "ok")
        return (
            f"<Peaks: {self.method!r}, {len(self)} curves ({good} ok), {self.score.shape[1]} each>"
        )

    def to_arrow(self) -> pa.Table:
        """A row for each peak. A curve without peaks gets one row, for its status."""
        return self._table([name for name in EXTRAS if getattr(self, name) is not None])

    def _table(self, extras: list[str]) -> pa.Table:
        """Extras that this method lacks are null."""
        import pyarrow as pa

        def extra(name: str) -> pa.Array:
            values, kind = getattr(self, name), pa.type_for_alias(EXTRAS[name])
            return (
                pa.nulls(len(curve), kind)
                if values is None
                else pa.array(values[curve, rank], kind)
            )

        curve, rank = self._rows()
        try:
            ids = pa.array(self.ids)
        except (pa.ArrowException, OverflowError):
            ids = pa.array([str(name) for name in self.ids])
        table = pa.table(
            {
                "id": ids.take(curve),
                "method": pa.repeat(self.method.name, len(curve)),
                "rank": (rank + 1).astype(np.int32),
                "period": self.period[curve, rank],
                **{name: getattr(self, name)[curve, rank] for name in _PER_PEAK},
                **{name: extra(name) for name in extras},
                "epoch": self.epoch[curve],
                "points": self.points[curve],
                "status": pa.array(self.status, pa.string()).take(curve),
            }
        )
        return table if self.info is None else beside(table, self.info.take(curve))

    def _rows(self) -> tuple[NDArray[np.intp], ...]:
        """The curve and the rank, from 0, of each row of `to_arrow`."""
        listed = ~np.isnan(self.frequency)
        listed[:, 0] = True
        return np.nonzero(listed)


def peaks_from(
    columns: dict[str, NDArray[Any]], method: Method, grid: Any, curves: Curves, peaks: int
) -> Peaks:
    kept = _CHOICE if isinstance(method, Auto) else _BOX if isinstance(method, BLS) else ()
    if "relation" in kept:
        columns |= {
            "relation": _RELATIONS[columns["relation"]],
            "significant": columns["significant"] != 0,
        }
    return Peaks(
        method=method,
        grid=grid,
        ids=curves.ids,
        info=curves.info,
        epoch=columns["epoch"],
        status=STATUSES[columns["status"]],
        points=columns["points"],
        dropped=curves.lengths - columns["points"],
        **{name: columns[name].reshape(-1, peaks) for name in (*_PER_PEAK, *kept)},
    )
