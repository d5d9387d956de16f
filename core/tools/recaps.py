"""`recap` and `missed`: a thread, a channel, a period, a project's week or a person's."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.memory.stretches import message_ids, read_stretch
from core.model.clock import DAY_S, HOUR_S
from core.model.errors import InputError
from core.model.records import ChannelKind, Message
from core.model.replies import Line, Reply, bold, line, say
from core.store.stretches import Stretch
from core.tools.definition import Group, Tool, tool
from core.tools.paging import MOST_ROWS, page
from core.tools.points import Gathered, Gatherer, Point, Section, ranked
from core.tools.recap_subjects import Subject, colleague, project
from core.tools.request import Request
from core.tools.scopes import Scope, Scoped
from core.tools.showing import shown

_USUAL_S = 7 * DAY_S
_ONE_TO_ONE_S = 14 * DAY_S
_LONGEST_ABSENCE_S = 30 * DAY_S
# What someone said this lately is part of their coming back.
_BACK_S = 8 * HOUR_S


class CatchUp(Scoped):
    points: int = Field(MOST_ROWS, ge=1, le=MOST_ROWS, description="Only if brevity is asked for.")
    with_asides: SkipJsonSchema[bool] = False


class Recap(CatchUp):
    thread: bool = Field(False, description="The thread that the request is in.")
    about: str = Field("", description="A project or subject, for its status.")
    person: str = Field("", description="A colleague, for notes before a one-to-one.")
    # The thread's first message, so that `more` goes on from anywhere.
    root: SkipJsonSchema[str] = ""


@dataclass(frozen=True, slots=True)
class _Reading:
    title: str
    stretch: Stretch
    wanted: Callable[[Message], bool] = lambda _: True
    subject: Subject = field(default_factory=Subject)


@tool(Group.CATCHING_UP, "recap [#CHANNEL|NAME] [WHEN]", featured=True)
async def recap(request: Request, arguments: Recap) -> list[Reply]:
    """Sum up this thread or channel, a period, a project's week, or `with` a person.

    It reads the whole stretch, by default the last week, and gives decisions, changes, open tasks
    and other news.
    """
    is_bare = not (arguments.channel or arguments.period or arguments.about or arguments.person)
    root = arguments.root or request.message.thread or request.message.reply_to
    if root and (arguments.thread or is_bare):
        stretch = replace(Scope.of(request, arguments).stretch, thread=root)
        if arguments.thread or await message_ids(request.memory, stretch):
            pinned = arguments.model_copy(update={"thread": True, "root": root})
            return await _told(request, recap, pinned, _Reading("in this thread", stretch))
    if arguments.thread:
        raise InputError("Ask me inside the thread, or say `recap` for this channel's last week.")
    usual_s = _ONE_TO_ONE_S if arguments.person else _USUAL_S
    scope = Scope.of(request, arguments, request.now - usual_s)
    subject = Subject()
    if arguments.person:
        subject = await colleague(request, arguments.person, scope.stretch)
    elif arguments.about:
        subject = await project(request, arguments.about, scope.stretch)
    elif not scope.channel and request.channel.kind is not ChannelKind.DIRECT:
        here = replace(scope, channel=request.channel)
        scope = here if await message_ids(request.memory, here.stretch) else scope
    title = f"{subject.title}{scope.words(request)}".strip()
    reading = _Reading(title, scope.stretch, subject.covers, subject)
    return await _told(request, recap, scope.pinned(arguments, request.zone), reading)


@tool(Group.CATCHING_UP, "missed [#CHANNEL] [since WHEN]")
async def missed(request: Request, arguments: CatchUp) -> list[Reply]:
    """What others said while you were away: since you last spoke, unless you say when."""
    own = frozenset({request.person.id, *request.person.linked})
    scope = Scope.of(request, arguments, request.now - _USUAL_S)
    if not arguments.period:
        start, end = request.now - _LONGEST_ABSENCE_S, request.now - _BACK_S
        spoken = replace(scope.stretch, start=start, end=end, authors=own)
        async for said in read_stretch(request.memory, spoken):
            if public := [s.message for s in said if s.is_evidence and not s.message.addressed]:
                scope = replace(scope, start=public[0].at + 1e-3)
                break
    title = scope.words(request).strip()
    reading = _Reading(title, scope.stretch, lambda message: message.sender not in own)
    return await _told(request, missed, scope.pinned(arguments, request.zone), reading)


async def _told(
    request: Request, by: Tool[Any], arguments: CatchUp, reading: _Reading
) -> list[Reply]:
    gatherer = Gatherer(request.memory, request.now, request.zone)
    found = await gatherer.gather(
        reading.stretch, reading.wanted, with_asides=arguments.with_asides
    )
    keys = {thing for point in found.points for thing in point.things}
    standing = [point for point in reading.subject.standing if point.key not in keys]
    own = request.own_entity()

    def is_near(point: Point) -> bool:
        is_here = point.said.channel == request.channel.id
        return is_here or bool(own and own.id in point.things)

    points = [p for p in (*found.points, *standing) if p.is_aside == arguments.with_asides]
    listed = page(
        request,
        by,
        arguments,
        ranked(points, is_near),
        lambda point: point.line,
        key=lambda point: point.key,
        most=arguments.points,
    )
    if not (points or found.read):
        words = f"I know of nothing that was said {reading.title}".rstrip()
        return shown(request, say(f"{words}.", *reading.subject.lead), (), ())
    buttons = listed.buttons
    if (found.small_talk or found.overtaken) and not arguments.with_asides:
        again = arguments.model_dump(exclude={"skip", "resume_at"}) | {"with_asides": True}
        buttons += (by.button("asides", "Show what was left out", **again),)
    reply = say(
        line(bold(f"{'Left out' if arguments.with_asides else 'Recap'} {reading.title}".strip())),
        *reading.subject.lead * (not arguments.skip),
        *_sections(list(listed.rows)),
        *listed.lines[len(listed.rows) :],
        *[_coverage(found)] * (found.read > 0 and not arguments.with_asides),
        buttons=buttons,
    )
    values = [point.value for point in listed.rows]
    return shown(request, reply, (point.said for point in listed.rows), values)


def _sections(points: list[Point]) -> list[Line]:
    """The best points are chosen by rank, and then told in the order that they happened."""
    in_order = sorted(points, key=lambda p: (list(Section).index(p.section), p.said.order[:3]))
    groups = [(section, list(own)) for section, own in groupby(in_order, lambda p: p.section)]
    is_plain = [section for section, _ in groups] == [Section.NEWS]
    return [
        each
        for section, own in groups
        for each in (*[line(bold(section.value[0]))] * (not is_plain), *(p.line for p in own))
    ]


def _coverage(found: Gathered) -> str:
    read = {1: "1 message", 2: "both messages"}.get(found.read, f"all {found.read:,} messages")
    reasons = (found.small_talk, "looked like small talk"), (found.overtaken, "later ones overtook")
    left = " and ".join(f"{count:,} that {reason}" for count, reason in reasons if count)
    return f"I read {read}{', and left out ' * bool(left)}{left}."
