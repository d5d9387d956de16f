"""Find the entity or the person that a command's argument names."""

from pydantic import Field
from rapidfuzz import fuzz, process

from core.consistency.entities import Entity
from core.consistency.view import View
from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.records import Person, platform_of
from core.model.text import name_key, name_words, shorten
from core.tools.request import Request

_NEAR_SCORE = 75


class Named(Arguments):
    name: str = Field("", description="A thing or person, as the asker wrote it.")


def find_entity(request: Request, name: str) -> Entity:
    """By exact name or alias, or by words that only one name has."""
    name = name.strip("\"'“”`@ ")
    if not name:
        raise NotUnderstoodError("Say which thing or person you mean.")
    if name.casefold() in ("me", "myself") and (own := request.own_entity()):
        return own
    view = request.view
    mentioned = {name_key(text): id_ for text, id_ in request.message.mentions.items()}
    if account := view.entities.of_account(mentioned.get(name_key(name), "")):
        return account
    words = set(name_words(name))
    found = view.entities.named(name) or [
        entity
        for entity in view.entities.with_word(min(words, default=""))
        if words <= set(name_words(entity.name))
    ]
    if len({name_key(entity.name) for entity in found}) > 1:
        raise InputError(f"Which do you mean: {', '.join(e.name for e in found[:5])}?")
    if sum(bool(entity.people) for entity in found) > 1:
        raise InputError(f"Several people are called {found[0].name}. Mention the one you mean.")
    if found:
        return found[0]
    near = ", ".join(entity.name for entity in near_names(view, name))
    hint = f" Did you mean {near}?" if near else ""
    raise NotUnderstoodError(f"I don't know “{shorten(name, 80)}”.{hint}")


def near_names(view: View, name: str, limit: int = 3) -> list[Entity]:
    """Known entities that are spelled somewhat like a name, the likest first."""
    vocabulary = view.entities.words()
    candidates = {
        entity.id: entity
        for word in name_words(name)[:6]
        for near, _, _ in process.extract(
            word, vocabulary, scorer=fuzz.ratio, score_cutoff=_NEAR_SCORE, limit=None
        )
        for entity in view.entities.with_word(near, unless_over=20)
    }
    key = name_key(name)
    ranked = sorted(candidates.values(), key=lambda e: (-fuzz.ratio(key, name_key(e.name)), e.name))
    return ranked[:limit]


def find_person(request: Request, name: str) -> Person:
    """An account on the asker's platform, by id, mention or name."""
    people = request.workspace.directory.people
    if name in people:
        return people[name]
    key = name_key(name)
    mentioned = [id_ for text, id_ in request.message.mentions.items() if name_key(text) == key]
    found = [people[id_] for id_ in mentioned if id_ in people] or [
        person
        for person in people.values()
        if name_key(person.name) == key and platform_of(person.id) == platform_of(request.person.id)
    ]
    if len(found) != 1:
        problem = "Several people are called" if found else "I know nobody called"
        raise InputError(f"{problem} “{shorten(name, 80)}”. Mention them instead.")
    return found[0]
