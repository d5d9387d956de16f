"""Keep the workspace's people and channels in step with Slack's.

Events can be late, repeated or missing, so an event alone may narrow who reads a channel, and only
an answer from the Web API widens it.
"""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

import structlog

from bots.slack.api import Identity, Json, RefusedError, SlackApi
from bots.slack.user_groups import UserGroups
from core.model.audience import is_confirmed
from core.model.errors import CairnError, TransientError
from core.model.records import Channel, ChannelKind, Person, platform_of
from core.privacy.suppression import erased_until, mark
from core.schedule.ticks import silence, subscribed
from core.store.directory import clean_name, set_membership, update_directory
from core.transfer.slack_markup import (
    SYSTEM_USERS,
    Payload,
    Site,
    needs_groups,
    slack_id,
    to_person,
    user_ids,
)
from core.workspace import Workspace

log = structlog.get_logger()

# Members that were not confirmed within this time count as unknown.
CONFIRMED_S = 30 * 60
_GROUPS = "public_channel,private_channel,mpim"
# For more people than this, one list of everybody is cheaper than asking about each.
_MOST_SINGLE_LOOKUPS = 20
_NAMELESS = clean_name("")


def raw_id(record_id: str) -> str:
    """Slack's own id for a person or a channel, or a message's `ts`."""
    return record_id.rpartition(":")[2]


