"""Keep track of who is in which group.

A bot can't list a group's members and isn't always told who leaves, so it asks about one person at
a time. Only Telegram's own yes makes someone a member: any other outcome leaves the group out.
"""

import asyncio
import time
from dataclasses import replace

import structlog
from telegram import Bot, ChatMember, ChatMemberRestricted

from bots.telegram.client import RefusedError, UpgradedError, telegram_errors
from core.model.errors import CairnError, RateLimitedError, StoreError
from core.model.records import Channel, ChannelKind
from core.privacy.admission import admitted_groups, admitted_people
from core.store.directory import clean_name, set_membership, update_directory
from core.store.upgrades import present_id, record_upgrade
from core.transfer import telegram_ids as ids
from core.workspace import Workspace

log = structlog.get_logger()

ROUND_S = 600.0
# If the adapter stops, a linked Slack account reads these groups for no longer than this.
_CONFIRMED_S = 3 * ROUND_S
_TIMEOUT_S = 3.0


def is_present(member: ChatMember) -> bool:
    if isinstance(member, ChatMemberRestricted):
        return member.is_member
    return member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR, ChatMember.MEMBER)


class Roster:
    def __init__(self, workspace: Workspace, bot: Bot) -> None:
        self._workspace = workspace
        self._bot = bot
        # Pairs of group and person that Telegram has said no to since the last round.
        self._absent: set[tuple[str, str]] = set()

    async def describe(self, channel: Channel) -> None:
        """Store a chat's name and kind, leaving a group's members to whoever last asked."""
        workspace = self._workspace
        known = workspace.directory.channels.get(channel.id)
        if known is None or channel.kind is ChannelKind.DIRECT:
            await update_directory(workspace, channels=[channel])
        elif known.name != clean_name(channel.name):
            async with workspace.writing() as changes:
                if known := workspace.directory.channels.get(channel.id):
                    changes.channels[known.id] = replace(known, name=clean_name(channel.name))

    async def confirm_groups_of(self, person_id: str) -> None:
        """Ask afresh, since a direct chat is about to read the groups that its person is in."""
        groups = await admitted_groups(self._workspace)
        await asyncio.gather(*(self.confirm(group.id, person_id) for group in groups))

    async def confirm(self, group_id: str, person_id: str) -> None:
        if (group_id, person_id) not in self._absent or self._is_listed(group_id, person_id):
            await self._check(group_id, person_id)

    async def seen(self, group_id: str, person_id: str) -> None:
        """Speaking proves little: updates come late, and some groups let anyone comment."""
        if not self._is_listed(group_id, person_id):
            await self.confirm(group_id, person_id)

    async def joined(self, group_id: str, person_id: str) -> None:
        self._absent.discard((group_id, person_id))
        if person_id in self._workspace.directory.people:
            await self._check(group_id, person_id)

    async def left(self, group_id: str, person_id: str) -> None:
        await set_membership(self._workspace, group_id, person_id, member=False)

    async def reset(self, group_id: str) -> None:
        """Start from nobody, as when the bot has just joined a group or been removed from it."""
        self._absent = {pair for pair in self._absent if pair[0] != group_id}
        await self._renew(group_id, keep_members=False)

    async def confirm_all(self) -> None:
        """One round: every group's known members, and everyone who may ask in a direct chat."""
        await self._workspace.sync()
        self._absent.clear()
        askers = set(await admitted_people(self._workspace)) & set(self._workspace.directory.people)
        for group in await admitted_groups(self._workspace):
            for person_id in sorted(askers.union(group.members)):
                if pause_s := await self._check(group.id, person_id):
                    await asyncio.sleep(pause_s)
                    await self._check(group.id, person_id)
            await self._renew(group.id, keep_members=True)

    async def find_upgrades(self) -> None:
        """Ask after each basic group, for when news of its upgrade is late or was missed."""
        for group in await admitted_groups(self._workspace):
            if ids.is_basic_group(ids.number_of(await present_id(self._workspace, group.id)) or 0):
                try:
                    await self._ask(group.id, self._bot.id)
                except RefusedError:
                    continue

    def _is_listed(self, group_id: str, person_id: str) -> bool:
        group = self._workspace.directory.channels.get(group_id)
        return group is not None and person_id in group.members

    async def _check(self, group_id: str, person_id: str) -> float:
        """Record Telegram's answer. Gives the pause that it asked for instead, if any."""
        present, pause_s = False, 0.0
        try:
            present = await self._ask(group_id, ids.number_of(person_id) or 0)
            if not present:
                self._absent.add((group_id, person_id))
        except RefusedError:
            self._absent.add((group_id, person_id))
        except StoreError:
            raise
        except CairnError as error:
            log.warning("membership unconfirmed", channel=group_id, error=type(error).__name__)
            pause_s = error.retry_after_s if isinstance(error, RateLimitedError) else 0.0
        await set_membership(self._workspace, group_id, person_id, member=present)
        return pause_s

    async def _ask(self, group_id: str, user: int) -> bool:
        async def ask_in(chat: int) -> bool:
            with telegram_errors():
                member = await self._bot.get_chat_member(chat, user, read_timeout=_TIMEOUT_S)
            return is_present(member)

        try:
            return await ask_in(ids.number_of(await present_id(self._workspace, group_id)) or 0)
        except UpgradedError as upgraded:
            await record_upgrade(self._workspace, group_id, ids.id_of(upgraded.chat))
            return await ask_in(upgraded.chat)

    async def _renew(self, group_id: str, *, keep_members: bool) -> None:
        async with self._workspace.writing() as changes:
            if group := self._workspace.directory.channels.get(group_id):
                changes.channels[group_id] = replace(
                    group,
                    members=group.members if keep_members else (),
                    members_expire_at=time.time() + _CONFIRMED_S,
                )
