"""Run ARQ workers, one for each lane, beside the sweeper and the clock."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog
from arq.worker import Worker, func
from redis.exceptions import RedisError

from core import upkeep
from core.model.errors import CairnError
from core.runtime.tasks import Tasks, stop
from core.services import Services
from core.store.connection import MissingGraphError
from core.store.messages import Lane
from core.store.queues import Job, deserialize, serialize
from workers.jobs import FUNCTIONS
from workers.settings import WorkerSettings

log = structlog.get_logger()

_POLL_S = {Lane.LIVE: 0.02, Lane.LONG: 0.1, Lane.IMPORT: 0.05}
# A relayed or self-hosted model may take many minutes. A killed worker's work is not held up by
# this, since the sweeper queues it afresh.
_JOB_TIMEOUT_S = 3600
_SWEEP_S = 5
_TICK_S = 60


async def run_workers(services: Services, *, scheduled: bool = True) -> None:
    """Work until cancelled. Without `scheduled`, the caller runs `upkeep.tick` when it likes."""
    tasks = Tasks()
    for lane in Lane:
        tasks.start(_work(services, lane))
    tasks.start(_patrol(services, scheduled=scheduled))
    await tasks.watch()


@asynccontextmanager
async def workers_running(services: Services, *, scheduled: bool = False) -> AsyncIterator[None]:
    task = asyncio.create_task(run_workers(services, scheduled=scheduled))
    try:
        yield
    finally:
        await _stop([task])


async def _work(services: Services, lane: Lane) -> None:
    jobs = WorkerSettings.load().worker_jobs
    while True:
        worker = Worker(
            [func(function, name=job.value) for job, function in FUNCTIONS.items()],
            queue_name=services.queues.name_of(lane),
            redis_pool=services.queues.pool,
            ctx={"services": services},
            max_jobs=min(jobs, 2) if lane is Lane.IMPORT else jobs,
            poll_delay=_POLL_S[lane],
            job_timeout=_JOB_TIMEOUT_S,
            keep_result=0,
            retry_jobs=False,
            handle_signals=False,
            log_results=False,
            health_check_interval=30,
            health_check_key=f"{services.queues.name_of(lane)}:health:{uuid.uuid4().hex}",
            job_serializer=serialize,
            job_deserializer=deserialize,
        )
        try:
            await worker.main()
        except (RedisError, OSError) as error:
            # A store error ends ARQ's poll loop for good.
            log.warning("worker restarting", lane=lane, error=type(error).__name__)
            await asyncio.sleep(1)
        finally:
            await _stop(list(worker.tasks.values()))


async def _patrol(services: Services, *, scheduled: bool) -> None:
    while True:
        try:
            for lane in Lane:
                await services.queues.drop_started(lane)
            for name in await services.connections.workspaces():
                # Whichever worker comes first in each period does the round for all of them.
                coordination = services.handle(name).coordination
                if await coordination.count("sweep", _SWEEP_S) == 1:
                    # It may have been dropped since it was listed.
                    with suppress(MissingGraphError):
                        await upkeep.sweep(services.handle(name))
                if scheduled and await coordination.count("tick", _TICK_S) == 1:
                    await services.queues.enqueue(Lane.LIVE, Job.TICK, name)
        except CairnError as error:
            log.warning("sweep failed", error=type(error).__name__)
        await asyncio.sleep(_SWEEP_S)


async def _stop(tasks: list[asyncio.Task[None]]) -> None:
    await stop(tasks)
    for task in tasks:
        if not task.cancelled() and (error := task.exception()):
            log.warning("worker task failed", exc_info=error)
