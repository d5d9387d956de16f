"""HTML in a note, or a whole Notion page in it, as the Markdown that says the same."""

import re
from html import unescape
from html.parser import HTMLParser

_BLOCKS = (
    "address article aside blockquote body caption center dd details div dl dt figcaption figure "
    "footer header hr html main nav ol p pre section summary table ul"
)
_OTHERS = (
    "a abbr audio b big br cite code col colgroup em font h1 h2 h3 h4 h5 h6 i iframe img input ins "
    "kbd label li link mark meta picture q samp small source span strong sub sup tbody td tfoot th "
    "thead time tr tt u var video wbr"
)
BLOCK_TAGS = frozenset(_BLOCKS.split())
STRUCK_TAGS = frozenset({"s", "del", "strike"})
_HIDDEN_TAGS = STRUCK_TAGS | {"head", "script", "style", "svg", "template"}
# Anything else in angle brackets, such as <Nova>, is somebody's words.
_KNOWN_TAGS = BLOCK_TAGS.union(_HIDDEN_TAGS, _OTHERS.split())
# Notion sets the values of one property side by side, with nothing between them.
_NEXT_VALUE = "\0"
_HEADING = re.compile(r"h([1-6])")


def to_markdown(html: str) -> str:
    converter = _Converter()
    try:
        converter.feed(html)
        # What is left is no tag. `close` would search it again from each "<", in quadratic time.
        converter.handle_data(unescape(converter.rawdata))
    except AssertionError:
        # How the parser meets a broken declaration, such as "<![".
        return html
    return converter.markdown()


def is_tag(markup: str, name: str) -> bool:
    """<Summary> and <Link> are more likely names than tags, and <BR> is not."""
    written = markup.lstrip("</")[: len(name)]
    return name in _KNOWN_TAGS and (written.islower() or written.isupper())


class _Converter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._hidden, self._link, self._lists = "", "", 0
        # Where each cell of the open row starts among the pieces, and whether it is a header.
        self._cells: list[tuple[int, bool]] = []
        self._rows = 0
        # Nothing has been written since a bullet or the start of a heading.
        self._fresh = False

    def markdown(self) -> str:
        return "".join(self._pieces)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes, markup = {name: value or "" for name, value in attrs}, self.get_starttag_text()
        classes = attributes.get("class", "").split()
        if self._hidden:
            return
        if not is_tag(markup or "", tag):
            self.handle_data(markup or "")
        elif tag in _HIDDEN_TAGS or (tag == "span" and "icon" in classes):
            self._hidden = tag
        elif "checkbox" in classes or attributes.get("type") == "checkbox":
            self._pieces.append(
                "[x] " if "checkbox-on" in classes or "checked" in attributes else "[ ] "
            )
        elif tag in ("td", "th"):
            self._cells.append((len(self._pieces), tag == "th"))
        elif tag == "a":
            self._link = attributes.get("href", "")
        elif self._cells:
            is_value = not {"selected-value", "user"}.isdisjoint(classes)
            self._pieces.append(_NEXT_VALUE if is_value else " " * (tag in ("br", *BLOCK_TAGS)))
        else:
            self._start_block(tag)

    def _start_block(self, tag: str) -> None:
        self._lists += tag in ("ul", "ol")
        self._rows *= tag != "table"
        if tag == "li":
            self._pieces.append(f"\n{'  ' * min(max(self._lists - 1, 0), 20)}- ")
            self._fresh = True
        elif level := _HEADING.fullmatch(tag):
            self._pieces.append(f"\n\n{'#' * int(level[1])} ")
            self._fresh = True
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "pre":
            self._pieces.append("\n\n```\n")
        elif tag in BLOCK_TAGS and not self._fresh:
            self._pieces.append("\n\n")

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            self._hidden = "" if tag == self._hidden else self._hidden
        elif tag == "a":
            if self._link.startswith("http") and self._pieces[-1:] != [self._link]:
                self._pieces.append(f" ({self._link})")
            self._link = ""
        elif tag in ("tr", "table") and self._cells:
            self._end_row()
        elif tag == "pre":
            self._pieces.append("\n```\n")
        elif (tag in BLOCK_TAGS or _HEADING.fullmatch(tag)) and not self._cells and not self._fresh:
            self._pieces.append("\n\n")
        self._lists -= tag in ("ul", "ol") and self._lists > 0

    def _end_row(self) -> None:
        starts = [start for start, _ in self._cells]
        ends = [*starts[1:], None]
        cells = [_cell(self._pieces[a:b]) for a, b in zip(starts, ends, strict=True)]
        del self._pieces[starts[0] :]
        if [is_header for _, is_header in self._cells] == [True, False]:
            self._pieces.append(f"{cells[0]}:: {cells[1]}\n" if cells[1] else "")
        else:
            row = "|".join(["", *(cell.replace("|", r"\|") for cell in cells), "\n"])
            self._pieces.append(row if self._rows else f"\n\n{row}{'|-' * len(cells)}|\n")
            self._rows += 1
        self._cells = []

    def handle_data(self, data: str) -> None:
        # A line break between two rows would end the table.
        is_layout = not data.strip() and (self._fresh or ("\n" in data and self._rows))
        if not self._hidden and not is_layout:
            self._pieces.append(data.lstrip() if self._fresh else data)
            self._fresh = False


def _cell(pieces: list[str]) -> str:
    values = (" ".join(value.split()) for value in "".join(pieces).split(_NEXT_VALUE))
    return ", ".join(filter(None, values))
