"""The binned statistics, against their definitions and exhaustive float64 scans."""

import epicycle as ep
import numpy as np
import pytest
from definitions import assert_same_peaks, binned, star
from epicycle import simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

GRID = ep.Grid(0.0123456, 0.00111317, 3000)
FOUR = [ep.AOV(), ep.ConditionalEntropy(), ep.FPW(), ep.PDM()]
METHODS = [
    *FOUR,
    ep.AOV(2),
    ep.AOV(20, overlap=3),
    ep.AOV(256),
    ep.PDM(37, overlap=4),
    ep.FPW(24, overlap=2),
    ep.FPW(256, overlap=100),
    ep.ConditionalEntropy(20, 10, overlap=2),
    ep.ConditionalEntropy(7, 5, overlap=3, level_overlap=2),
    ep.ConditionalEntropy(256, 32),
    ep.ConditionalEntropy(256, 32, level_overlap=3),
    ep.MatchedFilter(),
    ep.MatchedFilter(7),
    ep.Viterbi(5, 5, bandwidth=1),
    ep.Viterbi(4, 6, bandwidth=2, margin=0, overlap=2, level_overlap=2),
]


def sign(method):
    return -1 if method.name in ("ce", "pdm") else 1


def check_contract(method, t, y, dy, grid, device, peaks=5, **options):
    curves = ep.Curves(t, y, dy)
    found = ep.search(curves, method, grid, peaks, device=device, **options)
    assert found.status[0] == "ok"
    there = np.isfinite(found.frequency[0])
    frequency, score = found.frequency[0, there], found.score[0, there]
    for f, s, derivative in zip(frequency, score, found.period_derivative[0], strict=False):
        assert s == pytest.approx(binned(method, t, y, dy, [f], derivative)[0], rel=1e-8, abs=1e-10)
    best = np.nanmax(sign(method) * ep.periodogram(curves, method, grid, device="cpu", **options))
    assert sign(method) * score[0] >= best - 1e-9 * (1 + abs(best))
    assert np.all(sign(method) * np.diff(score) <= 0)
    assert np.all(np.diff(np.sort(frequency)) * np.ptp(t) >= 1 - 1e-9)
    assert (
        ep.search(curves, method, grid, 1, device=device, **options).frequency[0, 0] == frequency[0]
    )
    return found


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_matches_the_definition(target, method):
    t, y, dy = star(300)
    y = y.round(2)  # Puts some values on the edges of levels, and the greatest on the last edge.
    power = ep.periodogram(ep.Curves(t, y, dy), method, GRID, device=target)[0]
    assert_allclose(
        power[::7], binned(method, t, y, dy, GRID.frequency[::7]), rtol=1e-9, atol=1e-11
    )
    single = ep.periodogram(ep.Curves(t, y, dy), method, GRID, dtype="float32", device=target)[0]
    assert_array_equal(single, power.astype(np.float32))


@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize("periodic", [True, False])
def test_no_trial_beats_the_first_peak(target, method, periodic):
    check_contract(method, *star(300, seed=1, periodic=periodic), GRID, target)


@settings(max_examples=100)
@given(
    seed=st.integers(0, 10**6),
    spare=st.integers(2, 200),
    bins=st.integers(2, 40),
    overlap=st.integers(1, 3),
    kind=st.sampled_from([ep.AOV, ep.PDM, ep.FPW, ep.ConditionalEntropy]),
    oversampling=st.sampled_from([0.7, 3, 30]),
    error_decades=st.sampled_from([0, 1, 6]),
    derivative=st.sampled_from([0, 1e-10, 1e-6]),
    listed=st.booleans(),
)
def test_on_random_curves_and_grids(
    device, seed, spare, bins, overlap, kind, oversampling, error_decades, derivative, listed
):
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 200, bins + spare + 2)
    dy = 10 ** rng.uniform(0, error_decades, len(t))
    y = dy * rng.standard_t(3, len(t)) + rng.choice([0, 30]) * np.sin(rng.uniform(0, 20) * t)
    grid = ep.Grid(rng.uniform(0, 3), 1 / (oversampling * 200.1), int(rng.integers(1, 4000)))
    grid = grid.frequency**1.01 if listed else grid
    method = kind(bins=bins, overlap=min(overlap, bins - 1))
    check_contract(method, t, y, dy, grid, device, period_derivatives=[derivative])


