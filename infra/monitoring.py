"""A process's health check and its Prometheus metrics."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from core.model.errors import CairnError, SetupError
from core.services import Services
from core.store.maintenance import ping
from core.store.messages import Lane
from infra.settings import MonitoringSettings
from infra.status import read_status

_HEALTH_TIMEOUT_S = 5


@asynccontextmanager
async def monitored(services: Services, settings: MonitoringSettings) -> AsyncIterator[None]:
    runner = web.AppRunner(build_app(services), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.metrics_host, settings.metrics_port).start()
        except OSError:
            raise SetupError(
                f"Metrics can't be served on {settings.metrics_host}:{settings.metrics_port}. "
                "Give each process a free port of its own in CAIRN_METRICS_PORT."
            ) from None
        yield
    finally:
        await runner.cleanup()


def build_app(services: Services) -> web.Application:
    async def health(_: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(ping(services.connections), _HEALTH_TIMEOUT_S)
        except (CairnError, TimeoutError) as error:
            return web.Response(status=503, text=f"{str(error) or 'The store is not answering.'}\n")
        return web.Response(text="ok\n")

    async def metrics(_: web.Request) -> web.Response:
        body = generate_latest()
        # The process's own figures are still worth having while the store is down.
        with suppress(CairnError):
            body += generate_latest(_Scrape([*await _queues(services), *await _usage(services)]))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    app = web.Application()
    app.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    return app


@dataclass(frozen=True, slots=True)
class _Scrape:
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


async def _queues(services: Services) -> list[Metric]:
    def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"cairn_{name}", meaning, labels=["workspace", *labels])

    lag = gauge("queue_lag_seconds", "How long the oldest unread live message has waited.")
    waiting = gauge("queue_length", "Messages to read plus messages to index.", "lane")
    failed = gauge("failed_jobs", "Messages and replies that were given up on.")
    unsent = gauge("unsent_replies", "Replies waiting in the outbox.")
    decisions = gauge("open_decisions", "Questions that nobody has answered.")
    for name in await services.connections.workspaces():
        status = await read_status(services.handle(name))
        lag.add_metric([name], status.lag_s)
        failed.add_metric([name], status.failed_jobs)
        unsent.add_metric([name], sum(status.unsent.values()))
        decisions.add_metric([name], status.open_decisions)
        for lane in Lane:
            waiting.add_metric([name, lane], status.backlog.waiting(lane))
    return [lag, waiting, failed, unsent, decisions]


async def _usage(services: Services) -> list[Metric]:
    calls = CounterMetricFamily("cairn_model_calls", "Calls to a remote model.", labels=["task"])
    tokens = CounterMetricFamily(
        "cairn_model_tokens", "Tokens used by a remote model.", labels=["task", "kind"]
    )
    for task, usage in (await services.usage.total()).items():
        calls.add_metric([task], usage.calls)
        tokens.add_metric([task, "input"], usage.input_tokens)
        tokens.add_metric([task, "cached"], usage.cached_tokens)
        tokens.add_metric([task, "output"], usage.output_tokens)
    return [calls, tokens]
