"""Choose what a picture of one thing shows, and which column each part stands in."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import networkx as nx

from core.consistency.facts import Fact
from core.consistency.item_wording import label
from core.consistency.items import in_hand
from core.consistency.ontology import RESPONSIBILITY
from core.consistency.statuses import DEPENDS_ON
from core.consistency.wording import sentence
from core.model.items import Item, ItemKind, ItemState
from core.model.records import TermKind
from core.model.text import listed
from core.model.when_wording import describe
from core.tools import lines
from core.tools.projects import Projects

_REACH = 2
_MOST_EACH_SIDE = 8
_MOST_OTHERS = 12
_USUAL = (ItemState.OPEN, ItemState.PLANNED)


class Health(StrEnum):
    FINE = "fine"
    DONE = "done"
    TROUBLE = "late or blocked"
    AT_RISK = "at risk"


@dataclass(frozen=True, slots=True)
class Box:
    id: str
    name: str
    details: tuple[str, ...]
    health: Health


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    centre: Box
    # From what must come first to what comes last. The centre has a column to itself.
    columns: tuple[tuple[Box, ...], ...]
    # Each is (what is needed, what needs it).
    arrows: tuple[tuple[str, str], ...]
    # Its links that are not dependencies.
    others: tuple[Box, ...]
    left_out: int
    # The picture in words, for whoever can't see it.
    summary: str


def neighbourhood(projects: Projects, centre: str) -> Neighbourhood:
    before, more_before = _reach(centre, lambda t: [f.key for f in projects.needs(t)])
    after, more_after = _reach(centre, lambda t: [f.slot.holder for f in projects.needed_by(t)])
    things = dict.fromkeys([centre, *before, *after])
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(things)
    for thing in things:
        for link in projects.needs(thing):
            # A team may have allowed cycles, which no order of columns can show.
            if link.key in things and not nx.has_path(graph, thing, link.key):
                graph.add_edge(link.key, thing)
    # An arrow that others imply would only cross them.
    graph = nx.transitive_reduction(graph)
    at_risk = {slip.threatened.thing for slip in projects.slips(things)}
    boxes = {thing: _box(projects, thing, at_risk=thing in at_risk) for thing in things}
    links = [
        fact
        for fact in (*projects.held_by(centre), *projects.naming(centre))
        if fact.value.kind is TermKind.ENTITY and fact.slot.relation != DEPENDS_ON
        # Its own box names its owners.
        if fact.slot.holder != centre or projects.family(fact) != RESPONSIBILITY
    ]
    items = in_hand(projects.view.items.around(centre), projects.now)
    others = [_other(projects, centre, link) for link in links[:_MOST_OTHERS]]
    others += (item_box(projects, item) for item in items[: _MOST_OTHERS - len(others)])
    columns = _columns(graph, centre)
    unplaced = len(things) - sum(map(len, columns))
    return Neighbourhood(
        boxes[centre],
        tuple(tuple(boxes[thing] for thing in column) for column in columns),
        tuple(graph.subgraph(thing for column in columns for thing in column).edges),
        tuple(others),
        more_before + more_after + unplaced + len(links) + len(items) - len(others),
        _summary(projects, centre),
    )


def _reach(start: str, step: Callable[[str], list[str]]) -> tuple[list[str], int]:
    """The nearest things in one direction, and how many of those in reach didn't fit."""
    found, frontier = [start], [start]
    for _ in range(_REACH):
        ahead = dict.fromkeys(other for thing in frontier for other in step(thing))
        frontier = [thing for thing in ahead if thing not in found]
        found += frontier
    return found[1 : _MOST_EACH_SIDE + 1], len(found[_MOST_EACH_SIDE + 1 :])


def _columns(graph: "nx.DiGraph[str]", centre: str) -> list[list[str]]:
    earlier = graph.subgraph(nx.ancestors(graph, centre) | {centre}).reverse()
    later = graph.subgraph(nx.descendants(graph, centre) | {centre})
    return [*_outwards(earlier)[:0:-1], *_outwards(later)]


def _outwards(graph: "nx.DiGraph[str]") -> list[list[str]]:
    """Layers from the centre, each in the order of those that it hangs on, so few arrows cross."""
    heights: dict[str, float] = {}
    layers = []
    for generation in nx.topological_generations(graph):
        pulls = {thing: [heights[p] for p in graph.predecessors(thing)] for thing in generation}
        layer = sorted(generation, key=lambda t: (sum(pulls[t]) / max(1, len(pulls[t])), t))
        heights |= {thing: row - len(layer) / 2 for row, thing in enumerate(layer)}
        layers.append(layer)
    return layers


def _box(projects: Projects, thing: str, *, at_risk: bool) -> Box:
    dated, status = projects.date_of(thing), projects.status(thing)
    details = (
        lines.owner_names(projects, thing),
        lines.timing(projects, dated) if dated else "",
        lines.value_text(projects, status) if status else "",
    )
    health = health_of(projects, thing)
    health = Health.AT_RISK if at_risk and health is Health.FINE else health
    return Box(thing, projects.name(thing), tuple(filter(None, details)), health)


def _other(projects: Projects, centre: str, link: Fact) -> Box:
    thing = link.key if link.slot.holder == centre else link.slot.holder
    details = (sentence(projects.view, link), lines.trouble(projects, thing))
    return Box(
        thing, projects.name(thing), tuple(filter(None, details)), health_of(projects, thing)
    )


def item_box(projects: Projects, item: Item) -> Box:
    when = describe(item.when, projects.now, projects.zone) if item.when else ""
    is_task, state = item.kind is ItemKind.TASK, "" if item.state in _USUAL else item.state
    is_late = is_task and item.when is not None and not any(item.when.occurrences(projects.now))
    details = (listed(party.name for party in item.people), when and "due " * is_task + when, state)
    health = Health.TROUBLE if is_late or item.state is ItemState.BLOCKED else Health.FINE
    return Box(item.id, label(item), tuple(filter(None, details)), health)


def health_of(projects: Projects, thing: str) -> Health:
    if projects.is_finished(thing):
        return Health.DONE
    return Health.TROUBLE if projects.is_in_trouble(thing) else Health.FINE


def _summary(projects: Projects, centre: str) -> str:
    sentences = [f"A map of {projects.name(centre)}."]
    for words, things in (
        ("It depends on", [link.key for link in projects.needs(centre)]),
        ("It is needed by", [link.slot.holder for link in projects.needed_by(centre)]),
    ):
        if things:
            rest = f" and {len(things) - 4} more" if len(things) > 4 else ""
            sentences.append(f"{words} {', '.join(map(projects.name, things[:4]))}{rest}.")
    return " ".join(sentences)
