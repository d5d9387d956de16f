"""What a question word says by itself: "when" wants a date, and "where" a place."""

import re

from core.model.records import TermKind
from core.reasoners.local.answering.meaning import relations_meant, tells_time
from core.reasoners.local.answering.question_forms import Ask, Role, Wanted
from core.reasoners.local.answering.web import Edge, Node

_IMPOSSIBLE = 2.0
# Relations that say who or what something is, and so need no word of their own in a question.
IDENTITIES = frozenset({"role", "is a"})
_IMPLIED = {
    Wanted.DATE: {"date": 1.0, "deadline": 0.85, "start date": 0.85, "end date": 0.6},
    Wanted.PLACE: {"location": 1.0, "works at": 0.4, "status": 0.3},
    Wanted.AMOUNT: {"amount": 1.0, "price": 1.0, "budget": 0.85},
    Wanted.COUNT: {"amount": 0.9},
    Wanted.MANNER: {"status": 0.9, "assessment": 0.8},
    Wanted.CAUSE: {"caused by": 1.0},
    Wanted.THING: {"amount": 0.7, "price": 0.5, "budget": 0.5},
    Wanted.TRUTH: {"status": 1.0, "assessment": 0.9, "location": 0.8, "date": 0.9},
}


def implied_by_question(ask: Ask, edge: Edge, reached: Node, is_last: bool) -> float:
    """How surely an edge is meant when no word of the question speaks of it."""
    if edge.is_bridge:
        return 1.0
    has_verb = any(word.role is Role.VERB for word in ask.words)
    if (edge.name in IDENTITIES or edge.equates) and not (is_last and has_verb):
        return 0.9
    if reached is edge.holder and edge.fact:
        # The value was named, as in "what is blocked?", and says which relation it belongs to.
        return 0.8 if edge.value.kind is not TermKind.ENTITY or edge.name == "location" else 0.0
    if not is_last:
        return 0.0
    if edge.name in _IMPLIED.get(ask.wanted, ()):
        return _IMPLIED[ask.wanted][edge.name]
    if ask.wanted is Wanted.PLACE:
        return 0.9 * _is_placing(edge)
    fitting = {Wanted.DATE: TermKind.DATE, Wanted.AMOUNT: TermKind.AMOUNT}.get(ask.wanted)
    return 0.7 if reached.kind is fitting and edge.name != "birthday" else 0.0


def type_misfit(ask: Ask, edge: Edge, answer: Node) -> float:
    """The cost of giving this node as the answer to this sort of question."""
    is_literal = answer.kind in (TermKind.DATE, TermKind.AMOUNT)
    match ask.wanted:
        case Wanted.PERSON:
            if is_literal or edge.is_opinion or re.search(r"@|\d{3}", answer.name):
                return _IMPOSSIBLE
            is_introduced = edge.name in IDENTITIES and (
                answer is edge.holder or edge.holder.is_agent
            )
            if answer.is_agent or is_introduced:
                return 0.0
            return 0.1 if answer.name[0].isupper() else 0.5
        case Wanted.DATE:
            is_time = edge.fact and answer.kind is TermKind.TEXT and tells_time(answer.name)
            return 0.0 if answer.kind is TermKind.DATE else 0.2 if is_time else _IMPOSSIBLE
        case Wanted.PLACE:
            if is_literal or answer.is_person or edge.is_opinion:
                return _IMPOSSIBLE
            is_place = answer.term.type in ("place", "organisation")
            return 0.0 if answer is edge.value and (is_place or _is_placing(edge)) else 0.45
        case Wanted.THING if answer.is_person and ask.tokens[0] == "what":
            is_sort_given = any(word.focus or word.text in ("name", "called") for word in ask.words)
            return 0.0 if is_sort_given else 0.3
        case Wanted.AMOUNT:
            has_digits = answer.kind is not TermKind.DATE and re.search(r"\d", answer.name)
            return 0.0 if answer.kind is TermKind.AMOUNT else 0.3 if has_digits else _IMPOSSIBLE
        case Wanted.CAUSE:
            return 0.0 if edge.name == "caused by" and answer is edge.value else _IMPOSSIBLE
    return 0.0


def _is_placing(edge: Edge) -> bool:
    is_located = any("location" in relations_meant(c.roots) for c in edge.cues if c.strength == 1)
    return is_located or bool(re.search(r"\b(?:in|at|under)$", edge.name))
