"""What happened to facts, in the order that it happened."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from core.consistency.facts import Fact, Slot, State
from core.consistency.view import View
from core.memory.memory import Memory
from core.memory.stretches import message_ids
from core.model.records import Claim, Decision, DecisionKind
from core.store.stretches import Stretch

_TOLD = (State.CURRENT, State.PENDING, State.UNCERTAIN)


@dataclass(frozen=True, slots=True)
class Event:
    """A fact was stated, perhaps in place of others, or it `ended` with nothing in its place."""

    at: float
    fact: Fact
    replaced: tuple[Fact, ...] = ()
    ended: bool = False
    # The "no longer true" answer that ended it.
    decision: Decision | None = None

    @property
    def claim(self) -> Claim:
        return (self.ended and self.fact.ended_by) or self.fact.sources[0]


def events_about(view: View, entity: str) -> list[Event]:
    events = _events(view, view.slots_of(entity))
    return [event for event in events if entity in _ends(event)]


async def events_in(memory: Memory, stretch: Stretch) -> list[Event]:
    """Only the slots that were spoken of or decided in that time are folded."""
    ids = await message_ids(memory, replace(stretch, stating=True))
    view = memory.view
    answered = answered_events(view, stretch.start, stretch.end)
    answered = [e for e in answered if not stretch.channels or e.claim.channel in stretch.channels]
    stated = (e for e in events_from(view, ids) if e.at < stretch.end and e not in answered)
    return sorted([*stated, *answered], key=lambda event: (event.at, event.fact.sources[0].order))


def events_from(view: View, ids: Collection[str]) -> list[Event]:
    """What these messages did."""
    view.expect_messages(ids, folded=True)
    slots = {view.entry(claim).slot for id_ in ids for claim in view.claims_from(id_)}
    wanted = set(ids)
    return [e for e in _events(view, slots) if e.claim.message_id in wanted and not e.decision]


def answered_events(view: View, start: float, end: float) -> list[Event]:
    """What answers to cards did in a period, to facts that were stated before it."""
    slots = {
        view.locate(decision.facts[0])[0]
        for kind in (DecisionKind.CONFIRM, DecisionKind.CARDINALITY)
        for decision in view.records.index.decisions("kind", kind)
        if (decision.answered_at or 0) >= start
        if decision.answer is not None and decision.channel in view.records.channels
    }
    return [
        e
        for e in _events(view, slots)
        if start < e.at <= end and (e.decision or e.claim.at < start)
    ]


def _ends(event: Event) -> set[str]:
    return {event.fact.slot.holder, *(fact.key for fact in (event.fact, *event.replaced))}


def _events(view: View, slots: Iterable[Slot]) -> list[Event]:
    events = [event for slot in sorted(slots) for event in _slot_events(view, slot)]
    return sorted(events, key=lambda event: (event.at, event.fact.sources[0].order))


def _slot_events(view: View, slot: Slot) -> Iterator[Event]:
    facts = view.timeline(slot).facts
    ended: dict[str, list[Fact]] = {}
    for fact in facts:
        if fact.accepted and fact.ended_by:
            ended.setdefault(fact.ended_by.id, []).append(fact)
    told = set()
    for fact in facts:
        first = fact.sources[0]
        overtaken = not fact.accepted and fact.ended_by is not None
        # A value that comes back after a stand-in is two stretches of one statement.
        if fact.standing in _TOLD and not overtaken and first.id not in told:
            told.add(first.id)
            ousted = [f for c in fact.sources if not c.negated for f in ended.get(c.id, ())]
            replaced = tuple(f for f in ousted if f.key != fact.key)
            verdict = _answer(view, fact, DecisionKind.CARDINALITY, "replace", "both")
            yield Event((verdict and verdict.answered_at) or first.at, fact, replaced)
        if fact.accepted and fact.ended_by and fact.ended_by.negated:
            decision = _answer(view, fact, DecisionKind.CONFIRM, "no")
            yield Event(fact.ended_by.at, fact, ended=True, decision=decision)


def _answer(view: View, fact: Fact, kind: DecisionKind, *answers: str) -> Decision | None:
    decisions = (
        decision
        for message_id in fact.message_ids
        for decision in view.records.answered("message", message_id, kind)
        if decision.answer in answers and view.locate(decision.facts[0]) == (fact.slot, fact.key)
    )
    return next(decisions, None)
