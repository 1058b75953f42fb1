"""Searches of awkward shapes, beside nifty-ls where that is installed, worst gap first.

python benchmarks/sizes.py [cpu|gpu]
"""

import importlib.util
import sys
from collections.abc import Callable
from functools import partial

import epicycle as ep
import numpy as np
from common import describe_machine, seconds

BASELINE = 1000
SAMPLINGS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "random": lambda rng, n: np.sort(rng.uniform(0, BASELINE, n)),
    "even": lambda _, n: np.linspace(0, BASELINE, n),
    "clustered": lambda rng, n: np.sort(rng.integers(6, size=n) * BASELINE / 5 + rng.random(n) / 4),
}
# Each curve's points, the trials, and the sampling.
CASES = {
    "5 points, 100 trials": ([5], 100, "random"),
    "5 points, 1e6 trials": ([5], 10**6, "random"),
    "12 points, 1e6 trials": ([12], 10**6, "random"),
    "300 points, 1e8 trials": ([300], 10**8, "random"),
    "20,000 even points, 1e5 trials": ([20_000], 10**5, "even"),
    "2,000 clustered points, 1e6 trials": ([2000], 10**6, "clustered"),
    "1e6 points, 100 trials": ([10**6], 100, "random"),
    "1e6 points, 1e6 trials": ([10**6], 10**6, "random"),
    "1e6 points, 1e7 trials": ([10**6], 10**7, "random"),
    "1e6 curves of 20, 100 trials": ([20] * 10**6, 100, "random"),
    "10,000 curves of 100, 1e4 trials": ([100] * 10**4, 10**4, "clustered"),
    "2,000 curves of 10 and one of 1e5, 1e5 trials": ([10] * 2000 + [10**5], 10**5, "random"),
}
MOST_FOR_THE_PEER = 200
"""Its time for a larger batch is scaled up from this many curves."""


def curves_of(lengths: list[int], sampling: str) -> ep.Curves:
    rng = np.random.default_rng(0)
    t = np.concatenate([SAMPLINGS[sampling](rng, n) for n in lengths])
    dy = rng.uniform(0.5, 1.5, len(t))
    y = np.sin(t / 11) + dy * rng.standard_normal(len(t))
    return ep.Curves.from_offsets(np.cumsum([0, *lengths]), t, y, dy)


def peer_seconds(curves: ep.Curves, grid: ep.Grid, device: str) -> float:
    import nifty_ls

    def run(some: ep.Curves) -> None:
        for begin, end in zip(some.offsets, some.offsets[1:], strict=False):
            nifty_ls.lombscargle(
                *(column[begin:end] for column in (some.time, some.value, some.error)),
                fmin=grid.start,
                fmax=grid.start + grid.step * (grid.size - 1),
                Nf=grid.size,
                backend="finufft" if device == "cpu" else "cufinufft",
            ).power.argmax()

    taken = seconds(partial(run, curves[-1]), repeats=1)[0]
    if some := min(len(curves) - 1, MOST_FOR_THE_PEER):
        taken += seconds(partial(run, curves[:some]), repeats=1)[0] * (len(curves) - 1) / some
    return taken


def main(device: str) -> None:
    describe_machine()
    rows = []
    for name, (lengths, trials, sampling) in CASES.items():
        curves, grid = curves_of(lengths, sampling), ep.Grid(1e-3, 1 / (5 * BASELINE), trials)
        ours = seconds(partial(ep.search, curves, "ls", grid, device=device), repeats=1)[0]
        # On a longer grid it cannot reach its default accuracy, and stops.
        has_peer = importlib.util.find_spec("nifty_ls") and trials < 10**8
        theirs = peer_seconds(curves, grid, device) if has_peer else np.inf
        rows.append((theirs / ours, name, ours))
    for ratio, name, ours in sorted(rows):
        print(f"{name:46} {1e3 * ours:9.2f} ms", f"{ratio:7.1f} times as fast" * (ratio < np.inf))


if __name__ == "__main__":
    main("cuda" if sys.argv[1:] == ["gpu"] else "cpu")
