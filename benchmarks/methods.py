"""Every method on awkward shapes, and the main ones through C++, Python and the command.

    python benchmarks/methods.py cpu|gpu PROGRAM

PROGRAM is the `epicycle_benchmark` that is built with the tests.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import epicycle as ep
import pyarrow.parquet as pq
from common import ZTF_GRID, describe_machine, seconds
from epicycle import simulate
from sizes import BASELINE, curves_of
from survey import RULE_OPTIONS, command, table_of

MAIN = ["auto", "ls", "ls:nterms=3", "aov", "ce", "bls:bins=50"]
OTHERS = ["bls", "flexible", "mhf", "fpw", "pdm", "mf", "viterbi"]
# Each curve's points, the trials, and the sampling.
SHAPES = {
    "60 x 1e6": ([60], 10**6, "random"),
    "2e4 even x 1e5": ([20_000], 10**5, "even"),
    "2e3 clustered x 1e5": ([2000], 10**5, "clustered"),
    "1e6 x 100": ([10**6], 100, "random"),
    "2e3 of 60 x 100": ([60] * 2000, 100, "random"),
}
POINTS = 425
SECONDS_EACH = 2
ROUNDS = 2


def shapes(device: str) -> None:
    print("milliseconds for points x trials", *SHAPES, sep=" | ")
    jobs = [
        (curves_of(lengths, sampling), ep.Grid(1e-3, 1 / (5 * BASELINE), trials))
        for lengths, trials, sampling in SHAPES.values()
    ]
    for method in MAIN + OTHERS:
        calls = (partial(ep.search, curves, method, grid, device=device) for curves, grid in jobs)
        print(method, *(f"{1e3 * taken:,.0f}" for taken in seconds(*calls, repeats=1)), sep=" | ")


def rate_in_python(curves: ep.Curves, method: str, device: str) -> float:
    call = partial(ep.search, curves, method, ZTF_GRID, device=device)
    return len(curves) / seconds(call, repeats=1)[0]


def rates(curves: ep.Curves, method: str, device: str, program: str) -> list[float]:
    line = [program, device, *map(str, (len(curves), POINTS, POINTS)), method]
    native = float(subprocess.check_output(line).split()[0])
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(table_of(curves, 0, "long"), file := Path(folder, "field.parquet"))
        options = [*RULE_OPTIONS, "--device", device, "-o", f"{folder}/out.parquet"]
        taken, _ = command(file, *options, method=method)
    return [native, rate_in_python(curves, method, device), len(curves) / taken]


def interfaces(device: str, program: str) -> None:
    print("curves a second | C++ | Python | the command, from start to exit")
    threads = ep.system_info().threads
    for method in MAIN:
        first = rate_in_python(simulate.survey(threads, POINTS, POINTS).curves(), method, device)
        count = threads * max(1, round(SECONDS_EACH * first / threads))
        curves = simulate.survey(count, POINTS, POINTS).curves()
        best = map(max, *(rates(curves, method, device, program) for _ in range(ROUNDS)))
        print(method, *(f"{rate:,.1f}" for rate in best), sep=" | ")


if __name__ == "__main__":
    describe_machine()
    asked = "cuda" if sys.argv[1] == "gpu" else "cpu"
    shapes(asked)
    interfaces(asked, sys.argv[2])
