"""Reminders and digests as people word them.

`remind` takes `text` (all that says when and what, in any order) or `when` and `what` apart.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta

from core.model.arguments import Alarm
from core.model.errors import InputError, NotUnderstoodError, TimeError
from core.reasoners.english.slots import period_of
from core.reasoners.english.times import (
    Appointment,
    Lean,
    NotATimeError,
    find_days,
    read_appointment,
    read_duration,
    read_move,
    read_repeat,
    read_time,
    take_appointment,
)

Slots = Mapping[str, str]
Readings = Iterator[Mapping[str, object]]

_EXAMPLE = "as in `remind me Friday at 3 to send the invoice`"
_DIGEST_USAGE = (
    "Say `digest daily`, `digest weekdays at 8:30`, `digest weekly on Friday` or `digest off`."
)
_DAY_MINUTES = 24 * 60
_USUAL_LENGTH_MINUTES = 60
_SOMETIME = re.compile(r"(?i)^(?:later(?: on)?|in a (?:bit|while)|soon|sometime) (?=to )")
_ASKS = re.compile(r"(?i)(?:again,? )?(?:who|what|when|where|which|why|how|whether|if)\b")
_EVERYONE = re.compile(
    r"(?i)us(?: all)?|every(?:one|body)(?: here)?|(?:th(?:e|is) )?(?:team|channel|group)|@?here"
)
_THIS = re.compile(r"(?i)(?:th(?:is|at)|it)(?: (?:thread|message|one|conversation))?")
_POINTS_HERE = re.compile(r"(?i)\bthis(?: (?:thread|message|conversation)\b|$)")
_OPENER = re.compile(r"(?i)^(?:to|that|about|of) ")
# The usual hour of "the night before" and the like.
_PARTS = {"night": "20:00", "evening": "18:00", "afternoon": "14:00", "morning": "08:00"}
_CLOCK = r"(?:at \d{1,2}(?:[:.]\d\d)?|\d{1,2}[:.]\d\d|\d{1,2}(?= ?[ap]m))(?: ?[ap]m)?"
_LENGTH = (
    r"(?:(?:\d[\d.]{0,5}(?![\d.]) ?|(?:an?|half|couple|of|quarter|one|two|three|four|five|six"
    r"|ten|fifteen|twenty|thirty|forty|forty-five) ){1,4}"
    r"(?:min(?:ute)?s?|h(?:ou)?rs?|h|m|days?|weeks?|fortnight)"
    r"(?: and a half)?)"
)
_LEAD = re.compile(
    rf"(?i)(?:^|,? )(?:(?P<clock>{_CLOCK}),? )?(?:on )?(?:(?:(?P<length>{_LENGTH})|the "
    rf"(?P<part>day|week|{'|'.join(_PARTS)})|just|right|shortly) )?"
    r"(?P<way>before(?:hand)?|ahead(?: of)?|prior to|in advance(?: of)?|after"
    r"|(?<=day )of|(?<=morning )of)"
    r"(?: |,|$)"
)
# "The trip to Leeds" goes on, and "the dentist to bring the forms" doesn't.
_SUBJECT = re.compile(r"(?:^|,? )(?:to (?![A-Z]|the |my |our )|about )| that (?=\S+ \S+ \S)|[,:] ")


def remind(slots: Slots, now: float, zone: str) -> Readings:
    to = slots.get("to", "").removeprefix("@")
    found: dict[str, object] = {"to": "here" if _EVERYONE.fullmatch(to) else to}
    opening, what = slots.get("when", ""), _OPENER.sub("", slots.get("what", ""))
    if opening and not (what or "text" in slots) and not _LEAD.search(opening):
        # "Ping me on Monday" can only be about where it was said.
        what = "this"
    if "opening" in slots:
        opening = slots["opening"]
        if _ASKS.match(slots["text"]) or not _says_when(opening, now, zone):
            raise NotUnderstoodError(f"Say when and what, {_EXAMPLE}.")
    text = " ".join(filter(None, [opening, slots.get("text"), what and f"to {what}"]))
    text = _SOMETIME.sub("", text)
    if _ASKS.match(text):
        raise NotUnderstoodError(f"Ask me that directly, or set a reminder {_EXAMPLE}.")
    if opening and what and "text" not in slots:
        try:
            yield found | _timed(read_appointment(opening, now, zone), what)
        except TimeError:
            # To read a part of it would set the wrong reminder.
            if not (anchored := _anchored(text, now, zone)):
                raise
            yield found | anchored | {"what": what}
    elif anchored := _anchored(text, now, zone):
        yield found | anchored
    elif taken := take_appointment(text, now, zone):
        # "The bins are weekly, remind me at 7".
        yield found | _timed(taken, re.sub(r"(?i) (?:is|are)$", "", taken.subject))
    elif text.lower().startswith("to ") or _THIS.fullmatch(_OPENER.sub("", text)):
        yield found | _subject(_OPENER.sub("", text))
    else:
        # "Remind me of the budget" is a question.
        is_task = not text or re.search(r"(?i)\bto\b", text)
        raise (InputError if is_task else NotUnderstoodError)(f"Say when and what, {_EXAMPLE}.")


def _says_when(opening: str, now: float, zone: str) -> bool:
    """What stands before "remind me" is a time, and not "Bo will" or another request."""
    lead = _LEAD.match(opening)
    if lead and (lead["length"] or lead["part"]):
        return not re.search(r"(?i)\b(?:will|to|and|would|should|can)$|'ll$", opening)
    timed = re.sub(r"(?i)^[^,]+ (?:is|are) (?=(?:every|each|\w+ly)\b.*,$)", "", opening)
    return _is_a_time(timed.rstrip(","), now, zone) or bool(re.fullmatch(_CLOCK, timed.rstrip(",")))


def time_alone(slots: Slots, now: float, zone: str) -> Readings:
    """A reply to "When shall I remind you?", if it is a time and no more."""
    try:
        yield {"when": _alarm(read_appointment(slots["when"], now, zone))}
    except TimeError as error:
        raise NotUnderstoodError(str(error)) from None


def _timed(wanted: Appointment, what: str) -> dict[str, object]:
    return {"when": _alarm(wanted)} | _subject(what)


def _subject(what: str) -> dict[str, object]:
    is_this = bool(_THIS.fullmatch(what))
    return {
        "what": "" if is_this else what,
        "about_this": is_this or bool(_POINTS_HERE.search(what)),
    }


def _alarm(wanted: Appointment) -> dict[str, object]:
    return Alarm.of(wanted.when, with_zone=wanted.is_fixed).model_dump()


def _anchored(text: str, now: float, zone: str) -> dict[str, object] | None:
    """ "An hour before the dentist to bring the forms", or the other way round."""
    leads = list(_LEAD.finditer(text))
    lead = next(
        (each for each in leads if each["length"] or each["part"]), leads[0] if leads else None
    )
    # "To look after the cat tomorrow" has a time of its own.
    if lead is None or (not (lead["length"] or lead["part"]) and _is_timed(text, now, zone)):
        return None
    what, event = text[: lead.start()], text[lead.end() :].strip()
    if not _OPENER.match(what) and (cut := _SUBJECT.search(event)):
        what, event = f"{what} {event[cut.end() :]}".strip(), event[: cut.start()]
    if (lead.start() and _speaks_of_a_time(text[: lead.start()], now, zone)) or _is_a_time(
        event, now, zone
    ):
        return None
    clock = lead["clock"] or ""
    if late := re.search(rf"(?i)(?:^|,? )({_CLOCK})$", event):
        clock, event = late[1], event[: late.start()]
    found = _lead_of(lead, clock, now, zone)
    if not event and what.lower().startswith(("about ", "of ")):
        event = _OPENER.sub("", what)
    if days := find_days(event, now, zone, Lean.FUTURE):
        day = days[0]
        found["event_day"] = period_of(day, zone) if not day.when.rule else None
        event = re.sub(
            r"(?i)^'?s\b|\b(?:on|at)$", "", f"{event[: day.start]}{event[day.end :]}".strip()
        )
    event = re.sub(r"(?i)^(?:th(?:is|at)|it|every|each)\b| (?:starts|begins|is due)$", "", event)
    return found | {"what": _OPENER.sub("", what), "event": event.strip()}


def _lead_of(lead: re.Match[str], clock: str, now: float, zone: str) -> dict[str, object]:
    way, part = lead["way"].lower(), (lead["part"] or "").lower()
    minutes = None
    if lead["length"]:
        minutes = read_duration(lead["length"]) // timedelta(minutes=1)
        if minutes > 366 * _DAY_MINUTES:
            raise InputError("A reminder can be a year from its event at most.")
    elif part:
        minutes = _DAY_MINUTES * (0 if way == "of" else 7 if part == "week" else 1)
    if way == "after":
        minutes = -(minutes or _USUAL_LENGTH_MINUTES)
    found: dict[str, object] = {"minutes_before": minutes, "clock": _PARTS.get(part, "")}
    if way == "of" and part == "day":
        found["clock"] = _PARTS["morning"]
    # With a shorter lead, a time of day is the event's own.
    if clock and minutes is not None and not minutes % _DAY_MINUTES:
        said = (
            f"{clock} in the {part}".replace("in the night", "at night")
            if part in _PARTS
            else clock
        )
        found["clock"] = read_move(said, now, zone).clock
    return found


def _speaks_of_a_time(text: str, now: float, zone: str) -> bool:
    with suppress(TimeError):
        return take_appointment(text, now, zone) is not None
    return True


def _is_timed(text: str, now: float, zone: str) -> bool:
    with suppress(TimeError):
        return take_appointment(text, now, zone) is not None
    return False


def _is_a_time(text: str, now: float, zone: str) -> bool:
    with suppress(TimeError):
        return not re.fullmatch(rf"(?=at ){_CLOCK}", text) and bool(read_time(text, now, zone))
    return False


def change(slots: Slots, now: float, zone: str) -> Readings:
    """`move` is the new time's words. `that` marks "make that 4pm", which may be about anything."""
    found: dict[str, object] = {name: slots[name] for name in ("what", "skip") if name in slots}
    found |= {"which": _which(slots), "only_if_last": "that" in slots}
    words = re.sub(r"(?i),? instead$", "", slots.get("move") or slots.get("that", ""))
    try:
        if lead := _LEAD.fullmatch(words):
            found["minutes_before"] = _lead_of(lead, "", now, zone)["minutes_before"]
        elif words:
            found["move"] = read_move(words, now, zone).model_dump()
    except TimeError as error:
        raise (NotUnderstoodError if "that" in slots else InputError)(str(error)) from None
    yield found


