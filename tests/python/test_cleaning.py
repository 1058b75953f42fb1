"""What readers drop, what they must not, and the correction of times."""

import astropy.units as u
import epicycle as ep
import numpy as np
import pytest
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import iers
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

T = np.linspace(0, 30, 3000)
NOISE = np.random.default_rng(0).standard_normal(T.size)
FLARE = np.where(T > 7, np.exp(-(T - 7) / 0.03), 0)
ONE = np.arange(T.size) == 1234


def kept(name, values, errors=None):
    return ep.Curves(
        {"time": T, name: values} | ({} if errors is None else {"error": errors + 0 * T})
    ).value


@pytest.mark.parametrize(
    ("name", "values", "errors"),
    [
        ("flux", 1 + 1e-5 * NOISE - 0.99 * (T % 3 < 0.05), 1e-5),
        ("flux", 1e-4 * NOISE - 0.05 * (T % 3 < 0.05), None),
        ("flux", 1 - 1.0 * (T % 3 < 0.05), None),
        ("flux", -1.0 * ONE, None),
        ("flux", 1e-5 * NOISE + 3 * FLARE, 1e-5),
        ("flux", 1e4 + 100 * NOISE + 3e6 * ONE, np.sqrt(1e4 + 3e6 * ONE)),
        ("flux", 100 + NOISE + 5000 * ONE, 0.01 * (100 + 5000 * ONE)),
        ("flux", 200 + 10 * NOISE - 3000 * ONE, 10.0),
        ("mag", 14 + 0.003 * NOISE + 6 * ONE, 0.003 + 0.4 * ONE),
        ("mag", 20 + 0.1 * NOISE - 9 * ONE, 0.1 - 0.099 * ONE),
        ("mag", 2 * NOISE + 500 * (T % 3 < 0.05), 2.0),
    ],
)
def test_eclipses_transits_and_flares_survive(name, values, errors):
    assert_array_equal(kept(name, values, errors), values)


@pytest.mark.parametrize(
    ("name", "level", "bad", "its_error"),
    [
        ("flux", 1000, 1e12, 10),
        ("flux", 1000, -3e4, 1e4),
        ("flux", 1000, -76, 0.5),
        ("flux", 1000, -99999, 10),
        ("flux", 0, 1e9, 10),
        ("mag", 15, 99.99, 0.15),
        ("mag", 14, 0, 0.14),
        ("mag", 15, 21, 9.99),
        ("mag", 0.5, -99, 0.01),
    ],
)
def test_failures_and_placeholders_go(name, level, bad, its_error):
    error = 0.01 * (level or 1000)
    values = np.where(ONE, bad, level + error * NOISE)
    assert_array_equal(kept(name, values, np.where(ONE, its_error, error)), values[~ONE])
    assert len(ep.Curves.from_table({"time": T, name: values}, keep_outliers=True).time) == T.size


def test_bands_are_judged_apart():
    band = np.where(T < 29, "a", "b")
    assert (
        len(ep.Curves({"time": T, "flux": np.where(T < 29, 1, 1e9) + NOISE, "band": band}).time)
        == T.size
    )


def test_a_band_or_a_star_without_errors_is_not_lost():
    error = np.where(T < 10, np.nan, np.where(T < 20, 0.0, 0.5))
    table = {"id": T >= 10, "time": T, "flux": 3 * NOISE, "error": error, "band": T < 20}
    curves = ep.Curves(table)
    assert_allclose(curves.error, np.where(T < 10, 1, np.where(T < 20, 3, 0.5)), rtol=0.1)


def astropys_bjd(mjd, ra, dec, scale="utc"):
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        times = Time(mjd, format="mjd", scale=scale, location=EarthLocation(0, 0, 0, unit="m"))
        return (times.tdb + times.light_travel_time(SkyCoord(ra * u.deg, dec * u.deg))).mjd


@given(st.floats(0, 360), st.floats(-90, 90), st.integers(0, 100))
def test_barycentric_times_are_astropys_to_5_ms(ra, dec, seed):
    mjd = np.random.default_rng(seed).uniform(53000, 60000, 5)
    curves = ep.Curves({"mjd": mjd, "mag": mjd * 0, "ra": mjd * 0 + ra, "dec": mjd * 0 + dec})
    assert_allclose(curves.time, astropys_bjd(mjd, ra, dec), rtol=0, atol=0.005 / 86400)


