"""Times of day and repeats as people type them, and when they next come round in a zone."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from core.model.clock import HOUR_S, local_time
from core.reasoners.english.literals import FoundDate, parse_amount, parse_date

MORNING = time(9)
WEEKDAYS = (0, 1, 2, 3, 4)
EVERY_DAY = (*WEEKDAYS, 5, 6)
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_PARTS_OF_DAY = {"morning": 9, "noon": 12, "midday": 12, "afternoon": 14, "evening": 18}
_PARTS_OF_DAY |= {"night": 20, "tonight": 20, "midnight": 0}
_PART = re.compile(rf"\b(?:in the |this |at )?({'|'.join(_PARTS_OF_DAY)})\b")
_CLOCK = re.compile(
    r"(?:\bat |(?<!\S)(?=\d\d?(?::\d\d|(?:\.\d\d)? ?[ap]\.?m\b)))"
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))?(?: o'?clock)? ?(?:(?P<half>[ap])\.?m\.?)?(?!\S)"
)
_DELAY = re.compile(r"(?:in |for )?(?P<count>.{1,20}?) ?(?P<unit>m|min|minute|h|hr|hour)s?")
_HOURS_AND_MORE = re.compile(r"(?P<hours>.+?(?:\d| )(?:h|hr|hour)s?) (?:and )?(?P<more>.+)")
_DAY_NAME = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|r|rs|rsday|urday)?s?\b"
)
_REPEAT = re.compile(
    r"\b(?:every|each) (?P<what>(?:weekday|day|week)\b)?|\bdaily\b|\bon weekdays\b"
)
_FILLER = re.compile(r"\b(?:on|in|for|the|and|during)\b|[ ,]")


@dataclass(frozen=True, slots=True)
class When:
    at: float
    # The days of the week on which it comes again, from 0 for Monday.
    repeats: tuple[int, ...] = ()
    # The time of day that was meant. A delay has none.
    clock: time | None = None


def moment(day: date, clock: time, zone: str) -> float:
    return datetime.combine(day, clock, ZoneInfo(zone)).timestamp()


def next_time(after: float, days: tuple[int, ...], clock: time, zone: str) -> float:
    """By the wall clock, so that a change to summer time doesn't move it."""
    today = local_time(after, zone).date()
    coming = (today + timedelta(ahead) for ahead in range(8))
    moments = (moment(day, clock, zone) for day in coming if day.weekday() in days)
    return next(at for at in moments if at > after)


def show_days(days: tuple[int, ...]) -> str:
    named = {EVERY_DAY: "day", WEEKDAYS: "weekday"}
    return f"every {named.get(days) or ' and '.join(DAY_NAMES[day] for day in days)}"


def whole_date(text: str, now: float, zone: str, *, prefer_past: bool = False) -> FoundDate | None:
    """None unless the text is a date and nothing more."""
    text = f"on {text.casefold()}"
    found = parse_date(text, now, zone, prefer_past=prefer_past)
    return found if found and _is_empty(text[: found.start] + text[found.end :]) else None


def read_when(text: str, now: float, zone: str) -> When | None:
    """None unless the text is a time and nothing more. A date that has passed is given as it is."""
    text = text.casefold().replace(",", " ").strip()
    if delay_s := _delay_s(text):
        return When(now + delay_s)
    clocks, rest = take_clock(text)
    if repeat := _REPEAT.search(f"{rest} "):
        named, left = take_days(rest[: repeat.start()] + rest[repeat.end() :])
        days = named or (WEEKDAYS if "weekday" in repeat[0] else EVERY_DAY)
        clock = clocks[0] if clocks else MORNING
        # "Every morning" is daily. The "every" of "every month" is not.
        daily = repeat[0] not in ("every week", "each week") and (clocks or repeat[0][-1] != " ")
        if not _is_empty(left) or not (named or daily):
            return None
        return When(next_time(now, days, clock, zone), days, clock)
    if _is_empty(rest):
        coming = [When(next_time(now, EVERY_DAY, clock, zone), (), clock) for clock in clocks]
        return min(coming, key=lambda when: when.at, default=None)
    found = whole_date(rest, now, zone)
    if found is None:
        return None
    options = [(found.day, clock) for clock in clocks or (MORNING,)]
    if _DAY_NAME.fullmatch(_FILLER.sub("", rest)):
        options.append((found.day + timedelta(7), options[0][1]))
    whens = [When(moment(day, clock, zone), (), clock) for day, clock in options]
    return next((when for when in whens if when.at > now), whens[0])


def take_clock(text: str) -> tuple[tuple[time, ...], str]:
    """The times of day that a text may mean, the likeliest first, and the rest of the text."""
    parts, clock = _PART.findall(text), _CLOCK.search(text)
    # In "tonight at midnight", the last is the more exact.
    usual = _PARTS_OF_DAY[parts[-1]] if parts else None
    if clock is None:
        return ((), text) if usual is None else ((time(usual),), _PART.sub(" ", text))
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if hour > (12 if clock["half"] else 23) or minute > 59:
        return (), text
    hours: tuple[int, ...] = (hour,)
    if clock["half"]:
        hours = (hour % 12 + 12 * (clock["half"] == "p"),)
    elif parts and parts[-1].endswith("night") and hour in (12, 1, 2, 3, 4):
        hours = (hour % 12,)
    elif 0 < hour < 12 and not clock["hour"].startswith("0"):
        # Nobody means the small hours by "at 3", and "at 8" is the morning unless that is gone.
        afternoon = hour < 7 if usual is None else usual >= 12
        hours = (hour + 12,) if afternoon else (hour,) if parts else (hour, hour + 12)
    rest = _PART.sub(" ", _CLOCK.sub(" ", text, count=1))
    return tuple(time(each, minute) for each in hours), rest


def take_days(text: str) -> tuple[tuple[int, ...], str]:
    """The days of the week that a text names, and the rest of the text."""
    names = [name[:3].casefold() for name in DAY_NAMES]
    days = {names.index(match[1]) for match in _DAY_NAME.finditer(text)}
    return tuple(sorted(days)), _DAY_NAME.sub(" ", text)


def _is_empty(text: str) -> bool:
    return not _FILLER.sub("", text)


def _delay_s(text: str) -> float:
    if both := _HOURS_AND_MORE.fullmatch(text):
        hours_s = _delay_s(both["hours"])
        more_s = HOUR_S / 2 if both["more"] == "a half" else _delay_s(both["more"])
        return hours_s + more_s if hours_s and more_s else 0
    match = _DELAY.fullmatch(text)
    if match is None:
        return 0
    count = {"a": 1, "an": 1, "half an": 0.5, "a couple of": 2}.get(match["count"], 0)
    if re.fullmatch(r"\d{1,4}(?:\.\d)?|[a-z-]+", match["count"]):
        amount = parse_amount(match["count"])
        count = float(amount.number) if amount else count
    return count * (HOUR_S if match["unit"].startswith("h") else 60)
