"""Turn one chat's exported messages into Cairn's, from JSON and from HTML alike."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any, TypeVar

from core.model.clock import DAY_S, is_showable
from core.model.records import Message
from core.transfer import telegram_ids as ids
from core.transfer.checkboxes import as_checkbox
from core.transfer.loading.history import Entry, Renumbered, Skipped
from core.transfer.sources.telegram.checklists import Change, Checklists, is_checklist_update
from core.transfer.sources.telegram.payloads import NAMELESS, Payload, string, text_of

K = TypeVar("K")
V = TypeVar("V")

# How far back a reply finds its parent's topic and id. It keeps memory flat.
_REMEMBERED_MESSAGES = 5_000


@dataclass(frozen=True, slots=True)
class Chat:
    channel: str
    # What its messages' ids start with.
    prefix: str
    # The Bot API's number for it, if the bot and every member number its messages alike.
    supergroup: int | None
    # Gives the id of the payload's `from`, `actor` or `forwarded_from`.
    account: Callable[[Payload, str], str | None]
    # Their words are left out.
    bots: frozenset[str] = frozenset()


class ChatReader:
    def __init__(self, chat: Chat, zone: tzinfo, checklists: Checklists) -> None:
        """`zone` is for old exports, whose times have none."""
        self._chat, self._zone, self._checklists = chat, zone, checklists.again()
        self._topics: set[int] = set()
        # By the export's number: our id, and the topic.
        self._recent: OrderedDict[int, tuple[str, str | None]] = OrderedDict()
        # By list and entry: the id of the message that put it there.
        self._entries: OrderedDict[tuple[int | None, int], str] = OrderedDict()

    def read(self, payload: Any) -> Iterator[Entry]:
        message = self._message(payload)
        if isinstance(message, Skipped):
            yield message
            return
        changes = self._checklists.changes(payload)
        is_update = is_checklist_update(payload)
        if is_update and not changes:
            yield Skipped("notice")
        parts = [self._checkbox(message, change) for change in changes]
        for part in parts if is_update else [message, *parts]:
            yield part if self._is_shared(payload["id"]) else Renumbered(part)

    def _message(self, payload: Any) -> Message | Skipped:
        number = payload.get("id") if isinstance(payload, dict) else None
        if not isinstance(number, int):
            return Skipped("malformed")
        if payload.get("action") == "topic_created":
            self._topics.add(number)
        if payload.get("type") != "message" and not is_checklist_update(payload):
            return Skipped("notice")
        chat, role = self._chat, "actor" if is_checklist_update(payload) else "from"
        at, sender = self._time(payload, "date"), chat.account(payload, role)
        if at is None or sender is None:
            return Skipped("malformed")
        shared = self._is_shared(number)
        message_id = f"{chat.prefix}:{number}" if shared else f"{chat.prefix}:x{at:.0f}.{number}"
        reply_to, thread = self._parent(payload)
        _remember(self._recent, number, (message_id, thread))
        mentions: dict[str, str] = {}
        message = Message(
            id=message_id,
            channel=chat.channel,
            author=sender,
            author_name=_signed_name(payload, role),
            at=at,
            text=text_of(payload, mentions),
            thread=thread,
            reply_to=reply_to,
            url=self._link(number, thread) if shared else None,
            mentions=mentions,
            edited_at=self._time(payload, "edited"),
            # A name and an address state nothing, and a house number is no amount.
            verbatim=bool(string(payload, "place_name")) and not payload.get("text"),
        )
        if "forwarded_from" in payload:
            message = self._as_forward(message, payload)
        return message if chat.bots.isdisjoint((sender, message.author)) else Skipped("bot")

    def _as_forward(self, message: Message, payload: Payload) -> Message:
        name = string(payload, "forwarded_from") or NAMELESS
        author = self._chat.account(payload, "forwarded_from") or ids.hidden_author(name)
        message = replace(message, author=author, author_name=name, forwarded_by=message.author)
        # Only the HTML export says when the original was written.
        if written_at := self._time(payload, "forwarded_date"):
            return replace(message, at=min(written_at, message.at), forwarded_at=message.at)
        return message

    def _checkbox(self, source: Message, change: Change) -> Message:
        """An entry answers its list, and a tick answers its entry."""
        place, id_ = (change.list_number, change.entry), f"{source.id}:{change.entry}"
        list_id, thread = self._recent.get(
            change.list_number or 0, (source.reply_to, source.thread)
        )
        parent = self._entries.get(place, list_id)
        if change.is_new:
            _remember(self._entries, place, id_)
        message = replace(source, id=id_, text=change.words, reply_to=parent, thread=thread)
        return as_checkbox(message, change.state) if change.words else message

    def _is_shared(self, number: int) -> bool:
        # Negative numbers date from before the group became a supergroup.
        return self._chat.supergroup is not None and number > 0

    def _link(self, number: int, thread: str | None) -> str | None:
        chat = self._chat.supergroup or 0
        return ids.permalink(chat, number, ids.message_number(thread, chat))

    def _parent(self, payload: Payload) -> tuple[str | None, str | None]:
        """The message that it answers, and its topic. A topic's posts answer its first message."""
        parent = payload.get("reply_to_message_id")
        if not isinstance(parent, int) or "reply_to_peer_id" in payload:
            return None, None
        parent_id = f"{self._chat.prefix}:{parent}"
        if parent in self._topics:
            return None, parent_id
        return self._recent.get(parent, (parent_id if self._is_shared(parent) else None, None))

    def _time(self, payload: Payload, key: str) -> float | None:
        with suppress(ValueError, OverflowError):
            if exact := payload.get(f"{key}_unixtime"):
                at = float(int(str(exact)))
            else:
                moment = datetime.fromisoformat(string(payload, key))
                at = moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
            # Old exports write 1970 for "never edited".
            return at if at > DAY_S and is_showable(at) else None
        return None


def _remember(recent: OrderedDict[K, V], key: K, value: V) -> None:
    recent[key] = value
    if len(recent) > _REMEMBERED_MESSAGES:
        recent.popitem(last=False)


def _signed_name(payload: Payload, role: str) -> str:
    """A channel's post, or an anonymous admin's, may carry a signature."""
    name, signature = string(payload, role) or NAMELESS, string(payload, "author")
    return f"{name} ({signature})" if signature else name
