"""Days and runs of days: "the 22nd", "last Friday of March", "end of Q2", "the past 3 weeks"."""

import calendar
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from core.model.clock import first_minute, short_day
from core.model.errors import TimeError
from core.model.precision import Precision
from core.reasoners.english.times.pieces import Day, Lean, Piece, Setting, Stretch
from core.reasoners.english.times.words import (
    MONTH,
    MONTHS,
    ORDINAL,
    PART,
    WEEKDAY,
    WEEKDAYS,
    WORKDAY,
    Words,
)
from core.reasoners.english.zones import puts_month_first

Match = re.Match[str]

WORKING_WEEK = tuple((day, 0) for day in range(5))
_SHIFTS = {"last": -1, "past": -1, "previous": -1, "next": 1, "following": 1}
_SHIFT = r"(?P<shift>this coming|this past|this|coming|next|last)"
_NUMBER = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = f"(?P<month>{MONTH})"
_YEAR = (
    r"(?:(?: ,| -| of)? (?P<year>(?:1[5-9]|2[01])\d\d)|(?: of)? (?P<years>next|this|last) year)?"
)
_NO_CLOCK = "(?! (?:am|pm|oclock|minute|hour|day|week|times|%) )"
_NO_VERB = "(?! (?:be|have|not|need|well|also|still|or may) )"
_TO = "(?:-|to|until|through|and)"
# Months and short names that are also words, or people.
_WEAK = frozenset({"march", "april", "may", "june", "august", "sat", "sun", "wed"})
_HOLIDAYS = {
    "christmas eve": (12, 24),
    "christmas(?: day)?": (12, 25),
    "boxing day": (12, 26),
    "new year(?: 's)? eve|nye": (12, 31),
    "new year(?: 's)? day": (1, 1),
    "valentine(?:s| 's) day": (2, 14),
    "halloween": (10, 31),
}
_FROM_EASTER = {"good friday": -2, "easter monday": 1, "easter(?: sunday)?": 0}
_COUNTED = frozenset(
    {"floor", "time", "place", "century", "birthday", "anniversary", "edition", "round", "attempt"}
    | {"party", "try", "go", "page", "line", "row", "draft", "version", "half", "street", "avenue"}
    | {"day", "week", "month", "quarter", "year", "hour", "minute", "night", "1"}
)

_forms: list[tuple[str, Callable[[Match, Words], Day | None]]] = []


def read_named_day(words: Words, at: int) -> Piece | None:
    """One that is not worked out from another."""
    for pattern, read in _forms:
        if (match := words.match(pattern, at)) and (day := read(match, words)):
            return Piece(day, at, match.end())
    return None


def one_day(day: date) -> Stretch:
    return Stretch(day, day)


def unit_of(day: date, precision: Precision) -> Stretch:
    start = precision.floor(first_minute(day))
    return Stretch(start.date(), precision.end_of(start).date() - timedelta(1), precision)


def day_of_month(number: int) -> Day:
    def resolve(setting: Setting) -> Stretch:
        months = (setting.today + relativedelta(months=n, day=number) for n in range(-2, 3))
        return setting.pick(one_day(day) for day in months if day.day == number)

    return Day(resolve, floats=True, month_days=(number,))


def on_weekday(day: Day, weekday: int) -> Day:
    """ "Tuesday 8th": the nearest that is one. Where they disagree, neither is believed."""

    def resolve(setting: Setting) -> Stretch:
        first = day.resolve(setting).first
        leans = (setting.lean, Lean.FUTURE, Lean.PAST)
        others = [day.resolve(replace(setting, lean=lean)).first for lean in leans]
        if day.is_day_of_month:
            way = -1 if setting.lean is Lean.PAST else 1
            others.append(
                day.resolve(setting.seen_from(first + timedelta(way), setting.lean)).first
            )
        for other in others:
            if other.weekday() == weekday:
                return one_day(other)
        shown = short_day(first, setting.today)
        raise TimeError(f"That date is {shown}, not a {calendar.day_name[weekday]}. Say which.")

    return Day(resolve, day.floats)


def needs_a_repeat(_: Setting) -> Stretch:
    raise TimeError("That names no one day. Give a date, or say how often, as in “every month”.")


def _form(pattern: str) -> Callable[[Callable[[Match, Words], Day | None]], None]:
    """The fuller forms come first."""
    return lambda read: _forms.append((pattern, read))


def _dated(year: int, month: int, day: int) -> Stretch:
    try:
        return one_day(date(year, month, day))
    except ValueError:
        raise TimeError("There is no such day in the calendar.") from None


