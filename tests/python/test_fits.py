"""What is reported of a peak besides its score, and Fourier fits."""

import epicycle as ep
import numpy as np
import pytest
from astropy.timeseries import LombScargle
from definitions import star
from numpy.testing import assert_allclose, assert_array_equal

GRID = ep.Grid(0.001, 0.001, 5000)
LIMITS = {"minimum_frequency": 0.001, "maximum_frequency": 5.0}


@pytest.mark.parametrize("terms", [1, 3])
def test_amplitude_and_phase_are_those_of_the_fit(device, terms):
    t, y, dy = star(120)
    found = ep.search(ep.Curves(t, y, dy), ep.LombScargle(terms), device=device)
    assert found.epoch[0] == t[0]
    for rank in range(5):
        _, sine, cosine, *_ = LombScargle(t - t[0], y, dy, nterms=terms).model_parameters(
            found.frequency[0, rank]
        )
        assert found.amplitude[0, rank] == pytest.approx(np.hypot(sine, cosine), rel=1e-6)
        assert found.phase[0, rank] == pytest.approx(np.arctan2(cosine, sine), abs=1e-6)


@pytest.mark.parametrize("terms", [1, 2])
def test_the_period_error_is_the_scatter_of_repeated_fits(device, terms):
    t, _, dy = star(80)
    angle = 2 * np.pi * (t - t[0]) / 0.7
    signal = 0.1 * np.sin(angle) + 0.07 * (terms - 1) * np.cos(2 * angle)
    # The errors given are three times too small, which must not matter.
    values = signal + dy * np.random.default_rng(0).standard_normal((600, 80))
    found = ep.search(
        ep.Curves(t, values, dy / 3),
        ep.LombScargle(terms),
        ep.Grid(1.4, 0.0003, 200),
        1,
        device=device,
    )
    assert np.std((found.period - 0.7) / found.period_error) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("method", [ep.LombScargle(), ep.LombScargle(3), ep.MultiHarmonic(1)])