@pytest.mark.parametrize("method", FOUR, ids=repr)
@pytest.mark.parametrize("points", [4095, 4096, 70_000, 200_000])
def test_no_counter_overflows_when_every_point_shares_a_bin(device, method, points):
    rng = np.random.default_rng(0)
    t = rng.integers(0, 100, points) + rng.uniform(0, 0.01, points)
    t[0] = -1e-4
    y = np.sign(np.sin(2 * np.pi * 0.9371 * t)) + rng.normal(0, 0.1, points)
    grid = ep.Grid(1 - 150 * 0.001713, 0.001713, 300)
    found = check_contract(method, t, y, np.ones(points), grid, device, peaks=2)
    assert abs(found.frequency[0, 0] - 0.9371) < 0.005


def test_the_end_of_a_long_grid(device):
    t = np.sort(np.random.default_rng(0).uniform(0, 2000, 60))
    grid = ep.Grid(0.001, 1 / 6000, 1_727_994)
    frequency = grid.frequency[-20]
    curves = ep.Curves(t, np.sin(2 * np.pi * frequency * t))
    for found in ep.search(curves, FOUR, grid, device=device):
        assert abs(found.frequency[0, 0] - frequency) < grid.step


def test_methods_in_one_call_give_what_each_gives_alone(target):
    curves = simulate.survey(4, 30, 400, baseline=300).curves()
    methods = [
        ep.AOV(20),
        "ls",
        ep.ConditionalEntropy(20),
        ep.FPW(20),
        ep.PDM(20, 2),
        ep.ConditionalEntropy(20, 5),
        ep.AOV(20, 2),
        "aov",
        "mf",
    ]
    for method, found in zip(methods, ep.search(curves, methods, GRID, device=target), strict=True):
        alone = ep.search(curves, method, GRID, device=target)
        assert_array_equal(found.frequency, alone.frequency)
        assert_allclose(found.score, alone.score, rtol=1e-12)


def test_an_answer_does_not_depend_on_the_batch_or_the_threads(device):
    curves = simulate.survey(6, 12, 300, baseline=300).curves()
    grid = ep.Grid(0.01, 0.00111, 40_000)
    together = ep.search(curves, FOUR, grid, device=device, threads=3)
    for a, b, last in zip(
        together,
        ep.search(curves, FOUR, grid, device=device, threads=1),
        ep.search(curves[-1], FOUR, grid, device=device),
        strict=True,
    ):
        assert_same_peaks(a, b)
        assert_array_equal(a.frequency[-1], last.frequency[0])


@pytest.mark.parametrize("name", ["aov", "ce", "fpw", "pdm", "mf", "viterbi"])
def test_finds_a_sawtooth_in_bands_of_different_level_and_scale(device, name):
    t, _, dy = star(400, seed=3)
    y = (t - t[0]) * 1.234 % 1 + np.random.default_rng(0).normal(0, 0.03, 400)
    band = np.arange(400) % 2
    grid = ep.Grid(1.0, 0.0007, 600)
    found = ep.search(ep.Curves(t, y, dy, band), name, grid, device=device)
    stretched = ep.Curves(t, np.where(band, 50 * y - 9, y), np.where(band, 50 * dy, dy), band)
    assert found.frequency[0, 0] == pytest.approx(1.234, abs=1e-3)
    assert_allclose(ep.search(stretched, name, grid, device=device).score, found.score, rtol=1e-9)


@pytest.mark.parametrize("name", ["aov", "ce", "fpw", "pdm", "mf", "viterbi"])
def test_degenerate_folds_have_a_value_and_no_false_best(device, name):
    t, y, dy = star(60)
    curves = ep.Curves([t[:8], t, t], [y[:8], np.full(60, 0.1), y], [dy[:8], dy, dy])
    grid = ep.Grid(0, 0.001, 1200)  # At 0 every point is in one bin, and at 1 in three.
    found = ep.search(curves, name, grid, device=device)
    assert found.status.tolist() == ["too few points", "constant", "ok"]
    assert found.frequency[2, 0] > 0
    assert np.isfinite(ep.periodogram(curves, name, grid, device=device)[[0, 2]]).all()


