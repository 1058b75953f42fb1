"""Reconstructs a flat sample from tilted projections, by conjugate gradients.

python examples/laminography.py laminography.png
"""

import sys

import numpy as np
from epicycle.imaging import Lamino
from matplotlib.figure import Figure


def phantom(n: int) -> np.ndarray:
    """Beads of several sizes and densities in a thin slab."""
    rng = np.random.default_rng(1)
    z, y, x = (np.mgrid[:n, :n, :n] - n // 2) / n
    volume = np.zeros((n, n, n), np.complex64)
    for _ in range(25):
        centre, radius = rng.uniform(-1, 1, 3) * (0.03, 0.26, 0.26), rng.uniform(0.03, 0.07)
        distance = np.sqrt((z - centre[0]) ** 2 + (y - centre[1]) ** 2 + (x - centre[2]) ** 2)
        volume += rng.uniform(0.4, 1) * np.clip((radius - distance) * n + 0.5, 0, 1)
    return volume


def reconstruct(operator: Lamino, data: np.ndarray, steps: int) -> tuple[np.ndarray, list[float]]:
    """The volume that fits best, and the relative misfit after each step."""
    residual = data.copy()
    gradient = direction = operator.adj(residual)
    volume, misfits = np.zeros_like(gradient), []
    for _ in range(steps):
        projected, slope = operator.fwd(direction), np.vdot(gradient, gradient).real
        length = slope / np.vdot(projected, projected).real
        volume += length * direction
        residual -= length * projected
        gradient = operator.adj(residual)
        direction = gradient + np.vdot(gradient, gradient).real / slope * direction
        misfits.append(float(np.linalg.norm(residual) / np.linalg.norm(data)))
    return volume, misfits


def main(path: str, n: int = 64) -> tuple[float, list[float]]:
    truth = phantom(n)
    operator = Lamino(
        n, tilt=np.radians(70), theta=np.linspace(0, 2 * np.pi, 2 * n, endpoint=False)
    )
    data = operator.fwd(truth)
    volume, misfits = reconstruct(operator, data, steps=40)

    figure = Figure((12, 3.2), layout="constrained")
    *pictures, curve = figure.subplots(1, 4)
    shown = {
        "The middle layer": truth[n // 2],
        "One projection": data[5],
        "Reconstructed": volume[n // 2],
    }
    for axes, (title, picture) in zip(pictures, shown.items(), strict=True):
        axes.imshow(picture.real, cmap="gray")
        axes.set(title=title, xticks=[], yticks=[])
    curve.semilogy(misfits)
    curve.set(xlabel="step", ylabel="misfit")
    figure.savefig(path)
    return float(np.linalg.norm(volume - truth) / np.linalg.norm(truth)), misfits


if __name__ == "__main__":
    error, misfits = main(sys.argv[1])
    print(f"misfit {misfits[-1]:.1e}; the volume is {error:.0%} off, since no angle sees all of it")
