"""The period search of ZTF's source classification project."""

from dataclasses import dataclass
from typing import ClassVar

from epicycle import _core, _options
from epicycle._curves import Curves, curves_of
from epicycle._grids import Grid
from epicycle._methods import AOV, ConditionalEntropy, LombScargle, Method
from epicycle._peaks import Peaks, peaks_from
from epicycle._progress import Report, reporter

_MINUTE = 1 / 1440


@dataclass(frozen=True)
class Scope(Method):
    """SCoPe's grid, masks, thinning and methods, for `search(curves, preset=...)`.

    The results are its final period, then Lomb-Scargle's, the entropy's and AOV's own, each one
    unrefined trial. The final one has the highest AOV among the 50 best trials of each of the other
    two, and that is its score.
    """

    name: ClassVar[str] = "scope"

    max_frequency: float = 48.0
    thin: float = 30 * _MINUTE
    baseline: float | None = None
    """The grid follows the longest baseline in the batch, unless this fixes it."""

    def __post_init__(self) -> None:
        pass

    def _to_core(self) -> "_core.Method":
        raise ValueError("Scope is a preset, not a method: use search(curves, preset=Scope())")


PRESETS = {"scope": Scope(), "scope-short": Scope(288.0, 5 * _MINUTE)}


def preset_of(preset: str | Scope) -> Scope:
    if not isinstance(preset, Scope) and preset not in PRESETS:
        raise ValueError(
            f"unknown preset {preset!r}; the presets are {', '.join(map(repr, PRESETS))}"
        )
    return preset if isinstance(preset, Scope) else PRESETS[preset]


def baseline_of(curves: Curves, scope: Scope) -> float:
    """The one that the grid would follow, or 0 if no curve can be searched."""
    options = _options.to_core({}, "cpu")
    return _core.scope_baseline(curves._to_core(), _settings_of(scope), options)


def _settings_of(scope: Scope) -> _core.Scope:
    return _core.Scope(scope.max_frequency, scope.thin, scope.baseline)


def search_like_scope(
    curves: Curves, preset: str | Scope, options: _options.Options, progress: bool | Report
) -> list[Peaks]:
    curves, scope = curves_of(curves), preset_of(preset)
    with reporter(progress) as report:
        grid, found = _core.search_like_scope(
            curves._to_core(), _settings_of(scope), _options.for_curves(options, curves), report
        )
    methods = [scope, LombScargle(fit_mean=False), ConditionalEntropy(20, 10), AOV(20)]
    return [
        peaks_from(columns, method, Grid(*grid), curves, 1)
        for method, columns in zip(methods, found, strict=True)
    ]
