"""Which columns of a sheet make its curves: from the options, the archive and the usual names."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from epicycle._reading import columns
from epicycle._reading.archives import ARCHIVES, GENERIC, Archive, Flag, Series
from epicycle._reading.cells import degrees_in
from epicycle._reading.columns import Names
from epicycle._reading.errors import ReadError, option
from epicycle._reading.options import ReadOptions
from epicycle._reading.sheet import LINE, Notes, Sheet, is_list
from epicycle._reading.times import TimeSystem, system_named


class Measured(NamedTuple):
    """The columns of one series of points."""

    time: str
    value: str
    error: str | None
    flags: tuple[Flag, ...]
    band: str | None = None
    """The name of its band, if it is one of several side by side."""


@dataclass(frozen=True)
class Layout:
    archive: Archive
    series: tuple[Measured, ...]
    band: str | None
    id: str | None
    ra: str | float | None
    """A column, or the value for every curve."""
    dec: str | float | None
    keep: tuple[str, ...]
    nested: bool
    """A row holds lists of points, and not one point."""
    magnitudes: bool | None
    """False for fluxes, and None for anything else."""
    system: TimeSystem
    notes: Notes
    options: ReadOptions

    def names(self) -> list[str]:
        """Every column that is needed."""
        used = [self.band, self.id, self.ra, self.dec, *self.keep]
        for series in self.series:
            used += [*series[:3], *(flag.column for flag in series.flags)]
        return list(dict.fromkeys(name for name in used if isinstance(name, str)))

    def __str__(self) -> str:
        roles: dict[str, Any] = {
            role: "/".join(dict.fromkeys(getattr(series, role) or "" for series in self.series))
            for role in ("time", "value", "error")
        }
        roles |= {"band": self.band, "id": self.id, "ra": self.ra, "dec": self.dec}
        taken = ", ".join(
            f"{r}={name}" for r, name in roles.items() if isinstance(name, str) and name.strip("/")
        )
        return f"{self.archive.name} columns {taken}".lstrip()


def layout_of(sheet: Sheet, options: ReadOptions, file_name: str = "") -> Layout:
    lists = {field.name for field in sheet.schema if is_list(field.type)}
    names: Names = {
        name: columns.plain(name.rpartition(".")[2] if name in lists else name)
        for name in sheet.schema.names
        if name != LINE
    }
    archive = _archive_of(names, sheet.notes, file_name)
    if not sheet.notes.header:
        names = _by_position(names, archive, options)
    chooser = _Chooser(names, lists, archive, options)
    series = chooser.series()
    time, value = series[0].time, series[0].value
    position = sheet.notes.position or (None, None)
    ra, dec = (chooser.coordinate(*pair) for pair in zip(("ra", "dec"), position, strict=True))
    return Layout(
        archive=archive,
        series=series,
        band=None if series[0].band else chooser.column("band"),
        id=chooser.column("id"),
        ra=None if dec is None else ra,
        dec=None if ra is None else dec,
        keep=tuple(str(columns.asked_for(names, "keep", n)) for n in options.get("keep") or ()),
        nested=time in lists,
        magnitudes=columns.holds_magnitudes(names[value], str(sheet.notes.units.get(value))),
        system=_system(time, names[time], archive, sheet.notes, options),
        notes=sheet.notes,
        options=options,
    )


def _archive_of(names: Names, notes: Notes, file_name: str) -> Archive:
    present = set(names.values())
    for archive in ARCHIVES:
        if not notes.header:
            if archive.first_row and re.search(
                archive.first_row, f"{file_name}\n{notes.first_row}"
            ):
                return archive
        elif archive.signs and all(present.intersection(sign.split()) for sign in archive.signs):
            return archive
    return GENERIC


def _by_position(names: Names, archive: Archive, options: ReadOptions) -> Names:
    """Plain names for columns that have only numbers."""
    if archive.positions:
        known = {str(n): columns.plain(name) for n, name in enumerate(archive.positions, 1)}
        return {name: known.get(name, "") for name in names}
    roles = [role for role in ("time", "value", "error") if role not in options]
    taken = {options.get(role) for role in ("time", "value", "error", "band", "id")}
    free = [name for name in names if name not in taken]
    guessed = dict(zip(free, roles, strict=False)) if len(free) <= len(roles) else {}
    if {"time", "value"}.intersection(roles) - set(guessed.values()):
        raise ReadError(
            f"there is no header, and {len(names)} column(s), not time, value and error;"
            " give their numbers with --time, --value and --error (time=, value=, error= in Python)"
        )
    return {name: guessed.get(name, "") for name in names}


def _system(
    time: str, plain: str, archive: Archive, notes: Notes, options: ReadOptions
) -> TimeSystem:
    if asked := options.get("time_system"):
        system = system_named(asked)
        if system.place is None and asked.lower() != "unknown":
            raise ReadError(
                f"{option('time_system')} takes unknown, or a kind of Julian date such as MJD,"
                f" JD_UTC, HJD-2450000 or BJD_TDB, not {asked!r}"
            )
        return system
    if time in notes.systems:
        return notes.systems[time]
    named = system_named(time if notes.header else plain)
    return archive.system if archive.system and not (named.place and notes.header) else named


class _Chooser:
    def __init__(
        self, names: Names, lists: set[str], archive: Archive, options: ReadOptions
    ) -> None:
        self._all, self._lists, self._archive, self._options = names, lists, archive, options
        self._free = dict(names)
        self._asked = {
            role: columns.asked_for(names, role, str(options[role]))
            for role in ("time", "value", "error", "band", "id")
            if role in options
        }
        for name in self._asked.values():
            self._free.pop(name or "", None)
        self._nest: str | None = None

    def series(self) -> tuple[Measured, ...]:
        side_by_side = self._archive.series
        if "value" not in self._asked and (
            found := tuple(filter(None, map(self._band, side_by_side)))
        ):
            return found
        value = self._asked.get("value")
        own = next((s for s in side_by_side if value and self._all[value][:2] == s.value[:2]), None)
        time = self._time(own.time if own else self._archive.time)
        value = self._required("value", self.column("value"))
        flags = self._flags(own.flags if own else ())
        return (Measured(time, value, self._error(value), flags),)

    def column(self, role: str, described: str | None = None) -> str | None:
        if role in self._asked:
            return self._asked[role]
        described = getattr(self._archive, role) if described is None else described
        candidates = self._candidates(role)
        if described is None:
            return columns.usual(candidates, role)
        return columns.first_of(candidates, role, described.split())

    def coordinate(self, role: str, from_header: float | None) -> str | float | None:
        if role in self._options:
            asked = str(self._options[role])  # type: ignore[literal-required]
            if not re.match(r"[-+−]?[\d.]", asked):
                return columns.asked_for(self._all, role, asked)
            return degrees_in(asked, role)
        scalars = {name: short for name, short in self._free.items() if name not in self._lists}
        try:
            found = columns.usual(scalars, role) or columns.usual(self._candidates(role), role)
        except ReadError:  # Two spellings of one position; either serves.
            found = next(name for name in scalars if columns.usual({name: scalars[name]}, role))
        return from_header if found is None else found

    def _band(self, band: Series) -> Measured | None:
        time = self._time(band.time, required=False)
        value = columns.first_of(self._candidates("value"), "value", band.value.split())
        if not time or not value:
            return None
        return Measured(
            time, value, self.column("error", band.error), self._flags(band.flags), band.band
        )

    def _time(self, described: str | None, *, required: bool = True) -> str:
        """Lists of times come before a time for the whole row, and settle where the rest is."""
        time = self._asked.get("time")
        patterns = described.split() if described else None
        for in_lists in (True, False):
            pool = {n: short for n, short in self._free.items() if (n in self._lists) == in_lists}
            time = time or (
                columns.first_of(pool, "time", patterns)
                if patterns
                else columns.usual(pool, "time")
            )
        if time in self._lists:
            self._nest = time.rpartition(".")[0]
        return self._required("time", time) if required else time or ""

    def _error(self, value: str) -> str | None:
        if "error" in self._asked:
            return self._asked["error"]
        if self._archive.error and "value" not in self._asked:
            return self.column("error")
        flags = {flag.column for flag in self._archive.flags}
        pool = {n: s for n, s in self._candidates("error").items() if s not in flags and n != value}
        if columns.is_magnitude(self._all[value]):
            ratio = re.sub("mag$", "fluxovererror", self._all[value])
            if found := [name for name, short in pool.items() if short == ratio]:
                return found[0]
        return columns.error_of(pool, self._all[value])

    def _flags(self, more: tuple[Flag, ...]) -> tuple[Flag, ...]:
        if self._options.get("keep_flagged"):
            return ()
        pool = self._candidates("flag")
        return tuple(
            flag._replace(column=name)
            for flag in self._archive.flags + more
            for name, short in pool.items()
            if short == flag.column
        )

    def _candidates(self, role: str) -> Names:
        def fits(name: str) -> bool:
            if name not in self._lists:
                return self._nest is None or role not in ("value", "error")
            return role != "id" and name.rpartition(".")[0] == self._nest

        fitting = {name: short for name, short in self._free.items() if fits(name)}
        # A name in the nest hides the same name outside it.
        inner = {short for name, short in fitting.items() if name in self._lists}
        return {n: short for n, short in fitting.items() if n in self._lists or short not in inner}

    def _required(self, role: str, name: str | None) -> str:
        if name is None:
            raise ReadError(
                f"no column has a usual name for the {role}; choose it with {option(role)} from:"
                f" {', '.join(self._all)}"
            )
        return name
