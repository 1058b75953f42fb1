"""From a table's rows to curves: gathering each star's points, and dropping the bad ones."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epicycle import _core
from epicycle._convert import Floats, days, numbers
from epicycle._curves import Curves
from epicycle._reading import cells
from epicycle._reading.cells import Column, Locate
from epicycle._reading.columns import plain
from epicycle._reading.errors import ReadError, option
from epicycle._reading.layout import Layout, Measured
from epicycle._reading.sheet import LINE, is_list
from epicycle._reading.times import DATES, TimeSystem, at_barycentre, refuse_mixed_dates, unit_in

Indices = NDArray[np.int64]

MAGNITUDES_PER_LOG = 2.5 / np.log(10)


class Reading(NamedTuple):
    curves: Curves
    dropped: Counter[str]
    """How many points were left out, by reason."""
    times: str
    """What was done about the times, in words."""


class Rows(NamedTuple):
    """A table in which each curve's rows lie together."""

    table: pa.Table
    starts: Indices
    """Each curve's first row, and then the number of rows."""
    ids: NDArray[Any]
    locate: Locate


def locator(table: pa.Table, first_row: int = 0) -> Locate:
    if LINE in table.column_names:
        return lambda row: f"line {table[LINE][row]}"
    return lambda row: f"row {first_row + row + 1}"


def grouped(table: pa.Table, layout: Layout, name: str | int) -> tuple[Rows, bool]:
    """The rows by id, wherever they lay, and whether the id column was of any use."""
    locate, count = locator(table), table.num_rows
    if layout.id is not None and count > 0:
        labels, kept = table[layout.id], None
        if layout.archive.unmatched:
            matched = pc.not_equal(cells.to_labels(labels).cast(pa.string()), "0").fill_null(False)
            kept = np.flatnonzero(matched.to_numpy())
            labels = labels.take(kept)
        codes, ids = cells.to_codes(labels, layout.id, locate)
        numbers_rows = len(ids) == count > 1 and not layout.nested and not layout.archive.name
        if len(ids) > 0 and not numbers_rows:
            order = np.argsort(codes, kind="stable") if (codes[1:] < codes[:-1]).any() else None
            if kept is not None and kept.size < count:
                order = kept if order is None else kept[order]
            starts = np.concatenate([[0], np.cumsum(np.bincount(codes))])
            rows = Rows(table, starts, ids.to_numpy(zero_copy_only=False), locate)
            if order is not None:
                rows = rows._replace(table=table.take(order), locate=lambda row: locate(order[row]))
            return rows, True
    if layout.nested and count != 1:
        return Rows(table, np.arange(count + 1), np.arange(count), locate), False
    return Rows(table, np.array([0, count]), np.array([layout.notes.star or name]), locate), False


def to_curves(rows: Rows, layout: Layout, file: str | None) -> Reading:
    curves, flagged = _gathered(rows, layout)
    curves.magnitudes = layout.magnitudes
    curves, dropped = _cleaned(curves, flagged, layout)
    ra, dec = (_coordinate(rows, layout, role) for role in ("ra", "dec"))
    time = layout.series[0].time
    refuse_mixed_dates(curves, time)
    system = layout.system
    if system.place is None and cells.holds_dates(_values_of(rows.table[time])):
        system = DATES
    systems, times = _correct_times(curves, system.given(curves.time), ra, dec, layout)
    info = {} if file is None else {"file": pa.repeat(file, len(curves))}
    info |= {"ra": ra, "dec": dec, "time_system": systems}
    for name in layout.keep:
        label = name if name not in ("file", "ra", "dec", "time_system") else f"input_{name}"
        info[label] = cells.as_written(_first_of_each(rows, name))
    curves.info = pa.table(info)
    return Reading(curves, +dropped, times)


def _values_of(column: Column) -> Column:
    return pc.list_flatten(column) if is_list(column.type) else column


def _lengths(lists: Column) -> Indices:
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy(), np.int64)


