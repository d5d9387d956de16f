"""Everything that one audience knows: filter first, then fold.

Readers and the conflict detector share this. Each slot is folded when first asked for, and kept
until a change touches it.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from core.consistency import constraints
from core.consistency.entities import Entities
from core.consistency.facts import (
    CardinalityPolicy,
    Conflict,
    ConflictKind,
    Entry,
    Fact,
    Slot,
    State,
    Timeline,
)
from core.consistency.folding import Folder
from core.consistency.handles import named_terms
from core.consistency.index import RecordIndex, Visible
from core.consistency.items import Items
from core.consistency.ontology import RESPONSIBILITY, Ontology, Relation, built_in
from core.consistency.relations import Relations
from core.consistency.spans import owned_by, spanned
from core.consistency.statuses import STATUS
from core.model.records import (
    Claim,
    Decision,
    DecisionKind,
    FactRef,
    Person,
    Term,
    TermKind,
    derived_id,
    entity_id,
)
from core.model.text import name_key


class View:
    def __init__(
        self,
        namespace: str,
        index: RecordIndex,
        channels: frozenset[str],
        ontology: Ontology,
        policy: CardinalityPolicy = CardinalityPolicy.ASK,
        people: Mapping[str, Person] | None = None,
    ) -> None:
        """`people` says whose accounts are linked. A change to that needs a new view."""
        self._people = people or {}
        self.namespace = namespace
        self.policy = policy
        self.records = Visible(index, channels)
        self._folder = Folder(policy)
        self._start_afresh(ontology)

    def _start_afresh(self, ontology: Ontology) -> None:
        self.entities = Entities(self.records)
        self.relations = Relations(self.records, ontology)
        self._entries: dict[str, dict[Slot, list[Entry]]] = {}
        self._held: dict[str, dict[Slot, list[Entry]]] = {}
        self._reread: list[str] | None = None
        self._timelines: dict[Slot, Timeline] = {}
        self._cycle_groups: dict[str, dict[Slot, list[Slot]]] = {}
        self._replayed_with: dict[Slot, list[Slot]] = {}
        # For each entity, the slots whose dates were put in order by what is said of it.
        self._ordered_by: dict[str, set[Slot]] = {}

    @property
    def items(self) -> Items:
        return Items(self.records, self.entities)

    def over(self, draft: RecordIndex) -> "View":
        """The same audience's view of a draft. It starts from what this view has worked out."""
        ontology = self.relations.ontology
        twin = View(
            self.namespace, draft, self.records.channels, ontology, self.policy, self._people
        )
        twin._folder = self._folder
        if (added := draft.added_to(self.records.index)) is not None:
            # Worked out here, it serves the next draft too.
            said = [claim for id_ in added for claim in twin.claims_from(id_)]
            self.expect_slots(slots := {self.entry(claim).slot for claim in said})
            for slot in slots:
                self._constrained_with(slot, self.relations.get(slot.relation))
                self._entries_held(slot.holder)
            twin.entities = self.entities.copy(twin.records)
            twin._entries, twin._timelines = dict(self._entries), dict(self._timelines)
            twin._held, twin._reread = dict(self._held), self._reread
            twin._ordered_by, twin._replayed_with = self._ordered_by, dict(self._replayed_with)
            twin.take_in(claim for id_ in added for claim in draft.claims("message", id_))
        return twin

    def take_in(self, added: Iterable[Claim]) -> None:
        """Catch up with the first claims of messages, which were just added to the index."""
        claims = self.records.readable(added)
        if any(self.entities.may_regroup(c) or self._changes_relations(c) for c in claims):
            self._start_afresh(self.relations.ontology)
            return
        for claim in sorted(claims, key=lambda claim: claim.order):
            self.entities.take_in(claim)
            if claim.item:
                continue
            entry = self.entry(claim)
            for entity in {self.entities.resolve(term) for term in named_terms(claim)}:
                _append(self._entries, entity, entry)
            _append(self._held, entry.slot.holder, entry)
        self._drop_timelines(claims)

    def forget(self, changed: Iterable[Claim]) -> None:
        """Drop what rests on claims that were removed, replaced or decided on."""
        claims = [claim for claim in changed if claim.channel in self.records.channels]
        terms = [term for claim in claims for term in named_terms(claim)]
        if any(term.joined for term in terms) or any(map(self._changes_relations, claims)):
            self._start_afresh(self.relations.ontology)
            return
        named = set(map(self.entities.resolve, terms))
        self.entities.forget(named)
        for entity in named | {self.entry(c).slot.holder for c in claims if not c.item}:
            self._entries.pop(entity, None)
            self._held.pop(entity, None)
        self._drop_timelines(claims)

    def _changes_relations(self, claim: Claim) -> bool:
        is_new = self._reread is not None and name_key(claim.relation) not in self._reread
        if is_new and not claim.item and self.relations.is_reread(claim.relation):
            return True
        return bool(claim.proposed_policy) and not self.relations.ontology.find(claim.relation)

    def _drop_timelines(self, claims: list[Claim]) -> None:
        """Those of their slots, and of every slot that was or may now be replayed with one."""
        for entry in (self.entry(claim) for claim in claims if not claim.item):
            relation, slots = self.relations.get(entry.slot.relation), {entry.slot}
            if relation.acyclic and not relation.orders:
                self._cycle_groups.pop(relation.name, None)
                slots.update(slot for slot in self._timelines if slot.relation == relation.name)
            elif relation.name in self.relations.ontology.date_ordered:
                ends = (entry.slot.holder, entry.key)
                slots.update(*(self._ordered_by.get(end, ()) for end in ends))
            while slots:
                slot = slots.pop()
                self._timelines.pop(slot, None)
                slots.update(self._replayed_with.pop(slot, ()))

    def timeline(self, slot: Slot) -> Timeline:
        if slot not in self._timelines:
            group = self._constrained_with(slot, self.relations.get(slot.relation))
            relations = {member: self.relations.get(member.relation) for member in group or [slot]}
            entries = [entry for member in relations for entry in self._slot_entries(member)]
            if group:
                entries.sort(key=lambda entry: entry.claim.order)
                self._replayed_with |= dict.fromkeys(group, group)
            self._timelines |= self._folder.timelines(relations, entries, constrained=bool(group))
        return self._timelines[slot]

    def current(self, holder: str, relation: str, at: float) -> list[Fact]:
        slot = Slot(self.relations.get(relation).name, self.entities.canonical(holder))
        return self.timeline(slot).at(at)

    def owners(self, entity: str, at: float) -> list[Fact]:
        """The facts that say who answers for an entity: its owners, managers and assignees."""
        entity = self.entities.canonical(entity)
        return [
            fact
            for slot in self.slots_held(entity)
            if self.relations.get(slot.relation).family == RESPONSIBILITY
            for fact in self.timeline(slot).at(at)
        ]

    def slots_of(self, entity: str) -> list[Slot]:
        """The slots that an entity holds, or has been named as a value of."""
        return list(self._entries_naming(self.entities.canonical(entity)))

    def slots_held(self, entity: str) -> list[Slot]:
        """They cost nothing for the claims that name it as a value, however many those are."""
        entity = self.entities.canonical(entity)
        return [slot for slot in self._entries_held(entity) if slot.holder == entity]

    def slots_lately_naming(
        self, entities: list[str], most: int, now: float
    ) -> dict[str, list[Slot]]:
        """Those of the last claims with each entity as their value, the oldest first."""
        if self._is_any_turned():
            return {entity: self.slots_of(entity) for entity in entities}
        guids = {guid: entity for entity in entities for guid in self.entities.guids(entity)}
        found: dict[str, list[Claim]] = {entity: [] for entity in entities}
        for guid, claims in self.records.newest("held", guids, most, now).items():
            found[guids[guid]] += claims
        return {
            entity: [self.entry(c).slot for c in sorted(claims, key=lambda claim: claim.order)]
            for entity, claims in found.items()
        }

    def facts_about(self, entity: str) -> list[Fact]:
        """The facts with this entity at either end, in every state."""
        entity = self.entities.canonical(entity)
        slots = self.slots_of(entity)
        self.expect_slots(slots)
        return [
            fact
            for slot in slots
            for fact in self.timeline(slot).facts
            if entity in (slot.holder, fact.key)
        ]

    def facts_from(self, message_id: str) -> list[Fact]:
        return [
            fact
            for slot in self._slots_from(message_id)
            for fact in self.timeline(slot).facts
            if any(claim.message_id == message_id for claim in fact.sources)
        ]

    def conflicts_from(self, message_id: str) -> list[Conflict]:
        return [
            conflict
            for slot in self._slots_from(message_id)
            for conflict in self.timeline(slot).conflicts
            if conflict.claim.message_id == message_id
        ]

    def displaced_by(self, message_id: str) -> list[Conflict]:
        """The questions that a message raises about others, said after it but read before."""
        slots = {
            member
            for slot in self._slots_from(message_id)
            for member in self._constrained_with(slot, self.relations.get(slot.relation)) or [slot]
        }
        return [
            conflict
            for slot in sorted(slots)
            for conflict in self.timeline(slot).conflicts
            if conflict.kind in (ConflictKind.CARDINALITY, ConflictKind.LOGICAL)
            and conflict.claim.message_id != message_id
            and any(message_id in fact.message_ids for fact in conflict.against)
        ]

    def facts_of(self, relation: str, since: float = -math.inf) -> list[Fact]:
        """Every fact of one relation, in every state.

        With `since`, it may leave out what `core.consistency.spans` says was over by then.
        """
        name = self.relations.get(relation).name
        things = self.records.in_play(name, since) if self._has_spans(name, since) else None
        self.entities.expect(things or ())
        slots = {Slot(name, self.entities.canonical(id_)) for id_ in things or ()}
        wordings = self.relations.wordings().get(name, ()) if things is None else self._rereadings()
        for wording in (each for each in wordings if self.relations.get(each).name == name):
            slots.update(
                self.entry(claim).slot for claim in self.records.claims("relation", wording)
            )
        return self._facts_in(slot for slot in slots if slot.relation == name)

    def slots_in_hand(self, person: str, now: float) -> list[Slot]:
        """Those that may give a person something unfinished to answer for."""
        is_built_in = all(each.family != RESPONSIBILITY for each in self._reread_relations())
        found = [
            self.records.in_play(owned_by(guid), now)
            if is_built_in and self._has_spans(STATUS, now)
            else None
            for guid in self.entities.guids(person)
        ]
        if None in found:
            slots = self.slots_of(person)
        else:
            self.entities.expect(things := set[str]().union(*filter(None, found)))
            slots = [slot for thing in things for slot in self.slots_held(thing)]
        return [s for s in set(slots) if self.relations.get(s.relation).family == RESPONSIBILITY]

    def _has_spans(self, relation: str, since: float) -> bool:
        """They go by the built-in meaning of a status."""
        return (
            since > -math.inf
            and relation in spanned()
            and self.relations.get(STATUS) == spanned()[STATUS]
            and all(each.name != STATUS for each in self._reread_relations())
        )

    def _rereadings(self) -> list[str]:
        if self._reread is None:
            self._reread = self.relations.reread()
        return self._reread

    def _reread_relations(self) -> list[Relation]:
        """Both what those wordings mean here and what they mean by the built-in rules."""
        return [r for w in self._rereadings() for r in (self.relations.get(w), built_in(w)[0])]

    def _is_any_turned(self) -> bool:
        """Whether a claim's holder may not be the end that it is filed under."""
        return any(self.relations.resolve(w)[1] or built_in(w)[1] for w in self._rereadings())

    def all_facts(self) -> list[Fact]:
        messages = self.records.index.claimed("message")
        claims = [claim for id_ in messages for claim in self.claims_from(id_)]
        return self._facts_in({self.entry(claim).slot for claim in claims})

    def expect_messages(self, ids: Iterable[str], *, folded: bool = False) -> None:
        """Their claims will be asked for; and if `folded`, how their facts and items stand."""
        self.records.index.expect("message", ids := list(ids))
        if folded:
            claims = [claim for id_ in ids for claim in self.records.claims("message", id_)]
            self.items.expect(claim.item for claim in claims if claim.item)
            self.expect_slots(self.entry(claim).slot for claim in claims if not claim.item)

    def expect_slots(self, slots: Iterable[Slot]) -> None:
        """They will be folded."""
        slots = [slot for slot in slots if slot not in self._timelines]
        ordered = self.relations.ontology.date_ordered
        tied = (s for s in slots if s.relation in ordered or self.relations.get(s.relation).acyclic)
        self.entities.expect(slot.holder for slot in tied)
        self.entities.expect((slot.holder for slot in slots), "holder")

    def claims_from(self, message_id: str) -> list[Claim]:
        """Its claims of fact. `items.from_message` has the rest."""
        return [claim for claim in self.records.claims("message", message_id) if not claim.item]

    def is_withheld(self, message_id: str) -> bool:
        """Whether a message may not serve as evidence: its claim is held, or was forgotten."""
        if not (stated := self.records.index.claims("message", message_id)):
            return False
        claims = self.records.claims("message", message_id)
        if len(claims) < len(stated):
            return True
        decided = bool(self.records.decisions("message", message_id))
        return decided and any(
            self.items.is_retracted(c) if c.item else self._is_retracted(self.entry(c))
            for c in claims
        )

    def is_superseded(self, message_id: str, at: float) -> bool:
        """Whether something that a message stated was since replaced, dismissed or rejected."""
        facts = self.facts_from(message_id)
        over = {(f.slot, f.key) for f in facts if _is_over(f, at)}
        return bool(over and over - {(f.slot, f.key) for f in facts if not _is_over(f, at)})

    def entry(self, claim: Claim) -> Entry:
        relation, inverted = self.relations.of_claim(claim)
        holder, value = (claim.object, claim.subject) if inverted else (claim.subject, claim.object)
        slot = Slot(relation.name, self.entities.resolve(holder))
        key = self.value_key(relation, value)
        return Entry(claim, slot, key, value, linked=self.linked_to(claim.author))

    def linked_to(self, account: str) -> tuple[str, ...]:
        """The same person's other accounts."""
        person = self._people.get(account)
        return person.linked if person else ()

    def value_key(self, relation: Relation, value: Term) -> str:
        if value.kind is TermKind.ENTITY:
            return self.entities.resolve(value)
        if value.kind is TermKind.TEXT:
            # A name is the same value whether a reasoner took it for an entity or for text.
            return self.entities.canonical(entity_id(self.namespace, relation.text_key(value.text)))
        return derived_id(value.kind, value.text)

    def locate(self, ref: FactRef) -> tuple[Slot, str]:
        """The slot and the value key that a decision's reference reads as today."""
        relation, inverted = self.relations.resolve(ref.relation)
        holder, key = self.entities.canonical(ref.holder), self.entities.canonical(ref.value)
        return (
            (Slot(relation.name, key), holder) if inverted else (Slot(relation.name, holder), key)
        )

    def find(self, ref: FactRef) -> Fact | None:
        """The fact that a reference points at, unless its messages no longer state it."""
        slot, key = self.locate(ref)
        facts = [
            fact
            for fact in self.timeline(slot).facts
            if fact.key == key and not set(fact.message_ids).isdisjoint(ref.message_ids)
        ]
        return facts[-1] if facts else None

    def _facts_in(self, slots: Iterable[Slot]) -> list[Fact]:
        ordered = sorted(slots)
        self.expect_slots(ordered)
        return [fact for slot in ordered for fact in self.timeline(slot).facts]

    def _slots_from(self, message_id: str) -> list[Slot]:
        return list(dict.fromkeys(self.entry(c).slot for c in self.claims_from(message_id)))

    def _entries_naming(self, entity: str) -> dict[Slot, list[Entry]]:
        if entity not in self._entries:
            self._entries[entity] = _by_slot(map(self.entry, self.entities.claims(entity)))
        return self._entries[entity]

    def _entries_held(self, holder: str) -> dict[Slot, list[Entry]]:
        """Those of its own slots, and perhaps of others."""
        if holder in self._entries or self._is_any_turned():
            return self._entries_naming(holder)
        if holder not in self._held:
            guids = self.entities.guids(holder)
            said = {c.order: c for guid in guids for c in self.records.claims("holder", guid)}
            self._held[holder] = _by_slot(self.entry(said[order]) for order in sorted(said))
        return self._held[holder]

    def _slot_entries(self, slot: Slot) -> list[Entry]:
        """A slot's claims with people's decisions applied, in the order said."""
        stated = self._entries_held(slot.holder).get(slot, [])
        keys = {entry.key for entry in stated}
        entries, endings = [], {}
        for entry in stated:
            if not self.records.index.decisions("message", entry.claim.message_id):
                entries.append(entry)
            elif not self._is_retracted(entry):
                entries.append(entry._replace(verdict=self._verdict(entry, keys)))
                for decision in self._about(entry, DecisionKind.CONFIRM):
                    if decision.answer == "no":
                        endings[decision.id] = _ending(entry, decision)
        if endings:
            entries = sorted([*entries, *endings.values()], key=lambda entry: entry.claim.order)
        return entries

    def _about(self, entry: Entry, kind: DecisionKind) -> list[Decision]:
        """The answered decisions whose first fact is this entry's."""
        decisions = self.records.answered("message", entry.claim.message_id, kind)
        return [d for d in decisions if d.facts and self._points_at(d.facts[0], entry)]

    def _verdict(self, entry: Entry, stated_keys: set[str]) -> str | None:
        verdicts = [
            decision.answer
            for decision in self._about(entry, DecisionKind.CARDINALITY)
            # It lapses when every value that it was weighed against is gone.
            if any(self.locate(ref)[1] in stated_keys for ref in decision.facts[1:])
        ]
        return verdicts[-1] if verdicts else None

    def _is_retracted(self, entry: Entry) -> bool:
        for decision in self.records.decisions("message", entry.claim.message_id):
            if any(self._points_at(ref, entry) for ref in _retracted_by(decision)):
                return True
        return False

    def _points_at(self, ref: FactRef, entry: Entry) -> bool:
        slot, key = self.locate(ref)
        if entry.claim.message_id not in ref.message_ids:
            return False
        if (slot.holder, key) != (entry.slot.holder, entry.key):
            return False
        # Another reasoner may read the same words as a sibling relation.
        named, stated = self.relations.get(slot.relation), self.relations.get(entry.slot.relation)
        return named.name == stated.name or (bool(named.family) and named.family == stated.family)

    def _constrained_with(self, slot: Slot, relation: Relation) -> list[Slot]:
        """The slots that must be replayed together with this one; none if it stands alone."""
        if relation.acyclic and not relation.orders:
            return self._slots_on_cycles(slot)
        group = self._dated_with(slot)
        return sorted(group) if len(group) > 1 or relation.acyclic else []

    def _dated_with(self, slot: Slot) -> set[Slot]:
        """A slot, and all that rules about the order of dates tie to it."""
        if slot.relation not in self.relations.ontology.date_ordered:
            return {slot}
        group = constraints.reach(slot, self._tied_by_dates)
        for member in group:
            for end in self._ends_of(member):
                self._ordered_by.setdefault(end, set()).add(member)
        return group

    def _ends_of(self, slot: Slot) -> set[str]:
        orders = self.relations.get(slot.relation).orders
        links = self._entries_naming(slot.holder).get(slot, ()) if orders else ()
        return {slot.holder, *(entry.key for entry in links)}

    def _tied_by_dates(self, slot: Slot) -> Iterator[Slot]:
        own = self.relations.get(slot.relation)
        for end in self._ends_of(slot):
            for other in self._entries_naming(end):
                its = self.relations.get(other.relation)
                pair = its.name in (*own.not_after, *own.orders) or own.name in its.not_after
                linked = own.name in its.orders or (own.orders and its.name == own.name)
                if linked or (pair and other.holder == end):
                    yield other

    def _slots_on_cycles(self, slot: Slot) -> list[Slot]:
        def links(node: Slot) -> list[Entry]:
            return self._entries_naming(node.holder).get(node, [])

        def ahead(node: Slot) -> list[Slot]:
            named = (entry for entry in links(node) if entry.value.kind is TermKind.ENTITY)
            return [Slot(slot.relation, entry.key) for entry in named]

        def behind(node: Slot) -> list[Slot]:
            return [s for s in self._entries_naming(node.holder) if s.relation == slot.relation]

        groups = self._cycle_groups.setdefault(slot.relation, {})
        if slot not in groups:
            for group in constraints.cycle_groups(slot, ahead, behind, groups):
                groups |= dict.fromkeys(group, sorted(group))
        alone = len(groups[slot]) == 1 and all(entry.key != slot.holder for entry in links(slot))
        return [] if alone else groups[slot]


