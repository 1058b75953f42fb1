"""Time systems, and the correction from the observatory to the barycentre."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from epicycle import _core
from epicycle._convert import Floats
from epicycle._reading.errors import ReadError

if TYPE_CHECKING:
    from epicycle._curves import Curves

MJD_ZERO = 2400000.5
_SECOND = 1 / 86400
_FULL_DATES = (2_342_000, 2_525_000)  # Julian dates from 1700 to 2200.
_SHORT_DATES = (15_000, 90_000)  # MJDs from 1900 to 2105.

# Cubics between knots four days apart are good to a millisecond.
_KNOT_DAYS = 4.0
_BLOCK_DAYS = 256

Place = Literal["B", "H", ""]
"""Where the light is timed: the barycentre, the Sun or the observatory."""


class TimeSystem(NamedTuple):
    """None stands for what is not known."""

    place: Place | None = None
    scale: str = "UTC"
    zero: float | None = None
    """The Julian date of time 0."""

    def __str__(self) -> str:
        if self.place is None:
            return "unknown"
        zero = " - ?" if self.zero is None else f" - {self.zero:.12g}" if self.zero else ""
        return f"{self.place}JD_{self.scale}{zero}"

    def given(self, times: Floats) -> TimeSystem:
        """With the zero that the size of the times gives away."""
        typical = typical_time(times)
        if _FULL_DATES[0] < typical < _FULL_DATES[1]:
            return self._replace(zero=0.0)
        if self.zero is None and _SHORT_DATES[0] < typical < _SHORT_DATES[1]:
            # A "JD" of five digits has lost its 24; a plain "time" of that size is an MJD.
            guesses = {"": 2400000.0, None: MJD_ZERO}
            return self._replace(zero=guesses.get(self.place))
        return self if self.zero else self._replace(zero=None)


DATES = TimeSystem("", "UTC", MJD_ZERO)
_UNITS = {
    "ms": "ms|milliseconds?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
    "yr": "yrs?|years?",
}
_ZEROS = {"btjd": 2457000.0, "bkjd": 2454833.0}


def typical_time(times: Floats) -> float:
    sample = times[:: max(1, len(times) // 1000)]
    finite = sample[np.isfinite(sample)]
    return float(np.sort(finite)[finite.size // 2]) if finite.size else np.nan


def system_named(name: str) -> TimeSystem:
    """From a column's name or unit, or from a system's own `str`."""
    text = name.lower()
    kind = re.search(r"b[tk]jd|[bh]m?jd|m[bh]?jd|jd|julian", text)
    if kind is None:
        return TimeSystem()
    place: Place = "B" if "b" in kind[0] else "H" if "h" in kind[0] else ""
    scale = re.search(r"tdb|tcb|utc|tai|tt\b", text)
    offset = re.search(r"24\d{5}(\.\d+)?", text)
    zero = float(offset[0]) if offset else MJD_ZERO if "m" in kind[0] else _ZEROS.get(kind[0])
    return TimeSystem(place, scale[0].upper() if scale else "TDB" if place == "B" else "UTC", zero)


def unit_in(text: str) -> str | None:
    """The unit of time that a column's name has in brackets, or that a cell consists of."""
    for unit, spellings in _UNITS.items():
        if re.search(rf"(?i)[(\[]\s*({spellings})\s*[)\]]|^({spellings})$", text):
            return unit
    return None


def refuse_mixed_dates(curves: Curves, column: str) -> None:
    """Too many of the other kind to have been dropped as strays."""
    times = curves.time
    if times.size == 0 or not times.min() < _SHORT_DATES[1] < _FULL_DATES[0] < times.max():
        return
    full = (times > _FULL_DATES[0]) & (times < _FULL_DATES[1])
    if not np.all(full | (times < _SHORT_DATES[1])):
        return
    counts = np.diff(np.searchsorted(np.flatnonzero(full), curves.offsets))
    if (mixed := (counts > 0) & (counts < curves.lengths)).any():
        raise ReadError(
            f"column {column} mixes full Julian dates with shorter ones, such as MJDs, for"
            f" {curves.ids[mixed.argmax()]}; give them all one zero"
        )


def tdb_lead(times: Floats, scale: str, zero: float) -> Floats | float:
    """The days by which TDB is ahead of a scale. TT stands in for it, to 2 ms."""
    import erfa

    if scale == "TCB":
        return np.asarray(-erfa.ELB * (times + (zero - erfa.DJM0 - erfa.DJM77)))
    if scale != "UTC":
        return float(erfa.TTMTAI * _SECOND) if scale == "TAI" else 0.0
    leaps = erfa.leap_seconds.get()
    starts = sum(erfa.cal2jd(leaps["year"], leaps["month"], 1)) - zero
    leads = (np.concatenate([[0], leaps["tai_utc"]]) + erfa.TTMTAI) * _SECOND
    first, last = np.searchsorted(starts, [times.min(), times.max()], side="right")
    return np.asarray(leads[first if first == last else np.searchsorted(starts, times, "right")])


def at_barycentre(curves: Curves, system: TimeSystem, ra: Floats, dec: Floats) -> Floats:
    """The times as BJD_TDB from the same zero, for the curves that have coordinates.

    The observatory is taken to be at the Earth's centre, which is at most 21 ms off.
    """
    assert system.zero is not None
    if curves.time.size == 0:
        return curves.time
    lead = tdb_lead(curves.time, system.scale, system.zero)
    located = np.isfinite(ra + dec)
    times = curves.time + (lead if located.all() else lead * np.repeat(located, curves.lengths))
    span = np.clip([times.min() + system.zero, times.max() + system.zero], *_FULL_DATES)
    first, last = (span // _BLOCK_DAYS).astype(int)
    states = np.concatenate([_earth_in(block) for block in range(first, last + 2)])
    start = first * _BLOCK_DAYS - system.zero
    _core.add_light_travel_time(curves._to_core(), ra, dec, start, _KNOT_DAYS, states, times)
    return times


@functools.cache
def _earth_in(block: int) -> Floats:
    import erfa

    # The ufunc, because the wrapper warns before 1900, where the model still serves for this.
    _, earth, _ = erfa.ufunc.epv00(block * _BLOCK_DAYS, np.arange(0, _BLOCK_DAYS, _KNOT_DAYS))
    return np.asarray(np.hstack([earth["p"], earth["v"]]) * erfa.AULT * _SECOND)
