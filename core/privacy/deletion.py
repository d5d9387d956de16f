"""Delete a message, and take back all that was read from it."""

from core.cards.questions import cards_touched_by
from core.consistency.item_ids import kept_through_edit, raises
from core.model.records import DecisionKind
from core.store.changes import Changes
from core.store.messages import Lane, Progress
from core.workspace import Workspace


def stage_deletion(
    workspace: Workspace,
    changes: Changes,
    message_id: str,
    channel: str,
    *,
    is_replaced: bool = False,
) -> None:
    """`is_replaced` says that a new edition of its file may raise its items again."""
    changes.deleted_messages[message_id] = channel
    withdraw_claims(workspace, changes, message_id)
    if not is_replaced:
        _reread_updates(workspace, changes, message_id)
    for decision in workspace.ledger.index.decisions("message", message_id):
        if decision.kind is DecisionKind.ITEM:
            changes.decisions[decision.id] = None


async def stage_files_deletion(
    workspace: Workspace,
    changes: Changes,
    message_id: str,
    channel: str,
    file_id: str | None = None,
) -> None:
    """Delete what was read from a message's files, or from one of them."""
    for id_ in await workspace.messages.passages_of(message_id, file_id):
        stage_deletion(workspace, changes, id_, channel)


def withdraw_claims(workspace: Workspace, changes: Changes, message_id: str) -> None:
    """Drop a message's claims and those that took words from it, which are then read again."""
    index = workspace.ledger.index
    affected, frontier = {message_id}, [message_id]
    while frontier:
        for claim in index.claims("context", frontier.pop()):
            if claim.message_id not in affected:
                affected.add(claim.message_id)
                frontier.append(claim.message_id)
                changes.progress[claim.message_id] = Progress.to_reread(claim.channel, Lane.LIVE)
    for id_ in affected:
        if claims := index.claims("message", id_):
            changes.stale_cards |= cards_touched_by(workspace, claims)
            claims = [] if id_ == message_id else changes.claims.get(id_, claims)
            borrowed = [claim for claim in claims if not affected.isdisjoint(claim.context_ids)]
            kept = [claim for claim in claims if affected.isdisjoint(claim.context_ids)]
            changes.claims[id_] = kept + kept_through_edit(borrowed, "")


def _reread_updates(workspace: Workspace, changes: Changes, message_id: str) -> None:
    """What changed an item that has gone may have copied from it, or may raise it now."""
    index = workspace.ledger.index
    for item in {claim.item for claim in index.claims("message", message_id) if raises(claim)}:
        claims = index.claims("item", item)
        left = [claim for claim in claims if claim.message_id not in changes.deleted_messages]
        raised_in = {claim.channel for claim in left if raises(claim)}
        for id_, channel in {
            (claim.message_id, claim.channel) for claim in left if not claim.given
        }:
            if raised_in.isdisjoint(workspace.directory.of_channel(channel).channels):
                own = changes.claims.get(id_, index.claims("message", id_))
                changes.claims[id_] = [claim for claim in own if claim.given or claim.item != item]
                changes.progress[id_] = Progress.to_reread(channel, Lane.LIVE)
