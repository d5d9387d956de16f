"""`merge`, `split` and `rename`."""

from pydantic import Field

from core.consistency.entities import Entity
from core.consistency.handles import named_terms
from core.model import limits
from core.model.arguments import Arguments
from core.model.errors import InputError
from core.model.records import DecisionKind, Role
from core.model.replies import Reply, say
from core.model.text import name_key
from core.tools.arguments import find_entity
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request
from core.tools.undo import undoable
from core.tools.verdicts import decide, scope_note

_QUOTES = "\"'“”` "
_MOST_CHOICES = 8


class Merge(Arguments):
    name: str
    into: str = Field(description="The name that stays.")


class Split(Arguments):
    name: str = ""
    other: str = Field("", description="The name that it was wrongly taken for.")


class Rename(Arguments):
    name: str
    new_name: str


@tool(Group.CORRECTING, "merge NAME into NAME", effect=Effect.WRITES, role=Role.MEMBER)
async def merge(request: Request, arguments: Merge) -> list[Reply]:
    """Two names are one thing."""
    new, known = find_entity(request, arguments.name), find_entity(request, arguments.into)
    if new.id == known.id:
        return [say(f"Those are one thing already: {known.name}.")]
    decide(request, DecisionKind.IDENTITY, "same", entities=(new.id, known.id))
    done = f"Merged “{new.name}” into “{known.name}”. `undo` separates them."
    return [undoable(request, done, *_scope_note(request, new))]


@tool(Group.CORRECTING, "split NAME [from NAME]", effect=Effect.WRITES, role=Role.MEMBER)
async def split(request: Request, arguments: Split) -> list[Reply]:
    """Two names that I joined are different things."""
    entity, alias = _entity_and_alias(request, arguments)
    if alias is None and len(entity.aliases) > 1:
        buttons = tuple(
            split.button(str(number), name, name=name, other=entity.name)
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
    return [undoable(request, done, *_scope_note(request, entity))]


def _entity_and_alias(request: Request, arguments: Split) -> tuple[Entity, str | None]:
    names = [arguments.name, *filter(None, [arguments.other])]
    entity, *others = (find_entity(request, name) for name in names)
    if any(other.id != entity.id for other in others):
        raise InputError("Those are different things already.")
    keys = [name_key(name.strip(_QUOTES)) for name in names]
    named = (alias for key in keys for alias in entity.aliases if name_key(alias) == key)
    return entity, next(named, None)


@tool(Group.CORRECTING, "rename NAME to NAME", effect=Effect.WRITES, role=Role.MEMBER)
async def rename(request: Request, arguments: Rename) -> list[Reply]:
    """Give something a new name."""
    entity, name = find_entity(request, arguments.name), arguments.new_name.strip(_QUOTES)
    if not any(map(str.isalnum, name)) or len(name) > limits.NAME_CHARACTERS:
        raise InputError(f"A name needs a letter, and at most {limits.NAME_CHARACTERS} of them.")
    for other in request.view.entities.named(name):
        if other.id != entity.id:
            raise InputError(
                f"{other.name} is taken. `merge {entity.name} into {name}` joins them."
            )
    decide(request, DecisionKind.RENAME, entities=(entity.id,), value=name)
    done = f"Renamed “{entity.name}” to “{name}”. I still know the old name."
    return [undoable(request, done, *_scope_note(request, entity))]


def _scope_note(request: Request, entity: Entity) -> list[str]:
    return scope_note(request, request.view.entities.claims(entity.id))
