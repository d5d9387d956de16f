"""Cairn from outside: `cairn chat --jsonl`, and the `evidence` list of each answer."""

import os
import shlex
import sys
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from evals.play import Bot
from evals.retrieval.corpora import Corpus

_COMMAND = shlex.join([sys.executable, "-m", "infra.cli", "chat", "--jsonl"])


def play(corpora: list[Corpus], home: Path) -> list[list[str]]:
    """Each question's evidence, in order."""
    own_store = {"CAIRN_GRAPH_URL": "", "CAIRN_REDIS_URL": ""}
    with mock.patch.dict(os.environ, own_store, CAIRN_RERANK_MODEL=""):
        bot = Bot(_COMMAND, str(home))
    found = []
    try:
        for corpus in corpora:
            for turn in corpus.turns:
                _send(bot, corpus, turn.id, turn.channel, turn.speaker, turn.at, turn.text)
            for number, question in enumerate(corpus.questions):
                # Each from a new person in their own chat, so that none is read as a follow-up.
                asker = f"asker{number}"
                lines = _send(bot, corpus, asker, None, asker, corpus.asked_at, question.text)
                found.append(next((o["evidence"] for o in lines if o["type"] == "answer"), []))
    finally:
        bot.close()
    return found


def _send(
    bot: Bot, corpus: Corpus, id_: str, channel: str | None, user: str, at: float, text: str
) -> list[dict]:
    event = {"workspace": corpus.name, "type": "message", "id": id_, "channel": channel}
    event |= {"user": user, "at": datetime.fromtimestamp(at, UTC).isoformat(), "text": text}
    lines = bot.send(event | {"to_bot": channel is None})
    if errors := [line["text"] for line in lines if line["type"] == "error"]:
        raise RuntimeError(f"{corpus.name} {id_} was refused: {errors[0]}")
    return lines
