import pytest

from evals.suite.benchmark import PARTS, suite_figures
from evals.suite.playing import SUITE, Player

# The scripted reasoner reads each text exactly, so the faults here are the labels' disagreements:
# a dependency read backwards, and one thing under two names that nobody is asked about.
SCRIPT = """\
#eng Ana: Dario | manages | billing migration
  fact: billing migration | manager | Dario
#eng Ana: Kafka | depends on | billing migration
  fact: billing migration | depends on | Kafka
#eng Bo: Marta | manages | billing migration
  fact: Marta | manages | billing migration
  conflict: cardinality -> keep
#eng Bo: invoicing rewrite | status | delayed
  fact: invoicing rewrite / billing migration | status | delayed
  conflict: identity -> same
#eng Bo? billing migration | manager?
  tag: multihop
  answer: Dario
"""


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "small.chat"
    path.write_text(SCRIPT)
    return path


async def test_one_play_counts_the_suite_and_its_ablations(services, workers, script):
    counts = await Player(services, script, PARTS, [services.embedder]).run()

    figures = suite_figures(counts[SUITE])
    assert (figures["fact_f1"], figures["tuple_f1"]) == (1.0, 0.75)
    assert figures["canonicalization"] == round(6 / 7, 3)
    assert figures["elicitation_efficiency"] == figures["conflicts_detected"] == 0.5
    assert figures["interaction_burden"] == round(1 / 6, 3)
    assert figures["multihop"] == 1.0

    def right(part):
        return {name for (of, name), n in counts.items() if of == part and n["answerable right"]}

    assert right("policies") == {"ask"}
    assert right("recall") == {"tier-1", "graph-only", "hybrid"}
    assert counts["policies", "keep-all"]["answerable"] == 1
    assert counts["identity", "spelling alone"] == {"doubtful": 1, "caught": 0, "needless": 0}


async def test_a_model_is_credited_with_the_cards_that_it_would_raise(services, workers, script):
    script.write_text(
        "#eng Bo: Katherine Brandt:person | works at | Acme\n"
        "#eng Bo: Kate Brandt:person | role | auditor\n"
        "  conflict: identity -> same\n"
    )
    counts = await Player(services, script, ["identity"], [services.embedder]).run()
    model = services.embedder.model_name
    assert counts["identity", model] == {"doubtful": 1, "caught": 1, "needless": 0}
