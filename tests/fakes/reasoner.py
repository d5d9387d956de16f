"""A reasoner that reads a fixed notation, so that tests of the core depend on no model.

A message states `subject | relation | object | flags`, several joined by `;;`. The flags are
change, negated, past, uncertain, hypothetical, for, against, from=ISO, until=ISO, policy=NAME and
confidence=N. `I` is the author, `it` the last subject, and `name:type` gives a name its type.
A question is `holder | relation?`. `script` gives other texts a reading in this notation.

`+task send the deck | people=I,Bo | when=2026-03-06` raises an item of that kind and title, and
`~deck | state=done` updates the latest open item with those words in its title or code. The names
are those of `ItemFields`. A time is `START[/END] [RULE]`, an amount `12.5 EUR`, and `people=`
clears a field.
"""

import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

from core.model.amount import Amount
from core.model.items import EventSort, ItemField, ItemFields, ItemKind, ItemReading, ItemState
from core.model.records import Modality, Statement, Term, TermKind
from core.model.text import name_key
from core.model.when import When
from core.reasoners.english.chatter import is_chatter
from core.reasoners.english.turns import from_evidence
from core.reasoners.interface import Call, Composition, Cost, OpenItem, Outcome
from tests.fakes.phrases import by_phrases

STORY = {
    "Dario manages the delayed billing migration.": (
        "Dario | manages | billing migration ;; billing migration | status | delayed"
    ),
    "Marta manages the billing migration.": "Marta | manages | billing migration",
    "Who manages the migration?": "billing migration | manager?",
}


def epoch(text):
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class ScriptedReasoner:
    name = "scripted"
    gathering_s = 0.0
    is_paid = False

    def __init__(self):
        self.script = dict(STORY)
        self.turns = {}
        self.requests = []
        # Errors to raise from the next calls of `extract`.
        self.failures = []
        self.proposals = []

    def cost_of(self, message, *, opens_call):
        return Cost(int(opens_call), len(message.text)) if self.is_paid else Cost()

    async def extract(self, request):
        self.requests.append(request)
        if self.failures:
            raise self.failures.pop(0)
        found, readings, items = [], [], list(request.items)
        for message in request.messages:
            for part in self.script.get(message.text, message.text).split(";;"):
                if re.match(rf"\s*(~\w|\+({'|'.join(ItemKind)}) )", part):
                    readings += _item(message, part.strip(), items, request.zone_of(message))
                elif part.count("|") >= 2:
                    found.append(_statement(message, part, [*request.context_statements, *found]))
        return [statement for statement in found if statement] + readings

    async def take_turn(self, turn, desk):
        """`turns` gives a text its calls: a tool's name and its arguments, or a list of those."""
        text = turn.question.text
        if text in self.turns:
            return await _call(turn, desk, self.turns[text])
        if outcome := await by_phrases(turn, desk):
            return outcome
        if is_chatter(text) and "?" not in text:
            return Outcome()
        if turn.only_asks or re.match(r"(?is)(who|what|when|where|which|how)\b|.*\?\W*$", text):
            outcome = await from_evidence(desk, self.compose)
            return replace(outcome, remember=bool(re.search(r"\w \w+ \w+[.!]\s+\w", text)))
        return Outcome(remember=True)

    async def compose(self, request):
        text = self.script.get(request.question.text, request.question.text)
        holder, _, relation = (part.strip(" ?") for part in text.partition("|"))
        names = {name_key(holder)} | {
            name_key(entity.name)
            for entity in request.entities
            if name_key(holder) in map(name_key, entity.aliases)
        }
        places = [
            place
            for place, fact in enumerate(request.facts)
            if name_key(fact.holder) in names
            and (fact.relation, fact.state) == (relation, "current")
        ]
        values = tuple(request.facts[place].value.text for place in places)
        return Composition(bool(values), " and ".join(values), values, tuple(places))

    async def review_ontology(self, workspace, uses):
        return self.proposals


async def _call(turn, desk, scripted):
    calls = [Call(*call) for call in (scripted if isinstance(scripted, list) else [scripted])]
    changing = {spec.name for spec in turn.changing_tools}
    await desk.call([call for call in calls if (call.tool in changing) == turn.may_change])
    return Outcome(change=any(call.tool in changing for call in calls))


def _statement(message, text, earlier):
    subject, relation, value, *rest = (part.strip() for part in text.split("|"))
    flags = dict(flag.partition("=")[::2] for flag in " ".join(rest).split())
    context = ()
    if subject == "it" and message.topic:
        subject = message.topic
    elif subject == "it":
        if not earlier:
            return None
        subject, context = earlier[-1].subject.text, (earlier[-1].message_id,)
    return Statement(
        message.id,
        _term(subject, message),
        relation,
        _term(value, message),
        confidence=float(flags.get("confidence", 0.9)),
        modality=next((mode for mode in Modality if mode.value in flags), Modality.FACTUAL),
        negated="negated" in flags,
        stance=("for" in flags) - ("against" in flags),
        change="change" in flags,
        past="past" in flags,
        valid_from=epoch(flags["from"]) if "from" in flags else None,
        valid_until=epoch(flags["until"]) if "until" in flags else None,
        context_ids=context,
        proposed_policy=flags.get("policy", ""),
    )


def _item(message, text, items, zone):
    head, *rest = (part.strip() for part in text.split("|"))
    said = dict(part.partition("=")[::2] for part in rest)
    confidence = float(said.pop("confidence", 0.9))
    values = {name: _field(name, text, message, zone) for name, text in said.items() if text}
    cleared = tuple(ItemField(name) for name, text in said.items() if not text)
    if head[0] == "+":
        kind, _, title = head[1:].partition(" ")
        item = OpenItem(len(items) + 1, ItemKind(kind), ItemFields(title=title, **values))
        items.append(item)
        return [ItemReading(message.id, item.kind, item.fields, item.number, confidence)]
    words, fields = set(name_key(head[1:]).split()), ItemFields(cleared=cleared, **values)
    return [
        ItemReading(message.id, item.kind, fields, item.number, confidence)
        for item in items
        if words <= set(name_key(f"{item.fields.title} {item.fields.code}").split())
    ][-1:]


def _field(name, text, message, zone):
    if name in ("when", "skip"):
        span, _, rule = text.partition(" ")
        return When.from_iso(*span.partition("/")[::2], zone, rule)
    if name == "amount":
        number, _, unit = text.partition(" ")
        return Amount(Decimal(number), unit)
    if name in ("people", "agenda", "passed_over"):
        return tuple(_field("", each.strip(), message, zone) for each in text.split(","))
    text = message.author_name if text == "I" else text
    return {"state": ItemState, "sort": EventSort}.get(name, str)(text)


def _term(text, message):
    if re.fullmatch(r"(\d{4}-)?\d\d-\d\d", text):
        return Term(text, TermKind.DATE)
    if re.fullmatch(r"[\d.]+", text):
        return Term(text, TermKind.AMOUNT)
    name, _, kind = text.partition(":")
    return Term(message.author_name if name == "I" else name, TermKind.ENTITY, kind)
