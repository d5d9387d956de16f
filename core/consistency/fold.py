"""Fold one slot's claims, in the order said, into a timeline."""

import copy
from collections.abc import Callable
from typing import Self

from core.consistency.facts import (
    FOREVER,
    CardinalityPolicy,
    Conflict,
    ConflictKind,
    Entry,
    Fact,
    State,
    Timeline,
)
from core.consistency.ontology import Policy, Relation
from core.model.records import Claim, Modality, TermKind

_AUTOMATIC_VERDICTS = {CardinalityPolicy.NEWEST_WINS: "replace", CardinalityPolicy.KEEP_ALL: "both"}
_GUESSES = {Modality.UNCERTAIN: State.UNCERTAIN, Modality.HYPOTHETICAL: State.HYPOTHETICAL}


class SlotFold:
    def __init__(self, relation: Relation, policy: CardinalityPolicy) -> None:
        self.relation = relation
        self._policy = policy
        self._freed = False
        # Facts that ended before the latest claim wait in the archive, so that a claim's cost
        # does not grow with the slot's history.
        self._live: list[Fact] = []
        self._archive: list[Fact] = []
        self._archived_until = -FOREVER
        self._conflicts: list[Conflict] = []

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._live, twin._archive = list(self._live), list(self._archive)
        twin._conflicts = list(self._conflicts)
        return twin

    def timeline(self) -> Timeline:
        facts = sorted(self._archive + self._live, key=lambda fact: fact.start)
        return Timeline(tuple(facts), tuple(self._conflicts), self._freed)

    def accepted_after(self, time: float) -> list[Fact]:
        """The accepted facts that hold at some moment from `time` on."""
        facts = self._archive + self._live if time < self._archived_until else self._live
        return [fact for fact in facts if fact.accepted and fact.end > max(time, fact.start)]

    def apply(self, entry: Entry) -> None:
        claim = entry.claim
        start = starts_at(claim)
        self._focus(min(start, claim.at))
        if claim.modality is not Modality.FACTUAL:
            self._note(entry, _GUESSES[claim.modality], claim.at)
        elif claim.past and (claim.valid_from is None or claim.valid_until is None):
            self._note_undated_past(entry)
        elif self.relation.policy is Policy.OPINION:
            self._opine(entry)
        elif claim.negated:
            self._deny(entry, start)
        elif claim.valid_until is not None and claim.valid_until <= start:
            self._note_undated_past(entry)
        else:
            self._affirm(entry, start)

    def reject(self, entry: Entry, chain: tuple[Fact, ...]) -> None:
        fact = _fact(entry, State.REJECTED, entry.claim.at)._replace(against=chain)
        self._archive.append(fact)
        self._conflicts.append(Conflict(ConflictKind.LOGICAL, entry.claim, fact, chain))

    def _focus(self, time: float) -> None:
        """Keep live just the facts that reach past `time`."""
        if time < self._archived_until:
            self._live += [f for f in self._archive if f.accepted and f.end > time]
            self._archive = [f for f in self._archive if not (f.accepted and f.end > time)]
        self._archive += [fact for fact in self._live if fact.end <= time]
        self._live = [fact for fact in self._live if fact.end > time]
        self._archived_until = time

    def _affirm(self, entry: Entry, start: float) -> None:
        claim = entry.claim
        end = FOREVER if claim.valid_until is None else claim.valid_until
        announced = claim.change or claim.valid_from is not None or claim.valid_until is not None
        same = self._find(
            lambda f: f.accepted and _alike(f, entry) and (f.holds(start) or not announced)
        )
        if same is not None and end == FOREVER and (same.end == FOREVER or not claim.change):
            self._swap(same, _with_source(same, claim))
            if claim.change:
                self._close(claim, lambda f: f.standing is State.PENDING)
            return

        rivals = self._rivals(entry, start, end, announced)
        # How things stand today says nothing against a change that is set for later.
        plans = [] if announced else [f for f in rivals if _is_planned(f, start)]
        rivals = [fact for fact in rivals if fact not in plans]
        if rivals and self.relation.policy is Policy.SINGLE and not announced:
            verdict = entry.verdict or _AUTOMATIC_VERDICTS.get(self._policy)
            if verdict == "both":
                self._freed, rivals = True, []
            elif verdict != "replace":
                self._challenge(entry, tuple(rivals), dismissed=verdict == "keep")
                return
        if forbidden := tuple(f for f in rivals if self._forbids(f, entry)):
            self.reject(entry, forbidden)
            return

        fact = _fact(entry, State.CURRENT, start, end)
        fact = self._absorb(fact)
        replaced = tuple(self._make_room(rival, start, end, claim) for rival in rivals)
        self._close(claim, lambda f: not f.accepted and (bool(rivals) or f.key == entry.key))
        self._live.append(fact)
        for plan in plans:
            for part in [f for f in self._live if _alike(f, entry) and f.holds(plan.start)]:
                self._make_room(part, plan.start, plan.end, plan.sources[0])
        if replaced and end > claim.at:
            self._conflicts.append(Conflict(ConflictKind.TEMPORAL, claim, fact, replaced))

    def _rivals(self, entry: Entry, start: float, end: float, announced: bool) -> list[Fact]:
        """The accepted values that can't stand beside this one."""
        policy = self.relation.policy
        if policy is Policy.MANY or (self._freed and not announced):
            return []
        others = [
            fact
            for fact in self._live
            if fact.accepted and not _alike(fact, entry) and fact.start < end and start < fact.end
        ]
        rivals = [fact for fact in others if not _said_together(fact, entry)]
        # "Ana and Bo own it" is already the answer that a card would ask for.
        self._freed |= policy is Policy.SINGLE and len(rivals) < len(others)
        return rivals

    def _absorb(self, fact: Fact) -> Fact:
        """Join overlapping stretches of the same value, and its pending sources, into `fact`."""
        for other in [f for f in self._live if _alike(f, fact)]:
            overlaps = other.accepted and other.start < fact.end and fact.start < other.end
            if overlaps or other.standing is State.PENDING:
                self._live.remove(other)
                start = min(fact.start, other.start) if overlaps else fact.start
                # A stretch told in hindsight says nothing of when the value ended.
                told_late = overlaps and fact.end <= fact.sources[-1].at
                end = max(fact.end, other.end) if told_late else fact.end
                fact = fact._replace(start=start, end=end, sources=other.sources + fact.sources)
        return fact

    def _make_room(self, fact: Fact, start: float, end: float, claim: Claim) -> Fact:
        """Cut a stretch out of a fact. Whatever lay beyond the stretch comes back after it."""
        cut = fact._replace(start=min(fact.start, start), end=start, ended_by=claim)
        self._swap(fact, cut)
        if end < fact.end:
            self._live.append(fact._replace(start=end))
        return cut

    def _challenge(self, entry: Entry, incumbents: tuple[Fact, ...], *, dismissed: bool) -> None:
        standing = State.DISMISSED if dismissed else State.PENDING
        fact = self._note(entry, standing, entry.claim.at, incumbents)
        if not dismissed and len(fact.sources) == 1:
            self._conflicts.append(
                Conflict(ConflictKind.CARDINALITY, entry.claim, fact, incumbents)
            )

    def _deny(self, entry: Entry, start: float) -> None:
        claim = entry.claim
        end = FOREVER if claim.valid_until is None else claim.valid_until
        if end <= start:
            self._note_undated_past(entry)
            return
        doomed = [
            fact
            for fact in self._live
            if fact.accepted and fact.key == entry.key and fact.start < end and start < fact.end
        ]
        ended = tuple(self._make_room(fact, start, end, claim) for fact in doomed)
        self._close(claim, lambda f: f.key == entry.key and f.standing in _OPEN)
        denial = self._note(entry, State.NEGATED, start, end=end)
        if ended:
            self._conflicts.append(Conflict(ConflictKind.TEMPORAL, claim, denial, ended))
        waiting = self._find(lambda f: f.standing is State.PENDING and f.end == FOREVER)
        if waiting and not self.accepted_after(start):
            # With the incumbent gone there is nothing left to ask.
            heir = waiting._replace(standing=State.CURRENT, start=start, against=())
            self._swap(waiting, heir)
            for other in [f for f in self._live if f.standing is State.PENDING]:
                self._swap(other, other._replace(against=(heir,)))

    def _opine(self, entry: Entry) -> None:
        claim = entry.claim
        views = [fact for fact in self._live if fact.holds(claim.at)]
        own = [fact for fact in views if fact.sources[0].author in (claim.author, *entry.linked)]
        for fact in own:
            if fact.key == entry.key and fact.sources[0].negated == claim.negated:
                self._swap(fact, _with_source(fact, claim))
                return
        for fact in own:
            if fact.sources[-1].message_id != claim.message_id:
                self._make_room(fact, claim.at, FOREVER, claim)
        view = _fact(entry, State.CURRENT, claim.at)
        self._live.append(view)
        if differing := tuple(f for f in views if f not in own and _disagree(f, view)):
            self._conflicts.append(Conflict(ConflictKind.PERSPECTIVAL, claim, view, differing))

    def _note(
        self,
        entry: Entry,
        standing: State,
        start: float,
        against: tuple[Fact, ...] = (),
        end: float = FOREVER,
    ) -> Fact:
        """Keep a value that displaces nothing, or add a source if it is kept already."""
        known = self._find(
            lambda f: (
                (f.standing, f.key, f.end) == (standing, entry.key, end)
                and f.sources[0].negated == entry.claim.negated
            )
        )
        if known is None:
            fact = _fact(entry, standing, start, end)._replace(against=against)
            self._live.append(fact)
            return fact
        fact = _with_source(known, entry.claim)
        self._swap(known, fact)
        return fact

    def _note_undated_past(self, entry: Entry) -> None:
        claim = entry.claim
        ended = claim.at if claim.valid_until is None else min(claim.at, claim.valid_until)
        standing = State.NEGATED if claim.negated else State.CURRENT
        self._archive.append(_fact(entry, standing, ended, ended))

    def _close(self, claim: Claim, settled: Callable[[Fact], bool]) -> None:
        """End the guesses, denials and pending values that `claim` has overtaken."""
        if claim.valid_until is not None and claim.valid_until <= claim.at:
            return
        self._live = [
            fact._replace(end=claim.at, ended_by=claim)
            if fact.end > claim.at
            and fact.sources[-1].message_id != claim.message_id
            and settled(fact)
            else fact
            for fact in self._live
        ]

    def _forbids(self, old: Fact, new: Entry) -> bool:
        key = self.relation.text_key
        return any(
            key(before) == key(old.value.text) and key(after) == key(new.value.text)
            for before, after in self.relation.forbidden
        )

    def _find(self, wanted: Callable[[Fact], bool]) -> Fact | None:
        return next(filter(wanted, self._live), None)

    def _swap(self, old: Fact, new: Fact) -> None:
        self._live = [new if fact is old else fact for fact in self._live]


