"""Write a workspace out: every record as JSON, its facts alone, or its calendar."""

import time
from collections.abc import AsyncIterator
from enum import StrEnum

from core.model.audience import Audience
from core.model.errors import InputError
from core.model.records import OPERATOR
from core.store.changes import Changes
from core.tools.calendar_file import write_calendar
from core.tools.diary import all_plans
from core.tools.projects import Projects
from core.transfer.exports.graphml import write_graphml
from core.transfer.exports.pseudonyms import pseudonymised
from core.transfer.exports.snapshot import snapshot
from core.transfer.exports.tables import write_csv
from core.transfer.exports.turtle import write_turtle
from core.transfer.facts import fact_rows
from core.workspace import Workspace


class Format(StrEnum):
    JSON = "json"
    GRAPHML = "graphml"
    TURTLE = "turtle"
    CSV = "csv"
    ICS = "ics"


async def export(
    workspace: Workspace,
    format_: Format,
    *,
    audience: Audience | None = None,
    pseudonymise: bool = False,
) -> AsyncIterator[str]:
    """The export's text, in pieces. Facts are those of `audience`, or else the public ones."""
    if format_ is Format.JSON and (pseudonymise or audience):
        raise InputError(
            "The JSON export holds every message, so it can't be narrowed or pseudonymised. "
            "Choose --format csv, turtle or graphml."
        )
    if format_ is Format.ICS and pseudonymise:
        raise InputError(
            "A calendar's titles hold names, so it can't be pseudonymised. "
            "Choose --format csv, turtle or graphml."
        )
    # Written first: an export that is cut short has still shown something.
    changes = Changes()
    changes.audit(
        OPERATOR, "exported", f"{format_}, pseudonymised" if pseudonymise else format_.value
    )
    await workspace.commit(changes)
    if format_ is Format.JSON:
        async for piece in snapshot(workspace):
            yield piece
        return
    await workspace.sync()
    directory = workspace.directory
    view = workspace.view(audience or directory.public())
    if format_ is Format.ICS:
        plans = all_plans(Projects(view, time.time(), workspace.services.settings.timezone))
        yield write_calendar(plans).decode()
        return
    rows = fact_rows(view, directory, time.time())
    if pseudonymise:
        rows = pseudonymised(rows, view, directory)
    if format_ is Format.TURTLE:
        used = {row.relation for row in rows}
        yield write_turtle(rows, [r for r in view.relations.all() if r.name in used])
    else:
        yield write_csv(rows) if format_ is Format.CSV else write_graphml(rows)
