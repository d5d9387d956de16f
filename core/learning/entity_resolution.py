"""Tie a name to an entity that its audience knows, or find that a person must be asked."""

from dataclasses import dataclass, replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.consistency import spelling
from core.consistency.entities import Entity
from core.consistency.spelling import PERSON, Likeness
from core.consistency.view import View
from core.learning import fingerprints
from core.model.audience import Directory
from core.model.clock import HOUR_S
from core.model.embedder import Embedder
from core.model.records import Message, Term, entity_id
from core.model.text import name_key, name_words

_RECENT_S = 6 * HOUR_S
_COMMON_WORD_NAMES = 40


@dataclass(frozen=True, slots=True)
class Link:
    term: Term
    # The known entity that it may be.
    doubt: Entity | None = None


@dataclass(frozen=True, slots=True)
class Linker:
    view: View
    directory: Directory
    embedder: Embedder
    message: Message

    async def link(self, term: Term) -> Link:
        resembles, term = term.resembles, replace(term, resembles="")
        if person := self._account(term):
            return Link(self._link_account(term, person))
        term = replace(term, entity=self._guid(term.text))
        exact = self.view.entities.named(term.text)
        fitting = [e for e in exact if not spelling.kinds_clash(term.type, e.type)]
        if exact and not fitting:
            return self._ask(self._apart(term, term.type), exact[0])
        if named := [e for e in fitting if name_key(e.name) == name_key(term.text)]:
            return await self._choose(term, named)

        likeness = self._similar(term)
        for level in (Likeness.SAME, Likeness.SHORT_FORM):
            found = {e.id: e for e, alike in likeness if alike is level}
            if level is Likeness.SHORT_FORM:
                found |= {entity.id: entity for entity in fitting}
            if found:
                return await self._choose(term, list(found.values()))
        doubts = self._suggested(term, resembles)
        doubts = doubts or [entity for entity, alike in likeness if alike is Likeness.MAYBE]
        # Vectors only stand in for a reasoner's own judgement.
        if not (doubts or resembles):
            doubts = await self._synonyms(term, likeness)
        return self._ask(term, (await self._rank(term, doubts))[0]) if doubts else Link(term)

    def as_name_of(self, name: Term, thing: Term) -> Term:
        """Join a name to what it is said to stand for, unless it is another person's or code."""
        entities = self.view.entities
        target = entities.resolve(thing)
        known = entities.get(target)
        accounts = {thing.person, *(known.people if known else ())}
        own = {a.id for id_ in accounts if id_ for a in self.directory.accounts(id_)}
        others = {name.person, *(p for e in entities.named(name.text) for p in e.people)} - {""}
        if (others - own and accounts != {""}) or spelling.are_other_codes(name.text, thing.text):
            return name
        guid = name.entity if name.person else self._guid(name.text)
        return replace(name, entity=guid, joined="" if guid == target else target, type=thing.type)

    def _account(self, term: Term) -> str | None:
        key, message = name_key(term.text), self.message
        accounts = {name_key(name): person for name, person in message.mentions.items()}
        return accounts.get(key) or (
            message.author if key == name_key(message.author_name) else None
        )

    def _link_account(self, term: Term, person: str) -> Term:
        """The platform vouches for who this is, so two people with one name stay two."""
        own = {account.id for account in self.directory.accounts(person)} | {person}
        others = [name_words(p.name) for p in self.directory.people.values() if p.id not in own]
        words = name_words(term.text)
        guid = self._guid(term.text, person if words in others else "")
        term = replace(term, type=PERSON, person=person, entity=guid)
        for account in sorted(own):
            if known := self.view.entities.of_account(account):
                return self._joined(term, known)
        spellings = [term.text] if words not in others else []
        if len(words) > 1 and all(other[:1] != words[:1] for other in others):
            spellings.append(term.text.split()[0])
        for known in (entity for text in spellings for entity in self.view.entities.named(text)):
            if not known.people and known.type in (PERSON, ""):
                return self._joined(term, known)
        return self._apart(term, person) if self.view.entities.get(guid) else term

    def _similar(self, term: Term) -> list[tuple[Entity, Likeness]]:
        entities = self.view.entities
        words = spelling.lookup_words(term.text)
        vocabulary = entities.words()
        for word in name_words(term.text):
            if len(word) > 3:
                near = process.extract(
                    word, vocabulary, scorer=OSA.distance, score_cutoff=1, limit=None
                )
                words.update(match[0] for match in near)
        if len(name_words(term.text)) == 1:
            # The known name may be this one with a space in it, or what it stands for.
            key = name_key(term.text)
            words.update(key[:cut] for cut in range(2, len(key) - 1))
            if term.text.isupper() and len(key) > 1:
                words.update(word for word in vocabulary if word[0] == key[0])
        candidates = {
            entity.id: entity
            for word in sorted(words)
            for entity in entities.with_word(word, unless_over=_COMMON_WORD_NAMES)
            if not entities.kept_apart(term.entity, entity.id)
        }
        return [(entity, _likeness(term, entity)) for entity in candidates.values()]

    def _suggested(self, term: Term, name: str) -> list[Entity]:
        entities = self.view.entities
        return [
            entity
            for entity in (entities.named(name) if name else ())
            if not entities.kept_apart(term.entity, entity.id)
            and not spelling.kinds_clash(term.type, entity.type)
            and not spelling.are_plainly_two(term.text, entity.name)
        ]

    async def _synonyms(self, term: Term, likeness: list[tuple[Entity, Likeness]]) -> list[Entity]:
        near = [entity for entity, alike in likeness if alike is Likeness.ONE_WORD_APART]
        pairs = [spelling.differing_words(term.text, entity.name) for entity in near]
        close = await fingerprints.mean_nearly_the_same(self.embedder, pairs)
        return [entity for entity, synonym in zip(near, close, strict=True) if synonym]

    async def _choose(self, term: Term, entities: list[Entity]) -> Link:
        """Join the only candidate, or the only one lately spoken of here. Otherwise ask."""
        choice = entities if len(entities) == 1 else list(filter(self._is_recent, entities))
        if len(choice) == 1:
            return Link(self._joined(term, choice[0]))
        best = (await self._rank(term, choice or entities))[0]
        # What the answer says of this mention must not decide the next one.
        return self._ask(self._apart(term, self.message.id), best)

    def _is_recent(self, entity: Entity) -> bool:
        return any(
            claim.channel == self.message.channel and 0 <= self.message.at - claim.at < _RECENT_S
            for claim in self.view.entities.mentions(entity.id)
        )

    async def _rank(self, term: Term, entities: list[Entity]) -> list[Entity]:
        said = self.message.text[:500]
        return await fingerprints.rank(self.embedder, self.view, term.text, said, entities)

    def _ask(self, term: Term, known: Entity) -> Link:
        return Link(term, None if self.view.entities.resolve(term) == known.id else known)

    def _apart(self, term: Term, discriminator: str) -> Term:
        return replace(term, entity=self._guid(term.text, discriminator))

    def _guid(self, name: str, discriminator: str = "") -> str:
        return entity_id(self.view.namespace, name, discriminator)

    def _joined(self, term: Term, entity: Entity) -> Term:
        # A name that a decision merged is left alone, so that undoing the decision frees it.
        merged = self.view.entities.merged_by_decision(term.entity, entity.id)
        return term if term.entity == entity.id or merged else replace(term, joined=entity.id)


def _likeness(term: Term, entity: Entity) -> Likeness:
    by_name = spelling.compare(term.text, term.type, entity.name, entity.type)
    by_alias = (spelling.compare(term.text, term.type, a, entity.type) for a in entity.aliases)
    return max([by_name, *(alike for alike in by_alias if alike >= Likeness.SHORT_FORM)])
