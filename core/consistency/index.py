"""Claims and decisions, looked up by what they name. It knows nothing of audiences."""

import re
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from core.model.items import WORDED_FIELDS, ItemField
from core.model.records import Claim, Decision, DecisionKind, Term, TermKind
from core.model.text import name_key, name_words

T = TypeVar("T")
# A handle is a kind of thing and its id, such as ("entity", GUID) or ("word", "billing").
Handle = tuple[str, str]


class _Shelf(Generic[T]):
    """Items filed under handles, in groups that are replaced whole, over an optional base."""

    def __init__(self, base: "_Shelf[T] | None") -> None:
        self._base = base
        self._handles: dict[str, set[Handle]] = {}
        self._items: dict[str, dict[str, dict[str, list[T]]]] = {}

    def replace(self, group: str, filed: Iterable[tuple[Handle, T]]) -> None:
        for kind, name in self._handles.pop(group, ()):
            groups = self._items[kind][name]
            del groups[group]
            if not groups:
                del self._items[kind][name]
        handles = set()
        for (kind, name), item in filed:
            handles.add((kind, name))
            self._items.setdefault(kind, {}).setdefault(name, {}).setdefault(group, []).append(item)
        # Over a base, an emptied group must still hide the base's.
        if handles or self._base:
            self._handles[group] = handles

    def groups(self, kind: str, name: str) -> dict[str, list[T]]:
        own = self._items.get(kind, {}).get(name, {})
        if self._base is None:
            return own
        below = self._base.groups(kind, name)
        return {group: items for group, items in below.items() if group not in self._handles} | own

    def under(self, kind: str, name: str) -> list[T]:
        groups = self.groups(kind, name)
        return [item for items in groups.values() for item in items] if groups else []

    def own_groups(self) -> list[str]:
        return list(self._handles)

    def names(self, kind: str) -> set[str]:
        return set(self._items.get(kind, ())) | (self._base.names(kind) if self._base else set())


class RecordIndex:
    """With a `base`, it is a draft: changes show here and leave the base alone."""

    def __init__(self, base: "RecordIndex | None" = None) -> None:
        self._claims: _Shelf[Claim] = _Shelf(base._claims if base else None)
        self._decisions: _Shelf[Decision] = _Shelf(base._decisions if base else None)
        self._base = base
        # Name keys by their words. Keys that lose their last claim linger, and find nothing.
        self._keys_by_word: dict[str, set[str]] = {}
        self._words_by_end: dict[tuple[str, str], set[str]] = {}

    def set_claims(self, message_id: str, claims: Iterable[Claim]) -> None:
        filed = [(handle, claim) for claim in claims for handle in _claim_handles(claim)]
        self._claims.replace(message_id, filed)
        self._file_words(name for (kind, name), _ in filed if kind == "name")

    def set_decision(self, decision_id: str, decision: Decision | None) -> None:
        filed = [(handle, decision) for handle in _decision_handles(decision)] if decision else []
        self._decisions.replace(decision_id, filed)
        self._file_words(name for (kind, name), _ in filed if kind == "name")

    def claims(self, kind: str, name: str) -> list[Claim]:
        """By message, context, entity, join, name, person, author or relation.

        Items' claims have no relation. They are also under item, item_word and item_code (its
        digits), and titles under item_kind, item_channel and item_author.
        """
        return self._claims.under(kind, name)

    def decisions(self, kind: str, name: str) -> list[Decision]:
        """By id, kind, message, entity, name, relation, askee or answerer.

        The unanswered ones are also under open (by kind) and awaiting (by holder).
        """
        return self._decisions.under(kind, name)

    def claimed(self, kind: str) -> set[str]:
        """Every handle of a kind that claims are filed under."""
        return self._claims.names(kind)

    def decided(self, kind: str) -> set[str]:
        """Every handle of a kind that decisions are filed under."""
        return self._decisions.names(kind)

    def added_to(self, base: "RecordIndex") -> list[str] | None:
        """The messages that this draft adds. None if it does more to the base than add."""
        if self._base is not base:
            return None
        messages = self._claims.own_groups()
        indexes, decisions = (self, base), self._decisions.own_groups()
        answers = (d.answer for id_ in decisions for i in indexes for d in i.decisions("id", id_))
        if any(answers) or any(base.claims("message", id_) for id_ in messages):
            return None
        return messages

    def keys_with_word(self, word: str) -> set[str]:
        own = self._keys_by_word.get(word, set())
        return own | self._base.keys_with_word(word) if self._base else own

    def words(self) -> list[str]:
        return [*self._keys_by_word, *(self._base.words() if self._base else ())]

    def words_like(self, word: str) -> set[str]:
        """Those with its first or last two letters: in five or more, one slip spares a pair."""
        own = (self._words_by_end.get(end, ()) for end in _ends(word))
        return (self._base.words_like(word) if self._base else set()).union(*own)

    def _file_words(self, keys: Iterable[str]) -> None:
        for key in keys:
            for word in name_words(key):
                if word not in self._keys_by_word:
                    for end in _ends(word):
                        self._words_by_end.setdefault(end, set()).add(word)
                self._keys_by_word.setdefault(word, set()).add(key)


