"""A field of a note, such as "Owner: Ana", as statements. No reasoner is needed for these."""

import re
from dataclasses import dataclass

from core.consistency.ontology import ALSO_CALLED, Ontology
from core.model import limits
from core.model.records import Statement, Term, TermKind
from core.model.text import name_key
from core.transfer.options import DateOrder
from core.transfer.reading.values import read_value
from core.transfer.sources.notes.lines import Field

_UNSETTLED = frozenset(
    {"tbd", "tbc", "tba", "none", "n a", "unknown", "unassigned", "nobody", "me", "i", "us", "we"}
)
# As the name of a field these read otherwise than in a sentence, or are in no sentence.
_FIELD_NAMES = {
    **dict.fromkeys(("assign", "assigned", "assigned to", "assignees"), "assignee"),
    **dict.fromkeys(("owners", "responsible"), "owner"),
    **dict.fromkeys(("members", "team members"), "member"),
    **dict.fromkeys(("alias", "aliases"), ALSO_CALLED),
    "start": "start date",
    "end": "end date",
}
_LIST_SEPARATOR = re.compile(r", (?:and )?| and | & |; ")
_PLAIN = re.compile(r"[^()\[\]?!;:]+")
_WHOLE_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
_MOST_WORDS = 6


@dataclass(frozen=True, slots=True)
class FieldReader:
    ontology: Ontology
    order: DateOrder | None

    def knows(self, key: str) -> bool:
        found = self.ontology.find(_wording(key))
        # "Before: 5 ms" puts nothing in order.
        return found is not None and not found[0].orders

    def statements(self, subject: str, field: Field, links: tuple[str, ...]) -> list[Statement]:
        """None at all unless every value is plain. It raises if one can be read two ways."""
        wording = _wording(field.key)
        relation, inverted = self.ontology.find(wording) or (None, False)
        kind = TermKind.ENTITY if inverted else relation.value if relation else None
        values = list(field.values)
        if kind is TermKind.ENTITY or len(links) > 1:
            values = [v for text in values for v in _split(text, links)]
        terms = [self._term(value, kind, links, is_known=bool(relation)) for value in values]
        if None in terms or (not self.knows(field.key) and relation):
            return []
        return [
            Statement("", Term(subject), wording, term, confidence=1.0) for term in terms if term
        ]

    def _term(
        self, value: str, kind: TermKind | None, links: tuple[str, ...], *, is_known: bool
    ) -> Term | None:
        if value in links and kind in (None, TermKind.ENTITY):
            return Term(value)
        is_blank = name_key(value) in _UNSETTLED or not any(map(str.isalnum, value))
        if is_blank or len(value) > limits.VALUE_CHARACTERS:
            return None
        term = read_value(value.removesuffix("."), kind, order=self.order)
        if term.kind is TermKind.DATE:
            # "Friday" and "8 May" depend on when they were written, which is a reasoner's work.
            return term if _WHOLE_DATE.fullmatch(term.text) else None
        if term.kind is TermKind.AMOUNT:
            return term
        if not is_known:
            return Term(value, TermKind.TEXT)
        words = term.text.split()
        if kind in (TermKind.DATE, TermKind.AMOUNT) or len(words) > _MOST_WORDS:
            return None
        is_name = len(words) == 1 or not any(word.islower() for word in (words[0], words[-1]))
        if term.kind is TermKind.ENTITY and not is_name:
            return None
        return term if _PLAIN.fullmatch(term.text) else None


def _wording(key: str) -> str:
    words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", key).casefold().split())
    return _FIELD_NAMES.get(words, words)


def _split(text: str, links: tuple[str, ...]) -> list[str]:
    return [text] if text in links else _LIST_SEPARATOR.split(text)
