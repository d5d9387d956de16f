"""Turn Telegram's messages into the core's records. Nothing here does I/O."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import telegram
from telegram import Chat, MessageEntity, Update, User

from bots.telegram.client import WANTED_UPDATES
from bots.telegram.files import attachment_in
from bots.telegram.flattening import flattened
from core.attachments.uploads import Attachment, Medium
from core.model.records import Channel, ChannelKind, Message, Person
from core.tools.registry import parse
from core.transfer import telegram_ids as ids

# Telegram sends as these for linked channels, anonymous admins, and channels posting in a group.
_STAND_INS = frozenset({777000, 1087968824, 136817688})
# The SDK fails a whole update over one object that it finds incomplete, such as a quoted poll from
# another version of the API. So it is shown only the fields of a message that are used.
_MESSAGE_FIELDS = frozenset(
    {"message_id", "date", "edit_date", "chat", "from", "sender_chat", "author_signature"}
    | {"text", "entities", "caption", "caption_entities", "rich_message", "forward_origin"}
    | {"reply_to_message", "reply_markup", "message_thread_id", "is_topic_message"}
    | {"new_chat_members", "left_chat_member", "migrate_to_chat_id", "migrate_from_chat_id"}
    | {"checklist", "checklist_tasks_added", "checklist_tasks_done"}
    | {"forum_topic_created", "media_group_id", "attached"}
    | {"location", "venue", "contact", "poll"}
)


@dataclass(slots=True)
class _Words:
    text: str = ""
    mentions: dict[str, str] = field(default_factory=dict)
    names_the_bot: bool = False
    # The bot that a leading /command names: empty if it names none, None if there is no command.
    command_for: str | None = None


def update_of(payload: dict[str, Any]) -> Update:
    return Update.de_json(flattened(used_fields(payload)))


def used_fields(payload: dict[str, Any]) -> dict[str, Any]:
    return {kind: _pruned(payload.get(kind)) for kind in ("update_id", *WANTED_UPDATES)}


def _pruned(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if not ("message_id" in node and "date" in node):
        return {key: _pruned(child) for key, child in node.items()}
    attached = {"attached": found} if (found := attachment_in(node)) else {}
    kept = node.keys() & _MESSAGE_FIELDS
    return attached | {k: node[k] if k == "forward_origin" else _pruned(node[k]) for k in kept}


def attachments_of(message: telegram.Message) -> list[Attachment]:
    fields = message.api_kwargs.get("attached")
    return [Attachment(**fields | {"medium": Medium(fields["medium"])})] if fields else []


def is_shared_card(message: telegram.Message) -> bool:
    """A place, a contact or a poll. Its words are something to keep, and never a request."""
    return bool(message.api_kwargs.get("card"))


def is_from_anonymous_admin(message: telegram.Message) -> bool:
    return message.sender_chat is not None and message.sender_chat.id == message.chat.id


def person_of(user: User | None) -> Person | None:
    """None for bots and stand-ins."""
    if user is None or user.is_bot or user.id in _STAND_INS:
        return None
    return Person(ids.id_of(user.id), user.full_name, outsider=True)


def sender_of(message: telegram.Message) -> Person | None:
    return None if message.sender_chat else person_of(message.from_user)


def channel_of(chat: Chat, channel_id: str, known: Channel | None) -> Channel:
    """A group's members are left as they are known: see `roster`."""
    name = chat.effective_name or "Telegram"
    if chat.type == Chat.PRIVATE:
        return Channel(channel_id, name, ChannelKind.DIRECT, (channel_id,))
    members, expiry = (known.members, known.members_expire_at) if known else ((), None)
    return Channel(channel_id, name, ChannelKind.PRIVATE, members, expiry or 0.0, shared=True)


def usernames_in(message: telegram.Message) -> set[str]:
    mention: list[str | None] = [MessageEntity.MENTION]
    found = message.parse_entities(mention) | message.parse_caption_entities(mention)
    return {name.removeprefix("@").casefold() for name in found.values()}


def topic_of(message: telegram.Message) -> int | None:
    """Plain chains of replies carry a thread id too, which can't be posted to."""
    return message.message_thread_id if message.is_topic_message else None


