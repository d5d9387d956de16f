"""From what a model read in a part of a message to the tool that it calls, as acts.toml lists."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources

from pydantic import TypeAdapter

from core.reasoners.english.parts import Reading
from core.reasoners.english.phrasing import Phrased
from core.reasoners.english.times import find_times
from core.reasoners.interface import Question

# These take several things, so pieces of one slot are kept apart.
_PARTED = ("entries", "points", "when", "people")
_WHAT_TIME = re.compile(r"(?i)\bwh?at time\b")
_DANGLING = re.compile(r"(?i)(?: (?:and|on|from|then))+$")
_LEADS_ON = (" for", " to", " of", " about", " the", " with")
_HEADING = re.compile(
    r"(?i)(?!.*\b(?:add|need|get|buy|put|also|oh|and|more|these|out|of|grab|pick)\b)([\w' ]{3,40}):"
)


@dataclass(frozen=True, slots=True)
class Act:
    tool: str = ""
    with_slots: str = ""
    slots: dict[str, str] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    answers_first: bool = False
    or_else: str = ""
    is_broad: bool = False
    named_by: str = ""
    headed_by: str = ""
    wants_a_link: bool = False


@cache
def acts() -> dict[str, Act]:
    table = tomllib.loads((resources.files(__package__) / "acts.toml").read_text("utf-8"))
    return {
        name: replace(act, tool=act.tool or name.partition(".")[0])
        for name, act in TypeAdapter(dict[str, Act]).validate_python(table).items()
    }


def worded_alike(reading: Reading) -> Reading | None:
    """ "What's down for the party?" may be after a list or a meeting's points."""
    other = acts()[reading.act].or_else if reading.act in acts() else ""
    if not (other and reading.slots):
        return None
    slots = dict(zip(acts()[other].slots, reading.slots.values(), strict=False))
    return replace(reading, act=other, slots=slots)


def phrased(reading: Reading, question: Question, *, writes: bool) -> Phrased | None:
    """None if a slot that the act needs was not found."""
    act, marked = acts()[reading.act], dict(reading.slots)
    if any(slot not in marked for slot in act.needs):
        return None
    if reading.act == "remind" and "what" in marked:
        marked |= _sorted_out(marked.get("when", ()), marked["what"], question)
    if "when" in act.slots and (writes or "when" not in marked):
        # To leave out a time that the model missed would be to do the request in part.
        missed = find_times(reading.rest, question.now, question.timezone)
        marked["when"] = (*marked.get("when", ()), *(reading.rest[p.start : p.end] for p in missed))
    if "lead" in marked:
        marked["lead"] = (f"{reading.words('lead')} {reading.words('event')}".strip(),)
        marked.pop("event", None)
    if act.headed_by and act.headed_by not in marked and (heading := _HEADING.match(reading.rest)):
        marked[act.headed_by] = (heading[1].strip(),)
    said: dict[str, list[str]] = {}
    for slot, name in act.slots.items():
        said.setdefault(name, []).extend(marked.get(slot, ()))
    slots = {name: (", " if name in _PARTED else " ").join(runs) for name, runs in said.items()}
    slots = {name: words for name, words in slots.items() if words}
    if act.with_slots and not slots:
        return Phrased(act.tool, {})
    asks_the_time = act.given.get("detail") == "when" and _WHAT_TIME.search(reading.rest)
    given = {"detail": "time"} if asks_the_time else act.given
    return Phrased(act.with_slots or act.tool, slots | given)


def _sorted_out(
    times: tuple[str, ...], subject: tuple[str, ...], question: Question
) -> dict[str, tuple[str, ...]]:
    """A later piece that the model took for a time, and is none, is part of the subject."""
    now, zone = question.now, question.timezone
    stray = [
        run
        for run in times[1:]
        if all(p.end <= len(times[0]) for p in find_times(f"{times[0]} {run}", now, zone))
        and subject[-1].endswith(_LEADS_ON)
    ]
    kept = tuple(_DANGLING.sub("", run) for run in times if run not in stray)
    parted = ", " if all(" " in run for run in subject) else " "
    return {"when": kept, "what": (" ".join([parted.join(subject), *stray]),)}
