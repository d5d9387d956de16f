"""Backup files: a ZIP with a manifest, and each workspace's graph as JSON lines."""

import json
import os
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import structlog
from pydantic import BaseModel, TypeAdapter, ValidationError

from core.model.errors import InputError, StoreError
from core.model.records import FORMAT_VERSION, OPERATOR
from core.restoring.removals import Removals
from core.restoring.restore import restore
from core.services import Services
from core.store.changes import Changes
from core.store.snapshots import Part, read_snapshot
from core.transfer.exports.snapshot import BACKUP_MANIFEST

log = structlog.get_logger()

_PART: TypeAdapter[Part] = TypeAdapter(Part)
_LONGEST_LINE_BYTES = 512 * 2**20


class Manifest(BaseModel):
    format: int
    created_at: float
    # A workspace's place in this list names its file, since its name may hold any character.
    workspaces: list[str]


async def write_backup(services: Services, path: Path, only: str | None = None) -> list[str]:
    """The file appears whole or not at all, and only its owner can read it."""
    names = [name for name in await services.connections.workspaces() if only in (None, name)]
    if not names:
        missing = "nothing to back up" if only is None else f"no workspace called {only!r}"
        raise InputError(f"There is {missing}. Check CAIRN_HOME and the name.")
    manifest = Manifest(format=FORMAT_VERSION, created_at=time.time(), workspaces=names)
    with _new_archive(path) as archive:
        archive.writestr(BACKUP_MANIFEST, manifest.model_dump_json())
        for number, name in enumerate(names):
            await _audit_backup(services, name)
            with archive.open(f"{number}.jsonl", "w", force_zip64=True) as member:
                for part in await read_snapshot(services.connections, name):
                    member.write(_PART.dump_json(part) + b"\n")
    return names


async def _audit_backup(services: Services, name: str) -> None:
    changes = Changes()
    changes.audit(OPERATOR, "exported", "backup")
    try:
        await services.handle(name).commit(changes)
    except StoreError as error:
        # A store that is too full to write is the one that most needs a backup.
        log.warning("the backup is not in the audit trail", workspace=name, cause=str(error))


def workspaces_in(path: Path, only: str | None = None) -> list[str]:
    with _opened(path) as (_, manifest):
        if only is not None and only not in manifest.workspaces:
            held = ", ".join(manifest.workspaces)
            raise InputError(f"{path} has no workspace called {only!r}. It has: {held}.")
        return manifest.workspaces if only is None else [only]


async def restore_workspace(
    services: Services, path: Path, name: str, *, bring_back: bool = False
) -> Removals:
    """The workspace is swapped in one step once it is whole. Its search index is left to build."""
    with _opened(path) as (_, manifest):
        taken_at = manifest.created_at
    return await restore(services.handle(name), _parts(path, name), taken_at, bring_back=bring_back)


def _parts(path: Path, name: str) -> Iterator[Part]:
    with (
        _opened(path) as (archive, manifest),
        archive.open(f"{manifest.workspaces.index(name)}.jsonl") as member,
    ):
        while line := member.readline(_LONGEST_LINE_BYTES):
            yield _PART.validate_json(line)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        with ZipFile(path) as archive:
            with archive.open(BACKUP_MANIFEST) as member:
                fields = json.loads(member.read(2**20))
            if fields["format"] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a later release. Upgrade Cairn.")
            yield archive, Manifest.model_validate(fields)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    except (BadZipFile, EOFError, zlib.error, ValidationError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged, or is not from `cairn backup`. For an export, use `cairn import`."
        ) from None


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    try:
        if path.is_dir() or (path.exists() and not _is_backup(path)):
            raise InputError(f"{path} exists and is not a backup. Choose another file name.")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".cairn-") as folder:
            draft = Path(folder) / "backup"
            draft.touch(0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None


def _is_backup(path: Path) -> bool:
    try:
        return not path.stat().st_size or bool(workspaces_in(path))
    except InputError:
        return False
