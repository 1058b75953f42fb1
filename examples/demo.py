"""Simulates a small survey, searches it, and prints the periods recovered and the speed."""

import time

import epicycle as ep
import numpy as np
from epicycle import simulate

system = ep.system_info()
where = (
    system.gpus[0].name
    if system.gpus
    else f"{system.threads} CPU threads ({system.instruction_set})"
)
stars = simulate.survey(10_000 if system.gpus else 400, seed=1)
curves = stars.curves()
grid = ep.Grid(start=0.001, step=1 / 6000, size=1_727_994)  # Periods from 5 minutes to 1,000 days.
print(f"Searching {len(curves):,} light curves at {grid.size:,} frequencies on {where}\n")

ep.search(curves[:1], "ls", grid)  # The first call starts the device.
started = time.perf_counter()
found = ep.search(curves, "ls", grid, progress=True)
seconds = time.perf_counter() - started

variable = np.flatnonzero(np.isfinite(stars.periods))
print("star  points  true period  found period  power")
for star in variable[:8]:
    print(
        f"{star:4}  {found.points[star]:6}  {stars.periods[star]:11.6f}"
        f"  {found.period[star, 0]:12.6f}  {found.score[star, 0]:5.3f}"
    )

peak_width = 1 / 2000
recovered = np.abs(found.frequency[variable, 0] - 1 / stars.periods[variable]) < peak_width
print(f"\nRecovered {recovered.sum():,} of {len(variable):,} periods")
print(f"{seconds:.2f} s: {len(curves) / seconds:,.0f} curves a second")
