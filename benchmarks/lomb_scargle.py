"""Lomb-Scargle from lists of host arrays to five confirmed peaks, beside nifty-ls.

python benchmarks/lomb_scargle.py [cpu] [threads] [gpu]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import epicycle as ep
from common import ZTF_GRID, describe_machine, seconds, sparse, ztf
from epicycle import simulate


def search(
    stars: simulate.Survey, grid: ep.Grid = ZTF_GRID, **options: Any
) -> Callable[[], object]:
    return lambda: ep.search(stars.curves(), "ls", grid, **options)


def one_by_one(stars: simulate.Survey, call: Callable[..., object]) -> Callable[[], None]:
    def run() -> None:
        for curve in zip(stars.times, stars.values, stars.errors, strict=True):
            call(*curve)

    return run


def cpu() -> None:
    from nifty_ls import lombscargle

    small = ep.Grid(ZTF_GRID.start, ZTF_GRID.step, 10_000)
    cases = [
        ("ztf", ztf(24), ZTF_GRID, 3),
        ("200 points, 10,000 trials", simulate.survey(1, 200, 200), small, 300),
    ]
    for name, stars, grid, repeats in cases:
        band = {"fmin": grid.start, "fmax": grid.frequency[-1], "Nf": grid.size}
        peer, *ours = seconds(
            one_by_one(stars, partial(lombscargle, **band, nthreads=1, backend="finufft")),
            search(stars, grid, device="cpu", threads=1),
            one_by_one(
                stars,
                lambda *curve, g=grid: ep.periodogram(
                    ep.Curves(*curve), "ls", g, device="cpu", threads=1
                ),
            ),
            repeats=repeats,
        )
        each = 1e3 / len(stars.times)
        print(f"{name}, one thread, ms a curve: nifty-ls {peer * each:.3g}")
        for label, taken in zip(("search", "float64 periodogram"), ours, strict=True):
            print(f"  {label:20} {taken * each:7.3g}  ({peer / taken:.1f} times as fast)")


def threads() -> None:
    most = ep.system_info().threads
    alone = 0.0
    for count in sorted({1, *(n for n in (2, 4, 8) if n < most), most}):
        stars = ztf(64 * count)
        rate = len(stars.times) / seconds(search(stars, device="cpu", threads=count))[0]
        alone = alone or rate
        efficiency = rate / alone / count
        print(f"ztf, {count:2} threads: {rate:7,.0f} curves a second ({efficiency:.0%} efficient)")


def gpu() -> None:
    for name, stars in (("ztf", ztf(20_000)), ("sparse", sparse(20_000))):
        rate = len(stars.times) / seconds(search(stars, device="cuda"))[0]
        print(f"{name}: {rate:,.0f} curves a second")
    taken = seconds(search(simulate.survey(1, 425, 425), device="cuda"), repeats=200)[0]
    print(f"one curve of 425 points: {taken * 1e3:.3f} ms")


if __name__ == "__main__":
    describe_machine()
    for section in sys.argv[1:] or ["cpu", "threads", *["gpu"] * bool(ep.system_info().gpus)]:
        {"cpu": cpu, "threads": threads, "gpu": gpu}[section]()