@pytest.mark.parametrize("period", [0.998, 7, 280])
def test_the_period_error_allows_for_every_other_parameter(device, method, period):
    rng = np.random.default_rng(0)
    t = np.sort(np.floor(300 * rng.random(90) ** 3) + rng.uniform(0, 0.3, 90))
    band, dy = rng.integers(2, size=90), rng.uniform(0.01, 0.03, 90)
    y = band + np.sin(2 * np.pi * t / period) + dy * rng.standard_normal(90)
    grid = ep.Grid(1 / period - 5e-4, 1e-4, 11)
    found = ep.search(ep.Curves(t, y, dy, band), method, grid, 1, device=device)

    trend = isinstance(method, ep.MultiHarmonic)
    harmonics = np.arange(1, 2 if trend else method.nterms + 1)
    angle = 2 * np.pi * np.outer(t, harmonics) * found.frequency[0, 0]
    design = np.column_stack([np.cos(angle), np.sin(angle), band, 1 - band, *[t] * trend])
    fit, (squares,), *_ = np.linalg.lstsq(design / dy[:, None], y / dy, rcond=None)
    cosines, sines = fit[: 2 * len(harmonics)].reshape(2, -1) * harmonics
    by_frequency = 2 * np.pi * t * (np.cos(angle) @ sines - np.sin(angle) @ cosines)
    jacobian = np.column_stack([design, by_frequency]) / dy[:, None]
    deviation = np.linalg.norm(np.linalg.pinv(jacobian)[-1])
    expected = deviation * np.sqrt(squares / (90 - jacobian.shape[1])) * found.period[0, 0] ** 2
    assert found.period_error[0, 0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("crowding", [1, 8])
@pytest.mark.parametrize("shape", ["sinusoid", "eclipse"])
def test_autos_period_error_is_the_scatter_of_repeated_fits(device, shape, crowding):
    rng = np.random.default_rng(0)
    t = np.sort(300 * rng.random((300, 300)) ** crowding)
    phase = (t / 7 + rng.random((300, 1))) % 1
    dip = 4 * np.clip(1 - ((phase - 0.5) / 0.06) ** 2, 0, None) ** 2
    y = (dip if shape == "eclipse" else np.sin(2 * np.pi * phase)) + rng.normal(15, 0.3, t.shape)
    found = ep.search(
        ep.Curves(list(t), list(y)), "auto", ep.Grid(0.1, 1 / 900, 100), device=device
    )
    pulls = (found.period[:, 0] - 7) / found.period_error[:, 0]
    assert np.mean(np.abs(pulls) < 1) == pytest.approx(0.683, abs=0.07)


def misses_of_a_sawtooth(cycles, device, wander=0):
    """The errors of auto's period as shares of the true one, and in its stated deviations."""
    rng = np.random.default_rng(0)
    t, period = np.sort(300 * rng.random((200, 300))), 300 / cycles
    y = np.interp((t / period + rng.random((200, 1))) % 1, [0, 0.8, 1], [0, 1, 0])
    y += [np.interp(times, np.linspace(0, 300, 16), rng.normal(0, wander, 16)) for times in t]
    curves = ep.Curves(list(t), list(y + rng.normal(15, 0.05, t.shape)))
    found = ep.search(curves, "auto", ep.Grid(1 / 400, 1 / 3000, 60), device=device)
    misses = np.abs(found.period[:, 0] - period)
    return misses / period, misses / found.period_error[:, 0]


@pytest.mark.parametrize("cycles", [2, 2.6])
def test_auto_fits_the_whole_shape_of_a_few_cycles(device, cycles):
    shares, pulls = misses_of_a_sawtooth(cycles, device)
    assert np.median(shares) < 0.003
    assert np.mean(pulls < 1) == pytest.approx(0.683, abs=0.1)


def test_autos_period_error_allows_for_wandering_that_the_shape_absorbs(device):
    _, pulls = misses_of_a_sawtooth(2.6, device, wander=0.1)
    assert np.mean(pulls < 1) == pytest.approx(0.683, abs=0.1)


def test_auto_claims_no_precision_for_a_shape_that_hardly_repeats(device):
    _, pulls = misses_of_a_sawtooth(1.2, device)
    assert np.mean(pulls < 1) == pytest.approx(0.683, abs=0.1)
    assert np.mean(pulls < 3) > 0.95


@pytest.mark.parametrize("normalization", ["standard", "model", "log", "psd"])
@pytest.mark.parametrize("kind", ["baluev", "davies", "naive"])
def test_false_alarms_match_astropy(normalization, kind):
    t, y, dy = star(60, periodic=False)
    curves, method = ep.Curves(t, y, dy), ep.LombScargle(normalization=normalization)
    astropy = LombScargle(t - t[0], y, dy, normalization=normalization)
    grid = astropy.autofrequency(**LIMITS)
    probabilities = np.array([0.5, 0.01, 1e-8])
    levels = ep.false_alarm_level(curves, probabilities, method, grid, kind=kind)
    assert_allclose(
        astropy.false_alarm_probability(levels[0], method=kind, **LIMITS), probabilities, rtol=1e-6
    )
    assert_allclose(
        ep.false_alarm_probability(curves, levels, method, grid, kind=kind),
        [probabilities],
        rtol=1e-9,
    )


def test_each_peak_carries_its_false_alarm_where_defined(device):
    curves = ep.Curves(*zip(star(50, periodic=False), star(3), strict=True))
    found, *others = ep.search(curves, ["ls", ep.LombScargle(2), "aov"], GRID, device=device)
    assert_array_equal(
        found.false_alarm,
        ep.false_alarm_probability(curves, found.score, "ls", GRID, device=device),
    )
    assert np.all((found.false_alarm[0] > 0) & (found.false_alarm[0] <= 1))
    assert all(np.isnan(other.false_alarm).all() for other in others)
    with pytest.raises(ValueError, match="use the bootstrap"):
        ep.false_alarm_probability(curves, 0.5, ep.LombScargle(2))


@pytest.mark.parametrize(
    ("grid", "masks", "bands"),
    [(ep.Grid(0.01, 0.001, 8000), None, 1), (ep.Grid(20, 0.001, 9000), [(22, 27)], 4)],
)
def test_noise_raises_false_alarms_as_often_as_promised(device, grid, masks, bands):
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0, 200, 40))
    curves = ep.Curves(t, rng.standard_normal((3000, 40)), bands=np.arange(40) % bands)
    found = ep.search(curves, "ls", grid, 1, masks=masks, device=device)
    assert 0.03 < np.mean(found.false_alarm < 0.05) < 0.06


