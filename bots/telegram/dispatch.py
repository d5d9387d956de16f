"""Take updates in one at a time. When `dispatch` returns, it is safe to confirm."""

import asyncio
import json
from dataclasses import replace

import structlog
from telegram import Bot

from bots.telegram import inbound, set_aside
from bots.telegram.flattening import Json
from bots.telegram.followups import FollowUps
from bots.telegram.roster import Roster
from bots.telegram.set_aside import Envelope
from bots.telegram.updates import Router
from core.model.errors import InputError, SetupError, TransientError
from core.model.replies import say
from core.store import unhandled
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from core.store.upgrades import home_channel
from core.transfer import telegram_ids as ids
from core.workspace import Workspace

log = structlog.get_logger()

_TRIES = 3
# Each of these stands for any earlier update about the same thing.
_SUPERSEDING = ("edited_message", "my_chat_member")


class Dispatcher:
    def __init__(self, workspace: Workspace, bot: Bot, roster: Roster, after: FollowUps) -> None:
        self._workspace = workspace
        self._bot = bot
        self._after = after
        self._router = Router(workspace, bot, roster, after)
        self._one_at_a_time = asyncio.Lock()

    async def dispatch(self, update: Json) -> None:
        """Raises `TransientError` when the update must be delivered again."""
        async with self._one_at_a_time:
            error = await self._take(update)
            try:
                await self._wind_up(update, error)
            except (TransientError, SetupError):
                raise
            except Exception as second:
                # Every later update would wait behind it, until Telegram dropped them all.
                log.error("update dropped", update=update.get("update_id"), exc_info=second)

    async def retry_set_aside(self) -> None:
        """Try again the updates that `cairn retry` has asked for."""
        workspace = self._workspace
        for kept in await unhandled.due(workspace, ids.PLATFORM):
            async with self._one_at_a_time:
                if await workspace.documents.get(unhandled.Unhandled, kept.id) != kept:
                    continue
                error = await self._take(json.loads(kept.payload))
                changes = Changes()
                if error is None:
                    changes.remove(kept)
                # An erasure may have taken it meanwhile.
                elif await workspace.documents.get(unhandled.Unhandled, kept.id):
                    changes.put(replace(kept, due_at=None, failure=set_aside.describe(error)))
                await workspace.commit(changes)

    async def _take(self, update: Json) -> Exception | None:
        """Gives the error that it keeps failing with, if it does."""
        failure = None
        for _ in range(_TRIES):
            try:
                await self._workspace.sync()
                await self._router.route(inbound.update_of(update))
            except (TransientError, SetupError):
                raise
            except InputError as refusal:
                return refusal
            except Exception as error:
                failure = error
            else:
                return None
        log.error("update failed", update=update.get("update_id"), exc_info=failure)
        return failure

    async def _wind_up(self, update: Json, error: Exception | None) -> None:
        workspace, envelope = self._workspace, set_aside.envelope_of(update)
        if envelope is None:
            return
        if error is None:
            if envelope.kind in _SUPERSEDING:
                await unhandled.discard(workspace, lambda kept: kept.id == envelope.id)
        elif await set_aside.is_heard(workspace, envelope):
            if isinstance(error, InputError):
                await self._tell(envelope, f"I haven't kept that. {error}")
            else:
                await self._tell(envelope, await self._keep(envelope, update["update_id"], error))

    async def _keep(self, envelope: Envelope, number: int, error: Exception) -> str:
        try:
            return await set_aside.keep(self._workspace, envelope, number, error)
        except TransientError:
            raise
        except Exception as second:
            # The bug may be in the masking, and nothing is stored unmasked.
            log.error("update not kept", update=number, exc_info=second)
            return set_aside.NOT_KEPT

    async def _tell(self, envelope: Envelope, words: str) -> None:
        """Talk that was only overheard, and is kept whole, needs no interruption."""
        body = envelope.body
        if envelope.kind == "callback_query":
            self._after.answer_press(body["id"], words, alert=True)
        elif envelope.is_message and (
            words != set_aside.KEPT or envelope.awaits_reply(self._bot.bot)
        ):
            channel = await home_channel(self._workspace, ids.id_of(envelope.chat))
            changes, key = Changes(), f"skipped:{envelope.id}:{body.get('edit_date')}"
            send(changes, key, Destination(channel, reply_to=envelope.id), say(words))
            await self._workspace.commit(changes)
