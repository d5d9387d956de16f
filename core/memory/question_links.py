"""Link a question's names and descriptions to the entities and facts that the audience knows."""

import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from operator import attrgetter

import Stemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.consistency.entities import Entity
from core.consistency.facts import Fact
from core.consistency.ontology import Policy, Relation
from core.consistency.view import View
from core.model.clock import falls_in
from core.model.records import Claim, TermKind
from core.model.text import name_key, name_words
from core.model.when import Days
from core.reasoners.english.times import Lean, Reach, TimePhrase, find_days
from core.tools.request import Request

# A question is read no further than this.
LONGEST_QUESTION = 1000
_MOST_LINKS = 12
_LONGEST_NAME_WORDS = 8
# A word in more names than this points at none of them.
_COMMON_WORD_NAMES = 30
_SHORTEST_TYPO = 5
_MOST_DESCRIBED = 40
_SELF = frozenset(name_words("i me my mine myself im ive"))
_PRONOUNS = frozenset(name_words("it its he him his she her hers they them their that this there"))
_FUNCTION_WORDS = (
    _SELF
    | _PRONOUNS
    | frozenset(
        name_words(
            "who what when where which why how whose is are was were be been do does did has have "
            "had of in on at to for by with from as and or the a an our we us you s about now"
        )
    )
)
_stemmers = threading.local()


def stems(text: str) -> frozenset[str]:
    """The stems of a text's content words."""
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english")
    words = [word for word in name_words(text) if word not in _FUNCTION_WORDS]
    return frozenset(_stemmers.english.stemWords(words))


def refers_back(text: str) -> bool:
    return not _PRONOUNS.isdisjoint(name_words(text))


def link_names(view: View, text: str) -> dict[str, float]:
    """The entities that a text names, each with how surely, from 0 to 1."""
    words = name_words(text)
    strengths: dict[str, float] = {}
    spans = list(_whole_names(view, text))
    for first, last, entity in spans:
        nested = any(a <= first and last <= b and b - a > last - first for a, b, _ in spans)
        strengths[entity.id] = max(strengths.get(entity.id, 0), 0.5 if nested else 1.0)
    content = {word for word in words if word not in _FUNCTION_WORDS}
    content |= {near for word in content for near in _respellings(view, word)}
    for word in sorted(content):
        for entity in view.entities.with_word(word, unless_over=_COMMON_WORD_NAMES):
            share = max(_share_named(name, content) for name in (entity.name, *entity.aliases))
            strengths[entity.id] = max(strengths.get(entity.id, 0), 0.9 * share)
    ranked = sorted(strengths, key=lambda id_: (-strengths[id_], view.entities.name(id_), id_))
    return {id_: strengths[id_] for id_ in ranked[:_MOST_LINKS]}


def link_question(request: Request, text: str) -> dict[str, float]:
    """Names, the accounts that the platform says were mentioned, and "I"."""
    view = request.view
    links = link_names(view, text)
    people = [view.entities.of_account(id_) for id_ in request.message.mentions.values()]
    if not _SELF.isdisjoint(name_words(text)):
        people.append(request.own_entity())
    return links | {person.id: 1.0 for person in people if person}


def described_facts(request: Request, text: str, *, by_value: bool) -> list[Fact]:
    """Facts that fit a description: by their date, their relation, or a value such as "blocked"."""
    view, wanted = request.view, stems(text)
    days = [
        _days_meant(found, as_limit=by_value)
        for lean in (Lean.NEAR, Lean.PAST)
        for found in find_days(text, request.now, request.zone, lean)
    ]
    valued: list[Claim] = []
    related: list[Claim] = []
    for wording in sorted(view.records.index.claimed("relation")):
        relation = view.relations.get(wording)
        if days and relation.value in (TermKind.DATE, None):
            valued += (c for c in view.records.claims("relation", wording) if _falls_in(c, days))
        elif by_value and relation.value is TermKind.TEXT and relation.policy is not Policy.OPINION:
            claims = view.records.claims("relation", wording)
            valued += (c for c in claims if wanted.intersection(stems(c.object.text)))
        if by_value and (named := _wording_stems(relation.name)) and named <= wanted:
            related += view.records.claims("relation", wording)
    claims = [*_newest(valued), *_newest(related)][:_MOST_DESCRIBED]
    entries = map(view.entry, claims)
    return [f for e in entries for f in view.timeline(e.slot).facts if f.key == e.key]


def relation_stems(relation: Relation) -> frozenset[str]:
    return _wording_stems(" ".join((relation.name, *relation.synonyms, *relation.inverses)))


_wording_stems = lru_cache(maxsize=4096)(stems)


def _whole_names(view: View, text: str) -> Iterator[tuple[int, int, Entity]]:
    keys = name_key(text).split()
    for first in range(len(keys)):
        for last in range(first + 1, min(first + _LONGEST_NAME_WORDS, len(keys)) + 1):
            name = " ".join(keys[first:last])
            if not _FUNCTION_WORDS.issuperset(name_words(name)):
                yield from ((first, last, entity) for entity in view.entities.named(name))


def _share_named(name: str, words: set[str]) -> float:
    own = set(name_words(name)) - _FUNCTION_WORDS
    return len(own & words) / len(own) if own else 0.0


def _respellings(view: View, word: str) -> list[str]:
    if len(word) < _SHORTEST_TYPO or not word.isalpha() or view.entities.has_word(word):
        return []
    known = view.entities.words_like(word)
    near = process.extract(word, known, scorer=OSA.distance, score_cutoff=1, limit=None)
    return [spelling for spelling, _, _ in near]


def _days_meant(found: TimePhrase, *, as_limit: bool) -> Days:
    is_limit = as_limit and found.reach in (Reach.BEFORE, Reach.AFTER)
    first, last = found.days if is_limit else (date.max, date.min)
    return min(first, found.when.day), max(last, found.when.last_day)


def _falls_in(claim: Claim, days: list[Days]) -> bool:
    value = claim.object
    return value.kind is TermKind.DATE and any(falls_in(value.text, *each) for each in days)


def _newest(claims: Iterable[Claim]) -> list[Claim]:
    # By time first: a relation may have thousands, and `order` is dear to work out.
    latest = sorted(claims, key=attrgetter("at"))
    since = latest[-_MOST_DESCRIBED:][0].at if latest else 0.0
    latest = latest[bisect_left(latest, since, key=attrgetter("at")) :]
    return sorted(latest, key=attrgetter("order"), reverse=True)
