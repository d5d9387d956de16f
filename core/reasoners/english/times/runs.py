"""Finding the runs of neighbouring pieces in a text."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.model.precision import DayPart
from core.reasoners.english.times.clocks import read_clock, read_part, read_stamp, read_zone
from core.reasoners.english.times.company import Company
from core.reasoners.english.times.days import day_of_month
from core.reasoners.english.times.derived_days import read_day
from core.reasoners.english.times.lengths import UNIT
from core.reasoners.english.times.offsets import read_lasting, read_offset
from core.reasoners.english.times.pieces import (
    Clock,
    Day,
    Link,
    Piece,
    Reach,
    Setting,
    Unread,
)
from core.reasoners.english.times.rhythms import read_rhythm
from core.reasoners.english.times.words import (
    MONTH,
    TIME_WORDS,
    WEEKDAY,
    Words,
)

_LINKS: dict[str, Link | Reach] = {
    "as of|as at": Reach.AS_OF,
    "by|no later than|not later than|on or before": Reach.BY,
    "before|earlier than|prior to|ahead of": Reach.BEFORE,
    "after|later than": Reach.AFTER,
    "since": Reach.SINCE,
    "from|as from|(?:starting|start|starts|commencing)(?: from)?": Reach.FROM,
    "(?:the )?(?:1st|next) 1(?: is| 's)?": Reach.FROM,
    "(?:up |through )?until|up to(?: and including)?|through(?: to)?|ending": Reach.UNTIL,
    "except(?: for)?|(?:but )?not|but|apart from|other than|excluding|skip(?:ping)?": Link.EXCEPT,
    "between": Link.BETWEEN,
    "to": Link.TO,
    "-": Link.DASH,
    r"and|\+|/": Link.AND,
    "or": Link.OR,
    "[,(]": Link.COMMA,
    "on|at|in|the|of|for|during|over|around|about|just|only|sometime|then|including": Link.GLUE,
}
_ANY_LINK = "|".join(f"({pattern})" for pattern in _LINKS)
# After a time, these add nothing to it.
_TAIL = (
    r"(?:, )?(?:and )?(?:onwards?|(?:so )?on from (?:there|then)|from (?:then|now) on"
    r"|thereafter|after that|inclusive|included|(?:at the )?latest|instead|only|sharp|(?:- )?ish)"
)
_STARTS = TIME_WORDS | {
    *(
        "the",
        "a",
        "this",
        "next",
        "last",
        "past",
        "coming",
        "previous",
        "in",
        "for",
        "on",
        "within",
    ),
    *("start", "middle", "end", "rest", "early", "earlier", "late", "later", "final", "close"),
    *("half", "couple", "another", "few", "several", "some", "once", "thrice", "everyday", "now"),
    *("lunch", "lunchtime", "after", "working", "business", "work", "penultimate", "bi", "new"),
    *("christmas", "boxing", "easter", "good", "valentine", "valentines", "halloween", "nye"),
    *("about", "around", "exactly", "just", "only", "more", "full", "whole", "seconds"),
    *("black", "cyber", "bank", "bimonthly", "q1", "q2", "q3", "q4"),
}
_VAGUE = (
    rf"(?:a )?(?:few|several|some) (?:more )?{UNIT} (?:before|after|from|ago)"
    rf"|(?:in|for|(?:the )?(?:last|past|next)) (?:a )?(?:few|several|some) {UNIT}"
    rf"|(?:black|cyber|bank holiday) {WEEKDAY}"
)
_MOST_LINKS = 4
_LONGEST_RUN = 60


@dataclass(frozen=True, slots=True)
class Scanner:
    words: Words
    setting: Setting
    # The part of the text in which a time is known to be, so that "may" there is a month.
    known: range = range(0)
    # The text asks for something at a time, so "at 3 call Bo" has one.
    is_request: bool = False

    def runs(self) -> Iterator[list[Piece]]:
        """Each has the links that lead up to it, and ends in a piece that is no link."""
        words, at = self.words, 0
        run: list[Piece] = []
        links: list[Piece] = []
        while at < len(words.spelled):
            if found := self._values(at, run, links):
                run += [*links, *found]
                links, at = [], run[-1].end
                if tail := words.match(_TAIL, at):
                    run[-1] = run[-1]._replace(end=(at := tail.end()))
            elif link := words.match(_ANY_LINK, at):
                kind = list(_LINKS.values())[(link.lastindex or 1) - 1]
                links.append(Piece(kind, at, at := link.end()))
                if len(links) > _MOST_LINKS:
                    yield from _bounded(run)
                    run, links = [], links[1:]
            else:
                yield from _bounded(run)
                run, links, at = [], [], words.after(at)
        yield from _bounded(run)

    def _values(self, at: int, run: list[Piece], links: list[Piece]) -> list[Piece]:
        words, word = self.words, self.words.word(at)
        if run and isinstance(run[-1].value, Clock | DayPart) and len(links) < 2:
            is_next = not links or links[0].value is Link.COMMA or words.word(at, -1) == "in"
            if is_next and (zone := read_zone(words, at, self.setting)):
                closed = words.word(zone.end) == ")"
                return [zone._replace(end=words.after(zone.end)) if closed else zone]
        # Most words start no time, and the commonest that can must be followed by another.
        word = words.word(at, 1) if word in ("the", "a", "in", "on", "for") else word
        if word not in _STARTS and not word[:1].isdigit():
            return []
        if (
            found := read_stamp(words, at)
            or read_offset(words, at)
            or self._last_day(at, run, links)
        ):
            return found
        company = Company(words, self.setting, run, links, self._is_known(at), self.is_request)
        vague = words.match(_VAGUE, at)
        options = (
            vague and Piece(Unread("Say exactly when."), at, vague.end()),
            read_rhythm(words, at),
            read_day(words, at),
            read_lasting(words, at, may_be_bare=company.is_wanted and not at),
            read_clock(words, at),
            read_part(words, at),
        )
        admitted = [piece for piece in options if piece and company.admits(piece)]
        return [max(admitted, key=lambda piece: piece.end)] if admitted else []

    def _last_day(self, at: int, run: list[Piece], links: list[Piece]) -> list[Piece]:
        """The 23 of "jan 21-23"."""
        before = run[-1].value if run and len(links) == 1 else None
        match = self.words.match(rf"(\d\d?)(?! (?:am|pm|oclock|of|{MONTH}|{UNIT}|-) )", at)
        if not (match and isinstance(before, Day) and before.month_days):
            return []
        is_linked = links[0].value in (Link.DASH, Link.TO, Link.AND, Reach.UNTIL)
        is_counted = self.words.has_noun(match.end()) and links[0].value is not Link.DASH
        if not is_linked or is_counted or not before.month_days[0] < int(match[1]) <= 31:
            return []
        return [Piece(day_of_month(int(match[1])), at, match.end())]

    def _is_known(self, at: int) -> bool:
        return self.words.span(at, at + 1)[0] in self.known


def _bounded(run: list[Piece]) -> Iterator[list[Piece]]:
    if len(run) > _LONGEST_RUN:
        yield [Piece(Unread("That is too long to read as one time."), run[0].start, run[-1].end)]
    elif run:
        yield run