class SlackDirectory:
    """Its methods take Slack's own ids."""

    def __init__(
        self,
        workspace: Workspace,
        api: SlackApi,
        identity: Identity,
        public_imports: frozenset[str] = frozenset(),
    ) -> None:
        self.workspace = workspace
        self.api = api
        self.identity = identity
        self._public_imports = public_imports
        # Bots stay out of the workspace's directory, so their names are kept here.
        self._bots = {identity.bot_user: "Cairn", **SYSTEM_USERS}
        self._groups = UserGroups(workspace, api)

    def is_bot(self, user: str) -> bool:
        """Reliable once `site` has been asked about the user."""
        return user in self._bots

    async def is_person(self, user: str) -> bool:
        """Only Slack's word makes one: an account that it won't describe may be a bot."""
        known = self.workspace.directory.people.get(slack_id(user))
        if self.is_bot(user) or (known and not known.outsider):
            return not self.is_bot(user)
        found = await self._user(user)
        if found.get("is_bot"):
            self._bots[user] = self._person(found).name
        return "profile" in found and not self.is_bot(user)

    def known(self, channel: str) -> Channel | None:
        return self.workspace.directory.channels.get(slack_id(channel))

    def channels(self) -> list[Channel]:
        every = self.workspace.directory.channels.values()
        return [channel for channel in every if platform_of(channel.id) == "slack"]

    async def site(self, message: Payload, at: float) -> Site:
        """The names that one message needs. People who are new are stored."""
        users, speaker = user_ids(message), message["user"]
        people = self.workspace.directory.people
        known = {user: people[slack_id(user)].name for user in users if slack_id(user) in people}
        names = {user: name for user, name in known.items() if name != _NAMELESS}
        found = await self._look_up(users - names.keys() - self._bots.keys())
        await self._store_people(found.values(), spoke={speaker: at})
        names |= {user: self._person(found[user]).name for user in found} | self._bots
        public = {raw_id(c.id): c.name for c in self.channels() if c.kind is ChannelKind.PUBLIC}
        groups = await self._groups.handles(slack_id(speaker)) if needs_groups(message) else {}
        return Site(names, public, self.identity.url, self.identity.bot_user, groups)

    async def channel(self, channel: str) -> Channel | None:
        """None when Slack shows the bot no such channel. An acknowledgement can wait for it."""
        return self.known(channel) or await self.refresh(channel, hurried=True)

    async def direct_chat(self, user: str) -> str:
        for known in self.channels():
            if known.kind is ChannelKind.DIRECT and known.members == (slack_id(user),):
                return raw_id(known.id)
        opened: str = (await self.api.post("conversations.open", users=user))["channel"]["id"]
        await update_directory(self.workspace, channels=[_direct_chat(opened, user)])
        return opened

    async def describe(self, channel: str) -> Json | None:
        try:
            found = await self.api.get("conversations.info", channel=channel, include_num_members=1)
            return dict(found["channel"])
        except RefusedError as error:
            if error.code != "channel_not_found":
                raise
            return None

    async def refresh(
        self, channel: str, roster: Mapping[str, Json] | None = None, *, hurried: bool = False
    ) -> Channel | None:
        """Read a channel and its members afresh. `roster` saves asking about each member.

        In a hurry, a large channel's members are left unconfirmed.
        """
        # One reader at a time, or an older answer could overwrite a newer one.
        async with self.workspace.coordination.lease(slack_id(channel), wait_s=30) as granted:
            if not granted:
                raise TransientError("Another adapter is still reading that channel.")
            info = await self.describe(channel)
            if info is None or not is_joined(info):
                await silence(self.workspace, slack_id(channel))
            if info is None:
                await self.doubt(channel, private=True)
                return None
            too_slow = hurried and info.get("num_members", 0) > _MOST_SINGLE_LOOKUPS
            if info.get("is_im"):
                record = _direct_chat(channel, info["user"])
            elif is_joined(info) and not too_slow:
                record = await self._with_members(channel_record(info), roster or {})
            else:
                record = channel_record(info)
            await update_directory(self.workspace, channels=[record])
        return self.known(channel)

    async def doubt(self, channel: str, *, private: bool = False, shared: bool = False) -> None:
        """Count a channel's members as unconfirmed until `refresh` has read them."""
        async with self.workspace.writing() as changes:
            known = self.known(channel)
            if known and known.kind is not ChannelKind.DIRECT and not known.archived:
                kind = ChannelKind.PRIVATE if private else known.kind
                doubted = replace(
                    known, kind=kind, shared=shared or known.shared, members_expire_at=0.0
                )
                if doubted != known:
                    changes.channels[known.id] = doubted

    async def confirm(self, channel: str) -> None:
        """Make sure of who will read a reply in this channel, and of what it may draw on."""
        await self.review_imports()
        known = self.known(channel)
        if known and known.kind is ChannelKind.DIRECT:
            await self.confirm_person(raw_id(known.members[0]))
        elif known and not is_confirmed(known):
            await self.refresh(channel)

    async def confirm_person(self, user: str) -> None:
        """Read afresh what a person is, and which channels they are in."""
        await self.review_imports()
        found = await self._user(user)
        await self._store_people([found])
        person, joined = self._person(found), set()
        if not found.get("deleted"):
            try:
                listed = await self.api.listed(
                    "users.conversations", "channels", user=user, types=_GROUPS
                )
            except RefusedError:
                # Slack lists nothing for people of other companies.
                return
            joined = {slack_id(info["id"]) for info in listed}
        for channel in self.channels():
            if not (channel.members_expire_at and is_confirmed(channel)):
                continue
            member = channel.id in joined and _is_listed(channel, person)
            if member != (person.id in channel.members):
                await set_membership(self.workspace, channel.id, person.id, member=member)

    async def user_changed(self, user: Json) -> bool:
        """Whether it changes anything that Cairn knows. A loss of rights is stored at once."""
        known, person = (
            self.workspace.directory.people.get(slack_id(user["id"])),
            self._person(user),
        )
        if known is None:
            return False
        outsider = known.outsider or person.outsider
        admin = known.platform_admin and person.platform_admin
        narrowed = replace(known, timezone="", outsider=outsider, platform_admin=admin)
        await update_directory(self.workspace, people=[narrowed])
        fields = ("name", "outsider", "platform_admin")
        changed = any(getattr(known, field) != getattr(person, field) for field in fields)
        return changed or known.profile_timezone != person.timezone or bool(user.get("deleted"))

    async def review_channels(self) -> list[str]:
        """Close what Slack no longer shows as it was. Gives the conversations the bot is in."""
        await self.workspace.sync()
        before, subscribers = self.channels(), await subscribed(self.workspace)
        infos = await self.api.listed("conversations.list", "channels", types=f"{_GROUPS},im")
        shown = {slack_id(info["id"]): info for info in infos}
        for known in before:
            info = shown.get(known.id)
            left = known.kind is not ChannelKind.DIRECT and not (info and is_joined(info))
            if left and known.id in subscribers:
                await silence(self.workspace, known.id)
            if info is None:
                await self._unseen(known)
            elif not info.get("is_im"):
                await self._compare(known, info)
        joined = [
            info for info in infos if is_joined(info) and info.get("user") not in SYSTEM_USERS
        ]
        return [info["id"] for info in joined]

    async def review_imports(self) -> None:
        """An export calls public what may be another workspace's, or private by now."""
        if imported := list(filter(_is_public_by_import, self.channels())):
            try:
                await self.review_channels()
            except CairnError:
                # The next round opens those that Slack shows.
                for known in imported:
                    await self._unseen(known)
                raise

    async def review_people(self) -> dict[str, Json]:
        """Bring known people up to date. Gives all of the team's users."""
        roster = await self._roster()
        people = self.workspace.directory.people
        await self._store_people(user for id_, user in roster.items() if slack_id(id_) in people)
        return roster

    async def _unseen(self, known: Channel) -> None:
        """Close a channel that Slack does not show, unless the operator vouches for it."""
        channel = raw_id(known.id)
        if channel in self._public_imports and known.kind is not ChannelKind.DIRECT:
            opened = replace(known, kind=ChannelKind.PUBLIC, members=(), members_expire_at=0.0)
            await update_directory(self.workspace, channels=[opened])
        elif _closes_when_unseen(known):
            log.warning("channel closed, as Slack does not show it to the bot", channel=channel)
            await self.doubt(channel, private=True)

    async def _compare(self, known: Channel, info: Json) -> None:
        record = channel_record(info)
        private = record.kind is ChannelKind.PRIVATE
        if (private and known.kind is ChannelKind.PUBLIC) or (record.shared and not known.shared):
            await self.doubt(info["id"], private=private, shared=record.shared)
        elif _is_public_by_import(known):
            await self.doubt(info["id"])
        elif not is_joined(info) and (known.kind, known.members_expire_at) != (record.kind, 0):
            await self.refresh(info["id"])

    async def _with_members(self, channel: Channel, roster: Mapping[str, Json]) -> Channel:
        expires_at = time.time() + CONFIRMED_S
        listed = await self.api.listed(
            "conversations.members", "members", channel=raw_id(channel.id)
        )
        users, people = set(listed) - self._bots.keys(), self.workspace.directory.people
        # An outsider is asked about again, since they may be a deactivated account.
        unsure = {u for u in users if slack_id(u) not in people or people[slack_id(u)].outsider}
        found = {user: roster[user] for user in unsure & roster.keys()}
        found |= await self._look_up(unsure - roster.keys())
        await self._store_people(found.values())
        gone = {id_ for id_, user in found.items() if user.get("deleted") or self.is_bot(id_)}
        members = [self.workspace.directory.people[slack_id(user)] for user in users - gone]
        ids = tuple(person.id for person in members if _is_listed(channel, person))
        return replace(channel, members=ids, members_expire_at=expires_at)

    async def _look_up(self, users: set[str]) -> dict[str, Json]:
        roster = await self._roster() if len(users) > _MOST_SINGLE_LOOKUPS else {}
        found = {user: roster[user] for user in users & roster.keys()}
        missing = sorted(users - roster.keys())
        for start in range(0, len(missing), _MOST_SINGLE_LOOKUPS):
            batch = missing[start : start + _MOST_SINGLE_LOOKUPS]
            found |= zip(batch, await asyncio.gather(*map(self._user, batch)), strict=True)
        return found

    async def _roster(self) -> dict[str, Json]:
        return {user["id"]: user for user in await self.api.listed("users.list", "members")}

    async def _user(self, user: str) -> Json:
        try:
            return dict((await self.api.get("users.info", user=user))["user"])
        except RefusedError:
            return {"id": user, "is_stranger": True}

    def _person(self, user: Json) -> Person:
        return to_person(user, self.identity.team_id)

    async def _store_people(
        self, users: Iterable[Json], spoke: Mapping[str, float] | None = None
    ) -> None:
        users, people = list(users), []
        marks = await erased_until(self.workspace) if users else {}
        for user in users:
            person = self._person(user)
            if user.get("is_bot"):
                self._bots[user["id"]] = person.name
                continue
            # An erased person's name comes back only when they speak again.
            erased_at = marks.get(mark(person.id, 0).id)
            if erased_at is not None and (spoke or {}).get(user["id"], 0) <= erased_at:
                known = self.workspace.directory.people.get(person.id)
                person = replace(person, name=known.name if known else _NAMELESS, timezone="")
            people.append(person)
        if people:
            await update_directory(self.workspace, people=people)
        outsiders = {person.id for person in people if person.outsider}
        for archive in (c for c in self.channels() if c.archived) if outsiders else ():
            for person_id in outsiders.intersection(archive.members):
                await set_membership(self.workspace, archive.id, person_id, member=False)


