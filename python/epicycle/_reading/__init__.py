"""Light curves from files and tables. pyarrow and Astropy are imported only when needed.

    formats, text, frames -> Sheet -> layout (archives, columns) -> points -> Curves

`sources` streams that for large files, and `stars` and `joining` merge files.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from epicycle._reading.errors import ReadError
from epicycle._reading.options import ReadOptions, checked

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from epicycle._curves import Curves
    from epicycle._reading.inputs import Paths

__all__ = ["ReadError", "ReadOptions", "read"]


def read(paths: Paths, *, join: bool = False, **options: Unpack[ReadOptions]) -> Curves:
    """Read light curves as an archive gave them, or as a table with the usual column names.

    Flagged points and gross outliers are dropped, and observatory times are corrected to the
    barycentre where there are coordinates. Rows of a file with the same id are one curve, and a
    file without ids is one curve, named after the file. For more than fits in memory, see
    `search_files`.

    Args:
        paths: A file, a folder or a glob, or a list of them.
        join: Merge each star's curves from all the files.
        options: `time`, `value`, `error`, `band`, `id`, `bands`, `keep` and the rest of
            `ReadOptions`.

    Raises:
        ReadError: A file cannot be read, or is ambiguous. The message names the cause.
    """
    from epicycle._curves import Curves
    from epicycle._reading import joining
    from epicycle._reading.inputs import files_in
    from epicycle._reading.sources import read_file

    sources = [read_file(path, checked(options)) for path in files_in(paths)]
    if join:
        sources = [joining.joined(sources)]
    parts = [source.reading.curves for source in sources]
    return parts[0] if len(parts) == 1 else Curves._concatenated(parts)._with_errors_supplied()


def curves_in(table: Any, options: ReadOptions) -> Curves:
    from epicycle._reading.frames import sheet_of
    from epicycle._reading.layout import layout_of
    from epicycle._reading.sources import read_sheet

    sheet = sheet_of(table)
    reading, _ = read_sheet(sheet, layout_of(sheet, checked(options)), 0, None)
    return reading.curves
