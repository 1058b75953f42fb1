"""The keyword options of searches, periodograms and plans."""

from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from epicycle import _core
from epicycle._arrays import device_among
from epicycle._convert import choice, days, integer, numbers, per_day, scalar, thread_count
from epicycle._curves import Curves


class Options(TypedDict, total=False):
    masks: ArrayLike | None
    """(low, high) bands of frequency to leave out, ends included."""
    period_derivatives: ArrayLike | None
    """Values of dP/dt to try at every frequency."""
    thin: float
    """Keep, in each band, only points at least this long after the last one kept."""
    use_errors: bool
    """If false, all usable points weigh the same."""
    min_points: int
    """Curves left with fewer are not searched."""
    refine: bool
    """If false, the best trials are reported as they are: not refined, and often neighbours."""
    significance: Literal["mean", "median"]
    """From the spectrum's mean and standard deviation or, with a second scan, median and MAD."""
    engine: Literal["auto", "direct", "nufft", "winding"]
    """Overrides the cost model, where that engine can do the work."""
    device: str
    """'auto' (a GPU if there is one), 'cpu', 'cuda' or 'cuda:N'."""
    threads: int | None
    """By default, every core that the process may use."""


def _masks(masks: Any) -> list[_core.Mask]:
    try:
        pairs = [[scalar(per_day(end, "masks"), "masks") for end in pair] for pair in masks]
        return [_core.Mask(low, high) for low, high in pairs]
    except (TypeError, ValueError) as error:
        raise ValueError(f"masks must be a list of (low, high) frequencies ({error})") from None


def _derivatives(derivatives: Any) -> list[float]:
    values: list[float] = numbers(derivatives, "period_derivatives", "").ravel().tolist()
    if not values:
        raise ValueError("period_derivatives is empty")
    return values


_CONVERTERS: dict[str, Any] = {
    "masks": _masks,
    "period_derivatives": _derivatives,
    "thin": lambda thin: scalar(days(thin, "thin"), "thin"),
    "use_errors": bool,
    "min_points": lambda fewest: integer(fewest, "min_points"),
    "refine": bool,
    "significance": lambda name: choice(_core.Significance, name, "significance"),
    "engine": lambda name: choice(_core.Engine, name, "engine"),
}


def device_for(options: Options, *arrays: Any) -> str:
    """The device asked for; for "auto", the one that holds any of the arrays."""
    return device_among(options.get("device", "auto"), *arrays, otherwise="auto")


def to_core(options: Options, device: str) -> _core.Options:
    converted = _core.Options()
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(
                f"unknown option {name!r}; the options are {', '.join(Options.__annotations__)}"
            )
        if name in _CONVERTERS and value is not None:
            setattr(converted, name, _CONVERTERS[name](value))
    converted.run_on(device, thread_count(options.get("threads")))
    return converted


def for_curves(options: Options, curves: Curves) -> _core.Options:
    return to_core(options, device_for(options, curves.value))
