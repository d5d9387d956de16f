"""The day that a note is of, by its name, a heading or its properties."""

import re
from contextlib import suppress
from datetime import date

from core.model.records import TermKind
from core.transfer.options import DateOrder
from core.transfer.reading.values import read_value

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR, _DAY = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?"
_YEAR_FIRST = re.compile(
    rf"(?<![\d.])({_YEAR})(?:([-_./ ])(\d\d?)\2(\d\d?)|(\d\d)(\d\d)(?:\d{{4}}|\d{{6}})?)(?!\d)"
)
_OTHER = re.compile(
    rf"(?<![^\W_])(?:{_DAY}[ -]{_MONTH},?[ -]|{_MONTH} {_DAY},? "
    rf"|\d\d?(?P<mark>[-./])\d\d?(?P=mark)){_YEAR}(?!\d)",
    re.IGNORECASE,
)
_DATE = re.compile(f"{_YEAR_FIRST.pattern}|{_OTHER.pattern}", re.IGNORECASE)
_WEEKDAY = re.compile(r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b", re.I)


def find_day(text: str, order: DateOrder | None) -> date | None:
    """The first whole date in a name. It raises if that could be read two ways."""
    with suppress(ValueError):
        if match := _YEAR_FIRST.search(text):
            year, _, *rest = match.groups()
            return date(int(year), *map(int, filter(None, rest)))
        if match := _OTHER.search(text):
            return date.fromisoformat(read_value(match[0], TermKind.DATE, order=order).text)
    return None


def without_date(text: str) -> str:
    rest, found = _DATE.subn("", text, count=1)
    return _WEEKDAY.sub("", rest) if found else text
