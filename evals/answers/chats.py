"""Read the model-written chats and questions in chats/, which the answer scorer is trained on.

    == NAME                        starts a chat; a name in `.md` is one of Grin's meeting notes
    @ 2026-03-02 09:00             sets the clock
    #eng Ana [label]: text         a message; `^label` replies in its thread, and `dm` is direct
    > first words                  stands for the message of the notes that starts so
      ? question => A; B / other   the message above answers it, with these values
      ? question ~> words          the same, where any reply with these words will do
    ? question                     nothing answers it

Every question is asked when its chat is over.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from evals.play import Step

FOLDER = Path(__file__).with_name("chats")
_MESSAGE = re.compile(r"(?:#([\w-]+)|dm) (\S+?)(?: \^(\w+))?(?: \[(\w+)\])?: (.+)")
_QUESTION = re.compile(r" *\? (.+?)(?: (=>|~>) (.+))?")
_QUOTE = re.compile(r"^\s*[-*] _([^_:]+):?_:? *(.+)", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]*)\]\((\S+?)\)")
# The questions were written with only the start of each meeting in sight.
_QUOTES_READ = 60
_START = datetime.fromisoformat("2026-01-05")


@dataclass(slots=True)
class Chat:
    name: str
    # Lines for `cairn chat --jsonl`.
    events: list[dict] = field(default_factory=list)
    # Each also expects a `source`: the id of the message that holds the answer, if any does.
    questions: list[Step] = field(default_factory=list)
    clock: datetime = _START

    @property
    def steps(self) -> list[Step]:
        return [*(Step(self.name, event) for event in self.events), *self.questions]

    def event(self, channel: str | None, user: str, text: str) -> dict:
        self.clock += timedelta(minutes=1)
        return {
            "workspace": self.name.removesuffix(".md"),
            "type": "message",
            "id": f"m{self.clock:%m%d%H%M}",
            "at": f"{self.clock.isoformat()}Z",
            "channel": channel,
            "user": user,
            "text": text,
            "to_bot": False,
        }


def read_chats(grin_notes: Path) -> Iterator[Chat]:
    for path in sorted(FOLDER.glob("*.txt")):
        for block in path.read_text("utf-8").split("== ")[1:]:
            name, *lines = filter(None, block.splitlines())
            chat = Chat(name)
            if name.endswith(".md"):
                _add_notes(chat, grin_notes / name)
            _add_lines(chat, lines)
            yield chat


def _add_notes(chat: Chat, path: Path) -> None:
    chat.clock = datetime.fromisoformat(f"{path.name[:8]}T15:00")
    for user, text in _QUOTE.findall(path.read_text("utf-8"))[:_QUOTES_READ]:
        chat.events.append(chat.event("meeting", user, _LINK.sub(r"\1 \2", text)))


def _add_lines(chat: Chat, lines: list[str]) -> None:
    labels: dict[str, str] = {}
    asked: list[tuple[str, dict[str, list[str]], str]] = []
    source = ""
    for line in lines:
        if line[0] == "@":
            chat.clock = datetime.fromisoformat(line[2:])
        elif line[0] == ">":
            source = next(e["id"] for e in chat.events if e["text"].startswith(line[2:]))
        elif question := _QUESTION.fullmatch(line):
            text, sign, wanted = question.groups()
            key = {"=>": "answer", "~>": "says", None: "unknown"}[sign]
            asked.append((text, {key: [wanted or ""]}, source if sign else ""))
        elif message := _MESSAGE.fullmatch(line):
            channel, user, parent, label, text = message.groups()
            event = chat.event(channel, user, text) | {"to_bot": channel is None}
            chat.events.append(event | ({"thread": labels[parent]} if parent else {}))
            source = labels[label] = event["id"]
        else:
            raise ValueError(f"{chat.name} has a line that can't be read: {line}")
    last = chat.events[-1]
    asker = "Newcomer" if last["channel"] else last["user"]
    for text, expect, source in asked:
        # Late enough not to be taken for a follow-up.
        chat.clock += timedelta(hours=1)
        event = chat.event(last["channel"], asker, text) | {"to_bot": True}
        chat.questions.append(
            Step(chat.name, event, expect | {"tag": ["direct"], "source": [source]})
        )
