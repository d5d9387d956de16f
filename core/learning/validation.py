"""A reasoner's output is input like any other: what is malformed is mended or dropped."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal, InvalidOperation

from core.consistency.ontology import Policy, Relation
from core.consistency.view import View
from core.learning.item_statements import item_statements, limit_passed
from core.model import limits
from core.model.clock import is_showable
from core.model.items import ItemKind, ItemReading
from core.model.records import Statement, Term, TermKind
from core.model.text import listed, name_key, storable
from core.reasoners.interface import ExtractionRequest

_LEAST_CONFIDENCE = 0.3
# It starts what stands for a new item's id until the item is stored.
_PROVISIONAL = "new:"


@dataclass(slots=True)
class Validated:
    # For each message that was asked about, without repeats.
    statements: dict[str, list[Statement]]
    # For a message with sound statements that were past a limit: how many were past each.
    past_limits: dict[str, Counter[str]] = field(default_factory=dict)

    def left_out(self, message_id: str) -> str:
        """Such as "2 facts with a name over 120 characters". Empty if none was."""
        counts = self.past_limits.get(message_id, Counter())
        return listed(f"{n:,} fact{'s' * (n > 1)} {limit}" for limit, n in counts.items())


def validate(
    read: Sequence[Statement | ItemReading], request: ExtractionRequest, view: View
) -> Validated:
    order = _order_of(request)
    result = Validated({message.id: [] for message in request.messages})
    seen, read = set(), list(_without_files_as_people(read, request))
    for raw in (each for each in read if isinstance(each, Statement)):
        sound = result.statements.get(raw.message_id)
        if sound is None or (statement := _clean(raw, view)) is None:
            continue
        if (signature := _signature(statement, view)) in seen:
            continue
        seen.add(signature)
        if limit := _limit_passed(statement, len(sound)):
            result.past_limits.setdefault(raw.message_id, Counter())[limit] += 1
            continue
        sound.append(replace(statement, context_ids=_context(raw, order)))
    _add_items(result, (each for each in read if isinstance(each, ItemReading)), request)
    return result


def is_provisional(item_id: str) -> bool:
    return item_id.startswith(_PROVISIONAL)


def _without_files_as_people(
    read: Sequence[Statement | ItemReading], request: ExtractionRequest
) -> Iterator[Statement | ItemReading]:
    """A note's author is its file, so nobody knows who its "I" is."""
    files = {m.id: m.author_name for m in request.messages if m.filed_under is not None}
    for each in read:
        file = files.get(each.message_id)
        if isinstance(each, ItemReading):
            people = tuple(name for name in each.fields.people if name != file)
            asked_by = each.fields.asked_by * (each.fields.asked_by != file)
            yield replace(each, fields=replace(each.fields, people=people, asked_by=asked_by))
        elif file not in (each.subject.text, each.object.text):
            yield each


def _add_items(
    result: Validated, readings: Iterable[ItemReading], request: ExtractionRequest
) -> None:
    order = _order_of(request)
    known: dict[int, tuple[str, ItemKind]] = {i.number: (i.id, i.kind) for i in request.items}
    asked = [reading for reading in readings if reading.message_id in result.statements]
    kept: Counter[str] = Counter()
    for place, reading in enumerate(sorted(asked, key=lambda reading: order[reading.message_id])):
        message_id, is_new = reading.message_id, reading.number not in known
        id_, kind = known.get(reading.number, (f"{_PROVISIONAL}{place}", reading.kind))
        statements = item_statements(message_id, id_, kind, reading.fields, is_new=is_new)
        if not statements or not reading.confidence >= _LEAST_CONFIDENCE:
            continue
        limit = limit_passed(statements)
        if kept[message_id] >= limits.ITEMS_PER_MESSAGE:
            limit = f"past the first {limits.ITEMS_PER_MESSAGE:,}"
        if limit:
            result.past_limits.setdefault(message_id, Counter())[limit] += 1
            continue
        kept[message_id] += 1
        if reading.number:
            known[reading.number] = id_, kind
        context, confidence = _context(reading, order), min(reading.confidence, 1.0)
        result.statements[message_id] += [
            replace(s, context_ids=context, confidence=confidence) for s in statements
        ]


def _order_of(request: ExtractionRequest) -> dict[str, tuple[float, int, str]]:
    return {message.id: message.order for message in (*request.context, *request.messages)}


