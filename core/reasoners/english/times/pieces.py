"""What a time phrase is made of, and the moment from which it is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from core.model.clock import local_time
from core.model.precision import MORNING, NIGHT, DayPart, Precision
from core.model.recurrence import Frequency

# "March 3", said in April, is the one just gone rather than next year's. Last year's
# dates count only for a month.
_RECENT_DAYS = 75


class Lean(Enum):
    """Which way to read "Tuesday" or "3 March"."""

    PAST = auto()
    # The coming one, but for a date that has only just gone.
    NEAR = auto()
    FUTURE = auto()


class Reach(StrEnum):
    """How a phrase uses the time that it names."""

    ON = "on"
    BY = "by"
    BEFORE = "before"
    UNTIL = "until"
    AS_OF = "as of"
    FROM = "from"
    SINCE = "since"
    AFTER = "after"


class Stretch(NamedTuple):
    first: date
    last: date
    precision: Precision = Precision.DAY


@dataclass(frozen=True, slots=True)
class Setting:
    now: float
    zone: str
    lean: Lean
    today: date
    # It is for something that must go off, so a bare day gets a time of day.
    needs_time: bool = False

    @classmethod
    def at(cls, now: float, zone: str, lean: Lean, *, needs_time: bool = False) -> "Setting":
        return cls(now, zone, lean, local_time(now, zone).date(), needs_time)

    def seen_from(self, today: date, lean: Lean) -> "Setting":
        return replace(self, today=today, lean=lean)

    def pick(self, stretches: Iterable[Stretch], *, or_recent: bool = False) -> Stretch:
        """The one under way, or else the next or the last."""
        if self.lean is Lean.PAST:
            return max(each for each in stretches if each.first <= self.today)
        this_year = self.today.timetuple().tm_yday
        grace = min(_RECENT_DAYS, max(this_year, 31)) if or_recent and self.lean is Lean.NEAR else 0
        return min(each for each in stretches if (self.today - each.last).days <= grace)


@dataclass(frozen=True, slots=True)
class Day:
    """A day or a run of days."""

    resolve: Callable[[Setting], Stretch]
    # It comes round again, as "Friday" and "3 May" do and "tomorrow" doesn't.
    floats: bool = False
    # What it says to a repeat, in the terms of `Rule`.
    weekdays: tuple[tuple[int, int], ...] = ()
    month_days: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    positions: tuple[int, ...] = ()
    # It is also an ordinary word or number, and needs another beside it: "may", "sat", "4/5".
    is_weak: bool = False

    @property
    def is_weekdays(self) -> bool:
        numbered = any(number for _, number in self.weekdays)
        return bool(self.weekdays) and not (numbered or self.positions or self.month_days)

    @property
    def is_day_of_month(self) -> bool:
        return self.floats and bool(self.month_days) and not (self.months or self.weekdays)


@dataclass(frozen=True, slots=True)
class Clock:
    # What it may mean, the likeliest first: "at 8" is 08:00 or 20:00.
    times: tuple[time, ...]
    # A bare number, which is a time only in the right company.
    is_weak: bool = False
    means_today: bool = False
    is_midnight: bool = False

    def within(self, part: DayPart | None) -> tuple[time, ...]:
        if part is None or len(self.times) == 1:
            return self.times
        early, late = sorted(self.times)
        return (early if part is MORNING or (part is NIGHT and early.hour < 5) else late,)


@dataclass(frozen=True, slots=True)
class Length:
    days: relativedelta
    # What is less than a day.
    rest: timedelta = timedelta()
    working_days: int = 0

    def __neg__(self) -> "Length":
        return Length(-self.days, -self.rest, -self.working_days)

    def added_to(self, day: date) -> date:
        day, step = day + self.days, timedelta(1 if self.working_days > 0 else -1)
        for _ in range(abs(self.working_days)):
            day += step
            while day.weekday() > 4:
                day += step
        return day

    def counted_from(self, day: date) -> timedelta:
        return self.added_to(day) - day + self.rest


@dataclass(frozen=True, slots=True)
class Delay:
    """From now, to the minute: "in 20 minutes", or with `spans` "the last 2 hours"."""

    length: timedelta
    spans: bool = False


@dataclass(frozen=True, slots=True)
class Offset:
    """ "Two days before", which needs a time after it."""

    length: Length


@dataclass(frozen=True, slots=True)
class Zone:
    name: str


@dataclass(frozen=True, slots=True)
class Rhythm:
    """With no frequency, the days beside it give one: "every Monday"."""

    frequency: Frequency | None = None
    interval: int = 1
    # "Twice a day".
    times_each: int = 1
    count: int | None = None


@dataclass(frozen=True, slots=True)
class Count:
    times: int


@dataclass(frozen=True, slots=True)
class Unread:
    """It belongs to the time beside it and can't be read, so neither can that."""

    reason: str = ""


class Link(Enum):
    # "On", "at" or "the": it means nothing.
    GLUE = auto()
    COMMA = auto()
    AND = auto()
    OR = auto()
    TO = auto()
    DASH = auto()
    BETWEEN = auto()
    EXCEPT = auto()


Value = Day | Clock | DayPart | Length | Delay | Offset | Zone | Rhythm | Count | Unread


class Piece(NamedTuple):
    value: Value | Link | Reach
    # Positions in `Words.spelled`.
    start: int
    end: int

    @property
    def is_link(self) -> bool:
        return isinstance(self.value, Link | Reach)