def _ends(word: str) -> tuple[tuple[str, str], ...]:
    return ("first", word[:2]), ("last", word[-2:])


def named_terms(claim: Claim) -> Iterator[Term]:
    return (term for term in (claim.subject, claim.object) if term.kind is TermKind.ENTITY)


def _claim_handles(claim: Claim) -> set[Handle]:
    handles = {
        ("message", claim.message_id),
        ("author", claim.author),
        *(_item_handles(claim) if claim.item else [("relation", name_key(claim.relation))]),
        *(("context", message_id) for message_id in claim.context_ids),
    }
    for term in named_terms(claim):
        handles |= {("entity", term.entity), ("name", name_key(term.text))}
        if term.joined:
            handles |= {("entity", term.joined), ("join", term.entity), ("join", term.joined)}
        if term.person:
            handles.add(("person", term.person))
    return handles


def _item_handles(claim: Claim) -> Iterator[Handle]:
    yield "item", claim.item
    if claim.relation == ItemField.TITLE and not claim.change:
        yield "item_kind", claim.subject.text
        yield "item_channel", claim.channel
        yield "item_author", claim.author
    if claim.relation == ItemField.CODE:
        yield "item_code", "-".join(re.findall(r"\d+", claim.object.text))
    if claim.relation in WORDED_FIELDS:
        yield from (("item_word", word) for word in name_words(claim.object.text))


def _decision_handles(decision: Decision) -> set[Handle]:
    handles = {
        ("id", decision.id),
        ("kind", decision.kind.value),
        *(("entity", entity) for entity in decision.entities),
        *(("relation", name_key(relation)) for relation in decision.relations),
        *(("message", message_id) for ref in decision.facts for message_id in ref.message_ids),
        *(("askee", person) for person, _ in decision.carded),
    }
    if decision.message_id:
        handles.add(("message", decision.message_id))
    if decision.answer is None:
        handles.add(("open", decision.kind.value))
        handles |= {("awaiting", ref.holder) for ref in decision.facts}
    if decision.answered_by:
        handles.add(("answerer", decision.answered_by))
    if decision.kind is DecisionKind.RENAME:
        handles.add(("name", name_key(decision.value)))
    return handles


class Visible:
    """The part of an index that one audience may read. Everything derived starts from here."""

    def __init__(self, index: RecordIndex, channels: frozenset[str]) -> None:
        self.index = index
        self.channels = channels

    def claims(self, kind: str, name: str) -> list[Claim]:
        """Leaves out the claims that review mode still holds."""
        return [
            claim
            for claim in self.index.claims(kind, name)
            if claim.channel in self.channels and (not claim.held or self._approved(claim))
        ]

    def decisions(self, kind: str, name: str) -> list[Decision]:
        return [d for d in self.index.decisions(kind, name) if d.channel in self.channels]

    def answered(self, kind: str, name: str, about: DecisionKind) -> list[Decision]:
        """The answered decisions of one kind, the latest last."""
        found = [d for d in self.decisions(kind, name) if d.kind is about and d.answer is not None]
        return sorted(found, key=lambda decision: (decision.answered_at or 0.0, decision.id))

    def _approved(self, claim: Claim) -> bool:
        reviews = self.answered("message", claim.message_id, DecisionKind.REVIEW)
        return bool(reviews) and reviews[-1].answer == "yes"
