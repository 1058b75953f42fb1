"""Find periods in unevenly sampled light curves, on a CPU or a GPU."""

from epicycle import fft, imaging, nufft, windows
from epicycle._core import CompileError, DeviceError, __version__
from epicycle._curves import Curves
from epicycle._false_alarm import false_alarm_level, false_alarm_probability
from epicycle._fourier import FourierFit, fourier_fit
from epicycle._grids import AutoGrid, Grid, automatic_grid, transit_frequencies
from epicycle._kernels import ElementwiseKernel, ReductionKernel
from epicycle._methods import (
    AOV,
    BLS,
    FPW,
    PDM,
    Auto,
    ConditionalEntropy,
    FlexibleMultiband,
    LombScargle,
    MatchedFilter,
    MultiHarmonic,
    Viterbi,
    Window,
)
from epicycle._options import Options
from epicycle._peaks import Peaks
from epicycle._plan import Plan
from epicycle._plots import contact_sheet, plot
from epicycle._reading import ReadError, ReadOptions, read
from epicycle._scope import Scope
from epicycle._search import periodogram, search
from epicycle._survey import RunReport, search_files
from epicycle._survey.partition import search_partition
from epicycle._system import system_info

__all__ = [
    "AOV",
    "BLS",
    "FPW",
    "PDM",
    "Auto",
    "AutoGrid",
    "CompileError",
    "ConditionalEntropy",
    "Curves",
    "DeviceError",
    "ElementwiseKernel",
    "FlexibleMultiband",
    "FourierFit",
    "Grid",
    "LombScargle",
    "MatchedFilter",
    "MultiHarmonic",
    "Options",
    "Peaks",
    "Plan",
    "ReadError",
    "ReadOptions",
    "ReductionKernel",
    "RunReport",
    "Scope",
    "Viterbi",
    "Window",
    "__version__",
    "automatic_grid",
    "contact_sheet",
    "false_alarm_level",
    "false_alarm_probability",
    "fft",
    "fourier_fit",
    "imaging",
    "nufft",
    "periodogram",
    "plot",
    "read",
    "search",
    "search_files",
    "search_partition",
    "system_info",
    "transit_frequencies",
    "windows",
]
