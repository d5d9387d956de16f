"""Facts and their sources, put into words the same way everywhere."""

from datetime import date

from core.consistency.facts import Fact, State
from core.consistency.ontology import NAMING, Policy
from core.consistency.view import View
from core.model.amount import Amount
from core.model.clock import local_time, show_day
from core.model.records import Claim, Message, Term, TermKind
from core.model.replies import Line, Span, line


def show_term(term: Term) -> str:
    """A value as a person would write it: 6 Mar 2026, $340,000."""
    try:
        if term.kind is TermKind.DATE:
            return _show_date(term.text)
        if term.kind is TermKind.AMOUNT:
            return str(Amount.of(term))
    except ValueError:
        pass
    return term.text


def _show_date(text: str) -> str:
    if len(text) == len("12-31"):
        day = date.fromisoformat(f"2000-{text}")
        return f"{day.day} {day:%B}"
    return f"{show_day(date.fromisoformat(text[:10]))} {text[11:16]}".rstrip()


def value_of(view: View, fact: Fact) -> Term:
    """A fact's value, with an entity under its present name."""
    if fact.slot.relation in NAMING:
        return fact.value
    if fact.value.kind is TermKind.ENTITY and (entity := view.entities.get(fact.key)):
        return Term(entity.name, TermKind.ENTITY, entity.type, entity.id)
    if fact.sources[0].negated and view.relations.get(fact.slot.relation).policy is Policy.OPINION:
        return Term(f"not {fact.value.text}", fact.value.kind)
    return fact.value


def sentence(view: View, fact: Fact) -> str:
    """Such as "Dario manages billing migration", with a denial or a doubt marked."""
    relation = view.relations.get(fact.slot.relation)
    claim, denial = fact.sources[0], ""
    if claim.negated and relation.policy is not Policy.OPINION:
        denial = "no longer" if claim.change else "not"
    holder = claim.subject.text if relation.name in NAMING else view.entities.name(fact.slot.holder)
    text = relation.sentence(holder, show_term(value_of(view, fact)), denial)
    doubtful = fact.standing in (State.UNCERTAIN, State.HYPOTHETICAL)
    return f"{text} ({fact.standing.value})" if doubtful else text


def bulleted(heading: str, items: list[str], most: int = 6) -> list[str]:
    """One item shares the heading's line. Past `most`, the rest are counted."""
    items = list(dict.fromkeys(items))
    if len(items) < 2:
        return [f"{heading}: {item}." for item in items]
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return [f"{heading}:", *(f"• {item}" for item in items[:most] + rest)]


def source(said: Claim | Message, zone: str) -> Span:
    """Such as "Ana, 2 Mar 2026", linked to the message where the platform allows."""
    return Span(f"{said.author_name}, {show_day(local_time(said.at, zone).date())}", url=said.url)


def sourced(view: View, fact: Fact, zone: str, prefix: str = "• ") -> Line:
    return line(prefix, sentence(view, fact), " — ", source(fact.sources[0], zone))
