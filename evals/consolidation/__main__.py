"""Measure FactConsolidation, and save the figures as evals/results/consolidation.json."""

import argparse
import asyncio
import json
from pathlib import Path

from core.memory.strategy import STRATEGIES
from evals.answers.bench import RESULTS, running_cairn
from evals.consolidation.benchmark import SIZES, learn, load, score
from tests.shared_data import DATA


async def _run(options: argparse.Namespace) -> dict:
    results: dict = {"reasoner": options.reasoner}
    async with running_cairn(options.reasoner) as services:
        for size in options.sizes:
            task = load(options.data, size)
            workspace = await learn(services, task)
            scores = {name: await score(workspace, task, name) for name in options.strategies}
            results[size] = {"facts": len(task.facts), **scores}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.consolidation", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=["hybrid"])
    parser.add_argument("--reasoner", choices=("local", "claude", "openai"), default="local")
    parser.add_argument("--output", type=Path, default=RESULTS / "consolidation.json")
    options = parser.parse_args()
    if not (options.data / "factconsolidation").is_dir():
        parser.error(f"{options.data} has no factconsolidation folder. Name another with --data.")
    text = json.dumps(asyncio.run(_run(options)), indent=2)
    print(text)
    options.output.write_text(text + "\n")


if __name__ == "__main__":
    main()
