"""A file, a folder or a ZIP archive as one list of files. Nothing is ever unpacked to disk."""

import io
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import charset_normalizer

from core.model.errors import InputError
from core.model.text import storable
from core.transfer import limits

_READ_SUFFIXES = (".json", ".txt", ".text", ".md", ".markdown", ".csv", ".tsv", ".ttl", ".html")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_ENCRYPTED = 0x1


@dataclass(frozen=True, slots=True)
class InputFile:
    # Its path inside what was given, with forward slashes.
    name: str
    size: int
    modified_at: float
    opener: Callable[[], IO[bytes]]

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
        except _ZIP_FAULTS:
            raise self.fault("is damaged inside the archive. Download the export again") from None
        except OSError as error:
            raise self.fault(f"can't be read: {error.strerror}") from None

    def read_text(self) -> str:
        if self.size > limits.DOCUMENT_BYTES:
            raise self.fault(f"is over {limits.DOCUMENT_BYTES // limits.MB} MB. Split it up")
        with self.open() as stream:
            data = stream.read()
        try:
            decoded: object = data.decode()
        except UnicodeDecodeError:
            # Second, because it can take short UTF-8 in mixed scripts for something else.
            decoded = charset_normalizer.from_bytes(data).best()
        if decoded is None:
            raise self.fault("is not text. Save it as UTF-8")
        text = storable(str(decoded)).removeprefix("\ufeff")
        return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.name} {problem}.")


@contextmanager
def open_files(path: Path) -> Iterator[list[InputFile]]:
    """The files that could hold an export or notes, sorted by name. A lone file always counts."""
    try:
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}.")
        if not path.is_dir() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save it to a file first.")
        archive = _open_archive(path) if _is_archive(path) else None
        if archive:
            files = _archived(archive, path)
        else:
            files = _in_folder(path) if path.is_dir() else [_on_disk(path, path.name)]
    except OSError as error:
        raise InputError(f"{error.filename or path} can't be read: {error.strerror}.") from None
    try:
        yield sorted(files, key=lambda file: file.name)
    finally:
        if archive:
            archive.close()


def mended_name(name: str) -> str:
    """Undo what archivers do to names in other scripts: read UTF-8 as CP437, or decompose it."""
    with suppress(UnicodeError):
        name = unicodedata.normalize("NFC", name).encode("cp437").decode()
    return unicodedata.normalize("NFC", printable(name)).replace("\\", "/")


def printable(name: str) -> str:
    """A name from a file, safe to show in a terminal."""
    return "".join(filter(str.isprintable, name))


def _is_wanted(name: str) -> bool:
    hidden = any(part[0] == "." or part == "__MACOSX" for part in PurePosixPath(name).parts)
    return not hidden and name.casefold().endswith(_READ_SUFFIXES)


def _on_disk(path: Path, name: str) -> InputFile:
    status = path.stat()
    # A time in the future would make facts that don't hold yet.
    modified_at = min(status.st_mtime, time.time())
    return InputFile(mended_name(name), status.st_size, modified_at, partial(_read, str(path)))


def _read(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _in_folder(folder: Path) -> list[InputFile]:
    named = ((path, path.relative_to(folder).as_posix()) for path in folder.rglob("*"))
    # A link could lead out of the folder, to files that nobody meant to import.
    return [
        _on_disk(path, name)
        for path, name in named
        if _is_wanted(name) and path.is_file() and not path.is_symlink()
    ]


def _is_archive(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as stream:
        return path.suffix.casefold() == ".zip" or stream.read(4) == b"PK\x03\x04"


class _ArchiveReader(io.BufferedReader):
    """`zipfile` takes an archive's whole list of files in one read, so that is where to refuse."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > limits.ARCHIVE_LIST_BYTES:
            raise InputError("The archive lists too many files. Export a shorter range of dates.")
        return super().read(size)


class _Archive(zipfile.ZipFile):
    def __init__(self, path: Path) -> None:
        self._reader = _ArchiveReader(io.FileIO(path))
        super().__init__(self._reader)

    def close(self) -> None:
        super().close()
        self._reader.close()


def _open_archive(path: Path) -> zipfile.ZipFile:
    if path.stat().st_size > limits.ARCHIVE_BYTES:
        raise _too_big(path)
    try:
        return _Archive(path)
    except (*_ZIP_FAULTS, ValueError):
        raise InputError(
            f"{path.name} is not a whole ZIP archive: it is damaged or was cut short. "
            "Download it again."
        ) from None


def _archived(archive: zipfile.ZipFile, path: Path) -> list[InputFile]:
    status = path.stat()
    files = []
    for member in archive.infolist():
        name = mended_name(member.filename).removeprefix("./")
        if not _is_wanted(name):
            continue
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{path.name} has a password. Unzip it and import the folder.")
        # `zipfile` puts no bound on what the other methods expand to in memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"{path.name} uses an unusual compression. Unzip it and import the folder."
            )
        modified_at = min(time.mktime((*member.date_time, 0, 0, -1)), time.time())
        files.append(InputFile(name, member.file_size, modified_at, partial(archive.open, member)))
    # A member never yields more than its declared size, so a false one gains nothing.
    expanded = sum(file.size for file in files)
    if expanded > limits.ARCHIVE_BYTES:
        raise _too_big(path)
    if expanded > max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION_RATIO * status.st_size):
        raise InputError(
            f"{path.name} expands to over {limits.EXPANSION_RATIO} times its size, which no "
            "export does. If you trust it, unzip it and import the folder."
        )
    return files


def _too_big(path: Path) -> InputError:
    gigabytes = limits.ARCHIVE_BYTES // (1000 * limits.MB)
    return InputError(f"{path.name} holds over {gigabytes} GB. Export a shorter range of dates.")
