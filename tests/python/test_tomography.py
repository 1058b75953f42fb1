import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse.linalg
from epicycle import imaging
from support import noise, relative_error

EXAMPLES = Path(__file__).parents[2] / "examples"


def centred(n):
    return np.arange(n) - n // 2


def sums(n, x):
    """The matrix of eq2us."""
    k = np.stack(np.meshgrid(*[centred(n)] * 3, indexing="ij"), -1).reshape(-1, 3)
    return np.exp(-2j * np.pi * x.astype(float) @ k.T)


@pytest.mark.parametrize("n", [1, 8, 11])
@pytest.mark.parametrize(("real", "eps"), [(np.float32, 1e-3), (np.float64, 1e-10)])
def test_the_usfft_both_ways(target, n, real, eps):
    x = np.r_[noise((300, 3), real), [[0.5, -0.5, 0], [-7, 1e6, 0.25]]].astype(real)
    f, samples, exact = (
        noise((n,) * 3, real, True),
        noise(len(x), real, True),
        sums(n, x % 1 if real == np.float64 else x.astype(float) % 1),
    )
    found = imaging.eq2us(f, x, n, eps, device=target)
    assert found.dtype == f.dtype
    assert relative_error(found, exact @ f.ravel()) < eps
    assert (
        relative_error(imaging.us2eq(samples, x, n, eps, device=target).ravel(), samples @ exact)
        < eps
    )
    assert (
        relative_error(
            imaging.USFFT(n, x, eps, device=target).adj(samples).ravel(), samples @ exact.conj()
        )
        < eps
    )


@pytest.mark.parametrize(
    ("cells", "m", "sigma"), [(16, 4, 0.84), (9, 7, 1.2), (12, 1, 0.4), (5, 3, 2)]
)
@pytest.mark.parametrize(("real", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-8)])
def test_gather_and_scatter_are_centred_gaussians(target, cells, m, sigma, real, tolerance):
    mu, x = 2 * (np.pi * sigma / cells) ** 2, noise((40, 3))
    grid, samples = noise((cells,) * 3, real, True), noise(40, real, True)
    weights = np.zeros((3, 40, cells))
    for axis, point, step in np.ndindex(3, 40, 2 * m):
        cell = int(np.floor(cells * x[point, axis])) + 1 - m + step
        weight = np.sqrt(np.pi / mu) * np.exp(
            -(np.pi**2) * (cell / cells - x[point, axis]) ** 2 / mu
        )
        weights[axis, point, (cell + cells // 2) % cells] += weight
    found = imaging.gather(grid, x, cells, m, mu, device=target)
    assert relative_error(found, np.einsum("pi,pj,pk,ijk->p", *weights, grid)) < tolerance
    found = imaging.scatter(samples, x, cells, m, mu, device=target)
    assert relative_error(found, np.einsum("pi,pj,pk,p->ijk", *weights, samples)) < tolerance


def lamino_matrix(n, tilt, theta):
    angle, v, h = np.meshgrid(theta, centred(n) / n, centred(n) / n, indexing="ij")
    cos, sin = np.cos(angle), np.sin(angle)
    xi = np.stack(
        [v * np.sin(tilt), v * cos * np.cos(tilt) - h * sin, v * sin * np.cos(tilt) + h * cos], -1
    )
    back = np.exp(2j * np.pi * np.outer(centred(n), centred(n)) / n) / n
    slices = sums(n, xi.reshape(-1, 3)).reshape(len(theta), n, n, -1)
    return np.einsum("ap,bq,tpqk->tabk", back, back, slices, optimize=True).reshape(-1, n**3)


@pytest.mark.parametrize("n", [1, 7, 10, 12])
@pytest.mark.parametrize(
    ("real", "eps"), [(np.float32, 1e-3), (np.float32, 1e-5), (np.float64, 1e-11)]
)
def test_laminography_meets_its_eps(target, n, real, eps):
    theta = np.array([0, 0.3, 2, 4.1, -1])
    operator, exact = (
        imaging.Lamino(n, 1.1, theta, eps, device=target),
        lamino_matrix(n, 1.1, theta),
    )
    u, data = noise((n,) * 3, real, True), noise((5, n, n), real, True, seed=1)
    projected, back = operator.fwd(u), operator.adj(data)
    gap = exact @ u.ravel() - data.ravel()
    assert projected.dtype == back.dtype == u.dtype
    assert relative_error(projected.ravel(), exact @ u.ravel()) < eps
    assert relative_error(back.ravel(), data.ravel() @ exact.conj()) < eps
    assert np.vdot(data, projected) == pytest.approx(
        np.vdot(back, u), rel=300 * float(np.finfo(real).eps)
    )
    assert operator.cost(data, u) == pytest.approx(np.vdot(gap, gap).real, rel=2 * eps)
    assert relative_error(operator.grad(data, u).ravel(), gap @ exact.conj() / (5 * n**3)) < 2 * eps


def test_an_untilted_projection_is_a_sum_and_operators_pickle(device):
    u, operator = noise((9, 9, 9)), imaging.Lamino(9, np.pi / 2, [0], 1e-9, device=device)
    assert relative_error(operator.fwd(u)[0], u.sum(1)) < 1e-9
    assert relative_error(pickle.loads(pickle.dumps(operator)).fwd(u)[0], u.sum(1)) < 1e-9


def test_scipy_solves_with_a_linear_operator(device):
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (2000, 3))
    f, operator = noise((6,) * 3, complex_=True), imaging.USFFT(6, x, 1e-9, device=device)
    solved = scipy.sparse.linalg.lsqr(
        operator.linear_operator(complex), sums(6, x) @ f.ravel(), atol=1e-9, btol=1e-9
    )[0]
    assert relative_error(solved, f.ravel()) < 1e-7


@pytest.mark.parametrize(
    ("name", "n", "error"), [("laminography", 32, 0.3), ("ptychography", 96, 0.02)]
)
def test_an_example_converges(tmp_path, name, n, error):
    found, misfits = runpy.run_path(EXAMPLES / f"{name}.py")["main"](tmp_path / "picture.png", n)
    assert found < error
    assert misfits[-1] < misfits[0] / 50
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: imaging.eq2us(np.ones((4, 4, 5)), np.ones((1, 3))), r"shape \(4, 4, 4\)"),
        (lambda: imaging.us2eq([1], [[0, 0]], 4), r"\(points, 3\)"),
        (lambda: imaging.us2eq([1], [[0, 0, np.nan]], 4), "NaN or infinite"),
        (lambda: imaging.scatter([1], [[0, 0, 0]], 8, 9, 1), "m must be from 1 to 8"),
        (lambda: imaging.scatter([1], [[0, 0, 0]], 8, 2, 1e-9), "at least 0.3 cells"),
        (lambda: imaging.Lamino(4, np.nan, [0]), "NaN or infinite"),
        (lambda: imaging.Lamino(4, 1, [0, 1]).adj(np.ones((1, 4, 4))), r"shape \(2, 4, 4\)"),
        (
            lambda: imaging.Lamino(4, 1, [0], 1e-9).fwd(np.ones((4, 4, 4), "f")),
            "eps must be from 1e-06",
        ),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
