"""Vector evidence about identity: what an entity's context is like, and which words are close."""

import numpy as np

from core.consistency.entities import Entity
from core.consistency.view import View
from core.model.embedder import Embedder
from core.search.embedding import embed

_CONTEXT_CLAIMS = 8
# Unrelated nouns. Models differ widely in what they score two strangers, so closeness is measured
# against these and not against a fixed cosine.
_STRANGERS = (
    *("window", "river", "contract", "teacher", "engine", "holiday", "garden", "invoice"),
    *("meeting", "report", "kitchen", "market", "camera", "bridge", "lesson", "budget"),
    *("ticket", "doctor", "website", "warehouse", "concert", "machine", "letter", "team"),
)
# Chosen on the name pairs of the open dialogues, with the default embedding model.
_CLOSE_DEVIATIONS = 0.9


async def rank(
    embedder: Embedder, view: View, name: str, said: str, entities: list[Entity]
) -> list[Entity]:
    """The candidates by how like their context is to that of the new name, the likest first."""
    if len(entities) < 2:
        return entities
    vectors = await embed(embedder, [f"{name}: {said}", *(_context(view, e) for e in entities)])
    return [entities[place] for place in np.argsort(-(vectors[1:] @ vectors[0]), kind="stable")]


async def mean_nearly_the_same(embedder: Embedder, pairs: list[tuple[str, str]]) -> list[bool]:
    if not pairs:
        return []
    words = list(dict.fromkeys([*_STRANGERS, *(word for pair in pairs for word in pair)]))
    vectors = dict(zip(words, await embed(embedder, words, queries=True), strict=True))

    def deviations(word: str, other: str) -> float:
        usual = [vectors[word] @ vectors[s] for s in _STRANGERS if s not in (word, other)]
        return float((vectors[word] @ vectors[other] - np.mean(usual)) / (np.std(usual) + 1e-9))

    return [(deviations(a, b) + deviations(b, a)) / 2 >= _CLOSE_DEVIATIONS for a, b in pairs]


def _context(view: View, entity: Entity) -> str:
    claims = view.entities.claims(entity.id)[-_CONTEXT_CLAIMS:]
    said = ". ".join(f"{c.subject.text} {c.relation} {c.object.text}" for c in claims)
    return f"{entity.name}: {said}"
