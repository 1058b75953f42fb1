"""Searching one partition of a Dask or LSDB catalogue."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from epicycle._grids import GridLike
from epicycle._methods import Method
from epicycle._reading import curves_in


def search_partition(
    frame: Any,
    method: str | Method | Sequence[str | Method] = "auto",
    grid: GridLike = None,
    peaks: int = 1,
    *,
    device: str = "auto",
    threads: int | None = None,
    **options: Any,
) -> Any:
    """For `catalog.map_partitions(search_partition, ...)`, where each row nests one star's points.

    Returns a row for each peak: the star's index and plain columns, and then the results. Each
    worker takes a GPU of its own, or one core for each task.

    Args:
        options: As for `search_files`. Name `time="nest.mjd"` to choose among several nests.
    """
    import pandas as pd

    from epicycle._reading.frames import sheet_of
    from epicycle._reading.sheet import is_list
    from epicycle._survey.cluster import execution_here
    from epicycle._survey.recipe import Recipe, table_of

    recipe = Recipe.of(method, grid, peaks, **options)
    schema = sheet_of(frame[:0]).schema
    untyped = {field.name for field in schema if field.type == "null" and len(frame) == 0}
    if untyped and not any(is_list(field.type) for field in schema):
        # LSDB gives the nest of an empty margin no type.
        curves = curves_in({"time": np.empty(0), "value": np.empty(0)}, {})
    else:
        curves = curves_in(frame, {**recipe.reading, "id": "none"})
    if len(curves) != len(frame) and len(frame) > 0:
        raise ValueError("search_partition needs a row for each star, with its points nested in it")
    curves = curves[: len(frame)]
    table, row = table_of(*recipe.results(curves, execution_here(device, threads)))

    plain = {field.name for field in schema if not is_list(field.type)} - untyped
    stars = frame[[name for name in frame.columns if name in plain]].iloc[row].copy()
    for name in table.drop_columns(["id", "ra", "dec"]).column_names:
        label = f"epicycle_{name}" if name in stars.columns else name
        stars[label] = pd.arrays.ArrowExtensionArray(table[name])
    return stars
