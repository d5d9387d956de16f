import pytest
import redis

from core.runtime.settings import Settings
from infra import doctor
from infra.store.embedded import store_for
from tests.fakes.embedder import WordEmbedder
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram


@pytest.fixture
def examine(monkeypatch):
    monkeypatch.setattr(doctor, "SentenceEmbedder", WordEmbedder)
    monkeypatch.setattr(doctor.LocalReasoner, "load", lambda _: None)
    # The real one would leave every later test logging to this test's captured output.
    monkeypatch.setattr("core.logs.configure_logging", lambda *_, **__: None)

    async def findings(**variables):
        """Each check that is not fine, as one line."""
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        checks = [check async for check in doctor.examine(None)]
        faults = [c for c in checks if c.outcome in ("warning", "failed")]
        return [f"{c.outcome} {c.name}: {c.detail} {c.remedy}" for c in faults]

    return findings


async def test_a_new_installation_is_healthy(examine):
    assert await examine() == []


async def test_every_bad_setting_is_named_without_its_value(examine):
    found = await examine(TELEGRAM_BOT_TOKEN="hunter2", CAIRN_TIMEZONE="Mars/Base")
    assert [line.split()[2] for line in found] == ["TELEGRAM_BOT_TOKEN:", "CAIRN_TIMEZONE:"]
    assert "hunter2" not in str(found)


async def test_a_mistyped_setting_and_a_readable_env_file_are_noticed(examine, tmp_path):
    (tmp_path / ".env").write_text("SLACK_BOT_TOKN=x\n")
    (tmp_path / ".env").chmod(0o644)
    typo, mode = await examine()
    assert "Did you mean SLACK_BOT_TOKEN?" in typo and "chmod 600" in mode


async def test_both_bots_are_checked(examine):
    async with FakeSlack() as slack, FakeTelegram() as telegram:
        slack.scopes.remove("chat:write")
        tokens = slack.environment() | telegram.environment | {"TELEGRAM_BOT_TOKEN": "1:wrong"}
        found = "\n".join(await examine(**tokens))
    assert "chat:write" in found and "TELEGRAM_BOT_TOKEN" in found


async def test_half_of_slacks_tokens_is_a_fault(examine):
    [found] = await examine(SLACK_APP_TOKEN="xapp-1")
    assert found.startswith("failed") and "SLACK_BOT_TOKEN" in found


async def test_external_stores_are_checked_one_by_one(examine, store_url, tmp_path):
    absent = f"unix://{tmp_path}/absent.sock"
    graph, vectors = await examine(CAIRN_GRAPH_URL=store_url, CAIRN_REDIS_URL=absent)
    assert graph.startswith("warning") and "appendfsync always" in graph
    assert vectors.startswith("failed") and "CAIRN_REDIS_URL" in vectors
    [malformed] = await examine(CAIRN_REDIS_URL="localhost:6379")
    assert "CAIRN_REDIS_URL must start with" in malformed


async def test_the_docker_images_short_timeout_is_noticed(examine):
    with store_for(Settings()) as settings:
        with redis.Redis.from_url(settings.graph_url.get_secret_value()) as client:
            client.execute_command("GRAPH.CONFIG", "SET", "TIMEOUT", 1000)
        [found] = await examine()
    assert "TIMEOUT" in found
