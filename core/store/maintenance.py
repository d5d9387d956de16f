"""Looking after the stores' own files."""

import asyncio
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import ResponseError

from core.errors import StoreError
from core.store.connection import Connections, command, store_errors

_POLL_S = 0.05


async def compact(connections: Connections) -> bool:
    """Rewrite the stores' files, so that deleted text is gone from them when this returns.

    False if a server does not allow it, as a managed one may not.
    """
    with store_errors():
        try:
            await _drop_query_logs(connections.graph)
            servers = {(await _info(c, "server"))["run_id"]: c for c in _clients(connections)}
            for client in servers.values():
                await _rewrite(client)
        except ResponseError as error:
            if "unknown command" in str(error) or "permission" in str(error):
                return False
            raise
    return True


def _clients(connections: Connections) -> tuple[Redis, Redis]:
    return connections.graph, connections.redis


async def _drop_query_logs(client: Redis) -> None:
    """Unless told otherwise, FalkorDB keeps each graph's recent queries in a stream."""
    async for key in client.scan_iter("telemetry{cairn:*", count=1000):
        await client.delete(key)


async def _rewrite(client: Redis) -> None:
    # A rewrite that is under way may have begun before the deletion.
    state = await _when_idle(client)
    if state["aof_enabled"]:
        await _in_background(client, "BGREWRITEAOF", "aof_last_bgrewrite_status")
    if not state["aof_enabled"] or (await client.config_get("save")).get("save"):
        await _in_background(client, "BGSAVE", "rdb_last_bgsave_status")


async def _in_background(client: Redis, name: str, outcome: str) -> None:
    while True:
        try:
            await command(client, name)
            break
        except ResponseError as error:
            if "in progress" not in str(error) and "child process" not in str(error):
                raise
            await _when_idle(client)
    if (await _when_idle(client))[outcome] != "ok":
        raise StoreError("The store could not rewrite its files. Check that its disk has room.")


async def _when_idle(client: Redis) -> dict[str, Any]:
    busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
    while True:
        state = await _info(client, "persistence")
        if not any(state.get(name) for name in busy):
            return state
        await asyncio.sleep(_POLL_S)


async def _info(client: Redis, section: str) -> dict[str, Any]:
    state: dict[str, Any] = await client.info(section)
    return state


async def ping(connections: Connections) -> None:
    """Raises unless both stores answer. Redis refuses even this while it can't write its files."""
    with store_errors():
        for client in _clients(connections):
            await client.ping()
