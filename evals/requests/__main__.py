"""Score the request network on messages that it was not trained on.

python -m evals.requests [-v]
"""

import argparse
import json
import random
from pathlib import Path

from core.reasoners.local.requests.network import WEIGHTS
from core.reasoners.local.requests.reader import RequestReader, load_reader
from evals.requests.corpus import HELD_OUT, lines_in, text_of, written

_SURE = 0.8


def score(reader: RequestReader, *, verbose: bool = False) -> dict[str, float]:
    """The shares of messages with every act right, and with every slot right as well."""
    rows = []
    for line in lines_in(HELD_OUT):
        example = written(line, random.Random(0))
        found = [part.best for part in reader.read(text_of(example))]
        slots = [(slot, words) for r in found for slot, runs in r.slots.items() for words in runs]
        acts_fit = [reading.act for reading in found] == [p.act for p in example if p.act]
        slots_fit = sorted(slots) == sorted((p.slot, p.text) for p in example if p.slot)
        rows.append((acts_fit, acts_fit and slots_fit, min(r.chance for r in found) >= _SURE))
        if verbose and not rows[-1][1]:
            print(line.act, text_of(example), [(r.act, round(r.chance, 2)) for r in found], slots)
    sure = [acts_fit for acts_fit, _, is_sure in rows if is_sure]
    return {
        "messages": len(rows),
        "acts": round(sum(row[0] for row in rows) / len(rows), 3),
        "acts_and_slots": round(sum(row[1] for row in rows) / len(rows), 3),
        "sure": round(len(sure) / len(rows), 3),
        "acts_when_sure": round(sum(sure) / max(1, len(sure)), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("-v", "--verbose", action="store_true", help="print each mistake")
    args = parser.parse_args()
    print(json.dumps(score(load_reader(args.weights), verbose=args.verbose)))


if __name__ == "__main__":
    main()
