"""Import notes: a message for each line, list item, property or table row."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import islice

from core.consistency.ontology import Ontology
from core.conversation.intake import receive_history
from core.learning.estimate import Estimate
from core.model.clock import zone_info
from core.model.records import Channel, ChannelKind, Message, Person, Statement, derived_id
from core.privacy.suppression import erased_until, is_erased, is_past_retention
from core.store.directory import clean_name, find_channel, update_directory
from core.store.history import unfiled_notes
from core.transfer.checkboxes import as_checkbox
from core.transfer.loading import editions
from core.transfer.loading.history import would_be_read
from core.transfer.loading.knowledge import load_stated
from core.transfer.loading.source import ERASED, PAST_RETENTION, REMOVED, Advance, Survey
from core.transfer.options import Options
from core.transfer.reading.archives import Listing
from core.transfer.reading.files import InputFile
from core.transfer.sources.notes import databases
from core.transfer.sources.notes.lines import Kind
from core.transfer.sources.notes.note import Note, notion_id, without_notion_id
from core.transfer.sources.notes.outline import Outline, Placed
from core.transfer.sources.notes.properties import FieldReader
from core.workspace import Workspace

_BATCH_LINES = 200
_LINE_STEP_S = 0.001
# Keeps the lines of a later edition after those of an earlier one, within their day.
_EDITION_STEP_S = 10.0
_MOST_NOTICES = 20
# What a browser or a file manager adds to the name of a second copy.
_COPY_ENDING = re.compile(r"(?: ?\(\d+\))?(?:\.zip)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Reading:
    note: Note
    # Each under a hash of what it says.
    lines: dict[str, Placed]
    origin: str
    edition: editions.Edition


class Notes:
    """One channel holds them all. A heading starts a thread, and a file is an author."""

    description = "notes"

    def __init__(self, listing: Listing, files: list[InputFile], options: Options) -> None:
        self._listing, self._files, self._options = listing, files, options
        self._own = Channel(
            f"notes:{derived_id(listing.name)[:12]}", listing.name, ChannelKind.PUBLIC
        )

    async def survey(self, workspace: Workspace) -> Survey:
        survey, estimate, unsaid = Survey(), Estimate(workspace.reasoner), 0
        for file in self._files:
            reading = await self._read(workspace, file)
            survey.total += len(reading.lines)
            notices = [*survey.notices, *dict.fromkeys(reading.note.notices)]
            survey.notices, unsaid = notices[:_MOST_NOTICES], unsaid + len(notices[_MOST_NOTICES:])
            for batch in self._batches(reading):
                if estimate.is_free(message for message, _ in batch):
                    continue
                seen = await workspace.messages.seen(message.id for message, _ in batch)
                for message, _ in batch:
                    if message.id not in seen and would_be_read(workspace, message):
                        estimate.add(message)
        survey.notices += [f"{unsaid:,} more lines are like those."] * bool(unsaid)
        return replace(survey, cost=estimate.cost)

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        counts, marks = Counter[str](), await erased_until(workspace)
        unfiled = {m.id: m.author_name for m in await unfiled_notes(workspace.graph, self._own.id)}
        for file in self._files:
            reading = await self._read(workspace, file)
            counts += reading.note.skipped + Counter(
                empty=not (reading.lines or databases.is_database(file))
            )
            counts[REMOVED] += await editions.publish(workspace, reading.edition, reading.origin)
            for batch in self._batches(reading):
                await self._enlist(workspace, reading.edition.channel)
                counts += await _store(workspace, batch, marks)
                advance(len(batch))
            for id_ in reading.edition.lines.values() if unfiled else ():
                unfiled.pop(id_, None)
        names = set() if self._options.into else {clean_name(f.path.name) for f in self._files}
        stale = [id_ for id_, name in unfiled.items() if name in names]
        return counts + Counter({REMOVED: await editions.delete_messages(workspace, stale)})

    async def _enlist(self, workspace: Workspace, channel: str) -> None:
        author = Person(self._own.id, self._own.name, outsider=True)
        channels = [self._own] if channel == self._own.id else []
        await update_directory(workspace, people=[author], channels=channels, only_new=True)

    async def _read(self, workspace: Workspace, file: InputFile) -> _Reading:
        listing, options = self._listing, self._options
        folder = file.path.parent.name or listing.folder
        note = Note(file, folder, options.date_order, self._pages_of(file))
        reader = FieldReader(Ontology(workspace.ledger.config.relations), options.date_order)
        lines = dict(_keyed(Outline(note, reader).lines()))
        into = find_channel(workspace.directory, options.into).id if options.into else ""
        origin = f"{into}/{notion_id(file) or listing.origin(file)}"
        name = f"{into}/{notion_id(file) or self._path_of(file)}/{note.title}"
        texts = [placed.text for placed in lines.values()]
        last = await editions.find(workspace, into or self._own.id, name, origin, texts)
        is_known = not into and not last.number and self._own.id in workspace.directory.channels
        inherited = await _format_1_ids(workspace, self._own.id, file, lines) if is_known else {}

        def new_id(key: str) -> str:
            return inherited.get(key) or f"notes:{derived_id(last.id, key, str(last.number))[:24]}"

        return _Reading(note, lines, origin, last.revised(lines, new_id))

    def _pages_of(self, file: InputFile) -> set[str]:
        """Their folder has the database's name, with or without its id."""
        if not databases.is_database(file):
            return set()
        place = (file.path.parent, without_notion_id(file.path.stem))
        return databases.page_keys(
            without_notion_id(page.path.stem)
            for page in self._files
            if (page.path.parent.parent, without_notion_id(page.path.parent.name)) == place
        )

    def _path_of(self, file: InputFile) -> str:
        """The same for a folder, a ZIP of it, and a second copy of that."""
        top = "" if self._listing.is_lone_file else _COPY_ENDING.sub("", self._listing.name, 1)
        return f"{top}/{file.name.removeprefix(f'{top}/')}"

    def _batches(self, reading: _Reading) -> Iterator[list[tuple[Message, list[Statement]]]]:
        pairs = self._messages(reading)
        while batch := list(islice(pairs, _BATCH_LINES)):
            yield batch

    def _messages(self, reading: _Reading) -> Iterator[tuple[Message, list[Statement]]]:
        file, edition = reading.note.file, reading.edition
        # The lines above its first heading are a thread too, so that notes stay apart.
        thread = f"notes:{edition.id[:24]}"
        for number, (key, placed) in enumerate(reading.lines.items()):
            id_, is_heading = edition.lines[key], placed.line.kind is Kind.HEADING
            message = Message(
                id=id_,
                channel=edition.channel,
                author=self._own.id,
                author_name=clean_name(without_notion_id(file.path.stem) + file.path.suffix),
                at=self._start(reading, placed.day) + number * _LINE_STEP_S,
                text=placed.text,
                thread=None if is_heading else thread,
                imported=True,
                verbatim=not placed.is_prose,
                filed_under=placed.subject,
            )
            thread = id_ if is_heading else thread
            box = placed.line.checkbox
            stated = [replace(statement, message_id=id_) for statement in placed.statements]
            yield as_checkbox(message, box) if box else message, stated

    def _start(self, reading: _Reading, day: date | None) -> float:
        """The time of the note's first line. None of its lines may lie in the future."""
        note, number = reading.note, reading.edition.number
        zone, span = zone_info(self._options.zone), len(reading.lines) * _LINE_STEP_S
        # What was added since the first import was not there on the day of its creation.
        day = day or note.changed_on or (note.created_on if number == 1 else None)
        if day is None or day > datetime.now(zone).date():
            return note.file.modified_at - span
        # Early, so that "09:00 standup" is on that day and not the next.
        dawn = datetime(day.year, day.month, day.day, 6, tzinfo=zone).timestamp()
        return min(dawn + (number - 1) * _EDITION_STEP_S, time.time() - span)


