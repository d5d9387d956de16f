"""A clause with the message that it is in, so that its people, times and amounts can be read."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from core.model.amount import Amount
from core.model.clock import DAY_S
from core.model.errors import TimeError
from core.model.records import Message
from core.model.when import When
from core.reasoners.english.amounts import amount_in
from core.reasoners.english.times import (
    Lean,
    find_days,
    find_times,
    mentions_a_day,
    read_move,
    read_time,
    read_when,
)
from core.reasoners.local.extraction.board import words_of
from core.reasoners.local.extraction.reading import Act, Clause, Role
from core.reasoners.local.extraction.references import FIRST_PERSON, PRONOUNS

_POINTS_BACK = re.compile(
    r"(?i)(?:\S+ ){0,2}(?:it|that|this|them|those|one)(?: one| up| out| down| over| off| in)?"
)
_BARE_DAYS = re.compile(r"(?i)(?:the )?(\d\d?) ?(?:-|–|to) ?(\d\d?)")
_REST_OF_TITLE = re.compile(r" (?:it|that|them)\b(?! (?:is|was)\b)")
OWN_PROMISE = re.compile(r"(?i)^\W*(?:\w+ )?i(?:['’]?ll| will) (?!(?:hand|pass|leave|give)\b)")
_BARE_WEEKDAY = re.compile(
    r"(?i)(?:on )?(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
    r"(?! (?:the )?\d\d?(?:st|nd|rd|th| [a-z]{3}))"
)
_UNDERTAKING = re.compile(
    r"(?i)\b(?:i['’]?ll|will|going to|have to|need to|working on|taking|picking|mine|me)\b"
)
_TICKET = re.compile(r"\b[A-Z]{2,8}-\d+\b")
# A clause less sure than this does nothing. In a flood of talk, little is really news.
SURE, SURE_IN_A_FLOOD = 0.55, 0.9
_SURER_BY_A_CODE = 0.15
_LOST_IN_A_FLOOD = frozenset({Act.IDEA, Act.NEED, Act.SPEND, Act.LIST, Act.AGENDA, Act.MOVE})


@dataclass(frozen=True, slots=True)
class Said:
    # Its author's name is that of whoever spoke the clause.
    message: Message
    zone: str
    sentence: str
    clause: Clause
    in_flood: bool = False

    @property
    def act(self) -> Act:
        if self.sentence.strip(" .!🙂").lower() == "done" and not self.in_flood:
            # In meetings it only ends a turn, and the network has learned that too well.
            return Act.DONE
        act, least = self.clause.act, SURE_IN_A_FLOOD if self.in_flood else SURE
        least -= _SURER_BY_A_CODE * bool(self.code)
        is_lost = self.in_flood and act in _LOST_IN_A_FLOOD
        if act is Act.TASK and (self.in_flood or not (self.titles or "-" in self.code)):
            # Among much else, or as a bare number, only what is plainly taken on is a task.
            is_named = self.clause.first(Role.PERSON)
            is_lost = bool(self.in_flood or self.code) and not (
                is_named or _UNDERTAKING.search(self.clause.text)
            )
        return Act.NONE if is_lost or self.clause.confidence < least else act

    @property
    def speaker(self) -> str:
        return self.message.author_name

    @property
    def titles(self) -> list[str]:
        """Without those that only point back, as "write it" does."""
        titles = []
        for part in (part for part in self.clause.parts if part.role is Role.TITLE):
            rest = _REST_OF_TITLE.match(self.sentence, part.end)
            title = part.text + (rest[0] if rest and " " not in part.text else "")
            is_spoken_to = part.start == 0 and self.sentence.startswith(":", part.end)
            is_spoken_to &= " " not in part.text and self.in_flood
            if not (is_spoken_to or self.sentence.startswith(" list", part.end)):
                titles.append(re.sub(r" (?:for|to|on|at|of|with|via|the)$", "", title))
        return [title for title in titles if words_of(title) and not _POINTS_BACK.fullmatch(title)]

    @property
    def listed_titles(self) -> tuple[str, ...]:
        """Pieces that no comma or "and" parts are one: "[the queue] at the [back gate]"."""
        parts = [part for part in self.clause.parts if part.role is Role.TITLE]
        whole = self.sentence[parts[0].start : parts[-1].end] if parts else ""
        is_one = len(parts) > 1 and not re.search(r"[,;:+&]| (?:and|n|plus|also) ", whole)
        return (whole,) if is_one else tuple(self.titles)

    @property
    def title(self) -> str:
        return next(iter(self.titles), "")

    @property
    def code(self) -> str:
        codes = (*_TICKET.findall(self.clause.text), *self.clause.all(Role.CODE))
        return next((code.lstrip("#") for code in codes if re.search(r"\d\d|-\d", code)), "")

    @property
    def people(self) -> tuple[str, ...]:
        names = (re.sub(r"^@|['’]s$", "", name) for name in self.clause.all(Role.PERSON))
        if self.act is Act.TASK and OWN_PROMISE.match(self.clause.text):
            # Anyone else in "I'll send it to Priya" only receives it.
            return (self.speaker,)
        names = (
            f"{self.speaker}'s {name}" if f"my {name}" in self.clause.text.lower() else name
            for name in names
        )
        own = (self.speaker if name.casefold() in FIRST_PERSON else name for name in names)
        return tuple(dict.fromkeys(name for name in own if name.casefold() not in PRONOUNS))

    @property
    def amount(self) -> Amount | None:
        words = self.clause.first(Role.AMOUNT)
        return amount_in(words, context=self.clause.text) if words else None

    def first(self, role: Role) -> str:
        return self.clause.first(role)

    def when(self, lean: Lean = Lean.NEAR, role: Role = Role.WHEN) -> When | None:
        """All that the time reaches: "until Friday" starts now."""
        for words in self._time_words(role):
            with suppress(TimeError):
                return read_when(words, self.message.at, self.zone, lean)
        return None

    @property
    def any_day(self) -> When | None:
        days = find_days(self.clause.text, self.message.at, self.zone)
        return days[0].when if days else None

    def due(self) -> When | None:
        for words in self._time_words(Role.WHEN):
            with suppress(TimeError):
                return read_time(words, self.message.at, self.zone).when
        return None

    def changed(self, old: When | None) -> When | None:
        """What its time makes of an earlier one, of which what isn't said stays."""
        for words in self._time_words(Role.WHEN) if old else ():
            with suppress(TimeError):
                at = self.message.at
                if old and re.fullmatch(r"(?i)(?:the )?\d\d?(?:st|nd|rd|th)\b.*", words):
                    # Something in September that is "moved to the 19th" stays near September.
                    at = max(at, old.starts_at - 10 * DAY_S)
                elif old and not old.rule and _BARE_WEEKDAY.match(words):
                    at = max(at, old.starts_at - 3 * DAY_S)
                return old and read_move(words, at, self.zone).applied_to(old, self.zone)
        return self.due()

    def with_old_day(self) -> "Said":
        """In "the 16th is now Thursday", the first of two days is the one that is left."""
        parts = self.clause.parts
        days = [part for part in parts if part.role is Role.WHEN and mentions_a_day(part.text)]
        if len(days) != 2 or self.first(Role.OTHER) or self.when():
            return self
        parts = tuple(replace(p, role=Role.OTHER) if p is days[0] else p for p in parts)
        return replace(self, clause=replace(self.clause, parts=parts))

    def _time_words(self, role: Role) -> list[str]:
        """The whole phrases that the marked words are part of, and then those words alone."""
        clause = self.clause
        parts = [part for part in clause.parts if part.role is role]
        if not parts:
            return []
        marked = _BARE_DAYS.sub(_as_ordinals, " ".join(part.text for part in parts), 1)
        known = range(parts[0].start - clause.start, parts[-1].end - clause.start)
        whole = [
            clause.text[phrase.start : phrase.end]
            for phrase in find_times(clause.text, self.message.at, self.zone, known=known)
            if phrase.start < known.stop and known.start < phrase.end
        ]
        # "Moved from Monday to Thursday" is no range.
        is_two = clause.first(Role.OTHER) and clause.first(Role.WHEN)
        is_wider = not is_two and len(" ".join(whole)) >= len(marked)
        return [" ".join(whole), marked] if is_wider else [marked, " ".join(whole)]


def _as_ordinals(days: re.Match[str]) -> str:
    return f"{days[1]}th to {days[2]}th" if days[0] == days.string else days[0]
