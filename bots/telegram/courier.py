"""Send the outbox's replies to Telegram, within its flood limits."""

import asyncio
import base64
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, replace

from telegram import Bot, InlineKeyboardMarkup, LinkPreviewOptions, ReplyParameters, User
from telegram.constants import ReactionEmoji

from bots.telegram.client import RefusedError, UpgradedError, telegram_errors
from bots.telegram.render import CAPTION_UNITS, Part, keyboard_of, parts_of, units
from core.model.errors import PermanentError, RateLimitedError
from core.model.replies import Reaction, Reply, say
from core.schedule.ticks import silence
from core.store.outbox import Destination
from core.store.upgrades import present_id, record_upgrade
from core.transfer import telegram_ids as ids
from core.workspace import Workspace

CHAT_INTERVAL_S = 1.0
GROUP_SENDS_PER_MINUTE = 20
OVERALL_INTERVAL_S = 1 / 30
_PHOTO_BYTES = 10_000_000
_FILE_BYTES = 50_000_000
_UPLOAD_TIMEOUT_S = 120.0
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_SHUT_OUT = ("bot was kicked", "bot is not a member", "bot was blocked", "user is deactivated")
_EMOJI = {Reaction.TASK: ReactionEmoji.WRITING_HAND, Reaction.DECISION: ReactionEmoji.HANDSHAKE}
_START_FIRST = say(
    "That answer is for you alone, but Telegram won't let me write to you first. "
    "Open a chat with me, press Start, then ask here again."
)
_TOO_LARGE = say("That file is over Telegram's 50 MB limit. Ask whoever runs Cairn to export it.")


@dataclass(frozen=True, slots=True)
class _Send:
    part: Part
    keyboard: InlineKeyboardMarkup | None = None
    file: bytes | None = None
    filename: str = ""
    as_photo: bool = False


