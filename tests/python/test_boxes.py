"""Box least squares, against its definitions and Astropy's."""

import epicycle as ep
import numpy as np
import pytest
from astropy.timeseries import BoxLeastSquares
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

DURATIONS = [0.06, 0.1, 0.17]


def transiting(points=1500, baseline=60, period=3.3, duration=0.1, depth=0.01, seed=0):
    rng = np.random.default_rng(seed)
    t = 2458000 + np.sort(rng.uniform(0, baseline, points))
    dy = rng.uniform(0.001, 0.003, points)
    inside = np.abs((t - t[0] - 1 + period / 2) % period - period / 2) < duration / 2
    return t, 1 + dy * rng.standard_normal(points) - depth * inside, dy


def boxes(bin_of, count, widths, y, dy):
    """The weight and the weighted sum about the mean of every cyclic run of bins."""
    w = dy**-2.0
    inside = np.concatenate(
        [(bin_of - np.arange(count)[:, None]) % count < width for width in widths]
    )
    inside = inside[inside.any(1) & ~inside.all(1)]
    return inside @ w, inside @ (w * (y - np.average(y, weights=w))), w.sum()


def by_definition(t, y, dy, frequency, objective):
    step = min(DURATIONS) / 10
    bin_of = ((t - t[0]) % (1 / frequency) / step).astype(int)
    widths = [round(duration / step) for duration in DURATIONS]
    r, s, total = boxes(bin_of, int(np.ceil(1 / frequency / step)), widths, y, dy)
    depth = np.maximum(-s / r - s / (total - r), 0)
    return np.max(
        depth / np.sqrt(1 / r + 1 / (total - r)) if objective == "snr" else r * depth**2 / 2
    )


@pytest.mark.parametrize("objective", ["snr", "likelihood"])
def test_the_spectrum_is_its_definition(target, objective):
    t, y, dy = transiting(200)
    frequency = np.random.default_rng(1).uniform(0.1, 2, 25)
    found = ep.periodogram(
        ep.Curves(t, y, dy), ep.BLS(DURATIONS, objective), frequency, device=target
    )
    assert_allclose(found[0], [by_definition(t, y, dy, f, objective) for f in frequency], rtol=1e-9)


@pytest.mark.parametrize("objective", ["snr", "likelihood"])
def test_it_is_astropys_except_across_the_end_of_a_turn(device, objective):
    t, y, dy = transiting()
    grid = ep.Grid(0.2, 1e-4, 3000)
    theirs = BoxLeastSquares(t - t[0], y, dy).power(1 / grid.frequency, DURATIONS, objective)
    method = ep.BLS(DURATIONS, objective)
    ours = ep.periodogram(ep.Curves(t, y, dy), method, grid, device=device)[0]
    assert np.mean(np.abs(ours / theirs.power - 1) < 1e-8) > 0.9

    found = ep.search(ep.Curves(t, y, dy), method, grid, device=device, refine=False)
    best = np.argmax(theirs.power)
    assert found.frequency[0, 0] == grid.frequency[best]
    for name, their_name in {
        "score": "power",
        "depth": "depth",
        "depth_error": "depth_err",
        "duration": "duration",
        "snr": "depth_snr",
    }.items():
        assert getattr(found, name)[0, 0] == pytest.approx(theirs[their_name][best], rel=1e-8)
    assert found.transit_time[0, 0] - t[0] == pytest.approx(theirs.transit_time[best], abs=1e-8)


