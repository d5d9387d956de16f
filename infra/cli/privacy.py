"""`cairn erase` and `cairn audit`."""

import json
import time
from typing import TYPE_CHECKING, Annotated

import typer

from core.model.errors import InputError, NotFoundError
from infra.cli.common import WorkspaceOption, YesOption, confirm, find_person, opened_workspace, run

if TYPE_CHECKING:
    from core.model.records import Person
    from core.workspace import Workspace

app = typer.Typer()

_NAME_OR_ID = "Give a name, or an id that starts with its platform, as in slack:U012"


@app.command()
def erase(
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="The person to erase, by name or id.")
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="The channel to erase, by name or id.")
    ] = None,
    look_alikes: Annotated[
        bool,
        typer.Option(
            "--look-alikes", help="With --person, also erase the look-alikes that it lists."
        ),
    ] = False,
    workspace: WorkspaceOption = None,
    yes: YesOption = False,
) -> None:
    """Erase a person, a channel or, with --workspace alone, a whole workspace. There is no undo."""
    run(_erase(person, channel, workspace, look_alikes=look_alikes, yes=yes))


async def _erase(
    person: str | None, channel: str | None, name: str | None, *, look_alikes: bool, yes: bool
) -> None:
    from core.model.records import OPERATOR
    from core.privacy import erasure

    if person is channel is name is None or None not in (person, channel):
        raise InputError("Give --person or --channel, or --workspace alone to erase all of one.")
    if look_alikes and person is None:
        raise InputError("--look-alikes goes with --person.")
    async with opened_workspace(name) as workspace:
        if unfinished := await workspace.documents.find(erasure.Erasure):
            caveats = await erasure.carry_out(workspace)
            typer.echo("\n".join(["Finished an erasure that was cut short.", *caveats]))
        try:
            if person is not None:
                await _order_person(workspace, person, look_alikes=look_alikes, yes=yes)
                remains = "other people's messages that name them, and old backups"
            elif channel is not None:
                await _order_channel(workspace, channel, yes)
                remains = "what was also said in other channels, and old backups"
            else:
                confirm(f"Erase everything in the workspace {workspace.name}?", yes)
                await erasure.order_workspace(workspace, by=OPERATOR)
                remains = "the audit trail, which holds no text, and old backups"
        except NotFoundError:
            # The name went first, so a repeat can't find it.
            if unfinished:
                return
            raise
        caveats = await erasure.carry_out(workspace)
    typer.echo("\n".join([f"Erased. What remains: {remains}.", *caveats]))


async def _order_person(workspace: "Workspace", name: str, *, look_alikes: bool, yes: bool) -> None:
    from core.model.records import OPERATOR
    from core.privacy.erasure import stage_person
    from core.privacy.erasure_wording import what_goes, what_stays
    from core.privacy.personal import holdings_of

    who, everything = await _find_subject(workspace, name), workspace.directory.everything()
    holdings = await holdings_of(workspace, who, everything)
    similar = what_stays(holdings)
    if holdings.namesakes:
        similar += f" ({', '.join(account.id for account in holdings.namesakes)})"
    if look_alikes:
        holdings = await holdings_of(workspace, who, everything, with_look_alikes=True)
    if holdings.is_empty:
        advice = f"--look-alikes would erase {similar}" if similar else _NAME_OR_ID
        raise NotFoundError(f"Nobody here is called {name!r}. {advice}.")
    # A first name may have matched someone else than was meant.
    found = who if isinstance(who, str) else f"{who.name} ({who.id})"
    typer.echo(f"Erasing {found} takes {what_goes(holdings, 'them')}.", err=True)
    if similar:
        fate = (
            "That includes these look-alikes"
            if look_alikes
            else "Without --look-alikes, these stay"
        )
        typer.echo(f"{fate}: {similar}.", err=True)
    confirm("Go ahead?", yes)
    async with workspace.writing() as changes:
        await stage_person(
            workspace, changes, who, by=OPERATOR, at=time.time(), with_look_alikes=look_alikes
        )


async def _order_channel(workspace: "Workspace", name: str, yes: bool) -> None:
    from core.model.audience import Audience
    from core.model.records import OPERATOR
    from core.privacy.erasure import stage_channel
    from core.store.directory import find_channel

    where = find_channel(workspace.directory, name)
    pages = workspace.messages.scan(Audience(frozenset({where.id, *where.formerly})))
    ids = [stored.message.id async for page in pages for stored in page]
    facts = sum(len(workspace.ledger.index.claims("message", id_)) for id_ in ids)
    confirm(f"Erase {where.name}? Messages: {len(ids):,}. Facts from them: {facts:,}.", yes)
    async with workspace.writing() as changes:
        stage_channel(workspace, changes, where, by=OPERATOR, at=time.time())


async def _find_subject(workspace: "Workspace", name: str) -> "Person | str":
    """Someone who was only spoken of has a name and no account."""
    from core.model.text import name_key
    from core.privacy.erased_names import erased_names

    try:
        person = find_person(workspace, name)
    except InputError:
        key, people = name_key(name), workspace.directory.people.values()
        if any(key in (called := name_key(p.name), called.partition(" ")[0]) for p in people):
            raise
        return name
    # A repeat of `--person Sam` must not move on to the next Sam.
    by_first_name = name_key(person.name).startswith(f"{name_key(name)} ")
    return name if by_first_name and (await erased_names(workspace)).erased_at(name) > 0 else person


@app.command()
def audit(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Print who taught, decided, undid, exported or erased what, oldest first."""
    run(_audit(as_json, workspace))


async def _audit(as_json: bool, name: str | None) -> None:
    from core.model.clock import iso_time
    from core.model.records import AuditEntry

    async with opened_workspace(name) as workspace:
        entries = sorted(await workspace.documents.find(AuditEntry), key=lambda entry: entry.at)
        people = workspace.directory.people
    for entry in entries:
        at = iso_time(entry.at)
        who = people[entry.actor].name if entry.actor in people else entry.actor
        row = {"at": at, "actor": entry.actor, "name": who}
        row |= {"action": entry.action, "target": entry.target}
        typer.echo(json.dumps(row) if as_json else f"{at}  {who}  {entry.action}  {entry.target}")
