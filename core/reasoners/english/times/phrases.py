"""Reading one phrase, and finding the phrases in a text."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from core.model.clock import wall_time
from core.model.errors import TimeError
from core.model.precision import DayPart
from core.model.text import in_context, listed, shorten
from core.model.when import Days, When
from core.reasoners.english.times.lengths import read_length
from core.reasoners.english.times.once import SeveralTimesError, UnplacedError, read_once
from core.reasoners.english.times.pieces import (
    Clock,
    Day,
    Delay,
    Lean,
    Link,
    Piece,
    Reach,
    Rhythm,
    Setting,
    Unread,
)
from core.reasoners.english.times.repeating import read_repeating
from core.reasoners.english.times.runs import Scanner
from core.reasoners.english.times.words import Words

_LONGEST_PHRASE = 1000
# Working out a rule costs a hundred times what a date does.
_MOST_REPEATS = 30
_MEANINGLESS = frozenset({*",.;:!?()'\"", "please", "pls"})
_RANGE = re.compile(r" (?:to|until|till?) ", re.IGNORECASE)
_SOFT_LINKS = (Link.COMMA, Link.AND, Link.OR, Link.DASH, Link.TO, Link.EXCEPT)


class NotATimeError(TimeError):
    """The text doesn't even begin like a time, so it may be meant as something else."""


@dataclass(frozen=True, slots=True)
class TimePhrase:
    # Where it stands in the text, with the "since" or "by" that leads it.
    start: int
    end: int
    # Where the time itself begins.
    time_start: int
    # The time that it names: for "since Tuesday", Tuesday.
    when: When
    reach: Reach = Reach.ON
    # "At 4" names no day, and "Friday" no time.
    names_day: bool = True
    names_time: bool = False

    @property
    def period(self) -> tuple[float, float]:
        """All that it reaches, in epoch seconds. An open side is infinite."""
        start, end = self.when.starts_at, self.when.ends_at
        return {
            Reach.ON: (start, end),
            Reach.BEFORE: (-math.inf, start),
            Reach.AFTER: (end, math.inf),
            Reach.FROM: (start, math.inf),
            Reach.SINCE: (start, math.inf),
        }.get(self.reach, (-math.inf, end))

    @property
    def days(self) -> Days:
        """The first and the last day that it reaches. An open side is `date.min` or `date.max`."""
        first, last = self.when.day, self.when.last_day
        # Part of Friday comes before "Friday at noon".
        step = timedelta(not self.names_time)
        return {
            Reach.ON: (first, last),
            Reach.BEFORE: (date.min, first - step),
            Reach.AFTER: (last + step, date.max),
            Reach.FROM: (first, date.max),
            Reach.SINCE: (first, date.max),
        }.get(self.reach, (date.min, last))


def read_time(text: str, now: float, zone: str, lean: Lean = Lean.NEAR) -> TimePhrase:
    """A time and nothing more, said at `now` by someone in `zone`.

    Otherwise `TimeError` names the words that were not understood.
    """
    setting = Setting.at(now, zone, lean)
    words, pieces = whole_run(text, setting)
    return phrase_of(words, pieces, setting)


def read_when(text: str, now: float, zone: str, lean: Lean = Lean.NEAR) -> When:
    """As `read_time`, with "since Tuesday" and "until Friday" as stretches that touch now.

    "By Friday", "from Friday" and "as of Friday" give Friday, and "after Friday" Saturday.
    """
    phrase = read_time(text, now, zone, lean)
    when, (first, last) = phrase.when, phrase.days
    present = wall_time(now, when.zone)
    if phrase.reach is Reach.SINCE and when.starts_at <= now:
        if phrase.names_time:
            return When(when.start, when.zone, end=present)
        return When.days(first, present.date(), when.zone)
    if phrase.reach in (Reach.UNTIL, Reach.BEFORE):
        if phrase.period[1] <= now:
            raise TimeError(f"“{shorten(text, 60)}” is over, and has no beginning. Give one.")
        if phrase.names_time:
            return When(present, when.zone, end=wall_time(phrase.period[1], when.zone))
        return When.days(present.date(), last, when.zone)
    is_day_after = phrase.reach is Reach.AFTER and not phrase.names_time
    return When.days(first, first, when.zone) if is_day_after else when


def read_duration(text: str) -> timedelta:
    """ "An hour and a half". A month has no one length, and is refused."""
    words = Words(text[:_LONGEST_PHRASE])
    length, end = read_length(words, 0) or (None, 0)
    if (
        not length
        or end < len(words.spelled)
        or length.days.months
        or length.days.years
        or length.working_days
    ):
        raise TimeError(f"I can't read “{shorten(text, 60)}” as minutes, hours, days or weeks.")
    return timedelta(length.days.days) + length.rest


def find_times(
    text: str, now: float, zone: str, lean: Lean = Lean.NEAR, *, known: range = range(0)
) -> list[TimePhrase]:
    """Every phrase in a text, in order, each whole or not at all. Only 30 of them may repeat.

    `known` is a part of the text that is known to give a time, so that "may" there is a month.
    """
    return list(_found(Scanner(Words(text), Setting.at(now, zone, lean), known), _MOST_REPEATS))


def find_days(
    text: str, now: float, zone: str, lean: Lean = Lean.NEAR, *, known: range = range(0)
) -> list[TimePhrase]:
    """Those of `find_times` that name a day or a period, and don't repeat."""
    found = _found(Scanner(Words(text), Setting.at(now, zone, lean), known), repeats=0)
    return [phrase for phrase in found if phrase.names_day]


