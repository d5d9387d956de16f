"""Run `cairn` as a real process, with the fake models unless another command is given."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from infra.store.embedded import EmbeddedServer

ROOT = Path(__file__).resolve().parent.parent
FAKE_MODELS = (sys.executable, "-m", "tests.fakes.cairn")
STATEMENT = "Dario manages the delayed billing migration."
RIVAL = "Marta manages the billing migration."
QUESTION = "Who manages the migration?"


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1", **variables}


def cairn(*arguments, command=FAKE_MODELS, stdin="", **variables):
    return subprocess.run(
        [*command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        env=environment(**variables),
        timeout=240,
    )


@contextmanager
def started(*arguments, command=FAKE_MODELS, stderr=None, **variables):
    """A process in a group of its own, as a shell would start it."""
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        env=environment(**variables),
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)


def embedded_server():
    return EmbeddedServer(Path(os.environ["CAIRN_HOME"]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def message(id_, user, text, **fields):
    """A line of the console protocol. `m7` is said seven minutes past the hour."""
    at = f"2026-03-02T09:{int(id_[1:]):02}:00Z"
    line = {"type": "message", "id": id_, "channel": "general", "user": user, "at": at}
    return line | {"text": text, "to_bot": text.endswith("?")} | fields


def press(card, option, **fields):
    line = {"type": "press", "user": card["user"], "decision": card["id"], "option": option}
    return line | {"at": "2026-03-02T09:30:00Z"} | fields


def of_type(lines, type_):
    return [line for line in lines if line["type"] == type_]


def send(process, event):
    """Give one line to `cairn chat --jsonl`, and collect what comes before `done`."""
    print(json.dumps(event), file=process.stdin, flush=True)
    lines = []
    while (line := json.loads(process.stdout.readline())) != {"type": "done"}:
        lines.append(line)
    return lines


def play_story(**how):
    """A fact, a question and a conflict, with a restart between the question and the press."""
    with started("chat", "--jsonl", **how) as bot:
        [learned] = of_type(send(bot, message("m1", "Ana", STATEMENT)), "extracted")
        assert len(learned["facts"]) == 2
        [answer] = send(bot, message("m2", "Ana", QUESTION))
        assert (answer["known"], answer["values"], answer["cites"]) == (True, ["Dario"], ["m1"])
        [card] = of_type(send(bot, message("m3", "Ben", RIVAL)), "decision")
        assert (card["kind"], card["user"]) == ("cardinality", "Ben")
        assert card["options"] == ["keep", "replace", "both"]
        bot.stdin.close()
        assert bot.wait(60) == 0
    with started("chat", "--jsonl", **how) as bot:
        [outcome] = send(bot, press(card, "replace"))
        assert "Replaced Dario with Marta" in outcome["text"]
        [answer] = send(bot, message("m40", "Ana", QUESTION))
        assert (answer["values"], answer["cites"]) == (["Marta"], ["m3"])
