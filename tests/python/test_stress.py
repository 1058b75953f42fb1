"""Threads, forks, interrupts and little memory: a call ends clearly, and the next works."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import epicycle as ep
import numpy as np
import pytest
from epicycle import imaging, simulate
from numpy.testing import assert_allclose, assert_array_equal

GRID = ep.Grid(0.01, 1 / 300, 3000)
CURVES = simulate.survey(6, 40, 90, baseline=100).curves()
X = np.random.default_rng(0).uniform(0, 3, (3000, 2))
IMAGE = np.ones((40, 40), np.complex64)
PROBE = np.ones((1, 1, 8, 8), np.complex64)
METHODS = ["auto", "ls", "ls:nterms=2", "aov", "bls"]


def one_of_each(device, curves=CURVES, grid=GRID):
    """A call through every layer that has threads or memory of its own."""
    where = {"device": device, "threads": 3}
    near = imaging.Convolution(8, 40, 40, **where)
    return [
        *(found.frequency[:, 0] for found in ep.search(curves, METHODS, grid, **where)),
        ep.periodogram(curves, "ls", grid, **where),
        ep.nufft.type1(X, X[:, 0], (20, 30), eps=1e-12, **where) / len(X),
        ep.fft.convolve(X[:, 0], X[:9, 1], **where),
        near.fwd(IMAGE, 10 * X[:5], PROBE),
    ]


def assert_alike(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        assert_allclose(result, wanted, rtol=1e-6, atol=1e-9)


def printed_by(script, *arguments, **variables):
    """In a process of its own, which can import this file."""
    line = [sys.executable, "-c", f"from test_stress import *\n{script}", *arguments]
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = os.environ | variables | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output(line, text=True, env=environment, timeout=300).splitlines()


def kilobytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def test_calls_from_several_threads(device):
    expected = one_of_each(device)
    with ThreadPoolExecutor(6) as pool:
        for results in pool.map(one_of_each, [device] * 18):
            assert_alike(results, expected)
            assert_array_equal(results[: len(METHODS)], expected[: len(METHODS)])


def test_one_plan_serves_several_threads(device):
    plan = ep.Plan("ls", GRID, device=device)
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda k: plan.search(CURVES[k % 6]).frequency[0], range(60))
        assert_array_equal(list(found), np.tile(plan.search(CURVES).frequency, (10, 1)))


def results_or_error(device):
    try:
        return one_of_each(device)
    except ep.DeviceError as error:
        return str(error)


def test_workers_forked_after_threaded_calls(device):
    expected = one_of_each(device)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Other libraries' threads make Python warn about fork.
        pool = multiprocessing.get_context("fork").Pool(2)
    with pool:
        same, automatic = pool.map_async(results_or_error, [device, "auto"]).get(timeout=120)
    assert_alike(automatic, expected)
    if device == "cuda":
        assert "after a fork" in same
    else:
        assert_alike(same, expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("copies", [1, 50])
def test_ctrl_c_stops_a_search_that_would_take_days(device, method, copies):
    curves = CURVES[np.tile(np.arange(len(CURVES)), copies)]
    expected = one_of_each(device)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            ep.search(curves, method, ep.Grid(0.001, 1 / 300, 2**39), device=device)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert_alike(one_of_each(device), expected)


@pytest.mark.parametrize("method", METHODS)
def test_progress_rises_and_its_exception_stops_the_search(device, method):
    seen = []

    def report(done):
        seen.append(done)
        if len(seen) == 3:
            raise LookupError

    with pytest.raises(LookupError):
        ep.search(CURVES, method, ep.Grid(0.001, 1 / 300, 2**39), device=device, progress=report)
    assert 0 <= seen[0] <= seen[2] < 1


def test_memory_is_flat_over_ten_thousand_calls(device):
    script = """
