"""Play the suite's scripts, and turn the counts into the figures of each part."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from core.search.embedding import SentenceEmbedder
from core.services import Services
from evals import play
from evals.answers import ablations
from evals.extraction.score import scripts
from evals.running import RememberingEmbedder
from evals.suite.playing import Counts, Player

PARTS = ("suite", "recall", "policies", "identity")
IDENTITY_MODELS = ("intfloat/e5-small-v2", "sentence-transformers/all-mpnet-base-v2")
# A script spends much of its time waiting for the workers.
_AT_ONCE = 3


def groups() -> dict[str, list[Path]]:
    """Each origin's scripts, and the half of them that nothing was tuned on."""
    held_out, found = scripts("held-out"), {}
    for origin in ("open", "own"):
        found[origin] = sorted(p for p in (*scripts("tune"), *held_out) if p.parent.name == origin)
        found[f"{origin}-held-out"] = [path for path in found[origin] if path in held_out]
    return found


async def measure(
    services: Services, parts: Collection[str], grouped: dict[str, list[Path]]
) -> dict[str, dict]:
    """For each part, its figures for each group of scripts. A script is played once for all."""
    models = [
        services.embedder
        if name == services.embedder.model_name
        else RememberingEmbedder(SentenceEmbedder(name))
        for name in IDENTITY_MODELS
    ]
    played: dict[Path, Counts] = {}
    paths = sorted({path for group in grouped.values() for path in group})
    waiting = iter(paths)

    async def play_waiting() -> None:
        for path in waiting:
            played[path] = await Player(services, path, _parts_for(path, parts), models).run()
            print(f"  {len(played)}/{len(paths)} {path.stem}", file=sys.stderr)

    await asyncio.gather(*(play_waiting() for _ in range(_AT_ONCE)))
    results: dict[str, dict] = {part: {} for part in parts}
    for group, members in grouped.items():
        totals: Counts = defaultdict(Counter)
        for path in members:
            for key, count in played[path].items():
                totals[key].update(count)
        for (part, variant), count in totals.items():
            if part == "suite" and part in parts:
                results[part][group] = {"scripts": len(members), **suite_figures(count)}
            elif part in _parts_for(members[0], parts):
                results[part].setdefault(group, {})[variant] = _VARIANT_FIGURES[part](count)
    return results


def _parts_for(script: Path, parts: Collection[str]) -> list[str]:
    """Each other policy costs a whole further play, so they are tried on the open scripts alone."""
    return [part for part in parts if part != "policies" or script.parent.name == "open"]


def suite_figures(count: Counter[str]) -> dict:
    right, found, gold = count["tuples right"], count["facts found"], count["facts"]
    cards, needed, turns = count["cards"], count["ambiguities"], count["turns"]
    return {
        "tuple_precision": _share(right, found),
        "tuple_recall": _share(right, gold),
        "tuple_f1": _share(2 * right, found + gold),
        "canonicalization": _share(count["mentions right"], count["mentions"]),
        "elicitation_efficiency": _share(cards, needed),
        "multihop": _share(count["answer multihop right"], count["answer multihop"]),
        "interaction_burden": _share(cards, turns + cards),
        "least_burden": _share(needed, turns + needed),
        **play.summary(count),
        "counts": dict(sorted(count.items())),
    }


def _policy_figures(count: Counter[str]) -> dict:
    return {
        "cards": count["cards"],
        "questions": count["answerable"] + count["abstain"],
        "right": count["answerable right"] + count["abstain right"],
        "wrong": count["confidently wrong"],
    }


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None


_VARIANT_FIGURES = {"recall": ablations.scores, "policies": _policy_figures, "identity": dict}
