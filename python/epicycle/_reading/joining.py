"""One curve for each star from several files: on one time scale, in one unit, in distinct bands."""

import copy
import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from epicycle._convert import Floats
from epicycle._curves import Curves
from epicycle._reading.errors import ReadError
from epicycle._reading.points import MAGNITUDES_PER_LOG, Indices, Reading
from epicycle._reading.sources import Held
from epicycle._reading.stars import roster_of, stars_in
from epicycle._reading.times import (
    MJD_ZERO,
    TimeSystem,
    at_barycentre,
    system_named,
    tdb_lead,
    typical_time,
)

FILES_PARTED_BY = " + "


def joined(sources: Sequence[Held], star_of_curve: Indices | None = None) -> Held:
    """`star_of_curve` has a number for each curve of each source in turn, if that is known."""
    if star_of_curve is None:
        star_of_curve = stars_in(list(map(roster_of, sources)))
    _, first, star = np.unique(star_of_curve, return_index=True, return_inverse=True)
    parts = [copy.copy(source.reading.curves) for source in sources]
    stars = np.split(star, np.cumsum([len(part) for part in parts])[:-1])
    info = Curves._concatenated(parts).info
    ra, dec = (_first_known(info[name].to_numpy(), star, len(first)) for name in ("ra", "dec"))

    systems = _share_times(parts, [(ra[own], dec[own]) for own in stars])
    _share_units(parts, sources)
    _name_bands(parts, sources)
    whole = Curves._concatenated(parts)
    curves, _ = whole._merged(star, whole.ids[first])
    curves.magnitudes = any(source.layout.magnitudes for source in sources) or whole.magnitudes

    members = pa.table({"star": star, "file": info["file"], "system": systems})
    lists = members.group_by("star", use_threads=False).aggregate(
        [("file", "list"), ("system", "list")]
    )
    lists = lists.sort_by("star")
    columns: dict[str, Any] = {
        "file": [FILES_PARTED_BY.join(dict.fromkeys(f)) for f in lists["file_list"].to_pylist()],
        "ra": ra,
        "dec": dec,
        "time_system": [_least_exact(labels) for labels in lists["system_list"].to_pylist()],
    }
    info = info.take(first)
    curves.info = pa.table({name: columns.get(name, info[name]) for name in info.column_names})
    dropped = sum((source.reading.dropped for source in sources), Counter[str]())
    taken = "; ".join(dict.fromkeys(source.columns for source in sources))
    times = ", ".join(dict.fromkeys(columns["time_system"]))
    return Held(Reading(curves, dropped, times), sources[0].layout, taken)


def _first_known(values: Floats, star: Indices, count: int) -> Floats:
    known = np.flatnonzero(np.isfinite(values))
    stars, first = np.unique(star[known], return_index=True)
    each = np.full(count, np.nan)
    each[stars] = values[known[first]]
    return each


def _file_of(part: Curves) -> str:
    return str(part.info["file"][0])


def _share_times(parts: list[Curves], positions: list[tuple[Floats, Floats]]) -> list[str]:
    """Puts the parts on one scale and zero if they differ. Returns each curve's system."""
    labels = [part.info["time_system"].to_pylist() for part in parts]
    systems = [
        {label: system_named(label).given(part.time) for label in set(own)}
        for part, own in zip(parts, labels, strict=True)
    ]
    filled = [own for part, own in zip(parts, systems, strict=True) if part.time.size]
    if len({system for own in filled for system in own.values()}) <= 1:
        return list(itertools.chain(*labels))

    shared: list[str] = []
    for part, own, by_label, (ra, dec) in zip(parts, labels, systems, positions, strict=True):
        times, after = part.time, np.array(own, object)
        for label, system in by_label.items() if part.time.size else ():
            if system.zero is None:
                raise ReadError(
                    f"{_file_of(part)} cannot be joined to the others, since its times (about"
                    f" {typical_time(part.time):.0f}) have no known zero; say it in the"
                    " column's name, as in HJD-2450000"
                )
            these = np.array(own) == label
            moved = these & np.isfinite(ra + dec) & (system.place == "")
            clock = part.time + tdb_lead(part.time, system.scale, system.zero)
            if moved.any():
                clock = np.where(
                    np.repeat(moved, part.lengths), at_barycentre(part, system, ra, dec), clock
                )
            times = np.where(
                np.repeat(these, part.lengths), clock + (system.zero - MJD_ZERO), times
            )
            after[these] = str(TimeSystem(system.place, "TDB", MJD_ZERO))
            after[moved] = str(TimeSystem("B", "TDB", MJD_ZERO))
        part.time = times
        shared += after.tolist()
    return shared


def _least_exact(labels: list[str]) -> str:
    return max(labels, key=lambda label: ["B", "H", "", None].index(system_named(label).place))


def _share_units(parts: list[Curves], sources: Sequence[Held]) -> None:
    """Fluxes on different scales become relative, and beside magnitudes, magnitudes."""
    kinds = {(source.layout.archive.name, bool(source.layout.magnitudes)) for source in sources}
    to_magnitudes = any(magnitudes for _, magnitudes in kinds)
    for part, source in zip(parts, sources, strict=True):
        if source.layout.magnitudes or not (len(kinds) > 1 or source.layout.archive.relative):
            continue
        level, unit = _levels(part)
        scale = (-MAGNITUDES_PER_LOG if to_magnitudes else 1.0) / unit
        part.value = (part.value - level) * scale + (0.0 if to_magnitudes else 1.0)
        part.error = None if part.error is None else part.error * np.abs(scale)


def _levels(part: Curves) -> tuple[Floats, Floats]:
    """For each point, its band's median, and the flux that counts as 100%.

    A difference flux has no level of its own, so it is taken to vary by at most a third.
    """
    curve = np.repeat(np.arange(len(part)), part.lengths)
    group = curve if part.band is None else curve * len(part.band_names) + part.band
    _, group, counts = np.unique(group, return_inverse=True, return_counts=True)
    middle = np.cumsum(counts) - counts + counts // 2

    def median(values: Floats) -> Floats:
        return np.asarray(values[np.lexsort((values, group))][middle][group])

    level = median(part.value)
    unit = np.maximum(np.abs(level), 3 * median(np.abs(part.value - level)))
    return level, np.where(unit > 0, unit, 1.0)


def _name_bands(parts: list[Curves], sources: Sequence[Held]) -> None:
    """Two surveys' bands are not the same. A file that names no band is one, with its own mean."""
    several = len({source.layout.archive.name for source in sources}) > 1
    for part, source in zip(parts, sources, strict=True):
        archive, path = source.layout.archive, Path(_file_of(part))
        if part.band is None:
            part.band = np.zeros(len(part.time), np.int32)
            part.band_names = (archive.name if archive.relative else str(path.with_suffix("")),)
        elif several:
            part.band_names = tuple(f"{archive.name or path.stem} {b}" for b in part.band_names)
