"""Which records are about a person, and which only resemble them."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.model.audience import Audience
from core.model.records import FORMAT_VERSION, Claim, Person, Term
from core.model.text import name_key
from core.privacy.erased_names import erased_names
from core.privacy.subjects import NAMELESS, Subject
from core.store.connection import dump
from core.store.graph_index import every_claim
from core.store.history import said_by
from core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Holdings:
    subject: Subject
    # Each claim that names them, with the ends that do.
    about: dict[Claim, list[Term]]
    # The rest is only what the asker may read, so that it can be told.
    messages: int
    facts_by_them: int
    facts_about_them: int
    # The names that resemble theirs, as written, each with its number of facts.
    look_alikes: Counter[str]
    namesakes: list[Person]

    @property
    def is_empty(self) -> bool:
        return not (self.subject.accounts or self.facts_about_them)


async def holdings_of(
    workspace: Workspace, who: Person | str, reader: Audience, *, with_look_alikes: bool = False
) -> Holdings:
    """A string is the name of someone who has no account. `reader` is the asker's audience."""
    directory, index = workspace.directory, workspace.ledger.index
    name, accounts = (who, []) if isinstance(who, str) else ("", directory.accounts(who.id))
    namesakes = await _namesakes(workspace, accounts, reader)
    if with_look_alikes:
        accounts += [account for one in namesakes for account in directory.accounts(one.id)]
    messages = await said_by(workspace.graph, [account.id for account in accounts])
    subject = Subject(workspace, accounts, messages, reader, spoken_of=name)
    # What an earlier erasure of this name has spared is somebody else's, or a thing's.
    spared_until = (await erased_names(workspace)).erased_at(name) if name else -math.inf
    sent = {message.id for message in messages}
    about: dict[Claim, list[Term]] = {}
    look_alikes: Counter[str] = Counter()
    async for claim in every_claim(workspace.graph):
        if claim.at > spared_until and (terms := subject.terms_in(claim)):
            about[claim] = terms
        elif reader.reads(claim.channel) and (uses := subject.resembling(claim)):
            if with_look_alikes:
                about[claim] = [use.term for use in uses]
            elif claim.message_id not in sent:
                look_alikes[uses[0].term.text] += 1
    readable = [message for message in messages if reader.reads(message.channel)]
    return Holdings(
        subject,
        about,
        messages=len(readable),
        facts_by_them=sum(len(index.claims("message", message.id)) for message in readable),
        facts_about_them=sum(reader.reads(c.channel) and c.message_id not in sent for c in about),
        look_alikes=look_alikes,
        namesakes=[] if with_look_alikes else namesakes,
    )


def accounts_called(workspace: Workspace, name: str) -> list[Person]:
    key = name_key(name)
    people = workspace.directory.people.values()
    return [person for person in people if person.name != NAMELESS and name_key(person.name) == key]


async def _namesakes(
    workspace: Workspace, accounts: list[Person], reader: Audience
) -> list[Person]:
    """Other accounts of the same name that have spoken, or are listed, where the asker reads."""
    called = {one.id: one for a in accounts for one in accounts_called(workspace, a.name)}
    others = sorted(called.keys() - {account.id for account in accounts})
    said = await said_by(workspace.graph, others)
    seen = {message.sender for message in said if reader.reads(message.channel)}
    seen.update(*(c.members for c in workspace.directory.channels.values() if reader.reads(c.id)))
    return [called[id_] for id_ in others if id_ in seen]


async def held_about(workspace: Workspace, person: Person) -> dict[str, object]:
    """All that they said, and what others said about them in places that they may read."""
    directory, index = workspace.directory, workspace.ledger.index
    reader = directory.of_person(person.id)
    holdings = await holdings_of(workspace, person, reader)
    accounts = holdings.subject.accounts
    messages = [message for message in holdings.subject.messages if message.sender in accounts]
    sent = {message.id for message in messages}
    by_them = [claim for id_ in sent for claim in index.claims("message", id_)]
    about = [c for c in holdings.about if reader.reads(c.channel) and c.message_id not in sent]
    records: dict[str, Sequence[object]] = {
        "accounts": directory.accounts(person.id),
        "messages": sorted(messages, key=lambda message: message.order),
        "claims_by_you": sorted(by_them, key=lambda claim: claim.order),
        "claims_about_you": sorted(about, key=lambda claim: claim.order),
        "decisions": [d for id_ in accounts for d in index.decisions("answerer", id_)],
    }
    return {
        "format": "cairn-my-data",
        "version": FORMAT_VERSION,
        **{name: [json.loads(dump(r)) for r in found] for name, found in records.items()},
        "settings": [
            {"kind": kind, **json.loads(data)}
            for id_ in sorted(accounts)
            async for kind, data in workspace.documents.lasting(id_)
        ],
    }
