"""The SDK's client, with its errors translated so that none can carry the token."""

import logging
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

from telegram import Bot, error
from telegram.request import HTTPXRequest

from bots.telegram.settings import TelegramSettings
from core.model.errors import PermanentError, RateLimitedError, SetupError, TransientError
from core.runtime.certificates import CERTIFICATE_REMEDY, is_untrusted
from core.runtime.retrying import until_it_works

# `chat_member` comes only when asked for, and only where the bot is an admin.
WANTED_UPDATES = ("message", "edited_message", "callback_query", "my_chat_member", "chat_member")
_TIMEOUT_S = 15.0


class RefusedError(PermanentError):
    """Telegram understood the request and will not do it."""

    def mentions(self, *reasons: str) -> bool:
        return any(reason in str(self).casefold() for reason in reasons)


class UpgradedError(TransientError):
    """The group has become a supergroup, under a new id."""

    def __init__(self, chat: int) -> None:
        super().__init__("The Telegram group has become a supergroup.")
        self.chat = chat


class ContestedError(TransientError):
    """Another poller, or a webhook, is taking this bot's updates."""


@asynccontextmanager
async def open_bot(settings: TelegramSettings) -> AsyncIterator[Bot]:
    """Nothing is sent yet. `get_me` must succeed before the bot knows its own name."""
    if settings.bot_token is None:
        raise SetupError("TELEGRAM_BOT_TOKEN is not set. Get a token from @BotFather.")
    # The token is part of every URL, and these libraries log URLs below this level.
    for name in ("httpx", "httpcore", "telegram"):
        logging.getLogger(name).setLevel(logging.WARNING)
    base = settings.api_url.rstrip("/")
    try:
        request = HTTPXRequest(read_timeout=_TIMEOUT_S, write_timeout=_TIMEOUT_S)
    except ValueError:
        raise SetupError(
            "The proxy's address can't be used. Start ALL_PROXY or HTTPS_PROXY with http://, "
            "https:// or socks5://."
        ) from None
    async with request:
        yield Bot(
            settings.bot_token.get_secret_value(),
            base_url=f"{base}/bot",
            base_file_url=f"{base}/file/bot",
            request=request,
            get_updates_request=request,
        )


@contextmanager
def telegram_errors() -> Iterator[None]:
    """The causes are dropped, since they may quote a URL."""
    try:
        yield
    except error.RetryAfter as limited:
        raise RateLimitedError("Telegram asks for a pause.", _delay_s(limited)) from None
    except error.ChatMigrated as migrated:
        raise UpgradedError(migrated.new_chat_id) from None
    except error.InvalidToken:
        raise SetupError(
            "Telegram refused the token. Copy it again from @BotFather into TELEGRAM_BOT_TOKEN."
        ) from None
    except error.Conflict:
        raise ContestedError("Another copy of this Telegram bot is running.") from None
    except (error.BadRequest, error.Forbidden) as refused:
        raise RefusedError(f"Telegram refused: {refused.message}") from None
    except error.TelegramError as failure:
        if is_untrusted(failure):
            fault = f"Telegram's certificate is not trusted. {CERTIFICATE_REMEDY}"
            raise TransientError(fault) from None
        raise TransientError(f"Telegram can't be reached ({type(failure).__name__}).") from None


async def persistently(attempt: Callable[[], Awaitable[object]]) -> None:
    """Try until it works, through outages of Telegram and of the store."""

    async def translated() -> None:
        with telegram_errors():
            await attempt()

    await until_it_works(translated)


def _delay_s(limited: error.RetryAfter) -> float:
    # The SDK warns that this is becoming a timedelta. Both forms are read.
    with warnings.catch_warnings(action="ignore"):
        delay = limited.retry_after
    return delay.total_seconds() if isinstance(delay, timedelta) else delay
