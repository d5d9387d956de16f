"""Small invented exports, in the layouts that Slack and Telegram write."""

import json
import zipfile
from datetime import datetime, timedelta, timezone

from core import upkeep
from core.store.messages import Lane
from core.transfer.importing import open_source, run_import
from core.transfer.options import Options

DAY = 1_767_600_000
USERS = [
    {"id": "U1", "name": "ana", "real_name": "Ana Reis", "tz": "Europe/Lisbon"},
    {"id": "U2", "name": "bo", "real_name": "Bo Lind"},
    {"id": "U3", "name": "gus", "real_name": "Gus Guest", "is_restricted": True},
    {"id": "UB", "name": "robot", "is_bot": True},
]


def said(user, second, text, **fields):
    return {"type": "message", "user": user, "ts": f"{DAY + second}.000100", "text": text} | fields


def slack_files(general="general"):
    return {
        "users.json": USERS,
        "channels.json": [{"id": "C1", "name": general, "members": ["U1", "U2", "UB"]}],
        "groups.json": [{"id": "C2", "name": "leads", "members": ["U1"]}],
        "dms.json": [{"id": "D1", "members": ["U2", "U3"]}],
        f"{general}/2026-01-05.json": [
            said("U1", 0, "has joined", subtype="channel_join"),
            said("U1", 1, "<@U2> | manages | Kelp"),
            said("U2", 2, "Kelp | status | delayed", thread_ts=f"{DAY + 1}.000100"),
            said("UB", 3, "Kelp | status | done"),
        ],
        "leads/2026-01-05.json": [said("U1", 4, "Kelp | budget | 150000")],
        "D1/2026-01-05.json": [said("U3", 5, "Reef | owner | Gus")],
    }


def posted(number, user, text, **fields):
    return {
        "id": number,
        "type": "message",
        "date_unixtime": str(DAY + abs(number)),
        "from": f"Name {user}",
        "from_id": f"user{user}",
        "text": text,
    } | fields


def chat(messages, type_="private_supergroup", id_=55, name="Crew"):
    return {"name": name, "type": type_, "id": id_, "messages": messages}


def html_page(*messages, title="Crew", next_page=""):
    link = f'<a class="pagination block_link" href="{next_page}">Next</a>' * bool(next_page)
    header = f'<div class="page_header chat_page"><div class="text bold">\n{title}\n</div></div>'
    return f'<html><div class="page_wrap">{header}{"".join(messages)}{link}</div></html>'


def html_said(number, name, text, *, at=None, media="", reply_to=None, forwarded=None):
    """With no name, it joins the message before it."""

    def date(tag, at):
        when = datetime.fromtimestamp(at, timezone(timedelta(hours=2)))
        title = f"{when:%d.%m.%Y %H:%M:%S} UTC+02:00"
        return f'<{tag} class="date details" title="{title}"> {when:%H:%M}</{tag}>'

    body = f'{media}<div class="text">\n{text}\n   </div>'
    if reply_to:
        link = f'<a href="messages.html#go_to_message{reply_to}">this message</a>'
        body = f'<div class="reply_to details">In reply to {link}</div>{body}'
    if forwarded:
        origin = f'<div class="from_name">{forwarded}{date("span", DAY - 500)}</div>'
        picture = '<div class="pull_left forwarded userpic_wrap"><div>C</div></div>'
        body = f'{picture}<div class="forwarded body">{origin}{body}</div>'
    sender = f'<div class="from_name">\n{name}\n  </div>' * bool(name)
    body = f'<div class="body">{date("div", at or DAY + number)}{sender}{body}</div>'
    return f'<div class="message default clearfix" id="message{number}">{body}</div>'


def html_notice(number, text):
    body = f'<div class="body details">\n{text}\n</div>'
    return f'<div class="message service" id="message{number}">{body}</div>'


def html_checklist(title, *entries):
    answers = "".join(f'<div class="answer">\n- {entry}\n</div>' for entry in entries)
    head = f'<div class="question bold">{title}</div><div class="details">\nTo-do List\n</div>'
    return f'<div class="media_wrap"><div class="media_poll">{head}{answers}</div></div>'


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    ).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def write_folder(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return path


async def imported(workspace, path, **options):
    with open_source(path, Options(**options)) as source:
        await workspace.sync()
        await source.survey(workspace)
        return await run_import(workspace, source)


async def notices_of(workspace, path, **options):
    with open_source(path, Options(**options)) as source:
        await workspace.sync()
        return "\n".join((await source.survey(workspace)).notices)


async def read_all(workspace):
    await upkeep.settle(workspace, tuple(Lane))
    await workspace.sync()


async def stored_messages(workspace):
    await workspace.sync()
    pages = [page async for page in workspace.messages.scan(workspace.directory.everything())]
    return sorted((stored.message for page in pages for stored in page), key=lambda m: m.order)
