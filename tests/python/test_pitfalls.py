"""Inputs that have broken other period finders."""

import pickle

import astropy.units as u
import epicycle as ep
import numpy as np
import pytest
from astropy.table import MaskedColumn
from astropy.time import Time
from definitions import assert_same_peaks, lomb_scargle, star
from epicycle import simulate
from numpy.testing import assert_allclose, assert_array_equal

GRID = ep.Grid(0.01, 1 / 900, 30_000)


def test_julian_dates_with_a_short_period(device):
    elapsed = np.sort(np.random.default_rng(0).integers(0, 2000 * 2**20, 150)) / 2**20
    y = np.sin(2 * np.pi * elapsed / 0.01)
    grid = ep.Grid(90, 1 / 6000, 120_000)
    found = ep.search(ep.Curves(2458200.5 + elapsed, y), "ls", grid, device=device)
    assert_same_peaks(found, ep.search(ep.Curves(elapsed, y), "ls", grid, device=device))
    assert found.period[0, 0] == pytest.approx(0.01, rel=1e-10)


def test_more_than_two_billion_trials_in_a_batch(device):
    curves = simulate.survey(1300, 40, 40, seed=1).curves()
    grid = ep.Grid(0.001, 1 / 6000, 1_700_000)
    found = ep.search(curves, "ls", grid, device=device)
    assert_array_equal(
        found.frequency[-1], ep.search(curves[-1], "ls", grid, device=device).frequency[0]
    )


def test_more_than_two_billion_trials_for_one_curve(device):
    t = np.sort(np.random.default_rng(0).uniform(0, 1000, 50))
    grid = ep.Grid(0.001, 1 / 3000, 2**31 + 100_000)
    frequency = grid.start + grid.step * (grid.size - 50.3)
    curves = ep.Curves(t, np.sin(2 * np.pi * (frequency * t % 1)))
    assert ep.search(curves, "ls", grid, 1, device=device).frequency[0, 0] == pytest.approx(
        frequency, abs=1e-7
    )


@pytest.mark.parametrize(("mean", "amplitude"), [(17, 1e-3), (1e6, 1), (1e250, 1e245), (0, 1e-250)])
def test_a_large_mean_or_an_extreme_scale(device, mean, amplitude):
    t, _, dy = star(100)
    signal = np.sin(2 * np.pi * 3.3 * t)
    curves = ep.Curves(t, mean + amplitude * signal, amplitude * dy)
    expected = ep.periodogram(ep.Curves(t, signal, dy), "ls", GRID, device=device)
    assert_allclose(ep.periodogram(curves, "ls", GRID, device=device), expected, rtol=0, atol=1e-9)
    assert ep.search(curves, "ls", GRID, device=device).frequency[0, 0] == pytest.approx(3.3)


@pytest.mark.parametrize("engine", ["direct", "nufft"])
def test_even_sampling_through_the_nyquist_frequency_and_zero(target, engine):
    t = np.arange(1000.0)
    y = np.random.default_rng(0).standard_normal(1000) + 0.5 * (-1) ** t
    grid = ep.Grid(0, 2.0**-12, 2**12 + 50)
    power = ep.periodogram(ep.Curves(t, y), "ls", grid, engine=engine, device=target)[0]
    near = np.add.outer([0, 2**11, 2**12], [0, 1, 2]).ravel()
    assert_allclose(power[near], lomb_scargle(t, y, np.ones(1000), grid.frequency[near]), atol=1e-9)
    assert power[0] == power[2**12] == 0
    assert np.all((power >= 0) & (power <= 1))


@pytest.mark.parametrize("level", [1.0, 0.1, 0.0, -1e9])
def test_a_constant_curve_has_no_signal(device, level):
    t, _, dy = star(57)
    curves = ep.Curves(t, np.full(57, level), dy)
    found = ep.search(curves, "ls", GRID, device=device)
    assert found.status[0] == "constant"
    assert np.isnan(found.frequency).all()
    assert np.isnan(ep.periodogram(curves, "ls", GRID, device=device)).all()


