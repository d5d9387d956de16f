"""The two ways that Slack's requests arrive: Socket Mode, and signed HTTP."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import structlog
from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bots.slack.api import Json, SlackApi
from core.model.errors import RateLimitedError, SetupError, TransientError

log = structlog.get_logger()

EVENTS_PATH = "/slack/events"
WATCH_S = 1.0
_MISSES_BEFORE_NEW_SOCKET = 3
_CONNECT_S = 20


async def listen_on_socket(
    app: AsyncApp, api: SlackApi, app_token: str, on_connected: Callable[[], None]
) -> None:
    async def on_frame(_client: object, frame: Json, _raw: str | None) -> None:
        if frame.get("type") == "hello":
            log.info("Slack connected", transport="socket")
            on_connected()

    # The SDK reconnects by itself, but can be left retrying an address that has expired.
    while True:
        handler = AsyncSocketModeHandler(app, app_token, web_client=api.client)
        handler.client.message_listeners.append(on_frame)
        pause_s = WATCH_S
        try:
            handler.client.wss_uri = await api.socket_url(app_token)
            async with asyncio.timeout(_CONNECT_S):
                await handler.client.connect()  # type: ignore[no-untyped-call]
            misses = 0
            while misses < _MISSES_BEFORE_NEW_SOCKET:
                await asyncio.sleep(WATCH_S)
                misses = 0 if await handler.client.is_connected() else misses + 1
        except (TransientError, TimeoutError) as error:
            log.warning("Slack's socket could not be opened", error=type(error).__name__)
            pause_s = error.retry_after_s if isinstance(error, RateLimitedError) else 3 * WATCH_S
        finally:
            await _close(handler)
        await asyncio.sleep(pause_s)


async def _close(handler: AsyncSocketModeHandler) -> None:
    client = handler.client
    client.auto_reconnect_enabled = False
    try:
        with suppress(OSError):
            await client.disconnect()  # type: ignore[no-untyped-call]
    finally:
        # A slow goodbye can be cancelled, and the SDK would then leave its tasks running.
        client.current_session = None
        await client.close()  # type: ignore[no-untyped-call]


async def listen_on_http(
    app: AsyncApp, host: str, port: int, on_connected: Callable[[], None]
) -> None:
    async def dispatch(request: web.Request) -> web.Response:
        try:
            bolt_request = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            # Bolt parses the body before it checks the signature.
            return web.Response(status=400, text="That is not a request from Slack.")
        return await to_aiohttp_response(await app.async_dispatch(bolt_request))

    server = web.Application()
    server.router.add_post(EVENTS_PATH, dispatch)
    runner = web.AppRunner(server, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise SetupError(
                f"Slack's requests can't be taken on {host}:{port} ({error.strerror}). "
                "Set SLACK_HOST or SLACK_PORT."
            ) from error
        log.info("Slack connected", transport="http", port=port)
        on_connected()
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
