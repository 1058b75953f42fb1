"""Shared by several files of tests."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
from epicycle import simulate

COMMAND = [sys.executable, "-m", "epicycle"]


def run(*arguments, **options):
    line = [*COMMAND, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def stars(count, seed=0, baseline=200):
    return simulate.survey(count, 30, 90, seed, baseline).curves()


def long_table(curves, first_id=0, **more):
    ids = np.repeat(first_id + np.arange(len(curves)), curves.lengths)
    return pa.table(
        {"id": ids, "time": curves.time, "mag": curves.value, "magerr": curves.error} | more
    )


def nested_table(curves, first_id=0):
    points = {"time": curves.time, "mag": curves.value, "magerr": curves.error}
    lists = {name: pa.ListArray.from_arrays(curves.offsets, v) for name, v in points.items()}
    return pa.table({"id": first_id + np.arange(len(curves))} | lists)


def assert_same_curves(found, expected):
    for name in ("offsets", "time", "value", "error"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


def noise(shape, real=np.float64, complex_=False, seed=0):
    parts = (
        np.random.default_rng([seed, *np.atleast_1d(shape)])
        .standard_normal((2, *np.atleast_1d(shape)))
        .astype(real)
    )
    return parts[0] + 1j * parts[1] if complex_ else parts[0]


def host(array):
    return array.get() if hasattr(array, "get") else array


def relative_error(found, expected):
    assert found.shape == np.shape(expected)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
