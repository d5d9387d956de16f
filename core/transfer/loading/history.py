"""Stream old conversation into a workspace, a batch at a time, through the live bots' intake."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from core.conversation.intake import receive_history
from core.learning.estimate import Estimate
from core.model import limits
from core.model.records import Channel, Message, Person
from core.model.text import visible
from core.privacy.suppression import erased_until, is_erased, is_past_retention
from core.store.directory import update_directory
from core.store.upgrades import Upgrade
from core.transfer.loading.erased import was_erased
from core.transfer.loading.source import ALREADY_STORED, ERASED, Advance, Survey
from core.transfer.loading.twins import Twins
from core.transfer.telegram_usernames import OwnAccount, people_called, usernames_in, with_names
from core.workspace import Workspace

_BATCH_ENTRIES = 200
_BATCH_CHARACTERS = 400_000


@dataclass(frozen=True, slots=True)
class Skipped:
    reason: str


@dataclass(frozen=True, slots=True)
class Renumbered:
    """A message that the bot, or another member's export, knows under a different id."""

    message: Message


# People and channels come before the messages that name them.
Entry = Person | Channel | Message | Renumbered | Skipped


def message_of(entry: Entry) -> Message | None:
    message = entry.message if isinstance(entry, Renumbered) else entry
    return message if isinstance(message, Message) else None


@dataclass(slots=True)
class _Batch:
    people: list[Person] = field(default_factory=list)
    channels: list[Channel] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    renumbered: list[Message] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        return len(self.messages) + len(self.renumbered) + self.skipped.total()


@dataclass(frozen=True, slots=True)
class History:
    description: str
    # Reads the export from its start each time that it is called.
    entries: Callable[[], Iterator[Entry]]

    async def survey(self, workspace: Workspace) -> Survey:
        total, estimate, twins = 0, Estimate(workspace.reasoner), Twins(workspace)
        for batch in await self._batches(workspace):
            total += batch.size
            if not estimate.is_free(batch.messages + batch.renumbered):
                messages = await _unheard(workspace, twins, batch)
                seen = await workspace.messages.seen(message.id for message in messages)
                for message in messages:
                    if message.id not in seen and would_be_read(workspace, message):
                        estimate.add(message)
        return Survey(total, estimate.cost)

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        counts: Counter[str] = Counter()
        twins = Twins(workspace)
        for batch in await self._batches(workspace):
            await update_directory(
                workspace, people=batch.people, channels=batch.channels, only_new=True
            )
            unheard = await _unheard(workspace, twins, batch)
            counts[ALREADY_STORED] += len(batch.messages) + len(batch.renumbered) - len(unheard)
            counts += batch.skipped + await receive_history(workspace, unheard)
            advance(batch.size)
        return counts

    async def _batches(self, workspace: Workspace) -> Iterator[_Batch]:
        homes = {upgrade.id: upgrade.channel for upgrade in await workspace.documents.find(Upgrade)}
        bots = {own.id for own in await workspace.documents.find(OwnAccount)}
        entries = (_rehomed(entry, homes) for entry in _without_bots(self.entries(), bots))
        return _batched(_unerased(entries, await erased_until(workspace)))


async def _unheard(workspace: Workspace, twins: Twins, batch: _Batch) -> list[Message]:
    """The messages that are not stored under another id, worded as the bot would store them."""
    people = await people_called(workspace, usernames_in(batch.messages + batch.renumbered))
    messages = batch.messages + await twins.unheard(batch.renumbered, people)
    # Format 1 stored a checklist as one message, and its entries stay out if that was deleted.
    lists = {message.reply_to for message in messages if message.checkbox and message.reply_to}
    if lists:
        lists = await workspace.messages.seen(lists) - set(await workspace.messages.stored(lists))
    return [
        with_names(replace(message, text=visible(message.text)), people)
        for message in messages
        if not (message.checkbox and message.reply_to in lists)
    ]


def would_be_read(workspace: Workspace, message: Message) -> bool:
    expired = is_past_retention(workspace, message)
    return 0 < len(message.text) <= limits.MESSAGE_CHARACTERS and not (expired or message.verbatim)


def _without_bots(entries: Iterator[Entry], bots: set[str]) -> Iterator[Entry]:
    for entry in entries:
        message = message_of(entry)
        if message and not bots.isdisjoint((message.author, message.sender)):
            yield Skipped("bot")
        elif not (isinstance(entry, Person) and entry.id in bots):
            yield entry


def _rehomed(entry: Entry, homes: dict[str, str]) -> Entry:
    """A group that was upgraded to a supergroup keeps its memory under its first id."""
    match entry:
        case Channel() if entry.id in homes:
            return replace(entry, id=homes[entry.id])
        case Message() if entry.channel in homes:
            return replace(entry, channel=homes[entry.channel])
        case Renumbered(message) if message.channel in homes:
            return Renumbered(replace(message, channel=homes[message.channel]))
    return entry


def _batched(entries: Iterator[Entry]) -> Iterator[_Batch]:
    batch, count, characters = _Batch(), 0, 0
    for entry in entries:
        match entry:
            case Person():
                batch.people.append(entry)
            case Channel():
                batch.channels.append(entry)
            case Message():
                batch.messages.append(entry)
                characters += len(entry.text)
            case Renumbered(message):
                batch.renumbered.append(message)
                characters += len(message.text)
            case Skipped(reason):
                batch.skipped[reason] += 1
        count += 1
        if count >= _BATCH_ENTRIES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, count, characters = _Batch(), 0, 0
    if count:
        yield batch


def _unerased(entries: Iterator[Entry], marks: dict[str, float]) -> Iterator[Entry]:
    """An erased person or channel returns only with a message from after the erasure."""
    held: dict[str, Person | Channel] = {}
    for entry in entries:
        if not marks or isinstance(entry, Skipped):
            yield entry
        elif isinstance(entry, Person | Channel):
            if isinstance(entry, Channel):
                members = tuple(id_ for id_ in entry.members if not was_erased(marks, id_))
                entry = replace(entry, members=members)
            if was_erased(marks, entry.id):
                held[entry.id] = entry
            else:
                yield entry
        else:
            message = entry.message if isinstance(entry, Renumbered) else entry
            if is_erased(marks, message):
                yield Skipped(ERASED)
                continue
            yield from (held.pop(id_) for id_ in (message.sender, message.channel) if id_ in held)
            named = {n: id_ for n, id_ in message.mentions.items() if not was_erased(marks, id_)}
            message = replace(message, mentions=named)
            yield Renumbered(message) if isinstance(entry, Renumbered) else message
