"""Measure Cairn as the two papers do, and save the figures in evals/results.

The reasoner is the one that the settings name. With a key set, a run makes paid calls.
"""

import argparse
import asyncio
import sys
from pathlib import Path

from core.model.errors import CairnError
from core.runtime.settings import Settings
from evals import parts
from evals.answers.bench import RESULTS
from tests.shared_data import DATA


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m evals",
        description=__doc__,
    )
    known = ", ".join(parts.PARTS)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{known}; all by default")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    parser.add_argument("-v", "--verbose", action="store_true", help="print the scenarios' misses")
    options = parser.parse_args(arguments)
    if unknown := [part for part in options.parts if part not in parts.PARTS]:
        parser.error(f"there is no part called {unknown[0]}. The parts are {known}.")
    chosen = []
    for part in dict.fromkeys(options.parts or parts.PARTS):
        if reason := parts.obstacle(part, options.data):
            print(f"Skipping {part}. {reason}", file=sys.stderr)
        else:
            chosen.append(part)
    asyncio.run(parts.Run(Settings.load(), options.data, RESULTS, options.verbose).measure(chosen))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except CairnError as error:
        sys.exit(str(error))
