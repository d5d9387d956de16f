"""What was spent, used or done. A total is wrong if one amount is missed, so none is let slip."""

import re
from dataclasses import replace

from core.model.amount import CURRENCY_SIGNS, Amount
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.text import shorten
from core.reasoners.english.amounts import find_amounts
from core.reasoners.english.times import Lean
from core.reasoners.local.extraction.board import words_of
from core.reasoners.local.extraction.reading import Act, Role
from core.reasoners.local.extraction.said import Said
from core.reasoners.local.extraction.writer import Writer

_PAID = re.compile(r"(?i)\b(?:was|were|cost (?:me|us)|came to|paid|spent|bought|expensed)\b")
_NOT_SPENT = re.compile(
    r"(?i)\b(?:budget|quot|offer|estimat|would|will|price|salar|rent|fee|rate|owe|worth|cap\b|limit"
    r"|revenue|sales|tak(?:ing|en)|total|instead|now\b|not\b|never|if\b|each\b|per\b)|n['’]t\b"
)
_REFUND = re.compile(r"(?i)\brefund|\bgot (?:\S+ ){1,2}back\b")
_AND = re.compile(r",? (?:and|n|plus|\+|&) |[,;] ")
_FILLER = re.compile(r"(?i)^(?:(?:the|a|an|on|for) ){1,3}|(?: (?:was|were|for|on|at)){1,3}$")
_CORRECTED = re.compile(r"(?i)(?:,| but)? (?:not|instead of|rather than) ")
_LENGTH = re.compile(r"(?i)\b(\d{1,6}(?:\.\d{1,2})?) ?(hours?|min(?:ute)?s?|miles?)\b")
_LONGEST_TITLE = 60
_MOST_AMOUNTS = 8


def measure(writer: Writer, said: Said) -> None:
    last = writer.last.fields if writer.last and writer.last.kind is ItemKind.MEASURE else None
    last = last or ItemFields()
    about, when = " ".join(said.clause.all(Role.GROUP)), said.when(Lean.PAST) or last.when
    common = ItemFields(about=about, when=when, people=said.people or (said.speaker,))
    if several := _several(said):
        for title, each in several:
            _put(writer, said, replace(common, title=title, amount=each), [title])
        return
    title = " and ".join(said.titles) or last.title or about
    if last.about and not about and said.title and not (last.amount and last.amount.unit):
        # In "refunds: 7 by card, 2 in cash", each count is of refunds.
        title, common = last.title, replace(common, about=title)
    amount = said.amount or next(iter(_money_in(said.clause.text)), None)
    if amount and (amount.unit or not writer.board.with_code(amount.digits)):
        title = title or _less_amounts(said.clause.text) or _less_amounts(said.sentence)
        amount = replace(amount, unit=amount.unit or (last.amount or amount).unit)
        _put(writer, said, replace(common, title=title or amount.unit, amount=amount), said.titles)


def was_paid(said: Said) -> bool:
    """For "the hotel was $610", which the network may take for no more than a price."""
    text = said.clause.text
    is_plain = said.act in (Act.NONE, Act.SET, Act.DONE) and not said.in_flood
    return bool(
        is_plain and _PAID.search(text) and not _NOT_SPENT.search(said.sentence) and _money_in(text)
    )


def corrects_an_amount(writer: Writer, said: Said) -> bool:
    """ "The vet was 160, not 140" mends the one measure of 140, and adds none."""
    if not _CORRECTED.search(said.sentence):
        return False
    amounts = find_amounts(said.sentence)
    if len(amounts) != 2 or not _CORRECTED.fullmatch(
        said.sentence, amounts[0].end, amounts[1].start
    ):
        return False
    new, old = (phrase.amount for phrase in amounts)
    measures = writer.board.open(ItemKind.MEASURE)
    meant = [(m, a) for m in measures if (a := m.fields.amount) and a.number == old.number]
    named = [(m, a) for m, a in meant if words_of(m.fields.title) & words_of(said.sentence)]
    if len(named or meant) == 1:
        item, has = (named or meant)[0]
        writer.put(said, item, ItemFields(amount=replace(new, unit=new.unit or has.unit)))
    return bool(meant) or any(said.message.id in m.message_ids for m in measures)


def _several(said: Said) -> list[tuple[str, Amount]]:
    """ "£30 petrol and £12 car wash": pieces that each have words and one amount."""
    pieces = _AND.split(said.clause.text, _MOST_AMOUNTS)
    found = [(_less_amounts(piece), find_amounts(piece)) for piece in pieces]
    if len(found) < 2 or not all(title and len(amounts) == 1 for title, amounts in found):
        return []
    amounts = [own[0].amount for _, own in found]
    units = {amount.unit for amount in amounts} - {""}
    if len(units) > 1 and not units <= set(CURRENCY_SIGNS):
        # "40 litres, £62" is one purchase.
        return []
    return [
        (
            next((t for t in said.titles if t in title), title),
            replace(a, unit=a.unit or min(units, default="")),
        )
        for (title, _), a in zip(found, amounts, strict=True)
    ]


def _put(writer: Writer, said: Said, fields: ItemFields, bought: list[str]) -> None:
    amount, board = fields.amount, writer.board
    assert amount
    lengths = [m for m in _LENGTH.finditer(said.clause.text) if m[1] == amount.digits]
    if not amount.unit and lengths:
        amount = replace(amount, unit=lengths[0][2].lower())
    elif not amount.unit and re.search(r"\d\.\d\d\b", said.clause.text):
        units = (m.fields.amount.unit for m in board.open(ItemKind.MEASURE) if m.fields.amount)
        amount = replace(amount, unit=next((u for u in units if u in CURRENCY_SIGNS), ""))
    if amount.unit in CURRENCY_SIGNS and _REFUND.search(said.clause.text):
        amount = replace(amount, number=-abs(amount.number))
    writer.put(said, ItemKind.MEASURE, replace(fields, amount=amount))
    # What was paid for needs buying no more.
    entries = (writer.find.named(said, title, ItemKind.ENTRY) for title in bought)
    for entry in filter(None, entries):
        board.update(said.message, entry, ItemFields(state=ItemState.TICKED))


def _money_in(text: str) -> list[Amount]:
    return [found.amount for found in find_amounts(text) if found.amount.unit in CURRENCY_SIGNS]


def _less_amounts(text: str) -> str:
    for found in reversed(find_amounts(text)):
        text = text[: found.start] + text[found.end :]
    title = _FILLER.sub("", shorten(" ".join(text.split()), _LONGEST_TITLE).strip(" .,:;!+-"))
    return title if words_of(title) else ""
