"""`cairn erase` and `cairn audit`."""

import json
import time
from typing import TYPE_CHECKING, Annotated

import typer

from core.model.errors import InputError
from infra.cli.common import WorkspaceOption, YesOption, confirm, find_person, opened_workspace, run

if TYPE_CHECKING:
    from core.model.records import Channel, Person
    from core.workspace import Workspace

app = typer.Typer()


@app.command()
def erase(
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="The person to erase, by name or id.")
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="The channel to erase, by name or id.")
    ] = None,
    workspace: WorkspaceOption = None,
    yes: YesOption = False,
) -> None:
    """Erase a person, a channel or, with --workspace alone, a whole workspace. There is no undo."""
    run(_erase(person, channel, workspace, yes))


async def _erase(person: str | None, channel: str | None, name: str | None, yes: bool) -> None:
    from core.model.records import OPERATOR
    from core.privacy import erasure

    if person is channel is name is None or None not in (person, channel):
        raise InputError("Give --person or --channel, or --workspace alone to erase all of one.")
    async with opened_workspace(name) as workspace:
        if person is not None:
            who = _find_subject(workspace, person)
            # A first name may have matched someone else than was meant.
            found = who if isinstance(who, str) else f"{who.name} ({who.id})"
            confirm(f"Erase the messages of {found}, and all facts by and about them?", yes)
            async with workspace.writing() as changes:
                erasure.stage_person(workspace, changes, who, by=OPERATOR, at=time.time())
            caveats = await erasure.carry_out(workspace)
            remains = "other people's messages that name them, and old backups"
        elif channel is not None:
            where = _find_channel(workspace, channel)
            confirm(f"Erase every message of {where.name}, and all facts from them?", yes)
            async with workspace.writing() as changes:
                erasure.stage_channel(workspace, changes, where, by=OPERATOR, at=time.time())
            caveats = await erasure.carry_out(workspace)
            remains = "what was also said in other channels, and old backups"
        else:
            confirm(f"Erase everything in the workspace {workspace.name}?", yes)
            caveats = await erasure.erase_workspace(workspace, by=OPERATOR)
            remains = "the audit trail, which holds no text, and old backups"
    typer.echo("\n".join([f"Erased. What remains: {remains}.", *caveats]))


def _find_subject(workspace: "Workspace", name: str) -> "Person | str":
    """Someone who was only spoken of has a name and no account."""
    try:
        return find_person(workspace, name)
    except InputError:
        known = workspace.view(workspace.directory.everything()).entities.named(name)
        if not known or any(entity.people for entity in known):
            raise
        return name


def _find_channel(workspace: "Workspace", name: str) -> "Channel":
    channels = workspace.directory.channels
    bare = name.removeprefix("#").casefold()
    found = [c for c in channels.values() if c.name.casefold() == bare or c.id.endswith(f":{name}")]
    if name in channels or len(found) == 1:
        return channels.get(name) or found[0]
    if not found:
        raise InputError(f"No channel is called {name!r}. Give a name, or an id like slack:C012.")
    ids = ", ".join(channel.id for channel in found)
    raise InputError(f"Several channels are called {name!r}. Give one of these ids: {ids}.")


@app.command()
def audit(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Print who taught, decided, undid, exported or erased what, oldest first."""
    run(_audit(as_json, workspace))


async def _audit(as_json: bool, name: str | None) -> None:
    from core.model.records import AuditEntry
    from core.transfer.facts import iso_time

    async with opened_workspace(name) as workspace:
        entries = sorted(await workspace.documents.find(AuditEntry), key=lambda entry: entry.at)
        people = workspace.directory.people
    for entry in entries:
        at = iso_time(entry.at)
        who = people[entry.actor].name if entry.actor in people else entry.actor
        row = {"at": at, "actor": entry.actor, "name": who}
        row |= {"action": entry.action, "target": entry.target}
        typer.echo(json.dumps(row) if as_json else f"{at}  {who}  {entry.action}  {entry.target}")
