"""Looking after the servers themselves: their files, their health and their settings."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from core.model.errors import StoreError
from core.runtime.checks import Check
from core.store.connection import EXACT_REPLAY, Connections, command, store_errors

_GRAPH = "Graph store"
_POLL_S = 0.05
_SHORTEST_TIMEOUT_MS = 60_000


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
    # A server that keeps no snapshot has nothing to rewrite, and must not be given one.
    if state.get("rdb_saves") or (await client.config_get("save")).get("save"):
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


async def check_stores(connections: Connections) -> list[Check]:
    graph, redis = _clients(connections)
    return [
        await _check(_GRAPH, "CAIRN_GRAPH_URL", graph, _graph_fault),
        await _check("Vector and queue store", "CAIRN_REDIS_URL", redis, _vector_fault),
    ]


async def _check(
    name: str,
    variable: str,
    client: Redis,
    find_fault: Callable[[Redis, str], Awaitable[Check | None]],
) -> Check:
    try:
        await client.ping()
        version = (await _info(client, "server"))["redis_version"]
        fault = await find_fault(client, name) or await _durability_fault(client, name)
    except AuthenticationError:
        return Check(name, "failed", "the password was refused.", f"Mend it in {variable}.")
    except (RedisError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = (
                f"Use the name on it, and for your own CA add ?ssl_ca_certs=FILE to {variable}."
            )
            return Check(name, "failed", "its TLS certificate is not trusted.", remedy)
        if "MISCONF" in str(error):
            return Check(name, "failed", "it can't write its files.", "Free space on its disk.")
        remedy = f"Start it, or mend the address in {variable}. TLS needs rediss://."
        return Check(name, "failed", "it does not answer.", remedy)
    return fault or Check(name, "ok", f"Redis {version} answers.")


async def _graph_fault(client: Redis, name: str) -> Check | None:
    if not await _has_command(client, "GRAPH.LIST"):
        return Check(name, "failed", "it is not FalkorDB.", "Point CAIRN_GRAPH_URL at FalkorDB.")
    if fault := await replay_fault(client):
        return fault
    with suppress(ResponseError):
        limits = dict(await command(client, "GRAPH.CONFIG", "GET", "*"))
        timeouts = [limits.get(key, 0) for key in (b"TIMEOUT", b"TIMEOUT_DEFAULT", b"TIMEOUT_MAX")]
        if any(0 < ms < _SHORTEST_TIMEOUT_MS for ms in timeouts):
            remedy = "Start it with no TIMEOUT in FALKORDB_ARGS, as infra/compose.yaml does."
            return Check(name, "warning", "it cuts long queries short, such as a backup's.", remedy)
    return None


async def replay_fault(graph: Redis) -> Check | None:
    """For a server that keeps a log, and has refused the setting that every connection asks for."""
    remedy = f"Start FalkorDB with `{EXACT_REPLAY} 0`."
    try:
        logs = (await _info(graph, "persistence"))["aof_enabled"]
        if logs and (await command(graph, "GRAPH.CONFIG", "GET", EXACT_REPLAY))[1]:
            detail = f"it may not survive a restart, and won't let Cairn set {EXACT_REPLAY}."
            return Check(_GRAPH, "failed", detail, remedy)
    except ResponseError:
        return Check(_GRAPH, "warning", "it won't show whether its log is safe to replay.", remedy)
    return None


async def _vector_fault(client: Redis, name: str) -> Check | None:
    if await _has_command(client, "VCARD", "cairn-probe"):
        return None
    return Check(name, "failed", "it has no vector sets.", "Point CAIRN_REDIS_URL at Redis 8.")


async def _durability_fault(client: Redis, name: str) -> Check | None:
    # A managed server may not show its settings.
    with suppress(ResponseError):
        config = await client.config_get("append*") | await client.config_get("maxmemory-policy")
        if (config["appendonly"], config["appendfsync"]) != ("yes", "always"):
            remedy = "Set `appendonly yes` and `appendfsync always` on it."
            return Check(name, "warning", "a crash would lose its latest writes.", remedy)
        if config["maxmemory-policy"].startswith("allkeys"):
            remedy = "Set `maxmemory-policy noeviction` on it."
            return Check(name, "warning", "it throws data away when memory is short.", remedy)
    return None


async def _has_command(client: Redis, *probe: str) -> bool:
    try:
        await command(client, *probe)
    except ResponseError as error:
        if "unknown command" not in str(error):
            raise
        return False
    return True
