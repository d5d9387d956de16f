"""One audience's facts, read as work: who answers for what, when it is due, what holds it up."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import islice

from core.consistency import statuses
from core.consistency.constraints import reach
from core.consistency.facts import Fact
from core.consistency.ontology import RESPONSIBILITY
from core.consistency.statuses import DEADLINE, DEPENDS_ON, STATUS
from core.consistency.view import View
from core.model.clock import local_time
from core.model.records import TermKind

# What says when a thing will be over, the most telling first.
DATED = (DEADLINE, "end date", "date")
_MOST_THREATS = 5


@dataclass(frozen=True, slots=True)
class Dated:
    day: date
    fact: Fact

    @property
    def thing(self) -> str:
        return self.fact.slot.holder

    @property
    def is_deadline(self) -> bool:
        return self.fact.slot.relation == DEADLINE


@dataclass(frozen=True, slots=True)
class Slip:
    """`cause` will be over only after `threatened` is due, which depends on it through `chain`."""

    threatened: Dated
    chain: tuple[Fact, ...]
    cause: Dated


@dataclass(frozen=True)
class Projects:
    """Things and people go by their entity ids. It keeps what it works out, so use it at once."""

    view: View
    now: float
    zone: str
    _dates: dict[str, Dated | None] = field(default_factory=dict, init=False)
    _status_keys: dict[str, str] = field(default_factory=dict, init=False)

    @cached_property
    def today(self) -> date:
        return local_time(self.now, self.zone).date()

    def name(self, entity: str) -> str:
        return self.view.entities.name(entity)

    def held_by(self, entity: str) -> list[Fact]:
        """Today's facts in an entity's own slots."""
        slots = self.view.slots_held(entity)
        return [fact for slot in slots for fact in self.view.timeline(slot).at(self.now)]

    def naming(self, entity: str) -> list[Fact]:
        """Today's facts that have an entity as their value."""
        facts = self.view.facts_about(entity)
        return [fact for fact in facts if fact.slot.holder != entity and fact.holds(self.now)]

    def in_play(self, relation: str, since: float = math.inf) -> list[Fact]:
        """Today's facts of a relation, less most that were over by now, or by `since`."""
        facts = self.view.facts_of(relation, min(since, self.now))
        return [fact for fact in facts if fact.holds(self.now)]

    def family(self, fact: Fact) -> str:
        return self.view.relations.get(fact.slot.relation).family

    def owners(self, thing: str) -> list[Fact]:
        return self.view.owners(thing, self.now)

    def owned_by(self, person: str) -> list[Fact]:
        return [fact for fact in self.naming(person) if self.family(fact) == RESPONSIBILITY]

    def in_hand(self, person: str) -> list[Fact]:
        """As `owned_by`, for what is not finished."""
        view, person = self.view, self.view.entities.canonical(person)
        slots = (slot for slot in view.slots_in_hand(person, self.now) if slot.holder != person)
        facts = (fact for slot in slots for fact in view.timeline(slot).at(self.now))
        own = (f for f in facts if f.key == person and not self.is_finished(f.slot.holder))
        return sorted(own, key=lambda fact: fact.sources[0].order)

    def status(self, thing: str) -> Fact | None:
        return next(reversed(self.view.current(thing, STATUS, self.now)), None)

    def is_finished(self, thing: str) -> bool:
        return statuses.is_finished(self._status_key(thing))

    def is_stuck(self, thing: str) -> bool:
        return statuses.is_stuck(self._status_key(thing))

    def is_late(self, thing: str) -> bool:
        dated = self.date_of(thing)
        overdue = dated is not None and dated.is_deadline and dated.day < self.today
        return overdue or statuses.is_late(self._status_key(thing))

    def date_of(self, thing: str) -> Dated | None:
        """When a thing will be over, unless it is already."""
        if thing not in self._dates:
            names = () if self.is_finished(thing) else DATED
            facts = (fact for name in names for fact in self.view.current(thing, name, self.now))
            dates = (Dated(day, fact) for fact in facts if (day := day_of(fact)))
            self._dates[thing] = next(dates, None)
        return self._dates[thing]

    def dates(self, things: Iterable[str] | None = None) -> list[Dated]:
        """The earliest first. Of these things, or else of all that is to come or overdue."""
        if things is None:
            things = (fact.slot.holder for name in DATED for fact in self.in_play(name))
        self.view.entities.expect(things := set(things))
        found = filter(None, map(self.date_of, things))
        return sorted(found, key=lambda dated: (dated.day, self.name(dated.thing)))

    def overdue(self) -> list[Dated]:
        """The latest first, since long-forgotten deadlines matter least."""
        return [d for d in reversed(self.dates()) if d.is_deadline and d.day < self.today]

    def needs(self, thing: str) -> list[Fact]:
        return self.view.current(thing, DEPENDS_ON, self.now)

    def needed_by(self, thing: str) -> list[Fact]:
        slots = (slot for slot in self.view.slots_of(thing) if slot.relation == DEPENDS_ON)
        return [
            f for slot in slots for f in self.view.timeline(slot).at(self.now) if f.key == thing
        ]

    def is_in_trouble(self, thing: str) -> bool:
        return self.is_stuck(thing) or self.is_late(thing)

    def blocked(self) -> list[Fact]:
        """Statuses that say so, and dependencies on what is stuck or late."""
        stuck = [fact for fact in self.in_play(STATUS) if self.is_stuck(fact.slot.holder)]
        return stuck + [link for link in self.waiting() if self.is_in_trouble(link.key)]

    def waiting(self) -> list[Fact]:
        """The dependencies with neither end finished."""
        links = self.in_play(DEPENDS_ON)
        self.view.entities.expect(link.key for link in links)
        return [f for f in links if not any(map(self.is_finished, (f.slot.holder, f.key)))]

    def slips(self, things: Iterable[str]) -> list[Slip]:
        """For each of these that is still to come, the nearest dependencies that end too late."""
        coming = [dated for dated in self.dates(things) if dated.day >= self.today]
        ends = self._last_days(dated.thing for dated in coming)
        threats = (islice(self._threats_to(dated, ends), _MOST_THREATS) for dated in coming)
        return [slip for slips in threats for slip in slips]

    def with_dependants(self, things: Iterable[str]) -> set[str]:
        """These things, and all that depends on them at any remove."""
        found = set(things)
        frontier = list(found)
        while frontier:
            fresh = {link.slot.holder for link in self.needed_by(frontier.pop())} - found
            found |= fresh
            frontier += fresh
        return found

    def _last_days(self, things: Iterable[str]) -> dict[str, date]:
        """For these and all that they wait on: the latest day of a thing or of what it waits on."""
        frontier = list(things)
        waiters: dict[str, list[str]] = {thing: [] for thing in frontier}
        while frontier:
            thing = frontier.pop()
            for link in self.needs(thing):
                if not self.is_finished(link.key):
                    frontier += [link.key] * (link.key not in waiters)
                    waiters.setdefault(link.key, []).append(thing)
        ends: dict[str, date] = {}

        def onward(thing: str) -> list[str]:
            return [waiter for waiter in waiters[thing] if waiter not in ends]

        for dated in reversed(self.dates(waiters)):
            if dated.thing not in ends:
                ends |= dict.fromkeys(reach(dated.thing, onward), dated.day)
        return ends

    def _threats_to(self, threatened: Dated, ends: dict[str, date]) -> Iterable[Slip]:
        seen = {threatened.thing}
        chains = deque[tuple[Fact, ...]]((link,) for link in self.needs(threatened.thing))
        while chains:
            chain = chains.popleft()
            thing = chain[-1].key
            if thing in seen or ends.get(thing, date.min) <= threatened.day:
                continue
            seen.add(thing)
            cause = self.date_of(thing)
            if cause and cause.day > threatened.day:
                yield Slip(threatened, chain, cause)
            else:
                chains += ((*chain, link) for link in self.needs(thing))

    def _status_key(self, thing: str) -> str:
        if thing not in self._status_keys:
            status, relation = self.status(thing), self.view.relations.get(STATUS)
            key = statuses.status_key(relation, status.value.text) if status else ""
            self._status_keys[thing] = key
        return self._status_keys[thing]


def day_of(fact: Fact) -> date | None:
    """None for a value that is no calendar day, such as "after the audit" or a birthday."""
    try:
        return (
            date.fromisoformat(fact.value.text[:10]) if fact.value.kind is TermKind.DATE else None
        )
    except ValueError:
        return None
