"""Whether a reply puts its sources' names together as their facts do."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

import regex

from core.consistency.constraints import reach
from core.model.records import TermKind
from core.reasoners.checking.languages import UNSPACED, folded
from core.reasoners.interface import KnownEntity, KnownFact

_SENTENCE_END = regex.compile(r"[.!?;](?:\s|$)|[\n。]")


def crossed(
    text: str, stated: Sequence[KnownFact], known: Sequence[KnownFact]
) -> list[tuple[str, str]]:
    """Each holder to which `text` gives the value that a fact `stated` beside it gives another.

    A pair that the `known` facts link, by any chain, stands.
    """
    named = [fact for fact in stated if fact.value.kind is TermKind.ENTITY]
    ends = {name for fact in named for name in (fact.holder, fact.value.text)}
    together = {pair for part in _SENTENCE_END.split(text) for pair in _pairs(part, ends)}
    return list(
        dict.fromkeys(
            (one.holder, other.value.text)
            for one, other in permutations(named, 2)
            if one.relation == other.relation
            if frozenset((one.holder, other.value.text)) in together
            # Whoever said it may be named as its source.
            if one.author_name not in (one.holder, other.value.text)
            if other.value.text not in _linked(one.holder, known)
            if one.holder not in _linked(other.value.text, known)
        )
    )


def left_out(asked: Iterable[KnownEntity], sources: str) -> list[str]:
    """The people of a question whom its sources never mention, by any part of any name."""
    plain = folded(sources)
    return [
        entity.name
        for entity in asked
        if entity.type == "person"
        if not any(_places(w, plain) for w in " ".join((entity.name, *entity.aliases)).split())
    ]


def _pairs(sentence: str, names: Iterable[str]) -> Iterator[frozenset[str]]:
    """Two by two, as they come. With an odd number, there is no telling which belong together."""
    plain = folded(sentence)
    found = [name for _, name in sorted((at, n) for n in names for at in _places(n, plain))]
    if len(found) % 2 == 0:
        yield from map(frozenset, zip(found[::2], found[1::2], strict=True))


def _places(name: str, plain: str) -> list[int]:
    pattern = regex.escape(folded(name))
    pattern = pattern if UNSPACED.search(name) else rf"(?<!\w){pattern}(?!\w)"
    return [match.start() for match in regex.finditer(pattern, plain)]


def _linked(name: str, facts: Sequence[KnownFact]) -> set[str]:
    return reach(name, lambda holder: (f.value.text for f in facts if f.holder == holder))
