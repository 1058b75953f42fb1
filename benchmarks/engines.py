"""Charts the time for one spectrum's peak against points and trials, for each engine and peer.

python benchmarks/engines.py [PICTURE]

The cost model's constants (src/search/*/backend.*) are read off these lines.
"""

import sys
from collections.abc import Callable
from functools import partial

import epicycle as ep
import matplotlib.pyplot as plt
from astropy.timeseries import LombScargle
from common import ZTF_GRID, describe_machine, seconds
from epicycle import simulate
from nifty_ls import lombscargle

POINTS = [10, 30, 100, 300, 1000, 10_000, 100_000, 1_000_000]
TRIALS = [100, 1000, 10_000, 100_000, 1_000_000]
USUAL_POINTS, USUAL_TRIALS = 300, 100_000
MOST_WINDING_POINTS = 320

Timing = Callable[[int, int], float | None]


def grid_of(trials: int) -> ep.Grid:
    return ep.Grid(ZTF_GRID.start, ZTF_GRID.step, trials)


def one_curve(call: Callable[..., object], most_work: float = float("inf")) -> Timing:
    def timing(points: int, trials: int) -> float | None:
        if points * trials > most_work:
            return None
        curve = [column[1] for column in simulate.survey(2, points, points)[:3]]
        return seconds(
            partial(call, *curve, grid_of(trials)), repeats=9 if points + trials < 20_000 else 1
        )[0]

    return timing


def on_cpu(engine: str, most_work: float = float("inf")) -> Timing:
    return one_curve(
        lambda t, y, dy, grid: ep.search(
            ep.Curves(t, y, dy), "ls", grid, 1, engine=engine, device="cpu", threads=1
        ),
        most_work,
    )


def on_gpu(engine: str, most_points: int) -> Timing:
    def timing(points: int, trials: int) -> float | None:
        if points > most_points:
            return None
        count = max(2, min(1000, 300_000 // points))
        curves = simulate.survey(count, points, points).curves()
        return (
            seconds(partial(ep.search, curves, "ls", grid_of(trials), 1, engine=engine), repeats=1)[
                0
            ]
            / count
        )

    return timing


def nifty(t: object, y: object, dy: object, grid: ep.Grid) -> object:
    top = grid.start + grid.step * (grid.size - 1)
    return lombscargle(
        t, y, dy, fmin=grid.start, fmax=top, Nf=grid.size, nthreads=1, backend="finufft"
    ).power.argmax()


def astropy(t: object, y: object, dy: object, grid: ep.Grid) -> object:
    return LombScargle(t, y, dy).power(grid.frequency, method="fast").argmax()


def main(picture: str) -> None:
    lines = {
        "Astropy fast, one thread": (one_curve(astropy, 1e10), "0.6", "--"),
        "nifty-ls, one thread": (one_curve(nifty), "0.2", "--"),
        "direct, one thread": (on_cpu("direct", 3e8), "C1", "-"),
        "NUFFT, one thread": (on_cpu("nufft"), "C0", "-"),
    }
    if ep.system_info().gpus:
        lines |= {
            "direct, GPU batch": (on_gpu("direct", 10_000), "C1", ":"),
            "NUFFT, GPU batch": (on_gpu("nufft", POINTS[-1]), "C0", ":"),
            "winding, GPU batch": (on_gpu("winding", MOST_WINDING_POINTS), "C2", ":"),
        }
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), sharey=True, layout="constrained")
    for name, (timing, colour, dashes) in lines.items():
        by_points = [timing(points, USUAL_TRIALS) for points in POINTS]
        by_trials = [timing(USUAL_POINTS, trials) for trials in TRIALS]
        print(
            f"{name:25}", *(f"{t * 1e3:8.3g}" if t else "       -" for t in by_points + by_trials)
        )
        left.loglog(POINTS, by_points, dashes, color=colour, marker=".")
        right.loglog(TRIALS, by_trials, dashes, color=colour, marker=".", label=name)
    left.set(xlabel=f"points, at {USUAL_TRIALS:,} trials", ylabel="seconds a curve")
    right.set(xlabel=f"trials, at {USUAL_POINTS} points")
    for axes in (left, right):
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    describe_machine()
    main(sys.argv[1] if len(sys.argv) > 1 else "docs/engines.png")
