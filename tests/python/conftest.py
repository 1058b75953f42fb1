import os
from pathlib import Path

import epicycle as ep
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Or JAX takes three quarters of the GPU's memory from the other tests.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

INSTRUCTION_SETS = ["baseline", "avx2", "avx512"]


def pytest_report_header():
    system = ep.system_info()
    gpus = ", ".join(gpu.name for gpu in system.gpus) or system.why_no_gpu
    return f"epicycle: {system.instruction_set}, {system.threads} threads; GPU: {gpus}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("greedy") and "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("it would starve the other workers")


@pytest.fixture(scope="session", autouse=True)
def _kernel_cache(tmp_path_factory):
    os.environ["EPICYCLE_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


def _available(device):
    if device == "cuda" and not ep.system_info().gpus:
        pytest.skip("no GPU")
    return device


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return _available(request.param)


@pytest.fixture
def xp(device):
    """The array library for the device."""
    return pytest.importorskip("cupy" if device == "cuda" else "numpy")


@pytest.fixture(params=[*INSTRUCTION_SETS, "cuda"])
def target(request, monkeypatch):
    """A device, once for each body of code that it has."""
    if request.param == "cuda":
        return _available("cuda")
    monkeypatch.setenv("EPICYCLE_ISA", request.param)
    if ep.system_info().instruction_set != request.param:
        pytest.skip(f"this CPU has no {request.param}")
    return "cpu"


@pytest.fixture(scope="session")
def data():
    """Public survey files, which are not part of the repository."""
    folder = Path(os.environ.get("EPICYCLE_DATA", Path(__file__).parents[3] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no survey data; set EPICYCLE_DATA")
    return folder
