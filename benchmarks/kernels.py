"""Run-time kernels and windows.

python benchmarks/kernels.py gpu    2^27 elements, beside CuPy and a plain copy
python benchmarks/kernels.py cpu    2^24 elements on one thread, beside NumPy and SciPy
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import epicycle as ep
import numpy as np
from common import describe_machine, gpu_seconds, seconds

AXPY = ("T x, T y", "T z", "z = x * 2 + y", "axpy")
DOT = ("T x, T y", "T z", "x * y", "a + b", "z = a", "0", "dot")
REUSE = (
    "raw T x",
    "raw T y",
    "for (int k = 0; k < 16; ++k) y[i] += x[(i & ~15) + k] * x[i]",
    "reuse",
)


def repeated(call: Callable[[], object], times: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(times):
            call()

    return run


def on_gpu() -> None:
    import cupy
    import cupyx.scipy.signal

    def times(*calls: Callable[[], object]) -> list[float]:
        return [
            each / 10 for each in gpu_seconds(*(repeated(call, 10) for call in calls), repeats=5)
        ]

    count, rows = 1 << 27, 1 << 13
    x, y, z = (cupy.ones(count, "f4") for _ in "xyz")
    bandwidth = 2 * x.nbytes / times(partial(cupy.copyto, z, x))[0]
    print(f"a copy moves {bandwidth / 1e12:.2f} TB/s")

    def compare(
        name: str, moved: int, kernels: list[Any], *arguments: Any, **keywords: Any
    ) -> None:
        ours, theirs = times(*(partial(kernel, *arguments, **keywords) for kernel in kernels))
        print(
            f"{name}: {1e3 * ours:.3f} ms, {moved / ours / bandwidth:.0%} of it; "
            f"CuPy {1e3 * theirs:.3f} ms, {moved / theirs / bandwidth:.0%}"
        )

    axpy = [ep.ElementwiseKernel(*AXPY), cupy.ElementwiseKernel(*AXPY)]
    dot = [ep.ReductionKernel(*DOT), cupy.ReductionKernel(*DOT)]
    for dtype in ("float16", "float32", "float64"):
        arrays = [cupy.ones(count, dtype) for _ in "xyz"]
        compare(dtype, 3 * arrays[0].nbytes, axpy, *arrays)
    a, b, c = (each.reshape(rows, -1) for each in (x, y, z))
    compare("and a row", 2 * x.nbytes, axpy, a, b[0], c)
    compare("and a column", 2 * x.nbytes, axpy, a, b[:, :1].copy(), c)
    compare("transposed", 3 * x.nbytes, axpy, a, y.reshape(-1, rows).T, c)
    compare("dot", 2 * x.nbytes, dot, x, y)
    compare("dots of rows", 2 * x.nbytes, dot, a, b, axis=1)
    compare("dots of columns", 2 * x.nbytes, dot, a, b, axis=0)
    compare("dots of 4", 2 * x.nbytes, dot, x.reshape(-1, 4), y.reshape(-1, 4), axis=1)

    for name, arguments in ("given", (x[:99], y[:99], z[:99])), ("made", (x[:99], y[:99])):
        ours, theirs = gpu_seconds(
            *(repeated(partial(kernel, *arguments), 2000) for kernel in axpy), repeats=9
        )
        print(f"a warm call, its output {name}: {ours / 2e-3:.1f} us; CuPy {theirs / 2e-3:.1f}")

    unqualified = ep.ElementwiseKernel(*REUSE, preamble="#define __restrict__")
    reuse = [ep.ElementwiseKernel(*REUSE), unqualified, cupy.ElementwiseKernel(*REUSE)]
    ours, without, theirs = times(*(partial(kernel, x, z, size=count) for kernel in reuse))
    print(
        f"reuse: {1e3 * ours:.2f} ms, {1e3 * without:.2f} without __restrict__; "
        f"CuPy {1e3 * theirs:.2f}"
    )

    for name in ("bohman", "hann", "blackmanharris"):
        own = (
            partial(getattr(ep.windows, name), count, dtype=dtype, device="cuda")
            for dtype in ("f8", "f4")
        )
        double, single, theirs = gpu_seconds(
            *own, partial(getattr(cupyx.scipy.signal.windows, name), count)
        )
        print(f"{name}: {1e3 * double:.3f} ms, float32 {1e3 * single:.3f}; CuPy {1e3 * theirs:.3f}")


def on_cpu() -> None:
    import scipy.signal

    x, y, z = np.random.default_rng(0).random((3, 1 << 24))
    kernel = ep.ElementwiseKernel("T x, T y, T z", "T w", "w = (x - y) * (x + z) / y + z")
    ours, theirs = seconds(lambda: kernel(x, y, z, threads=1), lambda: (x - y) * (x + z) / y + z)
    print(f"five operations: {1e3 * ours:.0f} ms, {theirs / ours:.1f} times NumPy")

    plain = "barthann bartlett blackman blackmanharris bohman boxcar cosine exponential flattop"
    plain += " hamming hann lanczos nuttall parzen taylor triang tukey"
    shaped = [
        ("chebwin", 80),
        ("gaussian", 1e5),
        ("general_gaussian", 1.5, 1e5),
        ("kaiser", 8.6),
        ("kbd", 4),
    ]
    for window in [*plain.split(), *shaped]:
        ratios = []
        for length in (1 << 12, 1 << 20):
            ours, theirs = seconds(
                partial(ep.windows.get_window, window, length, False, threads=1),
                partial(scipy.signal.get_window, window, length, False),
                repeats=9,
            )
            ratios.append(f"{theirs / ours:.1f}")
        print(f"{window}: {' and '.join(ratios)} times SciPy at 2^12 and 2^20")


if __name__ == "__main__":
    describe_machine()
    on_gpu() if sys.argv[1:] == ["gpu"] else on_cpu()
