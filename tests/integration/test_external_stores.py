"""External servers, and as much of the Compose file as can be tried without a Docker engine."""

import subprocess
import tempfile
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import falkordb_bin
import redis
import yaml

from core import upkeep
from core.privacy import erasure
from core.runtime.settings import Settings
from core.search.indexing import index_of
from core.services import open_services
from core.store.connection import connect
from core.store.maintenance import check_stores, compact
from core.store.messages import Lane
from tests.processes import ROOT, wait_until
from tests.team import Team
from workers.running import workers_running


@contextmanager
def server(folder, options):
    folder.mkdir()
    socket = folder / "s"
    place = ["--port", "0", "--unixsocket", "s", "--dir", folder]
    command = [falkordb_bin.get_redis_server(), *place, *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: socket.exists() or process.poll() is not None)
            yield f"unix://{socket}"
        finally:
            process.kill()


async def test_the_stores_start_with_their_options_and_satisfy_the_doctor():
    services = yaml.safe_load((ROOT / "infra/compose.yaml").read_text())["services"]
    given = services["falkordb"]["environment"]
    module = ["--loadmodule", falkordb_bin.get_falkordb_module(), *given["FALKORDB_ARGS"].split()]
    with (
        tempfile.TemporaryDirectory() as folder,
        server(Path(folder, "graph"), [*given["REDIS_ARGS"].split(), *module]) as graph,
        server(Path(folder, "redis"), services["redis"]["command"][1:]) as vectors,
    ):
        assert threshold(graph) == 0
        async with connect(graph, vectors) as connections:
            assert [check.outcome for check in await check_stores(connections)] == ["ok", "ok"]


@contextmanager
def falkordb(*options):
    module = ["--save", "", "--loadmodule", falkordb_bin.get_falkordb_module()]
    with (
        tempfile.TemporaryDirectory() as folder,
        server(Path(folder, "g"), [*options, *module]) as url,
    ):
        yield url


def threshold(url):
    with redis.Redis.from_url(url) as client:
        return client.execute_command("GRAPH.CONFIG", "GET", "EFFECTS_THRESHOLD")[1]


async def test_an_external_server_is_made_to_log_effects():
    with falkordb("--appendonly", "yes", "--appendfsync", "always") as url:
        assert threshold(url) > 0
        async with connect(url, url) as connections:
            assert (await check_stores(connections))[0].outcome == "ok"
        assert threshold(url) == 0


async def test_a_server_that_hides_the_setting_is_named():
    with falkordb("--appendonly", "yes") as url:
        redis.Redis.from_url(url).execute_command("ACL", "SETUSER", "default", "-graph.config")
        async with connect(url, url) as connections:
            graph, _ = await check_stores(connections)
    assert graph.outcome == "warning" and "EFFECTS_THRESHOLD 0" in graph.remedy


async def test_a_server_that_keeps_no_files_is_not_made_to_write_any():
    with falkordb() as url:
        async with connect(url, url) as connections:
            assert await compact(connections)
        assert [path.name for path in Path(url.removeprefix("unix://")).parent.iterdir()] == ["s"]


async def test_two_installations_share_a_redis_and_keep_their_own_keys(
    store_url, embedder, reasoner
):
    async with AsyncExitStack() as stack:
        teams = []
        for text in ("Kelp | status | paused", "Reef | status | blocked"):
            settings = Settings(graph_url=stack.enter_context(falkordb()), redis_url=store_url)
            opening = open_services(settings, embedder=embedder, reasoner=reasoner)
            services = await stack.enter_async_context(opening)
            await stack.enter_async_context(workers_running(services))
            teams.append(Team(await services.workspace()))
            await teams[-1].say("Ana", text)
        await erasure.order_workspace(teams[0].workspace, by="operator")
        await erasure.carry_out(teams[0].workspace)
        assert [await index_of(team.workspace).size() for team in teams] == [0, 1]


async def test_an_index_that_redis_lost_is_built_again(team):
    await team.say("Ana", "Kelp | status | paused")
    await index_of(team.workspace).drop()
    await team.say("Ana", "Reef | status | blocked")
    await upkeep.settle(team.workspace, tuple(Lane))
    assert await index_of(team.workspace).size() == 2
