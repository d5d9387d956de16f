"""Walk the graph outward from a question's entities, one layer at a time."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import combinations
from operator import itemgetter

from core.consistency.facts import Fact, Slot, State
from core.memory.memory import Memory
from core.model.records import TermKind

# An entity that is only passed through gives no more slots than this.
HUB_SLOTS = 15
# Of the claims that point at it, only the last so many are looked at. If there are as many, no
# one of them is likely to be meant, and a few stand for all.
_HUB_CLAIMS, _CROWD_SLOTS = 20, 4
# The same, for an entity that the question names.
_NAMED_SLOTS, _NAMED_CLAIMS = 80, 100
_SLOT_FACTS = 40
_LAYER_ENTITIES = 20
_LONGEST_PATH = 3
_MOST_PATH_ENDS = 4
# The share of an entity's score that its fact gets, by whether the question names the relation.
_ASKED, _UNASKED = 0.95, 0.75

FactId = tuple[Slot, str, float, State]


def fact_id(fact: Fact) -> FactId:
    return fact.slot, fact.key, fact.start, fact.standing


class Walk:
    """Each fact scores less than the one that led to it, so a budget never cuts a path's middle."""

    def __init__(self, memory: Memory, question: str, now: float, most_facts: int) -> None:
        """Whatever can't be among the best `most_facts` is left unread."""
        self._view, self._stems = memory.view, memory.store.language.stems
        self._wanted = self._stems(question)
        self._now = now
        self._facts: dict[FactId, tuple[float, Fact]] = {}
        # A heap of the best scores that facts were first taken with.
        self._best_scores = [0.0] * most_facts
        self._visited: set[str] = set()
        self._frontier: dict[str, float] = {}
        self._asked: dict[str, bool] = {}

    def ranked(self) -> list[Fact]:
        return [fact for _, fact in sorted(self._facts.values(), key=itemgetter(0), reverse=True)]

    def start(self, links: dict[str, float]) -> None:
        """Take these entities' facts, and the paths between them."""
        view = self._view
        known = filter(None, map(view.entities.get, links))
        hubs = [entity.id for entity in known if entity.mention_count > _NAMED_CLAIMS]
        around = self._around(hubs, _NAMED_CLAIMS, _NAMED_SLOTS)
        view.entities.expect(entity for entity in links if entity not in around)
        for entity, strength in links.items():
            slots = around[entity] if entity in around else view.slots_of(entity)
            self._visit(entity, strength, slots, _NAMED_SLOTS)
        sure = [entity for entity, strength in links.items() if strength == 1][:_MOST_PATH_ENDS]
        for one, other in combinations(sure, 2):
            self.add(self._path(one, other), 0.9)

    def add(self, facts: Iterable[Fact], score: float) -> None:
        """Take facts that were found another way, and widen from their ends next."""
        for fact in facts:
            self._take(fact, score)

    def widen(self) -> bool:
        """Take one more layer. False when there is none."""
        waiting = {e: score for e, score in self._frontier.items() if e not in self._visited}
        self._frontier = {}
        layer = sorted(waiting, key=lambda e: -waiting[e])[:_LAYER_ENTITIES]
        for entity, slots in self._around(
            [e for e in layer if self._is_worth_it(waiting[e])]
        ).items():
            self._visit(entity, waiting[entity], slots, HUB_SLOTS)
        return bool(waiting)

    def _is_worth_it(self, score: float) -> bool:
        return score * _ASKED > self._best_scores[0]

    def _visit(self, entity: str, score: float, around: list[Slot], most_slots: int) -> None:
        if not self._is_worth_it(score):
            return
        self._visited.add(entity)
        slots, timeline = self._best(entity, around, most_slots), self._view.timeline
        self._view.expect_slots(slots)
        # Of many things that point at a hub, each is unlikely to be the one that is meant.
        crowd = max(1.0, sum(slot.holder != entity for slot in slots) / 3)
        inward = 0.9 / crowd**0.25
        for slot in slots:
            weight = _ASKED if self._is_asked(slot.relation) else _UNASKED
            weight *= 1 if slot.holder == entity else inward
            if score * weight <= self._best_scores[0]:
                continue
            facts: Sequence[Fact] = timeline(slot).facts
            if slot.holder != entity:
                facts = [fact for fact in facts if fact.key == entity]
            if len(facts) > 1:
                facts = sorted(facts, key=lambda fact: (not fact.holds(self._now), -fact.start))
            for fact in facts[:_SLOT_FACTS]:
                self._take(fact, score * weight)

    def _around(
        self, entities: list[str], most_claims: int = _HUB_CLAIMS, most_slots: int = HUB_SLOTS
    ) -> dict[str, list[Slot]]:
        """Their own slots, and the last to point at them. Those likely to be read come together."""
        view = self._view
        view.entities.expect(entities, "holder")
        inward = view.slots_lately_naming(entities, most_claims, self._now)
        if most_slots == HUB_SLOTS:
            crowded = (e for e in entities if len(inward[e]) >= most_claims)
            inward |= {e: self._best(e, inward[e], _CROWD_SLOTS)[::-1] for e in crowded}
        around = {e: list(dict.fromkeys([*view.slots_held(e), *inward[e]])) for e in entities}
        view.expect_slots(s for e in entities for s in self._best(e, around[e], most_slots))
        return around

    def _best(self, entity: str, slots: list[Slot], limit: int) -> list[Slot]:
        """Those that the question's words name, then the entity's own, then the newest."""

        def rank(slot: Slot) -> tuple[bool, bool]:
            return self._is_asked(slot.relation), slot.holder == entity

        return sorted(slots, key=rank)[::-1][:limit]

    def _take(self, fact: Fact, score: float) -> None:
        current = fact.holds(self._now)
        score *= 1 if current else 0.8
        id_ = fact_id(fact)
        if id_ not in self._facts:
            heapq.heappushpop(self._best_scores, score)
        if score > self._facts.get(id_, (0, fact))[0]:
            self._facts[id_] = score, fact
        onward = score if current else score / 2
        for end in _ends(fact):
            if onward > self._frontier.get(end, -1):
                self._frontier[end] = onward

    def _is_asked(self, relation: str) -> bool:
        if relation not in self._asked:
            known = self._view.relations.get(relation)
            words = self._stems(" ".join((known.name, *known.synonyms, *known.inverses)))
            self._asked[relation] = not self._wanted.isdisjoint(words)
        return self._asked[relation]

    def _path(self, start: str, goal: str) -> list[Fact]:
        """A shortest chain of current facts between two entities."""
        paths: dict[str, list[Fact]] = {start: []}
        layer = [start]
        for _ in range(_LONGEST_PATH):
            reached = {
                end: [*paths[entity], fact]
                for entity, slots in self._around(layer[:_LAYER_ENTITIES]).items()
                for slot in self._best(entity, slots, HUB_SLOTS)
                for fact in self._view.timeline(slot).at(self._now)[:_SLOT_FACTS]
                for end in _ends(fact)
                if entity in _ends(fact) and end not in paths
            }
            if goal in reached:
                return reached[goal]
            paths |= reached
            layer = list(reached)
        return []


def _ends(fact: Fact) -> tuple[str, ...]:
    named = fact.value.kind is TermKind.ENTITY
    return (fact.slot.holder, fact.key) if named else (fact.slot.holder,)
