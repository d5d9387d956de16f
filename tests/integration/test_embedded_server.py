import os
import resource
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import redis

from core.model.errors import SetupError
from core.runtime.settings import Settings
from core.store.connection import Graph, connect
from core.store.maintenance import compact
from core.store.schema import prepare
from infra.store import embedded
from infra.store.embedded import EmbeddedServer
from tests.processes import wait_until


@pytest.fixture
def server(tmp_path):
    return EmbeddedServer(tmp_path / "a home?#%")


def call(server, *command):
    with redis.Redis.from_url(server.url) as client:
        return client.execute_command(*command)


def read_once_back(server, key):
    def read():
        with suppress(redis.ConnectionError):
            return call(server, "GET", key)

    return wait_until(read)


@pytest.mark.parametrize("name", ["h", "long" * 40])
def test_only_its_owner_can_reach_it(tmp_path, name):
    server = EmbeddedServer(tmp_path / name)
    with server.in_use():
        assert call(server, "CONFIG", "GET", "port") == [b"port", b"0"]
        for path in (server.folder.parent, server.folder, server.socket.parent, server.socket):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert not server.socket.exists()


def test_it_runs_until_its_last_user_leaves(server):
    first, second = (EmbeddedServer(server.folder.parent).in_use() for _ in range(2))
    first.__enter__()
    pid = server.pid()
    with second:
        first.__exit__(None, None, None)
        assert call(server, "PING") and server.pid() == pid
    assert server.pid() is None


def test_commands_that_come_and_go_at_once_lose_no_write(server):
    def visit(_):
        with EmbeddedServer(server.folder.parent).in_use():
            return call(server, "INCR", "visits")

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(visit, range(12))) == list(range(1, 13))
    assert server.pid() is None


def test_a_killed_server_comes_back_with_every_write(server):
    with server.in_use():
        call(server, "SET", "kept", "yes")
        os.kill(killed := server.pid(), signal.SIGKILL)
        assert read_once_back(server, "kept") == b"yes"
        assert server.pid() != killed


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process")
def test_a_write_that_does_not_reach_the_disk_is_not_acknowledged(server):
    with server.in_use():
        call(server, "SET", "kept", "yes")
        resource.prlimit(server.pid(), resource.RLIMIT_FSIZE, (10_000, 10_000))
        with pytest.raises(redis.ConnectionError):
            call(server, "SET", "lost", "x" * 20_000)
        assert read_once_back(server, "kept") == b"yes"
        assert call(server, "GET", "lost") is None


def test_a_server_whose_socket_was_removed_is_replaced(server):
    with server.in_use():
        call(server, "SET", "kept", "yes")
        server.socket.unlink()
        with EmbeddedServer(server.folder.parent).in_use():
            assert call(server, "GET", "kept") == b"yes"


def test_damaged_files_are_named_and_left_alone(server):
    with server.in_use():
        call(server, "SET", "kept", "yes")
    [log] = server.folder.rglob("*.incr.aof")
    log.write_bytes(b"rubbish\n")
    with pytest.raises(SetupError, match=r"damaged.*cairn restore"), server.in_use():
        pass
    assert log.read_bytes() == b"rubbish\n"


def test_a_home_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="CAIRN_HOME"), EmbeddedServer(tmp_path / "file").in_use():
        pass


async def test_compacting_removes_deleted_words_from_the_files(server):
    def on_disk():
        files = (path for path in server.folder.rglob("*") if path.is_file())
        return any(b"zanzibar" in path.read_bytes() for path in files)

    with server.in_use():
        async with connect(server.url, server.url) as connections:
            graph = Graph(connections, "w")
            await graph.write("CREATE (:Message {data: $text}), (:Other)", text="zanzibar " * 20)
            assert await compact(connections) and on_disk()
            await graph.write("MATCH (m:Message) DELETE m")
            assert on_disk()
            assert await compact(connections) and not on_disk()


async def test_compacting_says_when_the_server_refuses(server):
    with server.in_use():
        call(server, "ACL", "SETUSER", "default", "-bgrewriteaof")
        async with connect(server.url, server.url) as connections:
            assert not await compact(connections)


def test_a_server_that_dies_of_a_signal_is_reported_as_that(server, monkeypatch):
    monkeypatch.setattr(embedded, "server_command", lambda *_: ["sh", "-c", "kill -SEGV $$"])
    with pytest.raises(SetupError, match="died of SIGSEGV"), server.in_use():
        pass


@pytest.mark.parametrize("variable", ["DYNO", "RENDER", "FLY_APP_NAME"])
def test_no_store_is_started_on_a_throwaway_disk(variable, store_url, monkeypatch):
    monkeypatch.setenv(variable, "worker.1")
    monkeypatch.setattr(Path, "is_mount", lambda folder: folder == Path("/"))
    with pytest.raises(SetupError, match="CAIRN_GRAPH_URL"), embedded.store_for(Settings()):
        pass
    assert not Settings().home.exists()
    with embedded.store_for(Settings(graph_url=store_url)) as external:
        assert external.store_urls == (store_url, store_url)


def test_a_mounted_volume_is_no_throwaway_disk(monkeypatch):
    monkeypatch.setenv("FLY_APP_NAME", "cairn")
    monkeypatch.setattr(Path, "is_mount", lambda folder: folder == Settings().home)
    with embedded.store_for(Settings()) as embedded_store:
        assert embedded_store.graph_url


async def test_a_write_that_changes_nothing_shifts_no_later_value(server):
    async def read(graph):
        return await graph.read("MATCH (m:Message) RETURN m.attempts, m.failure, m.reread")

    with server.in_use():
        async with connect(server.url, server.url) as connections:
            graph = Graph(connections, "w")
            await prepare(graph)
            await graph.write("CREATE (:Message {id: 'm'})")
            await graph.write("MATCH (m:Message) SET m += {reread: NULL}")
            await graph.write("MATCH (m:Message) SET m += {attempts: 1, failure: 'late'}")
    with server.in_use():
        async with connect(server.url, server.url) as connections:
            assert await read(Graph(connections, "w")) == [[1, "late", None]]
