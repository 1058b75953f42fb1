"""What a user may say about how tables are read."""

from collections.abc import Sequence
from typing import Any, TypedDict


class ReadOptions(TypedDict, total=False):
    time: str | None
    """A column's name, or its number from 1. Likewise the next four; "none" ignores one."""
    value: str | None
    error: str | None
    band: str | None
    id: str | None
    ra: str | float | None
    """A column's name, or the star's own right ascension in degrees or as "hh:mm:ss"."""
    dec: str | float | None
    time_system: str | None
    """What the times are, where their column's name does not say: "MJD", "BJD_TDB-2457000"..."""
    bands: str | Sequence[Any] | None
    """Keep only these."""
    keep: str | Sequence[str] | None
    """Further columns for the results to carry. Each curve gets the value in its first row."""
    keep_flagged: bool
    keep_outliers: bool


def checked(options: ReadOptions) -> ReadOptions:
    """In one form, whichever way they were given, and without those that say nothing."""
    given: dict[str, Any] = {}
    for name, value in options.items():
        if name not in ReadOptions.__annotations__:
            known = ", ".join(ReadOptions.__annotations__)
            raise TypeError(f"unknown option {name!r}; the options for reading are {known}")
        if value is None or value is False:
            continue
        if name in ("bands", "keep"):
            listed = (
                value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
            )
            given[name] = list(dict.fromkeys(str(each).strip() for each in listed))
        elif hasattr(value, "to_value"):  # An Astropy angle.
            given[name] = str(value.to_value("deg"))
        else:
            given[name] = bool(value) if name.startswith("keep_") else str(value)
    return given  # type: ignore[return-value]
