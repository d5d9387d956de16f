"""Write what a command makes to a file, or else to standard output."""

import os
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from core.model.errors import InputError


async def write_out(pieces: AsyncIterator[str], output: Path | None) -> None:
    try:
        with _destination(output) as stream:
            async for piece in pieces:
                stream.write(piece.encode())
            stream.flush()
    except BrokenPipeError:
        # As with `| head`. Python would report it again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise InputError(f"Can't write {output or 'the output'}: {error.strerror}.") from None


@contextmanager
def _destination(output: Path | None) -> Iterator[IO[bytes]]:
    """A file appears only when it is whole, and only its owner may read it."""
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():
        with output.open("wb") as device:
            yield device
    else:
        descriptor, draft = tempfile.mkstemp(dir=output.resolve().parent)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                yield stream
            Path(draft).replace(output.resolve())
        finally:
            Path(draft).unlink(missing_ok=True)
