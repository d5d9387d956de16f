"""How the embedded server is started, and what it means when it ends."""

import signal
import sys
from pathlib import Path

import falkordb_bin

from core.store.connection import EXACT_REPLAY

_OPTIONS = {
    "port": "0",
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    "save": "",
    # Replaying commands is far slower than loading a snapshot, so the log of them is kept short.
    "auto-aof-rewrite-min-size": "8mb",
    # Plain bytes let an operator confirm an erasure with grep.
    "rdbcompression": "no",
    # A crash report would quote the query that was running.
    "crash-log-enabled": "no",
    "loglevel": "warning",
}
_MODULE_OPTIONS = {
    # It would keep a copy of recent queries, and so of messages, in the data files.
    "CMD_INFO": "no",
    EXACT_REPLAY: "0",
    "OMP_THREAD_COUNT": "1",
}
_NEEDS = (
    "It needs macOS 15 on Apple silicon, and `brew install libomp openssl@3`."
    if sys.platform == "darwin"
    else "It needs glibc 2.35 or later, libgomp1 and libssl3."
)
DAMAGED = "Its files are damaged. Move that folder away and use `cairn restore`."


def server_command(folder: Path, socket: Path, **changed: str) -> list[str]:
    options = _OPTIONS | {"dir": str(folder), "unixsocket": str(socket)} | changed
    return [
        falkordb_bin.get_redis_server(),
        *(part for name, value in options.items() for part in (f"--{name}", value)),
        *("--loadmodule", falkordb_bin.get_falkordb_module()),
        *(part for option in _MODULE_OPTIONS.items() for part in option),
    ]


def signal_name(returncode: int | None) -> str | None:
    return signal.Signals(-returncode).name if returncode and returncode < 0 else None


def why_it_ended(returncode: int | None, log_file: Path) -> str:
    ending = log_file.read_text(errors="replace")[-1500:]
    if "failed to load" in ending or "error while loading shared" in ending:
        return _NEEDS
    if (name := signal_name(returncode)) == "SIGKILL":
        return "It was killed by SIGKILL, most likely for lack of memory. Free some and try again."
    if name:
        return f"It died of {name}. If that recurs, move the folder away and use `cairn restore`."
    if "append only file" in ending or "AOF" in ending or "RDB" in ending:
        return DAMAGED
    return "To use another server, set CAIRN_GRAPH_URL and CAIRN_REDIS_URL."
