"""The local extractor: a reader of sentences, a cache of its readings, and a lock."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from core.embedding import Embedder
from core.reasoners.interface import ExtractionRequest
from core.reasoners.local.extraction.conversation import Conversation
from core.reasoners.local.extraction.parse_reader import ParseReader
from core.reasoners.local.extraction.reading import Passage, Reader, Reading
from core.records import Statement

# A message is read again as the context of the next few.
_CACHED_READINGS = 5000


class LocalExtractor:
    """Both methods block, and may be called from any thread."""

    def __init__(self, embedder: Embedder, reader: Reader | None = None) -> None:
        self._reader = reader or ParseReader(embedder)
        self._readings: OrderedDict[Passage, Reading] = OrderedDict()
        self._lock = threading.Lock()

    def load(self) -> None:
        with self._lock:
            self._reader.load()

    def extract(self, request: ExtractionRequest) -> list[Statement]:
        with self._lock:
            self._reader.load()
            try:
                return Conversation(request, self._read).statements()
            finally:
                while len(self._readings) > _CACHED_READINGS:
                    self._readings.popitem(last=False)

    def _read(self, passages: Sequence[Passage]) -> list[Reading]:
        if unread := [p for p in dict.fromkeys(passages) if p not in self._readings]:
            self._readings.update(zip(unread, self._reader.read(unread), strict=True))
        return [self._readings[passage] for passage in passages]
