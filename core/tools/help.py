"""`help`, and what the bot says on first contact."""

from itertools import groupby
from typing import Any

from pydantic import Field

from core.model.arguments import Arguments
from core.model.errors import NotUnderstoodError
from core.model.records import Channel, ChannelKind
from core.model.replies import Reply, bold, line, say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from core.tools import registry
from core.tools.definition import Group, Tool, tool
from core.tools.earlier import DAYS, has_history, read_history
from core.tools.request import Request
from core.workspace import Workspace

# Things to say first, where a platform can suggest some.
STARTERS = ("What's on today?", "What are my tasks?", "What did I miss?", "What can you do?")


class Topic(Arguments):
    topic: str = Field("", description="A command's first word, a heading of the help, or `all`.")


@tool(Group.ASKING, "help [all]", featured=True)
async def help_(_: Request, arguments: Topic) -> list[Reply]:
    """What I can do."""
    listed, wanted = registry.commands(), arguments.topic.casefold()
    if not wanted:
        return [_short_help(listed)]
    chosen = [
        each
        for each in listed
        if wanted in ("all", each.command.split()[0], each.command, each.group.casefold())
    ]
    if not chosen:
        raise NotUnderstoodError("There is no such command. `help all` lists them.")
    lines = []
    for group, tools in groupby(chosen, key=lambda each: each.group):
        lines += [line(bold(group)), *(line(f"• `{t.usage}`: {t.summary}") for t in tools)]
    return [say(*lines)]


def _short_help(listed: list[Tool[Any]]) -> Reply:
    groups = groupby(listed, key=lambda each: each.group)
    return say(
        "I remember what is said, answer with sources, and ask when two things can't both be true.",
        line(
            bold("Tell me"), " “I'll send Priya the deck by Friday” or “dentist on the 5th at 3”."
        ),
        line(
            bold("Ask me"), " “Who manages the migration?”, “What's on tomorrow?”, in your words."
        ),
        line(bold("Send me"), " a voice note, or a PDF, Word or text file to ask about."),
        line(bold("Correct me"), " “Actually it's Marta”, “forget that” or “undo”."),
        *(line(bold(f"{g}:"), " ", ", ".join(t.command for t in tools)) for g, tools in groups),
        "`help all` explains every command.",
    )


async def introduce(workspace: Workspace, channel_id: str, occasion: str) -> None:
    """Say three lines on joining a channel. `occasion` tells a new join from a redelivery."""
    await workspace.sync()
    changes = Changes()
    reply = introduction(workspace.directory.channels[channel_id])
    send(changes, f"introduction:{channel_id}:{occasion}", Destination(channel_id), reply)
    await workspace.commit(changes)


def introduction(channel: Channel) -> Reply:
    readers = (
        "This channel is public, so anyone on the team can get answers from it."
        if channel.kind is ChannelKind.PUBLIC
        else "Only people who are in here can get answers from it."
    )
    offer = read_history.button("history", f"Read the last {DAYS} days (admins)")
    return say(
        "Hello, I'm Cairn. I remember what is said here: tasks, plans, decisions and changes.",
        readers,
        "Mention me with a question, or with `help`, `pause` to stop me here, "
        "or `opt out` to keep your own messages out.",
        buttons=(offer,) * has_history(channel),
    )