def test_a_fold_with_no_scatter_wins_with_a_finite_score(device):
    t = np.sort(np.random.default_rng(0).uniform(0, 100, 200))
    curves = ep.Curves(t, ((t - t[0]) * 0.75 % 1 < 0.5) * 1.0)
    aov, pdm, entropy = ep.search(
        curves, ["aov", "pdm", "ce"], ep.Grid(0.5, 2.0**-9, 500), device=device
    )
    assert [found.frequency[0, 0] for found in (aov, pdm, entropy)] == [0.75] * 3
    assert 1e12 < aov.score[0, 0] < np.inf
    assert [pdm.score[0, 0], entropy.score[0, 0]] == pytest.approx([0, 0], abs=1e-12)


@pytest.mark.parametrize("method", ["ls", "aov", "ce", "fpw", "pdm"])
def test_both_kinds_of_significance(device, method):
    curves, options = (
        ep.Curves(*star(200)),
        {"masks": [(1.0, 1.5)], "period_derivatives": [0, 1e-7], "device": device},
    )
    power = ep.periodogram(curves, method, GRID, **options)
    found = ep.search(curves, method, GRID, **options)
    assert_allclose(
        found.significance, abs(found.score - np.nanmean(power)) / np.nanstd(power), rtol=2e-3
    )
    found = ep.search(curves, method, GRID, significance="median", **options)
    median = np.nanmedian(power)
    assert_allclose(
        found.significance, abs(found.score - median) / np.nanmedian(abs(power - median)), rtol=1e-7
    )
    assert not np.any((found.frequency >= 1) & (found.frequency <= 1.5))


def test_the_median_of_a_grid_too_long_to_hold(device):
    curves, grid = ep.Curves(*star(100)), ep.Grid(0.01, 1 / 900, 5_000_000)
    power = ep.periodogram(curves, "ls", grid, device=device)
    found = ep.search(curves, "ls", grid, significance="median", device=device)
    median = np.median(power)
    assert_allclose(
        found.significance, (found.score - median) / np.median(abs(power - median)), rtol=5e-3
    )


@pytest.mark.parametrize("method", [ep.LombScargle(), ep.AOV(), ep.ConditionalEntropy()], ids=repr)
def test_without_refinement_the_best_trials_are_reported(device, method):
    curves = ep.Curves(*star(200))
    power = sign(method) * ep.periodogram(curves, method, GRID, engine="direct", device=device)[0]
    found = ep.search(curves, method, GRID, 100, refine=False, device=device)
    assert_array_equal(found.frequency[0], GRID.frequency[np.argsort(-power)[:100]])


def test_a_list_for_each_curve(device):
    curves = simulate.survey(3, 40, 90).curves()
    lists = np.random.default_rng(0).uniform(0, 9, (3, 17))
    for method in ("ls", "aov"):
        expected = [ep.periodogram(curves[i], method, lists[i], device=device)[0] for i in range(3)]
        assert_array_equal(ep.periodogram(curves, method, lists, device=device), expected)


def test_thinning_keeps_points_a_cadence_after_the_last_kept_in_their_band():
    t = np.array([0, 0.01, 0.02, 0.03, 0.04, 1, 1.5, 2, 3, 3.019])
    y = np.sin(7 * t)
    kept = [0, 2, 4, 5, 6, 7, 8]
    assert_same_peaks(ep.search(ep.Curves(t, y), thin=0.02), ep.search(ep.Curves(t[kept], y[kept])))
    twice = ep.Curves(np.tile(t, 2), np.tile(y, 2), bands=np.repeat(["g", "r"], 10))
    assert ep.search(twice, thin=0.02).points[0] == 14
    assert ep.search(twice, thin=0.02, min_points=15).status[0] == "too few points"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.AOV(1), "AOV: bins must be from 2 to 256, not 1"),
        (lambda: ep.FPW(257), "bins must be from 2 to 256"),
        (lambda: ep.PDM(10, overlap=10), "overlap must be from 1 to 9"),
        (lambda: ep.ConditionalEntropy(levels=33), "levels must be from 2 to 32"),
        (lambda: ep.Viterbi(levels=4, margin=2), "margin must be from 0 to 1"),
        (lambda: ep.AOV(2.5), "AOV: bins must be a whole number"),
    ],
)
def test_a_wrong_parameter_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("bins", "oversampling"), [(4, 5), (20, 10), (50, 12)])
def test_many_bins_get_a_finer_automatic_grid(device, bins, oversampling):
    curves = ep.Curves(*star(200, baseline=50))
    found, expected = (
        ep.search(curves, ep.FPW(bins), ep.AutoGrid(0.5, None, each), device=device)
        for each in (None, oversampling)
    )
    assert_same_peaks(found, expected)
