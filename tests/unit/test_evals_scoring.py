import pytest

from core.model.replies import Reply
from evals import parts, play
from evals.scenarios import texts
from evals.scenarios.benchmark import judge
from evals.suite.benchmark import groups
from evals.suite.tuples import same_tuple
from tests.shared_data import DATA, needs_shared_data


@pytest.mark.parametrize(
    ("gold", "read", "right"),
    [
        ("Ana | manages | Kelp", ("Kelp", "manager", "Ana"), True),
        ("Ana | manages | Kelp", ("Ana", "leads", "Kelp"), True),
        ("Ana | manages | Kelp", ("Ana", "manager", "Kelp"), False),
        ("Ana | manages | Kelp", ("Kelp", "manages", "Ana"), False),
        ("Ana | manages | Kelp", ("Ana", "owns", "Kelp"), False),
        ("Ana | grows | leeks", ("Ana", "is growing", "leeks"), True),
        ("Ana | grows | leeks", ("leeks", "grows", "Ana"), False),
        ("Ana | grows | leeks | negated", ("Ana", "grows", "leeks"), False),
    ],
)
def test_a_tuple_needs_its_relation_and_its_direction(gold, read, right):
    assert (
        same_tuple(gold, dict(zip(("subject", "relation", "object"), read, strict=True))) == right
    )


def test_half_of_each_part_of_the_suite_is_held_out():
    sizes = {name: len(scripts) for name, scripts in groups().items()}
    assert sizes == {"open": 24, "open-held-out": 12, "own": 26, "own-held-out": 13}


@pytest.mark.parametrize(
    ("values", "right", "wrong"),
    [(["the Tower"], 1, 0), (["Tower", "Guinea"], 0, 1), (["Guinea"], 0, 1), ([], 0, 0)],
)
def test_a_scenario_answer_is_right_only_on_its_own(values, right, wrong):
    reply = Reply((), data={"known": bool(values), "values": values, "evidence": ["a"]})
    marks = judge(reply, "Tower", "b")
    assert marks == {"questions": 1, "right": right, "wrong": wrong, "source_retrieved": 0}


@needs_shared_data
def test_each_scenario_answer_stands_in_its_source():
    *apart, together = texts.scenarios(DATA)
    said = {turn.id: turn.text for turn in together.turns}
    assert len(said) == sum(len(scenario.turns) for scenario in apart)
    assert all(len(scenario.questions) >= 10 for scenario in apart)
    for question in together.questions:
        spellings = map(play.words, question.answer.split(" / "))
        assert any(words <= play.words(said[question.source]) for words in spellings), question


def test_a_part_without_its_data_says_what_is_absent(tmp_path):
    (tmp_path / "pepys").mkdir()
    assert "no fairytaleqa or medquad folder" in parts.obstacle("scenarios", tmp_path)
    assert parts.obstacle("suite", tmp_path) == ""
