"""The links, dates, times and numbers in a text, each with everything that it could mean.

A reply's "7/10" is supported by a source that means 7 October, or 10 July. Nothing is settled here.
"""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import regex
from text_to_num import alpha2digit

from core.reasoners.checking.languages import UNSPACED, Language, folded

# ("day", month, day), ("month", n), ("weekday", n), ("clock", hour, minute), ("number", n), …
Meaning = tuple[object, ...]

LINK = regex.compile(
    r"(?i)\b(?:https?://|www\.)[^\s<>\"“”«»|]+"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}"
    r"|(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,4}(?:(?:com|org|net|io|dev|app|co)\b|[a-z]{2,12}(?=/))"
    r"(?:/[^\s<>\"“”«»|]*)?"
)
_ISO_DAY = regex.compile(r"(?<!\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:t|(?!\d))")
_SIGNED_DAY = regex.compile(r"(?<!\d)(\d\d?) ?[月월] ?(\d\d?) ?[日号일]")
_DAY_AND_YEAR = regex.compile(r"(?<![\d.,])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![.,]?\d)")
_CLOCK = regex.compile(
    r"(?<![\d.,:])(\d\d?)(?:(?:[:h]|\.(?=\d\d ?[ap]\.?m\b))(\d\d)(?::\d\d)?(?!\d)|(?= ?[ap]\.?m\b))"
    r"(?: ?([ap])\.?m\b)?"
)
_NUMBER = regex.compile(
    r"\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d\d?/\d\d?(?!\d)|\d+(?:[.,]\d+)*"
)
_GROUPED = regex.compile(r"[1-9]\d{0,2}(?:,\d\d)*(?:[.,'’ ]\d{3})+")
_SCALES = (
    (regex.compile(r" ?(?:k\b|thousand|grand\b|mil\b|mille\b|mila\b|tausend|тыс|千|천)"), 10**3),
    (regex.compile(r" ?[万萬만]"), 10**4),
    (regex.compile(r" ?lakh"), 10**5),
    (regex.compile(r" ?(?:mn?\b|mio\b|mill?[ijh]?o|млн|миллион)"), 10**6),
    (regex.compile(r" ?(?:bn?\b|billion|milliard|mrd\b|млрд)"), 10**9),
)
_ORDINAL = r"(?:st|nd|rd|th|er|[oa°]|-?го)?"
_LONGEST_NUMBER = 24
_WITH_NUMBER_WORDS = frozenset({"en", "es", "fr", "de", "pt", "it", "nl", "da"})


@dataclass(frozen=True, slots=True)
class Figure:
    written: str
    meanings: frozenset[Meaning]


def links_in(text: str) -> list[str]:
    return [link.rstrip(".,;:!?)]}'’。、") for link in LINK.findall(text)]


def figures_in(text: str, languages: tuple[Language, ...]) -> list[Figure]:
    """Dates are taken out first, and then times, so that their parts aren't read as numbers."""
    rest = folded(LINK.sub(" ", text))
    rest = regex.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.digit(digit[0])), rest)
    found: list[Figure] = []

    def take(pattern: regex.Pattern[str], read: Callable[[regex.Match[str]], set[Meaning]]) -> None:
        nonlocal rest

        def taken(match: regex.Match[str]) -> str:
            if meanings := read(match):
                found.append(Figure(match[0].strip(), frozenset(meanings)))
            return " ; " if meanings else match[0]

        rest = pattern.sub(taken, rest)

    def with_year(year: str, days: set[Meaning]) -> set[Meaning]:
        if days:
            found.append(Figure(year, frozenset({("number", int(f"20{year}"[-4:]))})))
        return days

    take(_ISO_DAY, lambda m: with_year(m[1], _days(m[2], m[3])))
    take(_SIGNED_DAY, lambda m: _days(m[1], m[2]))
    take(_DAY_AND_YEAR, lambda m: with_year(m[4], _days(m[1], m[3]) | _days(m[3], m[1])))
    take(_CLOCK, lambda m: _clocks(m[1], m[2] or "0", m[3]))
    words = _calendar(languages)
    take(words.day_then_month, words.read_day)
    take(words.month_then_day, words.read_day)
    take(words.alone, words.read_word)
    take(_NUMBER, _numbers)
    return found