def _keyed(lines: Iterator[Placed]) -> Iterator[tuple[str, Placed]]:
    """Keys follow the words and what gives them their sense, and not their place in the file."""
    heading, repeats = "", Counter[str]()
    for placed in lines:
        heading = placed.text if placed.line.kind is Kind.HEADING else heading
        sense = (placed.subject, placed.day, placed.line.checkbox, placed.is_prose)
        words = derived_id(heading, placed.text, *map(str, sense))[:16]
        repeats[words] += 1
        yield f"{words}-{repeats[words]}", placed


async def _format_1_ids(
    workspace: Workspace, channel: str, file: InputFile, lines: dict[str, Placed]
) -> dict[str, str]:
    """The ids that format 1 gave the lines that were deleted since, or that read as they did."""
    ids, heading, repeats = dict[str, str](), "", Counter[str]()
    for key, placed in lines.items():
        is_heading = placed.line.kind is Kind.HEADING
        words = derived_id(file.path.name, "" if is_heading else heading, placed.line.text)
        repeats[words] += 1
        ids[key] = f"notes:{words[:20]}-{repeats[words]}"
        heading = ids[key] if is_heading else heading
    seen = await workspace.messages.seen(ids.values())
    stored = await workspace.messages.stored(seen)

    def is_kept(placed: Placed, id_: str) -> bool:
        is_as_before = placed.is_prose and not (placed.line.checkbox or placed.day)
        return id_ not in stored or (is_as_before and stored[id_].message.channel == channel)

    return {key: id_ for key, id_ in ids.items() if id_ in seen and is_kept(lines[key], id_)}


async def _store(
    workspace: Workspace, batch: list[tuple[Message, list[Statement]]], marks: dict[str, float]
) -> Counter[str]:
    counts, stated = Counter[str](), []
    for message, statements in batch:
        if not statements:
            continue
        if is_erased(marks, message) or is_past_retention(workspace, message):
            counts[ERASED if is_erased(marks, message) else PAST_RETENTION] += 1
        else:
            stated.append((message, statements))
    counts += await load_stated(workspace, stated)
    return counts + await receive_history(workspace, [m for m, stated in batch if not stated])