def test_ones_without_centring_give_the_window_function(device):
    t = np.arange(100.0) + np.random.default_rng(0).normal(0, 0.01, 100)
    window = ep.LombScargle(fit_mean=False, center_data=False)
    found = ep.search(ep.Curves(t, np.ones(100)), window, ep.Grid(0.1, 0.002, 700), device=device)
    assert found.frequency[0, 0] == pytest.approx(1, abs=1e-3)
    assert found.score[0, 0] > 0.99


def test_zero_frequency_is_never_the_best(device):
    t = np.sort(np.random.default_rng(0).uniform(0, 100, 50))
    curves = ep.Curves(t, t**2)
    assert ep.search(curves, "ls", ep.Grid(0, 0.002, 500), device=device).frequency[0, 0] == 0.002
    assert ep.search(curves, "ls", [0.0], device=device).status[0] == "no peak"


def test_psd_is_half_the_drop_in_chi_squared(device):
    t, y, dy = star(400, periodic=False)
    psd = ep.LombScargle(normalization="psd")
    plain, halved, weighted = ep.periodogram(
        ep.Curves(t, [y] * 3, [1.0, 0.5, dy]), psd, GRID, device=device
    )
    assert_allclose(halved, 4 * plain, rtol=1e-9, atol=1e-12)
    assert weighted.mean() == pytest.approx(1, abs=0.15)


def test_units_are_converted():
    t, y, dy = star(60)
    expected = ep.periodogram(ep.Curves(t, y, dy), "ls", [0.5, 1.7])
    microhertz = ([0.5, 1.7] / u.day).to(u.uHz)
    for time in (
        (t - t[0]) * 24 * u.hour,
        Time(t, format="jd"),
        Time(t, format="jd") - Time(t[0], format="jd"),
    ):
        curves = ep.Curves(time, y * u.mag, 1000 * dy * u.mmag)
        assert_allclose(ep.periodogram(curves, "ls", microhertz), expected, atol=1e-9)
        assert_allclose(curves.error, dy)
    assert ep.Grid(1 / u.hour, 1 / u.day, 5).start == pytest.approx(24)
    assert ep.AutoGrid(min_period=6 * u.hour).min_period == 0.25
    dates = np.array(["2000-01-01T12", "NaT"], "datetime64[h]")
    assert_array_equal(ep.Curves(dates, [1, 2]).time, [51544.5, np.nan])


def test_units_that_disagree_are_refused():
    t, y, dy = star(10)
    with pytest.raises(ValueError, match="errors: cannot convert the unit 'Jy'"):
        ep.Curves(t, y * u.mag, dy * u.Jy)
    with pytest.raises(ValueError, match="times: cannot convert"):
        ep.Curves(t * u.m, y)
    with pytest.raises(ValueError, match="grid: cannot convert"):
        ep.search(ep.Curves(t, y), "ls", [1, 2] * u.day)


@pytest.mark.parametrize(
    ("column", "bad"),
    [(c, v) for c in range(3) for v in (np.nan, np.inf, -np.inf)] + [(2, 0.0), (2, -1.0)],
)
def test_an_unusable_point_is_dropped(device, column, bad):
    clean = star(40)
    spoiled = [
        np.insert(array, 7, bad if i == column else array[7]) for i, array in enumerate(clean)
    ]
    found = ep.search(ep.Curves(*zip(spoiled, clean, strict=True)), device=device)
    assert_array_equal(found.frequency[0], found.frequency[1])
    assert found.points.tolist() == [40, 40]
    assert found.dropped.tolist() == [1, 0]


def test_masked_points_are_dropped():
    t, y, dy = star(40)
    hidden = np.arange(40) % 5 == 0
    expected = ep.search(ep.Curves(t[~hidden], y[~hidden], dy[~hidden]))
    for masked in (np.ma.array(y, mask=hidden), MaskedColumn(y, mask=hidden, unit="mag")):
        assert_same_peaks(ep.search(ep.Curves([t], [masked], [dy])), expected)
    assert_same_peaks(
        ep.search(ep.Curves(t, y, dy, np.ma.array(["g"] * 40, mask=hidden))), expected
    )


