"""A `When` in words, so that a person can see what was understood."""

import calendar
from datetime import date, datetime, timedelta

from core.model.clock import local_time, near_day, short_day, show_zone, wall_time
from core.model.precision import DAY_PARTS, Precision
from core.model.recurrence import LAST_SECOND, Frequency, Rule
from core.model.text import listed
from core.model.when import When

_UNITS = dict(zip(Frequency, ("minute", "hour", "day", "week", "month", "year"), strict=True))
_SETS_OF_DAYS = {(0, 1, 2, 3, 4): "weekday", (0, 1, 2, 3, 4, 5, 6): "day"}
_PLACES = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last"}


def describe(when: When, now: float, zone: str | None = None) -> str:
    """Such as "every 2 weeks on Monday at 16:30, 5 times; next Mon 15 Jun".

    `zone` is the reader's. A time of day in any other has its zone named.
    """
    is_foreign = zone not in (None, when.zone) and when.precision is Precision.TIME
    return _described(when, now, zone or when.zone, names_zone=is_foreign)


def describe_with_zone(when: When, now: float, zone: str) -> str:
    """For a confirmation: it names the zone, and gives the next time on the reader's clock too."""
    words = _described(when, now, zone, names_zone=True)
    at = (when.next_after(now) or when).starts_at
    if wall_time(at, zone) == wall_time(at, when.zone):
        return words
    return f"{words}, which for you is {describe(When.at(at, zone), now)}"


def _described(when: When, now: float, zone: str, *, names_zone: bool) -> str:
    today = local_time(now, zone).date()
    named_zone = f" ({show_zone(when.zone)})" if names_zone else ""
    # "Tomorrow" might be on either clock.
    show = short_day if names_zone and zone != when.zone else near_day
    if when.rule is None:
        return _once(when, today, show(when.day, today)) + named_zone
    rule = when.rule
    words = [_rhythm(rule) + _time_of_day(when, rule) + named_zone]
    if rule.count:
        words.append("once" if rule.count == 1 else f"{rule.count:,} times")
    if rule.until:
        clock = "" if rule.until.time() == LAST_SECOND else f" at {rule.until:%H:%M}"
        words.append(f"until {short_day(rule.until.date(), today)}{clock}")
    if when.exceptions:
        words.append(f"except {listed(_days(*days, today) for days in when.exceptions)}")
    coming = when.coming(now)
    if coming is None:
        return f"{', '.join(words)}; now over"
    is_several = rule.frequency.is_within_a_day or len(rule.clocks(when.start)) > 1
    clock = f" at {coming.start:%H:%M}" if is_several else ""
    return f"{', '.join(words)}; next {show(coming.day, today)}{clock}"


def ordinal(number: int) -> str:
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _once(when: When, today: date, day: str) -> str:
    match when.precision:
        case Precision.TIME if when.end is None:
            return f"{day} at {when.start:%H:%M}"
        case Precision.TIME:
            last = "" if when.last_day == when.day else f"{short_day(when.ends.date(), today)} at "
            return f"{day} from {when.start:%H:%M} to {last}{when.ends:%H:%M}"
        case Precision.PART_OF_DAY:
            part = DAY_PARTS[when.start.time()].name
            near = {"today night": "tonight", "yesterday night": "last night"}
            return near.get(f"{day} {part}") or f"{day.replace('today', 'this')} {part}"
        case Precision.DAY | Precision.WEEK:
            return day if when.day == when.last_day else _days(when.day, when.last_day, today)
    units = (_unit(when.precision, each) for each in (when.day, when.last_day))
    return " to ".join(dict.fromkeys(units))


def _unit(precision: Precision, day: date) -> str:
    names = {Precision.MONTH: f"{day:%B} ", Precision.QUARTER: f"Q{(day.month + 2) // 3} "}
    return f"{names.get(precision, '')}{day.year}"


