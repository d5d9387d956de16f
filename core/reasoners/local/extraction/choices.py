"""What a message's clauses do to choices, and the groundwork for the other items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.model.items import ItemFields, ItemKind, ItemState
from core.model.text import shorten
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import ALIKE, likeness, share, words_of
from core.reasoners.local.extraction.matching import Matcher
from core.reasoners.local.extraction.reading import Act, Role
from core.reasoners.local.extraction.said import Said

CHOICE = ItemKind.CHOICE
MAX_QUOTED = 200
_SECOND_THOUGHTS = re.compile(r"(?i)\b(?:chang|revers|instead|after all|u-turn|scrap|overrul|back)")


class ChoiceWriter:
    def __init__(self, matcher: Matcher, clauses: Sequence[Said]) -> None:
        self._find, self._board, self._clauses = matcher, matcher.board, clauses
        # The place of the clause that is being written.
        self._at = 0
        # What the last clause gave, which the next of a series leaves unsaid.
        self._last: OpenItem | None = None

    @property
    def _before(self) -> Sequence[Said]:
        """The last few clauses before the one that is being written."""
        return self._clauses[max(0, self._at - 8) : self._at]

    def _put(
        self, said: Said, item: OpenItem | ItemKind, fields: ItemFields, source: Said | None = None
    ) -> None:
        context = [source.message.id] if source and source.message.id != said.message.id else []
        if isinstance(item, OpenItem):
            self._last = self._board.update(said.message, item, fields, *context)
        elif (
            len(words_of(fields.title)) > said.in_flood
            or (fields.title and item is ItemKind.MEASURE)
            or fields.code
        ):
            self._last = self._board.add(said.message, item, fields, *context)

    def _idea(self, said: Said) -> None:
        is_new = not any(likeness(said.title, c.fields.title) for c in self._board.open(CHOICE))
        if is_new and len(words_of(said.title)) > 1:
            fields = ItemFields(title=said.title, about=said.first(Role.GROUP))
            self._put(said, CHOICE, replace(fields, state=ItemState.PROPOSED))

    def _agree(self, said: Said) -> None:
        answered = next((clauses[0] for clauses in self._find.history[:1] if clauses), None)
        for idea in self._board.open(CHOICE):
            is_floated = (
                idea.fields.state is ItemState.PROPOSED and idea.author_name != said.speaker
            )
            if is_floated and answered and answered.message.id in idea.message_ids:
                people = (idea.author_name, said.speaker)
                self._put(said, idea, ItemFields(state=ItemState.DECIDED, people=people))

    def _decide(self, said: Said) -> None:
        asked = list(self._earlier(Act.OPTIONS))[:2]
        options = next(filter(None, (each.clause.all(Role.OTHER) for each in asked)), [])
        named = words_of(said.title or said.clause.text)
        chosen = [option for option in options if share(words_of(option), named)]
        title = chosen[0] if len(chosen) == 1 and len(chosen[0]) > len(said.title) else said.title
        if not title or not (chosen or (" " in said.sentence and f"{title}:" not in said.sentence)):
            return
        dropped = [each.title for each in self._clauses[:8] if each.act is Act.DROP and each.title]
        others = said.clause.all(Role.OTHER) or [o for o in options if chosen and o not in chosen]
        matters = (each.first(Role.GROUP) for each in (said, *asked * bool(chosen)))
        about, reason = next(filter(None, matters), ""), self._reason(said, title, *others)
        item: OpenItem | ItemKind = CHOICE
        in_hand = _SECOND_THOUGHTS.search(said.sentence) and self._find.in_hand(CHOICE)
        for choice in self._board.open(CHOICE):
            has = choice.fields
            is_undone = choice == in_hand or any(likeness(other, has.title) for other in others)
            is_undone |= any(share(words_of(title), words_of(o)) >= 0.5 for o in has.passed_over)
            is_earlier = (
                has.state is ItemState.DECIDED and said.message.id not in choice.message_ids
            )
            if likeness(title, has.title) >= ALIKE:
                item = choice
            elif is_undone and is_earlier:
                self._put(said, choice, ItemFields(state=ItemState.REVERSED, reason=reason))
                about, others = has.about or about, others or [has.title]
        fields = ItemFields(
            title=title * (item is CHOICE),
            state=ItemState.DECIDED,
            people=tuple(name for name in said.people if name != title) or (said.speaker,),
            about=about,
            passed_over=tuple(others or dropped),
            reason=reason,
        )
        self._put(said, item, fields, asked[0] if chosen else None)

    def _earlier(self, *acts: Act) -> Iterator[Said]:
        own = self._before[::-1]
        before = (each for clauses in (own, *self._find.history) for each in clauses)
        return (each for each in before if each.act in acts)

    def _reason(self, said: Said, *options: str) -> str:
        """The reasons given in the message, or else the last thing said about the options."""
        near = self._clauses[max(0, self._at - 2) : self._at + 3]
        given = [reason for each in near for reason in each.clause.all(Role.REASON)]
        plain = (
            s for s in near if s.act in (Act.NONE, Act.WHY) and len(words_of(s.clause.text)) > 2
        )
        named = words_of(" ".join(options))
        argued = (
            s for s in self._earlier(Act.WHY, Act.NONE) if share(named, words_of(s.clause.text))
        )
        texts = given or [s.clause.text for s in plain] or [s.clause.text for s in argued][:1]
        return shorten("; ".join(text.strip(" .,!") for text in texts), MAX_QUOTED)
