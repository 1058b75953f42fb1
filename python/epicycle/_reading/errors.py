from collections.abc import Iterator
from contextlib import contextmanager


class ReadError(ValueError):
    """A file cannot be read as light curves, or could be read in more than one way."""


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Whatever a parser raises inside becomes a ReadError that starts with the file's name."""
    import pyarrow as pa

    try:
        yield
    except (ValueError, OSError, EOFError, pa.ArrowException) as error:
        raise ReadError(f"{file}: {getattr(error, 'strerror', None) or error}") from None


def option(name: str) -> str:
    """An option as a message names it."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"
