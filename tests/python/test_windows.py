"""The windows, against SciPy's."""

import epicycle as ep
import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose
from support import host

PLAIN = "barthann bartlett blackman blackmanharris bohman boxcar cosine exponential flattop"
PLAIN += " hamming hann lanczos nuttall parzen taylor triang tukey"
WINDOWS = [(name,) for name in PLAIN.split()] + [
    ("chebwin", 50),
    ("chebwin", 120),
    ("exponential", None, 7.5),
    ("gaussian", 9.5),
    ("general_cosine", [1, 1.942604, 1.340318, 0.440811, 0.043097]),
    ("general_gaussian", 1.5, 7),
    ("general_hamming", 0.7),
    ("kaiser", 0),
    ("kaiser", 8.6),
    ("kaiser", 300),
    ("taylor", 20, 100, False),
    ("tukey", 0),
    ("tukey", 0.13),
    ("tukey", 1),
    ("tukey", 2),
]


@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-13), (np.float32, 1e-6)])
def test_windows_equal_scipys(target, window, dtype, tolerance):
    name, *parameters = window
    if name == "chebwin":  # A transform of large terms, in SciPy too.
        tolerance = max(tolerance, 1e-9)
    for length in (0, 1, 2, 3, 4, 5, 6, 7, 64, 513, 1000):
        for sym in (True, False):
            found = getattr(ep.windows, name)(
                length, *parameters, sym=sym, dtype=dtype, device=target
            )
            expected = getattr(scipy.signal.windows, name)(length, *parameters, sym=sym)
            assert (found.dtype, found.shape) == (dtype, (length,))
            assert_allclose(host(found), expected, rtol=0, atol=tolerance * expected.max(initial=1))


@pytest.mark.parametrize("length", [0, 2, 50, 3000])
def test_the_derived_kaiser_window(device, length):
    found = ep.windows.kaiser_bessel_derived(length, 4.5, device=device)
    assert_allclose(
        host(found), scipy.signal.windows.kaiser_bessel_derived(length, 4.5), atol=1e-14
    )


def test_an_exponential_off_centre(device):
    found = ep.windows.exponential(50, 3, 9, sym=False, device=device)
    assert_allclose(host(found), scipy.signal.windows.exponential(50, 3, 9, sym=False))


def test_a_long_window_is_symmetric_and_ends_at_zero(device):
    w = host(ep.windows.bohman(3_000_001, dtype="float32", device=device))
    assert w[0] == 0
    assert np.array_equal(w, w[::-1])
    assert_allclose(w, scipy.signal.windows.bohman(w.size), atol=3e-7)


@pytest.mark.parametrize("window", ["hann", "tri", 4.0, ("tukey", 0.3), ("general gaussian", 2, 3)])
@pytest.mark.parametrize("fftbins", [True, False])
def test_get_window(window, fftbins):
    assert_allclose(
        ep.windows.get_window(window, 20, fftbins),
        scipy.signal.get_window(window, 20, fftbins),
        atol=1e-14,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("hamm ing", 5), "unknown window"),
        (("kaiser", 5), "beta"),
        (("hann", -1), "negative"),
        ((("gaussian", np.nan), 5), "NaN"),
        ((("kbd", 1), 5), "even"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ep.windows.get_window(*arguments)
