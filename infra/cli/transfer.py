"""`cairn import`, `cairn export` and `cairn mcp`."""

import json
import os
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from core.transfer.options import COLUMN_ROLES, DateOrder, Options
from infra.cli.common import (
    EncodingOption,
    WorkspaceOption,
    YesOption,
    confirm,
    find_person,
    load_settings,
    opened_workspace,
    run,
    work_off,
)
from infra.cli.output import write_out
from infra.cli.sharing import PrivateOption, ReaderOption, chosen_audience

if TYPE_CHECKING:
    from core.transfer.loading.source import Source
    from core.workspace import Workspace

app = typer.Typer()

_HANDOVER_S = 30.0
_IN_BATCHES = (
    "They go in Message Batches, at half price, which can take hours. Once they are stored you can "
    "stop this: `cairn run` collects what was sent and goes on."
)
_IMPORT_NICENESS = 10


@app.command("import")
def import_(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A file, a folder or a ZIP archive.")
    ],
    chats: Annotated[
        list[str] | None,
        typer.Option(
            "--chat",
            metavar="NAME",
            help="A chat of a Telegram account's export, by name or id, or `all`. May be repeated.",
        ),
    ] = None,
    into: Annotated[
        str | None,
        typer.Option(
            "--into",
            metavar="CHANNEL",
            help="The channel or direct chat that notes, tasks, a calendar, a WhatsApp export "
            "or a Telegram export in HTML belong to. Its readers then read them.",
        ),
    ] = None,
    date_order: Annotated[
        DateOrder | None,
        typer.Option("--date-order", help="How to read a date such as 01/02/26."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="ROLE=NAME",
            help=f"The column of a table of tasks that holds one of: {', '.join(COLUMN_ROLES)}. "
            "May be repeated.",
        ),
    ] = None,
    encoding: EncodingOption = "utf-8",
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
    yes: YesOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Import a Slack, Telegram, WhatsApp or Cairn export, notes, tasks, a calendar, or facts.

    It is safe to stop and to repeat: a second run adds what is missing, and updates what changed.
    """
    # A bot on the same machine has three seconds to acknowledge; an import can wait.
    os.nice(_IMPORT_NICENESS)
    told = {role: name for role, _, name in (each.partition("=") for each in columns or ())}
    if not all(role in COLUMN_ROLES and name for role, name in told.items()):
        roles = ", ".join(COLUMN_ROLES)
        raise typer.BadParameter(f"write ROLE=NAME, with one of: {roles}", param_hint="--column")
    options = Options(
        chats or (), encoding=encoding, date_order=date_order, into=into, columns=told
    )
    run(_import(path, options, workspace, as_json=as_json, yes=yes))


@app.command()
def export(
    format_: Annotated[
        Literal["json", "graphml", "turtle", "csv", "ics"],
        typer.Option(
            "--format", help="JSON holds every record; ics, the calendar; the others, the facts."
        ),
    ] = "json",
    output: Annotated[
        Path | None,
        typer.Option("--output", metavar="FILE", help="Write here, not to standard output."),
    ] = None,
    person: ReaderOption = None,
    include_private: PrivateOption = False,
    pseudonymise: Annotated[
        bool, typer.Option("--pseudonymise", help="Replace people in the facts with numbers.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Export a whole workspace as JSON, or the facts or calendar of its public channels."""
    run(
        _export(
            format_, output, person, workspace, private=include_private, pseudonymise=pseudonymise
        )
    )


@app.command()
def mcp(
    person: Annotated[
        str, typer.Option("--as", metavar="PERSON", help="The person whom the assistant acts for.")
    ],
    workspace: WorkspaceOption = None,
) -> None:
    """Serve a coding assistant over the Model Context Protocol, on standard input and output."""
    run(_serve_mcp(person, workspace), until_stopped=True)


