"""One thing or person: `about`, `history` and `map`."""

import asyncio
import base64
from dataclasses import replace
from functools import partial

from core.consistency.confidence import confidence
from core.consistency.entities import Entity
from core.consistency.facts import Fact, State
from core.consistency.item_wording import label, whole
from core.consistency.items import in_hand
from core.consistency.ontology import RESPONSIBILITY, Policy
from core.consistency.statuses import DEPENDS_ON, STATUS
from core.consistency.wording import sentence, source, sourced, value_of
from core.model.clock import short_day
from core.model.items import Item
from core.model.records import Role
from core.model.replies import Button, Line, Reply, bold, line, say
from core.model.text import shorten
from core.tools import lines
from core.tools.arguments import Named, find_entity
from core.tools.definition import Group, tool
from core.tools.fact_events import events_about
from core.tools.maps.neighbourhood import neighbourhood
from core.tools.paging import Paged, continue_with
from core.tools.projects import Projects, day_of
from core.tools.request import Request
from core.tools.retractions import wrong_button
from core.tools.showing import projects_of, shown

_MOST_IN_A_SECTION = 6
_MOST_CORRECTIONS = 4
_RECENT_CHANGES = 3
_MOST_EVENTS = 30
_UNSETTLED = (State.PENDING, State.UNCERTAIN, State.FUTURE)


def _entity(request: Request, name: str) -> Entity:
    """A button names its entity by id, since two may share a name."""
    return request.view.entities.get(name) or find_entity(request, name)


@tool(Group.ASKING, "about NAME", featured=True)
async def about(request: Request, arguments: Named) -> list[Reply]:
    """A thing's owner, status, deadline and dependencies, with buttons to correct them.

    It is for an overview. A question about one detail is answered from the evidence.
    """
    entity, projects = _entity(request, arguments.name), projects_of(request)
    held, naming = projects.held_by(entity.id), projects.naming(entity.id)
    views = [
        f for f in held if request.view.relations.get(f.slot.relation).policy is Policy.OPINION
    ]
    key_facts = sorted((f for f in held if _rank(projects, f)), key=partial(_rank, projects))
    needs, needed_by = projects.needs(entity.id), projects.needed_by(entity.id)
    blockers = [link for link in needs if projects.is_in_trouble(link.key)]
    owned = projects.owned_by(entity.id)
    placed = {_identity(f) for f in (*views, *key_facts, *needs, *needed_by, *owned)}
    others = [fact for fact in (*held, *naming) if _identity(fact) not in placed]
    everything = request.view.facts_about(entity.id)
    unsettled = [fact for fact in everything if fact.state(request.now) in _UNSETTLED]
    changes = [e for e in events_about(request.view, entity.id) if e.replaced or e.ended]

    items = in_hand(request.view.items.around(entity.id), request.now)

    section = partial(lines.section, most=_MOST_IN_A_SECTION)
    event_line = partial(lines.event_line, projects, request.workspace.directory)
    body = [
        *(_key_line(projects, fact) for fact in key_facts),
        *(lines.slip_lines(projects, slip)[0] for slip in projects.slips([entity.id])[:1]),
        *section("Blocked by", blockers, lambda f: _link_line(projects, f.key, f)),
        *section(
            "Depends on",
            [link for link in needs if link not in blockers],
            lambda f: _link_line(projects, f.key, f),
        ),
        *section("Needed by", needed_by, lambda f: _link_line(projects, f.slot.holder, f)),
        *section("Answers for", owned, lambda f: _link_line(projects, f.slot.holder, f)),
        *section("Tasks, plans and decisions", items, partial(_item_line, request)),
        *section("Also", others, partial(_fact_line, projects)),
        *section("Views", views, partial(_fact_line, projects)),
        *section("Not settled or still to come", unsettled, partial(_unsettled_line, projects)),
        *section("Recent changes", changes[::-1][:_RECENT_CHANGES], event_line),
    ]
    facts = [*key_facts, *needs, *owned, *others, *needed_by, *views]
    reply = say(
        _title(entity),
        *(body or [line("Nothing that I was told about it holds today.")]),
        buttons=_buttons(request, entity, facts),
    )
    values = [
        value_of(request.view, f).text
        if f.slot.holder == entity.id
        else projects.name(f.slot.holder)
        for f in facts
    ]
    return shown(
        request,
        reply,
        [*facts, *(i.raised for i in items)],
        [*values, *map(label, items)],
        [entity.id],
    )


def _identity(fact: Fact) -> tuple[object, ...]:
    return fact.slot, fact.key, fact.sources[0].id


