"""Sums, counts and comparisons of what was spent, used or done. Units are never mixed."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Literal

from pydantic import Field

from core.consistency.item_wording import measured
from core.model.amount import Amount, totals
from core.model.arguments import PastPeriod
from core.model.clock import local_time, short_day
from core.model.items import Item, ItemField, ItemKind
from core.model.replies import Line, Reply, bold, line
from core.model.text import listed, name_key, name_words, shorten
from core.search.terms import terms_of
from core.tools import diary, lines
from core.tools.definition import Group, tool
from core.tools.finding import Candidate, closest, matches
from core.tools.item_lines import bracketed, capitalised, names, sourced, title
from core.tools.item_replies import answer
from core.tools.item_search import spellings, with_messages
from core.tools.paging import Paged, page
from core.tools.request import Request
from core.tools.showing import projects_of
from core.tools.someone import Someone, described, someone

Breakdown = Literal["category", "person", "month", "week"]

_MOST_ROWS = 8
_MOST_PARTS = 12
_SHORT_UNITS = {
    **dict.fromkeys(("h", "hr", "hrs"), "hours"),
    **dict.fromkeys(("min", "mins"), "minutes"),
    **{"mi": "miles", "km": "kilometres", "kg": "kilograms", "l": "litres", "lbs": "lb"},
}


class TotalArguments(Paged):
    about: tuple[str, ...] = Field(
        (),
        max_length=10,
        description="What or whom it was for. Several are given apart and summed.",
    )
    person: str = Field("", description="Who spent or did it. `me` is the asker.")
    period: PastPeriod | None = None
    versus: PastPeriod | None = Field(None, description="Another period, to compare it with.")
    by: Breakdown | None = None
    count: bool = Field(False, description="How many times, in place of how much.")


@tool(Group.LISTS, "total [SUBJECT] [WHEN]")
async def total(request: Request, arguments: TotalArguments) -> list[Reply]:
    """Add up money, hours or anything else that was noted, as in `total travel last month`.

    It covers all that the asker may read, so never add amounts up yourself.
    """
    measures = [item for item in request.view.items.of_kind(ItemKind.MEASURE) if item.is_open]
    person = someone(request, arguments.person) if arguments.person else None
    measures = [each for each in measures if not person or _is_theirs(person, each)]
    subjects: dict[str, list[Item]] = {}
    for words in filter(None, arguments.about):
        kin = {
            e.name: await _about(request, e.name, measures, loosely=False)
            for e in described(request, words)
        }
        own = await _about(request, words, measures, loosely=not kin)
        subjects |= kin | ({words: own} if own or not kin else {})
    ids = {each.id for found in subjects.values() for each in found}
    fitting = [each for each in measures if each.id in ids or not subjects]
    amounts = _amounts(fitting, is_one_subject=bool(subjects))
    found = _within(request, fitting, arguments.period)
    what = f" for {shorten(listed(subjects), 120)}" if subjects else ""
    what += f" by {'you' if person.is_asker else person.name}" if person else ""
    what += _period_words(request, arguments.period)
    other = _within(request, fitting, arguments.versus) if arguments.versus else []
    if not (found or other):
        return answer(request, [f"I have no amounts noted{what}."])

    def sum_of(some: Sequence[Item]) -> list[Amount]:
        return totals(amounts[each.id] for each in some)

    entries = "1 entry" if len(found) == 1 else f"{len(found):,} entries"
    summed = _in_words(sum_of(found))
    head = (
        (bold(entries), f"{what}, coming to {summed}.")
        if arguments.count
        else (bold(summed), f"{what}, from {entries}.")
    )
    shown = [line(*head), *_caveats(found, amounts, subjects)]
    if arguments.versus:
        then = f"{_in_words(sum_of(other))}{_period_words(request, arguments.versus)}"
        shown.append(line(f"Against {then}, that is {_difference(sum_of(found), sum_of(other))}."))
    parts = _parts(request, found, arguments, subjects)
    shown += lines.section(
        f"By {arguments.by or 'subject'}",
        list(parts.items()) * (len(parts) > 1 or bool(arguments.by)),
        lambda part: line(f"• {capitalised(part[0])}: {_in_words(sum_of(part[1]))}"),
        _MOST_PARTS,
    )
    latest = sorted(found, key=partial(_day, request))[::-1]
    rows = page(
        request,
        total,
        arguments,
        latest,
        partial(_measure_line, request),
        heading=lambda _: "Counted",
        most=_MOST_ROWS,
    )
    values = [f"{amount.digits} {amount.unit}".strip() for amount in sum_of(found)] or ["0"]
    return answer(
        request,
        [*(shown[:1] if arguments.skip else shown), *rows.lines],
        (each.source(ItemField.AMOUNT) for each in (*latest, *other)),
        [str(len(found))] if arguments.count else values,
        rows.buttons,
    )


def _is_theirs(person: Someone, measure: Item) -> bool:
    """One that names only whom it was for is its speaker's."""
    spenders = [party for party in measure.people if party != measure.asked_by]
    if any(map(person.is_, spenders)) or (not spenders and person.raised(measure)):
        return True
    # Someone who never writes here, such as a child, is asked about for what was spent on them.
    is_for_them = person.takes_part(measure) or person.is_(measure.asked_by)
    return not person.accounts and (is_for_them or person.is_named_in(measure.title))


def _labels(measure: Item) -> list[str]:
    parties = [party.name for party in (*measure.people, measure.asked_by) if party]
    return [measure.title, measure.about, measure.amount.unit if measure.amount else "", *parties]


