"""What a run of pieces means when it repeats."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from core.model.clock import wall_time
from core.model.errors import TimeError
from core.model.precision import USUAL_TIME, Precision
from core.model.recurrence import LAST_SECOND, Frequency, Rule
from core.model.when import When
from core.reasoners.english.times.once import Point, named_zone, resolve_point
from core.reasoners.english.times.pieces import Day, Lean, Piece, Rhythm, Setting
from core.reasoners.english.times.repeat_roles import Said, sort_pieces, weekdays_between
from core.reasoners.english.times.repeat_times import Timing, timing_of

_EVERY_DAY = tuple((day, 0) for day in range(7))


def read_repeating(pieces: Sequence[Piece], setting: Setting) -> When:
    zone = named_zone(pieces) or setting.zone
    said = sort_pieces(pieces)
    rhythm = _one_rhythm(said)
    rule, bounds = _rule_of_days(rhythm, said)
    ahead = replace(setting, needs_time=False)
    since = _first_day(said, bounds, ahead, zone)
    timing = timing_of(rule, rhythm.times_each, said, needs_time=setting.needs_time)
    when = _begun(timing, since, said, setting, zone)
    if said.length and not said.until.is_empty:
        raise TimeError("That repeat has more than one end. Give one.")
    until = _ending(when, since, said, bounds, ahead)
    rule = replace(when.rule or timing.rule, count=rhythm.count, until=until)
    when = replace(when, end=when.start + timing.length if timing.length else None, rule=rule)
    for days in said.skipped:
        first = resolve_point(Point(days[:1]), _from(when.day, days[0], ahead), zone)
        last = resolve_point(Point(days[-1:]), _from(first.day, days[-1], ahead), zone)
        when = when.without(first.day, last.last_day)
    return when.shifted(said.offset.counted_from(when.day)) if said.offset else when


def _from(origin: date, day: Day, setting: Setting) -> Setting:
    return setting.seen_from(origin, Lean.FUTURE) if day.floats else setting


def _one_rhythm(said: Said) -> Rhythm:
    named = [rhythm for rhythm in said.rhythms if rhythm.frequency]
    finest = min(
        named,
        key=lambda r: list(Frequency).index(r.frequency or Frequency.YEARLY),
        default=Rhythm(),
    )
    # "Every hour, every day" and "twice a day every week" say nothing more than their first part.
    plain = (Rhythm(Frequency.DAILY), Rhythm(Frequency.WEEKLY))
    alike = [r for r in said.rhythms if r.frequency in (None, finest.frequency) or r not in plain]
    intervals = {rhythm.interval for rhythm in alike} - {1}
    if len(intervals) > 1 or {rhythm.frequency for rhythm in alike} - {None, finest.frequency}:
        raise TimeError("That repeats in two different ways. Give one.")
    return Rhythm(
        finest.frequency,
        min(intervals, default=1),
        max((rhythm.times_each for rhythm in alike), default=1),
        next((rhythm.count for rhythm in alike if rhythm.count), said.count),
    )


def _rule_of_days(rhythm: Rhythm, said: Said) -> tuple[Rule, list[Day]]:
    """The rule, and the days that choose nothing in it, which instead say when it runs."""
    frequency = rhythm.frequency or _implied(said)
    chosen = [day for day in said.days if _chooses(day, frequency)]
    weekdays = {weekday for day in chosen for weekday in day.weekdays}
    month_days = {number for day in chosen for number in day.month_days}
    months = {month for day in chosen for month in day.months}
    if len(months) > 1 and len(month_days) > 1:
        raise TimeError("Those dates make more than one repeat. Set one for each.")
    if months and not (month_days or weekdays):
        month_days = {1}
    named = len(months if len(months) > 1 else weekdays or month_days)
    if frequency is not Frequency.DAILY and rhythm.times_each not in (1, named):
        raise TimeError("Say on which days, as in “every Monday and Thursday”.")
    positions = tuple(number for day in chosen for number in day.positions)
    for days in list(said.skipped):
        if all(day.is_weekdays for day in days) and not positions:
            skipped = weekdays_between(days[0], days[-1]).weekdays
            weekdays = (weekdays or set(_EVERY_DAY)) - set(skipped)
            said.skipped.remove(days)
            if not weekdays or frequency in (Frequency.MONTHLY, Frequency.YEARLY):
                raise TimeError("I can't leave those days out of that repeat.")
        elif len(days) == 1 and days[0].floats and days[0].months and not days[0].month_days:
            months = (months or set(range(1, 13))) - set(days[0].months)
            said.skipped.remove(days)
    rule = Rule(
        frequency, rhythm.interval, None, None, tuple(months), tuple(month_days), tuple(weekdays)
    )
    return replace(rule, positions=positions), [day for day in said.days if day not in chosen]


def _implied(said: Said) -> Frequency:
    """For "every Monday", "every 3 May" and "every morning"."""
    for day in said.days[:1]:
        if day.is_weekdays:
            return Frequency.WEEKLY
        if day.months:
            return Frequency.YEARLY
        if day.weekdays or day.month_days:
            return Frequency.MONTHLY
    if not said.days and (said.parts or said.clocks):
        return Frequency.DAILY
    raise TimeError("Say how often, as in “every Monday” or “every month on the 1st”.")


def _chooses(day: Day, frequency: Frequency) -> bool:
    if frequency is Frequency.YEARLY:
        return bool(day.months) and day.floats
    if frequency is Frequency.MONTHLY:
        return bool(day.weekdays or day.month_days) and not (day.months or day.is_weekdays)
    return day.is_weekdays


def _first_day(said: Said, bounds: list[Day], setting: Setting, zone: str) -> date | None:
    if len(bounds) > 1 or (bounds and said.start.days):
        raise TimeError("That repeat has more than one first day. Give one.")
    start = Point(bounds) if bounds else said.start
    if bounds and bounds[0].is_weekdays:
        raise TimeError("Say which one, as in “the first Monday of every month”.")
    return None if start.is_empty else resolve_point(start, setting, zone).day


def _begun(timing: Timing, since: date | None, said: Said, setting: Setting, zone: str) -> When:
    """From the first time that is to come, or from the day that was named."""
    now = wall_time(setting.now, zone).replace(second=0)
    day, rule, precision = since or now.date(), timing.rule, timing.precision
    if said.start.delay and said.start.delay.length:
        return replace(resolve_point(said.start, setting, zone), rule=rule)
    if timing.first is None:
        start = now if day == now.date() else datetime.combine(day, USUAL_TIME)
    else:
        start = datetime.combine(day, timing.first)
    is_chosen = bool(rule.weekdays or rule.month_days) or rule.frequency is Frequency.DAILY
    rule = _reaching_short_months(rule.spelled_out(day))
    if is_chosen and not rule.frequency.is_within_a_day:
        # "Every other Monday" starts on the next Monday, whichever week that is in.
        each = When(start, zone, precision, rule=replace(rule, interval=1))
        start = (each if since else each.coming(setting.now) or each).start
    when = When(start, zone, precision, rule=rule)
    is_ahead = since in (None, now.date()) or setting.lean is Lean.FUTURE
    return replace(when, start=(when.coming(setting.now) or when).start) if is_ahead else when


def _reaching_short_months(rule: Rule) -> Rule:
    """RFC 5545 skips a month that has no 31st. People mean its last day."""
    is_short = rule.frequency is Frequency.MONTHLY or rule.months == (2,)
    if not is_short or len(rule.month_days) != 1 or rule.month_days[0] <= 28 or rule.hours:
        return rule
    return replace(rule, month_days=tuple(range(28, rule.month_days[0] + 1)), positions=(-1,))


def _ending(
    when: When, since: date | None, said: Said, bounds: list[Day], setting: Setting
) -> datetime | None:
    """The last time at which it may come."""
    if not said.until.is_empty:
        days = said.until.days
        origin = _from(since or setting.today, days[-1], setting) if days else setting
        until = resolve_point(said.until, origin, when.zone)
        if days and days[0].is_weekdays and until.day < when.day:
            until = until.shifted(timedelta(7))
        return until.start if until.precision is Precision.TIME else _end_of(until.last_day)
    if said.length and said.length.rest:
        begun = when.start if since or said.clocks else wall_time(setting.now, when.zone)
        return begun + said.length.counted_from(when.day)
    if said.length:
        return _end_of(said.length.added_to(since or when.day) - timedelta(1))
    # "Every day next week" ends with it, and so does "every hour tomorrow".
    around = resolve_point(Point(bounds), setting, when.zone) if bounds else None
    is_hourly = any(r.frequency and r.frequency.is_within_a_day for r in said.rhythms)
    if around and (around.day != around.last_day or is_hourly):
        return _end_of(around.last_day)
    return None


def _end_of(day: date) -> datetime:
    return datetime.combine(day, LAST_SECOND)
