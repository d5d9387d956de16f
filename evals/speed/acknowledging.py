"""How long Slack waits for an acknowledgement from `cairn run`, while `cairn import` runs.

`python -m evals.speed.acknowledging` prints the percentiles. Both use the real models. Events go at
a fixed rate whatever the bot does, and each wait counts from when its event was due.
"""

import argparse
import asyncio
import json
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Iterator
from pathlib import Path

import numpy as np

from core.store.messages import Lane
from evals.installation import CAIRN, installation
from evals.retrieval.corpora import team_chat
from evals.retrieval.measuring import machine
from evals.speed.importing import write_slack
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_api import BOT

SLACK_ALLOWS_MS = 3000
_PEOPLE, _CHANNELS = 40, 10
_SHARES = {"message": 92, "edit": 5, "deletion": 2, "question": 1}


async def measure(
    seconds: float = 60, rate: float = 50, imported: int = 20_000, logs: Path | None = None
) -> dict[str, object]:
    corpora = team_chat()
    texts = [turn.text for corpus in corpora for turn in corpus.turns]
    questions = [question.text for corpus in corpora for question in corpus.questions]
    async with FakeSlack() as slack, installation(logs) as installed:
        people = [slack.add_user(f"Person{n}") for n in range(_PEOPLE)]
        rooms = [slack.add_channel(f"live{n}", people) for n in range(_CHANNELS)]
        export = write_slack(installed.folder / "export.zip", texts, range(imported))
        workspace = await installed.services.workspace()
        bot = installed.start("run", [*CAIRN, "run"], slack.environment())
        for event in ("Slack connected", "ready"):
            await bot.wait_for(event)
        importer = installed.start("import", [*CAIRN, "import", "--yes", str(export)], {})
        while not (await workspace.messages.backlog()).waiting(Lane.IMPORT):
            importer.require_running()
            await asyncio.sleep(0.1)

        events = _events(slack, people, rooms, texts, questions)
        waits_ms = await _send(events, int(seconds * rate), rate)
        for process in (bot, importer):
            process.require_running()
        backlog = await workspace.messages.backlog()
    every = [wait for each in waits_ms.values() for wait in each]
    figures = _percentiles(every)
    return {
        "events_per_s": rate,
        **figures,
        "p99_over_allowed": round(figures["p99_ms"] / SLACK_ALLOWS_MS, 3),
        "by_kind": {kind: _percentiles(each) for kind, each in waits_ms.items()},
        "never_acknowledged": len(slack.unacknowledged),
        "import": {"messages": imported, "left_to_index": backlog.unindexed.get(Lane.IMPORT, 0)},
        "machine": machine(),
    }


def _events(
    slack: FakeSlack, people: list[str], rooms: list[str], texts: list[str], questions: list[str]
) -> Iterator[tuple[str, Awaitable[object]]]:
    """Each ends once it is acknowledged."""
    chance, said = random.Random(0), []

    async def say(text: str) -> None:
        said.append(await slack.say(chance.choice(people), chance.choice(rooms), text))

    while True:
        [kind] = chance.choices(list(_SHARES), list(_SHARES.values())) if said else ["message"]
        if kind == "message":
            yield kind, say(chance.choice(texts))
        elif kind == "question":
            question = f"<@{BOT}> {chance.choice(questions)}"
            yield kind, slack.say(chance.choice(people), chance.choice(rooms), question)
        else:
            earlier = said.pop(chance.randrange(len(said)))
            reworded = f"{earlier['text']} (I think)"
            yield kind, slack.edit(earlier, reworded) if kind == "edit" else slack.delete(earlier)


async def _send(
    events: Iterator[tuple[str, Awaitable[object]]], count: int, rate: float
) -> dict[str, list[float]]:
    waits_ms: dict[str, list[float]] = defaultdict(list)

    async def timed(due: float, kind: str, event: Awaitable[object]) -> None:
        await event
        waits_ms[kind].append(1000 * (time.monotonic() - due))

    started = time.monotonic()
    async with asyncio.TaskGroup() as group:
        for due in started + np.arange(count) / rate:
            await asyncio.sleep(due - time.monotonic())
            group.create_task(timed(due, *next(events)))
    return waits_ms


def _percentiles(waits_ms: list[float]) -> dict[str, float]:
    marks = {"median_ms": 50, "p99_ms": 99, "longest_ms": 100}
    found = {name: round(float(np.percentile(waits_ms, mark))) for name, mark in marks.items()}
    return {"events": len(waits_ms), **found}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m evals.speed.acknowledging", description=__doc__
    )
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rate", type=float, default=50, help="events a second")
    parser.add_argument("--imported", type=int, default=20_000, help="messages in the export")
    parser.add_argument("--logs", type=Path, help="keep the processes' logs in this folder")
    print(json.dumps(asyncio.run(measure(**vars(parser.parse_args()))), indent=2))


if __name__ == "__main__":
    main()