def test_bad_curves_do_not_stop_the_batch(device):
    t, y, _ = star(30)
    times = [[], t[:3], np.full(30, 5.0), np.repeat(t[:3], 10), t, t, np.r_[t[:-1], 1e300], t]
    values = [[], y[:3], y, y, np.full(30, np.nan), np.ones(30), y, y]
    found = ep.search(ep.Curves(times, values), "ls", GRID, device=device)
    assert found.status.tolist() == ["too few points"] * 5 + ["constant", "no trials", "ok"]
    assert np.isnan(found.period[:-1]).all()
    assert_array_equal(
        found.score[-1], ep.search(ep.Curves(t, y), "ls", GRID, device=device).score[0]
    )
    power = ep.periodogram(ep.Curves(times, values), "ls", GRID, device=device)
    assert np.isnan(power[:-1]).all()
    assert np.isfinite(power[-1]).all()


def test_huge_requests_are_refused_with_their_size(device):
    t, y, _ = star(30)
    with pytest.raises(ValueError, match=r"2\^40"):
        ep.Grid(0.1, 1e-9, 2**40 + 1)
    with pytest.raises(ValueError, match=r"has [\d.e+]+ trials; the limit is 2\^40"):
        ep.search(ep.Curves(t * 86400e3, y), device=device)
    with pytest.raises(ValueError, match=r"need 8797 GB"):
        ep.periodogram(ep.Curves(t, y), "ls", ep.Grid(0.1, 1e-9, 2**40), device=device)


def test_mixed_types(device):
    t = 2458200 + np.sort(np.random.default_rng(0).choice(500, 80, replace=False))
    y = np.sin(t * 0.9).astype(np.float32)
    expected = ep.search(
        ep.Curves(t.astype(float), y.astype(float), np.full(80, 0.1)), device=device
    )
    assert_same_peaks(ep.search(ep.Curves(t, y, 0.1), device=device), expected)
    assert_same_peaks(
        ep.search(ep.Curves(t.tolist(), y.astype(">f8"), [0.1] * 80), device=device), expected
    )


@pytest.mark.parametrize(
    "frequencies",
    [
        1 / np.linspace(0.1, 1, 500),
        np.delete(GRID.frequency[:3000], np.s_[1000:1400]),
        GRID.frequency[:3000] + 1e-7 * (np.arange(3000) == 1234),
        np.array([3.0, 1.0, 3.0, 2.0]),
    ],
)
def test_each_power_belongs_to_the_frequency_given(target, frequencies):
    t, y, dy = star(60)
    expected = lomb_scargle(t, y, dy, frequencies)
    assert_allclose(
        ep.periodogram(ep.Curves(t, y, dy), "ls", frequencies, device=target)[0],
        expected,
        atol=1e-9,
    )
    found = ep.search(ep.Curves(t, y, dy), "ls", frequencies, 1, device=target)
    assert found.score[0, 0] >= expected.max() - 1e-12
    assert found.score[0, 0] == pytest.approx(
        lomb_scargle(t, y, dy, found.frequency[0])[0], abs=1e-10
    )


@pytest.mark.parametrize("spacing", [np.linspace, np.geomspace])
def test_refinement_stays_out_of_a_band_cut_from_a_list(device, spacing):
    t = np.sort(np.random.default_rng(1).uniform(0, 100, 300))
    frequencies = spacing(1, 3, 2000)
    frequencies = frequencies[np.abs(frequencies - 2) > 0.002]
    found = ep.search(ep.Curves(t, np.sin(2 * np.pi * 2 * t)), "ls", frequencies, device=device)
    assert 0.002 < abs(found.frequency[0, 0] - 2) < 0.004


def test_searches_and_results_survive_pickle():
    job = (simulate.survey(2, 30, 30).curves(), ep.LombScargle(normalization="log"), GRID)
    found = ep.search(*job)
    assert_same_peaks(ep.search(*pickle.loads(pickle.dumps(job))), found)
    copy = pickle.loads(pickle.dumps(found))
    assert_same_peaks(copy, found)
    assert (copy.method, copy.grid) == job[1:]


@pytest.mark.parametrize("thin", [0, 0.5])
def test_times_out_of_order_or_repeated(device, thin):
    t, y, dy = star(200)
    t[1::4] = t[::4]
    order = np.random.default_rng(0).permutation(200)
    shuffled = ep.search(ep.Curves(t[order], y[order], dy[order]), thin=thin, device=device)
    assert_same_peaks(shuffled, ep.search(ep.Curves(t, y, dy), thin=thin, device=device))
