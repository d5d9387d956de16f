"""The file on a Telegram message, and its download."""

from bots.telegram.client import RefusedError, open_bot, telegram_errors
from bots.telegram.flattening import Json
from bots.telegram.settings import TelegramSettings
from core.attachments import limits
from core.attachments.limits import UnreadableError
from core.attachments.uploads import Attachment, Medium, Upload, medium_of
from core.workspace import Workspace

# The fields that hold something to read, or to refuse in words, and what each is called.
MEDIA = {
    "voice": ("that voice note", Medium.VOICE),
    "video_note": ("that video note", Medium.VOICE),
    "audio": ("that recording", Medium.AUDIO),
    "photo": ("that photo", Medium.PHOTO),
    "document": ("that file", None),
    "video": ("that video", Medium.OTHER),
    "live_photo": ("that live photo", Medium.OTHER),
    "paid_media": ("that paid post", Medium.OTHER),
    "story": ("that story", Medium.OTHER),
}
_DOWNLOAD_S = 120.0


def attachment_in(message: Json) -> Json | None:
    """The fields of an `Attachment`, as JSON, since an update may be set aside."""
    kind = next((kind for kind in MEDIA if kind in message), None)
    # A GIF comes as a document too, and is only a gesture.
    if kind is None or "animation" in message:
        return None
    file, (called, medium) = message[kind], MEDIA[kind]
    if kind == "photo":
        file = max(file, key=lambda size: size.get("width", 0), default={})
    name = file.get("file_name") or called
    return {
        "id": file.get("file_id", ""),
        "name": name,
        "medium": medium or medium_of(name, file.get("mime_type", "")),
        "size": file.get("file_size", 0),
        "seconds": file.get("duration", 0),
    }


async def fetch(_: Workspace, __: Upload, attachment: Attachment) -> bytes:
    async with open_bot(TelegramSettings.load()) as bot:
        try:
            with telegram_errors():
                file = await bot.get_file(attachment.id)
                if (file.file_size or 0) > limits.BYTES:
                    raise UnreadableError(limits.TOO_LARGE)
                return bytes(await file.download_as_bytearray(read_timeout=_DOWNLOAD_S))
        except RefusedError as refused:
            gone = "Telegram doesn't let me download it"
            raise UnreadableError(
                limits.TOO_LARGE if refused.mentions("too big") else gone
            ) from None
