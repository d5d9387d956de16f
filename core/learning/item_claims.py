"""Turn statements about items into claims: give new items their ids, and link people's names."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from core.consistency.index import RecordIndex
from core.consistency.item_ids import earlier_ids, is_ticket, new_id, raises
from core.consistency.view import View
from core.learning.claims import claim_of
from core.learning.entity_resolution import Linker
from core.learning.validation import is_provisional
from core.model.items import ItemField, ItemKind
from core.model.records import NO_LOOKALIKE, Claim, DecisionKind, Message, Statement, Term, TermKind
from core.model.text import name_key
from core.model.when import When
from core.privacy.review import item_needs_review
from core.workspace import Workspace


async def resolve_items(
    workspace: Workspace,
    draft: RecordIndex,
    message: Message,
    statements: list[Statement],
    ids: dict[str, str],
) -> list[Claim]:
    """Adds the claims to the draft, and to `ids` the ids that stand for provisional ones."""
    index, facts = workspace.ledger.index, draft.claims("message", message.id)
    earlier = [claim for claim in index.claims("message", message.id) if claim.item]
    given = [claim for claim in earlier if claim.given]
    if not (statements or given):
        return []
    view = workspace.view_from(message.channel).over(draft)
    statements = _identified(view, message, _not_done_by_tools(statements, given), earlier, ids)
    claims = await linked_claims(workspace, view, message, statements, first_position=len(facts))
    by_item = defaultdict(list)
    for claim in claims:
        by_item[claim.item].append(claim)
    # Reading a message again neither frees what was held nor holds what was free.
    held = {claim.item: claim.held for claim in earlier if not (claim.given or message.edited_at)}
    reviewed = any(d.kind is DecisionKind.REVIEW for d in index.decisions("message", message.id))
    review = workspace.directory.channels[message.channel].review
    for id_, own in by_item.items():
        held.setdefault(id_, reviewed or item_needs_review(review, own, message))
    claims = [replace(claim, held=held[claim.item]) for claim in claims]
    draft.set_claims(message.id, [*facts, *claims, *given])
    return claims


async def linked_claims(
    workspace: Workspace,
    view: View,
    message: Message,
    statements: list[Statement],
    *,
    first_position: int,
) -> list[Claim]:
    """A name that may be a known one stays apart, since an item is no reason for a card."""
    linker = Linker(view, workspace.directory, workspace.services.embedder, message)
    linked: dict[str, Term] = {}
    claims = []
    for position, statement in enumerate(_dated(workspace, message, statements), first_position):
        value = statement.object
        if value.kind is TermKind.ENTITY:
            if (key := name_key(value.text)) not in linked:
                await asyncio.sleep(0)
                linked[key] = (await linker.link(replace(value, resembles=NO_LOOKALIKE))).term
            value = linked[key]
        claims.append(claim_of(message, replace(statement, object=value), position))
    return claims


def _dated(workspace: Workspace, message: Message, statements: list[Statement]) -> list[Statement]:
    """A measure with no day is of the day on which it was told."""
    timed = {s.item for s in statements if s.relation == ItemField.WHEN}
    undated = [
        s
        for s in statements
        if raises(s) and s.subject.text == ItemKind.MEASURE and s.item not in timed
    ]
    if not undated:
        return statements
    zone = workspace.zone_of(message.author)
    day = When.at(message.at, zone).day
    today = Term(str(When.days(day, day, zone)), TermKind.TEXT)
    return statements + [replace(s, relation=ItemField.WHEN.value, object=today) for s in undated]


def _not_done_by_tools(statements: list[Statement], given: list[Claim]) -> list[Statement]:
    """A message that a tool acted on and that is read as well must not count twice."""
    done = earlier_ids(
        [s for s in statements if raises(s)], [replace(claim, given=False) for claim in given]
    )
    changed = {claim.item for claim in given}
    return [s for s in statements if s.item not in done and s.item not in changed]


def _identified(
    view: View,
    message: Message,
    statements: list[Statement],
    earlier: list[Claim],
    ids: dict[str, str],
) -> list[Statement]:
    titles = [s for s in statements if raises(s) and is_provisional(s.item)]
    codes = {s.item: s.object.text for s in statements if s.relation == ItemField.CODE}
    kept, taken = earlier_ids(titles, earlier), {claim.item for claim in earlier}
    for title in titles:
        kind, code = ItemKind(title.subject.text), codes.get(title.item, "")
        ids[title.item] = (
            _known_ticket(view, message, kind, code)
            or (not is_ticket(kind, code) and kept.get(title.item))
            or new_id(message.id, kind, title.object.text, code, taken)
        )
    return [
        replace(s, item=ids.get(s.item, s.item))
        for s in statements
        if s.item in ids or not is_provisional(s.item)
    ]


def _known_ticket(view: View, message: Message, kind: ItemKind, code: str) -> str | None:
    """The one task that a code means. A bare number means only one that is still open."""
    found = [
        item
        for item in view.items.with_code(code)
        if item.kind is kind is ItemKind.TASK and item.raised.order[:3] < message.order
        if is_ticket(kind, code) or item.is_open or message.id in item.message_ids
    ]
    return found[0].id if len(found) == 1 else None
