"""Keep an update that a bug fails, for `cairn retry`, so that the next ones need not wait.

The SDK may be what failed, so the update is read here as plain JSON.
"""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz.distance import Postfix, Prefix
from telegram import Chat, User

from bots.telegram.flattening import CHECKLIST_CHANGES, Json
from bots.telegram.inbound import used_fields
from bots.telegram.render import units
from core.conversation import intake
from core.model.errors import CairnError
from core.model.records import Message
from core.privacy import admission
from core.privacy.masking import mask_secrets
from core.privacy.sealing import conceal
from core.store.changes import Changes
from core.store.unhandled import Unhandled
from core.store.upgrades import home_channel
from core.transfer import telegram_ids as ids
from core.workspace import Workspace

NOT_KEPT = "Something went wrong on my side, so I haven't kept that. It is in the log."
KEPT = (
    "Something went wrong on my side. I have set that aside, and will take it up when whoever "
    "runs me says `cairn retry`."
)
KEPT_MASKED = f"{KEPT} A secret in it is masked."
_MESSAGES = ("message", "edited_message")
# Each list of entities, and the words that it marks.
_MARKED = {
    "entities": "text",
    "caption_entities": "caption",
    "text_entities": "text",
    "title_entities": "title",
}


@dataclass(frozen=True, slots=True)
class Envelope:
    """Who sent an update, and where."""

    kind: str
    body: Json
    chat: int
    # A later update with the same id says all that this one does.
    id: str

    @property
    def is_message(self) -> bool:
        return self.kind in _MESSAGES

    @property
    def sender(self) -> str:
        return _id_at(self.body, "sender_chat") or _id_at(self.body, "from")

    @property
    def author(self) -> str:
        lists = (_id_at(self.body, key, "checklist_message", "from") for key in CHECKLIST_CHANGES)
        forwarded = _id_at(self.body, "forward_origin", "sender_user")
        return forwarded or next(filter(None, lists), self.sender)

    @property
    def words(self) -> str:
        keys = ("text", "caption", "rich_message", "checklist", *CHECKLIST_CHANGES)
        return " ".join(_words_in({key: self.body.get(key) for key in keys}))

    def awaits_reply(self, me: User) -> bool:
        return (
            _at(self.body, "chat", "type") == Chat.PRIVATE
            or _at(self.body, "reply_to_message", "from", "id") == me.id
            or self.words.startswith("/")
            or f"@{me.username}".casefold() in self.words.casefold()
        )


def envelope_of(update: Json) -> Envelope | None:
    """None if there is no telling whose it is."""
    for kind, body in used_fields(update).items():
        chat = _at(body, "chat", "id") or _at(body, "message", "chat", "id")
        if isinstance(chat, int):
            if kind in _MESSAGES and isinstance(body.get("message_id"), int):
                name = body["message_id"]
            else:
                name = kind if kind == "my_chat_member" else f"update-{update['update_id']}"
            return Envelope(kind, body, chat, f"{ids.id_of(chat)}:{name}")
    return None


async def is_heard(workspace: Workspace, envelope: Envelope) -> bool:
    """Nothing of a stranger's is stored, and the bot owes them no word."""
    channel = await home_channel(workspace, ids.id_of(envelope.chat))
    if envelope.kind == "my_chat_member" and admission.is_admin(workspace, envelope.sender):
        return True
    if envelope.kind == "callback_query" and (chat := workspace.directory.channels.get(channel)):
        return await admission.may_press(workspace, envelope.sender, chat)
    return await admission.is_admitted(workspace, channel)


