"""The real `cairn` command with the fast fake models: `python -m tests.fakes.cairn ARGS`."""

import os
from functools import partial

import core.services
from infra.cli import main
from tests.fakes.embedder import WordEmbedder
from tests.fakes.reasoner import ScriptedReasoner

if __name__ == "__main__":
    embedder = WordEmbedder()
    embedder.model_name = os.environ.get("CAIRN_EMBEDDING_MODEL", embedder.model_name)
    core.services.open_services = partial(
        core.services.open_services, embedder=embedder, reasoner=ScriptedReasoner()
    )
    main()
