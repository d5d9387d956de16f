"""The words in a photo, for a reasoner that can see."""

import asyncio
import io

from core.attachments import limits
from core.attachments.limits import UnreadableError
from core.reasoners.interface import Seeing

# Models shrink anything larger.
_SIDE_PIXELS = 1568


async def describe(reasoner: Seeing, photo: bytes) -> str:
    return await reasoner.describe(await asyncio.to_thread(_as_jpeg, photo))


def _as_jpeg(photo: bytes) -> bytes:
    """Upright, small, and without the place and device that a camera notes."""
    from PIL import Image, ImageOps

    too_large = UnreadableError(f"it has over {limits.PIXELS // 10**6} megapixels")
    try:
        image = Image.open(io.BytesIO(photo), formats=("JPEG", "PNG", "WEBP"))
        if image.width * image.height > limits.PIXELS:
            raise too_large
        image.thumbnail((_SIDE_PIXELS, _SIDE_PIXELS))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError):
        raise UnreadableError(limits.DAMAGED) from None
    page, jpeg = Image.new("RGB", upright.size, "white"), io.BytesIO()
    page.paste(upright, mask=upright)
    page.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()