MJD = np.linspace(57000, 58000, 7)


@pytest.mark.parametrize(
    ("column", "zero", "options", "system", "scale"),
    [
        ("MJD", 0, {}, "BJD_TDB - 2400000.5", "utc"),
        ("JD", -2400000.5, {}, "BJD_TDB", "utc"),
        ("JD-2450000", 49999.5, {}, "BJD_TDB - 2450000", "utc"),
        ("mjd_tai", 0, {}, "BJD_TDB - 2400000.5", "tai"),
        ("time", 0, {"time_system": "MJD"}, "BJD_TDB - 2400000.5", "utc"),
        ("time", 0, {"ra": "05:30:00", "dec": "-00:30:00"}, "BJD_TDB - 2400000.5", "utc"),
        ("time", 0, {}, "unknown", None),
        ("HJD", -2400000.5, {"ra": 82.5, "dec": -0.5}, "HJD_UTC", None),
        ("MJD", 0, {"ra": "none"}, "JD_UTC - 2400000.5", None),
    ],
)
def test_which_times_are_corrected(column, zero, options, system, scale):
    table = {column: MJD - zero, "mag": MJD * 0, "RA": ["05 30 00"] * 7, "Dec": ["-0.5"] * 7}
    curves = ep.Curves.from_table(table, **options)
    expected = astropys_bjd(MJD, 82.5, -0.5, scale) if scale else MJD
    assert curves.info["time_system"].to_pylist() == [system]
    assert_allclose(curves.time + zero, expected, rtol=0, atol=1e-7)


def test_a_corrected_column_is_preferred_and_a_star_without_coordinates_is_left():
    assert ep.Curves({"mjd": [1.0], "bjd": [2.0], "hjd": [3.0], "mag": [0.0]}).time == [2]
    ra = np.where(MJD < 57400, np.nan, 10)
    curves = ep.Curves({"id": MJD < 57400, "mjd": MJD, "mag": MJD * 0, "ra": ra, "dec": ra})
    assert_allclose(curves.time, np.r_[MJD[:3], astropys_bjd(MJD[3:], 10, 10)], rtol=0, atol=1e-7)
    assert [s[:3] for s in curves.info["time_system"].to_pylist()] == ["JD_", "BJD"]


def test_times_with_no_known_zero_cannot_be_corrected():
    with pytest.raises(ep.ReadError, match="without their zero point"):
        ep.Curves.from_table({"jd": MJD - 50000, "mag": MJD * 0}, ra=10, dec=10)


@pytest.mark.parametrize("stray", [0, -99, 58000.5, 24580000])
def test_a_stray_time_goes(stray):
    curves = ep.Curves({"jd": np.where(ONE, stray, 2458000 + T), "mag": 15 + NOISE})
    assert_array_equal(curves.time, 2458000 + T[~ONE])


@pytest.mark.parametrize(
    "times", [np.r_[-9000, T / 30], 86400 * T, np.r_[T, 1e5 + T], np.geomspace(1, 1e9, 50)]
)
def test_far_times_that_are_real_stay(times):
    assert_array_equal(ep.Curves({"time": times, "mag": 15 + np.sin(times)}).time, times)


def test_dates_of_two_kinds_are_refused():
    table = {"jd": T + np.where(T < 10, 58000, 2458000), "mag": 15 + NOISE}
    with pytest.raises(ep.ReadError, match="mixes full Julian dates"):
        ep.Curves(table)
    assert len(ep.Curves(table | {"id": (T < 10) * 1})) == 2


@pytest.mark.parametrize(
    ("header", "per_day"),
    [
        ("time (s),flux", 86400),
        ("Time [Hours],flux", 24),
        ("t,flux\nmin,e/s", 1440),
        ("time (d),flux", 1),
    ],
)
def test_a_stated_unit_of_time_becomes_days(tmp_path, header, per_day):
    path = tmp_path / "star.csv"
    np.savetxt(path, np.c_[T * per_day, NOISE], delimiter=",", header=header, comments="")
    assert_allclose(ep.read(path).time, T)


def test_seconds_are_not_searched_as_days():
    curves = ep.Curves(np.sort(np.random.default_rng(0).uniform(1.7e9, 1.8e9, 99)), NOISE[:99])
    with pytest.raises(ValueError, match="takes times in days"):
        ep.search(curves)
    assert ep.search(curves, "ls", ep.AutoGrid(min_period=1e4)).status[0] == "ok"
