"""Telling news from small talk."""

import pytest

from core.reasoners.english.talk import examples, news_judge
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from tests.fakes.embedder import WordEmbedder


@pytest.mark.models
def test_the_shipped_judge_fits_the_default_embedding_model():
    embedder = SentenceEmbedder(Settings.model_fields["embedding_model"].default)
    texts = (
        "Zed: the supplier pulled out, so the opening moves to May",
        "Zed: we'll take the cheaper quote, I'm signing it today",
        "Zed: my dog has eaten another sock",
        "Zed: haha good morning everyone",
    )
    judge = news_judge(embedder)
    assert [judge.score(v) >= 0.5 for v in embedder.encode(texts)] == [True, True, False, False]


def test_another_embedding_model_gets_a_judge_of_its_own():
    embedder, (texts, is_news) = WordEmbedder("test-other"), examples()
    said = [news_judge(embedder).score(vector) >= 0.5 for vector in embedder.encode(texts)]
    assert sum(a == b for a, b in zip(said, is_news, strict=True)) > 0.7 * len(texts)
