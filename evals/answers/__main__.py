"""Score the answers to dialogue scripts under each strategy of recall."""

import argparse
import asyncio
import json
from pathlib import Path

from core.memory.strategy import STRATEGIES
from evals.answers.ablations import measure
from evals.answers.bench import RESULTS, running_cairn

_DIALOGUES = Path(__file__).parents[1] / "dialogues"
# The local reasoner's answering was tuned on the first set, and never on the other two.
_SETS = {
    "tuning": ("open/[abc]0[147]-*", "open/[abc]10-*", "own/d?[13579]-*"),
    "open-held-out": ("open/[abc]0[258]-*", "open/[abc]11-*"),
    "own-held-out": ("own/d?[02468]-*",),
}


async def _run(options: argparse.Namespace) -> dict:
    sets = {"given": options.scripts} if options.scripts else _chosen(options.sets)
    results: dict = {"reasoner": options.reasoner}
    async with running_cairn(options.reasoner) as services:
        for name, scripts in sets.items():
            scores = await measure(services, scripts, options.strategies, verbose=options.verbose)
            results[name] = scores
    return results


def _chosen(names: list[str]) -> dict[str, list[Path]]:
    return {n: sorted(p for pattern in _SETS[n] for p in _DIALOGUES.glob(pattern)) for n in names}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.answers", description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, help="instead of the sets")
    parser.add_argument("--sets", nargs="+", choices=_SETS, default=list(_SETS))
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=list(STRATEGIES))
    parser.add_argument("--reasoner", choices=("local", "claude", "openai"), default="local")
    parser.add_argument("--save", action="store_true", help="to evals/results/answers.json")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every wrong answer")
    options = parser.parse_args()
    text = json.dumps(asyncio.run(_run(options)), indent=2)
    print(text)
    if options.save:
        (RESULTS / "answers.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
