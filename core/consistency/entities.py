"""Entities, derived from the names that an audience has seen and the merges that it can read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import islice

from core.consistency.handles import Handle, named_terms
from core.consistency.index import Visible
from core.consistency.ontology import NAMING, RENAMED_TO
from core.model.records import Claim, DecisionKind, Term
from core.model.text import name_key, name_words

_KEYS_AT_ONCE = 40


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str
    type: str
    # Every other spelling that has been used for it.
    aliases: tuple[str, ...]
    # The accounts that it stands for.
    people: frozenset[str]
    mention_count: int


class Entities:
    def __init__(self, visible: Visible) -> None:
        self._visible = visible
        self._groups: dict[str, tuple[str, frozenset[str]]] = {}
        self._targets: dict[str, set[str]] = {}
        self._entities: dict[str, Entity | None] = {}
        # The values of these are replaced, never changed, since copies share them.
        self._claims: dict[str, list[Claim]] = {}
        self._filed: dict[Handle, frozenset[str]] = {}

    def copy(self, visible: Visible) -> "Entities":
        twin = Entities(visible)
        twin._groups, twin._targets = dict(self._groups), dict(self._targets)
        twin._entities, twin._claims = dict(self._entities), dict(self._claims)
        twin._filed = dict(self._filed)
        return twin

    def may_regroup(self, claim: Claim) -> bool:
        """Whether a new claim may join two names that were not joined before."""
        joins = ((term.entity, term.joined) for term in named_terms(claim) if term.joined)
        return any(joined not in self._targets.get(own, ()) for own, joined in joins)

    def take_in(self, claim: Claim) -> None:
        """Bring what is cached up to date with a new claim that regroups nothing."""
        named = [(self.resolve(term), term) for term in named_terms(claim)]
        for guid, term in named:
            for handle in {("name", name_key(term.text)), ("person", term.person)}:
                if handle in self._filed:
                    self._filed[handle] |= {guid}
        for guid in {guid for guid, _ in named}:
            self._entities.pop(guid, None)
            earlier = self._claims.pop(guid, None)
            if earlier and earlier[-1].order < claim.order:
                self._claims[guid] = [*earlier, claim]

    def forget(self, guids: Iterable[str]) -> None:
        """These entities have lost claims, and any may have lost a use of its name."""
        self._entities, self._filed = {}, {}
        for guid in guids:
            self._claims.pop(guid, None)

    def expect(self, guids: Iterable[str], kind: str = "entity") -> None:
        """Their claims will be asked for."""
        self._visible.index.expect(kind, self._members(guids))

    def expect_names(self, guids: Iterable[str]) -> None:
        """They will be described."""
        self._visible.index.expect("entity", self._members(guids), uses=True)

    def _members(self, guids: Iterable[str]) -> list[str]:
        guids = list(guids)
        self._visible.index.expect("join", (g for g in guids if g not in self._groups), uses=True)
        return [member for guid in guids for member in self.guids(guid)]

    def canonical(self, guid: str) -> str:
        """The id that a GUID reads as, after merges."""
        return self._group(guid)[0]

    def guids(self, guid: str) -> frozenset[str]:
        """All the GUIDs that read as the same entity."""
        return self._group(guid)[1]

    def resolve(self, term: Term) -> str:
        joined = term.joined and not self.kept_apart(term.entity, term.joined)
        return self.canonical(term.joined if joined else term.entity)

    def get(self, guid: str) -> Entity | None:
        """None when no claim that this audience can read names it."""
        guid = self.canonical(guid)
        if guid not in self._entities:
            self._entities[guid] = self._describe(guid)
        return self._entities[guid]

    def name(self, guid: str) -> str:
        entity = self.get(guid)
        return entity.name if entity else "?"

    def named(self, name: str) -> list[Entity]:
        """The entities with exactly this name or alias, case and articles aside."""
        key = name_key(name)
        if (words := name_words(key)) and key not in self._keys_with(words[0]):
            return []
        guids = set(self._filed_under("name", key))
        for rename in self._visible.answered("name", key, DecisionKind.RENAME):
            guids.update(rename.entities)
        return self._all(guids)

    def with_word(self, word: str, *, unless_over: int | None = None) -> list[Entity]:
        """The entities with this word, as `core.model.text.name_words` gives it, in a name.

        None of them, if the audience knows more than `unless_over` such names.
        """
        keys = []
        for key in self._in_turn(word):
            if self._filed_under("name", key) or self._visible.decisions("name", key):
                keys.append(key)
                if unless_over is not None and len(keys) > unless_over:
                    return []
        return self._all(entity.id for key in keys for entity in self.named(key))

    def has_word(self, word: str) -> bool:
        """Whether `with_word` finds any."""
        return any(map(self.named, self._in_turn(word)))

    def words(self) -> list[str]:
        """Candidates for fuzzy matching, of any audience: pass each match to `with_word`."""
        return [word for each in self._visible.index.vocabularies() for word in each.keys_by_word]

    def words_like(self, word: str) -> list[str]:
        """The few of `words` that may be one slip away from a word of five letters or more."""
        return list(
            {like for each in self._visible.index.vocabularies() for like in each.like(word)}
        )

    def of_account(self, person_id: str) -> Entity | None:
        return next(iter(self._all(self._filed_under("person", person_id))), None)

    def all(self) -> list[Entity]:
        ids = self._visible.index.claimed("message")
        claims = (claim for id_ in ids for claim in self._visible.claims("message", id_))
        terms = [term for claim in claims for term in named_terms(claim)]
        return self._all(guid for term in terms for guid in (term.entity, term.joined) if guid)

    def claims(self, guid: str) -> list[Claim]:
        """The claims of fact that name an entity at either end, in the order said."""
        return [claim for claim in self.mentions(guid) if not claim.item]

    def mentions(self, guid: str) -> list[Claim]:
        """As `claims`, with those that name it in an item."""
        guid = self.canonical(guid)
        if guid not in self._claims:
            claims = {
                claim.order: claim
                for member in self.guids(guid)
                for claim in self._visible.claims("entity", member)
                if any(self.resolve(term) == guid for term in named_terms(claim))
            }
            self._claims[guid] = [claims[order] for order in sorted(claims)]
        return list(self._claims[guid])

    def kept_apart(self, one: str, other: str) -> bool:
        """Whether people's last word on these two GUIDs is "different"."""
        return self._verdicts(one).get(other, ("", ""))[0] == "different"

    def merged_by_decision(self, guid: str, entity: str) -> bool:
        answers = [answer for answer, _ in self._verdicts(guid).values()]
        return "same" in answers and self.canonical(guid) == entity

    def _keys_with(self, word: str) -> Set[str]:
        found = [
            v.keys_by_word[word]
            for v in self._visible.index.vocabularies()
            if word in v.keys_by_word
        ]
        return found[0] if len(found) == 1 else set[str]().union(*found)

    def _in_turn(self, word: str) -> Iterator[str]:
        """The keys with a word, fetched a few at a time, since most callers stop early."""
        keys = iter(self._keys_with(word))
        while some := list(islice(keys, _KEYS_AT_ONCE)):
            self._visible.index.expect("name", some, uses=True)
            yield from some

    def _filed_under(self, kind: str, key: str) -> frozenset[str]:
        """The entities that claims give this name, or tie to this person."""
        found = self._filed.get((kind, key)) or frozenset(
            self.resolve(term)
            for claim, term, _ in self._visible.uses(kind, key)
            if not (term is claim.object and self._is_unsaid(claim))
        )
        # Anyone can ask for any name, so misses are not kept.
        if found:
            self._filed[kind, key] = found
        return found

    def _all(self, guids: Iterable[str]) -> list[Entity]:
        self.expect_names(guids := set(guids))
        found = {entity.id: entity for entity in map(self.get, guids) if entity}
        return sorted(found.values(), key=lambda e: (-e.mention_count, e.name, e.id))

    def _verdicts(self, guid: str) -> dict[str, tuple[str | None, str]]:
        """For each GUID that this one was compared with: the answer, and which was the newer."""
        return {
            other: (decision.answer, decision.entities[0])
            for decision in self._visible.answered("entity", guid, DecisionKind.IDENTITY)
            for other in decision.entities
            if other != guid
        }

    def _joins(self, guid: str) -> set[tuple[str, str]]:
        uses = self._visible.uses("join", guid)
        return {(term.entity, term.joined) for claim, term, _ in uses if not self._is_unsaid(claim)}

    def _is_unsaid(self, claim: Claim) -> bool:
        """Whether it gives a thing another name, and was taken back."""
        return claim.relation in NAMING and any(
            ref.relation == claim.relation and claim.message_id in ref.message_ids
            for decision in self._visible.answered("message", claim.message_id, DecisionKind.FORGET)
            if decision.answer == "yes"
            for ref in decision.facts
        )

    def _join_targets(self, guid: str) -> set[str]:
        if guid not in self._targets:
            self._targets[guid] = {joined for own, joined in self._joins(guid) if own == guid}
        return self._targets[guid]

    def _links(self, guid: str) -> set[tuple[str, str]]:
        """The (newer, known) pairs that tie this GUID to others.

        A name that was only ever joined to one entity is its alias everywhere, even in claims
        that came from a channel where that entity was unknown.
        """
        links = {
            (own, joined)
            for own, joined in self._joins(guid)
            if guid in (own, joined)
            and own != joined
            and len(self._join_targets(own)) == 1
            and not self.kept_apart(own, joined)
        }
        for other, (answer, newer) in self._verdicts(guid).items():
            if answer == "same":
                links.add((guid, other) if newer == guid else (other, guid))
        return links

    def _group(self, guid: str) -> tuple[str, frozenset[str]]:
        if guid not in self._groups:
            members, absorbed, frontier = {guid}, set(), [guid]
            while frontier:
                for link in self._links(frontier.pop()):
                    absorbed.add(link[0])
                    frontier += set(link) - members
                    members.update(link)
            group = min(members - absorbed or members), frozenset(members)
            self._groups.update(dict.fromkeys(members, group))
        return self._groups[guid]

    def _describe(self, guid: str) -> Entity | None:
        members = self.guids(guid)
        uses = [
            use
            for member in members
            for use in self._visible.uses("entity", member)
            # A joined name is filed under both of its GUIDs.
            if member == use.term.entity or use.term.entity not in members
            if self.resolve(use.term) == guid and not self._is_unsaid(use.claim)
        ]
        terms: Counter[Term] = Counter()
        for use in sorted(uses, key=lambda use: (use.claim.order, use.term is use.claim.object)):
            terms[use.term] += use.times
        if not terms:
            return None
        spellings = [t.text for t in terms if t.entity == guid] or [t.text for t in terms]
        first = name_key(spellings[0])
        name = next((s for s in spellings if name_key(s) == first and not s.islower()), None)
        renames = [
            (decision.answered_at or 0.0, decision.id, decision.value)
            for member in members
            for decision in self._visible.answered("entity", member, DecisionKind.RENAME)
        ]
        renames += [
            (claim.at, claim.id, claim.object.text)
            for claim, _, _ in uses
            if claim.relation == RENAMED_TO and claim.object.joined
            if self.resolve(claim.subject) == self.resolve(claim.object)
        ]
        name = max(renames)[2] if renames else name or spellings[0]
        aliases = {name_key(text): text for text in reversed([term.text for term in terms])}
        aliases.pop(name_key(name), None)
        people = frozenset(term.person for term in terms if term.person)
        types: Counter[str] = Counter()
        for term, count in terms.items():
            types[term.type] += count if term.type else 0
        kind = "person" if people else types.most_common(1)[0][0]
        return Entity(guid, name, kind, tuple(aliases.values()), people, terms.total())
