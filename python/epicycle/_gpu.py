"""Arrays on a GPU, from CuPy, PyTorch or JAX. None of those is imported unless one is given."""

import functools
import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np

_DLPACK_CUDA = 2
_LEGACY_DEFAULT_STREAM = 1
_ALREADY_IN_ORDER = -1
_NAMESPACES = {"cupy": "cupy", "torch": "torch", "jax": "jax.numpy"}

HOST = -1


def gpu_of(array: Any) -> int:
    """The index of the GPU that holds an array, or HOST."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return HOST
    if type(array).__module__ == "cupy":  # Quicker, and right for its managed memory too.
        return int(array.device.id)
    try:
        kind, index = array.__dlpack_device__()
    except TypeError:  # An Arrow array that has nulls, and so no DLPack form.
        return HOST
    return int(index) if kind == _DLPACK_CUDA else HOST


def library_of(array: Any) -> str:
    return _library_of(type(array))  # type: ignore[arg-type]


@functools.cache
def _library_of(kind: type) -> str:
    packages = {base.__module__.partition(".")[0].removesuffix("lib") for base in kind.__mro__}
    for library in _NAMESPACES:
        if library in packages:
            return library
    raise ValueError(f"arrays on a GPU must be CuPy's, PyTorch's or JAX's, not {kind}")


def namespace_of(array: Any) -> ModuleType:
    name = _NAMESPACES[library_of(array)]
    return sys.modules.get(name) or importlib.import_module(name)


def borrowed(array: Any) -> Any:
    """The array's memory, for a call that first waits for the legacy default stream.

    Its library makes that stream wait in turn for the work queued on the caller's own.
    """
    if array is None:
        return None
    if (
        library_of(array) == "cupy"
        and sys.modules["cupy"].cuda.get_current_stream(array.device.id).ptr == 0
    ):
        # That spares an event, and 10 microseconds.
        return array.__dlpack__(stream=_ALREADY_IN_ORDER)
    plain = array.detach() if hasattr(array, "detach") else array
    return plain.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)


def is_writable(array: Any) -> bool:
    if gpu_of(array) == HOST:
        return isinstance(array, np.ndarray) and array.flags.writeable
    return library_of(array) != "jax"


def to_host(array: Any) -> Any:
    if gpu_of(array) == HOST:
        return array
    if library_of(array) == "torch":
        return array.detach().cpu().numpy()
    return array.get() if library_of(array) == "cupy" else np.asarray(array)


def like(reference: Any, data: Any, name: str) -> Any:
    """`data`, on the GPU that holds `reference`. A number becomes an array of that shape."""
    if data is None or gpu_of(data) != HOST:
        return data
    if np.ndim(data) == 0:
        return namespace_of(reference).full_like(reference * 1.0, float(data))
    raise ValueError(f"Curves: the values are on a GPU, so the {name} must be too")


def flattened(parts: Any, count: int) -> Any:
    """End to end, from a list of arrays, the rows of one, or one that `count` curves share."""
    if isinstance(parts, (list, tuple)):
        return (
            namespace_of(parts[0]).concatenate(list(parts)) if gpu_of(parts[0]) != HOST else parts
        )
    if gpu_of(parts) == HOST:
        return parts
    if parts.ndim == 1 and count > 1:
        return namespace_of(parts).tile(parts, (count,))
    return parts.reshape(-1)
