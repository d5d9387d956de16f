"""Check Slack's tokens and scopes, and say how to mend each."""

from bots.slack import scopes
from bots.slack.api import (
    APP_TOKEN_REMEDY,
    BOT_TOKEN_REMEDY,
    TRANSPORT_REMEDY,
    Identity,
    SlackApi,
    UntrustedError,
    open_api,
)
from bots.slack.settings import SlackSettings
from bots.slack.transports import EVENTS_PATH
from core.model.errors import CairnError, TransientError
from core.runtime.certificates import CERTIFICATE_REMEDY
from core.runtime.checks import Check

_NETWORK_REMEDY = "Check the network and SLACK_API_URL, then try again."


async def check(settings: SlackSettings) -> list[Check]:
    if not settings.configured:
        if settings.app_token or settings.signing_secret:
            return [Check("Slack bot token", "failed", "It is not set.", BOT_TOKEN_REMEDY)]
        return [Check("Slack", "skipped", "SLACK_BOT_TOKEN is not set.")]
    async with open_api(settings) as api:
        try:
            identity = await api.identity()
        except CairnError as error:
            return [_failure("Slack bot token", error, BOT_TOKEN_REMEDY)]
        return [
            Check("Slack bot token", "ok", f"Installed in {identity.team_name}."),
            _scopes(identity),
            await _transport(api, settings),
            await _channels(api),
        ]


def _scopes(identity: Identity) -> Check:
    name = "Slack scopes"
    if identity.scopes is None:
        return Check(name, "warning", "Slack did not say which are granted.", scopes.REMEDY)
    wanted = scopes.REQUIRED | scopes.OPTIONAL.keys()
    missing = sorted(wanted - identity.scopes)
    if not missing:
        return Check(name, "ok", f"All {len(wanted)} are granted.")
    if not scopes.REQUIRED.isdisjoint(missing):
        return Check(name, "failed", f"Missing: {', '.join(missing)}.", scopes.REMEDY)
    uses = "; ".join(f"{scope}, to {scopes.OPTIONAL[scope]}" for scope in missing)
    return Check(name, "warning", f"Missing, and optional: {uses}.", scopes.REMEDY)


async def _transport(api: SlackApi, settings: SlackSettings) -> Check:
    name = "Slack connection"
    if settings.app_token:
        try:
            await api.socket_url(settings.app_token.get_secret_value())
        except CairnError as error:
            return _failure(name, error, APP_TOKEN_REMEDY)
        return Check(name, "ok", "Socket Mode.")
    if settings.signing_secret:
        where = f"{settings.host}:{settings.port}{EVENTS_PATH}"
        return Check(name, "ok", f"Signed HTTP on {where}. Only a request can prove the secret.")
    return Check(name, "failed", "Slack has no way to reach Cairn.", TRANSPORT_REMEDY)


async def _channels(api: SlackApi) -> Check:
    name = "Slack channels"
    try:
        types = "public_channel,private_channel"
        channels = await api.listed("users.conversations", "channels", types=types)
    except CairnError:
        return Check(name, "skipped", "Slack did not list them.")
    if not channels:
        return Check(name, "warning", "The bot is in none.", "Type /invite @Cairn in a channel.")
    return Check(name, "ok", f"The bot is in {len(channels)}.")


def _failure(name: str, error: CairnError, remedy: str) -> Check:
    if isinstance(error, UntrustedError):
        remedy = CERTIFICATE_REMEDY
    elif isinstance(error, TransientError):
        return Check(name, "failed", str(error), _NETWORK_REMEDY)
    return Check(name, "failed", str(error).removesuffix(remedy).strip(), remedy)
