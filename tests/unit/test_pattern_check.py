import re

import pytest

from evals.speed.patterns import shapes_for, uses_in
from evals.speed.shapes import SHAPES

SOURCE = """
WORD = "please"
WHOLE = re.compile("a+b")
TABLE = {"mail": re.compile("c+@")}

def read(text, name):
    return WHOLE.fullmatch(text), re.sub(rf"{WORD}\\W+$", "", text), re.search(name, text)
"""


def test_patterns_are_found_with_the_way_that_they_are_used():
    names = {"re": re}
    exec(SOURCE, names)
    found = {(use.pattern.pattern, use.method) for use in uses_in(SOURCE, names, "example.py")}
    assert found == {("a+b", "fullmatch"), (r"please\W+$", "sub"), ("c+@", "search")}


def test_a_pattern_is_tried_on_repeats_of_its_own_words_and_signs():
    texts = [shape(40) for shape in shapes_for(r"(?:please|pls)\W+@$").values()]
    for start in ("please please", "@@@@", "pls    "):
        assert any(text.startswith(start) for text in texts)


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_has_the_size_asked_for(name):
    assert 1998 <= len(SHAPES[name](2000)) <= 2000
