"""As a method of Astropy's, and with Astropy's tables."""

import astropy.units as u
import epicycle as ep
import epicycle.astropy
import numpy as np
import pytest
from astropy.table import Table
from astropy.time import Time
from astropy.timeseries import LombScargle, LombScargleMultiband, TimeSeries
from astropy.utils.masked import Masked
from definitions import star
from numpy.testing import assert_allclose, assert_array_equal

T, Y, DY = star(70, baseline=60)


@pytest.mark.parametrize("normalization", ["standard", "model", "log", "psd"])
@pytest.mark.parametrize("errors", [None, 0.1, DY], ids=["none", "one", "each"])
@pytest.mark.parametrize(("method", "terms"), [("fastepicycle", 1), ("fastepicycle_chi2", 2)])
def test_the_added_methods_give_astropys_powers(device, method, terms, errors, normalization):
    model = LombScargle(T - T[0], Y, errors, nterms=terms, normalization=normalization)
    frequency = np.linspace(2.05, 2.9, 200)
    expected = model.power(frequency, method="chi2")
    power = model.power(frequency, method=method, method_kwds={"device": device})
    assert_allclose(power, expected, rtol=0, atol=1e-8 * expected.max())
    assert_allclose(
        model.power(frequency[::-1], method=method),
        expected[::-1],
        rtol=0,
        atol=1e-8 * expected.max(),
    )


def test_through_astropy_with_units_and_bands():
    model = LombScargle(Time(T, format="jd"), Y * u.mag, DY * u.mag)
    frequency, power = model.autopower(method="fastepicycle")
    assert_allclose(power, model.power(frequency, method="cython"), atol=1e-8)
    multiband = LombScargleMultiband(T - T[0], Y, np.arange(70) % 2, DY)
    ours, theirs = (
        multiband.power(frequency.value, method="fast", sb_method=m)
        for m in ("fastepicycle", "cython")
    )
    assert_allclose(ours, theirs, atol=1e-8)


def test_a_time_series_with_masked_quantities():
    hidden = np.arange(70) % 9 == 0
    series = TimeSeries(
        time=Time(T, format="jd"),
        data={"flux": Masked(Y * u.Jy, hidden), "flux_err": 1e3 * DY * u.mJy},
    )
    found = ep.search(series, "ls")
    expected = ep.search(ep.Curves(T[~hidden], Y[~hidden], DY[~hidden]), "ls")
    assert_allclose(found.period, expected.period, rtol=1e-8)
    assert_allclose(found.amplitude, expected.amplitude, rtol=1e-6)
    assert_array_equal(ep.Curves(series).value, Y[~hidden])


def test_a_table_of_several_stars_and_unusual_names():
    table = Table(
        {"oid": [7, 3] * 35, "when": T * 24 * u.hour, "mag": Y, "filter": list("ggr" * 24)[:70]}
    )
    with pytest.raises(ValueError, match="no column has a usual name for the time"):
        ep.Curves(table)
    curves = ep.Curves.from_table(table, time="when")
    assert (curves.ids.tolist(), curves.band_names) == ([7, 3], ("g", "r"))
    assert_allclose(curves.time, np.r_[T[::2], T[1::2]])
