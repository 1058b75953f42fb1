"""The method "auto", on stars whose periods are known because they were simulated."""

import epicycle as ep
import numpy as np
import pytest
from epicycle import simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

RULE = ep.AutoGrid(min_period=0.05)


def dip(phase, middle, half_width):
    return np.clip(1 - np.abs((phase - middle + 0.5) % 1 - 0.5) / half_width, 0, None)


def wave(phase, harmonic=1):
    return np.cos(2 * np.pi * harmonic * phase)


# Periods, and magnitudes against phase.
STARS = {
    "sinusoid": (7.3, lambda p: 0.1 * wave(p)),
    "quick sinusoid": (0.15, lambda p: 0.3 * wave(p)),
    "RR Lyrae": (0.567, lambda p: np.interp(p, [0, 0.85, 1], [0, 0.8, 0])),
    "delta Scuti": (0.13, lambda p: np.interp(p, [0, 0.7, 1], [0, 0.4, 0])),
    "contact twins": (0.33, lambda p: 0.25 * wave(p, 2) + 0.05 * wave(p, 4)),
    "unequal minima": (0.9, lambda p: 0.2 * wave(p, 2) + 0.07 * wave(p) + 0.05 * wave(p, 4)),
    "Algol": (2.87, lambda p: 1.2 * dip(p, 0.3, 0.05) + 0.1 * dip(p, 0.8, 0.05)),
    "near twins": (3.7, lambda p: 0.6 * dip(p, 0.1, 0.04) + 0.4 * dip(p, 0.6, 0.04)),
    "eccentric": (11.3, lambda p: 0.6 * dip(p, 0.1, 0.025) + 0.5 * dip(p, 0.45, 0.025)),
    "planet": (3.3, lambda p: 0.05 * (dip(p, 0.5, 0.025) > 0)),
    "Mira": (111.0, lambda p: 1.5 * wave(p)),
}


def observed(name, points=400, seed=0):
    period, shape = STARS[name]
    rng = np.random.default_rng(seed)
    t = simulate.survey(1, points, points, seed, 700).times[0]
    dy = rng.uniform(0.005, 0.015, points)
    return t, 15 + shape(t / period % 1) + dy * rng.standard_normal(points), dy


def assert_periods(found, periods):
    assert np.all(np.abs(found.frequency[:, 0] - 1 / np.asarray(periods)) < 0.2 / 700), (
        found.period[:, 0]
    )


def test_every_kind_of_star(target):
    found = ep.search(
        ep.Curves(*map(list, zip(*map(observed, STARS), strict=True))), grid=RULE, device=target
    )
    periods = [period for period, _ in STARS.values()]
    assert found.method == ep.Auto()
    assert_periods(found, periods)
    assert found.significant[:, 0].all()
    assert np.all(np.abs(found.period[:, 0] - periods) < 6 * found.period_error[:, 0])
    assert np.all(np.nansum(found.confidence, axis=1) <= 1 + 1e-12)
    assert np.all(np.diff(found.score) <= 0, where=~np.isnan(found.score[:, 1:]))
    assert found.amplitude[0, 0] == pytest.approx(0.1, rel=0.05)


@settings(max_examples=12)
@given(
    st.sampled_from(["RR Lyrae", "contact twins", "Algol", "Mira"]),
    st.integers(0, 999),
    st.sampled_from([0.01, 1, 100]),
)
def test_outliers_a_trend_and_wrong_errors_do_not_sway_it(device, name, seed, misstated):
    t, y, dy = observed(name, seed=seed)
    rng = np.random.default_rng(seed)
    wild = rng.choice(len(t), 8)
    y[wild] += rng.normal(0, 3, 8)
    dy[wild[:4]] /= 1000
    found = ep.search(ep.Curves(t, y + 2e-4 * (t - t[0]), misstated * dy), grid=RULE, device=device)
    assert_periods(found, STARS[name][0])


def test_fluxes_in_bands_of_any_level(device):
    t, y, dy = observed("contact twins")
    band = np.arange(len(t)) % 3
    band[0] = 3
    flux = 10 ** (-0.4 * (y - 25)) * (1 + 9 * band)
    assert_periods(ep.search(ep.Curves(t, flux, flux * dy, band), grid=RULE, device=device), 0.33)


def test_a_rotation_is_found_under_a_larger_wander(device):
    t, y, dy = observed("sinusoid")
    wander = np.interp(t, np.linspace(t[0], t[-1], 8), np.random.default_rng(3).normal(0, 0.5, 8))
    assert_periods(ep.search(ep.Curves(t, y + wander, dy), grid=RULE, device=device), 7.3)


def test_rivals_say_how_they_are_related(device):
    found = ep.search(ep.Curves(*observed("contact twins")), grid=RULE, peaks=8, device=device)
    assert found.relation[0, 0] == "best"
    assert found.period[0, found.relation[0] == "half"] == pytest.approx([0.165], rel=1e-3)
    found = ep.search(ep.Curves(*observed("sinusoid")), grid=RULE, peaks=8, device=device)
    alias = found.frequency[0, found.relation[0] == "daily alias"][0]
    assert abs(alias - round(alias)) == pytest.approx(1 / 7.3, abs=0.004)


