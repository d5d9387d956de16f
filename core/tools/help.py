"""`help`, and what the bot says on first contact."""

from core.model.records import Channel, ChannelKind
from core.model.replies import Reply, bold, line, say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from core.tools.definition import Command, NotUnderstoodError
from core.tools.request import Request
from core.workspace import Workspace


def help_command(commands: tuple[Command, ...]) -> Command:
    async def run(_: Request, argument: str) -> list[Reply]:
        listed = [command for command in commands if not command.hidden]
        if not argument:
            return [_short_help([command for command in listed if command.featured])]
        wanted = argument.casefold()
        chosen = [c for c in listed if wanted == "all" or c.name.split()[0] == wanted]
        if not chosen:
            raise NotUnderstoodError("There is no such command. `help all` lists them.")
        return [say(*(line(bold(c.usage), f" — {c.summary}") for c in chosen))]

    phrases = (r"what can you do", r"how do (?:i|you) (?:use you|work)", r"help me(?: out)?")
    return Command("help [all]", "What I can do.", run, phrases, featured=True)


def _short_help(featured: list[Command]) -> Reply:
    return say(
        "I remember what is said, answer with sources, and ask when two things can't both be true.",
        line(bold("Tell me"), " “Dario manages the billing migration.”"),
        line(bold("Ask me"), " “Who manages the migration?” or “What's due this week?”"),
        line(bold("Correct me"), " “Actually it's Marta”, “forget that” or “undo”."),
        line(bold("Commands"), " ", ", ".join(command.usage for command in featured)),
        "`help all` lists every command.",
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
    return say(
        "Hello, I'm Cairn. I remember what is said here: who owns what, what is due, what changed.",
        readers,
        "Tell me `opt out` to keep your own messages out, `pause` to stop me here, or `help`.",
    )
