"""Ideas, decisions and their reversal, which may take several messages."""

import re
from collections.abc import Iterator
from dataclasses import replace

from core.model.items import ItemFields, ItemKind, ItemState
from core.model.text import name_key, shorten
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import ALIKE, likeness, share, words_of
from core.reasoners.local.extraction.reading import Act, Role
from core.reasoners.local.extraction.said import Said
from core.reasoners.local.extraction.writer import Writer

CHOICE = ItemKind.CHOICE
MAX_QUOTED = 200
_SECOND_THOUGHTS = re.compile(r"(?i)\b(?:chang|revers|instead|after all|u-turn|scrap|overrul|back)")


def idea(writer: Writer, said: Said) -> None:
    is_new = not any(likeness(said.title, c.fields.title) for c in writer.board.open(CHOICE))
    if is_new and len(words_of(said.title)) > 1:
        fields = ItemFields(title=said.title, about=said.first(Role.GROUP))
        writer.put(said, CHOICE, replace(fields, state=ItemState.PROPOSED))


def agree(writer: Writer, said: Said) -> None:
    answered = next((clauses[0] for clauses in writer.find.history[:1] if clauses), None)
    for choice in writer.board.open(CHOICE):
        is_floated = (
            choice.fields.state is ItemState.PROPOSED and choice.author_name != said.speaker
        )
        if is_floated and answered and answered.message.id in choice.message_ids:
            people = (choice.author_name, said.speaker)
            writer.put(said, choice, ItemFields(state=ItemState.DECIDED, people=people))


def decide(writer: Writer, said: Said) -> None:
    asked = list(_earlier(writer, Act.OPTIONS))[:2]
    options = next(filter(None, (each.clause.all(Role.OTHER) for each in asked)), [])
    named = words_of(said.title or said.clause.text)
    chosen = [option for option in options if share(words_of(option), named)]
    title = chosen[0] if len(chosen) == 1 and len(chosen[0]) > len(said.title) else said.title
    if not title or not (chosen or (" " in said.sentence and f"{title}:" not in said.sentence)):
        return
    dropped = [each.title for each in writer.clauses[:8] if each.act is Act.DROP and each.title]
    others = said.clause.all(Role.OTHER) or [o for o in options if chosen and o not in chosen]
    matters = (each.first(Role.GROUP) for each in (said, *asked * bool(chosen)))
    about, (reason, sources) = next(filter(None, matters), ""), reason_for(writer, title, *others)
    item: OpenItem | ItemKind = CHOICE
    in_hand = _SECOND_THOUGHTS.search(said.sentence) and writer.find.in_hand(CHOICE)
    for choice in writer.board.open(CHOICE):
        has = choice.fields
        is_undone = choice == in_hand or any(likeness(other, has.title) for other in others)
        is_undone |= any(share(words_of(title), words_of(o)) >= 0.5 for o in has.passed_over)
        is_earlier = has.state is ItemState.DECIDED and said.message.id not in choice.message_ids
        # "Auto" and "automatic".
        short, long = sorted((name_key(title), name_key(has.title)), key=len)
        if likeness(title, has.title) >= ALIKE or (" " not in long and long.startswith(short)):
            item = choice
        elif is_undone and is_earlier:
            writer.put(said, choice, ItemFields(state=ItemState.REVERSED, reason=reason), *sources)
            about, others = has.about or about, others or [has.title]
    fields = ItemFields(
        title=title * (item is CHOICE),
        state=ItemState.DECIDED,
        people=tuple(name for name in said.people if name_key(name) not in name_key(title))
        or (said.speaker,),
        about=about,
        passed_over=tuple(others or dropped),
        reason=reason,
    )
    writer.put(said, item, fields, *sources, *asked * bool(chosen))


def _earlier(writer: Writer, *acts: Act) -> Iterator[Said]:
    own = writer.before[::-1]
    before = (each for clauses in (own, *writer.find.history) for each in clauses)
    return (each for each in before if each.act in acts)


def reason_for(writer: Writer, *options: str) -> tuple[str, list[Said]]:
    """The reasons given in the message, or else the last thing said about the options."""
    at = len(writer.find.so_far)
    near = writer.clauses[max(0, at - 2) : at + 3]
    # "Say no" is no reason without the rest of "the council say no to the rec".
    given = [
        each.clause.text if each.act is not Act.DECIDE and reason.count(" ") < 3 else reason
        for each in near
        for reason in each.clause.all(Role.REASON)
    ]
    plain = (s for s in near if s.act in (Act.NONE, Act.WHY) and len(words_of(s.clause.text)) > 2)
    named = words_of(" ".join(options))
    argued = (
        s for s in _earlier(writer, Act.WHY, Act.NONE) if share(named, words_of(s.clause.text))
    )
    sources = [] if given else list(plain) or list(argued)[:1]
    texts = given or [source.clause.text for source in sources]
    return shorten("; ".join(text.strip(" .,!") for text in texts), MAX_QUOTED), sources