for calls in (100, 1100):  # Of nine each.
    for _ in range(calls):
        one_of_each(sys.argv[1], CURVES[0], ep.Grid(0.5, 1 / 300, 50))
    print(kilobytes("VmRSS"), len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task")))
"""
    (warm, *handles), (later, *later_handles) = (
        map(int, line.split()) for line in printed_by(script, device)
    )
    assert later - warm < 1000
    assert later_handles == handles


def test_memory_does_not_grow_with_the_grid():
    script = """
for size in (10**6, 2 * 10**8):
    ep.search(CURVES[0], "ls", ep.Grid(0.001, 1 / 300, size), device="cpu", threads=2)
    print(kilobytes("VmHWM"))
"""
    small, large = map(int, printed_by(script))
    assert large - small < 8000  # The spectrum would be 800,000 in float32.


TOO_LARGE = [
    "ep.periodogram(CURVES, 'ls', ep.Grid(0.1, 1e-9, 2**29), device='cpu')",
    "ep.periodogram(CURVES, ep.BLS(0.1), ep.Grid(0.1, 1e-9, 2**29), device='cpu')",
    "ep.search(CURVES, 'bls', ep.AutoGrid(1e-9), device='cpu')",
    "ep.search(CURVES, 'auto', ep.AutoGrid(1e-12), device='cpu')",
    "ep.search(CURVES, peaks=10**9)",
    "ep.search(CURVES, 'aov:bins=1000000000')",
    "ep.transit_frequencies(CURVES, 'bls', ep.AutoGrid(2e-5))",
    "ep.false_alarm_level(CURVES, [0.1], 'ls', GRID, kind='bootstrap', bootstraps=2 * 10**9)",
    "ep.nufft.type1(X, X[:, 0], (30_000, 30_000), device='cpu')",
    "ep.nufft.type3(X * 1e4, X[:, 0], X * 1e4, device='cpu')",
    "imaging.Lamino(600, 1.0, [0.0]).adj(np.ones((1, 600, 600), np.complex64))",
    "imaging.Convolution(8, 40, 40, detector_shape=2**15).fwd(IMAGE, X[:5], PROBE)",
    "ep.windows.hann(2**33)",
]


def test_too_much_is_refused_before_it_is_allocated():
    script = """
import resource
one_of_each("cpu")
resource.setrlimit(resource.RLIMIT_AS, [1024 * kilobytes("VmSize") + 2**30] * 2)
before = kilobytes("VmHWM")
for call in TOO_LARGE:
    try:
        eval(call)
    except (ValueError, MemoryError) as error:
        gives_a_size = any(map(str.isdigit, str(error)))
        print(kilobytes("VmHWM") - before < 50_000 and gives_a_size, call, error)
one_of_each("cpu")
"""
    lines = printed_by(script, CUDA_VISIBLE_DEVICES="")  # A driver reserves a vast address space.
    assert len(lines) == len(TOO_LARGE)
    assert [line for line in lines if not line.startswith("True")] == []


def print_complaints_of_a_full_gpu():
    cuda = pytest.importorskip("cupy").cuda
    many, expected = simulate.survey(3000, 40, 900, baseline=100).curves(), one_of_each("cpu")
    for spare in (4 << 20, 64 << 20, 512 << 20):
        hog = cuda.runtime.malloc(cuda.runtime.memGetInfo()[0] - spare)
        try:
            assert_alike(one_of_each("cuda"), expected)
            assert np.isfinite(ep.search(many, "ls", GRID, device="cuda").period[:, 0]).all()
            ep.nufft.type1(X, X[:, 0], (4000, 4000), device="cuda")
        except ep.DeviceError as error:
            print(error)
        finally:
            cuda.runtime.free(hog)
        assert_alike(one_of_each("cuda"), expected)


@pytest.mark.skipif(not ep.system_info().gpus, reason="no GPU")
@pytest.mark.greedy
def test_a_nearly_full_gpu_gives_an_answer_or_a_clear_error():
    pytest.importorskip("cupy")
    # A new process holds no memory from earlier calls, with which it might never run short.
    complaints = printed_by("print_complaints_of_a_full_gpu()")
    assert complaints
    assert all("memory" in complaint for complaint in complaints), complaints
