"""Items, and changes to them, in the words that a person would use."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from core.consistency.view import View
from core.model.amount import Amount
from core.model.items import EventSort, Item, ItemField, ItemKind, ItemState
from core.model.records import Claim
from core.model.text import listed, name_key
from core.model.when import When
from core.model.when_wording import describe

_MOST_ENTRIES = 12
_NOW = {
    ItemState.OPEN: "is open again",
    ItemState.STARTED: "is under way",
    ItemState.PLANNED: "is on",
    ItemState.PENCILLED: "is pencilled in",
    ItemState.PROPOSED: "is only an idea so far",
    ItemState.REMOVED: "no longer counts",
    ItemState.COUNTED: "counts again",
}
_ENTRIES = {
    ItemState.OPEN: "added {} to {}",
    ItemState.TICKED: "ticked off {} on {}",
    ItemState.REMOVED: "took {} off {}",
}


def said_of_items(view: View, claims: Iterable[Claim], zone: str) -> list[str]:
    """What one message's claims did, as a sentence with no full stop for each item or list."""
    by_item = defaultdict(list)
    for claim in claims:
        by_item[claim.item].append(claim)
    sentences, entries = [], defaultdict(list)
    for id_, own in by_item.items():
        if (item := _just_after(view, id_, own[-1])) is None:
            continue
        fields = {claim.relation for claim in own}
        is_new = item.raised.id in {claim.id for claim in own}
        if item.kind is ItemKind.ENTRY and (is_new or ItemField.STATE in fields):
            entries[item.state, item.list_name].append(item.title)
        elif is_new:
            sentences.append(whole(item, own[0].at, zone))
        else:
            changes = listed(_changes(item, own, zone)) or "is unchanged"
            sentences.append(f"“{label(item)}” {changes}")
    for (state, name), titles in entries.items():
        rest = [f"{len(titles) - _MOST_ENTRIES} more"] * (len(titles) > _MOST_ENTRIES)
        sentences.append(_ENTRIES[state].format(listed(titles[:_MOST_ENTRIES] + rest), _list(name)))
    return sentences


def label(item: Item) -> str:
    """Its title, after its code if the title lacks that."""
    has_code = f" {name_key(item.code)} " in f" {name_key(item.title)} "
    return item.title if has_code or not item.code else f"{item.code} {item.title}"


def whole(item: Item, now: float, zone: str) -> str:
    """Such as "a task for Marek: send the deck, due Fri 6 Mar"."""
    people = listed(party.name for party in item.people)
    when = describe(item.when, now, zone) if item.when else ""
    match item.kind:
        case ItemKind.TASK:
            opening = f"a task for {people}" if people else "a task that nobody has yet"
            if item.state is not ItemState.OPEN and not people:
                opening = "a task"
            state = "" if item.state is ItemState.OPEN else _state(item).removeprefix("is ")
            parts = [f"{opening}: {label(item)}", when and f"due {when}", state]
        case ItemKind.EVENT:
            state = "" if item.state is ItemState.PLANNED else _state(item).removeprefix("is ")
            parts = [*_event(item, people, when), item.place and f"at {item.place}", state]
        case ItemKind.CHOICE:
            parts = [_choice(item, people), item.reason and f"because: {item.reason}"]
        case ItemKind.ENTRY:
            parts = [f"{item.title} on {_list(item.list_name)}"]
        case ItemKind.MEASURE:
            is_told = name_key(item.about) in name_key(item.title)
            parts = [
                f"{measured(item.amount)} for {item.title}",
                "" if is_told else item.about,
                when,
            ]
    return ", ".join(part for part in parts if part)


def measured(amount: Amount | None) -> str:
    """A bare 52.1 is most often money."""
    if amount is None:
        return "nothing"
    has_tenths = len(amount.digits.partition(".")[2]) == 1
    return f"{amount}0" if has_tenths and not amount.unit else str(amount)


def _just_after(view: View, item_id: str, last: Claim) -> Item | None:
    return view.items.get(item_id, lambda claim: claim.order <= last.order)


def _event(item: Item, people: str, when: str) -> list[str]:
    verb = "are" if len(item.people) > 1 else "is"
    if people and item.sort is EventSort.ABSENCE:
        return [f"{people} {verb} away ({item.title}) {when}".rstrip()]
    if people and item.sort is EventSort.ROTA:
        return [f"{item.title}: {people}", when]
    alone = [party.name for party in item.people] == [item.raised.author_name]
    return [item.title, when, "" if alone or not people else f"with {people}"]


def _choice(item: Item, people: str) -> str:
    over = f" over {listed(item.passed_over)}" if item.passed_over else ""
    about = f" for {item.about}" if item.about else ""
    if item.state is ItemState.PROPOSED:
        return f"an idea{about}, not decided: {item.title}"
    if item.state is ItemState.REVERSED:
        return f"no longer the choice{about}: {item.title}"
    return f"{people or item.raised.author_name} chose {item.title}{over}{about}"


def _state(item: Item) -> str:
    if item.blocker:
        return f"is blocked ({item.blocker})"
    return _NOW.get(item.state, f"is {item.state}")


def _list(name: str) -> str:
    return (
        f"the {name}" if name.casefold().endswith("list") else f"the {name} list".replace("  ", " ")
    )


def _changes(item: Item, claims: list[Claim], zone: str) -> Iterator[str]:
    def time(when: When) -> str:
        return describe(when, claims[0].at, zone)

    said = {claim.relation: claim for claim in claims}
    people = listed(party.name for party in item.people)
    is_task = item.kind is ItemKind.TASK
    if ItemField.STATE in said or ItemField.BLOCKER in said:
        was_blocked = [c.object.text for c in item.earlier(ItemField.STATE)][-1:] == ["blocked"]
        is_freed = was_blocked and item.state is ItemState.OPEN
        why = f" ({item.reason})" if ItemField.REASON in said and item.reason else ""
        yield ("is no longer blocked" if is_freed else _state(item)) + why
    if ItemField.PEOPLE in said:
        yield f"is now with {people}" if people else "is left to nobody"
    if ItemField.WHEN in said and item.when:
        was = f" (was {time(item.moved_from)})" if item.moved_from else ""
        yield f"is now {'due ' * is_task}{time(item.when)}{was}"
    elif ItemField.WHEN in said:
        yield "has no date now"
    if ItemField.SKIP in said and not said[ItemField.SKIP].negated:
        yield f"is off for {time(When.parse(said[ItemField.SKIP].object.text))}"
    if ItemField.AMOUNT in said and item.amount:
        yield f"is now {measured(item.amount)}"
    if ItemField.PLACE in said and item.place:
        yield f"is at {item.place}"
    if points := [
        c.object.text for c in claims if c.relation == ItemField.AGENDA and not c.negated
    ]:
        yield f"has {listed(points)} on its agenda"
    if ItemField.TITLE in said and (titles := item.earlier(ItemField.TITLE)):
        yield f"replaces “{titles[-1].object.text}”"
    if ItemField.LIST_NAME in said:
        yield f"is on {_list(item.list_name)}"
    if ItemField.ABOUT in said and item.about:
        yield f"belongs with {item.about}"
    if ItemField.ASKED_BY in said and item.asked_by:
        yield f"is for {item.asked_by.name}"
    if ItemField.REASON in said and item.reason and ItemField.STATE not in said:
        yield f"has this reason: {item.reason}"
