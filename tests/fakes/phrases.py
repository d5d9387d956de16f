"""The scripted reasoner's stand-in for the request model, so that tests need not load it."""

import re
import tomllib
from pathlib import Path

from core.reasoners.english.corrections import corrected_value
from core.reasoners.english.phrasing import Phrased
from core.reasoners.english.turns import call_with_slots
from core.reasoners.interface import Outcome

PHRASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
ASKING = re.compile(r"(?i)(?:can|could|would|will) you ")


def phrases_in(text):
    """The one that leaves the fewest words to its slots comes first."""
    words = " ".join(text.replace("’", "'").split())
    words = re.sub(rf"{ASKING.pattern}|^please,? |,? please(?=\W*$)", "", words).rstrip("?!. ")
    found = [
        Phrased(tool, {name: said for name, said in match.groupdict().items() if said})
        for tool, patterns in PHRASES.items()
        for pattern in patterns
        if len(text) <= 1000 and (match := re.fullmatch(pattern, words, re.IGNORECASE))
    ]
    return sorted(found, key=lambda each: sum(map(len, each.slots.values())))


async def by_phrases(turn, desk):
    """Serve a request that is worded as one of the listed phrases."""
    text = turn.question.text
    wonders = text.endswith("?") and not ASKING.match(text)
    listed = phrases_in(text)
    if value := corrected_value(text):
        listed.insert(0, Phrased("correct", {"value": value}))
    changing = {spec.name for spec in turn.changing_tools}
    for phrased in listed:
        if phrased.tool in changing and wonders:
            # "That's wrong?" changes no fact.
            continue
        if phrased.tool in changing and not turn.may_change:
            return Outcome(change=True)
        if (phrased.tool in changing) != turn.may_change:
            continue
        result = await call_with_slots(turn, desk, phrased)
        if result.is_understood:
            return Outcome(words=result.text if result.number is None else "")
        if turn.may_change:
            # "My time zone is a mess" only looked like a request.
            return Outcome(remember=True)
    return Outcome(words=turn.failed_command) if turn.failed_command else None