@pytest.mark.parametrize(
    ("bins", "qmin", "qmax"),
    [
        (50, 0.01, 0.5),
        (7, 0.3, 1),
        (2, 0.1, 0.9),
        (3, 1, 1),
        (128, 0.02, 0.1),
        (20, 0.6, 0.7),
        (21, 0.2, 0.4),
        (64, 0.1, 0.3),
    ],
)
def test_fixed_bins(target, bins, qmin, qmax):
    t, y, dy = transiting(300, duration=0.3)
    curves, grid = ep.Curves(t, y, dy), ep.Grid(0.25, 1e-3, 100)
    widest = min(bins - 1, int(np.ceil(qmax * bins)))
    widths = range(min(max(1, int(qmin * bins)), widest), widest + 1)

    def score(frequency):
        r, s, total = boxes(((t - t[0]) * frequency % 1 * bins).astype(int), bins, widths, y, dy)
        return np.max(s**2 / (r * (total - r)))

    method, expected = ep.BLS(bins=bins, qmin=qmin, qmax=qmax), list(map(score, grid.frequency))
    assert_allclose(ep.periodogram(curves, method, grid, device=target)[0], expected, rtol=1e-9)
    found, fpw = ep.search(curves, [method, ep.FPW(bins)], grid, device=target)
    assert found.score[0, 0] == pytest.approx(score(found.frequency[0, 0]), rel=1e-9)
    assert found.score[0, 0] >= max(expected) * (1 - 1e-9)
    assert found.snr[0, 0] ** 2 == pytest.approx(found.score[0, 0] * np.sum(dy**-2.0), rel=1e-8)
    assert_array_equal(fpw.score, ep.search(curves, ep.FPW(bins), grid, device=target).score)


@pytest.mark.parametrize("magnitudes", [True, False, None])
@pytest.mark.parametrize("as_magnitudes", [True, False])
def test_depths_are_positive_and_only_dips_count(device, as_magnitudes, magnitudes):
    t, y, dy = transiting()
    curves = ep.Curves(t, 12 - y if as_magnitudes else 10 + y, dy, magnitudes=magnitudes)
    found = ep.search(curves, "bls", device=device)
    if magnitudes is (not as_magnitudes):
        assert found.snr[0, 0] < 15
        return
    assert found.period[0, 0] == pytest.approx(3.3, rel=1e-3)
    assert found.depth[0, 0] == pytest.approx(0.01, rel=0.15)
    assert found.duration[0, 0] == pytest.approx(0.1, rel=0.2)
    assert found.transit_time[0, 0] == pytest.approx(t[0] + 1, abs=0.02)


@settings(max_examples=8)
@given(st.floats(-0.5, 1.2), st.floats(0.3, 3), st.integers(0, 99))
def test_the_default_grid_steps_over_no_transit(device, log_period, solar_durations, seed):
    period = 10**log_period
    duration = min(0.076 * period ** (1 / 3) * solar_durations, period / 4)
    t, y, dy = transiting(5000, 50, period, duration, 0.05, seed)
    found = ep.search(ep.Curves(t, y, dy), "bls", device=device)
    assert abs(found.frequency[0, 0] - 1 / period) * 50 < 2 * duration / period
    assert found.snr[0, 0] > 0.85 * np.linalg.norm((y - np.average(y, weights=dy**-2)) / dy)


def test_detrending_uncovers_a_transit_and_keeps_its_depth(device):
    t, y, dy = transiting(6000)
    curves = ep.Curves(t, y + 0.05 * np.sin(t / 1.9), dy, magnitudes=False)
    plain, flat = ep.search(curves, ["bls", "bls:detrend=1"], device=device)
    assert abs(plain.period[0, 0] - 3.3) > 0.1
    assert flat.period[0, 0] == pytest.approx(3.3, rel=1e-3)
    assert flat.depth[0, 0] == pytest.approx(0.01, rel=0.2)


def test_many_bins_and_very_uneven_weights(device):
    t, y, dy = transiting(300)
    dy[::7] *= 1000
    curves, grid = ep.Curves(t, y, dy), ep.Grid(0, 1e-3, 400)
    method = ep.BLS(0.1, oversample=40)
    spectrum = ep.periodogram(curves, method, grid, device=device)
    assert_allclose(spectrum, ep.periodogram(curves, method, grid, device="cpu"), rtol=1e-9)
    assert ep.search(curves, method, grid, device=device).score[0, 0] >= spectrum[0, 1:].max() * (
        1 - 1e-9
    )


