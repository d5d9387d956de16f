"""Times of day, parts of the day, and the zone that may follow them."""

from datetime import time

from core.model.clock import fixed_zone
from core.model.errors import TimeError
from core.model.precision import DAY_PARTS, USUAL_TIME, read_iso
from core.reasoners.english import zones
from core.reasoners.english.times.pieces import (
    Clock,
    Day,
    Piece,
    Setting,
    Stretch,
    Unread,
    Value,
    Zone,
)
from core.reasoners.english.times.words import PART, Words

_NAMED = {
    "(?:12 )?noon": Clock((time(12),)),
    "(?:12 )?midnight": Clock((time(0),), is_midnight=True),
    "end of (?:the )?(?:working |business )?day|(?:close|end) of (?:business|play)": Clock(
        (time(17),), means_today=True
    ),
    "lunch ?time|(?:(?<=at )|(?<=by )|(?<=before )|(?<=until ))lunch": Clock((time(12),)),
    "after lunch": Clock((time(14),)),
    "1st thing(?! (?:i|we|you|to|is|that|was) )": Clock((USUAL_TIME,)),
}
_ENDING = (
    r"(?P<oclock> (?:- )?(?:oclock|ish|sharp))?(?: (?P<half>am|pm))?(?: (?:- )?(?:ish|sharp))?"
)
_SPOKEN = (
    r"(?P<lead>half(?: past)?|(?:a )?quarter (?:past|after|to)|(?:5|10|20|25) past"
    r"|\d\d? minute (?:past|to)|(?<=at )(?:5|10|20|25) to) (?P<hour>\d\d?|noon|midnight)"
)
_WRITTEN = (
    r"(?P<hour>\d\d?)(?:(?P<mark>[:.h]| )(?P<minute>\d\d)(?::\d\d)?)?"
    r"|(?P<packed>\d\d?)(?P<packed_minute>[0-5]\d)"
)
_PARTS = {part.name: part for part in DAY_PARTS.values()}
_OFFSET = r"(?:utc|gmt) [+-] \d[\d:.]*"


def read_clock(words: Words, at: int) -> Piece | None:
    for pattern, clock in _NAMED.items():
        if match := words.match(pattern, at):
            return Piece(clock, at, match.end())
    return _spoken(words, at) or _written(words, at)


def read_stamp(words: Words, at: int) -> list[Piece]:
    """An ISO date with its time."""
    if not (match := words.match(r"\d{4}-\d\d-\d\dt\S+", at)):
        return []
    try:
        wall, _ = read_iso(match[0])
    except TimeError as error:
        return [Piece(Unread(str(error)), at, match.end())]
    values: list[Value] = [Day(lambda _: Stretch(wall.date(), wall.date())), Clock((wall.time(),))]
    if (ahead := wall.utcoffset()) is not None:
        values.append(Zone(fixed_zone(ahead)))
    return [Piece(value, at, match.end()) for value in values]


def read_part(words: Words, at: int) -> Piece | None:
    match = words.match(rf"(?:(?:early|late|middle) (?:- )?)?({PART})", at)
    if match and match[0] != f"{match[1]} ":
        part = _PARTS[match[1]]
        hours = {"early": -2, "middle": 1, "late": 2}[words.word(at)] + 2 * (part.name == "evening")
        return Piece(Clock((time(part.usual.hour + hours),)), at, match.end())
    if words.word(at) in ("am", "pm") and not words.has_noun(words.after(at)):
        # "Friday pm". "Friday am I free?" is not the morning.
        name = {"am": "morning", "pm": "afternoon"}[words.word(at)]
        return None if words.word(at, 1) == "i" else Piece(_PARTS[name], at, words.after(at))
    return match and Piece(_PARTS[match[1]], at, match.end())


