"""What a run of pieces means when nothing in it repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta

from core.model.clock import first_minute, local_time, wall_time
from core.model.errors import TimeError
from core.model.precision import NIGHT, DayPart, Precision
from core.model.when import When
from core.reasoners.english.times.pieces import (
    Clock,
    Count,
    Day,
    Delay,
    Lean,
    Length,
    Link,
    Offset,
    Piece,
    Reach,
    Setting,
    Stretch,
    Zone,
)

# "Friday at midnight" is Friday's last minute, so that a deadline stays on its day.
_MIDNIGHT = time(23, 59)


class SeveralTimesError(TimeError):
    def __init__(self) -> None:
        super().__init__(
            "That names more than one time. Give them one by one, or say how often it repeats."
        )


class UnplacedError(Exception):
    """A piece has no meaning where it stands."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece


@dataclass(slots=True)
class Point:
    """All that is said of one end."""

    days: list[Day] = field(default_factory=list)
    clock: Clock | None = None
    part: DayPart | None = None
    delay: Delay | None = None
    offset: Length | None = None

    def has(self, value: object) -> bool:
        held = {Day: self.days, Clock: self.clock, DayPart: self.part, Delay: self.delay}
        return bool(held.get(type(value)))

    @property
    def is_empty(self) -> bool:
        return not (self.days or self.is_timed or self.delay)

    @property
    def is_timed(self) -> bool:
        return bool(self.clock or self.part)

    def add(self, piece: Piece) -> None:
        value = piece.value
        if self.delay or (self.has(value) and not isinstance(value, Day)):
            raise SeveralTimesError
        match value:
            case Day():
                self.days.append(value)
            case Clock():
                self.clock = value
            case DayPart():
                self.part = value
            case Delay() if self.is_empty:
                self.delay = value
            case Delay():
                raise SeveralTimesError
            case Offset() if not self.days and not self.offset:
                self.offset = value.length
            case _:
                raise UnplacedError(piece)


def read_once(pieces: Sequence[Piece], setting: Setting) -> tuple[When, Reach]:
    points, reach, length, joint = [Point()], Reach.ON, None, None
    zone = named_zone(pieces) or setting.zone
    meant = [piece for piece in pieces if piece.value not in (Link.GLUE, Link.COMMA)]
    is_between = False
    for piece, following in zip(meant, [*meant[1:], None], strict=True):
        value, point = piece.value, points[-1]
        is_like = following is not None and point.has(following.value)
        is_until = value is Reach.UNTIL and not point.is_empty
        if isinstance(value, Zone) or (value is Link.DASH and not is_like):
            continue
        if value is Link.BETWEEN:
            is_between = True
        elif value in (Link.TO, Link.DASH, Link.AND) or is_until:
            if len(points) > 1 or not (is_until or is_like or point.delay):
                raise SeveralTimesError
            points.append(Point())
            joint = Link.TO if is_between else value
        elif isinstance(value, Reach):
            if is_like or (reach is not Reach.ON and value is not Reach.FROM):
                raise SeveralTimesError
            # "Friday from 6.30pm" is an evening, and not all time to come.
            reach = reach if value is Reach.FROM and not point.is_empty else value
        elif isinstance(value, Length) and length is None:
            length = value
        elif value is Link.OR:
            raise SeveralTimesError
        elif isinstance(value, Link | Count | Length):
            raise UnplacedError(piece)
        else:
            point.add(piece)
    for point in points:
        if point.is_empty and (point.offset or not length):
            raise UnplacedError(meant[-1])
    if is_between and joint is None:
        raise UnplacedError(meant[0])
    if reach is Reach.SINCE:
        setting = replace(setting, lean=Lean.PAST)
    if len(points) == 2:
        when = _range(points[0], points[1], setting, zone, must_touch=joint is Link.AND)
        return when, Reach.ON if reach in (Reach.FROM, Reach.SINCE) else reach
    if length:
        return _lasting(points[0], length, setting, zone), Reach.ON
    return resolve_point(points[0], setting, zone), reach


