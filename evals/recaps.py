"""How well recaps tell news from small talk: `python -m evals.recaps [SCRIPT.chat ...]`.

The judge is cross-validated on its own examples. Then, for each script, its twelve best messages
are set against its last twelve: how many of the script's expected answers do they hold?
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np

from core.reasoners.english.talk import KEPT, NewsJudge, examples
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder

_FOLDS = 5
_SHOWN = 12
_SAID = re.compile(r"(?m)^#\S+ ([^:?\n]+?)(?: [\[^][^:?\n]*)?: (.+)$")
_EXPECTED = re.compile(r"(?m)^  (?:says|answer): (.+)$")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path)
    parser.add_argument("--keep", action="store_true", help="rewrite the judge that Cairn ships")
    options = parser.parse_args()
    scripts = options.scripts
    embedder = SentenceEmbedder(Settings.model_fields["embedding_model"].default)
    texts, is_news = examples()
    vectors, labels = embedder.encode(texts), np.array(is_news)
    folds = np.arange(len(texts)) % _FOLDS
    for ridge in (0.1, 0.3, 1.0, 3.0, 10.0):
        said = np.zeros(len(texts), bool)
        for held in (folds == fold for fold in range(_FOLDS)):
            judge = NewsJudge.fitted(vectors[~held], labels[~held].tolist(), ridge)
            said[held] = [judge.score(vector) >= 0.5 for vector in vectors[held]]
        kept, dropped = said[labels].mean(), 1 - said[~labels].mean()
        print(f"ridge {ridge}: news kept {kept:.2f}, small talk left out {dropped:.2f}")

    judge, totals = NewsJudge.fitted(vectors, is_news), np.zeros(4)
    if options.keep:
        direction = [round(float(weight), 5) for weight in judge.direction]
        kept_judge = {"model": embedder.model_name, "offset": judge.offset, "direction": direction}
        Path(str(KEPT)).write_text(json.dumps(kept_judge) + "\n", "utf-8")
    for script in scripts:
        written = script.read_text("utf-8")
        lines = [f"{who}: {text}" for who, text in _SAID.findall(written)]
        scores = [judge.score(vector) for vector in embedder.encode(lines)]
        best = [lines[n] for n in np.argsort(scores, kind="stable")[-_SHOWN:]]
        kept_lines = [line for line, score in zip(lines, scores, strict=True) if score >= 0.5]
        expected = [part for parts in _EXPECTED.findall(written) for part in parts.split(";")]
        totals += [_held(expected, some) for some in (lines, kept_lines, best, lines[-_SHOWN:])]
    if scripts:
        kept, best_share, last_share = totals[1:] / totals[0]
        print(f"of {totals[0]:.0f} expected answers: {kept:.2f} are in what is kept,", end=" ")
        print(f"{best_share:.2f} in the best {_SHOWN}, {last_share:.2f} in the last {_SHOWN}")


def _held(expected: list[str], lines: list[str]) -> int:
    """Speakers' names don't count."""
    text = " ".join(line.partition(": ")[2] for line in lines).casefold()
    return sum(any(way.strip().casefold() in text for way in e.split(" / ")) for e in expected)


if __name__ == "__main__":
    main()
