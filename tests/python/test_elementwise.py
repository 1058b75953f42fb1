"""The meaning of elementwise kernels, against NumPy."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import epicycle as ep
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import host, noise

AXPY = ep.ElementwiseKernel("T x, T y", "T z", "z = x * 2 + y", "axpy")
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def counting(*shape, dtype=np.float32):
    return (np.arange(np.prod(shape, dtype=int)) % 1021).reshape(shape).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type(xp, dtype):
    x, y = (counting(1003) % 7).astype(dtype), (counting(1003) % 5).astype(dtype)
    z = AXPY(xp.asarray(x), xp.asarray(y))
    assert z.dtype == dtype
    assert isinstance(z, xp.ndarray)
    assert_array_equal(host(z), (x * 2 + y).astype(dtype))


LAYOUTS = {
    "rows and columns": lambda a: (a[:, :1], a[:1]),
    "a row": lambda a: (a, a[3]),
    "transposed": lambda a: (a[:130], a[:, :130].T[:, :200]),
    "both transposed": lambda a: (a.T, a.T),
    "steps": lambda a: (a[::2, ::3], a[1::2, 1::3]),
    "backwards": lambda a: (a[::-1, ::-1], a),
    "misaligned": lambda a: (a.ravel()[1:], a.ravel()[:-1]),
    "three axes": lambda a: (a.reshape(5, 40, 200).transpose(2, 0, 1), a.reshape(200, 5, 40)),
    "no axes": lambda a: (a[0, :1].reshape(()), a[1, :1].reshape(())),
    "empty": lambda a: (a[:0], a[0]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_strides_broadcast(xp, layout):
    a = counting(200, 200)
    x, y = LAYOUTS[layout](a)
    z = AXPY(*LAYOUTS[layout](xp.asarray(a)))
    assert z.shape == np.shape(x + y)
    assert_array_equal(host(z), x * 2 + y)


@settings(max_examples=20)
@given(st.lists(st.sampled_from([1, 2, 8, 33]), min_size=1, max_size=3), st.randoms())
def test_random_views_keep_the_flat_index(xp, shape, random):
    def view(library, order, steps):
        whole = library.asarray(counting(*(2 * shape[axis] for axis in order), dtype=np.int32))
        whole = whole.transpose(*np.argsort(order).tolist())
        cut = whole[tuple(slice(None, None, step) for step in steps)]
        return cut[tuple(map(slice, shape))]

    axes = range(len(shape))
    read, written = (
        (random.sample(axes, len(axes)), random.choices([1, 1, -1, 2], k=len(axes))) for _ in "ab"
    )
    out = ep.ElementwiseKernel("T x", "T y", "y = x + 2048 * i")(
        view(xp, *read), view(xp, *written)
    )
    assert_array_equal(host(out), view(np, *read) + 2048 * np.arange(out.size).reshape(shape))


@pytest.mark.parametrize("count", [1, 255, 1025, 3_000_001])
def test_tails(xp, count):
    x = counting(count)
    out = xp.full(count + 8, -1, np.float32)
    AXPY(xp.asarray(x), 1, out[:count])
    assert_array_equal(host(out), np.r_[x * 2 + 1, [-1] * 8])


OVERLAPS = {
    "in place": lambda a: (a, a, a),
    "shifted up": lambda a: (a.ravel()[:-3], a.ravel()[3:], a.ravel()[3:]),
    "shifted down": lambda a: (a[1:], a[1:], a[:-1]),
    "reversed": lambda a: (a[::-1], a, a),
    "transposed": lambda a: (a.T, a, a),
    "its own row": lambda a: (a[7], a, a),
}


@pytest.mark.parametrize("overlap", OVERLAPS)
def test_overlapping_views_give_numpys_result(xp, overlap):
    expected, found = counting(900, 900), xp.asarray(counting(900, 900))
    x, y, z = OVERLAPS[overlap](expected)
    np.add(x * 2, y, out=z)
    AXPY(*OVERLAPS[overlap](found))
    assert_array_equal(host(found), expected)


def test_pointers_are_restricted_only_if_apart(xp):
    x, y = xp.ones(8), xp.ones(8)
    assert (
        "const double* __restrict__ _p0, const double* __restrict__ _p1, double* __restrict__"
        in AXPY.source(x, x, y)
    )
    assert "__restrict__" not in AXPY.source(x, y, x)


def test_an_input_is_read_before_any_output_is_written(xp):
    x, y = xp.arange(100.0), xp.zeros(100)
    ep.ElementwiseKernel("T a, T b", "T c, T d", "c = b; d = a")(x, y, x, y)
    assert_array_equal(host(y), np.arange(100))
    assert not x.any()


def test_an_output_keeps_what_is_not_written(xp):
    out = xp.full(1000, 5.0)
    ep.ElementwiseKernel("T x", "T y", "if (i % 2) continue; y += x")(xp.ones(1000), out)
    assert_array_equal(host(out), [6, 5] * 500)


def test_several_outputs_and_types(xp):
    split = ep.ElementwiseKernel(
        "X x, int32 k",
        "int64 whole, X rest, bool odd",
        "whole = x / k; rest = x - whole * k; odd = whole & 1",
    )
    whole, rest, odd = map(host, split(xp.arange(50.0), 7))
    assert_array_equal((whole, rest), np.divmod(np.arange(50), 7))
    assert_array_equal(odd, whole % 2 == 1)
    assert (whole.dtype, rest.dtype, odd.dtype) == (np.int64, np.float64, bool)


def test_raw_arrays_take_a_flat_index(xp):
    reverse = ep.ElementwiseKernel("T x, raw T y", "T z", "z = x + y[_ind.size() - i - 1]")
    a = counting(6, 6)
    assert_array_equal(host(reverse(xp.asarray(a), xp.asarray(a).T)), a + a.T[::-1, ::-1])
    count = ep.ElementwiseKernel("raw int32 x", "raw int32 counts", "atomicAdd(&counts[x[i]], 1)")
    values = counting(600_000, dtype=np.int32)
    assert_array_equal(
        host(count(xp.asarray(values), xp.zeros(1021, np.int32), size=values.size)),
        np.bincount(values),
    )


def test_indices_by_axis(xp):
    kernel = ep.ElementwiseKernel(
        "raw T x",
        "T y",
        "const ptrdiff_t at[] = {_ind.get()[1], _ind.get()[0]}; y = x[at] + x.shape()[0]",
        reduce_dims=False,
    )
    a = counting(3, 5)
    assert_array_equal(host(kernel(xp.asarray(a), xp.empty((5, 3), np.float32))), a.T + 3)


def test_preamble_options_and_after_loop(xp):
    kernel = ep.ElementwiseKernel(
        "int32 x",
        "raw int32 total",
        "own += square(x) + EXTRA",
        preamble="#include <cupy/complex.cuh>\n"
        "template <typename T> __device__ T square(T x) { return x * x; }",
        options=("-std=c++11", "-DEXTRA=3", "--use_fast_math"),
        loop_prep="int own = 0",
        after_loop="atomicAdd(&total[0], own)",
    )
    x = counting(700_001, dtype=np.int32) % 9
    assert kernel(xp.asarray(x), xp.zeros(1, np.int32), block_size=96)[0] == np.sum(x * x + 3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_bohman_is_written_once_for_every_type(device, dtype):
    bohman = ep.ElementwiseKernel(
        "",
        "T w",
        "const T t = abs(start + delta * i);"
        "w = i == 0 || i == last ? 0 : (1 - t) * cospi(t) + sinpi(t) / T(M_PI)",
        loop_prep="const auto last = _ind.size() - 1; const T delta = T(2) / last, start = -1",
    )
    w = bohman(size=101, dtype=dtype, device=device)
    assert w.dtype == dtype
    assert hasattr(w, "get") == (device == "cuda")
    expected = pytest.importorskip("scipy.signal").windows.bohman(101)
    assert_allclose(host(w), expected, atol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("form", [tuple, dict])
def test_several_placeholders_are_bound_at_once(device, form):
    chirp = ep.ElementwiseKernel("T rate", "C z", "z = exp(C(0, rate * i * i))")
    z = chirp(0.01, size=40, dtype=form((("T", np.float64), ("C", np.complex128))), device=device)
    assert_allclose(host(z), np.exp(0.01j * np.arange(40) ** 2), atol=1e-14)


def test_complex_functions(xp):
    names = ["exp", "log", "log10", "sqrt", "conj", "abs", "real", "imag"]
    names += [
        arc + name + h for arc in ("", "a") for name in ("sin", "cos", "tan") for h in ("", "h")
    ]
    lines = [f"{name}(z)" for name in names] + ["pow(z, 2.5)", "(z + 1) / (2.0 - z)", "arg(z)"]
    body = "".join(f"out[{k * 50} + i] = {line};" for k, line in enumerate(lines))
    z = 2 * noise(50, complex_=True)
    found = ep.ElementwiseKernel("T z", "raw T out", body)(
        xp.asarray(z), xp.empty((len(lines), 50), complex)
    )
    expected = [getattr(np, name)(z) for name in names] + [z**2.5, (z + 1) / (2 - z), np.angle(z)]
    assert_allclose(host(found), expected, rtol=1e-12)


def test_what_a_call_returns(xp):
    x = xp.ones(3)
    assert ep.ElementwiseKernel("T x", "T y", "y = x", no_return=True)(x, x) is None
    assert ep.ElementwiseKernel("T x", "T y", "y = x", return_tuple=True)(x, x)[0] is x


def test_kernels_pickle_and_serve_many_threads(xp):
    copy = pickle.loads(pickle.dumps(AXPY))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: float(copy(xp.full(9, float(k)), 1)[8]), range(40)))
    assert found == [2 * k + 1 for k in range(40)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda xp: (xp.ones(3), xp.ones(4)), r"\(3,\).*\(4,\)"),
        (lambda xp: (xp.ones(3), xp.ones(3, "f4")), "float64.*float32"),
        (lambda xp: (xp.ones(3), 1, xp.ones(1)), r"z.*\(1,\)"),
        (lambda xp: (xp.ones(3), 1j), "value of y"),
        (lambda xp: (xp.ones(3, "u1"), 300), "value of y"),
        (lambda xp: (xp.ones(3),), "takes 2"),
    ],
)
def test_a_wrong_call_is_named(xp, arguments, message):
    with pytest.raises(ValueError, match=message):
        AXPY(*arguments(xp))


@pytest.mark.parametrize(
    "parameters", ["T", "real x", "T i", "T _x", "T x, T x", "raw raw T x", "T 2x"]
)
def test_a_wrong_signature_is_quoted(parameters):
    with pytest.raises(ValueError, match=parameters.split(", ")[-1]):
        ep.ElementwiseKernel(parameters, "T z", "z = 0")


def test_outputs_that_cannot_be_written_are_refused():
    with pytest.raises(ValueError, match="writable"):
        AXPY(np.ones(3), 1, np.broadcast_to(np.ones(1), 3))


def test_gpu_work_is_ordered_on_the_callers_stream():
    cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")
    for stream, library in (
        (cupy.cuda.Stream(non_blocking=True), cupy),
        (torch.cuda.stream(torch.cuda.Stream()), torch),
    ):
        with stream:
            x = library.zeros(1 << 26, **({"device": "cuda"} if library is torch else {}))
            for _ in range(10):
                x = AXPY(x, 1) - x
            assert float(x.min()) == float(x.max()) == 10


def test_gpu_arrays_of_jax_come_back_as_such():
    jnp = pytest.importorskip("jax.numpy")
    z = AXPY(jnp.arange(5.0), 1)
    assert isinstance(z, jnp.ndarray)
    assert_array_equal(z, [1, 3, 5, 7, 9])


def test_gpu_indices_pass_32_bits():
    cupy = pytest.importorskip("cupy")
    count = (1 << 32) + 5
    x = ep.ElementwiseKernel("", "uint8 x", "x = i >> 31")(size=count, device="cuda")
    total = ep.ReductionKernel("uint8 x", "int64 y", "x", "a + b", "y = a", 0)(x)
    assert total == (1 << 31) + 10
    del x
    cupy.get_default_memory_pool().free_all_blocks()
