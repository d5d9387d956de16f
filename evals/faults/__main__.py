"""Play the same stories undisturbed and among faults, and report what was lost or done twice.

It ends with status 1 if anything was. docs/results.md has the method.
"""

import argparse
import asyncio
import json
from dataclasses import replace
from pathlib import Path

from core.logs import configure_logging
from core.runtime.settings import Settings
from evals.faults.checking import findings
from evals.faults.disturbances import EVERY, choose_faults
from evals.faults.playing import Plan, play
from evals.faults.restarts import StoreLostError
from evals.faults.stories import invent_stories

RESULTS = Path(__file__).parents[1] / "results" / "faults.json"
_ROOMS = 12
_MOST_SHOWN = 10


async def compare(plan: Plan, logs: Path | None) -> dict[str, object]:
    folders = [logs and logs / name for name in ("undisturbed", "disturbed")]
    for folder in filter(None, folders):
        folder.mkdir(parents=True, exist_ok=True)
    calm = await play(replace(plan, faults=(), sabotage=False, unsafe_log=False), folders[0])
    disturbed = await play(plan, folders[1])
    found = {f"{kind} when undisturbed": each for kind, each in findings(calm).items()}
    found |= findings(disturbed, calm)
    return {
        "seed": plan.seed,
        "transports": "webhooks" if plan.webhooks else "socket and polling",
        "undisturbed": calm.summary(),
        "disturbed": disturbed.summary(),
        "findings": {
            kind: {"count": len(each), "first": each[:_MOST_SHOWN]} for kind, each in found.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.faults", description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--faults", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--webhooks", action="store_true", help="have the platforms post over HTTP")
    parser.add_argument("--sabotage", action="store_true", help="lose messages on purpose")
    parser.add_argument("--unsafe-log", action="store_true", help="let the store log queries")
    parser.add_argument("--logs", type=Path, help="keep the processes' logs in this folder")
    parser.add_argument("--save", action="store_true", help=f"also write {RESULTS.name}")
    options = parser.parse_args()
    if options.messages < 10 or options.faults < 0:
        parser.error("It takes at least 10 messages, and 0 faults or more.")
    configure_logging(Settings(log_level="info"))
    plan = Plan(
        invent_stories(options.messages, _ROOMS, options.seed),
        choose_faults(EVERY, options.faults, options.seed),
        options.seed,
        options.webhooks,
        options.sabotage,
        options.unsafe_log,
    )
    try:
        result = asyncio.run(compare(plan, options.logs and options.logs.resolve()))
    except* StoreLostError as lost:
        raise SystemExit(str(lost.exceptions[0])) from None
    print(text := json.dumps(result, indent=2))
    if options.save:
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(text + "\n")
    raise SystemExit(bool(result["findings"]))


if __name__ == "__main__":
    main()
