"""Whose facts go into a map or a facts-only export. These are made to be passed on."""

from typing import TYPE_CHECKING, Annotated

import typer

from infra.cli.common import find_person

if TYPE_CHECKING:
    from core.model.audience import Audience
    from core.workspace import Workspace

ReaderOption = Annotated[
    str | None,
    typer.Option(
        "--as", metavar="PERSON", help="The facts that this person may read, private ones too."
    ),
]
PrivateOption = Annotated[
    bool,
    typer.Option("--include-private", help="Add the facts of private channels and direct chats."),
]


def chosen_audience(
    workspace: "Workspace", person: str | None, *, include_private: bool
) -> "Audience":
    """Public channels unless more is asked for, with a word on what that leaves out."""
    directory, index = workspace.directory, workspace.ledger.index
    if person is not None:
        return directory.of_person(find_person(workspace, person).id)
    if include_private:
        return directory.everything()
    public = directory.public()
    informed = index.claimed("channel")
    if informed - public.channels:
        said = (
            "Facts from private channels and direct chats are left out."
            if informed & public.channels
            else "The result is empty: it covers public channels, and every fact here comes from "
            "a private channel, a group or a direct chat."
        )
        typer.echo(
            f"{said} Add --include-private for all of them, or --as PERSON for one person's.",
            err=True,
        )
    return public
