"""The files that paths, folders and globs stand for."""

import errno
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from epicycle._reading.errors import ReadError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_TABLES = (
    r"(?i)\.(csv|tsv|txt|dat|lc|tbl|ipac|ecsv|xml|vot|votable|fits?|parquet|parq|pq|arrow|feather)"
    r"(\.gz)?$"
)
_NOT_TABLES = r"(?i)[._]|readme|license|manifest"
MANIFEST = "_epicycle.json"
"""Marks a folder of results."""


def files_in(paths: Paths) -> list[Path]:
    """In the order given, and by name within a folder or glob. No file comes twice."""
    files: dict[str, Path] = {}
    for given in [paths] if isinstance(paths, (str, os.PathLike)) else paths:
        path = Path(given)
        matches = [path] if path.exists() else _matching(str(path))
        if not matches:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        found = [
            file for match in matches for file in (_tables_in(match) if match.is_dir() else [match])
        ]
        if not found:
            raise ReadError(f"{path} holds no tables; name the files if their endings are unusual")
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    if not files:
        raise ReadError("no files were given")
    return list(files.values())


def _matching(pattern: str) -> list[Path]:
    return sorted(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207


def _tables_in(folder: Path, *, top: bool = True) -> Iterator[Path]:
    if (folder / MANIFEST).exists():
        return
    if properties := _hats_properties(folder):
        # A collection's margins repeat its stars, and its indexes hold none.
        if top or not re.search(r"dataproduct_type\s*=\s*(margin|index|association)", properties):
            yield from _tables_in(folder / "dataset", top=False)
        return
    for entry in sorted(folder.iterdir()):
        if re.match(_NOT_TABLES, entry.name):
            continue
        if entry.is_dir():
            if not (entry.is_symlink() and folder.resolve().is_relative_to(entry.resolve())):
                yield from _tables_in(entry, top=False)
        elif re.search(_TABLES, entry.name) and entry.name != "data_thumbnail.parquet":
            yield entry


def _hats_properties(folder: Path) -> str:
    for name in ("hats.properties", "properties"):
        if (folder / name).is_file() and (folder / "dataset").is_dir():
            return (folder / name).read_text(encoding="utf-8", errors="replace")
    return ""
