"""The figures that have a target, each beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from evals.report.tables import cell, table


@dataclass(frozen=True, slots=True)
class Target:
    bound: float
    at_most: bool = False

    def is_met_by(self, figure: float) -> bool:
        return figure <= self.bound if self.at_most else figure >= self.bound

    def __str__(self) -> str:
        return f"{'≤' if self.at_most else '≥'} {self.bound:.2f}" if self.bound else "0"


LOCOMO_RECALL = Target(0.80)
CONSOLIDATION = {"single_hop": Target(0.75), "multi_hop": Target(0.25)}
_NONE = Target(0, at_most=True)
# Each of play.py's scores: the targets for the local reasoner and for a language model.
_SCRIPT_TARGETS = {
    "fact_f1": (Target(0.70), Target(0.85)),
    "fact_precision": (Target(0.80), Target(0.85)),
    "conflicts_detected": (Target(0.65), Target(0.90)),
    "conflict_precision": (Target(0.80), Target(0.90)),
    "needless_prompts": (Target(0.02, at_most=True), Target(0.02, at_most=True)),
    "answers": (Target(0.65), Target(0.95)),
    "abstentions": (Target(0.90), None),
    "confidently_wrong": (Target(0.08, at_most=True), Target(0.03, at_most=True)),
    "leaks": (_NONE, _NONE),
    "errors": (_NONE, _NONE),
}
_ONE_MISSED = "at most one missed"


def answering(results: dict[str, dict]) -> str:
    rows = [
        [title, figure, target, "met" if target.is_met_by(figure) else "**missed**"]
        for title, exact, target in _with_targets(results)
        for figure in [round(exact, 3)]
    ]
    return table(["", "Figure", "Target", ""], rows) if rows else ""


def _with_targets(results: dict[str, dict]) -> Iterator[tuple[str, float, Target]]:
    if systems := results.get("retrieval-locomo", {}).get("systems"):
        cairn = systems["cairn"]
        yield "LoCoMo evidence recall@10", cairn["recall_at_10"], LOCOMO_RECALL
        if mem0 := systems.get("mem0"):
            yield "Its lead over Mem0", cairn["recall_at_10"] - mem0["recall_at_10"], Target(0.10)
            ratio = cairn["median_ms"] / mem0["median_ms"]
            yield "Median retrieval time, as a share of Mem0's", ratio, Target(0.5, at_most=True)
    for size, task in results.get("consolidation", {}).items():
        for hops, target in CONSOLIDATION.items() if size != "reasoner" else ():
            title = f"FactConsolidation {size}, {hops.replace('_', '-')}"
            yield title, task["hybrid"][hops]["right"], target
    if ways := results.get("recall", {}).get("open"):
        hybrid, vectors = (ways[way]["multihop_and_reference"] for way in ("hybrid", "vector-only"))
        title = "Hybrid's lead over vector only, on the open `multihop` and `reference` questions"
        yield title, hybrid - vectors, Target(0.20)


def scripts(results: dict[str, dict]) -> str:
    """A column for each recorded run, the local reasoner's first, each followed by its targets."""
    runs = [(n.removeprefix("scripts-"), f) for n, f in results.items() if n.startswith("scripts-")]
    if not runs:
        return ""
    runs.sort(key=lambda run: run[1]["reasoner"] != "local")
    heading = [""]
    for label, figures in runs:
        heading += [f"{label} ({figures['reasoner']}, {figures['scripts']} scripts)", "Target"]
    rows = [
        [f"`{score}`", *(text for _, figures in runs for text in _judged(score, figures))]
        for score in _SCRIPT_TARGETS
    ]
    return table(heading, rows)


def _judged(score: str, figures: dict) -> tuple[str, str]:
    target = _SCRIPT_TARGETS[score][figures["reasoner"] != "local"]
    part, whole = _fractions(figures["counts"]).get(score, (0, 0))
    met = target.is_met_by(figures[score]) if target else whole - part <= 1
    shown = cell(figures[score]) + (f" ({part}/{whole})" if whole else "")
    return shown, f"{target or _ONE_MISSED}{'' if met else ', **missed**'}"


def _fractions(counts: dict[str, int]) -> dict[str, tuple[int, int]]:
    def n(*keys: str) -> int:
        return sum(counts.get(key, 0) for key in keys)

    conflicts = [key for key in counts if key.startswith("conflict ")]
    caught = n(*(key for key in conflicts if key.endswith(" right")))
    return {
        "fact_precision": (n("facts right"), n("facts found")),
        "conflicts_detected": (caught, n(*conflicts) - caught),
        "conflict_precision": (caught, caught + n("false conflicts")),
        "needless_prompts": (n("needless prompts"), n("statements")),
        "answers": (n("answerable right"), n("answerable")),
        "abstentions": (n("abstain right"), n("abstain")),
        "confidently_wrong": (n("confidently wrong"), n("answerable", "abstain")),
    }
