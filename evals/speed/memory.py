"""The peak memory of `cairn run` and its store, with both bots and the local reasoner in use.

`python -m evals.speed.memory` prints it. It reads /proc, so it needs Linux.
"""

import argparse
import asyncio
import json
import re
from pathlib import Path

from core.model import limits
from core.privacy.admission import issue_pairing_code
from core.services import Services
from core.store.changes import Changes
from core.store.messages import Progress
from evals.installation import CAIRN, Installation, installation, until
from evals.retrieval.corpora import Corpus, team_chat
from evals.retrieval.measuring import machine
from evals.retrieval.store import message_of
from evals.speed.retrieval import BlendingEmbedder, fill, invent_history
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_api import BOT
from tests.fakes.telegram import FakeTelegram

_COMMANDS = ("help", "pending", "what changed")
_REPLY_S = 600


async def measure(history: int = 10_000, dialogues: int = 8) -> dict[str, object]:
    """`history` is what the workspace holds already. The dialogues go to each platform in turn."""
    corpora = team_chat()
    chat = [turn.text for corpus in corpora for turn in corpus.turns]
    async with FakeSlack() as slack, FakeTelegram() as telegram, installation() as installed:
        slack.ack_timeout_s = _REPLY_S
        project = await _fill(installed.services, history, chat)
        rooms = [_SlackRoom(slack, number) for number in range(dialogues)]
        bot = installed.start("run", [*CAIRN, "run"], slack.environment() | telegram.environment)
        for event in ("Slack connected", "telegram started", "ready"):
            await bot.wait_for(event)
        at_start = _megabytes(bot.pid, "VmRSS")
        owner = telegram.user("Owner")
        telegram.say(owner, await issue_pairing_code(await installed.services.workspace()))
        rooms[1::2] = [_TelegramRoom(telegram, owner) for _ in rooms[1::2]]

        await asyncio.gather(
            *(_talk(room, c, installed) for room, c in zip(rooms, corpora, strict=False))
        )
        longest = " ".join(chat)[: limits.MESSAGE_CHARACTERS].replace("&", "+")
        await rooms[0].say("Ana", re.sub("[<>]", "", longest))
        for command in (*_COMMANDS, f"map {project}"):
            await rooms[0].ask(command)
        await installed.settle(_REPLY_S)

        bot.require_running()
        peaks = {"cairn": bot.pid, "store": installed.server.pid()}
        peaks = {name: _megabytes(pid, "VmHWM") for name, pid in peaks.items()}
        return {
            "history": history,
            "messages": sum(len(corpus.turns) for corpus in corpora[:dialogues]),
            "questions": sum(len(corpus.questions) for corpus in corpora[:dialogues]),
            "cairn_at_start_mb": at_start,
            "cairn_at_end_mb": _megabytes(bot.pid, "VmRSS"),
            "peak_mb": peaks | {"together": sum(peaks.values())},
            "machine": machine(),
        }


class _SlackRoom:
    def __init__(self, slack: FakeSlack, number: int) -> None:
        self._slack, self._channel = slack, slack.add_channel(f"room{number}", [])

    async def say(self, speaker: str, text: str) -> dict:
        user = self._slack.add_user(speaker, "U" + re.sub("[^A-Z]", "", speaker.upper()))
        self._slack.conversations[self._channel].members.add(user)
        return await self._slack.say(user, self._channel, text)

    async def ask(self, text: str) -> None:
        files, ts = len(self._slack.files), (await self.say("Asker", f"<@{BOT}> {text}"))["ts"]

        def answered() -> bool:
            replies = (post for post in self._slack.posts if post.get("thread_ts") == ts)
            return any(replies) or len(self._slack.files) > files

        await until(answered, _REPLY_S)


class _TelegramRoom:
    def __init__(self, telegram: FakeTelegram, owner: dict) -> None:
        self._telegram, self._people = telegram, {"Asker": owner}
        self._group = telegram.group("Room", [owner])
        telegram.set_bot(owner, self._group)

    async def say(self, speaker: str, text: str) -> dict:
        if speaker not in self._people:
            self._people[speaker] = self._telegram.user(speaker)
            self._group.members.add(self._people[speaker]["id"])
        message = self._telegram.say(self._people[speaker], text, self._group)
        await until(lambda: not self._telegram.pending, _REPLY_S)
        return message

    async def ask(self, text: str) -> None:
        place = self._group.id, (await self.say("Asker", f"@cairn_bot {text}"))["message_id"]
        await until(lambda: any((s.chat, s.quoted) == place for s in self._telegram.sent), _REPLY_S)


async def _talk(room: _SlackRoom | _TelegramRoom, corpus: Corpus, installed: Installation) -> None:
    for turn in corpus.turns:
        await room.say(turn.speaker, turn.text)
    await installed.settle(_REPLY_S)
    for question in corpus.questions:
        await room.ask(question.text)


async def _fill(services: Services, size: int, chat: list[str]) -> str:
    """Gives the name of a project that has facts."""
    workspace, history = await services.workspace(), invent_history(size, chat)
    services.embedder = BlendingEmbedder(services.embedder, chat[::40])
    await fill(workspace, history)
    for start in range(0, size, 500):
        ids = (message_of(turn).id for turn in history.turns[start : start + 500])
        await workspace.commit(Changes(progress=dict.fromkeys(ids, Progress.read())))
    return next(iter(history.facts.values()))[0]


def _megabytes(pid: int, field: str) -> int:
    """In millions of bytes, with the pages of shared libraries and mapped weights."""
    kibibytes = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return round(int(kibibytes) * 1024 / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.memory", description=__doc__)
    parser.add_argument("--history", type=int, default=10_000, help="messages stored beforehand")
    parser.add_argument("--dialogues", type=int, default=8, help="dialogues to play, at least 2")
    print(json.dumps(asyncio.run(measure(**vars(parser.parse_args()))), indent=2))


if __name__ == "__main__":
    main()
