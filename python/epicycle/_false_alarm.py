"""How likely noise alone is to give a peak as high, anywhere on the grid that was searched."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from epicycle import _core, _grids, _options
from epicycle._convert import Floats, choice, integer, numbers
from epicycle._curves import Curves, curves_of
from epicycle._grids import GridLike
from epicycle._methods import LombScargle, method_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def false_alarm_probability(
    curves: Curves,
    score: ArrayLike,
    method: str | LombScargle = "ls",
    grid: GridLike = None,
    *,
    kind: str = "baluev",
    bootstraps: int = 1000,
    seed: int = 0,
    **options: Unpack[_options.Options],
) -> Floats:
    """The chance that a search of noise, with the same method, grid and options, reaches a score.

    Args:
        score: A number or a 1-D array that all curves share, or a row for each, such as
            `found.score`. The result has a leading axis of curves.
        kind: "baluev", "davies" or "naive", for one sinusoid with the mean removed; or "bootstrap",
            for any Lomb-Scargle model, which searches `bootstraps` resamplings of each curve.
    """
    how = _how(kind, bootstraps, seed)
    return _convert(
        _core.false_alarm_probability, curves, numbers(score, "score"), method, grid, how, options
    )


def false_alarm_level(
    curves: Curves,
    probability: ArrayLike,
    method: str | LombScargle = "ls",
    grid: GridLike = None,
    *,
    kind: str = "baluev",
    bootstraps: int = 1000,
    seed: int = 0,
    **options: Unpack[_options.Options],
) -> Floats:
    """The score that has this false-alarm probability: the inverse of `false_alarm_probability`."""
    how = _how(kind, bootstraps, seed)
    return _convert(
        _core.false_alarm_level,
        curves,
        numbers(probability, "probability"),
        method,
        grid,
        how,
        options,
    )


def _how(kind: str, bootstraps: int, seed: int) -> _core.FalseAlarm:
    chosen = choice(_core.FalseAlarmKind, kind, "kind")
    return _core.FalseAlarm(
        chosen, integer(bootstraps, "bootstraps"), integer(seed, "seed", bits=65) % 2**64
    )


def _convert(
    function: Any,
    curves: Curves,
    given: Floats,
    method: object,
    grid: GridLike,
    how: _core.FalseAlarm,
    options: _options.Options,
) -> Floats:
    curves, model = curves_of(curves), method_of(method)
    if not isinstance(model, LombScargle):
        raise ValueError(f"false alarms are defined for Lomb-Scargle, not for {model.name!r}")
    if given.ndim > 2 or (given.ndim == 2 and len(given) != len(curves)):
        raise ValueError(
            f"expected one row for each of {len(curves)} curves, not shape {given.shape}"
        )
    rows = np.ascontiguousarray(np.broadcast_to(given, (len(curves), *(given.shape[-1:] or (1,)))))
    converted: Floats = function(
        curves._to_core(),
        rows,
        model._to_core(),
        _grids.to_core(grid),
        _options.for_curves(options, curves),
        how,
    )
    return converted.reshape(len(curves), *given.shape[-1:])
