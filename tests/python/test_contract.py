"""What a search promises, against exhaustive float64 scans."""

import epicycle as ep
import numpy as np
import pytest
from definitions import assert_same_peaks, local_maxima, lomb_scargle, star
from epicycle import simulate
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar


def check_contract(t, y, dy, grid, device, band=None, peaks=5, **options):
    curves = ep.Curves(t, y, dy, band)
    found = ep.search(curves, "ls", grid, peaks, device=device, **options)
    assert found.status[0] == "ok"
    there = np.isfinite(found.frequency[0])
    frequency, score = found.frequency[0, there], found.score[0, there]
    trials = grid.frequency if isinstance(grid, ep.Grid) else grid

    for f, s, derivative in zip(frequency, score, found.period_derivative[0], strict=False):
        assert s == pytest.approx(lomb_scargle(t, y, dy, [f], band, derivative)[0], abs=1e-7)
    scan = ep.periodogram(curves, "ls", trials, device="cpu", **(options | {"engine": "direct"}))
    assert score[0] >= np.nanmax(scan) - 1e-9
    assert np.all(np.diff(score) <= 0)
    assert np.all(
        (frequency > 0) & (frequency >= trials.min()) & (frequency <= trials.max() * (1 + 1e-15))
    )
    assert np.all(np.diff(np.sort(frequency)) * np.ptp(t) >= 1 - 1e-9)
    for low, high in options.get("masks", []):
        assert not np.any((frequency >= low) & (frequency <= high))

    alone = ep.search(curves, "ls", grid, 1, device=device, **options)
    assert alone.frequency[0, 0] == frequency[0]
    return found


@pytest.mark.parametrize("engine", ["direct", "nufft", "winding"])
@pytest.mark.parametrize("points", [4, 5, 6, 8, 12, 20, 100, 3000])
@pytest.mark.parametrize("periodic", [True, False])
def test_no_trial_beats_the_first_peak(target, engine, points, periodic):
    t, y, dy = star(points, seed=points, periodic=periodic)
    check_contract(t, y, dy, ep.Grid(0.002, 1 / 900, 30_000), target, engine=engine)


@settings(max_examples=150)
@example(
    seed=40, points=4, sampling="even", oversampling=0.4, start=0, size=9, error_decades=1, peaks=2
)
@given(
    seed=st.integers(0, 10**6),
    points=st.integers(4, 150),
    sampling=st.sampled_from(["random", "nightly", "even", "two clumps"]),
    oversampling=st.sampled_from([0.4, 1, 2, 3, 5, 10, 40]),
    start=st.sampled_from([0, 1e-4, 0.9, 250]),
    size=st.integers(2, 9000),
    error_decades=st.sampled_from([0, 1, 4]),
    peaks=st.sampled_from([2, 5, 40]),
)
def test_on_random_curves_and_grids(
    device, seed, points, sampling, oversampling, start, size, error_decades, peaks
):
    rng = np.random.default_rng(seed)
    t = {
        "random": rng.uniform(0, 200, points),
        "nightly": rng.choice(200, points, replace=False) + rng.normal(0, 0.01, points),
        "even": np.arange(points) * 0.5,
        "two clumps": rng.uniform(0, 0.2, points) + 200 * (np.arange(points) % 2),
    }[sampling]
    dy = 10 ** rng.uniform(0, error_decades, points)
    y = dy * rng.standard_normal(points) + rng.choice([0, 3, 300]) * np.sin(rng.uniform(0, 20) * t)
    grid = ep.Grid(start + 0.01 * (start > 1), 1 / (oversampling * np.ptp(t)), size)
    check_contract(t, y, dy, grid, device, peaks=peaks, engine="winding" if seed % 2 else "nufft")


@pytest.mark.parametrize("points", [30, 300])
@pytest.mark.parametrize("periodic", [True, False])
def test_the_peaks_are_the_tops_of_the_highest_lobes(device, points, periodic):
    t, y, dy = star(points, seed=3, periodic=periodic)
    grid = ep.Grid(0.01, 1 / (3 * np.ptp(t)), 20_000)
    f = grid.frequency
    tops = [
        minimize_scalar(
            lambda k, at=at: -lomb_scargle(t, y, dy, [f[at] + k * grid.step])[0],
            bounds=(-1, 1),
            options={"xatol": 1e-7},
        )
        | {"trial": at}
        for at in local_maxima(lomb_scargle(t, y, dy, f))[:60]
    ]
    distinct = []
    for top in sorted(tops, key=lambda top: top["fun"]):
        if all(
            abs(top["trial"] + top["x"] - better["trial"] - better["x"]) >= 3 for better in distinct
        ):
            distinct.append(top)
    found = ep.search(ep.Curves(t, y, dy), "ls", grid, 10, device=device)
    assert_allclose(found.score[0], [-top["fun"] for top in distinct[:10]], rtol=0, atol=1e-9)


