"""Operators of X-ray imaging, with the shapes and conventions of tike.

Arrays may be NumPy's, or CuPy's, PyTorch's or JAX's on a GPU. Results are where the inputs are, in
complex64 if the data are of single precision and otherwise in complex128.
"""

from epicycle.imaging._ptychography import Convolution, FarField, Patch
from epicycle.imaging._tomography import USFFT, Lamino, eq2us, gather, scatter, us2eq

__all__ = [
    "USFFT",
    "Convolution",
    "FarField",
    "Lamino",
    "Patch",
    "eq2us",
    "gather",
    "scatter",
    "us2eq",
]
