"""The long-running processes: any mix of bots, workers and the console, until stopped."""

import asyncio
import gc
import sys
from collections.abc import Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

import structlog

from core.reasoners.choice import chosen_reasoner
from core.runtime.retrying import until_it_works
from core.runtime.tasks import stop
from core.search.indexing import require_usable
from core.services import Services
from core.store.connection import store_errors
from core.store.maintenance import replay_fault
from infra.bots import Bot
from infra.progress import load_models
from infra.settings import MonitoringSettings
from workers.running import run_workers
from workers.settings import WorkerSettings

log = structlog.get_logger()

# How long a model's thread may keep the event loop waiting, at each of an event's many round trips.
_SWITCH_S = 0.0005


async def serve(services: Services, bots: Sequence[Bot], *, workers: bool) -> None:
    # A process may be started while its store is restarting.
    await until_it_works(lambda: _check_setup(services))
    sys.setswitchinterval(_SWITCH_S)

    async def warm_up() -> None:
        # Beside the bots and not before them: they store and acknowledge with no model.
        await load_models(services)
        # A full collection would otherwise walk the libraries' objects too, and stop all for it.
        gc.freeze()
        log.info("ready", reasoner=chosen_reasoner(services.settings))
        await (run_workers(services) if workers else asyncio.Event().wait())

    async with _monitored(services, MonitoringSettings.load()):
        log.info("starting", bots=[bot.name for bot in bots], workers=workers)
        await _until_one_ends(warm_up(), *(bot.run(services) for bot in bots))


async def serve_console(services: Services, *, monitor: bool = False) -> None:
    from bots.console.terminal import chat

    await _check_setup(services)
    loaded = asyncio.Event()

    async def warm_up() -> None:
        # While the first line is being typed.
        await load_models(services)
        loaded.set()
        await run_workers(services)

    settings = MonitoringSettings.load() if monitor else MonitoringSettings(metrics_port=None)
    async with _monitored(services, settings):
        await _until_one_ends(chat(await services.workspace(), loaded), warm_up())


def _monitored(
    services: Services, settings: MonitoringSettings
) -> AbstractAsyncContextManager[None]:
    """The web server is imported only for a port, since the chat's prompt would wait for it."""
    if settings.metrics_port is None:
        return nullcontext()
    from infra.monitoring import monitored

    return monitored(services, settings)


async def _check_setup(services: Services) -> None:
    """Refuse to start with what would fail at every message."""
    WorkerSettings.load()
    await require_usable(await services.workspace())
    with store_errors():
        if fault := await replay_fault(services.connections.graph):
            log.error("graph store at risk", cause=fault.detail, remedy=fault.remedy)


async def _until_one_ends(*parts: Coroutine[Any, Any, object]) -> None:
    """A process that has lost one of its parts must exit, so that its supervisor sees it."""
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await stop(tasks)
    for task in ended:
        task.result()
