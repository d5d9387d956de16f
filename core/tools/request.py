"""One message addressed to the bot, with all that a command or an answer needs."""

from dataclasses import dataclass

from core.consistency.entities import Entity
from core.consistency.view import View
from core.memory.memory import Memory
from core.model.audience import Audience
from core.model.records import Channel, Message, Person, derived_id
from core.store.changes import Changes
from core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Request:
    workspace: Workspace
    message: Message
    person: Person
    channel: Channel
    audience: Audience
    # Committed with the replies, in one step, so that a request takes effect once.
    changes: Changes
    # One message may call several tools.
    call_number: int = 0

    @property
    def memory(self) -> Memory:
        return Memory(self.workspace, self.audience)

    @property
    def view(self) -> View:
        return self.memory.view

    def new_id(self, *parts: str) -> str:
        """The same however often this call is run."""
        return derived_id(self.message.id, str(self.call_number), *parts)

    @property
    def now(self) -> float:
        return self.message.at

    @property
    def zone(self) -> str:
        return self.workspace.zone_of(self.person.id)

    def own_entity(self) -> Entity | None:
        """The entity that stands for the person who asks."""
        return entity_of(
            self.view, self.workspace.directory.accounts(self.person.id) or [self.person]
        )


def entity_of(view: View, accounts: list[Person]) -> Entity | None:
    """A person's entity: by account, or else by a name that no other account has claimed."""
    for account in accounts:
        if entity := view.entities.of_account(account.id):
            return entity
    names = [a.name for a in accounts] + [a.name.split()[0] for a in accounts if a.name.strip()]
    return next((e for name in names for e in view.entities.named(name) if not e.people), None)
