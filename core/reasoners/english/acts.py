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
    return Phrased(act.with_slots or act.tool, slots | act.given)
