"""What consolidating a message costs in a large workspace, and in a slot with a long history.

`python -m evals.speed.consolidation` prints each against a new workspace, from one run. The three
take turns. `rules` is the same work less the reasoner, whose cost would hide growth in the rest.
"""

import argparse
import asyncio
import json
import tempfile
from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from core.conversation import intake
from core.learning.consolidation import commit_statements, consolidate
from core.learning.validation import Validated
from core.model.records import Channel, ChannelKind, Person, Statement, Term, TermKind
from core.reasoners.interface import ExtractionRequest
from core.services import Services
from core.store.directory import update_directory
from core.store.messages import Lane
from core.workspace import Workspace
from evals.retrieval.corpora import Turn, team_chat
from evals.retrieval.measuring import Stopwatch, machine
from evals.retrieval.store import message_of, services_in, store_turns
from evals.speed.retrieval import BlendingEmbedder, fill, invent_history

_NOW = 1_770_000_000.0
_CHANNEL = "channel-0"
_SUBJECT = "Harbour rollout"


class _TimedExtraction:
    """Stands in for the reasoner, to tell its share of the time."""

    def __init__(self, services: Services) -> None:
        self.watch = Stopwatch()
        self._services, self._reasoner = services, services.reasoner
        self.gathering_s = 0.0

    async def extract(self, request: ExtractionRequest) -> list[Statement]:
        async with self.watch.lap(self._services):
            return await self._reasoner.extract(request)


async def measure_consolidation(
    services: Services, large: Workspace, changes: int = 1000, rounds: int = 40
) -> dict[str, object]:
    """Every timed message moves one deadline. `large` is filled already."""
    churned = await services.workspace("churned")
    await _move_deadline_often(churned, changes)
    workspaces = {"new": await services.workspace("new"), "large": large, "churned": churned}
    reasoner, timed = services.reasoner, _TimedExtraction(services)
    whole: dict[str, Stopwatch] = defaultdict(Stopwatch)
    rules: dict[str, Stopwatch] = defaultdict(Stopwatch)
    services.reasoner = timed
    try:
        for number in range(rounds + 1):
            for place, (name, workspace) in enumerate(workspaces.items()):
                # No two texts are alike, since the local reasoner remembers what it has read.
                turn = _turn(changes + number * len(workspaces) + place)
                watch = whole[name] if number else Stopwatch()
                await _consolidate_one(workspace, turn, watch)
                if number:
                    rules[name].wall_s.append(watch.wall_s[-1] - timed.watch.wall_s[-1])
                    rules[name].cpu_s.append(watch.cpu_s[-1] - timed.watch.cpu_s[-1])
    finally:
        services.reasoner = reasoner
    return {
        "changes": changes,
        "new": {"whole": whole["new"].summary(), "rules": rules["new"].summary()},
        **{
            f"{name}_over_new": {"whole": _ratios(whole, name), "rules": _ratios(rules, name)}
            for name in ("large", "churned")
        },
    }


async def _consolidate_one(workspace: Workspace, turn: Turn, watch: Stopwatch) -> None:
    message = message_of(turn)
    channel = Channel(message.channel, turn.channel, ChannelKind.PUBLIC)
    person = Person(message.author, turn.speaker)
    await update_directory(workspace, people=[person], channels=[channel])
    await intake.receive(workspace, message)
    async with watch.lap(workspace.services):
        await consolidate(workspace, Lane.LIVE, message.channel)
    if not workspace.view_from(message.channel).facts_from(message.id):
        raise RuntimeError(f"No fact came of “{turn.text}”, so there was nothing to time.")


async def _move_deadline_often(workspace: Workspace, changes: int) -> None:
    turns = [_turn(number) for number in range(changes)]
    await store_turns(workspace, turns)
    days = {message_of(turn).id: _day(number) for number, turn in enumerate(turns)}
    moved = Statement("", Term(_SUBJECT), "deadline", Term(""), change=True)
    while batch := await workspace.messages.unread(Lane.IMPORT, message_of(turns[0]).channel, 20):
        statements = {
            id_: [replace(moved, message_id=id_, object=Term(str(days[id_]), TermKind.DATE))]
            for id_ in (stored.message.id for stored in batch)
        }
        await commit_statements(workspace, batch, Validated(statements), quiet=True)


def _day(number: int) -> date:
    return date(2027, 1, 1) + timedelta(days=number)


def _turn(number: int) -> Turn:
    day = _day(number)
    text = f"The {_SUBJECT} is now due on {day.day} {day:%B %Y}."
    return Turn(f"move{number}", "Mover", _NOW + 600 * number, text, _CHANNEL)


def _ratios(watches: dict[str, Stopwatch], name: str) -> dict[str, float]:
    over, under = watches[name].summary(), watches["new"].summary()
    keys = {"wall": "median_ms", "cpu": "median_cpu_ms"}
    return {clock: round(over[key] / under[key], 2) for clock, key in keys.items()}


async def measure(messages: int = 100_000, changes: int = 1000) -> dict[str, object]:
    chat = [turn.text for corpus in team_chat() for turn in corpus.turns]
    with tempfile.TemporaryDirectory() as home:
        async with services_in(Path(home)) as services:
            real, large = services.embedder, await services.workspace("large")
            services.embedder = BlendingEmbedder(real, chat[::40])
            await fill(large, invent_history(messages, chat))
            services.embedder = real
            figures = await measure_consolidation(services, large, changes)
    return {"messages": messages, **figures, "machine": machine()}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m evals.speed.consolidation", description=__doc__
    )
    parser.add_argument("--messages", type=int, default=100_000, help="in the large workspace")
    parser.add_argument("--changes", type=int, default=1000, help="in the slot with a history")
    options = parser.parse_args()
    print(json.dumps(asyncio.run(measure(options.messages, options.changes)), indent=2))


if __name__ == "__main__":
    main()