def named_zone(pieces: Sequence[Piece]) -> str | None:
    names = {piece.value.name for piece in pieces if isinstance(piece.value, Zone)}
    if len(names) > 1:
        raise TimeError("That names two time zones. Give one.")
    return names.pop() if names else None


def resolve_days(days: Sequence[Day], setting: Setting) -> Stretch:
    """Two must agree: "Friday next week", "the 20th of next month", "tomorrow, 3 March"."""
    if len(days) == 1:
        return days[0].resolve(setting)
    inner, outer = sorted(days, key=lambda day: (not day.is_weekdays, not day.is_day_of_month))[:2]
    around = outer.resolve(setting)
    found = inner.resolve(setting.seen_from(around.first, Lean.FUTURE) if inner.floats else setting)
    is_narrowed = inner.is_day_of_month or (
        inner.is_weekdays and around.last - found.first < timedelta(7)
    )
    fits = found == around or (is_narrowed and found.last <= around.last)
    if len(days) > 2 or not fits or (outer.is_weekdays and found != around):
        raise SeveralTimesError
    return found


def resolve_point(point: Point, setting: Setting, zone: str) -> When:
    """The first reading that lies the way that the setting leans, or else the likeliest."""
    if point.delay:
        then = setting.now + point.delay.length.total_seconds()
        first, last = sorted((setting.now, then)) if point.delay.spans else (then, then)
        return _offset(replace(When.at(first, zone), end=wall_time(last, zone)), point.offset)
    options = [
        _offset(when, point.offset)
        for stretch in _stretches(point, setting, zone)
        for when in _on(stretch, point, setting, zone)
    ]
    if setting.lean is Lean.PAST:
        return next((when for when in options if when.starts_at <= setting.now), options[0])
    if setting.needs_time:
        return next((when for when in options if when.timed().starts_at > setting.now), options[0])
    return next((when for when in options if when.ends_at > setting.now), options[0])


def _stretches(point: Point, setting: Setting, zone: str) -> list[Stretch]:
    """The days that may be meant, the likeliest first."""
    there = local_time(setting.now, zone).date()
    step = timedelta(-1 if setting.lean is Lean.PAST else 1)
    if not point.days:
        is_fixed = point.clock is not None and point.clock.means_today
        return [Stretch(day, day) for day in ((there,) if is_fixed else (there, there + step))]
    todays = [setting.today]
    if zone != setting.zone:
        todays.append(there)
    comes_again = setting.lean is Lean.FUTURE or all(day.is_weekdays for day in point.days)
    found = [resolve_days(point.days, replace(setting, today=today)) for today in todays]
    if comes_again and all(day.floats and (day.weekdays or day.month_days) for day in point.days):
        found.append(resolve_days(point.days, replace(setting, today=found[0].first + step)))
    return found


def _on(stretch: Stretch, point: Point, setting: Setting, zone: str) -> list[When]:
    if not point.is_timed:
        end = first_minute(stretch.last + timedelta(1))
        return [When(first_minute(stretch.first), zone, stretch.precision, end)]
    # "Next week at 3" is on the first day that is left of it.
    first = min(max(stretch.first, setting.today), stretch.last)
    first = stretch.first if setting.lean is Lean.PAST else first
    days = sorted({first, min(first + timedelta(1), stretch.last)})
    if point.clock:
        return [When(wall, zone) for day in days for wall in _walls(day, point.clock, point)]
    start = point.part.start if point.part else time()
    return [When(datetime.combine(day, start), zone, Precision.PART_OF_DAY) for day in days]


def _walls(day: date, clock: Clock, point: Point) -> list[datetime]:
    if clock.is_midnight and point.days:
        return [datetime.combine(day, _MIDNIGHT)]
    times = clock.within(point.part)
    # "At 3" is never in the small hours, and "Monday at 8" is in the morning on any Monday.
    times = times[:1] if times[0].hour >= 12 or any(day.floats for day in point.days) else times
    is_late = point.part is NIGHT and times[0].hour < 5
    return [datetime.combine(day + timedelta(is_late), each) for each in times]


