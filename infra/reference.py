"""Generate docs/reference.md and .env.example from the code: `make reference`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from bots.slack.settings import SlackSettings
from bots.telegram.settings import TelegramSettings
from core.reasoners.remote.settings import RemoteSettings
from core.runtime.settings import EnvSettings, Settings
from core.tools.registry import commands as chat_commands
from infra.cli import build_app
from infra.cli.common import WORKSPACE_HELP
from infra.settings import MonitoringSettings
from workers.settings import WorkerSettings

SETTINGS_GROUPS: dict[str, type[EnvSettings]] = {
    "Slack": SlackSettings,
    "Telegram": TelegramSettings,
    "Remote models": RemoteSettings,
    "General": Settings,
    "Workers": WorkerSettings,
    "Monitoring": MonitoringSettings,
}
_PLAIN_TYPE = re.compile(r" <[^|]+>$")


def generated_files() -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    return {"docs/reference.md": "\n".join(_reference()), ".env.example": "\n".join(_env_example())}


def _reference() -> Iterator[str]:
    yield "# Reference\n\n`make reference` generates this page from the code.\n"
    yield "## Command line\n"
    yield "All but `demo` take `--workspace NAME`, in place of `CAIRN_WORKSPACE`. They exit with 0"
    yield "on success, 1 on an error, 2 on wrong usage, and 130 if stopped part-way.\n"
    yield from _commands(typer.main.get_command(build_app()), "cairn")
    yield "## Chat commands\n\nSay them to the bot, with or without a leading `/`.\n"
    listed = sorted(chat_commands(), key=lambda c: c.usage)
    yield from _table(("Command", "What it does"), [(f"`{c.usage}`", c.summary) for c in listed])
    yield "## Settings\n"
    yield "They come from the environment, or else from `.env` in the working folder.\n"
    for title, group in SETTINGS_GROUPS.items():
        yield f"### {title}\n"
        rows = [
            (f"`{group.variable(name)}`", f"`{d}`" if (d := _default(field)) else "", _help(field))
            for name, field in group.model_fields.items()
        ]
        yield from _table(("Variable", "Default", "Meaning"), rows)


def _commands(group: Any, prefix: str) -> Iterator[str]:
    for name, command in group.commands.items():
        if command.hidden:
            continue
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}")
            continue
        context = typer.Context(command)
        usage = " ".join([prefix, name, *command.collect_usage_pieces(context)[1:]])
        usage = usage.replace("{", "").replace("}", "")
        yield f"### `{usage}`\n\n{command.help}\n"
        records = filter(None, (p.get_help_record(context) for p in command.params))
        rows = [
            (f"`{_PLAIN_TYPE.sub('', label)}`", text.removesuffix("[required]"))
            for label, text in records
            if WORKSPACE_HELP not in text
        ]
        if rows:
            yield from _table(("Argument", "Meaning"), rows)


def _table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    for row in (header, ("---",) * len(header), *rows):
        yield f"| {' | '.join(map(_cell, row))} |"
    yield ""


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def _env_example() -> Iterator[str]:
    yield "# Copy this to .env, run `chmod 600 .env`, and uncomment what you need."
    yield "# `make reference` generates it from the code.\n"
    for title, group in SETTINGS_GROUPS.items():
        yield f"## {title}\n"
        for name, field in group.model_fields.items():
            yield f"# {_help(field)}\n#{group.variable(name)}={_default(field)}\n"


def _default(field: FieldInfo) -> str:
    if field.default_factory or field.default is None:
        return ""
    return str(field.default).lower() if isinstance(field.default, bool) else str(field.default)


def _help(field: FieldInfo) -> str:
    if get_origin(field.annotation) is not Literal:
        return field.description or ""
    return f"{field.description} One of: {', '.join(get_args(field.annotation))}."


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
