"""The NUFFT against direct sums, whose phases are taken in extended precision."""

import epicycle as ep
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import noise, relative_error

nufft = ep.nufft
SHAPES = [(1,), (2,), (37,), (1500,), (1, 8), (33, 20), (1, 1, 1), (12, 5, 9)]
TOLERANCES = [(np.float32, 10.0**-k) for k in range(2, 7)] + [
    (np.float64, 10.0**-k) for k in range(2, 14)
]


def frequencies(shape):
    axes = np.meshgrid(*(np.arange(n) - n // 2 for n in shape), indexing="ij")
    return np.stack(axes, -1).reshape(-1, len(shape))


def matrix(s, x, sign=1):
    phase = s.astype(np.longdouble) @ x.astype(np.longdouble).T
    turn = 8 * np.arctan(np.longdouble(1))
    return np.exp(sign * 1j * (phase - turn * np.rint(phase / turn)).astype(float))


def points(kind, count, dim, seed=0):
    x = np.random.default_rng(seed).uniform(-np.pi, np.pi, (count, dim))
    if kind == "far":  # With so few digits that the direct sum is still exact.
        return np.rint(x * 2**10) / 2**4
    return {"even": x, "clustered": 3.13 + 0.01 * x, "single": x.astype(np.float32)}[kind]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("kind", ["even", "clustered", "far", "single"])
def test_types_1_and_2_meet_eps(target, shape, kind):
    x = points(kind, 1000, len(shape))
    exact = matrix(frequencies(shape), x)
    for real, eps in TOLERANCES:
        c, f = noise(len(x), real, True), noise(shape, real, True)
        found = nufft.type1(x, c, shape, eps, device=target)
        assert found.dtype == c.dtype
        assert relative_error(found, (exact @ c).reshape(shape)) < 2 * eps, (real, eps)
        assert (
            relative_error(nufft.type2(x, f, eps, device=target), f.ravel() @ exact.conj())
            < 2 * eps
        ), (real, eps)


@pytest.mark.parametrize("shape", [(4000,), (64, 50), (16, 16, 16)], ids=str)
def test_the_hardest_mode_meets_eps(target, shape):
    x, corner = points("even", 2000, len(shape)), np.zeros(shape)
    corner.flat[0] = 1
    exact = matrix(frequencies(shape)[:1], x, -1)[0]
    for real, eps in TOLERANCES:
        assert (
            relative_error(nufft.type2(x, corner.astype(real), eps, device=target), exact) < 2 * eps
        ), (real, eps)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("kind", ["centred", "offset", "ends", "one point", "one target"])
def test_type_3_meets_eps(target, dim, kind):
    x, s = points("even", 1200, dim), points("even", 900, dim, 1) * {1: 80, 2: 6, 3: 2}[dim]
    x, s = {
        "offset": (x / 50 + 70, s * 50 - 100),
        "ends": (x, np.sign(s) * s.max() + s / 100),
        "one point": (x[:1], s),
        "one target": (x, s[:1]),
    }.get(kind, (x, s))
    exact = matrix(s, x, -1)
    for real, eps in TOLERANCES[:-1]:
        plan = nufft.Plan(
            3, dim, eps, -1, dtype=np.result_type(real, 1j), device=target
        ).set_points(x, s)
        c, d = noise(len(x), real, True), noise(len(s), real, True)
        assert relative_error(plan.execute(c), exact @ c) < 2 * eps, (real, eps)
        assert relative_error(plan.adjoint(d), d @ exact.conj()) < 2 * eps, (real, eps)


def test_a_coordinate_of_any_size_is_exact(device):
    x = np.array([1e9, -3e15, 7e100, -1e308, 5e-324])
    expected = np.exp(1j * x)[:, None] ** np.arange(-2, 3)
    assert relative_error(nufft.type1(x, np.eye(5), 5, 1e-12, device=device), expected) < 2e-12


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_a_million_equal_points_do_not_wear_float32_away(device, dim):
    x, shape = np.full((1_000_000, dim), 0.7), (40,) * dim
    found = nufft.type1(x, np.full(len(x), 1.1, np.float32), shape, 1e-5, device=device)
    assert relative_error(found.ravel(), 1.1e6 * matrix(frequencies(shape), x[:1])[:, 0]) < 2e-5


@pytest.mark.parametrize("shape", [(300_001,), (300, 411), (50, 41, 64)], ids=str)
def test_large_transforms_on_several_threads(target, shape):
    x = points("even", 300_000, len(shape))
    c, f = noise(len(x), np.float32, True), noise(shape, np.float32, True)
    plan = nufft.Plan(1, shape, 1e-5, dtype=np.complex64, device=target, threads=3).set_points(x)
    k, some = frequencies(shape), np.random.default_rng(0).integers(0, f.size, 12)
    assert relative_error(plan.execute(c).ravel()[some], matrix(k[some], x) @ c) < 2e-5
    assert relative_error(plan.adjoint(f)[some], f.ravel() @ matrix(k, x[some], -1)) < 2e-5


@pytest.mark.parametrize("shape", [(5000,), (4_000_000,), (40, 50), (9, 20, 11)], ids=str)
def test_more_values_than_a_cache_holds(device, shape):
    x = points("even", 2_500_000, len(shape))
    c, f = noise((2, len(x)), np.float32, True), noise((2, *shape), np.float32, True)
    plan = nufft.Plan(1, shape, 1e-5, dtype=np.complex64, device=device).set_points(x)
    k, some = frequencies(shape), np.random.default_rng(0).integers(0, np.prod(shape), 3)
    found = plan.execute(c).reshape(2, -1)[:, some]
    assert relative_error(found, c @ np.exp(1j * x @ k[some].T)) < 4e-5
    found = plan.adjoint(f)[:, -3:]
    assert relative_error(found, f.reshape(2, -1) @ np.exp(-1j * k @ x[-3:].T)) < 4e-5


SMALL = st.lists(st.integers(1, 9), min_size=1, max_size=3).map(tuple) | st.just((700,))


@settings(max_examples=25)
@given(SMALL, st.lists(st.integers(0, 90), max_size=40), st.sampled_from([1, -1]))
def test_a_ragged_batch_is_its_transforms(target, shape, lengths, sign):
    offsets = np.cumsum([0, *lengths])
    x, c, f = (
        points("even", offsets[-1], len(shape)),
        noise(offsets[-1]),
        noise((len(lengths), *shape)),
    )
    k, options = frequencies(shape), {"offsets": offsets, "device": target}
    modes, values = (
        nufft.type1(x, c, shape, 1e-9, sign, **options),
        nufft.type2(x, f, 1e-9, sign, **options),
    )
    s = points("even", 3 * len(lengths), len(shape), 1)
    targets = nufft.type3(
        x, c, s, 1e-9, sign, target_offsets=3 * np.arange(len(offsets)), **options
    )
    for t in range(len(lengths)):
        own, its = slice(*offsets[t : t + 2]), slice(3 * t, 3 * t + 3)
        np.testing.assert_allclose(modes[t].ravel(), matrix(k, x[own], sign) @ c[own], atol=1e-7)
        np.testing.assert_allclose(values[own], f[t].ravel() @ matrix(k, x[own], sign), atol=3e-7)
        np.testing.assert_allclose(targets[its], matrix(s[its], x[own], sign) @ c[own], atol=1e-7)


@settings(max_examples=25)
@given(
    SMALL,
    st.sampled_from([(), (1,), (2, 10)]),
    st.sampled_from([1, 2]),
    st.sampled_from(["centred", "fft"]),
)
def test_batches_orders_and_adjoints(target, shape, batch, kind, order):
    x = points("even", 50, len(shape))
    c, f = noise((*batch, 50), complex_=True), noise((*batch, *shape), complex_=True)
    plan = nufft.Plan(kind, shape, 1e-9, +1, order=order, device=target).set_points(x)
    k = frequencies(shape).reshape(*shape, -1)
    k = (np.fft.ifftshift(k, range(len(shape))) if order == "fft" else k).reshape(-1, len(shape))
    taken, other = (c, f) if kind == 1 else (f, c)
    exact = matrix(k, x).T if kind == 1 else matrix(k, x)
    found = plan.execute(taken)
    assert relative_error(found, (taken.reshape(*batch, -1) @ exact).reshape(other.shape)) < 2e-9
    assert np.vdot(other, found) == pytest.approx(np.vdot(plan.adjoint(other), taken), rel=1e-11)


@pytest.mark.parametrize("cells", [(3,), (2100,), (40, 5), (7, 18, 33)], ids=str)
@pytest.mark.parametrize(
    ("real", "eps"), [(np.float32, 1e-3), (np.float32, 1e-9), (np.float64, 1e-12)]
)
def test_spreading_and_interpolation_alone(target, cells, real, eps):
    x, c, grid = points("even", 200, len(cells)), noise(200, real, True), noise(cells, real, True)
    weights = np.ones((200, 1))
    for along, n in zip(x.T, cells, strict=True):
        distance = np.arange(n) - along[:, None] * n / (2 * np.pi)
        taps = sum(nufft.window(distance + turn * n, eps, len(cells)) for turn in range(-4, 5))
        weights = (weights[:, :, None] * taps[:, None]).reshape(200, -1)
    tolerance = 2e-6 if real == np.float32 else 1e-12
    assert (
        relative_error(nufft.spread(x, c, cells, eps, device=target).ravel(), c @ weights)
        < tolerance
    )
    assert (
        relative_error(nufft.interpolate(x, grid, eps, device=target), weights @ grid.ravel())
        < tolerance
    )


def test_no_points_gives_zeros(device):
    none, on = np.empty((0, 2)), {"device": device}
    assert nufft.type1(none, [], (3, 4), **on).tolist() == np.zeros((3, 4)).tolist()
    assert nufft.type2(none, np.ones((5, 3, 4)), **on).shape == (5, 0)
    assert nufft.type3(none, [], np.ones((2, 2)), **on).tolist() == [0, 0]
    assert nufft.type3(np.ones((2, 2)), [1, 2], none, **on).shape == (0,)


X = np.linspace(0, 1, 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda **on: nufft.type1([0, np.nan], [1, 1], 8, **on),
            "point's coordinate is NaN or infinite",
        ),
        (lambda **on: nufft.type2([[0, -np.inf]], np.ones((3, 3)), **on), "NaN or infinite"),
        (lambda **on: nufft.type3(X, X, [np.nan, 1], **on), "target's coordinate is NaN"),
        (
            lambda **on: nufft.type1(X, X.astype("f"), 8, 1e-8, **on),
            "in complex64, eps must be from 1e-06",
        ),
        (lambda **on: nufft.type1(X, X, 8, np.nan, **on), "eps must be"),
        (lambda **on: nufft.type1(np.ones((5, 3)), X, (10**5,) * 3, **on), "modes are too many"),
        (lambda **on: nufft.type1(np.ones((5, 3)), X, (1200,) * 3, **on), r"the limit is 2\^31"),
        (lambda **on: nufft.type3(X * 1e7, X, X * 1e7, **on), "needs a grid of"),
        (lambda **on: nufft.type3(X + 1e12, X, X + 1e12, **on), "radians, and the limit"),
        (lambda **on: nufft.type1(X, X, 0, **on), "at least 1 of the modes"),
        (lambda **on: nufft.type1(X, X, (4, 4), **on), "1 dimension"),
        (lambda **on: nufft.type2(np.ones((5, 4)), np.ones((2,) * 4), **on), "1 to 3 dimensions"),
        (lambda **on: nufft.type1(X, X[:4], 8, **on), r"must end in the axes \(5,\)"),
        (lambda **on: nufft.type1(X, X, 8, offsets=[0, 6], **on), "offsets must rise from 0 to 5"),
        (lambda **on: nufft.type3(X, X, X, offsets=[0, 5], **on), "as many offsets"),
        (lambda **on: nufft.Plan(1, 8, **on).execute(X), "no points yet"),
    ],
)
def test_a_mistake_is_named(device, call, message):
    with pytest.raises(ValueError, match=message):
        call(device=device)
