"""A Notion database is a CSV file beside a folder of its pages. Some rows may have no page."""

import re
from collections.abc import Iterable, Iterator

from core.model.text import name_key
from core.transfer.reading.csv_rows import Header, csv_rows
from core.transfer.reading.files import InputFile
from core.transfer.sources.notes.lines import Line, table_row

_DATABASE = re.compile(r"(.+) ([0-9a-f]{32})(_all)?\.csv")
# Notion cuts a page's file name at about fifty characters.
_COMPARED_CHARACTERS = 30


def is_database(file: InputFile) -> bool:
    return bool(_DATABASE.fullmatch(file.path.name))


def among(files: list[InputFile]) -> list[InputFile]:
    """Of a database's two files, the one that no view has filtered."""
    names = {file.name for file in files}
    return [f for f in files if is_database(f) and f"{f.name[:-4]}_all.csv" not in names]


def page_keys(titles: Iterable[str]) -> set[str]:
    return {name_key(title).replace(" ", "")[:_COMPARED_CHARACTERS] for title in titles}


def rows_without_pages(file: InputFile, pages: set[str]) -> Iterator[Line]:
    file.check_size()
    rows = csv_rows(file, Header(0, ",", []))
    _, header = next(rows, (0, []))
    for number, cells in rows:
        if header and any(cells) and not page_keys(cells[:1]) <= pages:
            yield table_row(number, header, cells)
