import os
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress

import falkordb_bin
import pytest
import redis

from core.model.errors import StoreError
from core.runtime.settings import Settings
from core.services import open_services
from core.store.schema import EDGE_TYPES, PROPERTIES
from tests.fakes.embedder import WordEmbedder
from tests.fakes.reasoner import ScriptedReasoner
from tests.team import Team
from workers.running import workers_running

pytest_plugins = ["tests.remote"]


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test may find the developer's own tokens, `.env` or data."""
    for name in list(os.environ):
        if name.startswith(("CAIRN_", "SLACK_", "TELEGRAM_", "ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CAIRN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def store_server():
    """A real FalkorDB and Redis that keeps nothing on disk."""
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/redis.sock"
        arguments = ["--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
        arguments += ["--loadmodule", falkordb_bin.get_falkordb_module(), "EFFECTS_THRESHOLD", "0"]
        server = subprocess.Popen(
            [falkordb_bin.get_redis_server(), *arguments], stdout=subprocess.DEVNULL
        )
        try:
            while not os.access(socket, os.W_OK):
                assert server.poll() is None, "the store did not start"
                time.sleep(0.02)
            yield f"unix://{socket}"
        finally:
            server.kill()
            server.wait()


@pytest.fixture
def store_url(store_server):
    with redis.Redis.from_url(store_server) as client:
        client.flushall()
    return store_server


@pytest.fixture
def settings(store_url):
    return Settings(graph_url=store_url, redis_url=store_url, workspace=uuid.uuid4().hex[:8])


@pytest.fixture
def reasoner():
    return ScriptedReasoner()


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
async def services(settings, embedder, reasoner):
    """Override the `reasoner` or `embedder` fixture to use another."""
    async with open_services(settings, embedder=embedder, reasoner=reasoner) as opened:
        yield opened


@pytest.fixture
async def workspace(services):
    workspace = await services.workspace()
    yield workspace
    # A name that the schema doesn't list can corrupt the store's log.
    with suppress(StoreError):
        for listing, known in (("propertyKeys", PROPERTIES), ("relationshipTypes", EDGE_TYPES)):
            assert {name for [name] in await workspace.graph.read(f"CALL db.{listing}()")} <= known


@pytest.fixture
async def workers(services):
    async with workers_running(services):
        yield


@pytest.fixture
def team(workspace, workers):
    return Team(workspace)
