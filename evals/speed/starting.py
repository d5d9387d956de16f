"""How long a new process takes to show the chat's prompt, and to answer one question.

`python -m evals.speed.starting` prints both, beside the time that the models take to load.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from evals.retrieval.measuring import machine

_CAIRN = (sys.executable, "-c", "from infra.cli import main; main()")
_STATEMENT = "Dario manages the billing migration."
_QUESTION = "Who manages the migration?"


def _chat(environment: dict[str, str]) -> tuple[float, float]:
    """The seconds to its first words, and to its reply to `help`, which waits for the models."""
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*_CAIRN, "chat"], env=environment, **pipes) as chat:
        chat.stdout.readline()
        prompt = time.perf_counter() - began
        print("help", file=chat.stdin, flush=True)
        next(line for line in chat.stdout if line.strip() == "Cairn")
        loaded = time.perf_counter() - began
        chat.communicate(f"{_STATEMENT}\n")
    return prompt, loaded


def _ask(environment: dict[str, str]) -> float:
    began = time.perf_counter()
    answer = subprocess.check_output([*_CAIRN, "ask", _QUESTION], env=environment, text=True)
    if "Dario" not in answer:
        raise SystemExit("`cairn ask` gave the wrong answer.")
    return time.perf_counter() - began


def measure(runs: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"CAIRN_HOME": home, "CAIRN_REASONER": "local"}
        # The first run only fills the disk's cache.
        times = [(*_chat(environment), _ask(environment)) for _ in range(runs + 1)][1:]
    prompt, loaded, ask = (median(each) for each in zip(*times, strict=True))
    return {
        "prompt_s": round(prompt, 2),
        "models_s": round(loaded - prompt, 2),
        "ask_s": round(ask, 2),
        "prompt_over_models": round(prompt / (loaded - prompt), 3),
        "ask_over_models": round(ask / (loaded - prompt), 2),
        "machine": machine(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.starting", description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    print(json.dumps(measure(parser.parse_args().runs), indent=2))


if __name__ == "__main__":
    main()
