"""The reasoner interface over a model server: one counted call for each piece of work."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from core.model.clock import DAY_S
from core.model.errors import PermanentError, RateLimitedError, SetupError, StoreError
from core.model.items import ItemReading
from core.model.records import Message, Statement
from core.reasoners.english.turns import by_phrases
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
from core.reasoners.remote.prompts import compose, extract, photo, review
from core.reasoners.remote.server import BadReplyError, ModelServer, OutageError, Prompt
from core.reasoners.remote.settings import RemoteSettings
from core.store.usage import Usage, UsageStore

T = TypeVar("T")
# Short, so that a raised budget or a mended server is soon noticed.
_LONGEST_PAUSE_S = 60.0
# Someone is waiting for a reply, and the local reasoner can give one.
_ATTENDED_SHARE_OF_TIMEOUT = 0.25


class RemoteReasoner:
    def __init__(self, server: ModelServer, settings: RemoteSettings, usage: UsageStore) -> None:
        self.name = server.name
        self.gathering_s = settings.gathering_s
        self._server = server
        self._usage = usage
        self._budget = settings.daily_token_budget
        self._timeout_s = settings.model_timeout_s
        self._attended_timeout_s = settings.model_timeout_s * _ATTENDED_SHARE_OF_TIMEOUT
        self._outage_pause_s = 0.0

    def cost_of(self, message: Message, *, opens_call: bool) -> Cost:
        return extract.cost_of(message, opens_call=opens_call)

    async def extract(self, request: ExtractionRequest) -> list[Statement | ItemReading]:
        await self._check_budget()
        model, read = self._server.extraction_model, partial(extract.read, request)
        return await self._call(model, extract.prompt(request), read, self._timeout_s)

    async def take_turn(self, turn: Turn, desk: Desk) -> Outcome:
        if outcome := await by_phrases(turn, desk):
            return outcome
        if not (turn.only_asks or "?" in turn.question.text):
            return Outcome(remember=True)
        answer = await self.compose(replace(await desk.evidence(), final=False))
        if answer.look_up and not answer.known:
            answer = await self.compose(await desk.evidence(answer.look_up))
        return Outcome(answer=answer)

    async def compose(self, request: AnswerRequest) -> Composition:
        model, read = self._server.answer_model, partial(compose.read, request)
        return await self._call(model, compose.prompt(request), read, self._attended_timeout_s)

    async def review_ontology(
        self, workspace: str, uses: tuple[RelationUse, ...]
    ) -> list[OntologyProposal]:
        if not uses:
            return []
        await self._check_budget()
        model, read = self._server.answer_model, partial(review.read, uses)
        return await self._call(model, review.prompt(uses), read, self._timeout_s)

    async def describe(self, jpeg: bytes) -> str:
        await self._check_budget()
        model = self._server.answer_model
        try:
            return await self._call(model, photo.prompt(jpeg), photo.read, self._timeout_s)
        except SetupError:
            raise
        except PermanentError:
            raise PermanentError(photo.CANNOT_SEE) from None

    async def _call(
        self, model: str, prompt: Prompt, read: Callable[[str], T], timeout_s: float
    ) -> T:
        spent, failed = Usage(calls=1), True
        try:
            completion = await self._server.complete(model, prompt, timeout_s)
            self._outage_pause_s = 0.0
            spent += completion.usage
            if completion.fault:
                raise BadReplyError(completion.fault)
            result, failed = read(completion.text), False
            return result
        except OutageError as error:
            # As a wait, not a failure: an outage of any length must park no message.
            self._outage_pause_s = min(max(1.0, 2 * self._outage_pause_s), _LONGEST_PAUSE_S)
            raise RateLimitedError(str(error), self._outage_pause_s) from None
        finally:
            # A reply that was paid for is worth more than its count.
            with suppress(StoreError):
                await self._usage.add(prompt.task, spent + Usage(failures=int(failed)))

    async def _check_budget(self) -> None:
        if self._budget is None:
            return
        if sum((await self._usage.today()).values(), Usage()).tokens >= self._budget:
            raise RateLimitedError(
                f"Today's budget of {self._budget:,} tokens is spent. Messages are kept, and will "
                "be read after midnight UTC or once CAIRN_DAILY_TOKEN_BUDGET is raised.",
                min(DAY_S - time.time() % DAY_S, _LONGEST_PAUSE_S),
            )
