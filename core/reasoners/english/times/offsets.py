"""Lengths put to use: "two days before", "a week on", "for 5 days"."""

from datetime import timedelta

from core.reasoners.english.times.clocks import read_part
from core.reasoners.english.times.derived_days import counted_from_now
from core.reasoners.english.times.lengths import UNIT, of_unit, read_length
from core.reasoners.english.times.pieces import Delay, Offset, Piece
from core.reasoners.english.times.words import PART, WEEKDAY, WORKDAY, Words

_WAY = (
    "(?P<back>before|ahead of|prior to|earlier than)|after|later than|from(?! now )"
    rf"|(?:(?<=week )|(?<=fortnight ))on(?= {WEEKDAY} )"
)


def read_offset(words: Words, at: int) -> list[Piece]:
    """ "The night before" is two pieces: a part of the day, and a day earlier."""
    unit = words.match(rf"(?:the )?({WORKDAY}|day)|the ({PART})", at)
    part = read_part(words, unit.start(2)) if unit and unit[2] else None
    found = (of_unit(unit[1] or "day", 1), unit.end()) if unit else read_length(words, at)
    if found is None or words.word(at, -1) == "for":
        return []
    length, end = found
    way = words.match("(?P<back>before)|after" if unit else _WAY, end)
    if way:
        offset = Piece(Offset(-length if way["back"] else length), at, way.end())
        return [part._replace(start=at), offset] if part else [offset]
    # "A week tomorrow".
    is_weeks = words.word(end, -1) in ("week", "fortnight")
    is_followed = is_weeks and words.match(rf"today|tomorrow|yesterday|{WEEKDAY}", end)
    return [Piece(Offset(length), at, end)] if is_followed else []


def read_lasting(words: Words, at: int, *, may_be_bare: bool) -> Piece | None:
    """How long, or "now" as one end. A bare "20 minutes" or "in 5" is counted from now."""
    if words.word(at) == "now":
        is_end = words.word(at, -1) in ("", "from", "between", "until", "starting")
        return Piece(Delay(timedelta()), at, words.after(at)) if is_end else None
    if may_be_bare and (minutes := words.match(r"in (\d\d?)(?= (?:to |$))", at)):
        return counted_from_now(of_unit("minute", int(minutes[1])), at, minutes.end())
    lead = words.match("for(?: the next| just| only| about)?", at)
    start = lead.end() if lead else at
    found = read_length(words, start)
    if not found and lead and "next" in lead[0] and (unit := words.match(UNIT, start)):
        found = of_unit(unit[0].strip(), 1), unit.end()
    if found and lead:
        return Piece(found[0], at, found[1])
    is_delay = may_be_bare and not words.match(r"\d+h\d+", at)
    return counted_from_now(found[0], at, found[1]) if found and is_delay else None
