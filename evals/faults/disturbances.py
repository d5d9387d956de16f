"""The faults, and the running installation that suffers them."""

import asyncio
import os
import random
import signal
import time
from collections import Counter
from dataclasses import dataclass
from itertools import cycle, islice

import redis

from core.store.coordination import LEASE_S
from evals.faults.cairn import ForkedCairn
from evals.faults.platforms import SlackTeam, TelegramTeam
from evals.faults.restarts import restart
from evals.installation import Installation, Process, until
from tests.fakes.anthropic import FakeAnthropic
from tests.processes import free_port

_READY = {"slack": "Slack connected", "telegram": "telegram started", "worker": "ready"}
_MODEL_TIMEOUT_S = 8
_EVENTS_SPOILED = 40
_MODEL_REPLIES = {
    "wrong shape": {"facts": [7]},
    "unknown message": {
        "facts": [
            dict.fromkeys(("subject", "subject_type", "relation", "object"), "x")
            | {"message": 999, "kind": "name", "flags": []}
        ]
    },
}


@dataclass(frozen=True)
class Fault:
    target: str
    # What `FakeSlack.fail`, `FakeTelegram.fail` or the model's script takes, or one of our own.
    kind: str | int

    def __str__(self) -> str:
        return f"{self.target}: {self.kind}"

    @property
    def may_repeat_a_send(self) -> bool:
        """The bot can't know whether a send that was cut short arrived."""
        return self.target != "worker" and self.kind in (
            "kill",
            "stop",
            "crash",
            "drop after",
            "lose",
        )


def _faults(target: str, *kinds: str | int) -> list[Fault]:
    return [Fault(target, kind) for kind in kinds]


KILLS = [Fault(target, "kill") for target in ("slack", "telegram", "worker", "store")]
BRIEF = [
    *KILLS,
    # A kill or a stop of the store is compared across. A crash comes in the middle of its writes.
    *_faults("store", "stop", "crash"),
    *_faults("slack", "reorder", "redeliver", 429, 500),
    *_faults("telegram", "reorder", "redeliver", 429, 500),
    *_faults("model", 429, 500, "malformed"),
]
# These cost a timeout, or are further forms of the above.
EVERY = [
    *BRIEF,
    *KILLS * 3,
    *_faults("slack", "reorder", "hang", "drop after", "disconnect"),
    *_faults("telegram", "reorder", "hang", "lose"),
    *_faults("model", "timeout", "truncated", "html", "drop", *_MODEL_REPLIES),
    Fault("worker", "freeze"),
]


def choose_faults(kinds: list[Fault], count: int, seed: int) -> list[Fault]:
    """Every kind comes up before any comes up again."""
    chosen = list(islice(cycle(kinds), count))
    random.Random(seed).shuffle(chosen)
    return chosen


class Deployment:
    """Two workers, two Slack adapters and a Telegram adapter, under a supervisor.

    With `webhooks`, both platforms post over HTTP, and Slack to one adapter.
    """

    def __init__(
        self,
        installed: Installation,
        slack: SlackTeam,
        telegram: TelegramTeam,
        model: FakeAnthropic,
        *,
        webhooks: bool,
    ) -> None:
        self._installed, self._model = installed, model
        self._slack, self._telegram = slack, telegram
        self._chance = slack.post.chance
        # Processes that ended by themselves, each with the end of its log.
        self.exits: list[str] = []
        self.changed_by_restarts: list[str] = []
        self._thaws_at = 0.0
        self._injected: Counter[str] = Counter()
        variables = {"CAIRN_MODEL_TIMEOUT_S": str(_MODEL_TIMEOUT_S)} | model.environment
        variables |= slack.environment(free_port() if webhooks else None) | telegram.environment
        if webhooks:
            port = free_port()
            variables |= {
                "TELEGRAM_WEBHOOK_URL": f"http://127.0.0.1:{port}/telegram",
                "TELEGRAM_WEBHOOK_PORT": str(port),
                "TELEGRAM_WEBHOOK_SECRET": "fake-secret",
            }
        self._processes = {
            role: [
                installed.start(f"{role}-{n}", [role], variables, ForkedCairn) for n in range(many)
            ]
            for role, many in {"worker": 2, "slack": 1 if webhooks else 2, "telegram": 1}.items()
        }

    async def supervise(self) -> None:
        while True:
            for process in self._installed.processes:
                if not process.running:
                    self.exits.append(f"{process.name}: {process.log.read_text()[-300:].strip()}")
                    process.start()
            await asyncio.sleep(1)

    async def ready(self, *roles: str) -> None:
        """Wait until these are at work: killing a process that is still starting tests little."""
        for role in roles or _READY:
            await until(lambda role=role: role not in _READY or self._at_work(role), 600)

    async def inject(self, fault: Fault) -> None:
        target, kind = fault.target, fault.kind
        self._injected[str(fault)] += 1
        team = self._slack if target == "slack" else self._telegram
        if target == "store" and kind != "crash":
            # A frozen worker that woke meanwhile would write between the two looks at the graph.
            await asyncio.sleep(self._thaws_at - time.monotonic())
            self.changed_by_restarts += await restart(self._installed, clean=kind == "stop")
        elif target == "store":
            await until(self._installed.server.pid)
            os.kill(self._installed.server.pid(), signal.SIGKILL)
        elif kind in ("kill", "freeze"):
            await self.ready(target)
            await self._strike(self._chance.choice(self._at_work(target)), kind)
        elif target == "model":
            self._model.script.append(_MODEL_REPLIES.get(kind, kind))
        elif kind in ("reorder", "redeliver"):
            team.post.to_spoil[kind] += _EVENTS_SPOILED
        elif kind == "disconnect":
            await self._slack.disconnect(warn=False)
        elif target == "slack":
            for method in ("chat.postMessage", "*"):
                team.fail(method, kind)
        else:
            for method in ("sendMessage", "getUpdates"):
                team.fail(method, kind)

    def sabotage(self) -> None:
        """Stop the store writing its log, so that killing it loses what it acknowledges next."""
        with redis.Redis.from_url(self._installed.server.url) as client:
            client.config_set("appendonly", "no")

    def injected(self) -> dict[str, int]:
        """The faults that took effect: one that no request came to meet is not counted."""
        named = {str(reply): name for name, reply in _MODEL_REPLIES.items()}
        unmet = Counter(f"model: {named.get(str(step), step)}" for step in self._model.script)
        for target, queues in (
            ("slack", [self._slack.api.faults[m] for m in ("chat.postMessage", "*")]),
            ("telegram", [self._telegram._faults[m] for m in ("sendMessage", "getUpdates")]),
        ):
            one, other = (Counter(f"{target}: {kind}" for kind in queue) for queue in queues)
            unmet += one & other
        return dict(sorted((self._injected - unmet).items()))

    def _at_work(self, role: str) -> list[Process]:
        return [p for p in self._processes[role] if p.running and p.logged(_READY[role])]

    async def _strike(self, process: Process, kind: str) -> None:
        if kind == "kill":
            process.kill()
            process.start()
        else:
            # It wakes up believing that it holds leases which others have taken since.
            process.send(signal.SIGSTOP)
            asyncio.get_running_loop().call_later(1.5 * LEASE_S, process.send, signal.SIGCONT)
            self._thaws_at = time.monotonic() + 1.5 * LEASE_S + 0.1
