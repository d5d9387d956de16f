"""Load chats whose exports have names and no ids: WhatsApp's, and Telegram's in HTML.

Anyone can take any name, so a name alone never lets an account read a chat.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Protocol

from core.model.audience import Directory
from core.model.records import (
    NAME_ONLY,
    Channel,
    ChannelKind,
    Person,
    derived_id,
    platform_of,
)
from core.model.text import name_key
from core.privacy.erased_names import ErasedNames, erased_names
from core.store.directory import clean_name, find_channel, update_directory
from core.store.history import said_at_times
from core.store.upgrades import present_id
from core.transfer.loading.history import Entry, History, Skipped, message_of
from core.transfer.loading.source import ERASED, Advance, Survey
from core.transfer.options import Options
from core.transfer.telegram_usernames import OwnAccount
from core.workspace import Workspace

_BATCH_MESSAGES = 500


@dataclass(frozen=True, slots=True)
class Home:
    """Where a chat's messages go, and whose they are."""

    channel: str
    # By the key of a speaker's name. The others get a stand-in.
    accounts: dict[str, str] = field(default_factory=dict)
    # The platform's own id for the chat, once it is known to be one that is stored already.
    known_as: str | None = None
    # The name behind each stand-in that has been handed out.
    stand_ins: dict[str, str] = field(default_factory=dict)

    def account(self, name: str) -> str:
        if account := self.accounts.get(name_key(name)):
            return account
        self.stand_ins.setdefault(_stand_in(name), name)
        return _stand_in(name)


class NamedChat(Protocol):
    platform: str
    name: str

    def entries(self, home: Home) -> Iterator[Entry]:
        """Its messages, and what is skipped, from the start."""


class NamedChats:
    def __init__(self, description: str, chats: Sequence[NamedChat], options: Options) -> None:
        self.description = description
        self._chats, self._options = chats, options
        self._history: History | None = None
        # Those that hold an imported chat alone, by id.
        self._own_channels: dict[str, Channel] = {}

    async def survey(self, workspace: Workspace) -> Survey:
        survey = await (await self._placed(workspace)).survey(workspace)
        if self._own_channels:
            survey.notices.append(
                "The export names no accounts, so nobody on Slack or Telegram can read it. To "
                "give it to a channel or a direct chat, import it with --into CHANNEL."
            )
        return survey

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        counts = await (await self._placed(workspace)).load(workspace, advance)
        # A later export may have new speakers.
        known = workspace.directory.channels
        grown = [
            replace(known[id_], members=known[id_].members + channel.members)
            for id_, channel in self._own_channels.items()
            if id_ in known
        ]
        await update_directory(workspace, channels=grown)
        return counts

    async def _placed(self, workspace: Workspace) -> History:
        if self._history is None:
            erased, directory = await erased_names(workspace), workspace.directory
            homes = [await self._home(workspace, chat) for chat in self._chats]

            def entries() -> Iterator[Entry]:
                for chat, home in zip(self._chats, homes, strict=True):
                    if home.channel in self._own_channels:
                        yield self._own_channels[home.channel]
                    yield from _with_stand_ins(chat, home, directory, erased)

            self._history = History(self.description, entries)
        return self._history

    async def _home(self, workspace: Workspace, chat: NamedChat) -> Home:
        directory, into = workspace.directory, self._options.into
        own = await workspace.documents.find(OwnAccount)
        bots = {name_key(bot.name): bot.id for bot in own if platform_of(bot.id) == chat.platform}
        namesakes = [
            channel
            for channel in directory.channels.values()
            if platform_of(channel.id) == chat.platform
            and not _is_own(channel)
            and (
                name_key(channel.name) == name_key(chat.name)
                or (channel.kind is ChannelKind.DIRECT and name_key(chat.name) in bots)
            )
        ]
        chosen = find_channel(directory, into) if into else None
        namesakes = [channel for channel in namesakes if chosen in (None, channel)]
        speakers, heard = await _compare(workspace, chat, namesakes)
        channel = chosen or (directory.channels[next(iter(heard))] if len(heard) == 1 else None)
        if channel is None:
            return Home(self._own_channel(directory, chat, speakers).id, bots)
        accounts = _readers_called(directory, channel, speakers) | heard.get(channel.id, {}) | bots
        known_as = await present_id(workspace, channel.id) if channel in namesakes else None
        return Home(channel.id, accounts, known_as)

    def _own_channel(self, directory: Directory, chat: NamedChat, speakers: set[str]) -> Channel:
        """Many chats are called "Mum" or "Family". Those with other people in them stay apart."""
        members = set(map(_stand_in, speakers))
        known = directory.channels | self._own_channels
        for number in count():
            id_ = f"{chat.platform}:named-{derived_id(name_key(chat.name), str(number))[:16]}"
            before = set(known[id_].members if id_ in known else ())
            stand_ins = {member for member in before if platform_of(member) == NAME_ONLY}
            if len(members & stand_ins) >= min(2, len(members), len(stand_ins)):
                break
        members |= before | set(map(self._options.console_id or _stand_in, speakers))
        channel = Channel(id_, chat.name, ChannelKind.PRIVATE, tuple(sorted(members)), shared=True)
        self._own_channels[id_] = channel
        return channel