def is_joined(info: Json) -> bool:
    # Slack shows a bot no private conversation that it is not in.
    return any(map(info.get, ("is_member", "is_im", "is_mpim", "is_private")))


def channel_record(info: Json) -> Channel:
    """A channel or group, with its members unconfirmed. An id says nothing about privacy."""
    public = info.get("is_private") is False and not info.get("is_mpim")
    return Channel(
        id=slack_id(info["id"]),
        name=info.get("name") or info["id"],
        kind=ChannelKind.PUBLIC if public else ChannelKind.PRIVATE,
        members_expire_at=0.0,
        shared=bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared")),
    )


def _direct_chat(channel: str, user: str) -> Channel:
    return Channel(slack_id(channel), "direct chat", ChannelKind.DIRECT, (slack_id(user),))


def _is_listed(channel: Channel, person: Person) -> bool:
    return person.outsider or channel.kind is not ChannelKind.PUBLIC


def _closes_when_unseen(known: Channel) -> bool:
    # The people in an archive, or in an imported direct chat, never change.
    settled = known.archived or raw_id(known.id).startswith("D")
    return known.kind is ChannelKind.PUBLIC or (is_confirmed(known) and not settled)


def _is_public_by_import(known: Channel) -> bool:
    """Slack's own word on a channel is never trusted for as long as an export's."""
    expires_at = known.members_expire_at
    unchecked = expires_at is None or expires_at > time.time() + 2 * CONFIRMED_S
    return known.kind is ChannelKind.PUBLIC and unchecked
