"""An account's export holds personal chats too, so only those that are named are imported."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.model.errors import InputError
from core.model.text import name_key, shorten
from core.transfer.reading.files import printable

EVERY_CHAT = "all"
_LISTED_CHATS = 40


@dataclass(frozen=True, slots=True)
class Offer:
    # The first is the one that is shown.
    ids: tuple[str, ...]
    name: str
    details: str
    # The lowest is listed first.
    rank: tuple[int, ...]


def choose(offers: dict[int, Offer], wanted: Sequence[str]) -> set[int]:
    """The keys of the chats that are wanted."""
    if EVERY_CHAT in wanted or (not wanted and len(offers) == 1):
        return set(offers)
    if not wanted:
        raise InputError(
            f"This export holds {len(offers)} chats, and some may be personal. Choose with "
            f"--chat NAME or --chat ID, once for each, or --chat {EVERY_CHAT}."
            f"{_listing(list(offers.values()))}"
        )
    chosen = set()
    for choice in wanted:
        found = [
            key
            for key, offer in offers.items()
            if choice in offer.ids or name_key(choice) == name_key(offer.name)
        ]
        if len(found) != 1:
            problem = "Several chats are" if found else "No chat is"
            options = _listing([offers[key] for key in found or offers])
            raise InputError(f"{problem} called {choice!r}. Give one of these ids.{options}")
        chosen.add(found[0])
    return chosen


def _listing(offers: list[Offer]) -> str:
    lines = [
        f"{offer.ids[0]:>14}  {shorten(printable(offer.name), 50)} ({offer.details})"
        for offer in sorted(offers, key=lambda offer: offer.rank)[:_LISTED_CHATS]
    ]
    if len(offers) > _LISTED_CHATS:
        lines.append(f"  and {len(offers) - _LISTED_CHATS} smaller or personal ones")
    return "".join(f"\n{line}" for line in lines)
