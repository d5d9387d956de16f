"""Tell what a file, folder or archive holds, and import it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.model.errors import InputError
from core.model.records import OPERATOR
from core.model.text import listed
from core.store.changes import Changes
from core.transfer.exports.snapshot import BACKUP_MANIFEST, FORMAT_NAME
from core.transfer.loading.history import History
from core.transfer.loading.item_files import ItemFile, ItemImport
from core.transfer.loading.knowledge import FactsFile
from core.transfer.loading.named_chats import NamedChats
from core.transfer.loading.source import IMPORTED, REMOVED, Advance, Source, Together
from core.transfer.options import Options
from core.transfer.reading.archives import Listing, open_files
from core.transfer.reading.csv_rows import possible_headers
from core.transfer.reading.files import InputFile
from core.transfer.reading.json_stream import open_json
from core.transfer.sources.calendar.components import is_calendar
from core.transfer.sources.calendar.events import Calendar
from core.transfer.sources.foreign import foreign_kind
from core.transfer.sources.notes import databases
from core.transfer.sources.notes.folder import Notes
from core.transfer.sources.notes.note import is_note
from core.transfer.sources.slack import SlackExport, is_slack_export
from core.transfer.sources.snapshot import Snapshot
from core.transfer.sources.tables import header_of_facts, read_csv
from core.transfer.sources.telegram import html_export
from core.transfer.sources.telegram.json_export import TelegramExport
from core.transfer.sources.tracker.columns import Columns
from core.transfer.sources.tracker.sheet import Sheet
from core.transfer.sources.turtle import read_turtle
from core.transfer.sources.whatsapp import chat as whatsapp
from core.workspace import Workspace

_READERS = {".csv": read_csv, ".tsv": read_csv, ".ttl": read_turtle}
_OTHER_FILE = "other_file"
_KNOWN = (
    "Cairn imports the exports of Slack, Telegram Desktop, WhatsApp and Notion, its own JSON "
    "export, notes (.txt, .md), tasks (.csv), calendars (.ics) and facts (.csv, .ttl)."
)


@contextmanager
def open_source(path: Path, options: Options | None = None) -> Iterator[Source]:
    options = options or Options()
    with open_files(path, options.encoding) as listing:
        if any(file.name == BACKUP_MANIFEST for file in listing.files):
            raise InputError(f"{listing.name} is a backup. Load it with `cairn restore`.")
        source = _telegram(listing, options)
        if options.chats and not source:
            raise InputError("--chat chooses chats of a Telegram export, and this is not one.")
        source = source or _data(listing, options) or _texts(listing, options)
        if options.columns and not any(isinstance(p, ItemImport) for p in source.parts):
            named = listed(f"“{name}”" for name in options.columns.values())
            raise InputError(
                f"--column needs a table of tasks with a title and {named} in its header, and "
                f"{listing.name} is not one."
            )
        if options.into and not any(
            isinstance(p, Notes | NamedChats | ItemImport) for p in source.parts
        ):
            raise InputError(
                f"--into doesn't apply to {source.description}, which says who reads it."
            )
        yield source


async def run_import(
    workspace: Workspace, source: Source, advance: Advance = lambda _: None
) -> Counter[str]:
    """Store what a surveyed source holds. Workers then index it and read it."""
    counts = await source.load(workspace, advance)
    if counts[IMPORTED] or counts[REMOVED]:
        changes = Changes()
        changes.audit(OPERATOR, "imported", source.description)
        await workspace.commit(changes)
    return +counts


def _telegram(listing: Listing, options: Options) -> Together | None:
    source: Source
    notices = []
    if (document := _main_json(listing.files)) and not _is_snapshot(document):
        source = History("a Telegram export", TelegramExport(document, options).entries)
        read = [document]
    elif read := list(filter(html_export.is_page, listing.files)):
        chats = html_export.chats_in(read, options)
        source = NamedChats("a Telegram export", chats, options)
        notices = [
            f"{chat.name} goes on in {page}, which was not given. Import the export's whole folder."
            for chat in chats
            for page in chat.missing_pages()
        ]
    else:
        return None
    # Files that were sent in a chat are counted with their messages.
    folders = {file.path.parent for file in read}
    outside = [f for f in listing.files if is_note(f) and folders.isdisjoint(f.path.parents)]
    return Together([source], Counter({_OTHER_FILE: len(outside)}), notices)


def _data(listing: Listing, options: Options) -> Together | None:
    files = listing.files
    if document := _main_json(files):
        return Together([Snapshot(document)])
    if is_slack_export(files):
        if listing.is_lone_file:
            raise InputError(
                f"{listing.name} is one file of a Slack export. Import the whole ZIP or folder."
            )
        export = History("a Slack export", SlackExport(files).entries)
        return Together([export], Counter({_OTHER_FILE: sum(map(is_note, files))}))
    found = [] if any(map(is_note, files)) else [item_file(file, options) for file in files]
    if parts := [ItemImport(each, options) for each in found if each]:
        return Together([*parts], Counter({_OTHER_FILE: listing.others + found.count(None)}))
    if len(files) == 1 and (reader := _READERS.get(files[0].suffix)):
        return Together([FactsFile(files[0], listing.origin(files[0]), reader, options)])
    return None


def item_file(file: InputFile, options: Options) -> ItemFile | None:
    if is_calendar(file):
        return Calendar(file, options)
    if _READERS.get(file.suffix) is read_csv and not header_of_facts(file):
        for header in possible_headers(file):
            if columns := Columns.of(header.cells, options.columns):
                return Sheet(file, header, columns, options)
    return None


def _texts(listing: Listing, options: Options) -> Together:
    """WhatsApp's chats, and notes."""
    private = whatsapp.sent_files(listing)
    files = [file for file in listing.files if file.name not in private]
    chats = list(filter(whatsapp.is_chat, files))
    unread = {file.name for file in chats} | whatsapp.named_in(chats, files)
    texts = [file for file in files if is_note(file) and file.name not in unread]
    foreign = {file.name: kind for file in texts if (kind := foreign_kind(file))}
    notices = [
        f"{name} looks like {kind}, and not in a form that Cairn knows. If it is notes, which "
        "everyone may read, rename it to end in .md."
        for name, kind in foreign.items()
    ]
    found = Together([], Counter(unknown_format=len(foreign)), notices)
    if chats:
        parsed = [whatsapp.WhatsAppChat(file, listing, options) for file in chats]
        found.parts.append(NamedChats("a WhatsApp export", parsed, options))
    if notes := [file for file in texts if file.name not in foreign]:
        tables = databases.among(files)
        found.parts.append(Notes(listing, notes + tables, options))
        found.skipped[_OTHER_FILE] = (
            listing.others + len(listing.files) - len(texts + chats + tables)
        )
        found.notices += _of_data_among(files, unread)
    if found.parts:
        return found
    if notices:
        raise InputError(notices[0])
    if any(file.suffix in (".json", *_READERS) for file in files):
        raise InputError(f"{listing.name} holds several data files. Import one at a time.")
    raise InputError(f"{listing.name} is not something that Cairn can import. {_KNOWN}")


def _of_data_among(files: list[InputFile], private: set[str]) -> list[str]:
    data = [f for f in files if f.suffix in (".ics", *_READERS) and f.name not in private]
    names = [file.name for file in data if not databases.is_database(file)]
    more = f" and {len(names) - 1:,} more" * (len(names) > 1)
    left = f"Tables and calendars are not read with notes. Import by itself: {''.join(names[:1])}"
    return [f"{left}{more}."] * bool(names)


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
