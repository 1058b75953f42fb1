"""Which column of a table is which, by the names that people and archives give them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from epicycle._reading.errors import ReadError


class Columns(NamedTuple):
    """The name of the column for each role, or None."""

    time: str | None = None
    value: str | None = None
    error: str | None = None
    band: str | None = None
    id: str | None = None


_ERROR = r"(?:e|d|err|error|errors|sig|sigma|unc|uncertainty|std|stddev)"

# Patterns for names as `plain` leaves them, best first. Two columns that match one are ambiguous.
_PATTERNS = {
    "time": (
        r"bjd(tdb|utc)?\d*|bmjd|btjd|bkjd",
        r"hjd(utc)?\d*|hmjd|mhjd",
        r"mjd|jd\d*|juliandate|obsmjd|mjdobs|obsjd",
        r"t|time|times|obstime|timestamp|datetime|epoch|days?",
        r"date|dateobs|utdate|x",
    ),
    "value": (
        r"mag|mags|magnitude|magpsf|psfmag|m",
        r"flux|fluxes|psfflux|normflux|normalizedflux|relflux|relativeflux|ujy",
        r"value|values|y|signal|brightness|counts|rate|rv|vrad|vel|velocity|mnvel",
        r"[ubvrigzyjhk]mag|mag[ubvrigzyjhk]",
    ),
    "band": (
        r"band|bands|passband|filter|filt|filtercode|filterid|filtername|fid",
        r"tel|instrument",
    ),
    "id": (
        r"oid|(dia)?objectid|objid|starid|targetid|masterid|lcid|curveid",
        r"id|ids|sourceid",
        r"(object|star|source|target)(name)?|name",
        # Not the ids of an exposure, a detector or a row.
        r"(?!exp|ccd|qid|rcid|pid|program|field|obs|visit|image|frame|cam|row|cand|val|fid|filter|band|mid|grid)"
        r".+id",
    ),
}


def plain(name: str) -> str:
    """A name without its case, punctuation or bracketed unit."""
    return re.sub(r"\(.*?\)|\[.*?\]|[^a-z0-9]", "", name.lower())


def is_known(name: str) -> bool:
    """Whether this is a usual name for the times or the values."""
    patterns = _PATTERNS["time"] + _PATTERNS["value"]
    return any(re.fullmatch(pattern, plain(name)) for pattern in patterns)


def choose(names: Sequence[str], asked: Columns, *, header: bool) -> Columns:
    """The columns that were asked for, and the rest by their names or, without a header, order."""
    chosen = {
        role: _find(names, role, str(name))
        for role, name in asked._asdict().items()
        if name is not None
    }
    if not header:
        return _by_position(names, chosen)
    for role in Columns._fields:
        if role not in chosen:
            free = [name for name in names if name not in chosen.values()]
            patterns = (
                _error_patterns(chosen["value"] or "") if role == "error" else _PATTERNS[role]
            )
            chosen[role] = _match(free, role, patterns)
        if role in ("time", "value") and chosen[role] is None:
            raise ReadError(
                f"no column has a usual name for the {role}; choose it with {_option(role)} from:"
                f" {', '.join(names)}"
            )
    return Columns(**chosen)


def _option(role: str) -> str:
    return f"--{role} ({role}= in Python)"


def _find(names: Sequence[str], role: str, wanted: str) -> str | None:
    matches = [n for n in names if n == wanted] or [n for n in names if n.lower() == wanted.lower()]
    if len(matches) == 1:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if wanted.lower() == "none" and role not in ("time", "value"):
        return None
    raise ReadError(f"there is no column {wanted!r} for the {role}, only: {', '.join(names)}")


def _error_patterns(value: str) -> tuple[str, ...]:
    stem = re.escape(plain(value))
    if re.search("mag|^m$", stem):
        stem += "|mag|magnitude|m"
    return (rf"({stem}){_ERROR}|{_ERROR}({stem})|sigmapsf", rf"(?!d$){_ERROR}|dy|yerr|errvel")


def _match(names: Sequence[str], role: str, patterns: Sequence[str]) -> str | None:
    for pattern in patterns:
        matches = [name for name in names if re.fullmatch(pattern, plain(name))]
        if len(matches) > 1:
            raise ReadError(
                f"the {role} could be any of the columns {', '.join(matches)};"
                f" choose one with {_option(role)}"
            )
        if matches:
            return matches[0]
    return None


def _by_position(names: Sequence[str], chosen: dict[str, str | None]) -> Columns:
    free = [name for name in names if name not in chosen.values()]
    roles = [role for role in ("time", "value", "error") if role not in chosen]
    if len(free) <= len(roles):
        chosen = chosen | dict(zip(roles, free, strict=False))
    if "time" not in chosen or "value" not in chosen:
        raise ReadError(
            f"there is no header, and {len(names)} column(s), not time, value and error;"
            " give their numbers with --time, --value and --error (time=, value=, error= in Python)"
        )
    return Columns(**chosen)
