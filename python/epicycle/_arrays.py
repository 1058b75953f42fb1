"""The operators' arrays: NumPy's on the host, and CuPy's, PyTorch's or JAX's on a GPU."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from epicycle import _core, _gpu
from epicycle._convert import thread_count

Shape = tuple[int, ...]


def array_of(data: Any, name: str) -> Any:
    """`data` itself if it is on a GPU, or else as a NumPy array of numbers."""
    if _gpu.gpu_of(data) != _gpu.HOST:
        return data
    if np.ma.is_masked(data):
        raise ValueError(f"{name} has masked entries; fill them or leave them out")
    array = np.asarray(data.detach().resolve_conj() if hasattr(data, "resolve_conj") else data)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{name} must be numbers, not {array.dtype}")
    return array


def dtype_of(array: Any) -> np.dtype[Any]:
    kind = array.dtype
    if isinstance(kind, np.dtype):
        return kind
    name = str(kind).removeprefix("torch.")
    return np.dtype({"bfloat16": "float16", "complex32": "complex64"}.get(name, name))


def is_complex(array: Any) -> bool:
    return dtype_of(array).kind == "c"


def real_type(*arrays: Any) -> type[np.floating[Any]]:
    """float32 if all are of single or half precision, and else float64."""
    return np.float32 if all(dtype_of(array).char in "efF" for array in arrays) else np.float64


def complex_type(real: DTypeLike) -> np.dtype[Any]:
    return np.dtype(np.complex64 if real == np.float32 else np.complex128)


def shaped(data: Any, name: str, shape: Sequence[int]) -> Any:
    array = array_of(data, name)
    if tuple(array.shape) != tuple(shape):
        raise ValueError(f"{name} must have the shape {tuple(shape)}, not {tuple(array.shape)}")
    return array


def coordinates(array: Any, name: str) -> Any:
    """For the core, in their own precision."""
    if is_complex(array):
        raise ValueError(f"{name} must be real")
    return packed(array, real_type(array))


def packed(array: Any, dtype: DTypeLike) -> Any:
    """What the core takes: C-contiguous and of this type. It is a copy only if it has to be."""
    if isinstance(array, np.ndarray):
        return np.require(array, dtype, ["C", "A"])
    library = _gpu.library_of(array)
    if library == "cupy" and array.dtype == dtype and array.flags.c_contiguous:
        return _gpu.borrowed(array)
    name = np.dtype(dtype).name
    if library == "torch":
        kind = getattr(_gpu.namespace_of(array), name)
        return _gpu.borrowed(array.resolve_conj().resolve_neg().to(kind).contiguous())
    if library == "cupy":
        with array.device:
            return _gpu.borrowed(array.astype(name, order="C", copy=False))
    return _gpu.borrowed(array.astype(name))


def produced(
    shape: Shape, dtype: DTypeLike, inputs: Sequence[Any], out: Any, fill: Callable[[Any], None]
) -> Any:
    """Calls fill on `out`, or on a new array where and of the kind that the inputs are."""
    kind = np.dtype(dtype)
    if out is None:
        model = next((each for each in inputs if _gpu.gpu_of(each) != _gpu.HOST), None)
        if model is not None and _gpu.library_of(model) == "jax":  # Its own cannot be written to.
            return _core.filled_on_gpu(
                _gpu.gpu_of(model), shape, kind.itemsize, kind.kind, "jax", fill
            )
        out = empty(shape, kind, model)
    elif not _gpu.is_writable(out) or tuple(out.shape) != shape or dtype_of(out) != kind:
        raise ValueError(f"out must be a writable array of shape {shape} and type {kind}")
    fill(out if isinstance(out, np.ndarray) else _gpu.borrowed(out))
    return out


def empty(shape: Shape, kind: np.dtype[Any], model: Any) -> Any:
    if model is None:
        return np.empty(shape, kind)
    library = _gpu.namespace_of(model)
    if _gpu.library_of(model) == "torch":
        return library.empty(shape, dtype=getattr(library, kind.name), device=model.device)
    if library.cuda.runtime.getDevice() == model.device.id:  # Selecting it again takes a while.
        return library.ndarray(shape, kind)
    with model.device:
        return library.ndarray(shape, kind)


def device_among(device: str, *arrays: Any, otherwise: str = "cpu") -> str:
    """For "auto", the GPU that holds any of the arrays, if one does."""
    if device != "auto":
        return str(device)
    return next((f"cuda:{gpu}" for gpu in map(_gpu.gpu_of, arrays) if gpu != _gpu.HOST), otherwise)


def execution(
    device: str, threads: int | None, *arrays: Any, cufft: bool = False
) -> _core.Execution:
    device = device_among(device, *arrays)
    if cufft and device != "cpu":
        preload("cufft")
    return _core.Execution(device, thread_count(threads))


@functools.cache
def preload(library: str) -> None:
    """Loads one of CUDA's libraries from where pip or conda put it, for the core to find."""
    with contextlib.suppress(ImportError, RuntimeError):  # The core has the message if it cannot.
        importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib(library)