def read_zone(words: Words, at: int, setting: Setting) -> Piece | None:
    """For a place where a time of day has just been given."""
    if own := words.match(r"(?:my|local|our) time(?: ?zone)?", at):
        return Piece(Zone(setting.zone), at, own.end())
    short = words.word(at) in zones.ABBREVIATIONS
    match = (
        words.match(rf"{_OFFSET}|[a-z]+(?: / [a-z_]+(?: - [a-z]+)?){{1,2}}", at)
        or words.match(
            r"(?:(?!(?:to|the|a|for|about|that|is|and) )[a-z]+ ){1,3}?time(?: ?zone)?", at
        )
        or words.match("[a-z]{2,7}", at)
    )
    if match is None:
        return None
    written, is_one_word = words.written(at, match.end()), match.end() == words.after(at)
    if is_one_word and not (short or written in ("EAT", "CAT", "WET")):
        # Not "3pm PTO" or "9am QA", but most zones' letters end alike.
        is_zone = written.isupper() and len(written) in (3, 4) and written[-2:] in ("ST", "DT")
        return Piece(Unread(_unknown(written)), at, match.end()) if is_zone else None
    if zone := zones.zone_named(written, setting.now, setting.zone):
        return Piece(Zone(zone), at, match.end())
    if short:
        is_offset = words.word(at, 1) in "+-" and words.word(at) in ("utc", "gmt")
        if not is_offset and (zone := zones.zone_named(words.word(at), setting.now, setting.zone)):
            return Piece(Zone(zone), at, words.after(at))
    is_theirs = words.word(at) in ("your", "his", "her", "their")
    is_place = written[0].isupper() or is_theirs or short
    return Piece(Unread(_unknown(written)), at, match.end()) if is_place else None


def _unknown(zone: str) -> str:
    return f"I don't know the time zone “{zone}”. Name a large city, as in “9am Tokyo time”."


def _spoken(words: Words, at: int) -> Piece | None:
    match = words.match(_SPOKEN + _ENDING, at)
    if match is None:
        return None
    lead = match["lead"].removeprefix("a ").split()
    minutes = {"half": 30, "quarter": 15}.get(lead[0]) or int(lead[0])
    hour = {"noon": 12, "midnight": 24}.get(match["hour"]) or int(match["hour"])
    # "At 10 to 11am" may as well be a range.
    if minutes > 59 or hour > 24 or (lead == ["half"] and words.has_noun(match.end())):
        return None
    if lead[1:] == ["to"] and lead[0].isdigit() and match["half"]:
        return None
    hours = _hours(hour % 24, match["half"], is_exact=not match["hour"].isdigit())
    totals = (each * 60 + (-minutes if lead[-1] == "to" else minutes) for each in hours)
    times = tuple(time(*divmod(total % (24 * 60), 60)) for total in totals)
    return Piece(Clock(times), at, match.end()) if times else None


def _written(words: Words, at: int) -> Piece | None:
    match = words.match(f"(?:{_WRITTEN}){_ENDING}", at)
    if match and match["mark"] == " " and not (match["half"] or words.written(at).isalpha()):
        # Only "five thirty" and "5 30pm" are one time.
        match = words.match(rf"(?P<hour>\d\d?){_ENDING}", at)
    if match is None:
        return None
    parts = match.groupdict()
    digits = parts["hour"] or parts["packed"]
    hour, minute = int(digits), int(parts.get("minute") or parts.get("packed_minute") or 0)
    end, is_sure = match.end(), bool(match["half"] or match["oclock"])
    is_sure = is_sure or parts.get("mark") in (":", "h")
    is_packed = bool(parts.get("packed"))
    if is_packed and len(digits) == 2 and words.word(end) == "hour":
        end = words.after(end)
    is_exact = digits.startswith("0") or parts.get("mark") == "h" or (is_packed and hour > 9)
    hours = _hours(0 if (hour, minute) == (24, 0) else hour, match["half"], is_exact=is_exact)
    if not hours or minute > 59:
        is_time = is_sure or words.word(at, -1) == "at"
        reason = f"“{words.written(at, end)}” is not a time of day."
        return Piece(Unread(reason), at, end) if is_time else None
    times = tuple(time(each, minute) for each in hours)
    return Piece(Clock(times, is_weak=not is_sure, is_midnight=hour == 24), at, end)


def _hours(hour: int, half: str | None, *, is_exact: bool) -> tuple[int, ...]:
    if hour > 23 or (half == "am" and hour > 12):
        return ()
    if half:
        return (hour % 12 + 12 * (half == "pm"),)
    if is_exact or not 0 < hour <= 12:
        return (hour,)
    # Nobody means the small hours by "at 3", and "at 8" is the morning unless that is gone.
    return (hour, hour + 12) if 7 <= hour < 12 else (hour % 12 + 12, hour % 12)
