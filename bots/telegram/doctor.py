"""What `cairn doctor` checks of Telegram. It changes nothing, so the bot may be running."""

import time

from telegram import User, WebhookInfo

from bots.telegram.client import open_bot, telegram_errors
from bots.telegram.settings import TelegramSettings
from core.model.clock import HOUR_S
from core.model.errors import CairnError
from core.runtime.checks import Check


async def check(settings: TelegramSettings) -> list[Check]:
    if not settings.configured:
        return [Check("Telegram", "skipped", "TELEGRAM_BOT_TOKEN is not set.")]
    try:
        async with open_bot(settings) as bot:
            with telegram_errors():
                me, webhook = await bot.get_me(), await bot.get_webhook_info()
    except CairnError as error:
        cause, _, remedy = str(error).partition(". ")
        if remedy:
            return [Check("Telegram token", "failed", f"{cause}.", remedy)]
        remedy = "Check the network, and TELEGRAM_API_URL if it is set."
        return [Check("Telegram token", "failed", cause, remedy)]
    token = Check("Telegram token", "ok", f"It belongs to @{me.username}.")
    return [token, _groups(me), _updates(settings, webhook)]


def _groups(me: User) -> Check:
    name = "Telegram privacy mode"
    if me.can_join_groups is False:
        remedy = "Send /setjoingroups to @BotFather and choose Enable."
        return Check(name, "warning", "The bot may not be added to groups.", remedy)
    if me.can_read_all_group_messages:
        return Check(name, "ok", "Off, so the bot hears all that is said in its groups.")
    return Check(
        name,
        "warning",
        "On: in a group where it is no admin, the bot hears only commands and replies to it.",
        "Send /setprivacy to @BotFather, choose Disable, then remove the bot from each group and "
        "add it again. Or make it an admin of each group.",
    )


def _updates(settings: TelegramSettings, webhook: WebhookInfo) -> Check:
    name = "Telegram updates"
    if webhook.url and webhook.url != settings.webhook_url:
        return Check(
            name,
            "warning",
            "Telegram posts them to another webhook, which starting this bot will displace.",
            "If another copy uses this token, give this one a bot of its own.",
        )
    failed_at = webhook.last_error_date
    if webhook.url and failed_at and time.time() - failed_at.timestamp() < HOUR_S:
        return Check(
            name,
            "warning",
            f"Telegram failed to post to the webhook: {webhook.last_error_message}",
            "Check that TELEGRAM_WEBHOOK_URL leads, over HTTPS, to TELEGRAM_WEBHOOK_PORT.",
        )
    way = "By webhook" if settings.webhook_url else "By polling"
    return Check(name, "ok", f"{way}; {webhook.pending_update_count} waiting.")
