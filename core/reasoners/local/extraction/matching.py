"""Which open item a clause is about: by its code, by its words, or as the one in hand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.model.items import ItemKind
from core.model.records import Message
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import Board, is_same_person, likeness, share, words_of
from core.reasoners.local.extraction.reading import Act, Role
from core.reasoners.local.extraction.said import Said

# "No wait, 4pm" amends the last thing said, but "done" after three tasks could be any of them.
_AMENDING = (Act.MOVE, Act.DUE)


@dataclass(frozen=True, slots=True)
class Matcher:
    board: Board
    message: Message
    # The clauses of the messages that this one may point back to, the likeliest first.
    history: Sequence[Sequence[Said]]
    # This message's clauses that have been written.
    so_far: list[Said] = field(default_factory=list)

    def meant(self, said: Said, *kinds: ItemKind) -> list[OpenItem]:
        """One for each thing that the clause names. If it names none, the one in hand."""
        numbers = re.findall(r"(?<![\w.:£$€-])\d{3,}\b", said.clause.text)[:1]
        if coded := self.board.with_code(said.code or "".join(numbers)):
            named: list[OpenItem | None] = [coded]
        elif said.code and not said.titles:
            named = []
        elif said.titles:
            named = [self.named(said, title, *kinds) for title in said.titles]
            named = [item for item in named if item and not (said.code and item.fields.code)]
        else:
            named = [
                self.on_the_old_day(said, *kinds)
                or self.in_hand(*kinds, alone=said.act not in _AMENDING)
            ]
        return list({item.number: item for item in named if item}.values())

    def named(self, said: Said, title: str, *kinds: ItemKind) -> OpenItem | None:
        """None if two fit equally, since a wrong update is worse than a missed one."""
        old, in_hand = said.when(role=Role.OTHER), self.in_hand(*kinds)
        ranked = []
        for item in self.board.open(*kinds):
            has = item.fields
            around = " ".join(
                (has.about, *has.people * (item.kind is ItemKind.EVENT and not has.sort))
            )
            fit = likeness(title, has.title, around)
            is_own = item.kind is not ItemKind.TASK or _is_party(item, said.speaker, *said.people)
            if fit and (is_own or share(words_of(has.title), words_of(said.clause.text)) > 0.5):
                is_then = bool(old and has.when and has.when.overlaps(old))
                # Of two visits to the dentist, the next is meant.
                soon = -has.when.starts_at if has.when and item.kind is ItemKind.EVENT else 0
                is_theirs = any(is_same_person(said.speaker, name) for name in has.people)
                is_in_hand = item == in_hand
                ranked.append(((is_then, fit > 1.9, is_in_hand, is_theirs, fit, soon), item))
        ranked.sort(key=lambda pair: pair[0], reverse=True)
        is_clear = len(ranked) == 1 or (ranked and ranked[0][0] != ranked[1][0])
        return ranked[0][1] if is_clear else None

    def on_the_old_day(self, said: Said, *kinds: ItemKind) -> OpenItem | None:
        old = said.when(role=Role.OTHER)
        events = self.board.open(*{ItemKind.EVENT} & set(kinds))
        then = [e for e in events if old and e.fields.when and e.fields.when.overlaps(old)]
        own = [e for e in then if e.author_name == said.speaker and not e.fields.sort]
        return own[0] if len(own) == 1 else None

    def in_hand(self, *kinds: ItemKind, alone: bool = False) -> OpenItem | None:
        """What was last spoken of, in this thread or by the author, or else put to the author.

        With `alone`, it is none if that was one of several.
        """
        message, items = self.message, self.board.open(*kinds)
        for clauses in filter(None, (self.so_far, *self.history)):
            earlier = clauses[0].message
            touched = [item for item in items if earlier.id in item.message_ids]
            if clauses[-1].sentence.endswith("?") and earlier.id != message.id:
                touched = touched or _named_in(clauses[-1].sentence, items)
            own = [item for item in touched if message.author_name in item.fields.people]
            if own or (touched and continues(message, earlier)):
                return None if alone and (own or touched)[1:] else (own or touched)[0]
            is_news = any(said.title for said in clauses[-8:] if said.act is not Act.NONE)
            if is_news and continues(message, earlier) and not message.thread:
                # The author has turned to something else.
                return None
        return None

    def just_named(self, before: Said, *kinds: ItemKind) -> OpenItem | None:
        """For "found a chair! take that off the list"."""
        found = _named_in(before.title or before.clause.text, self.board.open(*kinds))
        return found[0] if len(found) == 1 else None

    def only_task(self, said: Said) -> OpenItem | None:
        """For a bare "sent now": the speaker's one task, if it is late."""
        own = [t for t in self.board.open(ItemKind.TASK) if said.speaker in t.fields.people]
        due = own[0].fields.when if len(own) == 1 else None
        return own[0] if due and due.starts_at < said.message.at else None


def _named_in(text: str, items: list[OpenItem]) -> list[OpenItem]:
    return [item for item in items if share(words_of(item.fields.title), words_of(text)) >= 0.5]


def continues(message: Message, earlier: Message) -> bool:
    in_thread = bool(message.thread) and message.thread in (earlier.id, earlier.thread)
    return in_thread or earlier.author == message.author or earlier.id == message.reply_to


def _is_party(task: OpenItem, *names: str) -> bool:
    parties = (*task.fields.people, task.fields.asked_by or task.author_name)
    return not task.fields.people or any(is_same_person(a, b) for a in names for b in parties)
