"""A correction ("actually, Marta") means the same to every reasoner, so the core reads it."""

import re

from core.consistency.view import View
from core.literals import parse_amount, parse_date
from core.records import Message, Statement, Term, TermKind

_CORRECTION = re.compile(
    r"(?:(?:no|nope|wrong|that'?s wrong|sorry)\W+(?:actually\W+)?|actually\W+)"
    r"(?:it'?s|it is|that'?s|it should be|make that)\s+(?:actually\s+)?(?P<value>[^,;?\n]{1,80}?)"
    r"(?:,? (?:actually|now))?[.! ]*",
    re.IGNORECASE,
)
_MOST_WORDS = 5


def corrected_value(text: str) -> str | None:
    match = _CORRECTION.fullmatch(text.replace("’", "'").strip())
    return match["value"] if match and len(match["value"].split()) <= _MOST_WORDS else None


def read_correction(view: View, message: Message, zone: str) -> Statement | None:
    """The statement that a correction makes about the fact that it answers."""
    text = corrected_value(message.text)
    if not (text and message.topic and message.topic_relation):
        return None
    relation, inverted = view.relations.resolve(message.topic_relation)
    held = [f for e in view.entities.named(message.topic) for f in view.facts_about(e.id)]
    kinds = [fact.value.kind for fact in held if fact.slot.relation == relation.name]
    kind = TermKind.ENTITY if inverted else relation.value or next(iter(kinds), TermKind.ENTITY)
    if kind is TermKind.DATE:
        found = parse_date(text, message.at, zone)
        yearless = relation.name == "birthday"
        value = found and Term(found.month_day if yearless else found.day.isoformat(), kind)
    elif kind is TermKind.AMOUNT:
        amount = parse_amount(text)
        value = amount and Term(amount.number, kind, amount.unit)
    elif text.casefold() in ("me", "mine"):
        value = Term(message.author_name, kind)
    else:
        value = Term(re.sub(r"(?i)^the ", "", text), kind)
    if value is None:
        return None
    return Statement(message.id, Term(message.topic), message.topic_relation, value, change=True)
