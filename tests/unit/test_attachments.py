"""What is read from each kind of file, and what is refused."""

import io
import zipfile

import numpy as np
import pytest
from docx.oxml import OxmlElement

from core.attachments import limits, speech
from core.attachments.limits import UnreadableError
from core.attachments.parsing import sections_of
from tests.documents import REMINDER, pdf, recording, word


async def test_a_pdf_is_read_by_page_with_its_wrapped_lines_joined():
    wrapped = (
        "The tenant shall give the landlord notice in writing of no fewer than\n60 days.\nPets"
    )
    assert await sections_of("pdf", pdf("Lease", "", wrapped)) == [
        ("page 1", "Lease"),
        ("page 2", ""),
        ("page 3", wrapped.replace("than\n", "than ")),
    ]


async def test_markdown_is_read_as_it_is_shown_under_its_headings():
    text = "Hi\n# Leave\n**25** days, ~~20~~ see [HR](https://hr.example)\n\n|Who|Days|From|\n|-|-|-|\n"
    assert await sections_of("markdown", f"{text}|Bo|3|May|".encode("utf-16")) == [
        ("", "Hi"),
        ("Leave", "Leave\n25 days, see HR\nWho | Days | From\nWho: Bo, Days: 3, From: May"),
    ]


@pytest.mark.parametrize(
    ("medium", "written", "read"),
    [
        ("text", "milk\r\neggs \r\n\x1b[32mcafe\u0301\xa0beans\x1b[0m", "milk\neggs\ncafé beans"),
        ("markdown", "---\ntitle: Lease\n---\nRent is due", "title: Lease\nRent is due"),
        (
            "table",
            'Costs;;\n\nitem;who;cost;\n"oak\ndesk";Bo;1,5;',
            "Costs\nitem | who | cost\nitem: oak desk, who: Bo, cost: 1,5",
        ),
        ("table", "desk,Bo,15\nlamp,Cy,4", "desk | Bo | 15\nlamp | Cy | 4"),
    ],
)
async def test_lines_and_rows_stay_apart_however_they_were_saved(medium, written, read):
    assert await sections_of(medium, written.encode()) == [("", read)]


@pytest.mark.parametrize("paged", [False, True])
async def test_a_word_file_gives_its_pages_where_word_noted_them_and_else_its_headings(paged):
    def fill(document):
        document.add_heading("Rent")
        paragraph = document.add_paragraph("It is ")
        paragraph.add_run("900").font.strike = True
        paragraph._p.append(inserted := OxmlElement("w:ins"))
        inserted.append(paragraph.add_run("950")._r)
        run = document.add_heading("Keys").runs[0]._r
        if paged:
            run.insert(0, OxmlElement("w:lastRenderedPageBreak"))
        cells = document.add_table(1, 2).rows[0].cells
        cells[0].text, cells[1].text = "Spare", "with Rui"

    places = ["page 1", "page 2"] if paged else ["Rent", "Keys"]
    texts = ["Rent\nIt is 950", "Keys\nSpare | with Rui"]
    assert await sections_of("word", word(fill)) == list(zip(places, texts, strict=True))


def packed_zeros():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(limits.UNPACKED_BYTES + 1))
    return file.getvalue()


@pytest.mark.parametrize(
    ("medium", "make", "why"),
    [
        ("pdf", lambda: b"not a pdf", "damaged"),
        ("pdf", lambda: pdf(*["x"] * (limits.PAGES + 1)), "over 300 pages"),
        ("word", lambda: pdf("x"), "damaged"),
        ("word", packed_zeros, "unpacks to too much"),
        ("text", lambda: "café".encode("cp1252"), "isn't UTF-8"),
        ("text", lambda: b"x" * (limits.CHARACTERS + 1), "over 1,000,000 characters"),
    ],
)
async def test_a_bad_file_is_refused_with_its_reason(medium, make, why):
    with pytest.raises(UnreadableError, match=why):
        await sections_of(medium, make())


async def test_sound_is_refused_before_any_model_is_loaded(monkeypatch):
    with pytest.raises(UnreadableError, match="no words"):
        await speech.transcribe("no/model", recording(np.zeros(16_000), "mp4", "aac"))
    with pytest.raises(UnreadableError, match="no sound"):
        await speech.transcribe("no/model", pdf("x"))
    monkeypatch.setattr(limits, "MINUTES", 0.01)
    with pytest.raises(UnreadableError, match="minutes long"):
        await speech.transcribe("no/model", REMINDER)
