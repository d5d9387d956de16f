"""`cairn map` and `cairn demo`."""

import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

import typer

from infra.cli.common import WorkspaceOption, find_person, load_settings, opened_workspace, run
from infra.cli.output import write_out
from infra.cli.sharing import PrivateOption, ReaderOption, chosen_audience

app = typer.Typer()


@app.command("map")
def map_(
    output: Annotated[
        Path, typer.Option("--output", metavar="FILE", help="Where to write the page.")
    ] = Path("cairn-map.html"),
    person: ReaderOption = None,
    include_private: PrivateOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write the facts of public channels as one HTML page, with search and sources."""
    run(write_out(_page(person, workspace, private=include_private), output))
    typer.echo(f"Wrote {output}. Open it in a browser.", err=True)


@app.command()
def demo() -> None:
    """Watch an invented team make a promise, catch up and settle a conflict. Needs no key."""
    run(_demo())


async def _page(
    name: str | None, workspace_name: str | None, *, private: bool
) -> AsyncIterator[str]:
    from core.model.records import OPERATOR
    from core.store.changes import Changes
    from core.tools.maps.page import map_page

    async with opened_workspace(workspace_name) as workspace:
        reader = None if name is None else find_person(workspace, name).id
        audience = chosen_audience(workspace, name, include_private=private)
        changes = Changes()
        changes.audit(OPERATOR, "exported", "map")
        await workspace.commit(changes)
        page = await map_page(workspace, audience, time.time(), workspace.zone_of(reader))
    yield page


async def _demo() -> None:
    from bots.console.render import Screen
    from infra.demo import run_demo

    await run_demo(load_settings(), Screen())
