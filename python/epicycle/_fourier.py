"""The shape of each light curve at its period."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from epicycle import _core, _options
from epicycle._convert import Floats, days, numbers
from epicycle._curves import Curves, curves_of
from epicycle._methods import MultiHarmonic
from epicycle._peaks import STATUSES, Peaks

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class FourierFit:
    """For each curve, `offset + slope * t + sum(amplitude[k-1] * sin(k * angle + phase[k-1]))`.

    Here t counts from `epoch`, and the angle is 2 pi t / period. With several bands, `offset` is
    the weighted mean of theirs. A curve whose status is not 'ok' has NaN.
    """

    ids: NDArray[Any]
    status: NDArray[np.str_]
    period: Floats
    order: NDArray[np.int32]
    """How many harmonics the BIC chose. Later coefficients are 0."""
    power: Floats
    """The share of the straight line's chi-squared that they explain."""
    bic: Floats
    epoch: Floats
    offset: Floats
    slope: Floats
    cosine: Floats
    """(curves, harmonics)"""
    sine: Floats

    @property
    def amplitude(self) -> Floats:
        return np.hypot(self.cosine, self.sine)

    @property
    def phase(self) -> Floats:
        """In radians."""
        return np.arctan2(self.cosine, self.sine)


def fourier_fit(
    curves: Curves,
    period: Peaks | ArrayLike,
    max_harmonics: int = 5,
    *,
    period_derivative: ArrayLike = 0.0,
    **options: Unpack[_options.Options],
) -> FourierFit:
    """Fit a line and up to `max_harmonics` harmonics to each curve, choosing how many by the BIC.

    Args:
        period: One for all curves or one for each; or a search's result, for its first peaks.
        options: `thin`, `use_errors`, `device` and `threads`, as for `search`.
    """
    curves, model = curves_of(curves), MultiHarmonic(max_harmonics)
    if isinstance(period, Peaks):
        period_derivative, period = period.period_derivative[:, 0], period.period[:, 0]
    periods = _for_each(days(period, "period"), curves, "periods")
    if (periods <= 0).any():
        raise ValueError(f"fourier_fit: a period must be positive, not {np.nanmin(periods)}")
    derivatives = _for_each(
        numbers(period_derivative, "period_derivative", ""), curves, "derivatives"
    )
    columns = _core.fourier_fit(
        curves._to_core(),
        1 / periods,
        derivatives,
        model._to_core(),
        _options.for_curves(options, curves),
    )
    for name in ("cosine", "sine"):
        columns[name] = columns[name].reshape(-1, _core.MOST_TERMS)[:, : model.max_harmonics]
    return FourierFit(
        ids=curves.ids, status=STATUSES[columns.pop("status")], period=periods, **columns
    )


def _for_each(values: Floats, curves: Curves, name: str) -> Floats:
    if values.shape not in ((), (len(curves),)):
        raise ValueError(f"fourier_fit: {len(curves)} curves but {name} of shape {values.shape}")
    return np.full(len(curves), values)
