"""A webhook that answers 200 only once an update is stored, and only to Telegram's secret."""

import asyncio
import hmac
from urllib.parse import urlsplit

import structlog
from aiohttp import web
from telegram import Bot

from bots.telegram.client import WANTED_UPDATES, RefusedError, persistently
from bots.telegram.dispatch import Dispatcher
from bots.telegram.settings import TelegramSettings
from core.model.errors import SetupError, TransientError

log = structlog.get_logger()

_SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
_BODY_BYTES = 1024 * 1024


async def serve(bot: Bot, dispatcher: Dispatcher, settings: TelegramSettings) -> None:
    """Runs until cancelled. The webhook stays set, so that Telegram keeps what comes meanwhile."""
    if not settings.webhook_url or not settings.webhook_secret:
        raise SetupError("A webhook needs TELEGRAM_WEBHOOK_URL and TELEGRAM_WEBHOOK_SECRET.")
    url, secret = settings.webhook_url, settings.webhook_secret.get_secret_value()
    application = _application(dispatcher, urlsplit(url).path or "/", secret)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await _listen(runner, settings)
        # One connection keeps the updates in order.
        await persistently(
            lambda: bot.set_webhook(
                url, secret_token=secret, allowed_updates=WANTED_UPDATES, max_connections=1
            )
        )
        await asyncio.Event().wait()
    except RefusedError as refused:
        raise SetupError(f"{refused}. Check TELEGRAM_WEBHOOK_URL.") from None
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, settings: TelegramSettings) -> None:
    try:
        await web.TCPSite(runner, settings.webhook_host, settings.webhook_port).start()
    except OSError as error:
        raise SetupError(
            f"Can't listen on {settings.webhook_host}:{settings.webhook_port} ({error.strerror}). "
            "Change TELEGRAM_WEBHOOK_HOST or TELEGRAM_WEBHOOK_PORT."
        ) from None


def _application(dispatcher: Dispatcher, path: str, secret: str) -> web.Application:
    async def receive(request: web.Request) -> web.Response:
        given = request.headers.get(_SECRET_HEADER, "")
        if not (given.isascii() and hmac.compare_digest(given, secret)):
            raise web.HTTPForbidden
        try:
            update = await request.json()
        except (ValueError, RecursionError):
            update = None
        if not isinstance(update, dict) or not isinstance(update.get("update_id"), int):
            raise web.HTTPBadRequest(text="That is not a Telegram update.")
        try:
            await dispatcher.dispatch(update)
        except TransientError as error:
            log.warning("update not stored", reason=str(error))
            raise web.HTTPServiceUnavailable from None
        return web.Response()

    application = web.Application(client_max_size=_BODY_BYTES)
    application.router.add_post(path, receive)
    return application
