"""Markdown as Obsidian and Notion write it, as the lines that a reader of it would see."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from core.transfer import limits
from core.transfer.loading.history import Skipped
from core.transfer.sources.notes.html import BLOCK_TAGS, STRUCK_TAGS, is_tag, to_markdown
from core.transfer.sources.notes.lines import Kind, Line, paragraph, table_row

_WIKILINK = re.compile(r"(!?)\[\[([^\[\]\n]{1,400})\]\]")
# Code is matched only so that it is left alone.
_COMMENT = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|(%%.*?%%)", re.DOTALL)
_TAG = re.compile(r"</?([A-Za-z][\w-]*)")
# A callout's type, a footnote's number, a block's id and the marks around a highlight.
_DECORATION = re.compile(
    r"^\[![\w-]{1,30}\][+-]? ?|\[\^[\w-]{1,30}\]:?| \^[\w-]{1,30}$|==(?=\S)([^=\n]{1,400})==",
    re.MULTILINE,
)
_FILE_NAME = re.compile(r"|untitled|image|.*\.\w{2,5}", re.IGNORECASE)
_QUERIES = ("dataview", "dataviewjs", "query", "base", "tasks")
# A paragraph that is all bold serves as a heading, below every real one.
_BOLD_LEVEL = 7
_BOLD_WORDS = 6


def markdown_lines(text: str, *, html: bool = True) -> Iterator[Line | Skipped]:
    comments = [match for match in _COMMENT.finditer(text) if match[1]]
    yield from (Skipped("comment") for _ in comments)
    text = _COMMENT.sub(lambda m: "\n" * m[0].count("\n") if m[1] else m[0], text)
    tokens = _parser(html).parse(text)
    depth, number, headers, cells = 0, 1, list[str](), list[str]()
    for position, token in enumerate(tokens):
        opener, number = tokens[position - 1], token.map[0] + 1 if token.map else number
        depth += token.nesting * (token.tag == "li")
        if token.nesting == 1 and token.level == limits.MARKDOWN_DEPTH - 1:
            yield Skipped("too_deep")
        if token.type == "table_open":
            headers = []
        elif token.type == "tr_close" and cells:
            yield table_row(number, headers, cells)
            cells = []
        elif token.type == "fence":
            code = Line(number, token.content.strip(), Kind.CODE, depth)
            yield Skipped("embed") if token.info.strip() in _QUERIES else code
        elif token.type == "html_block":
            yield from _html_lines(token.content, number)
        elif token.type == "inline" and opener.tag in ("th", "td"):
            (headers if opener.tag == "th" else cells).append(" ".join(_words(token).split()))
        elif token.type == "inline":
            yield from _inline_lines(token, opener, number, depth)


def inline_words(text: str) -> tuple[str, tuple[str, ...]]:
    """A property's value as it is shown, and the notes that it links to."""
    links = [_shown(match[2]) for match in _WIKILINK.finditer(text)]
    return " ".join(_WIKILINK.sub(lambda match: _shown(match[2]), text).split()), tuple(links)


@cache
def _parser(html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": limits.MARKDOWN_DEPTH})
    # People indent notes to outline them, and fence their code.
    parser.enable(["table", "strikethrough"]).disable(["code", "reference"])
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    return parser


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("embed" if match[1] else "wikilink", "", 0).content = _shown(match[2])
    state.pos = match.end()
    return True


def _shown(link: str) -> str:
    """The alias of "Projects/Kelp#Scope|alias", or else "Kelp > Scope"."""
    target, _, alias = link.replace("\\|", "|").partition("|")
    note, *places = target.split("#")
    parts = [note.rpartition("/")[2].removesuffix(".md"), *places]
    return alias.strip() or " > ".join(p.strip() for p in parts if p.strip() and p[0] != "^")


def _inline_lines(inline: Token, opener: Token, number: int, depth: int) -> list[Line | Skipped]:
    words, children = _words(inline), inline.children or []
    kinds = [child.type for child in children if child.content or child.type != "text"]
    is_bold = kinds == ["strong_open", "text", "strong_close"] and not depth
    if opener.type == "heading_open":
        lines = [Line(number, " ".join(words.split()), Kind.HEADING, int(opener.tag[1]))]
    elif is_bold and len(words.split()) <= _BOLD_WORDS and not re.search(r": |[.!?]$", words):
        lines = [Line(number, words.strip(), Kind.HEADING, _BOLD_LEVEL)]
    else:
        links = tuple(child.content for child in children if child.type == "wikilink")
        lines = [replace(line, links=links) for line in paragraph(words.split("\n"), number, depth)]
    found: list[Line | Skipped] = [line for line in lines if line.text]
    if not found and "s_open" in kinds:
        found.append(Skipped("struck_out"))
    return found + [Skipped("embed") for kind in kinds if kind in ("embed", "image")]


def _html_lines(html: str, number: int) -> Iterator[Line | Skipped]:
    yield from (Skipped("comment") for _ in range(html.count("<!--")))
    for line in markdown_lines(to_markdown(html), html=False):
        yield replace(line, number=number) if isinstance(line, Line) else line


def _words(inline: Token) -> str:
    """The text without its markup, and without what is struck out."""
    children, pieces, struck, link = inline.children or [], [], 0, ""
    kept_marks: list[bool] = []
    for position, token in enumerate(children):
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        name = tag[1].casefold() if tag and is_tag(token.content, tag[1].casefold()) else ""
        if token.tag == "s" or name in STRUCK_TAGS:
            struck = max(struck + (token.nesting or (-1 if "</" in token.content else 1)), 0)
        elif token.type == "em_open":
            # Nobody stresses the 3 of 2*3*4.
            before = children[position - 1].content[-1:] if position else ""
            kept_marks.append(before.isascii() and before.isalnum())
            pieces.append(token.markup * (kept_marks[-1] and not struck))
        elif token.type == "em_close":
            pieces.append(token.markup * (kept_marks.pop() and not struck))
        elif token.type == "link_open":
            link = "" if token.markup == "autolink" else str(token.attrGet("href"))
        elif struck:
            continue
        elif token.type == "link_close":
            pieces.append(f" ({link})" if link.startswith("http") and pieces[-1:] != [link] else "")
        elif token.type in ("softbreak", "hardbreak") or name in ("br", "li", *BLOCK_TAGS):
            pieces.append("\n")
        elif token.type == "image":
            pieces.append("" if _FILE_NAME.fullmatch(token.content) else token.content)
        elif token.type in ("text", "code_inline", "wikilink") or (tag and not name):
            pieces.append(token.content)
    return _DECORATION.sub(lambda match: match[1] or "", "".join(pieces))
