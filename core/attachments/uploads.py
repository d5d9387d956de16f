"""A message with attachments, waiting for a worker. Only their names and ids are ever stored."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import PurePosixPath

from core.conversation import intake
from core.model.errors import StoreError
from core.model.records import Document, Message
from core.model.text import listed
from core.privacy.suppression import erased_until, is_erased
from core.store.changes import Changes
from core.store.directory import clean_name
from core.store.listening import listening_in
from core.store.messages import Lane
from core.store.queues import Job
from core.workspace import Workspace

_POLL_S = 0.25
_LONGEST_WAIT_S = 120


class Medium(StrEnum):
    # Recorded in the chat itself, and so its sender's own message. Any other audio is a file.
    VOICE = "voice"
    AUDIO = "audio"
    PHOTO = "photo"
    TEXT = "text"
    TABLE = "table"
    MARKDOWN = "markdown"
    PDF = "pdf"
    WORD = "word"
    OTHER = "other"


_BY_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".log"), Medium.TEXT),
    **dict.fromkeys((".csv", ".tsv"), Medium.TABLE),
    **dict.fromkeys((".md", ".markdown"), Medium.MARKDOWN),
    ".pdf": Medium.PDF,
    ".docx": Medium.WORD,
}
_BY_TYPE = {
    "text/plain": Medium.TEXT,
    "text/markdown": Medium.MARKDOWN,
    "application/pdf": Medium.PDF,
    **{f"image/{kind}": Medium.PHOTO for kind in ("jpeg", "png", "webp")},
}


def medium_of(name: str, mime_type: str) -> Medium:
    known = _BY_SUFFIX.get(PurePosixPath(name).suffix.casefold()) or _BY_TYPE.get(mime_type)
    return known or (Medium.AUDIO if mime_type.startswith("audio/") else Medium.OTHER)


@dataclass(frozen=True, slots=True)
class Attachment:
    # What the platform fetches it by.
    id: str
    name: str
    medium: Medium
    # As the platform says, or 0. They allow a refusal before the download.
    size: int = 0
    seconds: float = 0


@dataclass(frozen=True, kw_only=True)
class Upload(Document):
    """Its id is its message's."""

    KIND = "upload"

    # Its text is the caption. It is answered only once the files can be searched.
    message: Message
    attachments: tuple[Attachment, ...]
    # Shared by messages that were sent as one, so that a refusal is said once.
    album: str = ""
    attempts: int = 0


async def receive(
    workspace: Workspace, message: Message, attachments: Sequence[Attachment], album: str = ""
) -> bool:
    """As `intake.receive`. After acknowledging, `until_read` waits for the worker's reply."""
    await workspace.sync()
    if not message.addressed:
        wanted = (await listening_in(workspace, message.channel)).files
        awaits_reply = await intake.receive(workspace, message)
        if not wanted or intake.refusal(workspace, message):
            return awaits_reply
    elif await workspace.messages.seen([message.id]):
        return False
    known = await workspace.documents.get(Upload, message.id)
    is_new = known is None or (known.message.edited_at or 0) < (message.edited_at or 0)
    if is_new and not is_erased(await erased_until(workspace), message):
        changes = Changes()
        changes.put(
            Upload(
                id=message.id,
                person=message.sender,
                channel=message.channel,
                message=await intake.cleaned(workspace, message),
                attachments=tuple(replace(a, name=clean_name(a.name)) for a in attachments),
                album=album,
            )
        )
        await workspace.commit(changes)
        with suppress(StoreError):
            await _enqueue(workspace, message.channel)
    return message.addressed or awaits_reply


async def until_read(workspace: Workspace, message_id: str) -> None:
    """It gives up in the end, as no worker may be running."""
    deadline = time.monotonic() + _LONGEST_WAIT_S
    while time.monotonic() < deadline and await workspace.documents.get(Upload, message_id):
        await asyncio.sleep(_POLL_S)


async def stage_removal(
    workspace: Workspace, changes: Changes, message_id: str, file_ids: Sequence[str]
) -> None:
    """Files that were deleted before a worker had finished with them are not to be kept."""
    if upload := await workspace.documents.get(Upload, message_id):
        left = tuple(each for each in upload.attachments if each.id not in file_ids)
        changes.put(replace(upload, attachments=left))


def as_edited(message: Message, attachments: Sequence[Attachment]) -> Message | None:
    """An edit holds the caption alone. None if it would take the place of what was heard."""
    if any(attachment.medium is Medium.VOICE for attachment in attachments):
        return None
    return message if message.text or not attachments else stand_in(message, attachments)


def stand_in(message: Message, attachments: Sequence[Attachment]) -> Message:
    """What is kept of a message that had files and no words."""
    names = listed([clean_name(attachment.name) for attachment in attachments], "and")
    return replace(message, text=f"Shared {names}", addressed=False, verbatim=True)


async def requeue(workspace: Workspace) -> None:
    """Queue a job for each channel whose uploads nobody is reading."""
    for channel in {upload.channel for upload in await workspace.documents.find(Upload)}:
        if not await workspace.coordination.is_leased(lease_of(channel)):
            await _enqueue(workspace, channel)


def lease_of(channel: str) -> str:
    return f"uploads:{channel}"


async def _enqueue(workspace: Workspace, channel: str) -> None:
    await workspace.queues.enqueue(Lane.LONG, Job.READ_UPLOADS, workspace.name, channel)
