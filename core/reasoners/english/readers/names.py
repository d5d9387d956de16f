"""Two names in one run of words. Every cut is tried, since a name may hold the separator."""

import re
from collections.abc import Iterator, Mapping

from core.model.errors import NotUnderstoodError


def merge(slots: Mapping[str, str], *_: object) -> Iterator[Mapping[str, object]]:
    separator = r" (?:into|with|and|is the same (?:thing|project|person) as) |, "
    return _pairs(slots, "into", separator, "Say `merge NAME into NAME`, with two names.")


def rename(slots: Mapping[str, str], *_: object) -> Iterator[Mapping[str, object]]:
    return _pairs(slots, "new_name", r" (?:to|as) ", "Say `rename NAME to NEW NAME`.")


def split(slots: Mapping[str, str], *_: object) -> Iterator[Mapping[str, object]]:
    yield slots
    yield from _cuts(slots.get("name", ""), "other", r" (?:from|and) |, ")


def _pairs(
    slots: Mapping[str, str], second: str, separator: str, usage: str
) -> Iterator[Mapping[str, object]]:
    pairs = [slots] if second in slots else _cuts(slots.get("name", ""), second, separator)
    if not pairs:
        raise NotUnderstoodError(usage)
    yield from pairs


def _cuts(text: str, second: str, separator: str) -> list[Mapping[str, str]]:
    cuts = list(re.finditer(separator, text, re.IGNORECASE))[:10]
    return [{"name": text[: cut.start()], second: text[cut.end() :]} for cut in cuts]
