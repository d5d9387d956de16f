"""The reasoner that needs no key and sends nothing out. Its work runs off the event loop."""

import asyncio

from core.model.embedder import Embedder
from core.model.items import ItemReading
from core.model.records import Message, Statement
from core.reasoners.interface import (
    AnswerRequest,
    Composition,
    Cost,
    Desk,
    ExtractionRequest,
    OntologyProposal,
    Outcome,
    RelationUse,
    Turn,
)
from core.reasoners.local.answering.composing import Composer
from core.reasoners.local.answering.spans import SpanReader
from core.reasoners.local.extraction import LocalExtractor
from core.reasoners.local.extraction.conversation import passages_in
from core.reasoners.local.parser import load_english
from core.reasoners.local.requests.reader import load_reader
from core.reasoners.local.requests.turn import take_turn
from core.reasoners.local.reviewing import review
from core.runtime.background import in_background, slices

_READ_AT_ONCE = 32


class LocalReasoner:
    name = "local"
    gathering_s = 0.0

    def __init__(self, embedder: Embedder) -> None:
        self._extractor = LocalExtractor()
        self._spans = SpanReader()
        self._composer = Composer(embedder, self._spans)

    def load(self) -> None:
        """Fetch and load every model now, rather than at first use. It blocks."""
        self._extractor.load()
        load_reader()
        self._spans.load()
        load_english()

    def cost_of(self, message: Message, *, opens_call: bool) -> Cost:
        return Cost()

    async def extract(self, request: ExtractionRequest) -> list[Statement | ItemReading]:
        extractor = self._extractor
        bulk = any(message.imported or message.is_long for message in request.messages)
        if bulk:
            # `extract` then finds these read, and so holds the thread only briefly.
            passages = await in_background(passages_in, request.messages, bulk=True)
            for group in slices([passage.text for passage in passages], _READ_AT_ONCE):
                await in_background(extractor.read, [passages[n] for n in group], bulk=True)
        return await in_background(extractor.extract, request, bulk=bulk)

    async def take_turn(self, turn: Turn, desk: Desk) -> Outcome:
        return await take_turn(turn, desk, self.compose)

    async def compose(self, request: AnswerRequest) -> Composition:
        return await asyncio.to_thread(self._composer.compose, request)

    async def review_ontology(
        self, workspace: str, uses: tuple[RelationUse, ...]
    ) -> list[OntologyProposal]:
        return review(uses)
