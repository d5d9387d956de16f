"""Review the ontology: find relations that are another's wording, or have the wrong policy."""

from collections import Counter
from collections.abc import Iterator

from core.consistency.ontology import Policy, Relation, default_relations
from core.model.text import name_key
from core.reasoners.interface import OntologyProposal, RelationUse
from core.reasoners.local.answering.meaning import GRAMMAR_WORDS, PREPOSITIONS, roots

# Fewer examples than this may agree by chance.
_LEAST_EXAMPLES = 2


def review(uses: tuple[RelationUse, ...]) -> list[OntologyProposal]:
    """Only what the facts or the spelling bear out: a person is asked about each proposal."""
    defaults = {relation.name for relation in default_relations()}
    ranked = sorted(uses, key=lambda u: (u.relation.name not in defaults, -len(u.examples)))
    proposals = []
    for position, use in enumerate(ranked):
        merges = () if use.relation.name in defaults else _merges(use, ranked[:position])
        if proposal := next(iter(merges), None) or _policy(use):
            proposals.append(proposal)
    return proposals


def _merges(use: RelationUse, better_known: list[RelationUse]) -> Iterator[OntologyProposal]:
    pairs = _pairs(use)
    for other in better_known:
        theirs = _pairs(other)
        alike, turned = len(pairs & theirs), len({(b, a) for a, b in pairs} & theirs)
        if max(alike, turned) >= max(_LEAST_EXAMPLES, len(pairs) / 2):
            yield OntologyProposal(use.relation.name, other.relation.name, inverse=turned > alike)
        elif _same_words(use.relation, other.relation):
            inverse = _starts_from_the_doer(use.relation) != _starts_from_the_doer(other.relation)
            yield OntologyProposal(use.relation.name, other.relation.name, inverse=inverse)


def _policy(use: RelationUse) -> OntologyProposal | None:
    """A single-valued relation that keeps holding several values is many-valued."""
    held = Counter(holder for holder, _ in _pairs(use))
    crowded = sum(count > 1 for count in held.values())
    if use.relation.policy is Policy.SINGLE and crowded >= max(_LEAST_EXAMPLES, len(held) / 2):
        return OntologyProposal(use.relation.name, policy=Policy.MANY.value)
    return None


def _pairs(use: RelationUse) -> set[tuple[str, str]]:
    return {(name_key(holder), name_key(value)) for holder, value in use.examples}


def _same_words(one: Relation, other: Relation) -> bool:
    """ "Supplies" and "supplied by" are, but "works at" and "works with" are not."""
    words = [name_key(relation.name).split() for relation in (one, other)]
    links = [{w for w in each if w in PREPOSITIONS} - {"by", "of"} for each in words]
    ours, theirs = ([w for w in each if w not in GRAMMAR_WORDS] for each in words)
    return (
        links[0] == links[1]
        and 0 < len(ours) == len(theirs)
        and all(roots(a) & roots(b) for a, b in zip(ours, theirs, strict=True))
    )


def _starts_from_the_doer(relation: Relation) -> bool:
    """True of "supplies" and "supplier of"; false of "supplied by" and "supplier"."""
    words = name_key(relation.name).split()
    return words[-1] != "by" and (
        words[-1] == "of" or any(w.endswith(("s", "ing", "ed")) for w in words)
    )
