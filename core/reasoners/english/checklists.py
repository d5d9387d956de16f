"""A checklist's entry in its parts: "Priya to book the van, due 12 June" or Obsidian's marks."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from core.model.errors import TimeError
from core.model.when import When
from core.reasoners.english.times import Reach, TimePhrase, find_times, read_time

_LONGEST = 1000
_DAY = r"\d{4}-\d\d-\d\d"
# The Tasks, Dataview and Kanban plugins' ways to give a due date, and their other marks.
_DUE_MARK = re.compile(rf"(?:[📅📆🗓]\ufe0f? ?|[\[(]?due:: ?|@due\(|@\{{)({_DAY})[\])}}]?")
_OTHER_MARK = re.compile(
    rf"[⏳⌛🛫➕✅❌]\ufe0f? ?{_DAY}|[⏫🔼🔽🔺⏬]\ufe0f?|🔁[\w ,]*|\[\w{{1,20}}:: [^\]]{{0,100}}\]"
)
_CODE = re.compile(r"\b[A-Z]{2}[A-Z\d]{0,8}-\d+\b")
_DUE_WORD = re.compile(r"(?i)\b(?:due|deadline)(?: date)?:? ?$")
_NAME = r"[A-ZÀ-Þ][\w'’-]{1,30}(?: [A-ZÀ-Þ][\w'’-]{1,30})?"
_NAMES = rf"@?{_NAME}(?:(?:, | and | & | ?/ ?)@?{_NAME}){{0,4}}"
_HANDLE = r"@[^\W\d][\w.-]{1,30}(?<=\w)"
_TO_THEM = "to with for from on cc ask ping tell call email text message remind chase thank invite"
_NOT_TO_THEM = "".join(rf"(?<!\b{word})" for word in _TO_THEM.split())
# Only a name's place tells the doer from "call Priya".
_PLAINLY_DOERS = (
    re.compile(rf"(?i:[(\[]?\b(?:owner|assignee|assigned to|who)(?::+|(?<=to))) ?({_NAMES})[)\]]?"),
    re.compile(rf"^({_HANDLE}(?:,? {_HANDLE}){{0,4}})[:,]?(?: to| will)? "),
    re.compile(rf"(?i){_NOT_TO_THEM} \(?({_HANDLE})\)?$"),
)
_WILL_DO = re.compile(rf"^({_NAMES}) (?:to|will) (?=([a-z]+))")
_PERHAPS_DOERS = (
    _WILL_DO,
    re.compile(rf"^({_NAMES})(?::| [-–—]) "),
    re.compile(rf"(?: [-–—] | ?[(\[])({_NAMES})[)\]]?$"),
)
_VERBS = re.compile(
    r"add|arrange|ask|book|bring|buy|call|cancel|chase|check|circulate|collect|confirm|contact"
    r"|create|draft|email|find|finish|fix|follow|get|investigate|look|make|order|organi[sz]e|pay"
    r"|pick|prepare|print|renew|review|schedule|send|set|share|sign|speak|submit|talk|update|write"
)
_NOT_NAMES = re.compile(
    r"Need|Needs|Remember|Try|Have|Has|Want|Plan|Forgot|Time|How|What|Who|When|Where|Ask|Reminder"
    r"|Note|Remind|Start|Continue|Offer|Reply|Go|Going|Got|Still|We|They|Someone|Team|Everyone|All"
)
_LIST = re.compile(
    r"(?i)(?:(?:my|our|the|weekly) )?(shopping|groceries|grocery|to buy|packing|to pack|reading"
    r"|to read|watch|to watch|wish)(?: ?list)?\W*"
)
_LIST_NAMES = {"groceries": "shopping", "grocery": "shopping", "to buy": "shopping"}


@dataclass(frozen=True, slots=True)
class Entry:
    title: str
    code: str = ""
    due: When | None = None
    people: tuple[str, ...] = ()


def read_entry(text: str, now: float, zone: str, is_person: Callable[[str], bool]) -> Entry:
    """`is_person` says whether a name is known to be someone's."""
    text = " ".join(_OTHER_MARK.sub(" ", text[:_LONGEST]).split())
    rest, people = _take_doers(text, is_person)
    rest, due = _take_due(rest, now, zone)
    if not people:
        rest, people = _take_doers(rest, is_person)
    codes = set(_CODE.findall(rest))
    # "Ask about PAY-432" is not that ticket.
    code = min(codes) if len(codes) == 1 and rest.lstrip("[(").startswith(min(codes)) else ""
    return Entry(rest if any(map(str.isalnum, rest)) else text, code, due, people)


def without_marks(text: str) -> str:
    return " ".join(_DUE_MARK.sub(" ", _OTHER_MARK.sub(" ", text[:_LONGEST])).split())


def list_named(heading: str) -> str:
    """The name of a list of things, such as shopping. Empty for one of tasks."""
    found = _LIST.fullmatch(heading[:60].strip())
    return _LIST_NAMES.get(found[1].casefold(), found[1].casefold()) if found else ""


def _take_due(text: str, now: float, zone: str) -> tuple[str, When | None]:
    if mark := _DUE_MARK.search(text):
        with suppress(TimeError):
            return _cut(text, *mark.span()), read_time(mark[1], now, zone).when
    phrases = [each for each in find_times(text, now, zone) if each.names_day or each.when.rule]
    for phrase in reversed(phrases):
        if word := _DUE_WORD.search(text, max(0, phrase.start - 12), phrase.start):
            return _cut(text, word.start(), phrase.end), phrase.when
        if text[phrase.end :].startswith(("'s", "’s")):
            # "Before Thursday's review" is part of what is to be done.
            if phrase.reach in (Reach.BY, Reach.BEFORE):
                return text, phrase.when
        elif _is_due(text, phrase, now):
            is_set_apart = (
                phrase.reach is not Reach.ON or not text[: phrase.start].strip()[-1:].isalnum()
            )
            return _cut(text, phrase.start, phrase.end) if is_set_apart else text, phrase.when
    return text, None


def _is_due(text: str, phrase: TimePhrase, now: float) -> bool:
    """Not the day in "book the hall for 3 May" or "write up last Friday"."""
    before, after = text[: phrase.start].rstrip(), text[phrase.end :]
    if phrase.reach in (Reach.BY, Reach.BEFORE):
        return True
    if not any(phrase.when.occurrences(now)):
        return False
    is_last = phrase.reach is Reach.ON and not any(map(str.isalnum, after))
    return is_last and not re.search(r"(?i)\b(?:for|of|about|from|to|re)$", before[-10:])


def _take_doers(text: str, is_person: Callable[[str], bool]) -> tuple[str, tuple[str, ...]]:
    for pattern in (*_PLAINLY_DOERS, *_PERHAPS_DOERS):
        if found := pattern.search(text):
            parts = re.split(r", | and | & | ?/ ?| (?=@)", found[1])
            names = tuple(part.lstrip("@") for part in parts)
            will_do = pattern is _WILL_DO and _VERBS.fullmatch(found[2])
            is_named = will_do and not any(_NOT_NAMES.fullmatch(n.split()[0]) for n in names)
            if pattern in _PLAINLY_DOERS or is_named or all(map(is_person, names)):
                return _cut(text, *found.span()), names
    return text, ()


def _cut(text: str, start: int, end: int) -> str:
    before, after = text[:start].rstrip(" ,;:-–—@"), text[end:].lstrip(" ,;:-–—")
    if before.endswith(("(", "[")) and after.startswith((")", "]")):
        before, after = before[:-1].rstrip(), after[1:]
    return f"{before} {after}".strip(" .")
