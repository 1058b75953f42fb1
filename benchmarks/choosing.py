"""Box searches beside Astropy's, and what "auto" costs.

python benchmarks/choosing.py [cpu] [gpu]
"""

import sys
from functools import partial

import epicycle as ep
import numpy as np
from common import ZTF_GRID, describe_machine, seconds, ztf
from epicycle import simulate
from folding import search

DURATIONS = [0.05, 0.08, 0.12, 0.2]
FREQUENCIES = np.linspace(0.1, 1, 20_000)


def transiting(points: int, baseline: float, even: bool = False) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    t = np.linspace(0, baseline, points) if even else np.sort(rng.uniform(0, baseline, points))
    dy = np.full(points, 1e-3)
    return t, 1 + dy * rng.standard_normal(points) - 5e-3 * (t % 3.3 < 0.12), dy


def cpu() -> None:
    from astropy.timeseries import BoxLeastSquares

    # The last two are a month of TESS, at two minutes and at twenty seconds.
    for shape in (425, 1000), (4000, 90), (18_000, 27), (18_000, 27, True), (116_000, 27, True):
        star = transiting(*shape)
        job = ep.Curves(*star), ep.BLS(DURATIONS), FREQUENCIES
        theirs, search, spectrum = seconds(
            partial(BoxLeastSquares(*star).power, 1 / FREQUENCIES, DURATIONS, "snr"),
            partial(ep.search, *job, device="cpu", threads=1),
            partial(ep.periodogram, *job, device="cpu", threads=1),
        )
        print(
            f"BLS, {shape}: Astropy {theirs:.3f} s; search {theirs / search:.1f} times as"
            f" fast, periodogram {theirs / spectrum:.1f}"
        )
    curves = simulate.survey(10, 300, 300, seed=1).curves()
    taken = seconds(partial(ep.search, curves, device="cpu", threads=1))[0]
    print(f"auto, 300 points, automatic grid, one thread: {taken / len(curves):.3f} s a curve")


def gpu() -> None:
    for name, count, job in [
        ("auto", 3000, ("auto", ZTF_GRID)),
        ("BLS, 50 bins", 3000, (ep.BLS(bins=50), ZTF_GRID)),
        ("BLS", 300, ("bls", None)),
    ]:
        taken = seconds(partial(search, ztf(count), *job), repeats=1)[0]
        print(f"{name}: {count / taken:,.0f} ztf curves a second")


if __name__ == "__main__":
    describe_machine()
    for section in sys.argv[1:] or ["cpu", *["gpu"] * bool(ep.system_info().gpus)]:
        {"cpu": cpu, "gpu": gpu}[section]()
