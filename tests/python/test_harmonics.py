"""Several harmonics and several bands, against Astropy and least squares by SVD."""

import epicycle as ep
import numpy as np
import pytest
from astropy.timeseries import LombScargle, LombScargleMultiband
from definitions import (
    assert_same_peaks,
    flexible,
    independent_bands,
    lomb_scargle,
    multi_harmonic,
    star,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

ENGINES = ["direct", "nufft"]
GRID = ep.Grid(0.02, 0.00111317, 7000)


def banded_star(points=150):
    """Three full bands with signals of their own, one of a single point, and one of two."""
    t, y, dy = star(points, seed=2)
    band = np.arange(points) % 3
    band[:3] = [3, 4, 4]
    return t, y + band + 0.05 * band * np.cos(2 * np.pi * 1.3 * t), dy, band


def check_contract(curves, method, grid, device, definition, tolerance=1e-8, **options):
    found = ep.search(curves, method, grid, device=device, **options)
    there = np.isfinite(found.frequency[0])
    assert_allclose(
        found.score[0, there], definition(found.frequency[0, there]), rtol=tolerance, atol=tolerance
    )
    best = ep.periodogram(curves, method, grid, device="cpu", engine="direct").max()
    assert found.score[0, 0] >= best - 1e-9 * (1 + best)
    assert (
        ep.search(curves, method, grid, 1, device=device, **options).frequency[0, 0]
        == found.frequency[0, 0]
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("terms", [2, 3, 4, 10])
def test_harmonics_match_the_definition(target, engine, terms):
    t, y, dy = star(200)
    expected = lomb_scargle(t, y, dy, GRID.frequency[::11], terms=terms)
    # There ten harmonics have singular values of 1e-9, which leave seven digits.
    daily = (terms == 10) & (np.abs(GRID.frequency[::11] - 1) < 0.003)
    for dtype, tolerance in ((np.float64, 1e-9), (np.float32, 1e-4)):
        power = ep.periodogram(
            ep.Curves(t, y, dy),
            ep.LombScargle(terms),
            GRID,
            dtype=dtype,
            engine=engine,
            device=target,
        )
        assert_allclose(power[0, ::11][~daily], expected[~daily], rtol=0, atol=tolerance)
        assert_allclose(power[0, ::11], expected, rtol=0, atol=max(tolerance, 1e-5))


@pytest.mark.parametrize("normalization", ["standard", "model", "log", "psd"])
@pytest.mark.parametrize(("fit_mean", "center_data"), [(True, True), (False, True), (False, False)])
def test_harmonics_match_astropy(device, normalization, fit_mean, center_data):
    t, y, dy = star(80)
    options = {
        "fit_mean": fit_mean,
        "center_data": center_data,
        "normalization": normalization,
        "nterms": 2,
    }
    grid = ep.Grid(2.1, 0.001, 300)
    expected = LombScargle(t - t[0], y - 17, dy, **options).power(grid.frequency, method="chi2")
    power = ep.periodogram(
        ep.Curves(t, y - 17, dy), ep.LombScargle(**options), grid, engine="nufft", device=device
    )
    assert_allclose(power[0], expected, rtol=0, atol=2e-9 * expected.max())


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("terms", [5, 9])
def test_a_singular_frequency_harms_no_other(target, engine, terms):
    rng = np.random.default_rng(0)
    t = np.sort(rng.choice(64, 60) + rng.integers(0, 8, 60) / 2**7)
    y, dy = rng.standard_normal(60), rng.uniform(1, 2, 60)
    grid = ep.Grid(0, 2.0**-8, 600)
    power = ep.periodogram(
        ep.Curves(t, y, dy), ep.LombScargle(terms), grid, engine=engine, device=target
    )[0]
    assert np.all((power >= 0) & (power <= 1))
    assert power[0] == 0
    # A direction right at the limit of what is dropped may fall on either side of it.
    wrong = np.abs(power - lomb_scargle(t, y, dy, grid.frequency, terms=terms)) > 1e-5
    assert wrong.sum() <= 2
    assert not wrong[[64, 128, 256]].any()


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    terms=st.integers(2, 6),
    spare=st.integers(4, 200),
    bands=st.integers(1, 3),
    start=st.sampled_from([0, 0.9, 50]),
    oversampling=st.sampled_from([3, 20]),
)
def test_no_trial_beats_the_first_peak(device, seed, terms, spare, bands, start, oversampling):
    t, y, dy = star(2 * terms + spare + bands, seed, periodic=seed % 2)
    band = np.arange(len(t)) % bands
    grid = ep.Grid(start, 1 / (oversampling * 300), 4000)
    check_contract(
        ep.Curves(t, y, dy, band),
        ep.LombScargle(terms),
        grid,
        device,
        lambda f: lomb_scargle(t, y, dy, f, band, terms=terms),
        1e-5,
        engine="nufft",
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("terms", [1, 2, 4])
def test_shared_and_independent_bands(target, engine, terms):
    t, y, dy, band = banded_star()
    curves = ep.Curves(t, y, dy, band)
    for model, definition in (("shared", lomb_scargle), ("independent", independent_bands)):
        method = ep.LombScargle(terms, bands=model)
        power = ep.periodogram(curves, method, GRID, engine=engine, device=target)[0]
        assert_allclose(
            power[::13],
            definition(t, y, dy, GRID.frequency[::13], band, terms=terms),
            rtol=0,
            atol=2e-9,
        )
        check_contract(
            curves,
            method,
            GRID,
            target,
            lambda f, d=definition: d(t, y, dy, f, band, terms=terms),
            engine=engine,
        )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nterms_base": 2, "nterms_band": 1},
        {"nterms_base": 1, "nterms_band": 0},
        {"nterms_base": 0, "nterms_band": 2},
        {"reg_base": 1e-3, "reg_band": 0.05},
        {"reg_band": 300.0, "regularize_by_trace": False},
    ],
    ids=str,
)
def test_the_flexible_model_matches_astropy(target, engine, options):
    t, y, dy, band = banded_star()
    curves, method = ep.Curves(t, y, dy, band), ep.FlexibleMultiband(**options)
    astropy = LombScargleMultiband(t - t[0], y, band, dy, **options).power
    power = ep.periodogram(curves, method, GRID, engine=engine, device=target)[0]
    assert_allclose(power[::97], astropy(GRID.frequency[::97]), rtol=0, atol=1e-8)
    check_contract(curves, method, GRID, target, astropy, engine=engine)


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize(
    "method",
    [ep.FlexibleMultiband(), ep.FlexibleMultiband(1, 0), ep.FlexibleMultiband(reg_band=None)],
    ids=str,
)
def test_the_flexible_model_keeps_its_digits_beside_an_alias(target, method, bands):
    t, band = np.arange(24) * 8.0, np.arange(24) % bands
    y, dy = np.random.default_rng(0).uniform(0.5, 2, (2, 24))
    frequency = 5 + np.array([3e-7, 1e-6, 6e-6, 1e-4, 0.013])
    power = ep.periodogram(ep.Curves(t, y, dy, band), method, frequency, device=target)[0]
    assert_allclose(power, flexible(t, y, dy, frequency, band, method), rtol=0, atol=1e-6)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("bands", [1, 2])