def _days(first: date, last: date, today: date) -> str:
    return " to ".join(dict.fromkeys(short_day(day, today) for day in (first, last)))


def _rhythm(rule: Rule) -> str:
    unit = _UNITS[rule.frequency]
    every = f"every {unit}" if rule.interval == 1 else f"every {rule.interval} {unit}s"
    months = _months(rule.months)
    if not (rule.weekdays or rule.month_days):
        return every + months
    days = _chosen_days(rule)
    is_plain = not (rule.month_days or any(number for _, number in rule.weekdays))
    if is_plain and every in ("every day", "every week") and not days.startswith("the "):
        return f"every {days}{months}"
    if rule.frequency is Frequency.YEARLY and len(rule.months) == 1 and days.startswith("the "):
        months = f" of {calendar.month_name[rule.months[0]]}"
    return f"{every} on {days}{'s' * (days in _SETS_OF_DAYS.values())}{months}"


def _chosen_days(rule: Rule) -> str:
    plain = tuple(day for day, number in rule.weekdays if not number)
    names = [
        f"the {_place(number)} {calendar.day_name[day]}" if number else calendar.day_name[day]
        for day, number in rule.weekdays
    ]
    weekdays = _SETS_OF_DAYS.get(plain) or listed(names)
    numbered = sorted(rule.month_days, key=lambda day: (day < 0, day))
    month_days = listed(ordinal(n) if n > 0 else f"{_place(n)} day" for n in numbered)
    days = f"{weekdays} the {month_days}".lstrip() if month_days else weekdays
    if rule.positions and rule.frequency is not Frequency.DAILY:
        ends_month = not weekdays and numbered == list(range(28, numbered[-1] + 1))
        if rule.positions == (-1,) and ends_month:
            return f"the {ordinal(numbered[-1])} (or the last day)"
        places = listed(map(_place, rule.positions))
        is_one_kind = days in (*_SETS_OF_DAYS.values(), *calendar.day_name)
        return f"the {places} {'' if is_one_kind else 'of '}{days}"
    return days


def _place(number: int) -> str:
    return _PLACES.get(number) or (ordinal(number) if number > 0 else f"{_place(-number)} last")


def _months(months: tuple[int, ...]) -> str:
    if len(months) in (0, 12):
        return ""
    if len(months) > 6:
        others = (calendar.month_name[month] for month in range(1, 13) if month not in months)
        return f" outside {listed(others)}"
    return f" in {listed(calendar.month_name[month] for month in months)}"


def _time_of_day(when: When, rule: Rule) -> str:
    if when.precision is Precision.PART_OF_DAY:
        return f" in the {DAY_PARTS[when.start.time()].name}".replace("in the night", "at night")
    length = when.ends - when.start
    if when.precision is Precision.DAY:
        return f" for {length.days} days" if when.end else ""
    if rule.frequency.is_within_a_day:
        return _window(when.start, rule)
    clocks = rule.clocks(when.start)
    if not when.end:
        return f" at {listed(f'{clock:%H:%M}' for clock in clocks)}"
    later = f", {length.days} days later" if length >= timedelta(1) else ""
    starts = (datetime.combine(when.day, clock) for clock in clocks)
    return f" from {listed(f'{start:%H:%M} to {start + length:%H:%M}' for start in starts)}{later}"


def _window(start: datetime, rule: Rule) -> str:
    minutes = f" at {listed(f':{minute:02}' for minute in rule.minutes)}" if rule.minutes else ""
    if not rule.hours:
        return minutes
    first, last = rule.hours[0], rule.hours[-1]
    if len(rule.hours) <= last - first:
        return f"{minutes} in the hours {listed(map(str, rule.hours))}"
    if rule.frequency is Frequency.HOURLY and not minutes:
        return f" from {first:02}:{start:%M} to {last:02}:{start:%M}"
    return f"{minutes} from {first:02}:00 to {last + 1:02}:00"
