"""`cairn chat` and `cairn ask`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from infra.cli.common import WorkspaceOption, find_person, opened_services, opened_workspace, run

app = typer.Typer()


@app.command()
def chat(
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Read and write JSON lines, for programs.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Talk to the bot in this terminal."""
    run(_chat_in_json(workspace) if jsonl else _chat(workspace), until_stopped=True)


@app.command()
def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="What to ask, in quotes.")],
    person: Annotated[
        str | None,
        typer.Option("--as", metavar="PERSON", help="Use only what this person may read."),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Answer one question, from everything that is stored. The question is not kept."""
    run(_ask(question, person, workspace))


async def _ask(question: str, name: str | None, workspace_name: str | None) -> None:
    from bots.console.one_question import ask_once
    from bots.console.render import Screen

    async with opened_workspace(workspace_name) as workspace:
        person = None if name is None else find_person(workspace, name)
        for reply in await ask_once(workspace, question, person):
            Screen().show(reply)
            if reply.buttons:
                typer.echo("To choose one, ask in `cairn chat`.", err=True)
        if unread := sum((await workspace.messages.backlog()).unread.values()):
            typer.echo(f"Messages not read yet: {unread:,}. `cairn run` reads them.", err=True)


async def _chat(workspace: str | None) -> None:
    from infra.serving import serve_console

    async with opened_services(workspace) as services:
        await serve_console(services)


async def _chat_in_json(workspace: str | None) -> None:
    from bots.console.jsonl import serve
    from bots.console.lines import read_lines
    from infra.progress import load_embedder
    from workers.running import workers_running

    out = sys.stdout
    # Whatever a library prints must not land among the protocol's lines.
    with redirect_stdout(sys.stderr):
        async with opened_services(workspace) as services:
            await load_embedder(services)
            async with workers_running(services):
                await serve(services, read_lines(sys.stdin.fileno()), out)