def test_the_order_chosen_by_bic(target, engine, bands):
    t, y, dy = star(120)
    y, band = y + 1e-3 * (t - t[0]), np.arange(120) % bands
    curves = ep.Curves(t, y, dy, band)
    power = ep.periodogram(curves, ep.MultiHarmonic(4), GRID, engine=engine, device=target)[0]
    expected = multi_harmonic(t, y, dy, GRID.frequency[::13], 4, band)
    assert_allclose(power[::13], expected, rtol=0, atol=1e-8 * expected.max())
    check_contract(
        curves,
        ep.MultiHarmonic(4),
        GRID,
        target,
        lambda f: multi_harmonic(t, y, dy, f, 4, band),
        engine=engine,
    )


def test_bic_finds_no_peak_where_no_harmonic_pays(device):
    t, y, dy = star(100, periodic=False)
    assert ep.search(ep.Curves(t, y, 10 * dy), "mhf", GRID, device=device).status[0] == "no peak"


def test_too_few_points_for_the_harmonics(device):
    curves = ep.Curves(*zip(star(7), star(8), strict=True))
    assert ep.search(curves, ep.LombScargle(3), GRID, device=device).status.tolist() == [
        "too few points",
        "ok",
    ]


def test_harmonics_with_a_period_derivative(target):
    t, y, dy = star(150)
    found = ep.search(
        ep.Curves(t, y, dy),
        ep.LombScargle(3),
        GRID,
        period_derivatives=[1e-9],
        engine="nufft",
        device=target,
    )
    assert_allclose(
        found.score[0], lomb_scargle(t, y, dy, found.frequency[0], None, 1e-9, 3), atol=1e-9
    )
    assert found.score[0, 0] >= lomb_scargle(t, y, dy, GRID.frequency, None, 1e-9, 3).max()


