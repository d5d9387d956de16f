"""Long polling that confirms an update only once it is stored.

The SDK's own `Updater` confirms a batch before its handlers finish, so a crash would lose it.
"""

import asyncio
import warnings
from typing import Any

from telegram import Bot

from bots.telegram.client import WANTED_UPDATES, persistently
from bots.telegram.dispatch import Dispatcher

_LONG_POLL_S = 25
# Keeps a server that answers an empty poll at once from being asked in a tight loop.
_IDLE_S = 0.05


async def poll(bot: Bot, dispatcher: Dispatcher) -> None:
    """Runs until cancelled."""
    offset: int | None = None

    async def fetch_and_store() -> None:
        nonlocal offset
        updates = await _fetch(bot, offset)
        # An offset is sent only until it has been heard. After a quiet week Telegram starts its
        # numbers afresh, and an old offset would then discard new updates.
        offset = None
        for update in updates:
            await dispatcher.dispatch(update)
            offset = update["update_id"] + 1
        if not updates:
            await asyncio.sleep(_IDLE_S)

    await persistently(bot.delete_webhook)
    while True:
        await persistently(fetch_and_store)


async def _fetch(bot: Bot, offset: int | None) -> list[dict[str, Any]]:
    """Unparsed, since `Bot.get_updates` fails a whole batch for one update that it can't read."""
    warnings.filterwarnings("ignore", "Please use 'Bot.get_updates'")
    arguments = {"offset": offset, "timeout": _LONG_POLL_S, "allowed_updates": WANTED_UPDATES}
    updates: list[dict[str, Any]] = await bot.do_api_request(
        "get_updates", arguments, read_timeout=_LONG_POLL_S + 10
    )
    return updates
