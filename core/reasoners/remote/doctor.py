"""Check the chosen remote reasoner's key, server and models."""

from contextlib import aclosing

from core.model.errors import CairnError
from core.reasoners.choice import chosen_reasoner, model_server
from core.reasoners.remote.server import ModelServer
from core.reasoners.remote.settings import RemoteSettings
from core.runtime.checks import Check
from core.runtime.settings import Settings

_NAME = "Remote model"
_TIMEOUT_S = 10.0


async def check(settings: Settings) -> list[Check]:
    try:
        kind = chosen_reasoner(settings)
        if kind == "local":
            return [Check(_NAME, "skipped", "The local reasoner is in use, and sends nothing out.")]
        server = model_server(kind, RemoteSettings.load())
    except CairnError as error:
        return [_failed(_NAME, error)]
    async with aclosing(server):
        return [
            await _check_model(server, "Extraction model", server.extraction_model),
            await _check_model(server, "Answer model", server.answer_model),
        ]


async def _check_model(server: ModelServer, name: str, model: str) -> Check:
    try:
        warning = await server.check_model(model, _TIMEOUT_S)
    except CairnError as error:
        return _failed(name, error)
    if warning:
        cause, _, remedy = warning.partition(". ")
        return Check(name, "warning", f"{cause}.", remedy)
    return Check(name, "ok", f"{model} is available.")


def _failed(name: str, error: CairnError) -> Check:
    cause, _, remedy = str(error).partition(". ")
    if not remedy:
        return Check(name, "failed", cause, "Try again shortly, or set CAIRN_REASONER=local.")
    return Check(name, "failed", f"{cause}.", remedy)