def _stand_in(name: str) -> str:
    return f"{NAME_ONLY}:{derived_id(name_key(name))[:16]}"


def _is_own(channel: Channel) -> bool:
    return ":named-" in channel.id


async def _compare(
    workspace: Workspace, chat: NamedChat, channels: list[Channel]
) -> tuple[set[str], dict[str, dict[str, str]]]:
    """Who speaks. And for each of these channels that has the chat's messages, their accounts."""
    speakers: set[str] = set()
    heard: dict[str, dict[str, str]] = {}
    trial = Home(chat.platform)
    messages = filter(None, map(message_of, chat.entries(trial)))
    while batch := list(islice(messages, _BATCH_MESSAGES)):
        speakers.update(clean_name(trial.stand_ins[message.sender]) for message in batch)
        said = {(m.at, m.text): trial.stand_ins[m.sender] for m in batch if not m.forwarded_by}
        moments = {(channel.id, at) for channel in channels for at, _ in said}
        for stored in await said_at_times(workspace.graph, moments) if moments else ():
            if name := said.get((stored.at, stored.text)):
                heard.setdefault(stored.channel, {})[name_key(name)] = stored.sender
    return speakers, heard


def _readers_called(directory: Directory, channel: Channel, names: set[str]) -> dict[str, str]:
    """For each name, the one person of that name who reads the channel anyway."""
    keys, found = set(map(name_key, names)), dict[str, list[Person]]()
    for person in directory.people.values():
        if name_key(person.name) in keys and (
            person.id in channel.members or directory.of_person(person.id).reads(channel.id)
        ):
            found.setdefault(name_key(person.name), []).append(person)
    return {
        key: first.id
        for key, (first, *others) in found.items()
        if all(other.id in first.linked for other in others)
    }


def _with_stand_ins(
    chat: NamedChat, home: Home, directory: Directory, erased: ErasedNames
) -> Iterator[Entry]:
    """A speaker who has the name of someone erased or opted out may be them, and is left out."""
    opted_out = {name_key(person.name) for person in directory.people.values() if person.opted_out}
    met: set[str] = set()
    for entry in chat.entries(home):
        if message := message_of(entry):
            unknown = home.stand_ins.keys() & {message.author, message.sender}
            keys = {name_key(home.stand_ins[id_]) for id_ in unknown}
            if keys & opted_out:
                entry = Skipped("opted_out")
            elif any(erased.is_speaker(key, message.at) for key in keys):
                entry = Skipped(ERASED)
            elif message.sender in unknown - met:
                met.add(message.sender)
                yield Person(message.sender, home.stand_ins[message.sender], outsider=True)
        yield entry
