"""How fast an import becomes searchable, and the importer's memory as the export grows tenfold.

`python -m evals.speed.importing` prints ratios from one run. Reading for facts is left out: it
follows, at the reasoner's own pace.
"""

import argparse
import asyncio
import csv
import html
import json
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path

from core.search.embedding import vectors_to_index
from core.search.indexing import catch_up, index_of
from core.services import Services
from core.transfer.importing import open_source, run_import
from core.workspace import Workspace
from evals.retrieval.corpora import team_chat
from evals.retrieval.measuring import Stopwatch, machine, peak_mb
from evals.retrieval.store import services_in

RESULTS = Path(__file__).parents[1] / "results" / "speed-importing.json"
_START = 1_704_067_200
_CHANNELS, _SPEAKERS, _DAY_MESSAGES = 10, 40, 50
_ROUND_MESSAGES, _PAGE_MESSAGES = 500, 1000


def write_slack(path: Path, texts: Sequence[str], numbers: range) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        users = [{"id": f"U{n}", "real_name": f"Speaker {n}"} for n in range(_SPEAKERS)]
        channels = [{"id": f"C{n}", "name": f"room-{n}"} for n in range(_CHANNELS)]
        archive.writestr("users.json", json.dumps(users))
        archive.writestr("channels.json", json.dumps(channels))
        for first in numbers[::_DAY_MESSAGES]:
            day, channel = divmod(first // _DAY_MESSAGES, _CHANNELS)
            start = _START + day * 86_400
            messages = [
                {
                    "type": "message",
                    "user": f"U{n % _SPEAKERS}",
                    "ts": f"{start + 60 * (n - first)}.000100",
                    "text": texts[n % len(texts)],
                }
                for n in range(first, min(first + _DAY_MESSAGES, numbers.stop))
            ]
            name = f"room-{channel}/{datetime.fromtimestamp(start, UTC).date()}.json"
            archive.writestr(name, json.dumps(messages))
    return path


def write_telegram(path: Path, texts: Sequence[str], numbers: range) -> Path:
    messages = [
        {
            "id": n + 1,
            "type": "message",
            "date_unixtime": str(_START + 60 * n),
            "from": f"Speaker {n % _SPEAKERS}",
            "from_id": f"user{n % _SPEAKERS + 1}",
            "text": texts[n % len(texts)],
        }
        for n in numbers
    ]
    chat = {"name": "Crew", "type": "private_supergroup", "id": 1, "messages": messages}
    path.write_text(json.dumps(chat))
    return path


def _spoken(texts: Sequence[str], numbers: range) -> Iterator[tuple[int, datetime, str, str]]:
    for n in numbers:
        when = datetime.fromtimestamp(_START + 600 * n, UTC)
        yield n, when, f"Speaker {n % _SPEAKERS}", texts[n % len(texts)]


def write_telegram_html(path: Path, texts: Sequence[str], numbers: range) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for page, first in enumerate(numbers[::_PAGE_MESSAGES], 1):
            messages = "".join(
                f'<div class="message default" id="message{n + 1}"><div class="body">'
                f'<div class="date" title="{when:%d.%m.%Y %H:%M:%S} UTC+00:00"></div>'
                f'<div class="from_name">{name}</div><div class="text">{html.escape(text)}</div>'
                "</div></div>"
                for n, when, name, text in _spoken(texts, numbers[first : first + _PAGE_MESSAGES])
            )
            body = f'<html><div class="page_wrap chat_page">{messages}</div></html>'
            archive.writestr(f"messages{page}.html", body)
    return path


def write_whatsapp(path: Path, texts: Sequence[str], numbers: range) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for _, when, name, text in _spoken(texts, numbers):
            file.write(f"{when:%d/%m/%Y, %H:%M} - {name}: {text}\n")
    return path


def write_notes(path: Path, texts: Sequence[str], numbers: range) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for first in numbers[::_DAY_MESSAGES]:
            lines = (text for *_, text in _spoken(texts, numbers[first : first + _DAY_MESSAGES]))
            archive.writestr(f"Topic {first}.md", "".join(f"- {line}\n" for line in lines))
    return path


def write_tracker(path: Path, texts: Sequence[str], numbers: range) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["Issue key", "Summary", "Assignee", "Status", "Due date"])
        for n, when, name, text in _spoken(texts, numbers):
            rows.writerow([f"PAY-{n}", text[:80], name, "To Do", f"{when:%d/%b/%y}"])
    return path


