"""Kernels from a line of C++, in the language of CuPy's, for arrays on a GPU or on the host."""

from collections.abc import Sequence
from typing import Any

from epicycle import _arrays, _core
from epicycle._kernels import libraries


class _Kernel(_core.Kernel):
    def __init__(self, *definition: Any) -> None:
        self._definition = definition
        self.name: str = definition[0][2]
        super().__init__(libraries, *definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (type(self), self._definition)

    def source(self, *arguments: Any, architecture: int | None = None, **keywords: Any) -> str:
        """What this call would compile: for its arrays' device, or an `architecture` like 90."""
        return self._generated(arguments, keywords, architecture, compiles=False)

    def compile(self, *arguments: Any, architecture: int | None = None, **keywords: Any) -> None:
        """Compiles what `source` shows into the disk cache. That needs no GPU."""
        self._generated(arguments, keywords, architecture, compiles=True)

    def _generated(
        self,
        arguments: Sequence[Any],
        keywords: dict[str, Any],
        architecture: int | None,
        *,
        compiles: bool,
    ) -> str:
        if architecture is None:
            model = libraries.place_of(arguments, keywords, None)[0]
            device = _arrays.device_among("auto", model)
            gpus = {
                f"cuda:{index}": 10 * major + minor
                for index, _, (major, minor), _ in _core.system_info()[2]
            }
            architecture = gpus.get(device, 0)
        if architecture and compiles:
            _arrays.preload("nvrtc")
        return self._source(architecture, compiles, *arguments, **keywords)


def _rebuilt(kind: type[_Kernel], definition: tuple[Any, ...]) -> _Kernel:
    kernel = kind.__new__(kind)
    _Kernel.__init__(kernel, *definition)
    return kernel


def _listed(options: Sequence[str]) -> list[str]:
    return options.split() if isinstance(options, str) else list(options)


class ElementwiseKernel(_Kernel):
    """Runs `operation` on each element of its arguments, which broadcast.

    Call it with the inputs, and then all of the outputs or none. It runs where its arrays are; on a
    GPU it is queued on their library's current stream. The keywords of a call are:

        size: Of the loop, if every array is raw.
        dtype: Binds placeholders that no array does: one type, or pairs or a mapping from letters.
        device: Where to run if there are no arrays. By default a GPU, if there is one.
        stream, block_size: On a GPU.
        threads: On the host.

    Args:
        in_params, out_params: Lists of `[raw] type name`. A type is a dtype, or one letter.
        operation: C++, in which `i` is the flat index and `_ind.size()` the count.
        reduce_dims: If false, `_ind.get()` has an index for each axis.
        preamble: Goes at file scope.
        options: For NVRTC. The host's compiler gets only -D, -U, -I and -std.
        loop_prep, after_loop: Run once in each thread.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        declared, body = (in_params, out_params, name, preamble), (operation, loop_prep, after_loop)
        super().__init__(
            declared, _listed(options), bool(reduce_dims), body, bool(return_tuple), bool(no_return)
        )


class ReductionKernel(_Kernel):
    """Maps each element, reduces them in pairs along axes, and assigns the outputs.

    A call takes `axis`, `keepdims` and `out`, and `dtype`, `stream` and `threads` as an
    ElementwiseKernel's does. Its result repeats exactly.

    Args:
        map_expr: An expression in the inputs. `_J` is the term's index among its output's.
        reduce_expr: One in `a` and `b`, which must be associative and commutative.
        post_map_expr: Assigns the outputs from `a`. `_in_ind.size()` and `_out_ind.size()` count.
        reduce_type: Of `a` and `b`, up to 128 bytes. By default the first output's.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: Any,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        start = (
            ""
            if identity is None
            else str(identity).lower()
            if isinstance(identity, bool)
            else str(identity)
        )
        body = (map_expr, reduce_expr, post_map_expr, start, reduce_type or "")
        super().__init__(
            (in_params, out_params, name, preamble),
            _listed(options),
            bool(reduce_dims),
            body,
            False,
            False,
        )