def test_exact_aliases_share_the_confidence(device):
    t = np.sort(np.random.default_rng(0).choice(700, 200, replace=False)) * 0.99727
    y = np.sin(2 * np.pi * t * 0.6) + 0.1 * np.random.default_rng(1).standard_normal(200)
    found = ep.search(ep.Curves(t, y), grid=ep.AutoGrid(min_period=1.2), device=device)
    assert found.significant[0, 0]
    assert sorted(found.frequency[0, :2]) == pytest.approx([1 / 0.99727 - 0.6, 0.6], abs=1e-4)
    assert found.confidence[0, 1] == pytest.approx(found.confidence[0, 0], rel=0.2)


def test_noise_gets_a_period_that_is_not_significant(device):
    stars, rng = simulate.survey(60, 8, 400, seed=5, baseline=400), np.random.default_rng(0)
    noise = [
        3 * dy * rng.standard_normal(len(dy)) * np.where(rng.random(len(dy)) < 0.02, 10, 1)
        for dy in stars.errors
    ]
    found = ep.search(ep.Curves(stars.times, noise, stars.errors), grid=RULE, device=device)
    assert np.isfinite(found.period[:, 0]).all()
    assert not found.significant.any(), found.score[:, 0].max()
    assert found.confidence[:, 0].max() < 0.5


def test_every_period_of_a_few_points_has_its_figures(device):
    stars, rng = simulate.survey(150, 5, 20, baseline=100), np.random.default_rng(0)
    noise = [rng.standard_t(2, len(t)) for t in stars.times]
    found = ep.search(ep.Curves(stars.times, noise), grid=RULE, device=device)
    for figure in found.confidence, found.score, found.period_error, found.amplitude:
        assert_array_equal(np.isfinite(figure), np.isfinite(found.period))


def test_prewhitening_finds_each_signal(device):
    t, y, dy = observed("sinusoid")
    y += 0.05 * wave(t / 0.41) + 0.02 * wave(t / 31)
    found = ep.search(ep.Curves(t, y, dy), ep.Auto(signals=5), RULE, device=device)
    assert_allclose(found.period[0, :3], [7.3, 0.41, 31], rtol=3e-3)
    assert_allclose(found.amplitude[0, :3], [0.1, 0.05, 0.02], rtol=0.15)
    assert found.relation[0, :4].tolist() == ["best", *["further signal"] * 3]
    assert found.significant[0, :4].tolist() == [True, True, True, False]


def test_the_range_and_the_masks_bind_it(device):
    curves = ep.Curves(*observed("contact twins"))
    assert_periods(ep.search(curves, grid=ep.AutoGrid(0.1, 0.3), device=device), 0.165)
    assert_periods(ep.search(curves, grid=ep.AutoGrid(0.2, 5), device=device), 0.33)
    found = ep.search(curves, grid=RULE, masks=[(3, 3.1)], device=device)
    assert not np.any((found.frequency >= 3) & (found.frequency <= 3.1))


def test_a_batch_that_a_gpu_scans_ahead_of_its_fits(device):
    curves, grid = simulate.survey(270, 20, 60, baseline=100).curves(), ep.Grid(0.5, 1 / 300, 600)
    for threads in (1, 3):
        found = ep.search(curves, "auto", grid, device=device, threads=threads)
        for part in (slice(0, 9), slice(120, 140), slice(250, 270)):
            alone = ep.search(curves[part], "auto", grid, device=device)
            assert_array_equal(found.frequency[part], alone.frequency)


def test_the_fits_of_a_long_curve_are_shared_among_threads(device):
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0, 100, 80_000))
    curves = ep.Curves(t, 0.3 * wave(t / 7) + rng.standard_normal(len(t)))
    grid = ep.Grid(0.1, 1 / 300, 50)
    alone, shared = (ep.search(curves, "auto", grid, device=device, threads=n) for n in (1, 3))
    assert_array_equal(alone.score, shared.score)
    # The frequency error of a sinusoid in white noise (Montgomery and O'Donoghue 1999).
    error = np.sqrt(6 / len(t)) / (np.pi * 0.3 * 100) * 7**2
    assert shared.period_error[0, 0] == pytest.approx(error, rel=0.15)
    assert shared.period[0, 0] == pytest.approx(7, abs=4 * error)


def test_a_curve_is_judged_alone_and_in_any_order(device):
    t, y, dy = observed("Algol")
    order = np.random.default_rng(0).permutation(len(t))
    batch = ep.Curves(
        [t[:3], t[order], t, t[:5]],
        [y[:3], y[order], 0 * y, y[:5]],
        [dy[:3], dy[order], dy, dy[:5]],
    )
    found, other = ep.search(batch, ["auto", "ls"], RULE, device=device)
    alone = ep.search(ep.Curves(t, y, dy), grid=RULE, device=device, threads=1)
    assert found.status.tolist() == other.status.tolist()
    assert_array_equal(found.frequency[1], alone.frequency[0])
    assert found.to_arrow()["significant"][0].as_py() is False


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_noiseless_values_of_any_size(device, scale):
    t = np.arange(500) * 0.1
    found = ep.search(ep.Curves(t, scale * np.sin(t)), device=device)
    assert found.period[0, 0] == pytest.approx(2 * np.pi, rel=1e-4)


