"""Facts and items are read apart. This keeps either from saying what the other shows is wrong."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.consistency.ontology import ALSO_CALLED, RENAMED_TO
from core.model.items import ItemKind, ItemReading, ItemState
from core.model.records import Statement, Term, TermKind
from core.model.text import name_key
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import Board, likeness, share, words_of
from core.reasoners.local.extraction.memory import Memory
from core.reasoners.local.extraction.reading import (
    CUED_LABELS,
    MIN_CONFIDENCE,
    NAMED_KINDS,
    Act,
    Clause,
    Kind,
    Label,
    Link,
    Mention,
    Reading,
    Role,
)
from core.reasoners.local.extraction.said import OWN_PROMISE, SURE, SURE_IN_A_FLOOD, Said

SCHEDULE = ("deadline", "date", "start date", "end date")
_LEAST_WORTH = 0.01
_SURE_OF_A_NAME = 0.85
_SHOP_TALK = CUED_LABELS | {"uses", "part of", "location", "depends on", "caused by", "amount"}
_REMARKS = frozenset({"status", Label.PRAISE, Label.CRITICISM})
_NEWS = {Act.DONE: "done", Act.BLOCK: "blocked", Act.PROGRESS: "in progress", Act.DROP: "cancelled"}
_TRACKED = ("status", "assignee", *SCHEDULE)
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


def links_of(reading: Reading, *, in_flood: bool) -> list[Link]:
    """A sentence's links, less those that misread an item, with those that its clauses give."""
    links = list(reading.links) * (reading.worth >= _LEAST_WORTH)
    for clause in (clause for clause in reading.clauses if clause.confidence >= SURE):
        inside = [link for link in links if _is_inside(link, clause)]
        own = list(_clause_links(clause, inside, _group_before(clause, reading)))
        wrong = inside if own else [link for link in inside if _misreads(link, clause, inside)]
        links = [_seconded(link, clause) for link in links if link not in wrong] + own
    return [link for link in links if not in_flood or _stands_out(link, reading)]


def _seconded(link: Link, clause: Clause) -> Link:
    """A doubtful status is sure if the clause says the same."""
    agrees = link.label == "status" and link.value.text == _NEWS.get(clause.act)
    is_same = agrees and link.holder.text == clause.first(Role.TITLE)
    return replace(link, confidence=max(link.confidence, clause.confidence)) if is_same else link


def side_by_side(sentence: str, reading: Reading) -> list[str]:
    """The halves of a sentence that says two things of two subjects, with any gap filled."""
    cut = re.search(r",(?: and)? | and (?=(?:his|her) )", sentence)
    if not cut or any(clause.act is not Act.NONE for clause in reading.clauses):
        return []
    left, right = sentence[: cut.start()], sentence[cut.end() :]
    named = [mention for mention in reading.mentions if mention.kind is not Kind.CUE]
    ours, theirs = ([m for m in named if (m.start < cut.end()) is side] for side in (True, False))
    if len(ours) == 2 and theirs and ours[1].kind is theirs[-1].kind:
        name, *between = sentence[cut.end() : theirs[-1].start].split() or [""]
        said = sentence[ours[0].start + len(ours[0].text) : ours[1].start]
        # "Ana's birthday is 2 May, Bo 17 October".
        is_gapped = said.split()[-1:] == between or (not between and ours[1].kind is Kind.DATE)
        if name.isalpha() and is_gapped and ours[0].kind is Kind.PERSON:
            return [left, f"{name}{said}{sentence[theirs[-1].start :]}"]
    has_subject = theirs and theirs[0].start <= cut.end() + 3 and theirs[0].kind in NAMED_KINDS
    return [left, right] if ours and (has_subject or cut[0] == " and ") else []


def is_news(reading: Reading) -> bool:
    """Whether a sentence plainly gives a fact or does something to an item."""
    acts = (c for c in reading.clauses if c.act is not Act.NONE and c.parts)
    links = (link for link in reading.links if link.confidence >= MIN_CONFIDENCE)
    return reading.worth >= SURE and (
        any(links) or any(c.confidence >= SURE_IN_A_FLOOD for c in acts)
    )


def _stands_out(link: Link, reading: Reading) -> bool:
    """Whether it is plain and sure enough to be kept from a flood of talk."""
    is_named = not {link.holder.kind, link.value.kind} & {Kind.PRONOUN, Kind.IMPLIED}
    is_sure = min(reading.worth, link.confidence) >= SURE_IN_A_FLOOD
    is_a_remark = link.label in _REMARKS and link.holder.text.islower()
    return is_named and is_sure and link.label not in _SHOP_TALK and not is_a_remark


def _is_inside(link: Link, clause: Clause) -> bool:
    worded = link.value if link.value.text else link.holder
    return clause.start <= worded.start < clause.start + len(clause.text)


