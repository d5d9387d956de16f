"""Turning a link, with its ends resolved, into a statement: or into nothing, when it is unsound."""

import re
from dataclasses import replace
from datetime import date, timedelta

from core.consistency.ontology import ASSESSMENT, Policy
from core.model.clock import midnight
from core.model.records import Message, Statement, Term, TermKind
from core.model.text import name_key
from core.model.when import When
from core.reasoners.english.amounts import amount_in
from core.reasoners.english.times import Lean, day_in, find_days
from core.reasoners.local.extraction.memory import Memory
from core.reasoners.local.extraction.reading import (
    CUED_LABELS,
    NAMED_KINDS,
    Kind,
    Label,
    Link,
    Mention,
)
from core.reasoners.local.extraction.reconciling import SCHEDULE
from core.reasoners.local.extraction.references import Referent
from core.reasoners.local.extraction.wording import known_wording, singular, verb_wording

_STANCES: dict[str, int] = {Label.PRAISE: 1, Label.CRITICISM: -1}
_HELD_BY_THINGS = frozenset({"owner", "assignee", "deadline", "date", "version", "part of"})
_SHAPES = {
    "email": re.compile(r"\A\S{1,64}@\S{1,255}\.\w+"),
    "phone": re.compile(r"[+(]{0,3}\d[\d ().-]{3,}\d"),
    "version": re.compile(r"\A\D*\d.*"),
}
_PASSING = re.compile(
    r"(?i)\b(?:on|in|at|out|off|up|away|back|ill|sick|well|better|busy|free|late|done|live|down|\w*(?:ed|ing|able))\b"
)
_PERSONAL_DETAILS = frozenset({"birthday", "email", "phone"})
# An age, a price or a time of day, unless the message speaks of versions.
_PLAIN_NUMBER = re.compile(r"\d\d?|\d+\.\d\d")
_VERSIONED = r"\b(?:ver|releas|build|rev|run|upgrad|bump|pinn|firmware|latest|us(?:e|ing))"
_MAX_NAME_WORDS = 12
_MAX_SEARCHED = 2000


