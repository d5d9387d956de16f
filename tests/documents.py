"""Small files of each kind that the bot reads."""

import io
from pathlib import Path

import av
import docx
import numpy as np

# "Remind me to call the dentist tomorrow at nine in the morning", said by Piper's LJ Speech voice,
# which is in the public domain. It is Ogg Opus, as Telegram records.
REMINDER = (Path(__file__).parent / "fixtures/speech/reminder.ogg").read_bytes()


def pdf(*pages):
    """Each page is its lines in one string. PDFium finds the objects without an index."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for n, page in enumerate(pages):
        drawn = (
            "BT /F 10 Tf 14 TL 50 780 Td " + "".join(f"({x})' " for x in page.splitlines()) + "ET"
        )
        box = f"/MediaBox[0 0 595 842]/Resources{font}/Contents {4 + 2 * n} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R{box}>>"]
        objects += [f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream"]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def word(fill):
    document, file = docx.Document(), io.BytesIO()
    fill(document)
    document.save(file)
    return file.getvalue()


def recording(samples, container="ogg", codec="libopus"):
    """Sound at 16 kHz. Slack's clips are AAC in MP4, or Opus in WebM."""
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32([samples]), "flt", "mono")
        frame.sample_rate = 16_000
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


async def passages(workspace):
    pages = workspace.messages.scan(workspace.directory.everything())
    found = [stored.message async for page in pages for stored in page]
    return sorted((m for m in found if m.is_passage), key=lambda m: m.order)
