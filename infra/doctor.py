"""`cairn doctor`: each check says what it found and, if that is a fault, how to mend it."""

import asyncio
import shutil
import stat
from collections.abc import AsyncIterator, Awaitable, Callable
from difflib import get_close_matches
from os import environ
from pathlib import Path

from core.model.errors import CairnError
from core.reasoners.choice import chosen_reasoner
from core.reasoners.local.reasoner import LocalReasoner
from core.reasoners.remote import doctor as remote_doctor
from core.runtime.checks import Check
from core.runtime.settings import ENV_FILE, Settings, env_file_values
from core.search.embedding import SentenceEmbedder, embed
from core.search.indexing import check_index
from core.services import Services, open_services
from core.store.connection import connect
from core.store.maintenance import check_stores
from infra.bots import Bot, slack_bot, telegram_bot
from infra.cli.common import load_settings
from infra.reference import SETTINGS_GROUPS
from infra.store.embedded import is_embedded, store_for

_LOW_DISK_BYTES = 500 * 2**20


async def examine(workspace: str | None) -> AsyncIterator[Check]:
    faults = _check_settings()
    for check in faults or [Check("Settings", "ok", "every value is valid.")]:
        yield check
    if any(check.outcome == "failed" for check in faults):
        return
    settings = load_settings(workspace)
    steps: dict[str, Callable[[], Awaitable[list[Check]]]] = {
        "Slack": lambda: _check_bot(slack_bot()),
        "Telegram": lambda: _check_bot(telegram_bot()),
        "Reasoner": lambda: remote_doctor.check(settings),
        "Store": lambda: _check_store(settings),
        "Embedding model": lambda: _check_embedder(settings),
        "Local reasoner": lambda: _check_local_reasoner(settings),
    }
    for name, step in steps.items():
        try:
            checks = await step()
        except CairnError as error:
            checks = [Check(name, "failed", str(error))]
        for check in checks:
            yield check


def _check_settings() -> list[Check]:
    faults = []
    for group in SETTINGS_GROUPS.values():
        try:
            group.load()
        except CairnError as error:
            faults.append(Check("Settings", "failed", str(error)))
    if faults:
        # A file that can't be read fails every group alike.
        return list(dict.fromkeys(faults))
    known = [g.variable(field) for g in SETTINGS_GROUPS.values() for field in g.model_fields]
    in_file = env_file_values()
    for name in sorted({*in_file, *environ} - set(known)):
        ours = name.startswith("CAIRN_") or (
            name in in_file and name.startswith(("SLACK_", "TELEGRAM_"))
        )
        if ours:
            near = get_close_matches(name, known, 1)
            remedy = f"Did you mean {near[0]}?" if near else "docs/reference.md lists them."
            faults.append(Check("Settings", "warning", f"{name} is not a setting.", remedy))
    if any(in_file.values()) and stat.S_IMODE(ENV_FILE.stat().st_mode) & 0o077:
        detail = "other users of this machine can read .env."
        faults.append(Check("Settings", "warning", detail, "Run `chmod 600 .env`."))
    return faults


async def _check_bot(bot: Bot) -> list[Check]:
    # Any of its settings will do, since the token may be the one that was forgotten.
    if bot.settings.model_fields_set:
        return await bot.check()
    detail = f"{bot.token_variable} is not set; docs/{bot.name}.md has the steps."
    return [Check(bot.name.capitalize(), "skipped", detail)]


async def _check_store(settings: Settings) -> list[Check]:
    with store_for(settings) as located:
        async with connect(*located.store_urls) as connections:
            checks = await check_stores(connections)
        if all(check.outcome != "failed" for check in checks):
            # The reasoner has a check of its own, and must not fail this one.
            async with open_services(located.model_copy(update={"reasoner": "local"})) as services:
                checks += await _check_workspace(services)
    return [_check_folder(settings.home), *checks] if is_embedded(settings) else checks


def _check_folder(home: Path) -> Check:
    free = shutil.disk_usage(home).free
    detail = f"{home}, with {free / 2**30:,.1f} GB free."
    if free < _LOW_DISK_BYTES:
        remedy = "Free some space: on a full disk no message can be stored."
        return Check("Data folder", "warning", detail, remedy)
    return Check("Data folder", "ok", detail)


async def _check_workspace(services: Services) -> list[Check]:
    name = services.settings.workspace
    if not await services.connections.holds(name):
        return [Check("Workspace", "ok", f"{name} is new, and holds nothing yet.")]
    workspace = await services.workspace()
    if failed := (await workspace.messages.backlog()).parked:
        detail = f"{name} has messages that could not be read: {failed:,}."
        check = Check("Workspace", "warning", detail, "See `cairn status`, then `cairn retry`.")
    else:
        check = Check("Workspace", "ok", f"{name}; messages: {await workspace.messages.count():,}.")
    return [check, await check_index(workspace)]


async def _check_embedder(settings: Settings) -> list[Check]:
    vectors = await embed(SentenceEmbedder(settings.embedding_model), ["ready"])
    detail = f"{settings.embedding_model} gives {vectors.shape[1]} dimensions."
    return [Check("Embedding model", "ok", detail)]


async def _check_local_reasoner(settings: Settings) -> list[Check]:
    await asyncio.to_thread(LocalReasoner(SentenceEmbedder(settings.embedding_model)).load)
    use = "in use" if chosen_reasoner(settings) == "local" else "ready, should the model be down"
    return [Check("Local reasoner", "ok", f"its models load; it is {use}.")]
