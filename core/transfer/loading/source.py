"""What every kind of import offers: a look at the whole of it first, and then the loading."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from core.reasoners.interface import Cost
from core.workspace import Workspace

IMPORTED = "imported"
ALREADY_STORED = "already_stored"
ERASED = "erased"
PAST_RETENTION = "past_retention"
# Stored from an earlier copy of a file, and no longer in it.
REMOVED = "removed"
# Told how many more of `Survey.total` are done.
Advance = Callable[[int], None]


@dataclass(slots=True)
class Survey:
    total: int = 0
    # What a paid model would spend on the messages that are new.
    cost: Cost = field(default_factory=Cost)
    # What the operator should know, such as a date that was left unread.
    notices: list[str] = field(default_factory=list)


class Source(Protocol):
    @property
    def description(self) -> str:
        """Such as "a Slack export"."""

    async def survey(self, workspace: Workspace) -> Survey:
        """Read everything and store nothing, so that a damaged file is refused whole."""

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        """Count what was `IMPORTED`, and the rest by why it was skipped. Safe to repeat."""


@dataclass(slots=True)
class Together:
    """All that was found in what was given, and a word on the rest."""

    parts: list[Source]
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)

    @property
    def description(self) -> str:
        return " and ".join(dict.fromkeys(part.description for part in self.parts))

    async def survey(self, workspace: Workspace) -> Survey:
        whole = Survey(notices=list(self.notices))
        for part in self.parts:
            survey = await part.survey(workspace)
            whole.total += survey.total
            whole.notices += survey.notices
            whole.cost += survey.cost
        return whole

    async def load(self, workspace: Workspace, advance: Advance) -> Counter[str]:
        return sum([await part.load(workspace, advance) for part in self.parts], self.skipped)
