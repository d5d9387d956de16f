"""Tell what people wrote from what WhatsApp writes in their name, in the phone's language."""

import re

from core.model.text import visible
from core.transfer.loading.history import Skipped

# An iPhone puts this before its own words, in any language.
_MARK = "\u200e"
# Android marks nothing, so its words are listed.
_DELETED = re.compile(
    "this message was deleted|you deleted this message|message deleted"
    "|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht"
    "|se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje"
    "|ce message a été supprimé|vous avez supprimé ce message"
    "|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    "|(?:esta )?mensagem (?:foi )?apagada|você apagou esta mensagem"
    "|dit bericht is verwijderd|(?:je|u) hebt dit bericht verwijderd"
    "|(?:это|данное) сообщение (?:было )?удалено|вы удалили (?:это|данное) сообщение"
    "|ta wiadomość została usunięta|bu mesaj silindi|bu mesajı sildiniz"
    "|pesan ini (?:telah )?dihapus|anda menghapus pesan ini|تم حذف هذه الرسالة",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    "missed (?:group )?(?:voice|video) call|live location shared|waiting for this message"
    "|messages and calls are end-to-end encrypted\\..*"
    "|verpasster (?:sprach|video)anruf|live-standort wird geteilt|(?:video)?llamada perdida"
    "|appel (?:vocal|vidéo) manqué|chamada de (?:voz|vídeo) perdida|gemiste (?:spraak|video)oproep",
    re.IGNORECASE,
)
_EDITED = re.compile(
    r"\s?<[^<>\n]{0,40}(?:edit|bearbeitet|modifi|bewerkt|изменено|edytowan|düzenlendi|تعديل)"
    r"[^<>\n]{0,40}>\Z",
    re.IGNORECASE,
)
# What stands for a file. Its caption follows on the next line.
_FILE = re.compile(
    r"<[^<>]{1,40} [^<>]{1,200}>|<[^\x00-\x7f]{2,20}>|null"
    r"|(?:image|video|audio|sticker|gif|document|contact card) omitted"
    r"|[A-Z]{3}-\d{8}-WA\d+\.\w{0,5} \(.{1,40}\)"
    r"|.{1,200}\.\w{1,5} \((?:file attached|datei angehängt|archivo adjunto|fichier joint"
    r"|file allegato|(?:arquivo|ficheiro) anexado|bestand bijgevoegd|файл добавлен"
    r"|file terlampir|dosya ekli)\)",
    re.IGNORECASE,
)
_ATTACHED = re.compile(r"\s?<[^<>:\n]{1,30}: \d{8}-[^<>\n]{1,200}>")
_MENTION = re.compile("@\u2068~?\\s?([^\u2069\n]{1,120})\u2069")


def own_words(body: str, *, from_iphone: bool, has_file: bool) -> str | Skipped:
    """What the speaker typed. `has_file` says that an iPhone marked the whole line."""
    marked = from_iphone and body.startswith(_MARK)
    if from_iphone and has_file and _MARK in body:
        # Such as "the new oven image omitted", or "menu.pdf • 2 pages document omitted".
        body = body.rpartition(_MARK)[0].partition(f" • {_MARK}")[0]
    text = visible(_MENTION.sub(r"\1", body)).strip()
    text = _ATTACHED.sub("", _EDITED.sub("", text)).strip()
    first, _, rest = text.partition("\n")
    if _DELETED.fullmatch(text.rstrip(".")):
        return Skipped("deleted")
    if _FILE.fullmatch(first.strip()):
        text = rest.strip()
    # A poll has several lines, and a place has a link.
    elif text and (_NOTICE.fullmatch(text) or (marked and not rest and "https://" not in text)):
        return Skipped("notice")
    return text or Skipped("empty")
