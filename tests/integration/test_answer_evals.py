"""The benchmarks of answering, run small with a scripted reasoner."""

from evals.answers.ablations import measure
from evals.consolidation.benchmark import Task, learn, load, score
from tests.shared_data import DATA, needs_shared_data

SCRIPT = """\
#eng Ana: Tova | owns | Kelp
#eng Bo? Kelp | owner?
  tag: direct
  answer: Tova
#eng Bo? Reef | owner?
  tag: unknown
  unknown
"""


async def test_each_strategy_is_scored_on_the_same_play(services, workers, tmp_path):
    script = tmp_path / "small.chat"
    script.write_text(SCRIPT)

    scores = await measure(services, [script], ["no-memory", "graph-only", "hybrid"])

    assert {name: row["answers"] for name, row in scores.items()} == {
        "no-memory": 0.0,
        "graph-only": 1.0,
        "hybrid": 1.0,
    }
    assert {row["abstentions"] for row in scores.values()} == {1.0}


async def test_consolidation_counts_the_newest_value_and_gives_a_list_no_credit(services, workers):
    facts = ["Tova | owns | Kelp", "Ilan | owns | Kelp", "Kelp | uses | Go", "Kelp | uses | Zig"]
    questions = [("Kelp | owner?", ["Ilan"]), ("Kelp | uses?", ["Zig"])]
    task = Task("small", facts, {"single_hop": questions})

    scores = await score(await learn(services, task), task, "hybrid")

    assert scores == {
        "single_hop": {"questions": 2, "right": 0.5, "contained": 1.0, "answered": 1.0}
    }


@needs_shared_data
def test_consolidation_facts_lose_their_numbers():
    task = load(DATA, "6k")

    assert not any(fact.split()[0].rstrip(".").isdigit() and "." in fact[:5] for fact in task.facts)
    assert [len(questions) for questions in task.questions.values()] == [100, 100]
    assert len(task.facts) == 455
