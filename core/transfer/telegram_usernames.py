"""What the live Telegram bot knows and no export says: whose each @username is, and who it is."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from core.model.records import Document, Message, Person, platform_of
from core.privacy.deletion import withdraw_claims
from core.store.changes import Changes
from core.store.history import ids_containing
from core.store.messages import Lane, Progress
from core.transfer.telegram_ids import PLATFORM
from core.workspace import Workspace

# Not the tail of an address, a link or a command.
USERNAME = re.compile(r"(?<![\w/@])@([A-Za-z][A-Za-z0-9_]{0,31})(?![\w@])")
_PAGE = 200


@dataclass(frozen=True, kw_only=True)
class Username(Document):
    """Its id is the @username, in lower case, that `person` last wrote under."""

    KIND = "username"

    # Stored messages have been given the name. Format 1 never did that.
    applied: bool = False


@dataclass(frozen=True, kw_only=True)
class OwnAccount(Document):
    """The bot's id and name. An export doesn't mark its words, and it must not learn from them."""

    KIND = "own-account"

    name: str


async def note_own_account(workspace: Workspace, account: str, name: str) -> None:
    changes = Changes()
    changes.put(OwnAccount(id=account, name=name))
    await workspace.commit(changes)


async def note_username(workspace: Workspace, username: str, person_id: str) -> None:
    """An export lists no usernames, so messages stored before now get the name now."""
    noted = Username(id=username.casefold(), person=person_id, applied=True)
    known = await workspace.documents.get(Username, noted.id)
    if known == noted:
        return
    # If it has changed hands, older messages meant someone else.
    person = workspace.directory.people.get(person_id)
    if person and (known is None or known.person == person_id):
        await _name_stored_messages(workspace, noted.id, person)
    changes = Changes()
    changes.put(noted)
    await workspace.commit(changes)


async def people_called(workspace: Workspace, usernames: Iterable[str]) -> dict[str, Person]:
    people = workspace.directory.people
    noted = [await workspace.documents.get(Username, name) for name in usernames]
    return {one.id: people[one.person] for one in noted if one and one.person in people}


def usernames_in(messages: Iterable[Message]) -> set[str]:
    return {
        username.casefold()
        for message in messages
        if platform_of(message.id) == PLATFORM
        for username in USERNAME.findall(message.text)
    }


def with_names(message: Message, people: Mapping[str, Person]) -> Message:
    """The message as the bot stores it, with the names of `people` for their usernames."""
    if not people:
        return message
    mentions = dict(message.mentions)

    def name(match: re.Match[str]) -> str:
        person = people.get(match[1].casefold())
        if person is None:
            return match[0]
        mentions[person.name] = person.id
        return person.name

    return replace(message, text=USERNAME.sub(name, message.text), mentions=mentions)


async def _name_stored_messages(workspace: Workspace, username: str, person: Person) -> None:
    channels = [id_ for id_ in workspace.directory.channels if platform_of(id_) == PLATFORM]
    ids = await ids_containing(workspace.graph, channels, f"@{username}")
    for start in range(0, len(ids), _PAGE):
        async with workspace.writing() as changes:
            for stored in (await workspace.messages.stored(ids[start : start + _PAGE])).values():
                message = with_names(stored.message, {username: person})
                if message != stored.message:
                    changes.messages[message.id] = message
                    withdraw_claims(workspace, changes, message.id)
                    unread = Progress.unread(message, Lane.IMPORT)
                    changes.progress[message.id] = replace(unread, reread=True)
