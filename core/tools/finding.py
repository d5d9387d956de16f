"""Find what loose words point at: by stems, slips and codes, and by meaning where those fail."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.model.embedder import Embedder
from core.search.embedding import embed
from core.search.terms import terms_of

T = TypeVar("T")

_NEAR_WORD = 0.8
_IN_CONTEXT = 0.6
# How much of the best score still counts as a tie.
_TIE = 0.95
_MOST_TERMS = 20
_SHORTEST_CODE = 3
_SHORTEST_PART = 4
_TEXTS_AT_ONCE = 500
# For e5-small-v2, whose unrelated phrases score about 0.8. With other models fewer are found.
_CLOSE, _CLOSE_ALONE, _LEAD = 0.825, 0.86, 0.028
_MOST_EMBEDDED = 40


@dataclass(frozen=True, slots=True)
class Candidate(Generic[T]):
    thing: T
    name: str
    # What else was said of it. A word found here counts for less.
    context: str = ""


@dataclass(frozen=True, slots=True)
class Match(Generic[T]):
    thing: T
    score: float
    # The terms of the words that it has.
    terms: frozenset[str]
    # The words hold all of its name.
    is_named: bool


async def matches(words: str, candidates: Sequence[Candidate[T]]) -> list[Match[T]]:
    """Every candidate that has one of the words, in the order given. Rare words weigh more."""
    wanted = list(dict.fromkeys(terms_of(words)))[:_MOST_TERMS]
    texts: list[tuple[set[str], set[str]]] = []
    for number, each in enumerate(candidates, 1):
        texts.append((set(terms_of(each.name)), set(terms_of(each.context))))
        if not number % _TEXTS_AT_ONCE:
            await asyncio.sleep(0)
    vocabulary = {term for name, context in texts for term in name | context}
    found: list[dict[str, float]] = [{} for _ in candidates]
    for term in wanted:
        near = _near(term, vocabulary)
        strengths = [
            max(_strength(term, near, name), _IN_CONTEXT * _strength(term, near, context))
            for name, context in texts
        ]
        weight = 1 + 1 / math.sqrt(sum(map(bool, strengths)) or 1)
        for scores, strength in zip(found, strengths, strict=True):
            if strength:
                scores[term] = strength * weight
    return [
        Match(each.thing, sum(scores.values()), frozenset(scores), _is_within(each.name, scores))
        for each, scores in zip(candidates, found, strict=True)
        if scores
    ]


async def best(
    words: str,
    candidates: Sequence[Candidate[T]],
    required: Iterable[str] = (),
    *,
    sure: bool = False,
) -> list[T]:
    """Those that fit equally well, in the order given; none unless half of the words fit.

    A number as long as a ticket's, and any `required` word, must be there: PAY-433 is not PAY-432.
    To be `sure`, half is too little, since red wine is not red peppers.
    """
    wanted = set(terms_of(words))
    needed = {term for term in wanted if term.isdigit() and len(term) >= _SHORTEST_CODE}
    needed |= wanted & {term for word in required for term in terms_of(word)}
    fitting = [
        match
        for match in await matches(words, candidates)
        if needed <= match.terms
        if needed or match.is_named or 2 * len(match.terms) >= len(wanted) + sure
    ]
    top = max((match.score for match in fitting), default=0.0)
    return [match.thing for match in fitting if match.score >= _TIE * top]


async def closest(embedder: Embedder, words: str, candidates: Sequence[Candidate[T]]) -> list[T]:
    """Those with the one name that plainly means what the words do. Give the likeliest first."""
    names = list(dict.fromkeys(each.name for each in candidates))[:_MOST_EMBEDDED]
    if not names or any(character.isdigit() for character in words):
        return []
    scores = await embed(embedder, names) @ (await embed(embedder, [words], queries=True))[0]
    first, *others = np.argsort(-scores)
    floor = max(_CLOSE, scores[others[0]] + _LEAD) if others else _CLOSE_ALONE
    name = names[first] if scores[first] >= floor else None
    return [each.thing for each in candidates if each.name == name]


def _is_within(name: str, terms: Iterable[str]) -> bool:
    return set(terms_of(name)) <= set(terms)


def _near(term: str, vocabulary: set[str]) -> set[str]:
    """For a word that nothing has as it is written: its slips, and longer or clipped forms."""
    if term in vocabulary or not term.isalpha() or len(term) < _SHORTEST_PART:
        return set()
    near = {word for word in vocabulary if _is_part(term, word) or _is_part(word, term)}
    if len(term) > _SHORTEST_PART:
        slips = process.extract(term, vocabulary, scorer=OSA.distance, score_cutoff=1, limit=None)
        near |= {word for word, *_ in slips if word[0] == term[0]}
    return near


def _is_part(part: str, word: str) -> bool:
    """As "cert" is of "certificate" and "grout" of "regrout", but not "back" of "chargeback"."""
    is_long = _SHORTEST_PART <= len(part) < len(word) - 1
    return is_long and (word.startswith(part) or word[2:] == part)


def _strength(term: str, near: set[str], terms: set[str]) -> float:
    return 1.0 if term in terms else 0.0 if near.isdisjoint(terms) else _NEAR_WORD
