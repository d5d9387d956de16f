"""What the checks know of a language: its commonest words, and its words for days and months."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import regex
import stop_words

from core.model.text import normalised

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NEAR_DAYS = {"2 day ago": -2, "1 day ago": -1, "0 day ago": 0, "in 1 day": 1, "in 2 day": 2}
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+")
# These write without spaces, so their words are found inside others.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
# A language that fits a text this nearly as well as the best may be the one.
_NEARLY = 0.75


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    code: str
    common: frozenset[str]
    # Each counts from 1. A short form such as "mar" may be several things.
    months: Mapping[str, int]
    weekdays: Mapping[str, int]
    # Such as "tomorrow", in days from when it was said.
    near_days: Mapping[str, int]
    # Such as "weeks", in days.
    spans: Mapping[str, int]

    def has(self, word: str) -> bool:
        return word in self.common or self.is_of_the_calendar(word)

    def is_of_the_calendar(self, word: str) -> bool:
        return word in self.months or word in self.weekdays or word in self.near_days


def folded(text: str) -> str:
    """Without case or accents."""
    return normalised("NFKC", _ACCENT.sub("", normalised("NFKD", text.casefold())))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def languages_of(text: str) -> tuple[Language, ...]:
    """Those that it may be in, the likeliest first. With no sign of any, English."""
    plain = folded(text)
    words = {*words_of(plain), *UNSPACED.findall(plain)}
    fits = {language: sum(map(language.has, words)) for language in known_languages()}
    least = max(1.0, _NEARLY * max(fits.values()))
    likely = sorted((each for each in fits if fits[each] >= least), key=lambda each: -fits[each])
    return tuple(likely) or (english(),)


def english() -> Language:
    return known_languages()[0]


@cache
def known_languages() -> tuple[Language, ...]:
    """English first. The first call takes a tenth of a second or more."""
    return tuple(map(_load, dict.fromkeys(["en", *stop_words.LANGUAGE_MAPPING])))


def _load(code: str) -> Language:
    calendar: dict[str, Any] = import_module(f"dateparser.data.date_translation_data.{code}").info
    near = calendar["relative-type"]
    return Language(
        code,
        frozenset(folded(word) for word in stop_words.get_stop_words(code) if len(word) > 1)
        | frozenset(filter(UNSPACED.match, stop_words.get_stop_words(code))),
        _meanings((calendar[name], n) for n, name in enumerate(_MONTHS.split(), 1)),
        _meanings((calendar[name], n) for n, name in enumerate(_WEEKDAYS.split(), 1)),
        _meanings((near.get(name, ()), days) for name, days in _NEAR_DAYS.items()),
        _meanings([(calendar["day"], 1), (calendar["week"], 7)]),
    )


def _meanings(groups: Iterable[tuple[Iterable[str], int]]) -> dict[str, int]:
    """Two letters are too few to go by, except in a script with a sign for each word."""
    named = ((folded(word).strip("."), meaning) for words, meaning in groups for word in words)
    return {
        word: meaning for word, meaning in named if len(word) > (1 if UNSPACED.search(word) else 2)
    }
