"""Tell what a file, folder or archive holds, and import it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from core.model.errors import InputError
from core.model.records import OPERATOR
from core.store.changes import Changes
from core.transfer.exports.snapshot import BACKUP_MANIFEST, FORMAT_NAME
from core.transfer.loading.history import History
from core.transfer.loading.knowledge import FactsFile
from core.transfer.loading.source import IMPORTED, Advance, Source
from core.transfer.reading.archives import open_files
from core.transfer.reading.files import InputFile
from core.transfer.reading.json_stream import open_json
from core.transfer.sources.notes.folder import NOTE_SUFFIXES, note_entries
from core.transfer.sources.slack import SlackExport, is_slack_export
from core.transfer.sources.snapshot import Snapshot
from core.transfer.sources.tables import read_csv
from core.transfer.sources.telegram.json_export import TelegramExport
from core.transfer.sources.turtle import read_turtle
from core.workspace import Workspace

_READERS = {".csv": read_csv, ".tsv": read_csv, ".ttl": read_turtle}
_KNOWN = (
    "Cairn imports a Slack export, a Telegram Desktop export in JSON, its own JSON export, "
    "notes (.txt, .md) and facts (.csv, .ttl)."
)


@contextmanager
def open_source(
    path: Path,
    *,
    chats: Sequence[str] = (),
    zone: str = "UTC",
    telegram_bot: int | None = None,
    encoding: str = "utf-8",
) -> Iterator[Source]:
    """`chats` chooses among a Telegram account's, and `telegram_bot` is Cairn's own id there."""
    with open_files(path, encoding) as listing:
        name, files = listing.name, listing.files
        if any(file.name == BACKUP_MANIFEST for file in files):
            raise InputError(f"{name} is a backup. Load it with `cairn restore`.")
        if (document := _main_json(files)) and not _is_snapshot(document):
            export = TelegramExport(document, chats, zone, telegram_bot)
            yield History("a Telegram export", export.entries)
        elif chats:
            raise InputError("--chat chooses chats of a Telegram export, and this is not one.")
        else:
            yield Snapshot(document) if document else _other_source(name, files)


async def run_import(
    workspace: Workspace, source: Source, advance: Advance = lambda _: None
) -> Counter[str]:
    """Store what a surveyed source holds. Workers then index it and read it."""
    counts = await source.load(workspace, advance)
    if counts[IMPORTED]:
        changes = Changes()
        changes.audit(OPERATOR, "imported", source.description)
        await workspace.commit(changes)
    return +counts


def _main_json(files: list[InputFile]) -> InputFile | None:
    """The one JSON file of a Telegram or Cairn export. Those sent in its chats lie deeper."""
    results = [file for file in files if file.base_name == "result.json"]
    if results:
        depth = min(len(file.path.parts) for file in results)
        results = [file for file in results if len(file.path.parts) == depth]
        if len(results) > 1:
            raise InputError(f"That holds {len(results)} Telegram exports. Import one at a time.")
        return results[0]
    if len(files) == 1 and files[0].suffix == ".json" and not is_slack_export(files):
        return files[0]
    return None


def _is_snapshot(file: InputFile) -> bool:
    """Whether it is Cairn's export rather than Telegram's. Anything else is refused."""
    keys = set()
    with open_json(file) as stream:
        for key in stream.fields() if stream.at_object else ():
            if key == "format" and stream.value() == FORMAT_NAME:
                return True
            keys.add(key)
            if key in ("chats", "left_chats") or keys >= {"type", "messages"}:
                return False
    if "messages" in keys:
        return False
    raise InputError(f"{file.name} is JSON, but not an export that Cairn knows. {_KNOWN}")


def _other_source(name: str, files: list[InputFile]) -> Source:
    if is_slack_export(files):
        if len(files) == 1 and files[0].name == name:
            raise InputError(
                f"{name} is one file of a Slack export. Import the whole ZIP or folder."
            )
        return History("a Slack export", SlackExport(files).entries)
    if any(file.base_name in ("messages.html", "export_results.html") for file in files):
        raise InputError(
            "This is a Telegram export in HTML. Export it again, with the format set to "
            "Machine-readable JSON."
        )
    if len(files) == 1 and files[0].suffix in _READERS:
        return FactsFile(files[0], _READERS[files[0].suffix])
    if notes := [file for file in files if file.suffix in NOTE_SUFFIXES]:
        return History("notes", partial(note_entries, name, notes))
    if any(file.suffix in (".json", *_READERS) for file in files):
        raise InputError(f"{name} holds several data files. Import one at a time.")
    raise InputError(f"{name} is not something that Cairn can import. {_KNOWN}")
