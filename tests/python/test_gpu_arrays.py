"""Arrays that are on the GPU already, and results that stay there."""

import epicycle as ep
import numpy as np
import pytest
from definitions import star
from epicycle import simulate
from numpy.testing import assert_allclose, assert_array_equal

GRID = ep.Grid(0.0123, 0.00111317, 9000)

pytestmark = pytest.mark.skipif(not ep.system_info().gpus, reason="no GPU")


@pytest.fixture(params=["cupy", "torch", "jax"])
def library(request):
    """Functions to the GPU and back."""
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        return module.asarray, module.asnumpy
    if request.param == "torch":
        return lambda array: module.as_tensor(
            array, device="cuda"
        ), lambda array: array.cpu().numpy()
    module.config.update("jax_enable_x64", True)
    return module.numpy.asarray, np.asarray


def test_gives_what_host_arrays_give(library):
    put, get = library
    host = simulate.survey(40, 3, 400, baseline=300).curves()
    rng = np.random.default_rng(0)
    order = np.concatenate(
        [start + rng.permutation(n) for start, n in zip(host.offsets, host.lengths, strict=False)]
    )
    columns = [host.time[order], host.value[order].astype(np.float32), host.error[order], order % 3]
    columns[1][::50] = np.nan
    host = ep.Curves.from_offsets(host.offsets, *columns)
    curves = ep.Curves.from_offsets(put(host.offsets), *map(put, columns))
    for grid in (GRID, ep.AutoGrid(min_period=0.2), None):
        for found, expected in zip(
            *(
                ep.search(c, ["ls", "mhf", "ce", "fpw", "mf"], grid, 1, thin=0.01, min_points=40)
                for c in (curves, host)
            ),
            strict=True,
        ):
            assert_array_equal(found.status, expected.status)
            assert_allclose(found.score, expected.score, rtol=1e-8)
    power = ep.periodogram(curves, "ls", GRID)
    assert type(power) is type(curves.value)
    assert_allclose(get(power), ep.periodogram(host, "ls", GRID), rtol=0, atol=2e-9)


def test_lists_rows_and_one_long_curve(library):
    put, get = library
    t, y, dy = star(50_000)
    expected = ep.periodogram(ep.Curves([t, t], [y, -y], [dy, dy]), "ls", GRID)
    for curves in (
        ep.Curves([put(t)] * 2, [put(y), put(-y)], [put(dy)] * 2),
        ep.Curves(put(t), put(np.stack([y, -y])), put(dy)),
    ):
        assert_allclose(get(ep.periodogram(curves, "ls", GRID)), expected, rtol=0, atol=1e-9)
    strided = ep.Curves(put(t)[::500], put(y)[::500], 0.1)
    assert_allclose(
        ep.search(strided).period, ep.search(ep.Curves(t[::500], y[::500])).period, rtol=1e-8
    )


def test_is_ordered_on_the_callers_stream_and_does_not_copy():
    cupy = pytest.importorskip("cupy")
    t, y, dy = star(100)
    expected = ep.periodogram(ep.Curves(t, y, dy), "ls", GRID)
    plan = ep.Plan("ls", GRID)
    with cupy.cuda.Stream(non_blocking=True):
        values, real, out = cupy.zeros(100), cupy.asarray(y), cupy.empty(expected.shape)
        curves = ep.Curves(cupy.asarray(t), values, cupy.asarray(dy))
        plan.periodogram(curves, out=out)
        busy = cupy.ones(2**28, "f4")
        for _ in range(200):
            busy += 1
        values[:] = real  # Still queued when the call below starts.
        out[:] = 7
        assert plan.periodogram(curves, out=out) is out
        assert_allclose(out.get(), expected, rtol=0, atol=1e-9)


def test_mixed_places_are_refused():
    cupy = pytest.importorskip("cupy")
    t, y, _ = star(20)
    with pytest.raises(ValueError, match="the times must be too"):
        ep.Curves(t, cupy.asarray(y))
    with pytest.raises(ValueError, match="on cuda:0, but the device is cpu"):
        ep.search(ep.Curves(cupy.asarray(t), cupy.asarray(y)), device="cpu")


@pytest.mark.greedy
def test_a_batch_larger_than_the_free_memory():
    cupy = pytest.importorskip("cupy")
    curves = simulate.survey(30, 50, 50).curves()
    grid = ep.Grid(0.001, 1 / 6000, 6_000_000)
    expected = ep.periodogram(curves[-1], "ls", grid)
    ballast = cupy.cuda.Memory(cupy.cuda.runtime.memGetInfo()[0] - 2**30)
    assert_array_equal(ep.periodogram(curves, "ls", grid)[-1], expected[0])  # 1.4 GB
    del ballast


@pytest.mark.parametrize(("points", "expected"), [(400_000, "cpu"), (400, "cuda")])
def test_auto_leaves_the_gpu_only_for_very_long_curves(points, expected):
    curves = simulate.survey(1, points, points).curves()
    grid = ep.Grid(0.001, 1 / 6000, 2_000_000)
    auto, cpu, cuda = (
        ep.periodogram(curves, "ls", grid, device=device, threads=32)
        for device in ("auto", "cpu", "cuda")
    )
    assert_allclose(cpu, cuda, atol=2e-9)
    assert (cpu != cuda).any()  # The last bits tell the devices apart.
    assert_array_equal(auto, cpu if expected == "cpu" else cuda)
    found = [ep.search(curves, "ls", grid, device=d, threads=32) for d in ("auto", expected)]
    assert_array_equal(found[0].score, found[1].score)


@pytest.mark.parametrize("method", ["auto", "bls", "bls:bins=20"])
def test_choices_and_boxes(library, method):
    host = simulate.survey(6, 30, 200, baseline=100).curves()
    there = ep.Curves.from_offsets(
        host.offsets, *map(library[0], (host.time, host.value, host.error)), magnitudes=True
    )
    found, expected = (ep.search(curves, method, GRID) for curves in (there, host))
    assert_allclose(found.period[:, 0], expected.period[:, 0], rtol=1e-8)
