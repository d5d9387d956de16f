"""Remember which messages a file gave, so that importing it again gives its present state.

A line that leaves the file is deleted. If it returns it is a new message, since a deleted id never
comes back. A line that stays keeps its message, and so whatever people have done about it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice

from core.model.records import Document, derived_id
from core.privacy.deletion import stage_deletion
from core.store.changes import Changes
from core.workspace import Workspace

_PAGE = 200
_PART_LINES = 20_000
# The share of a stored file's words that a file of its name from elsewhere must have, to be it.
_SAME_FILE = 0.5


@dataclass(frozen=True, slots=True)
class Edition:
    id: str
    channel: str
    # How many times its lines have changed. Zero for a file that was never imported.
    number: int = 0
    # Each line's message, by a hash of what the line says.
    lines: dict[str, str] = field(default_factory=dict)
    # Messages that are still to be deleted.
    retired: tuple[str, ...] = ()

    def revised(self, keys: Iterable[str], new_id: Callable[[str], str]) -> "Edition":
        lines = {key: self.lines.get(key) or new_id(key) for key in keys}
        if lines == self.lines:
            return self
        gone = (id_ for key, id_ in self.lines.items() if key not in lines)
        return replace(self, number=self.number + 1, lines=lines, retired=(*self.retired, *gone))


@dataclass(frozen=True, kw_only=True)
class _Part(Document):
    """A slice of an edition. A long file's whole would be too large a record for an export."""

    KIND = "edition"

    number: int
    lines: dict[str, str]
    retired: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class _Origin(Document):
    """Its id is a hash of a place from which `edition` was imported."""

    KIND = "edition-origin"

    edition: str


async def find(
    workspace: Workspace, channel: str, name: str, origin: str, texts: Iterable[str]
) -> Edition:
    """The last edition of the file from this place, or of a like one with this name."""
    known = await workspace.documents.get(_Origin, derived_id(origin))
    for id_ in chain([known.edition] if known else [], (derived_id(name, str(n)) for n in count())):
        parts = await _stored_parts(workspace, id_)
        if not parts:
            break
        lines = {key: message for part in parts for key, message in part.lines.items()}
        retired = tuple(message for part in parts for message in part.retired)
        edition = Edition(id_, parts[0].channel, parts[0].number, lines, retired)
        if known or await _resembles(workspace, edition, texts):
            return edition
    return Edition(id_, channel)


async def publish(workspace: Workspace, edition: Edition, origin: str) -> int:
    """Record it before its messages are stored, and delete those that it retires. Counts them."""
    if not edition.number:
        return 0
    await _save(workspace, edition, origin)
    removed = await delete_messages(workspace, edition.retired)
    if edition.retired:
        await _save(workspace, replace(edition, retired=()), origin)
    return removed


async def delete_messages(workspace: Workspace, ids: Iterable[str]) -> int:
    ids, removed = iter(ids), 0
    while page := list(islice(ids, _PAGE)):
        async with workspace.writing() as changes:
            for stored in (await workspace.messages.stored(page)).values():
                stage_deletion(
                    workspace, changes, stored.message.id, stored.message.channel, is_replaced=True
                )
                removed += 1
    return removed


async def _stored_parts(workspace: Workspace, edition_id: str) -> list[_Part]:
    parts: list[_Part] = []
    while part := await workspace.documents.get(_Part, f"{edition_id}:{len(parts)}"):
        parts.append(part)
    return parts


async def _save(workspace: Workspace, edition: Edition, origin: str) -> None:
    lines, changes = list(edition.lines.items()), Changes()
    parts = [
        _Part(
            id=f"{edition.id}:{start // _PART_LINES}",
            channel=edition.channel,
            number=edition.number,
            lines=dict(lines[start : start + _PART_LINES]),
            retired=edition.retired[start : start + _PART_LINES],
        )
        for start in range(0, max(len(lines), len(edition.retired), 1), _PART_LINES)
    ]
    if (stored := await _stored_parts(workspace, edition.id)) != parts:
        for part in stored:
            changes.remove(part)
        for part in parts:
            changes.put(part)
    place = _Origin(id=derived_id(origin), channel=edition.channel, edition=edition.id)
    if await workspace.documents.get(_Origin, place.id) != place:
        changes.put(place)
    await workspace.commit(changes)


async def _resembles(workspace: Workspace, edition: Edition, texts: Iterable[str]) -> bool:
    """Two people may each have a "notes.txt", and the second must not replace the first."""
    stored = await workspace.messages.stored(islice(edition.lines.values(), _PAGE))
    before = _words(found.message.text for found in stored.values())
    return len(before & _words(texts)) >= _SAME_FILE * len(before)


def _words(texts: Iterable[str]) -> set[str]:
    return {
        word for text in texts for word in re.findall(r"\w{3,}|[^\x00-\u2e7f]", text.casefold())
    }
