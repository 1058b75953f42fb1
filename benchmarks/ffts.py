"""Transforms and convolutions from memory to memory, beside cuFFT on a GPU or SciPy on a CPU.

python benchmarks/ffts.py gpu|cpu
"""

import sys
from functools import partial
from typing import Any

import epicycle as ep
import numpy as np
from common import describe_machine, gpu_seconds, seconds

TAPS = 129


def by_cufft(x: Any, taps: Any, size: int) -> Any:
    """Overlap-save at its leanest: cuFFT reads the overlapping segments where they lie, and the
    wrapped samples are left in the output."""
    import cupy
    from cupy.cuda import cufft

    kept = size - len(taps) + 1
    count = (len(x) - size) // kept + 1
    forward = cufft.PlanNd(
        (size,), (size,), 1, kept, (size,), 1, size, cufft.CUFFT_C2C, count, "C", 0, None
    )
    inverse = cufft.Plan1d(size, cufft.CUFFT_C2C, count)
    work, response = cupy.empty((count, size), x.dtype), cupy.fft.fft(taps, size) / size
    multiply = cupy.RawKernel(
        """extern "C" __global__ void multiply(float4* x, const float4* h, int mask) {
          const long i = 256L * blockIdx.x + threadIdx.x;
          const float4 a = x[i], b = h[i & mask];
          x[i] = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x,
                  a.z * b.z - a.w * b.w, a.z * b.w + a.w * b.z};
        }""",
        "multiply",
    )

    def run() -> None:
        forward.fft(x, work, cufft.CUFFT_FORWARD)
        multiply((work.size // 512,), (256,), (work, response, np.int32(size // 2 - 1)))
        inverse.fft(work, work, cufft.CUFFT_INVERSE)

    return run


def on_gpu() -> None:
    import cupy
    from cupy.cuda import cufft

    print("ms for 1 GiB in, epicycle / cuFFT")
    for real, kinds in ((np.float32, ("C2C", "R2C")), (np.float64, ("Z2Z", "D2Z"))):
        samples = cupy.random.standard_normal(2**30 // real().nbytes, real)
        points = samples.view(np.result_type(real, 1j))
        for call, flat, kind in zip(
            (ep.fft.fft, ep.fft.rfft), (points, samples), kinds, strict=True
        ):
            cells = []
            for size in 2 ** np.arange(5, 15 if real == np.float32 else 14):
                x = flat.reshape(-1, size)
                out, plan = call(x), cufft.Plan1d(size, getattr(cufft, f"CUFFT_{kind}"), len(x))
                own, theirs = gpu_seconds(
                    partial(call, x, out=out), partial(plan.fft, x, out, cufft.CUFFT_FORWARD)
                )
                cells.append(f"{size}: {own * 1e3:.3f}/{theirs * 1e3:.3f}")
            print(kind, ", ".join(cells))

    x = cupy.random.standard_normal(2**28, np.float32).view(np.complex64)
    taps, out = x[:TAPS].copy(), cupy.empty(len(x) + TAPS - 1, x.dtype)
    (own,) = gpu_seconds(partial(ep.fft.convolve, x, taps, out=out))
    theirs = min(gpu_seconds(by_cufft(x, taps, size))[0] for size in (1024, 2048, 4096, 8192))
    print(f"2^27 samples, {TAPS} taps: {own * 1e3:.3f} ms, by cuFFT {theirs * 1e3:.3f}")
    bank = x[: 8 * TAPS].reshape(8, -1)
    (own,) = gpu_seconds(partial(ep.fft.convolve, x[: 2**24], bank))
    print(f"2^24 samples, 8 filters: {own * 1e3:.3f} ms")


def on_cpu() -> None:
    import scipy.fft
    import scipy.signal

    print("ms for 2^22 complex64 points on one thread, epicycle / SciPy")
    x = np.random.default_rng(0).standard_normal(2**23, np.float32).view(np.complex64)
    for size in (32, 256, 4096, 16384):
        rows = x.reshape(-1, size)
        own, theirs = seconds(partial(ep.fft.fft, rows, threads=1), partial(scipy.fft.fft, rows))
        print(f"{size}: {own * 1e3:.1f}/{theirs * 1e3:.1f}")
    own, theirs = seconds(
        partial(ep.fft.convolve, x, x[:TAPS], threads=1),
        partial(scipy.signal.oaconvolve, x, x[:TAPS]),
    )
    print(f"{TAPS} taps: {own * 1e3:.1f}/{theirs * 1e3:.1f}")


if __name__ == "__main__":
    describe_machine()
    {"cpu": on_cpu, "gpu": on_gpu}[sys.argv[1]]()