def test_a_peak_between_trials_beats_a_lower_one_on_a_trial(device):
    t = np.sort(np.random.default_rng(0).uniform(0, 100, 4000))
    grid = ep.Grid(0.1, 1 / 300, 3000)
    between, on = grid.start + 2000.5 * grid.step, grid.start + 700 * grid.step
    curves = ep.Curves(t, 1.02 * np.sin(2 * np.pi * between * t) + np.sin(2 * np.pi * on * t))
    assert ep.periodogram(curves, "ls", grid, device=device).argmax() == 700
    found = ep.search(curves, "ls", grid, 1, device=device)
    assert found.frequency[0, 0] == pytest.approx(between, abs=0.1 * grid.step)


@pytest.mark.parametrize("points", [4, 7])
def test_more_candidates_than_the_shortlist_holds(device, points):
    t, y, dy = star(points, seed=1, baseline=2000)
    check_contract(t, y, dy, ep.Grid(0.001, 1 / 6000, 700_000), device)


def test_a_long_curve_that_float32_leaves_in_doubt(device):
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0, 1e-3, 3000) + 300 * (np.arange(3000) % 2))
    y = rng.standard_normal(3000)
    check_contract(t, y, np.ones(3000), ep.Grid(0.001, 1 / 900, 20_000), device, engine="nufft")


def test_a_million_points(device):
    t, y, dy = star(1_000_000, seed=2)
    curves, grid = ep.Curves(t, y, dy), ep.Grid(0.01, 1 / 1500, 60_000)
    found = ep.search(curves, "ls", grid, 2, device=device)
    assert_allclose(found.score[0], lomb_scargle(t, y, dy, found.frequency[0]), rtol=0, atol=1e-10)
    assert found.score[0, 0] >= ep.periodogram(curves, "ls", grid, device=device).max()
    assert found.period[0, 0] == pytest.approx(
        simulate.survey(2, 10**6, 10**6, 2, 300).periods[1], rel=1e-4
    )


@pytest.mark.parametrize("oversampling", [1, 2.1, 7])
def test_a_long_curve_in_bands(target, oversampling):
    t, y, dy = star(70_001, seed=4)
    band = (t - t[0] > 100) & (np.arange(len(t)) % 5 > 0)
    grid = ep.Grid(0, 1 / (oversampling * np.ptp(t)), 700)
    found = check_contract(t, y + band, dy, grid, target, band)
    exact = lomb_scargle(t, y + band, dy, found.frequency[0], band)
    assert_allclose(found.score[0], exact, rtol=0, atol=1e-12)


def test_the_ends_of_the_grid_and_of_masks_count(device):
    t = np.sort(np.random.default_rng(1).uniform(0, 100, 300))
    curves = ep.Curves(t, np.sin(2 * np.pi * 2.0 * t))
    step = 1 / 500
    for grid, masks, expected in [
        (ep.Grid(2.002, step, 5000), [], 2.002),
        (ep.Grid(1.998 - 900 * step, step, 901), [], 1.998),
        (ep.Grid(1.0, step, 5000), [(1.9, 2.001)], 2.002),
    ]:
        found = ep.search(curves, "ls", grid, masks=masks, device=device)
        assert found.frequency[0, 0] == pytest.approx(expected, abs=1e-12)


def test_a_peak_just_inside_the_end_is_refined(device):
    t = np.sort(np.random.default_rng(1).uniform(0, 100, 300))
    curves = ep.Curves(t, np.sin(2 * np.pi * 2.0 * t))
    found = ep.search(curves, "ls", ep.Grid(1.9996, 1 / 500, 50), device=device)
    assert found.frequency[0, 0] == pytest.approx(2, abs=1e-8)


def test_exact_aliases_go_to_the_lowest_frequency(device):
    t = np.arange(200.0)
    y = np.sin(2 * np.pi * 0.123 * t) + np.random.default_rng(0).normal(0, 0.3, 200)
    found = ep.search(ep.Curves(t, y), "ls", ep.Grid(0.01, 0.00107, 20_000), 4, device=device)
    best = found.frequency[0, 0]
    assert best == pytest.approx(0.123, abs=1e-3)
    assert_allclose(found.frequency[0], [best, 1 - best, 1 + best, 2 - best], atol=1e-7)


def test_masks_bands_and_derivatives_together(target):
    t, y, dy = star(120, seed=5)
    band = np.arange(120) % 3
    options = {"masks": [(0.9, 1.1), (5.0, 9.0)], "period_derivatives": [0, 1e-9, -1e-7, 1e-4]}
    check_contract(
        t, y + band, dy, ep.Grid(0.01, 1 / 900, 20_000), target, band, engine="nufft", **options
    )


