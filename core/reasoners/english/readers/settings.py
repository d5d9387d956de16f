"""The arguments of the settings' commands."""

import re
from collections.abc import Iterator, Mapping

from core.model.errors import NotUnderstoodError, TimeError
from core.reasoners.english.zones import read_zone

_RULE = re.compile(
    r"(?P<relation>.{1,200}?):? "
    r"(?:(?P<policy>changeable|single|many|opinion)|(?P<verdict>forbid|allow) "
    r"(?:cycles|(?:from )?(?P<before>.{1,200}?) (?:to|->|→) (?P<after>.+)))",
    re.IGNORECASE,
)
_ROLE = re.compile(r"(?P<person>.+?) (?:an? )?(?P<role>admin|member|read[- ]?only)", re.IGNORECASE)


def zone(slots: Mapping[str, str], now: float, own: str) -> Iterator[Mapping[str, object]]:
    try:
        yield {"zone": read_zone(slots.get("zone", ""), now, own)}
    except TimeError as error:
        raise NotUnderstoodError(str(error)) from None


def rule(slots: Mapping[str, str], *_: object) -> Iterator[Mapping[str, object]]:
    usage = (
        "Say `rule RELATION` and then `single`, `many`, `changeable`, `opinion`, `forbid cycles`, "
        "`allow cycles`, `forbid A to B` or `allow A to B`."
    )
    yield _groups(_RULE, slots, usage)


def role(slots: Mapping[str, str], *_: object) -> Iterator[Mapping[str, object]]:
    yield _groups(_ROLE, slots, "Say `role PERSON` and then `admin`, `member` or `read-only`.")


def _groups(pattern: re.Pattern[str], slots: Mapping[str, str], usage: str) -> dict[str, object]:
    match = pattern.fullmatch(" ".join(slots.values()))
    if match is None:
        raise NotUnderstoodError(usage)
    return {name: words for name, words in match.groupdict().items() if words}
