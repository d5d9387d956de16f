"""Facts as reasoners are shown them."""

from core.consistency.facts import Fact
from core.consistency.view import View
from core.consistency.wording import value_of
from core.reasoners.interface import KnownFact


def known_fact(view: View, fact: Fact, at: float) -> KnownFact:
    first = fact.sources[0]
    return KnownFact(
        holder=view.entities.name(fact.slot.holder),
        relation=fact.slot.relation,
        value=value_of(view, fact),
        state=fact.state(at).value,
        start=fact.start if fact.start < fact.end else None,
        end=fact.end if fact.end < float("inf") else None,
        author_name=first.author_name,
        said_at=first.at,
        message_ids=fact.message_ids,
    )
