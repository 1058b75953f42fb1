"""The binned statistics from lists of host arrays to peaks, beside cuPeriod and fpwperiodic.

python benchmarks/folding.py [cpu] [peers] [gpu] [settings]
"""

import os
import sys
from functools import partial
from typing import Any

import epicycle as ep
import numpy as np
from common import ZTF_GRID, describe_machine, seconds, ztf
from epicycle import simulate

FOUR_METHODS = [ep.LombScargle(), ep.ConditionalEntropy(20, 10), ep.AOV(20), ep.FPW(20)]
JOBS = {
    "AOV 10": ep.AOV(),
    "entropy 10 x 10": ep.ConditionalEntropy(),
    "FPW 10": ep.FPW(),
    "four methods": FOUR_METHODS,
}
SETTINGS: dict[str, dict[str, Any]] = {
    "AOV 10": {"method": ep.AOV()},
    "with 13 masks": {"method": ep.AOV(), "masks": [(k + 0.95, k + 1.05) for k in range(13)]},
    "with a derivative": {"method": ep.AOV(), "period_derivatives": [-1e-10]},
    "AOV 50": {"method": ep.AOV(50)},
    "entropy 40 x 32": {"method": ep.ConditionalEntropy(40, 32)},
    "matched filter": {"method": ep.MatchedFilter()},
}


def search(stars: simulate.Survey, method: Any, grid: ep.Grid = ZTF_GRID, **options: Any) -> object:
    return ep.search(stars.curves(), method, grid, **options)


def report(name: str, stars: simulate.Survey, taken: float) -> None:
    rate = len(stars.times) / taken
    point_trials = sum(map(len, stars.times)) * ZTF_GRID.size
    print(f"{name:18} {rate:8.4g} curves, {point_trials / taken:.3g} point-trials/s")


def cpu() -> None:
    stars = ztf(6)
    for name, method in JOBS.items():
        report(
            name,
            stars,
            seconds(partial(search, stars, method, device="cpu", threads=1), repeats=1)[0],
        )


def peers() -> None:
    """On a tenth of the grid, since every cost here is proportional to it."""
    os.environ["NUMBA_NUM_THREADS"] = "1"
    import fpw
    from cuperiod.methods.conditional_entropy import conditional_entropy
    from cuperiod.methods.pdm import pdm_theta

    stars = ztf(6)
    grid = ep.Grid(ZTF_GRID.start, ZTF_GRID.step, ZTF_GRID.size // 10)
    frequencies = grid.frequency
    periods = 1 / frequencies
    rivals = {
        "AOV 10, cuPeriod's PDM": (
            ep.AOV(),
            lambda t, y, _: pdm_theta(t, y, periods, n_covers=1, backend="numba"),
        ),
        "entropy, cuPeriod": (
            ep.ConditionalEntropy(),
            lambda t, y, _: conditional_entropy(t, y, periods, backend="numba"),
        ),
        "FPW, fpwperiodic": (
            ep.FPW(),
            lambda t, y, dy: fpw.run_fpw(t, y - np.mean(y), dy, frequencies, 10),
        ),
    }
    curves = [(t - t[0], y, dy) for t, y, dy in zip(*stars[:3], strict=True)]
    for name, (method, rival) in rivals.items():
        theirs, ours = seconds(
            lambda call=rival: [call(*curve) for curve in curves],
            partial(search, stars, method, grid, device="cpu", threads=1),
            repeats=1,
        )
        print(f"{name:24} {ours:.3f} s against {theirs:.3f} s: {theirs / ours:.1f} times as fast")


def gpu() -> None:
    stars = ztf(1500)
    for name, method in JOBS.items():
        report(name, stars, seconds(partial(search, stars, method, device="cuda"), repeats=1)[0])


def settings() -> None:
    stars = ztf(400 if ep.system_info().gpus else 2)
    for name, setting in SETTINGS.items():
        report(name, stars, seconds(partial(search, stars, **setting), repeats=1)[0])


if __name__ == "__main__":
    describe_machine()
    for section in sys.argv[1:] or [
        "cpu",
        "peers",
        *["gpu"] * bool(ep.system_info().gpus),
        "settings",
    ]:
        {"cpu": cpu, "peers": peers, "gpu": gpu, "settings": settings}[section]()