class StatementWriter:
    """Writes the statements of one message."""

    def __init__(self, message: Message, zone: str, memory: Memory) -> None:
        self._message = message
        self._zone = zone
        self._memory = memory

    def write(
        self, link: Link, holder: Referent, value: Referent, siblings: tuple[Link, ...] = ()
    ) -> Statement | None:
        relation = self._relation(link)
        if not relation or holder.kind not in NAMED_KINDS or not _is_name(holder.name):
            return None
        if link.label in (Label.NOUN, Label.SINGLE_NOUN) or relation in _PERSONAL_DETAILS:
            holder = self._possessor(holder)
        if self._is_misread(link, relation):
            return None
        if relation in _HELD_BY_THINGS and holder.kind is Kind.PERSON:
            if self._memory.is_person(holder.name):
                return None
            # Projects are often given names that a person could have.
            holder = replace(holder, kind=Kind.THING)
        if relation == "role" and holder.kind is Kind.THING and " " not in holder.name:
            # "Our designer Juniper" must not be taken for the Juniper service.
            holder = replace(holder, kind=Kind.PERSON)
        if relation == "status" and holder.kind is Kind.PERSON and not _PASSING.search(value.name):
            # Being vegan doesn't end being pregnant.
            relation = "is"
        if relation == "location" and self._memory.is_person(value.name):
            return None
        term = self._value(link, relation, holder, value)
        if term is None or name_key(term.text) == name_key(holder.name):
            return None
        stance = _STANCES.get(link.label, 0)
        if stance and link.negated:
            term, stance = Term(f"not {term.text}", term.kind), -stance
        is_new = self._memory.ontology.find(relation) is None
        bounds = {other.label: other.value for other in siblings if other.holder == link.holder}
        return Statement(
            message_id=self._message.id,
            subject=_entity(holder),
            relation=relation,
            object=term,
            confidence=round(link.confidence, 2),
            modality=link.modality,
            negated=link.negated and not stance,
            opinion=bool(stance),
            stance=stance,
            change=link.change,
            past=link.past,
            valid_from=self._midnight(bounds.get(Label.FROM), after=False) or self._since(link),
            valid_until=self._midnight(bounds.get(Label.UNTIL), after=True),
            context_ids=tuple(dict.fromkeys(r.source for r in (holder, value) if r.source)),
            proposed_policy=_policy(link, term) if is_new else "",
        )

    def _is_misread(self, link: Link, relation: str) -> bool:
        text, value = self._message.text[:_MAX_SEARCHED], re.escape(link.value.text)
        if relation == "version":
            return bool(_PLAIN_NUMBER.fullmatch(link.value.text)) and not re.search(
                rf"(?i){_VERSIONED}|\b(?:on|to) {value}", text
            )
        # In "my brother is Huw, his wife is Anjali", Huw is nobody's wife.
        is_next_clause = re.search(rf"{value}, (?:his|her|their) {re.escape(link.cue)} is\b", text)
        return bool(link.cue and is_next_clause)

    def _possessor(self, holder: Referent) -> Referent:
        """In "nells teacher", typed with no capital or apostrophe, a Nell who is known."""
        name, known = holder.name, self._memory.knows
        is_slip = name.islower() and name.endswith("s") and not known(name) and known(name[:-1])
        return replace(holder, name=name[:-1]) if is_slip else holder

    def _relation(self, link: Link) -> str:
        if link.label in _STANCES:
            return ASSESSMENT
        if link.label not in CUED_LABELS:
            return "" if link.label in (Label.FROM, Label.UNTIL) else link.label
        if not re.search(r"[^\W\d]", link.cue):
            return ""
        is_plural = f"{link.cue} are " in self._message.text[:_MAX_SEARCHED]
        is_verb = link.label in (Label.VERB, Label.SINGLE_VERB) and not is_plural
        wording = verb_wording(link.cue) if is_verb else link.cue.casefold()
        if (is_plural or link.label is Label.NOUN) and not self._memory.ontology.find(wording):
            wording = singular(wording)
        if self._memory.ontology.find(wording):
            return wording
        # Not the defaults, whose direction a stem would lose: "manages" is not "manager".
        return known_wording(wording, self._memory.coined)

    def _value(self, link: Link, relation: str, holder: Referent, value: Referent) -> Term | None:
        known, inverted = self._memory.ontology.find(relation) or (None, False)
        wanted = known.value if known and not inverted else None
        if known and known.name in _SHAPES and not _SHAPES[known.name].fullmatch(value.name):
            return None
        if wanted is TermKind.DATE or (wanted is None and value.kind is Kind.DATE):
            day = self._day(link, relation, holder, value.name)
            return day or (None if wanted else Term(value.name, TermKind.TEXT))
        if wanted is TermKind.AMOUNT or (wanted is None and value.kind is Kind.AMOUNT):
            amount = amount_in(value.name, context=self._message.text)
            return amount.term if amount else None
        if not _is_name(value.name):
            return None
        if wanted is TermKind.TEXT or (wanted is None and value.kind is Kind.TEXT):
            return Term(value.name.lower() if relation == "status" else value.name, TermKind.TEXT)
        return _entity(value) if value.kind in NAMED_KINDS else None

    def _day(self, link: Link, relation: str, holder: Referent, text: str) -> Term | None:
        when = self._when(text, Lean.PAST if link.past else Lean.NEAR)
        if when is None:
            return None
        if relation == "birthday":
            return Term(f"{when.day:%m-%d}", TermKind.DATE) if when.day == when.last_day else None
        if link.change and re.fullmatch(r"(?:the )?\d\d?(?:st|nd|rd|th)", text, re.IGNORECASE):
            when = self._near_the_old_date(text, holder) or when
        day = when.last_day if relation in ("deadline", "end date") else when.day
        return Term(day.isoformat(), TermKind.DATE)

    def _when(self, text: str, lean: Lean = Lean.NEAR, at: float | None = None) -> When | None:
        message = self._message
        found = day_in(text, at or message.at, self._zone, lean, context=message.text)
        return found.when if found else None

    def _near_the_old_date(self, text: str, holder: Referent) -> When | None:
        """Something planned for September and "moved to the 19th" stays near September."""
        old = next(self._memory.values(holder.name, SCHEDULE), None)
        if old is None or not re.fullmatch(r"\d{4}-\d\d-\d\d", old.text):
            return None
        earliest = midnight(date.fromisoformat(old.text) - timedelta(10), self._zone)
        return self._when(text, at=max(earliest, self._message.at))

    def _since(self, link: Link) -> float | None:
        """For "blocked since Tuesday"."""
        message, value = self._message, re.escape(link.value.text)
        words = (
            re.search(rf"{value} (since .{{1,40}})", message.text[:_MAX_SEARCHED])
            if link.label == "status"
            else None
        )
        days = find_days(words[1], message.at, self._zone, Lean.PAST) if words else []
        return days[0].when.starts_at if days and days[0].start == 0 else None

    def _midnight(self, mention: Mention | None, *, after: bool) -> float | None:
        when = self._when(mention.text) if mention else None
        if when is None:
            return None
        return midnight(when.last_day + timedelta(1) if after else when.day, self._zone)


def _is_name(text: str) -> bool:
    return bool(re.search(r"\w", text)) and len(text.split()) <= _MAX_NAME_WORDS


def _entity(referent: Referent) -> Term:
    return Term(referent.name, type="" if referent.kind is Kind.THING else referent.kind.value)


def _policy(link: Link, value: Term) -> Policy:
    if value.kind in (TermKind.DATE, TermKind.AMOUNT):
        return Policy.CHANGEABLE
    return Policy.SINGLE if link.label in (Label.SINGLE_VERB, Label.SINGLE_NOUN) else Policy.MANY
