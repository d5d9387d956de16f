"""One file to import, wherever it lies, as bytes, text or lines."""

import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from core.model.errors import InputError
from core.model.text import visible
from core.runtime.decoding import DEFAULT_ENCODING, decoded
from core.transfer import limits

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_CHUNK_BYTES = 65_536
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,30}m")
_LINE_END = re.compile(r"\r\n|\r(?!\Z)|\n")


@dataclass(frozen=True, slots=True)
class InputFile:
    # Its path inside what was given, with forward slashes.
    name: str
    size: int
    modified_at: float
    opener: Callable[[], IO[bytes]]
    # That of a file with no byte-order mark.
    encoding: str = DEFAULT_ENCODING

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def base_name(self) -> str:
        return self.path.name.casefold()

    @property
    def suffix(self) -> str:
        return self.path.suffix.casefold()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except ZIP_FAULTS:
            raise self.fault("is damaged inside the archive. Download the export again") from None
        except OSError as error:
            raise self.fault(f"can't be read: {error.strerror}") from None

    def pieces(self) -> Generator[str]:
        with self.open() as stream:
            chunks = iter(lambda: stream.read(_CHUNK_BYTES), b"")
            yield from decoded(chunks, self.name, self.encoding)

    def lines(self) -> Iterator[str]:
        """Without their ends, from a file of any size."""
        rest = ""
        for piece in self.pieces():
            *whole, rest = _LINE_END.split(rest + piece)
            if len(rest) > limits.LINE_CHARACTERS:
                raise self.fault(f"has a line of over {limits.LINE_CHARACTERS:,} characters")
            yield from whole
        if rest:
            yield rest.removesuffix("\r")

    def check_size(self) -> None:
        """For a file that is held in memory whole."""
        if self.size > limits.DOCUMENT_BYTES:
            raise self.fault(f"is over {limits.DOCUMENT_BYTES // limits.MB} MB. Split it up")

    def read_text(self) -> str:
        self.check_size()
        return as_seen("".join(self.pieces())).replace("\r\n", "\n").replace("\r", "\n")

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.name} {problem}.")


def as_seen(text: str) -> str:
    """Without what nobody sees, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", visible(_TERMINAL_COLOUR.sub("", text)))


def mended_name(name: str) -> str:
    """Undo what archivers do to names in other scripts: read UTF-8 as CP437, or decompose it."""
    with suppress(UnicodeError):
        name = unicodedata.normalize("NFC", name).encode("cp437").decode()
    return unicodedata.normalize("NFC", printable(name)).replace("\\", "/")


def printable(name: str) -> str:
    """A name from a file, safe to show in a terminal."""
    return "".join(filter(str.isprintable, re.sub(r"\s", " ", name)))