async def keep(workspace: Workspace, envelope: Envelope, number: int, error: Exception) -> str:
    """Keep as much of update `number` as may be stored. Gives the words that say so."""
    directory = workspace.directory
    channel = await home_channel(workspace, ids.id_of(envelope.chat))
    people = map(directory.people.get, (envelope.sender, envelope.author))
    opted_out = any(p and p.opted_out for p in (*people, directory.channels.get(channel)))
    plain = _without_quotes(envelope.body)
    masked = _masked(plain)
    if envelope.is_message and (opted_out or await _hides_a_secret(workspace, envelope, masked)):
        return NOT_KEPT
    changes = Changes()
    changes.put(
        Unhandled(
            id=envelope.id,
            person=envelope.sender,
            author=envelope.author,
            channel=channel,
            at=time.time(),
            payload=json.dumps({"update_id": number, envelope.kind: masked}),
            failure=describe(error),
        )
    )
    await workspace.commit(changes)
    return KEPT if masked == plain else KEPT_MASKED


async def _hides_a_secret(workspace: Workspace, envelope: Envelope, masked: Json) -> bool:
    """One that formatting parts from its label, or that only an earlier question gives away."""
    channel = await home_channel(workspace, ids.id_of(envelope.chat))
    quoted = _at(masked, "reply_to_message", "message_id")
    words = Message(
        id=envelope.id,
        channel=channel,
        author=envelope.sender,
        author_name="",
        at=time.time(),
        text=replace(envelope, body=masked).words,
        reply_to=ids.message_id(envelope.chat, quoted) if quoted else None,
    )
    known = channel in workspace.directory.channels
    concealed = await (intake.cleaned(workspace, words) if known else conceal(workspace, words))
    return bool(concealed.masked or concealed.sealed)


def describe(error: Exception) -> str:
    # Our own errors describe the cause. Any other may quote the message.
    return str(error) if isinstance(error, CairnError) else type(error).__name__


def _without_quotes(body: Json) -> Json:
    """Cut the message that is replied to, or that holds the button, down to its ids."""

    def bare(quoted: Json) -> Json:
        kept = ("message_id", "date", "chat", "message_thread_id", "is_topic_message")
        found = {key: quoted[key] for key in kept if key in quoted}
        if _at(quoted, "from", "is_bot"):
            found["from"] = quoted["from"]
        if data := _at(quoted, "reply_markup", "inline_keyboard", 0, 0, "callback_data"):
            found["reply_markup"] = {"inline_keyboard": [[{"text": "", "callback_data": data}]]}
        return found

    quoting = (key for key in ("reply_to_message", "message") if isinstance(body.get(key), dict))
    return body | {key: bare(body[key]) for key in quoting}


def _masked(node: Any) -> Any:
    if isinstance(node, list):
        return [_masked(child) for child in node]
    if not isinstance(node, dict):
        return mask_secrets(node) if isinstance(node, str) else node
    masked = {key: _masked(child) for key, child in node.items()}
    for marks, words in _MARKED.items():
        if marks in node and masked.get(words) != node.get(words):
            masked[marks] = _moved(masked[marks], node[words], masked[words])
    return masked


def _moved(entities: list[Json], old: str, new: str) -> list[Json]:
    """The entities that lie before or after all that has changed, where they now are."""
    same_until = units(old[: Prefix.similarity(old, new)])
    same_from = units(old[: len(old) - Postfix.similarity(old, new)])
    shift = units(new) - units(old)
    before = [e for e in entities if e["offset"] + e["length"] <= same_until]
    after = [e for e in entities if e["offset"] >= max(same_from, same_until)]
    return before + [entity | {"offset": entity["offset"] + shift} for entity in after]


def _words_in(node: object, key: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _words_in(child, name)
    elif isinstance(node, list):
        for child in node:
            yield from _words_in(child, key)
    elif isinstance(node, str) and key in _MARKED.values():
        yield node.strip()


def _at(node: Any, *path: str | int) -> Any:
    try:
        for step in path:
            node = node[step]
    except (LookupError, TypeError):
        return None
    return node


def _id_at(body: Json, *path: str) -> str:
    number = _at(body, *path, "id")
    return ids.id_of(number) if isinstance(number, int) else ""
