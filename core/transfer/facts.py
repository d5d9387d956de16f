"""Facts as flat rows: what the CSV, Turtle and GraphML formats write, and the first two read."""

from dataclasses import dataclass

from core.consistency.facts import FOREVER, Fact, State
from core.consistency.view import View
from core.consistency.wording import value_of
from core.model.audience import Directory
from core.model.records import ChannelKind, Term, TermKind


@dataclass(frozen=True, slots=True)
class FactRow:
    # An entity's `entity` tells it from another of the same name.
    subject: Term
    relation: str
    object: Term
    state: State = State.CURRENT
    valid_from: float | None = None
    valid_until: float | None = None
    # Who first stated it, when and where.
    author: str = ""
    said_at: float | None = None
    channel: str = ""
    source: str = ""
    # No public channel knows it.
    private: bool = False


def fact_rows(view: View, directory: Directory, now: float) -> list[FactRow]:
    """Every fact that the view holds, in every state, by subject."""
    rows = [_row(view, directory, fact, now) for fact in view.all_facts()]
    return sorted(rows, key=lambda row: (row.subject.text.casefold(), row.relation))


def _row(view: View, directory: Directory, fact: Fact, now: float) -> FactRow:
    holder = view.entities.get(fact.slot.holder)
    channels = [directory.channels[claim.channel] for claim in fact.sources]
    public = [
        claim
        for claim, c in zip(fact.sources, channels, strict=True)
        if c.kind is ChannelKind.PUBLIC
    ]
    first = public[0] if public else fact.sources[0]
    dated = fact.start < fact.end
    return FactRow(
        subject=Term(
            view.entities.name(fact.slot.holder),
            TermKind.ENTITY,
            holder.type if holder else "",
            fact.slot.holder,
        ),
        relation=fact.slot.relation,
        object=value_of(view, fact),
        state=fact.state(now),
        valid_from=fact.start if dated and fact.start > -FOREVER else None,
        valid_until=fact.end if dated and fact.end < FOREVER else None,
        author=first.author_name,
        said_at=first.at,
        channel=directory.channels[first.channel].name,
        source=first.url or first.message_id,
        private=not public,
    )
