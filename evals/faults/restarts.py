"""Stop or kill the store with every process held still, and compare its graph when it is back."""

import asyncio
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle

import redis

from core.model.errors import SetupError, StoreError
from core.store.connection import EXACT_REPLAY, dump
from core.store.snapshots import read_snapshot
from evals.installation import Installation, until

_IN_FLIGHT_S = 0.3
_TURN_S = 0.02


class StoreLostError(Exception):
    """It did not start again, so the run can't go on."""


async def restart(installed: Installation, *, clean: bool) -> list[str]:
    """Gives what differs afterwards, node ids included: the log addresses nodes by them."""
    server = installed.server
    await until(server.pid)
    # With the turn in hand, no process is frozen while it holds it, and none restarts the store.
    with server.turn():
        for process in installed.processes:
            process.send(signal.SIGSTOP)
        try:
            server.ensure_running()
            before = await _settled_graph(installed)
            if clean:
                server.stop()
            else:
                os.kill(server.pid(), signal.SIGKILL)
                await until(lambda: server.pid() is None)
            try:
                server.ensure_running()
            except SetupError as error:
                raise StoreLostError(str(error)) from None
            return list(_differences(before, await _settled_graph(installed)))
        finally:
            for process in installed.processes:
                process.send(signal.SIGCONT)


async def log_either_way(installed: Installation) -> None:
    """Undo the mend, until cancelled.

    Left to itself, FalkorDB logs quick writes as queries and slow ones as effects. Here the two
    take turns, so that the mix doesn't depend on the machine's speed.
    """
    with redis.Redis.from_url(installed.server.url, single_connection_client=True) as client:
        client.execute_command("ACL", "SETUSER", "harness", "on", "nopass", "+@all", "~*")
        client.execute_command("AUTH", "harness", "any")
        client.execute_command("ACL", "SETUSER", "default", "-graph.config", "-bgrewriteaof")
        # A rewrite would replace the log by a snapshot.
        client.config_set("auto-aof-rewrite-percentage", 0)
        for threshold in cycle((1_000_000, 0)):
            client.execute_command("GRAPH.CONFIG", "SET", EXACT_REPLAY, threshold)
            await asyncio.sleep(_TURN_S)


async def _settled_graph(installed: Installation) -> set[str]:
    last = None
    while True:
        await asyncio.sleep(_IN_FLIGHT_S)
        with suppress(StoreError):
            graph = {
                f"{part.label} {row[:-1]} {dump(dict(sorted(row[-1].items())))}"
                for part in await read_snapshot(installed.services.connections, "default")
                for row in part.rows
            }
            if graph == last:
                return graph
            last = graph


def _differences(before: set[str], after: set[str]) -> Iterator[str]:
    yield from (f"gone: {row}" for row in sorted(before - after))
    yield from (f"new: {row}" for row in sorted(after - before))
