"""The times of day of a repeat: "at 8 and 8", "twice a day", "every 2 hours from 9 to 5"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta

from core.model.errors import TimeError
from core.model.precision import USUAL_TIME, DayPart, Precision
from core.model.recurrence import Frequency, Rule
from core.reasoners.english.times.repeat_roles import Said

_DOSES = {2: (9, 21), 3: (8, 14, 20), 4: (8, 12, 16, 20)}


@dataclass(frozen=True, slots=True)
class Timing:
    rule: Rule
    # The day's first time. "Every 2 hours" has none, and counts from now.
    first: time | None
    precision: Precision = Precision.TIME
    # How long each occurrence lasts.
    length: timedelta | None = None


def timing_of(rule: Rule, times_each: int, said: Said, *, needs_time: bool) -> Timing:
    """Takes `said.length` if that is how long each lasts, and not how long the repeat goes on."""
    clocks = _clocks(said)
    last = _last_clock(clocks, said)
    if rule.frequency.is_within_a_day:
        return _through_the_day(rule, clocks, last, said)
    if len(said.parts) > 1 and not clocks:
        clocks = [part.usual for part in said.parts]
    if rule.frequency is Frequency.DAILY and times_each > 1:
        clocks = clocks or [time(hour) for hour in _DOSES.get(times_each, ())]
        if len(clocks) != times_each:
            raise TimeError("Give each time of day, as in “twice a day at 8am and 6pm”.")
    if not clocks:
        return _untimed(rule, said.parts[0] if said.parts else None, needs_time=needs_time)
    length = None
    if last:
        length = timedelta(minutes=(_minutes(last) - _minutes(clocks[0])) % (24 * 60))
    elif said.length and said.length.rest and not said.length.days:
        length, said.length = said.length.rest, None
    return Timing(rule.with_clocks(clocks), min(clocks), length=length)


def _clocks(said: Said) -> list[time]:
    """Each is later than the one before, if it can be: "at 9 and 5"."""
    parts: Sequence[DayPart | None] = said.parts
    if len(parts) != len(said.clocks):
        parts = [said.parts[0] if len(said.parts) == 1 else None] * len(said.clocks)
    clocks: list[time] = []
    for clock, part in zip(said.clocks, parts, strict=True):
        options = clock.within(part)
        clocks.append(next((t for t in options if not clocks or t > clocks[-1]), options[0]))
    return clocks


def _last_clock(clocks: list[time], said: Said) -> time | None:
    """The end of "9 to 5". In "7 to 9pm" it also moves the start."""
    if said.last_clock is None or not clocks:
        return None
    ends = sorted(said.last_clock.within(said.parts[0] if said.parts else None))
    earlier = [start for start in said.clocks[0].times if start < ends[0]]
    if len(ends) == 1 and earlier:
        clocks[0] = max(earlier)
    return next((end for end in ends if end > clocks[0]), ends[0])


def _untimed(rule: Rule, part: DayPart | None, *, needs_time: bool) -> Timing:
    if needs_time:
        return Timing(rule, part.usual if part else USUAL_TIME)
    if part:
        return Timing(rule, part.start, Precision.PART_OF_DAY)
    return Timing(rule, time(), Precision.DAY)


def _through_the_day(rule: Rule, clocks: list[time], last: time | None, said: Said) -> Timing:
    if len(clocks) > 1 or (said.parts and not clocks) or (last and last < clocks[0]):
        raise TimeError(
            "Give its first and last time in a day, as in “every hour from 9am to 5pm”."
        )
    if last is None:
        return Timing(rule, clocks[0] if clocks else None)
    step = rule.interval * (60 if rule.frequency is Frequency.HOURLY else 1)
    first, end = _minutes(clocks[0]), _minutes(last)
    if 60 % step == 0 and step < 60 and first < end and not (first % 60 or end % 60):
        return Timing(replace(rule, hours=tuple(range(first // 60, end // 60))), clocks[0])
    each = (time(*divmod(minutes, 60)) for minutes in range(first, end + 1, step))
    return Timing(replace(rule, frequency=Frequency.DAILY, interval=1).with_clocks(each), clocks[0])


def _minutes(clock: time) -> int:
    return clock.hour * 60 + clock.minute
