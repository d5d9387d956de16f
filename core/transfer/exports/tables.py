"""Facts as CSV."""

import csv
import io
import re
from enum import StrEnum

from core.model.clock import iso_time
from core.transfer.facts import FactRow

_COLUMNS = (
    *("subject", "subject_type", "relation", "object", "object_kind", "object_type", "state"),
    *("valid_from", "valid_until", "author", "said_at", "channel", "visibility", "source"),
)
# A spreadsheet would run a cell that starts like this as a formula.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+@＝＋－＠-])(?!(?<=^-)\d+(?:\.\d+)?\Z)")


class Visibility(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"


def write_csv(rows: list[FactRow]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_COLUMNS)
    for row in rows:
        cells = (
            *(row.subject.text, row.subject.type, row.relation),
            *(row.object.text, row.object.kind, row.object.type, row.state),
            *(iso_time(row.valid_from), iso_time(row.valid_until)),
            *(row.author, iso_time(row.said_at), row.channel),
            *(Visibility.PRIVATE if row.private else Visibility.PUBLIC, row.source),
        )
        writer.writerow(f"'{cell}" if FORMULA.match(cell) else cell for cell in cells)
    return output.getvalue()
