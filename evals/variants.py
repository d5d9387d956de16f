"""What the measurements share that play the same scripts in several variants."""

import argparse
import asyncio
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bots.console.jsonl import JsonConsole
from core.runtime.settings import Settings
from core.services import Services
from evals import parts, play
from evals.answers.ablations import ConsoleBot
from evals.answers.bench import RESULTS
from evals.running import reasoner_label
from evals.scripts import play_steps


def parser_for(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m evals.{name}", description=description)
    parser.add_argument("scripts", nargs="+", type=Path, help="dialogue scripts, or their folder")
    parser.add_argument("--save", action="store_true", help=f"to evals/results/{name}.json")
    return parser


def moved_to(workspace: str, steps: list[play.Step]) -> list[play.Step]:
    return [replace(step, event=step.event | {"workspace": workspace}) for step in steps]


async def scores_of(services: Services, scripts: Iterable[list[play.Step]]) -> dict:
    bot, count = ConsoleBot(JsonConsole(services)), Counter()
    checked = 0
    for steps in scripts:
        await asyncio.to_thread(play_steps, bot, steps, count)
        checked += sum(step.is_checked for step in steps)
    summary = play.summary(count)
    return {"steps": checked, **{k: summary[k] for k in ("served", "shown", "misled", "errors")}}


def report(name: str, scripts: list[Path], figures: dict, *, save: bool) -> None:
    played = {"reasoner": reasoner_label(Settings.load()), "scripts": [s.stem for s in scripts]}
    print(json.dumps(played | figures, indent=2))
    if save:
        parts.save(RESULTS, name, played | figures)
