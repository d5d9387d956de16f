"""Which sources an answer may draw on. The product uses them all; evaluations turn them off."""

from dataclasses import dataclass

MOST_TIERS = 4


@dataclass(frozen=True, slots=True)
class Strategy:
    # How many layers of the graph may be walked. With none, no fact is used.
    tiers: int = MOST_TIERS
    messages: bool = True
    # Rank messages by their vectors alone.
    vector_only: bool = False


HYBRID = Strategy()
STRATEGIES = {
    "no-memory": Strategy(tiers=0, messages=False),
    "vector-only": Strategy(tiers=0, vector_only=True),
    "graph-only": Strategy(messages=False),
    "tier-1": Strategy(tiers=1, messages=False),
    "hybrid": HYBRID,
}
