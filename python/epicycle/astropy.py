"""Importing this adds two methods to Astropy's LombScargle.

    import epicycle.astropy
    LombScargle(t, y, dy).autopower(method="fastepicycle")
    LombScargle(t, y, dy, nterms=3).autopower(method="fastepicycle_chi2")

`method_kwds` takes the options of `epicycle.periodogram`, such as `device` and `threads`.
"""

from functools import cache
from typing import Any

from astropy.timeseries.periodograms.lombscargle.implementations.main import METHODS

from epicycle import Curves, Grid, LombScargle, periodogram

_model = cache(LombScargle)


def _power(
    t: Any,
    y: Any,
    dy: Any,
    *,
    f0: float,
    df: float,
    Nf: int,
    center_data: bool = True,
    fit_mean: bool = True,
    normalization: str = "standard",
    nterms: int = 1,
    **options: Any,
) -> Any:
    model = _model(nterms, fit_mean, normalization, center_data=center_data)
    curves = Curves(t, y, dy)
    if df < 0:
        return periodogram(curves, model, Grid(f0 + df * (Nf - 1), -df, Nf), **options)[0, ::-1]
    return periodogram(curves, model, Grid(f0, df, Nf), **options)[0]


# Astropy gives a regular grid to names that start with "fast", and nterms to those with "chi2".
METHODS["fastepicycle"] = METHODS["fastepicycle_chi2"] = _power
