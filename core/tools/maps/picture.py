"""Draw a neighbourhood as a PNG: dependencies from left to right, and other links beneath."""

import io
import threading
import warnings
from dataclasses import dataclass
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from core.tools.maps.neighbourhood import Box, Health, Neighbourhood

# Lengths are in points, and y grows downwards.
_WIDTH, _OTHER_WIDTH = 150, 200
_ACROSS, _DOWN, _MARGIN, _PADDING, _BRANCH = 44, 14, 20, 9, 18
_NAME_SIZE, _DETAIL_SIZE, _LEADING = 11.0, 9.0, 1.35
_DPI = 144
_INK, _SOFT_INK, _RULE = "#1f2933", "#52606d", "#9aa5b1"
_COLOURS = {
    Health.FINE: ("#f0f4f8", _RULE),
    Health.DONE: ("#e3f9e5", "#3f9142"),
    Health.TROUBLE: ("#ffe3e3", "#cf1124"),
    Health.AT_RISK: ("#fff3c4", "#cb6e17"),
}
# Matplotlib brings the first. The rest fill in other scripts where they are installed.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "Arial Unicode MS", "Noto Emoji")
# Matplotlib's font cache is shared, and not safe between threads.
_DRAWING = threading.Lock()


@dataclass(slots=True)
class _Tile:
    box: Box
    width: float
    # Each is its words, and whether they are the name.
    rows: list[tuple[str, bool]]
    x: float = 0
    y: float = 0

    @property
    def height(self) -> float:
        return 2 * _PADDING + sum(_size(is_name) * _LEADING for _, is_name in self.rows)

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


def draw(found: Neighbourhood) -> bytes:
    with _DRAWING, warnings.catch_warnings():
        # The warning about a missing glyph would put a piece of someone's text in the log.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        tiles = _place_columns(found)
        centre = tiles[found.centre.id]
        others = _place_others(found, centre, max(t.y + t.height for t in tiles.values()))
        placed = [*tiles.values(), *others]
        figure, axes = _canvas(found, placed)
        for needed, needing in found.arrows:
            _arrow(axes, tiles[needed], tiles[needing])
        for tile in others:
            _branch(axes, centre, tile)
        for tile in placed:
            _paint(axes, tile, is_centre=tile is centre)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=_DPI, metadata={"Software": None})
        return picture.getvalue()


def _place_columns(found: Neighbourhood) -> dict[str, _Tile]:
    tiles = {}
    for number, boxes in enumerate(found.columns):
        column = [_tile(box, _WIDTH) for box in boxes]
        y = -(sum(tile.height + _DOWN for tile in column) - _DOWN) / 2
        for tile in column:
            tile.x, tile.y = number * (_WIDTH + _ACROSS), y
            tiles[tile.box.id] = tile
            y += tile.height + _DOWN
    return tiles


def _place_others(found: Neighbourhood, centre: _Tile, top: float) -> list[_Tile]:
    """In pairs, on either side of a line that hangs from the centre."""
    tiles = [_tile(box, _OTHER_WIDTH) for box in found.others]
    trunk, y = centre.x + _WIDTH / 2, top + 2 * _DOWN
    for start in range(0, len(tiles), 2):
        pair = tiles[start : start + 2]
        height = max(tile.height for tile in pair)
        sides = (trunk - _BRANCH - _OTHER_WIDTH, trunk + _BRANCH)
        for tile, x in zip(pair, sides if pair[1:] else [trunk - _OTHER_WIDTH / 2], strict=True):
            tile.x, tile.y = x, y + (height - tile.height) / 2
        y += height + _DOWN
    return tiles


