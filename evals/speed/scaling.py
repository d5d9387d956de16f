"""Four workers against one, started by `honcho start` from the Procfile, with a slow model.

`python -m evals.speed.scaling` prints the ratio from one run. The model is the fake Anthropic.
"""

import argparse
import asyncio
import json
import sys
import time

from core import upkeep
from core.conversation import intake
from core.learning.batches import BATCH_MESSAGES
from core.learning.consolidation import EXTRACTION
from core.model.records import Channel, ChannelKind, Message, Person
from core.store.directory import update_directory
from core.workspace import Workspace
from evals.installation import ROOT, installation
from evals.retrieval.measuring import machine
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.processes import free_port

_WORKSPACES, _CHANNELS = 8, 4
_START = 1_770_000_000.0


class _SlowModel(FakeAnthropic):
    def __init__(self, reply_s: float) -> None:
        super().__init__()
        self._reply_s = reply_s

    def completion(self, *arguments: object) -> object:
        time.sleep(self._reply_s)
        return super().completion(*arguments)


async def measure(batches: int = 2, reply_s: float = 6.0) -> dict[str, object]:
    """`batches` wait in each channel, and the model takes `reply_s` over each."""
    one, four = [await _time_workers(workers, batches, reply_s) for workers in (1, 4)]
    return {
        "workspaces": _WORKSPACES,
        "model_reply_s": reply_s,
        "one_worker": one,
        "four_workers": four,
        "speed_up": round(one["seconds"] / four["seconds"], 2),
        "machine": machine(),
    }


async def _time_workers(workers: int, batches: int, reply_s: float) -> dict[str, float]:
    with _SlowModel(reply_s) as model:
        async with FakeSlack() as slack, FakeTelegram() as telegram, installation() as installed:
            services, url = installed.services, installed.server.url
            workspaces = [await services.workspace(f"team-{n}") for n in range(_WORKSPACES)]
            for workspace in workspaces:
                await workspace.coordination.pause(EXTRACTION, 3600)
                await _store_backlog(workspace, batches * BATCH_MESSAGES)
            variables = model.environment | slack.environment() | telegram.environment
            variables |= {"CAIRN_GRAPH_URL": url, "CAIRN_REDIS_URL": url, "PORT": str(free_port())}
            command = [sys.executable, "-m", "honcho", "-f", str(ROOT / "Procfile"), "start"]
            honcho = installed.start("honcho", [*command, "-c", f"worker={workers}"], variables)
            await honcho.wait_for("ready", times=workers + 2)
            for event in ("Slack connected", "telegram started"):
                await honcho.wait_for(event)
            # Embedding is bound by this machine's cores, however many workers share them.
            for workspace in workspaces:
                while (await workspace.messages.backlog()).unindexed:
                    honcho.require_running()
                    await asyncio.sleep(0.2)

            started = time.monotonic()
            for workspace in workspaces:
                await workspace.coordination.resume(EXTRACTION)
                await upkeep.sweep(workspace)
            await installed.settle()
            seconds = time.monotonic() - started
            messages = _WORKSPACES * _CHANNELS * batches * BATCH_MESSAGES
            if (facts := sum([await _count_facts(each) for each in workspaces])) != messages // 4:
                raise RuntimeError(f"{messages:,} messages gave {facts:,} facts, not one in four.")
            calls = len(model.requests)
    return {"messages": messages, "facts": facts, "calls": calls, "seconds": round(seconds, 1)}


async def _store_backlog(workspace: Workspace, per_channel: int) -> None:
    """Live messages, of which every fourth states a fact."""
    person = Person("eval:ana", "Ana")
    channels = [Channel(f"eval:{n}", f"room-{n}", ChannelKind.PUBLIC) for n in range(_CHANNELS)]
    await update_directory(workspace, people=[person], channels=channels)
    for number in range(_CHANNELS * per_channel):
        name = f"Ticket {number}"
        text = f"Notes on {name} are in the folder" if number % 4 else f"{name} | status | late"
        channel, at = channels[number // per_channel].id, _START + number
        message = Message(f"eval:m{number}", channel, person.id, person.name, at, text)
        await intake.receive(workspace, message)


async def _count_facts(workspace: Workspace) -> int:
    await workspace.sync()
    return len(workspace.ledger.index.claimed("message"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.scaling", description=__doc__)
    parser.add_argument("--batches", type=int, default=2, help="waiting in each channel")
    parser.add_argument("--reply-s", type=float, default=6.0, help="the model's time for a batch")
    options = parser.parse_args()
    print(json.dumps(asyncio.run(measure(options.batches, options.reply_s)), indent=2))


if __name__ == "__main__":
    main()
