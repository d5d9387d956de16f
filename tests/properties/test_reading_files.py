"""However a file is damaged, it is read or refused in words, and what is read can be folded."""

import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.consistency.items import is_sound
from core.learning.claims import claim_of
from core.learning.item_statements import item_statements
from core.model.errors import InputError
from core.model.records import Message
from core.reasoners.english.checklists import read_entry
from core.transfer.importing import item_file
from core.transfer.loading.item_files import Record
from core.transfer.options import Options
from core.transfer.reading.files import InputFile
from tests.integration.test_import_calendar import OUTLOOK_ZONE, calendar, event
from tests.integration.test_import_tasks import TABLES

NOW = 1_772_442_000.0
CALENDAR = calendar(
    "METHOD:PUBLISH\nX-WR-TIMEZONE:Europe/Lisbon",
    OUTLOOK_ZONE,
    event(
        "a",
        "SUMMARY:A\nDTSTART;TZID=Customized Time Zone:20260302T090000\nDURATION:PT1H",
        "RRULE:FREQ=MONTHLY;BYDAY=1MO;UNTIL=20270101T000000Z\nEXDATE:20260406T033000Z",
        "RDATE;VALUE=PERIOD:20260310T090000Z/PT1H\nLAST-MODIFIED:20260101T000000Z",
        "ORGANIZER:mailto:a@example.com\nATTENDEE;CN=Bo:mailto:b@example.com\nDESCRIPTION:<b>x</b>",
    ),
    event("a", "RECURRENCE-ID;VALUE=DATE:20260504\nDTSTART:20260505\nDTEND:20260507"),
    event("b", "SUMMARY:B\nDUE:20260302T090000\nCOMPLETED:20260301T090000Z", kind="VTODO"),
)
SAMPLES = {"a.ics": [CALENDAR], "a.csv": [text for text, _ in TABLES.values()]}
SCRAPS = [*',;:"\n\r\t\\=/-+%@ \0\u202e²٣', "00", "99", "9999", "0001", "T", "Z", "\r\n ", "1e9"]
pieces = st.sampled_from(SCRAPS) | st.text(max_size=4)
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@st.composite
def damaged(draw, texts):
    text = draw(st.sampled_from(texts))
    places = draw(st.randoms(use_true_random=False))
    for _ in range(draw(st.integers(1, 4))):
        at, source = places.randrange(len(text)), places.randrange(len(text))
        added = draw(pieces | st.just(text[source : source + places.randrange(60)]))
        text = text[:at] + added + text[at + places.choice([0, 1, len(added)]) :]
    return text


@pytest.mark.parametrize("name", SAMPLES)
@seeded
@given(data=st.data())
def test_a_damaged_file_gives_sound_items_or_a_refusal(name, data):
    content = data.draw(damaged(SAMPLES[name])).encode()
    file, records = InputFile(name, len(content), NOW, lambda: io.BytesIO(content)), []
    with suppress(InputError):
        source = item_file(file, Options(zone="America/Lima"))
        records = [each for each in source.records() if isinstance(each, Record)] if source else []
    message = Message("m", "c", "a", "A", NOW, "")
    for record in records:
        stated = item_statements("m", "i", record.kind, record.fields, is_new=True)
        assert all(is_sound(claim_of(message, statement, 0)) for statement in stated)


ENTRIES = [
    "Priya and Bo to send PAY-4 (owner: Cy), due 12 June 2027",
    "@tom pay rent 🔁 every month 📅 2026-04-01 [due:: 2026-04-02] - Ana",
]


@seeded
@given(text=damaged(ENTRIES))
def test_a_checkbox_always_keeps_a_title_and_names_only_whom_it_holds(text):
    entry = read_entry(text, NOW, "Asia/Tokyo", lambda name: True)
    assert any(map(str.isalnum, entry.title))
    assert all(word in text for name in entry.people for word in name.split())