async def _import(
    path: Path, options: Options, name: str | None, *, as_json: bool, yes: bool
) -> None:
    from bots.console.session import person_id
    from core.store.messages import Lane
    from core.transfer.importing import open_source
    from infra.progress import index_here

    zone, bot = load_settings(name).timezone, _telegram_bot()
    options = replace(options, zone=zone, telegram_bot=bot, console_id=person_id)
    with ExitStack() as files:
        with _checking():
            source = files.enter_context(open_source(path, options))
        async with opened_workspace(name, create=True) as workspace:
            counts = await _store(workspace, source, yes=yes)
            _show_counts(counts, source.description, as_json=as_json)
            # Searchable first: reading takes far longer, and would compete for the processor.
            # The lease keeps a running bot's worker from embedding the same messages.
            async with workspace.coordination.lease(f"index:{Lane.IMPORT}", wait_s=_HANDOVER_S):
                await index_here(workspace)
            if (await workspace.messages.backlog()).unread:
                await work_off(workspace)
            await _show_what_waits(workspace)


@contextmanager
def _checking() -> Iterator[None]:
    """Reading a large export blocks the event loop, whose handler would hold Ctrl-C back."""
    from rich.console import Console

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Console(stderr=True).status("Checking the files"):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)


async def _store(workspace: "Workspace", source: "Source", *, yes: bool) -> Counter[str]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from core.learning.estimate import describe_cost
    from core.reasoners.interface import Deferring
    from core.transfer.importing import run_import

    console = Console(stderr=True)
    with _checking():
        survey = await source.survey(workspace)
    for notice in survey.notices:
        typer.echo(notice, err=True)
    if survey.cost:
        typer.echo(describe_cost(survey.cost), err=True)
        if isinstance(workspace.reasoner, Deferring):
            typer.echo(_IN_BATCHES, err=True)
        confirm("Import them?", yes)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Storing", total=survey.total)
        return await run_import(workspace, source, lambda done: progress.advance(bar, done))


def _telegram_bot() -> int | None:
    from bots.telegram.settings import TelegramSettings

    token = TelegramSettings.load().bot_token
    return int(token.get_secret_value().partition(":")[0]) if token else None


def _show_counts(counts: Counter[str], description: str, *, as_json: bool) -> None:
    skipped = dict(counts.most_common())
    imported, removed = skipped.pop("imported", 0), skipped.pop("removed", 0)
    if as_json:
        typer.echo(
            json.dumps(
                {"imported": imported, "skipped": skipped}
                | ({"removed": removed} if removed else {})
            )
        )
        return
    reasons = ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in skipped.items())
    typer.echo(
        f"Imported {imported:,} from {description}."
        + f" Removed {removed:,} that the files no longer hold." * bool(removed)
        + f" Skipped: {reasons}." * bool(reasons)
    )


async def _show_what_waits(workspace: "Workspace") -> None:
    from infra.status import read_status

    status = await read_status(workspace)
    if waiting := status.open_decisions:
        typer.echo(f"Open questions: {waiting:,}. Say `pending` to the bot to see them.", err=True)
    if parked := status.backlog.parked:
        typer.echo(f"Messages that could not be read: {parked:,}. See `cairn status`.", err=True)
    if cut := len(await workspace.messages.read_in_part()):
        typer.echo(f"Messages with facts past a limit: {cut:,}. See `cairn status`.", err=True)


async def _export(
    format_: str,
    output: Path | None,
    person: str | None,
    name: str | None,
    *,
    private: bool,
    pseudonymise: bool,
) -> None:
    from core.transfer import exporting

    async with opened_workspace(name) as workspace:
        whole = format_ == exporting.Format.JSON and person is None
        audience = None if whole else chosen_audience(workspace, person, include_private=private)
        pieces = exporting.export(
            workspace, exporting.Format(format_), audience=audience, pseudonymise=pseudonymise
        )
        await write_out(pieces, output)


async def _serve_mcp(person: str, name: str | None) -> None:
    from bots.mcp.server import CairnServer
    from core.conversation.assistant import Assistant

    async with opened_workspace(name) as workspace:
        assistant = Assistant(workspace, find_person(workspace, person).id)
        await CairnServer(assistant).run_stdio_async()
