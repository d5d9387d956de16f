"""`decisions`: what the team chose, and then the settled cards with their undo buttons."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pydantic import Field

from core.cards.verdicts import describe, may_answer
from core.model.arguments import PastPeriod
from core.model.errors import InputError
from core.model.items import Item, ItemField, ItemKind, ItemState
from core.model.records import Claim, Decision
from core.model.replies import Button, Line, Reply, line, say
from core.model.text import listed, name_key, shorten
from core.tools.definition import Group, tool
from core.tools.finding import Candidate
from core.tools.item_lines import capitalised, names, sourced, title
from core.tools.item_replies import answer
from core.tools.item_search import candidate, loosely, only_points, raised_in, spoken_of
from core.tools.paging import Paged, page
from core.tools.request import Request
from core.tools.sources import quoted
from core.tools.undo import answered, undo

_MOST_CARDS = 8
_MOST_CHOICES = 8
_HEADINGS = {
    ItemState.DECIDED: "Decided",
    ItemState.REVERSED: "Reversed",
    ItemState.PROPOSED: "Only floated",
}


class DecisionsArguments(Paged):
    about: str = Field("", description="The question, an option, or a project or person.")
    period: PastPeriod | None = None


@tool(Group.TASKS, "decisions [NAME]")
async def decisions(request: Request, arguments: DecisionsArguments) -> list[Reply]:
    """What was chosen, by whom and why; then the settled cards, with buttons to undo them.

    It also tells what was reversed, and what was only floated.
    """
    about, period = arguments.about, arguments.period
    start, end = period.bounds(request.zone) if period else (-math.inf, math.inf)
    found = request.view.items.of_kind(ItemKind.CHOICE)
    found = await _about(request, about, found) if about else found
    found = [choice for choice in found if start <= _said(choice).at < end]
    found.sort(key=lambda c: (list(_HEADINGS).index(c.state), -_said(c).at))
    settled: list[Decision] = []
    with suppress(InputError):
        settled = [d for d in answered(request, about) if start <= (d.answered_at or 0) < end]
    cards, undos = _cards(request, [] if arguments.skip else settled[:_MOST_CARDS])
    if not found:
        subject = f" about “{shorten(about, 80)}”" if about else ""
        nothing = f"I have no decision noted{subject}{' then' * bool(period)}."
        return [say(*cards, buttons=undos)] if cards else answer(request, [nothing])
    shown = page(
        request,
        decisions,
        arguments,
        found,
        partial(choice_line, zone=request.zone),
        heading=None if about else lambda choice: _HEADINGS[choice.state],
        most=_MOST_CHOICES,
    )
    decided = [title(choice) for choice in found if choice.state is ItemState.DECIDED]
    values = decided or ["reversed" if found[0].is_called_off else "not decided"]
    said = [claim for choice in shown.rows for claim in (_said(choice), choice.raised)]
    # Where no reason was read, the words that settled it may still give one.
    bare = [c for c in shown.rows if about and c.state is ItemState.DECIDED and not c.reason]
    words = await request.memory.messages(_said(choice).message_id for choice in bare[:1])
    quotes = [quoted(message, request.zone, about) for message in words]
    return answer(request, [*shown.lines, *quotes, *cards], said, values, [*shown.buttons, *undos])


async def _about(request: Request, words: str, choices: Sequence[Item]) -> list[Item]:
    """With whatever overturned them, or was overturned by them."""
    candidates = [
        Candidate(choice, own.name, f"{own.context} {choice.reason}")
        for choice, own in zip(choices, map(candidate, choices), strict=True)
    ]
    if only_points(words):
        found = await spoken_of(request, choices)
    else:
        found = await loosely(request, words, candidates, [c.raised.message_id for c in choices])
    questions = {name_key(choice.about) for choice in found if choice.about}
    settling = {_said(choice).message_id for choice in found if choice.is_called_off}
    settled = {_said(choice).message_id for choice in found}
    ids = {choice.id for choice in (*found, *raised_in(request, words, choices))}
    # An idea is not answered by whatever else was decided about its project.
    is_idea = all(choice.state is ItemState.PROPOSED for choice in found)
    return [
        choice
        for choice in choices
        if choice.id in ids
        or _said(choice).message_id in (settled if choice.is_called_off else settling)
        or (
            name_key(choice.about) in questions
            and not is_idea
            and (settling or choice.is_called_off)
        )
    ]


def _said(choice: Item) -> Claim:
    return choice.source(ItemField.STATE)


def choice_line(choice: Item, zone: str) -> Line:
    said, name = _said(choice), f"“{title(choice)}”"
    about = f"{capitalised(choice.about)}: " if choice.about else ""
    why = f" Why: {choice.reason.rstrip('.')}." if choice.reason else ""
    if choice.state is ItemState.PROPOSED:
        words = f"{name} is not decided. {choice.raised.author_name} only floated it."
    elif choice.is_called_off:
        # Its first reason was for choosing it.
        is_for_reversing = choice.source(ItemField.REASON).order >= said.order or (
            choice.source(ItemField.REASON).message_id == said.message_id
        )
        words = f"{said.author_name} reversed the earlier choice of {name}.{why * is_for_reversing}"
    else:
        over = f" over {listed(choice.passed_over)}" if choice.passed_over else ""
        deciders = [who for who in names(choice) if name_key(who) != name_key(choice.title)]
        words = f"{listed(deciders) or said.author_name} chose {name}{over}.{why}"
    return sourced(f"• {about}{words}", said, zone)


def _cards(request: Request, settled: Sequence[Decision]) -> tuple[list[Line], tuple[Button, ...]]:
    name_of, numbered = request.workspace.directory.name_of, list(enumerate(settled, 1))
    rows = [
        line(f"{n}. {shorten(describe(request.view, d), 300)} — {name_of(d.answered_by)}")
        for n, d in numbered
    ]
    buttons = tuple(
        undo.button(str(number), f"Undo {number}", name=decision.id)
        for number, decision in numbered
        if may_answer(request.workspace, decision, request.person)
    )
    return [line("Settled with me, the latest first:")] * bool(rows) + rows, buttons
