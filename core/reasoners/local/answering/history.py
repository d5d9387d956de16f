"""Questions about change: what it was before, how it has moved, who moved it, and when."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from core.consistency.wording import show_term
from core.model.clock import local_time, show_day
from core.model.records import TermKind
from core.model.text import listed
from core.reasoners.interface import Composition
from core.reasoners.local.answering import timing
from core.reasoners.local.answering.findings import capitalised, citing
from core.reasoners.local.answering.meaning import CHANGING, roots_of
from core.reasoners.local.answering.paths import Chain
from core.reasoners.local.answering.question_forms import Ask, Role, Wanted, Word
from core.reasoners.local.answering.solving import Solver
from core.reasoners.local.answering.web import Edge

_DATES_CHANGING = roots_of("slip postpone push reschedule delay")
_WHOLE_STORY = roots_of("history timeline evolution")
_FIRST = roots_of("original originally initial initially first")
_FORMER = roots_of("previous previously former formerly earlier old prior")
_EVENT = re.compile(r"\b(before|prior to|until|after|when|while|at the time(?: of)?)\b", re.I)
_JUST_BEFORE_S = 1e-3
# The cost of a slot that never changed, or that the last answer was not about.
_UNCHANGED = 0.4

ReadAsk = Callable[[str], Ask]


def answer_about_change(solver: Solver, ask: Ask, read: ReadAsk) -> Composition | None:
    """None when the question is not of this kind, or when the evidence tells of no change."""
    if ask.wanted is Wanted.CAUSE:
        return None
    event = next((m for m in _EVENT.finditer(ask.text) if m.start()), None)
    if (
        event
        and ask.past
        and not any(w.role is Role.DATE and w.start > event.start() for w in ask.words)
    ):
        return _around_event(solver, read(ask.text[: event.start()]), event, read)
    used_to = [w for w in ask.words if w.text == "used" and "used to" in ask.text.lower()]
    if earlier := used_to or (ask.having(_FIRST | _FORMER) if ask.past else []):
        return _earlier(solver, ask.without(earlier), first=bool(ask.having(_FIRST)))
    changing = [
        word
        for word in ask.having(CHANGING)
        if (word.role is Role.VERB and word.after != "'s") or ask.wanted is Wanted.COUNT
    ]
    if story := ask.having(_WHOLE_STORY) or changing:
        return _story(solver, ask, story)
    return None


def is_about_the_past(ask: Ask) -> bool:
    """Whether today's value would be a wrong answer."""
    event = next((m for m in _EVENT.finditer(ask.text) if m.start()), None)
    return ask.past and event is not None and event[1].lower() in ("before", "prior to", "until")


def changed_slot(solver: Solver, ask: Ask, verbs: list[Word]) -> tuple[Chain, list[Edge]] | None:
    """The slot whose change a question speaks of, with its values from first to last."""
    spare = [w for w in ask.words if w.text in ("times", "time", "last", "back")]
    asked = replace(ask.without(spare).optional(verbs), wanted=Wanted.THING)
    of_dates = any(word.roots & _DATES_CHANGING for word in verbs)
    found = []
    for wanted in (Wanted.DATE,) if of_dates else (Wanted.THING, Wanted.DATE, Wanted.MANNER):
        for closed in (False, True):
            chains = solver.chains(replace(asked, wanted=wanted), timing.at_any_time, closed=closed)
            found += [(chain, _timeline(solver, chain.last)) for chain in chains if chain.last.fact]
    earlier = solver.web.request.question.earlier
    just_given = set(earlier.values if earlier else ())
    is_bare = not any(word.role is Role.NOUN for word in asked.words)

    def unlikeliness(chain: Chain, steps: list[Edge]) -> tuple[float, float]:
        is_in_mind = any(step.value.name in just_given for step in steps)
        doubt = _UNCHANGED * (len(steps) < 2) + _UNCHANGED * (is_bare and not is_in_mind)
        return chain.cost + doubt, -timing.began(chain.last)

    found.sort(key=lambda pair: unlikeliness(*pair))
    return next(((chain, steps) for chain, steps in found if steps), None)


def _timeline(solver: Solver, edge: Edge) -> list[Edge]:
    steps = [
        other
        for other in solver.web.around[edge.holder]
        if other.holder is edge.holder and other.name == edge.name and timing.is_accepted(other)
    ]
    return sorted(steps, key=timing.began)


