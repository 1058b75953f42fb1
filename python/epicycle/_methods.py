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


BY_NAME: dict[str, Method] = {method.name: method for method in (LombScargle(),)}


def method_of(method: object) -> Method:
    if isinstance(method, Method):
        return method
    if isinstance(method, str) and method.lower() in BY_NAME:
        return BY_NAME[method.lower()]
    known = ", ".join(map(repr, BY_NAME))
    raise ValueError(f"unknown method {method!r}; the methods are {known}")
