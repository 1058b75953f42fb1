"""The NUFFT beside its peers.

    python benchmarks/nuffts.py cpu [THREADS]   one-shot calls, beside FINUFFT and ducc0
    python benchmarks/nuffts.py gpu             plans, beside cuFINUFFT if it is installed

On a CPU the peers run at a usual eps, and epicycle at the loosest that is then at least as exact.
"""

import importlib.util
import statistics
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import epicycle as ep
import numpy as np
from common import describe_machine, gpu_seconds, seconds

SHAPES = [(1_000_000,), (1024, 1024), (128, 128, 128)]
CHECKED = 64
RAGGED = (10_000, 500, 4096)


class Case:
    """Random data, and a few results by direct sums."""

    def __init__(
        self, kind: int, shape: tuple[int, ...], count: int, real: type, spread: float = 1
    ) -> None:
        rng = np.random.default_rng(0)
        self.kind, self.shape = kind, shape
        self.x = (rng.uniform(-np.pi, np.pi, (count, len(shape))) * spread).astype(real)
        self.s = (rng.uniform(-0.5, 0.5, self.x.shape) * shape).astype(real) if kind == 3 else None
        parts = rng.standard_normal((2, *(shape if kind == 2 else [count])))
        self.data = (parts[0] + 1j * parts[1]).astype(np.result_type(real, 1j))
        self._some = rng.integers(0, np.prod(shape) if kind == 1 else count, CHECKED)
        self._exact = np.array([self._direct(i) for i in self._some])

    def _direct(self, i: int) -> complex:
        if self.kind == 2:
            total = self.data.astype(complex)
            for n, x in zip(self.shape[::-1], self.x[i, ::-1], strict=True):
                total = total @ np.exp(-1j * (np.arange(n) - n // 2) * float(x))
            return complex(total)
        k = (
            self.s[i]
            if self.kind == 3
            else np.unravel_index(i, self.shape) - np.array(self.shape) // 2
        )
        phase = self.x @ k.astype(float)
        return complex(self.data @ np.cos(phase) + 1j * (self.data @ np.sin(phase)))

    def error(self, result: Any) -> float:
        found = result.ravel()[self._some]
        return float(np.linalg.norm(found - self._exact) / np.linalg.norm(self._exact))

    def ours(self, eps: float, **options: Any) -> Any:
        if self.kind == 1:
            return ep.nufft.type1(self.x, self.data, self.shape, eps, **options)
        if self.kind == 2:
            return ep.nufft.type2(self.x, self.data, eps, **options)
        return ep.nufft.type3(self.x, self.data, self.s, eps, **options)

    def eps_for(self, error: float, **options: Any) -> float:
        eps = 4 * error
        while self.error(self.ours(eps, **options)) > error and eps > 2 * error / 3:
            eps /= 1.25
        return eps


def cpu_peers(case: Case, eps: float, threads: int) -> dict[str, Callable[[], Any]]:
    import ducc0
    import finufft

    # FINUFFT refuses float32 on grids this large, so it gets what its users would have to give it.
    wide = case.data.astype(complex) if len(case.shape) < 3 else case.data
    columns = [np.ascontiguousarray(c, wide.real.dtype) for c in case.x.T]
    last = {1: [case.shape], 2: []}.get(case.kind)
    if last is None:
        last = [np.ascontiguousarray(c, wide.real.dtype) for c in case.s.T]
    call = getattr(finufft, f"nufft{len(case.shape)}d{case.kind}")
    peers = {"finufft": partial(call, *columns, wide, *last, eps=eps, nthreads=threads)}
    options = {"coord": case.x.astype(float), "epsilon": eps, "nthreads": threads}
    if case.kind == 1:
        peers["ducc0"] = lambda: ducc0.nufft.nu2u(
            points=case.data, forward=False, out=np.empty(case.shape, case.data.dtype), **options
        )
    elif case.kind == 2:
        peers["ducc0"] = partial(ducc0.nufft.u2nu, grid=case.data, forward=True, **options)
    else:
        peers["ducc0"] = partial(
            ducc0.nufft.experimental.nu2nu,
            points_in=case.data,
            coord_in=options.pop("coord"),
            coord_out=case.s.astype(float),
            forward=False,
            **options,
        )
    return peers


def on_cpu(threads: int = 1) -> None:
    import finufft

    ratios = []
    for real, eps in ((np.float32, 1e-5), (np.float64, 1e-10)):
        for shape in [(500_000,), (700, 700), (64, 64, 64)]:
            for kind in (1, 2, 3):
                case = Case(kind, shape, 1_000_000, real)
                peers = cpu_peers(case, eps, threads)
                name = min(zip(seconds(*peers.values(), repeats=1), peers, strict=True))[1]
                error = case.error(peers[name]())
                ours = partial(case.ours, case.eps_for(error, threads=threads), threads=threads)
                own, theirs = seconds(ours, peers[name])
                ratios.append(theirs / own)
                print(f"{real.__name__} type {kind} {shape}: {own * 1e3:.0f} ms", end=" ")
                print(f"at {case.error(ours()):.1e}, {name} {theirs * 1e3:.0f} ms at {error:.1e}")
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x")

    transforms, each, modes = RAGGED
    x, c, offsets = ragged_batch(np)
    for dtype, eps in ((np.complex64, 1e-4), (np.complex128, 1e-10)):
        points, strengths = x.astype(np.finfo(dtype).dtype), c.astype(dtype)
        plan = finufft.Plan(
            1, (modes,), eps=max(eps, 3e-4 * (dtype == np.complex64)), dtype=dtype, nthreads=1
        )
        own, theirs = seconds(
            partial(
                ep.nufft.type1, points, strengths, modes, eps, offsets=offsets, threads=threads
            ),
            partial(looped, plan, points.reshape(-1, each), strengths.reshape(-1, each), np),
        )
        print(f"{transforms} ragged, {dtype.__name__}: {own:.3f} s, finufft {theirs:.3f} s")


def ragged_batch(xp: Any) -> tuple[Any, Any, Any]:
    transforms, each, _ = RAGGED
    x, re, im = np.random.default_rng(0).uniform(-np.pi, np.pi, (3, transforms * each))
    return xp.asarray(x), xp.asarray(re + 1j * im), each * np.arange(transforms + 1)


def looped(plan: Any, points: Any, strengths: Any, xp: Any) -> Any:
    out = xp.empty((len(points), RAGGED[2]), strengths.dtype)
    for x, c, f in zip(points, strengths, out, strict=True):
        plan.setpts(x)
        plan.execute(c, out=f)
    return out


def best_cufinufft(
    kind: int, shape: tuple[int, ...], eps: float, x: Any, data: Any
) -> tuple[float, float, Any]:
    """Its quickest method's seconds to set the points and to execute, and its result."""
    import cufinufft

    columns, found = [column.copy() for column in x.T], []
    for method in (1, 2, 3)[: 3 if kind == 1 else min(2, len(shape))]:
        try:
            plan = cufinufft.Plan(kind, shape, eps=eps, dtype=data.dtype, gpu_method=method)
            times = gpu_seconds(
                partial(plan.setpts, *columns), partial(plan.execute, data), repeats=5
            )
            found.append((*times, plan.execute(data)))
        except RuntimeError:  # Not every method has the shared memory for every case.
            continue
    return min(found, key=lambda each: each[1])


def gpu_case(
    kind: int, shape: tuple[int, ...], real: type, eps: float, spread: float
) -> tuple[float, float] | None:
    """Prints one case, and returns cuFINUFFT's times over ours, without and with the points."""
    import cupy

    x = (cupy.random.uniform(-np.pi, np.pi, (10**7, len(shape))) * spread).astype(real)
    parts = cupy.random.standard_normal((2, *(shape if kind == 2 else [len(x)])), real)
    data = parts[0] + 1j * parts[1]
    plan = ep.nufft.Plan(kind, shape, eps, dtype=data.dtype)
    sort, run = gpu_seconds(partial(plan.set_points, x), partial(plan.execute, data), repeats=11)
    # The tests hold this against direct sums.
    exact = ep.nufft.Plan(kind, shape, 1e-13).set_points(x).execute(data)

    def account(sort: float, run: float, result: Any) -> str:
        error = float(cupy.linalg.norm(result - exact) / cupy.linalg.norm(exact))
        return f"{sort * 1e3:.2f} + {run * 1e3:.2f} ms at {error:.1e}"

    print(f"type {kind} {shape}: {account(sort, run, plan.execute(data))}", end="")
    if importlib.util.find_spec("cufinufft") is None:
        print()
        return None
    theirs = best_cufinufft(kind, shape, eps, x, data)
    print(f", cufinufft {account(*theirs)}")
    return theirs[1] / run, (theirs[0] + theirs[1]) / (sort + run)


def on_gpu() -> None:
    import cupy

    for real, eps, spread in (
        (np.float32, 1e-5, 1),
        (np.float32, 1e-5, 0.02),
        (np.float64, 1e-9, 1),
    ):
        print(f"{real.__name__}, eps {eps}, points in {spread:.0%} of each axis")
        ratios = [gpu_case(kind, shape, real, eps, spread) for shape in SHAPES for kind in (1, 2)]
        if peer := ratios[0] is not None:
            alone, whole = map(statistics.geometric_mean, zip(*ratios, strict=True))
            print(f"geometric mean: {alone:.2f}x, and {whole:.2f}x with the points")

    transforms, each, modes = RAGGED
    x, c, offsets = ragged_batch(cupy)
    x, c = x.astype(np.float32), c.astype(np.complex64)
    (own,) = gpu_seconds(partial(ep.nufft.type1, x, c, modes, 1e-5, offsets=offsets))
    print(f"{transforms} ragged: {own * 1e3:.2f} ms")
    if peer:
        import cufinufft

        plan = cufinufft.Plan(1, (modes,), eps=1e-5, dtype=c.dtype)
        (theirs,) = seconds(
            lambda: looped(plan, x.reshape(-1, each), c.reshape(-1, each), cupy)[-1].get(),
            repeats=1,
        )
        print(f"a loop over a cufinufft plan: {theirs * 1e3:.0f} ms: {theirs / own:.0f}x")


if __name__ == "__main__":
    describe_machine()
    {"cpu": on_cpu, "gpu": on_gpu}[sys.argv[1]](*map(int, sys.argv[2:]))
