"""The SCoPe preset, against its description carried out step by step."""

import epicycle as ep
import numpy as np
import pytest
from astropy.timeseries import LombScargle
from definitions import binned, star

MASKS = [
    (0.0005, 0.0006),
    (0.000625, 0.00075),
    (0.000833, 0.001),
    (0.00125, 0.0015),
    (0.0025, 0.003),
    (0.005, 0.006),
    (0.03, 0.04),
    (0.32, 0.34),
    (0.48, 0.52),
    *((day - 0.05, day + 0.05) for day in range(1, 5)),
]


def thinned(t, y):
    kept = [0]
    for i in range(1, len(t)):
        if t[i] - t[kept[-1]] >= 30 / 1440:
            kept.append(i)
    return t[kept], y[kept]


def test_follows_the_description(device):
    stars = [star(90, 1, 40), star(150, 2, 25), star(70, 3, 30, periodic=False), star(45, 4, 80)]
    # On the grid of its own baseline, a curve's last point lies on a bin's edge at every trial.
    baseline = 41.2345
    batch = ep.Curves(*zip(*stars, strict=True))
    results = ep.search(batch, preset=ep.Scope(baseline=baseline), device=device)
    assert [found.method.name for found in results] == ["scope", "ls", "ce", "aov"]
    assert results[0].status.tolist() == ["ok", "ok", "ok", "too few points"]

    curves = [thinned(t, y) for t, y, _ in stars[:3]]
    longest = max(np.ptp(t) for t, _ in curves)
    assert ep.search(batch, preset="scope", device=device)[0].grid.step == 1 / (10 * longest)
    start, step = 2 / baseline, 1 / (10 * baseline)
    f = start + step * np.arange(np.ceil((48 - start) / step))
    f = f[~np.any([(f >= low) & (f <= high) for low, high in MASKS], axis=0)]
    for i, (t, y) in enumerate(curves):
        ls = LombScargle(t - t[0], y, fit_mean=False).power(f, method="cython")
        entropy = binned(ep.ConditionalEntropy(20, 10), t, y, None, f)
        aov = binned(ep.AOV(20), t, y, None, f)
        pool = np.r_[np.argsort(-ls)[:50], np.argsort(entropy.round(11), kind="stable")[:50]]
        assert results[0].points[i] == len(t)
        assert results[0].frequency[i, 0] == f[pool[aov[pool].argmax()]]
        scores = [aov[pool].max(), ls.max(), entropy.min(), aov.max()]
        assert [found.score[i, 0] for found in results] == pytest.approx(scores, rel=1e-8)
        assert results[3].significance[i, 0] == pytest.approx(
            (aov.max() - aov.mean()) / aov.std(), rel=1e-3
        )


def test_a_preset_leaves_nothing_else_to_choose():
    curves = ep.Curves(*star(60))
    with pytest.raises(ValueError, match="a preset fixes"):
        ep.search(curves, "aov", preset="scope")
    with pytest.raises(ValueError, match="unknown preset"):
        ep.search(curves, preset="ztf")
