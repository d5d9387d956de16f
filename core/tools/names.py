"""`merge`, `split` and `rename`."""

import re
from contextlib import suppress

from core.consistency.entities import Entity
from core.consistency.index import named_terms
from core.model import limits
from core.model.errors import InputError
from core.model.records import DecisionKind, Role
from core.model.replies import Button, Reply, say
from core.model.text import name_key, shorten
from core.tools.arguments import find_entity
from core.tools.definition import Command, NotUnderstoodError
from core.tools.request import Request
from core.tools.verdicts import decide, scope_note

_QUOTES = "\"'“”` "
_MOST_CHOICES = 8
_THING = "(?:thing|project|person)"


async def _merge(request: Request, argument: str) -> list[Reply]:
    for first, second in _halves(argument, rf" (?:into|with|and|is the same {_THING} as) |, "):
        with suppress(NotUnderstoodError):
            new, known = find_entity(request, first), find_entity(request, second)
            break
    else:
        raise NotUnderstoodError("Say `merge NAME into NAME`, with two names that I know.")
    if new.id == known.id:
        return [say(f"Those are one thing already: {known.name}.")]
    decide(request, DecisionKind.IDENTITY, "same", entities=(new.id, known.id))
    done = f"Merged “{new.name}” into “{known.name}”. `undo` separates them."
    return [say(done, *_scope_note(request, new))]


async def _split(request: Request, argument: str) -> list[Reply]:
    entity, alias = _entity_and_alias(request, argument)
    if alias is None and len(entity.aliases) > 1:
        buttons = tuple(
            Button(str(number), shorten(name, 60), f"/split {name} from {entity.name}")
            for number, name in enumerate(entity.aliases[:_MOST_CHOICES], 1)
        )
        return [say(f"Which name is not {entity.name}?", buttons=buttons)]
    entities, alias = request.view.entities, alias or next(iter(entity.aliases), "")
    terms = [
        term
        for claim in entities.claims(entity.id)
        for term in named_terms(claim)
        if entities.resolve(term) == entity.id
    ]
    members = entities.guids(entity.id) | {term.entity for term in terms}
    # With no other name, what was merged is two things that share this one.
    leaving = {t.entity for t in terms if name_key(t.text) == name_key(alias)} or (
        set(members) - {entity.id}
    )
    pairs = [(one, other) for one in sorted(leaving) for other in sorted(members - leaving)]
    if not pairs:
        raise InputError(
            f"Nothing has been merged into {entity.name}, so nothing can be split off."
        )
    for pair in pairs:
        decide(request, DecisionKind.IDENTITY, "different", entities=pair)
    done = f"“{alias or entity.name}” and “{entity.name}” are now different things."
    return [say(done, *_scope_note(request, entity))]


def _entity_and_alias(request: Request, argument: str) -> tuple[Entity, str | None]:
    for names in [(argument,), *_halves(argument, r" (?:from|and) |, ")]:
        with suppress(NotUnderstoodError):
            entity, *others = (find_entity(request, name) for name in names)
            if any(other.id != entity.id for other in others):
                raise InputError("Those are different things already.")
            keys = [name_key(name.strip(_QUOTES)) for name in names]
            named = (alias for key in keys for alias in entity.aliases if name_key(alias) == key)
            return entity, next(named, None)
    raise NotUnderstoodError(
        "Say `split NAME from NAME`, with two names that I take for one thing."
    )


async def _rename(request: Request, argument: str) -> list[Reply]:
    for old, new in _halves(argument, r" (?:to|as) "):
        with suppress(NotUnderstoodError):
            entity, name = find_entity(request, old), new.strip(_QUOTES)
            break
    else:
        raise NotUnderstoodError("Say `rename NAME to NEW NAME`, starting with a name that I know.")
    if not any(map(str.isalnum, name)) or len(name) > limits.NAME_CHARACTERS:
        raise InputError(f"A name needs a letter, and at most {limits.NAME_CHARACTERS} of them.")
    for other in request.view.entities.named(name):
        if other.id != entity.id:
            raise InputError(
                f"{other.name} is taken. `merge {entity.name} into {name}` joins them."
            )
    decide(request, DecisionKind.RENAME, entities=(entity.id,), value=name)
    done = f"Renamed “{entity.name}” to “{name}”. I still know the old name."
    return [say(done, *_scope_note(request, entity))]


def _halves(text: str, separator: str) -> list[tuple[str, str]]:
    """Every way to cut the text in two, since a name may hold the separator."""
    cuts = re.finditer(separator, text, re.IGNORECASE)
    return [(text[: cut.start()], text[cut.end() :]) for cut in cuts]


def _scope_note(request: Request, entity: Entity) -> list[str]:
    return scope_note(request, request.view.entities.claims(entity.id))


COMMANDS = (
    Command(
        "merge NAME into NAME",
        "Two names are one thing.",
        _merge,
        (
            rf"(?P<argument>.+ and .+) are (?:one and )?the same {_THING}",
            rf"(?P<argument>.+ is the same {_THING} as .+)",
        ),
        Role.MEMBER,
        writes=True,
    ),
    Command(
        "split NAME [from NAME]",
        "Two names that I joined are different things.",
        _split,
        role=Role.MEMBER,
        writes=True,
    ),
    Command(
        "rename NAME to NAME", "Give something a new name.", _rename, role=Role.MEMBER, writes=True
    ),
)
