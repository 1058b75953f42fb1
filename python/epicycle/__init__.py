"""Find periods in unevenly sampled light curves, on a CPU or a GPU."""

from epicycle._core import DeviceError, __version__
from epicycle._curves import Curves
from epicycle._grids import AutoGrid, Grid, automatic_grid
from epicycle._methods import AOV, FPW, PDM, ConditionalEntropy, LombScargle, MatchedFilter, Viterbi
from epicycle._peaks import Peaks
from epicycle._reading import ReadError, read
from epicycle._search import periodogram, search
from epicycle._system import system_info

__all__ = [
    "AOV",
    "FPW",
    "PDM",
    "AutoGrid",
    "ConditionalEntropy",
    "Curves",
    "DeviceError",
    "Grid",
    "LombScargle",
    "MatchedFilter",
    "Peaks",
    "ReadError",
    "Viterbi",
    "__version__",
    "automatic_grid",
    "periodogram",
    "read",
    "search",
    "system_info",
]
