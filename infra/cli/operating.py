"""The commands that look after an installation."""

from pathlib import Path
from typing import Annotated

import typer

from infra.cli.common import (
    WorkspaceOption,
    YesOption,
    confirm,
    opened_services,
    opened_workspace,
    run,
    work_off,
)

app = typer.Typer()

OnlyWorkspace = Annotated[
    str | None, typer.Option("--workspace", metavar="NAME", help="This workspace alone.")
]
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@app.command()
def doctor(workspace: WorkspaceOption = None) -> None:
    """Check the settings, stores, models and tokens, and say how to mend what is wrong."""
    if not run(_doctor(workspace)):
        raise typer.Exit(1)


@app.command()
def status(workspace: WorkspaceOption = None) -> None:
    """Show the queues, failed jobs, open decisions and model use."""
    run(_status(workspace))


@app.command()
def retry(workspace: WorkspaceOption = None) -> None:
    """Try the failed jobs again."""
    run(_retry(workspace))


@app.command()
def reextract(workspace: WorkspaceOption = None, yes: YesOption = False) -> None:
    """Read every stored message again with the current reasoner. People's decisions are kept."""
    run(_reextract(workspace, yes))


@app.command()
def reindex(workspace: WorkspaceOption = None) -> None:
    """Rebuild the search index, as is needed after a change of embedding model."""
    run(_reindex(workspace))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.")],
    workspace: OnlyWorkspace = None,
) -> None:
    """Save every workspace to a file. The bot may be running."""
    run(_backup(file, workspace))


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `cairn backup`.")],
    workspace: OnlyWorkspace = None,
    bring_back: Annotated[
        bool,
        typer.Option(
            "--bring-back", help="Also undo later erasures, deletions, edits and retractions."
        ),
    ] = False,
    yes: YesOption = False,
) -> None:
    """Put a backup's workspaces back, keeping people's later choices. The bot may be running."""
    run(_restore(file, workspace, bring_back=bring_back, yes=yes))


async def _doctor(workspace: str | None) -> bool:
    from infra.doctor import examine

    healthy = True
    async for check in examine(workspace):
        outcome = typer.style(f"{check.outcome:<8}", fg=_COLOURS[check.outcome])
        typer.echo(f"{outcome} {check.name}: {check.detail}")
        if check.remedy:
            typer.echo(f"{'':<8} {check.remedy}")
        healthy &= check.outcome != "failed"
    return healthy


async def _status(name: str | None) -> None:
    from infra.status import describe

    async with opened_workspace(name) as workspace:
        for label, text in await describe(workspace):
            typer.echo(f"{label:<18}{text}")


async def _retry(name: str | None) -> None:
    from core.upkeep import retry_failed

    async with opened_workspace(name) as workspace:
        retried = await retry_failed(workspace)
        if retried:
            await work_off(workspace)
        failed = (await workspace.messages.backlog()).parked
    typer.echo(f"Jobs tried again: {retried:,}." if retried else "No job has failed.")
    if failed:
        typer.echo(f"Still failing: {failed:,}. `cairn status` says why.", err=True)
        raise typer.Exit(1)


async def _reextract(name: str | None, yes: bool) -> None:
    from core import upkeep
    from core.learning.estimate import Estimate, describe_cost

    async with opened_workspace(name) as workspace:
        estimate = Estimate(workspace.reasoner)
        async for page in workspace.messages.scan(workspace.directory.everything()):
            for stored in page:
                if stored.learnable and not stored.message.verbatim:
                    estimate.add(stored.message)
        if estimate.cost:
            typer.echo(describe_cost(estimate.cost), err=True)
            confirm("Go ahead?", yes)
        queued = await upkeep.reextract(workspace)
        await work_off(workspace)
        backlog = await workspace.messages.backlog()
    typer.echo(
        f"Messages read again: {max(0, queued - sum(backlog.unread.values()) - backlog.parked):,}."
    )
    if backlog.parked:
        typer.echo(f"Failed: {backlog.parked:,}. `cairn status` says why.", err=True)
        raise typer.Exit(1)


async def _reindex(name: str | None) -> None:
    from core.search import indexing
    from infra.progress import index_here, load_embedder

    async with opened_workspace(name) as workspace:
        # Before the old index is dropped, in case the new model can't be had.
        await load_embedder(workspace.services)
        queued = await indexing.reindex(workspace)
        await index_here(workspace)
    typer.echo(f"Messages indexed: {queued:,}.")


async def _backup(file: Path, name: str | None) -> None:
    from infra.backups import write_backup

    async with opened_services() as services:
        names = await write_backup(services, file, name)
    typer.echo(f"Saved to {file}: {', '.join(names)}.")


async def _restore(file: Path, name: str | None, *, bring_back: bool, yes: bool) -> None:
    from core.restoring.removals import Removals
    from core.restoring.restore import ErasedSinceError
    from infra.backups import restore_workspace, workspaces_in
    from infra.progress import index_here

    names = workspaces_in(file, name)
    async with opened_services() as services:
        taken = [n for n in names if await services.connections.holds(n)]
        if taken := [n for n in taken if await services.handle(n).messages.count()]:
            confirm(f"All that is now in {', '.join(taken)} will be replaced. Go ahead?", yes)
        for each in names:
            try:
                kept = await restore_workspace(services, file, each, bring_back=bring_back)
            except ErasedSinceError as error:
                typer.echo(str(error), err=True)
                continue
            typer.echo(f"Restored {each}.")
            if kept != Removals():
                typer.echo(
                    f"Applied again: erasures {kept.erasures:,}, deleted messages "
                    f"{kept.deleted:,}, edits {kept.edited:,}, retractions {kept.retractions:,}.",
                    err=True,
                )
        for each in names:
            await index_here(await services.workspace(each))
