"""Recovers an object's amplitude and phase from overlapping diffraction patterns.

python examples/ptychography.py ptychography.png
"""

import sys

import numpy as np
from epicycle.imaging import Convolution, FarField
from matplotlib.figure import Figure

PROBE = 32


def phantom(n: int) -> np.ndarray:
    """A star of spokes that shifts the phase, and rings that absorb."""
    y, x = (np.mgrid[:n, :n] - n / 2) / n
    radius = np.hypot(y, x)
    spokes = (1 + np.tanh(4 * np.sin(12 * np.arctan2(y, x)))) * (radius < 0.3) / 2
    return ((0.85 + 0.15 * np.cos(40 * radius)) * np.exp(0.9j * spokes)).astype(np.complex64)


def defocused_probe() -> np.ndarray:
    squared = ((np.mgrid[:PROBE, :PROBE] - PROBE / 2) ** 2).sum(0)
    return np.exp(-squared / 110 + 0.06j * squared).astype(np.complex64)[None, None]


def reconstruct(
    operator: FarField, amplitudes: np.ndarray, scan: np.ndarray, probe: np.ndarray, steps: int
) -> tuple[np.ndarray, list[float]]:
    """Gradient descent with momentum on the amplitudes' misfit, scaled by each pixel's dose."""
    psi = previous = np.ones((operator.nz, operator.n), np.complex64)
    near = Convolution(PROBE, operator.nz, operator.n)
    dose = near.adj(near.fwd(psi, scan, probe), scan, probe).real
    misfits = []
    for _ in range(steps):
        psi, previous = psi + 0.9 * (psi - previous), psi
        waves = operator.fwd(psi, scan, probe)
        gap = waves - amplitudes * waves / (np.abs(waves) + 1e-12)
        psi = psi - operator.adj(gap, scan, probe) / (dose + 0.01 * dose.max())
        misfits.append(float(np.linalg.norm(gap) / np.linalg.norm(amplitudes)))
    return psi, misfits


def main(path: str, n: int = 160) -> tuple[float, list[float]]:
    truth, probe = phantom(n), defocused_probe()
    raster = np.mgrid[1 : n - PROBE - 1 : 5, 1 : n - PROBE - 1 : 5].reshape(2, -1).T
    scan = raster + np.random.default_rng(0).uniform(-1, 1, raster.shape)
    operator = FarField(PROBE, n, n)
    amplitudes = np.abs(operator.fwd(truth, scan, probe))
    psi, misfits = reconstruct(operator, amplitudes, scan, probe, steps=150)

    # Intensities say nothing of one overall phase, nor of the rim that the probe hardly lights.
    lit = np.s_[PROBE // 2 : -PROBE // 2, PROBE // 2 : -PROBE // 2]
    truth, psi = truth[lit], psi[lit] * np.exp(1j * np.angle(np.vdot(psi[lit], truth[lit])))
    figure = Figure((12, 3.2), layout="constrained")
    *pictures, curve = figure.subplots(1, 4)
    shown = {
        "One pattern": np.fft.fftshift(amplitudes[len(scan) // 2, 0]),
        "Recovered amplitude": np.abs(psi),
        "Recovered phase": np.angle(psi),
    }
    for axes, (title, picture) in zip(pictures, shown.items(), strict=True):
        axes.imshow(picture, cmap="gray")
        axes.set(title=title, xticks=[], yticks=[])
    curve.semilogy(misfits)
    curve.set(xlabel="step", ylabel="misfit")
    figure.savefig(path)
    return float(np.linalg.norm(psi - truth) / np.linalg.norm(truth)), misfits


if __name__ == "__main__":
    error, misfits = main(sys.argv[1])
    print(f"misfit {misfits[-1]:.1e}; the object is {error:.1%} off")
