"""Adapters tell the core who is who, and who is where. Nothing is written unless it changed."""

from collections.abc import Iterable
from dataclasses import replace

from core.model import limits
from core.model.audience import Directory
from core.model.errors import InputError, NotFoundError
from core.model.records import Channel, Person
from core.model.text import shorten, storable, visible
from core.store.changes import Changes
from core.store.workspace import WorkspaceStore


def check_id(record_id: str) -> None:
    # FalkorDB's index can't find a value that holds a control character.
    if not 0 < len(record_id) <= limits.ID_CHARACTERS or not record_id.isprintable():
        raise InputError(f"An id must be at most {limits.ID_CHARACTERS} printable characters.")


def clean_name(name: str) -> str:
    return shorten(visible(storable(name)), limits.NAME_CHARACTERS) or "someone"


def find_channel(directory: Directory, name: str) -> Channel:
    """By name or by id, as an operator types them."""
    channels = directory.channels
    bare = name.removeprefix("#").casefold()
    found = [c for c in channels.values() if c.name.casefold() == bare or c.id.endswith(f":{name}")]
    found = [c for c in found if not any(c.id in other.formerly for other in found)]
    if name in channels or len(found) == 1:
        return channels.get(name) or found[0]
    if not found:
        raise NotFoundError(
            f"No channel is called {name!r}. Give a name, or an id like slack:C012."
        )
    ids = ", ".join(channel.id for channel in found)
    raise InputError(f"Several channels are called {name!r}. Give one of these ids: {ids}.")


async def update_directory(
    workspace: WorkspaceStore,
    *,
    people: Iterable[Person] = (),
    channels: Iterable[Channel] = (),
    only_new: bool = False,
) -> None:
    """Store what a platform says. What was set in Cairn, such as a role or a zone, is kept.

    With `only_new`, as for an import, known people and channels are left as they are.
    """
    people, channels = list(people), list(channels)
    await workspace.sync()
    trial = Changes()
    _merge(workspace, trial, people, channels, only_new)
    if trial.logged:
        async with workspace.writing() as changes:
            _merge(workspace, changes, people, channels, only_new)


async def set_membership(
    workspace: WorkspaceStore, channel_id: str, person_id: str, *, member: bool
) -> None:
    """One person joined or left a known channel."""

    def updated() -> Channel | None:
        channel = workspace.directory.channels.get(channel_id)
        if channel is None or (person_id in channel.members) == member:
            return None
        return replace(channel, members=tuple(sorted(set(channel.members) ^ {person_id})))

    await workspace.sync()
    if updated():
        async with workspace.writing() as changes:
            if channel := updated():
                changes.channels[channel_id] = channel


def _merge(
    workspace: WorkspaceStore,
    changes: Changes,
    people: list[Person],
    channels: list[Channel],
    only_new: bool,
) -> None:
    directory = workspace.directory
    for person in people:
        check_id(person.id)
        person = replace(person, name=clean_name(person.name), profile_timezone=person.timezone)
        if known := directory.people.get(person.id):
            chosen = known.timezone != known.profile_timezone
            person = replace(
                known,
                name=person.name,
                timezone=known.timezone if chosen else person.timezone or known.timezone,
                profile_timezone=person.timezone or known.profile_timezone,
                outsider=person.outsider,
                platform_admin=person.platform_admin,
            )
        if person != known and not (known and only_new):
            changes.people[person.id] = person
    for channel in channels:
        check_id(channel.id)
        members = tuple(sorted(set(channel.members)))
        channel = replace(channel, name=clean_name(channel.name), members=members)
        if before := directory.channels.get(channel.id):
            channel = replace(
                channel, opted_out=before.opted_out, review=before.review, formerly=before.formerly
            )
        if channel != before and not (before and only_new):
            changes.channels[channel.id] = channel
