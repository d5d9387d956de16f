"""What the graph keeps beside claims so that a read finds the few that it needs.

All of it derives from the claims and decisions. Handles are stored as hashes, which are short.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

from core.consistency import spans
from core.consistency.handles import (
    Handle,
    Use,
    claim_handles,
    decision_messages,
    named_terms,
    uses_in,
)
from core.consistency.index import RecordIndex, Span
from core.consistency.ontology import NAMING
from core.model.records import Claim, Decision

# The kinds of handle that can be listed, and those that a claim is found by without a tag.
LISTED = ("relation", "channel")
_UNTAGGED = ("message", "channel")
# The store takes no infinity.
FAR = 10**12


def _digest(*parts: object) -> str:
    return blake2b(repr(tuple(map(str, parts))).encode(), digest_size=6).hexdigest()


def tag(handle: Handle) -> str:
    return _digest(*handle)


def bucket(handle: Handle) -> str:
    """Shared by so many handles that it gives away none, and may outlive an erasure."""
    return tag(handle)[:3]


def mark(handle: Handle) -> str:
    """What tells a claim's uses apart."""
    return f"-{tag(handle)[:5]}"


def group_of(use: Use, handles: Iterable[Handle]) -> str:
    """Equal for uses that every audience sees or doesn't see together."""
    claim, term = use.claim, use.term
    alone = claim.id if claim.held or claim.relation in NAMING else ""
    parts = (term.text, term.type, term.entity, term.joined, term.person, claim.channel, alone)
    return _digest(*parts) + "".join(sorted(map(mark, handles)))


def claim_properties(claim: Claim) -> dict[str, object]:
    # Edges lead to these.
    own = {("entity", term.entity) for term in named_terms(claim)}
    return {
        "channel": claim.channel,
        "at": claim.at,
        "position": claim.position,
        "tags": sorted(tag(h) for h in claim_handles(claim) - own if h[0] not in _UNTAGGED),
        "uses": [group_of(*each) for each in uses_in(claim)],
    }


def listings(claims: Iterable[Claim]) -> Counter[Handle]:
    return Counter(h for claim in claims for h in claim_handles(claim) if h[0] in LISTED)


def listing_row(handle: Handle, count: int) -> dict[str, object]:
    return {"id": tag(handle), "kind": handle[0], "name": handle[1], "count": count}


def span_row(span: Span) -> dict[str, object]:
    until = math.ceil(min(span.until, FAR))
    return {"id": span.id, "kind": span.sort, "channel": span.channel, "until": until}


@dataclass(frozen=True, slots=True)
class Filing:
    """What follows from one commit's claims and decisions."""

    # The entities that replaced claims named: those left unnamed are removed.
    orphans: set[str] = field(default_factory=set)
    listed: dict[Handle, int] = field(default_factory=dict)
    # Each replaces all the spans of an item or a thing.
    spans: dict[str, list[Span]] = field(default_factory=dict)
    # The buckets of the uses that have lost a claim.
    buckets: set[str] = field(default_factory=set)
    # The messages whose new claims use names as their old ones did, as after most edits.
    reworded: set[str] = field(default_factory=set)


def filing_for(
    index: RecordIndex,
    claims: Mapping[str, list[Claim]],
    decisions: Mapping[str, Decision | None],
) -> Filing:
    """`index` is from before the changes."""
    index.expect("message", claims)
    old = [claim for id_ in claims for claim in index.claims("message", id_)]
    new = [claim for each in claims.values() for claim in each]
    draft, answers = RecordIndex(index), list[Decision]()
    for message_id, stated in claims.items():
        draft.set_claims(message_id, stated)
    for id_, decision in decisions.items():
        draft.set_decision(id_, decision)
        answers += (d for d in (*index.decisions("id", id_), decision) if d and d.answer)
    decided = set[str]().union(*map(decision_messages, answers))
    index.expect("message", decided)
    judged = (claim for id_ in decided for claim in draft.claims("message", id_))
    items, things = spans.affected([*old, *new, *judged])
    listed = listings(new)
    listed.subtract(listings(old))
    reworded = {
        id_
        for id_, stated in claims.items()
        if stated and _placed_uses(stated) == _placed_uses(index.claims("message", id_))
    }
    lost = (claim for claim in old if claim.message_id not in reworded)
    return Filing(
        {term.entity for claim in old for term in named_terms(claim)},
        {handle: count for handle, count in listed.items() if count},
        spans.spans_for(draft, items, things.union(*(d.entities for d in answers))),
        {bucket(h) for claim in lost for _, handles in uses_in(claim) for h in handles},
        reworded,
    )


def _placed_uses(claims: list[Claim]) -> list[object]:
    """All that a tally keeps of them. Naming and held claims are each a group of their own."""
    return [
        (claim.order, claim.relation, claim.held, use.term is claim.object, group_of(use, handles))
        for claim in sorted(claims, key=lambda claim: claim.order)
        for use, handles in uses_in(claim)
    ]