_OPEN = (State.PENDING, State.UNCERTAIN, State.HYPOTHETICAL)


def starts_at(claim: Claim) -> float:
    return claim.at if claim.valid_from is None else claim.valid_from


def _fact(entry: Entry, standing: State, start: float, end: float = FOREVER) -> Fact:
    return Fact(entry.slot, entry.key, entry.value, standing, start, end, (entry.claim,))


def _with_source(fact: Fact, claim: Claim) -> Fact:
    return fact._replace(sources=(*fact.sources, claim))


def _is_planned(fact: Fact, now: float) -> bool:
    """A date never is: one that is said to hold from a day is mostly that day misread."""
    dated = now < fact.start == fact.sources[0].valid_from
    return dated and fact.value.kind is not TermKind.DATE


def _alike(fact: Fact, other: Fact | Entry) -> bool:
    """A bare 5 repeats "5 days", and "5 weeks" does not."""
    if fact.key != other.key or fact.value.kind is not TermKind.AMOUNT:
        return fact.key == other.key
    one, another = fact.value.type.casefold(), other.value.type.casefold()
    return one.startswith(another) or another.startswith(one)


def _said_together(fact: Fact, entry: Entry) -> bool:
    earlier, claim = fact.sources[-1], entry.claim
    return (
        earlier.message_id == claim.message_id
        and entry.value.kind is TermKind.ENTITY
        and (earlier.change, earlier.valid_from, earlier.valid_until)
        == (claim.change, claim.valid_from, claim.valid_until)
    )


def _disagree(one: Fact, other: Fact) -> bool:
    first, second = one.sources[0], other.sources[0]
    if one.key == other.key:
        return first.negated != second.negated
    return not first.stance or first.stance != second.stance
