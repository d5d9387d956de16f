from core.consistency.index import RecordIndex
from core.model.records import Claim, Term


def _index_naming(name, base=None):
    index = RecordIndex(base)
    term = Term(name, entity=name)
    said = {"channel": "c", "author": "a", "author_name": "A", "at": 0.0, "learned_at": 0.0}
    index.set_claims(name, [Claim(name, term, "owner", term, position=0, **said)])
    return index


def _like(index, word):
    return set().union(*(vocabulary.like(word) for vocabulary in index.vocabularies()))


def test_any_single_slip_still_finds_the_word():
    word, index = "kafka", _index_naming("Kafka")
    places = range(len(word))
    slips = [word[:at] + "x" + word[at + 1 :] for at in places]
    slips += [word[:at] + "x" + word[at:] for at in range(len(word) + 1)]
    slips += [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in places[:-1]]
    assert all(_like(index, slip) == {word} for slip in slips)
    assert _like(index, "zephyr") == set()


def test_a_draft_offers_its_own_words_and_leaves_the_base_alone():
    base = _index_naming("Kafka")
    assert _like(_index_naming("Karma", base), "kafma") == {"kafka", "karma"}
    assert _like(base, "kafma") == {"kafka"}
