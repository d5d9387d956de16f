"""Where the reading of one message's items has got to."""

from collections.abc import Sequence

from core.model.items import ItemFields, ItemKind
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.board import words_of
from core.reasoners.local.extraction.matching import Matcher
from core.reasoners.local.extraction.said import Said


class Writer:
    def __init__(self, matcher: Matcher, clauses: Sequence[Said]) -> None:
        self.find, self.board, self.clauses = matcher, matcher.board, clauses
        # What the last clause gave, which the next of a series leaves unsaid.
        self.last: OpenItem | None = None

    @property
    def before(self) -> Sequence[Said]:
        """The last few clauses before the one that is being written."""
        return self.find.so_far[-8:]

    def put(
        self, said: Said, item: OpenItem | ItemKind, fields: ItemFields, *sources: Said
    ) -> None:
        """`sources` are the clauses that it took words from, so that it goes when they do."""
        context = sorted({source.message.id for source in sources} - {said.message.id})
        if isinstance(item, OpenItem):
            self.last = self.board.update(said.message, item, fields, *context)
        elif (
            len(words_of(fields.title)) > said.in_flood
            or (fields.title and item is ItemKind.MEASURE)
            or fields.code
        ):
            self.last = self.board.add(said.message, item, fields, *context)
