"""Cairn in this process, over a store of its own, with whichever reasoner the settings name."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from core.logs import configure_logging
from core.model.embedder import Embedder
from core.reasoners.interface import Reasoner
from core.runtime.settings import Settings
from core.services import Services, open_services
from infra.store.embedded import store_for
from workers.running import workers_running

RESULTS = Path(__file__).parents[1] / "results"


@asynccontextmanager
async def running_cairn(
    reasoner: str, *, embedder: Embedder | None = None, own: Reasoner | None = None
) -> AsyncIterator[Services]:
    with tempfile.TemporaryDirectory() as home:
        apart = {"graph_url": None, "redis_url": None, "reasoner": reasoner}
        settings = Settings(home=Path(home)).model_copy(update=apart)
        configure_logging(settings, quiet=True)
        with store_for(settings) as stored:
            opened = open_services(stored, embedder=embedder, reasoner=own)
            async with opened as services, workers_running(services):
                yield services
