"""Which records are about a person, for `my data` and for erasure."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from core.consistency.index import named_terms
from core.consistency.view import View
from core.model.audience import Directory
from core.model.records import FORMAT_VERSION, Claim, Person
from core.model.text import name_key
from core.privacy.suppression import names_in
from core.store.connection import dump
from core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Identity:
    accounts: frozenset[str]
    guids: frozenset[str]
    # The keys of their names that nobody else in the directory answers to.
    names: frozenset[str]

    def is_named_in(self, claim: Claim) -> bool:
        return any(
            term.person in self.accounts
            if term.person
            else term.entity in self.guids or not self.names.isdisjoint(names_in(term))
            for term in (claim.subject, claim.object)
        )


def identify(directory: Directory, view: View, accounts: list[Person], name: str = "") -> Identity:
    """`name` stands for someone who has no account, and is only spoken of."""
    ids = {account.id for account in accounts}
    others = [person.name for person in directory.people.values() if person.id not in ids]
    taken = {key for other in others for key in _name_and_first_name(other)}
    names = {key for a in accounts for key in _name_and_first_name(a.name)} - taken
    names |= {name_key(name)} if name else set()
    found = [view.entities.of_account(id_) for id_ in ids]
    for key in sorted(names):
        for entity in view.entities.named(key):
            theirs = entity.people <= ids and (entity.type in ("person", "") or bool(name))
            if theirs:
                found.append(entity)
            else:
                names.discard(key)
    entities = [entity for entity in found if entity]
    guids = {guid for entity in entities for guid in view.entities.guids(entity.id)}
    for entity in entities:
        terms = [term for claim in view.entities.claims(entity.id) for term in named_terms(claim)]
        guids |= {term.entity for term in terms if view.entities.resolve(term) == entity.id}
        names |= {name_key(text) for text in (entity.name, *entity.aliases)} - taken
    return Identity(frozenset(ids), frozenset(guids), frozenset(names))


def _name_and_first_name(name: str) -> set[str]:
    key = name_key(name)
    return {key, *key.split()[:1]}


async def held_about(workspace: Workspace, person: Person) -> dict[str, object]:
    """All that they said, and what others said about them in places that they may read."""
    directory = workspace.directory
    accounts = directory.accounts(person.id)
    view = workspace.view(directory.of_person(person.id))
    identity = identify(directory, view, accounts)
    index = workspace.ledger.index
    messages = [
        stored.message
        async for page in workspace.messages.scan(directory.everything())
        for stored in page
        if stored.message.sender in identity.accounts
    ]
    claims = [claim for id_ in index.claimed("message") for claim in index.claims("message", id_)]
    sent = {message.id for message in messages}
    readable = [
        c for c in claims if c.channel in view.records.channels and c.message_id not in sent
    ]
    about = sorted((c for c in readable if identity.is_named_in(c)), key=lambda c: c.order)
    records: dict[str, Sequence[object]] = {
        "accounts": accounts,
        "messages": sorted(messages, key=lambda message: message.order),
        "claims_by_you": sorted((c for c in claims if c.message_id in sent), key=lambda c: c.order),
        "claims_about_you": about,
        "decisions": [d for id_ in identity.accounts for d in index.decisions("answerer", id_)],
    }
    return {
        "format": "cairn-my-data",
        "version": FORMAT_VERSION,
        **{name: [json.loads(dump(r)) for r in found] for name, found in records.items()},
        "settings": [
            {"kind": kind, **json.loads(data)}
            for id_ in sorted(identity.accounts)
            async for kind, data in workspace.documents.lasting(id_)
        ],
    }
