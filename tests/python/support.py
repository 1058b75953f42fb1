"""Shared by the tests of files and runs."""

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