def _canvas(found: Neighbourhood, tiles: list[_Tile]) -> tuple[Figure, Axes]:
    left = min(tile.x for tile in tiles) - _MARGIN
    right = max(tile.x + tile.width for tile in tiles) + _MARGIN
    spare = max(0.0, 440 - (right - left)) / 2
    left, right = left - spare, right + spare
    top = min(tile.y for tile in tiles) - _MARGIN
    keys = [health for health in list(Health)[1:] if any(t.box.health is health for t in tiles)]
    notes = ["An arrow points to what needs it."] * bool(found.arrows)
    notes += [f"{found.left_out:,} more not shown."] * bool(found.left_out)
    foot = max(tile.y + tile.height for tile in tiles) + _MARGIN
    bottom = foot + 16 * (bool(keys) + bool(notes)) + 8 * bool(keys or notes)
    figure = Figure(((right - left) / 72, (bottom - top) / 72), facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    x = left + _MARGIN
    for health in keys:
        _rectangle(axes, (x, foot, 10, 10), health, 1)
        _write(axes, (x + 15, foot + 5), health.value)
        x += 32 + _measure(health.value, is_name=False)
    _write(axes, (left + _MARGIN, foot + 5 + 16 * bool(keys)), " ".join(notes))
    return figure, axes


def _tile(box: Box, width: float) -> _Tile:
    room = width - 2 * _PADDING
    rows = [(row, True) for row in _wrap(box.name, room, is_name=True)]
    rows += [(row, False) for text in box.details for row in _wrap(text, room, is_name=False)]
    return _Tile(box, width, rows)


def _wrap(text: str, room: float, *, is_name: bool, most_rows: int = 3) -> list[str]:
    rows: list[str] = []
    text = " ".join(text.split())
    while text and len(rows) < most_rows:
        fits = min(len(text), 60)
        while fits > 1 and (width := _measure(text[:fits], is_name=is_name)) > room:
            fits = max(1, min(fits - 1, int(fits * room / width) + 1))
        space = text.rfind(" ", 0, fits + 1)
        cut = space if fits < len(text) and space > 0 else fits
        rows.append(text[:cut])
        text = text[cut:].lstrip()
    return [*rows[:-1], f"{rows[-1][:-1]}…"] if text else rows


def _paint(axes: Axes, tile: _Tile, *, is_centre: bool) -> None:
    bounds = (tile.x, tile.y, tile.width, tile.height)
    _rectangle(axes, bounds, tile.box.health, 2.6 if is_centre else 1)
    y = tile.y + _PADDING
    for text, is_name in tile.rows:
        step = _size(is_name) * _LEADING
        _write(axes, (tile.x + _PADDING, y + step / 2), text, is_name=is_name)
        y += step


def _rectangle(axes: Axes, bounds: tuple[float, ...], health: Health, border: float) -> None:
    x, y, width, height = bounds
    fill, edge = _COLOURS[health]
    style = f"round,pad=0,rounding_size={min(6, height / 5)}"
    axes.add_patch(
        FancyBboxPatch((x, y), width, height, style, fc=fill, ec=edge, lw=border, zorder=3)
    )


def _arrow(axes: Axes, start: _Tile, end: _Tile) -> None:
    left, right = start.x + start.width, end.x - 2
    bend = (left + right) / 2 - 5
    points = [(left, start.middle), (bend, start.middle), (bend, end.middle)]
    points += [(right - 10, end.middle), (right, end.middle)]
    path = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO])
    axes.add_patch(
        FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=13, color=_SOFT_INK, lw=1.2)
    )


def _branch(axes: Axes, centre: _Tile, tile: _Tile) -> None:
    trunk = centre.x + centre.width / 2
    xs = (trunk, trunk, tile.x + tile.width / 2)
    axes.plot(xs, (centre.middle, tile.middle, tile.middle), color=_RULE, lw=1, zorder=1)


def _write(axes: Axes, at: tuple[float, float], text: str, *, is_name: bool = False) -> None:
    colour = _INK if is_name else _SOFT_INK
    font = _font(is_name)
    # Dollar signs in a name are not mathematics.
    axes.text(*at, text, font=font, color=colour, va="center_baseline", zorder=4, parse_math=False)


def _measure(text: str, *, is_name: bool) -> float:
    return float(text_to_path.get_text_width_height_descent(text, _font(is_name), False)[0])


def _size(is_name: bool) -> float:
    return _NAME_SIZE if is_name else _DETAIL_SIZE


@cache
def _font(is_name: bool) -> font_manager.FontProperties:
    installed = set(font_manager.get_font_names())
    return font_manager.FontProperties(
        family=[name for name in _FONTS if name in installed],
        size=_size(is_name),
        weight="bold" if is_name else "normal",
    )
