"""The rows of a CSV file of any size, below whatever title stands over its header."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from core.model.text import storable
from core.transfer.exports.tables import FORMULA
from core.transfer.reading.files import InputFile, as_seen

_TITLE_ROWS = 20
_DELIMITERS = ",;\t|"


@dataclass(frozen=True, slots=True)
class Header:
    # Its last line. A name may have a line break in it.
    line: int
    delimiter: str
    cells: list[str]


def possible_headers(file: InputFile) -> list[Header]:
    """Each of the first rows, split in each way that gives it several cells."""
    top, found = [f"{line}\n" for line in islice(file.lines(), _TITLE_ROWS)], []
    for delimiter in _DELIMITERS:
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        widest = 1
        with suppress(csv.Error):
            for cells in map(_cleaned, reader):
                # A row with no more names than one above it is data, whatever its words.
                if (names := len(set(cells) - {""})) > widest:
                    found.append(Header(reader.line_num, delimiter, cells))
                    is_detail = names == 2 or any(re.search(r"\d\d", cell) for cell in cells)
                    widest = widest if is_detail else names
    return sorted(found, key=lambda header: (header.line, -len(header.cells)))


def csv_rows(file: InputFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each with the line on which it starts."""
    lines = (f"{line}\n" for line in islice(file.lines(), header.line, None))
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, _cleaned(cells)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise file.fault(f"is not valid CSV at line {line}: {error}") from None


def _cleaned(cells: list[str]) -> list[str]:
    plain = (" ".join(as_seen(storable(c)).split()) for c in cells)
    return [
        cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell for cell in plain
    ]
