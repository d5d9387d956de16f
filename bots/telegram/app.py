"""Run the Telegram bot: take updates in, deliver the outbox, and keep membership confirmed."""

import asyncio
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog
from telegram import Bot, BotCommand

from bots.telegram.client import RefusedError, open_bot, persistently
from bots.telegram.courier import TelegramCourier
from bots.telegram.dispatch import Dispatcher
from bots.telegram.followups import FollowUps
from bots.telegram.polling import poll
from bots.telegram.render import notice_of
from bots.telegram.roster import ROUND_S, Roster
from bots.telegram.settings import TelegramSettings
from bots.telegram.webhook import serve
from core.conversation.delivery import Delivery
from core.privacy import admission
from core.runtime.tasks import Tasks
from core.services import Services
from core.tools.registry import commands
from core.transfer.telegram_ids import id_of
from core.transfer.telegram_usernames import note_own_account
from core.workspace import Workspace

log = structlog.get_logger()

_OWNER_CHECK_S = 60.0
RETRY_CHECK_S = 2.0
# Questions that waited through a restart should see their groups, but presses can't wait long.
_FIRST_ROUND_S = 10.0


async def run(services: Services, settings: TelegramSettings) -> None:
    """Runs until cancelled. Raises `SetupError` for what only the operator can mend."""
    workspace, tasks = services.handle(services.settings.workspace), Tasks()
    async with open_bot(settings) as bot:
        tasks.start(_work(workspace, bot, settings, tasks))
        await tasks.watch()


async def _work(workspace: Workspace, bot: Bot, settings: TelegramSettings, tasks: Tasks) -> None:
    await persistently(bot.get_me)
    await persistently(workspace.sync)
    await persistently(lambda: note_own_account(workspace, id_of(bot.id), bot.bot.full_name))
    log.info("telegram started", bot=bot.username, webhook=bool(settings.webhook_url))
    roster = Roster(workspace, bot)
    dispatcher = Dispatcher(workspace, bot, roster, FollowUps(workspace, bot, tasks))
    tasks.start(Delivery(workspace, TelegramCourier(workspace, bot)).run())
    tasks.start(_publish_menu(bot))
    tasks.start(_offer_pairing(workspace, bot))
    first_round = tasks.start(persistently(roster.confirm_all))
    tasks.start(_every(ROUND_S, roster.confirm_all))
    await asyncio.wait([first_round], timeout=_FIRST_ROUND_S)
    tasks.start(_every(RETRY_CHECK_S, dispatcher.retry_set_aside))
    await (serve(bot, dispatcher, settings) if settings.webhook_url else poll(bot, dispatcher))


async def _publish_menu(bot: Bot) -> None:
    menu = [
        BotCommand(name, notice_of(command.summary))
        for command in commands()
        if command.featured
        and re.fullmatch(r"[a-z_]{1,32}", name := command.command.replace(" ", "_"))
    ]
    # The commands work without a menu.
    with suppress(RefusedError):
        await persistently(lambda: bot.set_my_commands(menu))


async def _offer_pairing(workspace: Workspace, bot: Bot) -> None:
    """While the bot has no owner, keep a working code on the operator's terminal."""
    code = ""

    async def offer() -> None:
        nonlocal code
        await workspace.sync()
        if not admission.has_owner(workspace) and not await admission.is_pairing_code(
            workspace, code
        ):
            code = await admission.issue_pairing_code(workspace)
            print(
                f"The Telegram bot has no owner yet. To pair, open "
                f"https://t.me/{bot.username}?start={code} or send it this code: {code}",
                file=sys.stderr,
                flush=True,
            )

    await persistently(offer)
    await _every(_OWNER_CHECK_S, offer)


async def _every(period_s: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(period_s)
        await persistently(work)
