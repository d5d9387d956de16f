"""The files on a Slack message, and their download."""

from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp

from bots.slack import scopes
from bots.slack.api import Json, MissingScopeError, RefusedError, SlackApi, open_api, slack_errors
from bots.slack.settings import SlackSettings
from core.attachments import limits
from core.attachments.limits import UnreadableError
from core.attachments.uploads import Attachment, Medium, Upload, medium_of
from core.model.errors import PermanentError, TransientError
from core.transfer.slack_markup import is_id
from core.workspace import Workspace

_DOWNLOAD = aiohttp.ClientTimeout(120)
_HOSTS = (".slack.com", ".slack-gov.com")
_WITHHELD = "Slack doesn't let me download it"


def attachments_of(payload: Json) -> list[Attachment]:
    return [_attachment(file) for file in _files(payload) if file.get("mode") != "tombstone"]


def deleted_files(payload: Json) -> list[str]:
    return [file["id"] for file in _files(payload) if file.get("mode") == "tombstone"]


async def described(api: SlackApi, payload: Json) -> Json:
    """In a channel shared with another company, an event gives a file's id and no more."""
    files = []
    for file in _files(payload):
        if file.get("file_access") == "check_file_info":
            with suppress(PermanentError):
                file = (await api.get("files.info", file=file["id"]))["file"]
        files.append(file)
    return payload | {"files": files}


async def fetch(workspace: Workspace, upload: Upload, attachment: Attachment) -> bytes:
    settings = SlackSettings.load()
    async with open_api(settings) as api:
        try:
            file = (await api.get("files.info", file=attachment.id))["file"]
        except MissingScopeError:
            await scopes.say_missing(workspace, "files:read", upload.person)
            raise UnreadableError("Slack hasn't given me the files:read scope") from None
        except RefusedError:
            raise UnreadableError(_WITHHELD) from None
        url = file.get("url_private_download") or file.get("url_private") or ""
        if file.get("is_external") or not _is_slacks(url, settings):
            raise UnreadableError("it is kept outside Slack, so upload a copy")
        assert api.client.session
        token = {"Authorization": f"Bearer {api.client.token}"}
        with slack_errors():
            async with api.client.session.get(
                url, headers=token, allow_redirects=False, timeout=_DOWNLOAD, proxy=api.client.proxy
            ) as response:
                return await _body(response)


async def _body(response: aiohttp.ClientResponse) -> bytes:
    if response.status == 429 or response.status >= 500:
        raise TransientError("Slack failed to send it.")
    # Without access, Slack sends its sign-in page, or the way there.
    if response.status != 200 or response.content_type == "text/html":
        raise UnreadableError(_WITHHELD)
    content = bytearray()
    async for piece in response.content.iter_any():
        content += piece
        if len(content) > limits.BYTES:
            raise UnreadableError(limits.TOO_LARGE)
    return bytes(content)


def _is_slacks(url: str, settings: SlackSettings) -> bool:
    """The token goes with the request, and another service's file has that service's address."""
    address = urlsplit(url)
    is_known = address.scheme == "https" and (address.hostname or "").endswith(_HOSTS)
    return is_known or address[:2] == urlsplit(settings.api_url)[:2]


def _files(payload: Json) -> list[Json]:
    files = payload.get("files")
    listed = files if isinstance(files, list) else []
    return [file for file in listed if isinstance(file, dict) and is_id(file.get("id"))]


def _attachment(file: Json) -> Attachment:
    name, size = str(file.get("name") or "that file"), int(file.get("size") or 0)
    seconds = (file.get("duration_ms") or 0) / 1000
    # A clip's type may say video, though it is sound alone.
    if file.get("subtype") == "slack_audio":
        return Attachment(file["id"], "that audio clip", Medium.VOICE, size, seconds)
    return Attachment(file["id"], name, medium_of(name, str(file.get("mimetype"))), size, seconds)