def message_of(
    source: telegram.Message, channel_id: str, me: User, people: Mapping[str, Person]
) -> Message | None:
    """None for what bots said, or were told. `people` gives the accounts behind @usernames."""
    sender = _sender(source)
    if sender is None:
        return None
    author, author_name = _origin(source.forward_origin) or sender
    words = _words(source, me, people)
    if author == ids.id_of(me.id) or (not source.forward_origin and _for_others(source, words, me)):
        return None
    chat, topic = source.chat.id, topic_of(source)
    parent = source.reply_to_message
    if parent and (parent.forum_topic_created or parent.message_id == topic):
        parent = None
    answers_the_bot = bool(parent and parent.from_user and parent.from_user.id == me.id)
    called = words.names_the_bot or words.command_for is not None or answers_the_bot
    return Message(
        id=ids.message_id(chat, source.message_id),
        channel=channel_id,
        author=author,
        author_name=author_name,
        # An old message, forwarded, is no news, and its "tomorrow" is long past.
        at=(source.forward_origin or source).date.timestamp(),
        text=words.text or ("help" if words.names_the_bot and not attachments_of(source) else ""),
        thread=ids.message_id(chat, topic) if topic else None,
        reply_to=ids.message_id(chat, parent.message_id) if parent else None,
        url=ids.permalink(chat, source.message_id, topic),
        mentions=words.mentions,
        addressed=source.chat.type == Chat.PRIVATE or (called and not source.forward_origin),
        forwarded_by=sender[0] if source.forward_origin else None,
        forwarded_at=source.date.timestamp() if source.forward_origin else None,
        edited_at=source.edit_date.timestamp() if source.edit_date else None,
    )


def _sender(source: telegram.Message) -> tuple[str, str] | None:
    if chat := source.sender_chat:
        return _chat_as_author(chat, source.author_signature)
    person = person_of(source.from_user)
    return (person.id, person.name) if person else None


def _origin(origin: telegram.MessageOrigin | None) -> tuple[str, str] | None:
    match origin:
        case telegram.MessageOriginUser(sender_user=user):
            return ids.id_of(user.id), user.full_name
        case telegram.MessageOriginHiddenUser(sender_user_name=name):
            return ids.hidden_author(name), name
        case telegram.MessageOriginChat():
            return _chat_as_author(origin.sender_chat, origin.author_signature)
        case telegram.MessageOriginChannel():
            return _chat_as_author(origin.chat, origin.author_signature)
    return None


def _chat_as_author(chat: Chat, signature: str | None) -> tuple[str, str]:
    name = chat.effective_name or "anonymous"
    return ids.id_of(chat.id), f"{name} ({signature})" if signature else name


def _for_others(source: telegram.Message, words: _Words, me: User) -> bool:
    """In a group, a command that names no bot and that we don't have belongs to another bot."""
    if words.command_for:
        return words.command_for != (me.username or "").casefold()
    in_group = source.chat.type != Chat.PRIVATE
    return words.command_for == "" and in_group and not parse(words.text)


def _words(source: telegram.Message, me: User, people: Mapping[str, Person]) -> _Words:
    raw = source.text or source.caption or ""
    # Offsets count UTF-16 units, which are two bytes each.
    encoded = raw.encode("utf-16-le", errors="surrogatepass")

    def cut(start: int, end: int | None = None) -> str:
        return encoded[2 * start : end and 2 * end].decode("utf-16-le", errors="ignore")

    words, position = _Words(), 0
    entities = source.entities or source.caption_entities
    for entity in sorted(entities, key=lambda entity: (entity.offset, -entity.length)):
        end = entity.offset + entity.length
        if entity.offset < position:
            continue
        replacement = _rewritten(entity, cut(entity.offset, end), words, me, people)
        if replacement is not None:
            words.text += cut(position, entity.offset) + replacement
            position = end
    words.text = (words.text + cut(position)).strip()
    if words.names_the_bot:
        words.text = re.sub(r"^[,:\s]+|(?<= ) +| (?=[?!.,]+$)", "", words.text)
    return words


def _rewritten(
    entity: MessageEntity, shown: str, words: _Words, me: User, people: Mapping[str, Person]
) -> str | None:
    """The plain words that stand for an entity, or None to leave it as it is."""
    username = shown.removeprefix("@").casefold() if entity.type == MessageEntity.MENTION else None
    if (username and username == (me.username or "").casefold()) or entity.user == me:
        words.names_the_bot = True
        return ""
    if person := people.get(username or "") or person_of(entity.user):
        words.mentions[person.name] = person.id
        return person.name
    if entity.type == MessageEntity.BOT_COMMAND and entity.offset == 0:
        command, _, bot = shown.partition("@")
        words.command_for = bot.casefold()
        return command
    if entity.type == MessageEntity.TEXT_LINK and entity.url != shown:
        return f"{shown} ({entity.url})"
    # "Due ~~Friday~~ Monday" does not say Friday.
    return "" if entity.type == MessageEntity.STRIKETHROUGH else None