@pytest.mark.parametrize("bands", [1, 3])
def test_series_on_the_same_times_give_what_each_gives_alone(target, bands):
    t, _, dy = star(500)
    values = np.sin(np.outer(np.arange(1, 21), t)) + np.random.default_rng(0).normal(
        0, 1, (20, 500)
    )
    values[3] = 1
    values[5, 7] = np.nan
    curves = ep.Curves(t, values, dy, np.arange(500) % bands)
    found = ep.search(curves, "ls", GRID, device=target)
    power = ep.periodogram(curves, "ls", GRID, device=target)
    for i in (0, 3, 4, 5, 16, 19):
        assert_array_equal(
            found.frequency[i], ep.search(curves[i], "ls", GRID, device=target).frequency[0]
        )
        assert_allclose(
            power[i], ep.periodogram(curves[i], "ls", GRID, device=target)[0], rtol=0, atol=1e-13
        )


def test_the_window_function(device):
    t, y, dy = star(90)
    y[4] = np.nan
    keep = np.isfinite(y)
    expected = LombScargle(
        t[keep] - t[0], np.ones(89), dy[keep], fit_mean=False, center_data=False
    ).power(GRID.frequency, method="cython")
    assert_allclose(
        ep.periodogram(ep.Curves(t, y, dy), "window", GRID, device=device)[0], expected, atol=1e-9
    )


def test_a_plan_gives_what_single_calls_give(device):
    frequencies = GRID.frequency**1.001
    plan = ep.Plan(ep.LombScargle(2), frequencies, 3, masks=[(1, 2)], device=device)
    wanted = frequencies.copy()
    frequencies[:] = 1  # The plan has its own.
    for points in (30, 70):
        curves = ep.Curves(*star(points))
        assert_same_peaks(
            plan.search(curves),
            ep.search(curves, "ls:nterms=2", wanted, 3, masks=[(1, 2)], device=device),
        )
        out = np.empty((1, GRID.size), np.float32)
        assert plan.periodogram(curves, out=out) is out
        assert_array_equal(
            out,
            ep.periodogram(
                curves, "ls:nterms=2", wanted, dtype="f4", masks=[(1, 2)], device=device
            ),
        )


@pytest.mark.parametrize("unit", [1e-3, 1e6])
def test_without_errors_the_order_does_not_depend_on_the_unit(device, unit):
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 100, 300)
    y = np.sin(t * 3) + 0.6 * np.cos(t * 6) + 0.2 * rng.standard_normal(300)
    curves = ep.Curves(t, unit * y)
    found = ep.search(curves, "mhf", ep.AutoGrid(0.5), device=device)
    assert found.period[0, 0] == pytest.approx(2 * np.pi / 3, rel=1e-3)
    assert ep.fourier_fit(curves, found, device=device).order[0] == 2