class _Points:
    """A series' columns with a value for each point, whether rows hold points or lists."""

    def __init__(self, rows: Rows, series: Measured) -> None:
        self._rows, self._time = rows, series.time
        self.offsets, self.locate = rows.starts, rows.locate
        self._lengths = None
        if is_list(rows.table[series.time].type):
            self._lengths = _lengths(rows.table[series.time])
            ends = np.cumsum(self._lengths)
            self.offsets = np.concatenate([[0], ends])[rows.starts]
            self.locate = lambda point: rows.locate(int(np.searchsorted(ends, point, "right")))

    def __getitem__(self, name: str) -> Column:
        column, wanted = self._rows.table[name], self._lengths
        if wanted is None:
            return column
        if not is_list(column.type):
            return column.take(np.repeat(np.arange(len(column)), wanted))
        own, values = _lengths(column), pc.list_flatten(column)
        if np.array_equal(own, wanted):
            return values
        if (clash := (own != wanted) & (own > 0) & (wanted > 0)).any():
            row = int(clash.argmax())
            raise ReadError(
                f"{self._rows.locate(row)} has {wanted[row]} values in {self._time}"
                f" but {own[row]} in {name}"
            )
        # Some rows have no list at all in one column or the other.
        shift = (np.cumsum(own) - own) - (np.cumsum(wanted) - wanted)
        places = np.repeat(shift, wanted) + np.arange(wanted.sum())
        return values.take(pa.array(places, mask=np.repeat(own == 0, wanted)))

    def codes(self, name: str) -> tuple[NDArray[np.int32], list[Any]]:
        column = self._rows.table[name]
        if self._lengths is None or is_list(column.type):
            codes, labels = cells.to_codes(self[name], name, self.locate)
            return codes, labels.to_pylist()
        codes, labels = cells.to_codes(column, name, self._rows.locate)
        return np.repeat(codes, self._lengths), labels.to_pylist()


def _series(rows: Rows, series: Measured, layout: Layout) -> tuple[Curves, NDArray[np.bool_]]:
    points = _Points(rows, series)
    columns = {name: points[name] for name in series[:3] if name is not None}
    commas = cells.has_decimal_commas(list(columns.values()))
    flat = {
        name: cells.to_numbers(column, name, points.locate, decimal_commas=commas)
        for name, column in columns.items()
    }
    time, value, error = _in_common_units(flat, series, layout.notes.units)
    for blank in layout.archive.blanks:
        value = np.where((value == blank) | (blank != 0 and error == blank), np.nan, value)
    if error is not None and plain(series.error or "").endswith("fluxovererror"):
        with np.errstate(all="ignore"):
            error = (MAGNITUDES_PER_LOG if layout.magnitudes else value) / error
    if error is not None and layout.archive.usual_error is not None:
        error = np.where(error > 0, error, layout.archive.usual_error)

    curves = Curves.from_offsets(points.offsets, time, value, error, ids=rows.ids)
    if series.band is not None:
        curves.band, curves.band_names = np.zeros(len(time), np.int32), (series.band,)
    elif layout.band is not None and not cells.is_blank(_values_of(rows.table[layout.band])):
        codes, labels = points.codes(layout.band)
        names = sorted(labels)
        place = np.array([names.index(label) for label in labels], np.int32)
        curves.band, curves.band_names = place[codes], tuple(names)
    flagged = np.zeros(len(time), bool)
    for flag in series.flags:
        flagged |= cells.to_flags(points[flag.column], flag.column, flag.codes, points.locate)
    return curves, flagged


def _in_common_units(
    flat: dict[str, Floats], series: Measured, units: dict[str, Any]
) -> tuple[Floats, Floats, Floats | None]:
    time, value, error = flat[series.time], flat[series.value], flat.get(series.error or "")
    if unit := _other_than_days(series.time, units):
        time = days(time * unit, f"column {series.time}")
    own, of_value = units.get(series.error or ""), units.get(series.value)
    if own and of_value and str(own) != str(of_value) and _unit(own) and _unit(of_value):
        error = numbers(error * _unit(own), f"column {series.error}", _unit(of_value))
    return time, value, error


def _other_than_days(time: str, units: dict[str, Any]) -> Any:
    """The unit of that column, or None."""
    stated = units.get(time) or unit_in(time) or "d"
    return None if str(stated) == "d" else _unit(stated)


def _unit(unit: Any) -> Any:
    """None for what archives write in place of a unit."""
    from astropy.units import Unit, UnrecognizedUnit

    parsed = Unit(unit, parse_strict="silent")
    return None if isinstance(parsed, UnrecognizedUnit) else parsed


