"""The result of a search."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from epicycle._convert import Floats
from epicycle._methods import Method

if TYPE_CHECKING:
    import pyarrow as pa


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
    """Standard deviations of the spectrum from its mean."""
    period_derivative: Floats
    status: NDArray[np.str_]
    """Per curve: 'ok', or why it has no peaks."""
    points: NDArray[np.int64]
    """Per curve: how many points were used."""
    dropped: NDArray[np.int64]
    """Per curve: how many were unusable, or were thinned out."""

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
        import pyarrow as pa

        listed = ~np.isnan(self.frequency)
        listed[:, 0] = True
        curve, rank = np.nonzero(listed)
        try:
            ids = pa.array(self.ids)
        except (pa.ArrowException, OverflowError):
            ids = pa.array([str(name) for name in self.ids])
        return pa.table(
            {
                "id": ids.take(curve),
                "method": pa.repeat(self.method.name, len(curve)),
                "rank": (rank + 1).astype(np.int32),
                "period": self.period[listed],
                "frequency": self.frequency[listed],
                "score": self.score[listed],
                "significance": self.significance[listed],
                "period_derivative": self.period_derivative[listed],
                "points": self.points[curve],
                "status": pa.array(self.status, pa.string()).take(curve),
            }
        )
