"""The people's side of the fake Telegram: who is where, what they do, and what they can see."""

import itertools
import re
import time
from dataclasses import dataclass, field

BOT = {"id": 7000000001, "is_bot": True, "first_name": "Cairn", "username": "cairn_bot"}
ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
_MENTION = re.compile(r"(?<!\w)@[A-Za-z0-9_]{2,32}")
_COMMAND = re.compile(r"^/\w+(?:@\w+)?", re.ASCII)
# The optional fields that Telegram fills in for a bot that is an admin.
_ADMIN_RIGHTS = (
    "can_be_edited is_anonymous can_manage_chat can_delete_messages can_manage_video_chats "
    "can_restrict_members can_promote_members can_change_info can_invite_users can_post_stories "
    "can_edit_stories can_delete_stories"
)


def units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def covered(text, entity):
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


def detected_entities(text):
    """What Telegram marks in any text by itself."""
    return [
        {"type": kind, "offset": units(text[: match.start()]), "length": units(match[0])}
        for kind, pattern in (("bot_command", _COMMAND), ("mention", _MENTION))
        for match in pattern.finditer(text)
    ]


def chat_member(user, status):
    rights = dict.fromkeys(_ADMIN_RIGHTS.split(), False) if status == "administrator" else {}
    return {"user": user, "status": status, **rights} | (
        {"until_date": 0} if status == "kicked" else {}
    )


@dataclass
class Chat:
    json: dict
    members: set = field(default_factory=set)
    bot_status: str = "left"
    topics: set = field(default_factory=set)
    upgraded_to: int | None = None
    numbers: itertools.count = field(default_factory=lambda: itertools.count(1))

    @property
    def id(self):
        return self.json["id"]

    @property
    def has_bot(self):
        return self.bot_status in ("member", "administrator")


@dataclass
class Sent:
    """One of the bot's messages, as it reads now."""

    json: dict
    method: str
    quoted: int | None = None
    file: bytes | None = None
    filename: str | None = None

    @property
    def chat(self):
        return self.json["chat"]["id"]

    @property
    def topic(self):
        return self.json.get("message_thread_id")

    @property
    def text(self):
        return self.json.get("text") or self.json.get("caption", "")

    @property
    def entities(self):
        return self.json.get("entities") or self.json.get("caption_entities", [])

    @property
    def links(self):
        return [entity["url"] for entity in self.entities if entity["type"] == "text_link"]

    @property
    def pings(self):
        """Whom it notifies, as @usernames and user ids."""
        return [
            *_MENTION.findall(self.text),
            *(entity["user"]["id"] for entity in self.entities if "user" in entity),
            *(url for url in self.links if url.startswith("tg:")),
        ]

    @property
    def buttons(self):
        """Each label, with its data."""
        rows = self.json.get("reply_markup", {}).get("inline_keyboard", [])
        return {key["text"]: key["callback_data"] for row in rows for key in row}


