"""Parquet in to Parquet out through the command, beside the same search in memory.

    python benchmarks/survey.py CURVES [--device D] [--copies N] [--layout long|nested]

The curves are in ten files, which `--copies` repeats to show that memory does not grow.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import epicycle as ep
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import describe_machine, seconds, ztf

FILES = 10
DISTINCT = 10_000
RULE = ep.AutoGrid(1 / 288, 1000, 3)
"""The headline grid, as the command's options give it."""
RULE_OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in vars(RULE).items()]


def table_of(curves: ep.Curves, first_id: int, layout: str) -> pa.Table:
    """With observatory times and coordinates, so that every step of reading is at work."""
    ids = first_id + np.arange(len(curves))
    stars = {"id": ids, "ra": ids % 360.0, "dec": ids % 90.0}
    points = {"jd": curves.time, "mag": curves.value, "magerr": curves.error}
    if layout == "long":
        return pa.table({name: np.repeat(v, curves.lengths) for name, v in stars.items()} | points)
    lists = {name: pa.LargeListArray.from_arrays(curves.offsets, v) for name, v in points.items()}
    return pa.table(stars | lists)


def command(*arguments: object, method: str = "ls") -> tuple[float, float]:
    """Its seconds, and the most gigabytes that it held."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "epicycle", "search", f"--method={method}", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        peak = 0
        while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(int(s.split()[1]) for s in status.splitlines() if "VmHWM" in s)])
            time.sleep(0.01)
    if process.returncode != 0:
        raise SystemExit(f"failed: {' '.join(line)}")
    return time.perf_counter() - started, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", type=int)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--layout", default="long")
    asked = parser.parse_args()
    describe_machine()

    each = asked.curves // FILES
    distinct = ztf(min(each, DISTINCT)).curves()
    curves = distinct[np.arange(each) % len(distinct)]
    one_device = asked.device.split(",")[0]
    (in_memory,) = seconds(lambda: ep.search(curves, "ls", RULE, device=one_device))
    print(f"in memory: {each / in_memory:,.0f} curves a second")

    with tempfile.TemporaryDirectory() as folder:
        first = Path(folder, "field.parquet")
        pq.write_table(table_of(curves, 0, asked.layout), first)
        options = [*RULE_OPTIONS, "--device", asked.device]
        for copies in sorted({1, asked.copies}):
            inputs = Path(folder, f"inputs-{copies}")
            inputs.mkdir()
            for number in range(FILES * copies):
                (inputs / f"{number}.parquet").hardlink_to(first)
            taken, memory = command(inputs, *options, "-o", f"{folder}/results-{copies}/")
            rate = each * FILES * copies / taken
            share = f"{rate * in_memory / each:.0%}"
            print(
                f"{each * FILES * copies:,} curves: {rate:,.0f} a second ({share}), {memory:.2f} GB"
            )

        small = Path(folder, "star.csv")
        np.savetxt(small, np.c_[curves[0].time, curves[0].value, curves[0].error], "%.6f", ",")
        (taken,) = seconds(lambda: command(small))
        print(f"one small file: {taken:.2f} s")


if __name__ == "__main__":
    main()
