import copy
import json
import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from core.model.errors import InputError
from core.transfer import limits
from core.transfer.exporting import Format, export
from tests.exports import (
    as_bytes,
    chat,
    html_checklist,
    html_notice,
    html_page,
    html_said,
    imported,
    posted,
    slack_files,
    write,
    write_zip,
)

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "tests" / "fixtures" / "export-format-1.json"
TELEGRAM = chat(
    [
        posted(1, 1, ["a ", {"type": "mention_name", "text": "Bo", "user_id": 2}]),
        posted(2, 2, "b", reply_to_message_id=1, forwarded_from="Cy", edited_unixtime="1767600009"),
    ]
)
PAGE = html_page(
    html_said(1, "Ana", 'a <a href="https://x.example">b</a>', forwarded="Cy"),
    html_said(2, "", "", media=html_checklist("Jobs", "Van")),
    html_notice(3, 'Bo marked 1 as done in <a href="#go_to_message2">this todo list</a>.'),
    html_notice(4, "Bo added tasks: &quot;Tea&quot;"),
)
CHAT = "3/16/26, 9:05 AM - Ana: a\nb\n3/17/26, 12:06 PM - Bo: <Media omitted>\n3/17/26, 1:00 PM - x"
NOTE = """---
owner: [[Ana]]
due: 2026-04-17
tags: [a, {b: c}]
---
# A 2026-03-02
- [ ] *b* [c](d) [[e#f|g]]
  - Budget: $1,200
%% h %% <aside><table><tr><th>i</th><td>j</td></tr></table></aside>

|e|Due|
|-|-|
|f|1 May 2026|"""
CSV = "subject,relation,object,valid_from\nKelp,budget,$1200,2026-01-01\nKelp,due,1 May 2026,\n"
TURTLE = """@prefix : <http://x/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:p a owl:FunctionalProperty ; owl:inverseOf :q . :Kelp :p :Ana ; :budget 12.5 ; :due "1 May"@en ."""
ODD_VALUES = (
    None,
    True,
    -1,
    2**63 - 1,
    1e308,
    "",
    "\0",
    "\ud800",
    "x" * 400,
    [],
    [[]],
    {},
    {"id": []},
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", b"PK\x03\x04 and then nothing", "damaged or was cut short"),
        ("a.json", b"", "empty or was cut short"),
        ("a.json", as_bytes(TELEGRAM)[:-20], "cut short"),
        ("a.json", b'{"messages": [1,,2]}', "not valid JSON"),
        ("a.json", b'{"name": "caf\xe9 ", "messages": []}', "not UTF-8"),
        ("a.json", b'{"messages": 3}', "where a list should be"),
        ("a.json", b'{"dependencies": {}}', "not an export that Cairn knows"),
        ("channels.json", b"[]", "one file of a Slack export"),
        ("messages.html", b"<html><p>Kelp is late", "not something that Cairn can import"),
        ("messages.html", as_bytes(PAGE)[:-30], "cut short"),
        ("_chat.txt", b"Kelp is late", "no line that starts like a message"),
        ("a.txt", as_bytes(TELEGRAM), "looks like JSON"),
        ("a.txt", b"BEGIN:VCALENDAR\nSUMMARY:Dentist", "looks like a calendar"),
        ("a.txt", b"[2026-03-02T09:00] Ana: hi\n[2026-03-02T09:01] Bo: hello", "a chat log"),
        ("a.txt", b"Mon, 2/3\n09:00\tAna\thi\n09:01\tBo\thello", "a chat log"),
        ("a.txt", b"[09:00] <ana> hi\n[09:01] <bo> hello", "a chat log"),
        ("a.pdf", b"%PDF-1.7", "not something that Cairn can import"),
        ("a.txt", bytes(range(256)) * 4, "is not UTF-8 text"),
        ("a.txt", "Kelp is late".encode("utf-16-le"), "line 1.*--encoding"),
    ],
    ids=lambda value: str(value)[:24],
)
async def test_a_damaged_or_unknown_file_names_the_cause(workspace, tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        await imported(workspace, write(tmp_path / name, content))


async def test_one_damaged_day_is_named_and_nothing_is_stored(workspace, tmp_path):
    files = slack_files() | {"leads/2026-01-06.json": b'[{"type": "mess'}

    with pytest.raises(InputError, match=r"leads/2026-01-06\.json is empty or was cut short"):
        await imported(workspace, write_zip(tmp_path / "a.zip", files))
    assert await workspace.messages.count() == 0


async def test_day_files_without_their_channel_list_are_not_assumed_public(workspace, tmp_path):
    files = {name: content for name, content in slack_files().items() if "/" in name}

    with pytest.raises(InputError, match="no telling which channels are private"):
        await imported(workspace, write_zip(tmp_path / "a.zip", files))


async def test_a_note_past_the_limit_is_refused(workspace, tmp_path):
    with pytest.raises(InputError, match="is over 10 MB"):
        await imported(workspace, write(tmp_path / "a.txt", b"a line\n" * 1_500_000))


async def test_a_link_out_of_a_folder_is_not_followed(workspace, tmp_path):
    write(tmp_path / "notes" / "own.txt", "Kelp is late")
    (tmp_path / "notes" / "link.txt").symlink_to(write(tmp_path / "outside.txt", "Not meant"))

    assert await imported(workspace, tmp_path / "notes") == {"imported": 1, "other_file": 1}


@pytest.mark.parametrize(
    ("limit", "cause"), [("ARCHIVE_BYTES", "holds over"), ("ARCHIVE_LIST_BYTES", "too many files")]
)
async def test_an_archive_past_a_limit_is_refused(workspace, tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 200)

    with pytest.raises(InputError, match=cause):
        await imported(workspace, write_zip(tmp_path / "a.zip", slack_files()))


_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from core.model.errors import InputError
from core.transfer.importing import open_source

pages = int(Path("/proc/self/statm").read_text().split()[0])
cap = pages * resource.getpagesize() + 150_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    try:
        with open_source(Path(name)) as source:
            print(name, "gave", sum(1 for _ in source.parts[0].entries()))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_oversized_input_is_refused_under_a_memory_cap(tmp_path):
    def padded(name, start, filler, megabytes):
        with (tmp_path / name).open("wb") as file:
            file.write(start + filler * (megabytes * limits.MB // len(filler)))
        return tmp_path / name

    with (
        zipfile.ZipFile(
            tmp_path / "expands.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("result.json", "w") as member,
    ):
        for _ in range(200):
            member.write(bytes(limits.MB))
    cases = {
        tmp_path / "expands.zip": "expands to over",
        write_zip(tmp_path / "bzip.zip", slack_files(), zipfile.ZIP_BZIP2): "unusual compression",
        padded("deep.json", b'{"messages": ', b"[", 1): "nested over 64 levels",
        padded("string.json", b'{"messages": [{"text": "', b"a", 9): "one record of over",
        padded("wide.json", b'{"type": "", "messages": [[', b"{},", 7): "one record of over",
        padded("_chat.txt", b"[16/03/2026, 09:05:00] Ana: ", b"a", 9): "has a line of over",
        padded("one.html", as_bytes(PAGE)[:90], b"<b>a</b>", 9): "a message of over",
        write_zip(
            tmp_path / "nest.zip", {"a.zip": (tmp_path / "expands.zip").read_bytes()}
        ): "expands to over",
    }

    done = subprocess.run(
        [sys.executable, "-c", _UNDER_A_CAP, *cases], cwd=ROOT, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    for line, cause in zip(done.stdout.splitlines(), cases.values(), strict=True):
        assert cause in line


def with_an_odd_value(document, chance):
    """Replace or drop one value, at any depth."""
    document, places = copy.deepcopy(document), []

    def collect(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                collect(node[key])

    collect(document)
    node, key = chance.choice(places)
    if chance.random() < 0.2:
        del node[key]
    else:
        node[key] = chance.choice(ODD_VALUES)
    return document


def with_odd_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.randint(0, 2)] = chance.choice([chance.randbytes(1), b'"', b"9", b""])
    return bytes(data)


def fuzzed(kind, folder, chance):
    if kind == "slack":
        files = with_an_odd_value(slack_files(), chance)
        return write_zip(folder / "a.zip", {name: json.dumps(data) for name, data in files.items()})
    if kind == "zip":
        path = write_zip(folder / "a.zip", slack_files())
        return write(path, with_odd_bytes(path.read_bytes(), chance))
    if kind in ("telegram", "cairn"):
        document = TELEGRAM if kind == "telegram" else json.loads(FORMAT_1.read_text())
        return write(folder / "a.json", json.dumps(with_an_odd_value(document, chance)))
    samples = {
        "csv": CSV,
        "ttl": TURTLE,
        "json": TELEGRAM,
        "md": NOTE,
        "html": PAGE,
        "txt": CHAT,
    }
    return write(folder / f"a.{kind}", with_odd_bytes(as_bytes(samples[kind]), chance))


@pytest.mark.parametrize(
    "kind", ["slack", "zip", "telegram", "json", "cairn", "csv", "ttl", "md", "html", "txt"]
)
async def test_fuzzed_files_import_or_are_refused_and_leave_a_sound_workspace(
    services, tmp_path, kind, rounds=25
):
    chance, loaded = random.Random(kind), 0
    for number in range(rounds):
        workspace = await services.workspace(f"w{number}" if kind == "cairn" else None)
        with suppress(InputError):
            await imported(workspace, fuzzed(kind, tmp_path, chance))
            loaded += 1
            assert [piece async for piece in export(workspace, Format.CSV)]

    assert loaded


@pytest.mark.parametrize(
    "layout",
    [
        "[16/03, 09:0{n}] {name}: {text}",
        "{name}, [16.03.2026 09:0{n}]\n{text}\n",
        "{name} (2026-03-16 09:0{n}):\n{text}\n",
        "[3/16/2026 9:0{n} AM] {name}\n{text}\n",
        "{name} — Today at 9:0{n} AM\n{text}",
        "{name}\n  9:0{n} AM\n{text}",
        "Mar 16, 2026  9:0{n}:12 AM (Read by you after {n} minutes)\n{name}\n{text}\n",
        "09:0{n}:12 From {name} to Everyone:\n\t{text}",
        "From: {name}\nSent: Monday\nTo: Bo\nSubject: pay\n\n{text}",
    ],
)
async def test_another_apps_messages_never_become_public_notes(workspace, tmp_path, layout):
    said = zip(("Ines Okafor", "Tomas", "Ines Okafor"), ("hello", "psst", "bye"), strict=True)
    text = "\n".join(layout.format(n=n, name=name, text=t) for n, (name, t) in enumerate(said))
    with pytest.raises(InputError, match="rename it"):
        await imported(workspace, write(tmp_path / "saved.txt", text))


@pytest.mark.parametrize(
    "text",
    [
        "16 March 2026 09:05\nRang the mill\n17 March 2026 10:00\nRain\n18 March 2026 8:00\nFlour",
        "9:00 Welcome\nby Ines\n9:30 Break\ntea\n10:00 Budget\nslides\n11:00 Break\ncoffee",
        "Monday\n9:00 Maths\n10:00 Art\n11:00 PE\nTuesday\n9:00 Maths\n10:00 Art\n11:00 PE",
    ],
)
async def test_a_diary_an_agenda_and_a_timetable_are_notes(workspace, tmp_path, text):
    assert (await imported(workspace, write(tmp_path / "saved.txt", text)))["imported"] > 5
