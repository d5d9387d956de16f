"""The local extractor: a reader of sentences, and a cache of its readings."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from core.model.items import ItemReading
from core.model.records import Statement
from core.reasoners.interface import ExtractionRequest
from core.reasoners.local.extraction.conversation import Conversation
from core.reasoners.local.extraction.reading import Passage, Reader, Reading

# A message is read again as the context of the next few. The longest has up to 10,000 sentences.
_CACHED_READINGS = 12_000


class LocalExtractor:
    """Every method blocks, and may be called from any thread."""

    def __init__(self, reader: Reader | None = None) -> None:
        self._reader = reader
        self._readings: OrderedDict[Passage, Reading] = OrderedDict()
        # The network itself runs unlocked, so that an answer waits for no batch.
        self._lock = threading.Lock()

    def load(self) -> None:
        self._loaded_reader()

    def extract(self, request: ExtractionRequest) -> list[Statement | ItemReading]:
        return Conversation(request, self.read).extract()

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        """The mentions and links of single sentences, such as `split_sentences` gives."""
        with self._lock:
            readings = {p: self._readings[p] for p in passages if p in self._readings}
        if unread := [p for p in dict.fromkeys(passages) if p not in readings]:
            readings.update(zip(unread, self._loaded_reader().read(unread), strict=True))
            with self._lock:
                self._readings.update(readings)
                while len(self._readings) > _CACHED_READINGS:
                    self._readings.popitem(last=False)
        return [readings[passage] for passage in passages]

    def _loaded_reader(self) -> Reader:
        with self._lock:
            if self._reader is None:
                # PyTorch takes seconds to import, and most commands never need it.
                from core.reasoners.local.extraction.tuned_reader import TunedReader

                self._reader = TunedReader()
            return self._reader
