"""An RFC 5545 rule, on a wall clock with no zone.

dateutil picks the days of one month or year at a time. Left to run by itself, it searches until
the year 9999 for a 30 February.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from functools import cache, lru_cache
from itertools import groupby, islice, takewhile
from typing import Any

from dateutil import rrule

from core.model.clock import first_minute, wall_time
from core.model.errors import TimeError
from core.model.text import shorten

FIRST_YEAR, LAST_YEAR = 1000, 9000
LAST_SECOND = time(23, 59, 59)
MOST_TIMES = 1000
_LONGEST_INTERVAL = 1000
_LEAST_MINUTES_APART = 5
# One search looks at this many years, or at twelve times as many months.
_HORIZON = 50
_MOST_POSITIONS = 48
_LONGEST_TEXT = 2000
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_BY_DAY = re.compile(rf"([+-]?\d\d?)?({'|'.join(_WEEKDAYS)})")
# Each list's field, its name in a rule, and the numbers that it may hold.
_LISTS = (
    ("months", "BYMONTH", range(1, 13)),
    ("month_days", "BYMONTHDAY", {*range(-31, 32)} - {0}),
    ("hours", "BYHOUR", range(24)),
    ("minutes", "BYMINUTE", range(60)),
    ("positions", "BYSETPOS", {*range(-366, 367)} - {0}),
)


class Frequency(StrEnum):
    MINUTELY = "MINUTELY"
    HOURLY = "HOURLY"
    DAILY = "DAILY"
    WEEKLY = "WEEKLY"
    MONTHLY = "MONTHLY"
    YEARLY = "YEARLY"

    @property
    def is_within_a_day(self) -> bool:
        return self in (Frequency.MINUTELY, Frequency.HOURLY)


@dataclass(frozen=True, slots=True)
class Rule:
    frequency: Frequency
    interval: int = 1
    count: int | None = None
    # The last wall-clock time at which it may come.
    until: datetime | None = None
    months: tuple[int, ...] = ()
    month_days: tuple[int, ...] = ()
    # Each is a day, from 0 for Monday, and which one: 0 for all, 1 the first, -1 the last.
    weekdays: tuple[tuple[int, int], ...] = ()
    hours: tuple[int, ...] = ()
    minutes: tuple[int, ...] = ()
    positions: tuple[int, ...] = ()
    week_start: int = 0

    def __post_init__(self) -> None:
        for field, name, allowed in _LISTS:
            numbers = tuple(sorted(set(getattr(self, field))))
            if wrong := [number for number in numbers if number not in allowed]:
                raise TimeError(f"{name} can't be {wrong[0]}.")
            object.__setattr__(self, field, numbers)
        object.__setattr__(self, "weekdays", tuple(sorted(set(self.weekdays))))
        if fault := self._fault():
            raise TimeError(fault)

    def _fault(self) -> str | None:
        if not 0 < self.interval <= _LONGEST_INTERVAL:
            return f"A repeat's interval must be from 1 to {_LONGEST_INTERVAL:,}."
        if self.count is not None and not 0 < self.count <= MOST_TIMES:
            return f"A repeat can come from 1 to {MOST_TIMES:,} times. For more, give a last day."
        if self.count and self.until:
            return "Give a repeat either a number of times or a last day."
        if self.until and not FIRST_YEAR <= self.until.year <= LAST_YEAR:
            return f"A repeat must end between the years {FIRST_YEAR} and {LAST_YEAR}."
        by_minutes = self.frequency is Frequency.MINUTELY
        if len(self.minutes) > 60 // _LEAST_MINUTES_APART or (
            by_minutes and self.interval < _LEAST_MINUTES_APART
        ):
            return f"A repeat can come every {_LEAST_MINUTES_APART} minutes at most."
        in_year = self.frequency is Frequency.YEARLY and not self.months
        most = 52 if in_year else 5 * (self.frequency in (Frequency.MONTHLY, Frequency.YEARLY))
        numbers = {number for _, number in self.weekdays}
        if any(abs(number) > most for number in numbers) or (0 in numbers and len(numbers) > 1):
            return "BYDAY takes numbers only in a monthly or yearly rule, and then for every day."
        if self.positions and self.frequency.is_within_a_day:
            return "BYSETPOS needs a rule that is daily or longer."
        if max(len(self.positions), len(self.weekdays)) > _MOST_POSITIONS:
            return f"A repeat may pick {_MOST_POSITIONS} separate times at most."
        return None

    @classmethod
    def parse(cls, text: str, zone: str) -> "Rule":
        """`zone` is that of the wall clock, for an UNTIL that is given in UTC."""
        if len(text) > _LONGEST_TEXT:
            raise TimeError(f"A rule may have {_LONGEST_TEXT:,} characters at most.")
        fields: dict[str, Any] = {}
        for part in filter(None, "".join(text.upper().split()).removeprefix("RRULE:").split(";")):
            name, _, value = part.partition("=")
            try:
                field = _read_part(name, value, zone)
                if field.keys() & fields.keys():
                    raise ValueError("it is given twice")
            except (ValueError, OverflowError):
                raise TimeError(
                    f"I can't use “{shorten(part, 60)}” in a rule. It takes FREQ, from MINUTELY to "
                    "YEARLY, and INTERVAL, COUNT, UNTIL, BYMONTH, BYMONTHDAY, BYDAY, BYHOUR, "
                    "BYMINUTE, BYSETPOS and WKST, once each."
                ) from None
            fields |= field
        if "frequency" not in fields:
            raise TimeError("A rule needs a FREQ, as in FREQ=WEEKLY;BYDAY=MO.")
        return cls(**fields)

    def __str__(self) -> str:
        """UNTIL is on the wall clock. `When.rrule` gives the form for a calendar."""
        parts = {
            "FREQ": self.frequency,
            "INTERVAL": self.interval > 1 and self.interval,
            "BYDAY": ",".join(f"{number or ''}{_WEEKDAYS[day]}" for day, number in self.weekdays),
            **{name: ",".join(map(str, getattr(self, field))) for field, name, _ in _LISTS},
            "WKST": self.week_start and _WEEKDAYS[self.week_start],
            "COUNT": self.count,
            "UNTIL": self.until and f"{self.until:%Y%m%dT%H%M%S}".removesuffix("T235959"),
        }
        return ";".join(f"{name}={value}" for name, value in parts.items() if value)

    def spelled_out(self, start: date) -> "Rule":
        """With the days that RFC 5545 leaves to the start written in."""
        if self.weekdays or self.month_days:
            return self
        match self.frequency:
            case Frequency.WEEKLY:
                return replace(self, weekdays=((start.weekday(), 0),))
            case Frequency.MONTHLY:
                return replace(self, month_days=(start.day,))
            case Frequency.YEARLY:
                return replace(self, months=self.months or (start.month,), month_days=(start.day,))
        return self

    def clocks(self, start: datetime) -> list[time]:
        """The times of day of a rule that is daily or longer."""
        hours, minutes = self.hours or (start.hour,), self.minutes or (start.minute,)
        clocks = [time(hour, minute, start.second) for hour in hours for minute in minutes]
        if self.frequency is Frequency.DAILY:
            return [clocks[n] for n in self._picked(len(clocks))]
        return clocks

    def with_clocks(self, clocks: Iterable[time]) -> "Rule":
        """Hours and minutes multiply, so 8:00 and 20:30 need BYSETPOS to be left with two."""
        wanted = sorted({(clock.hour, clock.minute) for clock in clocks})
        hours, minutes = (tuple(sorted(set(each))) for each in zip(*wanted, strict=True))
        every = [(hour, minute) for hour in hours for minute in minutes]
        positions = () if self.frequency is Frequency.DAILY else self.positions
        if len(wanted) == 1:
            return replace(self, hours=(), minutes=(), positions=positions)
        if every == wanted and not positions:
            return replace(self, hours=hours, minutes=minutes, positions=())
        is_each_week = (self.frequency, self.interval) == (Frequency.WEEKLY, 1)
        if positions or not (is_each_week or self.frequency is Frequency.DAILY):
            raise TimeError("That repeat can't have those times of day. Set one for each time.")
        positions = tuple(every.index(clock) + 1 for clock in wanted)
        return replace(
            self, frequency=Frequency.DAILY, hours=hours, minutes=minutes, positions=positions
        )

    def times(self, start: datetime, since: date) -> Iterator[datetime]:
        """In order, from a day on, as far as the horizon."""
        last = _last_counted(self, start) if self.count else self.until
        times = self.spelled_out(start)._endless(start, max(since, start.date()))
        return takewhile(lambda wall: last is None or wall <= last, times)

    def _endless(self, start: datetime, since: date) -> Iterator[datetime]:
        earliest = max(start, first_minute(since))
        # From a week earlier, so that BYSETPOS counts in a whole week.
        days = self._days(start.date(), since - timedelta(7))
        if self.frequency.is_within_a_day:
            times = self._stepped(start, (day for day in days if day >= since))
        else:
            times = self._by_period(start, days, since)
        return (wall for wall in times if wall >= earliest)

    def _by_period(self, start: datetime, days: Iterable[date], since: date) -> Iterator[datetime]:
        clocks, first = self.clocks(start), self._period(start.date())
        for period, group in groupby(days, self._period) if clocks else ():
            if (period - first) % self.interval == 0 and period >= self._period(since):
                members = list(group)
                size = len(members) * len(clocks)
                for n in range(size) if self.frequency is Frequency.DAILY else self._picked(size):
                    if (day := members[n // len(clocks)]) >= since:
                        yield datetime.combine(day, clocks[n % len(clocks)])

    def _picked(self, size: int) -> Iterable[int]:
        picked = {(n - (n > 0)) % size for n in self.positions if abs(n) <= size}
        return sorted(picked) if self.positions else range(size)

    def _period(self, day: date) -> int:
        match self.frequency:
            case Frequency.YEARLY:
                return day.year
            case Frequency.MONTHLY:
                return day.year * 12 + day.month
            case Frequency.WEEKLY:
                return (day.toordinal() - 1 - self.week_start) // 7
        return day.toordinal()

    def _stepped(self, start: datetime, days: Iterable[date]) -> Iterator[datetime]:
        is_hourly = self.frequency is Frequency.HOURLY
        step = self.interval * (60 if is_hourly else 1)
        origin = start.hour * 60 + (0 if is_hourly else start.minute)
        extras = (self.minutes or (start.minute,)) if is_hourly else (0,)

        @cache
        def clocks(phase: int) -> list[time]:
            steps = (divmod(n + extra, 60) for n in range(phase, 24 * 60, step) for extra in extras)
            return [
                time(hour, minute, start.second)
                for hour, minute in steps
                if hour in (self.hours or (hour,)) and minute in (self.minutes or (minute,))
            ]

        for day in days:
            for clock in clocks((origin - (day - start.date()).days * 24 * 60) % step):
                yield datetime.combine(day, clock)

    def _days(self, start: date, since: date) -> Iterator[date]:
        """Those that the BY parts allow, in months or years that the interval doesn't skip."""
        is_yearly = self.frequency is Frequency.YEARLY
        stride = {Frequency.YEARLY: 12 * self.interval, Frequency.MONTHLY: self.interval}
        step = stride.get(self.frequency, 1)
        origin, first = (d.year * 12 + (0 if is_yearly else d.month - 1) for d in (start, since))
        weekdays = [rrule.weekday(day, number or None) for day, number in self.weekdays]
        months = range(first + (origin - first) % step, (LAST_YEAR + 1) * 12, step)
        for month in months[: _HORIZON * (1 if is_yearly else 12)]:
            days = rrule.rrule(
                rrule.YEARLY if is_yearly else rrule.MONTHLY,
                first_minute(date(month // 12, month % 12 + 1, 1)),
                # The next period is past the calendar's end, so dateutil stops after this one.
                interval=date.max.year * 12,
                bymonth=self.months or None,
                bymonthday=self.month_days or None,
                byweekday=weekdays or range(7),
            )
            yield from (wall.date() for wall in days)


@lru_cache(maxsize=1024)
def _last_counted(rule: Rule, start: datetime) -> datetime:
    times = list(islice(replace(rule, count=None).times(start, start.date()), rule.count))
    if len(times) != rule.count:
        raise TimeError("That repeat doesn't come round that many times in the next 50 years.")
    return times[-1]


def _read_part(name: str, value: str, zone: str) -> dict[str, object]:
    match name:
        case "FREQ":
            return {"frequency": Frequency(value)}
        case "INTERVAL" | "COUNT":
            return {name.lower(): int(value)}
        case "UNTIL":
            return {"until": _read_until(value, zone)}
        case "WKST":
            return {"week_start": _WEEKDAYS.index(value)}
        case "BYDAY":
            days = [_BY_DAY.fullmatch(day) for day in value.split(",")]
            if all(days):
                return {"weekdays": [(_WEEKDAYS.index(d[2]), int(d[1] or 0)) for d in days if d]}
        case "BYSECOND" if int(value) == 0:
            return {}
    for field, listed, _ in _LISTS:
        if name == listed:
            return {field: tuple(map(int, value.split(",")))}
    raise ValueError(name)


def _read_until(text: str, zone: str) -> datetime:
    if "T" not in text:
        return datetime.combine(date.fromisoformat(text), LAST_SECOND)
    until = datetime.fromisoformat(text).replace(microsecond=0)
    wall = wall_time(until.timestamp(), zone) if until.tzinfo else until
    return wall.replace(fold=0)
