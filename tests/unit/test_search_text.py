import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.model import limits
from core.model.records import Message
from core.reasoners.english.cues import English
from core.search import ranking
from core.search.passages import CHUNK_BYTES, chunks_of, passages_of
from core.search.query import read_query
from core.search.terms import terms_of
from core.store.search_index import MOST_CHUNKS
from core.store.words import POSTING
from tests.fakes.reasoner import epoch

NOW = epoch("2026-06-10T12:00")
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The deliveries were moved", "delivery moving"),
        ("Łódź Café", "lodz cafe"),
        ("ＡＰＩ", "api"),
        ("refunds-api_v2", "refund API v2"),
        ("$340,000", "340000"),
        ("Бюджеты", "бюджетом"),
        ("كِتَاب", "الكتاب"),
    ],
)
def test_spellings_of_a_word_give_one_term(one, other):
    assert terms_of(one) == terms_of(other) != []


def test_stop_words_are_dropped_unless_in_capitals():
    assert terms_of("who is it") == []
    assert terms_of("who runs IT") == ["run", "it"]


def test_scripts_without_spaces_are_split_into_pairs():
    assert {"api", "会議", "会"} <= set(terms_of("APIの会議です"))
    assert len(terms_of("हिन्दी")) == 1


@seeded
@given(st.text(max_size=200), st.integers(1, 30))
def test_chunks_are_short_and_lose_nothing(text, repeats):
    chunks = chunks_of(text * repeats)
    assert all(len(chunk.encode()) <= CHUNK_BYTES for chunk in chunks)
    assert "".join("".join(chunks).split()) == "".join((text * repeats).split())


def test_chunks_end_with_sentences():
    assert all(chunk.endswith(".") for chunk in chunks_of("A sentence, of sorts. " * 100))


@pytest.mark.parametrize("piece", ["🎉", "🎉" * 75 + " ", "\ufdfa"])
def test_the_longest_message_fits_the_index(piece):
    text = (piece * limits.MESSAGE_CHARACTERS)[: limits.MESSAGE_CHARACTERS]
    assert (
        1
        < len(passages_of(Message("t:1", "t:c", "t:a", "Ana", NOW, text), English()))
        <= MOST_CHUNKS
    )


@seeded
@given(st.text(), st.text(max_size=20), st.floats(-2.5e11, 2.5e11))
def test_any_text_can_be_indexed_and_asked(text, name, at):
    assert passages_of(Message("t:1", "t:c", "t:a", name, at, text), English())
    assert all(read_query(text, NOW, "UTC", English()).lookups)


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("what broke yesterday?", "2026-06-09", "2026-06-10"),
        ("what broke in March?", "2026-03-01", "2026-04-01"),
        ("what broke in November?", "2025-11-01", "2025-12-01"),
        ("what broke since 3 May?", "2026-05-03", "2026-06-10T12:00"),
        ("what broke before March?", None, "2026-03-01"),
        ("the budget as of March?", None, "2026-04-01"),
        ("what broke the week before 3 May?", "2026-04-26", "2026-05-03"),
    ],
)
def test_a_question_names_a_period(question, start, end):
    (period,) = read_query(question, NOW, "UTC", English()).periods
    assert (period.start, period.end) == (epoch(start) if start else -math.inf, epoch(end))


def test_days_begin_in_the_askers_zone():
    (period,) = read_query("yesterday", NOW, "Asia/Tokyo", English()).periods
    assert period.start == epoch("2026-06-08T15:00")


@pytest.mark.parametrize(
    ("question", "embedded"),
    [
        ("Where did Mark Ito park Ana's van?", "Where did they park their van?"),
        ("who will mark the exams?", "who will mark the exams?"),
        ("What did Ana say yesterday?", "What did Ana say yesterday?"),
    ],
)
def test_speakers_names_are_kept_from_the_vector_of_a_topic(question, embedded):
    query = read_query(question, NOW, "UTC", English())
    assert query.without(query.speakers({"@mark", "@mark ito", "@ana"}), English()) == embedded


def test_bm25_follows_its_formula():
    postings = np.array([(7, 1, 10, 1), (3, 1, 20, 2)], POSTING)
    scores = ranking.bm25(postings, passages=10, mean_length=10).at(np.array([7, 3, 5], np.uint64))
    rarity = math.log(1 + 8.5 / 2.5)
    assert scores == pytest.approx([rarity, rarity * 2 * 2.2 / (2 + 1.2 * 1.5), 0])
