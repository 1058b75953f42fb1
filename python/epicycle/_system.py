"""What this machine offers."""

from typing import NamedTuple

from epicycle import _core


class Gpu(NamedTuple):
    device_index: int
    name: str
    capability: tuple[int, int]
    memory: int
    """Bytes."""


class SystemInfo(NamedTuple):
    instruction_set: str
    """'avx512', 'avx2' or 'baseline'."""
    threads: int
    gpus: list[Gpu]
    why_no_gpu: str
    """Empty if there is one."""


def system_info() -> SystemInfo:
    """The instruction set, cores and GPUs that searches can use."""
    instruction_set, threads, gpus, why_no_gpu = _core.system_info()
    return SystemInfo(instruction_set, threads, [Gpu(*gpu) for gpu in gpus], why_no_gpu)
