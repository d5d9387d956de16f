"""Tools as a model is offered them, in few tokens, and the checking of its arguments."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from core.model.arguments import Period, Time
from core.model.errors import InputError
from core.model.text import shorten
from core.reasoners.interface import ToolSpec
from core.reasoners.remote.server import Function

_KEYWORDS = ("type", "enum", "const", "required", "minimum", "maximum")
_MOST_FAULTS = 4


def function_of(spec: ToolSpec) -> Function:
    schema = spec.arguments.model_json_schema()
    compact = _compact({**schema, "description": ""}, schema.get("$defs", {}))
    return Function(spec.name, spec.description, {"properties": {}, **compact})


def glossary(specs: Iterable[ToolSpec]) -> str:
    """The kinds of argument that many tools share, explained once and not in each schema."""
    kinds = {
        name: node
        for spec in specs
        for name, node in spec.arguments.model_json_schema().get("$defs", {}).items()
        if "properties" in node
    }
    lines = []
    first_with: dict[str, str] = {}
    for name, node in sorted(kinds.items()):
        described = ((key, each.get("description")) for key, each in node["properties"].items())
        fields = " ".join(f"`{key}`: {words}" for key, words in described if words)
        like = first_with.setdefault(fields, name)
        fields = fields if like == name or not fields else f"Its fields are as for {like}."
        lines.append(" ".join(f"- {name}: {node.get('description', '')} {fields}".split()))
    return "\n".join(["# Kinds of argument", "", *lines]) if lines else ""


def parsed(shape: type[BaseModel], given: dict[str, Any] | None, zone: str) -> BaseModel:
    """Raises `InputError` in words that quote nothing but the arguments."""
    if given is None:
        raise InputError("The arguments must be a JSON object.")
    try:
        arguments = shape.model_validate(_without_nulls(given))
    except ValidationError as error:
        faults = error.errors()[:_MOST_FAULTS]
        places = (shorten(".".join(map(str, fault["loc"])), 60) for fault in faults)
        raise InputError(
            "; ".join(
                f"{place}: {fault['msg']}" for place, fault in zip(places, faults, strict=True)
            )
        ) from None
    for value in _nested(arguments):
        if isinstance(value, Time):
            value.when(zone)
        elif isinstance(value, Period):
            value.bounds(zone)
    return arguments


def _compact(
    node: dict[str, Any], kinds: dict[str, Any], *, explained: bool = True
) -> dict[str, Any]:
    """With no references or nulls, which the templates of open models drop."""
    words = " ".join(node.get("description", "").split()) if explained else ""
    choices = [each for each in node.get("anyOf", ()) if each.get("type") != "null"]
    if len(choices) == 1:
        return _compact({**choices[0], "description": words}, kinds, explained=explained)
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        kept = _compact(kinds[name], kinds, explained=False)
        words = f"{name}. {words}".strip() if "properties" in kept else words
    else:
        kept = {keyword: node[keyword] for keyword in _KEYWORDS if keyword in node}
    if choices:
        kept["anyOf"] = [_compact(each, kinds, explained=explained) for each in choices]
    if "items" in node:
        kept["items"] = _compact(node["items"], kinds, explained=explained)
    if "properties" in node:
        fields = node["properties"].items()
        kept["properties"] = {
            key: _compact(each, kinds, explained=explained) for key, each in fields
        }
    if node.get("default"):
        kept["default"] = node["default"]
    return kept | ({"description": words} if words else {})


def _without_nulls(value: object) -> object:
    """Models write null for an argument that they mean to leave out."""
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(each) for key, each in value.items() if each is not None}


def _nested(value: object) -> Iterator[BaseModel]:
    if isinstance(value, BaseModel):
        yield value
        value = tuple(each for _, each in value)
    for each in value if isinstance(value, tuple | list) else ():
        yield from _nested(each)
