"""The remote reasoner, with reading that can wait sent as Message Batches at half price."""

from collections.abc import Mapping
from contextlib import suppress

from core.model.errors import CairnError, PermanentError
from core.model.items import ItemReading
from core.model.records import Statement
from core.reasoners.interface import ExtractionRequest
from core.reasoners.remote.prompts import extract
from core.reasoners.remote.reasoner import RemoteReasoner
from core.reasoners.remote.server import BadReplyError, BatchServer, Completion
from core.reasoners.remote.settings import RemoteSettings
from core.store.usage import Usage, UsageStore

_MOST_LOTS_HELD = 16


class DeferringReasoner(RemoteReasoner):
    def __init__(self, server: BatchServer, settings: RemoteSettings, usage: UsageStore) -> None:
        super().__init__(server, settings, usage)
        self._batches = server
        # A lot's results come as one file, and are used one by one.
        self._results: dict[str, dict[str, Completion]] = {}

    async def send(self, requests: Mapping[str, ExtractionRequest]) -> str:
        await self._check_budget()
        prompts = {key: extract.prompt(request) for key, request in requests.items()}
        with self._outages_as_waits():
            model = self._batches.extraction_model
            return await self._batches.send_batch(model, prompts, self._timeout_s)

    async def collect(
        self, lot: str, key: str, request: ExtractionRequest
    ) -> list[Statement | ItemReading] | None:
        if (results := await self._results_of(lot)) is None:
            return None
        if key not in results:
            raise PermanentError("The batch has no reply to this request.")
        completion, failed = results[key], True
        try:
            if completion.fault:
                raise BadReplyError(completion.fault)
            readings, failed = extract.read(request, completion.text), False
            return readings
        except BadReplyError as error:
            raise PermanentError(str(error)) from None
        finally:
            await self._usage.add("batch", completion.usage + Usage(1, int(failed)))

    async def discard(self, lot: str) -> None:
        self._results.pop(lot, None)
        # If this fails, the service drops it after 29 days.
        with suppress(CairnError):
            await self._batches.delete_batch(lot, self._timeout_s)

    async def _results_of(self, lot: str) -> dict[str, Completion] | None:
        if (results := self._results.get(lot)) is not None:
            return results
        with self._outages_as_waits():
            results = await self._batches.batch_results(lot, self._timeout_s)
        if results is not None:
            self._results = dict([*self._results.items(), (lot, results)][-_MOST_LOTS_HELD:])
        return results
