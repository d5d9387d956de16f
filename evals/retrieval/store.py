"""Cairn in this process, over an embedded store of its own."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice
from pathlib import Path

from core.conversation import intake
from core.logs import configure_logging
from core.model.embedder import Embedder
from core.model.records import Channel, ChannelKind, Message, Person
from core.runtime.settings import Settings
from core.services import Services, open_services
from core.store.changes import Changes
from core.store.directory import update_directory
from core.tools.request import Request
from core.workspace import Workspace
from evals.retrieval.corpora import Turn
from infra.store.embedded import store_for

_ASKER = Person("eval:asker", "Asker")
_ASKED_IN = Channel("eval:questions", "questions", ChannelKind.PUBLIC)


@asynccontextmanager
async def services_in(home: Path, embedder: Embedder | None = None) -> AsyncIterator[Services]:
    """The operator's own store, reasoner and reranker are never used."""
    own = {"graph_url": None, "redis_url": None, "reasoner": "local", "rerank_model": ""}
    settings = Settings(home=home).model_copy(update=own)
    configure_logging(settings, quiet=True)
    with store_for(settings) as running:
        async with open_services(running, embedder=embedder) as services:
            yield services


def message_of(turn: Turn) -> Message:
    ids = (f"eval:{name}" for name in (turn.id, turn.channel, turn.speaker))
    return Message(*ids, turn.speaker, turn.at, turn.text)


async def store_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    """Store them as an import does. They then wait to be indexed."""
    people = [Person(f"eval:{name}", name) for name in {turn.speaker for turn in turns}]
    channels = [
        Channel(f"eval:{name}", name, ChannelKind.PUBLIC) for name in {t.channel for t in turns}
    ]
    await update_directory(workspace, people=people, channels=channels)
    messages = map(message_of, turns)
    while batch := list(islice(messages, 500)):
        await intake.receive_history(workspace, batch)


async def request_for(workspace: Workspace, question: str, at: float) -> Request:
    """A question from someone who reads every public channel and has said nothing before."""
    await workspace.sync()
    if _ASKED_IN.id not in workspace.directory.channels:
        await update_directory(workspace, people=[_ASKER], channels=[_ASKED_IN])
    message = Message("eval:question", _ASKED_IN.id, _ASKER.id, _ASKER.name, at, question)
    audience = workspace.directory.of_channel(_ASKED_IN.id)
    return Request(workspace, message, _ASKER, _ASKED_IN, audience, Changes())
