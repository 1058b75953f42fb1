"""The statistics as their definitions read, in slow NumPy, and curves to try them on."""

import itertools

import numpy as np
from epicycle import simulate


def star(points, seed=0, baseline=300.0, periodic=True):
    """Time, magnitude and error from a ground survey."""
    stars = simulate.survey(2, points, points, seed, baseline)
    return stars.times[periodic], stars.values[periodic], stars.errors[periodic]


def phases(t, frequency, derivative=0.0):
    cycles = np.outer(np.asarray(frequency, np.longdouble), (t - t.min()).astype(np.longdouble))
    return ((cycles - derivative * cycles**2 / 2) % 1).astype(float)


def _harmonics(t, frequency, terms, derivative=0.0):
    """cos, sin, cos 2, ... by trial, point and column."""
    angle = 2 * np.pi * phases(t, frequency, derivative)
    return np.stack([wave(h * angle) for h in range(1, terms + 1) for wave in (np.cos, np.sin)], -1)


def _drop_in_chi2(t, y, dy, frequency, band, derivative, terms, trend=False):
    """What the harmonics explain beyond an offset per band and any trend, and what there was."""
    fixed = (np.zeros(len(t)) if band is None else np.asarray(band))[:, None]
    fixed = fixed == np.unique(fixed)
    if trend:
        fixed = np.column_stack([fixed, (t - t.mean()) / np.ptp(t)])
    fixed = fixed / dy[:, None]
    rest = (y - y[0]) / dy
    rest = rest - fixed @ np.linalg.lstsq(fixed, rest, rcond=None)[0]
    drops = []
    for part in np.array_split(frequency, 1 + len(frequency) * len(t) * terms // 10**6):
        waves = _harmonics(t, part, terms, derivative) / dy[:, None]
        design = np.concatenate([np.broadcast_to(fixed, (len(part), *fixed.shape)), waves], -1)
        basis, size, _ = np.linalg.svd(design, full_matrices=False)
        drops.append(np.sum((rest @ basis) ** 2 * (size > 1e-10 * size[:, :1]), axis=-1))
    return np.concatenate(drops), rest @ rest


def lomb_scargle(t, y, dy, frequency, band=None, derivative=0.0, terms=1):
    """The share of the variance left by an offset per band that shared harmonics explain."""
    drop, total = _drop_in_chi2(t, y, dy, frequency, band, derivative, terms)
    return drop / total


def independent_bands(t, y, dy, frequency, band, terms=1):
    # Phases count from each band's own first point here, which no power depends on.
    fits = [
        _drop_in_chi2(t[band == b], y[band == b], dy[band == b], frequency, None, 0, terms)
        for b in np.unique(band)
    ]
    return sum(drop for drop, _ in fits) / sum(total for _, total in fits)


def flexible(t, y, dy, frequency, band, method):
    """By SVD of the whole design, with the penalties as further rows."""
    members = band[:, None] == np.unique(band)
    root = 1 / dy / np.linalg.norm(1 / dy)
    rest = root * (y - members @ (root**2 * y @ members / (root**2 @ members)))
    powers = []
    for waves in _harmonics(t, frequency, max(method.nterms_base, method.nterms_band)):
        columns = np.c_[np.ones(len(t)), waves] * root[:, None]
        shared, own = (columns[:, : 2 * n + 1] for n in (method.nterms_base, method.nterms_band))
        design = np.column_stack([shared, *(own * inside[:, None] for inside in members.T)])
        penalty = np.full(design.shape[1], method.reg_band or 0.0)
        penalty[: shared.shape[1]] = method.reg_base or 0
        design = np.r_[design, np.diag(np.sqrt(penalty * np.sum(design**2)))]
        basis, size, _ = np.linalg.svd(design, full_matrices=False)
        powers.append(np.sum((rest @ basis[: len(t)]) ** 2 * (size > 1e-10 * size[0])))
    return np.array(powers) / (rest @ rest)


def multi_harmonic(t, y, dy, frequency, most, band=None):
    scores = [
        _drop_in_chi2(t, y, dy, frequency, band, 0, k, trend=True)[0] - 2 * k * np.log(len(t))
        for k in range(1, most + 1)
        if len(t) > 2 * k + 2
    ]
    return np.maximum(np.max(scores, axis=0), 0)


def _members(index, count, overlap):
    """Whether each point counts in each bin: (..., bins, points)."""
    return (np.arange(count)[:, None] - index[..., None, :]) % count < overlap


def _phase_members(t, frequency, method, derivative):
    bins = (phases(t, frequency, derivative) * method.bins).astype(int)
    return _members(bins, method.bins, getattr(method, "overlap", 1))


def _cells(members, y, method):
    """Counts by trial, bin and level."""
    level = np.minimum(((y - y.min()) / np.ptp(y) * method.levels).astype(int), method.levels - 1)
    return members @ _members(level, method.levels, method.level_overlap).T.astype(float)


def _scatter(members, y):
    """The sums of squares between and within the bins, and their counts."""
    counts = members.sum(-1)
    means = members @ (y - y.mean()) / np.maximum(counts, 1)
    within = np.sum(members * (y - y.mean() - means[..., None]) ** 2, axis=(1, 2))
    return np.sum(counts * means**2, axis=-1), within, counts


def _aov(members, y, dy, method):
    between, within, _ = _scatter(members, y)
    return (len(y) - method.bins) / (method.bins - 1) * between / within


def _pdm(members, y, dy, method):
    _, within, counts = _scatter(members, y)
    return within / (counts.sum(-1) - (counts > 0).sum(-1)) / np.var(y, ddof=1)


def _weighted_bins(members, y, dy):
    w = dy**-2
    weights = members @ w
    return weights, members @ (w * (y - np.average(y, weights=w))) / np.where(weights, weights, 1)


def _fpw(members, y, dy, method):
    weights, means = _weighted_bins(members, y, dy)
    return np.sum(weights * means**2, axis=-1) / 2


def _entropy(members, y, dy, method):
    cells = _cells(members, y, method)
    ratio = np.maximum(cells.sum(-1, keepdims=True), 1) / np.maximum(cells, 1)
    return np.sum(cells * np.log(ratio), axis=(1, 2)) / cells.sum(axis=(1, 2))


def _matched_filter(members, y, dy, method):
    phase = (np.arange(method.bins) + 0.5) / method.bins
    shapes = [np.sin(2 * np.pi * phase)]
    shapes += [np.interp(phase, [0, rise, 1], [0, 1, 0]) for rise in (0.1, 0.2, 0.35, 0.5, 0.65)]
    for width in (0.05, 0.1, 0.15, 0.2):
        primary, secondary = ((phase - at + width / 2 + 1e-9) % 1 < width for at in (0, 0.5))
        shapes += [-1.0 * primary, -1.0 * primary - 0.5 * secondary]
    shifted = [np.roll(s, k) for s in shapes if np.ptp(s) > 0 for k in range(method.bins)]
    weights, means = _weighted_bins(members, y, dy)
    with np.errstate(invalid="ignore"):
        best = np.corrcoef(means, shifted)[: len(means), len(means) :].max(axis=1)
    total = np.sum(((y - np.average(y, weights=dy**-2)) / dy) ** 2)
    filled = (weights > 0).sum(-1)
    return np.where(
        filled >= 3, best * np.sum(weights * means**2, -1) / total * filled / method.bins, 0
    )


def _viterbi(members, y, dy, method):
    """By trying every path, so only for small histograms."""
    paths = np.array(list(itertools.product(range(method.levels), repeat=method.bins)))
    paths = paths[
        (np.abs(np.diff(paths)) <= method.bandwidth).all(1) & (paths[:, 0] == paths[:, -1])
    ]
    near = np.abs(paths[..., None] - np.arange(method.levels)) <= method.margin
    chance = (2 * method.margin + 1) / method.levels
    scores = []
    for cells in _cells(members, y, method):
        likelihood = np.log(cells / cells.sum() + 1e-10)[np.arange(method.bins), paths].sum(1)
        totals = cells.sum(1)
        shares = (near[likelihood > likelihood.max() - 1e-11] * cells).sum(-1)[
            :, totals > 0
        ] / totals[totals > 0]
        scores.append((shares.mean(1).max() - chance) / (1 - chance))
    return np.clip(scores, 0, 1)


def binned(method, t, y, dy, frequency, derivative=0.0):
    formula = {
        "aov": _aov,
        "pdm": _pdm,
        "fpw": _fpw,
        "ce": _entropy,
        "mf": _matched_filter,
        "viterbi": _viterbi,
    }[method.name]
    parts = np.array_split(
        frequency, 1 + len(frequency) * len(t) * method.bins // 10**7 + len(frequency) // 500
    )
    return np.concatenate(
        [
            formula(_phase_members(t, part, method, derivative), y, dy, method)
            for part in parts
            if len(part)
        ]
    )


def local_maxima(power):
    """Their indices, highest first. The ends of the spectrum and of its gaps count."""
    padded = np.pad(np.nan_to_num(power, nan=-np.inf), 1, constant_values=-np.inf)
    found = np.flatnonzero((padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:]))
    return found[np.argsort(-power[found], kind="stable")]


def assert_same_peaks(a, b):
    for name in (
        "frequency",
        "score",
        "significance",
        "period_derivative",
        "amplitude",
        "false_alarm",
        "status",
        "points",
    ):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
