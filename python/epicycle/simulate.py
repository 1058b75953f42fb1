"""Seeded synthetic surveys, for trying things out and for benchmarks."""

from typing import NamedTuple

import numpy as np

from epicycle._convert import Floats
from epicycle._curves import Curves

_FIRST_NIGHT = 2458200.5
_YEAR = 365.25
_SEASON = 250


class Survey(NamedTuple):
    times: list[Floats]
    values: list[Floats]
    errors: list[Floats]
    periods: Floats
    """In days; NaN for the stars that do not vary."""

    def curves(self) -> Curves:
        return Curves(self.times, self.values, self.errors, magnitudes=True)


def survey(
    count: int, fewest: int = 50, most: int = 1500, seed: int = 0, baseline: float = 2000.0
) -> Survey:
    """Stars as a ground survey like ZTF sees them: by night, with a yearly gap.

    Lengths are log-uniform from `fewest` to `most` points, and errors differ tenfold. Every other
    star is periodic, with a second harmonic and a period between 45 minutes and a month.
    """
    rng = np.random.default_rng(seed)
    stars = Survey([], [], [], np.full(count, np.nan))
    days = np.arange(max(1, int(baseline)))
    for star in range(count):
        points = round(np.exp(rng.uniform(np.log(fewest), np.log(most))))
        nights = days[(days + rng.uniform(0, 365)) % _YEAR < _SEASON]
        nights = nights if nights.size else days  # A short survey is timed for the star's season.
        time = np.sort(rng.choice(nights, points) + rng.uniform(0.1, 0.4, points)) + _FIRST_NIGHT
        error = 0.01 * 10 ** rng.uniform(0, 1, points)
        frequency = 10 ** rng.uniform(-1.5, 1.5)
        amplitude = rng.uniform(0.03, 0.4) * (star % 2)
        phase = 2 * np.pi * (time - time[0]) * frequency
        signal = amplitude * (np.sin(phase) + 0.4 * np.sin(2 * phase + 1))
        stars.times.append(time)
        stars.values.append(17 + signal + error * rng.standard_normal(points))
        stars.errors.append(error)
        if amplitude:
            stars.periods[star] = 1 / frequency
    return stars
