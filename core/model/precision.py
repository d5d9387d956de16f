"""How exactly a time was given, and its ISO 8601 form at each precision."""

import re
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from core.model.clock import first_minute
from core.model.errors import TimeError
from core.model.text import shorten

# When something happens on a day for which no time was given.
USUAL_TIME = time(9)


class DayPart(NamedTuple):
    name: str
    start: time
    hours: int
    usual: time


MORNING = DayPart("morning", time(5), 7, USUAL_TIME)
AFTERNOON = DayPart("afternoon", time(12), 6, time(14))
EVENING = DayPart("evening", time(17), 7, time(18))
NIGHT = DayPart("night", time(18), 11, time(20))
DAY_PARTS = {part.start: part for part in (MORNING, AFTERNOON, EVENING, NIGHT)}


class Precision(StrEnum):
    """The finest first."""

    TIME = "time"
    PART_OF_DAY = "part of day"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"

    def floor(self, wall: datetime) -> datetime:
        """The start of the day, week or other unit that holds a time."""
        day = wall.date()
        if months := _MONTHS.get(self):
            return first_minute(date(day.year, (day.month - 1) // months * months + 1, 1))
        if self is Precision.PART_OF_DAY:
            begun = (start for start in DAY_PARTS if start <= wall.time())
            return datetime.combine(day, max(begun, default=MORNING.start))
        if self is Precision.TIME:
            return wall.replace(microsecond=0)
        return first_minute(day - timedelta(day.weekday() if self is Precision.WEEK else 0))

    def end_of(self, start: datetime) -> datetime:
        """Where the unit that begins at `start` gives way to the next. A time has no length."""
        if months := _MONTHS.get(self):
            return start + relativedelta(months=months)
        if self is Precision.PART_OF_DAY:
            return start + timedelta(hours=DAY_PARTS[start.time()].hours)
        return start + timedelta({Precision.DAY: 1, Precision.WEEK: 7}.get(self, 0))

    def write(self, wall: datetime) -> str:
        match self:
            case Precision.TIME:
                return wall.isoformat(timespec="seconds" if wall.second else "minutes")
            case Precision.PART_OF_DAY:
                return f"{wall:%Y-%m-%d}T{DAY_PARTS[wall.time()].name}"
            case Precision.WEEK:
                return "{}-W{:02}".format(*wall.isocalendar())
            case Precision.QUARTER:
                return f"{wall.year}-Q{(wall.month + 2) // 3}"
        return wall.isoformat()[: {Precision.YEAR: 4, Precision.MONTH: 7}.get(self, 10)]


_MONTHS = {Precision.MONTH: 1, Precision.QUARTER: 3, Precision.YEAR: 12}
_COARSE = re.compile(r"(\d{4})(?:-(?:(?P<month>\d\d)|Q(?P<quarter>\d)|W(?P<week>\d\d)))?")


def read_iso(text: str) -> tuple[datetime, Precision]:
    """The first moment of what `Precision.write` gave. A time may also carry an offset."""
    text = text.strip().upper()
    parts = {part.name.upper(): part for part in DAY_PARTS.values()}
    try:
        if coarse := _COARSE.fullmatch(text):
            precision, year = Precision(coarse.lastgroup or "year"), int(coarse[1])
            number = int(coarse[coarse.lastgroup]) if coarse.lastgroup else 1
            if precision is Precision.WEEK:
                return first_minute(date.fromisocalendar(year, number, 1)), precision
            return first_minute(date(year, (number - 1) * _MONTHS[precision] + 1, 1)), precision
        day, _, clock = text.replace(" ", "T", 1).partition("T")
        if not clock:
            return first_minute(date.fromisoformat(day)), Precision.DAY
        if part := parts.get(clock):
            return datetime.combine(date.fromisoformat(day), part.start), Precision.PART_OF_DAY
        return datetime.fromisoformat(text).replace(microsecond=0), Precision.TIME
    except ValueError:
        raise TimeError(
            f"“{shorten(text, 60)}” is not a date or a time. Write it like 2026-06-15 or "
            "2026-06-15T16:30."
        ) from None
