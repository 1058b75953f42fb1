"""The `epicycle` command."""

import io
import signal
import sys
from importlib.abc import MetaPathFinder
from typing import NoReturn

import click

from epicycle import DeviceError, __version__, _core, system_info
from epicycle._cli.account import complain
from epicycle._cli.plot import plot
from epicycle._cli.search import search


@click.command()
def info() -> None:
    """Show the devices and the instruction set in use."""
    system = system_info()
    print(f"epicycle {__version__}")
    print(f"cpu      {system.threads} threads, {system.instruction_set}")
    for gpu in system.gpus:
        major, minor = gpu.capability
        memory = f"{gpu.memory / 2**30:.0f} GiB"
        print(f"cuda:{gpu.device_index:<3} {gpu.name}, sm_{major}{minor}, {memory}")
    if not system.gpus:
        print(f"cuda     unavailable: {system.why_no_gpu}")
    print(f"default  {_core.resolve_device('auto')}")


@click.group(
    commands=[search, plot, info], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="epicycle %(version)s")
@click.pass_context
def app(context: click.Context) -> None:
    """Find periods in unevenly sampled light curves."""
    if context.invoked_subcommand != "info":
        _keep_pandas_from_arrow()


def _keep_pandas_from_arrow() -> None:
    """pyarrow looks for pandas once, when it makes its first array. No command needs that, and the
    import would be a third of the time that a small file takes."""
    import pyarrow as pa

    class NoPandas(MetaPathFinder):
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == "pandas":
                raise ImportError

    sys.meta_path.insert(0, NoPandas())
    try:
        pa.array([0])
    finally:
        del sys.meta_path[0]


def _fail(message: str) -> NoReturn:
    complain(message)
    sys.exit(1)


def _stop(number: int, _frame: object) -> NoReturn:
    """A batch system's notice is heeded like Ctrl-C: the part in hand is saved. It often comes
    twice, to the process and to its group, and the second must not cut that short."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def main() -> None:
    """Runs the command. Whatever the user can put right ends in one line, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _stop)
    try:
        app(prog_name="epicycle", standalone_mode=False)
    except click.Abort:  # Ctrl-C.
        sys.exit(128 + signal.SIGINT)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (ValueError, DeviceError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