class World:
    """Users and messages are their JSON. Each action gives the bot the updates that it causes."""

    def __init__(self):
        self.privacy_mode = False
        self.users = {BOT["id"]: BOT}
        self.chats = {}
        self.sent, self.files, self.reactions = [], {}, {}
        # For each press, the bot's answer, or None while the button spins.
        self.presses = {}
        self._serial = itertools.count(1001)

    def emit(self, kind, body):
        raise NotImplementedError

    def user(self, name):
        user = {"id": next(self._serial), "is_bot": False, "first_name": name}
        user["username"] = f"{name.lower()}_tg" if name.isascii() else f"user{user['id']}"
        self.users[user["id"]] = user
        self.chats[user["id"]] = Chat({"id": user["id"], "type": "private", "first_name": name})
        return user

    def group(self, title, members, *, kind="supergroup", chat_id=None):
        number = next(self._serial)
        chat_id = chat_id or (-(10**12) - number if kind == "supergroup" else -number)
        json = {"id": chat_id, "type": kind, "title": title}
        self.chats[chat_id] = Chat(json, {user["id"] for user in members})
        return self.chats[chat_id]

    def topic(self, user, chat, name):
        chat.json["is_forum"] = True
        created = self._message(user, chat, forum_topic_created={"name": name, "icon_color": 1})
        created |= {"message_thread_id": created["message_id"], "is_topic_message": True}
        chat.topics.add(created["message_id"])
        self._show(chat, "message", created)
        return created

    def set_bot(self, user, chat, status="member"):
        """Add, promote or remove the bot."""
        change = self._change(user, chat, BOT, chat.bot_status, status)
        had_bot, chat.bot_status = chat.has_bot, status
        self.emit("my_chat_member", change)
        if not had_bot:
            self._show(chat, "message", self._message(user, chat, new_chat_members=[BOT]))

    def set_blocked(self, user, blocked):
        chat, status = self.chats[user["id"]], "kicked" if blocked else "member"
        self.emit("my_chat_member", self._change(user, chat, BOT, chat.bot_status, status))
        chat.bot_status = status

    def join(self, user, chat):
        chat.members.add(user["id"])
        self._show(chat, "message", self._message(user, chat, new_chat_members=[user]))
        if chat.bot_status == "administrator":
            self.emit("chat_member", self._change(user, chat, user, "left", "member"))

    def leave(self, user, chat, *, silently=False):
        """Large groups don't announce it, and only an admin bot is told otherwise."""
        chat.members.discard(user["id"])
        if not silently:
            self._show(chat, "message", self._message(user, chat, left_chat_member=user))
        if chat.bot_status == "administrator":
            self.emit("chat_member", self._change(user, chat, user, "member", "left"))

    def upgrade(self, user, old, *, silently=False):
        """`silently` stands for an upgrade during an outage longer than updates are kept."""
        new = self.group(old.json["title"], [self.users[id_] for id_ in old.members])
        new.bot_status, old.upgraded_to = old.bot_status, new.id
        if not silently:
            self._show(new, "message", self._message(user, new, migrate_from_chat_id=old.id))
            self._show(old, "message", self._message(user, old, migrate_to_chat_id=new.id))
        return new

    def say(self, user, text, chat=None, *, reply_to=None, topic=None, **fields):
        """With no chat, in the user's direct chat. Given media, the text is its caption."""
        if chat is None:
            chat = self.chats[user["id"]]
            chat.bot_status = "member"
        message = self._message(user, chat, **fields)
        if parent := getattr(reply_to, "json", reply_to) or topic:
            message["reply_to_message"] = {
                k: v for k, v in parent.items() if k != "reply_to_message"
            }
            if chat.json["type"] == "supergroup":
                message["message_thread_id"] = parent.get("message_thread_id", parent["message_id"])
                message |= {"is_topic_message": True} if parent.get("is_topic_message") else {}
        self._show(chat, "message", _worded(message, text))
        return message

    def upload(self, content, **fields):
        """The JSON of a file, for `say` to send as a `voice`, a `document` or the like."""
        file_id = f"file{next(self._serial)}"
        self.files[file_id] = content
        return self._file(file_id) | fields

    def _file(self, id_):
        return {"file_id": id_, "file_unique_id": f"u{id_}", "file_size": len(self.files[id_])}

    def forward(self, user, original, chat=None):
        origin = {"type": "user", "sender_user": original["from"], "date": original["date"]}
        return self.say(user, original["text"], chat, forward_origin=origin)

    def edit(self, message, text):
        edited = {
            k: v for k, v in message.items() if not k.endswith(("text", "caption", "entities"))
        }
        edited["edit_date"] = int(time.time())
        self._show(self.chats[message["chat"]["id"]], "edited_message", _worded(edited, text))

    def press(self, user, sent, label=None, *, data=None):
        """Gives the query's id, for `presses`."""
        query = {"id": str(next(self._serial)), "from": user, "chat_instance": "1"}
        self.presses[query["id"]] = None
        data = sent.buttons[label] if data is None else data
        self.emit("callback_query", query | {"message": sent.json, "data": data})
        return query["id"]

    def _message(self, user, chat, **fields):
        base = {"message_id": next(chat.numbers), "date": int(time.time()), "from": user}
        return base | {"chat": chat.json} | fields

    def _change(self, by, chat, user, old, new):
        members = {
            "old_chat_member": chat_member(user, old),
            "new_chat_member": chat_member(user, new),
        }
        return {"chat": chat.json, "from": by, "date": int(time.time()), **members}

    def _show(self, chat, kind, message):
        text = message.get("text") or message.get("caption")
        hidden = (
            self.privacy_mode
            and chat.json["type"] != "private"
            and chat.bot_status != "administrator"
            and text is not None
            and not _COMMAND.match(text)
            and message.get("reply_to_message", {}).get("from") != BOT
        )
        if chat.has_bot and not hidden:
            self.emit(kind, message)


def _worded(message, text):
    captioned = message.keys() & {"photo", "document", "video", "voice"}
    words, marks = ("caption", "caption_entities") if captioned else ("text", "entities")
    if text:
        message[words] = text
        if entities := [*message.get(marks, ()), *detected_entities(text)]:
            message[marks] = entities
    return message
