"""Scores of ranked lists, and the time that a search takes."""

import os
import platform
import re
import resource
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from core.services import Services
from evals.retrieval.corpora import Question


def quality(questions: Sequence[Question], rankings: Sequence[Sequence[str]]) -> dict[str, object]:
    """Recall is the mean share of a question's evidence that is in the top k."""
    rows = [
        (question, [id_ in question.evidence for id_ in ranking[:20]])
        for question, ranking in zip(questions, rankings, strict=True)
    ]

    def recall(k: int, kind: str | None = None) -> float:
        return _mean(
            [sum(right[:k]) / len(q.evidence) for q, right in rows if kind in (None, q.kind)]
        )

    kinds = sorted({question.kind for question in questions if question.kind})
    return {
        "recall_at_10": recall(10),
        "recall_at_20": recall(20),
        "precision_at_10": _mean([sum(right[:10]) / 10 for _, right in rows]),
        "hit_at_10": _mean([any(right[:10]) for _, right in rows]),
        "mrr": _mean([1 / (right.index(True) + 1) if any(right) else 0 for _, right in rows]),
        **({"recall_at_10_by_kind": {kind: recall(10, kind) for kind in kinds}} if kinds else {}),
    }


@dataclass(slots=True)
class Stopwatch:
    """Wall time, and the CPU time of this process and the store, which other load moves less."""

    wall_s: list[float] = field(default_factory=list)
    cpu_s: list[float] = field(default_factory=list)

    @asynccontextmanager
    async def lap(self, services: Services) -> AsyncIterator[None]:
        store = await _store_cpu_s(services)
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.wall_s.append(time.perf_counter() - wall)
        self.cpu_s.append(time.process_time() - cpu + await _store_cpu_s(services) - store)

    def summary(self) -> dict[str, float]:
        return {
            f"{name}{clock}_ms": round(1000 * float(np.percentile(laps, percent)), 1)
            for clock, laps in (("", self.wall_s), ("_cpu", self.cpu_s))
            for name, percent in (("median", 50), ("p95", 95))
        }


def machine() -> dict[str, object]:
    import torch

    return {
        "platform": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "torch_threads": torch.get_num_threads(),
        "load_average": round(os.getloadavg()[1], 1),
    }


def peak_mb() -> float:
    """Of this process. On Linux, `ru_maxrss` starts from the parent's peak."""
    status = Path("/proc/self/status")
    if status.exists() and (found := re.search(r"VmHWM:\s+(\d+)", status.read_text())):
        return round(int(found[1]) / 1024, 1)
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2, 1)


async def _store_cpu_s(services: Services) -> float:
    used = await services.connections.redis.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def _mean(values: Sequence[float]) -> float:
    return round(fmean(values), 3)