def _context(
    read: Statement | ItemReading, order: dict[str, tuple[float, int, str]]
) -> tuple[str, ...]:
    known = (id_ for id_ in read.context_ids if id_ in order)
    return tuple(dict.fromkeys(id_ for id_ in known if order[id_] < order[read.message_id]))


def _limit_passed(statement: Statement, kept: int) -> str | None:
    ends = (statement.subject, statement.object)
    if any(t.kind is TermKind.ENTITY and len(t.text) > limits.NAME_CHARACTERS for t in ends):
        return f"with a name over {limits.NAME_CHARACTERS} characters"
    if any(len(term.text) > limits.VALUE_CHARACTERS for term in ends):
        return f"with a value over {limits.VALUE_CHARACTERS:,} characters"
    if len(statement.relation) > limits.RELATION_CHARACTERS:
        return f"with a relation over {limits.RELATION_CHARACTERS} characters"
    if kept >= limits.CLAIMS_PER_MESSAGE:
        return f"past the first {limits.CLAIMS_PER_MESSAGE}"
    return None


def _signature(statement: Statement, view: View) -> tuple[object, ...]:
    relation, inverted = view.relations.resolve(statement.relation)
    ends = [name_key(statement.subject.text), name_key(statement.object.text)]
    return (
        statement.message_id,
        relation.name,
        *(reversed(ends) if inverted else ends),
        statement.negated,
        statement.modality,
        statement.valid_from,
        statement.valid_until,
    )


def _clean(statement: Statement, view: View) -> Statement | None:
    wording = _line(statement.relation.replace("_", " "))
    if not wording or not statement.confidence >= _LEAST_CONFIDENCE:
        return None
    relation, inverted = view.relations.resolve(wording)
    subject, value = statement.subject, statement.object
    if inverted:
        subject, value = value, subject
    holder = _term(
        replace(subject, kind=TermKind.ENTITY, type=subject.type or relation.holder_type)
    )
    held = _term(_as_value(value, relation, inverted=inverted, opinion=statement.opinion))
    if holder is None or held is None:
        return None
    policies = {policy.value for policy in Policy}
    return replace(
        statement,
        subject=held if inverted else holder,
        relation=wording,
        object=holder if inverted else held,
        confidence=min(statement.confidence, 1.0),
        opinion=statement.opinion or relation.policy is Policy.OPINION,
        stance=max(-1, min(1, statement.stance)),
        valid_from=_time(statement.valid_from),
        valid_until=_time(statement.valid_until),
        proposed_policy=statement.proposed_policy if statement.proposed_policy in policies else "",
        item="",
    )


def _as_value(value: Term, relation: Relation, *, inverted: bool, opinion: bool) -> Term:
    """Make names and text what the relation expects, so that "blocked" is never an entity."""
    if value.kind in (TermKind.DATE, TermKind.AMOUNT) and not inverted:
        return Term(value.text, value.kind, value.type)
    if inverted or (relation.value is TermKind.ENTITY and not opinion):
        return replace(value, kind=TermKind.ENTITY, type=value.type or relation.value_type)
    if opinion or relation.value is not None or len(value.text) > limits.NAME_CHARACTERS:
        return Term(value.text, TermKind.TEXT)
    return value


def _term(term: Term) -> Term | None:
    text, kind = _line(term.text), _line(term.type)[:40]
    if term.kind is TermKind.ENTITY:
        named = any(character.isalnum() for character in text)
        name = Term(text, term.kind, kind.casefold(), resembles=_line(term.resembles))
        return name if named else None
    if not text:
        return None
    try:
        if term.kind is TermKind.DATE:
            return Term(_iso_date(text), term.kind)
        if term.kind is TermKind.AMOUNT:
            return Term(_plain_number(text), term.kind, kind)
    except (ValueError, InvalidOperation):
        pass
    return Term(text, TermKind.TEXT)


def _iso_date(text: str) -> str:
    text = text.removeprefix("--")
    if len(text) == len("12-31"):
        return date.fromisoformat(f"2000-{text}").isoformat()[5:]
    moment = datetime.fromisoformat(text)
    timed = len(text) > len("2026-12-31") and (moment.hour or moment.minute)
    return moment.isoformat()[: 16 if timed else 10]


def _plain_number(text: str) -> str:
    number = Decimal(text.replace(",", ""))
    if not number.is_finite() or abs(number.adjusted()) > 30:
        raise ValueError("not a usable number")
    return f"{number.normalize():f}"


def _time(at: float | None) -> float | None:
    return at if at is not None and is_showable(at) else None


def _line(text: str) -> str:
    return " ".join(storable(text).split())
