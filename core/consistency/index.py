"""Claims and decisions, looked up by what they name. It knows nothing of audiences."""

import math
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

from core.consistency.handles import Handle, Use, claim_handles, decision_handles, uses_in
from core.consistency.vocabulary import Vocabulary
from core.model.records import Claim, Decision, DecisionKind

T = TypeVar("T")


class Span(NamedTuple):
    """To a channel's readers, an item or a thing may belong on lists of a sort until a moment."""

    id: str
    sort: str
    channel: str
    until: float


class Newest(NamedTuple):
    """Asks for the last claims that some channels hold."""

    channels: frozenset[str]
    most: int
    # Where to start looking, and the moment after which none counts.
    near: float
    up_to: float = math.inf

    def among(self, claims: Iterable[Claim]) -> list[Claim]:
        fitting = (c for c in claims if c.channel in self.channels and c.at <= self.up_to)
        return sorted(fitting, key=lambda claim: claim.order, reverse=True)[: self.most]


class _Shelf(Generic[T]):
    """Records filed under handles, in groups that are replaced whole."""

    def __init__(self) -> None:
        # An emptied group stays, since in a draft it hides the base's.
        self.handles: dict[str, set[Handle]] = {}
        self._filed: dict[str, dict[str, dict[str, list[T]]]] = {}

    def replace(self, group: str, filed: Iterable[tuple[Handle, T]]) -> None:
        for kind, name in self.handles.pop(group, ()):
            groups = self._filed[kind][name]
            del groups[group]
            if not groups:
                del self._filed[kind][name]
        self.handles[group] = set()
        for (kind, name), each in filed:
            self.handles[group].add((kind, name))
            self._filed.setdefault(kind, {}).setdefault(name, {}).setdefault(group, []).append(each)

    def under(self, kind: str, name: str) -> list[T]:
        groups = self._filed.get(kind, {}).get(name)
        return [each for group in groups.values() for each in group] if groups else []

    def names(self, kind: str) -> set[str]:
        return set(self._filed.get(kind, ()))


class RecordIndex:
    """It holds what it is given. With a `base`, it is a draft: changes leave the base alone."""

    def __init__(self, base: "RecordIndex | None" = None) -> None:
        self._claims: _Shelf[Claim] = _Shelf()
        self._decisions: _Shelf[Decision] = _Shelf()
        self._vocabulary = Vocabulary()
        self._base = base
        # Those of the base's claims that this draft has replaced.
        self._replaced: set[Handle] = set()

    def set_claims(self, message_id: str, claims: Iterable[Claim]) -> None:
        filed = [(handle, claim) for claim in claims for handle in claim_handles(claim)]
        self._claims.replace(message_id, filed)
        self._vocabulary.add(name for (kind, name), _ in filed if kind == "name")
        if self._base:
            self._replaced.update(*map(claim_handles, self._base.claims("message", message_id)))

    def set_decision(self, decision_id: str, decision: Decision | None) -> None:
        filed = [(handle, decision) for handle in decision_handles(decision)] if decision else []
        self._decisions.replace(decision_id, filed)
        self._vocabulary.add(name for (kind, name), _ in filed if kind == "name")

    def claims(self, kind: str, name: str) -> list[Claim]:
        """By message, context, entity, join, name or person.

        Facts' claims are also under holder, held, relation, proposal, day and value. Items' are
        under item, item_word and item_code; titles under item_kind, item_channel and item_author.
        """
        own = self._claims.under(kind, name)
        return self._kept(self._base.claims(kind, name)) + own if self._base else own

    def uses(self, kind: str, name: str) -> list[Use]:
        """What the claims of an entity, join, name, person or relation add up to."""
        below = self._base if (kind, name) not in self._replaced else None
        claims = self._claims.under(kind, name) if below else self.claims(kind, name)
        own = [use for c in claims for use, handles in uses_in(c) if (kind, name) in handles]
        return below.uses(kind, name) + own if below else own

    def newest(self, kind: str, names: list[str], wanted: Newest) -> dict[str, list[Claim]]:
        """The latest first."""
        kept = [name for name in names if (kind, name) not in self._replaced]
        below = self._base.newest(kind, kept, wanted) if self._base else {}
        return {
            name: wanted.among(
                below[name] + self._claims.under(kind, name)
                if name in below
                else self.claims(kind, name)
            )
            for name in names
        }

    def spans(self, sort: str, since: float) -> list[Span] | None:
        """Those that last until a moment or later. None if it keeps none, so anything may."""
        return None

    def expect(self, kind: str, names: Iterable[str], *, uses: bool = False) -> None:
        """Say what will be asked for next, so that it can be fetched together."""
        if self._base:
            self._base.expect(kind, names, uses=uses)

    def decisions(self, kind: str, name: str) -> list[Decision]:
        """By id, kind, message, entity, name, relation, askee or answerer.

        The unanswered ones are also under open (by kind) and awaiting (by holder).
        """
        own = self._decisions.under(kind, name)
        if self._base is None:
            return own
        hidden = self._decisions.handles
        return [d for d in self._base.decisions(kind, name) if d.id not in hidden] + own

    def claimed(self, kind: str) -> set[str]:
        """Every relation or channel with claims. Whole-workspace jobs may ask for every message."""
        return self._claims.names(kind) | (self._base.claimed(kind) if self._base else set())

    def added_to(self, base: "RecordIndex") -> list[str] | None:
        """The messages that this draft adds. None if it does more to the base than add."""
        if self._base is not base or self._replaced:
            return None
        indexes, decisions = (self, base), self._decisions.handles
        answers = (d.answer for id_ in decisions for i in indexes for d in i.decisions("id", id_))
        return None if any(answers) else list(self._claims.handles)

    def vocabularies(self) -> list[Vocabulary]:
        return [self._vocabulary, *(self._base.vocabularies() if self._base else ())]

    def _kept(self, claims: list[Claim]) -> list[Claim]:
        hidden = self._claims.handles
        return [claim for claim in claims if claim.message_id not in hidden]


