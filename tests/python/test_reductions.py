"""The meaning of reduction kernels, against NumPy."""

import epicycle as ep
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import host, noise

DOT = ep.ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0", "dot")


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2), (1, 2), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_axes(xp, axis, keepdims):
    x, y = noise((37, 5, 300)), noise((5, 1))
    found = host(DOT(xp.asarray(x), xp.asarray(y), axis=axis, keepdims=keepdims))
    expected = np.sum(x * y, axis=axis, keepdims=keepdims)
    assert found.shape == expected.shape
    assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize("shape", [(1, 1), (3, 200_003), (200_003, 3), (1000, 1000), (70, 7)])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_every_way_of_sharing_the_work(xp, shape, axis):
    x = (1000 * noise(shape)).astype(np.int64)
    assert_array_equal(host(DOT(xp.asarray(x), 3, axis=axis)), 3 * x.sum(axis))
    assert_array_equal(host(DOT(xp.asarray(x).T[::-1], 1, axis=axis)), x.T[::-1].sum(axis))


def test_a_long_sum_is_accurate_and_repeats_exactly(xp):
    x = xp.asarray(noise(5_000_000, np.float32))
    sums = {float(DOT(x, x, threads=threads)) for threads in (1, 2, 3, None)}
    assert len(sums) == 1
    assert sums.pop() == pytest.approx(np.sum(host(x).astype(float) ** 2), rel=1e-6)


def test_a_type_of_the_users_finds_the_largest_and_its_place(xp):
    best = ep.ReductionKernel(
        "T x",
        "T value, int64 place",
        "Best{x, _J}",
        "a.value >= b.value ? a : b",
        "value = a.value; place = a.place",
        "Best{-1e30, 0}",
        reduce_type="Best",
        preamble="struct Best { T value; size_t place; };",
    )
    x = noise((4, 100_000))
    value, place = map(host, best(xp.asarray(x), axis=1))
    assert_array_equal(value, x.max(1))
    assert_array_equal(place, x.argmax(1))


def test_a_mean_of_halves_is_summed_in_floats(xp):
    mean = ep.ReductionKernel(
        "T x",
        "T y",
        "x",
        "a + b",
        "y = a / (_in_ind.size() / _out_ind.size())",
        0,
        reduce_type="float",
    )
    assert_array_equal(host(mean(xp.full((2, 100_000), 3, np.float16), axis=1)), [3, 3])


def test_out_may_be_part_of_an_input(xp):
    x = xp.asarray(noise((300, 300), complex_=True))
    expected = host(x).sum(1)
    assert_allclose(host(DOT(x, 1, axis=1, out=x[0])), expected, atol=1e-12)


def test_nothing_reduces_to_the_identity(xp):
    product = ep.ReductionKernel("T x", "T y", "x", "a * b", "y = a", 1)
    assert_array_equal(host(product(xp.ones((2, 0)), axis=1)), [1, 1])
    assert product(xp.ones((0, 2)), axis=1).shape == (0,)


@pytest.mark.parametrize("axis", [2, -3, (0, 0)])
def test_a_wrong_axis_is_named(xp, axis):
    with pytest.raises(ValueError, match="axis"):
        DOT(xp.ones((2, 2)), 1, axis=axis)
