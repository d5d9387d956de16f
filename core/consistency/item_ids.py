"""An item keeps its id when the message that raised it is edited or read again.

So what other messages and buttons did to it stays with it.
"""

import re
from collections import defaultdict
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.consistency.items import code_parts
from core.model.items import FORMERLY, ItemField, ItemKind
from core.model.records import Claim, Statement, Term, TermKind, derived_id
from core.model.text import name_key, name_words

_TICKET = re.compile(r"[^\W\d_]{2,}\w{0,8}[- ]\d+")
_LEAST_OVERLAP = 0.5


def new_id(message_id: str, kind: ItemKind, title: str, code: str, taken: set[str]) -> str:
    """A ticket such as PAY-432 is one task wherever it is raised. Adds the id to `taken`."""
    if is_ticket(kind, code):
        return derived_id("ticket", *code_parts(code))
    repeat = 0
    while (id_ := derived_id("item", message_id, kind, name_key(title), str(repeat))) in taken:
        repeat += 1
    taken.add(id_)
    return id_


def is_ticket(kind: ItemKind, code: str) -> bool:
    return kind is ItemKind.TASK and bool(_TICKET.fullmatch(code))


def raises(statement: Statement) -> bool:
    is_title = statement.relation in (ItemField.TITLE, FORMERLY)
    return bool(statement.item) and is_title and not statement.change


def kept_through_edit(claims: list[Claim], new_text: str) -> list[Claim]:
    """What tools wrote, and for each item that was read, the new text's words for its title."""
    words = list(dict.fromkeys(name_words(new_text)))
    known = set(words)

    def surviving(word: str) -> str:
        if word in known or len(word) < 4 or not word.isalpha():
            return word if word in known else ""
        near = process.extractOne(word, words, scorer=OSA.distance, score_cutoff=1)
        return near[0] if near else ""

    kept = [claim for claim in claims if claim.given]
    for claim in claims:
        if raises(claim) and not claim.given:
            old = name_words(claim.object.text)
            left = [word for word in map(surviving, old) if word]
            text = " ".join(left) if len(left) >= len(old) * _LEAST_OVERLAP else ""
            title = Term(text, TermKind.TEXT)
            kept.append(replace(claim, relation=FORMERLY, object=title, context_ids=()))
    return kept


def earlier_ids(titles: list[Statement], earlier: list[Claim]) -> dict[str, str]:
    """For the items that a message raises, the ids that an earlier reading of it gave them."""
    before = [claim for claim in earlier if raises(claim) and not claim.given]
    words = [set(name_words(claim.object.text)) for claim in before]
    places = defaultdict(list)
    for place, own in enumerate(words):
        for word in own:
            places[word].append(place)
    pairs = []
    for position, title in enumerate(titles):
        own = set(name_words(title.object.text))
        for place in {place for word in own for place in places.get(word, ())}:
            shared = len(own & words[place])
            alike = shared >= min(len(own), len(words[place])) * _LEAST_OVERLAP
            if alike and before[place].subject == title.subject:
                pairs.append((-shared / len(own | words[place]), position, place))
    ids: dict[str, str] = {}
    used = set()
    for _, position, place in sorted(pairs):
        if titles[position].item not in ids and place not in used:
            ids[titles[position].item] = before[place].item
            used.add(place)
    # However it is worded, a message's one task is still its one task.
    for kind in {title.subject for title in titles}:
        now, then = ([s for s in side if s.subject == kind] for side in (titles, before))
        if len(now) == len(then) == 1:
            ids[now[0].item] = then[0].item
    return ids
