"""The stretch of talk that a request's channel, person and period mark out, and its name."""

import math
from dataclasses import dataclass
from typing import TypeVar

from pydantic import Field

from core.model.arguments import PastPeriod
from core.model.clock import local_time, near_day
from core.model.errors import NotUnderstoodError
from core.model.records import Channel
from core.store.stretches import Stretch
from core.tools.paging import Paged
from core.tools.places import channel_label, find_channel
from core.tools.request import Request


class Scoped(Paged):
    channel: str = Field("", description="A #channel, or `here`.")
    period: PastPeriod | None = None


S = TypeVar("S", bound=Scoped)


@dataclass(frozen=True, slots=True)
class Scope:
    start: float
    end: float
    channel: Channel | None

    @classmethod
    def of(cls, request: Request, wanted: Scoped, start: float = -math.inf) -> "Scope":
        """`start` is for when no period is given. It never reaches past the request."""
        start, end = wanted.period.bounds(request.zone) if wanted.period else (start, math.inf)
        if start > request.now or end <= start:
            raise NotUnderstoodError("Name a time that is past, as in `since Monday`.")
        channel = find_channel(request, wanted.channel) if wanted.channel else None
        return cls(start, min(end, request.now + 1), channel)

    @property
    def stretch(self) -> Stretch:
        channels = (self.channel.id, *self.channel.formerly) if self.channel else ()
        return Stretch(self.start, self.end, frozenset(channels))

    def pinned(self, arguments: S, zone: str) -> S:
        """With its start spelled out, so that a later page is of the same stretch."""
        if arguments.period:
            return arguments
        first = local_time(math.ceil(self.start), zone).isoformat()
        return arguments.model_copy(update={"period": PastPeriod(first=first)})

    def words(self, request: Request) -> str:
        """Such as " in #eng since Mon 2 Mar", or nothing."""
        place = f" in {channel_label(self.channel)}" if self.channel else ""
        today = local_time(request.now, request.zone).date()
        first, last = (
            near_day(local_time(at, request.zone).date(), today) if math.isfinite(at) else ""
            for at in (self.start, self.end - 1)
        )
        if first == last:
            return f"{place} {'on ' * first[0].isupper()}{first}"
        if self.end > request.now:
            return f"{place} since {first}" if first else place
        return f"{place} from {first} to {last}" if first else f"{place} up to {last}"
