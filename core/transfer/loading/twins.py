"""Recognise a stored message in an export that numbers it differently, as Telegram's may."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice

from core.model import limits
from core.model.audience import Directory
from core.model.records import Message, Person, derived_id
from core.model.text import storable, visible
from core.privacy.masking import mask_secrets, text_as_told
from core.privacy.suppression import forward_id, moment_id
from core.store.history import forwards_in, said_at_times
from core.transfer.telegram_usernames import usernames_in, with_names
from core.workspace import Workspace

# Enough for every mix of known and unknown among eight people in one forward.
_MOST_SPELLINGS = 256
_MOST_BOTS = 3
# What format 1 tidied away with a mention of the bot.
_LEFT_BY_THE_BOTS_NAME = re.compile(r"^[,:\s]+|(?<= ) +| (?=[?!.,]+$)")


class Twins:
    """Each stored message accounts for one of the export's, so use one of these for each pass."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._live_forwards: dict[str, Counter[str]] = {}

    async def unheard(self, messages: list[Message], people: Mapping[str, Person]) -> list[Message]:
        """Drop those stored or deleted under another id: the same sender in the same second.

        `people` gives the accounts behind the messages' @usernames.
        """
        if not messages:
            return []
        workspace, ids = self._workspace, {message.id for message in messages}
        others: dict[tuple[str, str, float], list[Message]] = {}
        for stored in await said_at_times(workspace.graph, {(m.channel, m.at) for m in messages}):
            if stored.id not in ids:
                others.setdefault((stored.channel, stored.sender, stored.at), []).append(stored)
        stand_ins = {message.id: self._stand_ins(message, people) for message in messages}
        deleted = await workspace.messages.seen(set().union(*stand_ins.values()))
        unheard = []
        for message in messages:
            rivals = others.get((message.channel, message.sender, message.at), [])
            text = visible(_as_stored(with_names(message, people)).text)
            same = [rival for rival in rivals if visible(mask_secrets(text_as_told(rival))) == text]
            # The bot's copy may lack a mention of itself, or a later edit.
            if twins := same or [rival for rival in rivals if not rival.imported]:
                rivals.remove(twins[0])
            elif deleted.isdisjoint(stand_ins[message.id]) and not await self._forwarded_live(
                message, stand_ins[message.id]
            ):
                unheard.append(message)
        return unheard

    async def _forwarded_live(self, message: Message, stand_ins: set[str]) -> bool:
        """The bot dates a forward by its original, and an export by the forwarding."""
        if not message.forwarded_by:
            return False
        if message.channel not in self._live_forwards:
            stored = await forwards_in(self._workspace.graph, message.channel)
            self._live_forwards[message.channel] = Counter(
                forward_id(forward) for forward in stored if not forward.imported
            )
        left = self._live_forwards[message.channel]
        found = next((id_ for id_ in sorted(stand_ins) if left[id_]), None)
        if found:
            left[found] -= 1
        return found is not None

    def _stand_ins(self, message: Message, people: Mapping[str, Person]) -> set[str]:
        """The ids under which its deletion may be recorded."""
        ids = {moment_id(message)}
        if message.forwarded_by:
            for spelt in _spellings(message, people, self._workspace.directory):
                stored = _as_stored(spelt)
                # Format 1 hashed the exact words, masked or not by the rules of its day.
                exact = (derived_id(message.sender, m.text.strip()) for m in (spelt, stored))
                ids |= {forward_id(stored), *(f"{message.channel}:forwarded:{h}" for h in exact)}
        return ids


def _spellings(
    message: Message, people: Mapping[str, Person], directory: Directory
) -> Iterator[Message]:
    """The ways that the bot may have written it down, by whose usernames it knew at the time."""
    yield message
    # The bot is given the full name behind a mention that shows only part of it.
    for shown, account in message.mentions.items():
        if person := directory.people.get(account):
            text = message.text.replace(shown, person.name, 1)
            message = replace(
                message, text=text, mentions=message.mentions | {person.name: account}
            )
    used = sorted(usernames_in([message]))
    known = [username for username in used if username in people]
    mixes = (mix for size in range(len(known), -1, -1) for mix in combinations(known, size))
    for mix in islice(mixes, _MOST_SPELLINGS):
        spelt = with_names(message, {username: people[username] for username in mix})
        yield spelt
        for bot in [username for username in used if username.endswith("bot")][:_MOST_BOTS]:
            text = re.sub(rf"@{bot}\b", "", spelt.text, flags=re.IGNORECASE).strip()
            yield replace(spelt, text=_LEFT_BY_THE_BOTS_NAME.sub("", text))


def _as_stored(message: Message) -> Message:
    text = mask_secrets(storable(message.text[: limits.MESSAGE_CHARACTERS])).strip()
    return replace(message, text=text)
