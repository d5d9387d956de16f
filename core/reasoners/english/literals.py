"""Dates and amounts as people type them in chat, read relative to when and where they were said."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from core.model.clock import local_time

Days = tuple[date, date]


@dataclass(frozen=True, slots=True)
class FoundDate:
    """A day, or a period such as "next week", and where in the text it stands."""

    start: int
    end: int
    day: date
    last_day: date

    @property
    def month_day(self) -> str:
        """The form of a birthday."""
        return f"{self.day:%m-%d}"


@dataclass(frozen=True, slots=True)
class FoundAmount:
    start: int
    end: int
    # Digits and perhaps a point: no separators, no exponent.
    number: str
    # A currency's ISO code, "%", a measure such as "mg", or empty.
    unit: str


def find_dates(
    text: str, at: float, zone: str = "UTC", *, prefer_past: bool = False
) -> list[FoundDate]:
    """Every date in a text that was written at epoch time `at`, in order.

    A date that could be on either side of today is taken as the coming one, or with `prefer_past`
    the latest one gone. "Next Friday" is the Friday of next week.
    """
    if not _DATE_HINT.search(text):
        return []
    reference = _Reference(local_time(at, zone).date(), prefer_past, zone.startswith(_MONTH_FIRST))
    found: list[FoundDate] = []
    taken = bytearray(len(text))
    for pattern, read in _DATE_FORMS:
        for match in pattern.finditer(text):
            start, end = match.span()
            if any(taken[start:end]):
                continue
            # An impossible date keeps its place, lest "31 February" be read as "February".
            taken[start:end] = b"\1" * (end - start)
            try:
                days = read(match, reference)
            except (ValueError, OverflowError):
                continue
            first, last = days if isinstance(days, tuple) else (days, days)
            found.append(FoundDate(start, end, first, last))
    return sorted(found, key=lambda item: item.start)


def parse_date(
    text: str, at: float, zone: str = "UTC", *, prefer_past: bool = False
) -> FoundDate | None:
    """The first date in a text that is known to give one, so that a bare "may" is a month."""
    found = find_dates(text, at, zone, prefer_past=prefer_past) or find_dates(
        f"in {text}", at, zone, prefer_past=prefer_past
    )
    return found[0] if found else None


def find_amounts(text: str) -> list[FoundAmount]:
    """Every number in a text, with its scale applied: "$340k" is 340000 USD."""
    return [_read_amount(match) for match in _AMOUNT.finditer(text)]


def parse_amount(text: str) -> FoundAmount | None:
    """The first amount in a text that is known to give one, so that "twelve" counts."""
    in_digits = _NUMBER_WORD.sub(lambda match: str(_number_in_words(match[0])), text)
    return next(iter(find_amounts(text) or find_amounts(in_digits)), None)


@dataclass(frozen=True, slots=True)
class _Reference:
    today: date
    prefer_past: bool
    month_first: bool

    def pick(self, candidates: list[date], grace_days: int = 0) -> date:
        """The first that is at most `grace_days` gone, or the last gone if the past is wanted."""
        if self.prefer_past:
            return max(day for day in candidates if day <= self.today)
        return min(day for day in candidates if (self.today - day).days <= grace_days)

    def in_some_year(self, month: int, day: int) -> date:
        # Eight years either way always hold a 29 February.
        years = range(self.today.year - 8, self.today.year + 9)
        days = [date(y, month, day) for y in years if day <= calendar.monthrange(y, month)[1]]
        return self.pick(days, _RECENT_DAYS)

    @property
    def monday(self) -> date:
        return self.today - timedelta(self.today.weekday())


# "March 3", said in April, is the one just gone rather than next year's.
_RECENT_DAYS = 75
_MONTH_FIRST = ("America/", "US/", "Pacific/Honolulu")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SHIFTS = {"last": -1, "next": 1}
_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_IN_WORDS = rf"(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ONES[1:10])}))?|{'|'.join(_ONES)}"
_NUMBER_WORD = re.compile(rf"\b(?:{_IN_WORDS})\b", re.IGNORECASE)

_MONTH_NAME = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_WEEKDAY_NAME = (
    r"mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:r|rs|rsday)?|fri(?:day)?"
    r"|sat(?:urday)?|sun(?:day)?"
)
_MONTH = rf"(?P<month>{_MONTH_NAME})"
_WEEKDAY = rf"(?P<weekday>{_WEEKDAY_NAME})"
_ON_WEEKDAY = rf"(?:(?:{_WEEKDAY_NAME}),? )?"
_DAY = r"(?P<day>[0-3]?\d)"
_ORDINAL = r"(?:st|nd|rd|th)"
_YEAR = r"(?:,? (?P<year>(?:1[5-9]|2[01])\d\d))?"
_SHIFT = r"(?P<shift>this coming|this|coming|next|last)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|a couple(?: of)?|{_IN_WORDS})"
_SPAN = r"(?P<span>day|week|fortnight|month|year)s?"
_EDGE = r"(?:(?:the )?(?P<edge>end|start|beginning|middle|mid)(?: of |[- ]))?"
# Words that are only dates after a preposition: "may", "march", "sat", "sun".
_AFTER_PREPOSITION = "|".join(
    f"(?<=\\b{word} )"
    for word in (
        "in",
        "on",
        "by",
        "to",
        "til",
        "till",
        "until",
        "for",
        "from",
        "since",
        "of",
        "due",
        "before",
        "after",
        "during",
    )
)
_DATE_HINT = re.compile(
    rf"\d|\b(?:{_MONTH_NAME}|{_WEEKDAY_NAME}|to(?:day|night)|tom+or+ow|tmrw?|tomoz|yesterday"
    r"|eo[dwmqy]|(?:day|week|weekend|fortnight|month|quarter|year)s?|morning|afternoon|evening)\b",
    re.IGNORECASE,
)


def _number_in_words(words: str) -> int:
    parts = re.split("[- ]", words.casefold())
    return sum(_ONES.index(p) if p in _ONES else 20 + 10 * _TENS.index(p) for p in parts)


def _group(match: re.Match[str], name: str) -> str:
    return (match.groupdict().get(name) or "").casefold()


def _read_calendar(match: re.Match[str], reference: _Reference) -> date:
    name = _group(match, "month")
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    if year := _group(match, "year"):
        return date(int(year), month, int(match["day"]))
    return reference.in_some_year(month, int(match["day"]))


def _read_slashes(match: re.Match[str], reference: _Reference) -> date:
    day, month = int(match["first"]), int(match["second"])
    if month > 12 or (reference.month_first and day <= 12):
        day, month = month, day
    if year := _group(match, "year"):
        return date(int(year) + (2000 if len(year) == 2 else 0), month, day)
    return reference.in_some_year(month, day)


def _read_day_of_month(match: re.Match[str], reference: _Reference) -> date:
    day = int(match["day"])
    if shift := _group(match, "shift"):
        return (reference.today + relativedelta(months=_SHIFTS.get(shift, 0))).replace(day=day)
    months = [reference.today + relativedelta(months=n, day=day) for n in range(-2, 3)]
    return reference.pick([candidate for candidate in months if candidate.day == day])


def _read_weekday(match: re.Match[str], reference: _Reference) -> date:
    this_week = reference.monday + timedelta(_WEEKDAYS.index(_group(match, "weekday")[:3]))
    shift = _group(match, "shift")
    if shift == "next" or "week" in match[0].casefold():
        return this_week + timedelta(weeks=_SHIFTS.get(shift, 0))
    around = [this_week + timedelta(weeks=n) for n in (-1, 0, 1)]
    if shift == "last":
        return max(day for day in around if day < reference.today)
    return reference.pick(around)


def _read_offset(match: re.Match[str], reference: _Reference) -> date:
    words = _group(match, "count")
    if words.isdigit():
        count = int(words)
    else:
        count = 2 if "couple" in words else 1 if words in ("a", "an") else _number_in_words(words)
    step = {
        "day": relativedelta(days=1),
        "week": relativedelta(weeks=1),
        "fortnight": relativedelta(weeks=2),
        "month": relativedelta(months=1),
        "year": relativedelta(years=1),
    }[_group(match, "span")]
    origin = _read_weekday(match, reference) if _group(match, "weekday") else reference.today
    if "tomorrow" in match[0].casefold():
        origin += timedelta(1)
    return origin + step * (-count if match[0].casefold().endswith("ago") else count)


def _months_from(first: date, count: int) -> Days:
    return first, first + relativedelta(months=count, days=-1)


def _at_edge(edge: str, period: Days) -> date | Days:
    first, last = period
    if not edge:
        return period
    if edge.startswith("mid"):
        return (
            first + timedelta(14) if 27 <= (last - first).days < 31 else first + (last - first) / 2
        )
    return last if edge == "end" else first


def _read_period(match: re.Match[str], reference: _Reference) -> date | Days:
    name, shift = _group(match, "period"), _SHIFTS.get(_group(match, "shift"), 0)
    edge = "end" if len(name) == 1 else _group(match, "edge")
    if name[0] == "w":
        monday = reference.monday + timedelta(weeks=shift)
        if name == "weekend":
            return monday + timedelta(5), monday + timedelta(6)
        # A working week ends on Friday.
        return _at_edge(edge, (monday, monday + timedelta(4 if edge else 6)))
    length = {"m": 1, "q": 3, "y": 12}[name[0]]
    first = date(reference.today.year, (reference.today.month - 1) // length * length + 1, 1)
    return _at_edge(edge, _months_from(first + relativedelta(months=length * shift), length))


def _read_named_period(match: re.Match[str], reference: _Reference) -> date | Days:
    if quarter := _group(match, "quarter"):
        month, length = int(quarter) * 3 - 2, 3
    else:
        month, length = _MONTHS.index(_group(match, "month")[:3]) + 1, 1
    if year := _group(match, "year"):
        first = date(int(year), month, 1)
    else:
        gone = reference.prefer_past or _group(match, "shift") == "last"
        first = _Reference(reference.today, gone, False).in_some_year(month, 1)
    return _at_edge(_group(match, "edge"), _months_from(first, length))


_Reader = Callable[[re.Match[str], _Reference], date | Days]


def _days_on(count: int) -> _Reader:
    return lambda _, reference: reference.today + timedelta(count)


# The fuller forms come first, and a later form never takes an earlier one's words.
_FORMS: tuple[tuple[str, _Reader], ...] = (
    (r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?:T[\d:.+Z-]+)?", _read_calendar),
    (rf"{_ON_WEEKDAY}(?:the )?{_DAY}{_ORDINAL}? ?(?:of )?{_MONTH}{_YEAR}", _read_calendar),
    (rf"{_ON_WEEKDAY}{_MONTH}\.? ?(?:the )?{_DAY}{_ORDINAL}?(?!:\d){_YEAR}", _read_calendar),
    (r"(?P<first>\d\d?)[/.](?P<second>\d\d?)[/.](?P<year>\d{4})", _read_slashes),
    (
        rf"(?:{_AFTER_PREPOSITION})(?P<first>\d\d?)/(?P<second>\d\d?)(?:/(?P<year>\d\d))?",
        _read_slashes,
    ),
    (rf"(?:the )?{_DAY}{_ORDINAL} (?:of )?{_SHIFT} month", _read_day_of_month),
    (
        rf"(?:(?:{_WEEKDAY_NAME}),? (?:the )?|the |{_AFTER_PREPOSITION}){_DAY}{_ORDINAL}"
        r"(?! (?:floor|time|place|century|birthday|anniversary|edition|round|attempt))",
        _read_day_of_month,
    ),
    (rf"{_COUNT} {_SPAN} (?:(?:from|on) {_WEEKDAY}|(?:from )?(?:today|tomorrow))", _read_offset),
    (rf"in {_COUNT} {_SPAN}", _read_offset),
    (rf"{_COUNT} {_SPAN} (?:ago|from now)", _read_offset),
    (rf"{_WEEKDAY},? (?:of )?{_SHIFT} week", _read_weekday),
    (rf"{_SHIFT} (?:week,? (?:on )?)?{_WEEKDAY}", _read_weekday),
    (rf"(?:eod |{_AFTER_PREPOSITION}|(?!sat\b|sun\b|wed\b)){_WEEKDAY}(?: eod)?", _read_weekday),
    (r"(?:the )?day after (?:tom+or+ow|tmrw?)", _days_on(2)),
    (r"(?:the )?day before yesterday", _days_on(-2)),
    (r"(?:eod )?(?:tom+or+ow|tmrw?|tomoz)(?: eod)?", _days_on(1)),
    (r"yesterday|last night", _days_on(-1)),
    (rf"{_EDGE}{_SHIFT} (?P<period>weekend|week|month|quarter|year)", _read_period),
    (rf"(?=(?:the )?(?:end|start|beg|mid)){_EDGE}(?:the )?(?P<period>week|month|quarter|year)",
     _read_period),
    (r"(?P<period>month|quarter|year)[- ](?P<edge>end)", _read_period),
    (r"eo(?P<period>[wmqy])", _read_period),
    (r"(?:eod )?(?:to(?:day|night)|this (?:morning|afternoon|evening))(?: eod)?|eod", _days_on(0)),
    (rf"{_EDGE}q(?P<quarter>[1-4]){_YEAR}", _read_named_period),
    (
        rf"(?:{_AFTER_PREPOSITION}|(?=\w+ \d{{4}})|(?!may\b|mar(?:ch)?\b|[a-z]{{3}}\b)|(?=end|mid))"
        rf"{_EDGE}(?:{_SHIFT} )?{_MONTH}{_YEAR}",
        _read_named_period,
    ),
)  # fmt: skip
_DATE_FORMS = tuple(
    (re.compile(rf"(?<![\w/@#$£€])(?<!\d\.)(?:{form})(?![\w/@]|[.,]\d)", re.IGNORECASE), read)
    for form, read in _FORMS
)

_CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "¥": "JPY", "₹": "INR"}
_CURRENCIES |= {"dollar": "USD", "buck": "USD", "pound": "GBP", "quid": "GBP", "euro": "EUR"}
_CODES = "usd|gbp|eur|jpy|inr|chf|cad|aud|nzd|sek|nok|dkk|pln|zar|brl|cny"
_SCALES = {"hundred": 2, "k": 3, "thousand": 3, "grand": 3, "m": 6, "mm": 6, "mn": 6, "mil": 6}
_SCALES |= {"million": 6, "b": 9, "bn": 9, "billion": 9}
_MEASURES = "%|percent|mcg|mg|kg|g|ml|l|km|cm|mm|kb|mb|gb|tb|ms|kwh|kw|mah|hz|ft|sqm|lbs?|h|hrs?"
_AMOUNT = re.compile(
    rf"(?<![\w.])(?P<minus>(?<!\S)-)?(?P<before>[$£€¥₹]|(?:{_CODES}) ?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,6}(?:\.\d{1,9})?|\d{1,18}(?:\.\d{1,9})?)"
    r"(?:(?P<scale>(?(before)(?:mm|b)|(?!))|k|m"
    r"| ?(?:hundred|thousand|grand|million|mil|mn|billion|bn))(?![a-z]))?"
    rf"(?: ?(?P<after>[$£€¥₹]|{_CODES}|(?:dollar|buck|pound|euro)s?|quid|{_MEASURES}))?"
    r"(?!\w|\.\d)",
    re.IGNORECASE,
)


def _read_amount(match: re.Match[str]) -> FoundAmount:
    number = Decimal(match["digits"].replace(",", ""))
    number = number.scaleb(_SCALES.get(_group(match, "scale").strip(), 0))
    written = _group(match, "before").strip() or _group(match, "after")
    if written in _CODES.split("|"):
        unit = written.upper()
    else:
        unit = _CURRENCIES.get(written.removesuffix("s"), "%" if written == "percent" else written)
    return FoundAmount(*match.span(), f"{match['minus'] or ''}{number.normalize():f}", unit)