def _by_slot(entries: Iterable[Entry]) -> dict[Slot, list[Entry]]:
    slots: dict[Slot, list[Entry]] = {}
    for entry in entries:
        slots.setdefault(entry.slot, []).append(entry)
    return slots


def _append(kept: dict[str, dict[Slot, list[Entry]]], entity: str, entry: Entry) -> None:
    """What is kept is replaced, never changed, since drafts share it."""
    slots = kept.pop(entity, None)
    if slots is not None and all(e[-1].claim.order < entry.claim.order for e in slots.values()):
        kept[entity] = slots | {entry.slot: [*slots.get(entry.slot, ()), entry]}


def _is_over(fact: Fact, at: float) -> bool:
    state = fact.state(at)
    replaced = state is State.PAST and fact.ended_by is not None
    return replaced or state in (State.REJECTED, State.DISMISSED)


def _retracted_by(decision: Decision) -> tuple[FactRef, ...]:
    if decision.kind is DecisionKind.FORGET and decision.answer == "yes":
        return decision.facts
    if decision.kind is DecisionKind.LOGICAL and decision.answer is not None:
        return (decision.facts[int(decision.answer) - 1],)
    return ()


def _ending(entry: Entry, decision: Decision) -> Entry:
    """A "no longer true" answer, folded like a denial said at that moment."""
    denial = replace(
        entry.claim,
        negated=True,
        change=True,
        valid_from=None,
        valid_until=None,
        at=decision.answered_at or entry.claim.at,
    )
    return entry._replace(claim=denial)
