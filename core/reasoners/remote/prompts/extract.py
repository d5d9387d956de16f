"""Read a batch of messages into statements and items. The instructions are in `extract.md`."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

import structlog
from pydantic import ConfigDict

from core.consistency.ontology import Relation, default_relations
from core.model.clock import local_time, midnight
from core.model.items import ItemReading
from core.model.records import NO_LOOKALIKE, Message, Modality, Statement, Term, TermKind
from core.model.text import name_key, shorten
from core.reasoners.interface import Cost, ExtractionRequest, KnownEntity
from core.reasoners.remote.prompts import framing
from core.reasoners.remote.prompts.extract_items import ItemShape, item_line, item_reading
from core.reasoners.remote.prompts.framing import ANY_CASE, Shape, quoted
from core.reasoners.remote.server import BadReplyError, Prompt

log = structlog.get_logger()

_EARLIER_MESSAGE_CHARACTERS = 600
_LEAST_OUTPUT_TOKENS = 4000
_MOST_OUTPUT_TOKENS = 20_000
_OUTPUT_TOKENS_PER_CHARACTER = 5
_STEM_LETTERS = 3
# Bytes rather than characters, since other scripts take more tokens for each.
_BYTES_PER_TOKEN = 3.5
# A message's number, time and author.
_MESSAGE_FRAME_TOKENS = 20
# Earlier messages, known names, facts and items, and the schema.
_CONTEXT_TOKENS = 2500
_OUTPUT_TOKENS_PER_MESSAGE = 50
_THINKING_TOKENS_PER_CALL = 500

_Flag = Literal[
    "change", "negated", "uncertain", "hypothetical", "past", "favourable", "unfavourable"
]


class _Fact(Shape):
    message: int
    subject: str
    subject_type: str
    relation: str
    object: str
    kind: Annotated[Literal["name", "date", "amount", "text"], ANY_CASE]
    object_type: str = ""
    flags: tuple[Annotated[_Flag, ANY_CASE], ...] = ()
    policy: Annotated[Literal["single", "changeable", "many"], ANY_CASE] = "many"
    since: str = ""
    until: str = ""
    context: tuple[int, ...] = ()
    confidence: float = 0.9


class _Lookalike(Shape):
    name: str
    known_name: str


class _Reply(Shape):
    # Claude's schema has no room for `items` to be optional, but a reply without them is read.
    model_config = ConfigDict(json_schema_extra={"required": ["facts", "items"]})

    facts: tuple[_Fact, ...]
    items: tuple[ItemShape, ...] = ()
    lookalikes: tuple[_Lookalike, ...] = ()


@cache
def instructions() -> str:
    text = files(__package__).joinpath("extract.md").read_text("utf-8")
    relations = "\n".join(map(_relation_line, default_relations()))
    return text.replace("{data_rule}", framing.DATA_RULE).replace("{relations}", relations)


def prompt(request: ExtractionRequest) -> Prompt:
    shown = _in_order(request)
    numbers = {message.id: number for number, message in enumerate(shown, 1)}
    new = {message.id for message in request.messages}

    def line(message: Message) -> str:
        text = message.text
        if message.id not in new:
            text = shorten(text, _EARLIER_MESSAGE_CHARACTERS)
        said = framing.moment(message.at, request.zone_of(message))
        author = quoted(message.author_name) + _setting(message, numbers)
        return f"{numbers[message.id]}. {said} {author}: {quoted(text)}"

    zone = request.zone_of(request.messages[0])
    # An edited message's old reading is no guide to its new text.
    facts = (f for f in request.facts if not f.message_ids or not new.issuperset(f.message_ids))
    # Sorted, so that the same knowledge makes the same request in any process.
    data = framing.sections(
        team_relations=sorted(
            _relation_line(r) for r in request.relations if r not in default_relations()
        ),
        known_names=framing.entity_lines(_known(request)),
        known_facts=sorted({framing.triple(f.holder, f.relation, f.value) for f in facts}),
        open_items=(item_line(item, numbers, zone) for item in request.items),
        earlier_messages=(line(message) for message in shown if message.id not in new),
        new_messages=(line(message) for message in shown if message.id in new),
    )
    room = _OUTPUT_TOKENS_PER_CHARACTER * sum(len(m.text) for m in request.messages)
    max_tokens = min(_LEAST_OUTPUT_TOKENS + room, _MOST_OUTPUT_TOKENS)
    return Prompt("extract", instructions(), data, framing.schema_of(_Reply), max_tokens)


def cost_of(message: Message, *, opens_call: bool) -> Cost:
    tokens = _tokens(message.text)
    own = Cost(0, tokens + _MESSAGE_FRAME_TOKENS, max(_OUTPUT_TOKENS_PER_MESSAGE, tokens))
    if not opens_call:
        return own
    return own + Cost(1, _tokens(instructions()) + _CONTEXT_TOKENS, _THINKING_TOKENS_PER_CALL)


def _tokens(text: str) -> int:
    return round(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def read(request: ExtractionRequest, text: str) -> list[Statement | ItemReading]:
    reply = framing.parse(_Reply, text)
    shown = _in_order(request)
    new = {message.id for message in request.messages}
    facts = [fact for fact in reply.facts if framing.numbered(shown, fact.message).id in new]
    sayable = {number: _sayable(request, shown[:number]) for number in {f.message for f in facts}}
    grounded = [fact for fact in facts if _is_grounded(fact, sayable[fact.message])]
    items = _items(reply.items, request, shown)
    if facts and not (grounded or items):
        raise BadReplyError("The model's reply names things that the messages do not.")
    if len(grounded) < len(facts):
        log.warning("dropped facts with invented names", count=len(facts) - len(grounded))
    known = {name_key(entity.name): entity.name for entity in _known(request)}
    lookalikes = {
        name_key(pair.name): known.get(name_key(pair.known_name), "") for pair in reply.lookalikes
    }
    statements = [_statement(fact, request, shown, lookalikes) for fact in grounded]
    return [*statements, *items]


def _items(
    shapes: Sequence[ItemShape], request: ExtractionRequest, shown: Sequence[Message]
) -> list[ItemReading]:
    new = {message.id for message in request.messages}
    known = {item.number: item for item in request.items}
    shapes = [shape for shape in shapes if framing.numbered(shown, shape.message).id in new]
    sayable = {number: _sayable(request, shown[:number]) for number in {s.message for s in shapes}}
    readings = []
    for shape in shapes:
        message, names = shown[shape.message - 1], (*shape.people, shape.asked_by)
        if all(_is_sayable(name, sayable[shape.message]) for name in names if name):
            context = _context_ids(shape.context, shape.message, shown)
            zone = request.zone_of(message)
            readings.append(item_reading(shape, message, zone, known.get(shape.item), context))
        else:
            log.warning("dropped an item with an invented name")
    return readings


def _context_ids(numbers: Sequence[int], own: int, shown: Sequence[Message]) -> tuple[str, ...]:
    return tuple(shown[number - 1].id for number in numbers if 1 <= number < own)


def _known(request: ExtractionRequest) -> tuple[KnownEntity, ...]:
    return *request.entities, *request.lately_named


def _in_order(request: ExtractionRequest) -> list[Message]:
    return sorted((*request.context, *request.messages), key=lambda message: message.order)


def _relation_line(relation: Relation) -> str:
    reads = relation.sentence("S", "O")
    wordings = ", ".join((*relation.synonyms, *relation.inverses))
    line = f"{quoted(relation.name)} {relation.policy.value}"
    if relation.phrase:
        line += f", {quoted(reads)}"
    return f"{line}, also {quoted(wordings)}" if wordings else line


def _setting(message: Message, numbers: dict[str, int]) -> str:
    notes = []
    if parent := numbers.get(message.reply_to or ""):
        notes.append(f"replying to {parent}")
    elif parent := numbers.get(message.thread or ""):
        notes.append(f"in the thread of {parent}")
    if message.filed_under is not None:
        under = f" under {quoted(message.filed_under)}" if message.filed_under else ""
        notes.append(f"a line of notes{under}")
    if message.topic:
        about = " ".join(quoted(part) for part in (message.topic, message.topic_relation) if part)
        notes.append(f"answering the bot about {about}")
    elif message.addressed:
        notes.append("to the bot")
    return f" ({', '.join(notes)})" if notes else ""


def _sayable(request: ExtractionRequest, so_far: Sequence[Message]) -> str:
    """Every word that a fact of the last of these messages could take its names from."""
    texts = [f"{m.author_name} {m.topic or m.filed_under or ''} {m.text}" for m in so_far]
    texts += [" ".join((entity.name, *entity.aliases)) for entity in _known(request)]
    texts += [f"{fact.holder} {fact.value.text}" for fact in request.facts]
    for said in (item.fields for item in request.items):
        texts += [said.title, said.code, said.about, said.place, said.asked_by, *said.people]
    return name_key(" ".join(texts))


def _is_grounded(fact: _Fact, sayable: str) -> bool:
    names = (fact.subject, fact.object) if fact.kind == "name" else (fact.subject,)
    return all(_is_sayable(name, sayable) for name in names)


def _is_sayable(name: str, sayable: str) -> bool:
    """Stems are enough, since a name's dictionary form may differ from its form in a sentence."""
    stems = (word[: max(_STEM_LETTERS, len(word) // 2)] for word in name_key(name).split())
    return any(stem in sayable for stem in stems)


def _statement(
    fact: _Fact, request: ExtractionRequest, shown: Sequence[Message], lookalikes: dict[str, str]
) -> Statement:
    def name(text: str, kind: str) -> Term:
        return Term(text, type=kind, resembles=lookalikes.get(name_key(text)) or NO_LOOKALIKE)

    message, flags = shown[fact.message - 1], set(fact.flags)
    zone = request.zone_of(message)
    guesses = (mode for mode in (Modality.HYPOTHETICAL, Modality.UNCERTAIN) if mode in flags)
    # "From today" starts with the message, not before the morning's other news.
    starts_today = fact.since == local_time(message.at, zone).date().isoformat()
    return Statement(
        message.id,
        name(fact.subject, fact.subject_type),
        fact.relation,
        name(fact.object, fact.object_type)
        if fact.kind == "name"
        else Term(fact.object, TermKind(fact.kind), fact.object_type),
        confidence=fact.confidence,
        modality=next(guesses, Modality.FACTUAL),
        negated="negated" in flags,
        stance=("favourable" in flags) - ("unfavourable" in flags),
        change="change" in flags,
        past="past" in flags,
        valid_from=message.at if starts_today else _midnight(fact.since, zone),
        valid_until=_midnight(fact.until, zone, days_later=1),
        context_ids=_context_ids(fact.context, fact.message, shown),
        proposed_policy=fact.policy if "policy" in fact.model_fields_set else "",
    )


def _midnight(day: str, zone: str, days_later: int = 0) -> float | None:
    try:
        start = date.fromisoformat(day[:10]) + timedelta(days_later)
        return midnight(start, zone)
    except (ValueError, OverflowError):
        return None