def _gathered(rows: Rows, layout: Layout) -> tuple[Curves, NDArray[np.bool_]]:
    bands, flags = zip(*(_series(rows, series, layout) for series in layout.series), strict=True)
    if len(bands) == 1:
        return bands[0], flags[0]
    star = np.tile(np.arange(len(rows.ids)), len(bands))
    merged, order = Curves._concatenated(bands)._merged(star, rows.ids)
    return merged, np.concatenate(flags)[order]


def _cleaned(
    curves: Curves, flagged: NDArray[np.bool_], layout: Layout
) -> tuple[Curves, Counter[str]]:
    dropped: Counter[str] = Counter()
    bad = np.zeros(len(flagged), bool)

    def drop(reason: str, these: NDArray[np.bool_]) -> None:
        if these.any():
            dropped[reason] += int(np.count_nonzero(these & ~bad))
            bad[...] |= these

    if wanted := layout.options.get("bands"):
        others = np.array([str(name) not in wanted for name in curves.band_names])
        drop("in other bands", np.ones_like(bad) if curves.band is None else others[curves.band])
    drop("without a measurement", ~(np.isfinite(curves.time) & np.isfinite(curves.value)))
    drop("flagged", flagged)
    curves = curves._without(bad)

    if curves.error is not None:
        usable = (curves.error > 0) & (curves.error < np.inf)
        if not usable.any():  # The column is only a placeholder.
            curves.error = None
        elif not usable.all():
            curves = curves._with_errors_supplied()
            assert curves.error is not None
            bad = ~((curves.error > 0) & (curves.error < np.inf))
            dropped["without an error"] = int(np.count_nonzero(bad))
            curves = curves._without(bad)
    if not layout.options.get("keep_outliers"):
        outliers = _core.gross_outliers(curves._to_core())
        dropped["gross outliers"] = outliers.size
        bad = np.zeros(len(curves.time), bool)
        bad[outliers] = True
        curves = curves._without(bad)
    return curves, dropped


def _first_of_each(rows: Rows, name: str) -> Column:
    column = rows.table[name]
    if len(column) == 0:
        return pa.chunked_array([pa.nulls(len(rows.ids), _values_of(column).type)])
    column = column.take(rows.starts[:-1])
    if not is_list(column.type):
        return column
    lengths = _lengths(column)
    return _values_of(column).take(pa.array(np.cumsum(lengths) - lengths, mask=lengths == 0))


def _coordinate(rows: Rows, layout: Layout, role: str) -> Floats:
    source = getattr(layout, role)
    if not isinstance(source, str):
        return np.full(len(rows.ids), np.nan if source is None else float(source))
    degrees = cells.to_degrees(_first_of_each(rows, source), role)
    unit = layout.notes.units.get(source)
    if str(unit) in ("rad", "hourangle"):
        degrees = degrees * (15 if str(unit) == "hourangle" else 180 / np.pi)
    return np.where(np.abs(degrees) <= (360 if role == "ra" else 90), degrees, np.nan)


def _correct_times(
    curves: Curves, system: TimeSystem, ra: Floats, dec: Floats, layout: Layout
) -> tuple[pa.Array, str]:
    """Moves observatory times to the barycentre. Returns each curve's system, and an account."""
    located = np.isfinite(ra + dec)
    # A plain "time" may be corrected already, so only coordinates given for the purpose count.
    asked = "ra" in layout.options and "time_system" not in layout.options
    if system.place is None and asked and located.any():
        system = system._replace(place="")
    if system.place == "" and system.zero is None and asked and located.any() and curves.time.size:
        raise ReadError(
            "the times cannot be corrected to the barycentre without their zero point; give it"
            f" as in JD-2450000 with {option('time_system')}"
        )
    if system.place != "" or system.zero is None or not located.any():
        account = str(system)
        if system.place is None:
            unit = _other_than_days(layout.series[0].time, layout.notes.units)
            account = f"converted from {unit} to days" if unit else "as given"
        if system.place == "":
            account += ", not corrected to the barycentre" + " for want of coordinates" * (
                not located.any()
            )
        return pa.repeat(str(system), len(curves)), account
    curves.time = at_barycentre(curves, system, ra, dec)
    corrected = TimeSystem("B", "TDB", system.zero)
    labels = pa.array([str(system), str(corrected)]).take(located.astype(np.int8))
    return labels, f"corrected to {corrected}"
