"""Fold slots, carrying on from the last fold when claims were only added at the end."""

from collections.abc import Mapping

from core.consistency import constraints
from core.consistency.facts import CardinalityPolicy, Entry, Slot, Timeline
from core.consistency.fold import SlotFold
from core.consistency.ontology import Relation

# Shorter histories are folded afresh faster than they are worth keeping.
WORTH_KEEPING = 16


class Folder:
    """It compares the entries each time, so what it gives never depends on what it has kept."""

    def __init__(self, policy: CardinalityPolicy) -> None:
        self._policy = policy
        self._kept: dict[object, tuple[list[Entry], constraints.Folds]] = {}

    def timelines(
        self, relations: Mapping[Slot, Relation], entries: list[Entry], *, constrained: bool
    ) -> dict[Slot, Timeline]:
        """`entries` are in the order said. Constrained slots are replayed together."""
        key = (constrained, *relations.items())
        done, kept = self._kept.get(key, ([], {}))
        if done and entries[: len(done)] == done and not _splits_message(entries, len(done)):
            folds, rest = {slot: fold.copy() for slot, fold in kept.items()}, entries[len(done) :]
        else:
            folds = {slot: SlotFold(relation, self._policy) for slot, relation in relations.items()}
            rest = entries
        if constrained:
            constraints.replay(folds, rest)
        else:
            for entry in rest:
                folds[entry.slot].apply(entry)
        if len(entries) >= WORTH_KEEPING:
            self._kept[key] = entries, folds
        return {slot: fold.timeline() for slot, fold in folds.items()}


def _splits_message(entries: list[Entry], place: int) -> bool:
    around = entries[place - 1 : place + 1]
    return len(around) == 2 and around[0].claim.message_id == around[1].claim.message_id
