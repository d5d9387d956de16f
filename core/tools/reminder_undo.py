"""Take back what one request did to reminders."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.model.arguments import Arguments
from core.model.clock import DAY_S
from core.model.errors import InputError
from core.model.records import Document
from core.model.replies import Button, Reply, say
from core.store.reminders import Reminder
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request

_UNDOABLE_S = 30 * DAY_S


@dataclass(frozen=True, kw_only=True)
class ReminderEdit(Document):
    KIND = "reminder-edit"

    # The ids of the reminders that it set, and the others that it touched as they were before.
    added: tuple[str, ...]
    before: tuple[Reminder, ...]
    cancelled: bool


class Edit(Arguments):
    edit: str


def undo_button(
    request: Request,
    label: str = "Undo",
    *,
    added: Sequence[str] = (),
    before: Sequence[Reminder] = (),
    cancelled: bool = False,
) -> Button:
    edit = ReminderEdit(
        id=request.new_id("edit"),
        person=request.person.id,
        channel=request.channel.id,
        expires_at=time.time() + _UNDOABLE_S,
        added=tuple(added),
        before=tuple(before),
        cancelled=cancelled,
    )
    request.changes.put(edit)
    return undo_reminder.button("undo", label, edit=edit.id)


@tool(Group.REMINDERS, effect=Effect.WRITES, offered=False)
async def undo_reminder(request: Request, arguments: Edit) -> list[Reply]:
    """Put reminders back as they were before a request."""
    documents = request.workspace.documents
    edit = await documents.get(ReminderEdit, arguments.edit)
    if edit is None or edit.person != request.person.id:
        raise InputError("That can no longer be undone. `reminders` lists yours.")
    request.changes.remove(edit)
    for id_ in edit.added:
        if added := await documents.get(Reminder, id_):
            request.changes.remove(added)
    for reminder in edit.before:
        if not edit.cancelled and await documents.get(Reminder, reminder.id) is None:
            raise InputError("That reminder has been cancelled or declined since.")
        again = reminder.when.rule and reminder.when.next_after(request.now)
        request.changes.put(replace(reminder, due_at=again.starts_at) if again else reminder)
    return [say("Undone: it is as it was before." if edit.before else "Cancelled.")]