def _misreads(link: Link, clause: Clause, links: list[Link]) -> bool:
    title, reason = clause.first(Role.TITLE), clause.first(Role.REASON)
    if clause.act is Act.BLOCK and link.holder.text and link.holder.text in reason:
        return True
    if clause.act in (Act.TASK, Act.ASK, Act.NEED) and title:
        # What follows a title's head is whom or what the task is for.
        onward = clause.text[clause.text.find(title) :] if OWN_PROMISE.match(clause.text) else title
        tail = " ".join(re.split(r" (?:for|to|with|about|from) ", onward)[1:])
        return any(
            end.kind in NAMED_KINDS and end.text in tail for end in (link.holder, link.value)
        )
    if clause.act is Act.DECIDE:
        return clause.first(Role.OTHER) == link.holder.text != ""
    if clause.act is Act.SPEND:
        is_a_price = re.search(
            r"(?i)\b(?:costs?|quoted?|charg\w+|came|is|was|are|budget)\b", clause.text
        )
        return link.value.kind is Kind.AMOUNT and not is_a_price
    if clause.act is Act.PROGRESS:
        return link.label == "status" and link.value.text.lower() in ("done", "merged", "finished")
    if clause.act is Act.EVENT and title and link.value.kind is Kind.DATE and link.holder.text:
        # The date of the "Halcyon run-through" is not Halcyon's.
        named = share(words_of(title), words_of(link.holder.text))
        return named < 0.5 or (named < 1 and link.label not in SCHEDULE)
    if clause.act in (Act.AWAY, Act.ROTA):
        is_bounded = any(other.label == Label.UNTIL for other in links)
        return not (is_bounded and clause.act is Act.ROTA) and link.label != "end date"
    return clause.act in (Act.LIST, Act.OPTIONS, Act.AGENDA)


def _group_before(clause: Clause, reading: Reading) -> list[Mention]:
    """In "Jo is off the audit, Bo takes over", what Bo joins is named in the sentence itself."""
    earlier = [each for each in reversed(reading.clauses) if each.start < clause.start]
    named = (_mentions(each, Role.GROUP, is_people=False)[:1] for each in earlier)
    # After other news, another message's group is a poor guess.
    has_news = any(each.parts for each in earlier)
    return next(filter(None, named), [] if has_news else [_IMPLIED])


def _clause_links(clause: Clause, read: Sequence[Link], group: list[Mention]) -> Iterator[Link]:
    act, sure = clause.act, [link for link in read if link.confidence >= MIN_CONFIDENCE]
    is_naming = act in (Act.ALIAS, Act.RENAME)
    if is_naming and (clause.confidence < _SURE_OF_A_NAME or not clause.first(Role.TITLE)):
        return
    if sure and not (is_naming or act is Act.SWAP or sure[0].label in ("version", "uses")):
        return
    is_people = act in (Act.JOIN, Act.LEAVE, Act.ALIAS)
    for holder_role, label, value_role, is_denied in _LINKS.get(act, ()):
        holders = _mentions(clause, holder_role, is_people=is_people)
        if (
            not holders
            and is_people
            and not is_denied
            and re.search(r"(?i)\b(?:i|im|me|my)\b", clause.text)
        ):
            holders = [_SPEAKER]
        values = _mentions(clause, value_role, is_people=act is Act.ALIAS)
        if act is Act.SWAP and read and read[0].label in ("owner", "manager"):
            label = read[0].label
        for holder in holders:
            for value in values[:1] or group * (act is Act.JOIN):
                change = is_denied or act in (Act.SET, Act.SWAP)
                confidence = (1 + clause.confidence) / 2
                yield Link(holder, label, value, confidence, negated=is_denied, change=change)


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
        if sum(likeness(item.fields.title, event.fields.title) >= _SAME for event in events) > 1:
            # A second visit is no new date for the first.
            stated = [s for s in stated if s.change or not _replaces(s, "date", memory)]
        elif item.kind is ItemKind.MEASURE:
            stated = [s for s in stated if not _replaces(s, "price", memory)]
        elif not title:
            # "By the 16th" is about the item in hand, whatever else was named lately.
            stated = [
                s
                for s in stated
                if not (s.context_ids and s.relation in SCHEDULE and reading.fields.when)
                or likeness(s.subject.text, item.fields.title)
            ]
            stated = [_on_the_items_day(s, reading, item) for s in stated]
            mirrors = _mirrored(reading, item, memory)
            stated = stated + [m for m in mirrors if not any(_repeats(m, s) for s in stated)]
    return stated


def _repeats(mirror: Statement, stated: Statement) -> bool:
    """A new day for "the launch" still leaves the old one standing under the thing's own name."""
    is_same_thing = words_of(stated.subject.text) <= words_of(mirror.subject.text)
    if mirror.relation in SCHEDULE and not is_same_thing:
        return False
    is_same_value = mirror.object.text.casefold() == stated.object.text.casefold()
    return is_same_value or mirror.relation == stated.relation


def _on_the_items_day(statement: Statement, reading: ItemReading, item: OpenItem) -> Statement:
    """Only the item knows which Wednesday is meant."""
    when, name = reading.fields.when, statement.subject.text
    if when and statement.relation == "date" and likeness(name, item.fields.title):
        return replace(statement, object=Term(when.day.isoformat(), TermKind.DATE))
    return statement


def _replaces(statement: Statement, relation: str, memory: Memory) -> bool:
    return statement.relation == relation and any(memory.values(statement.subject.text, [relation]))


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


def stated_of_known(said: Said, stated: list[Statement], memory: Memory) -> list[Statement]:
    """News such as "reindex done" changes the status of a thing that facts alone tell of."""
    state = _NEWS.get(said.act)
    if not (state and said.title) or any(likeness(said.title, s.subject.text) for s in stated):
        return []
    known = [name for name, *_ in memory.holding(_TRACKED) if likeness(said.title, name) >= _SAME]
    is_clear = len(known) == 1 and not (said.act is Act.DROP and said.first(Role.WHEN))
    value = Term(state, TermKind.TEXT)
    return (
        [Statement(said.message.id, Term(known[0]), "status", value, change=True)]
        if is_clear
        else []
    )
