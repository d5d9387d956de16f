"""How often: "every other week", "fortnightly", "twice a day", and how many times."""

from core.model.recurrence import Frequency
from core.reasoners.english.times.pieces import Count, Piece, Rhythm, Unread
from core.reasoners.english.times.words import MONTH, ORDINAL, PART, WEEKDAY, WORKDAY, Words

_UNITS = {
    "minute": Rhythm(Frequency.MINUTELY),
    "half hour": Rhythm(Frequency.MINUTELY, 30),
    "half a hour": Rhythm(Frequency.MINUTELY, 30),
    "hour": Rhythm(Frequency.HOURLY),
    "day": Rhythm(Frequency.DAILY),
    "week": Rhythm(Frequency.WEEKLY),
    "fortnight": Rhythm(Frequency.WEEKLY, 2),
    "month": Rhythm(Frequency.MONTHLY),
    "quarter": Rhythm(Frequency.MONTHLY, 3),
    "year": Rhythm(Frequency.YEARLY),
}
_ADVERBS = {"daily": "day", "everyday": "day", "annually": "year", "biweekly": "fortnight"}
_ADVERBS |= {
    f"{unit}ly": unit for unit in ("hour", "week", "fortnight", "month", "quarter", "year")
}
_ADVERBS["bi - weekly"] = "fortnight"
_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_TIMES = r"(?P<times>once|twice|thrice|\d{1,4} (?:more )?times?)"
_DAY = rf"(?:{WEEKDAY}|{WORKDAY}|weekend|{PART})"


def read_rhythm(words: Words, at: int) -> Piece | None:
    if match := words.match(rf"{_TIMES} (?:(?:a|per|every) {_UNIT}|(?P<adverb>daily|weekly))", at):
        unit = _UNITS[match["unit"] or _ADVERBS[match["adverb"]]]
        rhythm = Rhythm(unit.frequency, unit.interval, _times(match["times"]))
        return Piece(rhythm, at, match.end())
    step = rf"(?P<step>other|single|couple of|{ORDINAL}|\d{{1,4}})"
    if match := words.match(rf"(?:once )?every (?:{step} )?{_UNIT}(?! day )", at):
        unit = _UNITS[match["unit"]]
        return Piece(Rhythm(unit.frequency, unit.interval * _step(match["step"])), at, match.end())
    if match := words.match(rf"(?:on a )?({'|'.join(_ADVERBS)})(?: basis)?", at):
        return Piece(_UNITS[_ADVERBS[match[1]]], at, match.end())
    if match := words.match(rf"(?:for )?(?:the )?next (\d{{1,3}}) every(?= {_DAY} )", at):
        return Piece(Rhythm(count=int(match[1])), at, match.end())
    if match := words.match(r"(?:for )?(?:the )?next (\d{1,3}) nights", at):
        return Piece(Rhythm(Frequency.DAILY, count=int(match[1])), at, match.end())
    # "Every third Thursday" is in each month, unless it counts from some day.
    counted = rf"other|2nd(?! \w+ (?:of|in) )|{ORDINAL}(?= {WEEKDAY} (?:from|starting) )"
    if match := words.match(rf"every (?P<step>{counted})(?: every)?(?= {_DAY} )", at):
        return Piece(Rhythm(interval=_step(match["step"])), at, match.end())
    chosen = rf"{_DAY}|{MONTH}|{ORDINAL}|last|christmas|\d\d? (?:of )?{MONTH}|(?:month|quarter) end"
    if match := words.match(rf"every(?: single| every)?(?= (?:{chosen}) )", at):
        return Piece(Rhythm(), at, match.end())
    vague = r"(?:few|several|so often|now and \w+|once in a while)"
    if match := words.match(
        rf"every {vague}(?: {_UNIT})?|(?:a few|several) times a \w+|bimonthly", at
    ):
        return Piece(Unread("Say exactly how often, as in “every 3 days”."), at, match.end())
    match = words.match(rf"(?:for )?{_TIMES}(?: in (?:all|total))?", at)
    return (
        Piece(Count(_times(match["times"])), at, match.end())
        if match and match["times"] != "once"
        else None
    )


def _times(words: str) -> int:
    return {"once": 1, "twice": 2, "thrice": 3}.get(words) or int(words.split()[0])


def _step(words: str | None) -> int:
    named = {None: 1, "single": 1, "other": 2, "couple of": 2}
    return named.get(words) or int((words or "").rstrip("stndrh"))
