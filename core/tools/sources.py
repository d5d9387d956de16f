"""A quoted message, and a dated fact, as lines of a reply."""

import re

from core.consistency.facts import Fact, State
from core.consistency.wording import source, sourced
from core.model.clock import local_time, show_day
from core.model.records import Message
from core.model.replies import Line, Span, line
from core.model.text import shorten
from core.search.terms import terms_of
from core.tools.request import Request

_QUOTE_CHARACTERS = 200
# The point of "$1.5k" or of an address ends no sentence.
_SENTENCE = re.compile(r"[^\s.!?。！？](?:[^.!?。！？\n]|[.!?](?=\S))*")


def quoted(message: Message, zone: str, about: str = "") -> Line:
    """Of a long message, the part that starts with the sentence most like `about`."""
    return line(f"• “{_part(message.text, about, _QUOTE_CHARACTERS)}” — ", source(message, zone))


def reported(request: Request, message: Message) -> Line:
    """Such as: Ana said on 5 Mar 2026: “it ships on Friday”."""
    is_own = message.author == request.person.id and not message.forwarded_by
    who = f"{'You' if is_own else message.author_name} said on {day_text(request, message.at)}"
    who = f"{message.author_name} says" if message.is_passage else who
    words = _part(message.text, request.message.text, 2 * _QUOTE_CHARACTERS)
    return line(Span(who, url=message.url), f": “{words}”")


def _part(text: str, about: str, limit: int) -> str:
    parts = list(_SENTENCE.finditer(text))
    if parts and len(text) > limit:
        wanted = set(terms_of(about))
        best = max(parts, key=lambda part: len(wanted.intersection(terms_of(part[0]))))
        text = f"…{text[best.start() :]}" if best is not parts[0] else text
    return shorten(text, limit)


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
