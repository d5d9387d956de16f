"""Cairn in this process, over a store of its own, with whichever reasoner the settings name."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from core.logs import configure_logging
from core.runtime.settings import Settings
from core.services import Services, open_services
from infra.store.embedded import store_for
from workers.running import workers_running

RESULTS = Path(__file__).parents[1] / "results"


@asynccontextmanager
async def running_cairn(reasoner: str) -> AsyncIterator[Services]:
    with tempfile.TemporaryDirectory() as home:
        own = {"graph_url": None, "redis_url": None, "reasoner": reasoner}
        settings = Settings(home=Path(home)).model_copy(update=own)
        configure_logging(settings, quiet=True)
        with store_for(settings) as stored:
            async with open_services(stored) as services, workers_running(services):
                yield services
