"""Fill the page's marked blocks. The prose between them is left as it is."""

import json
import re
from pathlib import Path

from evals.report import chart, tables, targets

PAGE = Path(__file__).parents[2] / "docs" / "results.md"
_BLOCK = re.compile(r"(<!-- ([a-z-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_NOT_MEASURED = "Not measured yet."
# The blocks that one file fills, by that file's name.
_TABLES = {
    "suite": tables.suite,
    "recall": tables.recall,
    "policies": tables.policies,
    "identity": tables.identity,
    "scenarios": tables.scenarios,
    "consolidation": tables.consolidation,
    "retrieval-locomo": tables.retrieval,
    "retrieval-qmsum": tables.retrieval,
}
_SUMMARIES = {"targets": targets.answering, "scripts": targets.scripts}


def load(folder: Path) -> dict[str, dict]:
    return {p.stem: json.loads(p.read_text("utf-8")) for p in sorted(folder.glob("*.json"))}


def filled(text: str, results: dict[str, dict]) -> str:
    def block(name: str) -> str:
        if name in _SUMMARIES:
            return _SUMMARIES[name](results)
        return _TABLES[name](results[name]) if name in results else ""

    return _BLOCK.sub(lambda m: f"{m[1]}\n{block(m[2]) or _NOT_MEASURED}\n\n{m[3]}", text)


def redraw(folder: Path, page: Path) -> None:
    results = load(folder)
    page.write_text(filled(page.read_text("utf-8"), results), "utf-8")
    chart.draw(results, page.parent / "images" / "results.png")
