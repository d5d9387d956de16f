"""Measure Cairn, save the figures in evals/results, and redraw docs/results.md from them.

The reasoner is the one that the settings name. With a key set, a run makes paid calls.
"""

import argparse
import asyncio
import json
import re
import sys
from pathlib import Path

from core.model.errors import CairnError, InputError
from core.runtime.settings import Settings
from evals import parts, scripts
from evals.answers.bench import RESULTS
from evals.report.page import PAGE, redraw
from evals.running import reasoner_label
from tests.shared_data import DATA

_OTHER_FORMS = """other forms:
  python -m evals page                           only redraw the page
  python -m evals scripts PATH... --label NAME   play other scripts, and record their totals"""


def main(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["scripts"]:
            _record_scripts(arguments[1:])
        elif arguments != ["page"]:
            _measure(arguments)
    except CairnError as error:
        sys.exit(str(error))
    redraw(RESULTS, PAGE)
    print(f"The figures are in {PAGE}.", file=sys.stderr)


def _measure(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m evals",
        description=__doc__,
        epilog=_OTHER_FORMS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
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
            print(f"Skipping {part}, whose saved figures stay. {reason}", file=sys.stderr)
        else:
            chosen.append(part)
    asyncio.run(parts.Run(Settings.load(), options.data, RESULTS, options.verbose).measure(chosen))


def _record_scripts(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals scripts", description=scripts.__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a folder or a script")
    parser.add_argument("--label", required=True, metavar="NAME", help="its column on the page")
    options = parser.parse_args(arguments)
    if not re.fullmatch(r"[a-z0-9-]{1,40}", options.label):
        raise InputError("A label has up to 40 small letters, digits and hyphens.")
    settings = Settings.load()
    figures = {"reasoner": reasoner_label(settings)}
    figures |= scripts.measure(settings, scripts.find_scripts(options.paths))
    parts.save(RESULTS, f"scripts-{options.label}", figures)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1:])
