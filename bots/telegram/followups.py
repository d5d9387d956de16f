"""What follows once an update is safe: answers, the typing sign, pop-ups, a word to strangers.

None of it holds up the next update, and none of it loses data if it fails. The sweeper finds a
question that was left unanswered.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

import structlog
from telegram import Bot, InlineKeyboardMarkup
from telegram.constants import ChatAction

from bots.telegram.client import telegram_errors
from bots.telegram.render import notice_of, parts_of
from core.attachments.uploads import until_read
from core.conversation.turn import respond
from core.model.clock import HOUR_S
from core.model.errors import CairnError
from core.model.replies import say
from core.runtime.tasks import Tasks
from core.workspace import Workspace

log = structlog.get_logger()

# Telegram shows the sign for five seconds.
_TYPING_S = 4.0
# A crowd of strangers must not use up the bot's flood limit, or its memory.
_STRANGERS_PER_HOUR = 100


class FollowUps:
    def __init__(self, workspace: Workspace, bot: Bot, tasks: Tasks) -> None:
        self._workspace = workspace
        self._bot = bot
        self._tasks = tasks
        self._turns: WeakValueDictionary[tuple[int, str], asyncio.Lock] = WeakValueDictionary()
        self._turned_away: dict[tuple[int, str], float] = {}

    def answer(self, message_id: str, sender: str, chat: int, topic: int | None) -> None:
        """One person's messages in a chat are answered in order: "undo" follows what it undoes."""
        turn = self._turns.setdefault((chat, sender), asyncio.Lock())

        async def answer_in_turn() -> None:
            async with turn:
                answered = asyncio.Event()
                self._start(lambda: self._type_until(answered, chat, topic))
                try:
                    await until_read(self._workspace, message_id)
                    await respond(self._workspace, message_id)
                finally:
                    answered.set()

        self._start(answer_in_turn)

    def answer_press(self, query_id: str, notice: str = "", *, alert: bool = False) -> None:
        """The button spins until this is sent. Telegram refuses it after some seconds."""
        text = notice_of(notice) or None
        self._start(lambda: self._bot.answer_callback_query(query_id, text, show_alert=alert))

    def turn_away(
        self, chat: int, topic: int | None, text: str, buttons: InlineKeyboardMarkup | None = None
    ) -> None:
        """Say it at most once an hour, and not through the outbox, which would store it."""
        now = time.monotonic()
        self._turned_away = {k: at for k, at in self._turned_away.items() if now - at < HOUR_S}
        if (chat, text) not in self._turned_away and len(self._turned_away) < _STRANGERS_PER_HOUR:
            self._turned_away[chat, text] = now
            [part] = parts_of(say(text))
            self._start(
                lambda: self._bot.send_message(
                    chat,
                    part.text,
                    entities=part.entities,
                    message_thread_id=topic,
                    reply_markup=buttons,
                )
            )

    async def _type_until(self, answered: asyncio.Event, chat: int, topic: int | None) -> None:
        while not answered.is_set():
            await self._bot.send_chat_action(chat, ChatAction.TYPING, message_thread_id=topic)
            try:
                await asyncio.wait_for(answered.wait(), _TYPING_S)
            except TimeoutError:
                continue

    def _start(self, work: Callable[[], Awaitable[object]]) -> None:
        async def guarded() -> None:
            try:
                with telegram_errors():
                    await work()
            except CairnError as error:
                log.info("follow-up dropped", error=type(error).__name__)
            except Exception as error:
                log.error("follow-up failed", exc_info=error)

        self._tasks.start(guarded())