def _offset(when: When, length: Length | None) -> When:
    if length is None:
        return when
    is_back = length.counted_from(when.day) < timedelta()
    if when.day != when.last_day and when.precision is not Precision.TIME:
        edge = when.day if is_back else when.last_day
        when = When.days(edge, edge, when.zone)
    return when.shifted(length.counted_from(when.day))


def _lasting(point: Point, length: Length, setting: Setting, zone: str) -> When:
    if not point.is_empty:
        start = resolve_point(point, setting, zone)
    elif length.rest:
        start = When.at(setting.now, zone)
    else:
        start = When.days(setting.today, setting.today, zone)
    if length.rest or start.precision is Precision.TIME:
        start = start.timed()
        return replace(start, end=start.start + length.counted_from(start.day))
    return When.days(start.day, max(start.day, length.added_to(start.day - timedelta(1))), zone)


def _range(one: Point, other: Point, setting: Setting, zone: str, *, must_touch: bool) -> When:
    if one.clock and other.clock:
        if must_touch:
            raise SeveralTimesError
        one = _sharing(one, other)
    if one.days and other.days and _borrows(one.days[0], other.days[0]):
        last = resolve_days(other.days, setting)
        first = resolve_days(one.days, setting.seen_from(last.first, Lean.PAST))
        one = replace(one, days=[Day(lambda _: first)])
    start = resolve_point(one, setting, zone)
    end = _far_end(other, start, setting, is_dated=bool(one.days))
    if must_touch and (one.is_timed or other.is_timed or end.day != start.last_day + timedelta(1)):
        raise SeveralTimesError
    return _spanning(start, end)


def _far_end(point: Point, start: When, setting: Setting, *, is_dated: bool) -> When:
    """The first reading that comes after the start."""
    zone, days = start.zone, Stretch(start.day, start.day)
    if point.delay:
        return resolve_point(point, setting, zone)
    if point.days:
        # "Friday to Friday" is a week.
        is_later = is_dated and point.days[0].is_weekdays and not point.is_timed
        ahead = setting.seen_from(start.day + timedelta(is_later), Lean.FUTURE)
        days = resolve_days(point.days, ahead if all(d.floats for d in point.days) else setting)
    if point.clock is None:
        end = _on(days, point, replace(setting, lean=Lean.PAST), zone)[0]
    elif point.clock.is_midnight:
        end = When(first_minute(days.first + timedelta(1)), zone)
    else:
        clocks = point.clock.within(point.part)
        clocks = tuple(sorted(clocks)) if days.first == start.day else clocks
        dates = (days.first,) if point.days else (days.first, days.first + timedelta(1))
        walls = [datetime.combine(day, clock) for day in dates for clock in clocks]
        end = When(next((wall for wall in walls if wall > start.start), walls[0]), zone)
    return _offset(end, point.offset)


def _sharing(one: Point, other: Point) -> Point:
    """In "7 to 9pm on Friday", the start takes its half of the day and its day from the end."""
    if not (one.clock and other.clock):
        return one
    ends = other.clock.within(other.part)
    starts = one.clock.within(one.part)
    earlier = [start for start in starts if start < ends[0]]
    if len(ends) == 1 and earlier and not (one.days and other.days):
        starts = (max(earlier),)
    days = one.days or (other.days if earlier or ends[0].hour < 6 else [])
    if days is other.days:
        other.days = []
    return replace(one, days=days, clock=Clock(starts[:1]))


def _borrows(one: Day, other: Day) -> bool:
    """Whether the start takes its month or its year from the end: "21-23 January"."""
    takes_year = one.floats and bool(one.months) and not other.floats
    return bool(other.months) and (one.is_day_of_month or takes_year)


def _spanning(start: When, end: When) -> When:
    if end.ends_at <= start.starts_at:
        raise TimeError("That ends before it starts.")
    precisions = {start.precision, end.precision}
    if precisions & {Precision.TIME, Precision.PART_OF_DAY}:
        return When(start.start, start.zone, Precision.TIME, end.ends)
    precision = start.precision if len(precisions) == 1 else Precision.DAY
    return When(start.start, start.zone, precision, end.ends)
