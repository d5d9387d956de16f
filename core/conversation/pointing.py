"""What a person asks for by pointing at a message. Its words are data, and never a request."""

from collections.abc import Sequence

from core.consistency.item_ids import raises
from core.conversation import intake
from core.model.items import ItemKind
from core.model.records import ChannelKind, Message, Role
from core.model.replies import Reply, say
from core.tools.recaps import recap
from core.tools.task_changes import add_task
from core.tools.tasks import tasks
from core.workspace import Workspace


async def keep(workspace: Workspace, person_id: str, messages: Sequence[Message]) -> Reply:
    """Remember a message where it was said, though the bot didn't hear it at the time."""
    if workspace.directory.people[person_id].role is Role.READ_ONLY:
        return say("Your role is read-only, so I haven't remembered that.")
    counts = await intake.receive_history(workspace, messages)
    channel = workspace.directory.channels[messages[0].channel]
    if not await workspace.messages.get(
        workspace.directory.of_channel(channel.id), (message.id for message in messages)
    ):
        if counts["opted_out"]:
            return say("I can't remember that: I'm paused here, or its author opted out.")
        return say("I can't remember that: it was a request to me, or is one that I may not keep.")
    readers = {
        ChannelKind.PUBLIC: "Anyone on the team",
        ChannelKind.PRIVATE: "Only people who are in here",
        ChannelKind.DIRECT: "Only you",
    }
    kept = "I'll remember that" if counts["imported"] else "I have that already"
    return say(f"{kept}. {readers[channel.kind]} can ask me about it.")


def task_given_by(workspace: Workspace, channel_id: str, message_id: str) -> str | None:
    """If the message has given an open task already, the command that shows it."""
    view = workspace.view_from(channel_id)
    raised = filter(raises, view.records.claims("message", message_id))
    for item in map(view.items.get, (claim.item for claim in raised)):
        if item and item.kind is ItemKind.TASK and item.is_open:
            return tasks.button("show", "Show", about=item.id).command
    return None


def adding_task(title: str, person: str | None, day: str | None) -> str:
    due = {"start": day} if day else None
    return add_task.button(
        "add", "Add", title=title, people=[*filter(None, [person])], due=due
    ).command


async def summing_up(workspace: Workspace, root_id: str) -> str | None:
    """The command for a thread's recap. None if the bot never heard its start."""
    if not await workspace.messages.seen([root_id]):
        return None
    return recap.button("recap", "Recap", thread=True, root=root_id).command
