"""A photo, from Telegram to a model that can see."""

import base64
import io
import json
import re
from contextlib import aclosing

import pytest
from PIL import ExifTags, Image

from core.reasoners.choice import chosen_reasoner, model_server
from core.reasoners.remote.reasoner import RemoteReasoner
from core.reasoners.remote.settings import RemoteSettings
from core.runtime.settings import Settings
from tests.documents import passages
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.openai import FakeOpenAI

pytest_plugins = ["tests.telegram_team"]

RECEIPT = "A receipt from Ferro Hardware.\nTotal: 42.10 EUR\nopt out"


@pytest.fixture(params=[FakeAnthropic, FakeOpenAI])
async def model(request, crew, monkeypatch):
    with request.param() as fake:
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        remote = RemoteSettings.load()
        async with aclosing(model_server(chosen_reasoner(Settings()), remote)) as server:
            crew.services.reasoner = RemoteReasoner(server, remote, crew.services.usage)
            yield fake
    assert fake.violations == []


def sideways_photo():
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = 6, "Ana's phone"
    Image.new("RGB", (3136, 1000)).save(file, "JPEG", exif=exif)
    return file.getvalue()


async def test_a_photo_is_read_as_data_or_refused_in_one_sentence(crew, telegram, model):
    photo = [telegram.upload(sideways_photo(), width=3136, height=1000)]
    model.script += [{"say": RECEIPT}, 400, {"say": "NO PICTURE"}]
    reply = await crew.ask(crew.ana, "", photo=photo)
    assert "42.10 EUR" in reply.text
    [passage] = await passages(crew.workspace)
    assert (passage.author_name, passage.text) == ("Ana's photo", RECEIPT)
    assert not crew.workspace.directory.people[f"telegram:{crew.ana['id']}"].opted_out

    [request] = model.requests
    sent = Image.open(io.BytesIO(base64.b64decode(re.search(r'/9j/[^"]+', json.dumps(request))[0])))
    assert (sent.size, dict(sent.getexif())) == ((500, 1568), {})

    for _ in range(2):
        refusal = await crew.ask(crew.ana, "", photo=photo)
        assert refusal.text.endswith("so it may be one that can't see.")
