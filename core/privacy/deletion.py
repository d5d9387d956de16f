"""Delete a message, and take back all that was read from it."""

from core.cards.questions import cards_touched_by
from core.store.changes import Changes
from core.store.messages import Lane, Progress
from core.workspace import Workspace


def stage_deletion(workspace: Workspace, changes: Changes, message_id: str, channel: str) -> None:
    changes.deleted_messages[message_id] = channel
    withdraw_claims(workspace, changes, message_id)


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
            changes.claims[id_] = [
                claim
                for claim in changes.claims.get(id_, claims)
                if id_ != message_id and affected.isdisjoint(claim.context_ids)
            ]
