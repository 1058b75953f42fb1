"""Run-time compilers, their errors and their cache."""

import subprocess
import sys

import epicycle as ep
import numpy as np
import pytest


@pytest.fixture(params=[0, 90], ids=["cpu", "nvrtc for cuda"])
def architecture(request):
    try:
        ep.ElementwiseKernel("T x", "T y", "y = x").compile(np.ones(1), architecture=request.param)
    except ep.DeviceError as error:
        pytest.skip(str(error))
    return request.param


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICYCLE_CACHE_DIR", str(tmp_path))
    return tmp_path


def doubler():
    return ep.ElementwiseKernel("T x", "T y", "y = x + x")


@pytest.mark.parametrize("dtype", ["?", "i8", "f2", "f4", "c16"])
def test_every_form_compiles(architecture, cache, dtype):
    x = np.ones((64, 64), dtype)
    add = ep.ElementwiseKernel("T x, T y", "T z", "z = x + y", options=["-std=c++11"])
    add.compile(x, x[0], architecture=architecture)
    add.compile(x, x.T, architecture=architecture)
    ep.ReductionKernel("T x", "T y", "x", "a + b", "y = a", 0).compile(
        x, axis=0, architecture=architecture
    )
    assert len(list(cache.iterdir())) == 3


def test_the_gpus_source_states_its_block_and_its_loads():
    x = np.ones(1 << 12, np.float32)
    source = doubler().source(x, architecture=90, block_size=192)
    assert "__launch_bounds__(192)" in source
    assert "_Pack<float, 4>" in source
    assert "typedef int _index" in source


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"operation": "T half = x / 2;\ny = hlaf;"}, "line 2 of operation:\n\n    y = hlaf;"),
        ({"operation": "x = y"}, "line 1 of operation"),
        ({"preamble": "\n\nint f() { return q; }"}, "line 3 of preamble"),
        ({"loop_prep": "T c = q"}, "line 1 of loop_prep"),
    ],
)
def test_an_error_quotes_the_users_line(architecture, pieces, message):
    kernel = ep.ElementwiseKernel("T x", "T y", **{"operation": "y = x"} | pieces)
    with pytest.raises(ep.CompileError, match=message):
        kernel.compile(np.ones(1), architecture=architecture)


def test_the_cache_is_used(cache):
    doubler()(np.ones(3))
    (entry,) = cache.iterdir()
    made = entry.stat().st_ino
    assert doubler()(np.ones(3))[0] == 2
    assert entry.stat().st_ino == made


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-100], lambda b: b[:-900] + bytes(900)]
)
def test_a_damaged_entry_is_replaced(xp, cache, damage):
    doubler()(xp.ones(3))
    (entry,) = cache.iterdir()
    damaged = damage(entry.read_bytes())
    entry.write_bytes(damaged)
    assert doubler()(xp.ones(3))[0] == 2
    assert entry.read_bytes() != damaged


def test_processes_share_a_cache(cache):
    code = "import epicycle as e; print(e.ElementwiseKernel('T x', 'T y', 'y = 3 * x')([1.0]))"
    children = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(4)
    ]
    assert [child.communicate()[0] for child in children] == [b"[3.]\n"] * 4
    assert len(list(cache.iterdir())) == 1


def test_a_cache_that_cannot_be_written_is_done_without(cache, monkeypatch):
    (cache / "file").touch()
    monkeypatch.setenv("EPICYCLE_CACHE_DIR", str(cache / "file" / "folder"))
    assert doubler()(np.ones(3))[0] == 2


def test_a_changed_header_is_seen(tmp_path):
    for value in (1, 2):
        (tmp_path / "mine.h").write_text(f"#define VALUE {value}\n")
        kernel = ep.ElementwiseKernel(
            "", "int32 y", "y = VALUE", preamble='#include "mine.h"', options=[f"-I{tmp_path}"]
        )
        assert kernel(size=1, device="cpu")[0] == value


def test_only_kernels_need_a_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert ep.windows.hann(3).tolist() == [0, 1, 0]
    with pytest.raises(RuntimeError, match="need a C\\+\\+ compiler"):
        doubler()(np.ones(3))
