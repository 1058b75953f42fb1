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


def lomb_scargle(t, y, dy, frequency, band=None, derivative=0.0):
    """The share of the variance left by an offset per band that a sinusoid explains."""
    offsets = (np.zeros(len(t)) if band is None else np.asarray(band))[:, None]
    offsets = (offsets == np.unique(offsets)) / dy[:, None]
    rest = (y - y[0]) / dy
    rest = rest - offsets @ np.linalg.lstsq(offsets, rest, rcond=None)[0]
    powers = []
    for part in np.array_split(frequency, 1 + len(frequency) * len(t) // 10**6):
        angle = 2 * np.pi * phases(t, part, derivative)
        waves = np.stack([np.cos(angle), np.sin(angle)], -1) / dy[:, None]
        design = np.concatenate([np.broadcast_to(offsets, (len(part), *offsets.shape)), waves], -1)
        basis, size, _ = np.linalg.svd(design, full_matrices=False)
        powers.append(np.sum((rest @ basis) ** 2 * (size > 1e-10 * size[:, :1]), axis=-1))
    return np.concatenate(powers) / (rest @ rest)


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
    for name in ("frequency", "score", "significance", "period_derivative", "status", "points"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
