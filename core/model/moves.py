"""A change to a time, in no language. What it doesn't say stays as it was."""

from dataclasses import replace
from datetime import date, time, timedelta

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.model.arguments import Arguments, Time
from core.model.errors import TimeError
from core.model.precision import Precision
from core.model.when import When

_FIRST_HOUR = 8
_MOST_MINUTES = 100 * 366 * 24 * 60


class Move(Arguments):
    """Give only what changes, on the asker's clock."""

    day: date | None = None
    clock: str = Field("", pattern=r"^(([01]\d|2[0-3]):[0-5]\d)?$", description="Such as 16:00.")
    later_minutes: int = Field(
        0, ge=-_MOST_MINUTES, le=_MOST_MINUTES, description="Negative for earlier."
    )
    to: Time | None = Field(None, description="A whole new time or repeat, in place of the rest.")
    # These three go with `clock`. "Make that 8" may also mean 20:00.
    or_clock: SkipJsonSchema[time | None] = None
    zone: SkipJsonSchema[str] = ""
    length: SkipJsonSchema[timedelta | None] = None

    def applied_to(self, when: When, zone: str) -> When:
        """`zone` is the asker's. Whatever is unsound raises `TimeError`."""
        is_timed = when.precision is Precision.TIME
        if self.to:
            new = self.to.when(zone)
            if when.rule and not new.rule and new.day != new.last_day:
                # "Next week" moves a repeat on, and doesn't end it.
                first = next(when.occurrences(new.starts_at, new.ends_at), None)
                if first is None or first.start == when.start:
                    raise TimeError("That is a repeat. Say the day that it is to move to.")
                return replace(when, start=first.start, end=first.end)
            keeps_clock = is_timed and new.rule and new.precision is Precision.DAY
            return new.at_time(when.start.time()) if keeps_clock else new
        moved = when.on_day(self.day) if self.day else when
        if self.clock:
            clock = time.fromisoformat(self.clock)
            if is_timed and self.or_clock:
                clock = _nearer(when.start.time(), clock, self.or_clock)
            moved = moved.at_time(clock).in_zone(self.zone or zone)
            if self.length:
                moved = replace(moved, end=moved.start + self.length)
        return moved.shifted(timedelta(minutes=self.later_minutes)) if self.later_minutes else moved


def _nearer(old: time, *clocks: time) -> time:
    """Nothing moves to before breakfast unless it was about then already."""
    likely = [clock for clock in clocks if clock.hour >= min(_FIRST_HOUR, old.hour - 2)] or clocks
    return min(likely, key=lambda clock: abs(clock.hour - old.hour))
