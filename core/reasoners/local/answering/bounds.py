"""Dates and amounts that a question gives as a limit: "before April", "more than $50k"."""

import math
import re
from dataclasses import dataclass
from datetime import date

from core.model.records import Term, TermKind
from core.reasoners.english.amounts import AmountPhrase
from core.reasoners.english.times import Reach, TimePhrase

_FOR_AMOUNTS = re.compile(
    r"\b(?:(?P<under>under|below|(?:less|fewer|lower|smaller) than)|(?P<up_to>at most|within)"
    r"|(?P<over>over|above|(?:more|greater|higher|bigger) than)|(?P<from>at least)) $",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Bound:
    # Where the words that compare begin in the question.
    start: int
    kind: TermKind
    # Both inclusive. A date counts as its ordinal.
    least: float
    most: float
    unit: str = ""

    def admits(self, term: Term) -> bool | None:
        """None if the two can't be compared, as euros and dollars can't."""
        if term.kind is not self.kind or (self.unit and term.type and self.unit != term.type):
            return None
        try:
            is_date = self.kind is TermKind.DATE
            size = date.fromisoformat(term.text[:10]).toordinal() if is_date else float(term.text)
        except ValueError:
            # A day of the year, such as a birthday, has no place in the calendar's order.
            return None
        return self.least <= size <= self.most


def date_bound(found: TimePhrase, *, polar: bool) -> Bound | None:
    """ "The job due by 3 May" names a day, and no limit."""
    if found.reach not in (Reach.BEFORE, Reach.AFTER, *[Reach.BY] * polar):
        return None
    first, last = found.days
    return Bound(found.start, TermKind.DATE, first.toordinal(), last.toordinal())


def amount_bound(text: str, found: AmountPhrase) -> Bound | None:
    match, size = _FOR_AMOUNTS.search(text[: found.start]), float(found.amount.number)
    if match is None:
        return None
    return Bound(match.start(), TermKind.AMOUNT, *_span(match, size), found.amount.unit)


def _span(match: re.Match[str], size: float) -> tuple[float, float]:
    return {
        "under": (-math.inf, math.nextafter(size, -math.inf)),
        "up_to": (-math.inf, size),
        "over": (math.nextafter(size, math.inf), math.inf),
        "from": (size, math.inf),
    }[match.lastgroup or ""]
