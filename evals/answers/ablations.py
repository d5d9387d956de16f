"""Play dialogue scripts once, and put each question to several strategies of recall."""

import asyncio
import json
from collections import Counter
from datetime import datetime
from pathlib import Path

from bots.console.jsonl import JsonConsole
from bots.console.session import Session, channel_id, console_id, plain_id
from core.conversation.once import answer_question
from core.memory.strategy import HYBRID, STRATEGIES, Strategy
from core.model.records import Message
from core.services import Services
from core.store.changes import Changes
from core.tools.request import Request
from evals import play

_ROWS = ("answers", "abstentions", "confidently_wrong", "leaks", "by_tag")


class ConsoleBot:
    """The scorer's blocking view of a console that runs on the event loop."""

    def __init__(self, console: JsonConsole) -> None:
        self._console = console
        self._loop = asyncio.get_running_loop()

    async def play(self, event: dict) -> list[dict]:
        return (await self._console.handle(json.dumps(event).encode()))[:-1]

    def send(self, event: dict) -> list[dict]:
        return asyncio.run_coroutine_threadsafe(self.play(event), self._loop).result()


async def measure(
    services: Services, scripts: list[Path], strategies: list[str], *, verbose: bool = False
) -> dict:
    """play.py's scores for each strategy. `hybrid` is the console's own reply."""
    bot = ConsoleBot(JsonConsole(services))
    counts: dict[str, Counter] = {name: Counter() for name in strategies}
    for script in scripts:
        steps = play.parse(script)
        for index, step in enumerate(steps):
            others = [n for n in strategies if STRATEGIES[n] != HYBRID and step.is_question]
            replies = {n: await answer_by(services, step.event, STRATEGIES[n]) for n in others}
            lines = await bot.play(step.event)
            if step.is_question:
                hidden = play.hidden_from(step.event, [s.event for s in steps[:index]])
                for name in strategies:
                    faults = play.score_request(
                        step, replies.get(name, lines), hidden, counts[name]
                    )
                    if verbose and faults:
                        print(name, step.where, step.event["text"], *faults, sep="\n    ")
            elif "text" in step.event:
                # Scoring a statement also presses the buttons that the script expects.
                await asyncio.to_thread(play.score_statement, bot, step, lines, Counter(), False)
    return {name: scores(count) for name, count in counts.items()}


async def answer_by(services: Services, event: dict, strategy: Strategy) -> list[dict]:
    """Nothing is stored, so the conversation goes on as if it had not been asked."""
    workspace = await services.workspace(event["workspace"])
    person = await Session(workspace, narrated=True).enter(event["channel"], event["user"])
    channel = workspace.directory.channels[channel_id(event["channel"], event["user"])]
    at = datetime.fromisoformat(event["at"]).timestamp()
    message = Message(
        console_id(event["id"]), channel.id, person.id, person.name, at, event["text"]
    )
    audience = workspace.directory.of_channel(channel.id)
    request = Request(workspace, message, person, channel, audience, Changes())
    reply = await answer_question(request, strategy)
    ids = {name: list(map(plain_id, reply.data[name])) for name in ("cites", "evidence")}
    return [{"type": "answer", "text": reply.text, **reply.data, **ids}]


def scores(count: Counter) -> dict:
    summary = play.summary(count)
    tags = ("answer multihop", "answer reference")
    asked = sum(count[tag] for tag in tags)
    indirect = sum(count[f"{tag} right"] for tag in tags) / asked if asked else 0.0
    return {
        "questions": count["answerable"] + count["abstain"],
        "multihop_and_reference": round(indirect, 3),
        **{row: summary[row] for row in _ROWS},
    }