def _rank(projects: Projects, fact: Fact) -> int:
    """Its place among the lines at the top of the card, or 0 if it has none."""
    kind = STATUS if fact.slot.relation == STATUS else projects.family(fact)
    return {RESPONSIBILITY: 1, STATUS: 2, "schedule": 3, "money": 4}.get(kind, 0)


def _title(entity: Entity) -> Line:
    aliases = f" (also {', '.join(entity.aliases[:3])})" if entity.aliases else ""
    return line(bold(entity.name), aliases)


def _key_line(projects: Projects, fact: Fact) -> Line:
    value, dated = lines.value_text(projects, fact), projects.date_of(fact.slot.holder)
    if day := day_of(fact):
        value = short_day(day, projects.today)
    if dated and dated.fact == fact and dated.is_deadline and dated.day < projects.today:
        value += ", overdue"
    label = bold(f"{fact.slot.relation.capitalize()}:")
    return line(
        label, f" {value} — ", source(fact.sources[0], projects.zone), _mark(projects, fact)
    )


def _link_line(projects: Projects, thing: str, fact: Fact) -> Line:
    return lines.work_line(projects, thing, fact, with_owner=fact.slot.relation == DEPENDS_ON)


def _item_line(request: Request, item: Item) -> Line:
    words = whole(item, request.now, request.zone)
    return line(f"• {shorten(words, 200)} — ", source(item.claims[-1], request.zone))


def _fact_line(projects: Projects, fact: Fact) -> Line:
    return line(*sourced(projects.view, fact, projects.zone), _mark(projects, fact))


def _unsettled_line(projects: Projects, fact: Fact) -> Line:
    notes = {State.PENDING: " (see `pending`)", State.FUTURE: " (not yet)"}
    words = f"• {sentence(projects.view, fact)}{notes.get(fact.state(projects.now), '')} — "
    return line(words, source(fact.sources[0], projects.zone))


def _mark(projects: Projects, fact: Fact) -> str:
    trust = confidence(projects.view, fact, projects.now)
    return " (uncertain)" if trust.doubtful else " (may be out of date)" if trust.stale else ""


def _buttons(request: Request, entity: Entity, facts: list[Fact]) -> tuple[Button, ...]:
    projects = projects_of(request)
    buttons = [
        history.button("history", "History", name=entity.id),
        map_.button("map", "Map", name=entity.id),
    ]
    if request.person.role is not Role.READ_ONLY:
        relations = [fact.slot.relation for fact in facts]
        for number, fact in enumerate(facts[:_MOST_CORRECTIONS], 1):
            plain = _rank(projects, fact) and relations.count(fact.slot.relation) == 1
            words = f"Wrong: {sentence(request.view, fact)}"
            if plain and fact.slot.holder == entity.id:
                words = f"Wrong {fact.slot.relation}"
            buttons.append(wrong_button(f"wrong-{number}", words, fact))
    return tuple(buttons)


class History(Named, Paged):
    pass


@tool(Group.ASKING, "history NAME")
async def history(request: Request, arguments: History) -> list[Reply]:
    """How its facts changed, and who said so."""
    entity, projects = _entity(request, arguments.name), projects_of(request)
    events = events_about(request.view, entity.id)
    end = max(len(events) - arguments.skip, 0)
    start = max(end - _MOST_EVENTS, 0)
    latest = events[start:end]
    heading = f"History of {entity.name}"
    if len(latest) < len(events):
        heading += f": {start + 1:,} to {end:,} of {len(events):,}"
    show = partial(lines.event_line, projects, request.workspace.directory)
    listed = lines.section(heading, latest, show, most=_MOST_EVENTS)
    earlier = History(name=entity.id, skip=len(events) - start) if start else None
    buttons = continue_with(request, history, earlier)
    listed += [line("Say `more` for earlier ones.")] * bool(buttons)
    reply = (
        say(*listed, buttons=buttons) if listed else say(f"I hold no facts about {entity.name}.")
    )
    facts = [event.fact for event in latest]
    values = [value_of(request.view, f).text for f in facts if f.slot.holder == entity.id]
    return shown(request, reply, facts, values or [entity.name] * bool(facts), [entity.id])


@tool(Group.ASKING, "map NAME", featured=True)
async def map_(request: Request, arguments: Named) -> list[Reply]:
    """A picture of what it depends on, what depends on it, and its other links."""
    # Matplotlib takes a second to import, and most processes never draw.
    from core.tools.maps.picture import draw

    found = neighbourhood(projects_of(request), _entity(request, arguments.name).id)
    picture = await asyncio.to_thread(draw, found)
    return [replace(say(found.summary), attachment=base64.b64encode(picture).decode())]
