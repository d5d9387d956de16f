"""Whether names end up as the right entities, and what each embedding model would have asked."""

from collections import Counter
from dataclasses import dataclass, field

from core.consistency.entities import Entities, Entity
from core.consistency.handles import named_terms
from core.consistency.index import RecordIndex
from core.learning.entity_resolution import Linker
from core.model.embedder import Embedder
from core.model.records import NO_LOOKALIKE, Claim, Message, Term, TermKind
from core.model.text import name_key
from core.workspace import Workspace
from evals import play

Spellings = set[frozenset[str]]


@dataclass(slots=True)
class Mentions:
    """One script's gold names so far, each with the entity that it rightly became."""

    _seen: list[tuple[Spellings, str]] = field(default_factory=list)

    def score(self, step: play.Step, claims: list[Claim], entities: Entities) -> Counter[str]:
        """Call it once the step's cards are answered."""
        count: Counter[str] = Counter()
        distinct = "identity -> different" in step.expect.get("conflict", [])
        for gold, term in _paired(step.expect.get("fact", []), claims, entities):
            if entity := _entity(term, entities):
                count["mentions"] += 1
                count["mentions right"] += self._is_right(gold, entity, entities, distinct)
        return count

    def _is_right(self, gold: str, entity: Entity, entities: Entities, distinct: bool) -> bool:
        spellings = {frozenset(play.words(spelling)) for spelling in gold.split(" / ")}
        seen = [(names, entities.canonical(id_)) for names, id_ in self._seen]
        if earlier := {id_ for names, id_ in seen if names & spellings}:
            right = entity.id in earlier
        else:
            # The labels may call one thing by a longer and a shorter name, unless they say not.
            shared_with = [names for names, id_ in seen if id_ == entity.id]
            right = any(play.same(gold, name) for name in (entity.name, *entity.aliases)) and (
                not shared_with or (not distinct and _nested(spellings, set().union(*shared_with)))
            )
        if right:
            self._seen.append((spellings, entity.id))
        return right


def _nested(these: Spellings, those: Spellings) -> bool:
    return any(this <= that or that <= this for this in these for that in those)


def _entity(term: Term, entities: Entities) -> Entity | None:
    return entities.get(entities.resolve(term)) if term.kind is TermKind.ENTITY else None


def _paired(golds: list[str], claims: list[Claim], entities: Entities) -> list[tuple[str, Term]]:
    """Gold names beside the terms read for them. A claim pairs with a fact if either end fits."""

    def fits(gold: str, term: Term) -> bool:
        entity = _entity(term, entities)
        return play.same(gold, term.text) or bool(entity and play.same(gold, entity.name))

    candidates = [
        (sum(fits(*end) for end in ends), number, claim.id, ends)
        for number, gold in enumerate(golds)
        for claim in claims
        for terms in ((claim.subject, claim.object), (claim.object, claim.subject))
        for ends in [list(zip(map(str.strip, gold.split("|")[:3:2]), terms, strict=True))]
    ]
    pairs, taken = [], set()
    for fitting, number, claim_id, ends in sorted(candidates, key=lambda found: -found[0]):
        if fitting and taken.isdisjoint((number, claim_id)):
            taken |= {number, claim_id}
            pairs += ends
    return pairs


async def would_ask(
    workspace: Workspace, message: Message, embedder: Embedder, *, by_meaning: bool
) -> int:
    """How many of a message's names this model doubts, given what was known before it."""
    claims = workspace.ledger.index.claims("message", message.id)
    before = RecordIndex(workspace.ledger.index)
    before.set_claims(message.id, [])
    view = workspace.view_from(message.channel).over(before)
    linker = Linker(view, workspace.directory, embedder, message)
    compared = "" if by_meaning else NO_LOOKALIKE
    names = {
        name_key(term.text): Term(term.text, type=term.type, resembles=compared)
        for claim in claims
        for term in named_terms(claim)
    }
    doubts = [(key, (await linker.link(term)).doubt) for key, term in names.items()]
    # As in the product, two names in one message are meant as two things.
    return sum(bool(known) and name_key(known.name) not in set(names) - {k} for k, known in doubts)