def mentions_a_day(text: str) -> bool:
    runs = Scanner(Words(text), Setting.at(0, "UTC", Lean.NEAR)).runs()
    return any(isinstance(piece.value, Day) for run in runs for piece in run)


def day_in(
    words: str, now: float, zone: str, lean: Lean = Lean.NEAR, *, context: str = ""
) -> TimePhrase | None:
    """The day in words that are known to give one.

    If they were picked out of a `context`, the whole of their phrase there is read: "20 March" may
    be part of "two days before 20 March", and "the 3rd" of "the 3rd party".
    """
    text, known = in_context(words, context)
    for phrase in find_days(text, now, zone, lean, known=known):
        if phrase.start < known.stop and known.start < phrase.end:
            # "Moved from 3 May to 10 May" is no range, and the words are one of its ends.
            is_one_end = bool(_RANGE.search(text, phrase.start, phrase.end)) and not _RANGE.search(
                words
            )
            return day_in(words, now, zone, lean) if is_one_end and phrase.when.end else phrase
    return None


def whole_run(
    text: str, setting: Setting, ignored: frozenset[str] = frozenset()
) -> tuple[Words, list[Piece]]:
    """The pieces of a text that must have no other words."""
    if len(text) > _LONGEST_PHRASE:
        raise NotATimeError(f"A time may have {_LONGEST_PHRASE:,} characters at most.")
    words = Words(text)
    pieces = [piece for run in Scanner(words, setting, range(len(text))).runs() for piece in run]
    strays: list[tuple[int, int]] = []
    for at in words.starts[:-1]:
        is_read = any(piece.start <= at < piece.end for piece in pieces)
        if not is_read and words.word(at) not in _MEANINGLESS | ignored:
            is_next = bool(strays) and strays[-1][1] == at
            strays[-1 if is_next else len(strays) :] = [
                (strays[-1][0] if is_next else at, words.after(at))
            ]
    if strays or not pieces:
        is_begun = bool(pieces) and pieces[0].start < strays[0][0]
        names = listed(f"“{shorten(words.written(*stray), 60)}”" for stray in strays[:3])
        error = TimeError if is_begun else NotATimeError
        raise error(
            f"I can't read {names} as {'part of ' * bool(pieces)}a time." if names else "Say when."
        )
    return words, pieces


def phrase_of(
    words: Words, pieces: Sequence[Piece], setting: Setting, *, repeats: bool = False
) -> TimePhrase:
    values = [piece.value for piece in pieces]
    try:
        for piece in pieces:
            if isinstance(piece.value, Unread):
                raise TimeError(piece.value.reason) if piece.value.reason else UnplacedError(piece)
        if repeats or any(isinstance(value, Rhythm) for value in values):
            when, reach = read_repeating(pieces, setting), Reach.ON
        else:
            when, reach = read_once(pieces, setting)
    except UnplacedError as error:
        start, _ = words.span(error.piece.start, error.piece.end)
        written = words.text[start : start + 100]
        raise TimeError(f"I can't tell what time “{shorten(written, 60)}” means.") from None
    except TimeError:
        raise
    except (OverflowError, ValueError):
        raise TimeError("That is too far from today.") from None
    first = next(piece for piece in pieces if piece.value not in (Link.GLUE, Link.COMMA))
    start, end = words.span(first.start, pieces[-1].end)
    timed = next(piece for piece in pieces if not piece.is_link) if reach is not Reach.ON else first
    names_day = any(isinstance(v, Day) or (isinstance(v, Clock) and v.means_today) for v in values)
    names_time = any(isinstance(value, Clock | DayPart | Delay) for value in values)
    return TimePhrase(
        start, end, words.span(timed.start, timed.end)[0], when, reach, names_day, names_time
    )


def without_lead(run: list[Piece]) -> list[Piece]:
    """Of the links before a run, only "since", "between" and the like are part of it."""
    first = next(n for n, piece in enumerate(run) if not piece.is_link)
    for n in reversed(range(first)):
        if run[n].value is not Link.GLUE:
            is_lead = isinstance(run[n].value, Reach) or run[n].value is Link.BETWEEN
            return run[n if is_lead else n + 1 :]
    return run


def _found(scanner: Scanner, repeats: int) -> Iterator[TimePhrase]:
    for run in scanner.runs():
        is_repeat = any(isinstance(piece.value, Rhythm) for piece in run)
        repeats -= is_repeat
        if not is_repeat or repeats >= 0:
            yield from _phrases(scanner.words, run, scanner.setting)


def _phrases(words: Words, run: list[Piece], setting: Setting) -> Iterator[TimePhrase]:
    run = without_lead(run)
    try:
        yield phrase_of(words, run, setting)
    except TimeError as error:
        # "Monday or Thursday" is two phrases, but half of a range or of a repeat is none.
        is_several = isinstance(error, SeveralTimesError) or any(
            p.value is Link.EXCEPT for p in run
        )
        if not is_several or any(isinstance(piece.value, Rhythm) for piece in run):
            return
        cuts = [
            n
            for n, piece in enumerate(run)
            if piece.value in _SOFT_LINKS or isinstance(piece.value, Reach)
        ]
        for start, end in zip([0, *cuts], [*cuts, len(run)], strict=True) if cuts else ():
            if not all(piece.is_link for piece in run[start:end]):
                with suppress(TimeError):
                    yield phrase_of(words, without_lead(run[start:end]), setting)
