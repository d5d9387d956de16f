"""What every kind of import offers: a look at the whole of it first, and then the loading."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from core.learning.estimate import Estimate
from core.workspace import Workspace

IMPORTED = "imported"
ALREADY_STORED = "already_stored"
ERASED = "erased"
PAST_RETENTION = "past_retention"
# Told how many more of `Survey.total` are done.
Advance = Callable[[int], None]


@dataclass(slots=True)
class Survey:
    total: int = 0
    # What a paid model would spend on the messages that are new.
    estimate: Estimate = field(default_factory=Estimate)


class Source(Protocol):
    @property
    def description(self) -> str:
        """Such as "a Slack export"."""

    async def survey(self, workspace: Workspace) -> Survey:
        """Read everything and store nothing, so that a damaged file is refused whole."""

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        """Count what was `IMPORTED`, and the rest by why it was skipped. Safe to repeat."""
