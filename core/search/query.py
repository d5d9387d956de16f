"""What a question asks the index for: terms, speakers and times."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from core.model.clock import DAY_S
from core.model.cues import Language, Period
from core.model.text import storable
from core.search.passages import NAME_WORDS, day_term, speaker_term
from core.search.terms import terms_of, words_of

_LONGEST_QUESTION = 1000
_MOST_TERMS = 48
# A longer period still counts in the ranking, but narrows too little to find candidates by.
_MOST_DAYS = 110


@dataclass(frozen=True, slots=True)
class Name:
    """Words of the question that may name a speaker."""

    term: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: tuple[str, ...] = ()
    names: tuple[Name, ...] = ()
    periods: tuple[Period, ...] = ()
    day_terms: tuple[str, ...] = ()
    asks_when: bool = False
    # Its terms apart from dates and words such as "happen" and "say".
    topic: frozenset[str] = frozenset()

    @property
    def lookups(self) -> list[str]:
        names = (name.term for name in self.names)
        return list(dict.fromkeys([*self.terms, *names, *self.day_terms]))

    def speakers(self, known: Collection[str]) -> list[Name]:
        """The names with one of these terms, in order, the longest where they overlap."""
        found: list[Name] = []
        for name in self.names:
            if name.term in known and (not found or name.start >= found[-1].end):
                found.append(name)
        return found

    def is_open(self, speakers: list[Name]) -> bool:
        """Whether it asks for whatever was said by someone or at some time."""
        names = terms_of(" ".join(self.text[name.start : name.end] for name in speakers))
        return bool(speakers or self.periods) and self.topic.issubset(names)

    def without(self, speakers: list[Name], language: Language) -> str:
        """The text to embed. A name would pull it towards all that the person ever said."""
        text = self.text
        for name in () if self.is_open(speakers) else reversed(speakers):
            # In lower case it may be an ordinary word: "mark", "bill".
            if text[name.start].isupper():
                text = language.with_pronoun(text, name.start, name.end)
        return text


def read_query(question: str, now: float, zone: str, language: Language) -> Query:
    text = storable(question)[:_LONGEST_QUESTION].strip()
    cues = language.cues(text, now, zone)
    days = (day for period in cues.periods for day in _day_terms(period))
    return Query(
        text,
        terms=tuple(dict.fromkeys(terms_of(text)))[:_MOST_TERMS],
        names=tuple(_possible_names(text)),
        periods=cues.periods,
        day_terms=tuple(dict.fromkeys(days))[:_MOST_DAYS],
        asks_when=cues.asks_when,
        topic=frozenset(terms_of(text)).difference(terms_of(cues.off_topic)),
    )


def _possible_names(text: str) -> Iterator[Name]:
    words = words_of(text)[:_MOST_TERMS]
    for first, (_, start, end) in enumerate(words):
        # "Will" is a name in "What did Will say?", and not in "Will it ship?".
        if terms_of(text[start:end]) or (first and text[start].isupper()):
            for last in reversed(range(first, min(first + NAME_WORDS, len(words)))):
                term = speaker_term([word for word, _, _ in words[first : last + 1]])
                yield Name(term, start, words[last][2])


def _day_terms(period: Period) -> list[str]:
    days = (period.told_by - period.start) / DAY_S
    if days >= _MOST_DAYS:
        return []
    return [day_term(period.start + n * DAY_S) for n in range(math.ceil(days) + 1)]