def test_the_bootstrap_agrees_with_the_formula_for_gaussian_noise(device):
    rng = np.random.default_rng(1)
    curves = ep.Curves([rng.uniform(0, 200, 150), [1, 2]], [rng.standard_normal(150), [1, 2]])
    options = {"grid": GRID, "kind": "bootstrap", "device": device}
    level = ep.false_alarm_level(curves, 0.1, **options)
    assert level[0] == pytest.approx(ep.false_alarm_level(curves, 0.1, grid=GRID)[0], rel=0.06)
    assert np.isnan(level[1])
    assert ep.false_alarm_probability(curves, level[0], **options)[0] == pytest.approx(
        0.1, abs=0.002
    )
    assert ep.false_alarm_level(curves, 0.1, seed=1, **options)[0] != level[0]


def least_bic_fit(t, y, dy, period, most):
    elapsed = t - t.min()
    fits = []
    for order in range(most + 1):
        waves = [
            wave(2 * np.pi * k * elapsed / period)
            for k in range(1, order + 1)
            for wave in (np.cos, np.sin)
        ]
        design = np.column_stack([np.ones_like(t), elapsed, *waves]) / dy[:, None]
        coefficients = np.linalg.lstsq(design, y / dy, rcond=None)[0]
        chi2 = np.sum((design @ coefficients - y / dy) ** 2)
        fits.append((chi2 + (2 * order + 2) * np.log(len(t)), order, chi2, coefficients))
    bic, order, chi2, coefficients = min(fits, key=lambda fit: fit[0])
    return bic, order, 1 - chi2 / fits[0][2], np.pad(coefficients, (0, 2 * (most - order)))


def test_fourier_fits_match_least_squares(target):
    stars = [star(n, seed=n, periodic=n != 90) for n in (40, 90, 300)]
    stars = [(t, y + 2e-5 * (t - t[0]), dy) for t, y, dy in stars]
    curves = ep.Curves(*zip(*stars, strict=True))
    found = ep.search(curves, device=target)
    fit = ep.fourier_fit(curves, found, device=target)
    for i, curve in enumerate(stars):
        bic, order, power, coefficients = least_bic_fit(*curve, found.period[i, 0], 5)
        assert (fit.order[i], fit.bic[i], fit.power[i]) == pytest.approx(
            (order, bic, power), abs=1e-6
        )
        assert_allclose([fit.offset[i], fit.slope[i]], coefficients[:2], rtol=1e-7)
        assert_allclose(
            [fit.cosine[i], fit.sine[i]], [coefficients[2::2], coefficients[3::2]], atol=1e-9
        )
    assert fit.order[2] == 2
    assert fit.amplitude[2, 1] / fit.amplitude[2, 0] == pytest.approx(0.4, abs=0.03)


def test_fourier_fits_of_bad_curves_and_singular_periods(device):
    t = np.arange(30.0)
    y = np.random.default_rng(0).standard_normal(30)
    fit = ep.fourier_fit(
        ep.Curves([t, t, t[:2], t], [y, y, y[:2], 2 * t]), [1.0, np.nan, 3.0, 3.0], device=device
    )
    assert fit.status.tolist() == ["ok", "no peak", "too few points", "constant"]
    assert fit.order[0] == 0
    assert_allclose([fit.slope[0], fit.offset[0]], np.polyfit(t, y, 1))
    assert np.isnan(fit.amplitude[1:]).all()
    with pytest.raises(ValueError, match="must be positive, not -1"):
        ep.fourier_fit(ep.Curves(t, y), -1.0)