def test_what_it_cannot_do_is_said():
    curves = ep.Curves(*observed("Mira"))
    with pytest.raises(ValueError, match="no spectrum"):
        ep.periodogram(curves, "auto")
    with pytest.raises(ValueError, match="period derivatives need"):
        ep.search(curves, period_derivatives=[1e-6])
    with pytest.raises(ValueError, match="as many peaks"):
        ep.search(curves, "auto:signals=6")


def test_the_plot_shows_rival_folds():
    curves = ep.Curves(*observed("contact twins"))
    titles = [axes.get_title() for axes in ep.plot(curves, ep.search(curves, grid=RULE)).axes]
    assert sum("confidence" in title for title in titles) == 3
    assert any("half" in title for title in titles)


def test_a_transit_among_many_points(device):
    t, rng = np.arange(60_000) / 2000, np.random.default_rng(0)
    flux = 1 - 3e-4 * (t % 4.7 < 0.1) + 1e-3 * rng.standard_normal(len(t))
    found = ep.search(ep.Curves(t, flux), grid=RULE, device=device)
    assert found.period[0, 0] == pytest.approx(4.7, rel=2e-3)


@pytest.mark.parametrize("cadence", ["steady", "random"])
def test_a_plain_sinusoid_has_no_rival(device, cadence):
    """Not its own alias as a second harmonic, nor the double of one of its side lobes."""
    rng = np.random.default_rng(0)
    t = np.arange(400.0) if cadence == "steady" else np.sort(rng.uniform(0, 400, 400))
    periods = rng.uniform(3, 9, 30)
    values = np.sin(2 * np.pi * t / periods[:, None]) + 0.3 * rng.standard_normal((30, 400))
    found = ep.search(ep.Curves(t, values), grid=ep.AutoGrid(min_period=2), device=device)
    assert_allclose(found.period[:, 0], periods, rtol=2e-3)
    assert found.confidence[:, 0].min() > 0.8


def test_a_star_that_only_wanders_is_seldom_significant(device):
    t, rng = np.arange(0, 27, 1 / 48), np.random.default_rng(0)
    values = lfilter([1], [1, -0.97], rng.standard_normal((30, t.size)))
    found = ep.search(ep.Curves(t, values), grid=ep.AutoGrid(min_period=0.1), device=device)
    assert found.significant[:, 0].sum() <= 1


def test_transits_stand_out_of_a_spotted_star(device):
    t, rng = np.arange(0, 27, 1 / 144), np.random.default_rng(0)
    spots = np.sin(2 * np.pi * t / 6.7) * np.interp(t, np.arange(0, 28, 3), rng.normal(0, 0.01, 10))
    flux = 1 + spots - 0.01 * (t % 4.1 > 3.98) + 1e-3 * rng.standard_normal(t.size)
    found = ep.search(ep.Curves(t, flux), grid=RULE, device=device)
    assert found.period[0, 0] == pytest.approx(4.1, rel=2e-3)
    assert "daily alias" not in found.relation[0]


@pytest.mark.parametrize(
    ("periods", "shape"),
    [
        ((0.08, 0.3), lambda p: 0.1 * wave(p) + 1.5 * np.clip(6 * dip(p, 0, 0.03), 0, 1)),
        ((0.5, 5), lambda p: -0.3 * dip(p, 0.5, 0.04)),
    ],
    ids=["a white dwarf's eclipse", "outbursts"],
)
def test_sharp_changes_far_above_the_noise(device, periods, shape):
    rng = np.random.default_rng(0)
    t, periods = np.sort(rng.uniform(0, 30, 1000)), np.geomspace(*periods, 20)
    values = 15 + shape(t / periods[:, None] % 1) + 0.02 * rng.standard_normal((20, t.size))
    found = ep.search(ep.Curves(t, values, magnitudes=True), grid=RULE, device=device)
    assert_allclose(found.period[:, 0], periods, rtol=5e-3)


def test_a_random_walk_scores_far_under_a_slow_period(device):
    t, mira, dy = observed("Mira")
    steps = np.random.default_rng(0).standard_normal((20, t.size))
    walks = 0.02 * np.cumsum(np.sqrt(np.diff(t, prepend=t[0])) * steps, axis=1) + dy * steps[::-1]
    found = ep.search(
        ep.Curves(t, np.vstack([mira + walks[0], walks]), dy), grid=RULE, device=device
    )
    assert found.period[0, 0] == pytest.approx(111, rel=0.01)
    assert found.score[1:, 0].max() < 15 < found.score[0, 0]
