from evals.retrieval import corpora
from evals.retrieval.measuring import quality
from evals.retrieval.peers import BM25
from tests.shared_data import DATA, needs_shared_data


def test_recall_is_the_mean_share_of_evidence_in_the_top_ten():
    questions = [corpora.Question("", frozenset("ab")), corpora.Question("", frozenset("c"))]
    scores = quality(questions, [["x", "a", *"12345678", "b"], []])
    assert scores == {
        "recall_at_10": 0.25,
        "recall_at_20": 0.5,
        "precision_at_10": 0.05,
        "hit_at_10": 0.5,
        "mrr": 0.25,
    }


def test_the_bm25_peer_prefers_the_rarer_word(tmp_path):
    texts = {"a": "budget review", "b": "kiln review", "c": "budget talk"}
    peer = BM25(tmp_path, "")
    peer.load(corpora.Corpus("", [corpora.Turn(i, "Ana", 0, t) for i, t in texts.items()], []))
    assert peer.search("kiln budget") == ["b", "a", "c"]


@needs_shared_data
def test_all_evidence_is_among_the_turns():
    sets = [*corpora.locomo(DATA, corpora.TUNING + corpora.HELD_OUT), *corpora.qmsum(DATA)]
    assert len(sets) == 25
    for corpus in sets:
        ids = {turn.id for turn in corpus.turns}
        assert len(ids) == len(corpus.turns) and corpus.questions
        assert all(question.evidence and question.evidence <= ids for question in corpus.questions)
