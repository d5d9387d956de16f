"""Slack's messages into the core, whether an event or the channel's history brought them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from bots.slack import apps, files
from bots.slack.api import Json
from bots.slack.directory import SlackDirectory, raw_id
from bots.slack.working import working
from core.attachments import uploads
from core.conversation import intake, revisions
from core.conversation.revisions import Revision
from core.conversation.turn import respond
from core.model import limits
from core.model.audience import is_confirmed
from core.model.errors import CairnError
from core.model.records import ChannelKind, Message
from core.model.replies import say
from core.privacy.deletion import stage_files_deletion
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from core.transfer.slack_markup import (
    is_ts,
    markup_of,
    shared_id,
    skip_reason,
    slack_id,
    to_messages,
)


@dataclass(frozen=True, slots=True)
class Taken:
    """What is stored, and is left for `finish` to do once it has been acknowledged."""

    revisions: list[Revision] = field(default_factory=list)
    to_answer: list[str] = field(default_factory=list)


async def take_message(directory: SlackDirectory, channel: str, payload: Json) -> Taken:
    """Store a message or its edit."""
    reason = await reason_to_skip(directory, payload)
    if reason == "deleted":
        return await take_deletion(directory, channel, payload["ts"])
    if reason == "bot":
        return await _take_apps_post(directory, channel, payload)
    if reason or (known := await directory.channel(channel)) is None:
        return Taken()
    workspace = directory.workspace
    taken, attached = Taken(), files.attachments_of(await files.described(directory.api, payload))
    for message in await _said(directory, channel, payload):
        if len(message.text) > limits.MESSAGE_CHARACTERS:
            await _refuse_as_too_long(directory, message)
            continue
        own = [] if message.forwarded_by else attached
        if message.addressed and not (message.text or own) and message.edited_at is None:
            message = replace(message, text="help")
        if known.kind is ChannelKind.DIRECT:
            message = replace(message, addressed=True)
        if own and (message.edited_at is None or not await workspace.messages.seen([message.id])):
            awaits_reply = await uploads.receive(workspace, message, own)
        elif message.edited_at is None:
            awaits_reply = await intake.receive(workspace, message, may_follow_on=True)
        else:
            edited = uploads.as_edited(message, own)
            taken.revisions.extend(await revisions.note_edit(workspace, edited) if edited else [])
            awaits_reply = message.addressed
        if awaits_reply:
            taken.to_answer.append(message.id)
    return taken


async def heard_in(directory: SlackDirectory, channel: str, payload: Json) -> list[Message]:
    """The words that the bot would have heard. Nothing is stored."""
    reason = await reason_to_skip(directory, payload)
    if reason == "bot":
        return [*filter(None, [await apps.heard(directory, channel, payload)])]
    return [] if reason else await _said(directory, channel, payload)


async def _said(directory: SlackDirectory, channel: str, payload: Json) -> list[Message]:
    site = await directory.site(payload, float(payload["ts"]))
    said = to_messages(payload, await _home(directory, channel, payload["ts"]), site)
    return [m for m in said if not any(directory.is_bot(raw_id(p)) for p in (m.author, m.sender))]


async def _take_apps_post(directory: SlackDirectory, channel: str, payload: Json) -> Taken:
    message = await apps.heard(directory, channel, payload)
    if message and message.edited_at:
        return Taken(await revisions.note_edit(directory.workspace, message))
    if message:
        await intake.receive(directory.workspace, message)
    return Taken()


async def reason_to_skip(directory: SlackDirectory, payload: Json) -> str | None:
    user = str(payload.get("user"))
    through_an_app = payload.get("bot_id") and skip_reason(payload, [user]) is None
    return None if through_an_app and await directory.is_person(user) else skip_reason(payload)


async def take_deletion(directory: SlackDirectory, channel: str, ts: str) -> Taken:
    """Of a message, and of whatever it forwarded."""
    channel = await _home(directory, channel, ts)
    ids = [slack_id(channel, ts), shared_id(slack_id(channel, ts))]
    return Taken(await revisions.note_deletion(directory.workspace, ids, slack_id(channel)))


async def take_file_deletions(directory: SlackDirectory, channel: str, payload: Json) -> None:
    """A deleted file leaves a tombstone in its message. A clip takes what was heard with it."""
    workspace, deleted = directory.workspace, files.deleted_files(payload)
    if not deleted or not is_ts(payload.get("ts")):
        return None
    home = await _home(directory, channel, payload["ts"])
    message_id = slack_id(home, payload["ts"])
    if not markup_of(payload).strip() and not files.attachments_of(payload):
        return await intake.delete(workspace, message_id, slack_id(home))
    async with workspace.writing() as changes:
        for file in deleted:
            await stage_files_deletion(workspace, changes, message_id, slack_id(home), file)
        await uploads.stage_removal(workspace, changes, message_id, deleted)
    return None


async def finish(directory: SlackDirectory, channel: str, taken: Taken) -> None:
    await revisions.apply(directory.workspace, taken.revisions)
    await reply(directory, channel, taken.to_answer)


async def reply(directory: SlackDirectory, channel: str, message_ids: list[str]) -> None:
    """Answer stored messages, having first made sure of who will read the answers."""
    known = directory.known(channel)
    if message_ids or (known and not is_confirmed(known)):
        # Without Slack's word, what is stored holds until it expires, and then nothing is assumed.
        with suppress(CairnError):
            await directory.confirm(channel)
    for message_id in message_ids:
        async with working(directory, channel, message_id):
            await uploads.until_read(directory.workspace, message_id)
            await respond(directory.workspace, message_id)


async def _home(directory: SlackDirectory, channel: str, ts: str) -> str:
    """The id that the channel had when this message was stored."""
    known = directory.known(channel)
    for former in known.formerly if known else ():
        if await directory.workspace.messages.seen([f"{former}:{ts}", shared_id(f"{former}:{ts}")]):
            return raw_id(former)
    return channel


async def _refuse_as_too_long(directory: SlackDirectory, message: Message) -> None:
    """Slack's own limit leaves out pasted tables, and the names that mentions become."""
    if intake.refusal(directory.workspace, message):
        return
    words = f"I haven't kept that. Send it in parts of {limits.MESSAGE_CHARACTERS:,} characters."
    to = Destination(message.channel, message.thread, message.id, message.sender)
    changes = Changes()
    send(changes, f"too-long:{message.id}:{message.edited_at}", to, say(words))
    await directory.workspace.commit(changes)
