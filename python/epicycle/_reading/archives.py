"""How each archive names its columns and marks its bad points.

Names are as `columns.plain` leaves them. Where several are parted by spaces, the first that a file
has is taken. A role that is not described is found by the usual names.
"""

from typing import NamedTuple

from epicycle._reading.times import TimeSystem


class Flag(NamedTuple):
    """Marks the points where a column, if the file has it, is not zero or false."""

    column: str
    codes: str = ""
    """Or where it holds one of these."""


class Series(NamedTuple):
    """One band, where a table has several side by side."""

    band: str
    time: str
    value: str
    error: str
    flags: tuple[Flag, ...] = ()


class Archive(NamedTuple):
    name: str
    signs: tuple[str, ...] = ()
    """A table is this archive's if, for each of these, it has one of the columns named."""
    time: str | None = None
    value: str | None = None
    error: str | None = None
    band: str | None = None
    id: str | None = None
    """An empty string says that there is none, whatever the columns are called."""
    series: tuple[Series, ...] = ()
    flags: tuple[Flag, ...] = ()
    system: TimeSystem | None = None
    """Where the time column's name does not say."""
    blanks: tuple[float, ...] = ()
    """Values or errors that mean there is no measurement."""
    usual_error: float | None = None
    """For the points that have none."""
    unmatched: bool = False
    """Rows without an id, or with 0, belong to no star."""
    ids_per_band: bool = False
    """One star has several ids."""
    relative: bool = False
    """Each file has a flux scale of its own."""
    first_row: str = ""
    """Recognises a file without a header, by a pattern for its name, a newline and its first
    row with tabs..."""
    positions: tuple[str, ...] = ()
    """...and then these are its columns."""


_GAIA_TIME = TimeSystem("B", "TCB", 2455197.5)


def _gaia_band(band: str, prefix: str, time: str) -> Series:
    rejected = Flag(f"variabilityflag{band.lower()}reject")
    return Series(band, time, f"{prefix}mag", f"{prefix}fluxovererror", (rejected,))


_RUBIN_FLAGS = (
    "psffluxflag",
    "invalidpsfflag",
    "pixelflagsbad",
    "pixelflagscrcenter",
    "pixelflagssaturatedcenter",
    "pixelflagssuspectcenter",
    "pixelflagsinterpolatedcenter",
    "pixelflagsnodatacenter",
)
_AAVSO_COLUMNS = (
    "JD,Magnitude,Uncertainty,HQuncertainty,Band,Observer Code,Comment Code(s),Comp Star 1,"
    "Comp Star 2,Charts,Comments,Transformed,Airmass,Validation Flag,Cmag,Kmag,HJD,Star Name"
)

GENERIC = Archive("")
ARCHIVES = (
    Archive(
        "Kepler/TESS",
        signs=("pdcsapflux kspsapflux sapflux",),
        value="pdcsapflux kspsapflux detflux sapflux",
        id="",
        flags=(Flag("quality"), Flag("sapquality")),
        system=TimeSystem("B", "TDB"),
        blanks=(0.0,),
        relative=True,
    ),
    Archive(
        "ZTF",
        signs=("catflags", "oid objectid filtercode filterid hmjd"),
        flags=(Flag("catflags"),),
        ids_per_band=True,
    ),
    # Gaia is read in magnitudes, since only in those do its bands vary by similar amounts.
    Archive(
        "Gaia",
        signs=("gtransittime", "gtransitmag"),
        id="sourceid",
        series=(
            _gaia_band("G", "gtransit", "gtransittime"),
            _gaia_band("BP", "bp", "bpobstime"),
            _gaia_band("RP", "rp", "rpobstime"),
        ),
        flags=(Flag("rejectedbyphotometry"),),
        system=_GAIA_TIME,
    ),
    Archive(
        "Gaia",
        signs=("transitid rejectedbyvariability", "time", "fluxovererror"),
        value="mag flux",
        error="fluxovererror",
        id="sourceid",
        flags=(Flag("rejectedbyphotometry"), Flag("rejectedbyvariability")),
        system=_GAIA_TIME,
    ),
    Archive("Gaia Alerts", signs=("averagemag",), value="averagemag"),
    Archive(
        "Rubin",
        signs=("psfflux psflux", "midpointmjdtai midpointtai expmidptmjd"),
        time="midpointmjdtai midpointtai expmidptmjd",
        value="psfflux psflux",
        band="band filtername",
        id="diaobjectid objectid",
        flags=tuple(map(Flag, _RUBIN_FLAGS)),
        system=TimeSystem("", "TAI", 2400000.5),
        unmatched=True,
    ),
    Archive(
        "ASAS-SN",
        signs=("camera limit", "fluxerr fluxerror", "magerr magerror"),
        flags=(Flag("quality", codes="B"),),
        blanks=(99.99, 99.999),
    ),
    # ATLAS's magnitudes are of a difference flux, and turn negative with it.
    Archive("ATLAS", signs=("ujy", "dujy"), value="ujy", band="f", id="", flags=(Flag("err"),)),
    Archive("Catalina", signs=("masterid", "blend"), id="masterid"),
    Archive(
        "AAVSO",
        signs=("observercode", "magnitude"),
        time="jd",  # Its HJD column is mostly empty.
        id="starname",
        flags=(Flag("validationflag", codes="T"),),
        usual_error=0.2,  # The scatter of visual estimates.
        first_row=r"\n2[\d.,eE+]+\t<?-?\d[^\t]*(\t[\d.,eE+-]*){2}\t[A-Z][^\t]*(\t[^\t]*){13}",
        positions=tuple(_AAVSO_COLUMNS.split(",")),
    ),
    Archive(
        "WISE",
        signs=("mjd", "w1mpro w1mproep"),
        id="cntr01 allwisecntr cntrmf",
        series=tuple(
            Series(f"W{n}", "mjd", f"w{n}mpro w{n}mproep", f"w{n}sigmpro w{n}sigmproep")
            for n in (1, 2)
        ),
        unmatched=True,
    ),
    Archive(
        "OGLE",
        first_row=r"(?i)^ogle.*\n\d{3,7}[.,]\d+\t[^\t]+\t[^\t]+$",
        positions=("HJD", "mag", "error"),
        system=TimeSystem("H", "UTC", 2450000.0),
    ),
)
