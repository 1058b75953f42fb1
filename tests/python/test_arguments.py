"""Curves, grids and results as objects, and what a wrong argument is told."""

import subprocess
import sys

import epicycle as ep
import numpy as np
import pytest
from definitions import star
from numpy.testing import assert_array_equal

T, Y, DY = star(20)
CURVES = ep.Curves(T, Y, DY)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.Curves(T, Y[1:]), "19 values but 20 times"),
        (lambda: ep.Curves([T, T], [Y, Y], [DY, DY[2:]]), "curve 1 has 20 values but 18 errors"),
        (lambda: ep.Curves([T, T], [Y]), "1 curves have values, but 2 have times"),
        (lambda: ep.Curves([T, T], Y), "several curves"),
        (lambda: ep.Curves(T, Y + 1j), "values must be real numbers"),
        (lambda: ep.Curves(["a", "b"], [1, 2]), "times must be real numbers"),
        (lambda: ep.Curves([T], [Y], ids=[1, 2]), "1 curves but 2 ids"),
        (lambda: ep.Curves.from_offsets([0, 21], T, Y), "offsets must rise within 0 to 20"),
        (lambda: ep.Curves.from_offsets([0, 9, 5], T, Y), "offsets must rise"),
        (lambda: ep.Curves.from_offsets([0.0, 20.0], T, Y), "integers"),
        (lambda: ep.Curves.from_offsets([0, 5], T, Y[:5]), "5 values but 20 times"),
        (lambda: ep.Grid(-1, 0.1, 5), "start must be finite and not negative, not -1"),
        (lambda: ep.Grid(1, 0, 5), "step must be positive"),
        (lambda: ep.Grid(1, np.nan, 5), "step must be positive"),
        (lambda: ep.Grid(1, 0.1, 0), "size must be from 1"),
        (lambda: ep.Grid(1, 0.1, 2.5), "whole number"),
        (lambda: ep.Grid(1, 0.1, 10**30), "out of range"),
        (lambda: ep.AutoGrid(2, 1), r"min_period \(2\) is above max_period \(1\)"),
        (lambda: ep.AutoGrid(0), "min_period must be positive"),
        (lambda: ep.LombScargle(normalization="x"), "normalization must be one of 'standard'"),
        (lambda: ep.search(CURVES, "fft"), "unknown method 'fft'"),
        (lambda: ep.search(CURVES, []), "at least one method"),
        (lambda: ep.search(CURVES, "ls", []), "empty"),
        (lambda: ep.search(CURVES, "ls", [1, np.nan]), "number 1 is nan"),
        (lambda: ep.search(CURVES, "ls", np.ones((2, 2))), "periodograms only"),
        (lambda: ep.search(CURVES, peaks=0), "peaks must be from 1 to 100, not 0"),
        (lambda: ep.search(CURVES, peaks=101), "peaks must be from 1 to 100, not 101"),
        (lambda: ep.search(CURVES, threads=0), "threads must be at least 1"),
        (lambda: ep.search(CURVES, device="gpu"), "device must be 'auto'"),
        (lambda: ep.search(CURVES, device="cuda:x"), "device must be 'auto'"),
        (lambda: ep.search(CURVES, masks=[(2, 1)]), "not from 2 to 1"),
        (lambda: ep.search(CURVES, masks=[1, 2]), r"list of \(low, high\)"),
        (lambda: ep.search(CURVES, thin=-1), "thin must be"),
        (lambda: ep.search(CURVES, period_derivatives=[np.nan]), "period derivative"),
        (lambda: ep.search(CURVES, "ls", [1, 2, 4.5], engine="nufft"), "evenly spaced"),
        (lambda: ep.periodogram(CURVES, dtype=int), "float32 or float64"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_asking_for_a_missing_gpu_is_an_error():
    missing = "cuda:99" if ep.system_info().gpus else "cuda"
    with pytest.raises(ep.DeviceError, match="is unavailable: "):
        ep.search(CURVES, device=missing)


def test_flat_arrays_are_not_copied_and_may_be_a_slice():
    curves = ep.Curves.from_offsets([5, 12, 20], T, Y, DY)
    assert all(map(np.shares_memory, (curves.time, curves.value, curves.error), (T, Y, DY)))
    assert_array_equal(
        ep.search(curves).score[1], ep.search(ep.Curves(T[12:], Y[12:], DY[12:])).score[0]
    )


def test_selecting_curves_and_bands():
    curves = ep.Curves(
        [[1, 2], [3], [4, 5, 6]],
        [[1, 2], [3], [4, 5, 6]],
        bands=[["g", "r"], "r", list("ggi")],
        ids=list("abc"),
    )
    assert curves[[2, 0]].time.tolist() == [4, 5, 6, 1, 2]
    assert curves[1:].ids.tolist() == ["b", "c"]
    green = curves.in_bands("g")
    assert (green.offsets.tolist(), green.value.tolist()) == ([0, 1, 1, 3], [1, 4, 5])


def test_an_empty_batch(device):
    found = ep.search(ep.Curves([], []), device=device)
    assert found.frequency.shape == (0, 5)
    assert found.to_arrow().num_rows == 0


def test_the_table_has_a_row_for_each_peak_or_bad_curve():
    found = ep.search(ep.Curves([T, T[:2]], [Y, Y[:2]], ids=[2**63 + 1, 7]), peaks=2)
    table = found.to_arrow().to_pydict()
    assert [str(name) for name in table["id"]] == [str(2**63 + 1)] * 2 + ["7"]
    assert table["rank"] == [1, 2, 1]
    assert table["status"] == ["ok", "ok", "too few points"]
    assert_array_equal(table["period"], [*found.period[0], np.nan])


def test_the_automatic_grid_follows_the_baseline_and_reaches_short_periods():
    for baseline in (30, 3000):
        t, y, _ = star(12, baseline=baseline)
        grid = ep.automatic_grid(ep.Curves(t, y))
        assert grid.step == pytest.approx(1 / (5 * np.ptp(t)), rel=1e-3)
        assert grid.frequency[[0, -1]] == pytest.approx([1 / np.ptp(t), 48])
    limited = ep.automatic_grid(CURVES, ep.AutoGrid(0.5, 10))
    assert limited.frequency[[0, -1]] == pytest.approx([0.1, 2])
    assert ep.search(CURVES, "ls", ep.AutoGrid(min_period=1e4)).status[0] == "no trials"


@pytest.mark.parametrize(("cadence", "period"), [(2 / 1440, 0.004), (30 / 1440, 0.3), (1.0, 7.7)])
def test_an_even_cadence_is_searched_up_to_its_nyquist_frequency(cadence, period):
    rng = np.random.default_rng(0)
    t = 2458200.5 + cadence * (
        np.delete(np.arange(3000), np.s_[1000:1100]) + rng.normal(0, 1e-4, 2900)
    )
    curves = ep.Curves(t, np.sin(2 * np.pi * t / period) + rng.normal(0, 3, 2900))
    assert ep.automatic_grid(curves).frequency[-1] == pytest.approx(0.5 / cadence, rel=0.04)
    assert ep.search(curves).period[0, 0] == pytest.approx(period, rel=1e-3)


def test_importing_needs_only_numpy():
    script = (
        "import sys, epicycle; print(*{'pyarrow', 'astropy', 'rich', 'click'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


@pytest.mark.parametrize("call", [ep.search, ep.periodogram])
def test_bare_arrays_are_pointed_to_curves(call):
    with pytest.raises(TypeError, match="Curves needs times and values"):
        call(np.arange(9.0), np.ones(9))
