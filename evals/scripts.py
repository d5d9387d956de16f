"""Play scripts through `cairn chat --jsonl` as play.py does, and keep nothing but the totals."""

import os
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from core.model.errors import InputError, SetupError
from core.reasoners.choice import chosen_reasoner
from core.runtime.settings import Settings
from evals import play

COMMAND = shlex.join([sys.executable, "-m", "infra.cli", "chat", "--jsonl"])


def find_scripts(paths: list[Path]) -> list[Path]:
    found = []
    for path in paths:
        scripts = [path] if path.is_file() else sorted(path.glob("*.chat"))
        if not scripts:
            raise InputError(f"{path} is neither a script nor a folder of .chat files.")
        found += scripts
    if len({script.stem for script in found}) < len(found):
        raise InputError("Two scripts have one name, and would share a workspace. Rename one.")
    return found


def measure(settings: Settings, scripts: list[Path], command: str = COMMAND) -> dict:
    if settings.graph_url or settings.redis_url:
        raise SetupError(
            "The scripts would be written into your store. Unset CAIRN_GRAPH_URL and "
            "CAIRN_REDIS_URL, in .env too."
        )
    parsed = [play.parse(script) for script in scripts]
    count: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as home:
        with mock.patch.dict(os.environ, CAIRN_REASONER=chosen_reasoner(settings)):
            bot = play.Bot(command, home)
        try:
            for steps in parsed:
                play_steps(bot, steps, count)
        finally:
            bot.close()
    return {"scripts": len(scripts), **play.summary(count), "counts": dict(sorted(count.items()))}


def play_steps(bot: play.Bot, steps: list[play.Step], count: Counter[str]) -> None:
    labelled = any("fact" in step.expect for step in steps)
    for index, step in enumerate(steps):
        lines = bot.send(step.event)
        count["errors"] += sum(line["type"] == "error" for line in lines)
        if step.is_checked:
            earlier = [each.event for each in steps[:index]]
            hidden = play.hidden_from(step.event, earlier) if "user" in step.event else set()
            play.score_request(step, lines, hidden, count)
        elif "text" in step.event:
            play.score_statement(bot, step, lines, count, labelled)
