"""Pretrained models from Hugging Face: from the disk first, so that a start needs no network."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from core.model.errors import SetupError

T = TypeVar("T")
EMBEDDER = "intfloat/e5-small-v2"
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# A model's publisher can replace its weights, and stored vectors would then match no new ones.
REVISIONS = {
    EMBEDDER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    RANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
COPY_IT = "Check the network, or copy the model into the Hugging Face cache."
# The last is for transformers, which would otherwise load the same model without it.
_FILES = ("config.json", "tokenizer.json", "model.safetensors", "tokenizer_config.json")
# transformers changes process-wide state while it loads a model.
_loading = threading.Lock()


def let_idle_threads_sleep() -> None:
    """PyTorch's threads otherwise spin, which on a busy machine makes a model 2 or 3 times slower.

    It counts only if called before PyTorch is first imported.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def model_folder(name: str, revision: str, remedy: str = COPY_IT) -> Path:
    """Where a model's configuration, tokenizer and weights are. It blocks."""

    def fetch(local: bool) -> Path:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import enable_progress_bars

        if not local:
            enable_progress_bars()
        paths = [
            hf_hub_download(name, f, revision=revision, local_files_only=local) for f in _FILES
        ]
        return Path(paths[0]).parent

    return _from_disk_or_hub(name, fetch, remedy)


def load_model(name: str, load: Callable[[bool], T], remedy: str) -> T:
    """Call `load(local_files_only)`, which loads a model with transformers."""

    def quietly(local: bool) -> T:
        from transformers.utils import logging

        (logging.disable_progress_bar if local else logging.enable_progress_bar)()
        return load(local)

    return _from_disk_or_hub(name, quietly, remedy)


def from_sentence_transformers(kind: str, name: str, remedy: str) -> Any:
    def load(local: bool) -> Any:
        import sentence_transformers

        model = getattr(sentence_transformers, kind)
        return model(name, revision=REVISIONS.get(name), local_files_only=local).eval()

    return load_model(name, load, remedy)


def remedy_for(variable: str) -> str:
    return f"Check the network, or set {variable} to a model's name or folder."


def _from_disk_or_hub(name: str, load: Callable[[bool], T], remedy: str) -> T:
    with _loading:
        with suppress(OSError, ValueError):
            return load(True)
        # Off a terminal there are no bars, so this line is all that explains the wait.
        print(f"Downloading {name}, once…", file=sys.stderr, flush=True)
        try:
            return load(False)
        except (OSError, ValueError) as error:
            raise SetupError(f"The model {name!r} could not be loaded. {remedy}") from error
