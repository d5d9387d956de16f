"""Run the speed benchmarks, and print each figure beside its target.

It writes evals/results/speed.json and the table in docs/speed.md. A part that is not run keeps its
last figures. It ends with status 1 if a part that was run fails or misses a target.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "evals" / "results" / "speed.json"
PAGE = ROOT / "docs" / "speed.md"
_TABLE = re.compile(r"(?<=<!-- table -->\n).*?(?=<!-- end of table -->)", re.DOTALL)

Figures = dict[str, Any]


@dataclass(frozen=True)
class Target:
    what: str
    # Where the figure is in its part's JSON.
    path: str
    limit: float
    at_least: bool = False
    unit: str = "×"

    def figure(self, figures: Figures) -> float:
        return reduce(getitem, self.path.split("."), figures)

    def is_met(self, figures: Figures) -> bool:
        found = self.figure(figures)
        return found >= self.limit if self.at_least else found <= self.limit


@dataclass(frozen=True)
class Part:
    module: str
    # The arguments that make it small, for `--quick`.
    quick: str
    targets: tuple[Target, ...]
    arguments: tuple[str, ...] = ()


_GROWN = "p95_large_over_small"
_REQUESTS = {
    "question": "a question",
    "mine": "`mine`",
    "due": "`due`",
    "blocked": "`blocked`",
    "agenda": "the agenda",
    "digest": "a digest",
    "check_in": "a check-in",
}
PARTS = {
    "retrieval": Part(
        "evals.speed.retrieval",
        "--messages 1000 --questions 10",
        (
            Target("p95, 100,000 messages to 10,000", "retrieval.p95_large_over_small.wall", 2),
            Target("Median to the bare query embedding", "retrieval.median_over_embedding.wall", 2),
        ),
        ("--output", os.devnull),
    ),
    "growth": Part(
        "evals.speed.growth",
        "--claims 2400 --rounds 2",
        (
            *(
                Target(f"p95 of {what}, 200,000 claims to 20,000", f"{_GROWN}.{name}.cpu", 1.5)
                for name, what in _REQUESTS.items()
            ),
            Target("A process's start, likewise", "start_large_over_small.s", 1.25),
            Target("Its memory, likewise", "start_large_over_small.mb", 1.25),
        ),
    ),
    "starting": Part(
        "evals.speed.starting",
        "--runs 1",
        (Target("The chat's prompt, to loading the models", "prompt_over_models", 0.1),),
    ),
    "importing": Part(
        "evals.speed.importing",
        "--messages 1000 --searchable 200",
        (
            Target("Searchable rate to the embedder's", "rate.rate_over_embedding.wall", 0.7, True),
            Target("Peak memory for a tenfold Slack export", "memory.slack.growth", 1.25),
            Target("Peak memory for a tenfold Telegram export", "memory.telegram.growth", 1.25),
        ),
    ),
    "acknowledging": Part(
        "evals.speed.acknowledging",
        "--seconds 5 --imported 3000",
        (Target("p99 at 50 events a second, during an import", "p99_ms", 300, unit=" ms"),),
    ),
    "consolidation": Part(
        "evals.speed.consolidation",
        "--messages 1000 --changes 40",
        (
            Target("At 100,000 messages, to a new workspace", "large_over_new.whole.wall", 2),
            Target("In a slot changed 1,000 times, to a new one", "churned_over_new.whole.wall", 2),
        ),
    ),
    "extraction": Part(
        "evals.extraction.speed",
        "--scripts 1",
        (Target("Local extraction to embedding", "ratio", 5),),
    ),
    "scaling": Part(
        "evals.speed.scaling",
        "--batches 1 --reply-s 1",
        (Target("Four workers' rate to one's", "speed_up", 3, True),),
    ),
    "stalling": Part(
        "evals.speed.stalling",
        "--characters 4000 --shape facts",
        (
            Target(
                "A short statement behind a long message", "worst.statement_ms", 1000, unit=" ms"
            ),
            Target("A short question behind a long message", "worst.question_ms", 1000, unit=" ms"),
            Target("The event loop's longest block", "worst.block_ms", 300, unit=" ms"),
            Target("Processor time for four times the length", "worst.growth", 6),
        ),
    ),
    "patterns": Part(
        "evals.speed.patterns",
        "--characters 2000",
        (Target("The slowest pattern on hostile text", "slowest_ms", 300, unit=" ms"),),
    ),
    "memory": Part(
        "evals.speed.memory",
        "--history 500 --dialogues 2",
        (Target("Peak of `cairn run` and its store", "peak_mb.together", 2000, unit=" MB"),),
    ),
}


def run(part: Part, *, quick: bool) -> Figures | None:
    """Each part has a process of its own, so that none inherits another's memory or caches."""
    command = [sys.executable, "-m", part.module, *part.arguments, *part.quick.split() * quick]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    return None if done.returncode else json.loads(done.stdout)


def table(results: dict[str, Figures]) -> str:
    rows = ["| Part | Figure | Measured | Target | Met |", "| --- | --- | --- | --- | --- |"]
    for name, part in PARTS.items():
        for target in part.targets:
            measured, met = "not run", ""
            if figures := results.get(name):
                measured = f"{target.figure(figures):,g}{target.unit}"
                met = "yes" if target.is_met(figures) else "**no**"
            limit = f"{'≥' if target.at_least else '≤'} {target.limit:,g}{target.unit}"
            rows.append(f"| {name} | {target.what} | {measured} | {limit} | {met} |")
    machines = {
        f"{machine['platform']} with {machine['cores']} cores"
        for figures in results.values()
        if (machine := figures.get("machine"))
    }
    note = ["", f"Measured on {' and '.join(sorted(machines))}."] if machines else []
    return "\n".join([*rows, *note]) + "\n"


def redrawn(page: str, results: dict[str, Figures]) -> str:
    return _TABLE.sub(lambda _: table(results), page)


def saved() -> dict[str, Figures]:
    return json.loads(RESULTS.read_text("utf-8")) if RESULTS.exists() else {}


def save(results: dict[str, Figures]) -> None:
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=2) + "\n", "utf-8")
    PAGE.write_text(redrawn(PAGE.read_text("utf-8"), results), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default"
    )
    parser.add_argument("--quick", action="store_true", help="try it at small sizes; save nothing")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"There is no part {min(unknown)}. Choose from {', '.join(PARTS)}.")
    results, sound = {}, True
    for name in options.parts or PARTS:
        print(f"Running {name}…", file=sys.stderr)
        figures = run(PARTS[name], quick=options.quick)
        if figures is None:
            print(f"{name} failed.", file=sys.stderr)
            sound = False
            continue
        results[name] = figures
        if not options.quick:
            sound &= all(target.is_met(figures) for target in PARTS[name].targets)
            save(saved() | {name: figures})
    print(table(results), end="")
    raise SystemExit(not sound)


if __name__ == "__main__":
    main()