def _yearly(
    match: Match, in_year: Callable[[int], Stretch]
) -> tuple[Callable[[Setting], Stretch], bool]:
    """How to find something that comes each year, and whether the words leave the year open."""
    said = match.groupdict()

    def resolve(setting: Setting) -> Stretch:
        year, today = setting.today.year, setting.today
        if said.get("year") or said.get("years"):
            return in_year(int(said["year"] or year + _SHIFTS.get(said["years"], 0)))
        # Eight years either way always hold a 29 February.
        found = [each for n in range(-8, 9) if (each := _tried(in_year, year + n))]
        if way := _SHIFTS.get((said.get("shift") or "this").split()[-1]):
            found = [each for each in found if not each.first <= today <= each.last]
            setting = replace(setting, lean=Lean.FUTURE if way > 0 else Lean.PAST)
        return setting.pick(found, or_recent=True) if found else in_year(year)

    return resolve, not (said.get("year") or said.get("years") or said.get("shift"))


def _tried(in_year: Callable[[int], Stretch], year: int) -> Stretch | None:
    try:
        return in_year(year)
    except TimeError:
        return None


def _in_calendar(match: Match, month: int, day: int) -> Day:
    resolve, floats = _yearly(match, lambda year: _dated(year, month, day))
    return Day(resolve, floats, month_days=(day,), months=(month,))


@_form(r"(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)")
def _iso(match: Match, _: Words) -> Day:
    return _in_calendar(match, int(match["month"]), int(match["day"]))


@_form(rf"(?<!at )(?:the )?{_NUMBER}(?: of| -)? {_MONTH}{_NO_VERB}{_YEAR}")
def _day_first(match: Match, _: Words) -> Day:
    return _in_calendar(match, MONTHS.index(match["month"]) + 1, int(match["day"]))


@_form(rf"{_MONTH}(?: \.| -| the)? {_NUMBER}{_NO_CLOCK}{_YEAR}")
def _month_first(match: Match, words: Words) -> Day | None:
    # "We may first need it", "in May one of us left".
    is_spelled = words.written(match.start("day")).isalpha()
    if is_spelled and (
        match["day"] == words.word(match.start("day")) or words.has_noun(match.end())
    ):
        return None
    return _in_calendar(match, MONTHS.index(match["month"]) + 1, int(match["day"]))


@_form(
    r"(?P<first>\d\d?)(?:/|\.(?=\d\d?\.\d{4} ))(?P<second>\d\d?)"
    r"(?:[/.](?P<written_year>\d{4}|\d\d))?(?! of )"
)
def _in_figures(match: Match, words: Words) -> Day | None:
    first, second, year = int(match["first"]), int(match["second"]), match["written_year"]
    if min(first, second) > 12 or not 0 < min(first, second) <= max(first, second) <= 31:
        return None

    def resolve(setting: Setting) -> Stretch:
        is_turned = second > 12 or (first <= 12 and puts_month_first(setting.zone))
        month, day = (first, second) if is_turned else (second, first)
        if year:
            return _dated(int(year) + 2000 * (len(year) == 2), month, day)
        return _in_calendar(match, month, day).resolve(setting)

    is_fraction = not year and words.has_noun(match.end()) and first < second <= 4
    return None if is_fraction else Day(resolve, floats=not year, is_weak=not year)


@_form(rf"(?:the )?{_NUMBER}(?= {_TO} (?:the )?\d\d?(?:st|nd|rd|th)? (?:of )?{MONTH} )")
def _first_of_two(match: Match, _: Words) -> Day | None:
    """The 21 of "21-23 January"."""
    return day_of_month(int(match["day"])) if 0 < int(match["day"]) <= 31 else None


@_form(rf"(?:the )?(?P<ordinal>{ORDINAL})(?P<of> (?:day )?of the month)?")
def _ordinal(match: Match, words: Words) -> Day | None:
    number, end = int(match["ordinal"][:-2]), match.end()
    is_spelled = words.written(match.start("ordinal")).isalpha()
    follows = words.word(match.start(), -1)
    if not match["of"]:
        is_dated = not is_spelled and (follows == "on" or follows in WEEKDAYS)
        if words.word(end) in _COUNTED or (words.has_noun(end) and not is_dated):
            return None
        if words.word(end) == "of" and not words.match("of (?:every|this|next|last)", end):
            return None
    is_weak = not match["of"] and (is_spelled or not match[0].startswith("the "))
    return replace(day_of_month(number), is_weak=is_weak) if 0 < number <= 31 else None


@_form(rf"(?:{_SHIFT} )?(?P<weekday>{WEEKDAY})")
def _weekday(match: Match, words: Words) -> Day:
    weekday, shift = WEEKDAYS.index(match["weekday"]), match["shift"] or ""

    def resolve(setting: Setting) -> Stretch:
        this_week = setting.today + timedelta(weekday - setting.today.weekday())
        around = [one_day(this_week + timedelta(weeks=n)) for n in (-1, 0, 1)]
        if shift.endswith(("last", "past")):
            return max(each for each in around if each.first < setting.today)
        if shift.endswith("coming"):
            return min(each for each in around if each.first > setting.today)
        if shift == "this" and setting.lean is Lean.PAST:
            return around[1]
        return around[2] if shift == "next" else setting.pick(around)

    if shift:
        return Day(resolve)
    is_weak = words.written(match.start()).lower() in _WEAK
    return Day(resolve, floats=True, weekdays=((weekday, 0),), is_weak=is_weak)


