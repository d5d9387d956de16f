"""`cairn pair`."""

import typer

from infra.cli.common import WorkspaceOption, opened_workspace, run

app = typer.Typer()


@app.command()
def pair(workspace: WorkspaceOption = None) -> None:
    """Print a one-time code that makes whoever sends it to the Telegram bot an admin."""
    typer.echo(run(_issue(workspace)))
    typer.echo("Send that to the bot in a direct chat. It works once, within a day.", err=True)


async def _issue(name: str | None) -> str:
    from core.privacy.admission import issue_pairing_code

    async with opened_workspace(name) as workspace:
        return await issue_pairing_code(workspace)
