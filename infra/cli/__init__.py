"""The `cairn` command. Its modules import little at the top, so that `--help` is quick."""

from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

_AREAS = ("running", "chatting", "transfer", "tracking", "pairing", "rules", "privacy", "operating")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"cairn {version('cairn')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """A team memory for Slack and Telegram. Start with `cairn run`."""


def build_app() -> typer.Typer:
    # A traceback's local variables would show tokens and messages.
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for area in _AREAS:
        app.add_typer(import_module(f"{__name__}.{area}").app)
    return app


def main() -> None:
    build_app()(prog_name="cairn")
