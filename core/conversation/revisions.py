"""Edits and deletions that are noted, acknowledged, and only then applied.

Applying one takes the write lease, which a busy workspace can hold for longer than Slack waits.
"""

from dataclasses import dataclass

from core.conversation import intake
from core.model.records import Document, Message
from core.store.changes import Changes
from core.store.directory import check_id
from core.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Revision(Document):
    KIND = "revision"

    message_id: str
    # None for a deletion.
    edited: Message | None = None


async def note_edit(workspace: Workspace, edited: Message) -> list[Revision]:
    """When it returns it is safe to acknowledge. Then pass what it gives to `apply`."""
    await workspace.sync()
    edited = await intake.cleaned(workspace, edited)
    if intake.refusal(workspace, edited) or not await workspace.messages.stored([edited.id]):
        # These may be words that must not be stored, even for a moment.
        await intake.edit(workspace, edited)
        return []
    revision = Revision(
        id=f"{edited.id}:{edited.edited_at}",
        person=edited.author,
        channel=edited.channel,
        message_id=edited.id,
        edited=edited,
    )
    return await _note(workspace, [revision])


async def note_deletion(workspace: Workspace, ids: list[str], channel: str) -> list[Revision]:
    for id_ in ids:
        check_id(id_)
    return await _note(workspace, [Revision(id=i, channel=channel, message_id=i) for i in ids])


async def apply(workspace: Workspace, revisions: list[Revision]) -> None:
    """Safe to repeat, and in any order. The sweeper applies what a crash left."""
    for revision in revisions:
        if revision.edited:
            await intake.edit(workspace, revision.edited)
        else:
            await intake.delete(workspace, revision.message_id, revision.channel)
        done = Changes()
        done.remove(revision)
        await workspace.commit(done)


async def _note(workspace: Workspace, revisions: list[Revision]) -> list[Revision]:
    changes = Changes()
    for revision in revisions:
        changes.put(revision)
    await workspace.commit(changes)
    return revisions
