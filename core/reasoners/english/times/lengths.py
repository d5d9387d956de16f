"""Lengths of time: "20 minutes", "an hour and a half", "3 working days"."""

from datetime import timedelta

from dateutil.relativedelta import relativedelta

from core.reasoners.english.times.pieces import Length
from core.reasoners.english.times.words import WORKDAY, Words

UNIT = rf"(?:{WORKDAY}|seconds|minute|hour|day|week|fortnight|month|quarter|year)"
_COUNTS = {"a": 1, "another": 1, "half": 0.5, "half a": 0.5, "a half": 0.5, "couple": 2}
_COUNTS |= {"quarter of a": 0.25, "3 quarter of a": 0.75}
_ONE_UNIT = (
    r"(?P<count>(?:a )?couple(?: of)?|(?:a |3 )?quarter of a|half(?: a)?|a half|another|a"
    rf"|\d{{1,4}}(?:\.\d\d?)?)(?P<half> and a half)?(?: more| full| whole)? (?P<unit>{UNIT})"
    r"(?P<half_after> and a half)?"
)
_SECONDS = {"seconds": 1, "minute": 60, "hour": 3600}
_DAYS = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def read_length(words: Words, at: int) -> tuple[Length, int] | None:
    """A length, and the position after it."""
    if short := words.match(r"(\d\d?)h(\d\d)", at):
        rest = timedelta(hours=int(short[1]), minutes=int(short[2]))
        return Length(relativedelta(), rest), short.end()
    found = None
    for _ in range(3):
        match = words.match(rf"(?:and )?{_ONE_UNIT}" if found else _ONE_UNIT, at)
        if match is None:
            break
        name = "couple" if "couple" in match["count"] else match["count"]
        count = _COUNTS.get(name) or _COUNTS.get(name.removeprefix("a ")) or float(name)
        more = of_unit(match["unit"], count + 0.5 * bool(match["half"] or match["half_after"]))
        if found:
            days = found.working_days + more.working_days
            more = Length(found.days + more.days, found.rest + more.rest, days)
        found, at = more, match.end()
    return (found, at) if found else None


def of_unit(unit: str, count: float) -> Length:
    if unit in _SECONDS:
        return Length(relativedelta(), timedelta(seconds=round(count * _SECONDS[unit])))
    if unit in _MONTHS:
        months, part = divmod(count * _MONTHS[unit], 1)
        return Length(relativedelta(months=int(months), days=round(30 * part)))
    if unit == "day":
        return Length(relativedelta(days=int(count)), timedelta(count % 1))
    if unit in _DAYS:
        return Length(relativedelta(days=round(count * _DAYS[unit])))
    return Length(relativedelta(), working_days=round(count))
