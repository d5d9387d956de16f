"""Sorting a repeat's pieces by the part that each plays: its days, its start, its end."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from core.model.precision import DayPart
from core.reasoners.english.times.once import Point, UnplacedError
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
    Zone,
)


@dataclass(slots=True)
class Said:
    rhythms: list[Rhythm] = field(default_factory=list)
    days: list[Day] = field(default_factory=list)
    clocks: list[Clock] = field(default_factory=list)
    parts: list[DayPart] = field(default_factory=list)
    # The other end of "9 to 5".
    last_clock: Clock | None = None
    start: Point = field(default_factory=Point)
    until: Point = field(default_factory=Point)
    # Each has one day, or a first and a last.
    skipped: list[list[Day]] = field(default_factory=list)
    length: Length | None = None
    count: int | None = None
    offset: Length | None = None


class _Role(Enum):
    RULE = auto()
    START = auto()
    END = auto()
    SKIPPED = auto()


def sort_pieces(pieces: Sequence[Piece]) -> Said:
    sorter = _Sorter()
    for piece in pieces:
        if piece.value is not Link.GLUE and not isinstance(piece.value, Zone):
            sorter.take(piece)
    return sorter.said


def weekdays_between(first: Day, last: Day) -> Day:
    start, end = first.weekdays[0][0], last.weekdays[-1][0]
    days = ((start + n) % 7 for n in range((end - start) % 7 + 1))
    return replace(first, weekdays=tuple((day, 0) for day in days))


class _Sorter:
    def __init__(self) -> None:
        self.said = Said()
        self._role = _Role.RULE
        # The last piece that was no link, and the last link since.
        self._before: object = None
        self._link: Link | Reach | None = None
        self._is_between = False

    def take(self, piece: Piece) -> None:
        if isinstance(piece.value, Link | Reach):
            self._follow(piece, piece.value)
        elif self._role is _Role.SKIPPED and piece.value == Rhythm():
            # "Except Sundays" is spelled "except every sunday".
            return
        else:
            self._place(piece)
            self._before, self._link = piece.value, None

    def _follow(self, piece: Piece, link: Link | Reach) -> None:
        is_skipping = self._role is _Role.SKIPPED
        if link in (Link.DASH, Link.TO) or (link is Link.AND and self._is_between):
            self._link, self._is_between = Link.TO, False
            return
        if link is Link.EXCEPT:
            self._role = _Role.SKIPPED
        elif link in (Reach.FROM, Reach.SINCE, Reach.AS_OF, Link.BETWEEN):
            # "Except from 3 to 9 May".
            self._role = self._role if self._link is Link.EXCEPT else _Role.START
            self._is_between = link is Link.BETWEEN
        elif link is Reach.UNTIL:
            is_dated = isinstance(self._before, Day) and not self._before.is_weekdays
            self._role, link = self._role if is_skipping and is_dated else _Role.END, Link.TO
        elif link is Link.COMMA and not is_skipping:
            self._role = _Role.RULE
        elif isinstance(link, Reach) or (link is Link.OR and not is_skipping):
            raise UnplacedError(piece)
        self._link = link

    def _place(self, piece: Piece) -> None:
        said, role = self.said, self._role
        if self._link is Link.EXCEPT and not isinstance(piece.value, Day):
            raise UnplacedError(piece)
        match piece.value:
            case Day() as day:
                return self._place_day(day)
            case Clock() as clock:
                return self._place_clock(piece, clock)
            case DayPart() as part if role is not _Role.SKIPPED:
                return said.parts.append(part)
            case Offset() | Delay() if role in (_Role.START, _Role.END):
                return (said.start if role is _Role.START else said.until).add(piece)
            case Rhythm() as rhythm:
                said.rhythms.append(rhythm)
            case Length() as length if not said.length:
                said.length = length
            case Count(times) if not said.count:
                said.count = times
            case Offset(length) if not said.offset:
                said.offset = length
            case Delay(length, spans=True):
                said.until.add(piece._replace(value=Delay(length)))
            case _:
                raise UnplacedError(piece)
        self._role = _Role.RULE
        return None

    def _place_day(self, day: Day) -> None:
        said, role = self.said, self._role
        first = self._before if self._link is Link.TO and isinstance(self._before, Day) else None
        is_chosen = first is not None and first in said.days[-1:]
        if role is _Role.SKIPPED:
            said.skipped.append([*said.skipped.pop(), day] if first else [day])
        elif first and is_chosen and role is _Role.RULE and first.is_weekdays and day.is_weekdays:
            said.days[-1] = weekdays_between(first, day)
        elif first or role is _Role.END:
            if is_chosen and role is _Role.RULE:
                said.start.days.append(said.days.pop())
            said.until.days.append(day)
            self._role = _Role.END
        elif role is _Role.START and (self._link or isinstance(self._before, Day | Offset)):
            said.start.days.append(day)
        else:
            said.days.append(day)

    def _place_clock(self, piece: Piece, clock: Clock) -> None:
        said = self.said
        if self._link is Link.TO and isinstance(self._before, Clock) and not said.last_clock:
            said.last_clock = clock
        # In "every day until Friday at 9", 9 is the time of each.
        elif self._role is _Role.END and (said.clocks or not said.until.days):
            return said.until.add(piece)
        elif self._role is _Role.SKIPPED and said.clocks:
            raise UnplacedError(piece)
        else:
            said.clocks.append(clock)
        self._role = _Role.RULE
        return None
