"""The parts of the evaluation: what each needs, how it is run, and where its figures go."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from core.runtime.settings import Settings
from evals.consolidation import benchmark as consolidation
from evals.retrieval import benchmark as retrieval
from evals.retrieval import corpora
from evals.running import reasoner_label, shared_cairn
from evals.scenarios import benchmark as long_memory
from evals.scenarios import texts
from evals.suite import benchmark as suite

# Each part, with the folders of public data that it reads.
PARTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(suite.PARTS, ()),
    "scenarios": texts.FOLDERS,
    "consolidation": ("factconsolidation",),
    "locomo": ("locomo",),
    "qmsum": ("qmsum",),
}
_WITH_PEERS = ("locomo", "qmsum")
_PEER_MODULES = ("chromadb", "mem0")
# Samples, since Mem0 stores ten turns a second and the reranker takes a second a question.
_MEETINGS, _RERANK_EVERY = 5, 5


def obstacle(part: str, data: Path) -> str:
    """Why a part can't be run, if it can't."""
    if absent := [folder for folder in PARTS[part] if not (data / folder).is_dir()]:
        return f"{data} has no {' or '.join(absent)} folder. Name the public data with --data."
    if part in _WITH_PEERS and not all(map(find_spec, _PEER_MODULES)):
        return 'Chroma and Mem0 are measured in the same run. Install them: pip install ".[peers]"'
    return ""


def save(folder: Path, name: str, figures: dict) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(figures, indent=2) + "\n", "utf-8")
    print(f"The figures are in {folder / name}.json.", file=sys.stderr)


@dataclass(frozen=True, slots=True)
class Run:
    settings: Settings
    data: Path
    results: Path
    verbose: bool = False

    async def measure(self, parts: list[str]) -> None:
        """Each part is saved as it ends, so an interrupted run keeps what it finished."""
        if reasoning := [part for part in parts if part not in _WITH_PEERS]:
            await self._with_reasoner(reasoning)
        for part in (part for part in parts if part in _WITH_PEERS):
            locomo = part == "locomo"
            if locomo:
                sets = corpora.locomo(self.data, corpora.HELD_OUT)
            else:
                sets = corpora.qmsum(self.data)[:_MEETINGS]
            with _timed(part):
                figures = await retrieval.measure(
                    sets,
                    peers=list(retrieval.PEERS),
                    through_console=locomo,
                    rerank=locomo,
                    rerank_every=_RERANK_EVERY,
                )
            save(self.results, f"retrieval-{part}", figures)

    async def _with_reasoner(self, parts: list[str]) -> None:
        reasoner = {"reasoner": reasoner_label(self.settings)}
        print(f"The reasoner is {reasoner['reasoner']}.", file=sys.stderr)
        async with shared_cairn(self.settings) as services:
            if together := [part for part in parts if part in suite.PARTS]:
                with _timed(", ".join(together)):
                    measured = await suite.measure(services, together, suite.groups())
                for part, figures in measured.items():
                    save(self.results, part, reasoner | figures)
            if "scenarios" in parts:
                with _timed("scenarios"):
                    figures = {
                        story.name: await long_memory.measure(services, story, verbose=self.verbose)
                        for story in texts.scenarios(self.data)
                    }
                save(self.results, "scenarios", reasoner | figures)
            if "consolidation" in parts:
                figures = {}
                with _timed("consolidation"):
                    for size in consolidation.SIZES:
                        task = consolidation.load(self.data, size)
                        workspace = await consolidation.learn(services, task)
                        scores = await consolidation.score(workspace, task, "hybrid")
                        figures[size] = {"facts": len(task.facts), "hybrid": scores}
                save(self.results, "consolidation", reasoner | figures)


@contextmanager
def _timed(name: str) -> Iterator[None]:
    print(f"Running {name}.", file=sys.stderr)
    wall, cpu = time.monotonic(), time.process_time()
    yield
    took = f"{time.monotonic() - wall:.0f} s, with {time.process_time() - cpu:.0f} s of CPU here"
    print(f"Finished {name} in {took}.", file=sys.stderr)
