"""Operators as SciPy's and CuPy's solvers take them."""

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from epicycle import _gpu
from epicycle._arrays import Shape

Apply = Callable[[Any], Any]


def linear_operator(
    forward: Apply, adjoint: Apply, shapes: tuple[Shape, Shape], dtype: DTypeLike, like: Any
) -> Any:
    """On flattened arrays of `shapes`, in and out. It is CuPy's if `like` is on a GPU."""
    if np.dtype(dtype) not in (np.complex64, np.complex128):
        raise ValueError(f"dtype must be complex64 or complex128, not {np.dtype(dtype)}")
    on_gpu = _gpu.gpu_of(like) != _gpu.HOST
    solvers = importlib.import_module(f"{'cupyx.' * on_gpu}scipy.sparse.linalg")

    def flat(apply: Apply, shape: Shape) -> Apply:
        return lambda vector: apply(vector.reshape(shape).astype(dtype, copy=False)).ravel()

    takes, gives = shapes
    return solvers.LinearOperator(
        (math.prod(gives), math.prod(takes)),
        flat(forward, takes),
        flat(adjoint, gives),
        dtype=dtype,
    )
