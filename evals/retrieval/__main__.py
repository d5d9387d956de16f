"""Measure retrieval on a public set, and save the figures as evals/results/retrieval-SET.json."""

import argparse
import asyncio
import json
from importlib.util import find_spec
from pathlib import Path

from evals.retrieval import corpora
from evals.retrieval.benchmark import measure
from evals.retrieval.peers import PEERS
from tests.shared_data import DATA

RESULTS = Path(__file__).parents[1] / "results"
_SETS = {
    "locomo": lambda data: corpora.locomo(data, corpora.HELD_OUT),
    "locomo-tuning": lambda data: corpora.locomo(data, corpora.TUNING),
    "qmsum": corpora.qmsum,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.retrieval", description=__doc__)
    parser.add_argument("set", choices=_SETS)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rerank", action="store_true", help="measure the reranker as well")
    parser.add_argument(
        "--rerank-every", type=int, default=1, metavar="N", help="rerank only every Nth question"
    )
    parser.add_argument(
        "--import-only", action="store_true", help="skip the console and extraction: far quicker"
    )
    parser.add_argument("--first", type=int, metavar="N", help="only the first N conversations")
    parser.add_argument("--output", type=Path, help="another file for the figures")
    options = parser.parse_args()
    if options.rerank_every < 1:
        parser.error("--rerank-every takes a number from 1 up.")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder. Name the public data with --data.")
    for peer, module in (("chroma", "chromadb"), ("mem0", "mem0")):
        if peer in options.peers and find_spec(module) is None:
            parser.error(
                f'{peer} is not installed. Run pip install ".[peers]", or use --peers bm25.'
            )

    results = asyncio.run(
        measure(
            _SETS[options.set](options.data)[: options.first],
            peers=options.peers,
            through_console=not options.import_only,
            rerank=options.rerank,
            rerank_every=options.rerank_every,
        )
    )
    text = json.dumps(results, indent=2)
    print(text)
    (options.output or RESULTS / f"retrieval-{options.set}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
