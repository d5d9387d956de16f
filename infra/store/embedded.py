"""The embedded server: one Redis with the FalkorDB module, shared by every `cairn` command.

All agreement between commands goes through file locks, which the kernel frees when their holder
dies, so nothing is ever stale. The first command in starts the server; the last one out stops it.
"""

import fcntl
import hashlib
import os
import shutil
import signal
import stat
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import redis
import structlog
from pydantic import SecretStr

from core.model.errors import SetupError
from core.runtime.settings import Settings
from infra.store.hosts import require_lasting_disk
from infra.store.rescue import make_replayable
from infra.store.server import server_command, signal_name, why_it_ended

log = structlog.get_logger()

# macOS allows 104 bytes and Linux 108.
_LONGEST_SOCKET_PATH = 100
_LONGEST_LOG = 1_000_000
_WATCH_S = 0.5
_SLOWEST_WATCH_S = 15.0
_START_S = 900
_STOP_S = 60
_LOW_DISK_BYTES = 1_000_000


@contextmanager
def store_for(settings: Settings, *, lasting: bool = True) -> Iterator[Settings]:
    """The settings with a store in them: the external one, or else the embedded one, running."""
    if not is_embedded(settings):
        yield settings
        return
    if lasting:
        require_lasting_disk(settings.home)
    server = EmbeddedServer(settings.home)
    with server.in_use():
        url = SecretStr(server.url)
        yield settings.model_copy(update={"graph_url": url, "redis_url": url})


def is_embedded(settings: Settings) -> bool:
    return settings.graph_url is None and settings.redis_url is None


class EmbeddedServer:
    def __init__(self, home: Path) -> None:
        self.folder = home / "store"
        self.log_file = self.folder / "server.log"
        self.socket = self.folder / "server.sock"
        if len(os.fsencode(self.socket)) > _LONGEST_SOCKET_PATH:
            # Not TMPDIR, which may differ between two commands that must find each other.
            digest = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
            self.socket = Path(f"/tmp/cairn-{os.getuid()}-{digest}/server.sock")
        self.url = f"unix://{quote(str(self.socket))}"
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the server running, and start it again should it die."""
        with self._folder_errors():
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _make_private(self.folder)
            presence = self._open_lock("users")
        leaving = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(leaving,), daemon=True)
        try:
            with self.turn():
                fcntl.flock(presence, fcntl.LOCK_SH)
                self.ensure_running()
            watcher.start()
            yield
        finally:
            leaving.set()
            with presence, self.turn():
                fcntl.flock(presence, fcntl.LOCK_UN)
                if _try_lock(presence):
                    self.stop()

    def pid(self) -> int | None:
        """The server's process id, while it runs."""
        if not self._is_running():
            return None
        with suppress(OSError, ValueError):
            return int((self.folder / "server.lock").read_text())
        return None

    def _watch(self, leaving: threading.Event) -> None:
        pause_s = _WATCH_S
        while not leaving.wait(pause_s):
            try:
                with self._folder_errors(), self.turn():
                    if not leaving.is_set() and not self._is_running():
                        killer = signal_name(self._child.returncode if self._child else 0)
                        log.warning("store stopped", signal=killer, disk_full=self._is_disk_full())
                        self.ensure_running()
                pause_s = _WATCH_S
            except SetupError as error:
                log.error("store not restarted", cause=str(error))
                pause_s = min(2 * pause_s, _SLOWEST_WATCH_S)

    def ensure_running(self) -> None:
        deadline, started = time.monotonic() + _START_S, False
        while not self._answers():
            if not self._is_running():
                if started:
                    raise SetupError(self._why_not_started())
                self._spawn()
                deadline, started = time.monotonic() + _START_S, True
            elif not self._is_ours() and not self.socket.exists():
                # It is out of reach for good, as when a cleaner has emptied /tmp.
                self.stop()
            if time.monotonic() > deadline:
                raise SetupError(f"The embedded store does not answer. See {self.log_file}.")
            time.sleep(0.02)

    def _spawn(self) -> None:
        with self._folder_errors():
            _make_private(self.socket.parent)
            make_replayable(self.folder, self.socket)
            if self.log_file.exists() and self.log_file.stat().st_size > _LONGEST_LOG:
                self.log_file.unlink()
            with self._open_lock("server") as alive, self.log_file.open("ab") as output:
                # The server inherits this lock, so it is held for exactly as long as it lives.
                fcntl.flock(alive, fcntl.LOCK_EX)
                self._child = subprocess.Popen(
                    server_command(self.folder, self.socket),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[alive.fileno()],
                    umask=0o077,
                    # Ctrl-C in one terminal must not take the store from the others.
                    start_new_session=True,
                )
                # Written in place, which needs no new space on a full disk.
                with suppress(OSError):
                    os.pwrite(alive.fileno(), f"{self._child.pid:<12}".encode(), 0)

    def stop(self) -> None:
        if self.socket.exists():
            # Every acknowledged write is on disk already, so a full disk need not hold it up.
            with suppress(redis.RedisError), self._client() as client:
                client.shutdown(nosave=True, force=True)
        elif pid := self.pid():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_S
        while self._is_running() and time.monotonic() < deadline:
            time.sleep(0.01)
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(1)
        if self.socket.parent != self.folder:
            with suppress(OSError):
                self.socket.parent.rmdir()

    def _answers(self) -> bool:
        try:
            with self._client() as client:
                client.ping()
        except redis.ResponseError:
            # It refuses even a ping while its disk is full, which each command reports in turn.
            return True
        except redis.RedisError:
            return False
        return True

    def _client(self) -> redis.Redis:
        return redis.Redis(unix_socket_path=str(self.socket), socket_timeout=5)

    def _is_ours(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def _is_running(self) -> bool:
        # This also reaps a child that has died.
        if self._is_ours():
            return True
        try:
            with (self.folder / "server.lock").open("rb") as alive:
                return not _try_lock(alive, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def _is_disk_full(self) -> bool:
        return shutil.disk_usage(self.folder).free < _LOW_DISK_BYTES

    def _why_not_started(self) -> str:
        if self._is_disk_full():
            return f"The disk that holds {self.folder} is full. Free some space and start again."
        cause = why_it_ended(self._child.returncode if self._child else 0, self.log_file)
        return f"The embedded store in {self.folder} did not start; see server.log there. {cause}"

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One command at a time arrives, leaves, or starts the server."""
        with self._open_lock("turn") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield

    def _open_lock(self, name: str) -> IO[bytes]:
        descriptor = os.open(self.folder / f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)
        return os.fdopen(descriptor, "rb")

    @contextmanager
    def _folder_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(
                f"The store can't use {error.filename or self.folder}: {error.strerror}. "
                "Mend that, or set CAIRN_HOME to a folder that you can write to."
            ) from None


def _try_lock(file: IO[bytes], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise SetupError(f"{folder} belongs to another user. Run as them, or change CAIRN_HOME.")
    if stat.S_IMODE(folder.stat().st_mode) != 0o700:
        folder.chmod(0o700)
