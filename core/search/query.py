"""What a question asks the index for: terms, speakers and times."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

from core.model.clock import DAY_S, midnight
from core.model.text import storable
from core.reasoners.english.times import Lean, Reach, TimePhrase, find_days
from core.search.passages import NAME_WORDS, day_term, speaker_term
from core.search.terms import terms_of, words_of

# People tell of a thing for some days after it happens.
_AFTERMATH_S = 10 * DAY_S
_LONGEST_QUESTION = 1000
_MOST_TERMS = 48
# A longer period still counts in the ranking, but narrows too little to find candidates by.
_MOST_DAYS = 110
_ASKS_WHEN = re.compile(r"\b(when|how long|what (day|date|time|month|year))\b", re.IGNORECASE)
_NO_TOPIC = frozenset(
    terms_of("happen say said tell told talk discuss mention post write wrote")
    + terms_of("anything new news going since until")
)
_POSSESSIVE = re.compile(r"['’]s\b")


@dataclass(frozen=True, slots=True)
class Period:
    start: float
    end: float
    # Messages up to here may still tell of it.
    told_by: float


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

    def without(self, speakers: list[Name]) -> str:
        """The text to embed. A name would pull it towards all that the person ever said."""
        text = self.text
        for name in () if self.is_open(speakers) else reversed(speakers):
            # In lower case it may be an ordinary word: "mark", "bill".
            if text[name.start].isupper():
                owns = _POSSESSIVE.match(text, name.end)
                rest = f"their{text[owns.end() :]}" if owns else f"they{text[name.end :]}"
                text = text[: name.start] + rest
        return text


def read_query(question: str, now: float, zone: str) -> Query:
    text = storable(question)[:_LONGEST_QUESTION].strip()
    dates = find_days(text, now, zone, Lean.PAST)
    periods = tuple(_period(found, now) for found in dates)
    date_terms = terms_of(" ".join(text[found.start : found.end] for found in dates))
    days = (day for period in periods for day in _day_terms(period))
    return Query(
        text,
        terms=tuple(dict.fromkeys(terms_of(text)))[:_MOST_TERMS],
        names=tuple(_possible_names(text)),
        periods=periods,
        day_terms=tuple(dict.fromkeys(days))[:_MOST_DAYS],
        asks_when=bool(_ASKS_WHEN.search(text)),
        topic=frozenset(terms_of(text)).difference(date_terms, _NO_TOPIC),
    )


def _possible_names(text: str) -> Iterator[Name]:
    words = words_of(text)[:_MOST_TERMS]
    for first, (_, start, end) in enumerate(words):
        # "Will" is a name in "What did Will say?", and not in "Will it ship?".
        if terms_of(text[start:end]) or (first and text[start].isupper()):
            for last in reversed(range(first, min(first + NAME_WORDS, len(words)))):
                term = speaker_term([word for word, _, _ in words[first : last + 1]])
                yield Name(term, start, words[last][2])


def _period(found: TimePhrase, now: float) -> Period:
    # "Messages from Monday" are of that day, and "by Monday" is when something is due.
    if found.reach not in (Reach.ON, Reach.FROM, Reach.BY):
        start, end = found.period
        end = max(now, found.when.ends_at) if end == math.inf else end
        return Period(start, end, end)
    when = found.when
    start, end = midnight(when.day, when.zone), midnight(when.last_day + timedelta(1), when.zone)
    return Period(start, max(end, when.ends_at), end + _AFTERMATH_S)


def _day_terms(period: Period) -> list[str]:
    days = (period.told_by - period.start) / DAY_S
    if days >= _MOST_DAYS:
        return []
    return [day_term(period.start + n * DAY_S) for n in range(math.ceil(days) + 1)]
