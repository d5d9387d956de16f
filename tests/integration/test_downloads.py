"""Where models come from: a mirror of conda-forge, and fixed revisions on Hugging Face."""

import hashlib
import io
import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from core.model.errors import SetupError
from core.reasoners.local import parser
from core.reasoners.local.answering import spans
from core.reasoners.local.requests.network import TunedNetwork
from core.runtime.settings import Settings
from core.search.cross_encoding import CrossEncoder
from core.search.embedding import SentenceEmbedder

PACKAGE = {"name": "spacy-model-en_core_web_sm", "version": "3.8.0", "build": "0"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves a package of the parser's name that holds one file. Gives the package's path."""
    folder = tmp_path / "mirror" / "noarch"
    folder.mkdir(parents=True)
    package = folder / f"{'-'.join(PACKAGE.values())}.tar.bz2"
    with tarfile.open(package, "w:bz2") as archive:
        archive.addfile(tarfile.TarInfo("site-packages/model/config.cfg"), io.BytesIO())
    record = PACKAGE | {"build_number": 0, "depends": [], "subdir": "noarch"}
    record["sha256"] = hashlib.sha256(package.read_bytes()).hexdigest()
    (folder / "repodata.json").write_text(json.dumps({"packages": {package.name: record}}))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("CAIRN_CONDA_CHANNEL", f"http://127.0.0.1:{server.server_port}/mirror")
        yield package
        server.shutdown()


def test_the_parser_comes_from_the_mirror_that_is_named(mirror, tmp_path):
    parser._install(folder := tmp_path / "cache" / "parser")
    assert [path.name for path in folder.iterdir()] == ["config.cfg"]


def test_a_mirror_that_lacks_the_parser_names_the_setting(mirror, tmp_path):
    mirror.unlink()
    with pytest.raises(SetupError, match="CAIRN_CONDA_CHANNEL"):
        parser._install(tmp_path / "cache" / "parser")


def test_the_default_models_are_asked_for_at_fixed_revisions(monkeypatch):
    revisions = []

    def unreachable(*_, revision=None, **__):
        revisions.append(revision)
        raise OSError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    embedder = SentenceEmbedder(Settings().embedding_model)
    ranker = CrossEncoder(spans.RANKER)
    loads = (partial(embedder.encode, ["Kelp"]), partial(ranker.score, "Who?", ["Ana"]))
    for load in (*loads, spans._Network, TunedNetwork):
        with pytest.raises(SetupError, match="could not be loaded"):
            load()
    assert [len(revision or "") for revision in revisions] == [40] * 8
