"""Read a Telegram Desktop export in JSON: one chat, or chosen chats of a whole account."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from core.model.clock import zone_info
from core.model.records import Channel, ChannelKind, Person, derived_id
from core.transfer import telegram_ids as ids
from core.transfer.loading.history import Entry
from core.transfer.options import Options
from core.transfer.reading.files import InputFile
from core.transfer.reading.json_stream import JsonStream, open_json
from core.transfer.sources.telegram.checklists import Checklists, is_checklist_update
from core.transfer.sources.telegram.choosing import Offer, choose
from core.transfer.sources.telegram.messages import Chat, ChatReader
from core.transfer.sources.telegram.payloads import NAMELESS, Payload, peer, string

# The Bot API and every member number the messages of these alike.
_NUMBERED_ALIKE = ("private_supergroup", "public_supergroup", "private_channel", "public_channel")
_ONE_TO_ONE = ("personal_chat", "bot_chat", "saved_messages")
_BASIC_GROUP = "private_group"
_LOGIN_CODES_CHAT = 777_000


@dataclass(slots=True)
class _Chat:
    fields: dict[str, Any] = field(default_factory=dict)
    count: int = 0
    # Bot API ids of those who spoke, with their latest names.
    speakers: dict[int, str] = field(default_factory=dict)
    checklists: Checklists = field(default_factory=Checklists)

    @property
    def name(self) -> str:
        return string(self.fields, "name") or str(self.fields.get("type")).replace("_", " ")

    @property
    def type(self) -> str:
        return string(self.fields, "type")

    @property
    def id(self) -> int:
        """The Bot API's id. Zero if the export has none."""
        bare = peer(self.fields.get("id")) or 0
        if self.type in _NUMBERED_ALIKE and bare:
            return ids.supergroup(bare)
        return -bare if self.type == _BASIC_GROUP else bare


class TelegramExport:
    def __init__(self, file: InputFile, options: Options) -> None:
        self._file, self._zone, self._bot = file, zone_info(options.zone), options.telegram_bot
        self._owner: int | None = None
        self._chats: list[_Chat] = []
        # A first pass, since a chat's name and type may follow its messages.
        for stream in self._walk():
            self._chats.append(_survey(stream))
        self._chosen = self._choose(options.chats)

    def entries(self) -> Iterator[Entry]:
        for number, stream in enumerate(self._walk()):
            if number in self._chosen:
                for key in stream.fields():
                    if key == "messages":
                        yield from self._read_chat(self._chats[number], stream.values())

    def _walk(self) -> Iterator[JsonStream]:
        """Stop at the start of each chat."""
        is_account = False
        with open_json(self._file) as stream:
            for key in stream.fields():
                if key == "messages":
                    break
                if key == "personal_information" and stream.at_object:
                    self._owner = peer(stream.value().get("user_id"))
                elif key in ("chats", "left_chats"):
                    is_account = True
                    for _ in filter("list".__eq__, stream.fields()):
                        yield from (stream for _ in stream.items())
        if not is_account:
            with open_json(self._file) as stream:
                yield stream

    def _choose(self, wanted: Sequence[str]) -> set[int]:
        usable = {
            number: _offer(chat)
            for number, chat in enumerate(self._chats)
            if chat.type in (*_NUMBERED_ALIKE, *_ONE_TO_ONE, _BASIC_GROUP)
            and chat.id not in (0, _LOGIN_CODES_CHAT)
        }
        if not usable:
            raise self._file.fault("has messages, but no Telegram chat with a type and an id")
        return choose(usable, wanted)

    def _read_chat(self, chat: _Chat, payloads: Iterator[Any]) -> Iterator[Entry]:
        bots = {self._bot, chat.id if chat.type == "bot_chat" else None}
        people = {id_: name for id_, name in chat.speakers.items() if id_ > 0 and id_ not in bots}
        channel = self._channel(chat, people)
        yield from (Person(ids.id_of(id_), name, outsider=True) for id_, name in people.items())
        yield channel
        supergroup = chat.id if chat.type in _NUMBERED_ALIKE else None
        left_out = frozenset(ids.id_of(bot) for bot in bots if bot)
        where = Chat(channel.id, channel.id, supergroup, _account, left_out)
        reader = ChatReader(where, self._zone, chat.checklists)
        for payload in payloads:
            yield from reader.read(payload)

    def _channel(self, chat: _Chat, people: dict[int, str]) -> Channel:
        if chat.type not in _ONE_TO_ONE:
            # An export has no member list, so those who spoke wait for the bot to confirm them.
            return Channel(
                ids.id_of(chat.id),
                chat.name,
                ChannelKind.PRIVATE,
                tuple(ids.id_of(id_) for id_ in people),
                members_expire_at=0.0,
                shared=True,
            )
        parties = {*people, self._owner, chat.id if chat.type != "bot_chat" else None}
        members = tuple(sorted(ids.id_of(id_) for id_ in parties if id_))
        if chat.id == self._bot and len(members) == 1:
            return Channel(members[0], chat.name, ChannelKind.DIRECT, members)
        # The export's id is the other party's, and so is that of their own chat with the bot.
        pair = derived_id(*sorted({*members, ids.id_of(chat.id)}))[:16]
        return Channel(f"telegram:between-{pair}", chat.name, ChannelKind.PRIVATE, members)


def _survey(stream: JsonStream) -> _Chat:
    chat = _Chat()
    for key in stream.fields():
        if key in ("name", "type", "id"):
            chat.fields[key] = stream.value()
        elif key == "messages":
            for payload in stream.values():
                chat.count += 1
                if isinstance(payload, dict):
                    chat.checklists.changes(payload)
                    role = "actor" if is_checklist_update(payload) else "from"
                    if sender := peer(payload.get(f"{role}_id")):
                        chat.speakers[sender] = string(payload, role) or NAMELESS
    return chat


def _account(payload: Payload, role: str) -> str | None:
    number = peer(payload.get(f"{role}_id"))
    return None if number is None else ids.id_of(number)


def _offer(chat: _Chat) -> Offer:
    """Groups come first, and the largest of each kind first."""
    details = f"{chat.type.replace('_', ' ')}, messages: {chat.count:,}"
    numbers = (str(chat.fields["id"]), str(chat.id))
    return Offer(numbers, chat.name, details, (chat.type in _ONE_TO_ONE, -chat.count))