def test_finds_a_period_derivative(device):
    t = np.sort(np.random.default_rng(0).uniform(0, 1000, 200))
    cycles = 200.3 * (t - t[0])
    curves = ep.Curves(t, np.sin(2 * np.pi * (cycles + 1e-10 * cycles**2 / 2)))
    derivatives = np.linspace(-2e-10, 0, 5)
    found = ep.search(
        curves, "ls", ep.Grid(190, 1 / 3000, 60_000), period_derivatives=derivatives, device=device
    )
    assert found.period_derivative[0, 0] == derivatives[2]
    assert found.frequency[0, 0] == pytest.approx(200.3, abs=1e-8)
    assert found.score[0, 0] == pytest.approx(1, abs=1e-9)


def test_significance_is_from_the_unmasked_spectrum(target):
    curves, grid, masks = ep.Curves(*star(200)), ep.Grid(0.01, 1 / 900, 50_000), [(3.0, 20.0)]
    power = ep.periodogram(curves, "ls", grid, masks=masks, device=target)
    found = ep.search(curves, "ls", grid, masks=masks, device=target)
    assert_allclose(
        found.significance, (found.score - np.nanmean(power)) / np.nanstd(power), rtol=1e-4
    )


@pytest.mark.parametrize("grid", [ep.Grid(0.01, 1 / 900, 150_000), None])
def test_an_answer_does_not_depend_on_the_batch_or_the_threads(device, grid):
    curves = simulate.survey(24, 5, 800, seed=4, baseline=300).curves()
    together = ep.search(curves, "ls", grid, device=device, threads=3)
    assert_same_peaks(together, ep.search(curves, "ls", grid, device=device, threads=1))
    backwards = ep.search(curves[::-1], "ls", grid, device=device)
    assert_array_equal(backwards.frequency[::-1], together.frequency)
    for i in (0, 7, 23):
        alone = ep.search(curves[i], "ls", grid, device=device, threads=4)
        assert_array_equal(alone.frequency[0], together.frequency[i])
        assert_array_equal(alone.significance[0], together.significance[i])


def test_every_device_agrees_with_the_direct_engine(target):
    curves = simulate.survey(30, 15, 300, seed=6, baseline=300).curves()
    grid = ep.Grid(0.01, 1 / 900, 30_000)
    found = ep.search(curves, "ls", grid, device=target)
    expected = ep.search(curves, "ls", grid, device="cpu", engine="direct")
    # After the first, a short curve's peak narrower than the margin may be seen by one only.
    promised = (found.points >= 50)[:, None] | (np.arange(5) == 0)
    assert_allclose(found.frequency[promised], expected.frequency[promised], rtol=0, atol=1e-8)
    assert_allclose(found.score[promised], expected.score[promised], rtol=0, atol=1e-11)


def test_several_methods_give_what_each_gives_alone(device):
    curves = simulate.survey(3, 30, 90, baseline=100).curves()
    methods = [
        "ls",
        ep.LombScargle(fit_mean=False, center_data=False),
        ep.LombScargle(normalization="psd"),
    ]
    for method, found in zip(methods, ep.search(curves, methods, device=device), strict=True):
        assert_same_peaks(found, ep.search(curves, method, device=device))


def test_a_hundred_peaks_and_fewer_than_asked_for(device):
    t, y, dy = star(200)
    many = check_contract(t, y, dy, ep.Grid(0.01, 1 / 900, 100_000), device, peaks=100)
    assert np.isfinite(many.frequency).all()
    few = check_contract(t, y, dy, ep.Grid(0.5, 1 / 900, 12), device, peaks=100)
    assert 1 <= np.isfinite(few.frequency).sum() <= 4


def test_faint_peaks_under_a_strong_one_are_those_of_float64(device):
    """They lie below float32's rounding, and are too many to confirm."""
    t = np.arange(0, 27, 1 / 72)
    y = np.sin(2 * t) + 1e-3 * np.random.default_rng(0).standard_normal(t.size)
    curves, grid = ep.Curves(t, y), ep.Grid(0.04, 1 / 135, 4800)
    found = ep.search(curves, "ls", grid, 60, device=device)
    direct = ep.search(curves, "ls", grid, 60, device=device, engine="direct")
    np.testing.assert_allclose(found.frequency, direct.frequency, rtol=1e-9)
    alone = ep.search(curves, "ls", grid, 1, device=device)
    assert found.frequency[0, 0] == alone.frequency[0, 0]
    assert found.significance[0, 0] == alone.significance[0, 0]


def test_a_flat_peak_where_the_fit_is_nearly_singular_is_found(target):
    """At the cadence itself, solving in float32 rounds by more than the sums do."""
    curves = ep.Curves(np.arange(306) / 1.53, np.arange(306) % 7)
    for start in 1.4 + np.linspace(0, 2.6e-4, 300):
        found = ep.search(curves, "window", ep.Grid(start, 2.6e-4, 1000), 1, device=target)
        assert found.frequency[0, 0] == pytest.approx(1.53, abs=3e-4), start
