"""Whether one long message holds up the rest, with the real models and workers in one process.

Each text of shapes.py is overheard at two sizes, to see how its cost grows. Then it is asked as a
question, told in a direct chat and edited during a pause, while short messages keep arriving.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from itertools import count, cycle
from pathlib import Path

from core import upkeep
from core.conversation import intake
from core.conversation.turn import respond
from core.model import limits
from core.model.records import Channel, ChannelKind, Message, Person
from core.services import Services
from core.store.directory import update_directory
from core.workspace import Workspace
from evals.retrieval.measuring import machine
from evals.retrieval.store import services_in
from evals.speed.shapes import SHAPES
from workers.running import workers_running

_ANA = Person("bench:ana", "Ana")
_CHANNEL = Channel("bench:eng", "eng", ChannelKind.PUBLIC)
_DIRECT = Channel("bench:ana-chat", "Ana", ChannelKind.DIRECT, (_ANA.id,))
_HEARTBEAT_S = 0.01
_BETWEEN_SHORT_S = 0.4
_SMALLER = 4
# Below this, growth is lost in the fixed costs.
_LEAST_TIMED_S = 0.25
_numbers = count()


@dataclass
class Trial:
    seconds: float = 0.0
    longest_block_s: float = 0.0
    # Of short statements, and of short questions.
    waits_s: tuple[list[float], list[float]] = field(default_factory=lambda: ([], []))


async def send(workspace: Workspace, text: str, where: Channel, *, addressed: bool) -> Message:
    """Returns when it has been answered, or read and indexed."""
    number = next(_numbers)
    # A minute apart, to stay under the limit on requests.
    at = 1_770_000_000.0 + 60 * number
    message = Message(f"bench:{number}", where.id, _ANA.id, _ANA.name, at, text)
    if await intake.receive(workspace, replace(message, addressed=addressed)):
        await respond(workspace, message.id)
    query = "MATCH (m:Message {id: $id}) RETURN coalesce(m.todo, m.unindexed)"
    while waiting := (await workspace.graph.read(query, id=message.id))[0][0]:
        if waiting == "parked":
            raise RuntimeError("A message could not be read.")
        await asyncio.sleep(0.02)
    return message


async def overheard(workspace: Workspace, text: str) -> None:
    await send(workspace, text, _CHANNEL, addressed=False)


async def in_every_way(workspace: Workspace, text: str) -> None:
    await send(workspace, f"{text[:-1]}?", _CHANNEL, addressed=True)
    told = await send(workspace, text, _DIRECT, addressed=True)
    await send(workspace, "pause", _DIRECT, addressed=True)
    middle = len(text) // 2
    await intake.edit(workspace, replace(told, text=text[middle:] + text[:middle], edited_at=1.0))


async def _watch_loop(trial: Trial) -> None:
    while True:
        started = time.perf_counter()
        await asyncio.sleep(_HEARTBEAT_S)
        late_s = time.perf_counter() - started - _HEARTBEAT_S
        trial.longest_block_s = max(trial.longest_block_s, late_s)


async def _chat(trial: Trial, own: Workspace, other: Workspace, done: asyncio.Event) -> None:
    """Statements in the same chat and in another workspace, and questions in both."""
    for workspace, asks in cycle([(own, False), (other, True), (other, False), (own, True)]):
        await asyncio.sleep(_BETWEEN_SHORT_S)
        if done.is_set() and all(trial.waits_s):
            return
        text = "Who owns Harbour?" if asks else f"Harbour is on version 2.{next(_numbers)}."
        started = time.perf_counter()
        await send(workspace, text, _DIRECT, addressed=True)
        trial.waits_s[asks].append(time.perf_counter() - started)


async def _new_workspace(services: Services) -> Workspace:
    workspace = await services.workspace(f"bench-{next(_numbers)}")
    await update_directory(workspace, people=[_ANA], channels=[_CHANNEL, _DIRECT])
    await send(workspace, "Marta owns Harbour.", _CHANNEL, addressed=False)
    return workspace


async def try_text(
    services: Services,
    text: str,
    way: Callable[[Workspace, str], Awaitable[None]],
    other: Workspace | None = None,
) -> Trial:
    """With `other`, short messages arrive meanwhile."""
    own, trial, done = await _new_workspace(services), Trial(), asyncio.Event()
    watching = asyncio.create_task(_watch_loop(trial))
    chatting = asyncio.create_task(_chat(trial, own, other, done) if other else asyncio.sleep(0))
    started = time.process_time()
    await way(own, text)
    await upkeep.settle(own)
    trial.seconds = time.process_time() - started
    done.set()
    await chatting
    watching.cancel()
    return trial


async def measure(characters: int, names: list[str]) -> dict[str, object]:
    shapes = {}
    with tempfile.TemporaryDirectory() as home:
        async with services_in(Path(home)) as services, workers_running(services):
            other = await _new_workspace(services)
            await send(other, "Why did the launch slip?", _CHANNEL, addressed=True)
            await try_text(services, SHAPES["a log"](1000), in_every_way, other)
            for name in names:
                # The sizes differ a little, and with them the words, so that no cache helps.
                small = await try_text(services, SHAPES[name](characters // _SMALLER), overheard)
                large = await try_text(services, SHAPES[name](characters), overheard)
                busy = await try_text(services, SHAPES[name](characters - 1), in_every_way, other)
                shapes[name] = {
                    "cpu_s": round(large.seconds, 2),
                    "growth": round(large.seconds / max(small.seconds, _LEAST_TIMED_S), 1),
                    "statement_ms": round(1000 * max(busy.waits_s[0])),
                    "question_ms": round(1000 * max(busy.waits_s[1])),
                    "block_ms": round(1000 * max(large.longest_block_s, busy.longest_block_s)),
                }
                print(name, shapes[name], file=sys.stderr)
    worst = {key: max(each[key] for each in shapes.values()) for key in shapes[names[0]]}
    return {"characters": characters, "worst": worst, "shapes": shapes, "machine": machine()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.stalling", description=__doc__)
    parser.add_argument("--characters", type=int, default=limits.MESSAGE_CHARACTERS)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="all by default")
    options = parser.parse_args()
    figures = asyncio.run(measure(options.characters, options.shape or list(SHAPES)))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