@_form(rf"today|tomorrow|yesterday|(?:this|later this)(?= {PART} )|last(?= night )|later today")
def _near(match: Match, _: Words) -> Day:
    days = {"tomorrow ": 1, "yesterday ": -1, "last ": -1}.get(match[0], 0)
    return Day(lambda setting: one_day(setting.today + timedelta(days)))


@_form(rf"(?:{_SHIFT} |the )weekend")
def _weekend(match: Match, _: Words) -> Day:
    shift = (match["shift"] or "the").split()[-1]

    def resolve(setting: Setting) -> Stretch:
        saturday = setting.today + timedelta(5 - setting.today.weekday())
        firsts = (saturday + timedelta(weeks=n) for n in (-1, 0, 1))
        around = [Stretch(first, first + timedelta(1)) for first in firsts]
        if shift in _SHIFTS or shift == "coming":
            return around[1 + _SHIFTS.get(shift, 0)]
        return setting.pick(around)

    return Day(resolve, weekdays=((5, 0), (6, 0)) if shift == "the" else ())


@_form(rf"weekend|{WORKDAY}")
def _kind_of_day(match: Match, words: Words) -> Day | None:
    weekdays = ((5, 0), (6, 0)) if match[0] == "weekend " else WORKING_WEEK
    is_chosen = (
        words.word(match.start(), -1) in ("every", "other", "except", "not") or not match.start()
    )
    return Day(needs_a_repeat, weekdays=weekdays, is_weak=True) if is_chosen else None


@_form(
    rf"{_SHIFT} (?P<unit>week|month|quarter|year)"
    r"|(?:the )?(?P<far>week|month|quarter|year) (?P<way>after next|before last)"
)
def _calendar_unit(match: Match, _: Words) -> Day:
    precision = Precision(match["unit"] or match["far"])
    if match["far"]:
        steps = 2 if match["way"] == "after next" else -2
    else:
        steps = (
            1 if match["shift"].endswith("coming") else _SHIFTS.get(match["shift"].split()[-1], 0)
        )

    def resolve(setting: Setting) -> Stretch:
        found = unit_of(setting.today, precision)
        for _ in range(abs(steps)):
            beyond = found.last + timedelta(1) if steps > 0 else found.first - timedelta(1)
            found = unit_of(beyond, precision)
        return found

    return Day(resolve)


@_form(rf"(?:{_SHIFT} )?(?:q(?P<quarter>[1-4])|{_MONTH}){_YEAR}")
def _named_unit(match: Match, words: Words) -> Day | None:
    precision = Precision.QUARTER if match["quarter"] else Precision.MONTH
    month = int(match["quarter"]) * 3 if match["quarter"] else MONTHS.index(match["month"]) + 1
    if match[0].endswith("may "):
        is_verb = not words.match(f"may{_NO_VERB}", match.start("month"))
        if is_verb or (match["shift"] == "this" and words.has_noun(match.end())):
            return None
    resolve, floats = _yearly(match, lambda year: unit_of(_dated(year, month, 1).first, precision))
    written = words.written(match.start()).lower()
    is_weak = floats and bool(match["month"]) and (written in _WEAK or len(written) <= 4)
    is_weak = is_weak and written != "july"
    return Day(resolve, floats, months=(month,) if match["month"] else (), is_weak=is_weak)


@_form(r"(?:(?<=in )|(?<=during )|(?<=since )|(?<=of )|(?<=early )|(?<=late )|^)(19\d\d|20\d\d)")
def _year(match: Match, words: Words) -> Day | None:
    whole = unit_of(date(int(match[1]), 1, 1), Precision.YEAR)
    is_count = words.has_noun(match.end()) or words.word(match.end()) in _COUNTED
    return (
        None
        if is_count
        else Day(lambda _: whole, is_weak=words.word(match.start(), -1) in ("", "of"))
    )


@_form(rf"(?P<name>{'|'.join((*_HOLIDAYS, *_FROM_EASTER))}){_YEAR}")
def _holiday(match: Match, words: Words) -> Day | None:
    # "The Christmas party" is on some other day.
    is_weak = " " not in match["name"]
    if is_weak and words.has_noun(match.end()):
        return None
    for name, (month, day) in _HOLIDAYS.items():
        if re.fullmatch(name, match["name"]):
            return replace(_in_calendar(match, month, day), is_weak=is_weak)
    days = next(days for name, days in _FROM_EASTER.items() if re.fullmatch(name, match["name"]))
    resolve, floats = _yearly(match, lambda year: one_day(easter(year) + timedelta(days)))
    return Day(resolve, floats, is_weak=is_weak)
