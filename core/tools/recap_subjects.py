"""What belongs in the recap of one project or one person, and how that stands now."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from core.consistency.entities import Entity
from core.memory.stretches import read_stretch
from core.model.errors import NotUnderstoodError
from core.model.items import Item, ItemKind
from core.model.records import Message
from core.model.replies import Line
from core.model.text import shorten
from core.search.terms import terms_of
from core.store.stretches import Stretch
from core.tools import item_lines, lines
from core.tools.places import channels_named, people_named
from core.tools.points import Point, Section
from core.tools.request import Request
from core.tools.showing import projects_of
from core.tools.someone import someone


@dataclass(frozen=True, slots=True)
class Subject:
    title: str = ""
    covers: Callable[[Message], bool] = lambda _: True
    # Its owner, date and status.
    lead: tuple[Line, ...] = ()
    # Its open tasks, whenever they were raised.
    standing: list[Point] = field(default_factory=list)


async def project(request: Request, name: str, stretch: Stretch) -> Subject:
    """Its own channel, whatever names it or its parts under any name, and the threads of those."""
    view, projects = request.view, projects_of(request)
    entities = view.entities.named(name)
    names = list(dict.fromkeys([*(n for e in entities for n in (e.name, *e.aliases)), name]))
    spellings = [terms for each in names if (terms := set(terms_of(each)))]

    def is_named_in(text: str) -> bool:
        terms = set(terms_of(text))
        return any(spelling <= terms for spelling in spellings)

    channels = {channel.id for each in names for channel in channels_named(request, each)}
    items = [i for i in view.items.with_words(name) if is_named_in(f"{i.about} {i.title} {i.code}")]
    ids = {id_ for item in items for id_ in item.message_ids} | _stating(request, entities)
    async for said in read_stretch(request.memory, stretch):
        ids |= {s.message.id for s in said if s.is_evidence and is_named_in(s.message.text)}
    if not (ids or channels):
        raise NotUnderstoodError(f"I know nothing of “{shorten(name, 80)}”.")
    tasks = [item for item in items if item.kind is ItemKind.TASK]
    lead = [
        lines.work_line(projects, entity.id, facts[-1])
        for entity in entities
        for dated in [projects.date_of(entity.id)]
        if (facts := [f for f in (dated and dated.fact, projects.status(entity.id)) if f])
    ]
    return Subject(
        f"of {names[0]}",
        lambda m: m.channel in channels or not ids.isdisjoint((m.id, m.thread)),
        tuple(lead),
        _open(request, tasks),
    )


async def colleague(request: Request, name: str, stretch: Stretch) -> Subject:
    """What they said, what was said of them, and the tasks that they have or asked for."""
    who, items = someone(request, name), request.view.items
    accounts = who.accounts or {person.id for person in people_named(request, name)}
    if not (accounts or who.entity):
        raise NotUnderstoodError(f"I know nobody here called “{shorten(name, 80)}”.")
    theirs = [*items.of_person(who.entity), *items.asked_by(who.entity)] if who.entity else []
    ids = {id_ for item in theirs for id_ in item.message_ids}
    async for said in read_stretch(request.memory, stretch):
        ids |= {s.message.id for s in said if s.is_evidence and who.is_named_in(s.message.text)}
    tasks = [item for item in theirs if item.kind is ItemKind.TASK and who.takes_part(item)]
    return Subject(
        f"for {who.name}",
        lambda message: message.author in accounts or message.id in ids,
        standing=_open(request, tasks),
    )


def _stating(request: Request, entities: Iterable[Entity]) -> set[str]:
    """The messages with a fact about these, or about what is part of them."""
    view, projects = request.view, projects_of(request)
    things = {entity.id for entity in entities}
    links = [fact for thing in things for fact in projects.naming(thing)]
    things |= {fact.slot.holder for fact in links if fact.slot.relation == "part of"}
    return {claim.message_id for thing in things for claim in view.entities.claims(thing)}


def _open(request: Request, tasks: Iterable[Item]) -> list[Point]:
    return [
        Point(
            task.id,
            Section.OPEN,
            item_lines.task_line(task, request.now, request.zone),
            item_lines.title(task),
            item_lines.last_word(task),
        )
        for task in {task.id: task for task in tasks}.values()
        if task.is_open
    ]
