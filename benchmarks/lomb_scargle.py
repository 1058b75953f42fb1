"""Lomb-Scargle from lists of host arrays to five confirmed peaks, beside nifty-ls and Astropy.

python benchmarks/lomb_scargle.py [cpu] [astropy] [threads] [gpu]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import epicycle as ep
import numpy as np
from common import ZTF_GRID, describe_machine, seconds, sparse, ztf
from epicycle import simulate

ONE_THREAD: dict[str, Any] = {"device": "cpu", "threads": 1}


def search(
    stars: simulate.Survey, method: Any = "ls", grid: ep.Grid = ZTF_GRID, **options: Any
) -> Callable[[], object]:
    return lambda: ep.search(stars.curves(), method, grid, **options)


def one_by_one(stars: simulate.Survey, call: Callable[..., object]) -> Callable[[], None]:
    def run() -> None:
        for curve in zip(stars.times, stars.values, stars.errors, strict=True):
            call(*curve)

    return run


def compare(name: str, stars: simulate.Survey, grid: ep.Grid, terms: int, repeats: int) -> None:
    from nifty_ls import lombscargle

    method = ep.LombScargle(terms)
    band = {"fmin": grid.start, "fmax": grid.frequency[-1], "Nf": grid.size}
    backend = "finufft" if terms == 1 else "finufft_chi2"
    peer, *ours = seconds(
        one_by_one(stars, partial(lombscargle, **band, nterms=terms, nthreads=1, backend=backend)),
        one_by_one(stars, lambda *curve: ep.search(ep.Curves(*curve), method, grid, **ONE_THREAD)),
        one_by_one(
            stars, lambda *curve: ep.periodogram(ep.Curves(*curve), method, grid, **ONE_THREAD)
        ),
        repeats=repeats,
    )
    each = 1e3 / len(stars.times)
    print(f"{name}, one thread, ms a curve: nifty-ls {peer * each:.4g}")
    for label, taken in zip(("search", "float64 periodogram"), ours, strict=True):
        print(f"  {label:20} {taken * each:7.3g}  ({peer / taken:.1f} times as fast)")


def cpu() -> None:
    compare("ztf", ztf(24), ZTF_GRID, 1, 1)
    compare(
        "200 points, 10,000 trials",
        simulate.survey(1, 200, 200),
        ep.Grid(ZTF_GRID.start, ZTF_GRID.step, 10_000),
        1,
        300,
    )
    compare("ztf, three harmonics", ztf(4), ZTF_GRID, 3, 1)


def astropy() -> None:
    """Through LombScargle.power. Its slowest methods are left out where they take minutes."""
    import epicycle.astropy  # noqa: F401
    import nifty_ls  # noqa: F401
    from astropy.timeseries import LombScargle

    model = LombScargle(*(column[0] for column in simulate.survey(1, 425, 425)[:3]))
    keywords = {"fastepicycle": ONE_THREAD, "fastnifty": {"nthreads": 1}}
    for trials in (1000, 10_000, ZTF_GRID.size):
        frequency = ZTF_GRID.frequency[:trials]
        methods = [
            "fastepicycle",
            "fastnifty",
            "fast",
            *["cython", "slow", "fastchi2"] * (trials < 10**5),
        ]
        calls = [
            partial(model.power, frequency, method=m, method_kwds=keywords.get(m)) for m in methods
        ]
        times = seconds(*calls, repeats=3 if trials < 10**5 else 1)
        print(
            f"{trials:,} trials, ms:",
            *(f"{m} {t * 1e3:.4g}," for m, t in zip(methods, times, strict=True)),
        )


def threads() -> None:
    most = ep.system_info().threads
    alone = 0.0
    for count in sorted({1, min(4, most), most}):
        stars = ztf(64 * count)
        rate = len(stars.times) / seconds(search(stars, device="cpu", threads=count))[0]
        alone = alone or rate
        efficiency = rate / alone / count
        print(f"ztf, {count:2} threads: {rate:7,.0f} curves a second ({efficiency:.0%} efficient)")


def gpu() -> None:
    stars, few = ztf(20_000), ztf(3000)
    bands = [np.random.default_rng(i).integers(6, size=len(t)) for i, t in enumerate(few.times)]
    series = np.random.default_rng(0).standard_normal((8000, 1000))
    times = simulate.survey(1, 1000, 1000).times[0]
    jobs = {
        "ztf": (20_000, search(stars)),
        "sparse": (20_000, search(sparse(20_000))),
        "ztf, three harmonics": (3000, search(few, ep.LombScargle(3))),
        "ztf in six bands": (3000, lambda: ep.search(ep.Curves(*few[:3], bands), "ls", ZTF_GRID)),
        "1,000 points on shared times": (
            8000,
            lambda: ep.search(ep.Curves(times, series), "ls", ZTF_GRID),
        ),
    }
    for name, (count, job) in jobs.items():
        print(f"{name}: {count / seconds(job)[0]:,.0f} curves a second")
    taken = seconds(search(simulate.survey(1, 425, 425)), repeats=200)[0]
    print(f"one curve of 425 points: {taken * 1e3:.3f} ms")
    gpu_arrays(stars.curves())
    longest = simulate.survey(1, 10**6, 10**6)
    for device in ("auto", "cuda"):
        job = search(longest, grid=ep.Grid(ZTF_GRID.start, ZTF_GRID.step, 10**8), device=device)
        print(f"a million points, 1e8 trials, on {device}: {seconds(job, repeats=1)[0]:.3g} s")


def gpu_arrays(host: ep.Curves) -> None:
    try:
        import cupy
    except ImportError:
        return
    columns = [cupy.asarray(column) for column in (host.time, host.value, host.error)]
    curves, some = (
        ep.Curves.from_offsets(offsets, *columns) for offsets in (host.offsets, host.offsets[:301])
    )
    taken = seconds(
        lambda: ep.search(curves, "ls", ZTF_GRID), lambda: ep.periodogram(some, "ls", ZTF_GRID)
    )
    print(f"ztf from GPU arrays: {len(curves) / taken[0]:,.0f} curves a second")
    print(f"ztf, float64 spectra left on the GPU: {len(some) / taken[1]:,.0f} curves a second")


if __name__ == "__main__":
    describe_machine()
    for section in sys.argv[1:] or [
        "cpu",
        "astropy",
        "threads",
        *["gpu"] * bool(ep.system_info().gpus),
    ]:
        {"cpu": cpu, "astropy": astropy, "threads": threads, "gpu": gpu}[section]()
