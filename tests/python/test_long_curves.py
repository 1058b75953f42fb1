"""Curves long enough that threads share their preparation, and many warps each tile and score."""

import epicycle as ep
import numpy as np
import pytest
from definitions import assert_same_peaks, independent_bands, lomb_scargle, multi_harmonic, star
from numpy.testing import assert_allclose, assert_array_equal

POINTS = 33_001
GRID = ep.Grid(1e-5, 1 / 1500, 200_003)
"""A little over one of a GPU's large tiles, from where the fit is nearly singular."""
CHECKED = np.r_[1, 2, 77, 98_304, 196_607, 196_608, GRID.size - 1]
MODELS = {
    "ls": lomb_scargle,
    ep.LombScargle(2): lambda *curve: lomb_scargle(*curve, terms=2),
    ep.LombScargle(bands="independent"): independent_bands,
    ep.MultiHarmonic(2): lambda t, y, dy, f, band: multi_harmonic(t, y, dy, f, 2, band),
}


@pytest.mark.parametrize("method", MODELS, ids=str)
@pytest.mark.parametrize("bands", [1, 3])
def test_scores_are_their_definitions(device, method, bands):
    t, y, dy = star(POINTS)
    band = np.arange(POINTS) % bands
    curves = ep.Curves(t, y + band, dy, band)
    power = ep.periodogram(curves, method, GRID, device=device)[0]
    found = ep.search(curves, method, GRID, 2, device=device)
    frequency = np.r_[GRID.frequency[CHECKED], found.frequency[0]]
    expected = MODELS[method](t, y + band, dy, frequency, band)
    assert_allclose(np.r_[power[CHECKED], found.score[0]], expected, rtol=1e-8, atol=2e-9)
    assert found.score[0, 0] >= power.max() * (1 - 1e-9)


@pytest.mark.parametrize("sampling", ["even", "two nights"])
@pytest.mark.parametrize("step", [1 / 1500, 1 / 110])
def test_crowded_and_wrapped_tiles(device, sampling, step):
    rng = np.random.default_rng(0)
    t = np.linspace(0, 300, POINTS)
    if sampling == "two nights":
        t = rng.uniform(0, 0.3, POINTS) + 300 * (np.arange(POINTS) % 2)
    y, dy = np.sin(17 * t) + rng.standard_normal(POINTS), np.ones(POINTS)
    grid = ep.Grid(0.4, step, 5000)
    expected = lomb_scargle(t, y, dy, grid.frequency[::500])
    for dtype, tolerance in ((np.float64, 2e-9), (np.float32, 1e-6)):
        power = ep.periodogram(ep.Curves(t, y), "ls", grid, dtype=dtype, device=device)
        assert_allclose(power[0, ::500], expected, rtol=0, atol=tolerance)


def test_a_batch_of_all_lengths_gives_what_each_does_alone(device):
    stars = [star(points, seed=points) for points in (50, POINTS, 16_384, 16_385, POINTS + 1)]
    curves, grid = ep.Curves(*zip(*stars, strict=True)), ep.Grid(0.5, 1 / 1500, 9000)
    options = {"masks": [(3, 3.5)], "period_derivatives": [0, 1e-13]}
    together = ep.search(curves, "ls", grid, device=device, **options)
    for k in range(len(stars)):
        alone = ep.search(curves[k], "ls", grid, device=device, **options)
        assert_array_equal(together.frequency[k], alone.frequency[0])
        assert_array_equal(together.amplitude[k], alone.amplitude[0])
    on_cpu = ep.search(curves, "ls", grid, device="cpu", **options)
    for column in ("frequency", "score", "amplitude", "period_error"):
        assert_allclose(getattr(together, column)[:, 0], getattr(on_cpu, column)[:, 0], rtol=1e-6)


def test_a_long_curve_is_cleaned_alike_by_any_number_of_threads(device):
    t, y, dy = star(150_000, seed=5)
    rng = np.random.default_rng(5)
    band, spoilt = rng.integers(3, size=len(t)), rng.random(len(t)) < 0.01
    spoilt[30_000:70_000] = True
    grid = ep.Grid(0.01, 1 / 900, 700)
    usable = [column[~spoilt] for column in (t, y, dy, band)]
    expected = ep.search(ep.Curves(*usable), "ls", grid, device=device)
    exact = lomb_scargle(*usable[:3], expected.frequency[0], usable[3])
    assert_allclose(expected.score[0], exact, rtol=0, atol=1e-10)
    messy = ep.Curves(t, np.where(spoilt, np.nan, y), dy, band)
    for threads in (1, 3):
        assert_same_peaks(ep.search(messy, "ls", grid, device=device, threads=threads), expected)


@pytest.mark.parametrize("terms", [1, 3])
def test_each_size_of_team_gives_the_definition(device, terms):
    """A GPU gives these a warp, a block and a cluster. The slowest trials are nearly singular."""
    stars = [star(points, seed=6) for points in (300, 140_000, 20_000)]
    curves = ep.Curves(*map(list, zip(*stars, strict=True)))
    method, grid = ep.LombScargle(nterms=terms), ep.Grid(2e-4, 1 / 900, 40)
    found = ep.search(curves, method, grid, 2, device=device)
    power = ep.periodogram(curves, method, grid, device=device)
    for i, columns in enumerate(stars):
        trials = [*found.frequency[i], *grid.frequency[:3]]
        exact = lomb_scargle(*columns, trials, terms=terms)
        assert_allclose([*found.score[i], *power[i, :3]], exact, rtol=0, atol=1e-9)
        alone = ep.search(curves[i], method, grid, 2, device="cpu")
        assert_allclose(found.amplitude[i], alone.amplitude[0], rtol=1e-4)


def test_a_long_curve_in_so_many_bands_that_its_fit_outgrows_shared_memory(device):
    t, y, dy = star(140_000, seed=7)
    band = np.arange(len(t)) % 250
    curves, grid = ep.Curves(t, y, dy, band), ep.Grid(0.01, 1 / 900, 30)
    found = ep.search(curves, ep.LombScargle(nterms=10), grid, 1, device=device)

    def without_offsets(column):
        means = np.bincount(band, column / dy**2) / np.bincount(band, 1 / dy**2)
        return (column - means[band]) / dy

    angle = 2 * np.pi * found.frequency[0, 0] * (t - t.min())
    waves = [without_offsets(wave(h * angle)) for h in range(1, 11) for wave in (np.cos, np.sin)]
    rest = without_offsets(y)
    left = np.linalg.lstsq(np.transpose(waves), rest, rcond=None)[1][0]
    assert found.score[0, 0] == pytest.approx(1 - left / (rest @ rest), abs=1e-10)
