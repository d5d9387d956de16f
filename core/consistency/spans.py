"""How long each item and each thing can matter to lists of work, so that those skip history.

A span only narrows what is folded. It must hold for every audience, so in doubt it lasts for ever.
The graph keeps them, so a change to these rules needs a migration step that files afresh.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from itertools import islice

from core.consistency import statuses
from core.consistency.constraints import reach
from core.consistency.handles import as_built_in, named_terms
from core.consistency.index import RecordIndex, Span
from core.consistency.ontology import RESPONSIBILITY, Relation, default_relations
from core.consistency.statuses import BIRTHDAY, DEADLINE, DEPENDS_ON, STATUS
from core.model.clock import DAY_S
from core.model.items import CLOSED, ItemField, ItemKind
from core.model.records import Claim, DecisionKind, Modality, Term, TermKind
from core.model.recurrence import MOST_TIMES
from core.model.when import When

# A day is over everywhere by then.
_DAY_AND_ZONES_S = 3 * DAY_S


@cache
def spanned() -> dict[str, Relation]:
    """The built-in relations whose holders have spans. Of statuses, only being stuck counts."""
    return {
        relation.name: relation
        for relation in default_relations()
        if relation.value is TermKind.DATE or relation.name in (STATUS, DEPENDS_ON)
    }


@cache
def _owning() -> frozenset[str]:
    return frozenset(r.name for r in default_relations() if r.family == RESPONSIBILITY)


def owned_by(guid: str) -> str:
    """The sort of a span that lasts while a thing may be in someone's hands."""
    return f"owned by {guid}"


def affected(claims: Iterable[Claim]) -> tuple[set[str], set[str]]:
    """The items and the things whose spans may turn on these claims."""
    items, things = set[str](), set[str]()
    for claim in claims:
        items.add(claim.item)
        relation, holder = _fact(claim)
        for term in named_terms(claim):
            if term.joined or (relation and term is holder):
                things |= {term.entity, term.joined}
    return items - {""}, things - {""}


def spans_for(index: RecordIndex, items: set[str], things: set[str]) -> dict[str, list[Span]]:
    """By id, also for any other name that some audience may take for one of the things."""
    index.expect("item", items)
    found = {id_: list(_item_spans(index, id_)) for id_ in items}
    index.expect("join", things, uses=True)
    groups = {frozenset(reach(guid, lambda each: _kin(index, each))) for guid in things}
    index.expect("entity", (guid for group in groups for guid in group))
    for group in groups:
        said = {c.order: c for guid in group for c in index.claims("entity", guid)}.values()
        own = [claim for claim in said if _fact(claim)[0] and _fact(claim)[1].entity in group]
        own.sort(key=lambda claim: claim.order)
        found |= {guid: list(_thing_spans(index, guid, own)) for guid in group}
    return found


def _fact(claim: Claim) -> tuple[str, Term]:
    """Its relation, or nothing for one without spans, and its holder."""
    relation, holder, _ = as_built_in(claim)
    has_spans = relation in spanned() or relation in _owning()
    return relation if has_spans and not claim.item else "", holder


def _item_spans(index: RecordIndex, item_id: str) -> Iterator[Span]:
    claims = sorted(index.claims("item", item_id), key=lambda claim: claim.order)
    states = [claim for claim in claims if claim.relation == ItemField.STATE]
    raising = [c for c in claims if c.relation == ItemField.TITLE and not c.change]
    whens = (c for c in claims if c.relation == ItemField.WHEN and not c.negated)
    last_time = max((_end_of(When.parse(claim.object.text)) for claim in whens), default=-math.inf)
    for kind, channel in {(claim.subject.text, claim.channel) for claim in raising}:
        if kind in (ItemKind.EVENT, ItemKind.MEASURE):
            yield Span(item_id, kind, channel, max(claims[-1].at, last_time))
        else:
            closed = _settled(index, states, _in(channel), lambda c: c.object.text in CLOSED)
            yield Span(item_id, kind, channel, max(claims[-1].at, closed))


