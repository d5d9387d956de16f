"""As much of the Compose file as can be tried without a Docker engine."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import falkordb_bin
import yaml

from core.store.connection import connect
from core.store.maintenance import check_stores
from tests.processes import ROOT, wait_until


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
        async with connect(graph, vectors) as connections:
            assert [check.outcome for check in await check_stores(connections)] == ["ok", "ok"]
