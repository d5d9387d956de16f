"""Times in requests: when something is to go off, how often, and what a change to it means."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from itertools import takewhile

from core.model.arguments import Time
from core.model.clock import wall_time
from core.model.moves import Move
from core.model.precision import DayPart, Precision
from core.model.recurrence import Frequency
from core.model.when import When
from core.reasoners.english.times.days import day_of_month, needs_a_repeat
from core.reasoners.english.times.derived_days import counted_from_now
from core.reasoners.english.times.once import SeveralTimesError
from core.reasoners.english.times.phrases import (
    TimePhrase,
    phrase_of,
    read_duration,
    whole_run,
)
from core.reasoners.english.times.pieces import (
    Clock,
    Day,
    Delay,
    Lean,
    Length,
    Link,
    Piece,
    Reach,
    Rhythm,
    Setting,
    Zone,
)
from core.reasoners.english.times.runs import Scanner
from core.reasoners.english.times.subjects import part_time_from_subject
from core.reasoners.english.times.words import Words

_FIRST_DAYS: dict[Frequency | None, Day] = {
    Frequency.WEEKLY: Day(needs_a_repeat, weekdays=((0, 0),)),
    Frequency.MONTHLY: day_of_month(1),
}


@dataclass(frozen=True, slots=True)
class Appointment:
    # It has a time of day, and may have passed.
    when: When
    # A delay, or a time in a named zone: it stays put if its person moves to another zone.
    is_fixed: bool
    # What is to happen then.
    subject: str = ""
    # False for a repeat that gives only its time of day.
    names_days: bool = True


def read_appointment(text: str, now: float, zone: str, default: str = "") -> Appointment:
    """For a text that is a time and nothing more: "20 minutes", "it until Monday"."""
    setting = Setting.at(now, zone, Lean.FUTURE, needs_time=True)
    text = re.sub(r"(?i)^(?:(?:it|that|this(?! \w))\b ?)?(?:to )?", "", text)
    return _appointment(*whole_run(text or default, setting), setting)


def take_appointment(text: str, now: float, zone: str) -> Appointment | None:
    """Part "on Monday every 2 weeks to water the ferns, starting today" into when and what.

    None if it gives no time. If part of the time can't be read, `TimeError` says which.
    """
    setting, words = Setting.at(now, zone, Lean.FUTURE, needs_time=True), Words(text)
    pieces, subject = part_time_from_subject(Scanner(words, setting, is_request=True))
    return replace(_appointment(words, pieces, setting), subject=subject) if pieces else None


def read_repeat(
    text: str, now: float, zone: str, ignored: frozenset[str] = frozenset()
) -> Appointment:
    """For a text that must be a repeat, so that "Friday" is every Friday and "weekly" Mondays."""
    setting = Setting.at(now, zone, Lean.FUTURE, needs_time=True)
    text = re.sub(r"(?i)^(?=(?:day|week|month)\b)", "every ", text)
    words, pieces = whole_run(text, setting, ignored)
    values = [piece.value for piece in pieces]
    rule = takewhile(lambda value: value not in (Reach.UNTIL, Link.EXCEPT), values)
    if not any(isinstance(value, Day) for value in rule):
        frequencies = (value.frequency for value in values if isinstance(value, Rhythm))
        firsts = (_FIRST_DAYS[each] for each in frequencies if each in _FIRST_DAYS)
        pieces = [*(pieces[0]._replace(value=day) for day in firsts), *pieces]
    when = phrase_of(words, pieces, setting, repeats=True).when
    is_fixed = any(isinstance(value, Zone) for value in values)
    kinds = [type(piece.value) for piece in pieces if not piece.is_link]
    return Appointment(when, is_fixed, names_days=kinds not in ([Clock], [DayPart]))


def read_move(text: str, now: float, zone: str) -> Move:
    """What "4pm", "Thursday" or "an hour later" does to a time."""
    if moved := re.fullmatch(r"(?i)\s*(.{1,60}) (later|earlier|sooner)\W*", text):
        minutes = read_duration(moved[1]) // timedelta(minutes=1)
        return Move(later_minutes=minutes if moved[2].lower() == "later" else -minutes)
    text = re.sub(r"(?i)\b(?:on )?(?:that|the same|same) (?:day|time)\b", "", text).strip(" ,")
    setting = Setting.at(now, zone, Lean.FUTURE)
    words, pieces = whole_run(f"at {text}" if text.isdecimal() else text, setting)
    phrase = phrase_of(words, pieces, setting)
    new = phrase.when
    is_delay = any(isinstance(piece.value, Delay) for piece in pieces)
    if new.rule or is_delay or not (phrase.names_time or new.day == new.last_day):
        return Move(to=Time.of(new, with_zone=new.zone != zone))
    day = new.day if phrase.names_day else None
    if not phrase.names_time:
        return Move(day=day)
    clocks = [piece.value for piece in pieces if isinstance(piece.value, Clock)]
    is_bare = len(clocks) == 1 and not any(isinstance(piece.value, DayPart) for piece in pieces)
    times = clocks[0].times if is_bare else [new.timed().start.time()]
    return Move(
        day=day,
        clock=f"{times[0]:%H:%M}",
        or_clock=next(iter(times[1:]), None),
        zone=new.zone * (new.zone != zone),
        length=new.end and new.end - new.start,
    )


def _appointment(words: Words, pieces: list[Piece], setting: Setting) -> Appointment:
    match [piece for piece in pieces if not piece.is_link]:
        case [Piece(Length() as length, start, end)]:
            # "For 20 minutes" is until they are up.
            pieces = [counted_from_now(length, start, end)]
    pieces = _as_a_course(pieces)
    phrase = phrase_of(words, pieces, setting)
    is_delay = any(isinstance(piece.value, Delay) for piece in pieces) and not phrase.when.rule
    is_fixed = is_delay or any(isinstance(piece.value, Zone) for piece in pieces)
    return Appointment(_moment(phrase, setting.now), is_fixed)


def _as_a_course(pieces: list[Piece]) -> list[Piece]:
    """What goes on "at 8 for 4 days", or "Monday to Friday", comes on each of them."""
    values = [piece.value for piece in pieces]
    kinds = [type(value) for value in values]
    if Rhythm in kinds:
        return pieces
    daily, since = (pieces[0]._replace(value=v) for v in (Rhythm(Frequency.DAILY), Reach.FROM))
    days = [piece for piece in pieces if isinstance(piece.value, Day)]
    is_long = any(isinstance(value, Length) and not value.rest for value in values)
    if is_long and {Clock, DayPart, Day} & set(kinds):
        return [daily, since, *days, *(p for p in pieces if not (p.is_link or p in days))]
    if Link.AND in values and Link.BETWEEN not in values:
        raise SeveralTimesError
    is_range = len(days) == 2 and any(each in values for each in (Link.TO, Link.DASH, Reach.UNTIL))
    return [daily, *pieces] if is_range and kinds.count(Clock) < 2 else pieces


def _moment(phrase: TimePhrase, now: float) -> When:
    when = phrase.when
    if when.precision is Precision.TIME and when.starts_at <= now < when.ends_at and not when.rule:
        return When(when.ends, when.zone)
    if when.rule or when.precision is Precision.TIME:
        moment = replace(when, end=None)
        return moment.shifted(timedelta(hours=-1)) if phrase.reach is Reach.BEFORE else moment
    if phrase.reach in (Reach.BEFORE, Reach.AFTER) and not phrase.names_time:
        day = phrase.days[phrase.reach is Reach.BEFORE]
        when = When.days(day, day, when.zone)
    # Where its usual hour has gone: that hour on the next of its days, or else the next hour.
    present, moment = wall_time(now, when.zone), when.timed()
    options = (
        moment.start,
        *(datetime.combine(present.date() + timedelta(n), moment.start.time()) for n in (0, 1)),
        datetime.combine(present.date(), time(present.hour)) + timedelta(hours=1),
    )
    start = next(
        (wall for wall in options if max(present, when.start) < wall < when.ends), moment.start
    )
    return When(start, when.zone)
