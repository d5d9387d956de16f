import numpy as np
import pytest

from core.runtime.settings import Settings
from core.search.embedding import REVISIONS, SentenceEmbedder
from core.search.fused_bert import fuse

pytestmark = pytest.mark.models

MODEL = Settings.model_fields["embedding_model"].default


def test_a_text_alone_or_in_a_batch_gets_the_librarys_own_vector():
    from sentence_transformers import SentenceTransformer

    texts = ["Who owns Kelp?", "", "Маяк 🌊", "the vendor quit " * 300]
    embedder = SentenceEmbedder(MODEL)

    alone = np.concatenate([embedder.encode([text], queries=True) for text in texts])
    together = embedder.encode(texts, queries=True)

    stock = SentenceTransformer(
        MODEL, revision=REVISIONS[MODEL], local_files_only=True, device="cpu"
    )
    wanted = stock.encode(texts, prompt="query: ", normalize_embeddings=True)
    np.testing.assert_allclose(alone, wanted, atol=1e-5)
    np.testing.assert_allclose(together, wanted, atol=1e-5)
    assert fuse(stock) is not None
    stock[0].auto_model.config.hidden_act = "relu"
    assert fuse(stock) is None
