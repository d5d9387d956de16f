"""Read Telegram's default export: messages.html, messages2.html and so on for each chat."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from core.model.clock import zone_info
from core.model.errors import InputError
from core.model.records import derived_id
from core.model.text import name_key
from core.transfer import telegram_ids as ids
from core.transfer.loading.history import Entry
from core.transfer.loading.named_chats import Home
from core.transfer.options import Options
from core.transfer.reading.files import InputFile
from core.transfer.sources.telegram.checklists import Checklists
from core.transfer.sources.telegram.choosing import Offer, choose
from core.transfer.sources.telegram.html_pages import PayloadReader, parts_of
from core.transfer.sources.telegram.messages import Chat, ChatReader
from core.transfer.sources.telegram.payloads import Payload, string

_PAGE_NUMBER = re.compile(r"messages([0-9]{1,9})\.html")
_SAMPLE_CHARACTERS = 4_000
_LOGIN_CODES = ("Telegram", "Verification Codes")


def is_page(file: InputFile) -> bool:
    if file.suffix != ".html":
        return False
    with file.open() as stream:
        # As bytes, since a page that is no export may be in any encoding.
        start = stream.read(2 * _SAMPLE_CHARACTERS).replace(b"\0", b"")
    return b"page_wrap" in start and b"chat_page" in start


def chats_in(pages: list[InputFile], options: Options) -> list["HtmlChat"]:
    folders: dict[PurePosixPath, list[InputFile]] = {}
    for page in pages:
        folders.setdefault(page.path.parent, []).append(page)
    # An export that was sent in a chat lies deeper.
    chats = [
        HtmlChat(files, options.zone)
        for folder, files in folders.items()
        if folders.keys().isdisjoint(folder.parents)
    ]
    offers = {
        number: Offer((chat.folder,), chat.name, f"pages: {chat.pages:,}", (-chat.pages,))
        for number, chat in enumerate(chats)
        if chat.name not in _LOGIN_CODES
    }
    if not offers:
        raise InputError("This export holds only Telegram's login codes, which are never read.")
    return [chats[number] for number in sorted(choose(offers, options.chats))]


class HtmlChat:
    platform = ids.PLATFORM

    def __init__(self, files: list[InputFile], zone: str) -> None:
        self._files, self._zone = sorted(files, key=_page_number), zone_info(zone)
        self._checklists: Checklists | None = None
        self.folder, self.pages = files[0].path.parent.name or "1", len(files)
        header = next(parts_of(self._files[0]), None)
        self.name = (header and header.first("text").text) or self.folder

    def missing_pages(self) -> list[str]:
        """Those that the first and the last link to, and that were not given."""
        links = {
            part.attributes.get("href", "")
            for file in {file.name: file for file in (self._files[0], self._files[-1])}.values()
            for part in parts_of(file)
            if "pagination" in part.classes
        }
        given = {file.base_name for file in self._files}
        return sorted(link for link in links - given if re.fullmatch(r"messages\d*\.html", link))

    def entries(self, home: Home) -> Iterator[Entry]:
        if self._checklists is None:
            self._checklists = Checklists()
            for payload in self._payloads():
                self._checklists.changes(payload)

        def account(payload: Payload, role: str) -> str | None:
            name = string(payload, role)
            return home.account(name) if name_key(name) else None

        number = ids.number_of(home.known_as)
        is_supergroup = number is not None and number < 0 and not ids.is_basic_group(number)
        prefix = home.known_as or f"{self.platform}:html-{derived_id(home.channel, self.name)[:16]}"
        chat = Chat(home.channel, prefix, number if is_supergroup else None, account)
        reader = ChatReader(chat, self._zone, self._checklists)
        for payload in self._payloads():
            yield from reader.read(payload)

    def _payloads(self) -> Iterator[Payload]:
        reader = PayloadReader(self._zone)
        for file in self._files:
            messages = (part for part in parts_of(file) if "message" in part.classes)
            yield from filter(None, map(reader.read, messages))


def _page_number(file: InputFile) -> int:
    match = _PAGE_NUMBER.fullmatch(file.base_name)
    return int(match[1]) if match else 1
