"""The models that run on ONNX Runtime give the numbers of the libraries that they come from."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from core.model.errors import SetupError
from core.reasoners.local.answering import spans
from core.reasoners.local.requests.network import TunedNetwork
from core.runtime.settings import Settings
from core.search import onnx_graphs
from core.search.bert import Bert
from core.search.cross_encoding import cross_encoder
from core.search.embedding import SentenceEmbedder
from core.search.pretrained import (
    EMBEDDER,
    RANKER,
    REVISIONS,
    from_sentence_transformers,
    load_model,
    model_folder,
)

pytestmark = pytest.mark.models

TEXTS = ["Who owns Kelp?", "", "Маяк 🌊 [SEP]", "the vendor quit " * 300, " Café at 9:30, OK?\n"]


@pytest.fixture(scope="module")
def ours():
    assert Settings.model_fields["embedding_model"].default == EMBEDDER
    return SentenceEmbedder(EMBEDDER)


def test_a_text_alone_or_in_a_batch_gets_the_librarys_own_vector(ours):
    stock = from_sentence_transformers("SentenceTransformer", EMBEDDER, "")
    asked, said = (
        stock.encode(TEXTS, prompt=prompt, normalize_embeddings=True)
        for prompt in ("query: ", "passage: ")
    )

    alone = np.concatenate([ours.encode([text], queries=True) for text in TEXTS])
    np.testing.assert_allclose(alone, asked, atol=1e-5)
    np.testing.assert_allclose(ours.encode(TEXTS), said, atol=1e-5)
    np.testing.assert_allclose(ours.encode_for_index(TEXTS), said, atol=1e-5)
    rounded = np.stack([ours.encode_question(text) for text in TEXTS])
    assert (rounded * asked).sum(axis=1).min() > 0.99


def test_a_model_in_a_folder_goes_through_the_library(ours, tmp_path):
    stock = from_sentence_transformers("SentenceTransformer", EMBEDDER, "")
    stock.save(str(tmp_path / "e5-copy"), create_model_card=False)
    named = SentenceEmbedder(str(tmp_path / "e5-copy"))

    many = [f"note {'very ' * (n * 7 % 20)}long" for n in range(20)]
    np.testing.assert_allclose(named.encode(many), ours.encode(many), atol=1e-5)
    [wanted] = ours.encode(TEXTS[:1], queries=True)
    np.testing.assert_allclose(named.encode_question(TEXTS[0]), wanted, atol=1e-5)


def test_the_ranker_gives_the_librarys_own_logits():
    folder = str(model_folder(RANKER, REVISIONS[RANKER]))
    texts = [*TEXTS, *(f"Ana owns {'the big ' * n}Kelp" for n in (3, 0, 5, 1))]
    logits = [cross_encoder(name).score("Who owns Kelp?", texts) for name in (RANKER, folder)]
    np.testing.assert_allclose(*logits, atol=1e-3)


def test_the_span_reader_gives_the_librarys_own_logits():
    import torch
    from transformers import AutoModelForQuestionAnswering

    reader = spans.SpanReader()
    assert reader.load()
    question, passage = ["Who", "owns", "it", "?"], ["I", "think", "Ana", "does", "."]
    marks = reader.read(question, passage)

    folder = model_folder(spans.MODEL, spans._REVISION)
    stock = load_model("", lambda _: AutoModelForQuestionAnswering.from_pretrained(folder), "")
    ids = Bert(folder).tokenizer.encode(" ".join(question), " ".join(passage)).ids
    with torch.inference_mode():
        wanted = stock.eval()(torch.tensor([ids]))
    # Each of these words is one token.
    np.testing.assert_allclose(marks.starts, wanted.start_logits[0, -6:-1], atol=1e-3)
    np.testing.assert_allclose(marks.ends, wanted.end_logits[0, -6:-1], atol=1e-3)
    assert reader.read(question, passage * 100).starts[-1] == spans.UNREAD


def test_the_request_network_runs_as_it_was_trained():
    import torch

    from evals.requests.network import RequestNetwork

    text = "Add oat milk to the LIST\nand remind Przemysław at 5 🌊"
    ours, trained = TunedNetwork(), RequestNetwork.load()
    encoding = ours.encode(text)
    assert encoding == trained.encode(text)
    words = ours.words(encoding)
    with torch.inference_mode():
        [wanted] = trained.upper([encoding], trained.lower([encoding]))
        for own, theirs in (
            (ours.start_scores(words), trained.starts(wanted)[:, 0]),
            (ours.act_scores(words), trained.act_scores([wanted])[0]),
            (ours.tag_scores(words, 3), trained.tag_scores(wanted, torch.tensor(3))),
        ):
            np.testing.assert_allclose(own, theirs, atol=1e-3)


def test_a_damaged_model_says_how_to_fetch_it_again(tmp_path):
    source = model_folder(EMBEDDER, REVISIONS[EMBEDDER])
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(source / name, tmp_path)
    with (source / "model.safetensors").open("rb") as whole:
        (tmp_path / "model.safetensors").write_bytes(whole.read(100_000))
    with pytest.raises(SetupError, match=r"damaged\. Delete"):
        Bert(tmp_path)


def test_a_graph_runs_whatever_has_become_of_its_cache(tmp_path, monkeypatch):
    def doubled():
        weights = {"two": np.full(1, 2, np.float32)}
        session = onnx_graphs.open_session(
            "(float[1] x) => (float[1] y)", "y = Mul(x, two)", weights
        )
        return session.run(None, {"x": np.full(1, 4, np.float32)})[0].tolist()

    monkeypatch.setattr(onnx_graphs, "user_cache_path", lambda _: tmp_path)
    assert doubled() == doubled() == [8]
    [kept] = (tmp_path / "graphs").iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert doubled() == [8]
    monkeypatch.setattr(onnx_graphs, "user_cache_path", lambda _: kept)
    assert doubled() == [8]


def test_onnx_runtime_keeps_no_identifier_to_report_under(tmp_path):
    code = """if True:
        import numpy
        from core.search.onnx_graphs import open_session
        open_session("(float[1] x) => (float[1] y)", "y = Mul(x, w)", {"w": numpy.ones(1, "f4")})
    """
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    subprocess.run([sys.executable, "-c", code], env=home | {"PATH": os.defpath}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))
    assert list(tmp_path.rglob("graphs"))
