"""Requests as a workspace's past grows tenfold, with many audiences and with edits between them.

`python -m evals.speed.growth` prints ratios from one run. The workspaces take turns.
"""

import argparse
import asyncio
import gc
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

from core.conversation.item_evidence import items_for
from core.memory.evidence import gather
from core.memory.question_links import link_names
from core.model.arguments import Arguments
from core.model.clock import DAY_S
from core.model.records import ChannelKind, Message, Person
from core.reasoners.interface import Question
from core.schedule.check_ins import PatternCache, question_for
from core.services import Services
from core.store.changes import Changes
from core.tools import digest_text, events, tasks
from core.tools.request import Request
from core.workspace import Workspace
from evals.retrieval.corpora import team_chat
from evals.retrieval.measuring import Stopwatch, machine, peak_mb
from evals.retrieval.store import services_in
from evals.speed.retrieval import BlendingEmbedder
from evals.speed.team_history import NOW, PEOPLE, History, channels, fill

_REQUESTS_PER_EDIT = 10
_STARTS = 5


async def _question(request: Request) -> object:
    found = await gather(request)
    asked = Question(
        request.workspace.name, request.message.text, request.person.name, NOW, request.zone
    )
    return items_for(request.view, asked, found.messages)


async def _digest(request: Request) -> object:
    person = request.person.id if request.channel.kind is ChannelKind.DIRECT else ""
    reader = digest_text.Reader(request.audience, request.channel.id, person, "UTC", bool(person))
    return await digest_text.compose(request.workspace, reader, NOW - DAY_S, NOW)


async def _check_in(request: Request) -> object:
    patterns = PatternCache(request.workspace, NOW, "UTC")
    return await question_for(request.workspace, request.person, patterns, NOW)


REQUESTS: dict[str, Callable[[Request], Awaitable[object]]] = {
    "question": _question,
    "mine": lambda request: tasks.mine.run(request, Arguments()),
    "due": lambda request: tasks.due.run(request, tasks.DueArguments()),
    "blocked": lambda request: tasks.blocked.run(request, Arguments()),
    "agenda": lambda request: events.agenda.run(request, events.AgendaArguments()),
    "digest": _digest,
    "check_in": _check_in,
}


async def _request(workspace: Workspace, person: Person, channel: str, text: str) -> Request:
    await workspace.sync()
    message = Message("eval:request", channel, person.id, person.name, NOW, text)
    audience, place = workspace.directory.of_channel(channel), workspace.directory.channels[channel]
    return Request(workspace, message, person, place, audience, Changes())


async def _edit(writer: Workspace, history: History, number: int) -> None:
    """From another process's handle, so that the one that is timed pays for catching up."""
    message, claims = history.editable[number * 7 % len(history.editable)]
    async with writer.writing() as changes:
        changes.claims[message.id] = [replace(claim, learned_at=time.time()) for claim in claims]


async def _meet_everyone(workspace: Workspace) -> None:
    """A process counts the uses of a person's name once. `measure_starts` includes that."""
    for person in PEOPLE:
        request = await _request(workspace, person, f"{person.id}-chat", "")
        request.own_entity()
        request.view.entities.named(person.name)


async def measure_requests(
    services: Services, histories: dict[int, History], rounds: int
) -> dict[int, dict[str, dict[str, float]]]:
    chance, people = random.Random(2), {person.id: person for person in PEOPLE}
    places = [channel for channel in channels() if channel.members]
    readers, writers = ({n: Workspace(services, str(n)) for n in histories} for _ in "rw")
    times: dict[tuple[int, str], Stopwatch] = defaultdict(Stopwatch)
    for reader in readers.values():
        await _meet_everyone(reader)
    for number, name in enumerate([*REQUESTS] * (rounds + 1)):
        place, share = chance.choice(places), chance.random()
        person = people[chance.choice(place.members)]
        for size, history in histories.items():
            if number % _REQUESTS_PER_EDIT == 0:
                await _edit(writers[size], history, number)
            question = history.questions[int(share * len(history.questions))]
            # The first round only warms up.
            async with (times[size, name] if number >= len(REQUESTS) else Stopwatch()).lap(
                services
            ):
                await REQUESTS[name](await _request(readers[size], person, place.id, question))
    return {size: {name: times[size, name].summary() for name in REQUESTS} for size in histories}


def measure_starts(home: Path, sizes: list[int]) -> dict[int, dict[str, float]]:
    found: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for size in sizes * _STARTS:
        command = [sys.executable, "-m", __spec__.name, "--start", str(home), str(size)]
        began = time.perf_counter()
        peak = float(subprocess.check_output(command))
        found[size].append((time.perf_counter() - began, peak))
    return {
        size: {"s": round(median(s for s, _ in runs), 2), "mb": round(median(m for _, m in runs))}
        for size, runs in found.items()
    }


async def start(home: Path, workspace_name: str) -> None:
    """A new process links a name and serves two lists. No model is loaded to hide its growth."""
    async with services_in(home) as services:
        workspace, person = await services.workspace(workspace_name), PEOPLE[0]
        request = await _request(workspace, person, f"{person.id}-chat", "")
        link_names(request.memory, f"What is {person.name} doing?")
        for name in ("mine", "due"):
            await REQUESTS[name](request)
    print(peak_mb())


async def measure(claims: int, rounds: int) -> dict[str, object]:
    sizes = sorted({min(claims, 2000), max(2000, claims // 10), claims})
    small, large = sizes[-2:] if len(sizes) > 1 else sizes * 2
    with tempfile.TemporaryDirectory() as home:
        async with services_in(Path(home)) as services:
            real, histories, stored = services.embedder, {}, {}
            services.embedder = BlendingEmbedder(
                real, [turn.text for corpus in team_chat() for turn in corpus.turns][::8]
            )
            for size in sizes:
                before = (await services.connections.redis.info("memory"))["used_memory"]
                histories[size] = await fill(Workspace(services, str(size)), size)
                after = (await services.connections.redis.info("memory"))["used_memory"]
                stored[size] = (after - before) // histories[size].messages
            services.embedder = real
            # As `cairn run` does once its models are loaded.
            gc.freeze()
            times = await measure_requests(services, histories, rounds)
            starts = await asyncio.to_thread(measure_starts, Path(home), [small, large])
    return {
        "sizes": [
            {"claims": n, "messages": histories[n].messages, "bytes_per_message": stored[n]}
            | {"start": starts.get(n), **times[n]}
            for n in sizes
        ],
        "p95_large_over_small": {
            name: {
                clock: round(times[large][name][key] / times[small][name][key], 2)
                for clock, key in (("wall", "p95_ms"), ("cpu", "p95_cpu_ms"))
            }
            for name in REQUESTS
        },
        "start_large_over_small": {
            key: round(starts[large][key] / starts[small][key], 2) for key in ("s", "mb")
        },
        "machine": machine(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.growth", description=__doc__)
    parser.add_argument("--claims", type=int, default=200_000, help="in the largest workspace")
    parser.add_argument("--rounds", type=int, default=150, help="of every kind of request")
    parser.add_argument("--start", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.start:
        asyncio.run(start(Path(options.start[0]), options.start[1]))
    else:
        print(json.dumps(asyncio.run(measure(options.claims, options.rounds)), indent=2))


if __name__ == "__main__":
    main()