async def _about(
    request: Request, words: str, measures: Sequence[Item], *, loosely: bool = True
) -> list[Item]:
    """By their own words and their messages'; failing that, by what their category means."""
    candidates = [Candidate(each, " ".join(_labels(each))) for each in measures]
    found = []
    for spelling in spellings(request, words):
        found += await _with_all_words(spelling, candidates)
    if not loosely:
        return list({each.id: each for each in found}.values())
    told = await with_messages(request, candidates, [m.raised.message_id for m in measures])
    if found:
        # "£340 for lettering, exhibition budget" is for the exhibition too. What has a category of
        # its own, or shares its message, is not taken on the message's word.
        shared = Counter(each.raised.message_id for each in measures)
        alone = [c for c in told if not c.thing.about and shared[c.thing.raised.message_id] == 1]
        wanted = frozenset(terms_of(words))
        found += [match.thing for match in await matches(words, alone) if match.terms == wanted]
        return list({each.id: each for each in found}.values())
    categories = [Candidate(each, each.about or each.title) for each in reversed(measures)]
    return await _with_all_words(words, told) or await closest(
        request.workspace.embedder, words, categories
    )


async def _with_all_words(words: str, candidates: Sequence[Candidate[Item]]) -> list[Item]:
    """A word that no measure has is passed over only beside a whole title, category or name."""
    found, wanted = await matches(words, candidates), set(terms_of(words))
    known = {term for match in found for term in match.terms}

    def has_whole_label(measure: Item) -> bool:
        return any((own := set(terms_of(label))) and own <= known for label in _labels(measure))

    fitting = (match.thing for match in found if match.terms == known)
    return [measure for measure in fitting if known == wanted or has_whole_label(measure)]


def _amounts(measures: Sequence[Item], *, is_one_subject: bool) -> dict[str, Amount]:
    """Under one spelling of each unit. A bare number takes its subject's, if that has just one."""
    own = {each.id: each.amount for each in measures if each.amount}
    units = {_unit_key(amount.unit): amount.unit for amount in own.values() if amount.unit}
    bare = next(iter(units.values())) if is_one_subject and len(units) == 1 else ""
    return {
        id_: Amount(amount.number, units[_unit_key(amount.unit)] if amount.unit else bare)
        for id_, amount in own.items()
    }


def _unit_key(unit: str) -> tuple[str, ...]:
    return tuple(name_words(_SHORT_UNITS.get(unit.lower(), unit)))


def _caveats(
    found: Sequence[Item], amounts: dict[str, Amount], subjects: dict[str, list[Item]]
) -> list[Line]:
    notes = []
    if len({amounts[each.id].unit for each in found}) > 1:
        notes.append("Different currencies and units are kept apart.")
    if bare := [e for e in found if e.amount and not e.amount.unit and amounts[e.id].unit]:
        notes.append(f"{len(bare):,} gave no unit, so I took it to be {amounts[bare[0].id].unit}.")
    for words, own in subjects.items():
        is_worded = any(set(terms_of(words)) & set(terms_of(" ".join(_labels(e)))) for e in own)
        if own and not is_worded:
            meant = list(dict.fromkeys(each.about or each.title for each in own))
            notes.append(f"I took “{shorten(words, 60)}” to mean {shorten(listed(meant), 120)}.")
    if missing := [f"“{shorten(words, 60)}”" for words, own in subjects.items() if not own]:
        notes.append(f"I have nothing noted for {listed(missing, 'or')}.")
    return list(map(line, notes))


def _day(request: Request, measure: Item) -> date:
    return measure.when.day if measure.when else local_time(measure.raised.at, request.zone).date()


def _within(request: Request, measures: Sequence[Item], period: PastPeriod | None) -> list[Item]:
    first, last = period.days(request.zone) if period else (date.min, date.max)
    return [each for each in measures if first <= _day(request, each) <= last]


def _period_words(request: Request, period: PastPeriod | None) -> str:
    if period is None:
        return ""
    return f" {diary.period_words(*period.bounds(request.zone), request.now, request.zone)}"


def _parts(
    request: Request,
    found: Sequence[Item],
    arguments: TotalArguments,
    subjects: dict[str, list[Item]],
) -> dict[str, list[Item]]:
    if not arguments.by:
        ids = {each.id for each in found}
        return {words: [e for e in own if e.id in ids] for words, own in subjects.items() if own}
    today, day = projects_of(request).today, partial(_day, request)
    labels: dict[Breakdown, Callable[[Item], str]] = {
        "category": lambda each: each.about or each.title,
        "person": lambda each: listed(names(each)) or each.raised.author_name,
        "month": lambda each: f"{day(each):%B %Y}",
        "week": lambda e: f"from {short_day(day(e) - timedelta(day(e).weekday()), today)}",
    }
    parts: dict[str, tuple[str, list[Item]]] = {}
    for each in sorted(found, key=day, reverse=True):
        label = labels[arguments.by](each)
        parts.setdefault(name_key(label), (label, []))[1].append(each)
    if arguments.by in ("month", "week"):
        return dict(parts.values())
    return dict(
        sorted(parts.values(), key=lambda p: -sum(e.amount.number for e in p[1] if e.amount))
    )


def _in_words(amounts: Sequence[Amount]) -> str:
    return listed(map(measured, amounts)) or "nothing"


def _difference(these: Sequence[Amount], those: Sequence[Amount]) -> str:
    gaps = totals([*these, *(Amount(-amount.number, amount.unit) for amount in those)])
    words = (
        f"{Amount(abs(gap.number), gap.unit)} {'more' if gap.number > 0 else 'less'}"
        for gap in gaps
        if gap.number
    )
    return listed(words) or "the same"


def _measure_line(request: Request, measure: Item) -> Line:
    day = measure.when and short_day(measure.when.day, projects_of(request).today)
    words = f"• {measured(measure.amount)}: {title(measure)}{bracketed(day or '')}"
    return sourced(words, measure.source(ItemField.AMOUNT), request.zone)
