"""What is to be done about one part of a message."""

from dataclasses import dataclass

from core.reasoners.english.parts import Part, Reading
from core.reasoners.english.phrasing import Phrased


@dataclass(frozen=True, slots=True)
class Step:
    part: Part
    reading: Reading
    call: Phrased | None = None
    writes: bool = False

    @property
    def act(self) -> str:
        return self.reading.act

    @property
    def looks_up(self) -> bool:
        return self.act in ("ask", "again") or bool(self.call and not self.writes)
