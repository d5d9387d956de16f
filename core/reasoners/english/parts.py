"""A message to the bot as a model reads it: parts, each with an act and the words of its slots."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Reading:
    # Such as "remind", "tasks.done", "ask" or "tell". acts.toml lists those that call a tool.
    act: str
    chance: float
    # A slot may be said in pieces: "[daily], remind me to stretch [at 9]".
    slots: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The words that are in no slot.
    rest: str = ""

    def words(self, slot: str) -> str:
        return " ".join(self.slots.get(slot, ()))


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    # The likeliest first. There is always one.
    readings: tuple[Reading, ...]

    @property
    def best(self) -> Reading:
        return self.readings[0]

    def chance_of(self, *acts: str) -> float:
        return sum(reading.chance for reading in self.readings if reading.act in acts)
