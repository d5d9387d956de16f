"""Play scripts alone, and again after real meetings were imported into other public channels."""

import asyncio
import re
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path

from core import upkeep
from core.model.clock import DAY_S
from core.model.errors import CairnError, InputError
from core.runtime.settings import Settings
from core.store.messages import Lane
from evals import play
from evals.retrieval.corpora import Turn
from evals.retrieval.store import store_turns
from evals.running import shared_cairn
from evals.scripts import find_scripts
from evals.variants import moved_to, parser_for, report, scores_of
from tests.shared_data import DATA

_LINE = re.compile(r"^<([^>\s]+)> (\S.*)", re.MULTILINE)
_CHANNELS = 4
_GAP_S = 20.0


def noise(folder: Path, count: int, until: float) -> list[Turn]:
    """The newest meetings' lines, as one meeting a day on the days before `until`."""
    lines = (
        Turn(
            id=f"{path.stem}-{n}",
            channel=f"meetings-{day % _CHANNELS}",
            speaker=speaker,
            at=until - day * DAY_S + n * _GAP_S,
            text=text,
        )
        for day, path in enumerate(sorted(folder.glob("*.txt"), reverse=True), 1)
        for n, (speaker, text) in enumerate(_LINE.findall(path.read_text("utf-8")))
    )
    turns = sorted(islice(lines, count), key=lambda turn: turn.at)
    if len(turns) < count:
        raise InputError(f"{folder} has {len(turns)} lines of meetings. Name it with --meetings.")
    return turns


async def measure(scripts: list[Path], meetings: Path, lines: int) -> dict:
    parsed = [play.parse(script) for script in scripts]
    buried = [moved_to(f"buried-{n}", steps) for n, steps in enumerate(parsed)]
    async with shared_cairn(Settings.load()) as services:
        for steps in buried:
            first = steps[0].event
            workspace = await services.workspace(first["workspace"])
            start = datetime.fromisoformat(first["at"]).timestamp()
            await store_turns(workspace, noise(meetings, lines, start))
            if reason := await upkeep.settle(workspace, tuple(Lane)):
                raise RuntimeError(f"Extraction was paused: {reason}")
        alone, under = await scores_of(services, parsed), await scores_of(services, buried)
    fall = round(alone["served"] - under["served"], 3)
    return {"lines": lines, "alone": alone, "buried": under, "fall": fall}


def main() -> None:
    parser = parser_for("buried", __doc__)
    parser.add_argument("--meetings", type=Path, default=DATA / "monero_meetings")
    parser.add_argument("--lines", type=int, default=5000, help="how many to import")
    options = parser.parse_args()
    try:
        scripts = find_scripts(options.scripts)
        figures = asyncio.run(measure(scripts, options.meetings, options.lines))
    except CairnError as error:
        sys.exit(str(error))
    report("buried", scripts, figures, save=options.save)


if __name__ == "__main__":
    main()
