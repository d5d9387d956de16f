import socket
from dataclasses import replace

import pytest
from aiohttp.test_utils import TestClient, TestServer
from prometheus_client.parser import text_string_to_metric_families

from core.conversation import intake
from core.learning import consolidation
from core.model.errors import PermanentError, SetupError
from core.store.connection import connect
from core.store.usage import Usage
from infra.monitoring import build_app, monitored
from infra.settings import MonitoringSettings
from infra.status import describe
from tests.processes import QUESTION, RIVAL, STATEMENT
from tests.team import Team


async def fetch(services, path):
    async with TestClient(TestServer(build_app(services))) as client:
        response = await client.get(path)
        return response.status, await response.text()


async def scrape(services):
    totals = {}
    for family in text_string_to_metric_families((await fetch(services, "/metrics"))[1]):
        for sample in family.samples:
            totals[sample.name] = totals.get(sample.name, 0) + sample.value
    return totals


async def test_metrics_and_status_follow_the_work(team, services, reasoner, monkeypatch):
    answers = (await scrape(services)).get("cairn_answer_seconds_count", 0)
    await team.say("Ana", STATEMENT)
    await team.ask("Ana", QUESTION)
    [card] = await team.say("Ben", RIVAL)
    monkeypatch.setattr(consolidation, "_BACKOFF_S", ())
    reasoner.failures = [PermanentError("The model's reply was cut off.")]
    await team.say("Ana", "Tova | manages | Kelp")
    await services.usage.add("extract", Usage(2, 1, 100, 20, 3))

    metrics = await scrape(services)
    assert metrics["cairn_answer_seconds_count"] == answers + 1
    assert (metrics["cairn_open_decisions"], metrics["cairn_failed_jobs"]) == (1, 1)
    assert (metrics["cairn_model_calls_total"], metrics["cairn_model_tokens_total"]) == (2, 123)
    status = dict(await describe(team.workspace))
    assert status[""] == f"{team.last.id}: The model's reply was cut off."
    assert status["Model use today"] == "2 calls (1 failed); tokens: 100 in, 20 cached, 3 out"
    await team.press("Ben", card, "keep")
    assert (await scrape(services))["cairn_open_decisions"] == 0


async def test_lag_grows_while_no_worker_runs(services, workspace):
    assert (await scrape(services))["cairn_queue_lag_seconds"] == 0
    await intake.receive(workspace, await Team(workspace).message("Ana", STATEMENT))
    metrics = await scrape(services)
    assert metrics["cairn_queue_lag_seconds"] > 0 and metrics["cairn_queue_length"] == 2


async def test_health_needs_both_stores(services, store_url, tmp_path):
    assert await fetch(services, "/health") == (200, "ok\n")
    async with connect(store_url, f"unix://{tmp_path}/absent.sock") as connections:
        cut_off = replace(services, connections=connections, _workspaces={})
        status, text = await fetch(cut_off, "/health")
        assert status == 503 and "can't be reached" in text
        assert "cairn_answer_seconds_count" in await scrape(cut_off)


async def test_a_taken_port_is_explained(services):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = MonitoringSettings(metrics_port=taken.getsockname()[1])
        with pytest.raises(SetupError, match="CAIRN_METRICS_PORT"):
            async with monitored(services, settings):
                pass
