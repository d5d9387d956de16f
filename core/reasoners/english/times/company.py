"""Whether a word that may be a time is one, by the company that it keeps: "may", "sat", "9"."""

from dataclasses import dataclass

from core.model.precision import NIGHT, DayPart
from core.reasoners.english.times.clocks import read_zone
from core.reasoners.english.times.lengths import UNIT
from core.reasoners.english.times.pieces import (
    Clock,
    Count,
    Day,
    Length,
    Link,
    Offset,
    Piece,
    Rhythm,
    Setting,
    Unread,
    Zone,
)
from core.reasoners.english.times.words import DETERMINERS, MONTH, ORDINAL, PART, WEEKDAY, Words

_BOUNDS = frozenset({"by", "until", "before", "after", "from", "between", "since"})
_LEADS = _BOUNDS | {"in", "on", "at", "to", "for", "of", "due", "during", "through", "starting"}
_LEADS |= {"every", "other", "except", "all"}
_TO = "(?:-|to|until|and)"
_SURE_CLOCK = r"(?:\d\d?(?:[:.]\d\d)? (?:am|pm)|\d\d?:\d\d|noon|midnight)"


@dataclass(frozen=True, slots=True)
class Company:
    words: Words
    setting: Setting
    # The pieces just before, and the links between them and this place.
    run: list[Piece]
    links: list[Piece]
    # A time is known to stand here.
    is_known: bool
    is_request: bool

    @property
    def is_wanted(self) -> bool:
        return self.is_known or self.is_request

    @property
    def _before(self) -> object:
        return self.run[-1].value if self.run else None

    @property
    def _is_joined(self) -> bool:
        return bool(self.run) and all(link.value is Link.GLUE for link in self.links)

    def admits(self, piece: Piece) -> bool:
        word = self.words.word(piece.start)
        match piece.value:
            case Clock(is_weak=True):
                return self._is_clock(piece)
            case Day(is_weak=True) as day:
                return self.is_known or self._is_day(piece, day)
            case DayPart():
                return self.is_known or self._is_part(piece)
            case Rhythm() if word.endswith(("ly", "everyday")):
                return self._is_adverb(piece)
            case Unread() if word.replace(".", "").isdigit():
                # "Sell at 45" is no mistaken time.
                is_sure = self.words.word(piece.end, -1) in ("am", "pm")
                return is_sure or self.is_known or bool(self.run)
            case Count() | Length():
                return self.is_wanted or bool(self.run)
        return True

    def _is_day(self, piece: Piece, day: Day) -> bool:
        words, previous = self.words, self.words.word(piece.start, -1)
        follows_clock = self._is_joined and isinstance(self._before, Clock | Rhythm)
        if previous in _LEADS or (follows_clock and not day.months):
            return True
        if isinstance(self._before, Day | Offset) and self.links and previous != "the":
            return not (previous == "," and words.has_noun(piece.end))
        is_after_one = isinstance(self._before, Day) and self._before.weekdays and not self.links
        if day.weekdays and (is_after_one or words.match(WEEKDAY, piece.end)):
            # "Mon wed fri".
            return True
        is_listed = words.match(rf"(?:{_TO}|/|,) (?:{WEEKDAY}|{MONTH}|{ORDINAL})", piece.end)
        is_timed = words.match(rf"(?:at )?\d\S*|{PART}|noon", piece.end)
        return bool(is_listed or (is_timed and not day.months))

    def _is_part(self, piece: Piece) -> bool:
        words = self.words
        if self._is_joined or isinstance(self._before, DayPart | Rhythm):
            return True
        if words.match(rf"of (?:(?:the )?\d\S*|{WEEKDAY}|{MONTH})", piece.end):
            return True
        leads = ("in the ", "at ") if piece.value is NIGHT else ("in the ",)
        is_led = words.spelled.endswith(leads, 0, piece.start) or (
            self.is_request and not piece.start
        )
        return is_led and not words.has_noun(piece.end)

    def _is_adverb(self, piece: Piece) -> bool:
        """ "The weekly report" and "daily standup" only describe something."""
        if self.is_known:
            return True
        opens = bool(self.run) or (self.is_request and not piece.start)
        is_described = self.words.word(piece.start, -1) in DETERMINERS
        return not is_described and (opens or not self.words.has_noun(piece.end))

    def _is_clock(self, piece: Piece) -> bool:
        words, end = self.words, piece.end
        written, previous = words.word(piece.start), words.word(piece.start, -1)
        is_number = words.match(rf"{UNIT}|times|%|{MONTH}(?<!may)", end)
        if is_number or (not self.run and (previous in ("-", "/") or _is_hundreds(written))):
            return False
        zone = read_zone(words, end, self.setting)
        if words.match(rf"(?:in the|this) {PART}", end) or (zone and isinstance(zone.value, Zone)):
            return bool(self.run) or previous in _LEADS or not previous
        # "At 5 Elm Street", "at 1.20 each".
        is_counting = words.has_noun(end) or bool(words.match(r"every(?= (?:\W|$))", end))
        if previous in ("at", "around") or (words.word(piece.start, -2), previous) == (
            "at",
            "about",
        ):
            opens = self.is_request and not words.word(piece.start, -2)
            return bool(self.run) or opens or not is_counting
        if words.match(rf"{_TO} {_SURE_CLOCK}", end):
            return True
        judge = self._follows_a_time if self.run else self._opens_a_time
        return judge(piece, is_counting=is_counting)

    def _opens_a_time(self, piece: Piece, *, is_counting: bool) -> bool:
        words, previous = self.words, self.words.word(piece.start, -1)
        dated = rf"{_TO} \d\S* (?:on )?(?:{WEEKDAY}|today|tomorrow|every)"
        if previous in ("from", "between", "") and words.match(dated, piece.end):
            return True
        if not previous:
            return "." in words.word(piece.start) and (self.is_wanted or not is_counting)
        return previous in _BOUNDS and self.is_wanted and not is_counting

    def _follows_a_time(self, piece: Piece, *, is_counting: bool) -> bool:
        written = self.words.word(piece.start)
        is_dotted, link = "." in written, self.links[-1].value if self.links else None
        if len(written) > 2 and not is_dotted:
            return written.startswith("0")
        if link in (Link.AND, Link.TO, Link.OR, Link.DASH) or (
            link is Link.COMMA and not is_dotted
        ):
            return isinstance(self._before, Clock) and not is_counting
        return link is not Link.GLUE and (not is_counting or (is_dotted and self.is_wanted))


def _is_hundreds(written: str) -> bool:
    """ "Bake at 200"."""
    return len(written) == 3 and written.isdigit()
