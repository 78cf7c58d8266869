"""Prepares screenshots and scans for a vision model, so that the bot never decodes a stranger's picture."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.tables.sheet import DAMAGED, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 2000


def is_picture(data: bytes) -> bool:
    is_webp = data.startswith(b"RIFF") and data[8:12] == b"WEBP"
    return is_webp or data.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"))


def picture_pages(data: bytes) -> Iterator[bytes]:
    from PIL import Image, ImageOps

    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise Unreadable("it is too large a picture. Crop it to the table and upload that.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise Unreadable(DAMAGED) from error
    yield as_png(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))


def as_png(picture: "Image") -> bytes:
    picture = picture.convert("RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()
