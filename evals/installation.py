"""A throwaway installation: real `cairn` processes round a store of their own."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from core.runtime.settings import Settings
from core.services import Services, open_services
from infra.store.embedded import EmbeddedServer

ROOT = Path(__file__).parents[1]
CAIRN = (sys.executable, "-m", "infra.cli")
_OPERATORS_OWN = ("CAIRN_", "SLACK_", "TELEGRAM_", "ANTHROPIC_", "OPENAI_")
_START_S = 600
_STOP_S = 15


async def until(condition: Callable[[], object], timeout_s: float | None = None) -> None:
    async with asyncio.timeout(timeout_s):
        while not condition():
            await asyncio.sleep(0.05)


def spawn(command: Sequence[str], log: Path, environment: Mapping[str, str]) -> subprocess.Popen:
    with log.open("a") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
            # Where there is no `.env`.
            cwd=log.parent,
        )


class Process:
    """A command that can be killed and started again. `log` is that of its latest start."""

    def __init__(self, stem: Path, launch: Callable[[Path], subprocess.Popen]) -> None:
        self.name, self._starts = stem.name, 0
        self._stem, self._launch = stem, launch
        self.start()

    def start(self) -> None:
        self._starts += 1
        self.log = self._stem.with_suffix(f".{self._starts}.log")
        self.log.write_text("")
        self._child = self._launch(self.log)
        self.pid = self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def logged(self, event: str) -> int:
        return self.log.read_text().count(f'"event": {json.dumps(event)}')

    def require_running(self) -> None:
        if not self.running:
            raise RuntimeError(f"{self.name} has ended:\n{self.log.read_text()[-2000:]}")

    async def wait_for(self, event: str, times: int = 1) -> None:
        await until(lambda: self.logged(event) >= times or self.require_running(), _START_S)

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self._child.wait()

    async def stop(self) -> None:
        self.send(signal.SIGCONT)
        self.send(signal.SIGTERM)
        with suppress(TimeoutError):
            await until(lambda: not self.running, _STOP_S)
        self.kill()


class Installation:
    def __init__(self, folder: Path, server: EmbeddedServer, services: Services) -> None:
        self.folder, self.server, self.services = folder, server, services
        self.processes: list[Process] = []

    def start(
        self,
        name: str,
        command: Sequence[str],
        variables: Mapping[str, str],
        launch: Callable[..., subprocess.Popen] = spawn,
    ) -> Process:
        """No token, key or store of the operator's own reaches it."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_OPERATORS_OWN)}
        environment |= {
            "CAIRN_HOME": str(self.services.settings.home),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
        }
        environment |= variables
        process = Process(self.folder / name, lambda log: launch(command, log, environment))
        self.processes.append(process)
        return process

    async def settle(self, patience_s: float = 120) -> None:
        """Wait, without helping, until no work waits. Fails once that has stopped changing."""
        names, last, changed_at = await self.services.connections.workspaces(), None, 0.0
        while True:
            backlogs = [await self.services.handle(name).messages.backlog() for name in names]
            if not any(each.unread or each.unindexed or each.unanswered for each in backlogs):
                return
            if backlogs != last:
                last, changed_at = backlogs, time.monotonic()
            elif time.monotonic() - changed_at > patience_s:
                raise TimeoutError(f"The workers have stalled, at {backlogs}.")
            await asyncio.sleep(0.2)


@asynccontextmanager
async def installation(logs: Path | None = None) -> AsyncIterator[Installation]:
    """Its `services` are for looking on. With `logs`, the processes' logs are kept there."""
    with tempfile.TemporaryDirectory(prefix="cairn-") as name:
        home, folder = Path(name) / "home", (logs or Path(name)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        server = EmbeddedServer(home)
        own = {"graph_url": server.url, "redis_url": server.url, "reasoner": "local"}
        settings = Settings(home=home, workspace="default", **own)
        with server.in_use():
            async with open_services(settings) as services:
                running = Installation(folder, server, services)
                try:
                    yield running
                finally:
                    await asyncio.gather(*(process.stop() for process in running.processes))
