"""Which channel, person and period the words of a recap or a search name.

Each takes `text`, which holds them in any order, or their slots apart.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta

from core.model.errors import NotUnderstoodError, TimeError
from core.reasoners.english.slots import period_of
from core.reasoners.english.times import Lean, Reach, TimePhrase, find_times, read_time

Slots = Mapping[str, str]
Readings = Iterator[Mapping[str, object]]

_CHANNEL = re.compile(
    r"(?i)(?:\b(?:in|on|from|of|for) )?(?:(?<!\w)(#[^\W\d][\w-]*)"
    r"|\b(?:here|th(?:e|is) (?:channel|group|chat))\b)"
)
_THREAD = re.compile(
    r"(?i)(?:\b(?:in|of) )?\b(?:th(?:e|is|at) (?:thread|discussion)|thread)\b|^this$"
)
_BRIEF = re.compile(
    r"(?i),? ?\b(?:in (?:a|one|two|three|\d|a few|a couple of) "
    r"(?:lines?|sentences?|bullets?|words)|briefly)\b"
)
_BRIEF_POINTS = 5
_LATELY = re.compile(r"(?i)\b(?:recently|lately|so far|while i was (?:away|out|off|gone)|for me)\b")
_AUTHOR = re.compile(r"(?i)(?:^| )(?:from|by)(?:: ?| )@?(\w[\w.'-]*(?: (?-i:[A-Z])[\w'-]+)?)")
_LEAD = re.compile(
    r"(?i)^(?:(?:of|on|for|about|with|in|from|to)(?: |$))+|(?: (?:of|on|for|in|from|over|during))+$"
)


def recap(slots: Slots, now: float, zone: str) -> Readings:
    found, text = _scoped(slots, now, zone)
    text, is_thread = _THREAD.subn("", text)
    text, is_brief = _BRIEF.subn("", text)
    found |= {"thread": True} if is_thread else {}
    found |= {"points": _BRIEF_POINTS} if is_brief else {}
    subject = _bare(text)
    if not subject:
        yield found
    elif text.lower().startswith("with ") and "about" not in found:
        yield found | {"person": subject}
        yield found | {"about": subject}
    else:
        yield found | {"about": subject}
        yield found | {"channel": subject}


def since(slots: Slots, now: float, zone: str) -> Readings:
    """One day or time is where to start from, as if "since" were said."""
    found, text = _scoped(slots, now, zone, is_open=True)
    if subject := _bare(text):
        if "channel" in found or " " in subject:
            raise NotUnderstoodError(f"I can't read “{subject}” as a time. Try `since Monday`.")
        found["channel"] = subject
    yield found


def learned(slots: Slots, now: float, zone: str) -> Readings:
    found, text = _scoped(slots, now, zone)
    yield found | ({"name": _bare(text)} if _bare(text) else {})


def search(slots: Slots, now: float, zone: str) -> Readings:
    """Words in quotes are looked for, whatever else they could mean."""
    text = slots.get("text", "")
    quotes = re.findall(r'["“]([^"”]+)["”]', text)
    text = re.sub(r'["“][^"”]+["”]', "", re.sub(r"(?i)\bin:#?", "in #", text))
    found, text = _scoped({**slots, "text": text}, now, zone)

    def words(rest: str) -> dict[str, object]:
        return {"words": " ".join([*quotes, _bare(rest)]).strip() or slots.get("words", "")}

    for author in reversed(list(_AUTHOR.finditer(text))):
        rest = text[: author.start()] + text[author.end() :]
        yield found | words(rest) | {"person": author[1]}
    yield found | words(text)


def _scoped(
    slots: Slots, now: float, zone: str, *, is_open: bool = False
) -> tuple[dict[str, object], str]:
    """The arguments so far, and the words that are left."""
    found: dict[str, object] = {name: words for name, words in slots.items() if name != "text"}
    text, phrase = _LATELY.sub("", slots.get("text", "")), None
    if channel := _CHANNEL.search(text):
        found["channel"] = channel[1] or "here"
        text = f"{text[: channel.start()]} {text[channel.end() :]}".strip()
    try:
        if "period" in slots:
            phrase = read_time(slots["period"], now, zone, Lean.PAST)
        elif times := find_times(text, now, zone, Lean.PAST):
            phrase = times[-1]
            text = f"{text[: phrase.start]} {text[phrase.end :]}"
        if phrase:
            found["period"] = _period(phrase, zone, is_open=is_open)
    except TimeError as error:
        raise NotUnderstoodError(str(error)) from None
    return found, " ".join(text.split())


def _period(phrase: TimePhrase, zone: str, *, is_open: bool) -> dict[str, str]:
    when, period = phrase.when, period_of(phrase, zone)
    is_moment = phrase.names_time and when.ends - when.start == timedelta()
    is_one_day = not when.end and when.day == when.last_day
    if phrase.reach is Reach.ON and (is_moment or (is_open and is_one_day)):
        return period | {"last": ""}
    return period


def _bare(text: str) -> str:
    return _LEAD.sub("", text.strip(" ,:;")).strip()
