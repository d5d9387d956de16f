"""Facts and items are read apart. This keeps either from saying what the other shows is wrong."""

import re
from collections.abc import Iterator, Sequence

from core.consistency.ontology import ALSO_CALLED, RENAMED_TO
from core.model.items import ItemKind, ItemReading, ItemState
from core.model.records import Statement, Term, TermKind
from core.model.text import name_key
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import Board, likeness
from core.reasoners.local.extraction.memory import Memory
from core.reasoners.local.extraction.reading import Act, Clause, Kind, Link, Mention, Reading, Role
from core.reasoners.local.extraction.said import SURE

SCHEDULE = ("deadline", "date", "start date", "end date")
_LEAST_WORTH = 0.5
_SAME = 1.5
_MOST_RECONCILED = 20
_SPEAKER, _IMPLIED = Mention("", Kind.SPEAKER), Mention("", Kind.IMPLIED)
# For these acts the clause gives the links: (holder, relation, value, whether it is denied).
_LINKS: dict[Act, tuple[tuple[Role, str, Role, bool], ...]] = {
    Act.JOIN: (
        (Role.PERSON, "member of", Role.GROUP, False),
        (Role.OTHER, "member of", Role.GROUP, True),
    ),
    Act.LEAVE: ((Role.PERSON, "member of", Role.GROUP, True),),
    Act.ALIAS: ((Role.OTHER, ALSO_CALLED, Role.TITLE, False),),
    Act.RENAME: ((Role.OTHER, RENAMED_TO, Role.TITLE, False),),
    Act.SET: ((Role.TITLE, "amount", Role.AMOUNT, False),),
    Act.SWAP: ((Role.GROUP, "uses", Role.TITLE, False), (Role.GROUP, "uses", Role.OTHER, True)),
}


def links_of(reading: Reading) -> list[Link]:
    """A sentence's links, less those that misread an item, with those that only its clauses give."""
    links = list(reading.links) * (reading.worth >= _LEAST_WORTH)
    for clause in (clause for clause in reading.clauses if clause.confidence >= SURE):
        inside = [link for link in links if _is_inside(link, clause)]
        own = list(_clause_links(clause, inside))
        wrong = inside if own else [link for link in inside if _misreads(link, clause)]
        links = [link for link in links if link not in wrong] + own
    return links


def _is_inside(link: Link, clause: Clause) -> bool:
    worded = link.value if link.value.text else link.holder
    return clause.start <= worded.start < clause.start + len(clause.text)


def _misreads(link: Link, clause: Clause) -> bool:
    title = clause.first(Role.TITLE)
    # What follows a title's head is whom or what the task is for.
    tail = " ".join(re.split(r" (?:for|to|with|about|from) ", title)[1:])
    if clause.act in (Act.TASK, Act.ASK, Act.NEED):
        return any(end.text and end.text in tail for end in (link.holder, link.value))
    if clause.act is Act.SPEND:
        return link.value.kind is Kind.AMOUNT and link.label not in ("price", "budget")
    if clause.act is Act.PROGRESS:
        return link.label == "status" and link.value.text.lower() in ("done", "merged", "finished")
    return clause.act in (Act.AWAY, Act.ROTA, Act.LIST, Act.OPTIONS, Act.AGENDA)


def _clause_links(clause: Clause, read: Sequence[Link]) -> Iterator[Link]:
    is_naming = clause.act in (Act.ALIAS, Act.RENAME)
    if (
        not is_naming
        and any(link.confidence >= 0.8 for link in read)
        and clause.act is not Act.SWAP
    ):
        return
    is_people = clause.act in (Act.JOIN, Act.LEAVE, Act.ALIAS)
    for holder_role, label, value_role, is_denied in _LINKS.get(clause.act, ()):
        holders = _mentions(clause, holder_role, is_people=is_people)
        if not holders and (is_naming or holder_role is Role.PERSON):
            holders = [_SPEAKER if is_people else _IMPLIED]
        values = _mentions(clause, value_role, is_people=clause.act is Act.ALIAS)
        if clause.act is Act.SWAP and any(link.label != "uses" for link in read):
            label = read[0].label if read[0].label in ("owner", "manager") else label
        for holder in holders:
            for value in values[:1]:
                change = is_denied or clause.act in (Act.SET, Act.SWAP)
                yield Link(
                    holder, label, value, clause.confidence, negated=is_denied, change=change
                )


def _mentions(clause: Clause, role: Role, *, is_people: bool) -> list[Mention]:
    kind = Kind.PERSON if is_people and role is not Role.GROUP else Kind.THING
    kind = Kind.AMOUNT if role is Role.AMOUNT else kind
    return [Mention(part.text, kind, part.start) for part in clause.parts if part.role is role]


def reconciled(
    stated: list[Statement], readings: list[ItemReading], board: Board, memory: Memory
) -> list[Statement]:
    """One message's facts, in the light of what it did to the items."""
    events = board.open(ItemKind.EVENT)
    for reading in readings[:_MOST_RECONCILED]:
        if not (item := board.get(reading.number)):
            continue
        title = reading.fields.title
        if sum(likeness(title, event.fields.title) >= _SAME for event in events) > 1:
            # A second visit is no new date for the first.
            stated = [s for s in stated if s.object.kind is not TermKind.DATE]
        elif item.kind is ItemKind.MEASURE:
            stated = [s for s in stated if not any(memory.values(s.subject.text, ["price"]))]
        elif not title or item.kind is ItemKind.EVENT:
            said = {s.object.text.casefold() for s in stated}
            mirrors = _mirrored(reading, item, memory)
            stated = stated + [s for s in mirrors if s.object.text.casefold() not in said]
    return stated


def _mirrored(reading: ItemReading, item: OpenItem, memory: Memory) -> Iterator[Statement]:
    """If an item is known as a fact too, what changes the one changes the other."""
    said, has = reading.fields, item.fields
    values = {
        SCHEDULE: said.when and Term(said.when.last_day.isoformat(), TermKind.DATE),
        ("status",): said.state and Term(_status(said.state), TermKind.TEXT),
        ("assignee",): said.people and item.kind is ItemKind.TASK and Term(said.people[0]),
        ("location",): said.place and Term(said.place),
    }
    for relations, value in values.items():
        facts = [
            fact
            for fact in memory.holding(relations)
            if name_key(fact[0]) == name_key(has.code) or likeness(fact[0], has.title) >= _SAME
        ]
        if value and len(facts) == 1 and facts[0][2].text != value.text:
            yield Statement(reading.message_id, Term(facts[0][0]), facts[0][1], value, change=True)


def _status(state: ItemState) -> str:
    return "in progress" if state is ItemState.STARTED else state.value
