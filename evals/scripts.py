"""Find dialogue scripts, and play them as play.py does, keeping nothing but the totals."""

from collections import Counter
from pathlib import Path

from core.model.errors import InputError
from evals import play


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
