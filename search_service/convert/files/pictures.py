"""A picture, in a format and size that MCP clients accept."""

import warnings
from contextlib import closing
from io import BytesIO
from math import ceil

from PIL import ExifTags, Image, ImageOps, ImageStat

from search_service.convert.files.result import Converted, Picture
from search_service.errors import TooLarge

# Claude refuses a longer side once a conversation holds many pictures:
# https://github.com/anthropics/claude-code/issues/15730
MAX_SIDE = 2000
# As base64 this stays under the 1 MiB that Claude Desktop allows a whole result:
# https://github.com/PrefectHQ/fastmcp/issues/1036
MAX_BYTES = 700_000
MAX_PIXELS = 50_000_000

# Pillow knows more, but some of its readers start other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO")
_JPEG_QUALITY = 85
_ORIENTATION = ExifTags.Base.Orientation
_STRIP_ROWS = 100
_SHRINK_STEP = 0.8
_NEARLY_WHITE = 225


def read(data: bytes) -> Converted:
    original, longest = _opened(data)
    with closing(original):
        notes = []
        if original.format != "MPO" and (frames := getattr(original, "n_frames", 1)) > 1:
            notes.append(f"Only the first of the picture's {frames} frames or pages is shown.")
        is_photo = original.format in ("JPEG", "MPO")
        image = _reduced(original)
        image.getexif()[_ORIENTATION] = original.getexif().get(_ORIENTATION, 1)
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    image = _opaque(ImageOps.exif_transpose(image))
    while (picture := _encoded(image, is_photo)) is None:
        side = int(max(image.size) * _SHRINK_STEP)
        image.thumbnail((side, side))
    if max(image.size) < longest:
        notes.append(
            f"The picture is scaled to {max(image.size) / longest:.0%} of its size, so small print"
            " may be unreadable."
        )
    return Converted(f"[Picture, {image.width} × {image.height} pixels]", notes, image=picture)


def _opened(data: bytes) -> tuple[Image.Image, int]:
    """With its longer side. Reads only the header, so a small file cannot unpack to gigabytes."""
    too_large = TooLarge(f"The picture has over {MAX_PIXELS:,} pixels. Open it in a browser.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    longest = max(image.size)
    image.draft(None, (MAX_SIDE, MAX_SIDE))  # A large JPEG is decoded at a fraction of its size.
    if image.width * image.height > MAX_PIXELS:
        raise too_large
    return image, longest


def _reduced(image: Image.Image) -> Image.Image:
    """Shrunk by a whole factor, strip by strip: converting all of it would take its memory again.

    A palette is given up first. It would be scaled by dropping pixels, which breaks thin lines.
    """
    mode = "F" if image.mode[0] in "IF" else "RGBA" if image.has_transparency_data else "RGB"
    factor = max(max(image.size) // MAX_SIDE, 1)
    small = Image.new(mode, (ceil(image.width / factor), ceil(image.height / factor)))
    for top in range(0, small.height, _STRIP_ROWS):
        bottom = min((top + _STRIP_ROWS) * factor, image.height)
        strip = image.crop((0, top * factor, image.width, bottom)).convert(mode)
        small.paste(strip.reduce(factor), (0, top))
    return small


def _opaque(image: Image.Image) -> Image.Image:
    """Plain RGB. A client may put black behind a transparent picture, and hide its black text."""
    if image.mode == "F":  # More than 8 bits of grey, which converting would clip to white.
        scale = 255 / max(255, *image.getextrema())
        image = image.point(lambda value: value * scale)
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    drawn = ImageStat.Stat(image.convert("L"), alpha)
    is_white_drawing = drawn.count[0] and drawn.mean[0] - drawn.stddev[0] > _NEARLY_WHITE
    background = Image.new("RGB", image.size, "dimgray" if is_white_drawing else "white")
    background.paste(image, mask=alpha)
    return background


def _encoded(image: Image.Image, is_photo: bool) -> Picture | None:
    """PNG keeps a screenshot's letters sharp, so it is tried first. None if nothing fits."""
    for name in ("jpeg",) if is_photo else ("png", "jpeg"):
        buffer = BytesIO()
        image.save(buffer, name, quality=_JPEG_QUALITY, icc_profile=None)
        if buffer.tell() <= MAX_BYTES:
            return Picture(buffer.getvalue(), f"image/{name}", *image.size)
    return None
