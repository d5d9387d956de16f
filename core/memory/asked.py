"""A question as the memory needs it: the message, who may hear the answer, and who "I" is."""

from typing import Protocol

from core.consistency.entities import Entity
from core.memory.memory import Memory
from core.model.records import Message


class Asked(Protocol):
    @property
    def message(self) -> Message: ...

    @property
    def memory(self) -> Memory: ...

    @property
    def zone(self) -> str: ...

    def own_entity(self) -> Entity | None: ...
