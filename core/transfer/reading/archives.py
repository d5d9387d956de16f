"""A file, a folder or a ZIP archive as one list of files."""

import io
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from core.model.errors import InputError
from core.transfer import limits
from core.transfer.reading.files import ZIP_FAULTS, InputFile, mended_name

_READ_SUFFIXES = (
    *(".json", ".txt", ".text", ".md", ".markdown"),
    *(".csv", ".tsv", ".ttl", ".html", ".zip", ".ics"),
)
_ENCRYPTED = 0x1


@dataclass(slots=True)
class Listing:
    """What was given. Hidden files, such as an editor's settings, are no part of it."""

    path: Path
    # Those that could hold an export or notes, sorted by name. A lone file always counts.
    files: list[InputFile] = field(default_factory=list)
    # How many more there are, such as pictures.
    others: int = 0
    is_lone_file: bool = False

    @property
    def name(self) -> str:
        return mended_name(self.path.name)

    @property
    def folder(self) -> str:
        """The name of the one that its topmost files are in."""
        return mended_name(self.path.parent.name if self.is_lone_file else self.path.stem)

    def origin(self, file: InputFile) -> str:
        """Where on this machine one of its files came from."""
        return str(self.path if self.is_lone_file else self.path / file.name)


@contextmanager
def open_files(path: Path, encoding: str) -> Iterator[Listing]:
    with ExitStack() as opened:
        try:
            listing = _list(path, opened)
        except OSError as error:
            raise InputError(f"{error.filename or path} can't be read: {error.strerror}.") from None
        files = (replace(file, encoding=encoding) for file in listing.files)
        yield replace(listing, files=sorted(files, key=lambda file: file.name))


def _list(path: Path, opened: ExitStack) -> Listing:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save it to a file first.")
    listing = Listing(path.resolve())
    if path.is_dir():
        _add_folder(listing, path)
        packed = sum(file.size for file in listing.files)
    elif _is_archive(path):
        packed = path.stat().st_size
        _add_archive(listing, io.FileIO(path), path.name, opened)
        _check_expansion(listing, packed)
    else:
        return replace(listing, files=[_on_disk(path, path.name)], is_lone_file=True)
    parts = [file for file in listing.files if file.suffix == ".zip"]
    if len(parts) == len(listing.files):
        # Notion wraps its export's parts in another archive. Any other is an attachment.
        listing.files = []
        for part in parts:
            _add_part(listing, part, opened)
            _check_expansion(listing, packed)
    files = [file for file in listing.files if file.suffix != ".zip"]
    return replace(listing, files=files, others=listing.others + len(listing.files) - len(files))


def _is_hidden(name: str) -> bool:
    return any(part[0] == "." or part == "__MACOSX" for part in PurePosixPath(name).parts)


def _on_disk(path: Path, name: str) -> InputFile:
    status = path.stat()
    # A time in the future would make facts that don't hold yet.
    modified_at = min(status.st_mtime, time.time())
    return InputFile(mended_name(name), status.st_size, modified_at, partial(_read, str(path)))


def _read(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _add_folder(listing: Listing, folder: Path) -> None:
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if _is_hidden(name) or (path.is_dir() and not path.is_symlink()):
            continue
        # A link could lead out of the folder, to files that nobody meant to import.
        if name.casefold().endswith(_READ_SUFFIXES) and path.is_file() and not path.is_symlink():
            listing.files.append(_on_disk(path, name))
        else:
            listing.others += 1


def _is_archive(path: Path) -> bool:
    with path.open("rb") as stream:
        return path.suffix.casefold() == ".zip" or stream.read(4) == b"PK\x03\x04"


class _ArchiveReader(io.BufferedReader):
    """`zipfile` takes an archive's whole list of files in one read, so that is where to refuse."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > limits.ARCHIVE_LIST_BYTES:
            raise InputError("The archive lists too many files. Export a shorter range of dates.")
        return super().read(size)


def _add_part(listing: Listing, part: InputFile, opened: ExitStack) -> None:
    # Each step back in a compressed stream would start it again. The copy has no name on disk.
    copy = opened.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
    with part.open() as stream:
        shutil.copyfileobj(stream, copy)
    _add_archive(listing, copy, part.name, opened, folder=f"{part.path.with_suffix('')}/")


def _add_archive(
    listing: Listing, raw: Any, called: str, opened: ExitStack, folder: str = ""
) -> None:
    reader = opened.enter_context(_ArchiveReader(raw))
    if reader.seek(0, io.SEEK_END) > limits.ARCHIVE_BYTES:
        raise _too_big(called)
    try:
        archive = opened.enter_context(zipfile.ZipFile(reader))
    except (*ZIP_FAULTS, ValueError):
        raise InputError(
            f"{called} is not a whole ZIP archive: it is damaged or was cut short. "
            "Download it again."
        ) from None
    for member in archive.infolist():
        name = mended_name(member.filename).removeprefix("./")
        if _is_hidden(name) or name.endswith("/"):
            continue
        if not name.casefold().endswith(_READ_SUFFIXES):
            listing.others += 1
            continue
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{called} has a password. Unzip it and import the folder.")
        # `zipfile` puts no bound on what the other methods expand to in memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"{called} uses an unusual compression. Unzip it and import the folder."
            )
        modified_at = min(time.mktime((*member.date_time, 0, 0, -1)), time.time())
        opener = partial(archive.open, member)
        listing.files.append(InputFile(folder + name, member.file_size, modified_at, opener))


def _check_expansion(listing: Listing, packed: int) -> None:
    # A member never yields more than its declared size, so a false one gains nothing.
    expanded = sum(file.size for file in listing.files)
    if expanded > limits.ARCHIVE_BYTES:
        raise _too_big(listing.name)
    if expanded > max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION_RATIO * packed):
        raise InputError(
            f"{listing.name} expands to over {limits.EXPANSION_RATIO} times its size, which no "
            "export does. If you trust it, unzip it and import the folder."
        )


def _too_big(name: str) -> InputError:
    gigabytes = limits.ARCHIVE_BYTES // (1000 * limits.MB)
    return InputError(f"{name} holds over {gigabytes} GB. Export a shorter range of dates.")
