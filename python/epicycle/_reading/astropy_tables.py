"""Astropy's tables as sheets, and the formats that it parses: FITS, VOTable, ECSV and IPAC."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from epicycle._convert import days, unit_of
from epicycle._reading.errors import ReadError
from epicycle._reading.sheet import Notes, Sheet
from epicycle._reading.text import decoded
from epicycle._reading.times import MJD_ZERO, TimeSystem, system_named


def parsed_sheet(content: bytes, kind: str) -> Sheet:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Archives bend the standards in ways that do no harm.
        try:
            return _fits_sheet(content) if kind == "fits" else sheet_of(_table_in(content, kind))
        except ReadError:
            raise
        except Exception as error:  # The parsers raise all kinds for a damaged file.
            raise ReadError(
                f"it is not a sound {kind.split('.')[-1].upper()} table: {error}"
            ) from None


def _table_in(content: bytes, kind: str) -> Any:
    if kind == "votable":
        from astropy.io.votable import parse

        return parse(io.BytesIO(content), verify="ignore").get_first_table().to_table(True)
    from astropy.io import ascii as text_tables

    # Gaia writes its flags as lists of "True" and "False", which as booleans all parse as true.
    lines = decoded(content).replace("bool[null]", "json").splitlines()
    return text_tables.read(lines, format=kind.removeprefix("ascii."), guess=False)


def _fits_sheet(content: bytes) -> Sheet:
    """Without astropy.table, whose import would take a fifth of a small file's second."""
    from astropy.io import fits

    with fits.open(io.BytesIO(content)) as units:
        tables = [u for u in units if isinstance(u, (fits.BinTableHDU, fits.TableHDU))]
        if not tables:
            raise ReadError("it is a FITS file without a table")
        table = next((each for each in tables if each.name == "LIGHTCURVE"), tables[0])
        notes = _notes_from({**table.header, **units[0].header}, table.columns.names)
        columns = {}
        for column in table.columns:
            values = np.asarray(table.data[column.name])
            blank = column.null is not None and values.dtype.kind in "iu"
            columns[column.name] = _arrow(
                np.ma.masked_equal(values, column.null) if blank else values
            )
            _note_unit(notes, column.name, column.unit)
    return Sheet(pa.table(columns), notes)


def sheet_of(table: Any) -> Sheet:
    notes = _notes_from(table.meta, table.colnames)
    columns = {}
    for name in table.colnames:
        column = table[name]
        if hasattr(column, "jd1"):
            columns[name] = pa.array(days(column, name))
            if hasattr(type(column), "now"):  # A Time. In these scales it is nearly always a BJD.
                scale = column.scale.upper()
                notes.systems[name] = TimeSystem(
                    "B" if scale in ("TDB", "TCB") else "", scale, MJD_ZERO
                )
        elif hasattr(column, "icrs"):
            if "ra" not in table.colnames:
                columns |= {"ra": column.icrs.ra.deg, "dec": column.icrs.dec.deg}
        else:
            mask = getattr(column, "mask", False)
            columns[name] = _arrow(
                np.ma.array(np.asarray(getattr(column, "unmasked", column)), mask=mask)
            )
            _note_unit(notes, name, unit_of(column))
    return Sheet(pa.table(columns), notes)


def _notes_from(header: Mapping[str, Any], names: list[str]) -> Notes:
    notes = Notes(star=str(header.get("OBJECT") or "").strip() or None)
    ra, dec = header.get("RA_OBJ"), header.get("DEC_OBJ")
    if isinstance(ra, (int, float)) and isinstance(dec, (int, float)):
        notes.position = (ra, dec)
    if "BJDREFI" in header:
        zero = float(header["BJDREFI"] + header.get("BJDREFF", header.get("BJDREFR", 0)))
        notes.systems = {n: TimeSystem("B", "TDB", zero) for n in names if n.lower() == "time"}
    return notes


def _note_unit(notes: Notes, name: str, unit: Any) -> None:
    system = system_named(str(unit))
    if system.place is not None:
        notes.systems.setdefault(name, system)
    elif unit and str(unit):
        notes.units[name] = unit


def _arrow(values: Any) -> pa.Array:
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(_arrow(values.ravel()), values.shape[1])
    if values.ndim > 2 or values.dtype.kind in "cV":
        return pa.nulls(len(values))
    mask, data = np.ma.getmaskarray(values), np.ma.getdata(values)
    if data.dtype.kind == "O":
        return _lists(data, mask)
    if data.dtype.kind == "S":
        data = np.char.decode(data, "utf-8", "replace")
    return pa.array(data.astype(data.dtype.newbyteorder("="), copy=False), mask=mask)


def _lists(cells: Any, mask: Any) -> pa.Array:
    """From cells that are each an array, a list or a string."""
    plain = [
        None if hidden else cell.tolist() if isinstance(cell, np.ndarray) else cell
        for cell, hidden in zip(cells, mask, strict=True)
    ]
    try:
        return pa.array(plain)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if cell is None else str(cell) for cell in plain])
