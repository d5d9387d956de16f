"""Load a file whose records are items. Each becomes a message that states it, and is not read.

An item's id follows its record's key, so what was said of it in chat outlasts a later import.
"""

import math
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import NamedTuple, Protocol

from core.consistency.item_ids import is_ticket, new_id, raises
from core.learning.batches import BATCH_MESSAGES
from core.learning.item_statements import item_statements
from core.model import limits
from core.model.items import ItemFields, ItemKind
from core.model.records import Channel, ChannelKind, Claim, Message, Statement, derived_id
from core.model.text import shorten, storable
from core.privacy.erased_names import ErasedNames, erased_names
from core.privacy.masking import mask_secrets
from core.privacy.suppression import erased_until, is_erased, is_past_retention
from core.store.directory import clean_name, find_channel, update_directory
from core.transfer.loading.editions import delete_messages
from core.transfer.loading.history import Skipped
from core.transfer.loading.knowledge import load_stated
from core.transfer.loading.source import (
    ALREADY_STORED,
    ERASED,
    PAST_RETENTION,
    REMOVED,
    Advance,
    Survey,
)
from core.transfer.options import Options
from core.transfer.reading.files import InputFile
from core.workspace import Workspace

_LONGEST_VALUE = 300
_MOST_PEOPLE = 50
_ROW_STEP_S = 0.000_001
# The share of an earlier import's records that a file must have, to be a later copy of it.
_SAME_FILE = 0.5


@dataclass(frozen=True, slots=True)
class Record:
    key: str
    kind: ItemKind
    fields: ItemFields
    # All that the file says of it.
    text: str
    # Otherwise its key means something in this file alone, as a title does.
    is_key_unique: bool = True
    changed_at: float | None = None
    url: str = ""
    is_private: bool = False


def as_sentences(parts: Iterable[str]) -> str:
    """A line each, and still apart when quoted on one."""
    return "\n".join(part + "." * part[-1].isalnum() for part in parts if part)


class ItemFile(Protocol):
    platform: str
    description: str
    file: InputFile

    @property
    def lists_all(self) -> bool:
        """Whether what a later copy lacks has been deleted, and was not merely filtered out."""

    def records(self) -> Iterator[Record | Skipped]:
        """From the start, each time."""

    def notices(self) -> list[str]:
        """What the operator should know, once the records have been read."""


class _Id(NamedTuple):
    """The parts of a stored record's message id."""

    platform: str
    # Shared by all the copies of one file.
    series: str
    key: str
    content: str
    # A deleted id never comes back, though a record may change back.
    generation: str = "0"

    @classmethod
    def of(cls, message_id: str) -> "_Id":
        return cls(*message_id.split(":"))


