"""Who is heard on Telegram, where anyone in the world can write to a bot.

The owner pairs with a one-time code and becomes an admin. Admins admit people and groups. Everyone
in an admitted group is heard there, and only there. Nothing here stores a thing about a stranger.
"""

import re
import time
from dataclasses import dataclass, replace

from core.model.clock import DAY_S
from core.model.records import Channel, ChannelKind, Document, Message, Person, Role, platform_of
from core.model.replies import say
from core.privacy.accounts import CODE_LETTERS, hashed_code, is_link_code, random_code
from core.store.changes import Changes
from core.store.directory import update_directory
from core.store.outbox import Destination
from core.store.sending import send
from core.workspace import Workspace

CLOSED_PLATFORM = "telegram"
PAIRING_LIFETIME_S = DAY_S

# 80 bits, since strangers may guess as often as they like.
_CODE_LENGTH = 16
_CODE = re.compile(rf"(?:/start\s+)?([{CODE_LETTERS}]{{{_CODE_LENGTH}}})", re.I | re.A)
_WELCOME = say(
    "Paired: you are this bot's owner, and nobody else is heard until you admit them.",
    "Add me to a group to admit it. Anyone who writes to me gets a number for you to `admit`.",
    "Telegram doesn't tell me your time zone, so say where you are, as in `timezone Lisbon`.",
    "Then tell me something to remember, or see `help`.",
)


@dataclass(frozen=True, kw_only=True)
class Admission(Document):
    """Its id is that of the `person` or the `channel` that it lets in."""

    KIND = "admission"


@dataclass(frozen=True, kw_only=True)
class PairingCode(Document):
    """Its id is the code's hash."""

    KIND = "pairing"


def has_owner(workspace: Workspace) -> bool:
    people = workspace.directory.people
    return any(is_admin(workspace, id_) for id_ in people if platform_of(id_) == CLOSED_PLATFORM)


def is_admin(workspace: Workspace, person_id: str) -> bool:
    person = workspace.directory.people.get(person_id)
    return person is not None and person.role is Role.ADMIN


async def issue_pairing_code(workspace: Workspace) -> str:
    """Whoever first sends it to the bot becomes an admin."""
    code = random_code(_CODE_LENGTH)
    changes = Changes()
    changes.put(PairingCode(id=hashed_code(code), expires_at=time.time() + PAIRING_LIFETIME_S))
    await workspace.commit(changes)
    return code


async def is_pairing_code(workspace: Workspace, text: str) -> bool:
    match = _CODE.fullmatch(text.strip())
    return bool(match and await workspace.documents.get(PairingCode, hashed_code(match[1])))


async def pair(workspace: Workspace, person: Person, chat: Channel, message: Message) -> bool:
    """Make its sender an admin if a direct message is a pairing code, and spend every such code."""
    if not await is_pairing_code(workspace, message.text):
        return False
    await update_directory(workspace, people=[person], channels=[chat])
    async with workspace.writing() as changes:
        if not await is_pairing_code(workspace, message.text):
            return False
        for code in await workspace.documents.find(PairingCode):
            changes.remove(code)
        known = workspace.directory.people[person.id]
        changes.people[person.id] = replace(known, granted_role=Role.ADMIN)
        changes.put(Admission(id=person.id, person=person.id))
        changes.audit(person.id, "paired", person.id)
        # A tombstone, so that a redelivery is not taken for something to remember.
        changes.deleted_messages[message.id] = chat.id
        send(changes, f"paired:{message.id}", Destination(chat.id, person=person.id), _WELCOME)
    return True


async def is_admitted(workspace: Workspace, person_or_group: str) -> bool:
    if is_admin(workspace, person_or_group):
        return True
    return await workspace.documents.get(Admission, person_or_group) is not None


async def admitted_groups(workspace: Workspace) -> list[Channel]:
    channels = workspace.directory.channels
    admissions = await workspace.documents.find(Admission)
    return [channels[one.channel] for one in admissions if one.channel in channels]


async def admitted_people(workspace: Workspace) -> list[str]:
    admins = {
        id_
        for id_ in workspace.directory.people
        if platform_of(id_) == CLOSED_PLATFORM and is_admin(workspace, id_)
    }
    admissions = await workspace.documents.find(Admission)
    return sorted(admins | {one.person for one in admissions if one.person})


async def may_press(workspace: Workspace, person_id: str, chat: Channel) -> bool:
    """A group's member may answer a card sent to their direct chat, though not heard there."""
    if chat.kind is not ChannelKind.DIRECT:
        return await is_admitted(workspace, chat.id)
    if await is_admitted(workspace, person_id):
        return True
    return any(person_id in group.members for group in await admitted_groups(workspace))


def stage_admission(changes: Changes, admission: Admission, by: str) -> None:
    changes.put(admission)
    changes.audit(by, "admitted", admission.id)


async def admit_group_added_by(workspace: Workspace, group: Channel, person_id: str) -> None:
    """An admin who adds the bot to a group admits the group."""
    if is_admin(workspace, person_id) and not await is_admitted(workspace, group.id):
        await update_directory(workspace, channels=[group])
        changes = Changes()
        stage_admission(changes, Admission(id=group.id, channel=group.id), person_id)
        await workspace.commit(changes)


async def admit_by_link(workspace: Workspace, person: Person, text: str) -> bool:
    """Whoever holds a `link` code from Slack is on the team already."""
    if not await is_link_code(workspace, text, CLOSED_PLATFORM):
        return False
    changes = Changes()
    stage_admission(changes, Admission(id=person.id, person=person.id), person.id)
    await workspace.commit(changes)
    return True
