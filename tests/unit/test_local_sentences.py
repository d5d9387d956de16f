import pytest

from core.reasoners.local.extraction.sentences import split_sentences, split_words
from core.reasoners.local.extraction.wording import known_wording, verb_wording


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Tova owns Kelp. It is late!\nok", ["Tova owns Kelp.", "It is late!", "ok"]),
        ("Dr. Okafor met J. R. Hale.", ["Dr. Okafor met J. R. Hale."]),
        ("- Kelp is *done*\n2. Reef is late", ["Kelp is done", "Reef is late"]),
        ("look\n```\nTova owns Kelp\n```", ["look"]),
        ("look ```Tova owns Kelp", ["look"]),
        ("> Tova owns Kelp\nno", ["no"]),
        ('he wrote "Tova owns Kelp" once', ['he wrote "" once']),
        ('Kenji directs "Salt Road"', ["Kenji directs Salt Road"]),
        ("`sync_job` is failing", ["sync_job is failing"]),
        ("due ~friday~ monday", ["due monday"]),
        ("Kelp\0 is paused", ["Kelp is paused"]),
        ("| Kelp | done |", []),
        ("To do: Kelp is launched\nDone: Reef is launched", ["Done: Reef is launched"]),
        ("🎉 !!", []),
        ("word " * 70 + "; Kelp is late", ["Kelp is late"]),
    ],
)
def test_only_what_the_author_asserts_is_read(text, sentences):
    assert split_sentences(text) == sentences


def test_addresses_versions_and_hyphens_stay_in_one_word():
    sentence = "Ana's auth-proxy v2.1 costs $1,200, mail ana@example.com."
    assert [sentence[start:end] for start, end in split_words(sentence)] == [
        *("Ana", "'s", "auth-proxy", "v2.1", "costs", "$", "1,200", ","),
        *("mail", "ana@example.com", "."),
    ]


@pytest.mark.parametrize(
    ("cue", "wording"),
    [
        ("monitor", "monitors"),
        ("supply", "supplies"),
        ("teach", "teaches"),
        ("writing", "is writing"),
        ("sing in", "sings in"),
        ("founded by", "founded by"),
        ("grew up in", "grew up in"),
        ("for", "is for"),
        ("written in the", "written in"),
    ],
)
def test_a_verb_is_named_as_it_follows_one_subject(cue, wording):
    assert verb_wording(cue) == wording


def test_a_known_relation_is_reused_only_across_inflections():
    known = ["reviews", "founded by"]
    assert known_wording("is reviewing", known) == "reviews"
    assert known_wording("founded in", known) == "founded in"
