"""The person whom a request names, as items know them: by entity, account or name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from core.consistency.entities import Entity
from core.model.errors import NotUnderstoodError
from core.model.items import Item, Party
from core.model.records import Person, TermKind
from core.model.text import name_key, name_words, shorten
from core.search.terms import terms_of
from core.tools.arguments import find_entity
from core.tools.request import Request

ME = "me"
NOBODY = "nobody"


@dataclass(frozen=True, slots=True)
class Someone:
    name: str
    entity: str = ""
    accounts: frozenset[str] = frozenset()
    is_asker: bool = False

    @classmethod
    def of(cls, name: str, entity: Entity | None, accounts: list[Person]) -> "Someone":
        """Whoever asks or is written to."""
        ids = frozenset(account.id for account in accounts)
        return cls(name, entity.id if entity else "", ids, is_asker=True)

    def is_(self, party: Party | None) -> bool:
        if party is None:
            return False
        if party.accounts and self.accounts:
            return not party.accounts.isdisjoint(self.accounts)
        return party.entity == self.entity or name_key(party.name) == name_key(self.name)

    def raised(self, item: Item) -> bool:
        return item.raised.author in self.accounts

    def takes_part(self, item: Item) -> bool:
        return any(map(self.is_, item.people))

    def is_named_in(self, text: str) -> bool:
        return set(name_words(self.name)) <= set(name_words(text))


def asker(request: Request) -> Someone:
    accounts = request.workspace.directory.accounts(request.person.id) or [request.person]
    return Someone.of(request.person.name, request.own_entity(), accounts)


def described(request: Request, words: str) -> list[Entity]:
    """Whom words such as "my sister" or "both kids" mean, by what was said of the asker."""
    view, own, wanted = request.view, request.own_entity(), set(terms_of(words))
    facts = view.facts_about(own.id) if own and wanted else []
    found = (
        view.entities.get(view.entities.resolve(claim.object))
        for claim in (fact.sources[0] for fact in facts if fact.holds(request.now))
        if own and claim.object.kind is TermKind.ENTITY
        if view.entities.resolve(claim.subject) == own.id
        if set(terms_of(claim.relation)) == wanted
    )
    return list({entity.id: entity for entity in found if entity}.values())


def someone(request: Request, name: str) -> Someone:
    """A name that nobody has is still someone, of whom nothing is known."""
    me, name = asker(request), name.strip("@ ")
    if name_key(name) in (ME, name_key(me.name)):
        return me
    entity = None
    with suppress(NotUnderstoodError):
        entity = find_entity(request, name)
    # "Leo" is not the only name that holds the word, "Leo's school".
    if entity and not (entity.type == "person" or request.view.entities.named(name)):
        entity = None
    if entity is None and len(kin := described(request, name)) == 1:
        entity = kin[0]
    if entity and (entity.id == me.entity or entity.people & me.accounts):
        return me
    name = entity.name if entity else shorten(name, 80)
    accounts = entity.people if entity else frozenset[str]()
    people = request.workspace.directory.people.values()
    namesakes = [person.id for person in people if name_key(person.name) == name_key(name)]
    return Someone(
        name, entity.id if entity else "", accounts or frozenset(namesakes * (len(namesakes) == 1))
    )


def names_of(request: Request, people: Sequence[str]) -> tuple[str, ...]:
    return tuple(someone(request, name).name for name in people if name.casefold() != NOBODY)
