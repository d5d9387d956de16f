"""The commands that keep running."""

from typing import TYPE_CHECKING

import typer

from core.model.errors import SetupError
from infra.cli import common
from infra.cli.common import WorkspaceOption, opened_services

if TYPE_CHECKING:
    from collections.abc import Callable

    from infra.bots import Bot

app = typer.Typer()


@app.command()
def run(workspace: WorkspaceOption = None) -> None:
    """Run the store, the workers and each bot whose token is set. With no token, chat here."""
    common.run(_run_everything(workspace), until_stopped=True)


@app.command()
def slack(workspace: WorkspaceOption = None) -> None:
    """Run the Slack bot alone. It needs a `cairn worker` beside it."""
    from infra.bots import slack_bot

    common.run(_run_bot(slack_bot, workspace), until_stopped=True)


@app.command()
def telegram(workspace: WorkspaceOption = None) -> None:
    """Run the Telegram bot alone. It needs a `cairn worker` beside it."""
    from infra.bots import telegram_bot

    common.run(_run_bot(telegram_bot, workspace), until_stopped=True)


@app.command()
def worker(workspace: WorkspaceOption = None) -> None:
    """Run a worker alone. It serves every workspace, and any number may run."""
    common.run(_run_worker(workspace), until_stopped=True)


async def _run_everything(workspace: str | None) -> None:
    from infra.bots import slack_bot, telegram_bot
    from infra.serving import serve, serve_console

    bots = [bot for bot in (slack_bot(), telegram_bot()) if bot.settings.configured]
    async with opened_services(workspace, quiet=not bots) as services:
        if bots:
            await serve(services, bots, workers=True)
        else:
            typer.echo("No Slack or Telegram token is set, so the chat is here.", err=True)
            await serve_console(services, monitor=True)


async def _run_bot(load_bot: "Callable[[], Bot]", workspace: str | None) -> None:
    from infra.serving import serve

    bot = load_bot()
    if not bot.settings.configured:
        raise SetupError(f"{bot.token_variable} is not set. See docs/{bot.name}.md.")
    async with opened_services(workspace, quiet=False) as services:
        await serve(services, [bot], workers=False)


async def _run_worker(workspace: str | None) -> None:
    from infra.serving import serve

    async with opened_services(workspace, quiet=False) as services:
        await serve(services, [], workers=True)
