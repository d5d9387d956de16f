"""What the fold takes in and gives out."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from core.model.records import Claim, FactRef, Term

FOREVER = math.inf


class Slot(NamedTuple):
    """A relation and its single-valued end, after inverses and merges."""

    relation: str
    holder: str


class Entry(NamedTuple):
    """A claim turned to face its slot. `key` is equal for values that mean the same."""

    claim: Claim
    slot: Slot
    key: str
    value: Term
    # A person's answer to the cardinality question that this claim raised.
    verdict: str | None = None
    # The author's other accounts.
    linked: tuple[str, ...] = ()


class State(StrEnum):
    CURRENT = "current"
    PAST = "past"
    FUTURE = "future"
    PENDING = "pending"
    UNCERTAIN = "uncertain"
    HYPOTHETICAL = "hypothetical"
    NEGATED = "negated"
    REJECTED = "rejected"
    DISMISSED = "dismissed"


class Fact(NamedTuple):
    """One value's stretch in a slot. For an entity value, `key` is the entity's id.

    It holds from `start` up to `end`. The two are equal for a past value with no known dates.
    """

    slot: Slot
    key: str
    value: Term
    # CURRENT stands for any accepted value: `state` tells past and future apart.
    standing: State
    start: float
    end: float
    sources: tuple[Claim, ...]
    # The claim that ended it. Its `learned_at` is when Cairn learned of the end.
    ended_by: Claim | None = None
    # What a pending value competes with, or the chain that disproves a rejected one.
    against: tuple["Fact", ...] = ()

    @property
    def accepted(self) -> bool:
        return self.standing is State.CURRENT

    def holds(self, at: float) -> bool:
        return self.accepted and self.start <= at < self.end

    def state(self, at: float) -> State:
        if not self.accepted:
            lapsed = self.end <= at and self.standing is not State.REJECTED
            return State.DISMISSED if lapsed else self.standing
        if self.end <= at:
            return State.PAST
        return State.FUTURE if at < self.start else State.CURRENT

    @property
    def message_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(claim.message_id for claim in self.sources))

    @property
    def ref(self) -> FactRef:
        return FactRef(self.slot.relation, self.slot.holder, self.key, self.message_ids)


class ConflictKind(StrEnum):
    """In the order that they are reported."""

    TEMPORAL = "temporal"
    CARDINALITY = "cardinality"
    IDENTITY = "identity"
    LOGICAL = "logical"
    PERSPECTIVAL = "perspectival"


class Conflict(NamedTuple):
    """What `claim` met when it was folded: `fact` is its own, `against` are the others."""

    kind: ConflictKind
    claim: Claim
    fact: Fact
    against: tuple[Fact, ...]


@dataclass(frozen=True, slots=True)
class Timeline:
    facts: tuple[Fact, ...]
    conflicts: tuple[Conflict, ...]
    # People said that this single-valued slot holds several values.
    freed: bool

    def at(self, time: float) -> list[Fact]:
        return [fact for fact in self.facts if fact.holds(time)]


class CardinalityPolicy(StrEnum):
    """What a workspace does with a second value in a single-valued slot."""

    ASK = "ask"
    NEWEST_WINS = "newest-wins"
    KEEP_ALL = "keep-all"
