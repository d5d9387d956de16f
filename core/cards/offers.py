"""What is closed in a direct chat is closed there alone, until its person says it in public."""

import json
from collections.abc import Iterable

from core.model.audience import Directory
from core.model.items import Item
from core.model.records import Channel, ChannelKind
from core.model.replies import CALL, Button
from core.model.text import shorten

ONLY_HERE = "That holds in this chat alone, unless you pass it on."
_MOST_OFFERS = 5
_MOST_ITEMS = 100


def offers_to_tell(directory: Directory, here: Channel, items: Iterable[Item]) -> list[Button]:
    """A button for each channel where some of these, closed here, were raised."""
    by_channel: dict[str, list[str]] = {}
    for item in items if here.kind is ChannelKind.DIRECT else ():
        origin = directory.channels.get(item.raised.channel)
        if origin and origin.kind is not ChannelKind.DIRECT and not item.is_open:
            is_reachable = not (origin.archived or origin.opted_out or item.raised.imported)
            if is_reachable:
                by_channel.setdefault(origin.name, []).append(item.id)
    return [
        Button(f"tell-{number}", f"Tell #{shorten(name, 40)}", f"{CALL} announce {_given(ids)}")
        for number, (name, ids) in enumerate(list(by_channel.items())[:_MOST_OFFERS], 1)
    ]


def _given(ids: list[str]) -> str:
    return json.dumps({"items": ids[:_MOST_ITEMS]})