def write_calendar(path: Path, texts: Sequence[str], numbers: range) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write("BEGIN:VCALENDAR\n")
        for n, when, _, text in _spoken(texts, numbers):
            title, start = " ".join(re.findall(r"\w+", text)[:8]), f"{when:%Y%m%dT%H%M%SZ}"
            file.write(
                f"BEGIN:VEVENT\nUID:event-{n:08}\nSUMMARY:{title}\nDTSTART:{start}\nEND:VEVENT\n"
            )
        file.write("END:VCALENDAR\n")
    return path


_WRITERS: dict[str, Callable[[Path, Sequence[str], range], Path]] = {
    "slack.zip": write_slack,
    "telegram.json": write_telegram,
    "telegram-html.zip": write_telegram_html,
    "whatsapp.txt": write_whatsapp,
    "notes.zip": write_notes,
    "tracker.csv": write_tracker,
    "calendar.ics": write_calendar,
}


async def measure_rate(
    services: Services, folder: Path, texts: Sequence[str], messages: int
) -> dict[str, object]:
    """From opening a Slack ZIP until all of it is searchable. The two sides take turns."""
    workspace, bare, importing = await services.workspace("rate"), Stopwatch(), Stopwatch()
    vectors_to_index(services.embedder, ["ready"])
    for start in range(0, messages, _ROUND_MESSAGES):
        numbers = range(start, min(start + _ROUND_MESSAGES, messages))
        path = write_slack(folder / "round.zip", texts, numbers)
        async with bare.lap(services):
            vectors_to_index(services.embedder, [texts[n % len(texts)] for n in numbers])
        async with importing.lap(services):
            await _store(workspace, path)
            await catch_up(workspace)
    return {
        "messages": messages,
        "searchable": await index_of(workspace).size(),
        "bare_per_s": round(messages / sum(bare.wall_s), 1),
        "searchable_per_s": round(messages / sum(importing.wall_s), 1),
        "rate_over_embedding": {
            "wall": round(sum(bare.wall_s) / sum(importing.wall_s), 2),
            "cpu": round(sum(bare.cpu_s) / sum(importing.cpu_s), 2),
        },
    }


def measure_memory(
    folder: Path, texts: Sequence[str], messages: int, kinds: Sequence[str] = ()
) -> dict[str, object]:
    """The peak of a fresh process that stores an export. It loads no model, which would mask it."""
    results: dict[str, object] = {}
    for name, write in _WRITERS.items():
        if kinds and name.partition(".")[0] not in kinds:
            continue
        runs = []
        for size in (messages // 10, messages):
            path = write(folder / name, texts, range(size))
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                runs.append(process.submit(_import_alone, path).result())
        small, large = runs
        growth = round(large["peak_mb"] / small["peak_mb"], 2)
        results[name.partition(".")[0]] = {"small": small, "large": large, "growth": growth}
    return results


async def measure(
    messages: int = 100_000, searchable: int = 2000, kinds: Sequence[str] = ()
) -> dict[str, object]:
    texts = [turn.text for corpus in team_chat() for turn in corpus.turns]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        memory = await asyncio.to_thread(measure_memory, folder, texts, messages, kinds)
        if not searchable:
            return {"memory": memory, "machine": machine()}
        async with services_in(folder / "home") as services:
            rate = await measure_rate(services, folder, texts, searchable)
    return {"rate": rate, "memory": memory, "machine": machine()}


async def _store(workspace: Workspace, path: Path) -> int:
    with open_source(path) as source:
        await source.survey(workspace)
        return (await run_import(workspace, source))["imported"]


def _import_alone(path: Path) -> dict[str, float]:
    async def run(home: Path) -> dict[str, float]:
        async with services_in(home) as services:
            workspace, before_mb = await services.workspace(), peak_mb()
            stored = await _store(workspace, path)
            return {"messages": stored, "before_mb": before_mb, "peak_mb": peak_mb()}

    with tempfile.TemporaryDirectory() as home:
        return asyncio.run(run(Path(home)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000, help="the larger export's size")
    parser.add_argument("--searchable", type=int, default=2000, help="messages for the rate, or 0")
    parser.add_argument("--kinds", nargs="+", default=(), help="such as slack or tracker")
    parser.add_argument("--save", action="store_true", help=f"also write {RESULTS.name}")
    arguments = parser.parse_args()
    text = json.dumps(
        asyncio.run(measure(arguments.messages, arguments.searchable, arguments.kinds)), indent=2
    )
    print(text)
    if arguments.save:
        RESULTS.write_text(text + "\n")


if __name__ == "__main__":
    main()