class TelegramCourier:
    platform = ids.PLATFORM

    def __init__(self, workspace: Workspace, bot: Bot) -> None:
        self._workspace = workspace
        self._bot = bot
        self._sent_at: defaultdict[str, deque[float]] = defaultdict(
            lambda: deque(maxlen=GROUP_SENDS_PER_MINUTE)
        )
        self._last_send_at = 0.0
        # For each place, a long reply that is partly sent, and how many of its messages are.
        self._unfinished: dict[str, tuple[Reply, int]] = {}

    def interval_s(self, to: Destination) -> float:
        place = to.place
        sent_at = self._sent_at[place]
        if (ids.number_of(place) or 0) < 0 and len(sent_at) == GROUP_SENDS_PER_MINUTE:
            return max(CHAT_INTERVAL_S, sent_at[0] + 60 - time.monotonic())
        return CHAT_INTERVAL_S

    async def post(self, to: Destination, reply: Reply) -> str:
        if reply.reaction:
            return await self._react(to, _EMOJI[reply.reaction])
        try:
            return await self._post(to, reply)
        except UpgradedError as upgraded:
            await record_upgrade(self._workspace, to.channel, ids.id_of(upgraded.chat))
            return await self._post(to, reply)
        except RefusedError as refused:
            # News of a removal or a block is lost if the bot is stopped for over a day.
            if refused.mentions(*_SHUT_OUT):
                await silence(self._workspace, to.place)
            # The core takes a card to its group by itself. A private answer can't go there.
            asked_in_a_group = to.direct and to.reply_to and to.channel != to.person
            unreachable = refused.mentions("forbidden", "chat not found")
            if asked_in_a_group and unreachable and not reply.is_card:
                return await self.post(replace(to, direct=False), _START_FIRST)
            raise

    async def update(self, posted: str, reply: Reply) -> None:
        place, chat, number = posted.split()
        await self._pace(place)
        part = parts_of(reply)[0]
        try:
            with telegram_errors():
                await self._bot.edit_message_text(
                    part.text,
                    int(chat),
                    int(number),
                    entities=part.entities,
                    reply_markup=keyboard_of(reply),
                    link_preview_options=_NO_PREVIEW,
                )
        except UpgradedError as upgraded:
            # What was sent before an upgrade can't be edited, so the outcome is posted anew.
            await record_upgrade(self._workspace, place, ids.id_of(upgraded.chat))
            await self._post(Destination(place), reply)
        except RefusedError as refused:
            if not refused.mentions("not modified", "message to edit not found"):
                raise

    async def _post(self, to: Destination, reply: Reply) -> str:
        place = to.place
        chat = ids.number_of(place if to.direct else await present_id(self._workspace, place))
        # An anonymous admin's id is the group's own, and nothing private may go there.
        if chat is None or (to.direct and chat < 0):
            raise PermanentError("There is no Telegram chat to send that to.")
        sends = _sends(reply, await self._whom_to_call(to, reply))
        started, done = self._unfinished.get(place, (reply, 0))
        done = done if started == reply else 0
        topic = None if to.direct and to.channel != place else ids.message_number(to.thread, chat)
        # Quoting is noise in a direct chat, and once is enough in a group.
        quoted = ids.message_number(to.reply_to, chat) if chat < 0 and not done else None
        await self._pace(place)
        number = await self._send(chat, topic, quoted, sends[done])
        if done + 1 < len(sends):
            # Other chats are served during the pause, and a 429 repeats no message.
            self._unfinished[place] = reply, done + 1
            raise RateLimitedError("The rest of a long reply follows.", self.interval_s(to))
        self._unfinished.pop(place, None)
        return f"{place} {chat} {number}"

    async def _send(self, chat: int, topic: int | None, quoted: int | None, send: _Send) -> int:
        try:
            with telegram_errors():
                return await self._call(chat, topic, quoted, send)
        except RefusedError as refused:
            if topic and refused.mentions("thread not found", "topic_closed", "topic_deleted"):
                return await self._send(chat, None, None, send)
            if send.as_photo and refused.mentions("photo", "image"):
                return await self._send(chat, topic, quoted, replace(send, as_photo=False))
            raise

    async def _call(self, chat: int, topic: int | None, quoted: int | None, send: _Send) -> int:
        quote = ReplyParameters(quoted, allow_sending_without_reply=True) if quoted else None
        if send.file is None:
            sent = await self._bot.send_message(
                chat,
                send.part.text,
                entities=send.part.entities,
                reply_markup=send.keyboard,
                message_thread_id=topic,
                reply_parameters=quote,
                link_preview_options=_NO_PREVIEW,
            )
        else:
            sent = await (self._bot.send_photo if send.as_photo else self._bot.send_document)(
                chat,
                send.file,
                filename=send.filename,
                caption=send.part.text or None,
                caption_entities=send.part.entities,
                reply_markup=send.keyboard,
                message_thread_id=topic,
                reply_parameters=quote,
                write_timeout=_UPLOAD_TIMEOUT_S,
            )
        return sent.message_id

    async def _whom_to_call(self, to: Destination, reply: Reply) -> User | None:
        """A card in a group notifies the author whom it quotes. Anyone else must be mentioned."""
        user = ids.number_of(to.person) or 0
        if user <= 0 or to.place == to.person or not reply.is_card:
            return None
        quoted = await self._workspace.messages.stored([to.reply_to or ""])
        if any(stored.message.sender == to.person for stored in quoted.values()):
            return None
        return User(user, self._workspace.directory.name_of(to.person), is_bot=False)

    async def _react(self, to: Destination, emoji: str) -> str:
        chat = ids.number_of(await present_id(self._workspace, to.channel)) or 0
        if number := ids.message_number(to.reply_to, chat):
            await self._pace(to.place)
            # The message may be gone, or the group may allow no such reaction.
            with suppress(RefusedError, UpgradedError), telegram_errors():
                await self._bot.set_message_reaction(chat, number, emoji)
        return ""

    async def _pace(self, place: str) -> None:
        await asyncio.sleep(self._last_send_at + OVERALL_INTERVAL_S - time.monotonic())
        self._last_send_at = time.monotonic()
        self._sent_at[place].append(self._last_send_at)


def _sends(reply: Reply, calling: User | None) -> list[_Send]:
    """The file first, with the words as its caption if they fit. Buttons go on the last message."""
    sends = [_Send(part) for part in parts_of(reply, calling)]
    if reply.attachment:
        file = base64.b64decode(reply.attachment)
        if len(file) > _FILE_BYTES:
            return _sends(_TOO_LARGE, None)
        fits = len(sends) == 1 and units(sends[0].part.text) <= CAPTION_UNITS
        caption = sends.pop().part if fits else Part()
        as_photo = reply.filename.endswith(".png") and len(file) <= _PHOTO_BYTES
        sends.insert(0, _Send(caption, None, file, reply.filename, as_photo))
    if not sends:
        raise PermanentError("The reply is empty.")
    return [*sends[:-1], replace(sends[-1], keyboard=keyboard_of(reply))]
