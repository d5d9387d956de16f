"""The real `cairn` command with no model to load. Its remote reasoner is the real one.

Each process is forked from one that has imported all this, so a restart costs next to nothing.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

_PRELOADED = (
    "bots.slack.app",
    "bots.telegram.app",
    "core.reasoners.local.reasoner",
    "core.reasoners.remote.claude",
    "infra.cli",
    "infra.serving",
    "tests.fakes.embedder",
    "tests.fakes.reasoner",
)


class ForkedCairn:
    """As much of `subprocess.Popen` as `evals.installation` uses."""

    def __init__(self, arguments: Sequence[str], log: Path, environment: Mapping[str, str]) -> None:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, *_PRELOADED])
        self._process = context.Process(target=_run, args=(arguments, log, environment))
        self._process.start()
        self.pid, self.wait = self._process.pid, self._process.join

    def poll(self) -> int | None:
        return self._process.exitcode

    def send_signal(self, number: signal.Signals) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _run(arguments: Sequence[str], log: Path, environment: Mapping[str, str]) -> None:
    import core.services
    from infra.cli import main
    from tests.fakes.embedder import WordEmbedder
    from tests.fakes.reasoner import ScriptedReasoner

    os.chdir(log.parent)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("a") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    core.services.open_services = partial(core.services.open_services, embedder=WordEmbedder())
    # It answers a question while the remote model fails.
    import_module("core.reasoners.local.reasoner").LocalReasoner = lambda *_: ScriptedReasoner()
    sys.argv = ["cairn", *arguments]
    main()