class Visible:
    """The part of an index that one audience may read. Everything derived starts from here.

    It leaves out the claims that review mode still holds.
    """

    def __init__(self, index: RecordIndex, channels: frozenset[str]) -> None:
        self.index = index
        self.channels = channels

    def claims(self, kind: str, name: str) -> list[Claim]:
        return self.readable(self.index.claims(kind, name))

    def readable(self, claims: Iterable[Claim]) -> list[Claim]:
        return list(filter(self._may_read, claims))

    def uses(self, kind: str, name: str) -> list[Use]:
        return [use for use in self.index.uses(kind, name) if self._may_read(use.claim)]

    def newest(
        self, kind: str, names: Iterable[str], most: int, near: float, up_to: float = math.inf
    ) -> dict[str, list[Claim]]:
        """The last claims under each name, the latest first. See `Newest`."""
        found = self.index.newest(kind, list(names), Newest(self.channels, most, near, up_to))
        return {name: self.readable(claims) for name, claims in found.items()}

    def in_play(self, sort: str, since: float) -> set[str] | None:
        """The items or things that may be on lists of a sort from a moment on. None if any may."""
        spans = self.index.spans(sort, since)
        return None if spans is None else {s.id for s in spans if s.channel in self.channels}

    def decisions(self, kind: str, name: str) -> list[Decision]:
        return [d for d in self.index.decisions(kind, name) if d.channel in self.channels]

    def answered(self, kind: str, name: str, about: DecisionKind) -> list[Decision]:
        """The answered decisions of one kind, the latest last."""
        found = [d for d in self.decisions(kind, name) if d.kind is about and d.answer is not None]
        return sorted(found, key=lambda decision: (decision.answered_at or 0.0, decision.id))

    def _may_read(self, claim: Claim) -> bool:
        return claim.channel in self.channels and (not claim.held or self._approved(claim))

    def _approved(self, claim: Claim) -> bool:
        reviews = self.answered("message", claim.message_id, DecisionKind.REVIEW)
        return bool(reviews) and reviews[-1].answer == "yes"