def cancel(slots: Slots, *_: object) -> Readings:
    yield {"which": _which(slots), "only_if_last": "that" in slots}


def _which(slots: Slots) -> str:
    """What follows a comma gives a reason: "the one for Bo, he has done it"."""
    words = re.split(r"[,;]| - | because | since ", slots.get("which", ""))[0]
    return re.sub(
        r"(?i)^(?:(?:to|about|for|number|no\.?|the|my|that|this|last|one|it)(?: |$)|#(?=\d))+",
        "",
        words,
    )


def snooze(slots: Slots, now: float, zone: str) -> Readings:
    try:
        wanted = read_appointment(slots.get("when", ""), now, zone, default="1 hour")
    except TimeError as error:
        refusal = NotUnderstoodError if isinstance(error, NotATimeError) else InputError
        raise refusal(f"{error} Say `snooze 20 minutes` or `snooze Monday`.") from None
    yield {"when": _alarm(wanted), "which": slots.get("which", "")}


def digest(slots: Slots, now: float, zone: str) -> Readings:
    my_day = r"(?i),? ?\b(?:with|including|and|plus) my (?:day|agenda|diary|calendar|plans)\b"
    text, with_day = re.subn(my_day, "", slots.get("when", ""))
    # As in "send a weekly digest here".
    filler = frozenset({"a", "the", "here", "digest", "summary", "briefing", "brief"})
    found: dict[str, object] = {"with_day": bool(with_day or slots.get("with_day")) or None}
    try:
        if text:
            wanted = read_repeat(text.strip(), now, zone, filler)
            found |= {"when": _alarm(wanted), "keeps_days": not wanted.names_days}
    except NotATimeError:
        raise NotUnderstoodError(_DIGEST_USAGE) from None
    except TimeError as error:
        raise InputError(f"{error} {_DIGEST_USAGE}") from None
    yield found


def alerts(slots: Slots, *_: object) -> Readings:
    filler = {"for", "about", "of", "and", "before", "here", "alerts", "the", "my", "our"}
    words = set(" ".join(slots.values()).casefold().replace(",", " ").split()) - filler
    topics = {word.removesuffix("s") + "s" for word in words - {"on", "off"}}
    if not words or topics - {"deadlines", "birthdays", "slips"}:
        raise NotUnderstoodError(
            "Say `alerts on` or `alerts off`, or name some: `alerts on deadlines birthdays slips`."
        )
    yield {"state": "off" if "off" in words else "on", "topics": sorted(topics)}
