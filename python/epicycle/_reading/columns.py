"""Which column of a table is which, by the names that people give them."""

import re
from collections.abc import Mapping, Sequence

from epicycle._reading.errors import ReadError, option

Names = Mapping[str, str]
"""Each column's name, and what `plain` makes of it."""

_ERROR = r"(?:e|d|err|error|errors|sig|sigma|unc|uncertainty|std|stddev)"

# Patterns for plain names, best first. Two columns that match one are ambiguous.
_PATTERNS = {
    "time": (
        r"(bjd|bmjd|mbjd)(tdb|utc)?\d*|btjd|bkjd",
        r"hjd(utc)?\d*|hmjd|mhjd",
        r"(mjd|jd)(utc|tai|tt|tdb|tcb)?\d*|juliandate|obsmjd|mjdobs|obsjd",
        r"t|time|times|obstime|timestamp|datetime|epoch|days?",
        r"date|dateobs|utdate|x",
    ),
    "value": (
        r"mag|mags|magnitude|magpsf|psfmag|averagemag|m",
        r"flux|fluxes|psfflux|normflux|normalizedflux|relflux|relativeflux|ujy",
        r"value|values|y|signal|brightness|counts|rate|rv|vrad|vel|velocity|mnvel",
        r"[ubvrigzyjhk]mag|mag[ubvrigzyjhk]",
    ),
    "band": (
        r"band|bands|passband|filter|filt|filtercode|filterid|filtername|fid",
        r"tel|telescope|instrument|inst",
    ),
    "id": (
        r"oid|(dia)?objectid|objid|starid|targetid|masterid|lcid|curveid",
        r"id|ids|sourceid",
        r"(object|star|source|target)(name)?|name",
        # Not the ids of an exposure, a detector or a row.
        r"(?!exp|ccd|qid|rcid|pid|program|field|obs|visit|image|frame|cam|row|cand|val|fid|filter"
        r"|band|mid|grid|orbit|transit).+id",
    ),
    "ra": (r"objra|objectra|raobj", r"ra|radeg|raj2000|raicrs", r"coordra|rightascension"),
    "dec": (
        r"objdec|objectdec|decobj",
        r"dec|decl|decdeg|dec?j2000|dec?icrs",
        r"coorddec|declination",
    ),
}


def plain(name: str) -> str:
    """A name without its case, punctuation or bracketed unit."""
    return re.sub(r"\(.*?\)|\[.*?\]|[^a-z0-9]", "", name.lower())


def is_known(name: str) -> bool:
    """Whether this is a usual name for the times or the values."""
    patterns = _PATTERNS["time"] + _PATTERNS["value"]
    return any(re.fullmatch(pattern, plain(name)) for pattern in patterns)


def is_magnitude(plain_name: str) -> bool:
    return bool(re.search("mag|mpro|^m$", plain_name))


def holds_magnitudes(plain_name: str, unit: str) -> bool | None:
    """False for fluxes, and None if neither the name nor the unit tells."""
    if is_magnitude(plain_name) or unit == "mag":
        return True
    return False if re.search("flux|ujy|counts", plain_name) else None


def asked_for(names: Names, role: str, wanted: str) -> str | None:
    """The column that a user means by a name or a number; None for "none"."""
    matches = (
        [name for name in names if name == wanted]
        or [name for name in names if name.lower() == wanted.lower()]
        or [name for name in names if name.lower().endswith(f".{wanted.lower()}")]
    )
    if matches:
        return _only(matches, role)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return list(names)[int(wanted) - 1]
    if wanted.lower() == "none" and role not in ("time", "value", "keep"):
        return None
    purpose = "to keep" if role == "keep" else f"for the {role}"
    raise ReadError(f"there is no column {wanted!r} {purpose}, only: {', '.join(names)}")


def first_of(names: Names, role: str, patterns: Sequence[str]) -> str | None:
    for pattern in patterns:
        if matches := [name for name, short in names.items() if re.fullmatch(pattern, short)]:
            return _only(matches, role)
    return None


def usual(names: Names, role: str) -> str | None:
    return first_of(names, role, _PATTERNS[role])


def error_of(names: Names, plain_value: str) -> str | None:
    stem = re.escape(plain_value) + "|mag|magnitude|m" * is_magnitude(plain_value)
    own = rf"({stem}){_ERROR}|{_ERROR}({stem})|sigmapsf"
    return first_of(names, "error", (own, rf"(?!d$){_ERROR}|dy|yerr|errvel"))


def _only(matches: list[str], role: str) -> str:
    if len(matches) > 1:
        raise ReadError(
            f"the {role} could be any of the columns {', '.join(matches)};"
            f" choose one with {option(role)}"
        )
    return matches[0]
