"""Play a dialogue script through a real adapter, and print each message as it would be shown.

The platform is a fake; its SDK, the store, the workers and the local models are real.
"""

import argparse
import asyncio
import time
from datetime import datetime
from pathlib import Path

import pytest

from core import upkeep
from core.model.clock import HOUR_S
from evals.answers.bench import running_cairn
from evals.play import Step, parse
from evals.rehearsal.stages import STAGES, Event


async def rehearse(platform: str, steps: list[Step]) -> list[str]:
    """Gives the requests that broke the platform's rules."""
    events: list[Event] = [step.event for step in steps]
    with pytest.MonkeyPatch.context() as patch:
        clock = _Clock(patch)
        clock.move_to(_moment(events[0]) - HOUR_S)
        async with (
            running_cairn("local") as services,
            STAGES[platform](services, events, patch) as stage,
        ):
            for event in events:
                if clock.move_to(_moment(event)) > HOUR_S / 6:
                    print(f"\n=== {datetime.fromisoformat(event['at']):%a %d %b %Y, %H:%M}")
                    await stage.pass_time()
                await upkeep.tick(stage.workspace, time.time())
                await stage.show_news()
                await stage.play(event)
                await stage.show_news()
            await stage.show_pages()
    return stage.violations


class _Clock:
    """The wall clock of this process, which the fakes, the adapter and the core all read."""

    def __init__(self, patch: pytest.MonkeyPatch) -> None:
        self._ahead_ns, real_ns = 0, time.time_ns
        patch.setattr(time, "time_ns", lambda: real_ns() + self._ahead_ns)
        patch.setattr(time, "time", lambda: time.time_ns() / 1e9)

    def move_to(self, moment: float) -> float:
        jump_s = moment - time.time()
        self._ahead_ns += int(jump_s * 1e9)
        return jump_s


def _moment(event: Event) -> float:
    return datetime.fromisoformat(event["at"]).timestamp()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.rehearsal", description=__doc__)
    parser.add_argument("platform", choices=STAGES)
    parser.add_argument("script", type=Path)
    options = parser.parse_args()
    steps = parse(options.script)
    if not any(step.event["type"] == "message" for step in steps):
        parser.error("Nobody speaks in that script.")
    raise SystemExit("\n".join(asyncio.run(rehearse(options.platform, steps))) or None)


if __name__ == "__main__":
    main()
