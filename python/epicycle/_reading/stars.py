"""Which curves of several files are one star."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epicycle._convert import Floats
from epicycle._reading.points import Indices
from epicycle._reading.sources import Held

MATCH_RADIUS = 2.0
"""Arcseconds."""


class Roster(NamedTuple):
    """What one file says of who its stars are."""

    ids: NDArray[Any]
    ra: Floats
    dec: Floats
    catalogue: str | None
    """Whose ids they are; None if they are only the file's name."""
    ids_per_band: bool


def roster_of(source: Held) -> Roster:
    layout, info = source.layout, source.reading.curves.info
    named = layout.id is not None or layout.notes.star is not None or layout.nested
    catalogue = layout.archive.name if named else None
    ra, dec = (np.asarray(info[name].to_numpy()) for name in ("ra", "dec"))
    return Roster(source.ids, ra, dec, catalogue, layout.archive.ids_per_band)


def stars_in(rosters: Sequence[Roster]) -> Indices:
    """For each curve of each file in turn, the index of the first curve of its star.

    Curves are one star if they share an id, or lie together on the sky and no catalogue tells them
    apart. If nothing then says that the files hold more than one star, they hold one.
    """
    ids = np.concatenate([roster.ids.astype(str) for roster in rosters])
    ra, dec = (np.concatenate([roster[k] for roster in rosters]) for k in (1, 2))
    catalogue = _catalogues(rosters)
    loose = np.repeat(
        [r.ids_per_band or r.catalogue is None for r in rosters], [len(r.ids) for r in rosters]
    )

    _, first, same_id = np.unique(ids, return_index=True, return_inverse=True)
    # Files of one name, such as lc.csv, are not one star if their coordinates say otherwise.
    namesake = np.where(
        _apart(ra, dec, first[same_id]) & loose, np.arange(len(ids)), first[same_id]
    )
    a, b = _neighbours(ra, dec)
    match = (catalogue[a] != catalogue[b]) | loose[a]
    star = components(len(ids), np.r_[np.arange(len(ids)), a[match]], np.r_[namesake, b[match]])

    one_each = len(np.unique(np.c_[catalogue, star], axis=0)) == len(np.unique(catalogue))
    one_place = len(np.unique(star[np.isfinite(ra + dec)])) <= 1
    return np.zeros_like(star) if one_each and one_place else star


def components(count: int, a: Indices, b: Indices) -> Indices:
    """The least index among those that the pairs (a, b) connect to each."""
    least = np.arange(count)
    while (least[a] != least[b]).any():
        lower = np.minimum(least[a], least[b])
        for end in (least[a], least[b]):
            np.minimum.at(least, end, lower)
        while (least[least] != least).any():
            least = least[least]
    return least


def _catalogues(rosters: Sequence[Roster]) -> Indices:
    """A code for each curve. Files' names count as a catalogue if any repeats, as OGLE's do."""
    names = Counter(str(roster.ids[0]) for roster in rosters if roster.catalogue is None)
    repeated = max(names.values(), default=0) > 1
    codes: dict[object, int] = {}
    each = [
        codes.setdefault(index if r.catalogue is None and not repeated else r.catalogue, len(codes))
        for index, r in enumerate(rosters)
    ]
    return np.repeat(each, [len(roster.ids) for roster in rosters])


def _separation(ra: Floats, dec: Floats, a: Any, b: Any) -> Floats:
    across = ((ra[a] - ra[b] + 180) % 360 - 180) * np.cos(np.radians(dec[a]))
    return np.asarray(3600 * np.hypot(across, dec[a] - dec[b]))


def _apart(ra: Floats, dec: Floats, other: Indices) -> NDArray[np.bool_]:
    return _separation(ra, dec, np.arange(len(ra)), other) > MATCH_RADIUS


def _neighbours(ra: Floats, dec: Floats) -> tuple[Indices, Indices]:
    """The pairs within the radius, from strips of declination sorted by right ascension."""
    located = np.flatnonzero(np.isfinite(ra + dec))
    radius = MATCH_RADIUS / 3600
    pairs = [np.empty((2, 0), np.int64)]
    # Strips overlap by half, and each is cut at two meridians, so every pair shares one.
    for shift, turn in ((0, 0), (0, 180), (radius, 0), (radius, 180)):
        strip, along = (dec[located] + shift) // (2 * radius), (ra[located] + turn) % 360
        order = np.lexsort((along, strip))
        points, strip, along = located[order], strip[order], along[order]
        reach = radius / np.maximum(np.cos(np.radians(dec[points])), 1e-6)
        near, gap = np.arange(len(points)), 1
        while (near := near[near + gap < len(points)]).size:
            near = near[
                (strip[near + gap] == strip[near])
                & (along[near + gap] - along[near] <= reach[near])
            ]
            pairs.append(np.stack([points[near], points[near + gap]]))
            gap += 1
    a, b = np.concatenate(pairs, axis=1)
    close = _separation(ra, dec, a, b) <= MATCH_RADIUS
    return a[close], b[close]
