"""Read a channel's uploads in order: speech becomes its sender's message, and a file passages.

A passage is searched and quoted, and no more. No reasoner reads it for facts, tasks or requests.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

import structlog

from core.attachments import limits, photos, speech
from core.attachments.limits import UnreadableError
from core.attachments.parsing import Section, sections_of
from core.attachments.uploads import Attachment, Medium, Upload, lease_of, stand_in
from core.conversation import intake
from core.conversation.turn import respond
from core.model.errors import CairnError, StoreError, TransientError
from core.model.records import FILE_AUTHOR, Message, derived_id, passages_prefix
from core.model.replies import Reply, say
from core.model.text import listed, shorten, storable
from core.privacy.masking import mask_secrets
from core.privacy.sealing import conceal, notice_of
from core.privacy.suppression import erased_until, is_erased, is_past_retention
from core.reasoners.interface import Seeing
from core.search.indexing import index_batch
from core.search.passages import chunks_of
from core.store.changes import Changes
from core.store.messages import Lane, Progress
from core.store.outbox import Destination
from core.store.sending import send
from core.workspace import Workspace

log = structlog.get_logger()

# Gives a file's bytes, or raises `UnreadableError`. Each platform has its own.
Fetch = Callable[[Workspace, Upload, Attachment], Awaitable[bytes]]

_MOST_ATTEMPTS = 4
_PASSAGES_AT_ONCE = 200
_PASSAGE_STEP_S = 0.000_01
_PLACE_CHARACTERS = 40
_SHOWN_CHARACTERS = 600
_MOST_PLACES_NAMED = 5
_INDEXING_WAIT_S = 0.1
_KINDS = "I read text, Markdown, PDF and Word (.docx) files, and voice notes"
_REFUSALS = {
    "opted_out": "I'm paused here, or you opted out",
    "read_only": "your role is read-only",
}


@dataclass(slots=True)
class _Outcome:
    heard: list[str] = field(default_factory=list)
    kept: list[Attachment] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)


async def read_uploads(workspace: Workspace, channel: str, fetch: Fetch) -> None:
    """Safe to run twice. After a passing failure, the sweeper queues it again."""
    while True:
        async with workspace.coordination.lease(lease_of(channel)) as granted:
            waiting = await workspace.documents.find(Upload, channel=channel) if granted else []
            if not waiting:
                return
            upload = min(waiting, key=lambda each: (each.message.sent_at, len(each.id), each.id))
            try:
                await _take(workspace, upload, fetch)
            except TransientError as error:
                log.warning("upload postponed", message=upload.id, error=type(error).__name__)
                return


async def _take(workspace: Workspace, upload: Upload, fetch: Fetch) -> None:
    # Counted first, so that a file that kills its worker is given up on too.
    async with workspace.writing() as changes:
        upload = await workspace.documents.get(Upload, upload.id) or upload
        if not await _is_wanted(workspace, upload):
            return changes.remove(upload)
        changes.put(upload := replace(upload, attempts=upload.attempts + 1))
    outcome = _Outcome()
    for attachment in upload.attachments:
        try:
            await _read(workspace, upload, attachment, fetch, outcome)
        except StoreError:
            raise
        except Exception as error:
            if isinstance(error, TransientError) and upload.attempts < _MOST_ATTEMPTS:
                raise
            outcome.replies.append(say(f"I can't read {attachment.name}: {_why(upload, error)}."))
    await _index(workspace)
    # If not, it is taken up again as it now is.
    return (
        await _finish(workspace, upload, outcome) if await _is_wanted(workspace, upload) else None
    )


def _why(upload: Upload, error: Exception) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    log.warning("attachment not read", message=upload.id, exc_info=error)
    if isinstance(error, CairnError):
        return str(error).rstrip(".")
    return "something went wrong on my side, and it is in the log"


async def _is_wanted(workspace: Workspace, upload: Upload) -> bool:
    """False once its message or one of its files is deleted, or its sender or channel erased."""
    message, store = upload.message, workspace.messages
    deleted = await store.seen([message.id]) and not await store.stored([message.id])
    erased = is_erased(await erased_until(workspace), message)
    return not (deleted or erased) and await workspace.documents.get(Upload, upload.id) == upload


async def _read(
    workspace: Workspace, upload: Upload, attachment: Attachment, fetch: Fetch, outcome: _Outcome
) -> None:
    medium, reasoner = attachment.medium, workspace.reasoner
    _check(workspace, upload, attachment)
    content = await fetch(workspace, upload, attachment)
    if medium in (Medium.VOICE, Medium.AUDIO):
        sections = [("", await speech.transcribe(workspace.settings.speech_model, content))]
    elif medium is Medium.PHOTO and isinstance(reasoner, Seeing):
        sections = [("", await photos.describe(reasoner, content))]
    else:
        sections = await sections_of(medium, content)
    if medium is Medium.VOICE:
        return outcome.heard.append(sections[0][1])
    if not any(text.strip() for _, text in sections):
        scanned = ", so it may be a scan" * (medium is Medium.PDF)
        raise UnreadableError(f"I found no words in it{scanned}")
    concealed = [
        await conceal(workspace, _section(upload.message, attachment, number, *section))
        for number, section in enumerate(sections)
    ]
    await _store(workspace, upload, concealed)
    outcome.kept.append(attachment)
    return outcome.replies.append(_receipt(attachment, sections, concealed))


def _check(workspace: Workspace, upload: Upload, attachment: Attachment) -> None:
    """Refuse what can be refused before a download."""
    medium, refusal = attachment.medium, intake.refusal(workspace, upload.message)
    if upload.attempts > _MOST_ATTEMPTS:
        raise UnreadableError("I have tried several times, and failed")
    # Someone who has opted out may still ask aloud.
    if refusal and not (medium is Medium.VOICE and upload.message.addressed):
        raise UnreadableError(_REFUSALS[refusal])
    if medium is not Medium.VOICE and is_past_retention(workspace, upload.message):
        raise UnreadableError("it is older than anything that I may keep")
    if medium is Medium.OTHER:
        raise UnreadableError(_KINDS)
    if medium is Medium.PHOTO and not isinstance(workspace.reasoner, Seeing):
        raise UnreadableError("I run without a model that can see, so tell me in words")
    if attachment.size > limits.BYTES:
        raise UnreadableError(limits.TOO_LARGE)
    if attachment.seconds > limits.MINUTES * 60:
        raise UnreadableError(limits.TOO_LONG)


def _section(sent: Message, file: Attachment, number: int, place: str, text: str) -> Message:
    """The file is its author, under a name that says where in it, and its sender forwards it."""
    thread, name = passages_prefix(sent.id, file.id), file.name
    # What has no name of its own is "that photo" in a reply, which would do for no source.
    if name.startswith("that ") and "." not in name:
        name = name.replace("that", f"{sent.author_name}'s", 1)
    return Message(
        id=f"{thread}{number}",
        channel=sent.channel,
        author=f"{FILE_AUTHOR}{derived_id(thread)}",
        author_name=", ".join(filter(None, (name, shorten(place, _PLACE_CHARACTERS)))),
        at=sent.at,
        text=storable(text),
        thread=thread,
        url=sent.url,
        forwarded_by=sent.sender,
        forwarded_at=sent.sent_at,
        verbatim=True,
    )


def _passages(sections: list[Message]) -> list[Message]:
    pieces = [(section, text) for section in sections for text in chunks_of(section.text) if text]
    return [
        replace(
            section,
            id=f"{section.thread}{number}",
            at=section.at + number * _PASSAGE_STEP_S,
            text=text,
            sealed=tuple(each for each in section.sealed if each.tag in text),
            masked=(),
        )
        for number, (section, text) in enumerate(pieces)
    ]


async def _store(workspace: Workspace, upload: Upload, sections: list[Message]) -> None:
    passages = await asyncio.to_thread(_passages, sections)
    # A heading is a file's words too, and may hold a secret.
    names = {name: mask_secrets(storable(name)) for name in {p.author_name for p in passages}}
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        batch = passages[start : start + _PASSAGES_AT_ONCE]
        batch = [replace(passage, author_name=names[passage.author_name]) for passage in batch]
        # Under the lease, so that a deletion comes wholly before or after.
        async with workspace.writing():
            if await _is_wanted(workspace, upload):
                await workspace.messages.add([(p, Progress.unread(p, Lane.LONG)) for p in batch])


def _receipt(file: Attachment, sections: list[Section], concealed: list[Message]) -> Reply:
    if file.medium in (Medium.PHOTO, Medium.AUDIO):
        lines = [f"I've read {file.name}: “{shorten(concealed[0].text, _SHOWN_CHARACTERS)}”"]
    else:
        pages = f" ({len(sections)} pages)" * (file.medium is Medium.PDF and len(sections) > 1)
        lines = [f"I've read {file.name}{pages}. Ask me about it here."]
    blank = [place for place, text in sections if file.medium is Medium.PDF and not text.strip()]
    if blank:
        where = listed(blank, "and") if len(blank) <= _MOST_PLACES_NAMED else f"{len(blank)} pages"
        lines.append(f"I found no words on {where}, and I can't read scans.")
    secrets = replace(
        concealed[0],
        sealed=tuple(each for section in concealed for each in section.sealed),
        masked=tuple(kind for section in concealed for kind in section.masked),
    )
    notice = notice_of(secrets)
    return say(*lines, *(notice.lines if notice else ()))


async def _index(workspace: Workspace) -> None:
    """Done here, since uploads may be taking all of this lane's workers."""
    while await workspace.messages.index_tasks(Lane.LONG, 1):
        async with workspace.coordination.lease(f"index:{Lane.LONG}") as granted:
            await (
                index_batch(workspace, Lane.LONG) if granted else asyncio.sleep(_INDEXING_WAIT_S)
            )


async def _finish(workspace: Workspace, upload: Upload, outcome: _Outcome) -> None:
    sent = upload.message
    message = replace(sent, text="\n".join(filter(None, (sent.text, *outcome.heard))))
    if outcome.kept and not message.text:
        message = stand_in(message, outcome.kept)
    message = await intake.cleaned(workspace, message)
    changes = Changes()
    heard = [say(f"I heard: “{message.text}”")] if outcome.heard else []
    for reply in (*heard, *outcome.replies) if sent.addressed else ():
        # An album's photos have one name, so they share a refusal.
        key = f"upload:{upload.album or upload.id}:{derived_id(reply.text)}"
        send(changes, key, Destination(sent.channel, sent.thread, sent.id, sent.sender), reply)
    await workspace.commit(changes)
    awaits_reply = await intake.receive(workspace, message)
    if outcome.heard and sent.text and not sent.addressed:
        # Its caption was stored at once.
        await intake.edit(workspace, message)
    if awaits_reply:
        await respond(workspace, message.id)
    # With nothing of it stored, a tombstone keeps a redelivery from being read again.
    done = Changes(deleted_messages={} if message.text else {sent.id: sent.channel})
    done.remove(upload)
    await workspace.commit(done)
