"""What the tools for items share: an answer, an echo, a question back, and passing news on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from core.cards.offers import ONLY_HERE, offers_to_tell
from core.model.arguments import Arguments
from core.model.errors import InputError
from core.model.items import Item, ItemField, ItemFields
from core.model.records import ChannelKind, Claim, Message, Role, derived_id, platform_of
from core.model.replies import Button, Line, Reply, line, say
from core.model.text import listed, shorten
from core.store.messages import Progress
from core.store.outbox import Destination
from core.store.sending import send
from core.tools.definition import Effect, Group, Tool, tool
from core.tools.item_lines import title, told_apart
from core.tools.item_writes import stage_items, undo_id
from core.tools.request import Request
from core.tools.showing import shown
from core.tools.undo import undo

_MOST_OFFERED = 6


def answer(
    request: Request,
    lines: Iterable[Line | str],
    said: Iterable[Claim] = (),
    values: Iterable[str] = (),
    buttons: Sequence[Button] = (),
    subjects: Iterable[str] = (),
) -> list[Reply]:
    """With no values it counts as not knowing, and the reasoner may still try the messages."""
    return shown(request, say(*lines, buttons=tuple(buttons)), said, values, subjects)


def may_change(request: Request) -> bool:
    return request.person.role is not Role.READ_ONLY


def echo(request: Request, items: Sequence[Item], *lines: Line | str) -> list[Reply]:
    """Say what a write did, with a button to undo it."""
    offers = offers_to_tell(request.workspace.directory, request.channel, items)
    note = [ONLY_HERE] * bool(offers)
    back = undo.button("undo", "Undo", name=undo_id(request))
    return [say(*lines, *note, buttons=(back, *offers))]


def which(
    request: Request,
    words: str,
    items: Sequence[Item],
    retry: Tool[Any],
    arguments: Callable[[Item], dict[str, object]],
) -> Reply:
    """Ask, with a button for each item that makes the call again about it alone."""
    offered = items[-_MOST_OFFERED:]
    labels = [told_apart(item, request.now, request.zone) for item in offered]
    buttons = tuple(
        retry.button(str(number), label, **arguments(item))
        for number, (label, item) in enumerate(zip(labels, offered, strict=True), 1)
    )
    about = f" by “{shorten(words, 60)}”" if words else ""
    names = listed((f"“{label}”" for label in labels), "or")
    rest = len(items) - len(offered)
    others = [f"{rest:,} more fit too. Say more of its words."] * bool(rest)
    question = f"Do you mean {names}?" if len(items) == 1 else f"Which do you mean{about}: {names}?"
    return say(f"{question} I haven't changed it yet.", *others, buttons=buttons)


class AnnounceArguments(Arguments):
    items: tuple[str, ...]


@tool(Group.TASKS, effect=Effect.WRITES, role=Role.MEMBER, offered=False)
async def announce(request: Request, arguments: AnnounceArguments) -> list[Reply]:
    """Say, where some items were raised, that they were closed in this direct chat."""
    directory = request.workspace.directory
    closed = [
        item
        for item in map(request.view.items.get, arguments.items)
        if item and not item.is_open and item.source(ItemField.STATE).channel == request.channel.id
    ]
    channel = directory.channels.get(closed[0].raised.channel) if closed else None
    if channel is None or channel.kind is ChannelKind.DIRECT:
        raise InputError("There is nothing to pass on any more.")
    # The words come from that channel's own view, so nothing else that is private goes along.
    audience = directory.of_channel(channel.id)
    there = request.workspace.view(audience).items
    news = [(its, own.state) for own in closed if (its := there.get(own.id)) and its.is_open]
    if not news:
        return [say(f"#{channel.name} knows that already.")]
    words = listed(f"“{title(item)}” is {state}" for item, state in news)
    message = Message(
        id=f"{platform_of(channel.id)}:press:{derived_id(request.message.id, channel.id)}",
        channel=channel.id,
        author=request.person.id,
        author_name=request.person.name,
        at=request.now,
        text=words,
        addressed=True,
        verbatim=True,
    )
    public = replace(request, message=message, channel=channel, audience=audience)
    await stage_items(public, [(item, ItemFields(state=state)) for item, state in news])
    request.changes.messages[message.id] = message
    request.changes.progress[message.id] = Progress.answered()
    told = say(line(f"{request.person.name} says that {words}."))
    send(request.changes, message.id, Destination(channel.id), told)
    return echo(public, (), f"I told #{channel.name} that {words}.")
