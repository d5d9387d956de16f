"""Who may read what. An audience is the channels that everyone who will see a reply may read."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from core.model.records import Channel, ChannelKind, Person


@dataclass(frozen=True, slots=True)
class Audience:
    channels: frozenset[str]

    def reads(self, channel_id: str) -> bool:
        return channel_id in self.channels


@dataclass(slots=True)
class Directory:
    """A workspace's people and channels. Whatever it does not list, nobody may read."""

    people: dict[str, Person] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)

    def everything(self) -> Audience:
        """The operator's audience, and the one for work that shows nobody anything."""
        return Audience(frozenset(self.channels))

    def public(self) -> Audience:
        return _audience(c for c in self.channels.values() if c.kind is ChannelKind.PUBLIC)

    def of_channel(self, channel_id: str) -> Audience:
        channel = self.channels.get(channel_id)
        if channel is None:
            return Audience(frozenset())
        own = _audience([channel]).channels
        if channel.kind is ChannelKind.DIRECT and len(channel.members) == 1:
            return Audience(own | self.of_person(channel.members[0]).channels)
        if self.has_outsiders(channel):
            return Audience(own)
        return Audience(own | self.public().channels)

    def of_person(self, person_id: str) -> Audience:
        """What one person may read, through any of their linked accounts."""
        accounts = self.accounts(person_id)
        ids = {account.id for account in accounts}
        insider = any(not account.outsider for account in accounts)
        return _audience(
            channel
            for channel in self.channels.values()
            if (insider and channel.kind is ChannelKind.PUBLIC)
            or (is_confirmed(channel) and not ids.isdisjoint(channel.members))
        )

    def accounts(self, person_id: str) -> list[Person]:
        person = self.people.get(person_id)
        if person is None:
            return []
        return [person, *(self.people[id_] for id_ in person.linked if id_ in self.people)]

    def has_outsiders(self, channel: Channel) -> bool:
        """True also when it can't be confirmed that there are none."""
        if channel.shared or not is_confirmed(channel):
            return True
        members = map(self.people.get, channel.members)
        return any(member is None or member.outsider for member in members)

    def direct_chat(self, person_id: str) -> Channel | None:
        chats = (c for c in self.channels.values() if c.kind is ChannelKind.DIRECT)
        return next((chat for chat in chats if chat.members == (person_id,)), None)

    def name_of(self, person_id: str | None) -> str:
        person = self.people.get(person_id or "")
        return person.name if person else "someone"


def is_confirmed(channel: Channel) -> bool:
    return channel.members_expire_at is None or time.time() < channel.members_expire_at


def _audience(channels: Iterable[Channel]) -> Audience:
    return Audience(frozenset(id_ for c in channels for id_ in (c.id, *c.formerly)))
