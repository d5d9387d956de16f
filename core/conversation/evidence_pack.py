"""Fit the gathered evidence into a token budget, in the form that reasoners are shown."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from core.consistency.entities import Entity
from core.consistency.facts import Fact, State
from core.consistency.ontology import NAMING
from core.consistency.twins import is_overtaken
from core.consistency.view import View
from core.conversation.item_evidence import as_fact, items_for
from core.memory.budget import most_rows, row_tokens
from core.memory.evidence import Gathered
from core.model.items import Item
from core.model.records import Message, TermKind
from core.model.text import name_key
from core.reasoners.interface import AnswerRequest, Find, KnownEntity, KnownFact, Question
from core.reasoners.shown import known_fact

# What facts may take before messages have had their turn.
_FACT_SHARE = 0.55
_ITEM_SHARE = 0.2
_LONGEST_MESSAGE = 1200


@dataclass(frozen=True, slots=True)
class Pack:
    request: AnswerRequest
    # The facts behind `request.facts`, in the same order.
    facts: tuple[Fact, ...]
    # Entity ids, by the names that the reasoner is shown.
    entities: dict[str, str]
    # The items behind the rest of `request.facts`.
    items: tuple[Item, ...] = ()


def pack(view: View, question: Question, gathered: Gathered, budget: int, *, final: bool) -> Pack:
    items = items_for(view, question, gathered.messages)
    of_items = [as_fact(item, question) for item in items]
    item_sizes = [row_tokens(f"{fact.holder} {fact.value.text}") for fact in of_items]
    fit = _fitting(item_sizes, int(budget * _ITEM_SHARE))
    budget -= sum(item_sizes[:fit])
    best = gathered.facts[: most_rows(budget)]
    facts = [f for f in best if not (f.holds(question.now) and is_overtaken(view, f))]
    shown = [known_fact(view, fact, question.now) for fact in facts]
    sizes = [row_tokens(f"{fact.holder} {fact.relation} {fact.value.text}") for fact in shown]
    reserved = sum(sizes[: _fitting(sizes, int(budget * _FACT_SHARE))])
    messages, spent = _take_messages(gathered.messages, budget - reserved)
    count = _fitting(sizes, budget - spent)
    facts, shown = facts[:count], shown[:count]

    ids = [*gathered.entities, *(end for fact in facts for end in (fact.slot.holder, fact.key))]
    entities = [entity for entity in map(view.entities.get, dict.fromkeys(ids)) if entity]
    labels = _labels(entities)
    named = [entity for entity in entities if entity.id in gathered.entities]
    request = AnswerRequest(
        question,
        tuple(KnownEntity(labels[e.id], e.type, e.aliases) for e in named),
        (*(_labelled(view, *p, labels) for p in zip(facts, shown, strict=True)), *of_items[:fit]),
        tuple(messages),
        tuple(map(view.relations.get, dict.fromkeys(f.relation for f in shown + of_items[:fit]))),
        gathered.superseded & {message.id for message in messages},
        final,
        _finds(gathered, messages),
    )
    return Pack(
        request, tuple(facts), {label: id_ for id_, label in labels.items()}, tuple(items[:fit])
    )


def _finds(gathered: Gathered, messages: list[Message]) -> tuple[Find, ...]:
    positions = {message.id: position for position, message in enumerate(messages)}

    def placed(ids: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(positions[id_] for id_ in ids if id_ in positions)

    return tuple(
        Find(positions[id_], placed(turns.before), placed(turns.after))
        for id_, turns in gathered.found.items()
        if id_ in positions
    )


def _fitting(sizes: list[int], budget: int) -> int:
    for count, size in enumerate(sizes):
        budget -= size
        if budget < 0:
            return count
    return len(sizes)


def _take_messages(messages: Iterable[Message], budget: int) -> tuple[list[Message], int]:
    """The best that fit. It stops at the first that doesn't, lest an old value slip in alone."""
    cut = [replace(message, text=message.text[:_LONGEST_MESSAGE]) for message in messages]
    sizes = [row_tokens(message.text) for message in cut]
    count = _fitting(sizes, budget)
    return cut[:count], sum(sizes[:count])


def _labels(entities: list[Entity]) -> dict[str, str]:
    """Each entity's name, with its kind or a number added where two share one."""
    namesakes: dict[str, list[Entity]] = defaultdict(list)
    for entity in sorted(entities, key=lambda entity: entity.id):
        namesakes[name_key(entity.name)].append(entity)
    labels = {}
    for group in namesakes.values():
        kinds = [entity.type or "other" for entity in group]
        marks = kinds if len(set(kinds)) == len(group) else map(str, range(1, len(group) + 1))
        for entity, mark in zip(group, marks, strict=True):
            labels[entity.id] = f"{entity.name} ({mark})" if len(group) > 1 else entity.name
    return labels


def _labelled(view: View, fact: Fact, shown: KnownFact, labels: dict[str, str]) -> KnownFact:
    holder, value = view.entities.get(fact.slot.holder), shown.value
    if value.kind is TermKind.ENTITY and fact.slot.relation not in NAMING:
        value = replace(value, text=labels.get(fact.key, value.text))
    if fact.sources[0].negated and fact.standing in (State.UNCERTAIN, State.HYPOTHETICAL):
        # "It might not be Ana" is no guess that it is.
        value = replace(value, text=f"not {value.text}", kind=TermKind.TEXT)
    return replace(
        shown,
        holder=labels.get(fact.slot.holder, shown.holder),
        holder_type=holder.type if holder else "",
        value=value,
    )
