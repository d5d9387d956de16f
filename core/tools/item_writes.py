"""How a tool raises or changes an item. No later reading of a message alters what it wrote."""

from collections.abc import Sequence
from dataclasses import replace

from core.consistency.index import RecordIndex
from core.consistency.item_ids import new_id
from core.consistency.view import View
from core.learning.item_claims import linked_claims
from core.learning.item_statements import item_statements, limit_passed
from core.model import limits
from core.model.errors import InputError
from core.model.items import Item, ItemFields, ItemKind
from core.model.records import Decision, DecisionKind, Statement, derived_id
from core.tools.request import Request

# Past the positions of whatever a reasoner reads in the same message.
_FIRST_POSITION = 1_000_000


async def stage_items(
    request: Request, writes: Sequence[tuple[ItemKind | Item, ItemFields]]
) -> list[Item]:
    """A kind raises a new item, and an item is changed. Gives each as it will then be.

    The writes are claims of the request's message. One decision, `undo_id`, stands for them all.
    """
    workspace, message, changes = request.workspace, request.message, request.changes
    if request.channel.opted_out or request.person.opted_out:
        raise InputError("I can't keep that: I'm paused here, or you opted out. Say `resume`.")
    if len(writes) > limits.ITEMS_PER_MESSAGE:
        raise InputError(f"That is over {limits.ITEMS_PER_MESSAGE:,} at once. Send it in parts.")
    staged = changes.claims.get(message.id, request.view.records.claims("message", message.id))
    taken = {claim.item for claim in staged}
    written = [_statements(message.id, target, fields, taken) for target, fields in writes]
    claims = await linked_claims(
        workspace,
        request.view,
        message,
        [statement for _, statements in written for statement in statements],
        first_position=_FIRST_POSITION + len(staged),
    )
    changes.claims[message.id] = [*staged, *(replace(claim, given=True) for claim in claims)]
    changes.decisions[undo_id(request)] = Decision(
        id=undo_id(request),
        kind=DecisionKind.ITEM,
        channel=request.channel.id,
        asked_at=request.now,
        message_id=message.id,
        thread=message.thread,
        answer="yes",
        answered_by=request.person.id,
        answered_at=request.now,
    )
    changes.audit(request.person.id, "decided", undo_id(request))
    items = view_with_writes(request).items
    return [item for id_, _ in written if (item := items.get(id_))]


def view_with_writes(request: Request) -> View:
    draft = RecordIndex(request.workspace.ledger.index)
    draft.set_claims(request.message.id, request.changes.claims[request.message.id])
    return request.view.over(draft)


def undo_id(request: Request) -> str:
    """The decision to undo, to take back all that this request did to items."""
    return derived_id(DecisionKind.ITEM, request.message.id)


def _statements(
    message_id: str, target: ItemKind | Item, fields: ItemFields, taken: set[str]
) -> tuple[str, list[Statement]]:
    if isinstance(target, Item):
        id_, kind = target.id, target.kind
    else:
        id_, kind = new_id(f"{message_id} tool", target, fields.title, fields.code, taken), target
    statements = item_statements(message_id, id_, kind, fields, is_new=target is kind)
    if target is kind and not statements:
        needed = "an amount, and what it was for" if kind is ItemKind.MEASURE else "a few words"
        raise InputError(f"I need {needed} to keep that.")
    if limit := limit_passed(statements):
        raise InputError(f"I can't keep an item {limit}. Shorten it.")
    return id_, statements
