"""The statistics that a search can rank periods by."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Literal

import numpy as np

from epicycle import _core
from epicycle._convert import choice, days, integer, numbers, scalar


@dataclass(frozen=True)
class Method:
    """A statistic and its parameters."""

    name: ClassVar[str]
    """What selects it, and what results call it."""

    def __post_init__(self) -> None:
        _core.check_method(self._to_core())

    def __str__(self) -> str:
        """As `method_of` reads it: the name, and any parameters that are not the defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        changed = ",".join(
            f"{name}={_text(value)}" for name, value, default in values if value != default
        )
        return f"{self.name}:{changed}" if changed else self.name

    def _to_core(self) -> "_core.Method":
        kind = type(self).__name__
        whole = (integer(value, f"{kind}: {name}") for name, value in vars(self).items())
        return getattr(_core, kind)(*whole)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class LombScargle(Method):
    """The weighted least-squares fit of `nterms` harmonics, with the power that Astropy defines."""

    name: ClassVar[str] = "ls"

    nterms: int = 1
    fit_mean: bool = True
    """Fit the mean along with the signal, at every frequency."""
    normalization: Literal["standard", "model", "log", "psd"] = "standard"
    _: KW_ONLY
    center_data: bool = True
    """Subtract the weighted mean first. `fit_mean` implies it."""
    bands: Literal["shared", "independent"] = "shared"
    """One signal for all bands, or one for each. Either way each band has its own mean."""

    def _to_core(self) -> _core.LombScargle:
        return _core.LombScargle(
            integer(self.nterms, "LombScargle: nterms"),
            bool(self.fit_mean),
            choice(_core.Normalization, self.normalization, "LombScargle: normalization"),
            bool(self.center_data),
            choice(_core.BandModel, self.bands, "LombScargle: bands"),
        )


@dataclass(frozen=True)
class FlexibleMultiband(Method):
    """A signal shared by all bands plus a penalised one for each: Astropy's "flexible" model."""

    name: ClassVar[str] = "flexible"

    nterms_base: int = 1
    nterms_band: int = 1
    reg_base: float | None = None
    reg_band: float | None = 1e-6
    regularize_by_trace: bool = True

    def _to_core(self) -> _core.FlexibleMultiband:
        label = "FlexibleMultiband: reg_base and reg_band"
        return _core.FlexibleMultiband(
            integer(self.nterms_base, "FlexibleMultiband: nterms_base"),
            integer(self.nterms_band, "FlexibleMultiband: nterms_band"),
            *(scalar(numbers(reg or 0, label), label) for reg in (self.reg_base, self.reg_band)),
            bool(self.regularize_by_trace),
        )


@dataclass(frozen=True)
class MultiHarmonic(Method):
    """The drop in chi-squared from adding k harmonics to a line, less 2k ln N, at the best k."""

    name: ClassVar[str] = "mhf"

    max_harmonics: int = 5


@dataclass(frozen=True)
class Window(Method):
    """The window function: the power of a constant signal, with no mean removed or fitted."""

    name: ClassVar[str] = "window"


# The rest fold the curve into `bins` equal bins of phase, counted from its first point. With an
# `overlap` of e, a point also counts in the e - 1 bins after its own. If there are several bands,
# each is first centred and scaled to unit variance.


@dataclass(frozen=True)
class AOV(Method):
    """Analysis of variance: the F statistic of the phase bins' means. Unweighted."""

    name: ClassVar[str] = "aov"

    bins: int = 10
    overlap: int = 1


@dataclass(frozen=True)
class ConditionalEntropy(Method):
    """The entropy, in nats, of a value's level given its phase bin. Lower is better. Unweighted."""

    name: ClassVar[str] = "ce"

    bins: int = 10
    levels: int = 10
    """Equal steps from the least value to the greatest."""
    overlap: int = 1
    level_overlap: int = 1


@dataclass(frozen=True)
class FPW(Method):
    """Half the drop in chi-squared from fitting a constant to each phase bin."""

    name: ClassVar[str] = "fpw"

    bins: int = 10
    overlap: int = 1


@dataclass(frozen=True)
class PDM(Method):
    """The variance within the filled phase bins over the whole. Lower is better. Unweighted."""

    name: ClassVar[str] = "pdm"

    bins: int = 10
    overlap: int = 1


