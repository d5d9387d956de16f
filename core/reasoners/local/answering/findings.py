"""Turn the best chains into an answer: one value, a list, or a choice between entities."""

from collections.abc import Iterable, Sequence

from core.consistency.facts import State
from core.consistency.wording import show_term
from core.model.records import TermKind
from core.model.text import listed
from core.reasoners.interface import Composition
from core.reasoners.local.answering.matching import Matcher
from core.reasoners.local.answering.paths import Chain
from core.reasoners.local.answering.web import Edge

_TIE = 0.02
_SAME_LIST = 0.2


def best_of(chains: Sequence[Chain]) -> list[Chain]:
    """The best chain, and those that give other values of the same list."""
    if not chains:
        return []
    best = chains[0]
    kept = {best.answer: best}
    for chain in chains[1:]:
        if chain.answer not in kept and _stands_beside(chain, best):
            kept[chain.answer] = chain
    views = [c for c in chains if c.last.is_opinion and c not in kept.values()]
    same_words = [c for c in views if c.answer in kept and _stands_beside(c, best)]
    return sorted([*kept.values(), *same_words], key=lambda c: (c.last.said_at, c.last.position))


def _stands_beside(chain: Chain, best: Chain) -> bool:
    if len(chain.edges) != len(best.edges):
        return False
    gap = chain.cost - best.cost
    same_way = chain.nodes[:-1] == best.nodes[:-1]
    if [edge.name for edge in chain.edges] == [edge.name for edge in best.edges]:
        states = {edge.fact.state for edge in (chain.last, best.last) if edge.fact}
        return len(states) < 2 and gap <= (
            _SAME_LIST if same_way and best.last.takes_many and not best.last.is_opinion else _TIE
        )
    from_value = best.answer is best.last.holder and chain.answer is chain.last.holder
    are_lists = from_value or (chain.last.takes_many and best.last.takes_many)
    return are_lists and gap <= _SAME_LIST / 2 and same_way


def ambiguity(chains: Sequence[Chain], matcher: Matcher) -> Composition | None:
    """A question back, when the same words fit several entities and their answers differ."""
    best = chains[0]
    naming = matcher.namings.get(best.nodes[0])
    if best.nodes[0].kind is not TermKind.ENTITY or (naming and naming.whole):
        return None
    words = [matcher.ask.words[n] for n in sorted(naming.words)] if naming else []
    if any(word.text.endswith("s") or word.focus for word in words):
        return None
    rivals = [
        chain
        for chain in chains
        if chain.cost - best.cost <= (_SAME_LIST / 2 if words else _TIE)
        and chain.nodes[0].kind is TermKind.ENTITY
        and getattr(matcher.namings.get(chain.nodes[0]), "words", None) == (naming and naming.words)
    ]
    starts = {chain.nodes[0].name: chain.answer for chain in reversed(rivals)}
    if len(set(starts.values())) < 2 or (not words and _asks_for_all(matcher, best)):
        return None
    earlier = matcher.earlier_subjects
    if any(name in earlier for name in starts):
        return None
    written = matcher.ask.text[words[0].start : words[-1].end] if words else ""
    return Composition(False, ambiguous_name=written, candidates=tuple(sorted(starts)))


def _asks_for_all(matcher: Matcher, best: Chain) -> bool:
    is_plural = not {"are", "were", "many"}.isdisjoint(matcher.ask.tokens)
    return is_plural or (len(best.edges) == 1 and best.last.takes_many)


def composed(chains: Sequence[Chain], text: str = "", values: Iterable[str] = ()) -> Composition:
    """With no text or values given, those of the chains' last edges."""
    leading = [e for chain in chains for e in (*chain.edges[:-1], chain.aside) if e]
    return citing(
        [*leading, *(chain.last for chain in chains)],
        text or stated(chains),
        tuple(values) or tuple(chain.answer.name for chain in chains),
    )


def citing(edges: Sequence[Edge], text: str, values: Iterable[str]) -> Composition:
    return Composition(
        True,
        text,
        tuple(dict.fromkeys(values)),
        facts=tuple(dict.fromkeys(edge.position for edge in edges if edge.fact)),
    )


def stated(chains: Sequence[Chain]) -> str:
    """The answer comes first. The facts behind it follow as its sources."""
    last = chains[0].last
    if last.is_opinion:
        return " ".join(f"{c.last.author.name} thinks {sentence_of(c.last)}." for c in chains)
    values = listed([show_term(chain.answer.term) for chain in chains])
    is_current = last.fact is not None and last.fact.state == State.CURRENT
    leads = len(chains) == 1 and is_current and sentence_of(last).startswith(values)
    return capitalised(f"{sentence_of(last) if leads else values}.")


def sentence_of(edge: Edge) -> str:
    assert edge.relation and edge.fact
    return edge.relation.sentence(edge.holder.name, show_term(edge.fact.value))


def capitalised(text: str) -> str:
    """Unless it starts with an address or a name such as `sync_job` or iOS."""
    first = text.partition(" ")[0].rstrip(".,")
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
