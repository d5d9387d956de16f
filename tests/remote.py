"""Fixtures that put a fake model server behind the services."""

from contextlib import AsyncExitStack

import pytest

from core.learning import consolidation
from core.reasoners.choice import chosen_reasoner, model_server, remote_reasoner
from core.reasoners.remote.settings import RemoteSettings
from core.runtime.settings import Settings
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.openai import FakeOpenAI

both_servers = pytest.mark.parametrize("fake", [FakeAnthropic, FakeOpenAI], indirect=True)
open_server = pytest.mark.parametrize("fake", [FakeOpenAI], indirect=True)


@pytest.fixture
def fake(request, monkeypatch, clean_environment):
    with getattr(request, "param", FakeAnthropic)() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.violations == []


@pytest.fixture
async def use_model(fake, services, monkeypatch):
    """Puts the fake behind the services. The scripted reasoner stays as the fallback."""
    monkeypatch.setattr(consolidation, "_BACKOFF_S", (0.01, 0.01, 0.01))
    async with AsyncExitStack() as servers:

        def use(**changed):
            remote = RemoteSettings.load().model_copy(update={"gathering_s": 0} | changed)
            server = model_server(chosen_reasoner(Settings()), remote)
            servers.push_async_callback(server.aclose)
            services.reasoner = remote_reasoner(server, remote, services.usage)

        use()
        yield use
