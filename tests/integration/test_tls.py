"""`rediss://` against two real servers. The embedded Redis is built without TLS."""

import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import falkordb_bin
import pytest

from core.model.errors import SetupError, StoreError
from core.runtime.settings import Settings
from core.search.indexing import check_index
from core.store.connection import connect
from core.store.maintenance import check_stores, compact, ping
from tests.fakes.network import self_signed
from tests.processes import QUESTION, RIVAL, STATEMENT, free_port, wait_until

SERVER = shutil.which("redis-server", path=Path(sys.prefix) / "tools/bin")
pytestmark = pytest.mark.skipif(
    SERVER is None, reason="needs a Redis 8 with TLS in .venv/tools, where .ci/run installs one"
)


@contextmanager
def tls_server(folder, *options):
    port, certificate = free_port(), folder.parent / "cert.pem"
    folder.mkdir()
    arguments = ["--port", 0, "--bind", "127.0.0.1", "--tls-port", port, "--dir", folder]
    arguments += ["--tls-cert-file", certificate, "--tls-key-file", folder.parent / "key.pem"]
    arguments += ["--tls-auth-clients", "no", "--requirepass", "sesame", "--appendonly", "yes"]
    arguments += ["--appendfsync", "always", *options]

    def listening():
        assert server.poll() is None, "the server did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([SERVER, *map(str, arguments)], stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(listening)
            yield f"rediss://:sesame@127.0.0.1:{port}?ssl_ca_certs={certificate}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    self_signed(folder)
    with ExitStack() as servers:
        module = ("--loadmodule", falkordb_bin.get_falkordb_module())
        graph = servers.enter_context(tls_server(folder / "graph", *module))
        yield graph, servers.enter_context(tls_server(folder / "vectors"))


@pytest.fixture
def settings(urls):
    return Settings(graph_url=urls[0], redis_url=urls[1])


async def test_the_story_runs_over_tls_on_two_servers(team, workspace):
    await team.say("Ana", STATEMENT)
    [card] = await team.say("Ben", RIVAL)
    await team.press("Ben", card, "replace")
    assert (await team.ask("Ana", QUESTION)).data["values"] == ["Marta"]
    connections = workspace.connections
    checks = [*await check_stores(connections), await check_index(workspace)]
    assert [check.outcome for check in checks] == ["ok"] * 3
    assert await compact(connections)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("?ssl_ca_certs", "?client_name", "not trusted"),
        ("127.0.0.1", "localhost", "not trusted"),
        ("sesame", "guess", "password"),
        ("rediss", "redis", "does not answer"),
    ],
)
async def test_a_server_that_cannot_be_verified_is_refused(urls, right, wrong, cause):
    graph, vectors = (url.replace(right, wrong) for url in urls)
    if wrong == "redis":
        graph, vectors = (url.partition("?")[0] for url in (graph, vectors))
    async with connect(graph, vectors) as connections:
        with pytest.raises((StoreError, SetupError)):
            await ping(connections)
        assert all(cause in check.detail for check in await check_stores(connections))


async def test_an_address_may_turn_the_certificate_check_off(urls):
    graph, vectors = (f"{url.partition('?')[0]}?ssl_cert_reqs=none" for url in urls)
    async with connect(graph, vectors) as connections:
        assert [check.outcome for check in await check_stores(connections)] == ["ok"] * 2


async def test_a_plain_redis_is_not_taken_for_falkordb(urls):
    async with connect(urls[1], urls[1]) as connections:
        graph, vectors = await check_stores(connections)
    assert (graph.detail, vectors.outcome) == ("it is not FalkorDB.", "ok")
