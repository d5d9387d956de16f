"""Where a channel has asked for it, mark each message that gave a task or a decision."""

from collections.abc import Iterable

from core.consistency.item_ids import raises
from core.model.items import ItemKind
from core.model.records import Claim, Message
from core.model.replies import Reaction, Reply
from core.store.changes import Changes
from core.store.listening import listening_in
from core.store.outbox import Destination, Outgoing
from core.workspace import Workspace

_REACTIONS: dict[str, Reaction] = {ItemKind.TASK: Reaction.TASK, ItemKind.CHOICE: Reaction.DECISION}


async def stage_reaction(
    workspace: Workspace, changes: Changes, message: Message, claims: Iterable[Claim]
) -> None:
    """One for each message, since Telegram allows a bot no more. An echo needs none."""
    kinds = (claim.subject.text for claim in claims if raises(claim) and not claim.held)
    reaction = next(filter(None, map(_REACTIONS.get, kinds)), None)
    if reaction is None or message.addressed:
        return
    if (await listening_in(workspace, message.channel)).reactions:
        to = Destination(message.channel, message.thread, message.id, message.sender)
        changes.outgoing.append(
            Outgoing(f"reaction:{message.id}", to, Reply((), reaction=reaction))
        )
