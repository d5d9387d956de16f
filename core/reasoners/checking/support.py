"""Whether what a reply names and counts is in its sources, in whatever language and form."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations

import regex

from core.reasoners.checking.figures import Figure, Meaning, figures_in, links_in, spelled_numbers
from core.reasoners.checking.languages import (
    UNSPACED,
    Language,
    english,
    folded,
    languages_of,
    words_of,
)
from core.reasoners.checking.names import unsupported_names

_LIST_NUMBER = regex.compile(r"(?m)^\d\d?[.)] (?=\D)")
# "One of them" and "the second time" count nothing in a source.
_LEAST_SPELLED = 3
# A shorter word for a day or a month is often another word: "sat", "may", "mar".
_LEAST_CALENDAR_WORD = 4
_MOST_DAYS_COMPARED = 4
_MOST_SPANS = 60


@dataclass(frozen=True, slots=True)
class Source:
    text: str
    # When it was said, which "Friday" and "tomorrow" count from.
    day: date


def unsupported(
    text: str,
    sources: Sequence[Source],
    known_names: Iterable[str] = (),
    worked_out: Iterable[Decimal | int] = (),
) -> list[str]:
    """The words of `text` that no source bears out. The first source is the question.

    `worked_out` are counts and sums that the caller has made from the sources.
    """
    text = _LIST_NUMBER.sub("", text)
    languages = languages_of(f"{text} {sources[0].text}" if len(words_of(text)) < 6 else text)
    meant: set[Meaning] = {("number", number) for number in worked_out}
    days: set[date] = set()
    for source in sources:
        meanings, named_days = _read(source, languages)
        meant |= meanings
        days |= named_days
    meant |= _gaps({*days, sources[0].day})

    texts = [source.text for source in sources]
    links = {_address(link) for each in texts for link in links_in(each)}
    found = [link for link in links_in(text) if not _is_among(_address(link), links)]
    figures = figures_in(text, tuple(dict.fromkeys([*languages, english()])))
    found += [
        each.written
        for each in figures
        if _is_telling(each, languages) and not each.meanings & meant
    ]
    spelled = spelled_numbers(text, languages[0])
    found += [str(n) for n in spelled if n >= _LEAST_SPELLED and ("number", n) not in meant]
    found += unsupported_names(text, texts, known_names, languages)
    return list(dict.fromkeys(found))


def _read(source: Source, others: tuple[Language, ...]) -> tuple[set[Meaning], set[date]]:
    """Everything that a source could be taken to say, and the days that it names outright."""
    languages = tuple(dict.fromkeys([*languages_of(source.text), *others, english()]))
    meant = {meaning for each in figures_in(source.text, languages) for meaning in each.meanings}
    meant |= {("number", n) for each in languages for n in spelled_numbers(source.text, each)}
    numbers = {m[1] for m in meant if m[0] == "number" and isinstance(m[1], Decimal | int)}
    small = {int(n) for n in numbers if 0 < n <= _MOST_SPANS and n == int(n)}
    years = {int(n) for n in numbers if 1900 <= n <= 2100}
    named = {day for m in meant if m[0] == "day" for day in _dated(m, source.day, years)}
    days = {source.day, *named, *_relative(source, languages, meant, small)}
    for day in days:
        meant |= {("day", day.month, day.day), ("month", day.month), ("number", day.year)}
        meant |= {("weekday", day.isoweekday()), ("number", day.day)}
    meant |= {("clock", hour + half, 0) for hour in small if hour <= 12 for half in (0, 12)}
    # A number that was read as part of a date may be no such thing: "version 2 may slip".
    parts = regex.findall(r"(?<![\d.,])\d{1,4}(?![.,]?\d| ?k\b)", source.text.lower())
    return meant | {("number", int(part)) for part in parts}, named


def _dated(meaning: Meaning, said: date, years: set[int]) -> Iterator[date]:
    """In a year that the source gives, or else in the one nearest to when it was said."""
    found = []
    for year in years or range(said.year - 1, said.year + 2):
        with suppress(ValueError):
            found.append(date(year, *(int(str(part)) for part in meaning[1:])))
    yield from found if years else sorted(found, key=lambda day: abs(day - said))[:1]


def _relative(
    source: Source, languages: tuple[Language, ...], meant: set[Meaning], numbers: set[int]
) -> Iterator[date]:
    """The days that "tomorrow", "Friday", "the 18th" and "in two weeks" may be."""
    plain = folded(source.text)
    words = set(words_of(plain))
    for language in languages:
        for word, days in language.near_days.items():
            if word in words or ((" " in word or UNSPACED.search(word)) and word in plain):
                yield source.day + timedelta(days)
        for span in {days for word, days in language.spans.items() if word in words}:
            for count in numbers | {1}:
                yield from (source.day + sign * timedelta(span * count) for sign in (1, -1))
    if not any(meaning[0] == "month" for meaning in meant):
        for day in (source.day + timedelta(days) for days in range(-7, 32)):
            is_near = (day - source.day).days <= 14
            if day.day in numbers or (is_near and ("weekday", day.isoweekday()) in meant):
                yield day


def _gaps(days: set[date]) -> set[Meaning]:
    """How long it is from one day to another, in days or whole years."""
    if len(days) > _MOST_DAYS_COMPARED:
        return set()
    gaps = [(later - earlier).days for earlier, later in combinations(sorted(days), 2)]
    return {("number", n) for gap in gaps for n in (gap, int(gap / 365.2425))}


def _is_telling(figure: Figure, languages: tuple[Language, ...]) -> bool:
    word = figure.written
    if not word.isalpha() or UNSPACED.search(word):
        return True
    return len(word) >= _LEAST_CALENDAR_WORD and languages[0].is_of_the_calendar(word)


def _address(link: str) -> str:
    return regex.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", link).rstrip("/")


def _is_among(address: str, links: set[str]) -> bool:
    """A site may be named for one of its pages."""
    return address in links or any(link.startswith(f"{address}/") for link in links)
