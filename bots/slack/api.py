"""Slack's Web API, with its failures translated into Cairn's."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bots.slack.settings import SlackSettings
from core.model.errors import (
    CairnError,
    PermanentError,
    RateLimitedError,
    SetupError,
    TransientError,
)
from core.runtime.certificates import CERTIFICATE_REMEDY, is_untrusted

Json = dict[str, Any]

_TIMEOUT_S = 30
_PAGE = 500
_PASSING = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}
_BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
BOT_TOKEN_REMEDY = (
    "Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-) under OAuth & Permissions, "
    "after installing the app."
)
APP_TOKEN_REMEDY = (
    "Set SLACK_APP_TOKEN to an app-level token (xapp-) with connections:write, made under Basic "
    "Information, and turn Socket Mode on."
)
TRANSPORT_REMEDY = f"{APP_TOKEN_REMEDY} For signed HTTP, set SLACK_SIGNING_SECRET instead."


class RefusedError(PermanentError):
    """Slack refused one request, for the reason in `code`."""

    def __init__(self, code: str) -> None:
        super().__init__(f"Slack refused the request ({code}).")
        self.code = code


class MissingScopeError(SetupError):
    """The app was installed without a scope that the request needs."""


class UntrustedError(TransientError):
    """Something between here and Slack shows a certificate that can't be verified."""


@dataclass(frozen=True, slots=True)
class Identity:
    team_id: str
    team_name: str
    bot_user: str
    bot_id: str
    url: str
    # None when Slack did not say.
    scopes: frozenset[str] | None
    # The organisation, on Enterprise Grid.
    enterprise_id: str | None


class SlackApi:
    def __init__(self, client: AsyncWebClient) -> None:
        self.client = client

    def patient(self) -> "SlackApi":
        """The same API, but it waits out rate limits: for work that nobody is waiting for."""
        client = AsyncWebClient(
            self.client.token,
            self.client.base_url,
            session=self.client.session,
            retry_handlers=[AsyncRateLimitErrorRetryHandler(max_retry_count=10)],
        )
        return SlackApi(client)

    async def get(self, method: str, **arguments: object) -> AsyncSlackResponse:
        with slack_errors():
            return await self.client.api_call(method, http_verb="GET", params=arguments)

    async def post(self, method: str, **arguments: object) -> AsyncSlackResponse:
        with slack_errors():
            given = {name: value for name, value in arguments.items() if value is not None}
            return await self.client.api_call(method, json=given)

    async def listed(self, method: str, key: str, **arguments: object) -> list[Any]:
        """Every page of a list. A page may be short or empty without being the last."""
        found, cursor = [], None
        while True:
            page = await self.get(method, limit=_PAGE, cursor=cursor, **arguments)
            found += page[key]
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return found

    async def identity(self) -> Identity:
        response = await self.post("auth.test")
        if not response["bot_id"]:
            raise SetupError(f"SLACK_BOT_TOKEN is not a bot's token. {BOT_TOKEN_REMEDY}")
        header = response.headers.get("x-oauth-scopes")
        scopes = None if header is None else frozenset(map(str.strip, header.split(",")))
        team = response["team_id"], response["team"]
        bot = response["user_id"], response["bot_id"]
        return Identity(*team, *bot, response["url"], scopes, response["enterprise_id"])

    async def socket_url(self, app_token: str) -> str:
        try:
            with slack_errors():
                return str((await self.client.apps_connections_open(app_token=app_token))["url"])
        except PermanentError as error:
            raise SetupError(f"Slack refused SLACK_APP_TOKEN. {APP_TOKEN_REMEDY}") from error


@asynccontextmanager
async def open_api(settings: SlackSettings) -> AsyncIterator[SlackApi]:
    if settings.bot_token is None:
        raise SetupError(f"Slack is not set up. {BOT_TOKEN_REMEDY}")
    token = settings.bot_token.get_secret_value()
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_TIMEOUT_S)) as session:
        # By default the SDK repeats a request whose connection dropped, which can post twice.
        yield SlackApi(AsyncWebClient(token, settings.api_url, session=session, retry_handlers=[]))


@contextmanager
def slack_errors() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _translated(error.response) from error
    except (aiohttp.ClientError, OSError, SlackRequestError) as error:
        if is_untrusted(error):
            fault = f"Slack's certificate is not trusted. {CERTIFICATE_REMEDY}"
            raise UntrustedError(fault) from error
        raise TransientError("Slack could not be reached.") from error


def _translated(response: object) -> CairnError:
    if not isinstance(response, AsyncSlackResponse):
        return TransientError("Slack's answer could not be read.")
    body = response.data if isinstance(response.data, dict) else {}
    code = body.get("error")
    if response.status_code == 429 or code == "ratelimited":
        wait = response.headers.get("Retry-After", "")
        return RateLimitedError("Slack asks for a pause.", int(wait) if wait.isdecimal() else 30)
    if response.status_code >= 500 or not code or code in _PASSING:
        return TransientError(f"Slack failed to answer (HTTP {response.status_code}).")
    if code in _BAD_TOKEN:
        return SetupError(f"Slack refused SLACK_BOT_TOKEN ({code}). {BOT_TOKEN_REMEDY}")
    if code == "missing_scope":
        scope = body.get("needed")
        return MissingScopeError(f"The Slack app lacks the scope {scope}. See cairn doctor.")
    return RefusedError(code)
