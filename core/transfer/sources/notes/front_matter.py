"""The properties that Obsidian and others keep at the top of a note, in YAML."""

import re
from collections.abc import Iterator

import yaml

from core.transfer import limits
from core.transfer.sources.notes.lines import Field, Kind, Line
from core.transfer.sources.notes.markdown import inline_words

_OPENING = re.compile(r"\s*---[ \t]*\n(?=(?:#.*\n|\s*\n){0,20}[^\s:#][^:\n]{0,99}:(?:\s|$))")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_EMPTY = ("", "~", "null")


def split_front_matter(text: str) -> tuple[list[Line], str]:
    """A line for each property that has a value, and the rest, on the lines where it was."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end(), limits.FRONT_MATTER_CHARACTERS)
    if not opening or not closing:
        return [], text
    blank = "\n" * text.count("\n", 0, opening.end())
    source, lines = blank + text[opening.end() : closing.start()], []
    for number, key, raw_values in _properties(source):
        shown = [inline_words(value) for value in raw_values if value.strip() not in _EMPTY]
        if values := tuple(words for words, _ in shown if words):
            links = tuple(link for _, links in shown for link in links)
            field = Field(" ".join(key.split()), values)
            words = f"{field.key}: {', '.join(values)}"
            lines.append(Line(number, words, Kind.PROPERTY, fields=(field,), links=links))
    return lines, "\n" * source.count("\n") + text[closing.end() :]


def _properties(source: str) -> list[tuple[int, str, list[str]]]:
    """Values stay as they were typed, so that "no" and "010" are not changed."""
    try:
        root = yaml.compose(source, Loader=yaml.BaseLoader)
        if isinstance(root, yaml.MappingNode):
            return list(_pairs(root, source, "", set()))
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        pass
    # People type "title: Plan: part two", which is no YAML.
    found: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(source.split("\n"), 1):
        key, colon, value = line.partition(":")
        if colon and not line.startswith((" ", "\t", "-", "#")):
            found.append((number, key, [value.strip(" \"'")]))
        elif found:
            found[-1][2].append(line.strip(" \t-\"'"))
    return [(number, key, [v for v in values if v != "[]"]) for number, key, values in found]


def _pairs(
    mapping: yaml.MappingNode, source: str, prefix: str, seen: set[int]
) -> Iterator[tuple[int, str, list[str]]]:
    for key, value in mapping.value:
        name = f"{prefix} {_typed(key, source)}".strip()
        # An alias can make a few lines stand for billions.
        if isinstance(value, yaml.MappingNode) and not value.flow_style and id(value) not in seen:
            seen.add(id(value))
            yield from _pairs(value, source, name, seen)
        else:
            is_list = isinstance(value, yaml.SequenceNode) and id(value) not in seen
            seen.add(id(value))
            # Unquoted, a wikilink is a list in a list.
            is_link = re.fullmatch(r"\[\[[^\[\]]*\]\]", _typed(value, source))
            items = value.value if is_list and not is_link else [value]
            yield key.start_mark.line + 1, name, [_typed(item, source) for item in items]


def _typed(node: yaml.Node, source: str) -> str:
    if isinstance(node, yaml.ScalarNode):
        return str(node.value)
    return source[node.start_mark.index : node.end_mark.index]
