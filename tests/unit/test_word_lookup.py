from core.consistency.index import RecordIndex
from core.model.records import Claim, Term


def _index_naming(name, base=None):
    index = RecordIndex(base)
    term = Term(name, entity=name)
    said = {"channel": "c", "author": "a", "author_name": "A", "at": 0.0, "learned_at": 0.0}
    index.set_claims(name, [Claim(name, term, "owner", term, position=0, **said)])
    return index


def test_any_single_slip_still_finds_the_word():
    word, index = "kafka", _index_naming("Kafka")
    places = range(len(word))
    slips = [word[:at] + "x" + word[at + 1 :] for at in places]
    slips += [word[:at] + "x" + word[at:] for at in range(len(word) + 1)]
    slips += [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in places[:-1]]
    assert all(index.words_like(slip) == {word} for slip in slips)
    assert index.words_like("zephyr") == set()


def test_a_draft_offers_its_own_words_and_leaves_the_base_alone():
    base = _index_naming("Kafka")
    assert _index_naming("Karma", base).words_like("kafma") == {"kafka", "karma"}
    assert base.words_like("kafma") == {"kafka"}
