"""Time local extraction against embedding, a message at a time, over the dialogue scripts.

python -m evals.extraction.speed [--scripts N]
"""

import argparse
import json
import time

from core.reasoners.local.extraction import LocalExtractor
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from evals.extraction.score import Replay, messages, scripts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scripts", type=int, default=25, help="how many scripts to play")
    args = parser.parse_args()
    embedder, extractor = SentenceEmbedder(Settings().embedding_model), LocalExtractor()
    embedder.encode(["warm"])
    extractor.load()
    count, embedding_s, extraction_s = 0, 0.0, 0.0
    for path in scripts("held-out")[: args.scripts]:
        replay = Replay(extractor)
        for _, message in messages(path):
            # Taking turns, so that a busy machine slows both alike.
            start = time.perf_counter()
            embedder.encode([message.text])
            middle = time.perf_counter()
            replay.hear(message)
            extraction_s += time.perf_counter() - middle
            embedding_s += middle - start
            count += 1
    result = {
        "messages": count,
        "embedding_ms": round(1000 * embedding_s / count, 1),
        "extraction_ms": round(1000 * extraction_s / count, 1),
        "ratio": round(extraction_s / embedding_s, 2),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
