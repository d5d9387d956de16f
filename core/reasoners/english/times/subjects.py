"""Which words of a request say when, and which say what. The time may lie in several places."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

from core.model.errors import TimeError
from core.model.text import shorten
from core.reasoners.english.times.phrases import without_lead
from core.reasoners.english.times.pieces import (
    Clock,
    Count,
    Day,
    Delay,
    Length,
    Link,
    Offset,
    Piece,
    Reach,
    Rhythm,
    Unread,
)
from core.reasoners.english.times.runs import Scanner
from core.reasoners.english.times.words import DETERMINERS, TIME_WORDS, Words

Run = list[Piece]

_MOST_RUNS = 50
_OPENER = re.compile(r"(?i)^(?:[,:;.-]+(?: |$))*(?:(?:to|that|about|of)(?: |$))?")
# Next to a time, these go on to say something more about it.
_QUALIFIERS = TIME_WORDS | {
    *("before", "after", "when", "whenever", "while", "unless", "if", "except", "until", "during"),
    *("once", "or", "but", "at", "on", "in", "around", "from", "as", "only", "by", "between"),
    *("starting", "ahead", "prior", "not", "next", "this", "last", "later", "and"),
}
_CONDITIONS = ("until", "except", "unless", "excluding")
# After these, a time tells of the subject: "prepare for Monday".
_ABOUT = ("for", "about", "of", "to", "is", "due", "by", "before")


def part_time_from_subject(scanner: Scanner) -> tuple[Run, str]:
    words = scanner.words
    runs = [_trimmed(part) for run in scanner.runs() for part in _parted(words, run)]
    if len(runs) > _MOST_RUNS:
        raise TimeError("That holds too many times for me to tell which is meant.")
    opening: list[Run] = []
    at = 0
    while runs and not words.spelled[at : runs[0][0].start].strip(" ,.;-()"):
        if _is_about(words, runs[0], leads=()):
            break
        opening.append(runs.pop(0))
        at = opening[-1][-1].end
    _check_opening(words, at)
    later = _later_runs(words, opening, runs, is_quoted=words.word(at) in ("that", "about"))
    taken = [*opening, *later]
    pieces = [piece for run in taken for piece in (run[0]._replace(value=Link.COMMA), *run)][1:]
    _check_rest(words, pieces)
    # "To send it by Friday" is still worth reading on Friday.
    return pieces, _without(words, [*opening, *(r for r in later if not _is_about(words, r))])


def _parted(words: Words, run: Run) -> list[Run]:
    """Two, where the subject begins with a time: "tomorrow about Friday's party"."""
    for n, (piece, following) in enumerate(pairwise(run)):
        values = [m for m in range(n) if not run[m].is_link]
        if not values or words.word(piece.start) not in ("to", "about"):
            continue
        is_like = type(following.value) is type(run[n - 1].value) and not following.is_link
        is_range = is_like and piece.value is Link.TO and words.word(following.end) != "'s"
        if not is_range and words.word(piece.start, -1) != "at":
            return [run[: values[-1] + 1], run[n + 1 :]]
    return [run]


def _trimmed(run: Run) -> Run:
    """Unlike a phrase by itself, it may begin with "except"."""
    skips = next((n for n, piece in enumerate(run) if piece.value is Link.EXCEPT), len(run))
    return run[skips:] if all(piece.is_link for piece in run[:skips]) else without_lead(run)


def _later_runs(words: Words, opening: list[Run], runs: list[Run], *, is_quoted: bool) -> list[Run]:
    """Those that add to the time rather than belong to the subject. The last has first claim."""
    own = [run for run in runs if not _is_about(words, run)]
    if opening and is_quoted:
        # In "tomorrow that the call is at 4", 4 is what to say.
        own = [run for run in own if words.word(run[0].start, -1) in (",", ".", ";")]
    rhythms = [p.value for run in (*opening, *own) for p in run if isinstance(p.value, Rhythm)]
    taken: list[Run] = []
    if not (own or opening):
        # "To send it by Friday" has no other time. "To ask about Q3" has none at all.
        own = [run for run in runs[-1:] if not _is_about(words, run, leads=("about", "of", "to"))]
    for run in reversed(own):
        held = {type(piece.value) for each in (*opening, *taken) for piece in each}
        if _adds(run, held, rhythms):
            taken.insert(0, run)
    return taken


def _is_about(words: Words, run: Run, leads: Sequence[str] = _ABOUT) -> bool:
    """Whether it describes something: "the 3pm meeting", "Friday's party", "for Monday"."""
    previous = words.word(next(piece.start for piece in run if not piece.is_link), -1)
    if words.word(run[-1].end) == "'s":
        return True
    if previous in DETERMINERS:
        return words.has_noun(run[-1].end)
    is_repeat = any(isinstance(piece.value, Rhythm | Length | Count) for piece in run)
    return previous in leads and not is_repeat


def _adds(run: Run, held: set[type], rhythms: Sequence[Rhythm]) -> bool:
    kinds = {type(piece.value) for piece in run if not piece.is_link}
    if kinds <= {Length, Count}:
        # "To stretch for 10 minutes" says how long to stretch.
        is_short = any(isinstance(piece.value, Length) and piece.value.rest for piece in run)
        is_hourly = any(each.frequency and each.frequency.is_within_a_day for each in rhythms)
        return bool(rhythms) and (is_hourly or not is_short)
    if not held or Rhythm in kinds:
        return True
    if run[0].value in (Reach.FROM, Reach.UNTIL, Link.EXCEPT, Link.BETWEEN):
        return bool(rhythms)
    if kinds & {Unread, Offset} or not kinds & {Clock, Day, Delay}:
        return not held & {Clock, Delay}
    return not any(kinds & alike and held & alike for alike in ({Clock, Delay}, {Day, Delay}))


def _check_opening(words: Words, at: int) -> None:
    """Refuse "tomorrow after the standup to call", and "when I get home tomorrow to call"."""
    while words.word(at) in (",", "-", ")"):
        at = words.after(at)
    word, end = words.word(at), words.spelled.find(" to ", at) + 1
    if word in ("to", "that", "about", "of") or not (at or end):
        return
    # A word that is unknown, and all that stands before the "to", may be a misspelt time.
    is_lone = bool(at) and end == words.after(at) and words.has_noun(at)
    if word in _QUALIFIERS or word[:1].isdigit() or word == "_" or is_lone:
        _refuse(words, at, end)


def _check_rest(words: Words, pieces: Run) -> None:
    """Refuse "every day to water them until Bo is back", and "every three or four weeks"."""
    repeats = any(isinstance(piece.value, Rhythm) for piece in pieces)
    for at in words.starts[:-1]:
        is_rhythm = words.word(at) == "every" and words.written(at).lower() in ("every", "each")
        is_rhythm = is_rhythm and any(words.word(at, n) in TIME_WORDS for n in range(1, 5))
        is_needed = is_rhythm or (repeats and words.word(at) in _CONDITIONS)
        if is_needed and not any(piece.start <= at < piece.end for piece in pieces):
            _refuse(words, at)


def _refuse(words: Words, start: int, end: int = 0) -> NoReturn:
    written = words.written(start, end or len(words.spelled))
    raise TimeError(f"I can't read “{shorten(written, 60)}” as part of a time.")


def _without(words: Words, runs: list[Run]) -> str:
    text = words.text
    for run in reversed(runs):
        start, end = words.span(run[0].start, run[-1].end)
        before = text[:start].rstrip().removesuffix(" and").rstrip(" ,;.-(")
        after = text[end:].lstrip(" )")
        text = before + " " * (after[:1] not in ",.;") + after
    return _OPENER.sub("", text.strip()).strip(" ,:;")