def _end_of(when: When) -> float:
    if when.rule and not (when.rule.count or when.rule.until):
        return math.inf
    times = deque(enumerate(islice(when.occurrences(when.starts_at), MOST_TIMES + 1)), maxlen=1)
    count, last = times[0] if times else (0, when)
    return math.inf if count == MOST_TIMES else last.ends_at + _DAY_AND_ZONES_S


def _kin(index: RecordIndex, guid: str) -> set[str]:
    joins = (use.term for use in index.uses("join", guid))
    asked = (d for d in index.decisions("entity", guid) if d.kind is DecisionKind.IDENTITY)
    return {each for term in joins for each in (term.entity, term.joined)}.union(
        *(decision.entities for decision in asked if decision.answer)
    )


def _thing_spans(index: RecordIndex, guid: str, claims: list[Claim]) -> Iterator[Span]:
    """`claims` are those of all its kin."""
    told = [claim for claim in claims if _fact(claim)[0] == STATUS]
    groups: dict[tuple[str, str], list[Claim]] = {}
    for claim in claims:
        relation, holder = _fact(claim)
        if guid in _readings(index, holder):
            groups.setdefault((relation, claim.channel), []).append(claim)

    def key(claim: Claim) -> str:
        return statuses.status_key(spanned()[STATUS], claim.object.text)

    def settled(channel: str, is_end: Callable[[str], bool]) -> float:
        def is_seen(claim: Claim) -> bool:
            return claim.channel == channel and _readings(index, _fact(claim)[1]) == {guid}

        return _settled(index, told, is_seen, lambda claim: is_end(key(claim)))

    for (relation, channel), own in groups.items():
        finished = settled(channel, statuses.is_finished)
        if relation == STATUS:
            if any(statuses.is_stuck(key(claim)) for claim in own):
                freed = settled(channel, lambda status: not statuses.is_stuck(status))
                yield Span(guid, STATUS, channel, freed)
        elif relation in _owning():
            values = (as_built_in(claim)[2] for claim in own)
            for owner in {each for term in values for each in (term.entity, term.joined) if each}:
                yield Span(guid, owned_by(owner), channel, finished)
        elif relation == BIRTHDAY:
            yield Span(guid, relation, channel, math.inf)
        elif relation in (DEADLINE, DEPENDS_ON):
            yield Span(guid, relation, channel, finished)
        else:
            yield Span(guid, relation, channel, min(finished, max(map(_day_end, own))))


def _readings(index: RecordIndex, term: Term) -> set[str]:
    """The GUIDs that a name may be read as, before merges."""
    decided = (d.entities for d in index.decisions("entity", term.entity) if d.answer)
    is_in_doubt = term.joined and any(term.joined in entities for entities in decided)
    return {term.entity, term.joined} if is_in_doubt else {term.joined or term.entity}


def _in(channel: str) -> Callable[[Claim], bool]:
    return lambda claim: claim.channel == channel


def _settled(
    index: RecordIndex,
    states: list[Claim],
    is_seen: Callable[[Claim], bool],
    is_end: Callable[[Claim], bool],
) -> float:
    """When it ended for all who see certain claims: one of those ends it, and so do any later."""
    if any(_is_in_doubt(index, claim) for claim in states):
        return math.inf
    for claim in reversed(states):
        is_plain = not (claim.negated or claim.past or claim.opinion or claim.held)
        if not (is_plain and claim.modality is Modality.FACTUAL and is_end(claim)):
            break
        if is_seen(claim):
            return states[-1].at
    return math.inf


def _is_in_doubt(index: RecordIndex, state: Claim) -> bool:
    """It has dates of its own, or a person may have taken it back."""
    decided = (d for d in index.decisions("message", state.message_id) if d.answer)
    return (state.valid_from, state.valid_until) != (None, None) or any(
        decision.kind in (DecisionKind.FORGET, DecisionKind.CONFIRM, DecisionKind.LOGICAL)
        for decision in decided
    )


def _day_end(claim: Claim) -> float:
    try:
        day = date.fromisoformat(claim.object.text[:10])
    except ValueError:
        return math.inf
    return datetime.combine(day, time(), UTC).timestamp() + _DAY_AND_ZONES_S
