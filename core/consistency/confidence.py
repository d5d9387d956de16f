"""How far a fact can be relied on: by its sources, their agreement, and its age.

docs/consistency.md gives the formula. It marks answers and raises questions; it never settles a
conflict.
"""

import math
from dataclasses import dataclass

from core.consistency.facts import Fact
from core.consistency.ontology import Policy
from core.consistency.view import View
from core.model.clock import DAY_S
from core.model.records import Claim, Decision, DecisionKind

DOUBTFUL_BELOW = 0.7
STALE_BELOW = 0.6
_SECOND_HAND = 0.9
_CONFIRMED = 0.95
_CHANGEABLE_HALF_LIFE_S = 180 * DAY_S
_HALF_LIFE_S = 365 * DAY_S
# Time does nothing to these.
_LASTING = frozenset({"birthday", "caused by", "is a"})


@dataclass(frozen=True, slots=True)
class Confidence:
    # What its sources are worth together, and the part of that which its age leaves.
    support: float
    freshness: float
    # When it was last said or confirmed.
    said_at: float

    @property
    def score(self) -> float:
        return self.support * self.freshness

    @property
    def doubtful(self) -> bool:
        return self.support < DOUBTFUL_BELOW

    @property
    def stale(self) -> bool:
        """Age alone would have brought it below the line, had it not been doubtful as well."""
        return max(self.support, DOUBTFUL_BELOW) * self.freshness < STALE_BELOW


def confidence(view: View, fact: Fact, at: float) -> Confidence:
    insiders = _insiders(view, fact)
    words = [(c.author, _trust(c, insiders), c.at) for c in fact.sources]
    words += [(d.answered_by or "", _CONFIRMED, d.answered_at or 0.0) for d in _checks(view, fact)]
    # A person who repeats themselves, from any account, is still one source.
    trust: dict[str, float] = {}
    for account, worth, _ in words:
        person = min((account, *view.linked_to(account)))
        trust[person] = max(worth, trust.get(person, 0.0))
    said_at = max(time for _, _, time in words)
    age_s = max(0.0, at - max(said_at, fact.start))
    support = 1 - math.prod(1 - worth for worth in trust.values())
    return Confidence(support, 0.5 ** (age_s / _half_life_s(view, fact)), said_at)


def _trust(claim: Claim, insiders: set[str]) -> float:
    return claim.confidence * (1.0 if claim.author in insiders else _SECOND_HAND)


def _insiders(view: View, fact: Fact) -> set[str]:
    """The accounts at either end of a fact, and those that answered for its holder."""
    owners = [owner.key for owner in view.owners(fact.slot.holder, fact.sources[-1].at)]
    entities = map(view.entities.get, (fact.slot.holder, fact.key, *owners))
    accounts = {account for entity in entities if entity for account in entity.people}
    return accounts.union(*map(view.linked_to, accounts))


def _checks(view: View, fact: Fact) -> list[Decision]:
    """The "still true" answers about a fact."""
    return [
        decision
        for message_id in fact.message_ids
        for decision in view.records.answered("message", message_id, DecisionKind.CONFIRM)
        if decision.answer == "yes" and view.locate(decision.facts[0]) == (fact.slot, fact.key)
    ]


def _half_life_s(view: View, fact: Fact) -> float:
    relation = view.relations.get(fact.slot.relation)
    if relation.name in _LASTING:
        return math.inf
    return _CHANGEABLE_HALF_LIFE_S if relation.policy is Policy.CHANGEABLE else _HALF_LIFE_S