@dataclass(frozen=True)
class MatchedFilter(Method):
    """How well the phase bins' means match a sinusoid, a sawtooth or an eclipse, from 0 to 1."""

    name: ClassVar[str] = "mf"

    bins: int = 20


@dataclass(frozen=True)
class Viterbi(Method):
    """How closely the folded points keep to one narrow closed path, from 0 to 1. Unweighted."""

    name: ClassVar[str] = "viterbi"

    bins: int = 20
    levels: int = 20
    bandwidth: int = 2
    """The most levels that the path may move from one bin to the next."""
    margin: int = 1
    """Points within this many levels of the path count as on it."""
    overlap: int = 1
    level_overlap: int = 1


@dataclass(frozen=True)
class BLS(Method):
    """Box least squares: the best dip of any phase and duration, for transits and eclipses."""

    name: ClassVar[str] = "bls"

    durations: float | Sequence[float] = ()
    """In days. By default they follow the period."""
    objective: Literal["snr", "likelihood"] = "snr"
    oversample: int = 0
    """Bins to the shortest duration. By default 10 with `durations`, and otherwise 3."""
    _: KW_ONLY
    detrend: float = 0.0
    """If set, a robust running line over this many days is removed first."""
    bins: int = 0
    """If set, in place of the above: a run of `qmin` to `qmax` of this many bins, up or down."""
    qmin: float = 0.01
    qmax: float = 0.5

    def __post_init__(self) -> None:
        plain = {
            "durations": tuple(np.ravel(days(self.durations, "BLS: durations")).tolist()),
            **{
                name: scalar(days(getattr(self, name), f"BLS: {name}"), f"BLS: {name}")
                for name in ("detrend", "qmin", "qmax")
            },
        }
        vars(self).update(plain)
        super().__post_init__()

    def _to_core(self) -> _core.BLS:
        return _core.BLS(
            self.durations,
            choice(_core.Objective, self.objective, "BLS: objective"),
            integer(self.oversample, "BLS: oversample"),
            self.detrend,
            integer(self.bins, "BLS: bins"),
            self.qmin,
            self.qmax,
        )


@dataclass(frozen=True)
class Auto(Method):
    """The best period by every means, with its rivals and a confidence. Times must be in days.

    The score is the natural logarithm of the odds against noise.
    """

    name: ClassVar[str] = "auto"

    signals: int = 1
    """Above 1, each significant signal is subtracted, and the next is sought in what remains."""


KINDS: dict[str, type[Method]] = {
    kind.name: kind
    for kind in (
        Auto,
        LombScargle,
        FlexibleMultiband,
        MultiHarmonic,
        Window,
        AOV,
        ConditionalEntropy,
        FPW,
        PDM,
        MatchedFilter,
        Viterbi,
        BLS,
    )
}
_DEFAULTS = {name: kind() for name, kind in KINDS.items()}


def method_of(method: object) -> Method:
    """A Method from itself, its name, or a name with parameters as in "aov:bins=20,overlap=2"."""
    if isinstance(method, Method):
        return method
    name, _, listed = str(method).partition(":")
    default = _DEFAULTS.get(name.strip().lower())
    if default is None:
        raise ValueError(
            f"unknown method {method!r}; the methods are {', '.join(map(repr, KINDS))}"
        )
    if not listed:
        return default
    parameters = {
        key.strip(): value for key, _, value in (p.partition("=") for p in listed.split(","))
    }
    if unknown := parameters.keys() - vars(default).keys():
        known = ", ".join(vars(default)) or "none"
        raise ValueError(f"{name} has no parameter {unknown.pop()!r}; its parameters are: {known}")
    return type(default)(
        **{key: _parsed(key, text, getattr(default, key)) for key, text in parameters.items()}
    )


def _text(value: object) -> str:
    return "/".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _parsed(key: str, text: str, default: object) -> Any:
    word = text.strip().lower()
    if isinstance(default, str):
        return word
    try:
        if isinstance(default, tuple):
            return tuple(map(float, word.split("/")))
        if isinstance(default, bool):
            return {"true": True, "false": False}[word]
        return int(word) if isinstance(default, int) else float(word)
    except (KeyError, ValueError):
        expected = "true or false" if isinstance(default, bool) else "a number"
        raise ValueError(f"{key} must be {expected}, not {text!r}") from None


def methods_of(given: Any) -> list[Method]:
    """From one method or name, or a list of them."""
    return [method_of(each) for each in (given if isinstance(given, (list, tuple)) else [given])]
