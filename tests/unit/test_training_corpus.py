"""The corpus must keep making sound examples, or the weights could not be made again."""

import re

from evals.extraction.examples import read_examples
from evals.extraction.generate import Generator
from evals.extraction.score import messages, scripts

WORDS = ["walnut", "carved", "folding", "oddly", "foxes"]


def test_examples_are_whole_and_link_their_own_mentions():
    generator = Generator(1, WORDS)
    labels = generator.labels()
    for _ in range(1500):
        example = generator.example()
        assert not re.search(r"[{}<|\[\]]|\$[a-z]", example.passage.text)
        pieces = [*example.question, *example.pieces]
        for link in example.links:
            assert link.label in labels
            assert all(end in pieces or not end.text for end in (link.holder, link.value))


def test_a_seed_fixes_the_examples():
    first, second = Generator(7, WORDS), Generator(7, WORDS)
    assert all(first.example().passage == second.example().passage for _ in range(100))


def test_no_stating_sentence_comes_from_a_scored_script():
    def plain(text):
        return re.sub(r"\W+", " ", re.sub(r"\[\S ", "", text)).strip().casefold()

    paths = scripts("tune") + scripts("held-out")
    scored = {plain(message.text) for path in paths for _, message in messages(path)}
    assert not scored & {plain(example.text) for example in read_examples() if example.links}