def _story(solver: Solver, ask: Ask, verbs: list[Word]) -> Composition | None:
    found = changed_slot(solver, ask, verbs)
    if found is None:
        return None
    chain, steps = found
    path, changes = list(chain.edges[:-1]), steps[1:]
    if "last" in ask.tokens:
        changes = changes[-1:]
    elif len(named := [step for step in changes if step.value in solver.matcher(ask).namings]) == 1:
        changes = named
    if ask.wanted in (Wanted.COUNT, Wanted.TRUTH):
        value = str(len(changes)) if ask.wanted is Wanted.COUNT else "yes" if changes else "no"
        return citing([*path, *steps], f"{value.title()}: {_told(steps, solver.zone)}", [value])
    if ask.wanted is Wanted.PERSON and changes:
        takes_over = chain.last.value.is_agent and not ask.having(roots_of("change update"))
        names = [(step.value if takes_over else step.author).name for step in changes]
        return citing([*path, *changes], f"{listed(list(dict.fromkeys(names)))}.", names)
    if ask.wanted is Wanted.DATE and changes and not ask.text.rstrip("? ").endswith(" to"):
        days = [local_time(timing.began(step), solver.zone).date() for step in changes]
        text = f"On {listed([show_day(day) for day in days])}."
        return citing([*path, *changes], text, [day.isoformat() for day in days])
    if ask.wanted is Wanted.MANNER or ask.having(_WHOLE_STORY):
        values = [step.value.name for step in steps]
        return citing([*path, *steps], capitalised(_told(steps, solver.zone)), values)
    return None


def _told(steps: list[Edge], zone: str) -> str:
    values = [show_term(step.value.term) for step in steps]
    opening = f"{steps[0].holder.name}'s {steps[0].name}"
    if len(steps) == 1:
        return f"{opening} has been {values[0]} throughout."
    moves = [
        f"then {value} ({step.author.name}, {show_day(local_time(step.said_at, zone).date())})"
        for value, step in zip(values[1:], steps[1:], strict=True)
    ]
    return f"{opening} was {values[0]}, {', '.join(moves)}."


def _earlier(solver: Solver, ask: Ask, *, first: bool) -> Composition | None:
    chains = [chain for chain in solver.chains(ask, timing.at_any_time) if chain.last.fact]
    near = [chain for chain in chains if chain.cost <= chains[0].cost + 0.02]
    over = [c for c in near if first or (c.last.fact and c.last.fact.state == "past")]
    if not over:
        return None
    chain = (min if first else max)(over, key=lambda each: timing.began(each.last))
    return citing(chain.edges, capitalised(f"{show_term(chain.answer.term)}."), [chain.answer.name])


def _around_event(
    solver: Solver, ask: Ask, marker: re.Match[str], read: ReadAsk
) -> Composition | None:
    """ "What was the status before the budget changed?" is a question as of that moment."""
    is_before = marker[1].lower() in ("before", "prior to", "until")
    clause = marker.string[marker.end() :].strip(" ?.")
    event = read(clause)
    if is_before and all(word.role is Role.PRONOUN for word in event.words):
        return _earlier(solver, ask, first=False)
    # The clause may leave out whose budget it was, or the question whose status.
    own = solver.chains(ask, timing.at_any_time)[:1]
    in_context = read(f"{clause} for {own[0].last.holder.name}") if own else event
    for reading in (in_context, event):
        if happened := _event(solver, reading, own):
            edge, moment = happened
            for asked in (ask, read(f"{ask.text} for {edge.holder.name}")):
                admit = timing.as_of(moment - _JUST_BEFORE_S * is_before)
                if (found := solver.answer(asked, admit)) and found.known:
                    cited = (edge.position, *(n for n in found.facts if n != edge.position))
                    return found if edge.position in found.facts else replace(found, facts=cited)
    # "Before I put it up" can only mean the one change that there was.
    was_changed_once = own and own[0].last.fact and len(_timeline(solver, own[0].last)) == 2
    is_of_it = any(word.text == "it" for word in event.words)
    return (
        _earlier(solver, ask, first=False) if is_before and was_changed_once and is_of_it else None
    )


def _event(solver: Solver, event: Ask, own: list[Chain]) -> tuple[Edge, float] | None:
    """The fact that a clause speaks of, and when it came about."""
    namings = solver.matcher(event).namings
    # "Before Marta took over" names a value of the very slot that is asked about.
    for step in _timeline(solver, own[0].last)[1:] if own and own[0].last.fact else ():
        if step.value in namings and namings[step.value].words:
            return step, timing.began(step)
    verbs = event.having(CHANGING)
    if verbs and (found := changed_slot(solver, event, verbs)) and len(found[1]) > 1:
        named = [step for step in found[1][1:] if step.value in namings]
        step = (named or found[1])[-1]
        return step, timing.began(step)
    stated = solver.chains(replace(event, wanted=Wanted.TRUTH), timing.at_any_time, closed=True)
    if stated and stated[0].last.fact:
        return stated[0].last, timing.began(stated[0].last)
    dated = solver.chains(replace(event, wanted=Wanted.DATE), timing.at_present(event))
    if dated and dated[0].last.fact and dated[0].answer.kind is TermKind.DATE:
        return _on_its_date(dated[0].last, solver.zone)
    return None


def _on_its_date(edge: Edge, zone: str) -> tuple[Edge, float] | None:
    try:
        day = date.fromisoformat(edge.value.name[:10])
    except ValueError:
        return None
    return edge, timing.end_of(day - timedelta(1), zone) + 1
