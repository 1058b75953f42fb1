"""The statistics that a search can rank periods by."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

from epicycle import _core
from epicycle._convert import choice, integer


class Method(ABC):
    """A statistic and its parameters."""

    name: ClassVar[str]
    """What selects it with default parameters, and what results call it."""

    def __post_init__(self) -> None:
        _core.check_method(self._to_core())

    @abstractmethod
    def _to_core(self) -> "_core.Method": ...


@dataclass(frozen=True)
class LombScargle(Method):
    """The weighted least-squares fit of a sinusoid, with the power that Astropy defines.

    Bands share the sinusoid, and each has its own mean.
    """

    name: ClassVar[str] = "ls"

    nterms: int = 1
    fit_mean: bool = True
    """Fit the mean along with the sinusoid, at every frequency."""
    normalization: Literal["standard", "model", "log", "psd"] = "standard"
    _: KW_ONLY
    center_data: bool = True
    """Subtract the weighted mean first. `fit_mean` implies it."""

    def _to_core(self) -> _core.LombScargle:
        return _core.LombScargle(
            integer(self.nterms, "LombScargle: nterms"),
            bool(self.fit_mean),
            choice(_core.Normalization, self.normalization, "LombScargle: normalization"),
            bool(self.center_data),
        )


class _Binned(Method):
    """Folds the curve into `bins` equal bins of phase, counted from its first point.

    With an `overlap` of e, a point also counts in the e - 1 bins after its own. If there are
    several bands, each is first centred and scaled to unit variance.
    """

    def _to_core(self) -> "_core.Method":
        kind = type(self).__name__
        whole = (integer(value, f"{kind}: {name}") for name, value in vars(self).items())
        return getattr(_core, kind)(*whole)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class AOV(_Binned):
    """Analysis of variance: the F statistic of the phase bins' means. Unweighted."""

    name: ClassVar[str] = "aov"

    bins: int = 10
    overlap: int = 1


@dataclass(frozen=True)
class ConditionalEntropy(_Binned):
    """The entropy, in nats, of a value's level given its phase bin. Lower is better. Unweighted."""

    name: ClassVar[str] = "ce"

    bins: int = 10
    levels: int = 10
    """Equal steps from the least value to the greatest."""
    overlap: int = 1
    level_overlap: int = 1


@dataclass(frozen=True)
class FPW(_Binned):
    """Half the drop in chi-squared from fitting a constant to each phase bin."""

    name: ClassVar[str] = "fpw"

    bins: int = 10
    overlap: int = 1


@dataclass(frozen=True)
class PDM(_Binned):
    """The variance within the filled phase bins over the whole. Lower is better. Unweighted."""

    name: ClassVar[str] = "pdm"

    bins: int = 10
    overlap: int = 1


@dataclass(frozen=True)
class MatchedFilter(_Binned):
    """How well the phase bins' means match a sinusoid, a sawtooth or an eclipse, from 0 to 1."""

    name: ClassVar[str] = "mf"

    bins: int = 20


@dataclass(frozen=True)
class Viterbi(_Binned):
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


BY_NAME: dict[str, Method] = {
    kind.name: kind()
    for kind in (LombScargle, AOV, ConditionalEntropy, FPW, PDM, MatchedFilter, Viterbi)
}


def method_of(method: object) -> Method:
    if isinstance(method, Method):
        return method
    if isinstance(method, str) and method.lower() in BY_NAME:
        return BY_NAME[method.lower()]
    known = ", ".join(map(repr, BY_NAME))
    raise ValueError(f"unknown method {method!r}; the methods are {known}")
