"""What a kernel's call, which is in C++, asks about its arguments and their libraries."""

import functools
import importlib
import importlib.util
import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from epicycle import _arrays, _core, _gpu
from epicycle._convert import integer

# In the order of the C++ enum.
DTYPES = [
    np.dtype(code)
    for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16")
]
_LEGACY_STREAM = 1
_SHARED = {"dtype", "stream", "device", "threads"}
_KEYWORDS = {False: _SHARED | {"size", "block_size"}, True: _SHARED | {"axis", "keepdims", "out"}}


class Place(NamedTuple):
    model: Any
    """An array like the outputs to be made, or None for NumPy's."""
    stream: int
    plain_cupy: bool
    """The arrays are CuPy's, and need no ordering on that stream."""
    waits: bool
    """The library cannot be told of the stream, so the call must finish its work."""


@functools.cache
def cupy_hooks() -> tuple[Any, ...]:
    cupy = sys.modules["cupy"]
    return cupy.ndarray, cupy.cuda.get_current_stream, cupy.cuda.runtime.getDevice, DTYPES


def place_of(arguments: Sequence[Any], keywords: Mapping[str, Any], stream: int | None) -> Place:
    model = next((each for each in arguments if _gpu.gpu_of(each) != _gpu.HOST), None)
    if model is None and not any(
        np.ndim(each) or isinstance(each, np.ndarray) for each in arguments
    ):
        model = model_for(keywords.get("device", "auto"))
    if model is None:
        return Place(None, 0, False, False)
    _preload()
    library = _library_of(model)
    current = 0
    if library == "cupy":
        current = sys.modules["cupy"].cuda.get_current_stream(model.data.device_id).ptr
    elif library == "torch":
        current = sys.modules["torch"].cuda.current_stream(model.device).cuda_stream
    own = library == "cupy" and stream in (None, current)
    return Place(
        model, current if stream is None else stream, own, library not in ("cupy", "torch")
    )


def model_for(device: str) -> Any:
    """For work on a GPU without arrays: an empty one of CuPy's, or else PyTorch's."""
    resolved = _core.resolve_device(device)
    if resolved == "cpu":
        return None
    index = int(resolved.removeprefix("cuda:"))
    for name in ("cupy", "torch"):
        if name in sys.modules or importlib.util.find_spec(name):
            return _model_on(name, index)
    if device == "auto":
        return None
    raise ValueError("a result on a GPU needs CuPy or PyTorch to hold it")


@functools.cache
def _model_on(name: str, index: int) -> Any:
    library = importlib.import_module(name)
    if name == "torch":
        return library.empty(0, device=f"cuda:{index}")
    with library.cuda.Device(index):
        return library.empty(0)


@functools.cache
def _preload() -> None:
    _arrays.preload("nvrtc")


def _library_of(array: Any) -> str | None:
    try:
        return _gpu.library_of(array)
    except ValueError:  # Any array with DLPack will do.
        return None


def empty(model: Any, shape: Sequence[int], code: int) -> Any:
    dtype = DTYPES[code]
    library = "numpy" if model is None else _library_of(model)
    if library in ("jax", None):
        return _core.filled_on_gpu(
            _gpu.gpu_of(model), shape, dtype.itemsize, dtype.kind, library or "cupy", lambda _: None
        )
    return _arrays.empty(tuple(shape), dtype, model)


def borrowed(value: Any, stream: int, written: bool) -> Any:
    """A Python number, a NumPy array, or a DLPack capsule that is ready on the stream."""
    if isinstance(value, np.generic) and not written:
        return value.item()
    if _gpu.gpu_of(value) != _gpu.HOST:
        library = _library_of(value)
        if written and library == "jax":
            raise ValueError("JAX's arrays cannot be written to")
        if library == "torch":
            value = value.detach() if written else value.detach().resolve_conj().resolve_neg()
        return value.__dlpack__(stream=stream or _LEGACY_STREAM)
    if written and not hasattr(value, "__dlpack__"):
        raise ValueError(f"an output must be an array, not a {type(value).__name__}")
    array = _arrays.array_of(value, "a kernel's argument")
    usual = (
        array.dtype.isnative
        and array.flags.aligned
        and not any(step % array.itemsize for step in array.strides)
    )
    if written and not (usual and array.flags.writeable):
        raise ValueError("an output must be writable, aligned and in this machine's byte order")
    return array if usual else array.astype(array.dtype.newbyteorder("="), order="C")


def settings_in(keywords: Mapping[str, Any], reduces: bool) -> dict[str, Any]:
    if unknown := keywords.keys() - _KEYWORDS[reduces]:
        known = ", ".join(sorted(_KEYWORDS[reduces]))
        raise TypeError(f"unknown keyword {unknown.pop()!r}; a call takes {known}")
    given = keywords.get
    size, axis, stream, out = map(given, ("size", "axis", "stream", "out"))
    return {
        "dtype": _bindings(given("dtype")),
        "size": None if size in (None, -1) else integer(size, "size", 64),
        "block_size": integer(given("block_size") or 0, "block_size"),
        "axis": None if axis is None else [integer(each, "axis") for each in np.ravel(axis)],
        "keepdims": bool(given("keepdims")),
        "device": str(given("device", "auto")),
        "threads": integer(given("threads") or 0, "threads"),
        "out": () if out is None else out if isinstance(out, tuple) else (out,),
        "stream": None if stream is None else _handle_of(stream),
    }


def _handle_of(stream: Any) -> int:
    return operator.index(getattr(stream, "ptr", getattr(stream, "cuda_stream", stream)))


def _bindings(dtype: Any) -> list[tuple[str, int]]:
    if dtype is None:
        return []
    if isinstance(dtype, Mapping):
        dtype = list(dtype.items())
    if not isinstance(dtype, (tuple, list)):
        return [("", _code_of(dtype))]
    pairs = [dtype] if dtype and isinstance(dtype[0], str) else dtype
    for pair in pairs:
        if len(pair) != 2 or not (isinstance(pair[0], str) and len(pair[0]) == 1):
            raise ValueError(
                f"dtype takes pairs of a placeholder's letter and a type, not {pair!r}"
            )
    return [(letter, _code_of(kind)) for letter, kind in pairs]


def _code_of(dtype: Any) -> int:
    if np.dtype(dtype) not in DTYPES:
        raise ValueError(f"a kernel has no type for {np.dtype(dtype)}")
    return DTYPES.index(np.dtype(dtype))
