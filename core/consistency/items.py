"""One audience's items, folded from their claims. The latest word on a field stands."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from core.consistency.entities import Entities
from core.consistency.facts import FOREVER
from core.consistency.handles import named_terms
from core.consistency.index import Visible
from core.model.amount import Amount
from core.model.errors import TimeError
from core.model.items import (
    FORMERLY,
    NAME_FIELDS,
    STATES,
    EventSort,
    Item,
    ItemField,
    ItemKind,
    ItemState,
    Party,
)
from core.model.records import Claim, DecisionKind, FactRef, TermKind
from core.model.text import name_key, name_words
from core.model.when import When

# The relation of a decision's reference to all that some messages said of an item.
_WHOLE_ITEM = "item"
_ADDED_TO = (ItemField.AGENDA, ItemField.SKIP)
_MOST_BY_WORD = 100
_FIELDS = {field.value: field for field in ItemField}
_parse_when = lru_cache(maxsize=20_000)(When.parse)


class Items:
    """Lists are in the order raised, and hold closed items too: see `Item.is_open`."""

    def __init__(self, visible: Visible, entities: Entities) -> None:
        self._visible = visible
        self._entities = entities

    def get(self, item_id: str, only: Callable[[Claim], bool] | None = None) -> Item | None:
        """None unless the audience can read a claim that raises it. `only` narrows the claims."""
        claims = [
            claim
            for claim in self._visible.claims("item", item_id)
            if claim.relation in _FIELDS and (not only or only(claim))
            if not self.is_retracted(claim)
        ]
        return self._fold(sorted(claims, key=lambda claim: claim.order))

    def expect(self, ids: Iterable[str]) -> None:
        self._visible.index.expect("item", ids)

    def of_kind(self, kind: ItemKind, since: float = -math.inf) -> list[Item]:
        """With `since`, it may leave out what was closed before then, and was last spoken of then.

        Events and measures are left out when all their times are over, even those that have none.
        """
        ids = self._visible.in_play(kind, since) if since > -math.inf else None
        if ids is None:
            return self._behind(self._visible.claims("item_kind", kind))
        return self._sorted(ids, kind)

    def open(self, kind: ItemKind) -> list[Item]:
        """Of tasks, entries or choices."""
        return [item for item in self.of_kind(kind, FOREVER) if item.is_open]

    def of_person(self, entity: str, kind: ItemKind | None = None) -> list[Item]:
        """Those with this entity among their `people`."""
        entity = self._entities.canonical(entity)
        named = self._behind(self._entities.mentions(entity), kind)
        return [item for item in named if any(party.entity == entity for party in item.people)]

    def asked_by(self, entity: str, kind: ItemKind | None = None) -> list[Item]:
        entity = self._entities.canonical(entity)
        named = self._behind(self._entities.mentions(entity), kind)
        return [item for item in named if item.asked_by and item.asked_by.entity == entity]

    def with_words(self, text: str, kind: ItemKind | None = None) -> list[Item]:
        """Those that share a word with the text, or with another name for what it names.

        The most shared words come first, and of equals the latest raised.
        """
        names = [n for e in self._entities.named(text) for n in (e.name, *e.aliases)]
        words = {word for name in (text, *names) for word in name_words(name)}
        self._visible.index.expect("item_word", words)
        shared = Counter(
            item_id
            for word in words
            for item_id in {claim.item for claim in self._visible.claims("item_word", word)}
        )
        found = reversed(self._sorted(shared, kind))
        return sorted(found, key=lambda item: -shared[item.id])

    def _ids_with(self, text: str) -> set[str]:
        """Of those that have all its words."""
        filed = [self._visible.claims("item_word", word) for word in name_words(text)]
        ids = [{claim.item for claim in claims} for claims in filed]
        return set.intersection(*ids) if ids else set()

    def latest_with(
        self, words: Iterable[str], now: float, up_to: float = math.inf
    ) -> list[list[str]]:
        """For each of `name_words`, the ids of those last given it, the latest first."""
        found = self._visible.newest("item_word", words, _MOST_BY_WORD, now, up_to)
        return [list(dict.fromkeys(claim.item for claim in claims)) for claims in found.values()]

    def around(self, entity: str) -> list[Item]:
        """Those that name an entity, as one of their people or in their title or subject."""
        if (known := self._entities.get(entity)) is None:
            return []
        ids = {claim.item for claim in self._entities.mentions(known.id) if claim.item}
        names = [words for name in (known.name, *known.aliases) if (words := name_words(name))]
        ids.update(*map(self._ids_with, (known.name, *known.aliases)))

        def names_it(item: Item) -> bool:
            said = f" {' '.join(name_words(f'- {item.code} {item.title} - {item.about}'))} "
            parties = (party.entity for party in (*item.people, item.asked_by) if party)
            return known.id in parties or any(f" {' '.join(words)} " in said for words in names)

        return list(filter(names_it, self._sorted(ids, None)))

    def replacements(self, message_id: str) -> list[str]:
        """The later messages that changed what one said of an item, or called the item off."""
        later = []
        for item in self.from_message(message_id):
            own = [claim for claim in item.claims if claim.message_id == message_id]
            fields = {_FIELDS[claim.relation] for claim in own}.difference(_ADDED_TO)
            for field in fields | ({ItemField.STATE} if item.is_called_off else set()):
                now = [claim for claim in item.claims if claim.relation == field][-1]
                said = [(c.object.text, c.negated) for c in own if c.relation == field]
                if now.message_id != message_id and (now.object.text, now.negated) not in said:
                    later.append(now)
        return list(dict.fromkeys(c.message_id for c in sorted(later, key=lambda c: c.order)))

    def with_code(self, code: str) -> list[Item]:
        """PAY-432 is found by "pay 432" and by "432", and never by PAY-43 or OPS-432."""
        digits = code_parts(code)[1]
        filed = self._visible.claims("item_code", digits) if digits else []
        return [item for item in self._behind(filed) if same_code(item.code, code)]

    def from_message(self, message_id: str) -> list[Item]:
        """Those that a message raised or changed, as they stand now."""
        claims = self._visible.claims("message", message_id)
        return self._behind(c for c in claims if c.item and not self.is_retracted(c))

    def is_retracted(self, claim: Claim) -> bool:
        return any(
            ref.holder == claim.item and claim.message_id in ref.message_ids
            for decision in self._visible.decisions("message", claim.message_id)
            if decision.kind is DecisionKind.FORGET and decision.answer == "yes"
            for ref in decision.facts
        )

    def _behind(self, claims: Iterable[Claim], kind: ItemKind | None = None) -> list[Item]:
        return self._sorted({claim.item for claim in claims if claim.item}, kind)

    def _sorted(self, ids: Iterable[str], kind: ItemKind | None) -> list[Item]:
        self.expect(ids := list(ids))
        claims = (claim for id_ in ids for claim in self._visible.claims("item", id_))
        self._entities.expect_names(t.joined or t.entity for c in claims for t in named_terms(c))
        found = (item for item in map(self.get, ids) if item and kind in (None, item.kind))
        return sorted(found, key=lambda item: item.raised.order)

    def _fold(self, claims: list[Claim]) -> Item | None:
        raised = next((c for c in claims if c.relation == ItemField.TITLE and not c.change), None)
        if raised is None:
            return None
        values = _latest(claims)
        kind = ItemKind(raised.subject.text)
        text = {field: said[-1].object.text for field, said in values.items()}
        state = ItemState(text.get(ItemField.STATE, STATES[kind][0]))
        people = (self._party(claim) for claim in values.get(ItemField.PEOPLE, ()))
        asker, amount = values.get(ItemField.ASKED_BY), values.get(ItemField.AMOUNT)
        return Item(
            id=raised.item,
            kind=kind,
            title=text.get(ItemField.TITLE, raised.object.text),
            state=state,
            code=text.get(ItemField.CODE, ""),
            people=tuple({party.entity: party for party in people}.values()),
            asked_by=self._party(asker[-1]) if asker else None,
            when=_when(text.get(ItemField.WHEN), values.get(ItemField.SKIP, [])),
            about=text.get(ItemField.ABOUT, ""),
            blocker=text.get(ItemField.BLOCKER, "") if state is ItemState.BLOCKED else "",
            sort=EventSort(text.get(ItemField.SORT, EventSort.PLAIN)),
            place=text.get(ItemField.PLACE, ""),
            agenda=tuple(
                {name_key(c.object.text): c for c in values.get(ItemField.AGENDA, ())}.values()
            ),
            passed_over=tuple(c.object.text for c in values.get(ItemField.PASSED_OVER, ())),
            reason=text.get(ItemField.REASON, ""),
            list_name=text.get(ItemField.LIST_NAME, ""),
            amount=Amount.of(amount[-1].object) if amount else None,
            raised=raised,
            sources={field: said[-1] for field, said in values.items()},
            claims=tuple(claims),
        )

    def _party(self, claim: Claim) -> Party:
        guid = self._entities.resolve(claim.object)
        entity = self._entities.get(guid)
        return Party(entity.name, guid, entity.people) if entity else Party(claim.object.text, guid)


def in_hand(items: Iterable[Item], now: float) -> list[Item]:
    """Open tasks, events that are not over, and choices that stand. The latest raised is first."""
    return [
        item
        for item in reversed(list(items))
        if item.is_open and item.kind in (ItemKind.TASK, ItemKind.EVENT, ItemKind.CHOICE)
        if item.kind is not ItemKind.EVENT or not item.when or any(item.when.occurrences(now))
    ]


def reference_to(item: Item, message_ids: Iterable[str] = ()) -> FactRef:
    """For a decision to forget what some messages said of an item, or else the whole item."""
    return FactRef(_WHOLE_ITEM, item.id, "", tuple(message_ids) or item.message_ids)


def is_about_item(ref: FactRef) -> bool:
    return ref.relation == _WHOLE_ITEM and not ref.value


def is_sound(claim: Claim) -> bool:
    """Whether a claim of an item that came from outside, as in an export, can be folded."""
    value = claim.object
    try:
        kind = ItemKind(claim.subject.text)
        field = ItemField.TITLE if claim.relation == FORMERLY else ItemField(claim.relation)
        if claim.negated:
            return field is not ItemField.TITLE
        match field:
            case ItemField.WHEN | ItemField.SKIP:
                When.parse(value.text)
            case ItemField.SORT:
                EventSort(value.text)
            case ItemField.AMOUNT:
                Amount.of(value)
            case ItemField.STATE:
                return value.text in STATES[kind]
    except (ValueError, ArithmeticError, TimeError):
        return False
    return (value.kind is TermKind.ENTITY) == (field in NAME_FIELDS)


def code_parts(code: str) -> tuple[str, str]:
    """Its letters and its digits."""
    return "".join(re.findall(r"[^\W\d_]", code.casefold())), "-".join(re.findall(r"\d+", code))


def same_code(one: str, other: str) -> bool:
    (letters, digits), (other_letters, other_digits) = code_parts(one), code_parts(other)
    return (
        bool(digits)
        and digits == other_digits
        and (letters == other_letters or not (letters and other_letters))
    )


def _latest(claims: list[Claim]) -> dict[ItemField, list[Claim]]:
    """For each field, the claims that give its present values."""
    values: dict[ItemField, list[Claim]] = {}
    for (_, _, name), group in groupby(claims, lambda c: (c.message_id, c.given, c.relation)):
        field, said = _FIELDS[name], list(group)
        if said[-1].negated:
            values.pop(field, None)
        elif field in _ADDED_TO:
            values.setdefault(field, []).extend(said)
        elif not (field is ItemField.TITLE and _only_repeats_code(said[-1], values)):
            values[field] = said
        if field is ItemField.STATE and said[-1].object.text != ItemState.BLOCKED:
            values.pop(ItemField.BLOCKER, None)
    return values


def _only_repeats_code(title: Claim, values: dict[ItemField, list[Claim]]) -> bool:
    """ "PAY-432 is done" takes nothing from the title that the task has."""
    return any(same_code(c.object.text, title.object.text) for c in values.get(ItemField.CODE, ()))


def _when(text: str | None, skips: list[Claim]) -> When | None:
    when = _parse_when(text) if text else None
    for skipped in (_parse_when(claim.object.text) for claim in skips):
        # Only a repeat can skip days, and only so many.
        with suppress(TimeError):
            when = when and when.without(skipped.day, skipped.last_day)
    return when