class ItemImport:
    def __init__(self, source: ItemFile, options: Options) -> None:
        self.description = source.description
        self._source, self._options = source, options
        path = source.file.path
        # "Tasks (2).csv" and "Tasks 2026-03-09.csv" may be copies of "Tasks.csv".
        letters = "".join(re.findall(r"[^\W\d_]", path.stem.casefold()))
        id_ = f"{source.platform}:{derived_id(letters)[:12]}"
        self._own = Channel(id_, path.name, ChannelKind.PUBLIC)
        self._keys: set[str] = set()

    async def survey(self, workspace: Workspace) -> Survey:
        channel, total, private = self._channel(workspace), 0, 0
        for record in self._source.records():
            total += 1
            if isinstance(record, Record):
                self._keys.add(_short(record.key))
                private += record.is_private and channel.kind is ChannelKind.PUBLIC
        notices = self._source.notices()
        if not self._options.into:
            notices.append(
                f"Everyone who reads public channels will read {self._own.name}"
                + f", but for the {private:,} marked private, which are left out" * bool(private)
                + ". --into CHANNEL keeps a file to one channel or direct chat."
            )
        return Survey(total, notices=notices)

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        channel, counts = self._channel(workspace), Counter[str]()
        marks, names = await erased_until(workspace), await erased_names(workspace)
        series, taken = await self._series(workspace, channel), set[str]()
        numbered = enumerate(self._source.records())
        while batch := list(islice(numbered, BATCH_MESSAGES)):
            await workspace.sync()
            pairs, replaced = [], list[str]()
            for number, record in batch:
                if isinstance(record, Skipped):
                    counts[record.reason] += 1
                    continue
                message, stated = self._stated(record, channel, series, number)
                stored = _stored_as(workspace, channel, self._source.platform, stated[0].item)
                same = [
                    c for c in stored if _Id.of(c.message_id).content == _Id.of(message.id).content
                ]
                reason = (
                    "repeated" * (_short(record.key) in taken)
                    or "private" * (record.is_private and channel.kind is ChannelKind.PUBLIC)
                    or ERASED * _is_erased(marks, names, record, message, stated)
                    or PAST_RETENTION * is_past_retention(workspace, message)
                    or ALREADY_STORED * bool(same)
                    or "older" * any((record.changed_at or math.inf) + 1 < c.at for c in stored)
                )
                taken.add(_short(record.key))
                if reason:
                    counts[reason] += 1
                else:
                    pairs.append((message, stated))
                if reason in ("", ALREADY_STORED):
                    replaced += (c.message_id for c in stored if c not in same[:1])
            if pairs:
                await update_directory(workspace, channels=[channel], only_new=True)
                counts += await load_stated(workspace, await _under_free_ids(workspace, pairs))
            # Last, so that an item is never without the message that raises it.
            await delete_messages(workspace, replaced)
            advance(len(batch))
        if self._source.lists_all:
            gone = [id_ async for id_ in self._gone(workspace, channel, series)]
            counts[REMOVED] = await delete_messages(workspace, gone)
        return counts

    def _channel(self, workspace: Workspace) -> Channel:
        into = self._options.into
        return find_channel(workspace.directory, into) if into else self._own

    async def _ids(self, workspace: Workspace, channel: Channel) -> AsyncIterator[str]:
        if channel.id in workspace.directory.channels:
            everything = workspace.directory.everything()
            pages = workspace.messages.scan(everything, channel=channel.id, author=self._own.id)
            async for page in pages:
                for stored in page:
                    yield stored.message.id

    async def _series(self, workspace: Workspace, channel: Channel) -> str:
        """Two people may each have a "calendar.ics", and the second must not replace the first."""
        sizes, shared = Counter[str](), Counter[str]()
        async for id_ in self._ids(workspace, channel):
            parts = _Id.of(id_)
            sizes[parts.series] += 1
            shared[parts.series] += parts.key in self._keys
        alike = (name for name, n in shared.most_common() if n >= _SAME_FILE * sizes[name])
        return next(alike, _short(channel.id, self._own.id, *sorted(self._keys)))

    async def _gone(
        self, workspace: Workspace, channel: Channel, series: str
    ) -> AsyncIterator[str]:
        """An export may start at any date, so an event that is over stays."""
        view, now = workspace.view_from(channel.id), time.time()
        async for id_ in self._ids(workspace, channel):
            if (parts := _Id.of(id_)).series == series and parts.key not in self._keys:
                events = (i for i in view.items.from_message(id_) if i.kind is ItemKind.EVENT)
                if all(not event.when or any(event.when.occurrences(now)) for event in events):
                    yield id_

    def _stated(
        self, record: Record, channel: Channel, series: str, number: int
    ) -> tuple[Message, list[Statement]]:
        file, kind, fields = self._source.file, record.kind, _storable(record.fields)
        text = mask_secrets(storable(record.text[: limits.MESSAGE_CHARACTERS]))
        content = _short(channel.id * bool(self._options.into), text, repr(fields))
        at = min(record.changed_at or file.modified_at, time.time() - 1)
        message = Message(
            id=":".join(_Id(self._source.platform, series, _short(record.key), content)),
            channel=channel.id,
            author=self._own.id,
            author_name=clean_name(file.path.name),
            at=at + number * _ROW_STEP_S,
            text=text,
            url=record.url if re.fullmatch(r"https?://[!-~]{1,2000}", record.url) else None,
            imported=True,
            verbatim=True,
        )
        key = record.key if record.is_key_unique else f"{series} {record.key}"
        item = new_id(key, kind, "", fields.code * is_ticket(kind, fields.code), set())
        return message, item_statements(message.id, item, kind, fields, is_new=True)


def _short(*parts: str) -> str:
    return derived_id(*parts)[:16]


def _storable(fields: ItemFields) -> ItemFields:
    """The message keeps whole what is too long for a field."""

    def value(text: str) -> str:
        return shorten(mask_secrets(storable(text[: 2 * _LONGEST_VALUE])), _LONGEST_VALUE)

    people = tuple(name for name in fields.people if len(name) <= limits.NAME_CHARACTERS)
    return replace(
        fields,
        title=value(fields.title) or "(no title)",
        people=people if len(people) <= _MOST_PEOPLE else (),
        asked_by=fields.asked_by * (len(fields.asked_by) <= limits.NAME_CHARACTERS),
        about=value(fields.about),
        place=value(fields.place),
        blocker=value(fields.blocker),
    )


def _stored_as(workspace: Workspace, channel: Channel, platform: str, item: str) -> list[Claim]:
    """Its titles from earlier imports that have the same readers."""
    directory = workspace.directory
    peers = directory.public().channels if channel.kind is ChannelKind.PUBLIC else {channel.id}
    return [
        claim
        for claim in workspace.ledger.index.claims("item", item)
        if raises(claim) and claim.channel in peers and claim.message_id.startswith(f"{platform}:")
    ]


def _is_erased(
    marks: dict[str, float],
    names: ErasedNames,
    record: Record,
    message: Message,
    stated: list[Statement],
) -> bool:
    """A file's own time says nothing of when a record was written."""
    at = record.changed_at or -math.inf
    return is_erased(marks, message) or names.kept(message, stated, at) != stated


async def _under_free_ids(
    workspace: Workspace, pairs: list[tuple[Message, list[Statement]]]
) -> list[tuple[Message, list[Statement]]]:
    placed = []
    for generation in count():
        ids = [":".join(_Id.of(m.id)._replace(generation=str(generation))) for m, _ in pairs]
        deleted = await workspace.messages.seen(ids) - set(await workspace.messages.stored(ids))
        placed += [
            (replace(message, id=id_), [replace(s, message_id=id_) for s in stated])
            for id_, (message, stated) in zip(ids, pairs, strict=True)
            if id_ not in deleted
        ]
        if not (pairs := [pair for id_, pair in zip(ids, pairs, strict=True) if id_ in deleted]):
            break
    return placed
