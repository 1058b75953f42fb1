"""Whole spectra, against Astropy and the least-squares definition."""

import epicycle as ep
import numpy as np
import pytest
from astropy.timeseries import LombScargle
from definitions import lomb_scargle, star
from numpy.testing import assert_allclose, assert_array_equal

ENGINES = ["direct", "nufft"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("points", [4, 5, 9, 33, 500, 5000])
def test_matches_the_definition(target, engine, points):
    t, y, dy = star(points, seed=points)
    grid = ep.Grid(0.0, 1 / 900, 14_001)
    sample = slice(None, None, 1 + points // 50)
    expected = lomb_scargle(t, y, dy, grid.frequency[sample])
    for dtype, tolerance in ((np.float64, 1e-9), (np.float32, 1e-4)):
        power = ep.periodogram(
            ep.Curves(t, y, dy), "ls", grid, dtype=dtype, engine=engine, device=target
        )
        assert power.dtype == dtype
        assert power.shape == (1, grid.size)
        assert_allclose(power[0, sample], expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("normalization", ["standard", "model", "log", "psd"])
@pytest.mark.parametrize(("fit_mean", "center_data"), [(True, True), (False, True), (False, False)])
@pytest.mark.parametrize("weighted", [True, False])
def test_matches_astropy(device, engine, normalization, fit_mean, center_data, weighted):
    t, y, dy = star(60)
    y, dy = y - 16.9, dy if weighted else None
    grid = ep.Grid(0.01, 0.001, 3000)
    options = {"fit_mean": fit_mean, "center_data": center_data, "normalization": normalization}
    expected = LombScargle(t - t[0], y, dy, **options).power(grid.frequency, method="cython")
    power = ep.periodogram(
        ep.Curves(t, y, dy), ep.LombScargle(**options), grid, engine=engine, device=device
    )
    assert_allclose(power[0], expected, rtol=0, atol=1e-9 * expected.max())


@pytest.mark.parametrize("oversampling", [0.13, 0.9, 1, 2, 2.01, 3, 50, 1e4])
def test_any_step_suits_the_nufft(target, oversampling):
    t, y, dy = star(80)
    grid = ep.Grid(3.1, 1 / (oversampling * np.ptp(t)), 7000)
    expected = lomb_scargle(t, y, dy, grid.frequency[::3])
    for dtype, tolerance in ((np.float64, 1e-9), (np.float32, 1e-4)):
        power = ep.periodogram(
            ep.Curves(t, y, dy), "ls", grid, dtype=dtype, engine="nufft", device=target
        )
        assert_allclose(power[0, ::3], expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("size", [1, 2, 23, 767, 3072, 3073, 12_289])
def test_every_trial_is_written_whatever_the_size(target, size):
    curves = ep.Curves(*star(40))
    grid = ep.Grid(0.2, 0.001, size)
    direct, tiled = (ep.periodogram(curves, "ls", grid, engine=e, device=target) for e in ENGINES)
    assert_allclose(tiled, direct, rtol=0, atol=1e-9, equal_nan=False)


def test_float32_keeps_its_accuracy_at_the_end_of_a_long_grid(device):
    t, y, dy = star(100, baseline=2000)
    grid = ep.Grid(0.001, 1 / 6000, 9_000_000)
    power = ep.periodogram(ep.Curves(t, y, dy), "ls", grid, dtype="float32", device=device)
    sample = np.r_[0 : grid.size : 9973, grid.size - 1]
    assert_allclose(
        power[0, sample], lomb_scargle(t, y, dy, grid.frequency[sample]), rtol=0, atol=1e-4
    )


def test_a_million_points(device):
    t, y, dy = star(1_000_000)
    grid = ep.Grid(0.01, 1 / 1500, 200_000)
    power = ep.periodogram(ep.Curves(t, y, dy), "ls", grid, device=device)[0]
    sample = np.array([0, 1485, power.argmax(), grid.size - 1])
    assert_allclose(
        power[sample], lomb_scargle(t, y, dy, grid.frequency[sample]), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_bands_share_the_signal_and_have_their_own_offsets(target, engine):
    t, y, dy = star(90)
    band = np.array(["g", "r", "i"])[np.arange(90) % 3]
    band[:3] = ["u", "z", "z"]
    y = y + 3.0 * (band == "r") - 0.7 * (band == "z")
    grid = ep.Grid(0.0, 0.001, 5000)
    power = ep.periodogram(ep.Curves(t, y, dy, band), "ls", grid, engine=engine, device=target)
    assert_allclose(power[0], lomb_scargle(t, y, dy, grid.frequency, band), rtol=0, atol=1e-9)


def test_masks_and_derivatives(target):
    t, y, dy = star(50)
    grid = ep.Grid(0.5, 2.0**-10, 9000)
    masks = [(0.75, 1.0), (0.9, 1.25), (8.0, np.inf)]
    derivatives = [0.0, -3e-7, 2e-9]
    power = ep.periodogram(
        ep.Curves(t, y, dy), "ls", grid, masks=masks, period_derivatives=derivatives, device=target
    )
    f = grid.frequency
    masked = ((f >= 0.75) & (f <= 1.25)) | (f >= 8)
    for row, derivative in zip(power[0], derivatives, strict=True):
        assert_array_equal(np.isnan(row), masked)
        assert_allclose(
            row[~masked], lomb_scargle(t, y, dy, f[~masked], derivative=derivative), atol=1e-9
        )


def test_without_a_grid_the_trials_are_the_automatic_grids(device):
    curves = ep.Curves(*zip(star(30, baseline=20), star(50, baseline=40), strict=True))
    power = ep.periodogram(curves, device=device)
    assert_array_equal(
        power, ep.periodogram(curves, "ls", ep.automatic_grid(curves), device=device)
    )
