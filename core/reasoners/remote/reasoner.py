"""The reasoner interface over a model server: one counted call for each piece of work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from core.model.clock import DAY_S
from core.model.errors import PermanentError, RateLimitedError, SetupError, StoreError
from core.model.items import ItemReading
from core.model.records import Message, Statement
from core.reasoners.english.chatter import is_chatter
from core.reasoners.interface import (
    Cost,
    Desk,
    ExtractionRequest,
    OntologyProposal,
    Outcome,
    RelationUse,
    Turn,
)
from core.reasoners.remote.passes import ReadingPass, changing_pass
from core.reasoners.remote.prompts import extract, photo, review
from core.reasoners.remote.prompts.turn import Evidence
from core.reasoners.remote.server import BadReplyError, Completion, ModelServer, OutageError, Prompt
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
        model, read = self._server.extraction_model, _of_text(partial(extract.read, request))
        return await self._call(model, extract.prompt(request), read, self._timeout_s)

    async def take_turn(self, turn: Turn, desk: Desk) -> Outcome:
        async def ask(prompt: Prompt) -> Completion:
            model, timeout_s = self._server.answer_model, self._attended_timeout_s
            return await self._call(model, prompt, lambda reply: reply, timeout_s, turn.spent)

        if turn.may_change:
            return await changing_pass(ask, turn, desk)
        text, replied = turn.question.text, turn.history[-1].replied if turn.history else ""
        if is_chatter(text) and not (turn.awaited or turn.only_asks or "?" in text + replied):
            return Outcome()
        return await ReadingPass(ask, turn, desk, Evidence(turn, await desk.evidence())).run()

    async def review_ontology(
        self, workspace: str, uses: tuple[RelationUse, ...]
    ) -> list[OntologyProposal]:
        if not uses:
            return []
        await self._check_budget()
        model, read = self._server.answer_model, _of_text(partial(review.read, uses))
        return await self._call(model, review.prompt(uses), read, self._timeout_s)

    async def describe(self, jpeg: bytes) -> str:
        await self._check_budget()
        model = self._server.answer_model
        try:
            return await self._call(
                model, photo.prompt(jpeg), _of_text(photo.read), self._timeout_s
            )
        except SetupError:
            raise
        except PermanentError:
            raise PermanentError(photo.CANNOT_SEE) from None

    async def _call(
        self,
        model: str,
        prompt: Prompt,
        read: Callable[[Completion], T],
        timeout_s: float,
        tally: list[Usage] | None = None,
    ) -> T:
        spent, failed = Usage(calls=1), True
        try:
            with self._outages_as_waits():
                completion = await self._server.complete(model, prompt, timeout_s)
            spent += completion.usage
            if completion.fault:
                raise BadReplyError(completion.fault)
            result, failed = read(completion), False
            return result
        finally:
            spent += Usage(failures=int(failed))
            if tally is not None:
                tally.append(spent)
            # A reply that was paid for is worth more than its count.
            with suppress(StoreError):
                await self._usage.add(prompt.task, spent)

    @contextmanager
    def _outages_as_waits(self) -> Iterator[None]:
        """An outage of any length must park no message."""
        try:
            yield
        except OutageError as error:
            self._outage_pause_s = min(max(1.0, 2 * self._outage_pause_s), _LONGEST_PAUSE_S)
            raise RateLimitedError(str(error), self._outage_pause_s) from None
        self._outage_pause_s = 0.0

    async def _check_budget(self) -> None:
        if self._budget is None:
            return
        if sum((await self._usage.today()).values(), Usage()).tokens >= self._budget:
            raise RateLimitedError(
                f"Today's budget of {self._budget:,} tokens is spent. Messages are kept, and will "
                "be read after midnight UTC or once CAIRN_DAILY_TOKEN_BUDGET is raised.",
                min(DAY_S - time.time() % DAY_S, _LONGEST_PAUSE_S),
            )


def _of_text(read: Callable[[str], T]) -> Callable[[Completion], T]:
    return lambda completion: read(completion.text)
