"""spaCy's small English pipeline, fetched from conda-forge at first use and cached per user."""

import asyncio
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from core.model.errors import SetupError
from core.runtime.settings import Settings

_PACKAGE = "spacy-model-en_core_web_sm"
_VERSION = "3.8.0"
_DOWNLOAD_TIMEOUT_S = 600
_loading = threading.Lock()


def load_english() -> Any:
    """The tagger, lemmatiser and dependency parser, shared by the process. It blocks."""
    with _loading:
        return _load()


def english_folder() -> Path:
    """Where the pipeline is cached; it exists only once the download is whole."""
    return user_cache_path("cairn") / f"en_core_web_sm-{_VERSION}"


@cache
def _load() -> Any:
    folder = english_folder()
    if not folder.exists():
        _install(folder)
    with _without_torch():
        import spacy

    try:
        return spacy.load(folder, exclude=["ner", "senter"])
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The English parser in {folder} is damaged. Delete that folder to fetch it again."
        ) from error


@contextmanager
def _without_torch() -> Iterator[None]:
    """spaCy imports PyTorch if it finds it, which triples its wait, and this pipeline needs none.

    Only this thread is refused it. Others may be importing it meanwhile.
    """
    thread = threading.get_ident()

    class Refusal(MetaPathFinder):
        def find_spec(self, name: str, path: object = None, target: object = None) -> None:
            if name == "torch" and threading.get_ident() == thread:
                raise ModuleNotFoundError(name=name)

    refusal = Refusal()
    # New lists, since another thread may be going through the present one.
    sys.meta_path = [refusal, *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not refusal]


def _install(folder: Path) -> None:
    channel = Settings.load().conda_channel
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if folder.exists():
                return
            # A thread of its own, since the caller's may be running an event loop.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, _download(channel, Path(scratch))).result()
            next(Path(scratch).rglob("config.cfg")).parent.rename(folder)
    except OSError as error:
        raise SetupError(
            f"The English parser could not be saved in {folder.parent} ({error.strerror}). Make "
            "that folder writable, or point XDG_CACHE_HOME at one that is."
        ) from error


async def _download(channel: str, destination: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract
    from rich.console import Console

    label = "Downloading spaCy's English parser from conda-forge (12 MB, once)"
    console = Console(stderr=True)
    if not console.is_terminal:
        print(f"{label}…", file=sys.stderr, flush=True)
    try:
        with console.status(label):
            async with asyncio.timeout(_DOWNLOAD_TIMEOUT_S):
                found = await Gateway(cache_dir=destination / "index").query(
                    [channel], ["noarch"], [f"{_PACKAGE} =={_VERSION}"], recursive=False
                )
                record = next(r for records in found for r in records if r.sha256)
                await download_and_extract(
                    Client(), record.url, destination / "package", record.sha256
                )
    # rattler's errors share no base class.
    except Exception as error:
        raise SetupError(
            f"spaCy's English parser ({_PACKAGE} {_VERSION}) could not be downloaded from "
            "conda-forge. Check the network, name a mirror in CAIRN_CONDA_CHANNEL, or copy its "
            f"model folder to {english_folder()}."
        ) from error
