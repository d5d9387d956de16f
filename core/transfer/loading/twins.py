"""Recognise a stored message in an export that numbers it differently, as Telegram's may."""

from collections import Counter
from dataclasses import replace

from core.model import limits
from core.model.records import Message
from core.model.text import storable
from core.privacy.masking import mask_secrets
from core.privacy.suppression import forward_id, moment_id
from core.store.history import forwards_in, said_at_times
from core.workspace import Workspace


class Twins:
    """Each stored message accounts for one of the export's, so use one of these for each pass."""

    def __init__(self, workspace: Workspace) -> None:
        self._graph = workspace.graph
        self._messages = workspace.messages
        self._live_forwards: dict[str, Counter[tuple[str, str]]] = {}

    async def unheard(self, messages: list[Message]) -> list[Message]:
        """Drop those stored or deleted under another id: the same sender in the same second."""
        if not messages:
            return []
        ids = {message.id for message in messages}
        others: dict[tuple[str, str, float], list[Message]] = {}
        for stored in await said_at_times(self._graph, {(m.channel, m.at) for m in messages}):
            if stored.id not in ids:
                others.setdefault((stored.channel, stored.sender, stored.at), []).append(stored)
        deleted = await self._messages.seen(id_ for m in messages for id_ in _stand_ins(m))
        unheard = []
        for message in messages:
            rivals = others.get((message.channel, message.sender, message.at), [])
            same = [rival for rival in rivals if rival.text == _as_stored(message)]
            # The bot's copy may lack a mention of itself, or a later edit.
            if twins := same or [rival for rival in rivals if not rival.imported]:
                rivals.remove(twins[0])
            elif deleted.isdisjoint(_stand_ins(message)) and not await self._forwarded_live(
                message
            ):
                unheard.append(message)
        return unheard

    async def _forwarded_live(self, message: Message) -> bool:
        """The bot dates a forward by its original, and an export by the forwarding."""
        if not message.forwarded_by:
            return False
        if message.channel not in self._live_forwards:
            stored = await forwards_in(self._graph, message.channel)
            self._live_forwards[message.channel] = Counter(
                (forward.sender, forward.text) for forward in stored if not forward.imported
            )
        left, key = self._live_forwards[message.channel], (message.sender, _as_stored(message))
        if not left[key]:
            return False
        left[key] -= 1
        return True


def _stand_ins(message: Message) -> list[str]:
    """The ids under which its deletion may be recorded."""
    if not message.forwarded_by:
        return [moment_id(message)]
    return [moment_id(message), forward_id(replace(message, text=_as_stored(message)))]


def _as_stored(message: Message) -> str:
    return mask_secrets(storable(message.text[: limits.MESSAGE_CHARACTERS])).strip()
