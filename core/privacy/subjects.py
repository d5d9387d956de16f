"""Whom an erasure or `my data` is about, and where each of their names means them.

A place is judged by what was said there and in public, so that what a person is told about the
places that they read hints at no other. Their own merges and renames never count.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.consistency import spelling
from core.consistency.handles import named_terms
from core.consistency.ontology import NAMING
from core.consistency.spelling import PERSON, Likeness
from core.model.audience import Audience
from core.model.records import (
    Channel,
    ChannelKind,
    Claim,
    Decision,
    DecisionKind,
    Message,
    Person,
    Term,
    entity_id,
    platform_of,
)
from core.model.text import name_key, name_words
from core.privacy.name_uses import Sign, Use, is_one_persons_name, uses_in
from core.store.directory import clean_name
from core.workspace import Workspace

NAMELESS = clean_name("")


@dataclass(frozen=True, slots=True)
class _Name:
    key: str
    # A first name alone means them only where they are.
    short: bool = False
    # A surname alone is as often another person's first name.
    only_resembles: bool = False
    # When they took it, if they went by another before.
    taken_at: float = -math.inf
    # The channel in which someone else said that it is theirs.
    given_in: str | None = None


class Subject:
    def __init__(
        self,
        workspace: Workspace,
        accounts: Sequence[Person],
        messages: Sequence[Message],
        reader: Audience,
        *,
        spoken_of: str = "",
    ) -> None:
        """`reader` is what the person who asks may read. `spoken_of` has a name and no account."""
        self.accounts = frozenset(account.id for account in accounts)
        self.messages = messages
        self.reader = reader
        self._namespace = workspace.ledger.namespace
        self._index, self._directory = workspace.ledger.index, workspace.directory
        self._public, self._ontology = self._directory.public().channels, workspace.ledger.ontology
        self._places = {message.channel for message in messages} | {
            channel.id
            for channel in self._directory.channels.values()
            if not self.accounts.isdisjoint(channel.members)
        }
        self._on_team = any(not a.outsider for a in accounts) or bool(self._places & self._public)
        self._names: dict[str, list[_Name]] = {}
        self._first_words: set[str] = set()
        self._uses: dict[str, list[tuple[Claim, Use]]] = {}
        self._reaches: dict[tuple[str, str], Sign] = {}
        self._others = [
            (person, name_key(person.name))
            for person in self._directory.people.values()
            if person.id not in self.accounts
        ]
        if spoken_of:
            self._add_spoken_of(spoken_of)
        for account in accounts:
            for text, taken_at in _names_over_time(account, messages).items():
                self._add(text, taken_at)
        self._add_names_given_by_others()

    @property
    def names(self) -> list[str]:
        """The keys of all that they are called, wherever that means them or not."""
        return sorted(self._names)

    def reach(self, key: str, channel: Channel) -> Sign:
        """Which uses of a name in a channel mean them."""
        if (key, channel.id) not in self._reaches:
            reaches = (self._reach(name, channel) for name in self._names.get(key, ()))
            self._reaches[key, channel.id] = max(reaches, default=Sign.NONE)
        return self._reaches[key, channel.id]

    def terms_in(self, claim: Claim) -> list[Term]:
        """The ends of a claim that stand for them, or hold their name."""
        channel = self._directory.channels.get(claim.channel)
        vouched = [term for term in named_terms(claim) if term.person in self.accounts]
        return vouched + [
            use.term
            for use in self.resembling(claim)
            if channel and use.sign <= self.reach(use.key, channel)
        ]

    def resembling(self, claim: Claim) -> list[Use]:
        """The uses of their names that no platform has tied to an account."""
        said = f"{name_key(claim.subject.text)} {name_key(claim.object.text)}"
        if not any(word in said for word in self._first_words):
            return []
        uses = uses_in(self._ontology, claim)
        return [use for use in uses if use.key in self._names and not use.term.person]

    def _reach(self, name: _Name, channel: Channel) -> Sign:
        around = self._around(channel.id)
        uses = [(claim, use) for claim, use in self._uses_of(name.key) if claim.channel in around]
        if (
            name.only_resembles
            or not self._may_be_meant(name, channel, around)
            or any(claim.at < name.taken_at and not use.term.person for claim, use in uses)
            or self._has_rival(name, channel, around)
        ):
            return Sign.NONE
        signs = {use.sign for _, use in uses}
        # What they said themselves can show a name to be a thing's, and never to be theirs.
        of_a_person = any(
            use.sign <= Sign.LIKELY_PERSON and claim.author not in self.accounts
            for claim, use in uses
        )
        if Sign.THING in signs:
            return Sign.LIKELY_PERSON if of_a_person and not name.short else Sign.PERSON
        if of_a_person or not name.short:
            return Sign.LIKELY_THING
        plain = channel.id in self._places and Sign.LIKELY_THING not in signs
        return Sign.UNKNOWN if plain else Sign.LIKELY_PERSON

    def _around(self, channel_id: str) -> frozenset[str]:
        shown = self._public & self.reader.channels
        return (shown if self.reader.reads(channel_id) else self._public) | {channel_id}

    def _may_be_meant(self, name: _Name, channel: Channel, around: frozenset[str]) -> bool:
        if name.given_in is not None:
            return name.given_in in around
        if name.short:
            public = channel.kind is ChannelKind.PUBLIC
            return channel.id in self._places or (public and self._on_team)
        if not self.accounts:
            # Plain "Sam" in a place that the asker can't read may be any Sam.
            unknown = channel.id not in self._directory.channels
            return " " in name.key or unknown or self.reader.reads(channel.id)
        return self._on_team or platform_of(channel.id) in map(platform_of, self.accounts)

    def _has_rival(self, name: _Name, channel: Channel, around: frozenset[str]) -> bool:
        """Whether the name may as well mean somebody else, or was said not to mean them."""
        if name.given_in is not None:
            return False
        one_word = " " not in name.key
        for person, key in self._others:
            if key == name.key or (one_word and name.key in key.split()):
                at_home = not person.outsider and channel.kind is ChannelKind.PUBLIC
                if at_home or platform_of(person.id) == platform_of(channel.id):
                    return True
        fuller = self._keys_near(name.key) - self._names.keys() if one_word else set()
        return self._told_apart(name, around) or any(
            claim.channel in around and is_one_persons_name(use)
            for key in fuller
            for claim, use in self._uses_of(key)
        )

    def _told_apart(self, name: _Name, around: frozenset[str]) -> bool:
        guid = entity_id(self._namespace, name.key)
        full = {entity_id(self._namespace, key) for key in self._names if " " in key}
        return name.short and any(
            decision.answer == "different"
            and decision.channel in around
            and not full.isdisjoint(decision.entities)
            for decision in self._index.decisions("entity", guid)
        )

    def _uses_of(self, key: str) -> list[tuple[Claim, Use]]:
        if key not in self._uses:
            self._uses[key] = [
                (claim, use)
                for claim in self._index.claims("name", key)
                for use in uses_in(self._ontology, claim)
                if use.whole and use.key == key
            ]
        return self._uses[key]

    def _keys_near(self, key: str) -> set[str]:
        known = [each.keys_by_word for each in self._index.vocabularies()]
        near = {near for keys in known for word in name_words(key) for near in keys.get(word, ())}
        self._index.expect("name", near)
        return near

    def _add(self, text: str, taken_at: float = -math.inf) -> None:
        key = name_key(text)
        first, *rest = key.split() or [key]
        self._keep(_Name(first, short=True, taken_at=taken_at))
        if rest:
            self._keep(_Name(rest[-1], only_resembles=True))
            for spelled in {key, *self._keys_near(key)}:
                if spelling.compare(spelled, PERSON, key, PERSON) is Likeness.SAME:
                    self._keep(_Name(spelled, taken_at=taken_at))

    def _add_spoken_of(self, text: str) -> None:
        key = name_key(text)
        self._places |= {claim.channel for claim, _ in self._uses_of(key)}
        self._on_team = bool(self._places & self._public)
        self._add(text)
        self._keep(_Name(key))

    def _keep(self, name: _Name) -> bool:
        known = self._names.setdefault(name.key, [])
        if name in known:
            return False
        known.append(name)
        self._first_words.update(name.key.split()[:1])
        self._reaches.clear()
        return True

    def _add_names_given_by_others(self) -> None:
        decisions = [
            decision
            for kind in (DecisionKind.IDENTITY, DecisionKind.RENAME)
            for decision in self._index.decisions("kind", kind)
            if decision.answer in ("same", "yes") and decision.answered_by not in self.accounts
        ]
        told = [
            c for name in NAMING for c in self._index.claims("relation", name) if c.object.joined
        ]

        def given() -> list[_Name]:
            return [*(name for d in decisions for name in self._given_by(d)), *self._told(told)]

        # One given name may lead to another.
        while sum(map(self._keep, given())):
            pass

    def _told(self, claims: list[Claim]) -> Iterator[_Name]:
        """A nickname that they gave themselves only resembles them, or it could take anything."""
        for claim in (claim for claim in claims if claim.subject in self.terms_in(claim)):
            is_own = claim.author in self.accounts
            yield _Name(name_key(claim.object.text), only_resembles=is_own, given_in=claim.channel)

    def _given_by(self, decision: Decision) -> Iterator[_Name]:
        around = self._around(decision.channel)
        named = {guid: self._naming(guid, around) for guid in decision.entities}
        if self._is_reversed(decision, around) or not any(
            found and all(term in self.terms_in(claim) for claim, term in found)
            for found in named.values()
        ):
            return
        texts = {term.text for found in named.values() for _, term in found}
        texts = {decision.value} if decision.kind is DecisionKind.RENAME else texts
        yield from (_Name(name_key(text), given_in=decision.channel) for text in texts)

    def _naming(self, guid: str, around: frozenset[str]) -> list[tuple[Claim, Term]]:
        claims = (c for c in self._index.claims("entity", guid) if c.channel in around)
        return [(c, term) for c in claims for term in named_terms(c) if term.entity == guid]

    def _is_reversed(self, merge: Decision, around: frozenset[str]) -> bool:
        return any(
            later.answer == "different"
            and later.channel in around
            and set(later.entities) == set(merge.entities)
            and (later.answered_at or 0) >= (merge.answered_at or 0)
            for later in self._index.decisions("entity", merge.entities[0])
        )


def _names_over_time(account: Person, messages: Sequence[Message]) -> dict[str, float]:
    """Each name that an account has had, and when it took it. The first has always been its own."""
    taken: dict[str, float] = {}
    for message in sorted(messages, key=lambda message: message.order):
        if message.author == account.id and message.author_name != NAMELESS:
            taken.setdefault(message.author_name, message.at if taken else -math.inf)
    if account.name != NAMELESS:
        taken.setdefault(account.name, math.inf if taken else -math.inf)
    return taken
