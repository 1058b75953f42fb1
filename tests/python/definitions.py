"""The statistics as their definitions read, in slow NumPy, and curves to try them on."""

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


def local_maxima(power):
    """Their indices, highest first. The ends of the spectrum and of its gaps count."""
    padded = np.pad(np.nan_to_num(power, nan=-np.inf), 1, constant_values=-np.inf)
    found = np.flatnonzero((padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:]))
    return found[np.argsort(-power[found], kind="stable")]


def assert_same_peaks(a, b):
    for name in ("frequency", "score", "significance", "period_derivative", "status", "points"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
