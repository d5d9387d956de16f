"""Replace people with numbers in exported facts, the same number wherever one person appears."""

import re
import secrets
from dataclasses import replace

from core.consistency.view import View
from core.model.audience import Directory
from core.model.records import Term, TermKind, derived_id, platform_of
from core.model.text import name_key
from core.transfer.facts import FactRow

_WITHHELD = "[withheld]"
_PERSONAL_RELATIONS = ("email", "phone", "birthday")
_CONTACT = re.compile(r"[\w.+-]{1,64}@[\w.-]+|(?<!\w)@\w+|https?://\S+|\+?\d[\d ()-]{7,}\d")
_WORD = re.compile(r"[^\W_]+")
_FILE_AUTHORS = ("notes", "facts")
_LONGEST_NAME_WORDS = 6


def pseudonymised(rows: list[FactRow], view: View, directory: Directory) -> list[FactRow]:
    """Links and channel names go too, since they lead back to the people."""
    names = _Names(_spellings(rows, view, directory))
    # A GUID derives from a name, so anyone could test a guess against it.
    salt = secrets.token_hex()

    def term(old: Term, relation: str = "") -> Term:
        if relation in _PERSONAL_RELATIONS:
            return Term(_WITHHELD, TermKind.TEXT)
        if old.kind is TermKind.ENTITY:
            text = names.of_entity(old.entity) or names.replace_in(old.text)
            return Term(text, old.kind, old.type, derived_id(salt, old.entity))
        return replace(old, text=names.replace_in(old.text)) if old.kind is TermKind.TEXT else old

    def is_learned(row: FactRow) -> bool:
        return view.relations.is_learned(view.relations.get(row.relation))

    hidden = [
        replace(
            row,
            subject=term(row.subject),
            relation=names.replace_in(row.relation) if is_learned(row) else row.relation,
            object=term(row.object, row.relation),
            author=names.of_name(row.author),
            channel="",
            source="",
        )
        for row in rows
    ]
    # The old order was that of the real names.
    return sorted(hidden, key=lambda row: (row.subject.text.casefold(), row.relation))


def _spellings(rows: list[FactRow], view: View, directory: Directory) -> dict[str, list[str]]:
    """Each person's names, by entity, or else by account or name."""
    accounts = [p for p in directory.people.values() if platform_of(p.id) not in _FILE_AUTHORS]
    account_words = {word for person in accounts for word in name_key(person.name).split()}
    people: dict[str, list[str]] = {}
    for row in rows:
        relation = view.relations.get(row.relation)
        # Whoever owns or likes something is taken for a person, unless known to be something else.
        as_subject = relation.name in ("role", "member of", "likes", "dislikes", "allergic to")
        as_object = relation.family == "responsibility" or relation.name == "contact"
        for term, likely in ((row.subject, as_subject), (row.object, as_object)):
            entity = view.entities.get(term.entity) if term.kind is TermKind.ENTITY else None
            likely = likely or name_key(term.text) in account_words
            if entity and (entity.type == "person" or (likely and not entity.type)):
                own = [
                    directory.people[id_].name for id_ in entity.people & directory.people.keys()
                ]
                people[entity.id] = [entity.name, *entity.aliases, *own]
    known = {name_key(name) for names in people.values() for name in names}
    authors = (claim for fact in view.all_facts() for claim in fact.sources)
    others = {person.name for person in accounts}
    others |= {
        claim.author_name
        for claim in authors
        if claim.author != claim.channel or platform_of(claim.author) not in _FILE_AUTHORS
    }
    return people | {name: [name] for name in others if name_key(name) not in known}


class _Names:
    def __init__(self, people: dict[str, list[str]]) -> None:
        owners = list(people)
        secrets.SystemRandom().shuffle(owners)
        self._labels = {owner: f"Person {number}" for number, owner in enumerate(owners, 1)}
        self._by_words: dict[tuple[str, ...], str] = {}
        for owner, names in people.items():
            for word in {word for name in names for word in _words(name) if len(word) > 2}:
                # A first name that two people share says only that it is someone.
                self._by_words[(word,)] = (
                    "Someone" if (word,) in self._by_words else self._labels[owner]
                )
        for owner, names in people.items():
            self._by_words |= {_words(name): self._labels[owner] for name in names}

    def of_entity(self, guid: str) -> str | None:
        return self._labels.get(guid)

    def of_name(self, name: str) -> str:
        return self._by_words.get(_words(name), "Someone")

    def replace_in(self, text: str) -> str:
        text = _CONTACT.sub(_WITHHELD, text)
        found = list(_WORD.finditer(text))
        keys = [name_key(word[0]) for word in found]
        pieces, copied, start = [], 0, 0
        while start < len(found):
            ends = range(min(len(found), start + _LONGEST_NAME_WORDS), start, -1)
            end = next((end for end in ends if tuple(keys[start:end]) in self._by_words), None)
            if end:
                pieces += [
                    text[copied : found[start].start()],
                    self._by_words[tuple(keys[start:end])],
                ]
                copied = found[end - 1].end()
            start = end or start + 1
        return "".join(pieces) + text[copied:]


def _words(name: str) -> tuple[str, ...]:
    return tuple(name_key(word) for word in _WORD.findall(name))
