"""The English that the search and the graph need to know."""

import math
import re
import threading
from datetime import date, timedelta
from functools import lru_cache

import Stemmer

from core.model.clock import DAY_S, midnight
from core.model.cues import Cues, Period
from core.model.text import name_words
from core.model.when import Days
from core.reasoners.english.times import Lean, Reach, TimePhrase, find_days, mentions_a_day

# People tell of a thing for some days after it happens.
_AFTERMATH_S = 10 * DAY_S
_ASKS_WHEN = re.compile(r"\b(when|how long|what (day|date|time|month|year))\b", re.IGNORECASE)
_NO_TOPIC = (
    "happen say said tell told talk discuss mention post write wrote "
    "anything new news going since until"
)
_POSSESSIVE = re.compile(r"['’]s\b")
_ANOTHER = re.compile(r"\W*(?:and|(?:and )?(?:what|how) about)(?: for)? (.*\w)", re.IGNORECASE)
_IN_A_CHANNEL = re.compile(r"\b(?:in|on|from) (?:the )?#([\w-]+)", re.IGNORECASE)
_SELF = frozenset(name_words("i me my mine myself im ive"))
_PRONOUNS = frozenset(name_words("it its he him his she her hers they them their that this there"))
_FUNCTION_WORDS = (_SELF | _PRONOUNS).union(
    name_words(
        "who what when where which why how whose is are was were be been do does did has have "
        "had of in on at to for by with from as and or the a an our we us you s about now"
    )
)
_stemmers = threading.local()


class English:
    def cues(self, question: str, now: float, zone: str) -> Cues:
        gone, near = (find_days(question, now, zone, lean) for lean in (Lean.PAST, Lean.NEAR))
        words = name_words(question)
        return Cues(
            periods=tuple(_period(found, now) for found in gone),
            days=tuple((found.when.day, found.when.last_day) for found in (*near, *gone)),
            limits=tuple(map(_as_limit, (*near, *gone))),
            asks_when=bool(_ASKS_WHEN.search(question)),
            asks_how_many="how many" in question.lower(),
            off_topic=" ".join([_NO_TOPIC, *(question[found.start : found.end] for found in gone)]),
            is_about_asker=not _SELF.isdisjoint(words),
            refers_back=not _PRONOUNS.isdisjoint(words),
            channels=tuple(_IN_A_CHANNEL.findall(question)),
        )

    def mentions_a_day(self, text: str) -> bool:
        return mentions_a_day(text)

    def content_words(self, text: str) -> list[str]:
        return _content_words(text)

    def stems(self, text: str) -> frozenset[str]:
        return _stems(text)

    def with_pronoun(self, text: str, start: int, end: int) -> str:
        owns = _POSSESSIVE.match(text, end)
        return text[:start] + (f"their{text[owns.end() :]}" if owns else f"they{text[end:]}")

    def asked_again_about(self, question: str) -> str:
        return match[1] if (match := _ANOTHER.match(question)) else ""


def _content_words(text: str) -> list[str]:
    return [word for word in name_words(text) if word not in _FUNCTION_WORDS]


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english")
    return frozenset(_stemmers.english.stemWords(_content_words(text)))


def _period(found: TimePhrase, now: float) -> Period:
    # "Messages from Monday" are of that day, and "by Monday" is when something is due.
    if found.reach not in (Reach.ON, Reach.FROM, Reach.BY):
        start, end = found.period
        end = max(now, found.when.ends_at) if end == math.inf else end
        return Period(start, end, end)
    when = found.when
    start, end = midnight(when.day, when.zone), midnight(when.last_day + timedelta(1), when.zone)
    return Period(start, max(end, when.ends_at), end + _AFTERMATH_S)


def _as_limit(found: TimePhrase) -> Days:
    is_limit = found.reach in (Reach.BEFORE, Reach.AFTER)
    first, last = found.days if is_limit else (date.max, date.min)
    return min(first, found.when.day), max(last, found.when.last_day)