def test_masks_significance_and_bad_curves(device):
    t, y, dy = transiting()
    curves = ep.Curves([t, t[:2], t], [y, y[:2], 0 * y], [dy, dy[:2], dy])
    masks = [(0.29, 0.31)]
    found = ep.search(curves, "bls", device=device, masks=masks)
    assert found.status.tolist() == ["ok", "too few points", "constant"]
    assert not np.any((found.frequency >= 0.29) & (found.frequency <= 0.31))
    spectrum = ep.periodogram(curves, "bls", device=device, masks=masks)
    assert spectrum.shape == (3, len(ep.transit_frequencies(curves)))
    assert np.isnan(spectrum[1:]).all()
    expected = (found.score[0, 0] - np.nanmean(spectrum[0])) / np.nanstd(spectrum[0])
    assert found.significance[0, 0] == pytest.approx(expected, rel=1e-3)
    robust = ep.search(curves, "bls", device=device, masks=masks, significance="median")
    middle = np.nanmedian(spectrum[0])
    assert robust.significance[0, 0] == pytest.approx(
        (found.score[0, 0] - middle) / np.nanmedian(np.abs(spectrum[0] - middle)), rel=1e-2
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("durations=0.1/-1", "positive"),
        ("bins=50,detrend=1", "with bins"),
        ("qmax=0.2", "need bins"),
        ("bins=9,qmin=0.9", "qmin"),
        ("objective=depth", "snr"),
    ],
)
def test_wrong_parameters_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        ep.search(ep.Curves(*transiting(20)), f"bls:{text}")


def test_a_search_too_fine_for_its_times_is_refused():
    t, y, dy = transiting(20)
    with pytest.raises(ValueError, match=r"limit is 2\^22"):
        ep.search(ep.Curves(t * 86400, y, dy), ep.BLS(0.1), ep.Grid(1e-7, 1e-7, 10))
    with pytest.raises(ValueError, match="Are the times in days"):
        ep.search(ep.Curves(t * 86400e3, y, dy), "bls")


@pytest.mark.parametrize(
    ("pattern", "period"),
    [("kplr*", 2.204737), ("hlsp_tess-data*", 3.28883), ("hlsp_qlp*", 2.6162745)],
)
def test_published_planets(data, device, pattern, period):
    found = ep.search(ep.read(data / "formats" / pattern), "bls", device=device)
    assert found.period[0, 0] == pytest.approx(period, rel=1e-3)


@pytest.mark.parametrize("sampling", ["even", "on the edges", "random", "gaps", "repeats"])
@pytest.mark.parametrize("durations", [(), (0.25, 0.5)])
def test_a_dense_curves_scan_is_that_of_single_trials(target, sampling, durations):
    """A long scan looks up the bins' edges, where a short one visits the points."""
    rng = np.random.default_rng(0)
    t = {
        "even": np.arange(6000) / 720,
        "on the edges": np.arange(6000) * 0.025 / 16,
        "random": rng.uniform(0, 2, 6000),
        "gaps": np.r_[0:3000, 7000:10_000] / 2000 + rng.normal(0, 1e-5, 6000),
        "repeats": np.repeat(np.arange(1500) / 500, 4),
    }[sampling]
    curves = ep.Curves(t, rng.normal(1, 0.01, 6000), rng.uniform(0.01, 0.02, 6000))
    method, frequency = ep.BLS(durations), np.r_[1:161] / 64
    short = [ep.periodogram(curves, method, some, device=target) for some in np.split(frequency, 4)]
    assert_array_equal(ep.periodogram(curves, method, frequency, device=target), np.hstack(short))


@pytest.mark.parametrize("points", [30, 700])
@pytest.mark.parametrize("method", [ep.BLS(), ep.BLS([0.02, 0.05], oversample=2)], ids=str)
def test_a_search_over_every_size_of_bin_finds_the_spectrums_best(device, points, method):
    curves = ep.Curves(*transiting(points, period=0.31, duration=0.02))
    frequency = ep.transit_frequencies(curves, method)
    spectrum = ep.periodogram(curves, method, frequency, device="cpu")[0]
    for trials in (None, frequency):
        found = ep.search(curves, method, trials, device=device, refine=False)
        assert found.score[0, 0] == pytest.approx(spectrum.max(), rel=1e-6)
        measure = (spectrum.max() - spectrum.mean()) / spectrum.std()
        assert found.significance[0, 0] == pytest.approx(measure, rel=1e-3)
