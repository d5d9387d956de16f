"""A document's text, by page or heading.

It is parsed in a process of its own, so that no file can crash, hang or bloat a worker.
"""

import asyncio
import csv
import io
import json
import re
import resource
import sys
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from core.attachments import limits
from core.attachments.limits import UnreadableError
from core.model.errors import InputError
from core.runtime.decoding import decoded

# Where some words are, such as "page 3" or a heading, and the words.
Section = tuple[str, str]

_ROOT = Path(__file__).parents[2]
_TOO_COMPLEX = "it takes too long to open"
# A line that runs to the margin, or stops in mid-sentence, goes on in the next.
_WRAP = re.compile(r"(?<=[^\n]{60}[^\n.!?:\d])\n(?=[^\W_])|(?<=[^\n]{30}[a-z,])\n(?=[a-z])")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,20}m")
_FRONT_MATTER = re.compile(r"\A---\n((?:.+\n){1,100}?)---\n")
_SNIFFED_LINES = 20


async def sections_of(medium: str, content: bytes) -> list[Section]:
    pipe, silent = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, medium, stdin=pipe, stdout=pipe, stderr=silent, cwd=_ROOT
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(content), limits.PARSING_S)
    except TimeoutError:
        raise UnreadableError(_TOO_COMPLEX) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    result = limits.DAMAGED if process.returncode else json.loads(output)
    if isinstance(result, str):
        raise UnreadableError(result)
    return [(place, text) for place, text in result]


def _text(content: bytes) -> Iterator[Section]:
    yield "", _WRAP.sub(" ", _decoded(content))


def _decoded(content: bytes) -> str:
    try:
        text = "".join(decoded([content], ""))
    except InputError:
        raise UnreadableError("it isn't UTF-8 text, so save it as that") from None
    _check_length(len(text))
    return "\n".join(map(str.rstrip, _COLOUR_CODE.sub("", text).splitlines()))


def _csv(content: bytes) -> Iterator[Section]:
    lines = _decoded(content).splitlines(keepends=True)
    csv.field_size_limit(limits.CHARACTERS)

    def rows_of(some: list[str], delimiter: str) -> list[list[str]]:
        rows = csv.reader(some, delimiter=delimiter, skipinitialspace=True)
        return [[" ".join(cell.split()) for cell in row] for row in rows if any(row)]

    def regularity(delimiter: str) -> int:
        widths = Counter(len(row) for row in rows_of(lines[:_SNIFFED_LINES], delimiter))
        return max((count for width, count in widths.items() if width > 1), default=0)

    rows = rows_of(lines, max("\t;|,", key=regularity))
    width = max((place for row in rows for place, cell in enumerate(row, 1) if cell), default=0)
    rows = [[*row, *[""] * width][:width] if width < 100 else row for row in rows]
    # The header is the first full row, under any title. One with a number in it may be data.
    start = next((number for number, row in enumerate(rows) if all(row)), len(rows))
    if not all(any(map(str.isalpha, cell)) for row in rows[start : start + 1] for cell in row):
        start = len(rows)
    yield from (("", " | ".join(filter(None, row))) for row in rows[:start])
    yield from (("", row) for row in _table(rows[start:]))


def _markdown(content: bytes) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse(_FRONT_MATTER.sub(r"```\n\1```\n", _decoded(content)))
    )
    heading, rows = "", list[list[str]]()
    for opener, token in zip([*tokens[-1:], *tokens], tokens, strict=False):
        words, struck = "", 0
        for child in token.children or ():
            struck += child.nesting * (child.tag == "s")
            if not struck and child.type != "html_inline":
                words += " " if child.type.endswith("break") else child.content
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield from ((heading, row) for row in _table(rows))
            rows = []
        elif token.type == "inline" and rows:
            rows[-1].append(words)
        elif token.type == "inline":
            heading = words if opener.type == "heading_open" else heading
            yield heading, words
        elif token.type == "html_block":
            yield heading, re.sub(r"<[^<>]*>", " ", token.content)
        elif token.content:
            yield heading, token.content


def _pdf(content: bytes) -> Iterator[Section]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("it needs a password" if locked else limits.DAMAGED) from None
    if len(document) > limits.PAGES:
        raise UnreadableError(f"it has over {limits.PAGES} pages")
    for number, page in enumerate(document, 1):
        # PDFium marks the hyphen of a word that was broken across lines.
        text = re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_bounded())
        yield f"page {number}", _WRAP.sub(" ", "\n".join(map(str.strip, text.splitlines())))


def _word(content: bytes) -> Iterator[Section]:
    import docx
    from docx.table import Table

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            raise UnreadableError("it unpacks to too much")
    document = docx.Document(io.BytesIO(content))
    # Pages are known only where Word has noted them. Elsewhere a heading says where.
    breaks = ".//w:lastRenderedPageBreak"
    has_pages, page, heading = bool(document.element.body.xpath(breaks)), 1, ""
    headings = {s.style_id for s in document.styles if re.match("Heading|Title", s.name or "")}

    def words_in(element: object) -> str:
        # Unlike the library's own `text`, this takes in tracked insertions and text boxes.
        runs = element.xpath(".//w:r[not(w:rPr/w:strike) and not(ancestor::w:del)]")  # type: ignore[attr-defined]
        return "".join(run.text for run in runs)

    for block in document.iter_inner_content():
        element = block._element
        if isinstance(block, Table):
            cells = [
                [" ".join(map(words_in, cell._element.xpath(".//w:p"))) for cell in row.cells]
                for row in block.rows
            ]
            text = "\n".join(_table(cells))
        else:
            text = words_in(element)
            heading = text if block._p.style in headings else heading
        # A break before its first word puts a paragraph on the new page.
        leading = len(element.xpath(f"(.//w:t | {breaks})[1][self::w:lastRenderedPageBreak]"))
        yield f"page {page + leading}" if has_pages else heading, text
        page += len(element.xpath(breaks))
    for section in document.sections:
        for margin in (section.header, section.footer):
            if not margin.is_linked_to_previous:
                yield "", "\n".join(paragraph.text for paragraph in margin.paragraphs)


def _table(rows: list[list[str]]) -> Iterator[str]:
    """A row is searched alone, so each cell takes its column's name. Two columns need none."""
    for number, row in enumerate(rows):
        if number and len(row) == len(rows[0]) > 2:
            yield ", ".join(f"{k}: {v}" for k, v in zip(rows[0], row, strict=True) if v.strip())
        else:
            yield " | ".join(row)


def _check_length(characters: int) -> None:
    if characters > limits.CHARACTERS:
        raise UnreadableError(f"it has over {limits.CHARACTERS:,} characters")


def _gathered(pieces: Iterable[Section]) -> list[Section]:
    sections, length = [], 0
    for place, group in groupby(pieces, key=itemgetter(0)):
        lines = []
        for _, words in group:
            _check_length(length := length + len(words))
            lines += [" ".join(line.split()) for line in words.splitlines() if line.strip()]
        sections.append((place, unicodedata.normalize("NFC", "\n".join(lines))))
    return sections


_PARSERS: dict[str, Callable[[bytes], Iterator[Section]]] = {
    "text": _text,
    "table": _csv,
    "markdown": _markdown,
    "pdf": _pdf,
    "word": _word,
}

if __name__ == "__main__":
    # macOS has no such limit.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (limits.PARSING_BYTES, limits.PARSING_BYTES))
    try:
        json.dump(_gathered(_PARSERS[sys.argv[1]](sys.stdin.buffer.read())), sys.stdout)
    except UnreadableError as refusal:
        json.dump(str(refusal), sys.stdout)
