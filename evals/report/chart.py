"""The page's chart: a panel of bars for each of four parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evals.report import targets
from evals.report.tables import GROUPS, SCENARIOS, STRATEGIES, SYSTEMS

_COLOURS = ("#1f5f8b", "#e9a23b")
# The reranker may have been scored on a sample, which only the table can say.
_CHARTED_SYSTEMS = ("cairn", "cairn_vectors", "mem0", "bm25", "chroma")


@dataclass(frozen=True, slots=True)
class _Panel:
    title: str
    labels: Sequence[str]
    series: dict[str, list[float]]
    # Each label's target, or None.
    targets: Sequence[float | None] = ()


def draw(results: dict[str, dict], path: Path) -> None:
    figure = Figure(figsize=(11, 6.8), layout="constrained")
    panels = _panels(results)
    for axes in figure.subplots(2, 2, gridspec_kw={"wspace": 0.08, "hspace": 0.08}).flat:
        if panel := next(panels, None):
            _bars(axes, panel)
        else:
            axes.set_visible(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110, metadata={"Software": None})


def _panels(results: dict[str, dict]) -> Iterator[_Panel]:
    if recall := results.get("recall"):
        series = {
            f"{GROUPS[group]} scripts": [
                recall[group][way]["multihop_and_reference"] for way in STRATEGIES
            ]
            for group in ("open", "own")
        }
        yield _Panel("Multi-hop and reference questions right", [*STRATEGIES.values()], series)
    if locomo := results.get("retrieval-locomo"):
        names = [n for n in _CHARTED_SYSTEMS if n in locomo["systems"]]
        series = {"": [locomo["systems"][name]["recall_at_10"] for name in names]}
        marks = [targets.LOCOMO_RECALL.bound if name == "cairn" else None for name in names]
        yield _Panel("LoCoMo evidence recall@10", [SYSTEMS[n] for n in names], series, marks)
    if consolidation := results.get("consolidation"):
        rows = [(s, h) for h in targets.CONSOLIDATION for s in consolidation if s != "reasoner"]
        yield _Panel(
            "FactConsolidation questions right",
            [f"{hops.replace('_', '-').capitalize()}, {size}" for size, hops in rows],
            {"": [consolidation[size]["hybrid"][hops]["right"] for size, hops in rows]},
            [targets.CONSOLIDATION[hops].bound for _, hops in rows],
        )
    if stories := results.get("scenarios"):
        series = {
            form.capitalize(): [
                stories[name][form]["right"] / stories[name][form]["questions"]
                for name in SCENARIOS
            ]
            for form in ("plain", "described")
        }
        yield _Panel("Long-memory questions right", [*SCENARIOS.values()], series)


def _bars(axes: Axes, panel: _Panel) -> None:
    height = 0.76 / len(panel.series)
    for number, (name, values) in enumerate(panel.series.items()):
        offset = (number - (len(panel.series) - 1) / 2) * height
        places = [row + offset for row in range(len(values))]
        axes.barh(places, values, height, color=_COLOURS[number], label=name or None)
        for place, value in zip(places, values, strict=True):
            axes.text(1.1, place, f"{value:.2f}", ha="right", va="center", fontsize=9)
    if marks := [(row, bound) for row, bound in enumerate(panel.targets) if bound]:
        rows, bounds = zip(*marks, strict=True)
        lows, highs = [row - 0.47 for row in rows], [row + 0.47 for row in rows]
        axes.vlines(bounds, lows, highs, color="#d1342f", linewidth=2.5, label="Target")
    axes.set_yticks(range(len(panel.labels)), panel.labels)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
    axes.set_xlim(0, 1.1)
    axes.invert_yaxis()
    axes.set_title(panel.title, loc="left", fontweight="bold", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_bounds(0, 1)
    axes.tick_params(axis="y", length=0)
    axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.08), ncols=2, frameon=False)
