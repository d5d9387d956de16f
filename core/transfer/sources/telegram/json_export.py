"""Read a Telegram Desktop export: one chat, or chosen chats of a whole account."""

import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any

from core.model.clock import DAY_S, is_showable, zone_info
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Message, Person, derived_id
from core.model.text import name_key, shorten
from core.transfer import telegram_ids as ids
from core.transfer.loading.history import Entry, Renumbered, Skipped
from core.transfer.reading.files import InputFile, printable
from core.transfer.reading.json_stream import JsonStream, open_json

EVERY_CHAT = "all"
# The Bot API and every member number the messages of these alike.
_NUMBERED_ALIKE = ("private_supergroup", "public_supergroup", "private_channel", "public_channel")
_ONE_TO_ONE = ("personal_chat", "bot_chat", "saved_messages")
_BASIC_GROUP = "private_group"
_PEER = re.compile(r"(user|chat|channel)?([0-9]{1,18})")
_LOGIN_CODES_CHAT = 777_000
# How far back a reply finds its parent's topic and id. It keeps memory flat.
_REMEMBERED_MESSAGES = 5_000
_LISTED_CHATS = 40
_NAMELESS = "Deleted Account"


@dataclass(slots=True)
class _Chat:
    fields: dict[str, Any] = field(default_factory=dict)
    count: int = 0
    # Bot API ids of those who spoke, with their latest names.
    speakers: dict[int, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _string(self.fields, "name") or str(self.fields.get("type")).replace("_", " ")

    @property
    def type(self) -> str:
        return _string(self.fields, "type")

    @property
    def id(self) -> int:
        """The Bot API's id. Zero if the export has none."""
        bare = _peer(self.fields.get("id")) or 0
        if self.type in _NUMBERED_ALIKE and bare:
            return ids.supergroup(bare)
        return -bare if self.type == _BASIC_GROUP else bare


class TelegramExport:
    def __init__(self, file: InputFile, wanted: Sequence[str], zone: str, bot: int | None) -> None:
        """`zone` is for old exports, whose times have none. The words of `bot` are left out."""
        self._file, self._zone, self._bot = file, zone_info(zone), bot
        self._owner: int | None = None
        self._chats: list[_Chat] = []
        # A first pass, since a chat's name and type may follow its messages.
        for stream in self._walk():
            self._chats.append(_survey(stream))
        self._chosen = self._choose(wanted)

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
                    self._owner = _peer(stream.value().get("user_id"))
                elif key in ("chats", "left_chats"):
                    is_account = True
                    for _ in filter("list".__eq__, stream.fields()):
                        yield from (stream for _ in stream.items())
        if not is_account:
            with open_json(self._file) as stream:
                yield stream

    def _choose(self, wanted: Sequence[str]) -> set[int]:
        usable = {
            number: chat
            for number, chat in enumerate(self._chats)
            if chat.type in (*_NUMBERED_ALIKE, *_ONE_TO_ONE, _BASIC_GROUP)
            and chat.id not in (0, _LOGIN_CODES_CHAT)
        }
        if not usable:
            raise self._file.fault("holds no chat with a type and an id. Export the chat again")
        if EVERY_CHAT in wanted or (not wanted and len(usable) == 1):
            return set(usable)
        if not wanted:
            raise InputError(
                f"This export holds {len(usable)} chats, and some may be personal. Choose with "
                f"--chat NAME or --chat ID, once for each, or --chat {EVERY_CHAT}."
                f"{_listing(list(usable.values()))}"
            )
        chosen = set()
        for choice in wanted:
            found = [number for number, chat in usable.items() if _is_called(chat, choice)]
            if len(found) != 1:
                problem = "Several chats are" if found else "No chat is"
                options = _listing([usable[number] for number in found or usable])
                raise InputError(f"{problem} called {choice!r}. Give one of these ids.{options}")
            chosen.add(found[0])
        return chosen

    def _read_chat(self, chat: _Chat, payloads: Iterator[Any]) -> Iterator[Entry]:
        bots = {self._bot, chat.id if chat.type == "bot_chat" else None}
        people = {id_: name for id_, name in chat.speakers.items() if id_ > 0 and id_ not in bots}
        channel = self._channel(chat, people)
        yield from (Person(ids.id_of(id_), name, outsider=True) for id_, name in people.items())
        yield channel
        reader = _ChatReader(chat, channel.id, self._zone, bots)
        yield from map(reader.read, payloads)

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


class _ChatReader:
    def __init__(self, chat: _Chat, channel: str, zone: tzinfo, bots: set[int | None]) -> None:
        self._chat, self._channel, self._zone, self._bots = chat, channel, zone, bots
        self._topics: set[int] = set()
        # By the export's number: our id, and the topic.
        self._recent: OrderedDict[int, tuple[str, str | None]] = OrderedDict()

    def read(self, payload: Any) -> Entry:
        number = payload.get("id") if isinstance(payload, dict) else None
        if not isinstance(number, int):
            return Skipped("malformed")
        if payload.get("action") == "topic_created":
            self._topics.add(number)
        if payload.get("type") != "message":
            return Skipped("notice")
        at, sender = self._time(payload, "date"), _peer(payload.get("from_id"))
        if at is None or sender is None:
            return Skipped("malformed")
        # Negative numbers date from before the group became a supergroup.
        shared_number = self._chat.type in _NUMBERED_ALIKE and number > 0
        message_id = (
            f"{self._channel}:{number}" if shared_number else f"{self._channel}:x{at:.0f}.{number}"
        )
        reply_to, thread = self._parent(payload)
        self._recent[number] = message_id, thread
        if len(self._recent) > _REMEMBERED_MESSAGES:
            self._recent.popitem(last=False)
        if sender in self._bots:
            return Skipped("bot")
        mentions: dict[str, str] = {}
        message = Message(
            id=message_id,
            channel=self._channel,
            author=ids.id_of(sender),
            author_name=_signed_name(payload),
            at=at,
            text=_text(payload, mentions),
            thread=thread,
            reply_to=reply_to,
            url=self._link(number, thread) if shared_number else None,
            mentions=mentions,
            edited_at=self._time(payload, "edited"),
        )
        if "forwarded_from" in payload:
            message = _as_forward(message, payload)
        if self._bots & {_peer(payload.get("forwarded_from_id"))} - {None}:
            return Skipped("bot")
        return message if shared_number else Renumbered(message)

    def _link(self, number: int, thread: str | None) -> str | None:
        return ids.permalink(self._chat.id, number, ids.message_number(thread, self._chat.id))

    def _parent(self, payload: dict[str, Any]) -> tuple[str | None, str | None]:
        """The message that it answers, and its topic. A topic's posts answer its first message."""
        parent = payload.get("reply_to_message_id")
        if not isinstance(parent, int) or "reply_to_peer_id" in payload:
            return None, None
        if parent in self._topics:
            return None, f"{self._channel}:{parent}"
        shared_number = self._chat.type in _NUMBERED_ALIKE and parent > 0
        return self._recent.get(
            parent, (f"{self._channel}:{parent}" if shared_number else None, None)
        )

    def _time(self, payload: dict[str, Any], key: str) -> float | None:
        with suppress(ValueError, OverflowError):
            if exact := payload.get(f"{key}_unixtime"):
                at = float(int(str(exact)))
            else:
                moment = datetime.fromisoformat(_string(payload, key))
                at = moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
            # Old exports write 1970 for "never edited".
            return at if at > DAY_S and is_showable(at) else None
        return None


def _survey(stream: JsonStream) -> _Chat:
    chat = _Chat()
    for key in stream.fields():
        if key in ("name", "type", "id"):
            chat.fields[key] = stream.value()
        elif key == "messages":
            for payload in stream.values():
                chat.count += 1
                if isinstance(payload, dict) and (sender := _peer(payload.get("from_id"))):
                    chat.speakers[sender] = _string(payload, "from") or _NAMELESS
    return chat


def _signed_name(payload: dict[str, Any]) -> str:
    """A channel's post, or an anonymous admin's, may carry a signature."""
    name, signature = _string(payload, "from") or _NAMELESS, _string(payload, "author")
    return f"{name} ({signature})" if signature else name


def _as_forward(message: Message, payload: dict[str, Any]) -> Message:
    name = _string(payload, "forwarded_from") or _NAMELESS
    origin = _peer(payload.get("forwarded_from_id"))
    author = ids.id_of(origin) if origin else ids.hidden_author(name)
    return replace(message, author=author, author_name=name, forwarded_by=message.author)


def _text(payload: dict[str, Any], mentions: dict[str, str]) -> str:
    text = "".join(_pieces(payload.get("text") or payload.get("text_entities"), mentions))
    for key in ("rich_message", "todo_list", "poll"):
        text += "\n".join(filter(None, _block_lines(payload.get(key), mentions)))
    return text


def _pieces(text: object, mentions: dict[str, str]) -> Iterator[str]:
    """`text` is a string, or a list of strings and marked spans."""
    if isinstance(text, str):
        yield text
    elif isinstance(text, list):
        for part in text:
            yield from _pieces(part, mentions)
    elif isinstance(text, dict) and text.get("type") != "strikethrough":
        words, link = "".join(_pieces(text.get("text"), mentions)), _string(text, "href")
        if user := _peer(text.get("user_id")):
            mentions[words] = ids.id_of(user)
        yield f"{words} ({link})" if link and link != words else words


def _block_lines(node: object, mentions: dict[str, str]) -> Iterator[str]:
    """The words of a rich message, a to-do list or a poll, a line for each block."""
    if isinstance(node, dict):
        for key in ("title", "question", "text"):
            yield "".join(_pieces(node.get(key), mentions))
        node = [value for key, value in node.items() if key not in ("title", "question", "text")]
    if isinstance(node, list):
        for child in node:
            yield from _block_lines(child, mentions)


def _peer(value: object) -> int | None:
    """The Bot API id behind `user1`, `chat1`, `channel1` or, in old exports, a bare number."""
    match = _PEER.fullmatch(str(value)) if isinstance(value, str | int) else None
    if match is None:
        return None
    bare = int(match[2])
    return {"chat": -bare, "channel": ids.supergroup(bare)}.get(match[1], bare)


def _string(payload: dict[str, Any], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _is_called(chat: _Chat, choice: str) -> bool:
    numbers = (str(chat.id), str(chat.fields["id"]))
    return choice in numbers or name_key(choice) == name_key(chat.name)


def _listing(chats: list[_Chat]) -> str:
    """Groups first, and the largest of each kind first."""
    chats = sorted(chats, key=lambda chat: (chat.type in _ONE_TO_ONE, -chat.count))
    lines = [
        f"{chat.fields['id']:>14}  {shorten(printable(chat.name), 50)} "
        f"({chat.type.replace('_', ' ')}, messages: {chat.count:,})"
        for chat in chats[:_LISTED_CHATS]
    ]
    if len(chats) > _LISTED_CHATS:
        lines.append(f"  and {len(chats) - _LISTED_CHATS} smaller or personal ones")
    return "".join(f"\n{line}" for line in lines)
