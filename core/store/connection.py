"""Connections to the two stores, and the one place that translates their errors."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from falkordb import Graph as BlockingGraph
from falkordb.asyncio.graph import AsyncGraph
from pydantic import TypeAdapter
from redis import Redis as BlockingRedis
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError, ResponseError
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import TimeoutError as RedisTimeoutError
from redis.retry import Retry as BlockingRetry

from core.model.errors import SetupError, StoreError

T = TypeVar("T")
Rows = list[list[Any]]
# Below the 10,000 rows at which FalkorDB's Docker image silently cuts a result.
PAGE = 2000
_PREFIX = "cairn:"
# At 0, FalkorDB logs each write as its effects. A logged query may replay with other node ids.
EXACT_REPLAY = "EFFECTS_THRESHOLD"


class MissingGraphError(StoreError):
    """The workspace has never been written to, or was erased."""


@dataclass(frozen=True, slots=True)
class Connections:
    """Both give bytes. With the embedded server they lead to the same process."""

    graph: Redis
    redis: Redis
    # To the graph too, for the fetches that the rules wait for.
    blocking: BlockingRedis

    async def holds(self, workspace: str) -> bool:
        with store_errors():
            return bool(await self.graph.exists(workspace_key(workspace)))

    async def workspaces(self) -> list[str]:
        with store_errors():
            names = [name.decode() for name in await command(self.graph, "GRAPH.LIST")]
        ours = sorted(unquote(n.removeprefix(_PREFIX)) for n in names if n.startswith(_PREFIX))
        # The list spans every database of the server.
        return [name for name in ours if await self.holds(name)]


@asynccontextmanager
async def connect(graph_url: str, redis_url: str) -> AsyncIterator[Connections]:
    # FalkorDB refuses work past 25 queued queries, so callers queue here instead.
    graph = _client(graph_url, "CAIRN_GRAPH_URL", connections=16, redis_connect_func=_greet_graph)
    search = _client(redis_url, "CAIRN_REDIS_URL", connections=64)
    blocking = BlockingRedis.from_url(
        graph_url, retry=BlockingRetry(NoBackoff(), 1), **_options(graph_url)
    )
    try:
        yield Connections(graph, search, blocking)
    finally:
        blocking.connection_pool.disconnect()
        await graph.aclose()
        await search.aclose()


async def _greet_graph(connection: AbstractConnection) -> None:
    """Make the server's log safe to replay. A restart forgets that, so each connection asks."""

    async def call(*arguments: str) -> Any:
        await connection.send_command(*arguments)
        return await connection.read_response()

    await connection.on_connect()
    with suppress(ResponseError):
        if (await call("GRAPH.CONFIG", "GET", EXACT_REPLAY))[1]:
            await call("GRAPH.CONFIG", "SET", EXACT_REPLAY, "0")
            if b"aof_enabled:1" in await call("INFO", "persistence"):
                # What it has logged so far may be unsafe.
                await call("BGREWRITEAOF")


def _client(url: str, variable: str, connections: int, **options: Any) -> Redis:
    try:
        pool = BlockingConnectionPool.from_url(
            url,
            max_connections=connections,
            timeout=60,
            # A pooled connection may date from before a restart. Every write is safe to repeat.
            retry=Retry(NoBackoff(), 1),
            **_options(url),
            **options,
        )
    except ValueError:
        raise SetupError(f"{variable} must start with redis://, rediss:// or unix://.") from None
    return Redis.from_pool(pool)


def _options(url: str) -> dict[str, Any]:
    return {
        "socket_connect_timeout": 5,
        "socket_timeout": 120,
        "retry_on_error": [RedisConnectionError],
        # Left alone, this client accepts any host's certificate.
        **({"ssl_check_hostname": True} if _checks_certificates(url) else {}),
    }


def _checks_certificates(url: str) -> bool:
    """Hosts with self-signed certificates hand out addresses that turn the check off."""
    return url.startswith("rediss:") and "ssl_cert_reqs=none" not in url.casefold()


def workspace_key(workspace: str, namespace: str = "cairn") -> str:
    """The graph's name and, in the installation's namespace, the start of its Redis keys."""
    return f"{namespace}:{quote(workspace, safe='')}"


async def command(client: Redis, *args: object) -> Any:
    """A command that the client has no method for."""
    return await client.execute_command(*args)  # type: ignore[no-untyped-call]


@contextmanager
def store_errors() -> Iterator[None]:
    """Raise our own errors. The server's text is dropped, since it may quote the query."""
    try:
        yield
    except AuthenticationError:
        raise SetupError(
            "The store refused the password. Check CAIRN_GRAPH_URL and CAIRN_REDIS_URL."
        ) from None
    except (RedisConnectionError, RedisTimeoutError, OSError):
        raise StoreError(
            "The store can't be reached. If it has stopped, check that its disk is not full; "
            "`cairn doctor` says more."
        ) from None
    except ResponseError as error:
        text = str(error)
        if "empty key" in text:
            raise MissingGraphError("The workspace is empty.") from None
        if "MISCONF" in text or "No space left" in text or "maxmemory" in text:
            raise StoreError("The store's disk or memory is full. Free some space.") from None
        if text.startswith("unknown command"):
            raise SetupError(
                "The server lacks a command: CAIRN_GRAPH_URL must be FalkorDB, and "
                "CAIRN_REDIS_URL Redis 8 with vector sets."
            ) from None
        raise StoreError("The store refused a query. Its own log has the cause.") from error
    except RedisError as error:
        raise StoreError(f"The store failed with {type(error).__name__}.") from None


class Graph:
    """One workspace's graph. Values always travel as parameters."""

    def __init__(self, connections: Connections, workspace: str, key: str = "") -> None:
        self.key = key or workspace_key(workspace)
        self._client = connections.graph
        self._graph = AsyncGraph(connections.graph, self.key)
        self._blocking = BlockingGraph(connections.blocking, self.key)

    def read_now(self, query: str, **parameters: object) -> Rows:
        """It blocks the event loop, so it is only for indexed reads."""
        with store_errors():
            rows: Rows = self._blocking.ro_query(query, parameters or None).result_set
        return rows

    async def read(self, query: str, **parameters: object) -> Rows:
        with store_errors():
            rows: Rows = (await self._graph.ro_query(query, parameters or None)).result_set
        return rows

    async def write(self, query: str, **parameters: object) -> Rows:
        with store_errors():
            rows: Rows = (await self._graph.query(query, parameters or None)).result_set
        return rows

    async def read_each(self, query: str, ids: list[str]) -> Rows:
        """Run a query that unwinds `$ids`, a page at a time."""
        pages = (ids[start : start + PAGE] for start in range(0, len(ids), PAGE))
        return [row for page in pages for row in await self.read(query, ids=page)]

    async def drop(self) -> None:
        with store_errors():
            await self._client.delete(self.key)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(record: object) -> str:
    """Every node keeps its whole record as JSON in `data`, beside the properties it is found by."""
    kind: type = type(record)
    return _adapter(kind).dump_json(record).decode()


def load(kind: type[T], data: str) -> T:
    hashable: type = kind
    record: T = _adapter(hashable).validate_json(data)
    return record
