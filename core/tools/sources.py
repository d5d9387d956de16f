"""A quoted message, and a dated fact, as lines of a reply."""

import re

from core.consistency.facts import Fact, State
from core.consistency.wording import source, sourced
from core.model.clock import local_time, show_day
from core.model.records import Message
from core.model.replies import Line, line
from core.model.text import shorten
from core.search.terms import terms_of
from core.tools.request import Request

_QUOTE_CHARACTERS = 200
# The point of "$1.5k" or of an address ends no sentence.
_SENTENCE = re.compile(r"[^\s.!?。！？](?:[^.!?。！？\n]|[.!?](?=\S))*")


def quoted(message: Message, zone: str, about: str = "") -> Line:
    """Of a long message, the part that starts with the sentence most like `about`."""
    text = message.text
    parts = list(_SENTENCE.finditer(text))
    if parts and len(text) > _QUOTE_CHARACTERS:
        wanted = set(terms_of(about))
        best = max(parts, key=lambda part: len(wanted.intersection(terms_of(part[0]))))
        text = f"…{text[best.start() :]}" if best is not parts[0] else text
    return line(f"• “{shorten(text, _QUOTE_CHARACTERS)}” — ", source(message, zone))


def dated(request: Request, fact: Fact, prefix: str = "• ") -> Line:
    """A fact and its source, marked if it doesn't hold now."""
    return (*sourced(request.view, fact, request.zone, prefix), *standing_note(request, fact))


def standing_note(request: Request, fact: Fact) -> Line:
    match fact.state(request.now):
        case State.PAST:
            return line(
                f" (until {day_text(request, fact.end)})" if fact.start < fact.end else " (past)"
            )
        case State.FUTURE:
            return line(f" (from {day_text(request, fact.start)})")
        case State.PENDING | State.REJECTED | State.DISMISSED as state:
            return line(f" ({state.value})")
    return ()


def day_text(request: Request, at: float) -> str:
    return show_day(local_time(at, request.zone).date())