def spelled_numbers(text: str, language: Language) -> list[int]:
    """Those written in words, such as "two hundred"."""
    if language.code not in _WITH_NUMBER_WORDS:
        return []
    # After digits, a word such as "million" only scales them.
    words = regex.sub(r"\d+ ?\p{L}*", ";", LINK.sub(" ", text))
    written = regex.findall(r"\d+", alpha2digit(words, language.code, 0))
    return [int(number) for number in written if len(number) <= _LONGEST_NUMBER]


class _Calendar:
    def __init__(self, languages: tuple[Language, ...]) -> None:
        self._languages = languages
        months = {word for each in languages for word in each.months if word.isalpha()}
        weekdays = {word for each in languages for word in each.weekdays}
        month = rf"(?P<month>{_any_of(months)})"
        day = rf"(?<![\d.,:])(?P<day>\d\d?)(?![.,:]?\d){_ORDINAL}"
        self.day_then_month = regex.compile(rf"{day}\.?[ -]?(?:(?:of|de|di) |d['’])?{month}")
        self.month_then_day = regex.compile(rf"{month}\.? (?:the )?{day}")
        self.alone = regex.compile(_any_of(months | weekdays))

    def read_day(self, match: regex.Match[str]) -> set[Meaning]:
        months = (each.months.get(match["month"], 0) for each in self._languages)
        return {day for month in months for day in _days(str(month), match["day"])}

    def read_word(self, match: regex.Match[str]) -> set[Meaning]:
        word = match[0]
        found: set[Meaning] = set()
        for each in self._languages:
            found |= {("month", each.months[word])} if word in each.months else set()
            found |= {("weekday", each.weekdays[word])} if word in each.weekdays else set()
        return found


_calendar = lru_cache(maxsize=64)(_Calendar)


def _any_of(words: set[str]) -> str:
    spaced, unspaced = (
        "|".join(
            regex.escape(w)
            for w in sorted(words, key=len, reverse=True)
            if bool(UNSPACED.search(w)) is kind
        )
        or "(?!)"
        for kind in (False, True)
    )
    return rf"(?<!\p{{L}})(?:{spaced})(?!\p{{L}})|(?<!\d)(?:{unspaced})"


def _days(month: str, day: str) -> set[Meaning]:
    return {("day", int(month), int(day))} if 0 < int(month) <= 12 and 0 < int(day) <= 31 else set()


def _clocks(hours: str, minutes: str, half: str | None = None) -> set[Meaning]:
    hour, minute = int(hours), int(minutes)
    if hour > 24 or minute > 59:
        return set()
    if half:
        return {("clock", hour % 12 + 12 * (half == "p"), minute)}
    either = (hour % 12, hour % 12 + 12) if hour <= 12 and hours[0] != "0" else (hour % 24,)
    return {("clock", each, minute) for each in either}


def _numbers(match: regex.Match[str]) -> set[Meaning]:
    written = match[0]
    if len(written) > _LONGEST_NUMBER:
        return {("digits", written)}
    found: set[Meaning] = {("digits", regex.sub(r"[ '’]", "", written))}
    if short := regex.fullmatch(r"(\d\d?)(?:([./])(\d\d?))?", written):
        first, mark, second = short.groups()
        if mark:
            found |= _days(first, second) | _days(second, first)
        if not mark or (mark == "." and len(second) == 2):
            found |= _clocks(first, second or "0")
    values = list(_values(written))
    for word, scale in _SCALES:
        if word.match(match.string, match.end()):
            scaled: set[Meaning] = {("number", value * scale) for value in values}
            # "5 m" may be metres, but "150k" is not 150.
            return scaled | {("number", value) for value in values if scale == 10**6}
    return found | {("number", value) for value in values}


def _values(written: str) -> Iterator[Decimal]:
    """Both 3,400 and 3.400 may be thousands, or have three decimal places."""
    if _GROUPED.fullmatch(written):
        yield Decimal(regex.sub(r"\D", "", written))
    if parts := regex.fullmatch(r"(.+?)(?:[.,](\d+))?", written):
        whole, fraction = parts.groups()
        if whole.isdigit() or _GROUPED.fullmatch(whole):
            yield Decimal(f"{regex.sub(r'[^0-9]', '', whole)}.{fraction or 0}")
