"""`cairn policy`, `cairn rules` and `cairn role`: an admin's settings, for the operator."""

from pathlib import Path
from typing import Annotated

import typer

from core.consistency.facts import CardinalityPolicy
from core.model.records import OPERATOR, Role
from infra.cli.common import EncodingOption, WorkspaceOption, find_person, opened_workspace, run

app = typer.Typer()


@app.command()
def policy(
    value: Annotated[
        CardinalityPolicy | None, typer.Argument(metavar="POLICY", help="The policy to set.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show or set what happens when something that has one value is given a second."""
    run(_policy(value, workspace))


async def _policy(value: CardinalityPolicy | None, name: str | None) -> None:
    from core.cards import governance

    async with opened_workspace(name, create=value is not None) as workspace:
        if value is not None:
            async with workspace.writing() as changes:
                governance.set_policy(workspace, changes, value, OPERATOR)
        typer.echo(workspace.ledger.config.cardinality)


@app.command()
def rules(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", exists=True, dir_okay=False, help="A TOML file of relations to load."
        ),
    ] = None,
    encoding: EncodingOption = "utf-8",
    workspace: WorkspaceOption = None,
) -> None:
    """Print the relations and their constraints as TOML, or load an edited copy."""
    run(_rules(file.read_bytes() if file else None, encoding, workspace))


async def _rules(file: bytes | None, encoding: str, name: str | None) -> None:
    from core.cards import governance
    from core.consistency.ontology import Ontology, parse_relations, write_relations
    from core.runtime.decoding import decoded

    text = "".join(decoded([file], "The rules file", encoding)) if file else ""
    relations = parse_relations(text)
    async with opened_workspace(name, create=file is not None) as workspace:
        present = Ontology(workspace.ledger.config.relations).relations.values()
        if file is None:
            typer.echo(write_relations(present), nl=False)
            return
        # Relations that were left as they are go on following each release's defaults.
        edited = [relation for relation in relations if relation not in present]
        async with workspace.writing() as changes:
            governance.set_relations(workspace, changes, edited, OPERATOR)
    typer.echo(f"Relations added or changed: {len(edited)}.")


@app.command()
def role(
    person: Annotated[str, typer.Argument(metavar="PERSON", help="A name or an id.")],
    value: Annotated[
        Role | None, typer.Argument(metavar="ROLE", help="The role to give them.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show or set a person's role."""
    run(_role(person, value, workspace))


async def _role(person: str, value: Role | None, name: str | None) -> None:
    from core.cards import governance

    async with opened_workspace(name) as workspace:
        account = find_person(workspace, person)
        if value is not None:
            async with workspace.writing() as changes:
                governance.set_role(workspace, changes, account, value, OPERATOR)
        typer.echo(f"{account.name}: {value or account.role}")
