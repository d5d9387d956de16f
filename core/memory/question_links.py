"""Link a question's names and descriptions to the entities and facts that the audience knows."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from operator import attrgetter

from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.consistency.entities import Entity
from core.consistency.facts import Fact
from core.consistency.handles import VALUE_LETTERS
from core.consistency.ontology import Policy
from core.consistency.view import View
from core.memory.asked import Asked
from core.memory.memory import Memory
from core.model.clock import falls_in
from core.model.cues import Cues, Language
from core.model.records import Claim, TermKind
from core.model.text import name_key
from core.model.when import Days

# A question is read no further than this.
LONGEST_QUESTION = 1000
_MOST_LINKS = 12
_LONGEST_NAME_WORDS = 8
# A word in more names than this points at none of them.
_COMMON_WORD_NAMES = 30
_SHORTEST_TYPO = 5
_MOST_DESCRIBED, _MOST_COUNTED = 40, 120
# A longer period is not looked up day by day: so many of the newest dates are tried instead.
_MOST_DAYS, _MOST_TRIED = 62, 200


def link_names(memory: Memory, text: str) -> dict[str, float]:
    """The entities that a text names, each with how surely, from 0 to 1."""
    view, language = memory.view, memory.store.language
    strengths: dict[str, float] = {}
    spans = list(_whole_names(view, language, text))
    for first, last, entity in spans:
        nested = any(a <= first and last <= b and b - a > last - first for a, b, _ in spans)
        strengths[entity.id] = max(strengths.get(entity.id, 0), 0.5 if nested else 1.0)
    content = set(language.content_words(text))
    content |= {near for word in content for near in _respellings(view, word)}
    for word in sorted(content):
        for entity in view.entities.with_word(word, unless_over=_COMMON_WORD_NAMES):
            names = map(language.content_words, (entity.name, *entity.aliases))
            share = max(len(content.intersection(name)) / (len(set(name)) or 1) for name in names)
            strengths[entity.id] = max(strengths.get(entity.id, 0), 0.9 * share)
    ranked = sorted(strengths, key=lambda id_: (-strengths[id_], view.entities.name(id_), id_))
    return {id_: strengths[id_] for id_ in ranked[:_MOST_LINKS]}


def link_question(request: Asked, text: str, cues: Cues) -> dict[str, float]:
    """Names, the accounts that the platform says were mentioned, and "I"."""
    view = request.memory.view
    links = link_names(request.memory, text)
    people = [view.entities.of_account(id_) for id_ in request.message.mentions.values()]
    if cues.is_about_asker:
        people.append(request.own_entity())
    return links | {person.id: 1.0 for person in people if person}


def described_facts(
    memory: Memory, text: str, cues: Cues, now: float, *, by_value: bool
) -> list[Fact]:
    """Facts that fit a description: by their date, their relation, or a value such as "blocked"."""
    view, stems = memory.view, memory.store.language.stems
    wanted, days = stems(text), cues.limits if by_value else cues.days
    limit = _MOST_COUNTED if cues.asks_how_many else _MOST_DESCRIBED
    wordings = view.relations.wordings() if days or by_value else {}

    def newest(kind: str, names: Iterable[str], most: int = limit) -> list[Claim]:
        found = view.records.newest(kind, names, most, now).values()
        return sorted(set[Claim]().union(*found), key=attrgetter("order"), reverse=True)

    def is_plain_text(claim: Claim) -> bool:
        relation = view.relations.get(claim.relation)
        return relation.value is TermKind.TEXT and relation.policy is not Policy.OPINION

    valued: list[Claim] = []
    if sum((last - first).days for first, last in days) > _MOST_DAYS:
        dated = (n for n in wordings if view.relations.get(n).value in (TermKind.DATE, None))
        valued = newest("relation", (w for name in dated for w in wordings[name]), _MOST_TRIED)
    elif days:
        each_day = (
            first + timedelta(n) for first, last in days for n in range((last - first).days + 1)
        )
        valued = newest("day", (iso for day in each_day for iso in (str(day), f"{day:%m-%d}")))
    valued = [claim for claim in valued if _falls_in(claim, days)]
    related: list[Claim] = []
    if by_value:
        worded = filter(is_plain_text, newest("value", {s[:VALUE_LETTERS] for s in wanted}))
        valued += (claim for claim in worded if not wanted.isdisjoint(stems(claim.object.text)))
        named = (name for name in wordings if stems(name) and stems(name) <= wanted)
        related = newest("relation", (wording for name in named for wording in wordings[name]))
    valued.sort(key=attrgetter("order"), reverse=True)
    entries = [view.entry(claim) for claim in [*valued, *related][:limit]]
    view.expect_slots(entry.slot for entry in entries)
    return [f for e in entries for f in view.timeline(e.slot).facts if f.key == e.key]


def _whole_names(view: View, language: Language, text: str) -> Iterator[tuple[int, int, Entity]]:
    keys = name_key(text).split()
    for first in range(len(keys)):
        for last in range(first + 1, min(first + _LONGEST_NAME_WORDS, len(keys)) + 1):
            name = " ".join(keys[first:last])
            if language.content_words(name):
                yield from ((first, last, entity) for entity in view.entities.named(name))


def _respellings(view: View, word: str) -> list[str]:
    if len(word) < _SHORTEST_TYPO or not word.isalpha() or view.entities.has_word(word):
        return []
    known = view.entities.words_like(word)
    near = process.extract(word, known, scorer=OSA.distance, score_cutoff=1, limit=None)
    return [spelling for spelling, _, _ in near]


def _falls_in(claim: Claim, days: Iterable[Days]) -> bool:
    value = claim.object
    return value.kind is TermKind.DATE and any(falls_in(value.text, *each) for each in days)
