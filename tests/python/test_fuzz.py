"""Whatever text our own parsers get, they understand it or say what is wrong with it.

EPICYCLE_CASES sets how many examples each gets.
"""

import contextlib
import os

import epicycle as ep
import numpy as np
import pytest
from epicycle._methods import KINDS, method_of
from hypothesis import given, settings
from hypothesis import strategies as st

fuzzing = settings(max_examples=int(os.environ.get("EPICYCLE_CASES", "300")))
NUMBERS = ["0", "1", "-1", "3", "2.5", "1e400", "nan", "-inf", "9" * 30, "٣", "²", "1_0"]
TABLES = [
    "time,mag,magerr,band,id\n" + "".join(f"{k}.5,1{k}.2,0.1,g,00{k % 2}\n" for k in range(9)),
    "# A title, 2020\n# HJD mag err\n" + "".join(f"245800{k}.1  1{k}.2 0.1\n" for k in range(9)),
    "date;flux;ra;dec\n" + "".join(f"2020-01-1{k};{k},5;05:34:31;-22\n" for k in range(9)),
]


def texts(*words):
    return st.lists(st.sampled_from([*words, *NUMBERS]) | st.text(max_size=2), max_size=9).map(
        "".join
    )


@fuzzing
@given(st.sampled_from(list(KINDS)), st.data())
def test_methods(name, data):
    keys = st.sampled_from([*vars(KINDS[name]()), ""])
    values = st.sampled_from([*NUMBERS, "true", "psd"]) | texts("/", "=", ",", ":")
    listed = data.draw(st.dictionaries(keys, values, max_size=3))
    try:
        method = method_of(f"{name}:" + ",".join(map("=".join, listed.items())))
    except ValueError:
        return
    assert method_of(str(method)) == method
    star = ep.Curves(np.arange(20.0) ** 1.1, np.sin(np.arange(20)))
    with contextlib.suppress(ValueError):
        found = ep.search(star, method, ep.Grid(0.1, 0.01, 9), device="cpu")
        assert found.status[0] != "ok" or 0.1 <= found.frequency[0, 0] < 0.19


@fuzzing
@given(texts("cuda", "cpu", "auto", ":", " "))
def test_devices(text):
    with contextlib.suppress(ValueError, ep.DeviceError):
        ep.Plan("ls", device=text)
        assert text in ("cpu", "auto", "cuda") or text.removeprefix("cuda:").isdecimal()


@fuzzing
@given(*[texts("T ", "raw ", "float32 ", "x", "y", ", ", ",", " ", "T x", "\0")] * 2)
def test_kernel_signatures(inputs, outputs):
    with contextlib.suppress(ValueError):
        kernel = ep.ElementwiseKernel(inputs, outputs, "")
        names = [entry.split()[-1] for entry in inputs.split(",") if entry.strip()]
        source = kernel.source(*[np.ones(3, np.float32)] * len(names), size=3)
        assert all(name.isidentifier() and name in source for name in names)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table.txt"


MARKS = texts(*",;|\t \n\r#\"'\0\ufeff<:T-", "time", "mag", "N/A", "PAR1", "SIMPLE  =", "<?xml")


@fuzzing
@given(st.sampled_from(TABLES), st.lists(st.tuples(st.integers(0, 250), st.integers(0, 9), MARKS)))
def test_damaged_tables(path, table, edits):
    for start, length, new in edits:
        table = table[:start] + new + table[start + length :]
    path.write_bytes(table.encode())
    with contextlib.suppress(ep.ReadError):
        curves = ep.read(path)
        assert np.isfinite([curves.time, curves.value]).all()
        assert len(curves.time) <= len(table.splitlines())


@fuzzing
@given(*[st.none() | texts("BJD", "_TDB", "MJD", "-", "+", " ", ":", "h", "2457000", "none")] * 3)
def test_time_systems_and_coordinates(path, system, ra, dec):
    path.write_text(TABLES[0])
    with contextlib.suppress(ValueError):
        assert np.isfinite(ep.read(path, time_system=system, ra=ra, dec=dec).time).all()
