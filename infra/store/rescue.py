"""Rebuild a store whose log the server can't be trusted to replay, as format 1 wrote it.

Replaying such a log may crash the server, or quietly put one record's values on another. So it is
played to a scratch server, which writes new files. Those are opened again and checked, and only
then take the place of the old. A rescue that is cut short starts over.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import redis
from falkordb import Graph

from core.model.errors import SetupError
from core.store.snapshots import STAGED_PREFIX
from infra.store.log import DamagedLogError, commands, log_files
from infra.store.replay import GraphReplay
from infra.store.server import DAMAGED, server_command, why_it_ended

_LOG = "appendonlydir"
# It lies inside the log's folder, so that the two move together.
_MARK = "replays-exactly"
_PAGE = 5000


def make_replayable(folder: Path, socket: Path) -> None:
    """Call it while no server runs there."""
    log, damaged, scratch = folder / _LOG, folder / "damaged", folder / "rescue"
    if damaged.exists() and not log.exists():
        damaged.rename(log)
    if not (log / _MARK).exists() and any(log.glob("*.aof*")):
        print("Rebuilding the store's files for this release, once…", file=sys.stderr, flush=True)
        try:
            _rebuild(log, scratch, socket.with_name("rescue.sock"))
        except (DamagedLogError, redis.ResponseError, UnicodeDecodeError):
            raise SetupError(f"The store in {folder} can't be rebuilt. {DAMAGED}") from None
        else:
            (scratch / _LOG / _MARK).touch()
            log.rename(damaged)
            (scratch / _LOG).rename(log)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    log.mkdir(mode=0o700, exist_ok=True)
    (log / _MARK).touch(0o600)
    shutil.rmtree(damaged, ignore_errors=True)


def _rebuild(log: Path, scratch: Path, socket: Path) -> None:
    # The scratch server of a rescue that was killed.
    with suppress(redis.RedisError), redis.Redis(unix_socket_path=str(socket)) as orphan:
        orphan.shutdown(nosave=True, force=True)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)
    base, following = log_files(log)
    if base:
        shutil.copy(base, scratch / "dump.rdb")
    with _serving(scratch, socket, appendonly="no") as client:
        _replay(client, following)
        replayed = _checked_contents(client)
        client.config_set("appendonly", "yes")
        while not _has_written_its_log(client):
            time.sleep(0.02)
    with _serving(scratch, socket) as client:
        if _checked_contents(client) != replayed:
            raise DamagedLogError


def _replay(client: redis.Redis, files: list[Path]) -> None:
    graphs: dict[bytes, GraphReplay] = {}
    for name, *arguments in (command for path in files for command in commands(path)):
        key = arguments[0] if arguments else b""
        match name.upper():
            case b"GRAPH.QUERY" | b"GRAPH.EFFECT" as kind:
                graph = graphs.setdefault(key, GraphReplay(client, key.decode()))
                if kind == b"GRAPH.QUERY":
                    graph.query(arguments[1].decode())
                else:
                    graph.effect(arguments[1])
                continue
            case b"PEXPIREAT" if key in graphs:
                # That time has passed by now, and the restore that set it may yet finish.
                continue
            case b"RENAME" if key in graphs:
                graphs[arguments[1]] = graphs.pop(key)
                graphs[arguments[1]].key = arguments[1].decode()
            case b"DEL" | b"UNLINK":
                graphs = {held: graph for held, graph in graphs.items() if held not in arguments}
        _call(client, name, *arguments)
    for key in client.scan_iter(f"{STAGED_PREFIX}*"):
        client.delete(key)


def _checked_contents(client: redis.Redis) -> dict[str, int]:
    """A digest of each graph that doesn't depend on order. Every record must be under its id."""
    digests = {}
    for key in sorted(name.decode() for name in _call(client, "GRAPH.LIST")):
        graph, total = Graph(client, key), 0
        [[highest]] = graph.ro_query("MATCH (n) RETURN coalesce(max(ID(n)), -1)").result_set
        for low in range(0, highest + 1, _PAGE):
            query = (
                "MATCH (n) WHERE ID(n) >= $low AND ID(n) < $high "
                "RETURN labels(n)[0], properties(n), indegree(n), outdegree(n)"
            )
            for row in graph.ro_query(query, {"low": low, "high": low + _PAGE}).result_set:
                if not _is_sound(*row[:2]):
                    raise DamagedLogError
                packed = json.dumps(row, sort_keys=True).encode()
                total += int.from_bytes(hashlib.sha256(packed).digest())
        digests[key] = total
    return digests


def _is_sound(label: str, values: dict[str, Any]) -> bool:
    if "data" not in values:
        return bool(values) and label in ("Workspace", "Change", "Entity", "Message")
    record = json.loads(values["data"])
    if label == "Claim":
        return bool(record.get("message_id") == values.get("message"))
    if label == "Document":
        return bool(f"{values.get('kind')}:{record.get('id')}" == values.get("key"))
    return bool(record.get("id") == values.get("id"))


def _has_written_its_log(client: redis.Redis) -> bool:
    state = _call(client, "INFO", "persistence")
    if state["aof_last_bgrewrite_status"] != "ok":
        raise SetupError("The store could not write its new files. Check that its disk has room.")
    return not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"])


@contextmanager
def _serving(folder: Path, socket: Path, **options: str) -> Iterator[redis.Redis]:
    log_file = folder.parent / "server.log"
    command = server_command(folder, socket, **options)
    with (
        log_file.open("ab") as output,
        subprocess.Popen(command, stdout=output, stderr=output, umask=0o077) as server,
        redis.Redis(unix_socket_path=str(socket)) as client,
    ):
        try:
            while server.poll() is None and not _is_loaded(client):
                time.sleep(0.02)
            yield client
        except redis.ConnectionError:
            cause = why_it_ended(server.wait(), log_file)
            raise SetupError(f"The store in {folder.parent} can't be rebuilt. {cause}") from None
        finally:
            server.kill()
            socket.unlink(missing_ok=True)


def _is_loaded(client: redis.Redis) -> bool:
    with suppress(redis.ConnectionError):
        return bool(client.ping())
    return False


def _call(client: redis.Redis, *command: object) -> Any:
    return client.execute_command(*command)  # type: ignore[no-untyped-call]
