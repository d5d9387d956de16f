"""The facts that sealed values state. No reasoner can see a value, so the core reads these."""

from collections.abc import Sequence

from core.consistency.spelling import PERSON
from core.consistency.view import View
from core.model.placeholders import PLACEHOLDER, placeholder
from core.model.records import Message, Sealed, Statement, Term, TermKind
from core.model.text import name_key, name_words
from core.privacy.secrets.vocabulary import NAMELESS

_SAME_THING = {"keypad": "door", "wlan": "wifi", "wi": "wifi", "fi": "wifi"}


def is_sealed(term: Term) -> bool:
    return term.kind is TermKind.TEXT and bool(PLACEHOLDER.fullmatch(term.text))


def read_sealed(view: View, messages: Sequence[Message]) -> list[Statement]:
    """What one chat's messages state. Each value's relation is its kind, which is changeable."""
    statements: list[Statement] = []
    for message in messages:
        known = _things_known(view, message, statements)
        for sealed in message.sealed:
            if not sealed.former:
                holder = _thing_meant(sealed, known.get(sealed.kind, [])) or _named(sealed, message)
                value = Term(placeholder(sealed.tag), TermKind.TEXT)
                statements.append(Statement(message.id, holder, sealed.kind, value, confidence=1.0))
    return statements


def _things_known(view: View, message: Message, read: list[Statement]) -> dict[str, list[Term]]:
    """What the chat has had a value of each kind for before this message, the latest last."""
    known = {}
    for kind in {sealed.kind for sealed in message.sealed}:
        claims = sorted(view.records.claims("relation", name_key(kind)), key=lambda c: c.order)
        earlier = [
            c for c in claims if c.channel == message.channel and c.order[:3] < message.order
        ]
        said = [*earlier, *(statement for statement in read if statement.relation == kind)]
        known[kind] = [
            Term(s.subject.text, type=s.subject.type) for s in said if is_sealed(s.object)
        ]
    return known


def _thing_meant(sealed: Sealed, known: list[Term]) -> Term | None:
    """The same words name the same thing. Fewer do so only in news of a change.

    After "the guest wifi", "the wifi is now X" replaces its password, and "the wifi is X" doesn't.
    """
    words = _words(sealed.opens)
    same = [thing for thing in known if _words(thing.text) == words]
    wider = [thing for thing in known if sealed.new and _words(thing.text) > words]
    # A change that names nothing is about the last one spoken of.
    is_clear = not words or len({_words(thing.text) for thing in wider}) == 1
    return same[-1] if same else wider[-1] if wider and is_clear else None


def _named(sealed: Sealed, message: Message) -> Term:
    return Term(sealed.opens) if sealed.opens else Term(message.author_name, type=PERSON)


def _words(name: str) -> frozenset[str]:
    plain = " ".join(word for word in name.lower().split() if word not in NAMELESS)
    return frozenset(_SAME_THING.get(word, word) for word in name_words(plain))
