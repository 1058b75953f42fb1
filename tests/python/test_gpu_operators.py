"""The operators on arrays that are already on a GPU."""

import epicycle as ep
import numpy as np
import pytest
from support import noise, relative_error


def library_named(name):
    if not ep.system_info().gpus:
        pytest.skip("no GPU")
    return pytest.importorskip(name)


@pytest.fixture
def cupy():
    return library_named("cupy")


@pytest.mark.parametrize("name", ["cupy", "torch", "jax"])
def test_results_stay_in_their_library(name):
    library = library_named(name)
    there = {
        "cupy": lambda a: library.asarray(a),
        "torch": lambda a: library.tensor(a).cuda(),
        "jax": lambda a: library.numpy.asarray(a),
    }[name]
    z, x = noise((64, 64), np.float32, True), noise((64, 2), np.float32)
    probe = noise((1, 1, 16, 16), np.float32, True)
    for call in (
        lambda on: ep.fft.fft(on(z).T.conj()),
        lambda on: ep.fft.irfft(on(z)[:, :33]),
        lambda on: ep.fft.convolve(on(z), [1, 2, 3]),
        lambda on: ep.nufft.type1(on(x), on(z).real, (5, 6), 1e-6),
        lambda on: ep.nufft.type3(x, on(z), on(x), 1e-6),
        lambda on: ep.imaging.Lamino(16, 1, [0, 1], 1e-5).fwd(on(z).reshape(16, 16, 16)),
        lambda on: ep.imaging.FarField(16, 64, 64).fwd(on(z), 20 * x, on(probe)),
    ):
        found = call(there)
        assert type(found) is type(there(z))
        host = (
            found.get() if name == "cupy" else np.asarray(found.cpu() if name == "torch" else found)
        )
        assert relative_error(host, call(np.asarray)) < 2e-5


def test_work_on_the_callers_stream_is_waited_for(cupy):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(float* x) {'
        " for (long t = clock64(); clock64() - t < 2e8;); *x = 1; }",
        "spin",
    )
    x = cupy.zeros(32, np.float32)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        spin((1,), (1,), (x,))
        assert (ep.fft.rfft(x) == 1).all()


def test_cupys_solvers_take_a_linear_operator(cupy):
    positions, image = (
        cupy.asarray(5 + noise((7, 2))),
        cupy.asarray(noise((20, 20), np.float32, True)),
    )
    linear = ep.imaging.Patch().linear_operator(positions, 4, 20, 20)
    patches = linear @ image.ravel()
    assert type(linear).__module__.startswith("cupyx")
    assert complex(cupy.vdot(linear.H @ patches, image.ravel())) == pytest.approx(
        float(cupy.linalg.norm(patches)) ** 2, rel=1e-5
    )


@pytest.mark.greedy
def test_over_two_billion_outputs(cupy):
    count = 2**31 // 128**2 + 50
    if cupy.cuda.Device().mem_info[0] < 40e9:
        pytest.skip("too little GPU memory")
    psi, scan = (
        cupy.asarray(noise((300, 300), np.float32, True)),
        cupy.asarray(80 + 20 * noise((count, 2))),
    )
    probe = cupy.asarray(noise((1, 1, 128, 128), np.float32, True))
    waves = cupy.empty((count, 1, 128, 128), np.complex64)
    for operator in (ep.imaging.Convolution(128, 300, 300), ep.imaging.FarField(128, 300, 300)):
        last = operator.fwd(psi, scan[-3:], probe)
        assert (operator.fwd(psi, scan, probe, out=waves)[-3:] == last).all()
        waves[:-3] = 0
        assert (
            relative_error(
                operator.adj(waves, scan, probe).get(), operator.adj(last, scan[-3:], probe).get()
            )
            < 1e-6
        )
    patches = ep.imaging.Patch().fwd(psi, scan, waves[:, 0])
    assert (patches[-3:] == ep.imaging.Patch().fwd(psi, scan[-3:], patch_width=128)).all()
