"""The imaging operators: 8,192 windows of 128² on 2048², and a USFFT of 128³ points and modes.

python benchmarks/imaging.py gpu
python benchmarks/imaging.py cpu    a sixteenth of the windows, beside NumPy
"""

import sys
from functools import partial
from typing import Any

import numpy as np
from common import describe_machine, gpu_seconds, seconds
from epicycle import imaging

IMAGE, WINDOW, N = 2048, 128, 128


def inputs(xp: Any, count: int) -> tuple[Any, Any, Any]:
    rng = np.random.default_rng(0)
    image, probe = (
        rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]
        for shape in ((IMAGE, IMAGE), (1, 1, WINDOW, WINDOW))
    )
    scan = rng.uniform(0, IMAGE - WINDOW - 1, (count, 2)).astype(np.float32)
    return xp.asarray(image), xp.asarray(scan), xp.asarray(probe)


def calls_on(image: Any, scan: Any, probe: Any) -> dict[str, Any]:
    patch, near = imaging.Patch(), imaging.Convolution(WINDOW, IMAGE, IMAGE)
    far, waves = imaging.FarField(WINDOW, IMAGE, IMAGE), near.fwd(image, scan, probe)
    return {
        "Patch": partial(patch.fwd, image, scan, patch_width=WINDOW),
        "Patch adjoint": partial(patch.adj, scan, waves[:, 0], height=IMAGE, width=IMAGE),
        "Convolution": partial(near.fwd, image, scan, probe),
        "Convolution adjoint": partial(near.adj, waves, scan, probe),
        "Convolution probe adjoint": partial(near.adj_probe, waves, scan, image),
        "FarField": partial(far.fwd, image, scan, probe),
        "FarField adjoint": partial(far.adj, waves, scan, probe),
    }


def on_gpu() -> None:
    import cupy
    import cupyx.scipy.fft

    calls = calls_on(*inputs(cupy, 8192))
    calls["Convolution, then cuFFT"] = lambda: cupyx.scipy.fft.fft2(
        calls["Convolution"](), overwrite_x=True
    )
    x = cupy.random.uniform(-0.5, 0.5, (N**3, 3)).astype(np.float32)
    cube = cupy.random.standard_normal((N, N, 2 * N), np.float32).view(np.complex64)
    planned, lamino = imaging.USFFT(N, x), imaging.Lamino(N, 1, np.linspace(0, 6.28, N))
    calls |= {
        "eq2us": partial(imaging.eq2us, cube, x, N),
        "us2eq": partial(imaging.us2eq, cube.ravel(), x, N),
        "USFFT": partial(planned.fwd, cube),
        "USFFT adjoint": partial(planned.adj, cube.ravel()),
        "Lamino": partial(lamino.fwd, cube),
        "Lamino adjoint": partial(lamino.adj, cube),
    }
    for name, call in calls.items():
        print(f"{name}: {gpu_seconds(call)[0] * 1e3:.3f} ms")


def taps(scan: np.ndarray) -> Any:
    """For each position in turn, the four slices of the image and their weights."""
    for (y, x), (a, b) in zip(np.floor(scan).astype(int).tolist(), scan % 1, strict=True):
        weights = ((1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b)
        yield [
            (np.s_[y + i : y + i + WINDOW, x + j : x + j + WINDOW], w)
            for (i, j), w in zip(np.ndindex(2, 2), weights, strict=True)
        ]


def sliced(image: np.ndarray, scan: np.ndarray) -> np.ndarray:
    return np.array([sum(image[where] * weight for where, weight in four) for four in taps(scan)])


def sliced_adjoint(patches: np.ndarray, scan: np.ndarray) -> np.ndarray:
    image = np.zeros((IMAGE, IMAGE), patches.dtype)
    for patch, four in zip(patches, taps(scan), strict=True):
        for where, weight in four:
            image[where] += weight * patch
    return image


def indexed(scan: np.ndarray) -> Any:
    """The same taps as arrays of indices for all positions at once."""
    (y, x), (a, b) = np.floor(scan).astype(int).T[..., None, None], (scan % 1).T[..., None, None]
    steps = np.arange(WINDOW)
    for i, j in np.ndindex(2, 2):
        yield (y + steps[:, None] + i, x + steps + j), (a if i else 1 - a) * (b if j else 1 - b)


def gathered(image: np.ndarray, scan: np.ndarray) -> np.ndarray:
    return sum(image[where] * weight for where, weight in indexed(scan))


def scattered(patches: np.ndarray, scan: np.ndarray) -> np.ndarray:
    image = np.zeros((IMAGE, IMAGE), patches.dtype)
    for where, weight in indexed(scan):
        np.add.at(image, where, weight * patches)
    return image


def on_cpu() -> None:
    image, scan, probe = inputs(np, 512)
    calls, patches = calls_on(image, scan, probe), sliced(image, scan)
    forms = {
        "Patch": lambda cut, _: cut(image, scan),
        "Patch adjoint": lambda _, add: add(patches, scan),
        "Convolution": lambda cut, _: cut(image, scan) * probe[0],
        "Convolution adjoint": lambda _, add: add(patches * probe[0].conj(), scan),
        "Convolution probe adjoint": lambda cut, _: cut(image, scan).conj() * patches,
    }
    for name, form in forms.items():
        own, by_index, by_slice = seconds(
            calls[name], partial(form, gathered, scattered), partial(form, sliced, sliced_adjoint)
        )
        print(f"{name}: {own * 1e3:.1f} ms, {by_index / own:.0f}x NumPy by indices", end=", ")
        print(f"{by_slice / own:.1f}x by a loop of slices")
    print(f"FarField: {seconds(calls['FarField'])[0] * 1e3:.1f} ms")


if __name__ == "__main__":
    describe_machine()
    {"cpu": on_cpu, "gpu": on_gpu}[sys.argv[1]]()
