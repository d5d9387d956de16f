"""What happened to facts, in the order that it happened."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.consistency.facts import Fact, Slot, State
from core.consistency.view import View
from core.model.records import Claim, Decision, DecisionKind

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


def events_between(view: View, start: float, end: float) -> list[Event]:
    """Only the slots that were spoken of in that time are folded."""
    records = view.records
    slots = {
        view.entry(claim).slot
        for wording in records.index.claimed("relation")
        for claim in records.claims("relation", wording)
        if start <= claim.at <= end
    }
    for kind in (DecisionKind.CONFIRM, DecisionKind.CARDINALITY):
        answers = records.answered("kind", kind, kind)
        slots |= {view.locate(d.facts[0])[0] for d in answers if (d.answered_at or 0) >= start}
    return [event for event in _events(view, slots) if start <= event.at <= end]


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
