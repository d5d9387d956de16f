"""Read a team's facts or relations from CSV."""

import re
from dataclasses import replace
from enum import StrEnum
from typing import Any, TypeVar

from core.consistency.facts import State
from core.consistency.ontology import Ontology, Relation
from core.model.errors import InputError
from core.model.records import Term, TermKind
from core.transfer.exports.tables import Visibility
from core.transfer.facts import FactRow
from core.transfer.loading.knowledge import Knowledge, amended, expected_kind
from core.transfer.options import Options
from core.transfer.reading.csv_rows import Header, csv_rows, possible_headers
from core.transfer.reading.files import InputFile
from core.transfer.reading.values import read_time, read_value

E = TypeVar("E", bound=StrEnum)
Cells = dict[str, str]

_FACT_COLUMNS = ("subject", "relation", "object")
_RELATION_COLUMNS = ("relation", "policy")
_RELATION_FIELDS = ("policy", "acyclic", "value", "holder_type", "value_type")


def read_csv(file: InputFile, ontology: Ontology, options: Options) -> Knowledge:
    """The header tells a table of facts from one of relations."""
    file.check_size()
    if (found := header_of_facts(file)) is None:
        raise file.fault(
            f"has no header that Cairn knows. Facts need the columns {', '.join(_FACT_COLUMNS)}; "
            f"relations need {', '.join(_RELATION_COLUMNS)}; tasks need one called task, and an "
            "owner, a status or a due date. To say which column is which, give --column title=NAME"
        )
    knowledge, delimiter, header = Knowledge(), found.delimiter, list(map(_column, found.cells))
    for line, values in csv_rows(file, found):
        if not any(values) or list(map(_column, values)) == header:
            continue
        cells = dict(zip(header, values, strict=False))
        try:
            if any(values[len(header) :]):
                raise InputError("it has more cells than the header; quote those that hold commas")
            if "subject" in header:
                knowledge.facts.append(_fact(cells, ontology, options, delimiter == ";"))
            else:
                knowledge.relations.append(_relation(cells, ontology))
        except InputError as error:
            raise file.fault(f"has a fault in line {line}: {error}") from None
    return knowledge


def header_of_facts(file: InputFile) -> Header | None:
    for header in possible_headers(file):
        names = set(map(_column, header.cells))
        if names >= set(_FACT_COLUMNS) or names >= set(_RELATION_COLUMNS):
            return header
    return None


def _column(cell: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", cell.casefold()))
    return {"predicate": "relation"}.get(name, name)


def _fact(cells: Cells, ontology: Ontology, options: Options, decimal_comma: bool) -> FactRow:
    zone, order = options.zone, options.date_order
    if missing := [name for name in _FACT_COLUMNS if not cells.get(name)]:
        raise InputError(f"its {missing[0]} is empty")
    wording = cells["relation"].replace("_", " ")
    kind = _choice(TermKind, cells, "object_kind") or expected_kind(ontology, wording)
    value = read_value(cells["object"], kind, decimal_comma=decimal_comma, order=order)
    return FactRow(
        subject=Term(cells["subject"], TermKind.ENTITY, cells.get("subject_type", "")),
        relation=wording,
        object=replace(value, type=cells.get("object_type") or value.type),
        state=_choice(State, cells, "state") or State.CURRENT,
        valid_from=read_time(cells.get("valid_from", ""), zone, order),
        valid_until=read_time(cells.get("valid_until", ""), zone, order),
        author=cells.get("author", ""),
        said_at=read_time(cells.get("said_at", ""), zone, order),
        source=cells.get("source", ""),
        private=_choice(Visibility, cells, "visibility") is Visibility.PRIVATE,
    )


def _relation(cells: Cells, ontology: Ontology) -> Relation:
    if not cells.get("relation"):
        raise InputError("its relation is empty")
    fields: dict[str, Any] = {k: cells[k].casefold() for k in _RELATION_FIELDS if cells.get(k)}
    for key in ("synonyms", "inverses"):
        fields[key] = tuple(filter(None, map(str.strip, re.split("[,;|]", cells.get(key, "")))))
    if cells.get("phrase"):
        fields["phrase"] = cells["phrase"]
    return amended(ontology, cells["relation"].replace("_", " "), fields)


def _choice(options: type[E], cells: Cells, column: str) -> E | None:
    try:
        return options(cells[column].casefold()) if cells.get(column) else None
    except ValueError:
        raise InputError(
            f"its {column} is {cells[column]!r}, and must be one of {', '.join(options)}"
        ) from None
