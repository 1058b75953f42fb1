import epicycle as ep
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st
from support import noise, relative_error

PRECISIONS = {np.float32: 1e-6, np.float64: 3e-15}


@pytest.mark.parametrize("real", PRECISIONS)
def test_every_size_is_numpys(target, real):
    for size in 2 ** np.arange(5, 15):
        z, x = noise((19, size), real, complex_=True), noise((3, 7, size), real)
        bins = noise((19, size // 2 + 1), real, complex_=True)
        for name, given_ in [("fft", z), ("ifft", z), ("rfft", x), ("irfft", bins)]:
            if target == "cuda" and given_ is z and z[0].nbytes > 200_000:
                with pytest.raises(ValueError, match="does not fit in this GPU's shared memory"):
                    getattr(ep.fft, name)(given_, device=target)
                continue
            found = getattr(ep.fft, name)(given_, device=target)
            expected = getattr(np.fft, name)(given_.astype(np.result_type(given_, float)))
            assert found.real.dtype == real
            assert relative_error(found, expected) < PRECISIONS[real], (name, size)


def test_norms_views_and_working_in_place(device):
    z = noise((64, 6), complex_=True).T[::2]
    for norm in ("backward", "ortho", "forward"):
        for name in ("fft", "ifft"):
            found = getattr(ep.fft, name)(z, norm=norm, device=device)
            assert relative_error(found, getattr(np.fft, name)(z, norm=norm)) < 1e-14
    own = z.copy()
    assert ep.fft.fft(own, out=own, device=device) is own
    assert relative_error(own, np.fft.fft(z)) < 1e-14
    assert relative_error(ep.fft.fft(range(32), device=device), np.fft.fft(range(32))) < 1e-14
    assert ep.fft.rfft(np.empty((0, 32)), device=device).shape == (0, 17)


@settings(max_examples=40)
@given(
    st.integers(1, 30_000),
    st.one_of(st.integers(1, 300), st.sampled_from([1025, 2049, 4097])),
    st.sampled_from(["full", "same", "valid"]),
    st.sampled_from(list(PRECISIONS)),
    st.booleans(),
    st.sampled_from([(), (3,)]),
)
def test_convolution_is_scipys(target, length, taps, mode, real, complex_, bank):
    length = max(length, taps) if mode == "valid" else length
    signals, filters = noise((2, length), real, complex_), noise((*bank, taps), real, complex_)
    found = ep.fft.convolve(signals, filters, mode, device=target)
    assert (found.shape[:-1], found.dtype) == ((2, *bank), signals.dtype)
    expected = [
        [
            scipy.signal.convolve(1.0 * x.astype(complex), h, mode)
            for h in filters.reshape(-1, taps).astype(complex)
        ]
        for x in signals
    ]
    scale = np.linalg.norm(filters) * np.sqrt(found.size)
    assert np.linalg.norm(found.ravel() - np.ravel(expected)) < 4 * PRECISIONS[real] * scale


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.fft.fft(np.ones(48)), "power of two from 32 to 16384, not 48"),
        (lambda: ep.fft.irfft(np.ones(0)), "power of two"),
        (lambda: ep.fft.rfft(np.ones(32, complex)), "must be real"),
        (lambda: ep.fft.fft(["a"] * 32), "must be numbers"),
        (lambda: ep.fft.fft(np.ones(32), out=np.ones(32)), "type complex128"),
        (lambda: ep.fft.fft((z := np.ones(33, complex))[1:], out=z[:-1]), "overlaps an input"),
        (lambda: ep.fft.convolve(np.ones(9), np.ones(5000)), "from 1 to 4097 taps"),
        (lambda: ep.fft.convolve(np.ones(3), np.ones(5), "valid"), "too short"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
